"""Our speed beside stock Keras and PyTorch. See docs/speed.md."""
