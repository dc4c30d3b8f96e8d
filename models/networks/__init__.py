"""Functional-API Keras models: the papers', the stack RNN and the Transformer."""
