"""A trained network's states after each word, with any one unit silenced."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from models.keras_internals import seeded
from replication.score.scorer import Ids

_ROWS_AT_ONCE = 256
Unit = tuple[int, int]  # its layer and its place there, both from 0
Places = tuple[np.ndarray, np.ndarray]  # rows and times


class Inside:
    """Other networks than recurrent ones show their last layer only, and cannot be silenced."""

    def __init__(self, model: keras.Model, start_state: float = 0.0) -> None:
        self.model, self.start_state = model, start_state
        self.recurrent = [layer for layer in model.layers if isinstance(layer, keras.layers.RNN)]
        stock = (keras.layers.InputLayer, keras.layers.Embedding, keras.layers.RNN)
        up_to_last = (
            model.layers[: model.layers.index(self.recurrent[-1])] if self.recurrent else []
        )
        if not all(isinstance(layer, (*stock, keras.layers.Dropout)) for layer in up_to_last):
            self.recurrent = []
        self.sizes = [layer.units for layer in self.recurrent]

    @property
    def can_be_silenced(self) -> bool:
        after = (
            self.model.layers[self.model.layers.index(self.recurrent[-1]) + 1 :]
            if self.recurrent
            else []
        )
        return bool(after) and after[0].name == "logits"

    def untrained(self) -> "Inside":
        with seeded(0):
            clone = self.model.from_config(self.model.get_config())
        for fresh, fixed in zip(clone.weights, self.model.weights, strict=True):
            if not fixed.trainable:
                fresh.assign(fixed)
        return Inside(clone, self.start_state)

    def _unrolled(self, ids: tf.Tensor, kept: list[tf.Tensor]) -> list[tf.Tensor]:
        """`kept` is 0 for a silenced unit. It acts at every step, on the cell state too."""
        x, outputs = tf.transpose(self.model.layers[1](ids), (1, 0, 2)), []
        for layer, mask in zip(self.recurrent, kept, strict=True):
            start = [tf.fill((tf.shape(ids)[0], n), self.start_state) for n in layer.state_size]

            def step(state: Any, word: Any, cell: Any = layer.cell, mask: Any = mask) -> Any:
                return [part * mask for part in cell(word, state)[1]]

            x = tf.scan(step, x, [part * mask for part in start])[0]
            outputs.append(tf.transpose(x, (1, 0, 2)))
        return outputs

    @cached_property
    def _run(self) -> Any:
        signature = [
            tf.TensorSpec([None, None], tf.int32),
            [tf.TensorSpec([n]) for n in self.sizes],
        ]
        if self.recurrent:
            return tf.function(self._unrolled, signature, autograph=False)
        layers = self.model.layers[: self.model.layers.index(self.model.get_layer("logits"))]
        outputs = [keras.tree.flatten(layer.output)[0] for layer in layers]
        last = keras.Model(self.model.input, [one for one in outputs if len(one.shape) == 3][-1])
        return tf.function(lambda ids, _: [last(ids)], signature, autograph=False)

    def states(
        self, inputs: Sequence[Ids], places: Places, silenced: Unit | None = None
    ) -> list[np.ndarray]:
        """For each layer, [places, units]."""
        kept = [np.ones(size, np.float32) for size in self.sizes]
        if silenced:
            kept[silenced[0]][silenced[1]] = 0
        (rows, times), found, order = places, [], []
        by_length = sorted(set(rows.tolist()), key=lambda row: len(inputs[row]))
        for first in range(0, len(by_length), _ROWS_AT_ONCE):
            batch = np.sort(by_length[first : first + _ROWS_AT_ONCE])
            width = max(len(inputs[row]) for row in batch)
            ids = np.array(
                [inputs[row] + (0,) * (width - len(inputs[row])) for row in batch], "int32"
            )
            order.append(own := np.flatnonzero(np.isin(rows, batch)))
            wanted = np.searchsorted(batch, rows[own]), times[own]
            found.append([layer.numpy()[wanted] for layer in self._run(ids, kept)])
        restored = np.argsort(np.concatenate(order))
        return [np.concatenate(parts)[restored] for parts in zip(*found, strict=True)]

    @cached_property
    def _head(self) -> tuple[np.ndarray, np.ndarray]:
        """A sigmoid's one logit is that of the second value over the first."""
        kernel, *bias = self.model.get_layer("logits").get_weights()
        whole = np.vstack([kernel, *(bias or [np.zeros(kernel.shape[1])])])
        whole = np.pad(whole, ((0, 0), (int(kernel.shape[1] == 1), 0)))
        return whole[:-1].T, whole[-1]

    def logits(self, states: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Of each place's candidates, from the last layer's states."""
        weights, bias = self._head
        logits: np.ndarray = np.einsum("pcu,pu->pc", weights[candidates], states) + bias[candidates]
        return logits
