"""The report as three pages of the manual."""

import shutil
import tempfile
from pathlib import Path

from replication.analysis import exports
from replication.registry import papers
from replication.report.contents import Contents
from replication.report.page import write_page

PAGES = ("results.md", "figures.md", "every-test.md")


def write_text(report: Contents, docs: Path) -> None:
    """Conditions are numbered, since most claims share theirs."""
    judged = [claim for chapter in report.shown for claim in chapter.judged]
    conditions = dict.fromkeys(text for claim in judged for text in claim["conditions"])
    numbers = {text: number for number, text in enumerate(conditions, 1)}
    docs.mkdir(parents=True, exist_ok=True)
    for name in PAGES:
        write_page(docs / name, f"{name}.jinja", report=report, numbers=numbers)


def write_figures(report: Contents, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for experiment in (one for paper in papers() for one in (*paper.experiments, *paper.beyond)):
        (folder / f"{experiment.name}.png").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for section in (one for one in report.sections if one.display.figure):
            stem = Path(scratch, section.experiment.name)
            exports.export(section.display, stem, section.source, with_pdf=False)
            shutil.copy(stem.with_suffix(".png"), folder)
