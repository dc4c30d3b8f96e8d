"""Bernardy & Lappin (2017): predicting a verb's number across attractors."""
