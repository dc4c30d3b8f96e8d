"""A command's side of a sweep: its flags, its estimate, and its progress bar."""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tqdm import tqdm

from data_prep.cli import Parser
from replication.runs.cluster import train_on_cluster
from replication.runs.command import add_device_flag
from replication.runs.sweep import train_locally
from replication.runs.task import Task

_START_UP_SECONDS = 30
_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


def add_sweep_flags(parser: Parser) -> None:
    parser.add_argument("--jobs", type=int, help="runs at once (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to Dask workers")
    parser.add_argument("--dry-run", action="store_true", help="show the runs and their time")
    add_device_flag(parser)
    parser.add_out()


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds" if seconds >= 10 else f"{seconds:.1f} seconds"


def total_seconds(costs: Mapping[Task, float], jobs: int) -> float:
    return max(sum(costs.values()) / jobs, *costs.values()) + _START_UP_SECONDS if costs else 0


@contextmanager
def _ticking(bar: tqdm) -> Iterator[None]:
    """Keeps the bar's clock going while no run ends. A log file gets fewer lines."""
    stop = threading.Event()

    def tick() -> None:
        while not stop.wait(1 if sys.stderr.isatty() else 10 + bar.format_dict["elapsed"] / 10):
            bar.refresh()

    (clock := threading.Thread(target=tick)).start()
    try:
        yield
    finally:
        stop.set()
        clock.join()


def train_all(
    costs: Mapping[Task, float], flags: Namespace, jobs: int, longest_first: bool
) -> dict[str, str]:
    """Returns the reason for each failure."""
    if not costs:
        return {}
    runs = sorted(costs, key=costs.__getitem__, reverse=longest_first)
    finished = train_locally({run: costs[run] for run in runs}, flags.out, jobs, flags.device)
    if flags.scheduler:
        finished = train_on_cluster(runs, flags.out, flags.scheduler, flags.device)
    failures = {}
    total, label = sum(costs.values()) * (1 + 1e-9), f"0/{len(runs)} runs, starting"
    with tqdm(total=total, desc=label, bar_format=_BAR, smoothing=0) as bar, _ticking(bar):
        for done, (settings, failure) in enumerate(finished, 1):
            if failure:
                failures[f"{settings.kind}/{settings.name}"] = failure
                bar.write(f"failed: {settings.kind}/{settings.name}: {failure}", file=bar.fp)
            bar.set_description_str(f"{done}/{len(runs)} runs", refresh=False)
            bar.update(costs[settings])
    return failures
