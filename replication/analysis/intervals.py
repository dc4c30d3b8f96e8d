"""The interval of one run's proportion."""

import math
from typing import Any

_Z = 1.959963984540054


def wilson(correct: int, n: int) -> list[float]:
    """At 95%."""
    middle = (correct + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(correct * (n - correct) / n + _Z**2 / 4) / (n + _Z**2)
    return [float(middle - half) if correct else 0.0, float(middle + half) if correct < n else 1.0]


def proportion(correct: Any) -> dict[str, Any]:
    """The score of an array with a truth value for each item."""
    right, n = int(correct.sum()), len(correct)
    return {"n": n, "correct": right, "accuracy": right / n, "interval": wilson(right, n)}
