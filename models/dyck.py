"""The language models of Skachkova et al. (2018), with TF-NNLM-TK's cells."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers

WEIGHT_SD = 0.1


def _gaussian() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=WEIGHT_SD)


def _language_model(
    symbols: int,
    units: int,
    embedding: int | None,
    depth: int = 1,
    *,
    cell: Callable[..., layers.RNN],
    biases: bool = True,
    gate_biases: tuple[float, ...] = (0,),
) -> keras.Model:
    """Symbols [batch, time] to the logits of each next symbol [batch, time, symbols]."""
    inputs = keras.Input((None,), dtype="int32", name="symbols")
    if embedding is None:  # one-hot input
        lookup = layers.Embedding(symbols, symbols, "identity", trainable=False, name="one_hot")
    else:
        lookup = layers.Embedding(symbols, embedding, _gaussian(), name="embedding")
    x = lookup(inputs)
    for level in range(1, depth + 1):
        layer = cell(
            units,
            use_bias=biases,
            kernel_initializer=_gaussian(),
            recurrent_initializer=_gaussian(),
            return_sequences=True,
            return_state=True,
            name=f"recurrent_{level}",
        )
        x = layer(x)[0]
        if biases:
            layer.cell.bias.assign(np.repeat(gate_biases, units))
    output = layers.Dense(symbols, use_bias=biases, kernel_initializer=_gaussian(), name="logits")
    return keras.Model(inputs, output(x))


def elman(symbols: int, units: int, embedding: int | None = None, depth: int = 1) -> keras.Model:
    """RNNLM's network: one-hot input, sigmoid, no biases."""
    cell = partial(layers.SimpleRNN, activation="sigmoid")
    return _language_model(symbols, units, None, depth, cell=cell, biases=False)


BUILDERS: dict[str, Callable[..., keras.Model]] = {
    "elman": elman,
    "rnn": partial(_language_model, cell=layers.SimpleRNN),
    # The toolkit starts both GRU gates, and the LSTM's forget gate, at 1.
    "gru": partial(
        _language_model, cell=partial(layers.GRU, reset_after=False), gate_biases=(1, 1, 0)
    ),
    "lstm": partial(_language_model, cell=layers.LSTM, gate_biases=(0, 1, 0, 0)),
}


def with_state(model: keras.Model) -> keras.Model:
    """The same layers as [symbols, *state] to [logits, *state], to read a stream in pieces."""
    lookup, *recurrent, output = model.layers[1:]
    symbols = keras.Input((None,), dtype="int32")
    x = lookup(symbols)
    before: list[Any] = []
    after: list[Any] = []
    for layer in recurrent:
        state = [keras.Input((size,)) for size in layer.state_size]
        x, *new_state = layer(x, initial_state=state)
        before += state
        after += new_state
    return keras.Model([symbols, *before], [output(x), *after])
