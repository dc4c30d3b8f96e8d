"""Differences in accuracy, with the variance over seeds pooled among like classifiers."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from replication.agreement.settings import AgreementSettings, ClassifierSettings
from replication.analysis.estimates import Estimate, Pool, difference
from replication.analysis.results import Results
from replication.analysis.variances import variances_differ
from replication.papers.agreement.measures import accuracy, all_learnt
from replication.runs.run import Run

Attractors = tuple[int, float]  # the fewest and the most
ANY_ATTRACTOR: Attractors = (1, math.inf)
_SHAPE = ("model", "units", "layers", "dropout", "embedding")  # all else must be the same


def _family(settings: Any) -> dict[str, Any] | None:
    if not (isinstance(settings, ClassifierSettings) and settings.model in ("lstm", "gru")):
        return None
    return {name: value for name, value in settings.as_json().items() if name not in _SHAPE}


def _pooled(
    results: Results, settings: Any, estimate: Estimate | None, score: Callable[[Run], float]
) -> Estimate | None:
    """Pool an estimate's variance with like runs'. `score` measures it for one run."""
    if not estimate or not (family := _family(settings)):
        return estimate
    members = [
        other
        for other, seeds in results.groups.items()
        if len(seeds) > 1 and _family(other) == family and all_learnt(results, [other])
    ]
    if len(members) < 2 or not all_learnt(results, [settings]):
        return estimate
    scores = [np.array([score(run) for run in results[other]]) for other in members]
    if variances_differ(scores):
        return estimate
    freedom = sum(len(own) - 1 for own in scores)
    variance = float(sum(len(own) * own.var() for own in scores) / freedom)
    return replace(estimate, pools={settings: Pool(tuple(members), variance, freedom)})


def _score(run: Run, attractors: Attractors) -> float:
    fewest, most = attractors
    rows = [row for row in run.metrics["by_attractors"] if fewest <= row["attractors"] <= most]
    return float(sum(row["correct"] for row in rows) / sum(row["n"] for row in rows))


def pooled_accuracy(
    results: Results,
    settings: AgreementSettings,
    attractors: Attractors = ANY_ATTRACTOR,
    column: str = "correct",
) -> Estimate | None:
    def pooled() -> Estimate | None:
        own = accuracy(results, settings, *attractors, column)
        return _pooled(results, settings, own, lambda run: _score(run, attractors))

    return results.once((settings, attractors, column), pooled)


def pooled_fall(
    results: Results, settings: AgreementSettings, fewer: Attractors, more: Attractors
) -> Estimate | None:
    """Estimate how far one classifier's accuracy falls from fewer attractors to more."""
    fall = difference(*(pooled_accuracy(results, settings, side) for side in (fewer, more)))
    return _pooled(results, settings, fall, lambda run: _score(run, fewer) - _score(run, more))
