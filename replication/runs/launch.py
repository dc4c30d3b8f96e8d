"""From a run's settings to its finished folder: reusing it, resuming it or training it."""

import importlib.util
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from data_prep.cli import note
from data_prep.errors import InputError, RunError
from data_prep.runtime import choose_device, load_tensorflow
from replication.runs.folder import (
    FAILURE,
    METRICS,
    RECORD,
    Run,
    read_json,
    run_folder,
    store_of,
    write_json,
    write_outcome,
    write_record,
)
from replication.runs.task import Job, Machine, Task

_BYTES_A_WEIGHT = 24  # in float32: Keras's copy, ours, the best epoch's, a gradient, two moments
_ONE_THREAD = Machine()
_LOCK = ".lock"


def check_models_package() -> None:
    found = importlib.util.find_spec("models")
    place = Path(found.origin).resolve() if found and found.origin else None
    if place != Path(__file__).resolve().parents[2] / "models" / "__init__.py":
        raise InputError(
            f"{place or 'a folder named models'} hides this toolkit's `models` package; "
            "rename it, or work in another folder"
        )


def check_memory(settings: Task) -> None:
    needed, there = settings.weight_count() * _BYTES_A_WEIGHT, psutil.virtual_memory().total
    if needed > there:
        raise InputError(
            f"this network needs at least {needed / 1e9:,.0f} GB of memory to train, and the "
            f"machine has {there / 1e9:,.0f} GB; choose fewer units or layers"
        )


def train_or_reuse(
    settings: Task, out: Path, machine: Machine = _ONE_THREAD, folder: Path | None = None
) -> Run:
    folder = folder or run_folder(settings, out)
    if not (folder / METRICS).exists():
        check_models_package()
        check_memory(settings)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            note(f"Waiting for another process that is training {folder}")
            lock.acquire()
        try:
            if not (folder / METRICS).exists():
                _train({settings: folder}, out, machine)
        finally:
            lock.release()
    elif machine.verbose:
        note("This run is already finished, so it is not trained again.")
    return Run(folder, read_json(folder / RECORD), settings)


def train_stack(seeds: Sequence[Task], out: Path, machine: Machine) -> list[Task]:
    """Trains and returns the seeds that are neither finished nor in training, if several are."""
    check_models_package()
    folders = {}
    with ExitStack() as locks:
        for settings in seeds:
            (folder := run_folder(settings, out)).mkdir(parents=True, exist_ok=True)
            with suppress(Timeout):
                locks.enter_context(FileLock(folder / _LOCK, timeout=0))
                if not (folder / METRICS).exists():
                    folders[settings] = folder
        if len(folders) < 2:
            return []
        _train(folders, out, machine)
    return list(folders)


def _train(folders: Mapping[Task, Path], out: Path, machine: Machine) -> None:
    load_tensorflow(machine.threads)
    import tensorflow as tf

    from replication.runs.training import train_to_the_end

    (first, *others), device = folders, choose_device(machine.device, machine.worker)
    corpus = store_of(first.corpus_id, out).description if first.corpus_id else None
    for settings, folder in folders.items():
        write_record(settings, folder, corpus)
        (folder / FAILURE).unlink(missing_ok=True)
        if machine.verbose:
            note(f"Training in {folder}")
    jobs = {settings: Job(out, folder, machine, device) for settings, folder in folders.items()}
    try:
        with tf.device(device.name):
            outcomes = train_to_the_end(jobs) if others else [first.train(jobs[first])]
    except (InputError, RunError) as error:
        if not others:  # or it is not known whose failure it is
            write_json(folders[first] / FAILURE, {"reason": str(error)})
        raise
    for (settings, folder), outcome in zip(folders.items(), outcomes, strict=True):
        write_outcome(settings, folder, corpus, outcome)
