"""The effects of claims A2, A3 and A4 against the number of training cases, over all corpora."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from data_prep.agreement.splits import MAX_SHARE
from replication.agreement.measures import accuracy
from replication.agreement.settings import PAPER_CASES
from replication.analysis import plotting
from replication.analysis.estimates import difference
from replication.analysis.experiment import Display
from replication.analysis.results import Results
from replication.analysis.wording import points

_PAPER_TRAINING = PAPER_CASES * MAX_SHARE / 100
_ACCURACY = "accuracy"
# Each series: its panel and style, a run, and the rival that it should beat.
_SERIES: dict[str, tuple[int, int, dict[str, Any], dict[str, Any] | None]] = {
    "10,000 words over 100": (0, 1, {}, {"vocab": 100}),
    "the same in the CNN": (0, 4, {"model": "cnn"}, {"model": "cnn", "vocab": 100}),
    "100,000 words over 10,000": (1, 2, {"vocab": 100_000}, {}),
    _ACCURACY: (2, 0, {}, None),
}
_PANELS = (
    ("A2. Lead of 10,000 words over 100", "points"),
    ("A3. Lead of 100,000 words over 10,000", "points"),
    ("A4. Accuracy of the benchmark", "%"),
)


def _rows(results: Results, shares: Sequence[int]) -> Iterator[dict[str, Any]]:
    for name, (_, _, *sides) in _SERIES.items():
        for share in shares:
            runs = [results.plan.classifier(train_share=share, **s) for s in sides if s is not None]
            effect, *rival = (accuracy(results, run) for run in runs)
            if (effect := difference(effect, *rival) if rival else effect) and results.corpus:
                yield (
                    {"series": name, "corpus_cases": results.corpus["cases"], "share": share}
                    | {"training_cases": results[runs[0]][0].metrics["training_examples"]}
                    | {"seeds": min(len(results[run]) for run in runs)}
                    | plotting.with_interval("effect", effect, 100)
                )


def _where_it_leads(rows: pd.DataFrame, larger: str, smaller: str) -> str:
    if rows.empty:
        return ""
    last, behind = rows.iloc[-1], rows[rows["low"] <= 0]
    at_the_end = (
        f"At {last.training_cases:,} training cases, {larger} words lead {smaller} by "
        f"{points(last.effect, 1)} points ({points(last.low, 1)} to {points(last.high, 1)})."
    )
    if last.low <= 0:
        return f"{at_the_end} The paper's order is not established at any size that we ran. "
    if behind.empty:
        return f"{at_the_end} That is the paper's order, as at every size. "
    returned = rows["training_cases"][rows["training_cases"] > behind["training_cases"].max()]
    return (
        f"{at_the_end} The paper's order returns between {behind['training_cases'].max():,} and "
        f"{returned.min():,} cases. "
    )


def effects_by_size(results: Results, shares: Sequence[int]) -> Display:
    corpora = [results, *(other for other in results.other_corpora if other.gives_verdicts)]
    columns = [
        "series",
        "corpus_cases",
        "share",
        "training_cases",
        "seeds",
        "effect",
        "low",
        "high",
    ]
    numbers = pd.DataFrame([row for one in corpora for row in _rows(one, shares)], columns=columns)
    numbers = numbers.sort_values("training_cases", kind="stable")
    figure, panels = plotting.canvas(3, height=7, sharex=True)
    for name, (panel, style, *_) in _SERIES.items():
        for cases, rows in numbers[numbers["series"] == name].groupby("corpus_cases"):
            is_largest = cases == numbers["corpus_cases"].max()
            text = f"{'CNN' if 'CNN' in name else 'LSTM'}, corpus of {cases:,} cases"
            look = {"markerfacecolor": None if is_largest else "white", "linestyle": "-"}
            plotting.series(
                panels[panel], rows["training_cases"], rows, "effect", style, text, **look
            )
    for axes, (title, unit) in zip(panels, _PANELS, strict=True):
        axes.axvline(_PAPER_TRAINING, color=plotting.GREY, linestyle="--", label="the paper's size")
        if unit == "points":
            axes.axhline(0, color=plotting.GREY, linewidth=0.9)
        axes.set(title=title, ylabel=unit, xscale="log")
        axes.legend(fontsize=8, loc="lower right", bbox_to_anchor=(0.94, 0))
    panels[-1].set_xlabel("training cases (log scale)")
    panels[-1].xaxis.set_major_formatter("{x:,.0f}")
    lstm, _, largest, _ = (numbers[numbers["series"] == name] for name in _SERIES)
    finding = _where_it_leads(lstm, "10,000", "100") + _where_it_leads(largest, "100,000", "10,000")
    note = (
        "Each point is on the cases with an attractor in its own corpus's test set, with a 95% "
        "interval. The paper found both leads above 0. Nothing is extrapolated."
    )
    source = "; ".join(
        one.source(_planned(one, shares)) for one in corpora if any(_rows(one, shares))
    )
    return Display(numbers, figure, finding=finding.strip(), note=note, source=source)


def _planned(results: Results, shares: Sequence[int]) -> list[Any]:
    sides = [side for _, _, *both in _SERIES.values() for side in both if side is not None]
    return [results.plan.classifier(train_share=s, **side) for side in sides for s in shares]
