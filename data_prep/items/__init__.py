"""Test items for a trained model, from corpora, published test sets and users' own lists."""
