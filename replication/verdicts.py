"""A claim's tests, and the verdict that follows from their intervals."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from replication.estimates import Estimate
from replication.results import Results

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "does not hold", "undecided", "not run"
EFFECT_ONLY = "effect only"
POINT = 0.01


@dataclass(frozen=True)
class Check:
    """The effect should lie above one margin and below another."""

    label: str
    effect: Estimate | None
    above: float = -math.inf
    below: float = math.inf
    by_attractors: Mapping[str, Estimate | None] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        if not self.effect:
            return NOT_RUN if self.effect is None else UNDECIDED
        low, high = self.effect.interval
        if self.above < low and high < self.below:
            return HOLDS
        return FAILS if high < self.above or self.below < low else UNDECIDED

    @property
    def slack(self) -> float | None:
        """How far the whole interval is inside the margins; negative if it is not."""
        if not self.effect:
            return None
        low, high = self.effect.interval
        return min(low - self.above, self.below - high)

    @property
    def requirement(self) -> str:
        above, below = (
            f"{100 * margin:g}".replace("-", "−") for margin in (self.above, self.below)
        )
        if math.isinf(self.above):
            return f"< {below}"
        return f"> {above}" if math.isinf(self.below) else f"{above} to {below}"


def _in_points(effect: Estimate | None) -> dict[str, Any]:
    return {
        "effect": 100 * effect.value if effect else None,
        "interval": [100 * end for end in effect.interval] if effect else None,
        "items": None if effect is None else effect.items,
    }


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    return None if first is None or second is None else first - second


def overall(verdicts: Iterable[str]) -> str:
    seen = set(verdicts)
    if seen <= {NOT_RUN}:
        return NOT_RUN
    return FAILS if FAILS in seen else HOLDS if seen == {HOLDS} else UNDECIDED


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    figures: tuple[str, ...]
    checks: Callable[[Results], Iterable[Check]]

    def judge(self, results: Results) -> dict[str, Any]:
        """All figures are in percentage points."""
        checks = list(self.checks(results))
        effects = [check.effect for check in checks if check.effect]
        groups: list[Any] = [group for effect in effects for group in effect.by_seed]
        decides = results.gives_verdicts(self.figures[0])

        def shown(verdict: str) -> str:
            return verdict if decides or verdict == NOT_RUN else EFFECT_ONLY

        return {
            "id": self.id,
            "claim": self.says,
            "figures": self.figures,
            "verdict": shown(overall(check.verdict for check in checks)),
            "items_only": any(effect.items_only for effect in effects),
            "basis": results.basis(groups) if groups else "",
            "tests": [
                {
                    "test": check.label,
                    "requires": check.requirement,
                    **_in_points(check.effect),
                    "verdict": shown(check.verdict),
                    "slack": check.slack and 100 * check.slack,
                    "by_attractors": {
                        k: _in_points(v) for k, v in check.by_attractors.items() if v
                    },
                }
                for check in checks
            ],
        }
