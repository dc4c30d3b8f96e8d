"""A recurrent layer's pass over packed tokens, and its pass back, for each kind of cell."""

from typing import Any, NamedTuple

import keras
import numpy as np

from models.fast import cells
from models.fast.packing import Packing
from models.fast.products import Products, aligned, project, project_back, weight_gradient
from models.fast.rows import column_sums, gather


class Workspace:
    """Matrices kept between steps, because fresh memory costs a page fault every 4 kB."""

    def __init__(self) -> None:
        self._matrices: dict[str, np.ndarray] = {}

    def get(self, name: str, rows: int, columns: int) -> np.ndarray:
        if name not in self._matrices or len(self._matrices[name]) < rows:
            self._matrices[name] = aligned(rows + rows // 8, columns)
        return self._matrices[name][:rows]


class Operands(NamedTuple):
    """A layer's recurrent weights, as its products want them."""

    kernel: Any
    transposed: Any
    bias: np.ndarray | None  # a GRU's second one


class Recurrence:
    """One use: `forward`, then at most one `backward`."""

    gates = 1
    states = 1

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
        rows = packing.sequences + packing.tokens
        self.state = [space.get(f"state{index}", rows, self.units) for index in range(self.states)]
        self.h = self.state[0]
        self.dh = space.get("dh", rows, self.units)
        self.z = space.get("z", packing.tokens, self.gates * self.units)  # the caller fills this
        self.d_outputs = self.dh[packing.sequences :]  # and this, before `backward`

    def forward(self, start: list[np.ndarray] | None) -> np.ndarray:
        for index, state in enumerate(self.state):
            state[: self.packing.sequences] = 0 if start is None else start[index]
        for now, before, after in self.packing.steps:
            self.step(now, before, after)
        return self.h[self.packing.sequences :]

    def final_state(self) -> list[np.ndarray]:
        return [state[self.packing.last_tokens + self.packing.sequences] for state in self.state]

    def backward(self) -> np.ndarray:
        """Turns `z` into its gradient, and returns the recurrent kernel's."""
        self.dh[: self.packing.sequences] = 0
        for now, before, after in reversed(self.packing.steps):
            self.step_back(now, before, after)
        return self.kernel_gradient(self.z)

    def step(self, now: slice, before: slice, after: slice) -> None:
        raise NotImplementedError

    def step_back(self, now: slice, before: slice, after: slice) -> None:
        raise NotImplementedError

    def bias_gradient(self, dz: np.ndarray) -> np.ndarray:
        """`dz` may have had some of its rows added together."""
        return column_sums(dz)

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        tokens = self.packing.with_past
        masks = None if self.masks is None else self.masks[:, self.packing.rows[tokens]]
        return weight_gradient(self.products.bulk, self.h[self.packing.pasts], masks, dz[tokens])

    def add_state_product(self, before: slice, out: np.ndarray) -> None:
        if before.start or not self.packing.from_zero:
            masks = None if self.masks is None else self.masks[:, : len(out)]
            project(self.products.step, self.h[before], masks, self.operands.kernel, out, True)

    def pass_back(self, dz: np.ndarray, before: slice) -> None:
        if before.start:  # no gradient leaves the window
            masks = None if self.masks is None else self.masks[:, : len(dz)]
            transposed = self.operands.transposed
            project_back(self.products.step, dz, masks, transposed, self.dh[before], True)


class Tanh(Recurrence):
    logistic = False

    def step(self, now: slice, before: slice, after: slice) -> None:
        z = self.z[now]
        self.add_state_product(before, z)
        cells.simple_forward(z, self.h[after], self.logistic)

    def step_back(self, now: slice, before: slice, after: slice) -> None:
        z = self.z[now]
        cells.simple_backward(z, self.h[after], self.dh[after], self.logistic)
        self.pass_back(z, before)


class Sigmoid(Tanh):
    logistic = True


class Lstm(Recurrence):
    gates = 4
    states = 2

    def step(self, now: slice, before: slice, after: slice) -> None:
        z, c = self.z[now], self.state[1]
        self.add_state_product(before, z)
        cells.lstm_forward(z, c[before], c[after], self.h[after])

    def backward(self) -> np.ndarray:
        self.dc = self.space.get("dc", self.packing.sequences, self.units)
        self.dc[:] = 0
        return super().backward()

    def step_back(self, now: slice, before: slice, after: slice) -> None:
        z, c = self.z[now], self.state[1]
        cells.lstm_backward(z, c[before], c[after], self.dh[after], self.dc)
        self.pass_back(z, before)


class Gru(Recurrence):
    gates = 3

    def forward(self, start: list[np.ndarray] | None) -> np.ndarray:
        self.recurrent = self.space.get("recurrent", *self.z.shape)
        self.first_row = np.zeros(self.packing.sequences, np.int32)
        return super().forward(start)

    def step(self, now: slice, before: slice, after: slice) -> None:
        recurrent = self.recurrent[now]
        gather(self.operands.bias, recurrent, self.first_row[: len(recurrent)])
        self.add_state_product(before, recurrent)
        cells.gru_gates(self.z[now], recurrent, self.h[before], self.h[after])

    def step_back(self, now: slice, before: slice, after: slice) -> None:
        z, recurrent = self.z[now], self.recurrent[now]
        cells.gru_blend_backward(z, self.h[before], self.dh[after], self.dh[before])
        cells.gru_reset_backward(z, recurrent)
        self.pass_back(recurrent, before)

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        return super().kernel_gradient(self.recurrent)

    def bias_gradient(self, dz: np.ndarray) -> np.ndarray:
        return np.concatenate([column_sums(dz), column_sums(self.recurrent)])


class EarlyResetGru(Recurrence):
    """Only the Dyck models use it, and they have no dropout."""

    gates = 3

    def forward(self, start: list[np.ndarray] | None) -> np.ndarray:
        self.reset_state = self.space.get("reset_state", self.packing.tokens, self.units)
        self.both, self.candidate = slice(0, 2 * self.units), slice(2 * self.units, None)
        return super().forward(start)

    def step(self, now: slice, before: slice, after: slice) -> None:
        z, h, reset, kernel = (
            self.z[now],
            self.h[before],
            self.reset_state[now],
            self.operands.kernel,
        )
        self.products.step(h, kernel[:, self.both], z[:, self.both], True)
        cells.early_gru_gates(z, h, reset)
        self.products.step(reset, kernel[:, self.candidate], z[:, self.candidate], True)
        cells.early_gru_blend(z, h, self.h[after])

    def step_back(self, now: slice, before: slice, after: slice) -> None:
        z, h, dh, transposed = (
            self.z[now],
            self.h[before],
            self.dh[before],
            self.operands.transposed,
        )
        cells.gru_blend_backward(z, h, self.dh[after], dh)
        d_reset = self.dh[after]  # spent, so free to reuse
        self.products.step(z[:, self.candidate], transposed[self.candidate], d_reset, False)
        cells.early_gru_reset_backward(z, h, d_reset, dh)
        if before.start:
            self.products.step(z[:, self.both], transposed[self.both], dh, True)

    def kernel_gradient(self, dz: np.ndarray) -> np.ndarray:
        candidate = weight_gradient(
            self.products.bulk, self.reset_state, None, dz[:, self.candidate]
        )
        return np.hstack([super().kernel_gradient(dz[:, self.both]), candidate])


def recurrence_of(layer: keras.layers.RNN) -> type[Recurrence]:
    if isinstance(layer, keras.layers.LSTM):
        return Lstm
    if isinstance(layer, keras.layers.GRU):
        return Gru if layer.reset_after else EarlyResetGru
    return Sigmoid if layer.activation is keras.activations.sigmoid else Tanh
