"""A claim, the verdict that follows from its tests, and how far that can be trusted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from replication.analysis import labels
from replication.analysis.checks import Check, overall, weakest
from replication.analysis.labels import EFFECT_ONLY, FIRM, HOLDS, NOT_RUN, PROVISIONAL, UNDECIDED
from replication.analysis.results import Plan, Results
from replication.analysis.wording import listed
from replication.runs.run import Run
from replication.runs.settings import Settings

_MOST_TOLD = 3  # tests in a claim's sentence


class _Asked(Results):
    """A stand-in for `Results` that has no runs, and notes which it is asked for."""

    def __init__(self, plan: Plan) -> None:
        super().__init__([], plan)
        self.asked: dict[Settings, None] = {}

    def __getitem__(self, settings: Settings) -> list[Run]:
        self.asked[settings] = None
        return []


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    figures: tuple[str, ...]  # the first is shown beside it
    checks: Callable[[Results], Iterable[Check]]
    size: Callable[[Results], float]  # our data over the paper's
    remarks: Callable[[Results], Iterable[str]] = lambda results: ()  # they change no standing
    tell: Callable[[Results], str] = lambda results: ""  # what we found, if its tests say it badly
    in_tally: bool = True
    is_ours: bool = False  # a question, which no paper asked

    def checks_on(self, results: Results) -> list[Check]:
        return list(results.once(self.id, lambda: list(self.checks(results))))

    def runs(self, plan: Plan) -> list[Settings]:
        """Return the settings that its tests need."""
        self.checks_on(results := _Asked(plan))
        return list(results.asked)

    def choose(self, candidates: Sequence[Results]) -> Results:
        """Pick the results to judge on: the largest corpus that has any of the claim's tests."""

        def rank(results: Results) -> tuple[bool, bool, bool, int, int]:
            checks = self.checks_on(results)
            run = sum(check.effect is not None for check in checks)
            has_runs = bool(run or any(check.withheld for check in checks))
            return bool(run), has_runs, results.gives_verdicts, results.cases, run

        return max(candidates, key=rank)

    def _size(self, results: Results, checks: Sequence[Check]) -> float:
        run = [check.data_used for check in checks if check.effect is not None]
        withheld = [check.data_used for check in checks if check.withheld]
        return self.size(results) * min(run or withheld or [1])

    def judge(self, *candidates: Results) -> dict[str, Any]:
        checks = self.checks_on(results := self.choose(candidates))
        verdict = _shown(results, overall(check.verdict for check in checks))
        has_runs = verdict != NOT_RUN or any(check.withheld for check in checks)
        size = self._size(results, checks)
        shortfalls = list(dict.fromkeys(_shortfalls(results, checks, verdict, size)))
        data = results.plan.data_sentence(results) if has_runs else ""
        remarks = [*self.remarks(results), data] if has_runs else []
        opening = "We asked whether" if self.is_ours else "The paper says that"
        return {
            "id": self.id,
            "claim": self.says,
            "measured": (measured := self._measured(results, checks)),
            "sentence": f"{opening} {_uncapitalised(self.says)}; {measured}.",
            "figures": self.figures,
            "verdict": verdict,
            "label": labels.label(verdict, size, has_runs),
            "word": labels.word(verdict, size, has_runs),
            "data": data,
            "size": size if has_runs and results.gives_verdicts else None,
            "standing": PROVISIONAL if shortfalls else FIRM,
            **({"seeds_needed": _seeds_needed(checks)} if verdict == UNDECIDED else {}),
            "conditions": [*shortfalls, *remarks],
            "in_tally": self.in_tally,
            "has_runs": has_runs,
            "items_only": _items_only(checks),
            "basis": results.basis(groups_of(checks)),
            "corpus": results.plan.corpus,
            "tests": [self._test(results, check) for check in checks],
            "weakest": [check.label for check in checks].index(weakest(checks).label),
            "on_other_corpora": list(self._elsewhere(results, candidates)),
        }

    def _test(self, results: Results, check: Check) -> dict[str, Any]:
        verdict = _shown(results, check.verdict)
        test = check.as_json() | (
            {"seeds_needed": None, "why": ""} if verdict == EFFECT_ONLY else {}
        )
        label = labels.label(verdict, self._size(results, [check]), bool(check.withheld))
        return test | {"verdict": verdict, "label": label}

    def _elsewhere(self, judged: Results, candidates: Sequence[Results]) -> Iterator[Any]:
        """Yield the claim's tests on other corpora, each once for each size of corpus."""
        seen = {(judged.cases, check.label) for check in self.checks_on(judged) if check.effect}
        for results in candidates:
            if results.gives_verdicts and results.corpus:
                for check in self.checks_on(results):
                    if check.effect and (key := (results.cases, check.label)) not in seen:
                        seen.add(key)
                        basis = results.basis(groups_of([check]))
                        corpus = {"corpus": results.corpus["name"], "basis": basis}
                        yield self._test(results, check) | corpus

    def _measured(self, results: Results, checks: Sequence[Check]) -> str:
        """Say in a clause what its tests found."""
        measured = [check for check in checks if check.effect]
        if not measured:
            reason = next((check.withheld for check in checks if check.withheld), "")
            found = _uncapitalised(reason).rstrip(".") or "we have no result to test it with"
        elif len(measured) > _MOST_TOLD:
            found = f"in the weakest of our {len(measured)} tests, {weakest(measured).clause}"
        else:
            found = listed((check.clause for check in measured), ", and ")
        if measured:
            found = self.tell(results) or found
            if missing := sum(check.effect is None and not check.withheld for check in checks):
                found += f"; we have not run {missing} of its {len(checks)} tests"
            if withheld := sum(bool(check.withheld) for check in checks):
                found += f"; we give no verdict on {withheld} of its {len(checks)} tests"
        return found


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def _shown(results: Results, verdict: str) -> str:
    return verdict if results.gives_verdicts or verdict == NOT_RUN else EFFECT_ONLY


def groups_of(checks: Iterable[Check]) -> list[Any]:
    """Return the settings of the runs that these tests rest on."""
    return list(dict.fromkeys(g for check in checks if check.effect for g in check.effect.by_seed))


def _seeds_needed(checks: Sequence[Check]) -> int | None:
    """Estimate the seeds that would decide a claim: one test must fail, or all must hold."""
    open_tests = [check for check in checks if check.verdict != HOLDS]
    failing = [check.to_decide[0] for check in open_tests if check.leans_against]
    if failing:
        return min(filter(None, failing), default=None)
    needed = [check.to_decide[0] or 0 for check in open_tests]
    return max(needed) if all(needed) else None


def _why_undecided(checks: Sequence[Check]) -> str:
    undecided = [check for check in checks if check.verdict == UNDECIDED]
    if seeds := _seeds_needed(checks):
        return next(c.to_decide[1] for c in undecided if c.to_decide[0] == seeds)
    stuck = [check for check in undecided if not check.to_decide[0]]
    if all(check.effect is not None for check in checks):
        return max(stuck, key=lambda check: check.leans_against).to_decide[1]
    waits = "It cannot hold until all its tests are run."
    if not undecided:
        return waits
    return f"{waits} As for its weakest test: {_uncapitalised(weakest(undecided).to_decide[1])}"


def _items_only(checks: Sequence[Check]) -> bool:
    return any(check.effect.items_only for check in checks if check.effect)


def _shortfalls(
    results: Results, checks: Sequence[Check], verdict: str, size: float
) -> Iterator[str]:
    """Yield every reason why a verdict is not firm."""
    withheld = [check.withheld for check in checks if check.withheld]
    if verdict == NOT_RUN:
        yield from withheld or ["None of its tests has its runs."]
        return
    if verdict == EFFECT_ONLY:
        yield "Reduced runs and generated corpora show an effect and give no verdict."
    elif size < labels.ABOUT_THE_PAPERS_SIZE:
        ours = labels.fraction(size)
        yield f"It rests on {ours} of the paper's data, and a firm verdict needs half."
    if verdict == UNDECIDED:
        yield _why_undecided(checks)
    if missing := sum(check.effect is None for check in checks):
        run = len(checks) - missing
        yield f"Only {run} of its {len(checks)} tests {'is' if run == 1 else 'are'} run."
    yield from withheld
    yield from (text for check in checks if check.effect for text in check.shortfalls)
    yield from results.shortfalls(groups_of(checks), pooled=not _items_only(checks))
