"""A recurrent layer's pass over packed tokens, and its pass back, for each kind of cell."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np

from models.fast import loops
from models.fast.packing import Packing
from models.fast.products import (
    SMALL,
    Multiply,
    Products,
    project,
    project_back,
    spaced,
    weight_gradient,
)
from models.fast.rows import column_sums, gather


class Workspace:
    """Matrices kept between steps, because fresh memory costs a page fault every 4 kB."""

    def __init__(self) -> None:
        self._matrices: dict[str, np.ndarray] = {}

    def get(self, name: str, rows: int, columns: int) -> np.ndarray:
        if name not in self._matrices or len(self._matrices[name]) < rows:
            self._matrices[name] = spaced(rows + rows // 8, columns)
        return self._matrices[name][:rows]


class Operands(NamedTuple):
    """A layer's recurrent weights, as its products want them."""

    kernel: Any
    transposed: Any
    bias: np.ndarray  # a GRU's second one, or else empty


class Recurrence:
    """One use: `forward`, then at most one `backward`."""

    kind = loops.TANH
    gates = 1
    states = 1
    other_parts = 0  # the width of `other`, in layers' widths

    def __init__(
        self,
        operands: Operands,
        products: Products,
        packing: Packing,
        space: Workspace,
        masks: np.ndarray | None,
    ) -> None:
        self.operands, self.products, self.packing = operands, products, packing
        self.space, self.masks, self.units = space, masks, operands.kernel.shape[0]
        self.is_compiled = products is SMALL and masks is None
        rows = packing.sequences + packing.tokens
        self.h, self.dh = space.get("h", rows, self.units), space.get("dh", rows, self.units)
        self.other = space.get("other", rows, self.other_parts * self.units)
        self.state = [self.h, self.other][: self.states]
        self.z = space.get("z", packing.tokens, self.gates * self.units)  # the caller fills this
        self.d_outputs = self.dh[packing.sequences :]  # and this, before `backward`

    def forward(self, start: list[np.ndarray] | None) -> np.ndarray:
        packing, (kernel, _, bias) = self.packing, self.operands
        for index, state in enumerate(self.state):
            state[: packing.sequences] = 0 if start is None else start[index]
        loop = loops.compiled_forward if self.is_compiled else loops.forward
        course = self.kind, packing.steps, packing.from_zero, self._masked(project)
        loop(self.z, self.h, self.other, kernel, bias, *course)
        return self.h[packing.sequences :]

    def final_state(self) -> list[np.ndarray]:
        return [state[self.packing.last_tokens + self.packing.sequences] for state in self.state]

    def backward(self) -> np.ndarray:
        """Turns `z` into its gradient, and returns the recurrent kernel's."""
        dc = self.space.get("dc", self.packing.sequences, self.units)
        self.dh[: len(dc)] = dc[:] = 0
        loop = loops.compiled_backward if self.is_compiled else loops.backward
        course = self.kind, self.packing.steps, self._masked(project_back)
        loop(self.z, self.h, self.other, self.dh, dc, self.operands.transposed, *course)
        return self.kernel_gradient(self.z)

    def _masked(self, projection: Callable[..., None]) -> Multiply | None:
        def multiply(a: np.ndarray, b: Any, out: np.ndarray, add: bool) -> None:
            masks = None if self.masks is None else self.masks[:, : len(a)]
            projection(self.products.multiply, a, masks, b, out, add)

        return None if self.is_compiled else multiply

    def bias_gradient(self, dz: np.ndarray) -> np.ndarray:
        """`dz` may have had some of its rows added together."""
        return column_sums(dz)

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        tokens = self.packing.with_past
        masks = None if self.masks is None else self.masks[:, self.packing.rows[tokens]]
        if isinstance(rows := self.packing.pasts, slice):
            pasts = self.h[rows]
        else:
            gather(self.h, pasts := self.space.get("pasts", len(rows), self.units), rows)
        return weight_gradient(self.products.multiply, pasts, masks, dz[tokens])


class Sigmoid(Recurrence):
    kind = loops.SIGMOID


class Lstm(Recurrence):
    kind, gates, states, other_parts = loops.LSTM, 4, 2, 1


class Gru(Recurrence):
    kind, gates, other_parts = loops.GRU, 3, 3

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        return super().kernel_gradient(self.other[self.packing.sequences :])

    def bias_gradient(self, dz: np.ndarray) -> np.ndarray:
        both = np.repeat(column_sums(dz), 2, axis=0)  # they differ only in the candidate's part
        candidate = slice(2 * self.units, None)
        both[1:, candidate] = column_sums(self.other[self.packing.sequences :, candidate])
        return both


class EarlyResetGru(Recurrence):
    """Only the Dyck models use it, and they have no dropout."""

    kind, gates, other_parts = loops.EARLY_GRU, 3, 1

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        reset_state, both = self.other[self.packing.sequences :], 2 * self.units
        candidate = weight_gradient(self.products.multiply, reset_state, None, dz[:, both:])
        return np.hstack([super().kernel_gradient(dz[:, :both]), candidate])


def recurrence_of(layer: keras.layers.RNN) -> type[Recurrence]:
    if isinstance(layer, keras.layers.LSTM):
        return Lstm
    if isinstance(layer, keras.layers.GRU):
        return Gru if layer.reset_after else EarlyResetGru
    return Sigmoid if layer.activation is keras.activations.sigmoid else Recurrence
