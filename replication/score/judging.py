"""Whether a classifier or a language model gets each item right. A tie is wrong."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, filterfalse
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from data_prep.corpora.readers.features import UNMARKED
from data_prep.items.item import Item, Text, minimal_pair
from replication.score import syntaxgym
from replication.score.scorer import Ids, Reading, Scorer

SAME_TEXT, SAME_IDS = "both sides are the same text", "both sides have the same ids"
NO_PAIR, NO_VERB = "no wrong form is given", "the sides do not differ in a verb's number"
NO_VALUE = "the model does not predict this value"
EMPTY_REGION = "the metric is asked of a region with no scored word"
UNKNOWN_WORDS = "the sides differ in words whose probability the model never learnt"
Verdict = dict[str, Any]


def judge_readings(item: Item, readings: Sequence[Reading]) -> Verdict:
    if item.formulas:
        return _by_formulas(item, readings)
    totals = [math.fsum(filterfalse(math.isnan, one.bits.tolist())) for one in readings]
    row: Verdict = {"good_surprisal": totals[0]}
    if not item.bad:
        return row | {"unscorable": NO_PAIR}
    row["bad_surprisal"] = totals[1]
    if readings[0].ids == readings[1].ids:
        return row | {"unscorable": SAME_TEXT if item.good.text == item.bad.text else SAME_IDS}
    if readings[0].unknown != readings[1].unknown:
        return row | {"unscorable": UNKNOWN_WORDS}
    wrong = float(expit((totals[0] - totals[1]) * np.log(2)))
    return row | {"correct": totals[0] < totals[1], "probability_wrong": wrong}


def _by_formulas(item: Item, readings: Sequence[Reading]) -> Verdict:
    read = {text.condition: one for text, one in zip(item.conditions, readings, strict=True)}
    compared = [pair for one in item.formulas if one.counts for pair in one.formula.pairs() or ()]
    if any(winner != loser and read[winner].ids == read[loser].ids for winner, loser in compared):
        return {"unscorable": SAME_IDS}
    if any(read[winner].unknown != read[loser].unknown for winner, loser in compared):
        return {"unscorable": UNKNOWN_WORDS}
    outcomes = [syntaxgym.holds(one, item.conditions, readings) for one in item.formulas]
    counting = [held for held, one in zip(outcomes, item.formulas, strict=True) if one.counts]
    if None in counting:
        return {"unscorable": EMPTY_REGION}
    each = {syntaxgym.column(at): held for at, held in enumerate(outcomes) if len(outcomes) > 1}
    return {"correct": all(counting)} | each


def collapsed(texts: Sequence[Text], ids: Sequence[Ids]) -> bool:
    """Check whether two conditions that differ are the same to the model."""
    both = combinations(zip(texts, ids, strict=True), 2)
    return any(a.text != b.text and first == second for (a, first), (b, second) in both)


def as_pairs(item: Item) -> list[Item]:
    """Turn an item into the pairs that a classifier is asked, or none if it cannot be asked."""
    if not item.formulas:
        return [item]
    texts, pairs = {text.condition: text.text for text in item.conditions}, []
    for formula in (one.formula for one in item.formulas if one.counts):
        if not (compared := formula.pairs()):
            return []
        pairs += [minimal_pair(item.place, item.group, texts[a], texts[b]) for a, b in compared]
    return pairs if all(pair.verb for pair in pairs) else []


def prefixes(pair: Item) -> list[Text]:
    sides = ((pair.classifier_text or pair.good, pair.verb), (pair.bad, pair.rival_verb))
    return [text.first(verb) for text, verb in sides if text and verb]


def classify(items: Sequence[Item], model: Scorer) -> Iterator[Verdict]:
    """Judge each item with a classifier.

    Where the subjects differ, the verb's number must be likelier after the right one.
    """
    asked = [
        [(pair, [model.tokens(text)[:2] for text in prefixes(pair)]) for pair in as_pairs(item)]
        for item in items
    ]
    logs = iter(model.classify([ids for own in asked for _, sides in own for ids, _ in sides]))
    for item, own in zip(items, asked, strict=True):
        rows = [_verdict(pair, sides, [next(logs) for _ in sides], model) for pair, sides in own]
        if not item.formulas:
            yield rows[0]
        elif failed := [row for row in rows or [{"unscorable": NO_VERB}] if "correct" not in row]:
            yield {"unscorable": failed[0]["unscorable"]}
        else:
            yield {"correct": all(row["correct"] for row in rows)}


def _verdict(
    pair: Item, sides: list[tuple[Ids, Sequence[str]]], logs: list[np.ndarray], model: Scorer
) -> Verdict:
    if pair.bad and pair.good.text == pair.bad.text:
        return {"unscorable": SAME_TEXT}
    if not sides:
        return {"unscorable": NO_VERB}
    row: Verdict = {"input": " ".join(prefixes(pair)[0].words), "label": pair.label}
    row |= {"predicted": model.values[int(logs[0].argmax())], "confidence": np.exp(logs[0].max())}
    row["read_as"] = " ".join(sides[0][1])
    if pair.rival_label:
        return row | _between_two(pair, sides, logs, model.values)
    if pair.label not in model.values:
        return row | {"unscorable": NO_VALUE if pair.label else NO_PAIR}
    right = model.values.index(pair.label)
    if len(sides) == 1:
        row["probability_wrong"] = 1 - np.exp(logs[0][right])
        return row | {"correct": logs[0][right] > np.delete(logs[0], right).max()}
    if sides[0][0] == sides[1][0]:
        return row | {"unscorable": SAME_IDS}
    return row | {"correct": logs[0][right] > logs[1][right]}


def _between_two(
    pair: Item,
    sides: list[tuple[Ids, Sequence[str]]],
    logs: list[np.ndarray],
    values: Sequence[str],
) -> Verdict:
    """Judge whether a classifier prefers a pair's right label.

    The label "plur _" stands for all of the model's plural classes, whatever their gender.
    """

    def classes(label: str) -> list[bool]:
        wanted = label.split()
        return [
            all(one in (UNMARKED, own) for one, own in zip(wanted, value.split(), strict=True))
            for value in values
        ]

    right, wrong = classes(pair.label), classes(pair.rival_label)
    if right == wrong or not (any(right) and any(wrong)):
        return {"unscorable": NO_VALUE}
    if len(sides) == 1:
        lead = float(logsumexp(logs[0][right]) - logsumexp(logs[0][wrong]))
        return {"correct": lead > 0, "probability_wrong": float(expit(-lead))}
    if sides[0][0] == sides[1][0]:
        return {"unscorable": SAME_IDS}
    return {"correct": logsumexp(logs[0][right]) > logsumexp(logs[1][right])}
