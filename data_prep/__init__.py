"""Corpora and samplers in, arrays and tf.data out. Knows no network."""
