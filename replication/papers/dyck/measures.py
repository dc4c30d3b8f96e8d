"""Estimates from Dyck runs' predictions."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
import pandas as pd

from replication.analysis.estimates import Estimate, weighted_sum
from replication.analysis.results import Results
from replication.analysis.seeds import over_seeds
from replication.dyck.scores import perplexity, ratio_by_word, share
from replication.dyck.settings import DyckSettings, LanguageSettings, WordSettings
from replication.papers.dyck import grids
from replication.papers.dyck.scales import PAPER_BPTT
from replication.runs.task import Measure


def _estimate(
    results: Results, s: WordSettings, of_words: Callable[[pd.DataFrame], Measure]
) -> Estimate | None:
    seeds = [of_words(run.predictions) for run in results[s]]
    return over_seeds(seeds, s if s.is_seeded else None) if seeds else None


def gap(results: Results, settings: DyckSettings) -> Estimate | None:
    """Estimate how far a run's perplexity is above the oracle's, as a share of the oracle's."""

    def excess(words: pd.DataFrame) -> Measure:
        return ratio_by_word(words["loss"] - words["oracle_loss"], words["length"] + 1, np.expm1)

    return results.once((gap, settings), lambda: _estimate(results, settings, excess))


def last_bracket(
    results: Results,
    settings: DyckSettings,
    shortest: int = 0,
    longest: float = np.inf,
    of: str = "task_length",
) -> Estimate | None:
    """Estimate accuracy on the last bracket of the words with these spans or lengths."""

    def right(words: pd.DataFrame) -> Measure:
        return share(words, "correct", words[of].between(shortest, longest))

    return _estimate(results, settings, right)


def opening_share_of_errors(results: Results, settings: DyckSettings) -> Estimate | None:
    return _estimate(
        results,
        settings,
        lambda w: ratio_by_word(w["predicted"].between(1, settings.n), ~w["correct"]),
    )


def mean_length(results: Results, settings: LanguageSettings) -> Estimate | None:
    return _estimate(results, settings, lambda words: ratio_by_word(words["length"], 1.0))


def oracle_perplexity(results: Results, settings: LanguageSettings) -> Estimate | None:
    return _estimate(results, settings, lambda words: perplexity(words, "oracle_loss"))


def percent_of_each_seed(
    results: Results, settings: DyckSettings, name: str, estimate: Estimate
) -> dict[str, float]:
    """Return each seed's value in percent, as columns of a figure's numbers."""
    seeds = zip(results[settings], estimate.by_seed[settings], strict=True)
    return {f"{name}_of_seed_{run.settings.seed}": 100 * own for run, own in seeds}


def finished_bptt(results: Results, network: str, n: int, p: Fraction) -> list[int]:
    planned = grids.table_bptt(results.plan, network, n, p)
    return [b for b in planned if results[grids.run(results.plan, network, n, p, bptt=b)]]


def mean_gap(
    results: Results, network: str, n: int, p: Fraction, values: list[int] | None = None
) -> Estimate | None:
    """Estimate the mean gap over BPTT windows of 1 to 16, interpolating those not run."""
    if not (values := finished_bptt(results, network, n, p) if values is None else values):
        return None
    runs = [grids.run(results.plan, network, n, p, bptt=bptt) for bptt in values]
    weights = [np.interp(PAPER_BPTT, values, one).mean() for one in np.eye(len(values))]
    return weighted_sum([estimate for run in runs if (estimate := gap(results, run))], weights)


def gap_at_16(results: Results, network: str, n: int, p: Fraction) -> Estimate | None:
    return gap(results, grids.run(results.plan, network, n, p))
