"""Claims A1 to A13, and our question Q3. The margins were fixed before any run."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from data_prep.agreement.splits import MAX_SHARE
from replication.agreement.experiments import BEST, EXPERIMENTS, SIZE_FIGURE, label
from replication.agreement.measures import accuracy, share_of_cases
from replication.agreement.settings import CLASSIFIERS, AgreementSettings, ClassifierSettings
from replication.analysis.estimates import difference
from replication.analysis.results import Results
from replication.analysis.verdicts import POINT, Check, Claim

BETTER = {"above": 0.0}
COMPARABLE = {"above": -POINT, "below": POINT}
HARDLY_BETTER = {"below": POINT}
_BUCKETS = {"1": (1, 1), "2": (2, 2), "3+": (3, math.inf)}
_ATTRACTORS = {
    "no attractor": (0, 0),
    "one attractor": (1, 1),
    "two attractors": (2, 2),
    "three or more": (3, math.inf),
}


class Side(NamedTuple):
    name: str
    runs: AgreementSettings
    column: str = "correct"  # of their predictions


def _versus(results: Results, first: Side, second: Side, margins: dict[str, Any]) -> Check:
    def effect(fewest: int = 1, most: float = math.inf) -> Any:
        sides = (accuracy(results, s.runs, fewest, most, s.column) for s in (first, second))
        return difference(*sides)

    parts = {name: effect(*bounds) for name, bounds in _BUCKETS.items()}
    text = f"Lead of {first.name} over {second.name}"
    return Check(text, effect(), by_attractors=parts, **margins)


def _on_a_share(check: Check, share: int) -> Check:
    text = (
        f"The paper trained on 90% of its corpus, and this comparison trains on {share}% of ours."
    )
    return replace(check, shortfalls=[text] * (share != MAX_SHARE))


def _compare(
    results: Results, name: str, first: Any, second: Any, margins: dict[str, float], **fixed: Any
) -> Check:
    runs = [results.plan.classifier(**fixed, **{name: value}) for value in (first, second)]
    sides = [Side("the " * (name == "model") + label(run, name), run) for run in runs]
    check = _versus(results, sides[0], sides[1], margins)
    if "model" in fixed:
        return replace(check, label=f"{check.label}, in the {CLASSIFIERS[fixed['model']]}")
    return check


def _comparisons(name: str, *rows: tuple[Any, Any, dict[str, float]]) -> Any:
    return lambda results: [_compare(results, name, *row) for row in rows]


def _falls_with_attractors(results: Results) -> Iterator[Check]:
    benchmark = results.plan.classifier()
    for (fewer, bounds), (more, next_bounds) in pairwise(_ATTRACTORS.items()):
        sides = accuracy(results, benchmark, *bounds), accuracy(results, benchmark, *next_bounds)
        yield Check(f"Fall in accuracy from {fewer} to {more}", difference(*sides), above=0)


def _small_vocabulary(results: Results) -> list[Check]:
    return [_compare(results, "vocab", 10_000, 100, BETTER, model=m) for m in ("lstm", "cnn")]


def _units(results: Results) -> Iterator[Check]:
    yield _compare(results, "units", 150, 50, BETTER)
    yield _compare(results, "units", 450, 150, BETTER)
    share = results.plan.large_share
    largest = _compare(results, "units", 1350, 450, HARDLY_BETTER, train_share=share)
    yield _on_a_share(largest, share)


def _best(results: Results) -> Iterator[Check]:
    plan = results.plan
    best, benchmark = plan.large(**BEST), plan.large()
    planned = (run for figure in EXPERIMENTS if figure.in_paper for run in figure.runs(plan))
    for other in dict.fromkeys([*planned, plan.large(model="cnn")]):
        if not isinstance(other, ClassifierSettings) or other == best:
            continue
        if other.train_share == best.train_share:
            names = ("model", "vocab") if other.model == "cnn" else ("model", *BEST)
            varied = [name for name in names if getattr(other, name) != getattr(benchmark, name)]
            text = " with ".join(label(other, name) for name in varied) or "benchmark"
            rival = Side("the " * (varied[:1] in ([], ["model"])) + text, other)
            check = _versus(results, Side("the paper's best network", best), rival, BETTER)
            yield _on_a_share(check, best.train_share)


def _language_model(results: Results) -> Iterator[Check]:
    plan, model = results.plan, results.plan.language_model()
    targeted = Side("verb-targeted scoring", model, "verb_targeted")
    cnn = Side("the CNN", plan.language_model_rival(model="cnn"))
    benchmark = Side("the benchmark", plan.language_model_rival())
    for check in (
        _versus(results, targeted, Side("summing", model, "summing"), {"above": 5 * POINT}),
        _versus(results, targeted, cnn, {"above": -3 * POINT, "below": 3 * POINT}),
        _versus(results, benchmark, targeted, BETTER),
    ):
        yield _on_a_share(check, model.train_share)


def _how_much_it_learnt(results: Results) -> Iterator[str]:
    misled = accuracy(results, results.plan.language_model(), column="verb_targeted")
    if misled and misled.value < 0.5:
        yield (
            f"With an attractor the language model gets only {misled.value:.1%} right, so it has "
            "not learnt to find the subject and is a weak test of the paper."
        )


def _cases(results: Results) -> Iterator[Check]:
    shares = [share_of_cases(results, "attractors", count) for count in range(5)]
    for count, pair in enumerate(pairwise(shares)):
        text = f"Fall in the share of cases from {count} to {count + 1} attractors"
        yield Check(text, difference(*pair), above=0)
    singular = share_of_cases(results, "plural", False)
    yield Check("Share of verbs that are singular", singular, above=0.68, below=0.78)


def _where_it_is_read(results: Results) -> Iterator[Check]:
    model = results.plan.language_model()
    for prefix, place, margins in (
        ("", "at the verb", {"below": 5 * POINT}),
        ("released_", "after the verb", {"above": 5 * POINT}),
    ):
        targeted = Side("verb-targeted scoring", model, f"{prefix}verb_targeted")
        summing = Side(f"summing, read {place}", model, f"{prefix}summing")
        yield _on_a_share(_versus(results, targeted, summing, margins), model.train_share)


def _claim(number: int, says: str, figures: str, checks: Any, **more: Any) -> Claim:
    names = [f"agreement-figure-{figure}" for figure in figures.split()]
    return Claim(f"A{number}", says, (*names, *[SIZE_FIGURE] * (2 <= number <= 4)), checks, **more)


CLAIMS = (
    _claim(1, "Accuracy falls as attractors are added", "3b", _falls_with_attractors),
    _claim(
        2, "A vocabulary of 100 words does worse than one of 10,000", "2a 2b", _small_vocabulary
    ),
    _claim(
        3,
        "The LSTM does better still with 100,000 words",
        "2a",
        _comparisons("vocab", (100_000, 10_000, BETTER)),
    ),
    _claim(
        4,
        "More training data helps, up to half the corpus",
        "3a",
        _comparisons("train_share", (50, 10, BETTER), (90, 50, HARDLY_BETTER)),
    ),
    _claim(
        5,
        "The LSTM and the GRU do equally well",
        "3b",
        _comparisons("model", ("lstm", "gru", COMPARABLE)),
    ),
    _claim(
        6,
        "The LSTM and the GRU both beat the CNN",
        "3b",
        _comparisons("model", ("lstm", "cnn", BETTER), ("gru", "cnn", BETTER)),
    ),
    _claim(7, "More units help, but past 450 only a little", "3c", _units),
    _claim(
        8,
        "A second layer helps a little, and more layers do not",
        "3d",
        _comparisons("layers", (2, 1, BETTER), (4, 2, HARDLY_BETTER)),
    ),
    _claim(
        9,
        "A little dropout helps, and a lot hurts",
        "3e",
        _comparisons("dropout", (0.1, 0, BETTER), (0.2, 0.1, HARDLY_BETTER), (0.1, 0.5, BETTER)),
    ),
    _claim(
        10,
        "Wider embeddings help, up to a width of 150",
        "3f",
        _comparisons("embedding", (50, 17, BETTER), (150, 50, BETTER), (450, 150, HARDLY_BETTER)),
    ),
    _claim(11, "The network that combines the best settings beats all the others", "4", _best),
    _claim(
        12,
        "A language model scored on the verb itself is far better than by summing, about as good "
        "as the CNN, and worse than the benchmark",
        "5",
        _language_model,
        remarks=_how_much_it_learnt,
    ),
    _claim(13, "Cases grow rarer with each attractor, and 73% of verbs are singular", "6", _cases),
)
QUESTIONS = (
    Claim(
        "Q3",
        "Summing trails only because the authors' program reads the model one word too late",
        ("agreement-as-released",),
        _where_it_is_read,
        _how_much_it_learnt,
    ),
)
