"""Whether a classifier or a language model gets each item right. A tie is wrong."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from data_prep.items.item import Item

Ids = tuple[int, ...]
SAME_TEXT, SAME_IDS = "both sides are the same text", "both sides have the same ids"
NO_PAIR, NO_VERB = "no wrong form is given", "the sides do not differ in a verb's number"
NO_VALUE = "the model does not predict this value"


class Reading(NamedTuple):
    ids: Ids
    bits: np.ndarray  # each word's surprisal

    @classmethod
    def of_all(
        cls,
        encoded: Sequence[Ids],
        start: int,
        predict: Callable[[Sequence[Ids]], Iterable[tuple[Ids, np.ndarray]]],
    ) -> list["Reading"]:
        """`predict` gives log-probabilities. Texts that differ in their last id share a pass."""
        served = defaultdict(set)
        for ids in encoded:
            served[(start, *ids[:-1])].add(ids)
        bits = {
            ids: logs[np.arange(len(ids)), list(ids)].astype(float) / -math.log(2)
            for inputs, logs in predict(list(served))
            for ids in served[inputs]
        }
        return [cls(ids, bits[ids]) for ids in encoded]


def batches_by_length(inputs: Sequence[Ids], tokens: int) -> Iterator[list[Ids]]:
    distinct = sorted(set(inputs), key=lambda ids: (len(ids), ids))
    total = sum(map(len, distinct))
    with tqdm(desc="scoring", total=total, leave=False, delay=2, disable=None) as bar:
        for length, group in groupby(distinct, len):
            alike, size = list(group), max(tokens // length, 1)
            for first in range(0, len(alike), size):
                yield (batch := alike[first : first + size])
                bar.update(len(batch) * length)


def compare_sides(items: Sequence[Item], readings: Sequence[Reading]) -> Iterator[dict[str, Any]]:
    """`readings` has each item's good side, and then its bad side if it has one."""
    remaining = iter(readings)
    for item in items:
        good = next(remaining)
        row: dict[str, Any] = {"good_surprisal": good.bits.sum()}
        if not item.bad:
            yield row | {"unscorable": NO_PAIR}
            continue
        bad = next(remaining)
        row["bad_surprisal"] = bad.bits.sum()
        if good.ids == bad.ids:
            yield row | {"unscorable": SAME_TEXT if item.good.text == item.bad.text else SAME_IDS}
        else:
            yield row | {"correct": row["good_surprisal"] < row["bad_surprisal"]}


def classify(items: Sequence[Item], model: Any) -> Iterator[dict[str, Any]]:
    """Where the subjects differ, the verb's number must be likelier after the right one."""
    prefixes = [
        [
            model.encode(text)[:verb]
            for text, verb in ((item.good, item.verb), (item.bad, item.rival_verb))
            if verb
        ]
        for item in items
    ]
    remaining = iter(model.classify([ids for own in prefixes for ids in own]))
    for item, own in zip(items, prefixes, strict=True):
        logs = [next(remaining) for _ in own]
        if item.bad and item.good.text == item.bad.text:
            yield {"unscorable": SAME_TEXT}
        elif not own:
            yield {"unscorable": NO_VERB}
        else:
            row = {"input": " ".join(item.good.words[: item.verb]), "label": item.label}
            row |= {
                "predicted": model.values[logs[0].argmax()],
                "confidence": np.exp(logs[0].max()),
            }
            yield row | _verdict(item.label, own, logs, model.values)


def _verdict(
    label: str, prefixes: list[Ids], logs: list[np.ndarray], values: Sequence[str]
) -> dict[str, Any]:
    if label not in values:
        return {"unscorable": NO_VALUE if label else NO_PAIR}
    right = values.index(label)
    if len(prefixes) == 1:
        return {"correct": logs[0][right] > np.delete(logs[0], right).max()}
    if prefixes[0] == prefixes[1]:
        return {"unscorable": SAME_IDS}
    return {"correct": logs[0][right] > logs[1][right]}
