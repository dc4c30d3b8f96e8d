"""A model's results on some items: their table, summary and files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from data_prep.agreement.cases import UNKNOWN
from data_prep.files import replacing
from data_prep.items.item import Item
from replication.commands import percent_interval
from replication.intervals import proportion
from replication.runs import write_json
from replication.score import judging

FORMAT_VERSION = 1
_FORMULA = re.compile(r"\s*[=+@-](?![\d.,]*$).*[\w(]", re.S)


class Scores:
    def __init__(self, model: Any, items: Sequence[Item]) -> None:
        self.model, self.surprisals = model, None
        texts = [side for item in items for side in (item.good, item.bad) if side]
        if model.is_language_model:
            readings = model.read(texts)
            rows = judging.compare_sides(items, readings)
            self.surprisals = pd.DataFrame(
                [
                    (sentence, position, word, bits)
                    for sentence, (text, reading) in enumerate(zip(texts, readings, strict=True), 1)
                    for position, (word, bits) in enumerate(
                        zip(text.words, reading.bits, strict=True), 1
                    )
                ],
                columns=["sentence_id", "token_id", "token", "surprisal"],
            )
        else:
            rows = judging.classify(items, model)
            texts = [
                item.good._replace(words=item.good.words[:verb], tags=item.good.tags[:verb])
                for item in items
                if (verb := item.verb)
            ]
        self.words = model.handling(texts)
        self.table = pd.DataFrame(
            described | row for described, row in zip(self._describe(items), rows, strict=True)
        ).astype({"correct": "boolean"})

    def _describe(self, items: Sequence[Item]) -> Iterator[dict[str, Any]]:
        sentence = 1
        for item in items:
            row = {"place": item.place, "group": item.group, "good": item.good.text}
            row |= {"bad": item.bad.text if item.bad else "", "unscorable": ""}
            numbers = {"attractors": item.attractors, "correct": None}
            yield row | numbers | ({"sentence_id": sentence} if self.surprisals is not None else {})
            sentence += 1 + bool(item.bad)

    def summary(self) -> dict[str, Any]:
        scored = self.table[self.table["unscorable"] == ""]
        reasons = self.table["unscorable"][self.table["unscorable"] != ""]

        def by(column: str, rows: pd.DataFrame, sort: bool) -> list[dict[str, Any]]:
            groups = rows["correct"].groupby(rows[column], sort=sort)
            return [{column: key} | proportion(correct) for key, correct in groups]

        overall = proportion(scored["correct"]) if len(scored) else {"n": 0, "accuracy": None}
        return {"model": self.model.name, **overall} | {
            "unscorable": len(reasons),
            "unscorable_by_reason": reasons.value_counts().to_dict(),
            "by_group": by("group", scored, False),
            "by_attractors": by("attractors", scored[scored["attractors"] != UNKNOWN], True),
            "words": self.words,
            "words_outside_vocabulary": sum(list(self.words.values())[1:]),
        }

    def write(self, folder: Path, summary: dict[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        attractors = self.table["attractors"].astype("Int64").replace(UNKNOWN, pd.NA)
        _write_table(self.table.assign(attractors=attractors), folder / "items.csv", ",")
        if self.surprisals is not None:
            _write_table(self.surprisals, folder / "surprisals.tsv", "\t")
        write_json(folder / "summary.json", {"format_version": FORMAT_VERSION} | summary)

    def item_lines(self) -> Iterator[str]:
        for row in self.table.to_dict("records"):
            verdict = {True: "right", False: "wrong"}.get(row["correct"], "")
            if self.surprisals is not None:
                words = self.surprisals[self.surprisals["sentence_id"] == row["sentence_id"]]
                shown = " ".join(f"{w.token} ({w.surprisal:.1f})" for w in words.itertuples())
                shown += f" = {row['good_surprisal']:.1f} bits"
                shown += f", against {row['bad_surprisal']:.1f}" if row["bad"] else ""
            elif isinstance(row.get("input"), str):
                shown = f"{row['input']} ... {row['predicted']} ({row['confidence']:.1%})"
            else:
                shown = row["good"]
            reason = row["unscorable"] if row["bad"] else ""
            yield ": ".join(filter(None, (shown, verdict or reason)))


def summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    rows = [("all", summary)] if summary["n"] else []
    rows += [(row["group"], row) for row in summary["by_group"] if len(summary["by_group"]) > 1]
    rows += [(f"attractors: {row['attractors']}", row) for row in summary["by_attractors"]]
    width = max((len(name) for name, _ in rows), default=0)
    if rows:
        yield f"{'':{width}} {'items':>9} {'accuracy %':>11} {'95% interval':>15}"
    for name, row in rows:
        accuracy, interval = 100 * row["accuracy"], percent_interval(row)
        yield f"{name:{width}} {row['n']:>9,} {accuracy:>11.1f} {interval:>15}"
    for reason, count in summary["unscorable_by_reason"].items():
        yield f"unscorable, and left out of the accuracy: {count:,} where {reason}"
    yield "words: " + "; ".join(f"{count:,} {how}" for how, count in summary["words"].items())


def _write_table(table: pd.DataFrame, path: Path, separator: str) -> None:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    safe = table.map(
        lambda cell: f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
    )
    with replacing(path) as file:
        safe.astype(table.dtypes).to_csv(file, sep=separator, index=False, float_format="%.6f")
