"""Parsed English to subject-verb agreement cases."""
