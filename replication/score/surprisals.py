"""A language model's surprisals as a tidy table, and their means in each condition and region."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from data_prep.items.formats.sentences import AFTER, BEFORE, CRITICAL
from data_prep.items.item import Item, Text
from replication.analysis import plotting
from replication.analysis.contrasts import mean_effect
from replication.analysis.experiment import Display
from replication.score.scorer import Reading

MOST_PANELS = 6
_MOST_REGIONS = 300  # a longer text's words are not averaged by position
_TEXTS_AT_ONCE = 5000
_IN_SENTENCE = ("sentence_number", "position_in_sentence")
_ADDED = ["surprisal", "entropy", *_IN_SENTENCE]
Columns = dict[str, list[Any]]


def beside(ours: dict[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """Merge a user's columns with ours, putting "file_" before a name that clashes."""
    return ours | {f"file_{k}" if k in ours or k in _OURS else k: v for k, v in theirs.items()}


_OURS = {"good_surprisal", "bad_surprisal", "input", "label", "predicted", "confidence"}
_OURS |= {"read_as", "probability_wrong", "sentence_id", "region"}
_KEYS = ("sentence_id", "token_id", "token", "word_id", "region", "group")


def item_name(item: Item) -> str:
    """Return the name that a row shares with the other conditions of its item."""
    return item.name or item.place


def _units(text: Text) -> list[int]:
    """Number each word by its chunk between spaces or the edges of regions, from 1."""
    if not text.regions:
        return text.places_between_spaces()
    edges = set(accumulate(words for _, words in text.regions))
    spaced = [0, *text.places_between_spaces()]
    starts = (a != b or at in edges for at, (a, b) in enumerate(pairwise(spaced)))
    return list(accumulate(map(int, starts)))


def _sentence_places(text: Text, units: Sequence[int]) -> list[tuple[int, int]]:
    """Return each word's sentence, and the place in that of its unit, both from 1."""
    places: list[tuple[int, int]] = []
    for number, sentence in enumerate(text.sentences(), 1):
        own = units[len(places) : len(places) + len(sentence.words)]
        places += [(number, unit - own[0] + 1) for unit in own]
    return places


def _word_columns(text: Text, reading: Reading, between_spaces: bool) -> tuple[list[int], Columns]:
    """Return each row's first word, and the rows. Words that share a token share a row."""
    units, bits = _units(text), reading.bits.tolist()
    ids = units if between_spaces else range(1, len(units) + 1)
    firsts, tokens, read_as = list(range(len(units))), list(text.words), list(reading.read_as)
    if between_spaces or any(reading.joined):
        firsts = [
            at for at in firsts if not (at and (reading.joined[at] or ids[at] == ids[at - 1]))
        ]
        spans, rows = text.spans(), list(pairwise([*firsts, len(units)]))
        tokens = [text.text[spans[first][0] : spans[end - 1][1]] for first, end in rows]
        bits = [sum(bits[first:end]) for first, end in rows]
        read_as = [" ".join(filter(None, read_as[first:end])) for first, end in rows]
    columns: Columns = {
        "token_id": [ids[at] for at in firsts],
        "token": tokens,
        "surprisal": bits,
        "word_id": [units[at] for at in firsts],
        "read_as": read_as,
    }
    if text.regions:
        regions = [name for name, words in text.regions for _ in range(words)]
        columns["region"] = [regions[at] for at in firsts]
    if reading.entropy is not None:
        places = _sentence_places(text, ids)
        columns["entropy"] = [reading.entropy[at] for at in firsts]
        for name, side in zip(_IN_SENTENCE, (0, 1), strict=True):
            columns[name] = [places[at][side] for at in firsts]
    return firsts, columns


def _columns_of_each_text(
    items: Sequence[Item], readings: Sequence[Sequence[Reading]]
) -> Iterator[Columns]:
    sentence = 0
    for item, own in zip(items, readings, strict=True):
        for text, reading in zip(item.texts, own, strict=True):
            firsts, columns = _word_columns(text, reading, bool(item.conditions))
            sentence, count = sentence + 1, len(firsts)
            columns = {"sentence_id": [sentence] * count} | columns
            if item.conditions:
                columns |= {"group": [item.group] * count, "condition": [text.condition] * count}
            theirs = {name: [cell] * count for name, cell in item.columns.items()}
            for name in item.word_columns[0] if item.word_columns else ():
                theirs[name] = [item.word_columns[at][name] for at in firsts]
            yield beside(columns, theirs)


def word_table(items: Sequence[Item], readings: Sequence[Sequence[Reading]]) -> pd.DataFrame:
    """Make a table with a row for each word of every text."""
    texts, parts = _columns_of_each_text(items, readings), []
    while some := list(islice(texts, _TEXTS_AT_ONCE)):  # lists take several times a table's memory
        part = {
            name: [cell for own in some for cell in own.get(name) or [np.nan] * len(own["token"])]
            for name in dict.fromkeys(chain.from_iterable(some))
        }
        parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


def input_rows(items: Sequence[Item], readings: Sequence[Sequence[Reading]]) -> pd.DataFrame:
    """Give back each row of the tables of words or regions, with what the model made of it."""
    rows, files = [], dict[str, int]()
    for item, (reading, *_) in zip(items, readings, strict=True):
        sizes = [size for _, size in item.good.regions]
        starts = [0, *accumulate(sizes)]
        numbers = [region for region, size in enumerate(sizes) for _ in range(size)]
        places = _sentence_places(item.good, numbers) if item.input_rows else []
        for order, region, cells in item.input_rows:
            first, ours = starts[region], dict[str, Any]()
            if sizes[region] and reading.entropy is not None:
                ours["surprisal"] = reading.bits[first : first + sizes[region]].sum()
                ours["entropy"] = reading.entropy[first]
                ours |= zip(_IN_SENTENCE, places[first], strict=True)
            theirs = {f"file_{k}" if k in _ADDED else k: cell for k, cell in cells.items()}
            rows.append(((files.setdefault(item.group, len(files)), order), theirs | ours))
    table = pd.DataFrame(row for _, row in sorted(rows, key=lambda row: row[0]))
    for name in table.columns.difference(_ADDED):
        numbers_or_text = pd.to_numeric(table[name].replace("", np.nan), errors="coerce")
        if (numbers_or_text.notna() == (table[name] != "")).all():
            table[name] = numbers_or_text
    return table.astype(dict.fromkeys(_IN_SENTENCE, "Int64"))


def for_joining(items: Sequence[Item], words: pd.DataFrame) -> pd.DataFrame:
    """Restore the user's own keys to a table of words, so that it joins to theirs.

    Otherwise a join on the user's `word_id` or `sentence_id` would meet our count in its place.
    """
    if not all(item.word_columns for item in items):
        return words.copy(deep=False)
    theirs = {name for item in items for name in (*item.columns, *item.word_columns[0])}
    keys = [name for name in _KEYS if name in theirs and f"file_{name}" in words]
    table = words.rename(columns={k: f"our_{k}" for k in keys} | {f"file_{k}": k for k in keys})
    for name in theirs.intersection(table) - {"surprisal"}:
        if table[name].map(str).str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
            table[name] = table[name].astype("int64")
    return table


def _mean(values: pd.Series) -> dict[str, Any]:
    found = mean_effect(values.to_numpy()[None])
    return {"n": found["n"], "surprisal": found["mean"], "interval": found["interval"]}


def by_condition(items: Sequence[Item], words: pd.DataFrame) -> list[dict[str, Any]]:
    """Average surprisal by condition and region. Without regions, each word's position is one."""
    owners = [(item, text) for item in items for text in item.texts]
    words = words[[bool(owners[at - 1][0].conditions) for at in words["sentence_id"]]]
    if words.empty:
        return []
    regions = words["region"] if "region" in words else words["word_id"]
    table = words[["group", "condition", "sentence_id", "surprisal"]].assign(
        region=regions.fillna(words["word_id"]).astype(str),
        item=[item_name(owners[at - 1][0]) for at in words["sentence_id"]],
    )

    def over_items(rows: pd.DataFrame) -> dict[str, Any]:
        sentences = rows.groupby(["item", "sentence_id"])["surprisal"].sum()
        return _mean(sentences.groupby("item").mean())

    return [
        {"group": group, "condition": condition, **over_items(rows)}
        | {
            "by_region": [
                {"region": region, **over_items(own)}
                for region, own in rows.dropna().groupby("region", sort=False)
            ]
            if rows["region"].nunique() <= _MOST_REGIONS
            else []
        }
        for (group, condition), rows in table.groupby(["group", "condition"], sort=False)
    ]


def condition_figure(conditions: list[dict[str, Any]], items: Sequence[Item]) -> Display:
    numbers = pd.DataFrame(
        {"group": row["group"], "condition": row["condition"], "region": part["region"]}
        | {"items": part["n"], "surprisal": part["surprisal"]}
        | dict(zip(("low", "high"), part["interval"] or [part["surprisal"]] * 2, strict=True))
        for row in conditions
        for part in row["by_region"]
    )
    regions: dict[str, list[str]] = defaultdict(list)
    for item in items:
        regions[item.group] += (name for text in item.conditions for name, _ in text.regions)
    return region_figure(
        numbers, regions, "Each point is a mean over items, with its 95% interval."
    )


def _stretches(order: Sequence[str]) -> list[list[str]]:
    """Give the long regions around a critical word their own axes, or they would dwarf it."""
    if CRITICAL not in order:
        return [list(order)]
    words = [name for name in order if name not in (BEFORE, AFTER)]
    return [own for own in ([BEFORE] * (BEFORE in order), words, [AFTER] * (AFTER in order)) if own]


def region_figure(
    numbers: pd.DataFrame,
    regions: Mapping[str, Sequence[str]],
    note: str,
    factors: str = "condition",
) -> Display:
    """Draw each condition's surprisal by region, or by word position where there are no regions."""
    groups = list(numbers.groupby("group", sort=False))[:MOST_PANELS]
    figure = plotting.blank(0.6 + 3.5 * len(groups))
    strips = figure.subfigures(len(groups), squeeze=False)[:, 0]
    for strip, (group, rows) in zip(strips, groups, strict=True):
        named, present = list(dict.fromkeys(regions[group])), set(rows["region"])
        order = [name for name in named if name in present] if named else sorted(present, key=int)
        stretches, series = _stretches(order), rows.groupby("condition", sort=False)
        widths = list(map(len, stretches))
        (panels,) = strip.subplots(1, len(stretches), width_ratios=widths, squeeze=False)
        for axes, stretch in zip(panels, stretches, strict=True):
            for index, (condition, own) in enumerate(series):
                own = own[own["region"].isin(stretch)]
                own = own.assign(x=own["region"].map(stretch.index)).sort_values("x")
                x = own["x"] + plotting.nudge(index, len(series))
                plotting.series(axes, x, own, "surprisal", index, str(condition) or "all")
            tilt = {"rotation": 30, "ha": "right"} if named else {}
            axes.set_xticks(range(len(stretch)), stretch, **tilt)
            axes.set_xlim(-0.5, len(stretch) - 0.5)
        middle = panels[np.argmax(widths)]
        middle.set_xlabel("region" if named else "word")
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2, "fontsize": 8}
        middle.legend(title=textwrap.fill(f"{group}, by {factors}", 56), **above)
        panels[0].set_ylabel("surprisal, bits")
    note += f" Only the first {MOST_PANELS} are drawn." * (numbers["group"].nunique() > len(groups))
    return Display(numbers, figure, note=note)
