"""Settings, run folders, the training loop and sweeps. Knows no task."""
