"""The report as four pages of the manual, and a part of the README."""

import re
import shutil
import tempfile
from pathlib import Path

from data_prep.files import replacing
from replication.analysis import exports
from replication.report import overview
from replication.report.contents import Contents
from replication.report.page import earlier_files, render, write_page

PAGES = ("results.md", "figures.md", "every-test.md", "glossary.md")
_IN_README = re.compile(r"(?<=<!-- results: begin -->\n).*(?=<!-- results: end -->)", re.S)


def write_text(report: Contents, docs: Path) -> None:
    """Write the manual's pages of results, and the results in the README."""
    docs.mkdir(parents=True, exist_ok=True)
    for name in PAGES:
        write_page(docs / name, f"{name}.jinja", report=report)
    _write_readme(report, docs)


def _write_readme(report: Contents, docs: Path) -> None:
    """Rewrite the marked part of the README beside `docs`, if it has one."""
    path = docs.resolve().parent / "README.md"
    if path.exists() and _IN_README.search(text := path.read_text("utf-8")):
        part = render("readme.md.jinja", report=report, docs=docs.resolve().name)
        with replacing(path) as file:
            file.write_text(_IN_README.sub(lambda _: part, text), "utf-8")


def write_figures(report: Contents, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in earlier_files(folder):
        path.unlink()
    first = [(overview.NAME, report.overview, report.overview.source)] if report.overview else []
    rest = [(one.name, one.display, one.source) for one in report.sections]
    with tempfile.TemporaryDirectory() as scratch:
        for name, display, source in first + rest:
            if display.figure:
                exports.export(display, Path(scratch, name), source, with_pdf=False)
                shutil.copy(Path(scratch, f"{name}.png"), folder)
