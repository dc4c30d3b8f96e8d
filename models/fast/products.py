"""Matrix products: who computes them, and the layouts that they want."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from threadpoolctl import ThreadpoolController

from models.fast.matmul import DEPTH, WIDE, matmul, through_panels
from models.fast.simd import HAS_BFLOAT16, LANES

Multiply = Callable[[np.ndarray, Any, np.ndarray, bool], None]  # (a, b, out, add)
LIBRARY = ThreadpoolController().select(user_api="blas")  # once, since it takes milliseconds
LARGE_UNITS = 512  # above this a recurrent kernel outgrows the caches and wants repacking
WIDE_UNITS = 192  # above this a library is faster, unless a product has few rows
# Up to here a library spends longer repacking than it gains. Sixteen lanes is AVX-512.
_FEW_ROWS = 100 if LANES == 16 else 30
_MANY_ROWS = 1024  # past this the repacking is a small part of a product
_HELPERS = ThreadPoolExecutor()


def aligned(rows: int, columns: int) -> np.ndarray:
    """Allocate a matrix that starts on a cache line, which NumPy's own need not."""
    memory = np.empty(rows * columns + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


def spaced(rows: int, columns: int) -> np.ndarray:
    """Allocate a matrix with a gap after each row, so that every row starts on a cache line.

    Rows lie an odd number of lines apart, or they would compete for a few places in the cache.
    """
    lines = -(-columns // 16) | 1
    return aligned(rows, 16 * lines)[:, :columns]


def aligned_copy(values: np.ndarray, make: Callable[..., np.ndarray] = aligned) -> np.ndarray:
    copy = make(*np.atleast_2d(values).shape)
    copy[:] = values
    return copy


class Kernel:
    """A weight matrix that prepares each part once, not at every time step."""

    def __init__(self, values: np.ndarray) -> None:
        self.shape, self.values = values.shape, values
        self._parts: dict[str, Kernel] = {}

    def __getitem__(self, part: Any) -> "Kernel":
        # Slices have no hash before Python 3.12.
        return self._parts.setdefault(repr(part), Kernel(self.values[part]))

    @cached_property
    def panels(self) -> np.ndarray:
        """Cut into narrow panels, in the order that `through_panels` reads them."""
        count = -(-self.shape[1] // WIDE)
        panels = aligned(count * self.shape[0], WIDE)
        for start in range(0, self.shape[0], DEPTH):
            band = self.values[start : start + DEPTH]
            whole = np.pad(band, ((0, 0), (0, -self.shape[1] % WIDE))).reshape(-1, count, WIDE)
            own = panels[start * count : (start + DEPTH) * count].reshape(count, -1, WIDE)
            own[:] = whole.swapaxes(0, 1)
        return panels

    @cached_property
    def rounded(self) -> Any:
        return _rounded(self.values)


def library(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    if add:
        out += a @ b
    else:
        np.matmul(a, b, out=out)


def _wide(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    (matmul if len(a) <= _FEW_ROWS else library)(a, b, out, add)


def _large(a: np.ndarray, b: Any, out: np.ndarray, add: bool) -> None:
    """Multiply by a large kernel that is packed once, where a library repacks it at every step.

    Apple's library, which reports no threads, is left to do it.
    """
    threads = max((one.num_threads for one in LIBRARY.lib_controllers), default=0)
    if not isinstance(b, Kernel) or len(a) > _MANY_ROWS or not threads:
        return library(a, getattr(b, "values", b), out, add)

    each = WIDE * -(-out.shape[1] // (WIDE * threads))

    def share(number: int, panels: np.ndarray = b.panels) -> None:
        through_panels(a, panels, out, number * each, (number + 1) * each, add)

    others = _HELPERS.map(share, range(1, threads))
    share(0)
    list(others)


def _rounded(values: Any) -> Any:
    rounded = tf.cast(values, tf.bfloat16)
    # TensorFlow's own stand-in is five times slower than float32.
    return rounded if HAS_BFLOAT16 else tf.cast(rounded, tf.float32)


def _bfloat16(a: np.ndarray, b: Any, out: np.ndarray, add: bool) -> None:
    rounded = _rounded(_rounded(a) @ (b.rounded if isinstance(b, Kernel) else _rounded(b)))
    np.add(out if add else np.float32(0), rounded.numpy(), out=out)


class Products(NamedTuple):
    multiply: Multiply
    operand: Callable[[np.ndarray], Any]  # a weight matrix as `multiply` wants it


SMALL = Products(matmul, partial(aligned_copy, make=spaced))
WIDE_PRODUCTS = Products(_wide, SMALL.operand)
LARGE, BFLOAT16 = Products(_large, Kernel), Products(_bfloat16, Kernel)
PLAIN = Products(library, np.asarray)


def one_thread_if_small(is_large: bool) -> Any:
    """Limit BLAS to one thread for a small model, whose products take less than waking another."""
    return LIBRARY.limit(limits=None if is_large else 1)
