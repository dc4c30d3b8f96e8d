"""Drawing the Dyck paper's figures."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from data_prep.dyck.language import Dyck
from replication import plotting
from replication.dyck import grids, measures
from replication.dyck.grids import EASY, HARD
from replication.dyck.settings import DyckSettings, sixteenths
from replication.experiment import Exhibit
from replication.intervals import wilson
from replication.plotting import GREY
from replication.results import Results

_LENGTHS = {"length": "word length", "task_length": "task length"}
_LENGTH_BINS = (0, 2, 4, 6, 8, 10, 14, 20, 30, 50, 90, np.inf)
_GAP = "gap to the oracle, %"
_GAP_NOTE = "Bars are 95% intervals of the distance from the oracle, over words and seeds."


def _equation(
    results: Results,
    name: str,
    measure: Any,
    formula: Callable[[Dyck], float],
    label: str,
    end: int,
) -> tuple[Exhibit, Any]:
    numbers = pd.DataFrame(
        {"p": float(sample.p), "words": sample.train_words, "equation": formula(sample.language)}
        | plotting.with_interval(name, estimate)
        for sample in grids.samples(results.plan)
        if (estimate := measure(results, sample))
    )
    figure, axes = plotting.canvas(height=3.4)
    grid = [Fraction(thousandths, 1000) for thousandths in range(1, end, 3)]
    axes.plot(list(map(float, grid)), [formula(Dyck(1, p)) for p in grid], color=GREY, label=label)
    sampled = f"{numbers['words'].iloc[0]:,} sampled words"
    plotting.series(axes, numbers["p"], numbers, name, 0, sampled, linestyle="none")
    axes.set_xticks(np.arange(9) / 16, ["0", *(f"{k}/16" for k in range(1, 9))])
    axes.set(xlabel="p", ylabel=name.replace("_", " "))
    return Exhibit(numbers, figure, note="Bars are 95% bootstrap intervals over words."), axes


def mean_length(results: Results) -> Exhibit:
    exhibit, axes = _equation(
        results, "mean_length", measures.mean_length, lambda d: d.mean_length, "Equation 4", 465
    )
    axes.legend()
    return exhibit


def true_perplexity(results: Results) -> Exhibit:
    exhibit, axes = _equation(
        results,
        "perplexity",
        measures.oracle_perplexity,
        lambda language: language.baseline_perplexity,
        "Equation 7, n = 1",
        500,
    )
    axes.plot([0, 0.5], [1, 2], color=plotting.colour(1), linestyle=":", label="1 + 2p")
    axes.legend()
    return exhibit


def _gap_rows(results: Results, planned: Iterable[DyckSettings]) -> pd.DataFrame:
    return pd.DataFrame(
        {"p": float(s.p), "n": s.n, "units": s.units, "bptt": s.bptt, "seeds": len(results[s])}
        | {"test_words": s.test_words, "baseline": s.language.baseline_perplexity}
        | {"oracle": (oracle := results[s][0].metrics["oracle_perplexity"])}
        | {"perplexity": oracle * (1 + gap.value)}
        | plotting.with_interval("gap_percent", gap, 100)
        for s in planned
        if (gap := measures.gap(results, s))
    )


def _perplexity_series(axes: Any, rows: pd.DataFrame, x: str, index: int, label: str) -> None:
    bounds = {end: rows["oracle"] * (1 + rows[end] / 100) for end in ("low", "high")}
    plotting.series(axes, rows[x], rows.assign(**bounds), "perplexity", index, label)
    axes.axhline(rows["baseline"].iloc[0], color=GREY, linewidth=0.9, label="Equation 7")
    axes.axhline(rows["oracle"].iloc[0], color=GREY, linewidth=0.9, linestyle=":", label="oracle")


def hidden_sizes(results: Results) -> Exhibit:
    numbers = _gap_rows(results, grids.hidden_sizes(results.plan))
    figure, panels = plotting.canvas(1, 3, height=3.2)
    for axes, p in zip(panels, (EASY, HARD), strict=False):
        if len(rows := numbers[numbers["p"] == float(p)]):
            _perplexity_series(axes, rows, "units", 0, "Elman, n = 1")
        axes.set_xscale("log", base=2)
        axes.set_xticks(results.scale.hidden_units, map(str, results.scale.hidden_units), size=7)
        axes.set(title=f"p = {sixteenths(p)}", xlabel="hidden units", ylabel="test perplexity")
    rows = numbers[numbers["units"] == DyckSettings.units].sort_values("p")
    plotting.series(panels[2], rows["p"] * 16, rows, "gap_percent", 0, "Elman, n = 1")
    panels[2].axhline(0, color=GREY, linewidth=0.9, linestyle=":")
    panels[2].set(title="64 units", xlabel="p, in sixteenths", ylabel=_GAP, xticks=range(1, 8))
    plotting.legend_above(figure, panels)
    return Exhibit(numbers, figure, note=_GAP_NOTE)


def bptt_lengths(results: Results) -> Exhibit:
    numbers = _gap_rows(results, grids.bptt_lengths(results.plan))
    figure, panels = plotting.canvas(2, 2, height=5.8, sharex=True)
    for (above, below), p in zip(panels.T, (EASY, HARD), strict=True):
        for n, rows in numbers[numbers["p"] == float(p)].groupby("n"):
            _perplexity_series(above, rows, "bptt", n - 1, f"n = {n}")
            plotting.series(below, rows["bptt"], rows, "gap_percent", n - 1, f"n = {n}")
        below.axhline(0, color=GREY, linewidth=0.9, linestyle=":")
        above.set(title=f"p = {sixteenths(p)}", ylabel="test perplexity")
        below.set(xlabel="RNNLM's bptt", ylabel=_GAP, xticks=(0, 1, 2, 4, 8, 12, 16))
    plotting.legend_above(figure, panels.ravel(), 7)
    return Exhibit(numbers, figure, note=_GAP_NOTE)


def _bin_name(bounds: pd.Interval) -> str:
    low = int(bounds.left) + 2  # lengths are even
    if bounds.right == np.inf:
        return f"{low}+"
    return str(low) if low == bounds.right else f"{low}–{int(bounds.right)}"


def accuracy_by_length(results: Results) -> Exhibit:
    figure, panels = plotting.canvas(2, height=5.8)
    numbers = []
    for axes, (column, title) in zip(panels, _LENGTHS.items(), strict=True):
        for index, network in enumerate(grids.NETWORKS):
            if not (runs := results[grids.run(results.plan, network)]):
                continue
            correct = pd.Series(np.mean([run.predictions["correct"] for run in runs], axis=0))
            bins = correct.groupby(pd.cut(runs[0].predictions[column], _LENGTH_BINS), observed=True)
            rows = pd.DataFrame(
                {
                    "network": network,
                    "by": column,
                    "lengths": _bin_name(bounds),
                    "words": len(words),
                }
                | {"accuracy": words.mean()}
                | dict(zip(("low", "high"), wilson(round(words.sum()), len(words)), strict=True))
                for bounds, words in bins
            )
            x = np.arange(len(rows)) + plotting.nudge(index, len(grids.NETWORKS))
            plotting.series(axes, x, rows, "accuracy", index, network)
            plotting.counted_ticks(axes, rows["lengths"], rows["words"])
            numbers.append(rows)
        axes.axhline(1 / 4, color=GREY, linewidth=0.9, label="a closing bracket at random")
        axes.set(xlabel=f"{title}, and test words", ylabel="last-bracket accuracy")
    plotting.legend_above(figure, panels, 5)
    note = "p = 6/16, n = 4. Bars are 95% Wilson intervals around the mean over seeds."
    return Exhibit(pd.concat(numbers), figure, note=note)


def length_histogram(results: Results) -> Exhibit:
    words = results[grids.run(results.plan, grids.ELMAN)][0].predictions
    counts = pd.DataFrame({f"words_of_this_{c}": words[c].value_counts() for c in _LENGTHS})
    numbers = counts.fillna(0).astype(int).sort_index().rename_axis("length").reset_index()
    figure, panels = plotting.canvas(1, 2, height=3, sharex=True, sharey=True)
    for index, (axes, (column, title)) in enumerate(zip(panels, _LENGTHS.items(), strict=True)):
        heights = numbers[f"words_of_this_{column}"]
        axes.bar(numbers["length"], heights, 2, color=plotting.colour(index))
        axes.set(xlabel=title, title=f"mean {words[column].mean():.2f}")
    plotting.log_counts(panels[0])
    panels[0].set_ylabel("test words (log scale)")
    return Exhibit(numbers, figure, note=f"{len(words):,} test words at p = 6/16, n = 4.")


def confusions(results: Results) -> Exhibit:
    settings = grids.run(results.plan, grids.ELMAN)
    symbols, first_closing = settings.language.symbols, settings.n + 1
    counts = np.zeros((settings.n, len(symbols)), int)
    for run in results[settings]:
        words = run.predictions
        np.add.at(counts, (words["last_bracket"] - first_closing, words["predicted"]), 1)
    totals = counts.sum(axis=1)
    shares = counts / np.maximum(totals, 1)[:, None]
    numbers = pd.DataFrame(
        {"true": symbols[first_closing + row], "predicted": symbols[column], "count": count}
        | {"share": shares[row, column]}
        | dict(zip(("low", "high"), wilson(count, max(totals[row], 1)), strict=True))
        for (row, column), count in np.ndenumerate(counts)
    )
    figure, axes = plotting.canvas(height=3.6)
    axes.imshow(np.log10(shares + 1e-4), cmap="Blues", vmin=-4, vmax=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        if count:
            ink = "white" if shares[row, column] > 0.04 else "black"
            text = f"{shares[row, column]:.4f}\n{count:,}"
            axes.text(column, row, text, ha="center", va="center", color=ink, size=8)
    axes.set_xticks(range(len(symbols)), symbols, size=11)
    axes.set_yticks(range(settings.n), symbols[first_closing:], size=11)
    axes.set(xlabel="predicted symbol", ylabel="true last bracket")
    axes.grid(False)
    note = (
        "Elman at p = 6/16, n = 4. A cell gives its share of the row and its count over all seeds; "
        "an empty one is zero. Shading is logarithmic, and the CSV has the intervals."
    )
    return Exhibit(numbers, figure, note=note)
