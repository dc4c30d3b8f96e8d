"""Train the runs behind the papers' figures and tables, and build the report."""

import difflib
import shlex
import sysconfig
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from data_prep.agreement.options import add_corpus_flags, open_corpus, warn_if_small
from data_prep.cli import Parser, at_least_one, note, run_command, show
from data_prep.errors import InputError, RunError
from replication.agreement.settings import AgreementSettings
from replication.catalogue import BEYOND, EXPERIMENTS, REPLICATION, planned_runs
from replication.cluster import train_on_cluster
from replication.experiment import Experiment
from replication.report.page import build_report
from replication.results import uses_corpus
from replication.runs import check_models_package, is_finished
from replication.scales import SCALES, Plan
from replication.settings import Settings
from replication.sweep import train_locally

_START_UP_SECONDS = 30
_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


def _parse() -> Namespace:
    parser = Parser("replication.reproduce", __doc__)
    parser.add_argument(
        "figures", nargs="*", metavar="FIGURE", help="see --list (default: the papers')"
    )
    parser.add_argument("--beyond", action="store_true", help="add those beyond the papers")
    parser.add_argument(
        "--scale",
        type=str.lower,
        choices=SCALES,
        default="quick",
        help="; ".join(f"{name}: {scale.about}" for name, scale in SCALES.items()),
    )
    parser.add_argument("--seeds", type=int, default=1, help="repeats of each run (default: 1)")
    parser.add_argument("--jobs", type=int, help="runs at once (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to Dask workers")
    parser.add_argument("--list", action="store_true", help="name the figures and tables")
    parser.add_argument("--dry-run", action="store_true", help="show the runs and their time")
    add_corpus_flags(parser)
    parser.add_out()
    return parser.parse_intermixed_args()


def _chosen(names: Sequence[str], beyond: bool) -> list[Experiment]:
    for name in names:
        if name.lower() not in EXPERIMENTS:
            near = difflib.get_close_matches(name.lower(), EXPERIMENTS, 1)
            hint = f"did you mean {near[0]}?" if near else "--list names them"
            raise InputError(f"no figure or table is named {name!r}; {hint}")
        if command := EXPERIMENTS[name.lower()].command:
            raise InputError(f"{name} draws runs of your own, such as: {command}")
    return [
        EXPERIMENTS[name.lower()] for name in [*(names or REPLICATION), *(BEYOND if beyond else ())]
    ]


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def _train(costs: dict[Settings, float], flags: Namespace, jobs: int) -> dict[str, str]:
    """Returns the reason for each failure."""
    # Longest first ends soonest; but over hours, shortest first gives something to read early.
    runs = sorted(costs, key=costs.__getitem__, reverse=not SCALES[flags.scale].has_paper_settings)
    finished = train_locally(runs, flags.out, jobs)
    if flags.scheduler:
        finished = train_on_cluster(runs, flags.out, flags.scheduler)
    failures = {}
    total, label = sum(costs.values()) * (1 + 1e-9), f"0/{len(runs)} runs"
    with tqdm(total=total, desc=label, bar_format=_BAR, smoothing=0) as bar:
        for done, (settings, failure) in enumerate(finished, 1):
            if failure:
                failures[f"{settings.kind}/{settings.name}"] = failure
                bar.write(f"failed: {settings.kind}/{settings.name}: {failure}", file=bar.fp)
            bar.set_description_str(f"{done}/{len(runs)} runs", refresh=False)
            bar.update(costs[settings])
    return failures


def main() -> None:
    flags = _parse()
    if flags.list:
        titles = {name: experiment.title for name, experiment in EXPERIMENTS.items()}
        text = "\n".join(f"{name:31}{title}" for name, title in titles.items())
        return show(text, {"figures": titles}, flags.json)
    experiments = _chosen(flags.figures, flags.beyond)
    jobs, seeds = at_least_one(flags.jobs, "--jobs"), at_least_one(flags.seeds, "--seeds")
    check_models_package()
    needs_corpus = flags.corpus or any(uses_corpus(one.name) for one in experiments)
    store = open_corpus(flags) if needs_corpus else None
    plan = Plan(SCALES[flags.scale], store.id if store else "")
    runs = planned_runs(experiments, plan, seeds)
    if not runs:
        raise InputError(f"{', '.join(flags.figures)}: only at --scale overnight or paper")
    if store and store.features:
        note("With --feature, the language models are left out.")
        runs = [run for run in runs if run.kind != "agreement-lm"]
    shares = {run.train_share: run for run in runs if isinstance(run, AgreementSettings)}
    if store and shares:
        if store.summary["unparsed_cases"]:
            raise InputError("numpred files do not mark attractors, which every figure needs")
        shares[min(shares)].check_corpus(store)
        warn_if_small(store)
    corpus = store.description if store else {}
    costs = {run: run.cost(corpus) for run in runs if not is_finished(run, flags.out)}
    seconds = max(sum(costs.values()) / jobs, *costs.values()) + _START_UP_SECONDS if costs else 0
    summary = f"{flags.scale} scale: {len(runs)} runs, {len(runs) - len(costs)} of them finished"
    summary += f"; roughly {_duration(seconds)} with --jobs {jobs}" if costs else ""
    result: dict[str, Any] = {"runs_trained": 0, "runs_reused": len(runs) - len(costs)}
    if flags.dry_run:
        states = {
            f"{run.kind}/{run.name}": _duration(costs[run]) if run in costs else "finished"
            for run in runs
        }
        lines = [*(f"{state:>12}  {name}" for name, state in states.items()), summary]
        result |= {"runs": states, "runs_to_train": len(costs), "estimated_seconds": seconds}
        return show("\n".join(lines), result | {"report": None}, flags.json)
    note(summary)
    failures = _train(costs, flags, jobs) if costs else {}
    report = build_report(flags.out, flags.out / "report", flags.scale, plan.corpus or None)
    result |= {"runs_trained": len(costs) - len(failures), "failures": failures}
    tensorboard = Path(sysconfig.get_path("scripts"), "tensorboard")
    text = (
        f"{result['runs_trained']} runs trained, {result['runs_reused']} reused\n"
        f"report: {report['report']}\n"
        f"curves: {shlex.join([str(tensorboard), '--logdir', str(flags.out.resolve())])}"
    )
    show(text, result | {"report": report["report"]}, flags.json)
    if failures:
        raise RunError(f"{len(failures)} of {len(runs)} runs failed; the same command retries them")


if __name__ == "__main__":
    run_command(main)
