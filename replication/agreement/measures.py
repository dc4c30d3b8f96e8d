"""Estimates from agreement runs' predictions."""

import numpy as np

from replication.agreement.settings import AgreementSettings
from replication.estimates import Estimate, ratio
from replication.results import Results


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
    cases = runs[0].predictions
    chosen = cases["attractors"].between(fewest, most).to_numpy()
    correct = np.stack([run.predictions[column] for run in runs])
    return ratio(correct & chosen, chosen, cases["sentence"].to_numpy(), settings.corpus, settings)


def share_of_cases(results: Results, column: str, value: int) -> Estimate | None:
    if not (runs := results[results.plan.classifier()]):
        return None
    cases = runs[0].predictions
    chosen, sentences = (cases[column] == value).to_numpy(), cases["sentence"].to_numpy()
    return ratio(chosen, np.ones(1), sentences, results.plan.corpus, None)
