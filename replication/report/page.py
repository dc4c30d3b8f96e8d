"""The report as one HTML page, with each figure's files beside it."""

import base64
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape
from tqdm import tqdm

from data_prep.files import replacing
from data_prep.workers import worker_pool
from replication import __version__
from replication.analysis import exports, wording
from replication.analysis.experiment import Display
from replication.papers.catalogue import papers
from replication.report import glossary, overview
from replication.report.contents import Contents, contents_of
from replication.report.gather import Gathered, gather
from replication.runs.folder import write_json

PAGE = "index.html"
_RUNS_A_WORKER = 20  # the figures of fewer are saved in the time that it takes to start
_MOST_SEEDS_LISTED = 10  # claims.json has them all
_MOST_WORKERS = 4  # which save figures as fast as they are drawn


def _emphasised(text: str) -> Markup:
    return Markup(re.sub(r"\*([^*]+)\*", r"<i>\1</i>", str(escape(text))))


def _embedded(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()


def _markdown(text: object) -> str:
    """Escape a text, so that a corpus's name cannot become a link, a tag or another cell."""
    return re.sub(r"[\\`*\[\]<>|]|(?<!\w)_", r"\\\g<0>", " ".join(str(text).split()))


def _linked_html(text: str) -> Markup:
    link = '<a class="term" href="#term-{1}">{0}</a>'
    return Markup(glossary.linked(str(escape(text)), link.format))


def _linked_markdown(text: str) -> str:
    return glossary.linked(_markdown(text), "[{}](glossary.md#{})".format)


def _each_seed(values: Sequence[float]) -> str:
    if len(values) > _MOST_SEEDS_LISTED:
        return f"Seeds range from {wording.points(min(values))} to {wording.points(max(values))}."
    return f"Each seed: {', '.join(map(wording.points, values))}."


def _width(table: Any) -> int:
    """Estimate a table's width in characters."""
    return sum(max(len(str(cell)) for cell in (name, *table[name])) + 2 for name in table)


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replication.report", "templates"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"emphasised": _emphasised, "embedded": _embedded}
    environment.filters |= {"listed": wording.listed, "points": wording.points}
    environment.filters |= {"text": _markdown, "width": _width}
    environment.filters |= {"terms_in": glossary.terms_in, "anchor": glossary.anchor}
    environment.filters |= {"linked": _linked_html, "linked_text": _linked_markdown}
    environment.filters |= {"sentence": wording.capitalised, "each_seed": _each_seed}
    environment.globals |= {"reading": glossary.HOW_TO_READ, "terms": glossary.TERMS}
    return environment.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    with replacing(path) as file:
        file.write_text(render(template, **values), "utf-8")


def made_by() -> str:
    """Return a sentence with today's date, the version, and the commit of a checkout."""
    root, release = Path(__file__).resolve().parents[2], f" {__version__}"
    with suppress(OSError, subprocess.SubprocessError):
        if (root / ".git").exists():
            describe = ["git", "describe", "--always", "--dirty=, with changes"]
            commit = subprocess.check_output(describe, cwd=root, text=True, timeout=10)
            release += f" at commit {commit.strip()}"
    return f"Made on {date.today().isoformat()} by syntax-replication{release}."


def earlier_files(folder: Path) -> Iterator[Path]:
    """List the files that an earlier report may have left, which must not pass for this one's."""
    names = [one.name for paper in papers() for one in (*paper.experiments, *paper.beyond)]
    ours = rf"({'|'.join([overview.NAME, *names])})(-\d+)?\.({'|'.join(exports.SUFFIXES)})"
    return (path for path in sorted(folder.iterdir()) if re.fullmatch(ours, path.name))


def _drawn_and_exported(
    found: Gathered, out: Path, scale: str | None, corpus: str | None, jobs: int
) -> tuple[Contents, dict[str, list[str]]]:
    """Return the contents, and each figure's suffixes. Workers save one as the next is drawn."""
    workers, saving = min(jobs - 1, len(found.runs) // _RUNS_A_WORKER, _MOST_WORKERS), {}
    with worker_pool(workers) if workers else nullcontext() as pool:

        def save(name: str, display: Display, source: str) -> None:
            export = partial(exports.export, display, out / name, source)
            saving[name] = pool.submit(export).result if pool else export

        contents = contents_of(found, scale, corpus, save)
        waiting = tqdm(saving.items(), "saving figures", leave=False, delay=1)
        return contents, {name: finish() for name, finish in waiting}


def build_report(
    folders: Sequence[Path],
    out: Path,
    scale: str | None = None,
    corpus: str | None = None,
    jobs: int = 1,
) -> Contents:
    found = gather(folders)
    out.mkdir(parents=True, exist_ok=True)
    contents, files = _drawn_and_exported(found, out, scale, corpus, jobs)
    for path in earlier_files(out):
        if path.suffix[1:] not in files.get(path.stem, ()):
            path.unlink()
    write_json(out / "claims.json", contents.claims)
    write_page(
        out / PAGE, "report.html.jinja", report=contents, files=files, out=out, made=made_by()
    )
    return contents
