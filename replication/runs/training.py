"""The epoch loop of every run: progress, TensorBoard, checkpoints and resuming."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from data_prep.cli import note
from data_prep.errors import RunError
from models.trainers.protocols import KerasState, Step, Trainer
from replication.runs import checkpoints
from replication.runs.board import Board
from replication.runs.folder import CHECKPOINT, DIVERGED, HISTORY
from replication.runs.task import Job, Outcome, Task

History = checkpoints.History
DIVERGED_LOSS = 200  # nats; guessing among ten million words costs 16
_POINTS_AN_EPOCH = 5
_MAX_STEPS_A_POINT = 200


class Training(ABC):
    """One kind of run. It decides everything from the history, so resuming forgets nothing."""

    model: keras.Model
    trainer: Trainer
    steps_an_epoch: int
    unit = "examples"
    rolls_back = False  # whether training goes on from the kept weights after a bad epoch

    @abstractmethod
    def learning_rate(self, history: History) -> float: ...

    @abstractmethod
    def steps(self, history: History) -> Iterator[Step]:
        """Train for the next epoch."""

    def steps_beside(self, others: Sequence[Any], history: History) -> Iterator[Sequence[Step]]:
        """The same, as a stack with other seeds' trainings. Only a task that `stacks` has any."""
        return zip(self.steps(history), strict=True)

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """At least "validation/loss"."""

    @abstractmethod
    def keeps(self, history: History) -> bool:
        """Whether the latest weights are the ones to test."""

    @abstractmethod
    def is_finished(self, history: History) -> bool: ...

    @abstractmethod
    def id_labels(self) -> list[tuple[str, str]]:
        """Each input id's word and tag, for TensorBoard's projector."""

    @abstractmethod
    def test(self) -> tuple[Outcome, dict[str, float]]:
        """The run's outcome, and its final scores for TensorBoard."""


def validation_losses(history: History) -> list[float]:
    return [epoch["validation/loss"] for epoch in history]


def epochs_since_best(history: History) -> int:
    return len(history) - 1 - int(np.argmin(validation_losses(history)))


class _Course:
    """One run on its way. It takes up its checkpoint, and writes another after each epoch."""

    def __init__(self, settings: Task, job: Job, exits: ExitStack, is_stacked: bool) -> None:
        self.training, self.job = settings.training(job), job
        self.label = f"seed {settings.seed}: " * is_stacked
        self.trainer, self.checkpoint = self.training.trainer, job.folder / CHECKPOINT
        on_gpu = job.device.is_gpu and isinstance(self.trainer, KerasState)
        self.made_by = {"device": job.device.label if on_gpu else "CPU"}
        self.made_by["trainer"] = self.trainer.implementation
        self._say("Device: {device}. Trained by {trainer}.".format(**self.made_by))
        self.history: History = []
        self.kept = self.trainer.get_weights()
        if self.checkpoint.exists():
            self.history, self.kept = checkpoints.restore(
                self.checkpoint, self.trainer, job.device.is_gpu
            )
            self._say(f"Resuming after epoch {len(self.history)}")
        self.board = exits.enter_context(closing(Board(job.folder, settings)))

    def _say(self, text: str) -> None:
        if self.job.machine.verbose:
            note(self.label + text)

    @property
    def is_finished(self) -> bool:
        return bool(self.history) and self.training.is_finished(self.history)

    def end_epoch(self, trained: dict[str, float]) -> None:
        training, history = self.training, self.history
        epoch = trained | training.validate()
        _check(epoch["validation/loss"], len(history) + 1)
        history.append(epoch)
        if training.keeps(history):
            self.kept = self.trainer.get_weights()
        elif training.rolls_back:
            self.trainer.set_weights(self.kept)
        self.board.write(epoch, len(history))
        checkpoints.save(self.checkpoint, history, self.trainer, self.kept, self.job.device.is_gpu)
        self._say(
            f"epoch {len(history)}: loss {epoch['train/loss']:.4f}, "
            f"validation loss {epoch['validation/loss']:.4f}, "
            f"{epoch['train/per_second']:,.0f} {training.unit}/s"
        )

    def outcome(self) -> Outcome:
        training, history = self.training, self.history
        self.trainer.set_weights(self.kept)
        training.model.set_weights(self.kept)
        outcome, scores = training.test()
        self.board.write(scores, len(history))
        self.board.write_embeddings(training.model, training.id_labels())
        outcome.model, outcome.made_by = training.model, self.made_by
        outcome.metrics |= {
            f"train_{training.unit}_per_second": float(
                np.median([epoch["train/per_second"] for epoch in history])
            ),
            "epochs": len(history),
            "layers": _describe_layers(training.model),
        }
        outcome.documents[HISTORY] = history
        return outcome


def train_to_the_end(jobs: Mapping[Task, Job]) -> list[Outcome]:
    """One run, or a stack of its seeds. Those with fewer epochs done catch up first."""
    with ExitStack() as exits:
        courses = [_Course(*one, exits, len(jobs) > 1) for one in jobs.items()]
        while unfinished := [one for one in courses if not one.is_finished]:
            fewest = min(len(one.history) for one in unfinished)
            _train_epoch([one for one in unfinished if len(one.history) == fewest])
        return [one.outcome() for one in courses]


def _train_epoch(courses: list[_Course]) -> None:
    training, *others = (one.training for one in courses)
    history, total = courses[0].history, training.steps_an_epoch
    every = min(max(total // _POINTS_AN_EPOCH, 1), _MAX_STEPS_A_POINT * max(total // 2000, 1))
    nats, norms = [0.0] * len(courses), [0.0] * len(courses)
    number, predictions, examples, done = len(history) + 1, 0, 0, 0
    began = time.perf_counter()
    quiet = None if courses[0].job.machine.verbose else True  # None: on a terminal only
    updates = training.steps_beside(others, history)
    for done, steps in enumerate(tqdm(updates, f"epoch {number}", total, False, disable=quiet), 1):
        for index, step in enumerate(steps):
            _check(step.loss if math.isfinite(step.gradient_norm) else math.nan, number)
            nats[index] += step.loss * step.predictions
            norms[index] += step.gradient_norm
            examples += step.examples
            if done % every == 0:
                scalars = {"step/loss": step.loss, "step/gradient_norm": step.gradient_norm}
                courses[index].board.write(scalars, len(history) * total + done)
        predictions += steps[0].predictions
        if done == 1 and total > 1:  # the first step also compiles
            began, examples = time.perf_counter(), 0
    shared = {
        "train/learning_rate": training.learning_rate(history),
        "train/per_second": examples / (time.perf_counter() - began),
    }
    for course, own_nats, own_norms in zip(courses, nats, norms, strict=True):
        own = {"train/loss": own_nats / predictions, "train/gradient_norm": own_norms / done}
        course.end_epoch(own | shared)


def _check(loss: float, epoch: int) -> None:
    if not loss < DIVERGED_LOSS:
        raise RunError(f"{DIVERGED} in epoch {epoch} (loss {loss:.3g}); lower --learning-rate")


def _describe_layers(model: keras.Model) -> list[dict[str, Any]]:
    details = ("filters", "kernel_size", "dilation_rate", "units", "rate", "activation")
    described = []
    for layer in model.layers:
        config, output = layer.get_config(), keras.tree.flatten(layer.output)[0]
        described.append(
            {"type": type(layer).__name__, "shape": output.shape[1:]}
            | {"parameters": layer.count_params()}
            | {key: config[key] for key in details if key in config}
        )
    return described
