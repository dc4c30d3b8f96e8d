"""Which models the fast path knows.

The kernels read a model's weights and never its graph. So a model is rebuilt as the kernels
understand it, and is theirs only if the two have the same configuration, layer for layer.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

from models.forward import RECURRENT
from models.keras_internals import every_layer, shares_dropout_across_gates

# These choose the starting weights and the random draws, and change no arithmetic.
_IMMATERIAL = ("name", "seed", "unit_forget_bias", "shared_object_id", "build_config")


def is_masked_recurrence(model: keras.Model) -> bool:
    """Check whether a model is an embedding, masked LSTMs or GRUs, and an output layer."""

    def encode(words: Any, x: Any, recurrent: list[Any]) -> Any:
        mask = keras.ops.not_equal(words, 0)
        for layer in recurrent:
            is_last_word = layer is recurrent[-1] and len(model.output.shape) == 2
            rates = dict.fromkeys(("dropout", "recurrent_dropout"), recurrent[0].dropout)
            x = _like(layer, return_sequences=not is_last_word, **rates)(x, mask=mask)
        return x

    return _rebuilds(model, encode, learns_embedding=True)


def is_lstm_chain(model: keras.Model) -> bool:
    """Check whether a model is an embedding, masked LSTMs, and an output layer with a bias."""
    kinds = {type(layer) for layer in model.layers if type(layer) in RECURRENT}
    has_bias = model.get_layer("logits").use_bias
    return kinds == {layers.LSTM} and has_bias and is_masked_recurrence(model)


def is_stream_recurrence(model: keras.Model) -> bool:
    """Check whether a model is an embedding, layers that hand on their state, and an output."""

    def encode(words: Any, x: Any, recurrent: list[Any]) -> Any:
        for layer in recurrent:
            options: dict[str, Any] = {"use_bias": layer.use_bias}
            if type(layer) is layers.GRU:
                options["reset_after"] = layer.reset_after
            if type(layer) is layers.SimpleRNN and layer.activation is keras.activations.sigmoid:
                options["activation"] = "sigmoid"
            x = _like(layer, return_sequences=True, return_state=True, **options)(x)[0]
        return x

    return _rebuilds(model, encode, model.weights[0].trainable)


def is_rnnlms_network(model: keras.Model) -> bool:
    """Check whether a model has one-hot input, one sigmoid layer and no biases, as RNNLM's has."""
    if not (is_stream_recurrence(model) and len(model.weights) == 4):
        return False
    table, is_sigmoid = model.weights[0], model.layers[2].activation is keras.activations.sigmoid
    return is_sigmoid and not table.trainable and np.array_equal(table, np.eye(table.shape[0]))


def treats_rows_alone(model: keras.Model) -> bool:
    """Check that no layer looks across a batch or adds to the loss, so it can be run in parts."""

    def is_known(layer: Any) -> bool:
        is_ours_or_stock = type(layer).__module__.startswith(("keras.", "models.networks."))
        pools_rows = isinstance(layer, layers.BatchNormalization | layers.SpectralNormalization)
        has_code = isinstance(layer, layers.Lambda)
        penalises = layer.activity_regularizer or any(one.regularizer for one in layer.weights)
        return is_ours_or_stock and not (pools_rows or has_code or penalises)

    return all(map(is_known, every_layer(model)))


def _like(layer: Any, **options: Any) -> Any:
    starts = dict.fromkeys(("kernel_initializer", "recurrent_initializer"), "zeros")
    return type(layer)(layer.units, **starts, **options)


def _rebuilds(model: keras.Model, encode: Callable[..., Any], learns_embedding: bool) -> bool:
    recurrent = [layer for layer in model.layers if type(layer) in RECURRENT]
    if not recurrent or any(map(shares_dropout_across_gates, recurrent)):
        return False
    head, (ids, width) = model.get_layer("logits"), model.weights[0].shape
    words = keras.Input((None,), dtype="int32")
    x = layers.Embedding(ids, width, "zeros", trainable=learns_embedding)(words)
    output = layers.Dense(head.units, use_bias=head.use_bias, kernel_initializer="zeros")
    ours = keras.Model(words, output(encode(words, x, recurrent)))
    theirs = keras.Model(model.input, head.output)
    frozen = [[not weight.trainable for weight in one.weights] for one in (ours, theirs)]
    return _outline(ours) == _outline(theirs) and frozen[0] == frozen[1]


def _outline(model: keras.Model) -> Any:
    """Return a model's configuration with layers' positions in place of their names."""
    entries = model.get_config()["layers"]
    places = {entry["name"]: place for place, entry in enumerate(entries)}

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: [places[one[0]], *one[1:]] if key == "keras_history" else plain(one)
                for key, one in value.items()
                if key not in _IMMATERIAL and not key.endswith("_initializer")
            }
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    return plain(entries)
