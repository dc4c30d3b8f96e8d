"""A figure, the claims beside it and the command under it, all from one selection of runs."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from replication.analysis import plotting
from replication.analysis.experiment import Display, Experiment
from replication.analysis.results import FIRM_SEEDS, Results
from replication.analysis.verdicts import Claim
from replication.papers.catalogue import seeds_of
from replication.runs.settings import Settings


class Judged(NamedTuple):
    claim: Claim
    results: Results  # the selection that it was judged on
    record: dict[str, Any]


@dataclass
class Section:
    name: str  # of its files
    heading: str
    experiment: Experiment
    display: Display
    source: str
    conditions: list[str]
    command: str
    claims: list[dict[str, Any]]  # that are shown beside it
    tested: list[str]  # the ids of all claims that rest on its runs

    @property
    def all_conditions(self) -> list[str]:
        """Its runs' shortfalls, and how the experiment departs from the paper."""
        return [*self.conditions, *filter(None, [self.experiment.departure])]


def _seeds_to_ask(results: Results, settings: Settings) -> int:
    """Return the lowest `--seeds` that trains every seed that this run has."""
    found = max((run.settings.seed + 1 for run in results[settings]), default=1)
    return (
        FIRM_SEEDS if FIRM_SEEDS < found <= seeds_of(settings, results.plan, FIRM_SEEDS) else found
    )


def _command(experiments: Sequence[Experiment], results: Results, runs: Sequence[Settings]) -> str:
    """Write the `reproduce` command that trains these runs, with every seed that any has."""
    seeds = max((_seeds_to_ask(results, one) for one in runs), default=1)
    command = ["python", "-m", "replication.reproduce", *(one.name for one in experiments)]
    command += ["--scale", results.plan.scale.name, *["--seeds", str(seeds)] * (seeds > 1)]
    command += results.corpus["flags"] if results.corpus else []
    return shlex.join(command) + f" # {results.plan.aside}" * bool(results.plan.aside)


def command_of(claim: Claim, results: Results, experiments: Sequence[Experiment]) -> str:
    """Write the command that trains a claim's runs, by naming the figures that cover them."""
    runs = [settings for settings in claim.runs(results.plan) if results[settings]]
    left, named = set(runs), []
    for one in sorted(experiments, key=lambda one: one.name != claim.figures[0]):
        if covered := left & set(one.runs(results.plan)):
            left -= covered
            named.append(one)
    return _command(named, results, runs)


def _finished(experiment: Experiment, results: Results) -> list[Settings]:
    return [settings for settings in experiment.settings(results) if results[settings]]


def sections_of(
    experiment: Experiment, options: Sequence[Results], judged: Sequence[Judged]
) -> Iterator[Section]:
    """Draw an experiment for each selection of runs that its claims use, or for the fullest."""
    citing = [one for one in judged if experiment.name in one.claim.figures]
    usable = [results for results in options if _finished(experiment, results)]
    chosen = [results for results in usable if any(one.results is results for one in citing)]
    if usable and not chosen:
        chosen = [max(usable, key=lambda results: len(_finished(experiment, results)))]
    if experiment.spans_corpora:  # one figure then serves all the corpora of a plan
        chosen = [
            results
            for place, results in enumerate(chosen)
            if not any(results in earlier.other_corpora for earlier in chosen[:place])
        ]
    for number, results in enumerate(chosen, 1):
        drawn = [results, *(results.other_corpora if experiment.spans_corpora else ())]
        section = _section(experiment, results, [one for one in citing if one.results in drawn])
        section.name += f"-{number}" * (number > 1)
        if len(chosen) > 1 and results.corpus:
            section.heading += f", on {results.corpus['name']}"
        yield section


def _section(experiment: Experiment, results: Results, judged: Sequence[Judged]) -> Section:
    planned, finished = experiment.settings(results), _finished(experiment, results)
    with plotting.drawing():
        display = experiment.show(results)
    conditions = results.shortfalls(finished) if results.gives_verdicts else []
    if len(finished) < len(planned):
        conditions.append(f"It shows {len(finished)} of its {len(planned)} settings.")
    return Section(
        experiment.name,
        experiment.heading,
        experiment,
        display,
        display.source or results.source(planned),
        conditions,
        experiment.command or _command([experiment], results, finished),
        [one.record for one in judged if one.claim.figures[0] == experiment.name],
        [one.claim.id for one in judged],
    )
