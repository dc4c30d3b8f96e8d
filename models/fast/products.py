"""Matrix products: who computes them, and how Keras's dropout masks enter them.

With recurrent dropout Keras draws a mask for each gate, so `masks` is [gates, rows, width].
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from models.fast.matmul import matmul
from models.fast.simd import HAS_BFLOAT16

Multiply = Callable[[np.ndarray, Any, np.ndarray, bool], None]  # (a, b, out, add)
LARGE_UNITS = 512  # above this a recurrent kernel outgrows the caches and wants repacking


def aligned(rows: int, columns: int) -> np.ndarray:
    """An empty matrix on a cache line's edge; NumPy's own straddle two with every other load."""
    memory = np.empty(rows * columns + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


def spaced(rows: int, columns: int) -> np.ndarray:
    """With a gap after each row, so that every row starts on such an edge."""
    return aligned(rows, columns + -columns % 16)[:, :columns]


def aligned_copy(values: np.ndarray, make: Callable[..., np.ndarray] = aligned) -> np.ndarray:
    copy = make(*np.atleast_2d(values).shape)
    copy[:] = values
    return copy


def library(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    if add:
        out += a @ b
    else:
        np.matmul(a, b, out=out)


def _rounded(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.bfloat16)


class _RoundedKernel:
    """Cuts out each gate's part once, not at every time step."""

    def __init__(self, kernel: np.ndarray) -> None:
        self.shape, self._kernel = kernel.shape, kernel
        self._parts: dict[str, tf.Tensor] = {}

    def __getitem__(self, part: Any) -> tf.Tensor:
        if (key := repr(part)) not in self._parts:  # slices have no hash before Python 3.12
            self._parts[key] = _rounded(self._kernel[part])
        return self._parts[key]


def _bfloat16(a: np.ndarray, b: Any, out: np.ndarray, add: bool) -> None:
    operands = _rounded(a), b[:] if isinstance(b, _RoundedKernel) else _rounded(b)
    if not HAS_BFLOAT16:  # TensorFlow's own stand-in is five times slower than float32
        operands = tf.cast(operands[0], tf.float32), tf.cast(operands[1], tf.float32)
    product = tf.cast(_rounded(tf.matmul(*operands)), tf.float32).numpy()
    if add:
        out += product
    else:
        out[:] = product


class Products(NamedTuple):
    multiply: Multiply
    operand: Callable[[np.ndarray], Any]  # a weight matrix as `multiply` wants it


SMALL = Products(matmul, partial(aligned_copy, make=spaced))
LARGE = Products(library, np.asarray)
BFLOAT16 = Products(_bfloat16, _RoundedKernel)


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
