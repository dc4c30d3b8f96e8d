"""The finished runs that one claim or figure draws on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from data_prep.errors import Result
from replication.analysis.wording import counted, listed, span
from replication.runs.run import Run
from replication.runs.settings import Settings


@dataclass(frozen=True)
class Scale:
    name: str
    about: str
    gives_verdicts: bool


SCALES = {
    scale.name: scale
    for scale in (
        Scale("smoke", "every code path on tiny data, so its numbers mean nothing", False),
        Scale("quick", "less data and smaller networks, so it is not a replication", False),
        Scale("overnight", "the papers' settings, with the costliest runs reduced", True),
        Scale("paper", "the papers' settings and grids", True),
    )
}

FIRM_SEEDS = 3


class Plan(Protocol):
    """Turns a paper's settings into a scale's, on one corpus."""

    @property
    def scale(self) -> Scale: ...

    @property
    def corpus(self) -> str: ...

    @property
    def aside(self) -> str:
        """How the runs differ from those that `reproduce` would train. Usually they do not."""

    def data_sentence(self, results: "Results") -> str:
        """Say in a sentence how large the data is, beside the paper's."""


def by_settings(runs: Iterable[Run]) -> dict[Settings, list[Run]]:
    """Group runs that differ only in their seed, under their settings with seed 0."""
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.settings.seed):
        groups[run.group].append(run)
    return dict(groups)


class Results:
    """The finished runs of one plan. `results[settings]` lists a run's seeds, which may be none."""

    def __init__(self, runs: Iterable[Run], plan: Plan, diverged: Sequence[Settings] = ()) -> None:
        self.plan: Any = plan
        self.groups, self.diverged = by_settings(runs), diverged
        self.other_corpora: Sequence[Results] = ()
        self._computed: dict[Hashable, Any] = {}
        on_corpus = (own[0] for s, own in self.groups.items() if s.corpus_id == plan.corpus)
        self.corpus: dict[str, Any] | None = next((r.record["corpus"] for r in on_corpus), None)

    def __getitem__(self, settings: Settings) -> list[Run]:
        return self.groups.get(settings, [])

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute what several claims and figures ask for, the first time that one does."""
        if key not in self._computed:
            self._computed[key] = compute()
        result: Result = self._computed[key]
        return result

    @property
    def gives_verdicts(self) -> bool:
        is_other = self.corpus and (self.corpus["generated"] or self.corpus.get("features"))
        return bool(self.plan.scale.gives_verdicts and not is_other)

    @property
    def cases(self) -> int:
        """The number of cases in its corpus, or 0 if it has none."""
        return int(self.corpus["cases"]) if self.corpus else 0

    def source(self, planned: Iterable[Settings]) -> str:
        """Return what made a figure, to be printed on it."""
        parts = [f"{self.plan.scale.name} scale", self.corpus and self.corpus["name"]]
        parts += [self.basis(planned), not self.gives_verdicts and "not a replication"]
        return "; ".join(part for part in parts if isinstance(part, str) and part)

    def basis(self, planned: Iterable[Settings]) -> str:
        """Return the training data and seeds behind these runs."""
        groups = [group for settings in planned if (group := self[settings])]
        sizes: dict[str, list[int]] = defaultdict(list)
        for run, *_ in groups:
            if size := run.training_size:
                use = "training" if run.settings.is_seeded else "sampled"
                sizes[f"{use} {run.settings.unit}"].append(size)
        parts = [f"{span(numbers)} {unit}" for unit, numbers in sizes.items()]
        if seeds := [len(group) for group in groups if group[0].settings.is_seeded]:
            parts.append(f"{span(seeds)} seed{'s' * (max(seeds) > 1)}")
        return "; ".join(parts)

    def shortfalls(self, planned: Iterable[Settings], pooled: bool = False) -> list[str]:
        """List the reasons why a verdict from these runs is not firm, whatever their outcome.

        `pooled` says that each run with one seed takes its variance from other runs.
        """
        groups = {s: self[s] for s in planned if s.is_seeded}
        seeds = [len(group) for group in groups.values() if group]
        found = []
        if 1 in seeds and not pooled:
            found.append(
                "There is one seed, so the interval leaves out how much seeds differ."
                if max(seeds) == 1
                else "Some of its runs have one seed, so it leaves out how much their seeds differ."
            )
        elif any(count < FIRM_SEEDS for count in seeds):
            found.append("Some of its runs have fewer than three seeds.")
        found += [
            sentence
            for group in groups.values()
            for run in group
            for sentence in run.task.departures(run)
        ]
        for settings in groups:
            if lost := [s.seed for s in self.diverged if replace(s, seed=0) == settings]:
                found.append(
                    f"{counted(len(lost), 'seed')} of the {settings.describe()} diverged and "
                    f"cannot be in the mean (seed {listed(sorted(lost))})."
                )
        return list(dict.fromkeys(found))
