"""Kernels over the rows of a matrix: look-ups, their gradients, and the softmax loss."""

import math
from typing import Any

import numpy as np
from numba import types

from models.fast.simd import LANES, exp, load, matrix_kernel, store

_IDS = types.Array(types.int32, 1, "A", readonly=True)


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


@matrix_kernel(2, _IDS, types.float32)
def _softmax_loss(logits: Any, flat: Any, targets: Any, scale: float) -> float:
    rows, width = logits.shape
    for row in range(rows):
        highest = logits[row, 0]
        for j in range(1, width):
            highest = max(highest, logits[row, j])
        for j in range(width):
            logits[row, j] -= highest
    loss = 0.0
    for row in range(rows):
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


def softmax_loss(logits: np.ndarray, targets: np.ndarray, scale: float) -> float:
    """The summed cross-entropy. Contiguous `logits` become its gradient, times `scale`."""
    return float(_softmax_loss(logits, logits.reshape(1, -1), targets, scale))
