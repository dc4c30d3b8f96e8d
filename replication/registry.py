"""Every task and paper, and opening a stored run of any task."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_prep.errors import InputError
from replication.agreement.pretrained import ScoredSettings
from replication.agreement.settings import ClassifierSettings, LanguageModelSettings
from replication.dyck.settings import DyckSettings, LanguageSettings
from replication.joint.probe_settings import ProbeSettings
from replication.nnlm import old_folders
from replication.nnlm.settings import NnlmSettings
from replication.runs.folder import METRICS, RECORD, Run, read_json, settings_of
from replication.runs.task import Task

if TYPE_CHECKING:
    from replication.analysis.experiment import Experiment
    from replication.analysis.paper import Paper
    from replication.analysis.results import Plan

TRAINABLE: dict[str, type[Task]] = {
    task.kind: task
    for task in (ClassifierSettings, LanguageModelSettings, DyckSettings, LanguageSettings)
}
_OTHERS: tuple[type[Task], ...] = (NnlmSettings, ScoredSettings, ProbeSettings)
TASKS = TRAINABLE | {task.kind: task for task in _OTHERS}


@cache
def papers() -> tuple["Paper", ...]:
    """Imported late, since their figures load pandas and Matplotlib."""
    from replication.agreement.paper import PAPER as AGREEMENT
    from replication.dyck.paper import PAPER as DYCK
    from replication.joint import nesting, probed

    return (
        replace(AGREEMENT, beyond=[*AGREEMENT.beyond, nesting.EXPERIMENT, probed.AGREEMENT]),
        replace(DYCK, beyond=[*DYCK.beyond, probed.DYCK]),
    )


def planned_runs(experiments: Iterable["Experiment"], plan: "Plan", seeds: int = 1) -> list[Task]:
    """A run that several figures share appears once."""
    runs = (
        replace(settings, seed=seed)
        for experiment in experiments
        for settings in experiment.runs(plan)
        for seed in range(seeds if settings.is_seeded else 1)
    )
    return list(dict.fromkeys(runs))


def _record(folder: Path) -> Any:
    is_old = old_folders.is_old(folder)
    return old_folders.old_record(folder) if is_old else read_json(folder / RECORD)


def stored_settings(folder: Path) -> Task:
    return settings_of(_record(folder), TASKS, folder / RECORD)


def load_run(folder: Path) -> Run:
    if not (folder / METRICS).exists():
        raise InputError(f"{folder}: not the folder of a finished run (it has no {METRICS})")
    record = _record(folder)
    kind = old_folders.OldRun if old_folders.is_old(folder) else Run
    return kind(folder, record, settings_of(record, TASKS, folder / RECORD))
