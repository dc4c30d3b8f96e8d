"""Networks that are not in the papers. Each file has a `build`, as docs/beyond.md describes."""
