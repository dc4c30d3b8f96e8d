"""Keep finished runs' small results under results/, and write docs/results.md from them."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from data_prep.cli import Parser, run_command, show
from data_prep.errors import InputError
from data_prep.files import replacing
from replication.agreement.settings import METHODS
from replication.catalogue import EXPERIMENTS, shown_runs
from replication.dyck.tables import perplexities_by_bptt
from replication.questions import POSITION_IN_A_SMALL_MODEL, QUESTIONS
from replication.report.gather import choose, read_runs
from replication.report.page import build_report, render
from replication.results import Results
from replication.runs import METRICS, PREDICTIONS, RECORD, Run, run_folder, write_json
from replication.scales import SCALES, Plan

SCALE = "overnight"
_KEPT = {"sentence", "attractors", "plural", "correct", *METHODS}
_KEPT |= {"test_row", "majority_correct", "last_noun_correct"}
_KEPT |= {"length", "task_length", "loss", "last_bracket", "predicted"}


def keep(run: Run, results: Path) -> bool:
    """Copies what the report needs: no weights, no corpus text, no paths. False if it is there."""
    folder = run_folder(run.settings, results)
    if (folder / METRICS).exists():
        return False
    folder.mkdir(parents=True, exist_ok=True)
    corpus = run.record["corpus"]
    write_json(
        folder / RECORD,
        run.record | {"corpus": corpus and corpus | {"flags": ["--corpus", "CORPUS"]}},
    )
    is_variant = run.settings.kind == "dyck" and not run.settings.variant.is_papers
    kept = _KEPT | ({"oracle_loss"} if is_variant else set())
    slim = run.predictions[[column for column in run.predictions if column in kept]]
    # A third of the size, and no gap moves by 0.03 points.
    slim = slim.round({"loss": 3, "oracle_loss": 3})
    slim.to_parquet(folder / PREDICTIONS, compression="zstd", compression_level=19, index=False)
    write_json(folder / METRICS, run.metrics)
    return True


def write_page(results: Path, docs: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        report = build_report(results, Path(scratch), SCALE)
        (docs / "figures").mkdir(parents=True, exist_ok=True)
        for name in EXPERIMENTS:
            (docs / "figures" / f"{name}.png").unlink(missing_ok=True)
        for section in report["sections"]:
            if section["missing"] == section["planned"] - 1 > 0:
                section["exhibit"] = None  # a comparison with one side shows nothing
            if section["exhibit"] and section["exhibit"].figure:
                shutil.copy(Path(scratch, f"{section['experiment'].name}.png"), docs / "figures")
    report["questions"] = [question.judge(report["results"]) for question in QUESTIONS]
    report["small_model"] = POSITION_IN_A_SMALL_MODEL.judge(report["results"])
    report["by_bptt"] = perplexities_by_bptt(report["results"])
    with replacing(docs / "results.md") as file:
        file.write_text(render("results.md.jinja", methods=METHODS, **report), "utf-8")


def main() -> None:
    parser = Parser("replication.publish", __doc__)
    parser.add_argument("runs", nargs="?", type=Path, help="a folder of runs to add from")
    parser.add_argument("--results", type=Path, default=Path("results"), help="(default: results)")
    parser.add_argument("--docs", type=Path, default=Path("docs"), help="(default: docs)")
    flags = parser.parse_args()
    added = 0
    if flags.runs:
        runs, _ = read_runs(flags.runs)
        published = read_runs(flags.results)[0] if flags.results.exists() else []
        corpus = choose(published, SCALE, None).plan.corpus or choose(runs, SCALE, None).plan.corpus
        if any(
            run.record["corpus"]["generated"]
            for run in runs
            if getattr(run.settings, "corpus", None) == corpus
        ):
            raise InputError(f"{flags.runs}: runs on the generated corpus are no replication")
        planned = shown_runs(Results([*runs, *published], Plan(SCALES[SCALE], corpus)))
        added = sum(
            keep(run, flags.results) for run in runs if replace(run.settings, seed=0) in planned
        )
    write_page(flags.results, flags.docs)
    page = flags.docs / "results.md"
    show(f"{added} runs added; wrote {page}", {"runs_added": added, "page": str(page)}, flags.json)


if __name__ == "__main__":
    run_command(main)
