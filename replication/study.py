"""Train the grid in a study file, score it on its suites, and write a report of it."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.cli import Parser, at_least_one, note, run_command, show
from data_prep.errors import RunError
from data_prep.files import codec
from replication.analysis.wording import counted
from replication.runs.launch import check_models_package
from replication.runs.sweep import threads_each
from replication.runs.sweep_command import add_sweep_flags, duration, train_all
from replication.runs.task import Machine
from replication.runs.timing import seconds_an_epoch
from replication.studies.study import Planned
from replication.studies.study_file import read_study


def _dry_run(planned: Planned, flags: Namespace, jobs: int) -> tuple[str, dict[str, Any]]:
    machine = Machine(threads_each(jobs, len(planned.costs)), flags.device)
    timed = {
        run: seconds_an_epoch(run, flags.out, machine)
        for run in dict.fromkeys(replace(run, seed=0) for run in planned.costs)
    }
    epochs = {f"{run.kind}/{run.name}": timed[replace(run, seed=0)] for run in planned.costs}
    lines = [f"{duration(seconds):>14} an epoch  {name}" for name, seconds in epochs.items()]
    lines.append(
        f"{counted(len(epochs), 'run')} of {len(planned.runs)} are left to train. One epoch of "
        f"them all takes about {duration(sum(epochs.values()) / min(jobs, len(epochs) or 1))}."
    )
    result = {"runs_trained": 0, "runs_reused": len(planned.runs) - len(epochs), "report": None}
    return "\n".join(lines), result | {"runs_to_train": len(epochs), "seconds_an_epoch": epochs}


def main() -> None:
    parser = Parser("replication.study", __doc__)
    parser.add_argument("file", type=Path, metavar="FILE.toml")
    parser.add_argument("--encoding", default="utf-8", help="of that file (default: utf-8)")
    add_sweep_flags(parser)
    flags = parser.parse_args()
    jobs, study = at_least_one(flags.jobs, "--jobs"), read_study(flags.file, codec(flags.encoding))
    check_models_package()
    planned = Planned(study, flags.out, flags.device, None)
    if flags.dry_run:
        return show(*_dry_run(planned, flags, jobs), flags.json)
    note(f"The study has {counted(len(planned.runs), 'run')}, with {len(planned.costs)} to train.")
    done = planned.carry_out(lambda costs: train_all(costs, flags, jobs, longest_first=True))
    lines = [line for view in (done.results, done.suites) if view for line in (*view.lines(), "")]
    lines += [
        f"{done.runs_trained} runs trained, {done.runs_reused} reused",
        f"report: {done.report}",
    ]
    result = {"runs_trained": done.runs_trained, "runs_reused": done.runs_reused}
    files = {"report": str(done.report), "folder": str(done.report.parent)}
    show("\n".join(lines), result | files | {"failures": done.failures}, flags.json)
    if done.failures:
        raise RunError(
            f"{counted(len(done.failures), 'run')} failed; the same command retries them"
        )


if __name__ == "__main__":
    run_command(main)
