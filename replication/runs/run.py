"""A finished run, read from its folder."""

import pkgutil
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from data_prep.corpora.store import Store
from data_prep.errors import InputError
from data_prep.runtime import load_tensorflow
from data_prep.user_code import is_users
from data_prep.workers import core_count
from replication.runs import kept_checkpoints, migrate, networks
from replication.runs.folder import (
    FORMAT_VERSION,
    METRICS,
    MODEL,
    PREDICTIONS,
    RECORD,
    TEST_SETS,
    TIED_KERNEL_OMITTED,
    store_of,
    unreadable,
)

if TYPE_CHECKING:
    from replication.runs.reader import Reader


@lru_cache(64)
def _test_set(path: Path, modified: int) -> pd.DataFrame:
    """Read the columns that many published runs share, once for each state of their file."""
    return pd.read_parquet(path)


def stored_task(record: Any, tasks: Mapping[str, Any], folder: Path) -> Any:
    try:
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise ValueError(f"its format is {version}")
        task = tasks[record["kind"]]
        return task(task.settings_class.stored(record["settings"]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder / RECORD}: damaged, or written by a newer release ({error})"
        ) from None


class Run:
    """A finished training run, read from its folder.

    It has `settings`, `metrics` (a dict), `predictions` (a DataFrame) and `load_model()`.
    """

    def __init__(self, folder: Path, tasks: Mapping[str, Any]) -> None:
        """Open a run's folder.

        `tasks` has a class for each kind of run that the folder may hold.
        """
        if not (folder / METRICS).exists():
            raise InputError(f"{folder}: not the folder of a finished run (it has no {METRICS})")
        self.folder, self.record = folder, migrate.record(folder)
        self.task = stored_task(self.record, tasks, folder)
        self.settings = self.task.settings
        self.metrics: dict[str, Any] = migrate.metrics(self)
        self.words_seen: int | None = None  # set if its model is a checkpoint's
        self._weights: list[Any] | None = None

    def __repr__(self) -> str:
        scores = self.task.main_scores(self.metrics).items()
        shown = "".join(f"; {name.replace('_', ' ')} {value:.4g}" for name, value in scores)
        return f"<Run: {self.description}{shown}>"

    @property
    def description(self) -> str:
        """Its network, training data and seed, for a caption."""
        corpus = f" on {self.record['corpus']['name']}" if self.record["corpus"] else ""
        size = f"{self.training_size:,} training {self.settings.unit}"
        return f"{self.settings.describe()}{corpus}; {size}; seed {self.settings.seed}"

    @property
    def checkpoints(self) -> dict[int, Path]:
        """The checkpoints that --keep-checkpoints kept, by the words that each had seen."""
        kept = self.metrics.get("checkpoint_words", ())
        return {words: kept_checkpoints.path_of(self.folder, words) for words in kept}

    def at_checkpoint(self, words: int) -> "Run":
        """Return this run with a checkpoint's weights, for scoring.

        Its metrics stay the final ones.
        """
        if words not in self.checkpoints:
            kept = ", ".join(path.name for path in self.checkpoints.values()) or "none"
            raise InputError(f"{self.folder}: has no checkpoint at {words} words; it has {kept}")
        run = Run(self.folder, {self.settings.kind: type(self.task)})
        run.words_seen, run._weights = words, kept_checkpoints.load(self.checkpoints[words])
        return run

    def document(self, name: str) -> Any:
        return migrate.document(self, name)

    @cached_property
    def group(self) -> Any:
        """Its settings with seed 0, which all the seeds of one run share."""
        return replace(self.settings, seed=0)

    @property
    def training_size(self) -> int:
        """The amount of training data, in the unit that its settings name."""
        return int(self.metrics.get("training_examples", 0))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Its answers, with a row for each test item."""
        path = self.folder / PREDICTIONS
        try:
            own = migrate.predictions(self.folder)
            if shared := self.record.get("test_set"):
                path = self.folder.resolve().parents[1] / TEST_SETS / shared
                own = _test_set(path, path.stat().st_mtime_ns).join(own)
        except (OSError, ValueError) as error:
            raise unreadable(path, error) from None
        return self.task.unpacked(own)

    @cached_property
    def items(self) -> pd.DataFrame:
        """Its predictions, joined to each sentence with its subject, verb and attractors."""
        return self.task.items(self)

    @cached_property
    def store(self) -> Store | None:
        """Its prepared corpus, if that is still beside it."""
        out, corpus = self.folder.resolve().parent.parent, self.settings.corpus_id
        return store_of(corpus, out) if corpus and (out / "corpora" / corpus).exists() else None

    @cached_property
    def reader(self) -> "Reader":
        """The `Reader` that turns a user's text into this network's ids."""
        if self.settings.is_seeded and not (self.folder / MODEL).exists():
            raise InputError(
                f"{self.folder}: holds no {MODEL}. Published runs keep their answers and no "
                "weights, so train it again to score or probe it"
            )
        return self.task.reader(self)

    def states(self, text: str) -> pd.DataFrame:
        """Return the state after each word: a row for each word and layer, a column a unit."""
        # By name, since a model is built on a run and not the other way round.
        return pkgutil.resolve_name("replication.loading.opening:open_model")(self).states(text)

    def load_model(self) -> Any:
        """Load the trained Keras model."""
        model = self._saved_model()
        if self.record.get(TIED_KERNEL_OMITTED):
            model.get_layer("logits").kernel.assign(model.weights[0].numpy().T)
        return self.restore(model)

    def restore(self, model: Any) -> Any:
        """Give a model this run's checkpoint's weights, if the run is at one."""
        if self._weights is not None:
            try:
                model.set_weights(self._weights)
            except ValueError:
                path = self.checkpoints[self.words_seen or 0]
                raise InputError(f"{path}: these are not the weights of this run's model") from None
        return model

    def _saved_model(self) -> Any:
        if not (path := self.folder / MODEL).exists():
            raise InputError(f"{self.folder}: holds no {MODEL}")
        if not zipfile.is_zipfile(path):
            raise unreadable(path, "it is cut short, or is no Keras model")
        load_tensorflow(core_count())
        import keras

        if (name := getattr(self.settings, "model", "")) in networks.ENCODERS:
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
