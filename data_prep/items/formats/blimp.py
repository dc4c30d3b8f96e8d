"""BLiMP (Warstadt et al. 2020): a JSON object to a line."""

import json
from collections.abc import Iterator
from typing import Any

from data_prep.agreement.inflection import number_of
from data_prep.errors import InputError
from data_prep.items.item import Item, Text, minimal_pair
from data_prep.items.source import Source

PHENOMENON = "phenomenon"
_AS_IN_THE_PAPER = {"s-selection": "argument_structure"}  # it has 12 phenomena, and the files 13


def recognises(source: Source) -> bool:
    return source.suffix == ".jsonl" or "".join(source.start[:1]).lstrip().startswith('{"')


def read(source: Source) -> Iterator[Item]:
    for number, line in source.lines():
        if not line.strip():
            continue
        place = f"{source.path}:{number}"
        try:
            row = {key.lower(): value for key, value in json.loads(line).items()}
            good, bad = row["sentence_good"].strip(), row["sentence_bad"].strip()
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise InputError(
                f"{place}: expected one JSON object with the texts sentence_good and sentence_bad"
            ) from None
        term = str(row.get("linguistics_term", ""))
        is_agreement = term == "subject_verb_agreement"
        item = minimal_pair(place, str(row.get("uid", source.name)), good, bad, is_agreement)
        if term:
            item = item._replace(columns={PHENOMENON: _AS_IN_THE_PAPER.get(term, term)})
        if term and not is_agreement:
            item = item._replace(verb=None, label="")
        yield _with_two_subjects(item, row) if is_agreement and "two_prefix_word" in row else item


def _with_two_subjects(item: Item, row: dict[str, Any]) -> Item:
    verb, rival = (
        len(Text.typed(str(row.get(f"two_prefix_prefix_{side}", ""))).words)
        for side in ("good", "bad")
    )
    if not (0 < verb < len(item.good.words) and rival):
        return item._replace(verb=None, label="")
    return item._replace(
        verb=verb, rival_verb=rival, label=number_of(item.good.words[verb].lower())
    )
