"""The experiments that the two papers leave to future work."""
