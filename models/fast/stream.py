"""A network reading one long stream, where a Python loop would cost more than the arithmetic."""

from typing import Any

import numpy as np

from models.fast import cells
from models.fast.matmul import add_row_product
from models.fast.network import Network
from models.fast.recurrence import EarlyResetGru, Lstm, Sigmoid, Tanh
from models.fast.simd import kernel

_KINDS = (Tanh, Sigmoid, Lstm, EarlyResetGru)
_PIECE = 1024  # tokens whose gates are held at once


@kernel
def _read(kind: int, z: Any, recurrent: Any, h: Any, other: Any) -> None:
    """Row 0 of `h` is the state before. `other` is an LSTM's cell state, or a GRU's scratch."""
    both = 2 * len(recurrent)
    for t in range(len(z)):
        gates, before, after = z[t : t + 1], h[t : t + 1], h[t + 1 : t + 2]
        if kind == 3:
            add_row_product(h, recurrent[:, :both], z, t, t)
            cells.early_gru_gates(gates, before, other)
            add_row_product(other, recurrent[:, both:], gates[:, both:], 0, 0)
            cells.early_gru_blend(gates, before, after)
        else:
            add_row_product(h, recurrent, z, t, t)
            if kind == 2:
                cells.lstm_forward(gates, other, other, after)
            else:
                cells.simple_forward(gates, after, kind == 1)


def read_stream(network: Network, symbols: np.ndarray, start: float = 0.0) -> np.ndarray:
    """The logits after each symbol."""
    table, units, layers = network.projected_ids(), len(network.output), network.layers
    states = np.full((len(layers), _PIECE + 1, units), start, np.float32)
    others = np.zeros((len(layers), 1, units), np.float32)
    logits = np.empty((len(symbols), network.output.shape[1]), np.float32)
    for first in range(0, len(symbols), _PIECE):
        z = table[symbols[first : first + _PIECE]]
        outputs = states[:, 1 : len(z) + 1]
        for level, layer in enumerate(layers):
            if level:
                z = outputs[level - 1] @ layer.kernel + (0 if layer.bias is None else layer.bias)
            _read(_KINDS.index(layer.recurrence), z, layer.recurrent, states[level], others[level])
        logits[first : first + _PIECE] = network.logits(outputs[-1])
        states[:, 0] = outputs[:, -1]
    return logits
