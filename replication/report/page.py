"""The report's page."""

import base64
import shlex
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import matplotlib

from data_prep.files import replacing
from replication import plotting
from replication.catalogue import BEYOND, CLAIMS, EXPERIMENTS, REPLICATION, planned_runs, shown_runs
from replication.experiment import Experiment
from replication.report import exports
from replication.report.gather import choose, read_runs
from replication.results import Results, uses_corpus
from replication.runs import WORST_ERRORS, Run, write_json
from replication.verdicts import EFFECT_ONLY, FAILS, HOLDS, NOT_RUN, UNDECIDED

_ORDER = (FAILS, UNDECIDED, EFFECT_ONLY, HOLDS, NOT_RUN)


def short_name(experiment: str) -> str:
    """From dyck-figure-3, Figure 3."""
    return experiment.split("-", 1)[1].replace("-", " ").capitalize()


def weakest_first(tests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(tests, key=lambda test: (_ORDER.index(test["verdict"]), test["slack"] or 0))


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replication.report", "."),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["short_name"] = short_name
    environment.filters["weakest_first"] = weakest_first
    environment.filters["points"] = lambda value: f"{value:.2f}".replace("-", "−")
    return environment.get_template(template).render(values)


def build_report(
    folder: Path, out: Path, scale: str | None = None, corpus: str | None = None
) -> dict[str, Any]:
    runs, problems = read_runs(folder)
    results = choose(runs, scale, corpus)
    out.mkdir(parents=True, exist_ok=True)
    sections = [
        _section(experiment, results, folder, out)
        for experiment in EXPERIMENTS.values()
        if experiment.name in BEYOND or list(experiment.runs(results.plan))
    ]
    claims = [claim.judge(results) for claim in CLAIMS]
    planned, shown = set(planned_runs(REPLICATION.values(), results.plan)), shown_runs(results)
    others = [run for run in runs if replace(run.settings, seed=0) not in shown]
    contents = {
        "results": results,
        "scale": results.scale,
        "corpus": results.corpus,
        "seeds": sorted({run.settings.seed for settings in planned for run in results[settings]}),
        "planned": len(planned),
        "finished": sum(bool(results[settings]) for settings in planned),
        "claims": claims,
        "tally": Counter(claim["verdict"] for claim in claims),
        "sections": sections,
        "errors": _worst_errors(results),
        "problems": problems,
        "others": [(f"{run.settings.kind}/{run.folder.name}", _headline(run)) for run in others],
    }
    write_json(out / "claims.json", claims)
    with replacing(out / "index.html") as file:
        file.write_text(render("page.html.jinja", **contents), "utf-8")
    return contents | {"report": str((out / "index.html").resolve())}


def _section(experiment: Experiment, results: Results, folder: Path, out: Path) -> dict[str, Any]:
    name, planned = (
        experiment.name,
        list(dict.fromkeys([*experiment.runs(results.plan), *experiment.found(results)])),
    )
    seeds = [len(results[settings]) for settings in planned]
    command = ["python", "-m", "replication.reproduce", name, "--scale", results.scale.name]
    command += ["--seeds", str(max(seeds))] if max(seeds, default=0) > 1 else []
    command += results.corpus["flags"] if uses_corpus(name) and results.corpus else []
    command += ["--out", str(folder)] * (folder != Path("runs"))
    section = {
        "experiment": experiment,
        "part": _part(experiment),
        "command": experiment.command or shlex.join(command),
        "numbered": experiment.in_paper and name not in BEYOND,
        "planned": len(planned),
        "missing": seeds.count(0),
        "exhibit": None,
    }
    for suffix in exports.SUFFIXES:  # an earlier report's files must not pass for this one's
        (out / f"{name}.{suffix}").unlink(missing_ok=True)
    if not any(seeds):
        return section
    with matplotlib.rc_context(plotting.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from a corpus's name
        exhibit = experiment.show(results)
        source = exhibit.source or results.source(name, planned)
        files = exports.export(exhibit, out / name, source)
    if exhibit.figure:
        section["image"] = base64.b64encode((out / f"{name}.png").read_bytes()).decode()
    return section | {"exhibit": exhibit, "source": source, "files": files}


def _part(experiment: Experiment) -> str:
    if experiment.name in BEYOND:
        return "Beyond the papers"
    if not experiment.in_paper:
        return "Checks that are not in the papers"
    return (
        "Agreement: Bernardy & Lappin" if uses_corpus(experiment.name) else "Dyck: Skachkova et al."
    )


def _worst_errors(results: Results) -> list[dict[str, Any]]:
    runs = results[results.plan.classifier()]
    if not runs or not (runs[0].folder / WORST_ERRORS).exists():
        return []
    return list(runs[0].document(WORST_ERRORS))


def _headline(run: Run) -> str:
    metrics = run.metrics | {
        "accuracy": run.metrics.get("verb_targeted", run.metrics).get("accuracy")
    }
    keys = ("accuracy", "perplexity", "oracle_perplexity", "last_bracket_accuracy")
    shown = [f"{key.replace('_', ' ')} {metrics[key]:.4f}" for key in keys if metrics.get(key)]
    corpus = run.record["corpus"]
    return ", ".join(shown) + (f" ({corpus['name']})" if corpus else "")
