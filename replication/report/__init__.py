"""The report, built from run folders alone."""
