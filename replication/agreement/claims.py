"""Claims A1 to A13. The margins were fixed before any run, and must not move."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from replication.agreement.experiments import BEST, EXPERIMENTS, label, on_share
from replication.agreement.measures import accuracy, share_of_cases
from replication.agreement.settings import CLASSIFIERS, AgreementSettings, ClassifierSettings
from replication.results import Results
from replication.verdicts import POINT, Check, Claim, difference

BETTER = {"above": 0.0}
COMPARABLE = {"above": -POINT, "below": POINT}
HARDLY_BETTER = {"below": POINT}
_BUCKETS = {"1": (1, 1), "2": (2, 2), "3+": (3, math.inf)}

Side = tuple[str, AgreementSettings, str]  # label, runs, column of their predictions


def _versus(results: Results, first: Side, second: Side, margins: dict[str, float]) -> Check:
    def effect(fewest: int = 1, most: float = math.inf) -> Any:
        sides = (
            accuracy(results, runs, fewest, most, column) for _, runs, column in (first, second)
        )
        return difference(*sides)

    parts = {name: effect(*bounds) for name, bounds in _BUCKETS.items()}
    return Check(f"{first[0]} − {second[0]}", effect(), by_attractors=parts, **margins)


def _compare(
    results: Results, name: str, first: Any, second: Any, margins: dict[str, float], **fixed: Any
) -> Check:
    runs = [results.plan.classifier(**fixed, **{name: value}) for value in (first, second)]
    sides = [(label(run, name), run, "correct") for run in runs]
    check = _versus(results, sides[0], sides[1], margins)
    if "model" in fixed:
        return replace(check, label=f"{CLASSIFIERS[fixed['model']]}: {check.label}")
    return check


def _comparisons(name: str, *rows: tuple[Any, Any, dict[str, float]]) -> Any:
    return lambda results: [_compare(results, name, *row) for row in rows]


def _falls_with_attractors(results: Results) -> Iterator[Check]:
    benchmark = results.plan.classifier()
    for (fewer, bounds), (more, next_bounds) in pairwise(({"0": (0, 0)} | _BUCKETS).items()):
        sides = accuracy(results, benchmark, *bounds), accuracy(results, benchmark, *next_bounds)
        yield Check(f"benchmark at {fewer} − at {more}", difference(*sides), above=0)


def _small_vocabulary(results: Results) -> list[Check]:
    return [_compare(results, "vocab", 10_000, 100, BETTER, model=m) for m in ("lstm", "cnn")]


def _units(results: Results) -> Iterator[Check]:
    yield _compare(results, "units", 150, 50, BETTER)
    yield _compare(results, "units", 450, 150, BETTER)
    share = results.scale.large_share
    yield _compare(results, "units", 1350, 450, HARDLY_BETTER, train_share=share)


def _best(results: Results) -> Iterator[Check]:
    plan = results.plan
    best, benchmark = plan.large(**BEST), plan.large()
    planned = (run for figure in EXPERIMENTS if figure.in_paper for run in figure.runs(plan))
    for other in dict.fromkeys(planned):
        if not isinstance(other, ClassifierSettings) or other == best:
            continue
        if other.train_share == best.train_share:
            names = ("model", "vocab") if other.model == "cnn" else ("model", *BEST)
            varied = [name for name in names if getattr(other, name) != getattr(benchmark, name)]
            text = ", ".join(label(other, name) for name in varied) or on_share("benchmark", other)
            yield _versus(results, ("best", best, "correct"), (text, other, "correct"), BETTER)


def _language_model(results: Results) -> Iterator[Check]:
    plan = results.plan
    targeted = ("verb-targeted", plan.language_model(), "verb_targeted")
    summing = ("summing", plan.language_model(), "summing")
    cnn = ("CNN", plan.language_model_rival(model="cnn"), "correct")
    yield _versus(results, targeted, summing, {"above": 5 * POINT})
    yield _versus(results, targeted, cnn, {"above": -3 * POINT, "below": 3 * POINT})
    yield _versus(results, ("benchmark", plan.language_model_rival(), "correct"), targeted, BETTER)


def _cases(results: Results) -> Iterator[Check]:
    shares = [share_of_cases(results, "attractors", count) for count in range(5)]
    for count, pair in enumerate(pairwise(shares)):
        yield Check(f"share of cases at {count} − at {count + 1}", difference(*pair), above=0)
    singular = share_of_cases(results, "plural", False)
    yield Check("share singular", singular, above=0.68, below=0.78)


def _claim(number: int, says: str, figures: str, checks: Any) -> Claim:
    names = tuple(f"agreement-figure-{figure}" for figure in figures.split())
    return Claim(f"A{number}", says, names, checks)


CLAIMS = (
    _claim(1, "Accuracy falls as attractors are added", "3b", _falls_with_attractors),
    _claim(2, "A vocabulary of 100 hurts", "2a 2b", _small_vocabulary),
    _claim(3, "100k words help the LSTM", "2a", _comparisons("vocab", (100_000, 10_000, BETTER))),
    _claim(
        4,
        "More data helps, up to half the corpus",
        "3a",
        _comparisons("train_share", (50, 10, BETTER), (90, 50, HARDLY_BETTER)),
    ),
    _claim(5, "LSTM and GRU do alike", "3b", _comparisons("model", ("lstm", "gru", COMPARABLE))),
    _claim(
        6,
        "Both do better than the CNN",
        "3b",
        _comparisons("model", ("lstm", "cnn", BETTER), ("gru", "cnn", BETTER)),
    ),
    _claim(7, "More units help, and past 450 only a little", "3c", _units),
    _claim(
        8,
        "A second layer helps a little, and more do not",
        "3d",
        _comparisons("layers", (2, 1, BETTER), (4, 2, HARDLY_BETTER)),
    ),
    _claim(
        9,
        "A little dropout helps, and much hurts",
        "3e",
        _comparisons("dropout", (0.1, 0, BETTER), (0.2, 0.1, HARDLY_BETTER), (0.1, 0.5, BETTER)),
    ),
    _claim(
        10,
        "Wider embeddings help, up to 150",
        "3f",
        _comparisons("embedding", (50, 17, BETTER), (150, 50, BETTER), (450, 150, HARDLY_BETTER)),
    ),
    _claim(11, "2×1350 with dropout 0.1, 100k words and embedding 150 does best", "4", _best),
    _claim(
        12,
        "Verb-targeted scoring is far above summing, near the CNN, and below the benchmark",
        "5",
        _language_model,
    ),
    _claim(13, "Cases grow rarer with attractors, and 73% are singular", "6", _cases),
)
