"""Matrix products: who computes them, and how Keras's dropout masks enter them.

With recurrent dropout Keras draws a mask for each gate, so `masks` is [gates, rows, width].
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from models.fast.matmul import matmul

Multiply = Callable[[np.ndarray, Any, np.ndarray, bool], None]  # (a, b, out, add)
LARGE_UNITS = 512  # above this a recurrent kernel outgrows the caches and wants repacking


def aligned(rows: int, columns: int) -> np.ndarray:
    """An empty matrix on a cache line's edge; NumPy's own straddle two with every other load."""
    memory = np.empty(rows * columns + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


def aligned_copy(values: np.ndarray) -> np.ndarray:
    copy = aligned(*np.atleast_2d(values).shape)
    copy[:] = values
    return copy


def _library(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    if add:
        out += a @ b
    else:
        np.matmul(a, b, out=out)


def _rounded(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.bfloat16)


def _bfloat16(a: np.ndarray, b: Any, out: np.ndarray, add: bool) -> None:
    product = tf.cast(tf.matmul(_rounded(a), _rounded(b)), tf.float32).numpy()
    out[:] = out + product if add else product


class Products(NamedTuple):
    step: Multiply  # of one time step
    bulk: Multiply  # of all tokens at once
    operand: Callable[[np.ndarray], Any]  # a weight matrix as `step` wants it


SMALL = Products(matmul, _library, aligned_copy)
LARGE = Products(_library, _library, np.asarray)
BFLOAT16 = Products(_bfloat16, _bfloat16, _rounded)


def _gates(masks: np.ndarray, columns: int) -> list[tuple[np.ndarray, slice]]:
    width = columns // len(masks)
    return [(mask, slice(gate * width, (gate + 1) * width)) for gate, mask in enumerate(masks)]


def project(
    multiply: Multiply, x: np.ndarray, masks: np.ndarray | None, w: Any, out: np.ndarray, add: bool
) -> None:
    """out (+)= x @ w, each gate's columns from its own masked x."""
    if masks is None:
        multiply(x, w, out, add)
        return
    for mask, gate in _gates(masks, out.shape[1]):
        multiply(x * mask, w[:, gate], out[:, gate], add)


def project_back(
    multiply: Multiply, dz: np.ndarray, masks: np.ndarray | None, w_t: Any, dx: Any, add: bool
) -> None:
    """dx (+)= the gradient of `project` in x. `w_t` is w transposed."""
    if masks is None:
        multiply(dz, w_t, dx, add)
        return
    if not add:
        dx[:] = 0
    part = np.empty_like(dx)
    for mask, gate in _gates(masks, dz.shape[1]):
        multiply(dz[:, gate], w_t[gate], part, False)
        part *= mask
        dx += part


def weight_gradient(
    multiply: Multiply, x: np.ndarray, masks: np.ndarray | None, dz: np.ndarray
) -> np.ndarray:
    """The gradient of `project` in w."""
    gradient = np.empty((x.shape[1], dz.shape[1]), np.float32)
    if masks is None:
        multiply(x.T, dz, gradient, False)
    else:
        for mask, gate in _gates(masks, dz.shape[1]):
            multiply((x * mask).T, dz[:, gate], gradient[:, gate], False)
    return gradient
