"""The plain trainers, to read beside the papers."""
