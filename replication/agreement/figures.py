"""Drawing the agreement paper's figures."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replication import plotting
from replication.agreement.measures import accuracy
from replication.agreement.settings import AgreementSettings
from replication.experiment import Exhibit
from replication.intervals import wilson
from replication.results import Results

FEWEST_DRAWN = 10  # test cases; fewer give an interval that spans the axis
ALWAYS_DRAWN = 3  # attractors, since the claims speak of these
BASELINES = {"majority": ("training majority", "x", ":"), "last_noun": ("last noun", "+", "--")}


class Curve(NamedTuple):
    settings: AgreementSettings
    method: str | None = None  # of a language model


def _curve_rows(label: str, runs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    scores = [run["by_attractors"] for run in runs]
    rows = []
    for seeds in zip(*scores, strict=True):
        n, correct = seeds[0]["n"], float(np.mean([score["correct"] for score in seeds]))
        low, high = wilson(round(correct), n)
        rows.append(
            {"series": label, "attractors": seeds[0]["attractors"], "cases": n, "seeds": len(runs)}
            | {"accuracy": 100 * correct / n, "low": 100 * low, "high": 100 * high}
            | {name: 100 * value for name, value in seeds[0]["baselines"].items()}
        )
    return rows


def accuracy_by_attractors(results: Results, curves: Mapping[str, Curve]) -> Exhibit:
    return draw_by_attractors(
        {
            label: [run.metrics[method] if method else run.metrics for run in results[settings]]
            for label, (settings, method) in curves.items()
        }
    )


def draw_by_attractors(curves: Mapping[str, Sequence[dict[str, Any]]]) -> Exhibit:
    """A curve is a score for each seed."""
    numbers = pd.DataFrame(
        row for label, runs in curves.items() for row in _curve_rows(label, runs)
    )
    drawn = numbers[(numbers["cases"] >= FEWEST_DRAWN) | (numbers["attractors"] <= ALWAYS_DRAWN)]
    buckets = drawn.drop_duplicates("attractors")
    places = np.arange(len(buckets))
    figure, (models, baselines) = plotting.canvas(2, height=5, sharex=True, height_ratios=(3.2, 1))
    for index, label in enumerate(curves):
        if len(rows := drawn[drawn["series"] == label]):
            x = places + plotting.nudge(index, len(curves))
            plotting.series(models, x, rows, "accuracy", index, label)
    for name, (label, marker, line) in BASELINES.items():
        baselines.plot(
            places, buckets[name], color=plotting.GREY, marker=marker, ls=line, label=label
        )
    models.set_ylabel("accuracy, %")
    baselines.set(ylabel="baselines, %", ylim=(-5, 105), xlabel="attractors, and test cases")
    plotting.counted_ticks(baselines, buckets["attractors"], buckets["cases"])
    plotting.legend_above(figure, (models, baselines), 3 if max(map(len, curves)) < 36 else 2)
    note = "Bars are 95% Wilson intervals around the mean over seeds."
    if len(drawn) < len(numbers):
        note += f" Higher counts with under {FEWEST_DRAWN} cases are in the CSV only."
    if missing := [label for label, runs in curves.items() if not runs]:
        note += f" Not run: {'; '.join(missing)}."
    return Exhibit(numbers, figure, note=note)


def cases_by_attractors(results: Results) -> Exhibit:
    run = results[results.plan.classifier()][0]
    groups = run.predictions.groupby("attractors")["plural"]
    numbers = pd.DataFrame({"cases": groups.size(), "plural": groups.sum()}).reset_index()
    figure, axes = plotting.canvas(height=3.2)
    bars = axes.bar(numbers["attractors"], numbers["cases"], color=plotting.colour(0))
    axes.bar_label(bars, fmt="{:,.0f}", fontsize=8)
    plotting.log_counts(axes)
    axes.set(xlabel="attractors", ylabel="test cases (log scale)", xticks=numbers["attractors"])
    singular = 1 - run.predictions["plural"].mean()
    note = f"{singular:.1%} of the {len(run.predictions):,} test cases are singular (paper: 73%)."
    return Exhibit(numbers, figure, note=note)


def cnn_layers(results: Results) -> Exhibit:
    layers = results[results.plan.classifier(model="cnn")][0].metrics["layers"]
    numbers = pd.DataFrame(
        {"layer": layer["type"], "output": " × ".join(map(str, layer["shape"]))}
        | {"details": _details(layer), "parameters": layer["parameters"]}
        for layer in layers
    )
    figure, axes = plotting.canvas(height=4.4)
    axes.set(xlim=(0, 1), ylim=(len(layers) - 0.5, -1.3))
    axes.axis("off")
    columns = {"layer": 0.17, "details": 0.5, "output": 0.76, "parameters": 0.93}
    for heading, x in columns.items():
        axes.text(x, -0.9, heading, ha="center", va="center", weight="bold")
    for y, row in enumerate(numbers.to_dict("records")):
        fill = "#cfe6f5" if row["parameters"] else "#f0f0f0"
        axes.barh(y, 0.26, 0.56, 0.04, color=fill, edgecolor=plotting.GREY)
        for name, x in columns.items():
            text = f"{row[name]:,}" if name == "parameters" else row[name]
            axes.text(x, y, text, ha="center", va="center")
        if y:
            arrow = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (0.17, y - 0.28), (0.17, y - 0.72), arrowprops=arrow)
    return Exhibit(numbers, figure, note="Drawn from the trained model's own layers.")


def _details(layer: dict[str, Any]) -> str:
    if layer["type"] == "Conv1D":
        return (
            f"{layer['filters']} filters, width {layer['kernel_size'][0]}, "
            f"dilation {layer['dilation_rate'][0]}, {layer['activation']}"
        )
    return f"rate {layer['rate']}" if "rate" in layer else layer.get("activation", "")


def vocabulary_by_share(results: Results, grid: Mapping[str, list[AgreementSettings]]) -> Exhibit:
    numbers = pd.DataFrame(
        {"series": label, "share": settings.train_share, "test_sentences": estimate.items}
        | {"training_cases": results[settings][0].metrics["training_examples"]}
        | plotting.with_interval("accuracy", estimate, 100)
        for label, row in grid.items()
        for settings in row
        if (estimate := accuracy(results, settings))
    )
    figure, axes = plotting.canvas()
    for index, (label, rows) in enumerate(numbers.groupby("series", sort=False)):
        x = rows["share"] + 12 * plotting.nudge(index, len(grid))
        plotting.series(axes, x, rows, "accuracy", index, str(label))
    shares = numbers.drop_duplicates("share")
    ticks = [f"{row.share}%\n{row.training_cases:,}" for row in shares.itertuples()]
    axes.set_xticks(shares["share"], ticks)
    axes.set(xlabel="training share, and cases", ylabel="accuracy with an attractor or more, %")
    plotting.legend_above(figure, [axes])
    return Exhibit(numbers, figure, note="Bars are 95% intervals over sentences and seeds.")
