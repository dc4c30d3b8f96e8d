"""The epoch loop of every run: progress, TensorBoard, checkpoints and resuming."""

import json
import math
import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from data_prep.cli import note
from data_prep.errors import InputError, RunError
from data_prep.files import replacing
from models.trainers.protocols import KerasState, Step, Trainer
from replication.runs.board import Board
from replication.runs.folder import CHECKPOINT, DIVERGED, FORMAT_VERSION, HISTORY
from replication.runs.task import Job, Outcome, Task

History = list[dict[str, float]]  # for each epoch, TensorBoard's tags and their values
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


def train_to_the_end(training: Training, settings: Task, job: Job) -> Outcome:
    on_gpu = job.device.is_gpu and isinstance(training.trainer, KerasState)
    made_by = {"device": job.device.label if on_gpu else "CPU"}
    made_by["trainer"] = training.trainer.implementation
    if job.machine.verbose:
        note("Device: {device}. Trained by {trainer}.".format(**made_by))
    trainer, checkpoint = training.trainer, job.folder / CHECKPOINT
    history: History = []
    kept = trainer.get_weights()
    if checkpoint.exists():
        history, kept = _restore(checkpoint, trainer, job.device.is_gpu)
        if job.machine.verbose:
            note(f"Resuming after epoch {len(history)}")
    with closing(Board(job.folder, settings)) as board:
        while not (history and training.is_finished(history)):
            epoch = (
                _train_epoch(training, history, board, job.machine.verbose) | training.validate()
            )
            _check(epoch["validation/loss"], len(history) + 1)
            history.append(epoch)
            if training.keeps(history):
                kept = trainer.get_weights()
            elif training.rolls_back:
                trainer.set_weights(kept)
            board.write(epoch, len(history))
            _save(checkpoint, history, trainer, kept, job.device.is_gpu)
            if job.machine.verbose:
                note(
                    f"epoch {len(history)}: loss {epoch['train/loss']:.4f}, "
                    f"validation loss {epoch['validation/loss']:.4f}, "
                    f"{epoch['train/per_second']:,.0f} {training.unit}/s"
                )
        trainer.set_weights(kept)
        training.model.set_weights(kept)
        outcome, scores = training.test()
        board.write(scores, len(history))
        board.write_embeddings(training.model, training.id_labels())
    outcome.model, outcome.made_by = training.model, made_by
    outcome.metrics |= {
        f"train_{training.unit}_per_second": float(
            np.median([epoch["train/per_second"] for epoch in history])
        ),
        "epochs": len(history),
        "layers": _describe_layers(training.model),
    }
    outcome.documents[HISTORY] = history
    return outcome


def _train_epoch(
    training: Training, history: History, board: Board, verbose: bool
) -> dict[str, float]:
    number, total = len(history) + 1, training.steps_an_epoch
    every = min(max(total // _POINTS_AN_EPOCH, 1), _MAX_STEPS_A_POINT * max(total // 2000, 1))
    nats = norms = predictions = examples = done = 0.0
    began = time.perf_counter()
    quiet = None if verbose else True  # None shows the bar on a terminal only
    for step in tqdm(training.steps(history), f"epoch {number}", total, False, disable=quiet):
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
        "train/learning_rate": training.learning_rate(history),
        "train/per_second": examples / (time.perf_counter() - began),
    }


def _check(loss: float, epoch: int) -> None:
    if not loss < DIVERGED_LOSS:
        raise RunError(f"{DIVERGED} in epoch {epoch} (loss {loss:.3g}); lower --learning-rate")


def _save(
    path: Path, history: History, trainer: Trainer, kept: list[np.ndarray], gpu: bool
) -> None:
    about = {"format_version": FORMAT_VERSION, "history": history, "kept": len(kept)}
    with replacing(path) as file:
        np.savez(file, *kept, *trainer.get_state(), about=json.dumps(about | {"gpu": gpu}))


def _restore(path: Path, trainer: Trainer, gpu: bool) -> tuple[History, list[np.ndarray]]:
    try:
        with np.load(path) as saved:
            about = json.loads(str(saved["about"]))
            arrays = [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
        if about["format_version"] > FORMAT_VERSION:
            raise ValueError("a newer release wrote it")
        if about["gpu"] != gpu:
            raise ValueError(f"it was begun with --device {'gpu' if about['gpu'] else 'cpu'}")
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
