"""The report as one HTML page, with each figure's files beside it."""

import base64
import importlib.metadata
import re
import subprocess
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape
from tqdm import tqdm

from data_prep.files import replacing
from data_prep.workers import worker_pool
from replication.analysis import exports, wording
from replication.analysis.verdicts import HOW_TO_READ
from replication.registry import papers
from replication.report.contents import Contents, Section, contents_of
from replication.report.gather import gather
from replication.runs.folder import write_json

PAGE = "index.html"
_FIGURES_A_WORKER = 5  # fewer are saved in the time that it takes to start


def _emphasised(text: str) -> Markup:
    return Markup(re.sub(r"\*([^*]+)\*", r"<i>\1</i>", str(escape(text))))


def _embedded(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replication.report", "templates"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"emphasised": _emphasised, "embedded": _embedded}
    environment.filters |= {"listed": wording.listed, "points": wording.points}
    environment.globals["reading"] = HOW_TO_READ
    with replacing(path) as file:
        file.write_text(environment.get_template(template).render(values), "utf-8")


def made_by() -> str:
    """Today's date, and the commit of a checkout or else the installed version."""
    root, release = Path(__file__).resolve().parents[2], ""
    with suppress(importlib.metadata.PackageNotFoundError):
        release = f" {importlib.metadata.version('syntax-replication')}"
    with suppress(OSError, subprocess.SubprocessError):
        if (root / ".git").exists():
            describe = ["git", "describe", "--always", "--dirty=, with changes"]
            commit = subprocess.check_output(describe, cwd=root, text=True, timeout=10)
            release += f" at commit {commit.strip()}"
    return f"Made on {date.today().isoformat()} by syntax-replication{release}."


def _export(sections: Sequence[Section], out: Path, jobs: int) -> dict[str, list[str]]:
    names = [one.experiment.name for one in sections]
    displays, sources = [one.display for one in sections], [one.source for one in sections]
    workers = min(jobs, len(sections) // _FIGURES_A_WORKER)
    with worker_pool(workers) if workers > 1 else nullcontext() as pool:
        stems = [out / name for name in names]
        saved = (pool.map if pool else map)(exports.export, displays, stems, sources)
        shown = tqdm(saved, "saving figures", len(names), leave=False, delay=1)
        return dict(zip(names, shown, strict=True))


def build_report(
    folders: Sequence[Path],
    out: Path,
    scale: str | None = None,
    corpus: str | None = None,
    jobs: int = 1,
) -> Contents:
    contents = contents_of(gather(folders), scale, corpus)
    out.mkdir(parents=True, exist_ok=True)
    for experiment in (one for paper in papers() for one in (*paper.experiments, *paper.beyond)):
        for suffix in exports.SUFFIXES:  # an earlier report's files must not pass for this one's
            (out / f"{experiment.name}.{suffix}").unlink(missing_ok=True)
    files = _export(contents.sections, out, jobs)
    write_json(out / "claims.json", contents.claims)
    write_page(
        out / PAGE, "report.html.jinja", report=contents, files=files, out=out, made=made_by()
    )
    return contents
