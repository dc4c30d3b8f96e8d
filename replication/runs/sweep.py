"""Training many runs, one at a time in each of several long-lived workers."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from data_prep.errors import InputError, RunError
from data_prep.workers import core_count, worker_pool
from replication.runs.launch import train_or_reuse
from replication.runs.task import Machine, Task

Finished = tuple[Task, str | None]  # a run, and why it failed if it did


def attempt(settings: Task, out: Path, machine: Machine) -> str | None:
    try:
        train_or_reuse(settings, out, machine)
    except (InputError, RunError) as error:
        return str(error)
    except Exception as error:  # whatever stopped this run, the others go on
        return " ".join(f"{type(error).__name__}: {error}".split())[:500]
    return None


def threads_each(jobs: int, runs: int) -> int:
    return max(core_count() // min(jobs, runs or 1), 1)


def train_locally(
    runs: Sequence[Task], out: Path, jobs: int, device: str = "auto"
) -> Iterator[Finished]:
    """Each worker has a pool to itself, so one that is killed takes no other run with it."""
    waiting, threads = deque(runs), threads_each(jobs, len(runs))
    running: dict[Future[str | None], tuple[Task, int, Any]] = {}
    with ExitStack() as stack:

        def start_next(number: int, worker: Any = None) -> None:
            if waiting:
                worker, settings = worker or stack.enter_context(worker_pool(1)), waiting.popleft()
                future = worker.submit(attempt, settings, out, Machine(threads, device, number))
                running[future] = settings, number, worker

        for number in range(jobs):
            start_next(number)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                settings, number, worker = running.pop(future)
                try:
                    failure = future.result()
                except BrokenExecutor:
                    failure, worker = "its worker was killed, perhaps for lack of memory", None
                start_next(number, worker)
                yield settings, failure
