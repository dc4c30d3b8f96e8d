"""Estimates from Dyck runs' predictions."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from replication.dyck import grids
from replication.dyck.settings import DyckSettings, LanguageSettings
from replication.estimates import Estimate, mean, ratio
from replication.results import Results

OfWords = Callable[[Any], Any]


def _ratio(
    results: Results, s: LanguageSettings, above: OfWords, below: OfWords, **transform: Any
) -> Estimate | None:
    if not (runs := results[s]):
        return None
    sums = [np.stack([of(run.predictions) for run in runs]) for of in (above, below)]
    words, test_set = np.arange(sums[0].shape[1]), f"{s.kind} {s.n} {s.p} {s.data_seed}"
    return ratio(sums[0], sums[1], words, test_set, s if s.kind == "dyck" else None, **transform)


def _symbols(words: Any) -> Any:
    return words["length"] + 1


def gap(results: Results, settings: DyckSettings) -> Estimate | None:
    """Perplexity over the oracle's, less 1."""

    def excess(words: Any) -> Any:
        if settings.variant.is_papers:  # published runs leave out what follows from the length
            return words["loss"] + settings.language.log_probability(words["length"])
        return words["loss"] - words["oracle_loss"]

    return _ratio(results, settings, excess, _symbols, transform=np.expm1)


def last_bracket(
    results: Results, settings: DyckSettings, shortest: int = 0, longest: float = np.inf
) -> Estimate | None:
    """Accuracy on the words with these task lengths."""

    def chosen(words: Any) -> Any:
        return words["task_length"].between(shortest, longest)

    return _ratio(results, settings, lambda words: words["correct"] & chosen(words), chosen)


def opening_share_of_errors(results: Results, settings: DyckSettings) -> Estimate | None:
    return _ratio(
        results, settings, lambda w: w["predicted"].between(1, settings.n), lambda w: ~w["correct"]
    )


def mean_length(results: Results, settings: LanguageSettings) -> Estimate | None:
    return _ratio(results, settings, lambda words: words["length"], lambda w: np.ones(len(w)))


def oracle_perplexity(results: Results, settings: LanguageSettings) -> Estimate | None:
    def loss(words: Any) -> Any:
        return -settings.language.log_probability(words["length"])

    return _ratio(results, settings, loss, _symbols, transform=np.exp)


def table_bptt(results: Results, n: int, p: Fraction) -> list[int]:
    """The values that Table 1 averages: those run for all of the paper's networks."""
    planned = grids.table_bptt(results.plan, n, p)
    finished = [
        {b for b in planned if results[grids.run(results.plan, name, n, p, bptt=b)]}
        for name in grids.NETWORKS
    ]
    in_paper = [values for values in finished[: len(grids.IN_PAPER)] if values] or finished[-1:]
    return sorted(set.intersection(*in_paper) or in_paper[0])


def table_gap(results: Results, network: str, n: int, p: Fraction) -> Estimate | None:
    runs = [grids.run(results.plan, network, n, p, bptt=b) for b in table_bptt(results, n, p)]
    gaps = [estimate for run in runs if (estimate := gap(results, run))]
    return mean(gaps) if gaps and len(gaps) == len(runs) else None


def bptt_text(results: Results, n: int, p: Fraction) -> str:
    values = table_bptt(results, n, p)
    return "1 to 16" if values == list(range(1, 17)) else ", ".join(map(str, values))
