"""The fast twin of `models.trainers.bptt`."""

import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from threadpoolctl import ThreadpoolController

from models.fast.network import Network, Pass, State
from models.fast.rows import softmax_loss
from models.fast.stream import read_streams, rectangle
from models.trainers.protocols import Step, WeightsAreState

_WINDOWS_A_FETCH = 256  # a call into tf.data costs as much as a small step


def _squared(values: np.ndarray) -> float:
    return float(np.vdot(values, values))


class FastBpttTrainer(WeightsAreState):
    """A step reports the latest gradient norm, measured at least once in `norm_every` steps."""

    implementation = "compiled kernels"

    def __init__(self, model: keras.Model, clip: float, norm_every: int = 1) -> None:
        self.network, self.clip, self.norm_every = Network(model), clip, norm_every
        self.get_weights, self.set_weights = self.network.get_weights, self.network.set_weights
        self.library = ThreadpoolController()

    def _one_thread(self) -> Any:
        """Waking a second thread takes longer than a small model's products."""
        return self.library.limit(limits=None if self.network.is_large else 1, user_api="blas")

    def gradients(
        self, inputs: np.ndarray, targets: np.ndarray, state: State | None, needs_norm: bool = True
    ) -> tuple[float, list[np.ndarray], float | None, State]:
        """The cost, its gradients, their norm, and the state for the next window.

        The embedding's part of the norm costs a product of its own. Unless the caller needs it,
        the norm is None when a cheap bound shows that it is under the clip.
        """
        run = Pass(self.network, rectangle(*inputs.shape), inputs.T.ravel(), state=state)
        logits = self.network.logits(run.hidden)
        cost = softmax_loss(logits, targets.T.ravel(), 1 / len(inputs)) / len(inputs)
        gradients = run.backward(logits)
        square = sum(map(_squared, gradients))
        if self.network.learns_embedding:
            gradients.insert(0, np.zeros_like(self.network.embedding))
            gradients[0][run.ids] = run.embedding_gradient()
            bound = _squared(run.levels[0][2].z) * _squared(self.network.layers[0].kernel)
            if not needs_norm and square + bound < self.clip**2:
                return cost, gradients, None, run.final_state()
            square += _squared(run.token_gradients())  # before rows of one id are added
        return cost, gradients, math.sqrt(square), run.final_state()

    def epoch(self, windows: Any, rate: float) -> Iterator[Step]:
        state = None
        trained = self.network.weights[0 if self.network.learns_embedding else 1 :]
        with self._one_thread(), np.errstate(all="ignore"):  # divergence shows in the loss
            for fetched in windows.batch(_WINDOWS_A_FETCH).as_numpy_iterator():
                for index, (inputs, targets) in enumerate(zip(*fetched, strict=True)):
                    needs_norm = index % self.norm_every == 0
                    cost, gradients, norm, state = self.gradients(
                        inputs, targets, state, needs_norm
                    )
                    if norm is not None:
                        latest_norm = norm
                    scale = rate * self.clip / max(norm or 0, self.clip)
                    for weight, gradient in zip(trained, gradients, strict=True):
                        weight -= scale * gradient
                    self.network.refresh()
                    yield Step(cost / inputs.shape[1], latest_norm, inputs.size, inputs.size)

    def read_in_pieces(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        with self._one_thread(), np.errstate(all="ignore"):
            yield from read_streams(self.network, inputs)

    def read(self, inputs: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.read_in_pieces(inputs)), axis=1)
