"""The epoch loop of every run: progress, TensorBoard, checkpoints and resuming."""

import json
import math
import random
import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras.src.random import seed_generator
from tqdm import tqdm

from data_prep.cli import note
from data_prep.errors import InputError, RunError
from data_prep.files import replacing
from models.choice import has_gpu
from models.trainer import Step, Trainer
from replication.board import Board
from replication.runs import CHECKPOINT, FORMAT_VERSION, Job, Outcome
from replication.settings import Settings

History = list[dict[str, float]]  # for each epoch, TensorBoard's tags and their values
DIVERGED_LOSS = 200  # nats; guessing among ten million words costs 16
_POINTS_AN_EPOCH = 5
_MAX_STEPS_A_POINT = 200


class Course(ABC):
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

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """At least "validation/loss"."""

    @abstractmethod
    def keeps(self, history: History) -> bool:
        """Whether the latest weights are the ones to test."""

    @abstractmethod
    def is_finished(self, history: History) -> bool: ...

    @abstractmethod
    def test(self) -> tuple[Outcome, dict[str, float]]:
        """The run's outcome, and its final scores for TensorBoard."""


def validation_losses(history: History) -> list[float]:
    return [epoch["validation/loss"] for epoch in history]


def epochs_since_best(history: History) -> int:
    return len(history) - 1 - int(np.argmin(validation_losses(history)))


def start_fresh(seed: int) -> None:
    """A worker's earlier runs must leave no trace in this one's weights or layer names."""
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(seed)
    # Keras seeds each layer from Python's shared generator, which Dask's timers draw from too.
    seed_generator.python_random = random.Random(seed)


def complete(course: Course, settings: Settings, job: Job) -> Outcome:
    seed_generator.python_random = random  # the layers are built, so Keras can have it back
    trainer, checkpoint = course.trainer, job.folder / CHECKPOINT
    history: History = []
    kept = trainer.get_weights()
    if checkpoint.exists():
        history, kept = _restore(checkpoint, trainer)
        if job.verbose:
            note(f"Resuming after epoch {len(history)}")
    with closing(Board(job.folder, settings)) as board:
        while not (history and course.is_finished(history)):
            epoch = _train_epoch(course, history, board, job.verbose) | course.validate()
            _check(epoch["validation/loss"], len(history) + 1)
            history.append(epoch)
            if course.keeps(history):
                kept = trainer.get_weights()
            elif course.rolls_back:
                trainer.set_weights(kept)
            board.write(epoch, len(history))
            _save(checkpoint, history, trainer, kept)
            if job.verbose:
                note(
                    f"epoch {len(history)}: loss {epoch['train/loss']:.4f}, "
                    f"validation loss {epoch['validation/loss']:.4f}, "
                    f"{epoch['train/per_second']:,.0f} {course.unit}/s"
                )
        trainer.set_weights(kept)
        course.model.set_weights(kept)
        outcome, scores = course.test()
        board.write(scores, len(history))
    outcome.model = course.model
    outcome.metrics |= {
        f"train_{course.unit}_per_second": float(
            np.median([epoch["train/per_second"] for epoch in history])
        ),
        "epochs": len(history),
        "layers": _describe_layers(course.model),
    }
    outcome.documents["history.json"] = history
    return outcome


def _train_epoch(course: Course, history: History, board: Board, verbose: bool) -> dict[str, float]:
    number, total = len(history) + 1, course.steps_an_epoch
    every = min(max(total // _POINTS_AN_EPOCH, 1), _MAX_STEPS_A_POINT * max(total // 2000, 1))
    nats = norms = predictions = examples = done = 0.0
    began = time.perf_counter()
    quiet = None if verbose else True  # None shows the bar on a terminal only
    for step in tqdm(course.steps(history), f"epoch {number}", total, False, disable=quiet):
        _check(step.loss if math.isfinite(step.gradient_norm) else math.nan, number)
        done += 1
        nats, predictions = nats + step.loss * step.predictions, predictions + step.predictions
        norms, examples = norms + step.gradient_norm, examples + step.examples
        if done == 1 and total > 1:  # the first step also compiles
            began, examples = time.perf_counter(), 0
        if done % every == 0:
            scalars = {"step/loss": step.loss, "step/gradient_norm": step.gradient_norm}
            board.write(scalars, int(len(history) * total + done))
    return {
        "train/loss": nats / predictions,
        "train/gradient_norm": norms / done,
        "train/learning_rate": course.learning_rate(history),
        "train/per_second": examples / (time.perf_counter() - began),
    }


def _check(loss: float, epoch: int) -> None:
    if not loss < DIVERGED_LOSS:
        raise RunError(f"diverged in epoch {epoch} (loss {loss:.3g}); lower --learning-rate")


def _save(path: Path, history: History, trainer: Trainer, kept: list[np.ndarray]) -> None:
    about = {"format_version": FORMAT_VERSION, "history": history, "kept": len(kept)}
    with replacing(path) as file:
        np.savez(file, *kept, *trainer.get_state(), about=json.dumps(about | {"gpu": has_gpu()}))


def _restore(path: Path, trainer: Trainer) -> tuple[History, list[np.ndarray]]:
    try:
        with np.load(path) as saved:
            about = json.loads(str(saved["about"]))
            arrays = [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
        if about["format_version"] > FORMAT_VERSION:
            raise ValueError("a newer release wrote it")
        if about["gpu"] != has_gpu():
            raise ValueError(f"it was begun {'on' if about['gpu'] else 'without'} a GPU")
        trainer.set_state(arrays[about["kept"] :])
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot resume ({error}); delete it to start again") from None
    return about["history"], arrays[: about["kept"]]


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
