"""Run folders: what they hold, and making sure that one exists. docs/runs.md has the format."""

import importlib
import importlib.metadata
import importlib.util
import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from data_prep.agreement.store import Store
from data_prep.cli import note
from data_prep.errors import InputError, RunError
from data_prep.files import replacing
from data_prep.runtime import load_tensorflow
from data_prep.workers import core_count
from replication import encoders
from replication.agreement.settings import ClassifierSettings, LanguageModelSettings
from replication.dyck.settings import DyckSettings, LanguageSettings
from replication.score.settings import ScoredSettings
from replication.settings import RESULTS_VERSION, Settings

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
KINDS: dict[str, type[Settings]] = {
    kind.kind: kind
    for kind in (ClassifierSettings, LanguageModelSettings, DyckSettings, LanguageSettings)
}
_STORED_KINDS = KINDS | {ScoredSettings.kind: ScoredSettings}
RECORD, METRICS, FAILURE = "run.json", "metrics.json", "failure.json"
PREDICTIONS, MODEL, CHECKPOINT = "predictions.parquet", "model.keras", "checkpoint.npz"
VOCABULARY, WORST_ERRORS = "vocabulary.json", "worst_errors.json"


@dataclass(frozen=True)
class Job:
    """Where and how a run is trained: nothing here changes its result."""

    out: Path
    folder: Path
    threads: int
    verbose: bool


@dataclass
class Outcome:
    metrics: dict[str, Any]
    predictions: "pd.DataFrame"
    model: Any = None
    documents: dict[str, Any] = field(default_factory=dict)  # JSON files, by name


class Run:
    """A finished run, read from its folder."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not (self.folder / METRICS).exists():
            raise InputError(f"{folder}: not the folder of a finished run (it has no {METRICS})")
        self.record: dict[str, Any] = self.document(RECORD)
        try:
            if (version := self.record["format_version"]) > FORMAT_VERSION:
                raise ValueError(f"its format is {version}")
            self.settings: Any = _STORED_KINDS[self.record["kind"]](**self.record["settings"])
        except (KeyError, TypeError, ValueError) as error:
            problem = f"damaged, or written by a newer release ({error})"
            raise InputError(f"{self.folder / RECORD}: {problem}") from None
        self.metrics: dict[str, Any] = self.document(METRICS)

    def document(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise self._damaged(name, error) from None

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """A row for each test item."""
        import pandas as pd

        try:
            return pd.read_parquet(self.folder / PREDICTIONS)
        except (OSError, ValueError) as error:
            raise self._damaged(PREDICTIONS, error) from None

    def load_model(self) -> Any:
        """The trained Keras model."""
        if not (self.folder / MODEL).exists():
            raise InputError(f"{self.folder}: holds no {MODEL}")
        load_tensorflow(core_count())
        import keras

        importlib.import_module("models.agreement")  # quiets a warning that does not apply
        if (name := self.settings.model) in encoders.ENCODERS:
            encoders.builder(name)  # importing it registers its layers
        try:
            return keras.saving.load_model(self.folder / MODEL)
        except (OSError, TypeError, ValueError) as error:
            if not encoders.is_users(name):
                raise self._damaged(MODEL, error) from None
            raise InputError(
                f"{self.folder / MODEL}: cannot be loaded, perhaps for a Lambda layer or one of "
                f"your own; register such layers with Keras, and import {name} first (--import)"
            ) from None

    def _damaged(self, name: str, error: Exception) -> InputError:
        return InputError(
            f"{self.folder / name}: unreadable ({error}); delete the folder to train it again"
        )


def run_folder(settings: Settings, out: Path) -> Path:
    return out / settings.kind / settings.name


def is_finished(settings: Settings, out: Path) -> bool:
    return (run_folder(settings, out) / METRICS).exists()


def folders_holding(name: str, out: Path) -> Iterator[Path]:
    for kind in _STORED_KINDS:
        yield from sorted(path.parent for path in (out / kind).glob(f"*/{name}"))


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write_text(json.dumps(value, indent=1) + "\n")


def store_of(corpus: str, out: Path) -> Store:
    return Store(out / "corpora" / corpus)


def check_models_package() -> None:
    found = importlib.util.find_spec("models")
    place = Path(found.origin).resolve() if found and found.origin else None
    if place != Path(__file__).resolve().parents[1] / "models" / "__init__.py":
        raise InputError(
            f"{place or 'a folder named models'} hides this toolkit's `models` package; "
            "rename it, or work in another folder"
        )


def ensure(settings: Settings, out: Path, threads: int = 1, verbose: bool = False) -> Run:
    """The finished run with these settings: reused, resumed or trained from the start."""
    folder = run_folder(settings, out)
    if not is_finished(settings, out):
        check_models_package()
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            note(f"Waiting for another process that is training {folder}")
            lock.acquire()
        try:
            if not is_finished(settings, out):
                _train(settings, Job(out, folder, threads, verbose))
        finally:
            lock.release()
    elif verbose:
        note("This run is already finished, so it is not trained again.")
    return Run(folder)


def _write_record(settings: Settings, out: Path) -> None:
    corpus = getattr(settings, "corpus", None)
    packages = ("tensorflow", "keras", "numpy", "numba")
    record = {
        "format_version": FORMAT_VERSION,
        "results_version": RESULTS_VERSION,
        "kind": settings.kind,
        "settings": settings.as_json(),
        "corpus": store_of(corpus, out).description if corpus else None,
        "versions": {"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in packages},
    }
    run_folder(settings, out).mkdir(parents=True, exist_ok=True)
    write_json(run_folder(settings, out) / RECORD, record)


def _train(settings: Settings, job: Job) -> None:
    _write_record(settings, job.out)
    (job.folder / FAILURE).unlink(missing_ok=True)
    if job.verbose:
        note(f"Training in {job.folder}")
    load_tensorflow(job.threads)
    try:
        outcome: Outcome = importlib.import_module(settings.module).execute(settings, job)
    except (InputError, RunError) as error:
        write_json(job.folder / FAILURE, {"reason": str(error)})
        raise
    _write_outcome(job.folder, outcome)


def save_finished(settings: Settings, out: Path, outcome: Outcome) -> None:
    """For an outcome that `ensure` did not train."""
    _write_record(settings, out)
    _write_outcome(run_folder(settings, out), outcome)


def _write_outcome(folder: Path, outcome: Outcome) -> None:
    with replacing(folder / PREDICTIONS) as file:
        outcome.predictions.to_parquet(file, compression="zstd", index=False)
    if outcome.model is not None:
        with replacing(folder / MODEL) as file:
            outcome.model.save(file)
    for name, document in outcome.documents.items():
        write_json(folder / name, document)
    write_json(folder / METRICS, outcome.metrics)  # last, because it marks the run finished
    (folder / CHECKPOINT).unlink(missing_ok=True)
