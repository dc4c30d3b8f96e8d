"""Dyck beyond the paper: harder languages, and words unlike the training words."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replication import plotting
from replication.dyck import measures
from replication.dyck.ranges import in_ranges
from replication.dyck.settings import MODELS, DyckSettings
from replication.encoders import ENCODERS
from replication.experiment import Exhibit, Experiment
from replication.intervals import wilson
from replication.results import Results
from replication.scales import Plan

NETWORKS = ("lstm", *ENCODERS)
LANGUAGES: dict[str, dict[str, Any]] = {
    "the paper's": {},
    "types 8:4:2:1": {"type_weights": "8,4,2,1"},
    "depth at most 4": {"max_depth": 4},
    "outermost distance\n9 to 21": {"min_distance": 9, "max_distance": 21},
}
SHORT, SHALLOW = {"train_max_length": 20}, {"train_max_depth": 3}


def _runs(plan: Plan, **language: Any) -> list[DyckSettings]:
    return [plan.whole_words(model, **language) for model in NETWORKS]


def _how(s: DyckSettings) -> str:
    return (
        f"n = 4, p = 6/16. Networks of {s.units} units, the Transformer with two layers, trained "
        f"on whole words by Adam for at most {s.epochs} epochs."
    )


def _closing(bound: dict[str, int], results: Results) -> Exhibit:
    planned, rows = _runs(results.plan, **bound), []
    for s in planned:
        for name in ("distance", "depth"):
            seeds = [in_ranges(run.metrics["closing"][f"by_{name}"], name) for run in results[s]]
            for ranges in zip(*seeds, strict=True):
                (span, n, _), correct = ranges[0], np.mean([right for *_, right in ranges])
                low, high = np.multiply(wilson(round(correct), n), 100)
                rows.append(
                    {"network": MODELS[s.model], "by": name, "range": f"[{span}]", "brackets": n}
                    | {"accuracy": 100 * correct / n, "low": low, "high": high}
                )
    numbers = pd.DataFrame(rows)
    figure, panels = plotting.canvas(2, height=5.6, sharey=True)
    for axes, (name, panel) in zip(panels, numbers.groupby("by", sort=False), strict=True):
        for index, s in enumerate(planned):
            if len(own := panel[panel["network"] == MODELS[s.model]]):
                x = np.arange(len(own)) + plotting.nudge(index, len(planned))
                plotting.series(axes, x, own, "accuracy", index, MODELS[s.model])
        ranges = panel.drop_duplicates("range")
        spans = ranges["range"].str.strip("[]")
        plotting.counted_ticks(axes, spans, ranges["brackets"])
        axes.axhline(100 / planned[0].n, color=plotting.GREY, ls=":", label="chance")
        if limit := bound.get({"distance": "train_max_length", "depth": "train_max_depth"}[name]):
            seen = sum(int(span.rstrip("+").partition("-")[0]) <= limit for span in spans)
            axes.axvspan(-0.5, seen - 0.5, color="#f0f0f0", zorder=0, label="seen in training")
        axes.set(xlabel=f"{name}, and closing brackets", ylabel="accuracy, %")
    plotting.legend_above(figure, panels, 5)
    note = (
        "Every closing bracket of the unbounded test words, chosen among the closing brackets. "
        f"{_how(planned[0])} Bars are 95% Wilson intervals, which take brackets as independent."
    )
    return Exhibit(numbers, figure, note=note)


def _harder(results: Results) -> Exhibit:
    numbers = pd.DataFrame(
        {"language": name.replace("\n", " "), "place": place, "network": MODELS[s.model]}
        | {key: results[s][0].metrics[key] for key in ("oracle_perplexity", "words")}
        | plotting.with_interval("gap", gap, 100)
        for place, (name, language) in enumerate(LANGUAGES.items())
        for s in _runs(results.plan, **language)
        if (gap := measures.gap(results, s))
    )
    figure, axes = plotting.canvas()
    for index, network in enumerate(MODELS[model] for model in NETWORKS):
        if len(own := numbers[numbers["network"] == network]):
            x = own["place"] + 2 * plotting.nudge(index, len(NETWORKS))
            plotting.series(axes, x, own, "gap", index, network, linestyle="")
    axes.axhline(0, color=plotting.GREY, ls=":", label="oracle")
    axes.set_xticks(range(len(LANGUAGES)), LANGUAGES)
    axes.set(ylabel="perplexity above the oracle's, %", xlim=(-0.5, len(LANGUAGES) - 0.5))
    plotting.legend_above(figure, [axes])
    note = f"{_how(_runs(results.plan)[0])} Bars are 95% intervals over test words and seeds."
    return Exhibit(numbers.drop(columns="place"), figure, note=note)


EXPERIMENTS = (
    Experiment(
        "dyck-longer",
        "Trained on words of at most 20 brackets",
        lambda plan: _runs(plan, **SHORT),
        partial(_closing, SHORT),
    ),
    Experiment(
        "dyck-deeper",
        "Trained to a depth of 3",
        lambda plan: _runs(plan, **SHALLOW),
        partial(_closing, SHALLOW),
    ),
    Experiment(
        "dyck-harder",
        "Harder languages",
        lambda plan: [s for language in LANGUAGES.values() for s in _runs(plan, **language)],
        _harder,
    ),
)
