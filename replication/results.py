"""The finished runs that a report draws on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from replication.runs import Run
from replication.scales import Plan
from replication.settings import Settings


class Results:
    """`results[settings]` is that run under each seed found, which may be none."""

    def __init__(self, runs: Iterable[Run], plan: Plan) -> None:
        self.plan, self.scale = plan, plan.scale
        self._groups: dict[Settings, list[Run]] = defaultdict(list)
        self.corpus: dict[str, Any] | None = None
        for run in sorted(runs, key=lambda run: run.settings.seed):
            self._groups[replace(run.settings, seed=0)].append(run)
            if getattr(run.settings, "corpus", None) == plan.corpus:
                self.corpus = run.record["corpus"]

    def __getitem__(self, settings: Settings) -> list[Run]:
        return self._groups.get(settings, [])

    def settings(self) -> list[Any]:
        return list(self._groups)

    def gives_verdicts(self, experiment: str) -> bool:
        corpus = self.corpus if uses_corpus(experiment) else None
        is_other = bool(corpus and (corpus["generated"] or corpus.get("features")))
        return self.scale.has_paper_settings and not is_other

    def source(self, experiment: str, planned: Iterable[Settings]) -> str:
        """What made a figure, to be printed on it."""
        parts = [f"{self.scale.name} scale"]
        if uses_corpus(experiment) and self.corpus:
            parts.append(self.corpus["name"])
        if basis := self.basis(planned):
            parts.append(basis)
        if not self.gives_verdicts(experiment):
            parts.append("not a replication")
        return "; ".join(parts)

    def basis(self, planned: Iterable[Settings]) -> str:
        """The training data and seeds behind these runs."""
        groups = [group for settings in planned if (group := self[settings])]
        sizes: dict[str, list[int]] = defaultdict(list)
        for run, *_ in groups:
            if run.settings.kind.startswith("dyck"):
                unit = "training words" if run.settings.kind == "dyck" else "sampled words"
                sizes[unit].append(run.settings.train_words)
            elif run.settings.kind != "scored":
                unit = "cases" if run.settings.kind == "agreement" else "sentences"
                sizes[f"training {unit}"].append(run.metrics["training_examples"])
        parts = [f"{_span(numbers)} {unit}" for unit, numbers in sizes.items()]
        if seeds := [len(group) for group in groups if group[0].settings.kind != "dyck-language"]:
            parts.append(f"{_span(seeds)} seed{'s' * (max(seeds) > 1)}")
        return "; ".join(parts)


def uses_corpus(experiment: str) -> bool:
    return experiment.startswith("agreement")


def _span(numbers: list[int]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
