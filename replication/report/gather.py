"""Reading a folder of runs, and choosing the scale and corpus to report on."""

import json
from pathlib import Path

from data_prep.errors import InputError
from replication.catalogue import EXPERIMENTS, planned_runs
from replication.results import Results
from replication.runs import FAILURE, METRICS, Run, folders_holding
from replication.scales import SCALES, Plan
from replication.settings import RESULTS_VERSION


def read_runs(folder: Path) -> tuple[list[Run], list[str]]:
    """The usable runs, and a line for each run that is not."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of runs")
    runs, problems = [], []
    for path in folders_holding(METRICS, folder):
        try:
            run = Run(path)
            if run.record["results_version"] != RESULTS_VERSION:
                raise InputError(f"{path}: another release computed it differently; left out")
            run.predictions  # noqa: B018  (a damaged file should show here, not in some figure)
            runs.append(run)
        except InputError as error:
            problems.append(str(error))
    for path in folders_holding(FAILURE, folder):
        reason = json.loads((path / FAILURE).read_bytes())["reason"]
        problems.append(f"{path.relative_to(folder)}: {reason}")
    return runs, problems


def choose(runs: list[Run], scale: str | None, corpus: str | None) -> Results:
    """What is not named is chosen to show the most runs. Ties go to real text, then size."""
    ids = sorted({run.settings.corpus for run in runs if run.record["corpus"]})
    candidates = [
        Results(runs, Plan(SCALES[name], corpus_id))
        for name in ([scale] if scale else reversed(SCALES))
        for corpus_id in ([corpus] if corpus else ids or [""])
    ]

    def merit(results: Results) -> tuple[int, bool]:
        planned = planned_runs(EXPERIMENTS.values(), results.plan)
        is_real = bool(results.corpus and not results.corpus["generated"])
        return sum(bool(results[settings]) for settings in planned), is_real

    return max(candidates, key=merit)
