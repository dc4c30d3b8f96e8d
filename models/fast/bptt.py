"""The fast twin of `models.trainers.bptt`."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import keras
import numpy as np

from models.fast.network import Network, Pass, State
from models.fast.products import LIBRARY
from models.fast.rows import softmax_loss
from models.fast.stream import read_streams, rectangle
from models.trainers.protocols import Step, WeightsAreState

_WINDOWS_A_FETCH = 256  # a call into tf.data costs as much as a small step


class FastBpttTrainer(WeightsAreState):
    """A step reports the latest gradient norm, measured at least once in `norm_every` steps."""

    implementation = "compiled kernels"

    def __init__(
        self, model: keras.Model, clip: float, norm_every: int = 1, members: int = 1
    ) -> None:
        self.model, self.network = model, Network(model, members=members)
        self.get_weights, self.set_weights = self.network.get_weights, self.network.set_weights
        self.clip, self.norm_every, self.members = clip, norm_every, members

    def _one_thread(self) -> Any:
        """Waking a second thread takes longer than a small model's products."""
        return LIBRARY.limit(limits=None if self.network.is_large else 1)

    def _squared(self, values: np.ndarray) -> np.ndarray:
        own = values.reshape(self.members, -1)
        squares: np.ndarray = np.vecdot(own, own).astype(float)
        return squares

    def gradients(
        self, inputs: np.ndarray, targets: np.ndarray, state: State | None, needs_norm: bool = True
    ) -> tuple[list[float], list[np.ndarray], np.ndarray, State]:
        """Each member's cost, its gradients, their norm, and the state for the next window.

        The embedding's part of the norm costs a product of its own. Unless the caller needs it,
        the norm is -1 where a cheap bound shows that it is under the clip.
        """
        network, (rows, length) = self.network, inputs.shape
        offsets = np.arange(0, len(network.embedding), network.shapes[0][0], dtype=np.int32)
        ids, targets = (offsets[:, None] + inputs.T.ravel()).ravel(), targets.T.ravel()
        run = Pass(network, rectangle(rows, length, self.members), ids, state=state)
        logits = network.logits(run.hidden)
        apart = logits.reshape(self.members, len(targets), -1)
        costs = [softmax_loss(own, targets, 1 / rows) / rows for own in apart]
        d_embedded, *gradients = run.backward(logits)
        squares, is_under = sum(map(self._squared, gradients)), np.False_
        if network.learns_embedding:
            gradients.insert(0, np.zeros_like(network.embedding))
            gradients[0][run.ids], d_gates = d_embedded, run.levels[0][2].z
            bound = self._squared(d_gates) * self._squared(network.layers[0].kernel)
            is_under = (squares + bound < self.clip**2) & (not needs_norm)
            if not is_under.all():  # before rows of one id are added
                squares += self._squared(run.to_below(0, d_gates))
        return costs, gradients, np.where(is_under, -1, np.sqrt(squares)), run.final_state()

    def _updates(self, windows: Any, rate: float) -> Iterator[list[Step]]:
        state, latest = None, np.zeros(self.members)
        trained = self.network.weights[0 if self.network.learns_embedding else 1 :]
        trained = [weight.reshape(self.members, -1) for weight in trained]
        with self._one_thread(), np.errstate(all="ignore"):  # divergence shows in the loss
            for fetched in windows.batch(_WINDOWS_A_FETCH).as_numpy_iterator():
                for index, (inputs, targets) in enumerate(zip(*fetched, strict=True)):
                    needs_norm, size = index % self.norm_every == 0, inputs.size
                    costs, gradients, norms, state = self.gradients(
                        inputs, targets, state, needs_norm
                    )
                    latest = np.where(norms < 0, latest, norms)
                    scale = np.float32(rate * self.clip / np.maximum(norms, self.clip)[:, None])
                    for weight, gradient in zip(trained, gradients, strict=True):
                        weight -= scale * gradient.reshape(weight.shape)
                    self.network.refresh()
                    both = zip(costs, latest.tolist(), strict=True)
                    yield [Step(cost / inputs.shape[1], norm, size, size) for cost, norm in both]

    def epoch(self, windows: Any, rate: float) -> Iterator[Step]:
        return (steps[0] for steps in self._updates(windows, rate))

    def epoch_beside(
        self, others: Sequence[Self], windows: Any, rate: float
    ) -> Iterator[list[Step]]:
        members = [self, *others]
        stack = type(self)(self.model, self.clip, self.norm_every, len(members))
        alike = zip(*(member.network.weights for member in members), strict=True)
        stack.set_weights(list(map(np.vstack, alike)))
        stack.network.workspaces = self.network.workspaces
        yield from stack._updates(windows, rate)
        for index, member in enumerate(members):
            member.set_weights([np.vsplit(w, len(members))[index] for w in stack.network.weights])

    def read_in_pieces(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        with self._one_thread(), np.errstate(all="ignore"):
            yield from read_streams(self.network, inputs)

    def read(self, inputs: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.read_in_pieces(inputs)), axis=1)
