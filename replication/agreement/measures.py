"""Estimates from agreement runs' predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replication.agreement.scores import scorable
from replication.agreement.settings import AgreementSettings
from replication.analysis.estimates import Estimate, ratio
from replication.analysis.results import Results
from replication.runs.folder import Run


def accuracy_on(runs: Sequence[Run], chosen: np.ndarray, column: str) -> Estimate:
    """Of one run's seeds, on the chosen test cases."""
    cases = runs[0].predictions
    chosen = chosen & scorable(cases, column)
    correct = np.stack([run.predictions[column] for run in runs])
    group = replace(runs[0].settings, seed=0)
    return ratio(correct & chosen, chosen, cases["sentence"].to_numpy(), group)


def accuracy(
    results: Results,
    settings: AgreementSettings,
    fewest: int = 1,
    most: float = np.inf,
    column: str = "correct",
) -> Estimate | None:
    """On the cases with this many attractors."""
    if not (runs := results[settings]):
        return None
    chosen = runs[0].predictions["attractors"].between(fewest, most).to_numpy()
    return accuracy_on(runs, chosen, column)


def share_of_cases(results: Results, column: str, value: int) -> Estimate | None:
    if not (runs := results[results.plan.classifier()]):
        return None
    cases = runs[0].predictions
    return ratio(
        (cases[column] == value).to_numpy(), np.ones(1), cases["sentence"].to_numpy(), None
    )
