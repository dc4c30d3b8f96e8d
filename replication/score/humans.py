"""A model's agreement errors beside people's, on the same preambles."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from data_prep.items.item import Item
from replication.analysis import plotting
from replication.analysis.experiment import Display
from replication.analysis.intervals import wilson

_NOT_CONDITIONS = ("item", "item_id", "item_number", "trials", "correct")
_MOST_LEVELS = 8  # a column with more values names items, not conditions
_COUNTS = ["preamble", "trials", "errors", "wrong", "probability_wrong"]


def _responses(items: Sequence[Item], table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {name: cell for name, cell in row.items() if name not in _NOT_CONDITIONS}
        | {"preamble": number, "trials": int(row["trials"])}
        | {"errors": int(row["trials"]) - int(row["correct"]), "wrong": not verdict["correct"]}
        | {"probability_wrong": verdict["probability_wrong"]}
        for number, (item, verdict) in enumerate(zip(items, table.to_dict("records"), strict=True))
        for row in item.responses
        if not verdict["unscorable"] and int(row["trials"])
    )


def _rates(rows: pd.DataFrame) -> dict[str, Any]:
    wrong, trials = rows.drop_duplicates("preamble")["wrong"], int(rows["trials"].sum())
    return {
        "items": len(wrong),
        "trials": trials,
        "human_error_rate": float(rows["errors"].sum() / trials),
        "human_interval": wilson(int(rows["errors"].sum()), trials),
        "model_error_rate": float(wrong.mean()),
        "model_interval": wilson(int(wrong.sum()), len(wrong)),
    }


def _correlation(rows: pd.DataFrame) -> dict[str, Any]:
    """Pearson's, of people's error rate with the model's probability of the wrong number."""
    items = rows.groupby("preamble").agg(
        {"errors": "sum", "trials": "sum", "probability_wrong": "first"}
    )
    people, model = items["errors"] / items["trials"], items["probability_wrong"]
    if len(items) < 4 or people.nunique() < 2 or model.nunique() < 2:
        return {"correlation": None, "correlation_interval": None}
    r = float(np.clip(people.corr(model), -1 + 1e-12, 1 - 1e-12))
    ends = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / np.sqrt(len(items) - 3))
    return {"correlation": r, "correlation_interval": ends.tolist()}


def _by(rows: pd.DataFrame, columns: list[str]) -> list[dict[str, Any]]:
    groups = rows.groupby(columns, dropna=False)
    return [dict(zip(columns, key, strict=True)) | _rates(own) for key, own in groups]


def against_humans(items: Sequence[Item], table: pd.DataFrame) -> dict[str, Any] | None:
    if (rows := _responses(items, table)).empty:
        return None
    columns = [c for c in rows if c not in _COUNTS and rows[c].nunique() <= _MOST_LEVELS]
    misled = rows[rows["subject"] != rows["attractor"]] if "attractor" in rows else rows
    singular = misled[misled["subject"] == "singular"]
    return (
        _rates(rows)
        | _correlation(rows)
        | {"columns": columns, "by_condition": _by(rows, columns)}
        | {"by_subject": _by(misled, ["subject"])}
        | {"by_construction": _by(singular, ["construction"]) if "construction" in rows else []}
    )


def lines(result: dict[str, Any]) -> Iterator[str]:
    columns, rows = result["columns"], result["by_condition"]
    names = [", ".join(str(row[column]) for column in columns) for row in rows]
    width = max(map(len, [*names, heading := ", ".join(columns)]))
    yield f"{heading:{width}} {'errors: people %':>17} {'model %':>8}"
    for name, row in zip(names, rows, strict=True):
        people, model = 100 * row["human_error_rate"], 100 * row["model_error_rate"]
        yield f"{name:{width}} {people:>17.1f} {model:>8.1f}"
    if (r := result["correlation"]) is not None:
        low, high = result["correlation_interval"]
        yield (
            f"Over {result['items']} preambles, people's error rate correlates with the model's "
            f"probability of the wrong verb at r = {r:.2f} ({low:.2f} to {high:.2f})."
        )
    for column, where in (("subject", "By subject"), ("construction", "With a singular subject")):
        for who, key in (
            ("people err", "human_error_rate"),
            ("the model errs", "model_error_rate"),
        ):
            if parts := [f"{row[key]:.1%} ({row[column]})" for row in result[f"by_{column}"]]:
                misled = ", past an attractor" * ("attractor" in columns)
                yield f"{where}{misled}, {who} on {' and '.join(parts)}."


def figure(result: dict[str, Any]) -> Display:
    rows = result["by_condition"]
    figure, axes = plotting.canvas(height=1.4 + 0.27 * len(rows))
    y = np.arange(len(rows))
    for index, (who, key) in enumerate((("people", "human"), ("the model", "model"))):
        rate = 100 * np.array([row[f"{key}_error_rate"] for row in rows])
        bars = np.abs(100 * np.array([row[f"{key}_interval"] for row in rows]).T - rate)
        look = {"fmt": "os"[index], "color": plotting.colour(index), "markersize": 4}
        axes.errorbar(rate, y + 0.3 * index - 0.15, xerr=bars, elinewidth=0.8, label=who, **look)
    axes.set_yticks(y, [", ".join(str(row[c]) for c in result["columns"]) for row in rows], size=8)
    axes.set(xlabel="errors, %", ylabel=", ".join(result["columns"]), ylim=(len(rows) - 0.4, -0.6))
    plotting.legend_above(figure, [axes])
    numbers = pd.DataFrame(rows)
    for who in ("human", "model"):
        numbers[[f"{who}_low", f"{who}_high"]] = numbers.pop(f"{who}_interval").tolist()
    note = "Bars are 95% intervals: over trials for people, and over preambles for the model."
    return Display(numbers, figure, note=note)
