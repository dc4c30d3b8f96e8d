"""The fast twin of `models.trainers.adam`. A batch runs as groups of like length."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
from scipy.special import expit

from models.fast.network import Masks, Network, Pass
from models.fast.packing import Packing, length_groups
from models.fast.products import LIBRARY
from models.fast.rows import scatter_add, softmax_loss
from models.fast.simd import kernel
from models.trainers.adam import from_keras_state
from models.trainers.protocols import Step

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Keras's defaults
# A small model's group stays in the caches; a large one's must make each product worth its while.
SMALL_GROUP, LARGE_GROUP = 2560, 16384
MAX_LOGITS = 2**26


@kernel(fastmath={"reassoc", "contract"})
def _adam(weights: Any, gradient: Any, mean: Any, square: Any, rate: Any) -> float:
    """Updates in place, zeroes the gradient, and returns its sum of squares."""
    total, zero, tiny = np.float32(0), np.float32(0), np.float32(1e-30)
    for i in range(len(weights)):
        g = gradient[i]
        m = mean[i] + (g - mean[i]) * np.float32(1 - BETA_1)
        v = square[i] + (g * g - square[i]) * np.float32(1 - BETA_2)
        weights[i] -= m * rate / (np.sqrt(v) + np.float32(EPSILON))
        # A rare word's moments would decay into denormals, which are slow.
        mean[i], square[i] = zero if abs(m) < tiny else m, zero if v < tiny else v
        gradient[i] = zero
        total += g * g
    return float(total)


class FastAdamTrainer:
    implementation = "compiled kernels"

    def __init__(
        self,
        model: keras.Model,
        rate: float,
        seed: int,
        threads: int = 1,
        bfloat16: bool = False,
        start_pass: type[Pass] = Pass,
    ) -> None:
        self.network, self.start_pass = Network(model, bfloat16), start_pass
        self.get_weights, self.set_weights = self.network.get_weights, self.network.set_weights
        self.model, self.rate, self.seed, self.steps = model, rate, seed, 0
        self.sums, self.means, self.squares = (
            [np.zeros_like(weight) for weight in self.network.weights] for _ in range(3)
        )
        # Threads share out a small model's groups, and a large model's products.
        large = self.network.is_large or bfloat16
        outputs = self.network.output.shape[1]
        self.group_tokens = min(LARGE_GROUP if large else SMALL_GROUP, MAX_LOGITS // outputs)
        if not self.network.layers:  # an encoder makes new arrays, and large ones fault pages in
            self.group_tokens = min(self.group_tokens, SMALL_GROUP // 2)
        self.library_threads = threads if large else 1
        self.map: Any = map if large or threads == 1 else ThreadPoolExecutor(threads).map

    def _over_groups(
        self, words: np.ndarray, work: Callable[[np.ndarray, Packing, np.ndarray], Any]
    ) -> Iterator[Any]:
        """Results come in group order, so the number of threads changes no sum."""
        lengths = np.count_nonzero(words, axis=1)

        def run(rows: np.ndarray) -> Any:
            packing = Packing(lengths[rows])
            with np.errstate(all="ignore"):  # divergence shows in the loss
                return work(rows, packing, words[rows[packing.rows], packing.times])

        with LIBRARY.limit(limits=self.library_threads):
            yield from self.map(run, length_groups(lengths, self.group_tokens))

    def draw_masks(self, rows: int) -> Masks | None:
        if not any(layer.dropout for layer in self.network.layers):
            return None
        random = np.random.default_rng([self.seed, self.steps])

        def draw(gates: int, width: int, rate: float) -> np.ndarray:
            kept = random.random((gates, rows, width), np.float32) >= rate
            return kept * np.float32(1 / (1 - rate))

        return [
            (
                draw(layer.gates, len(layer.kernel), layer.dropout),
                draw(layer.gates, layer.units, layer.dropout),
            )
            for layer in self.network.layers
        ]

    def add_gradients(self, words: np.ndarray, targets: np.ndarray) -> tuple[float, int]:
        """Adds the mean loss's gradients to `sums`. Returns that loss and how many it averages."""
        count = len(targets) if targets.ndim == 1 else int(np.count_nonzero(targets))
        masks = self.draw_masks(len(words))

        def work(rows: np.ndarray, packing: Packing, ids: np.ndarray) -> tuple[Any, ...]:
            own = masks and [tuple(np.hstack([*one[:, rows]]) for one in both) for both in masks]
            run = self.start_pass(self.network, packing, ids, own)
            if targets.ndim == 2:
                logits = self.network.logits(run.hidden)
                loss = softmax_loss(logits, targets[rows[packing.rows], packing.times], 1 / count)
                return loss, run.ids, run.backward(logits)
            logits = self.network.logits(run.hidden[packing.last_tokens])
            if logits.shape[1] > 1:
                loss = softmax_loss(logits, targets[rows], 1 / count)
            else:
                plural = targets[rows, None].astype(np.float32)
                loss = float((np.logaddexp(0, logits) - plural * logits).sum())
                logits = (expit(logits) - plural) / count
            return loss, run.ids, run.backward(logits, packing.last_tokens)

        total = 0.0
        for loss, ids, (d_embedded, *gradients) in self._over_groups(words, work):
            total += loss
            scatter_add(d_embedded, self.sums[0], ids)
            for running, gradient in zip(self.sums[1:], gradients, strict=True):
                running += gradient.reshape(running.shape)
        return total / count, count

    def step(self, words: np.ndarray, targets: np.ndarray) -> Step:
        loss, count = self.add_gradients(words, targets)
        self.steps += 1
        rate = np.float32(self.rate * math.sqrt(1 - BETA_2**self.steps) / (1 - BETA_1**self.steps))
        arrays = zip(self.network.weights, self.sums, self.means, self.squares, strict=True)
        square = sum(_adam(*(array.reshape(-1) for array in four), rate) for four in arrays)
        with np.errstate(all="ignore"):
            self.network.refresh()
        return Step(loss, math.sqrt(square), count, len(words))

    def logits(self, words: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        def work(rows: np.ndarray, packing: Packing, ids: np.ndarray) -> tuple[Any, ...]:
            hidden = self.start_pass(self.network, packing, ids).hidden
            if wanted is None:
                return rows, self.network.logits(hidden[packing.last_tokens])
            own, times = np.nonzero(wanted[rows])
            places = rows[own] * words.shape[1] + times
            return places, self.network.logits(hidden[packing.starts[times] + own])

        places, logits = map(np.concatenate, zip(*self._over_groups(words, work), strict=True))
        in_order: np.ndarray = logits[np.argsort(places)]
        return in_order

    def get_state(self) -> list[np.ndarray]:
        return [np.array(self.steps), *self.network.weights, *self.means, *self.squares]

    def set_state(self, state: list[np.ndarray]) -> None:
        if state[0].ndim:
            state = from_keras_state(self.model, state)
        self.steps = int(state[0])
        for ours, saved in zip(self.get_state()[1:], state[1:], strict=True):
            ours[:] = saved.reshape(ours.shape)
        self.network.refresh()
