"""Keep finished runs' small results in a folder, and write the manual's results pages from it."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.cli import Parser, run_command, show
from data_prep.errors import InputError
from replication.analysis.scales import SCALES
from replication.registry import papers
from replication.report import manual
from replication.report.contents import contents_of
from replication.report.gather import Gathered, candidates, gather, shown_settings
from replication.runs.folder import (
    FAILURE,
    METRICS,
    PREDICTIONS,
    RECORD,
    Run,
    read_json,
    run_folder,
    write_json,
)
from replication.runs.task import Task

SCALE = "overnight"


def _without_paths(record: dict[str, Any]) -> dict[str, Any]:
    if not (corpus := record["corpus"]):
        return record
    flags = [Path(flag).name if Path(flag).is_absolute() else flag for flag in corpus["flags"]]
    return record | {"corpus": corpus | {"flags": flags}}


def keep(run: Run, results: Path) -> bool:
    """Copies what the report needs: no weights, no corpus text, no paths. False if it is there."""
    folder = run_folder(run.settings, results)
    if (folder / METRICS).exists():
        return False
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / RECORD, _without_paths(read_json(run.folder / RECORD)))
    slim = run.predictions.drop(columns=run.settings.unpublished_columns(), errors="ignore")
    # A third of the size, and no gap moves by 0.03 points.
    slim = slim.round({"loss": 3, "oracle_loss": 3})
    slim.to_parquet(folder / PREDICTIONS, compression="zstd", compression_level=19, index=False)
    write_json(folder / METRICS, run.metrics)
    return True


def _planned(found: Gathered) -> set[Task]:
    return {
        settings
        for paper in papers()
        for settings in shown_settings(paper, candidates(found, paper, SCALES[SCALE], None))
    }


def add(source: Path, results: Path) -> int:
    found = gather([source])
    planned = _planned(gather([source, results], False) if results.exists() else found)
    runs = [run for run in found.runs if replace(run.settings, seed=0) in planned]
    if any(run.record["corpus"] and run.record["corpus"]["generated"] for run in runs):
        raise InputError(f"{source}: runs on the generated corpus are no replication")
    for settings, path in found.diverged.items():
        if replace(settings, seed=0) in planned:
            (folder := run_folder(settings, results)).mkdir(parents=True, exist_ok=True)
            write_json(folder / RECORD, _without_paths(read_json(path / RECORD)))
            shutil.copy(path / FAILURE, folder)
    return sum(keep(run, results) for run in runs)


def main() -> None:
    parser = Parser("replication.publish", __doc__)
    parser.add_argument("runs", nargs="?", type=Path, help="a folder of runs to add from")
    parser.add_argument("--results", type=Path, default=Path("results"), help="(default: results)")
    parser.add_argument("--docs", type=Path, default=Path("docs"), help="(default: docs)")
    flags = parser.parse_args()
    added = add(flags.runs, flags.results) if flags.runs else 0
    report = contents_of(gather([flags.results]), SCALE, None)
    manual.write_text(report, flags.docs)
    manual.write_figures(report, flags.docs / "figures")
    page = flags.docs / manual.PAGES[0]
    show(f"{added} runs added; wrote {page}", {"runs_added": added, "page": str(page)}, flags.json)


if __name__ == "__main__":
    run_command(main)
