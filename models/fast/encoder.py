"""A pass of a network that is no plain recurrence. Each step records how its gradient goes back."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from models.fast.network import Network, Pass
from models.fast.packing import Packing
from models.fast.rows import column_sums

Step = Callable[[np.ndarray], np.ndarray]


def undone(steps: list[Step], d: np.ndarray) -> np.ndarray:
    return reduce(lambda d, undo: undo(d), reversed(steps), d)


class EncoderPass(Pass):
    """Steps `take` their weights in Keras's order, and `note` the gradients on the way back."""

    def __init__(self, network: Network, packing: Packing, ids: np.ndarray, _: None = None) -> None:
        self.network, self.packing, self.weights = network, packing, network.weights[1:-2]
        self.ids, self.gradients, self.undo = ids, list[np.ndarray](), list[Step]()
        self.hidden = self.encode(network.embedding[ids])
        self.d_hidden = np.empty_like(self.hidden)

    def encode(self, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def take(self, count: int) -> list[np.ndarray]:
        taken, self.weights = self.weights[:count], self.weights[count:]
        return taken

    def note(self, d: np.ndarray, *gradients: np.ndarray) -> np.ndarray:
        self.gradients[:0] = gradients
        return d

    def dense(self, x: np.ndarray, layers: int = 1) -> np.ndarray:
        """Several layers that read the same `x` give their outputs side by side."""
        own = self.take(2 * layers)
        kernel = np.hstack([weight.reshape(x.shape[1], -1) for weight in own[::2]])

        def undo(d: np.ndarray) -> np.ndarray:
            pairs = zip(np.hsplit(x.T @ d, layers), np.hsplit(column_sums(d), layers), strict=True)
            return self.note(d @ kernel.T, *sum(pairs, ()))

        self.undo.append(undo)
        return np.add(out := x @ kernel, np.concatenate(own[1::2], axis=None), out=out)

    def through_layers(self) -> list[np.ndarray]:
        self.d_hidden, self.undo = undone(self.undo, self.d_hidden), []
        return self.gradients

    def embedding_gradient(self) -> np.ndarray:
        return self.d_hidden
