"""Kernels over the rows of a matrix: look-ups, their gradients, and the softmax loss."""

import math
from typing import Any

import numpy as np
from numba import njit, types

from models.fast.simd import LANES, exp, load, matrix_kernel, store

_IDS = types.Array(types.int32, 1, "A", readonly=True)
_ROWS = types.Array(types.float32, 2, "C")


@matrix_kernel(2, _IDS)
def gather(table: Any, out: Any, ids: Any) -> None:
    """out = table[ids]"""
    width = table.shape[1]
    for row in range(len(ids)):
        for j in range(0, width, LANES):
            store(out, row, j, width - j, load(table, ids[row], j, width - j))


@matrix_kernel(2, _IDS)
def scatter_add(values: Any, table: Any, ids: Any) -> None:
    """table[ids] += values, where ids may repeat."""
    width = table.shape[1]
    for row in range(len(ids)):
        for j in range(0, width, LANES):
            left = width - j
            total = load(table, ids[row], j, left) + load(values, row, j, left)
            store(table, ids[row], j, left, total)


def fill(out: np.ndarray, row: np.ndarray | None = None) -> None:
    """out[:] = row[0], or 0. NumPy takes several times as long if the rows have gaps between."""
    row = np.zeros((1, out.shape[1]), np.float32) if row is None else row
    gather(row, out, np.zeros(len(out), np.int32))


def column_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((1, values.shape[1]), np.float32)
    scatter_add(values, sums, np.zeros(len(values), np.int32))
    return sums


@njit(error_model="numpy", fastmath=True)
def _highest(values: Any) -> Any:
    """Vectorised by ignoring NaN, which still reaches the loss through `exp`."""
    highest = values[0]
    for j in range(len(values)):
        highest = values[j] if values[j] > highest else highest
    return highest


@njit(
    (_ROWS, _IDS, types.float32), cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"}
)
def softmax_loss(logits: Any, targets: Any, scale: float) -> float:
    """The summed cross-entropy. `logits` become its gradient, times `scale`."""
    (rows, width), flat, loss = logits.shape, logits.reshape(1, -1), 0.0
    for row in range(rows):
        highest = _highest(logits[row])
        for j in range(width):
            logits[row, j] -= highest
        loss -= logits[row, targets[row]]
    for j in range(0, flat.size, LANES):  # as one long row, since a row may be under a vector wide
        store(flat, 0, j, flat.size - j, exp(load(flat, 0, j, flat.size - j)))
    for row in range(rows):
        total = np.float32(0)
        for j in range(width):
            total += logits[row, j]
        loss += math.log(total)
        share = scale / total
        for j in range(width):
            logits[row, j] *= share
        logits[row, targets[row]] -= scale
    return loss
