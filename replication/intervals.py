"""The interval of a proportion."""

from typing import Any


def wilson(correct: int, n: int) -> list[float]:
    """At 95%."""
    from scipy.stats import binomtest  # a second to import, which --help should not pay

    interval = binomtest(correct, n).proportion_ci(method="wilson")
    return [float(interval.low), float(interval.high)]


def proportion(correct: Any) -> dict[str, Any]:
    """The score of an array with a truth value for each item."""
    right, n = int(correct.sum()), len(correct)
    return {"n": n, "correct": right, "accuracy": right / n, "interval": wilson(right, n)}
