"""Running a study: training its grid, scoring each run on its suites, and writing its report."""

import hashlib
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from data_prep.cli import WARNING, keeping_warnings, note
from data_prep.errors import RunError
from replication.analysis.comparison import Comparison, measure
from replication.analysis.experiment import Display
from replication.analysis.suites import Answers, at_checkpoints, on_suites
from replication.registry import load_run, task_of
from replication.report.comparison import ComparisonView, write_views
from replication.report.curves import curves_display
from replication.runs import suite_scores
from replication.runs.folder import is_finished, run_folder
from replication.runs.run import Run
from replication.runs.sweep import Sweep, Trainers
from replication.score.gathering import ItemOptions, read_inputs
from replication.score.judging import NO_PAIR
from replication.score.models import saved_scorer
from replication.score.scorer import ModelOptions
from replication.score.scoring import score
from replication.studies.folder import report_folder
from replication.studies.study_file import Study, naming


@dataclass
class StudyResult:
    """`results` and `suites` have `rows`, `differences` and `figure`."""

    report: Path
    results: ComparisonView
    suites: ComparisonView | None
    runs_trained: int
    runs_reused: int
    failures: dict[str, str] = field(default_factory=dict)
    curves: Display | None = None  # with checkpoints and suites; it has `numbers` and `figure`


class PreparedStudy:
    """Everything that can be wrong with a study's files shows here, before anything trains."""

    def __init__(self, study: Study, out: Path, device: str = "auto", jobs: int | None = 1) -> None:
        self.study, self.out, self.device = study, out, device
        self.options = ItemOptions(encoding=study.reader.get("encoding", "utf-8"))
        self.warnings: list[str] = []  # that its page repeats
        with naming(study.path, "suites"), keeping_warnings(self.warnings):
            self.suites = read_inputs(study.suites, (), self.options, out)
        tasks, corpus = list(map(task_of, study.runs)), {}
        if study.runs[0].reads_corpus:
            widest = max(tasks, key=lambda task: getattr(task.settings, "max_words", 0))
            with naming(study.path, "corpus"), keeping_warnings(self.warnings):
                store = widest.prepared(study.corpus, out, jobs, **study.reader)
                tasks, corpus = [task.on_corpus(store) for task in tasks], store.description
        self.sweep = Sweep(tasks, out, corpus)

    def _answers_of_model(self, run: Run) -> pd.DataFrame:
        scores = score(
            saved_scorer(run, ModelOptions(self.device)), self.suites, self.options, self.out
        )
        for text in scores.summary["warnings"]:
            if text not in self.warnings:
                note(WARNING + text)
        pairs = scores.items[scores.items["unscorable"] != NO_PAIR]
        texts = (pairs["good"] + "\t" + pairs["bad"]).groupby(pairs["group"])
        return pd.DataFrame(
            {"suite": pairs["group"], "words_seen": run.words_seen or suite_scores.OWN_MODEL}
            | {"correct": pairs["correct"].to_numpy(bool, na_value=False)}
            | {"unscorable": pairs["unscorable"] != "", "left_out": scores.left_out}
            | {"pairs": texts.transform(_digest)}
        )

    def _answers(self, run: Run) -> pd.DataFrame:
        """Of its own model and its checkpoints."""
        models = chain([run], map(run.at_checkpoint, run.checkpoints))
        table = pd.concat(map(self._answers_of_model, models), ignore_index=True)
        suite_scores.save(run.folder, table)
        return table

    def run(self, trainers: Trainers) -> StudyResult:
        study, sweep, failures = self.study, self.sweep, self.sweep.train(trainers)
        finished = [task.settings for task in sweep.tasks if is_finished(task.settings, self.out)]
        if not (runs := [load_run(run_folder(settings, self.out)) for settings in finished]):
            raise RunError(f"every run failed; the first: {next(iter(failures.values()))}")
        measured = {"On their test items": measure(runs)}
        if study.by:
            measured[f"By {', '.join(study.by)}"] = measure(runs, study.by)
        with keeping_warnings(self.warnings):
            scored = tqdm(runs if study.suites else [], "scoring suites", leave=False, delay=1)
            answers = {run: self._answers(run) for run in scored}
        if found := on_suites(answers):
            measured["On the suites"] = found
        views = {
            heading: ComparisonView(Comparison(own, study.baseline))
            for heading, own in measured.items()
        }
        folder, problems = (
            report_folder(study.path, self.out),
            [f"{k}: {v}" for k, v in failures.items()],
        )
        suites = views.get("On the suites")
        curves = _curves(answers, suites.comparison) if suites else None
        page = write_views(study.title, views, folder, problems, self.warnings, curves)
        counts = len(sweep.missing) - len(failures), sweep.reused
        return StudyResult(page, next(iter(views.values())), suites, *counts, failures, curves)


def _digest(texts: pd.Series) -> str:
    """Equal for two runs only if they answered the same pairs, in the same order."""
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def _curves(answers: Answers, comparison: Comparison) -> Display | None:
    labels = {run: comparison.label(one) for one in comparison.measured for run in one.runs}
    rows = list(at_checkpoints(answers, labels))
    return curves_display(pd.DataFrame(rows)) if rows else None
