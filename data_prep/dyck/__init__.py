"""Dyck words: the sampler, its exact statistics, and training windows."""
