"""The fast twin of `models.trainers.bptt`."""

from collections.abc import Iterator, Sequence
from itertools import chain, starmap, tee
from typing import Any, Self

import keras
import numpy as np

from models.fast.network import Network, Pass, State
from models.fast.products import LIBRARY
from models.fast.rows import owners, softmax_loss, through_masks
from models.fast.stream import read_streams, rectangle
from models.trainers.protocols import Step, WeightsAreState

_WINDOWS_A_FETCH = 256  # a call into tf.data costs as much as a small step
_STATES_A_PASS = 2**15  # tokens × units; more leave the second cache, and undo a stack's gain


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
        squares: np.ndarray = np.vecdot(own, own)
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
            kernel = network.layers[0].kernel.reshape(self.members, -1, d_gates.shape[1])
            room = (self.clip**2 - squares) / self._squared(d_gates) * (not needs_norm)
            is_under = self._squared(kernel) < room
            if not (needs_norm or is_under.all() or network.is_large):  # a tighter, dearer bound
                is_under |= self._squared(kernel @ kernel.mT) ** 0.5 < room
            if not is_under.all():  # before rows of one id are added
                squares += self._squared(run.to_below(0, d_gates))
        return costs, gradients, np.where(is_under, -1, np.sqrt(squares)), run.final_state()

    def _updates(self, windows: Iterator[Any], rate: float) -> Iterator[list[Step]]:
        state, latest = None, np.zeros(self.members)
        trained = self.network.weights[0 if self.network.learns_embedding else 1 :]
        scales = np.empty((self.members, max(w.shape[1] for w in trained)), np.float32)
        for index, (inputs, targets) in enumerate(windows):
            needs_norm, size = index % self.norm_every == 0, inputs.size
            costs, gradients, norms, state = self.gradients(inputs, targets, state, needs_norm)
            latest = np.where(norms < 0, latest, norms)
            scales[:] = -rate * self.clip / np.maximum(norms, self.clip)[:, None]
            for weight, gradient in zip(trained, gradients, strict=True):  # += its scale × gradient
                through_masks(weight, gradient, scales, owners(len(weight), self.members), True)
            self.network.refresh()
            both = zip(costs, latest.tolist(), strict=True)
            yield [Step(cost / inputs.shape[1], norm, size, size) for cost, norm in both]

    def epoch(self, windows: Any, rate: float) -> Iterator[Step]:
        return (steps[0] for steps in self.epoch_beside([], windows, rate))

    def epoch_beside(self, others: Sequence[Self], windows: Any, rate: float) -> Iterator[Any]:
        """A pass takes as many members as the caches hold, and all passes use the same arrays."""
        members, states = [self, *others], windows.element_spec[0].shape.num_elements()
        size = max(_STATES_A_PASS // (states * len(self.network.output)), 1)
        groups = [members[first : first + size] for first in range(0, len(members), size)]
        stacks = [self._stack(group) for group in groups]
        fetched = windows.batch(_WINDOWS_A_FETCH).as_numpy_iterator()
        copies = tee(chain.from_iterable(starmap(zip, fetched)), len(stacks))
        updates = [stack._updates(own, rate) for stack, own in zip(stacks, copies, strict=True)]
        with self._one_thread(), np.errstate(all="ignore"):  # divergence shows in the loss
            yield from ([*chain(*steps)] for steps in zip(*updates, strict=True))
        for stack, group in zip(stacks, groups, strict=True):
            if len(group) > 1:  # a lone member trained its own weights
                parts = [np.vsplit(weight, len(group)) for weight in stack.network.weights]
                for member, *own in zip(group, *parts, strict=True):
                    member.set_weights(own)

    def _stack(self, members: list[Self]) -> Self:
        stack = members[0]
        if len(members) > 1:
            stack = type(self)(self.model, self.clip, self.norm_every, len(members))
            alike = zip(*(member.network.weights for member in members), strict=True)
            stack.set_weights(list(map(np.vstack, alike)))
        stack.network.workspaces = self.network.workspaces
        return stack

    def read_in_pieces(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        with self._one_thread(), np.errstate(all="ignore"):
            yield from read_streams(self.network, inputs)

    def read(self, inputs: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.read_in_pieces(inputs)), axis=1)
