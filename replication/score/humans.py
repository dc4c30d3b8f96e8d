"""A model's agreement errors beside people's, on the same preambles."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from data_prep.items.design import MOST_LEVELS
from data_prep.items.formats.responses import OTHER_NUMBER
from data_prep.items.item import Item
from replication.analysis import plotting
from replication.analysis.contrasts import mean_effect
from replication.analysis.estimates import ratio
from replication.analysis.experiment import Display
from replication.analysis.intervals import binomial_interval
from replication.runs.command import table

_GRADED = "model's probability of an error, %"
_DRAWN = (
    ("people's errors", "human_error_rate", "human"),
    ("the model's errors", "model_error_rate", "model"),
    ("its probability of the wrong form", "model_probability_wrong", "model_probability"),
)


class _Answers(NamedTuple):
    """People's counts of errors and their conditions, each with a row for each of the file's."""

    counts: pd.DataFrame
    conditions: pd.DataFrame


def _answers(items: Sequence[Item], table: pd.DataFrame) -> _Answers:
    has_several_files = len({item.group for item in items if item.responses}) > 1
    counts, conditions = [], []
    for number, (item, verdict) in enumerate(zip(items, table.to_dict("records"), strict=True)):
        for row in item.responses:
            if row.trials and not verdict["unscorable"]:
                counts.append(
                    {"item": f"{item.group}\t{row.item}", "preamble": number}
                    | {"trials": row.trials, "errors": row.errors, "wrong": not verdict["correct"]}
                    | {"probability_wrong": verdict["probability_wrong"]}
                )
                conditions.append({"file": item.group} if has_several_files else {})
                conditions[-1] |= row.columns
    # A column that only one of the files has is empty for the others.
    return _Answers(pd.DataFrame(counts), pd.DataFrame(conditions).fillna(""))


def _over_items(errors: pd.Series, trials: pd.Series | int, items: pd.Series) -> list[float]:
    """Return an error rate's 95% interval over items, whose trials are not independent."""
    above, below = np.broadcast_arrays(errors.to_numpy(float), trials)
    low, high = ratio(above, below, pd.factorize(items)[0], None).interval
    # Items that happen to be alike cannot make it surer than independent trials would.
    least_low, least_high = binomial_interval(int(above.sum()), int(below.sum()))
    return [max(min(low, least_low), 0.0), min(max(high, least_high), 1.0)]


def _rates(rows: pd.DataFrame) -> dict[str, Any]:
    preambles, trials = rows.drop_duplicates("preamble"), int(rows["trials"].sum())
    graded = mean_effect(preambles.groupby("item")["probability_wrong"].mean().to_numpy()[None])
    return {
        "items": len(preambles),
        "trials": trials,
        "human_error_rate": float(rows["errors"].sum() / trials),
        "human_interval": _over_items(rows["errors"], rows["trials"], rows["item"]),
        "model_error_rate": float(preambles["wrong"].mean()),
        "model_interval": _over_items(preambles["wrong"], 1, preambles["item"]),
        "model_probability_wrong": graded["mean"],
        "model_probability_interval": np.clip(graded["interval"] or [0, 1], 0, 1).tolist(),
    }


def _correlation(rows: pd.DataFrame) -> dict[str, Any]:
    """Correlate people's error rate with the model's probability of the wrong number."""
    preambles = rows.groupby("preamble").agg(
        {"errors": "sum", "trials": "sum", "probability_wrong": "first", "item": "first"}
    )
    people, model = preambles["errors"] / preambles["trials"], preambles["probability_wrong"]
    if len(preambles) < 4 or people.nunique() < 2 or model.nunique() < 2:
        return dict.fromkeys(("correlation", "correlation_interval", "correlation_ceiling"))
    r = float(np.clip(people.corr(model), -1 + 1e-12, 1 - 1e-12))
    # Fisher's interval takes the preambles for independent. Resampled items may only widen it.
    error = max(1 / np.sqrt(len(people) - 3), _resampled_error(people, model, preambles["item"]))
    return {
        "correlation": r,
        "correlation_interval": np.tanh(np.arctanh(r) + error * ndtri([0.025, 0.975])).tolist(),
        "correlation_ceiling": _ceiling(people, preambles["trials"]),
    }


def _resampled_error(people: pd.Series, model: pd.Series, items: pd.Series) -> float:
    """Estimate the standard error of Fisher's z, by drawing items with all their preambles."""
    codes, names = pd.factorize(items)
    draws = np.random.default_rng(0).multinomial(len(names), [1 / len(names)] * len(names), 1000)
    both = np.stack([people, model])
    with np.errstate(all="ignore"):  # a draw of few items may have no spread
        spreads = np.array([np.cov(both, fweights=counts[codes], ddof=0) for counts in draws])
        r = spreads[:, 0, 1] / np.sqrt(spreads[:, 0, 0] * spreads[:, 1, 1])
    usable = r[np.abs(r) < 1 - 1e-9]
    return float(np.arctanh(usable).std()) if len(usable) else 0.0


def _ceiling(rates: pd.Series, trials: pd.Series) -> float | None:
    """Estimate the highest correlation that these noisy rates allow: the root of their reliability.

    That is the share of their variance which is not the chance of so few trials. It is what split
    halves estimate, with Spearman and Brown's correction, but needs only the counts.
    """
    if (trials < 2).any():
        return None
    chance = (rates * (1 - rates) / (trials - 1)).mean()
    return float(np.sqrt(max(1 - chance / rates.var(), 0)))


def _by(rows: pd.DataFrame, conditions: pd.DataFrame) -> list[dict[str, Any]]:
    groups = conditions.groupby(list(conditions))
    return [
        dict(zip(conditions, key, strict=True)) | _rates(rows.loc[own.index]) for key, own in groups
    ]


def against_humans(items: Sequence[Item], table: pd.DataFrame) -> dict[str, Any] | None:
    rows, conditions = _answers(items, table)
    if rows.empty:
        return None
    columns = [name for name in conditions if conditions[name].nunique() <= MOST_LEVELS]
    misled = conditions
    if "attractor" in conditions:
        misled = misled[misled["attractor"] == misled["subject"].map(OTHER_NUMBER)]
    singular = misled[misled["subject"] == "singular"].filter(["construction"])
    return (
        _rates(rows)
        | _correlation(rows)
        | {"columns": columns, "by_condition": _by(rows, conditions[columns])}
        | {"by_subject": _by(rows, misled[["subject"]])}
        | {"by_construction": [] if singular.empty else _by(rows, singular)}
    )


def lines(result: dict[str, Any]) -> Iterator[str]:
    columns, rows = result["columns"], result["by_condition"]
    yield from table(
        {", ".join(columns): ", ".join(str(row[column]) for column in columns)}
        | {"errors: people %": f"{100 * row['human_error_rate']:.1f}"}
        | {"model %": f"{100 * row['model_error_rate']:.1f}"}
        | {_GRADED: f"{100 * row['model_probability_wrong']:.1f}"}
        for row in rows
    ).splitlines()
    if (r := result["correlation"]) is not None:
        low, high = result["correlation_interval"]
        yield (
            f"Over {result['items']} preambles, people's error rate correlates with the model's "
            f"probability of the wrong verb at r = {r:.2f} ({low:.2f} to {high:.2f})."
        )
        if (ceiling := result["correlation_ceiling"]) is None:
            yield "Its ceiling is unknown, since some preambles have only one trial."
        else:
            yield f"People's own reliability puts its ceiling at about {ceiling:.2f}."
    for column, where in (("subject", "By subject"), ("construction", "With a singular subject")):
        for who, key in (
            ("people err on", "human_error_rate"),
            ("the model errs on", "model_error_rate"),
            ("the wrong form has a probability of", "model_probability_wrong"),
        ):
            if parts := [f"{row[key]:.1%} ({row[column]})" for row in result[f"by_{column}"]]:
                misled = ", past an attractor" * ("attractor" in columns)
                yield f"{where}{misled}, {who} {' and '.join(parts)}."


def figure(result: dict[str, Any]) -> Display:
    rows = result["by_condition"]
    figure, axes = plotting.canvas(height=1.4 + 0.33 * len(rows))
    y = np.arange(len(rows))
    for index, (who, key, stem) in enumerate(_DRAWN):
        rate = 100 * np.array([row[key] for row in rows])
        bars = np.abs(100 * np.array([row[f"{stem}_interval"] for row in rows]).T - rate)
        look = {"fmt": "os^"[index], "color": plotting.colour(index), "markersize": 4}
        axes.errorbar(rate, y + 0.24 * (index - 1), xerr=bars, elinewidth=0.8, label=who, **look)
    axes.set_yticks(y, [", ".join(str(row[c]) for c in result["columns"]) for row in rows], size=8)
    axes.set(xlabel="%", ylabel=", ".join(result["columns"]), ylim=(len(rows) - 0.4, -0.6))
    plotting.legend_above(figure, [axes])
    numbers = pd.DataFrame(rows)
    for *_, who in _DRAWN:
        numbers[[f"{who}_low", f"{who}_high"]] = numbers.pop(f"{who}_interval").tolist()
    note = "Bars are 95% intervals over items."
    return Display(numbers, figure, note=note)
