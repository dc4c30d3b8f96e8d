"""All that a report says, already judged. The pages only lay it out."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tqdm import tqdm

from data_prep.errors import InputError
from replication.analysis import labels
from replication.analysis.experiment import Display
from replication.analysis.labels import EFFECT_ONLY, FIRM, NOT_RUN
from replication.analysis.paper import Paper
from replication.analysis.results import SCALES, Results, Scale
from replication.analysis.verdicts import groups_of
from replication.analysis.wording import capitalised, listed
from replication.papers.catalogue import papers
from replication.report.gather import Gathered, candidates, fullest_scale, shown_settings
from replication.report.overview import NAME as OVERVIEW
from replication.report.overview import overview
from replication.report.sections import Judged, Section, command_of, sections_of
from replication.runs.folder import WORST_ERRORS
from replication.runs.run import Run
from replication.runs.settings import Settings

Save = Callable[[str, Display, str], None]  # the name of its files, it, and what made it
_AFTER_A_COUNT = {  # of one, and of more
    "holds": ("holds", "hold"),
    "does not hold": ("does not hold", "do not hold"),
    "agrees": ("agrees", "agree"),
    "differs": ("differs", "differ"),
    "undecided": ("is undecided", "are undecided"),
    labels.NO_VERDICT: ("has no verdict", "have no verdict"),
    NOT_RUN: ("is not run", "are not run"),
}


@dataclass
class Chapter:
    paper: Paper
    claims: list[dict[str, Any]]
    questions: list[dict[str, Any]]
    data: list[str]
    recipes: list[str]  # commands that make corpora like those that a reader does not have
    sections: list[Section]
    beyond: list[Section]
    not_drawn: list[str]
    headline_basis: str

    @property
    def judged(self) -> list[dict[str, Any]]:
        """The claims and questions that have runs, even if those give no verdict."""
        return [one for one in (*self.claims, *self.questions) if one["has_runs"]]

    @property
    def listed(self) -> list[dict[str, Any]]:
        """The rows of its table: every claim once any has a result, and questions with runs."""
        asked = [one for one in self.questions if one["has_runs"]]
        return [*self.claims, *asked] if self.judged else []

    @property
    def headlines(self) -> list[dict[str, Any]]:
        by_id = {one["id"]: one for one in self.judged}
        return [by_id[name] for name in self.paper.headlines if name in by_id]

    @property
    def counted(self) -> list[dict[str, Any]]:
        return [claim for claim in self.claims if claim["in_tally"]]

    @property
    def decided(self) -> list[dict[str, Any]]:
        """The paper's claims that have a verdict, even "undecided"."""
        return [one for one in self.counted if one["verdict"] not in (NOT_RUN, EFFECT_ONLY)]

    @property
    def tally(self) -> str:
        """Count the verdicts in one sentence, or return "" if there are none."""
        if not self.decided:
            return ""
        words = Counter(claim["word"] for claim in self.counted)
        parts = (f"{n} {forms[n > 1]}" for w, forms in _AFTER_A_COUNT.items() if (n := words[w]))
        firm = sum(claim["standing"] == FIRM for claim in self.decided)
        return (
            f"Of the {len(self.counted)} claims of {self.paper.authors}, {listed(parts)}; "
            f"{firm or 'no'} {'verdicts are' if firm > 1 else 'verdict is'} firm."
        )

    @property
    def sizes(self) -> str:
        """Say how much of the paper's data its verdicts rest on, if that is under half."""
        small = sorted(c["size"] for c in self.decided if c["size"] < labels.ABOUT_THE_PAPERS_SIZE)
        return " to ".join(dict.fromkeys(map(labels.fraction, small[:1] + small[-1:])))


@dataclass
class Contents:
    scale: Scale
    chapters: list[Chapter]
    overview: Display | None
    problems: list[str]
    others: list[Run]  # that no figure shows
    errors: list[dict[str, Any]]

    @property
    def claims(self) -> list[dict[str, Any]]:
        """Both papers' claims, in the order of claims.json."""
        return [claim for chapter in reversed(self.chapters) for claim in chapter.claims]

    @property
    def answer(self) -> list[str]:
        """The findings in five sentences at most: two for each paper, and the caveat on size."""
        sentences, judged = [], [chapter for chapter in self.chapters if chapter.tally]
        for one in judged:
            first = [c for c in one.headlines if c["id"] == one.paper.headlines[0] and c["size"]]
            sentences += [*(f"{one.paper.topic}, {c['measured']}." for c in first), one.tally]
        if small := [f"the {c.paper.name.lower()} runs have {c.sizes}" for c in judged if c.sizes]:
            sentences.append(
                f"{capitalised(listed(small))} of the paper's data, so a claim that differs may "
                "yet hold at full size."
            )
        return sentences

    @cached_property
    def conditions(self) -> dict[str, int]:
        """Number every condition of a claim or a figure, so that a page can state it once."""
        claims = (claim for chapter in self.shown for claim in chapter.judged)
        texts = [text for claim in claims for text in claim["conditions"] if text != claim["data"]]
        texts += [text for section in self.sections for text in section.all_conditions]
        return {text: number for number, text in enumerate(dict.fromkeys(texts), 1)}

    @property
    def shown(self) -> list[Chapter]:
        return [one for one in self.chapters if one.judged or one.sections or one.beyond]

    @property
    def sections(self) -> list[Section]:
        return [one for chapter in self.chapters for one in (*chapter.sections, *chapter.beyond)]


def contents_of(
    found: Gathered, scale_name: str | None, corpus: str | None, save: Save = lambda *_: None
) -> Contents:
    """Judge the claims and draw the figures. `save` is given each figure as soon as it is drawn."""
    scale = SCALES[scale_name] if scale_name else fullest_scale(found, corpus)
    options = [(paper, candidates(found, paper, scale, corpus)) for paper in papers()]
    chapters = [_chapter(paper, own, found.notes.get("claims", {}), save) for paper, own in options]
    if first := _overview(chapters, scale):
        save(OVERVIEW, first, first.source)
    shown = {settings for paper, own in options for settings in shown_settings(paper, own)}
    others = [run for run in found.runs if run.group not in shown]
    problems = list(found.problems)
    errors = _worst_errors(found.runs, others, problems)
    return Contents(scale, chapters, first, problems, others, errors)


def _overview(chapters: list[Chapter], scale: Scale) -> Display | None:
    """Draw the claims that have verdicts. A reduced run's effect would pass for one there."""
    if not (tallied := [chapter for chapter in chapters if chapter.tally]):
        return None
    claims = {f"{one.paper.name}: {one.paper.authors}": one.counted for one in tallied}
    source = " ".join([f"{scale.name} scale.", *(text for one in tallied for text in one.data)])
    return overview(claims, source)


def _chapter(paper: Paper, options: list[Results], notes: dict[str, Any], save: Save) -> Chapter:
    every = []
    steps = [*paper.claims, *paper.questions]
    for claim in tqdm(steps, f"judging {paper.authors}", leave=False, delay=1):
        results, record = claim.choose(options), _with_note(claim.judge(*options), notes)
        command = command_of(claim, results, paper.experiments) if record["has_runs"] else ""
        every.append(Judged(claim, results, record | {"command": command}))
    judged = [one for one in every if one.record["has_runs"]]
    experiments = tqdm([*paper.experiments, *paper.beyond], "drawing", leave=False, delay=1)
    drawn: dict[str, list[Section]] = defaultdict(list)
    for section in (own for one in experiments for own in sections_of(one, options, judged)):
        drawn[section.experiment.name].append(section)
        save(section.name, section.display, section.source)
        for record in section.claims:
            record["shown_in"] = section.name
    beside = {test["corpus"] for one in judged for test in one.record["on_other_corpora"]}
    used = [
        results
        for results in options
        if any(one.results is results for one in judged)
        or (results.corpus and results.corpus["name"] in beside)
    ]
    return Chapter(
        paper,
        [one.record for one in every if not one.claim.is_ours],
        [one.record for one in every if one.claim.is_ours],
        _without_repeats([results.plan.data_sentence(results) for results in used]),
        list(dict.fromkeys(r.corpus["recipe"] for r in used if r.corpus and "recipe" in r.corpus)),
        [section for one in paper.experiments for section in drawn[one.name]],
        [section for one in paper.beyond for section in drawn[one.name]],
        [one.name for one in paper.experiments if one.in_paper and not drawn[one.name]],
        _basis([one for one in judged if one.claim.id in paper.headlines]),
    )


def _basis(claims: list[Judged]) -> str:
    """Say what training data and seeds these claims rest on, once for each selection of runs."""
    runs: dict[Results, list[Settings]] = defaultdict(list)
    for claim, results, _ in claims:
        runs[results] += groups_of(claim.checks_on(results))
    each = (results.basis(own).replace(";", " and") for results, own in runs.items())
    return ", or ".join(dict.fromkeys(filter(None, each)))


def _without_repeats(data: list[str]) -> list[str]:
    """Shorten the sentences on corpora, so that a shared description is given once."""
    data = list(dict.fromkeys(data))
    opening = data[0].partition(" has ")[0] if data else ""
    return data[:1] + [one.replace(f"{opening} has", "Another has", 1) for one in data[1:]]


def _with_note(claim: dict[str, Any], notes: dict[str, Any]) -> dict[str, Any]:
    """Add the owner's comment to a claim, unless its verdict or corpus has changed since."""
    note = notes.get(claim["id"], {})
    applies = (note.get("verdict"), note.get("corpus", "")) == (claim["verdict"], claim["corpus"])
    return claim | {"comment": " ".join(note["comment"].split()) if applies else ""}


def _worst_errors(runs: list[Run], others: list[Run], problems: list[str]) -> list[dict[str, Any]]:
    """Return the most confident errors of the run that is nearest to the default settings."""
    keepers = [run for run in runs if (run.folder / WORST_ERRORS).exists()]
    errors = []
    for run in sorted(keepers, key=lambda run: (run in others, len(run.settings.changed()))):
        try:
            errors.append([error | {"run": run} for error in run.document(WORST_ERRORS)])
        except InputError as error:
            problems.append(str(error))
    return sorted(errors[0], key=lambda error: -error["confidence"]) if errors else []
