"""The one forward pass: ids in, and out come the logits and each layer's states.

Training's scores, `replication.score`, probes and interventions all run a network through it.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from models.batching import like_lengths
from models.edits import Edit, Output
from models.keras_internals import run_graph, seeded

RECURRENT = (keras.layers.LSTM, keras.layers.GRU, keras.layers.SimpleRNN)
_LOGITS_AT_ONCE = 2**16  # of a stream


class Forward:
    """Runs a Keras model for its logits and states, with or without edits to those states.

    Ids are [rows, time]. `wanted` marks the places to read, and results come row by row. Without
    recurrent layers, the last state is what the output layer reads. A Transformer's earlier states
    are what each block passes to the next.
    """

    def __init__(self, model: keras.Model, start_state: float = 0.0) -> None:
        self.model, self.start_state, self.head = model, start_state, model.get_layer("logits")
        self.is_classifier = len(model.output.shape) == 2
        self.recurrent = [
            layer for layer in model.layers if type(layer) in RECURRENT and not layer.go_backwards
        ]
        self._standing: Mapping[int, Edit] = {}

    @cached_property
    def layers(self) -> list[Any]:
        before_head = self.model.operations[: self.model.operations.index(self.head)]
        sequences: list[Any] = []
        passed_on = []
        for one in before_head:
            if isinstance(one, keras.layers.MultiHeadAttention):
                passed_on.append([last for last in sequences if type(last).__name__ == "Add"][-1:])
            if _is_sequence(one):
                sequences.append(one)
        between_blocks = dict.fromkeys(one for found in passed_on[1:] for one in found)
        return self.recurrent or [*between_blocks, *sequences[-1:]]

    @cached_property
    def state_shapes(self) -> list[tuple[int, int]]:
        """Each layer's parts and units."""
        return [(len(layer.state_size), layer.units) for layer in self.recurrent] or [
            (1, _first(layer.output).shape[-1]) for layer in self.layers
        ]

    def __call__(
        self, ids: np.ndarray, wanted: np.ndarray, edits: Mapping[int, Edit] = {}
    ) -> Output:
        """Return the logits and states at the wanted places. `edits` are by layer, from 0."""
        outputs, places = [], []
        for rows, length in self._groups(ids, wanted):
            own = [
                [
                    np.broadcast_to(np.float32(part), (*ids.shape, *shape))[rows, :length]
                    for part in edits.get(layer, Edit())
                ]
                for layer, shape in enumerate(self.state_shapes)
            ]
            logits, states = self._with_states(ids[rows, :length], wanted[rows, :length], own)
            outputs.append([logits, *states])
            places.append((rows, np.repeat(rows, wanted[rows].sum(axis=1))))
        logits, *states = zip(*outputs, strict=True)
        of_rows, of_places = zip(*places, strict=True)
        return Output(
            in_order(logits, of_rows if self.is_classifier else of_places),
            [in_order(layer, of_places) for layer in states],
        )

    def logits(self, ids: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return logits [wanted places, outputs]. A classifier answers once for each row."""
        wanted = ids != 0 if wanted is None else wanted
        if self._standing:
            return self(ids, wanted, self._standing).logits
        parts, places = [], []
        for rows, length in self._groups(ids, wanted):
            own = wanted[rows, :length]
            parts.append(self._logits(ids[rows, :length], own, self._start(len(rows)))[0])
            places.append(rows if self.is_classifier else np.repeat(rows, own.sum(axis=1)))
        return in_order(parts, places)

    def states(self, ids: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
        return self(ids, wanted).states

    def gradient(
        self,
        ids: np.ndarray,
        wanted: np.ndarray,
        layer: int,
        add: np.ndarray,
        of_logits: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Return the gradient of a score with respect to what is added to one layer's states.

        `of_logits` is given the logits, and returns the score's gradient by them.
        """
        self._of_logits = of_logits  # a compiled function can take no function as an argument
        return np.asarray(self._gradients[layer](ids, wanted, np.float32(add)))

    @contextmanager
    def editing(self, edits: Mapping[int, Edit]) -> Iterator[None]:
        """Make `logits` apply these edits at every word, whoever calls it, within this context."""
        self._standing = edits
        try:
            yield
        finally:
            self._standing = {}

    def untrained(self) -> "Forward":
        with seeded(0):
            clone = self.model.from_config(self.model.get_config())
        for fresh, fixed in zip(clone.weights, self.model.weights, strict=True):
            if not fixed.trainable:
                fresh.assign(fixed)
        return Forward(clone, self.start_state)

    def stream(self, ids: np.ndarray) -> Iterator[np.ndarray]:
        """Yield logits [rows, time, ids] span by span, with the state carried over."""
        state = self._start(len(ids))
        length = max(_LOGITS_AT_ONCE // (len(ids) * self.head.units), 16)
        for start in range(0, ids.shape[1], length):
            span = ids[:, start : start + length]
            logits, state = self._logits(span, np.ones(span.shape, bool), state)
            yield logits.numpy().reshape(*span.shape, -1)

    @property
    def can_step(self) -> bool:
        """Whether it is an embedding and recurrent layers alone, with no edit in force."""
        before_head = self.model.operations[: self.model.operations.index(self.head)]
        others = {type(one).__name__ for one in before_head if one not in self.recurrent}
        is_chain = others <= {"InputLayer", "Embedding", "NotEqual"}
        return bool(is_chain and self.recurrent and not self._standing)

    def over_tree(self, ids: np.ndarray, parents: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Return the last layer's output [nodes, units] after each node of a prefix tree.

        The nodes of one depth are one step, each from its parent's state. See `can_step`.
        """
        outputs = np.empty((len(ids), self.recurrent[-1].units), np.float32)
        ranks, state = np.zeros(len(ids) + 1, np.int32), self._start(1)  # a root's parent is -1
        by_depth = np.argsort(depths, kind="stable")
        for nodes in np.split(by_depth, np.cumsum(np.bincount(depths))[:-1]):
            outputs[nodes], state = self._step(ids[nodes], ranks[parents[nodes]], state)
            ranks[nodes] = np.arange(len(nodes))
        return outputs

    def logits_from(self, outputs: np.ndarray) -> np.ndarray:
        """Apply the output layer to what `over_tree` returned. The logits are read-only."""
        return np.asarray(memoryview(self._head(tf.constant(outputs))))

    @cached_property
    def _head(self) -> Any:
        outputs = tf.TensorSpec([None, self.recurrent[-1].units])
        return tf.function(self.head, [outputs], autograph=False).get_concrete_function()

    @cached_property
    def _step(self) -> Any:
        (embedding,) = (one for one in self.model.layers if type(one) is keras.layers.Embedding)

        def step(ids: tf.Tensor, parents: tf.Tensor, before: Any) -> Any:
            x, after = embedding(ids), []
            for layer, state in zip(self.recurrent, before, strict=True):
                x, own = layer.cell(x, [tf.gather(part, parents) for part in state])
                after.append(keras.tree.flatten(own))
            return x, after

        nodes = tf.TensorSpec([None], tf.int32)
        compiled = tf.function(step, [nodes, nodes, self._state_specs], autograph=False)
        return compiled.get_concrete_function()  # which spares matching types at every word

    @property
    def _state_specs(self) -> list[list[tf.TensorSpec]]:
        return [[tf.TensorSpec([None, n]) for n in one.state_size] for one in self.recurrent]

    def _groups(self, ids: np.ndarray, wanted: np.ndarray) -> list[tuple[np.ndarray, int]]:
        """Group rows of like length, each with the length after which all is unwanted padding."""
        used = (ids != 0) | wanted
        return like_lengths(ids.shape[1] - used[:, ::-1].argmax(axis=1))

    def _start(self, rows: Any) -> list[list[tf.Tensor]]:
        return [
            [tf.fill((rows, size), self.start_state) for size in layer.state_size]
            for layer in self.recurrent
        ]

    def _run(self, ids: tf.Tensor, wanted: tf.Tensor, call_layer: Any) -> tf.Tensor:
        """Run the model's own graph, calling `call_layer` for each layer that has a state."""

        def call(layer: Any, *inputs: Any, **options: Any) -> Any:
            if layer is self.head and not self.is_classifier:
                return layer(tf.boolean_mask(inputs[0], wanted))
            if layer in self.layers:
                return call_layer(self.layers.index(layer), layer, *inputs, **options)
            return layer(*inputs, **options)

        return run_graph(keras.Function(self.model.input, self.head.output), ids, call)

    def _compiled(self, function: Any, more: Any) -> Any:
        shape = self.model.input.shape
        signature = [tf.TensorSpec(shape, tf.int32), tf.TensorSpec(shape, tf.bool), more]
        return tf.function(function, signature, autograph=False)

    @cached_property
    def _logits(self) -> Any:
        """The compiled pass for logits alone. Each layer runs whole, which lets a GPU use cuDNN."""

        def run(ids: tf.Tensor, wanted: tf.Tensor, start: Any) -> Any:
            final = list(start)

            def call_layer(index: int, layer: Any, *inputs: Any, **options: Any) -> Any:
                if not (self.recurrent and layer.return_state):
                    return layer(*inputs, **options)
                state = options.pop("initial_state", None) or start[index]
                outputs = layer(*inputs, **options, initial_state=state)
                final[index] = list(outputs[1:])
                return outputs

            return self._run(ids, wanted, call_layer), final

        return self._compiled(run, self._state_specs)

    def _edited(self, ids: tf.Tensor, wanted: tf.Tensor, edits: Any) -> Any:
        """Return the logits and each layer's states, given each layer's `keep` and `add`."""
        states, start = {}, self._start(tf.shape(ids)[0])

        def call_layer(index: int, layer: Any, *inputs: Any, **options: Any) -> Any:
            keep, add = edits[index]
            if not self.recurrent:
                states[index] = layer(*inputs, **options)[:, :, None] * keep + add
                return states[index][:, :, 0]
            state = keras.tree.flatten(options.get("initial_state") or start[index])
            own = _word_by_word(layer.cell, inputs[0], options.get("mask"), state, keep, add)
            states[index], final = own, tf.unstack(own[:, -1], axis=1)
            output = own[:, :, 0] if layer.return_sequences else final[0]
            return (output, *final) if layer.return_state else output

        logits = self._run(ids, wanted, call_layer)
        return logits, [tf.boolean_mask(states[index], wanted) for index in sorted(states)]

    @cached_property
    def _with_states(self) -> Any:
        edits = [[tf.TensorSpec([None, None, *shape])] * 2 for shape in self.state_shapes]
        return self._compiled(self._edited, edits)

    @cached_property
    def _gradients(self) -> list[Any]:
        """For each layer, a pass there and back. As one graph it skips the weights' gradients."""

        def by_logits(logits: np.ndarray) -> np.ndarray:
            return np.asarray(self._of_logits(logits), np.float32)

        def run(layer: int, ids: tf.Tensor, wanted: tf.Tensor, add: tf.Tensor) -> tf.Tensor:
            shapes = [tf.concat([tf.shape(ids), shape], 0) for shape in self.state_shapes]
            edits = [[tf.ones(shape), tf.zeros(shape)] for shape in shapes]
            edits[layer][1] = add
            with tf.GradientTape(watch_accessed_variables=False) as tape:
                tape.watch(add)
                logits, _ = self._edited(ids, wanted, edits)
            slopes = tf.numpy_function(by_logits, [logits], tf.float32)
            return tape.gradient(logits, add, tf.ensure_shape(slopes, logits.shape))

        return [
            self._compiled(partial(run, layer), tf.TensorSpec([None, None, *shape]))
            for layer, shape in enumerate(self.state_shapes)
        ]


def _word_by_word(cell: Any, x: Any, mask: Any, start: Any, keep: Any, add: Any) -> tf.Tensor:
    """Run a cell word by word, editing its state, and return states [rows, time, parts, units].

    A masked word leaves the state as it was.
    """
    mask = tf.ones(tf.shape(x)[:2], tf.bool) if mask is None else tf.cast(mask, tf.bool)

    def step(state: tf.Tensor, now: Any) -> tf.Tensor:
        word, is_real, keep, add = now
        parts = keras.tree.flatten(cell(word, tf.unstack(state, axis=1))[1])
        return tf.where(is_real[:, None, None], tf.stack(parts, axis=1) * keep + add, state)

    by_time = [keras.ops.swapaxes(one, 0, 1) for one in (x, mask, keep, add)]
    return keras.ops.swapaxes(tf.scan(step, by_time, tf.stack(start, axis=1)), 0, 1)


def _is_sequence(operation: Any) -> bool:
    """Check whether an operation outputs a value for each word, and not just for the last."""
    picks_a_word = type(operation).__name__ in ("ExpandDims", "TakeAlongAxis")
    return len(_first(operation.output).shape) == 3 and not picks_a_word


def _first(outputs: Any) -> Any:
    return keras.tree.flatten(outputs)[0]


def in_order(parts: Any, rows: Any) -> np.ndarray:
    """Concatenate groups' results in the order of the rows that they belong to."""
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate(rows), kind="stable")])
