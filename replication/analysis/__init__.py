"""Estimates, verdicts and plotting. Knows no task."""
