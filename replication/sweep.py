"""Training many runs, one at a time in each of several long-lived workers."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from data_prep.errors import InputError, RunError
from data_prep.workers import core_count, worker_pool
from replication.runs import ensure
from replication.settings import Settings

Finished = tuple[Settings, str | None]  # a run, and why it failed if it did


def attempt(settings: Settings, out: Path, threads: int) -> str | None:
    try:
        ensure(settings, out, threads)
    except (InputError, RunError) as error:
        return str(error)
    except Exception as error:  # whatever stopped this run, the others go on
        return " ".join(f"{type(error).__name__}: {error}".split())[:500]
    return None


def train_locally(runs: Sequence[Settings], out: Path, jobs: int) -> Iterator[Finished]:
    """Each worker has a pool to itself, so one that is killed takes no other run with it."""
    waiting, threads = deque(runs), max(core_count() // min(jobs, len(runs) or 1), 1)
    running: dict[Future[str | None], tuple[Settings, Any]] = {}
    with ExitStack() as stack:

        def start_next(worker: Any = None) -> None:
            if waiting:
                worker, settings = worker or stack.enter_context(worker_pool(1)), waiting.popleft()
                running[worker.submit(attempt, settings, out, threads)] = settings, worker

        for _ in range(jobs):
            start_next()
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                settings, worker = running.pop(future)
                try:
                    failure = future.result()
                except BrokenExecutor:
                    failure, worker = "its worker was killed, perhaps for lack of memory", None
                start_next(worker)
                yield settings, failure
