"""The Python interface, for notebooks. docs/python.md shows it at work."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from data_prep.agreement import prepare as preparing
from data_prep.agreement.store import Store
from data_prep.errors import InputError, RunError
from data_prep.workers import core_count
from replication.agreement.settings import AgreementSettings
from replication.runs import KINDS, Run, ensure

__all__ = ["InputError", "Run", "RunError", "load_run", "prepare", "train"]

Corpus = Sequence[str | Path] | str | Path


def prepare(
    corpus: Corpus = (), out: str | Path = "runs", *, jobs: int = 1, **options: Any
) -> Store:
    """Read and cache a corpus; with none, the generated one. Its `summary` has the counts.

    The options are `encoding`, `format`, `skip_bad`, `homogeneous` and `feature`. A script that
    sets `jobs` above 1 needs Python's `if __name__ == "__main__":` guard.
    """
    return preparing.prepare(corpus, Path(out), jobs=jobs, **options)


def train(
    kind: str,
    corpus: Corpus | Store = (),
    out: str | Path | None = None,
    *,
    verbose: bool = True,
    **settings: Any,
) -> Run:
    """Train, resume or reuse a run of "agreement", "agreement-lm" or "dyck".

    Settings are that command's flags, with underscores. `out` defaults to where a prepared corpus
    is, or else to "runs".
    """
    if not (chosen := KINDS.get(kind.replace("_", "-"))):
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    if unknown := settings.keys() - {spec.name for spec in fields(chosen)}:
        raise InputError(f"{kind} has no setting {', '.join(sorted(unknown))}")
    run, folder = chosen(**settings), Path(out or "runs")
    if isinstance(run, AgreementSettings):
        store = corpus if isinstance(corpus, Store) else prepare(corpus, folder)
        if out and folder.resolve() != store.folder.parents[1].resolve():
            raise InputError(f"this corpus was prepared under another folder than {out}")
        run.check_corpus(store)
        run, folder = replace(run, corpus=store.id), store.folder.parents[1]
    elif corpus:
        raise InputError(f"{kind} samples its own words, and takes no corpus")
    return ensure(run, folder, core_count(), verbose)


def load_run(folder: str | Path) -> Run:
    """It has `settings`, `metrics`, `predictions` (a DataFrame) and `load_model()`."""
    return Run(folder)
