"""Agreement beyond the paper: other networks, vocabularies of language models, and features."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from replication import plotting
from replication.agreement import figures
from replication.agreement.experiments import label
from replication.agreement.figures import Curve
from replication.agreement.measures import accuracy
from replication.agreement.scores import score
from replication.agreement.settings import CLASSIFIERS, AgreementSettings
from replication.encoders import ENCODERS, is_users
from replication.experiment import Exhibit, Experiment
from replication.results import Results
from replication.runs import Run
from replication.scales import Plan
from replication.settings import Settings
from replication.verdicts import difference


def _networks(plan: Plan) -> list[AgreementSettings]:
    """Two layers of 64 are the Transformer's size on Dyck too."""
    shapes: dict[str, Any] = {"transformer": {"layers": 2, "units": 64}}
    return [plan.classifier(model=name, **shapes.get(name, {})) for name in ("lstm", *ENCODERS)]


def _visitors(results: Results) -> list[Settings]:
    """Users' models and pretrained ones on these test cases, once the benchmark is there."""
    if not results[results.plan.classifier()]:
        return []
    max_test = results.plan.classifier().max_test
    return [
        s
        for s in results.settings()
        if getattr(s, "corpus", None) == results.plan.corpus
        and (
            (s.kind == "scored" and not max_test)
            or (s.kind == "agreement" and is_users(s.model) and s.max_test == max_test)
        )
    ]


def _name(s: Any, others: list[Any]) -> str:
    name = CLASSIFIERS.get(s.model, s.model)
    name += ", pretrained, verb-targeted" if s.kind == "scored" else f" {s.layers}×{s.units}"
    return name + f" ({s.hash[:6]})" * (sum(other.model == s.model for other in others) > 1)


def _difference(results: Results, sides: str, first: Any, second: Any, column: str) -> str:
    effect = difference(*(accuracy(results, s, column=column) for s in (first, second)))
    if not effect:
        return ""
    low, high = np.multiply(effect.interval, 100)
    return (
        f" On all test cases with an attractor, {sides} is {100 * effect.value:+.1f} points "
        f"[{low:+.1f}, {high:+.1f}]{', items only' * effect.items_only}."
    )


def _models(results: Results) -> Exhibit:
    planned: list[Any] = [*_networks(results.plan), *_visitors(results)]
    runs = {_name(s, planned): results[s] for s in planned}
    trained = [own[0] for own in runs.values() if own and own[0].settings.kind != "scored"]
    cases = trained[0].predictions
    for own in runs.values():
        if own and own[0].settings.kind == "scored":
            cases = cases[cases.index.isin(own[0].predictions["test_row"])]

    def on_those_cases(run: Run) -> dict[str, Any]:
        table = run.predictions
        correct = (table.set_index("test_row") if "test_row" in table else table)["correct"]
        return score(cases.assign(correct=correct))

    exhibit = figures.draw_by_attractors(
        {name: [on_those_cases(run) for run in own] for name, own in runs.items()}
    )
    if len(cases) < len(trained[0].predictions):
        exhibit.note += f" All are shown on the {len(cases):,} cases that every model was given."
    for s in (s for s in planned[1:] if s.kind != "scored"):
        sides = f"{_name(s, planned)} less the LSTM"
        exhibit.note += _difference(results, sides, s, planned[0], "correct")
    if any(s.kind == "scored" for s in planned):
        exhibit.note += (
            " A pretrained model reads the lower-cased text, was never told about number, and has "
            "other training data, which may overlap with these sentences."
        )
    return exhibit


def _vocabularies(plan: Plan) -> dict[str, Curve]:
    runs = [plan.small_language_model(size) for size in plan.scale.language_model_vocabularies]
    return {label(run, "vocab"): Curve(run, "verb_targeted") for run in runs}


def _vocabulary_figure(results: Results) -> Exhibit:
    curves = _vocabularies(results.plan)
    exhibit = figures.accuracy_by_attractors(results, curves)
    planned: list[Any] = [curve.settings for curve in curves.values()]
    s, *larger = planned
    exhibit.note += (
        f" Verb-targeted scores of {s.layers}×{s.units} LSTMs without dropout, in batches of "
        f"{s.batch_size} at a rate of {s.learning_rate}, for at most {s.max_epochs} epochs."
    )
    for settings in (one for one in planned if results[one]):
        share = results[settings][0].metrics["verb_targeted"]["real_pair_share"]
        exhibit.note += f" At {settings.vocab:,}, {share:.0%} of pairs are two real words."
    if any(run.metrics["epochs"] == s.max_epochs for one in planned for run in results[one]):
        exhibit.note += " Training reached that limit, so longer runs may answer otherwise."
    for settings in larger:
        sides = f"{s.vocab:,} words less {settings.vocab:,}"
        exhibit.note += _difference(results, sides, s, settings, "verb_targeted")
    return exhibit


def _feature_runs(results: Results) -> list[Settings]:
    return [
        s
        for s in results.settings()
        if (results[s][0].record["corpus"] or {}).get("features") and s.kind == "agreement"
    ]


def _features(results: Results) -> Exhibit:
    runs = [results[s][0] for s in _feature_runs(results)]
    numbers = pd.DataFrame(
        {"run": run.folder.name, "cases": run.metrics["n"], "values": len(run.metrics["values"])}
        | {"corpus": f"corpus {run.record['corpus']['name']}"}
        | {"training_cases": run.metrics["training_examples"]}
        | {"with_attractors": int((run.predictions["attractors"] > 0).sum())}
        | {"accuracy": 100 * run.metrics["accuracy"]}
        | dict(zip(("low", "high"), np.multiply(run.metrics["interval"], 100), strict=True))
        | {name: 100 * value for name, value in run.metrics["baselines"].items()}
        for run in runs
    )
    figure, axes = plotting.canvas(height=1.2 + 0.7 * len(runs))
    y = np.arange(len(runs))
    bars = np.abs(numbers[["low", "high"]].to_numpy().T - numbers["accuracy"].to_numpy())
    axes.errorbar(numbers["accuracy"], y, xerr=bars, fmt="o", capsize=2, label="classifier")
    for name, (text, marker, _) in figures.BASELINES.items():
        axes.plot(numbers[name], y, marker, color=plotting.GREY, label=text)
    labels = [
        f"{textwrap.fill(run.record['corpus']['name'], 62, max_lines=2)}\n"
        f"{_name(run.settings, [])}, {label(run.settings, 'vocab')}\n{row.training_cases:,} "
        f"training and {row.cases:,} test cases, {row.with_attractors:,} with attractors"
        for run, row in zip(runs, numbers.itertuples(), strict=True)
    ]
    axes.set_yticks(y, labels, fontsize=7.5)
    axes.set(xlabel="accuracy on all test cases, %", ylim=(len(runs) - 0.5, -0.5))
    plotting.legend_above(figure, [axes])
    note = (
        "Each run with --feature, at its own settings and first seed, with 95% Wilson intervals. "
        "Under about 400 test cases with attractors, a corpus supports no conclusion about them."
    )
    return Exhibit(numbers, figure, note=note, source="a corpus for each row; not a replication")


EXPERIMENTS = (
    Experiment(
        "agreement-models",
        "Other networks on the same cases",
        _networks,
        _models,
        found=_visitors,
    ),
    Experiment(
        "agreement-lm-vocabulary",
        "Does a small vocabulary help the language model?",
        lambda plan: [curve.settings for curve in _vocabularies(plan).values()],
        _vocabulary_figure,
    ),
    Experiment(
        "agreement-features",
        "Other languages and features",
        lambda plan: [],
        _features,
        found=_feature_runs,
        command="python -m replication.agreement --feature number gender --corpus TREEBANK",
    ),
)
