"""Functional-API Keras models and their trainers. Knows no corpus and no file layout."""
