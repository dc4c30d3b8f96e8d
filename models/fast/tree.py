"""The fast twin of scoring a prefix tree in Keras, for an LSTM language model on a CPU.

It copies the weights when it is made. A call keeps to its own thread, so several can run at once.
"""

from typing import Any

import keras
import numpy as np
from numba import types

from models.fast.cells import lstm_forward
from models.fast.matmul import through_panels
from models.fast.products import Kernel, aligned, aligned_copy, spaced
from models.fast.rows import fill, gather, highest_of
from models.fast.simd import LANES, at_least, exp, load, matrix_kernel, store

_NODES_AT_ONCE, _COLUMNS_AT_ONCE = 192, 256  # such a part of a product stays in the caches
_IMPOSSIBLE = -1e4  # the logit of an id that only fills a vector


@matrix_kernel(3, types.boolean)
def _multiply(a: Any, panels: Any, out: Any, add: bool) -> None:
    for first in range(0, out.shape[1], _COLUMNS_AT_ONCE):
        through_panels(a, panels, out, first, first + _COLUMNS_AT_ONCE, add)


@matrix_kernel(4)
def _softmax_sums(logits: Any, bias: Any, classes: Any, sums: Any) -> None:
    """Add the bias to each row of logits, bring its highest to 0, and sum its exponentials.

    The sums are over each of two classes, over all ids, and over all ids times their logits. Each
    is left in a vector's lanes, which the rows must fill evenly.
    """
    for row in range(len(logits)):
        top = load(logits, row, 0, LANES) + load(bias, 0, 0, LANES)
        for j in range(0, logits.shape[1], LANES):
            top = at_least(top, load(logits, row, j, LANES) + load(bias, 0, j, LANES))
        store(sums, row, 0, LANES, top)
        highest = highest_of(sums[row, :LANES])
        first = second = total = weighted = load(logits, row, 0, 0)
        for j in range(0, logits.shape[1], LANES):
            logit = load(logits, row, j, LANES) + load(bias, 0, j, LANES) - highest
            store(logits, row, j, LANES, logit)
            root = exp(logit * 0.5)  # `exp` stops at 1e-13, which a whole class may be under
            weight = root * root
            first = first + weight * load(classes, 0, j, LANES)
            second = second + weight * load(classes, 1, j, LANES)
            total, weighted = total + weight, weighted + weight * logit
        store(sums, row, 0, LANES, first)
        store(sums, row, LANES, LANES, second)
        store(sums, row, 2 * LANES, LANES, total)
        store(sums, row, 3 * LANES, LANES, weighted)


class FastTreePass:
    """Runs a model of an embedding, LSTMs and an output layer. Ask `known.is_lstm_chain` first."""

    def __init__(self, model: keras.Model, start_state: float, classes: np.ndarray) -> None:
        self.start_state = start_state
        self.embedding, *recurrent, head, bias = model.get_weights()
        filling = (0, 0), (0, -len(bias) % LANES)
        self.head = Kernel(np.pad(head, filling)).panels
        self.bias = aligned_copy(np.pad(bias[None], filling, constant_values=_IMPOSSIBLE))
        self.classes = aligned_copy(np.pad(classes.T, filling))
        self.layers = [
            (Kernel(inputs).panels, Kernel(states).panels, np.array(bias, ndmin=2))
            for inputs, states, bias in zip(*[iter(recurrent)] * 3, strict=True)
        ]

    def over_tree(self, ids: np.ndarray, parents: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Return the last layer's output [nodes, units] after each node, as `Forward` does."""
        by_depth = np.argsort(depths, kind="stable")
        ranks = np.zeros(len(ids) + 1, np.int32)  # row 0 of a state is the start, a root's parent
        ranks[by_depth] = np.arange(1, len(ids) + 1)
        ends = np.cumsum(np.bincount(depths)).tolist()
        steps = [
            slice(first, min(first + _NODES_AT_ONCE, end))
            for start, end in zip([0, *ends], ends, strict=False)
            for first in range(start, end, _NODES_AT_ONCE)
        ]
        parent_rows = ranks[parents[by_depth]]
        words, places = np.unique(ids[by_depth], return_inverse=True)
        x = self.embedding[words]
        for level, (inputs, recurrent, bias) in enumerate(self.layers):
            units = bias.shape[1] // 4
            gates, h_before, c_before = (spaced(_NODES_AT_ONCE, n * units) for n in (4, 1, 1))
            h, c = (spaced(len(ids) + 1, units) for _ in range(2))
            h[0] = c[0] = self.start_state
            if not level:  # each word is projected once, however often it occurs
                _project(x, inputs, bias, table := spaced(len(words), 4 * units))
            for step in steps:
                z = gates[: step.stop - step.start]
                if level:
                    _project(x[step], inputs, bias, z)
                else:
                    gather(table, z, places[step].astype(np.int32), False)
                gather(h, h_before, parent_rows[step], False)
                gather(c, c_before, parent_rows[step], False)
                _multiply(h_before[: len(z)], recurrent, z, True)
                lstm_forward(z, c_before, c[1:][step], h[1:][step])
            x = h[1:]
        return np.asarray(h[ranks[:-1]])

    def softmax_sums(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the logits of some outputs less each row's highest, and each row's four sums."""
        logits, sums = aligned(len(outputs), self.bias.size), aligned(len(outputs), 4 * LANES)
        _multiply(outputs, self.head, logits, False)
        _softmax_sums(logits, self.bias, self.classes, sums)
        return logits, sums.reshape(-1, 4, LANES).sum(axis=2)


def _project(x: np.ndarray, panels: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    fill(out, bias)
    _multiply(x, panels, out, True)
