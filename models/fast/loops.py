"""The loop over time, forwards and backwards, for each kind of cell.

Both run as they stand, with any product, or compiled with our own. A step looks up its inputs and
adds to the gradients as it goes, while its rows are in the nearest caches.
"""

from typing import Any, NamedTuple

from numba import types

from models.fast import cells
from models.fast.projections import product, project, project_back, weight_gradient
from models.fast.rows import IDS, gather, scatter_add, through_masks
from models.fast.simd import MATRIX, matrix_kernel

TANH, SIGMOID, LSTM, GRU, EARLY_GRU = range(5)
STEPS = types.Array(types.intp, 2, "C")


class Arrays(NamedTuple):
    """What both loops work on. The compiled ones take it as a plain tuple."""

    z: Any  # the gates, and afterwards their gradients
    h: Any
    other: Any  # an LSTM's cell state, or what a GRU has reset
    pasts: Any  # room for the states before some tokens, as the gates see them
    products: Any  # and for a GRU's recurrent products of those, or their gradients
    masks: Any  # of the state; it has no rows if there is no dropout
    ids: Any  # each token's row of the table, which holds what it adds to its gates
    rows: Any  # each token's sequence
    steps: Any
    kind: int
    from_zero: bool
    has_inputs: bool  # whether `z` already holds the product with the layer below


def forward(arrays: Arrays, table: Any, kernel: Any, bias: Any, multiply: Any) -> None:
    z, h, other, pasts, products, masks, ids, rows, steps, kind, from_zero, has_inputs = arrays
    starts, units = len(h) - len(z), h.shape[1]
    both, parts = 2 * units, pasts.shape[1] // units
    for size, token, old, new in steps:
        gates, before, after = z[token : token + size], h[old : old + size], h[new : new + size]
        own, past = other[new : new + size], before
        gather(table, gates, ids[token : token + size], has_inputs)
        if len(masks):
            past = pasts[:size]
            through_masks(before, past, masks, rows[token:], False)
        if kind == EARLY_GRU:
            product(multiply, before, kernel[:, :both], gates[:, :both], True)
            cells.early_gru_gates(gates, before, own)
            product(multiply, own, kernel[:, both:], gates[:, both:], True)
            cells.early_gru_blend(gates, before, after)
            continue
        out = products[:size] if kind == GRU else gates
        if old >= starts or not from_zero:
            project(multiply, parts, past, kernel, out, kind != GRU)
        elif kind == GRU:
            out[:] = 0
        if kind == GRU:
            cells.gru_forward(gates, out, bias, own, before, after)
        elif kind == LSTM:
            cells.lstm_forward(gates, other[old : old + size], own, after)
        else:
            cells.simple_forward(gates, after, kind == SIGMOID)


def backward(
    arrays: Arrays, dh: Any, dc: Any, kernel_t: Any, d_table: Any, d_kernel: Any, multiply: Any
) -> None:
    z, h, other, pasts, products, masks, ids, rows, steps, kind, from_zero, _ = arrays
    starts, (width, units) = len(dc), (z.shape[1], h.shape[1])
    both, parts = 2 * units, pasts.shape[1] // units
    waiting = 0  # tokens, in the last rows of `pasts`, that the kernel's gradient still lacks
    for size, token, old, new in steps[::-1]:
        gates, before, own = z[token : token + size], h[old : old + size], other[new : new + size]
        d_before, d_after = dh[old : old + size], dh[new : new + size]
        is_first = old < starts
        if kind == EARLY_GRU:
            cells.early_gru_blend_backward(gates, before, d_after, d_before)
            d_reset = d_after  # spent, so free to reuse
            product(multiply, gates[:, both:], kernel_t[both:], d_reset, False)
            cells.early_gru_reset_backward(gates, before, d_reset, d_before)
        elif kind == GRU:
            cells.gru_backward(gates, products[-waiting - size :], own, before, d_after, d_before)
        elif kind == LSTM:
            cells.lstm_backward(gates, other[old : old + size], own, d_after, dc[rows[token] :])
        else:
            cells.simple_backward(gates, h[new : new + size], d_after, kind == SIGMOID)
        scatter_add(gates, d_table, ids[token : token + size])
        reach = both if kind == EARLY_GRU else width
        first = token + size * (is_first and from_zero)  # a zero state adds to no gradient
        waiting += token + size - first
        past = pasts[len(pasts) - waiting :]
        d_own = products[len(pasts) - waiting :] if kind == GRU else z[first : first + waiting]
        if not is_first:  # no gradient leaves the window
            back, add = past[:size] if len(masks) else d_before, len(masks) == 0
            project_back(multiply, parts, d_own[:size, :reach], kernel_t[:reach], back, add)
            if len(masks):
                through_masks(d_before, back, masks, rows[token:], True)
        if first == token:
            through_masks(before, past, masks, rows[token:], False)
        if is_first or waiting + starts > len(pasts):
            weight_gradient(multiply, parts, past, d_own[:, :reach], d_kernel[:, :reach], True)
            if kind == EARLY_GRU:
                reset = other[starts + first : starts + first + waiting]
                product(multiply, reset.T, d_own[:, both:], d_kernel[:, both:], True)
            waiting = 0


_FIELDS = (*(MATRIX,) * 6, IDS, IDS, STEPS, types.intp, types.boolean, types.boolean)
ARRAYS = types.Tuple(_FIELDS)
compiled_forward = matrix_kernel(0, ARRAYS, *(MATRIX,) * 3, types.none)(forward)
compiled_backward = matrix_kernel(0, ARRAYS, *(MATRIX,) * 5, types.none)(backward)
