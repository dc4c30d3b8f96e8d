"""What the plain and the fast trainers have in common."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np


class Step(NamedTuple):
    """One update, measured before it was applied."""

    loss: float  # mean nats a prediction
    gradient_norm: float
    predictions: int
    examples: int  # cases, sentences or tokens: the unit of the training rate


class Trainer(Protocol):
    implementation: str  # what computes the updates, as run.json records it

    def get_weights(self) -> list[np.ndarray]:
        """A copy, in the order of the Keras model's `get_weights`."""

    def set_weights(self, weights: list[np.ndarray]) -> None: ...

    def get_state(self) -> list[np.ndarray]:
        """All that the next step depends on: weights, optimiser and random state."""

    def set_state(self, state: list[np.ndarray]) -> None: ...


class AgreementTrainer(Trainer, Protocol):
    def step(self, words: np.ndarray, targets: np.ndarray) -> Step: ...

    def logits(self, words: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        """[batch, 1] for a classifier. For a language model, a row for each wanted position."""


class StreamTrainer(Trainer, Protocol):
    def epoch(self, windows: Any, rate: float) -> Iterator[Step]:
        """Train on a tf.data set of (inputs, targets) windows, from the starting state."""

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """The logits [rows, time, symbols] after each input, from the starting state."""


class WindowTrainer(StreamTrainer, Protocol):
    def epoch_beside(
        self, others: Sequence[Any], windows: Any, rate: float
    ) -> Iterator[Sequence[Step]]:
        """`epoch`, in step with trainers of its kind and shape. Each ends as it would alone."""

    def read_in_pieces(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """`read`, a span of time after another, for when all the logits would not fit."""


class KerasState:
    """For a trainer whose whole state is Keras variables, dropout's seeds among them."""

    implementation = "Keras"

    def __init__(self, model: Any, *others: Any) -> None:
        self.model, self._variables = model, [*model.variables, *others]

    def get_weights(self) -> list[np.ndarray]:
        return list(self.model.get_weights())

    def set_weights(self, weights: list[np.ndarray]) -> None:
        self.model.set_weights(weights)

    def get_state(self) -> list[np.ndarray]:
        return [variable.numpy() for variable in self._variables]

    def set_state(self, state: list[np.ndarray]) -> None:
        for variable, value in zip(self._variables, state, strict=True):
            variable.assign(value)


@contextmanager
def on_trial_weights(model: Any) -> Iterator[None]:
    """Starting weights are so small that tanh passes for a straight line. These are not."""
    keeper, random = KerasState(model), np.random.default_rng(0)
    state = keeper.get_state()
    try:
        for weight in model.trainable_weights:
            is_embedding = weight is model.weights[0]
            scale = np.float32(1 if is_embedding else weight.shape[0] ** -0.5)
            weight.assign(scale * random.standard_normal(tuple(weight.shape), np.float32))
        yield
    finally:
        keeper.set_state(state)


class WeightsAreState:
    """For plain SGD, which remembers nothing else between epochs."""

    get_weights: Any
    set_weights: Any

    def get_state(self) -> list[np.ndarray]:
        return list(self.get_weights())

    def set_state(self, state: list[np.ndarray]) -> None:
        self.set_weights(state)
