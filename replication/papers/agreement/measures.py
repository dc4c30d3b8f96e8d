"""Estimates of accuracy from the agreement paper's runs."""

from collections.abc import Iterable, Sequence

import numpy as np

from replication.agreement.scores import answers, why_not_learnt
from replication.agreement.settings import AgreementSettings
from replication.analysis.estimates import Estimate, ratio
from replication.analysis.results import Results
from replication.analysis.seeds import over_seeds
from replication.runs.run import Run
from replication.runs.settings import Settings


def accuracy_on(runs: Sequence[Run], chosen: np.ndarray, column: str) -> Estimate:
    """Estimate accuracy on the chosen cases over a run's seeds."""
    return over_seeds([answers(run, column, chosen) for run in runs], runs[0].group)


def accuracy(
    results: Results,
    settings: AgreementSettings,
    fewest: int = 1,
    most: float = np.inf,
    column: str = "correct",
) -> Estimate | None:
    """Estimate a run's accuracy on the cases with `fewest` to `most` attractors."""
    if not (runs := results[settings]):
        return None

    def estimate() -> Estimate:
        chosen = runs[0].predictions["attractors"].between(fewest, most).to_numpy()
        return accuracy_on(runs, chosen, column)

    return results.once((settings, fewest, most, column), estimate)


def share_of_cases(results: Results, column: str, value: int) -> Estimate | None:
    if not (runs := results[results.plan.classifier()]):
        return None
    cases = runs[0].predictions
    return ratio(
        (cases[column] == value).to_numpy(), np.ones(1), cases["sentence"].to_numpy(), None
    )


NOT_LEARNT = (
    "Some of its networks have not learnt the task: past an attractor, they do no better than "
    "always giving the same answer."
)


def all_learnt(results: Results, planned: Iterable[Settings]) -> bool:
    """Check that every seed of these runs has learnt the task, if verdicts are to be given."""
    runs = (run for settings in planned for run in results[settings])
    return not results.gives_verdicts or not any(map(why_not_learnt, runs))
