"""A researcher's own questions: comparing runs that exist, and training a grid from a file."""
