"""The loop over time, forwards and backwards, for each kind of cell.

Both run as they stand, with any product, or compiled with our own. `other` has a row for each row
of `h`. It holds an LSTM's cell state, a GRU's recurrent product, or an early GRU's reset state.
"""

from typing import Any

from numba import types
from numba.extending import overload

from models.fast import cells
from models.fast.matmul import add_row_product, matmul
from models.fast.simd import matrix_kernel

TANH, SIGMOID, LSTM, GRU, EARLY_GRU = range(5)
STEPS = types.Array(types.intp, 2, "C")


def _apply(multiply: Any, a: Any, b: Any, out: Any, add: bool) -> None:
    multiply(a, b, out, add)


@overload(_apply)
def _apply_our_own(multiply, a, b, out, add):  # type: ignore[no-untyped-def]
    def apply(multiply, a, b, out, add):  # type: ignore[no-untyped-def]
        if add and len(a) == 1:
            add_row_product(a, b, out, 0, 0)
        else:
            matmul(a, b, out, add)

    return apply


def forward(
    z: Any,
    h: Any,
    other: Any,
    kernel: Any,
    bias: Any,
    kind: int,
    steps: Any,
    from_zero: bool,
    multiply: Any,
) -> None:
    both = 2 * h.shape[1]
    for size, token, old, new in steps:
        gates, before, after = z[token : token + size], h[old : old + size], h[new : new + size]
        own, has_past = other[new : new + size], old > 0 or not from_zero
        if kind == EARLY_GRU:
            _apply(multiply, before, kernel[:, :both], gates[:, :both], True)
            cells.early_gru_gates(gates, before, own)
            _apply(multiply, own, kernel[:, both:], gates[:, both:], True)
            cells.early_gru_blend(gates, before, after)
        elif kind == GRU:
            if has_past:
                _apply(multiply, before, kernel, own, False)
            else:
                own[:] = 0
            cells.gru_forward(gates, own, bias, before, after)
        else:
            if has_past:
                _apply(multiply, before, kernel, gates, True)
            if kind == LSTM:
                cells.lstm_forward(gates, other[old : old + size], own, after)
            else:
                cells.simple_forward(gates, after, kind == SIGMOID)


def backward(
    z: Any,
    h: Any,
    other: Any,
    dh: Any,
    dc: Any,
    kernel_t: Any,
    kind: int,
    steps: Any,
    multiply: Any,
) -> None:
    both = 2 * h.shape[1]
    for size, token, old, new in steps[::-1]:
        gates, before, own = z[token : token + size], h[old : old + size], other[new : new + size]
        d_before, d_after = dh[old : old + size], dh[new : new + size]
        if kind == EARLY_GRU:
            cells.early_gru_blend_backward(gates, before, d_after, d_before)
            d_reset = d_after  # spent, so free to reuse
            _apply(multiply, gates[:, both:], kernel_t[both:], d_reset, False)
            cells.early_gru_reset_backward(gates, before, d_reset, d_before)
            if old > 0:
                _apply(multiply, gates[:, :both], kernel_t[:both], d_before, True)
            continue
        if kind == GRU:
            cells.gru_backward(gates, own, before, d_after, d_before)
        elif kind == LSTM:
            cells.lstm_backward(gates, other[old : old + size], own, d_after, dc)
        else:
            cells.simple_backward(gates, h[new : new + size], d_after, kind == SIGMOID)
        if old > 0:  # no gradient leaves the window
            _apply(multiply, own if kind == GRU else gates, kernel_t, d_before, True)


compiled_forward = matrix_kernel(5, types.intp, STEPS, types.boolean, types.none)(forward)
compiled_backward = matrix_kernel(6, types.intp, STEPS, types.none)(backward)
