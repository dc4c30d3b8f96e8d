"""Skachkova et al. (2018): closing brackets."""
