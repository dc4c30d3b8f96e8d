"""All that a report says, already judged. The pages only lay it out."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from data_prep.errors import InputError
from replication.analysis import plotting
from replication.analysis.experiment import Display, Experiment
from replication.analysis.paper import Paper
from replication.analysis.results import Results
from replication.analysis.scales import SCALES, Scale
from replication.analysis.verdicts import FAILS, FIRM, HOLDS, NOT_RUN, PROVISIONAL, UNDECIDED, Claim
from replication.analysis.wording import listed
from replication.registry import papers
from replication.report.gather import Gathered, candidates, fullest_scale, shown_settings
from replication.runs.folder import WORST_ERRORS, Run

_TALLIED = {HOLDS: ("holds", "hold"), FAILS: (FAILS, "do not hold")}
_TALLIED[UNDECIDED] = ("is undecided", "are undecided")


@dataclass
class Section:
    experiment: Experiment
    display: Display
    source: str
    conditions: list[str]
    command: str
    claims: list[dict[str, Any]]  # that are shown beside it
    tested: list[str]  # the ids of all claims that rest on it

    @property
    def further_conditions(self) -> list[str]:
        """Those that no claim beside it states."""
        stated = {condition for claim in self.claims for condition in claim["conditions"]}
        return [condition for condition in self.conditions if condition not in stated]


@dataclass
class Chapter:
    paper: Paper
    claims: list[dict[str, Any]]
    questions: list[dict[str, Any]]
    findings: list[tuple[str, dict[str, Any]]]
    tally: str
    data: list[str]
    sections: list[Section]
    beyond: list[Section]
    not_drawn: list[str]

    @property
    def judged(self) -> list[dict[str, Any]]:
        return [one for one in (*self.claims, *self.questions) if one["verdict"] != NOT_RUN]

    @property
    def not_run(self) -> list[str]:
        return [claim["id"] for claim in self.claims if claim["verdict"] == NOT_RUN]


@dataclass
class Contents:
    scale: Scale
    chapters: list[Chapter]
    problems: list[str]
    others: list[Run]  # that no figure shows
    errors: list[dict[str, Any]]

    @property
    def claims(self) -> list[dict[str, Any]]:
        """In the order that claims.json has always had."""
        return [claim for chapter in reversed(self.chapters) for claim in chapter.claims]

    @property
    def shown(self) -> list[Chapter]:
        return [one for one in self.chapters if one.judged or one.sections or one.beyond]

    @property
    def sections(self) -> list[Section]:
        return [one for chapter in self.chapters for one in (*chapter.sections, *chapter.beyond)]


def contents_of(found: Gathered, scale_name: str | None, corpus: str | None) -> Contents:
    scale = SCALES[scale_name] if scale_name else fullest_scale(found, corpus)
    options = [(paper, candidates(found, paper, scale, corpus)) for paper in papers()]
    chapters = [_chapter(paper, own, found.notes.get("claims", {})) for paper, own in options]
    shown = {settings for paper, own in options for settings in shown_settings(paper, own)}
    others = [run for run in found.runs if replace(run.settings, seed=0) not in shown]
    problems = list(found.problems)
    errors = _worst_errors(found.runs, others, problems)
    return Contents(scale, chapters, problems, others, errors)


def _chapter(paper: Paper, options: list[Results], notes: dict[str, Any]) -> Chapter:
    def judge(claims: Sequence[Claim]) -> list[dict[str, Any]]:
        steps = tqdm(claims, f"judging {paper.authors}", leave=False, delay=1)
        return [_with_note(claim.judge(*options), notes) for claim in steps]

    claims, questions = judge(paper.claims), judge(paper.questions)
    judged = {one["id"]: one for one in (*claims, *questions) if one["verdict"] != NOT_RUN}
    judged_on = {claim.id: claim.choose(options) for claim in (*paper.claims, *paper.questions)}
    findings = [
        (sentence, judged[finding.claim])
        for finding in paper.findings
        if finding.claim in judged and (sentence := finding.tell(judged_on[finding.claim]))
    ]
    experiments = tqdm([*paper.experiments, *paper.beyond], "drawing", leave=False, delay=1)
    drawn = {one.name: _section(one, options, list(judged.values())) for one in experiments}
    sections = {name: section for name, section in drawn.items() if section}
    for claim in judged.values():
        if home := next((name for name in claim["figures"] if name in sections), None):
            sections[home].claims.append(claim)
    used = {id(results): results for name, results in judged_on.items() if name in judged}.values()
    corpora = [one for results in used for one in (results, *results.other_corpora)]
    data = [r.plan.data_sentence(r) for r in corpora if r in used or _is_beside(r, judged)]
    return Chapter(
        paper,
        claims,
        questions,
        findings,
        _tally([claim for claim in claims if claim["in_tally"]]),
        _without_repeats(data),
        [sections[one.name] for one in paper.experiments if one.name in sections],
        [sections[one.name] for one in paper.beyond if one.name in sections],
        [one.name for one in paper.experiments if one.in_paper and one.name not in sections],
    )


def _without_repeats(data: list[str]) -> list[str]:
    """Corpora that are described alike are described once."""
    data = list(dict.fromkeys(data))
    opening = data[0].partition(" has ")[0] if data else ""
    return data[:1] + [one.replace(f"{opening} has", "Another has", 1) for one in data[1:]]


def _is_beside(results: Results, judged: dict[str, dict[str, Any]]) -> bool:
    names = {test["corpus"] for claim in judged.values() for test in claim["on_other_corpora"]}
    return bool(results.corpus and results.corpus["name"] in names)


def _with_note(claim: dict[str, Any], notes: dict[str, Any]) -> dict[str, Any]:
    """A comment explains one verdict on one corpus, and is dropped if either changes."""
    note = notes.get(claim["id"], {})
    applies = (note.get("verdict"), note.get("corpus", "")) == (claim["verdict"], claim["corpus"])
    return claim | {"comment": " ".join(note["comment"].split()) if applies else ""}


def _tally(claims: list[dict[str, Any]]) -> str:
    sentences = []
    for standing in (FIRM, PROVISIONAL):
        counts = Counter(claim["verdict"] for claim in claims if claim["standing"] == standing)
        parts = [f"{n} {forms[n > 1]}" for v, forms in _TALLIED.items() if (n := counts[v])]
        if total := sum(counts[verdict] for verdict in _TALLIED):
            verdicts = "verdicts are" if total > 1 else "verdict is"
            sentences.append(f"{total} {verdicts} {standing}: {listed(parts)}.")
    return " ".join([f"The paper makes {len(claims)} claims.", *sentences]) if sentences else ""


def _section(
    experiment: Experiment, options: list[Results], judged: list[dict[str, Any]]
) -> Section | None:
    """On the first corpus that has the most of its runs."""
    results = max(options, key=lambda one: sum(bool(one[s]) for s in experiment.settings(one)))
    planned = experiment.settings(results)
    if not (seeds := [len(results[settings]) for settings in planned if results[settings]]):
        return None
    with plotting.drawing():
        display = experiment.show(results)
    conditions = results.shortfalls(planned) if results.gives_verdicts else []
    if len(seeds) < len(planned):
        conditions.append(f"Only {len(seeds)} of its {len(planned)} settings are run.")
    fewest = min((len(results[s]) for s in planned if results[s] and s.is_seeded), default=1)
    command = ["python", "-m", "replication.reproduce", experiment.name]
    command += ["--scale", results.plan.scale.name, *["--seeds", str(fewest)] * (fewest > 1)]
    command += [*results.plan.flags, *(results.corpus["flags"] if results.corpus else [])]
    return Section(
        experiment,
        display,
        display.source or results.source(planned),
        conditions,
        experiment.command or shlex.join(command),
        [],
        [claim["id"] for claim in judged if experiment.name in claim["figures"]],
    )


def _worst_errors(runs: list[Run], others: list[Run], problems: list[str]) -> list[dict[str, Any]]:
    """Of the run nearest to the defaults that kept them, which is the benchmark if it is there."""
    keepers = [run for run in runs if (run.folder / WORST_ERRORS).exists()]
    errors = []
    for run in sorted(keepers, key=lambda run: (run in others, len(run.settings.changed()))):
        try:
            errors.append([error | {"run": run} for error in run.document(WORST_ERRORS)])
        except InputError as error:
            problems.append(str(error))
    return sorted(errors[0], key=lambda error: -error["confidence"]) if errors else []
