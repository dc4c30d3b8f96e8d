"""The fast CPU path: the plain trainers' updates, computed by compiled kernels without padding.

Nothing here is needed to compare the models with the papers. See docs/speed.md.
"""
