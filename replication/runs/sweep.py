"""Training many runs, a run or a stack of seeds at a time in each of several workers."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.errors import InputError, RunError
from data_prep.workers import core_count, worker_pool
from replication.runs.folder import is_finished
from replication.runs.launch import train_or_reuse, train_stack
from replication.runs.task import Machine, Task

Finished = tuple[Task, str | None]  # a run, and why it failed if it did
STACK = 4  # seeds
_KILLED = "its worker was killed, perhaps for lack of memory"


def attempt(settings: Task, out: Path, machine: Machine) -> str | None:
    try:
        train_or_reuse(settings, out, machine)
    except (InputError, RunError) as error:
        return str(error)
    except Exception as error:  # whatever stopped this run, the others go on
        return " ".join(f"{type(error).__name__}: {error}".split())[:500]
    return None


def attempt_stack(seeds: Sequence[Task], out: Path, machine: Machine) -> list[Finished]:
    """If a stack stops, each seed goes on alone from its checkpoint, and so fails alone."""
    done = []
    if len(seeds) > 1:
        with suppress(Exception):
            done = train_stack(seeds, out, machine)
    return [(run, None if run in done else attempt(run, out, machine)) for run in seeds]


def in_stacks(costs: Mapping[Task, float], jobs: int) -> list[list[Task]]:
    """Seeds of one setting, in the given order. A stack is at most a job's share of what is left.

    So four seeds are one stack for one job, and four runs for four jobs.
    """
    alike: dict[Task, deque[Task]] = defaultdict(deque)
    for run in costs:
        alike[replace(run, seed=0) if run.stacks else run].append(run)
    stacks, left = [], sum(costs.values())
    for seeds in alike.values():
        while seeds:
            share = int(left / jobs / costs[seeds[0]] + 1e-6)
            stacks.append([seeds.popleft() for _ in range(min(max(share, 1), STACK, len(seeds)))])
            left -= sum(costs[run] for run in stacks[-1])
    return stacks


def threads_each(jobs: int, runs: int) -> int:
    return max(core_count() // min(jobs, runs or 1), 1)


def train_locally(
    runs: Sequence[Task] | Mapping[Task, float], out: Path, jobs: int, device: str = "auto"
) -> Iterator[Finished]:
    """Each worker has a pool to itself, so one that is killed takes no other's runs with it.

    `runs` may give each one's cost, by which stacks are sized.
    """
    costs = runs if isinstance(runs, Mapping) else dict.fromkeys(runs, 1.0)
    waiting, threads = deque(in_stacks(costs, jobs)), threads_each(jobs, len(runs))
    running: dict[Future[list[Finished]], tuple[list[Task], int, Any]] = {}
    with ExitStack() as exits:

        def start_next(number: int, worker: Any = None) -> None:
            if waiting:
                worker, seeds = worker or exits.enter_context(worker_pool(1)), waiting.popleft()
                future = worker.submit(attempt_stack, seeds, out, Machine(threads, device, number))
                running[future] = seeds, number, worker

        for number in range(jobs):
            start_next(number)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                seeds, number, worker = running.pop(future)
                try:
                    finished = future.result()
                except BrokenExecutor:
                    finished = [(run, None if is_finished(run, out) else _KILLED) for run in seeds]
                    worker = None
                start_next(number, worker)
                yield from finished
