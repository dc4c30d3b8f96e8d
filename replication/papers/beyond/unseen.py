"""Does a language model learn agreement in a construction where it never saw an attractor?

studies/unseen-constructions.toml trains and scores these runs.
"""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from replication.analysis import plotting, suites
from replication.analysis.comparison import Comparison, matches
from replication.analysis.curves import curves_display
from replication.analysis.experiment import Display, Experiment
from replication.analysis.results import Results
from replication.analysis.wording import counted, listed, points
from replication.lm.settings import TextModelSettings
from replication.runs import suite_scores
from replication.runs.run import Run

CONSTRUCTIONS = {"prepositional": "prepositional phrases", "relative": "relative clauses"}
SUITES = {  # BLiMP's names, in the order of the constructions
    "distractor_agreement_relational_noun": "attractor in a prepositional phrase",
    "distractor_agreement_relative_clause": "attractor in a relative clause",
    "regular_plural_subject_verb_agreement_1": "no attractor",
}
_MODEL: dict[str, Any] = {"layers": 1, "units": 160, "sampled": 512}
_MODEL |= {"max_epochs": 1, "keep_checkpoints": 8}
_WHOLE = {"without": "none", "without_random_like": "none"}
_WHOLE_NAME = "the whole text"


def named_runs(corpus: str) -> dict[TextModelSettings, str]:
    whole = TextModelSettings(corpus=corpus, **_MODEL)
    names = {whole: _WHOLE_NAME}
    for name in CONSTRUCTIONS:
        names[replace(whole, without=name)] = f"without {name}"
        names[replace(whole, without_random_like=name)] = f"control of {name}"
    return names


@lru_cache(32)  # each selection of runs asks again
def _on_every_suite(run: Run) -> pd.DataFrame | None:
    table = suite_scores.load(run.folder)
    if table is None or not set(SUITES) <= set(table["suite"].unique()):
        return None
    return table[table["suite"].isin(SUITES)]


def _answers(results: Results, corpus: str) -> suites.Answers:
    """Load the study's answers, if every setting has runs that answered the same pairs."""
    groups = [results[settings] for settings in named_runs(corpus)]
    answers = {}
    for run in (run for group in groups for run in group):
        if (table := _on_every_suite(run)) is None:
            return {}
        answers[run] = table
    is_paired = len({frozenset(table["pairs"].unique()) for table in answers.values()}) == 1
    return answers if all(groups) and is_paired else {}


def _on_the_largest_text(results: Results) -> suites.Answers:
    def search() -> suites.Answers:
        runs = (own[0] for s, own in results.groups.items() if isinstance(s, TextModelSettings))
        words = {run.settings.corpus: run.record["corpus"]["words"] for run in runs}
        found = (_answers(results, one) for one in sorted(words, key=lambda one: -words[one]))
        return next(filter(None, found), {})

    return results.once(__name__, search)


def _found(results: Results) -> list[TextModelSettings]:
    runs = list(_on_the_largest_text(results))
    return list(named_runs(runs[0].settings.corpus)) if runs else []


def _source(results: Results) -> str:
    run = next(iter(_on_the_largest_text(results)))
    made = f"{run.settings.describe()}, one pass over {run.record['corpus']['name']}"
    return f"{made}; {results.basis(_found(results))}; scored on BLiMP (Warstadt et al. 2020)"


def _effects(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """Yield each filter's effect against its control, with the study's own corrected p-values."""
    tests = {
        (one["run"], one["baseline"], one["suite"]): one
        for one in comparison.difference_records
        if one["measure"] == "accuracy"
    }
    wholes = {one.part["suite"]: one for one in comparison.measured if matches(one.task, _WHOLE)}
    for filtered, control in comparison.with_controls():
        suite, metrics = filtered.part["suite"], filtered.runs[0].metrics
        sides = {"whole_text": wholes[suite], "control": control, "filtered": filtered}
        test = tests[comparison.label(filtered), comparison.label(control), suite]
        low, high = test["interval"]
        yield (
            {"without": filtered.settings["without"], "suite": suite, "pairs": filtered.n}
            | {"words_left_out": metrics["left_out_words"] / metrics["words_before_leaving_out"]}
            | {name: 100 * one.estimates["accuracy"].value for name, one in sides.items()}
            | {"difference": 100 * test["difference"], "low": 100 * low, "high": 100 * high}
            | {"p_adjusted": test["p_adjusted"], "significant": test["significant"]}
        )


def _sentences(numbers: pd.DataFrame) -> Iterator[str]:
    whole = numbers.groupby("suite", sort=False)["whole_text"].first()
    levels = (f"{whole[suite]:.1f}% with {_with_article(SUITES[suite])}" for suite in SUITES)
    yield f"Trained on the whole text, the models get {listed(levels)}."
    if (whole[[suite for suite in SUITES if suite.startswith("distractor")]] < 50).all():
        yield "So they mostly follow the nearest noun already, and a filter has little to take."
    rows = numbers.set_index(["without", "suite"])
    for (name, place), suite in zip(CONSTRUCTIONS.items(), SUITES, strict=False):
        row: Any = rows.loc[name, suite]
        low, high, change = (points(row[key], 1) for key in ("low", "high", "difference"))
        yield (
            f"Leaving out attractors in {place} removes {row.words_left_out:.1%} of the words. "
            f"Accuracy on such pairs is then {row.filtered:.1f}%, against the control's "
            f"{row.control:.1f}%: {change} points ({low} to {high})."
        )
    real = [
        f"without {row.without}, with {_with_article(SUITES[row.suite])}"
        for _, row in numbers[numbers["significant"]].iterrows()
    ]
    yield "After Holm's correction for all the study's differences, " + (
        f"these stand: {'; '.join(real)}." if real else "any of those drawn may be chance."
    )


def _with_article(pairs: str) -> str:
    return pairs if pairs.startswith("no ") else f"an {pairs}"


def _draw(numbers: pd.DataFrame) -> Any:
    figure, (levels, changes) = plotting.canvas(1, 2, 3.6, sharey=True)
    places = numbers["suite"].map(list(SUITES).index)
    for index, (name, own) in enumerate(numbers.groupby("without", sort=False)):
        y, colour = places[own.index] + 0.3 * index - 0.15, plotting.colour(index + 1)
        mark: dict[str, Any] = {"color": colour, "marker": "os"[index], "linestyle": ""}
        levels.hlines(y, own["filtered"], own["control"], colour, linewidth=0.8)
        levels.plot(own["filtered"], y, label=f"without {name}", **mark)
        levels.plot(own["control"], y, label=f"control of {name}", mfc="white", **mark)
        bars = np.abs(own[["low", "high"]].T - own["difference"])
        changes.errorbar(own["difference"], y, xerr=bars, capsize=2, **mark)
    levels.plot(numbers["whole_text"], places, "k|", markersize=9, label=_WHOLE_NAME)
    levels.axvline(50, color=plotting.GREY, linewidth=0.6)
    changes.axvline(0, color=plotting.GREY, linewidth=0.6)
    levels.set_yticks(range(len(SUITES)), [textwrap.fill(one, 20) for one in SUITES.values()])
    levels.set(xlabel="accuracy, %", xlim=(0, 100), ylim=(len(SUITES) - 0.5, -0.5))
    changes.set_xlabel("filtered minus control, points")
    plotting.legend_above(figure, [levels], 2)
    return figure


def _show(results: Results) -> Display:
    answers = _on_the_largest_text(results)
    measured = suites.on_suites(answers)
    numbers = pd.DataFrame(_effects(Comparison(measured, _WHOLE)))
    note = (
        "Each row is a file of BLiMP's minimal pairs, where chance is 50%. A filtered model never "
        "read a sentence in which the parser found an attractor in that construction. Its control "
        "lacks as many words, in random sentences. Bars are 95% intervals over pairs and seeds, "
        "and are not corrected."
    )
    if seen := max(one.left_out for one in measured):
        note += f" We leave out {counted(seen, 'pair')} that the models may have trained on."
    if any("unscorable" in one.estimates for one in measured):
        note += " Some pairs cannot be scored, and count as wrong."
    finding = " ".join(_sentences(numbers))
    return Display(numbers, _draw(numbers), finding=finding, note=note, source=_source(results))


def _show_curves(results: Results) -> Display:
    answers, names = _on_the_largest_text(results), named_runs(_found(results)[0].corpus)
    labels = {run: names[run.group] for run in answers}
    rows = pd.DataFrame(suites.at_checkpoints(answers, labels))
    display = curves_display(rows.assign(suite=rows["suite"].map(SUITES)))
    whole = rows[rows["run"] == _WHOLE_NAME].groupby(["suite", "seed"])["accuracy"]
    gains = (whole.last() - whole.first()).groupby("suite").mean()
    trends = (
        f"{'rises' if gains[suite] > 0 else 'falls'} with {_with_article(pairs)}"
        for suite, pairs in SUITES.items()
    )
    finding = f"As models read the whole text, their accuracy {listed(trends)}."
    return replace(display, finding=finding, source=_source(results))


EXPERIMENTS = [
    Experiment(
        name,
        title,
        lambda plan: [],
        show,
        found=_found,
        command="python -m replication.study studies/unseen-constructions.toml",
    )
    for name, title, show in (
        ("agreement-unseen", "Attractors in a construction that was never seen", _show),
        ("agreement-unseen-curves", "The same models during training", _show_curves),
    )
]
