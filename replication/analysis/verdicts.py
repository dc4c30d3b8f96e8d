"""A claim's tests, the verdict that follows from their intervals, and how far it can be trusted."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from replication.analysis.estimates import Estimate
from replication.analysis.results import Results
from replication.analysis.wording import points

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "does not hold", "undecided", "not run"
EFFECT_ONLY = "effect only"
FIRM, PROVISIONAL = "firm", "provisional"
POINT = 0.01
_WEAKEST_FIRST = (FAILS, UNDECIDED, HOLDS, NOT_RUN)
HOW_TO_READ = (
    "Suppose a paper says that A beats B, and we measure a lead of 2.0 (1.2 to 2.8). That is in "
    "percentage points, with its 95% interval. The whole interval is above 0, so the test *holds*. "
    "If it were all below 0 the test *does not hold*, and otherwise it is *undecided*. A claim "
    "holds if all its tests do, and does not hold if one does not.",
    "A *seed* is one random start of training. A verdict is *firm* if each of its runs has three "
    "seeds, was trained to the end, and has the paper's network, training and range of settings. "
    "Otherwise it is *provisional*, and its conditions say why. A firm verdict is still a verdict "
    "on our data. We fixed each test's margin before any run, and added the rule for firmness "
    "after the first runs.",
)


@dataclass(frozen=True)
class Check:
    """The effect should lie above one margin and below another."""

    label: str
    effect: Estimate | None
    above: float = -math.inf
    below: float = math.inf
    by_attractors: Mapping[str, Estimate | None] = field(default_factory=dict)
    shortfalls: Sequence[str] = ()  # of its grid; each makes a verdict provisional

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

    def requirement(self, above: str, below: str, between: str) -> str:
        low, high = (f"{100 * margin:g}".replace("-", "−") for margin in (self.above, self.below))
        form = below if math.isinf(self.above) else above if math.isinf(self.below) else between
        return form.format(low=low, high=high)

    def as_json(self) -> dict[str, Any]:
        """All figures are in percentage points."""
        groups = list(self.effect.by_seed.values()) if self.effect else []
        return {
            "test": self.label,
            "requires": self.requirement("> {low}", "< {high}", "{low} to {high}"),
            "needs": self.requirement("above {low}", "below {high}", "between {low} and {high}"),
            **_in_points(self.effect),
            "verdict": self.verdict,
            "slack": self.slack and 100 * self.slack,
            "by_attractors": {k: _in_points(v) for k, v in self.by_attractors.items() if v},
            "by_seed": (100 * groups[0]).tolist() if len(groups) == 1 else [],
        }


def _in_points(effect: Estimate | None) -> dict[str, Any]:
    return {
        "effect": 100 * effect.value if effect else None,
        "interval": [100 * end for end in effect.interval] if effect else None,
        "items": None if effect is None else effect.items,
        "text": in_words(effect) if effect else NOT_RUN if effect is None else "no such items",
    }


def in_words(effect: Estimate, digits: int = 2) -> str:
    value, low, high = (points(100 * part, digits) for part in (effect.value, *effect.interval))
    return f"{value} ({low} to {high})"


def overall(verdicts: Iterable[str]) -> str:
    seen = set(verdicts)
    if seen <= {NOT_RUN}:
        return NOT_RUN
    return FAILS if FAILS in seen else HOLDS if seen == {HOLDS} else UNDECIDED


def weakest(checks: Iterable[Check]) -> Check:
    """The one that decides the claim, or comes nearest to failing."""
    return min(checks, key=lambda check: (_WEAKEST_FIRST.index(check.verdict), check.slack or 0))


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    figures: tuple[str, ...]
    checks: Callable[[Results], Iterable[Check]]
    remarks: Callable[[Results], Iterable[str]] = lambda results: ()  # they change no standing
    in_tally: bool = True

    def checks_on(self, results: Results) -> list[Check]:
        if self.id not in results.checks:
            results.checks[self.id] = list(self.checks(results))
        return list(results.checks[self.id])

    def choose(self, candidates: Sequence[Results]) -> Results:
        """The first with the most of its tests. One trial seed does not displace a firm verdict."""

        def completeness(results: Results) -> tuple[int, bool]:
            checks = self.checks_on(results)
            is_firm = not self._shortfalls(results, checks, _groups(checks))
            return sum(check.effect is not None for check in checks), is_firm

        return max(candidates, key=completeness)

    def judge(self, *candidates: Results) -> dict[str, Any]:
        checks = self.checks_on(results := self.choose(candidates))
        effects = [check.effect for check in checks if check.effect]
        groups = _groups(checks)
        verdict = overall(check.verdict for check in checks)
        shortfalls = self._shortfalls(results, checks, groups)
        conditions = list(shortfalls)
        if verdict != NOT_RUN:
            conditions += [*self.remarks(results), results.plan.data_sentence(results)]

        def shown(verdict: str) -> str:
            return verdict if results.gives_verdicts or verdict == NOT_RUN else EFFECT_ONLY

        return {
            "id": self.id,
            "claim": self.says,
            "figures": self.figures,
            "verdict": shown(verdict),
            "standing": PROVISIONAL if shortfalls else FIRM,
            "conditions": conditions,
            "in_tally": self.in_tally,
            "items_only": any(effect.items_only for effect in effects),
            "basis": results.basis(groups),
            "corpus": results.plan.corpus,
            "tests": [check.as_json() | {"verdict": shown(check.verdict)} for check in checks],
            "weakest": [check.label for check in checks].index(weakest(checks).label),
            "on_other_corpora": [
                _elsewhere(other, check)
                for other in results.other_corpora
                if other.gives_verdicts
                for check in self.checks_on(other)
                if check.effect
            ],
        }

    def _shortfalls(self, results: Results, checks: list[Check], groups: list[Any]) -> list[str]:
        missing = sum(check.effect is None for check in checks)
        if missing == len(checks):
            return ["None of its tests has its runs."]
        found = []
        if not results.gives_verdicts:
            found.append("Reduced runs and generated corpora show an effect and give no verdict.")
        if missing:
            found.append(
                f"Only {len(checks) - missing} of its {len(checks)} tests have their runs."
            )
        found += [text for check in checks if check.effect for text in check.shortfalls]
        return list(dict.fromkeys([*found, *results.shortfalls(groups)]))


def _groups(checks: Iterable[Check]) -> list[Any]:
    """The settings of the runs that these tests rest on."""
    return list(dict.fromkeys(g for check in checks if check.effect for g in check.effect.by_seed))


def _elsewhere(results: Results, check: Check) -> dict[str, Any]:
    assert results.corpus and check.effect
    corpus = {"corpus": results.corpus["name"], "basis": results.basis(_groups([check]))}
    return check.as_json() | corpus
