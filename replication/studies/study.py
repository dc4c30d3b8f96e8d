"""Running a study: training its grid, scoring each run on its suites, and writing its report."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from data_prep.cli import keeping_warnings
from data_prep.errors import RunError
from replication.analysis.comparison import Comparison, measure
from replication.analysis.experiment import Display
from replication.analysis.suites import Answers, at_checkpoints, on_suites
from replication.registry import load_run, task_of
from replication.report.comparison import ComparisonView, write_views
from replication.report.curves import curves_display
from replication.runs.folder import is_finished, run_folder
from replication.runs.sweep import Sweep, Trainers
from replication.studies.folder import report_folder
from replication.studies.study_file import Study, naming
from replication.studies.suites import Suites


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
        self.study, self.out = study, out
        self.warnings: list[str] = []  # that its page repeats
        with naming(study.path, "suites"), keeping_warnings(self.warnings):
            self.suites = Suites(study, out, device)
        tasks, corpus = list(map(task_of, study.runs)), {}
        if study.runs[0].reads_corpus:
            widest = max(tasks, key=lambda task: getattr(task.settings, "max_words", 0))
            with naming(study.path, "corpus"), keeping_warnings(self.warnings):
                store = widest.prepared(study.corpus, out, jobs, **study.reader)
                tasks, corpus = [task.on_corpus(store) for task in tasks], store.description
        self.sweep = Sweep(tasks, out, corpus)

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
            answers = {run: self.suites.answers(run, self.warnings) for run in scored}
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


def _curves(answers: Answers, comparison: Comparison) -> Display | None:
    labels = {run: comparison.label(one) for one in comparison.measured for run in one.runs}
    rows = list(at_checkpoints(answers, labels))
    return curves_display(pd.DataFrame(rows)) if rows else None
