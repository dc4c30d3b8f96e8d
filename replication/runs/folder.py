"""Run folders: what they hold, and how they are read and written. docs/runs.md has the format."""

import importlib.metadata
import json
import platform
import zipfile
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data_prep.agreement.store import Store
from data_prep.errors import InputError
from data_prep.files import replacing
from data_prep.runtime import load_tensorflow
from data_prep.user_code import is_users
from data_prep.workers import core_count
from replication.runs import networks
from replication.runs.settings import RESULTS_VERSION
from replication.runs.task import Outcome, Task

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
RECORD, METRICS, FAILURE = "run.json", "metrics.json", "failure.json"
PREDICTIONS, MODEL, CHECKPOINT = "predictions.parquet", "model.keras", "checkpoint.npz"
VOCABULARY, WORST_ERRORS, HISTORY = "vocabulary.json", "worst_errors.json", "history.json"
DIVERGED = "diverged"  # how the reason in such a run's failure.json begins


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write_text(json.dumps(value, indent=1) + "\n")


def unreadable(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path}: unreadable ({cause}); restore it from a copy, or move its folder away to train "
        "the run again"
    )


def settings_of(record: Any, tasks: Mapping[str, type[Task]], path: Path) -> Task:
    try:
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise ValueError(f"its format is {version}")
        return tasks[record["kind"]].stored(record["settings"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or written by a newer release ({error})") from None


class Run:
    """A finished run. `replication.registry.load_run` reads one from its folder."""

    def __init__(self, folder: Path, record: dict[str, Any], settings: Task) -> None:
        self.folder, self.record = folder, record
        self.settings: Any = settings
        self.metrics: dict[str, Any] = settings.upgraded(self, self.document(METRICS))

    def document(self, name: str) -> Any:
        return read_json(self.folder / name)

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """A row for each test item."""
        import pandas as pd

        try:
            return pd.read_parquet(self.folder / PREDICTIONS)
        except (OSError, ValueError) as error:
            raise unreadable(self.folder / PREDICTIONS, error) from None

    @cached_property
    def store(self) -> Store | None:
        """Its prepared corpus, if that is still beside it."""
        out, corpus = self.folder.resolve().parent.parent, self.settings.corpus_id
        return store_of(corpus, out) if corpus and (out / "corpora" / corpus).exists() else None

    def load_model(self) -> Any:
        """The trained Keras model."""
        if not (path := self.folder / MODEL).exists():
            raise InputError(f"{self.folder}: holds no {MODEL}")
        if not zipfile.is_zipfile(path):
            raise unreadable(path, "it is cut short, or is no Keras model")
        load_tensorflow(core_count())
        import keras

        if (name := self.settings.model) in networks.ENCODERS:
            networks.builder(name)  # importing it registers its layers
        try:
            return keras.saving.load_model(path)
        except (OSError, TypeError, ValueError, zipfile.BadZipFile) as error:
            if not is_users(name):
                raise unreadable(path, error) from None
            raise InputError(
                f"{path}: cannot be loaded, perhaps for a Lambda layer or one of your own; "
                f"register such layers with Keras, and import {name} first (--import)"
            ) from None


def run_folder(settings: Task, out: Path) -> Path:
    return out / settings.kind / settings.name


def is_finished(settings: Task, out: Path) -> bool:
    return (run_folder(settings, out) / METRICS).exists()


def folders_holding(name: str, out: Path) -> Iterator[Path]:
    """`out` may be a run's folder, a task's, or the folder of all runs."""
    for depth in range(3):
        yield from sorted(path.parent for path in out.glob("*/" * depth + name))


def store_of(corpus: str, out: Path) -> Store:
    return Store(out / "corpora" / corpus)


def write_record(settings: Task, folder: Path, corpus: Any, **made_by: str) -> None:
    packages = ("tensorflow", "keras", "numpy", "numba")
    record = {
        "format_version": FORMAT_VERSION,
        "results_version": RESULTS_VERSION,
        "kind": settings.kind,
        "settings": settings.as_json(),
        "corpus": corpus,
        "versions": {"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in packages},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / RECORD, record | made_by)


def write_outcome(settings: Task, folder: Path, corpus: Any, outcome: Outcome) -> None:
    write_record(settings, folder, corpus, **outcome.made_by)
    with replacing(folder / PREDICTIONS) as file:
        outcome.predictions.to_parquet(file, compression="zstd", index=False)
    if outcome.model is not None:
        with replacing(folder / MODEL) as file:
            outcome.model.save(file)
    for name, document in outcome.documents.items():
        write_json(folder / name, document)
    for name, array in outcome.arrays.items():
        with replacing(folder / name) as file:
            np.save(file, array)
    write_json(folder / METRICS, outcome.metrics)  # last, because it marks the run finished
    (folder / CHECKPOINT).unlink(missing_ok=True)
