"""Time `replication.lm` and PyTorch to the same validation perplexity, from the same weights.

PyTorch has the full softmax, and our optimiser and schedule. The rate falls to zero over a run, so
neither can stop midway: ours trains afresh on more and more words, until it does as well.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.workloads import seconds
from data_prep.cli import note
from data_prep.lm.store import TextStore
from data_prep.runtime import load_tensorflow
from replication.lm.settings import TextModelSettings
from replication.runs.task import Job, Machine

NAME, THREADS = "text-lm", 2
SETTINGS = TextModelSettings(units=352, batch_size=192, max_words=500_000)
_MORE_WORDS = 1.1


def _training(settings: TextModelSettings, text: Path) -> Any:
    load_tensorflow(THREADS)
    from replication.lm.training import TextModelTraining

    training = TextModelTraining(settings, TextStore(text), Job(text, text, Machine(THREADS)))
    training.schedule.validation = training.store.split.validation  # the same at every size
    return training


def _parts(training: Any) -> Iterator[tuple[Any, float]]:
    for part in range(training.schedule.parts):
        yield training.batches(part), training.schedule.learning_rate(part)


def _result(training: Any, weights: list[np.ndarray], took: float) -> dict[str, float]:
    training.model.set_weights(weights)
    perplexity = training.validate(training.engine.forward())["validation/perplexity"]
    return {"words": training.schedule.words, "seconds": took, "perplexity": perplexity}


def _ours(settings: TextModelSettings, text: Path) -> dict[str, float]:
    trainer = (training := _training(settings, text)).engine.trainer
    took = sum(
        seconds(partial(trainer.train_epoch, *part, lambda progress: None))
        for part in _parts(training)
    )
    return _result(training, trainer.get_weights(), took)


def _start(settings: TextModelSettings, text: Path) -> tuple[list[np.ndarray], list[Any]]:
    """Return the initial weights, and each update's words, targets and rate."""
    training = _training(settings, text)
    updates = [
        (words, targets, rate)
        for batches, rate in _parts(training)
        for words, targets, *_ in batches.as_numpy_iterator()
    ]
    return training.engine.trainer.get_weights(), updates


def _in_pytorch(weights: list[np.ndarray], updates: list[Any]) -> tuple[list[np.ndarray], float]:
    from benchmarks.pytorch_text_model import TiedModel

    model = TiedModel(weights, THREADS)
    took = sum(seconds(partial(model.update, *update)) for update in updates)
    return model.keras_weights(), took


def _judged(settings: TextModelSettings, text: Path, *trained: Any) -> dict[str, float]:
    return _result(_training(settings, text), *trained)


def measure(text: Path, ours: Any, pytorch: Any) -> dict[str, dict[str, float]]:
    """Time both sides to the same perplexity. `ours` and `pytorch` are pools of one process."""
    start = ours.submit(_start, SETTINGS, text).result()
    trained = pytorch.submit(_in_pytorch, *start).result()
    note(f"PyTorch: {(theirs := ours.submit(_judged, SETTINGS, text, *trained).result())}")
    words = 0.0
    for attempt in count():
        longer = replace(SETTINGS, max_words=round(theirs["words"] * _MORE_WORDS**attempt))
        note(f"ours: {(own := ours.submit(_ours, longer, text).result())}")
        if own["perplexity"] <= theirs["perplexity"] or own["words"] == words:
            break
        words = own["words"]
    return {"ours": own, "pytorch": theirs}


def table_row(found: dict[str, dict[str, float]]) -> str:
    ours, theirs = found["ours"], found["pytorch"]
    lead = f"{theirs['seconds'] / ours['seconds']:.1f}"
    if ours["perplexity"] > theirs["perplexity"]:
        lead = "not reached on this text"
    title = f"2×352 `replication.lm`, to a perplexity of {theirs['perplexity']:,.0f}"
    rate = round(ours["words"] / ours["seconds"], -1)
    return f"| {title} | {THREADS} | {rate:,.0f} words | | {lead} | |"
