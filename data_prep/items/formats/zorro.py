"""Zorro (Huebner et al. 2021): two lines to a pair, the bad one first."""

import re
from collections.abc import Iterator

from data_prep.agreement.inflection import PLURAL_OF, SINGULAR_OF, number_of
from data_prep.cli import note
from data_prep.errors import InputError
from data_prep.items.item import Item, minimal_pair
from data_prep.items.source import Source

_ITS_NAMES = re.compile(
    r"(agreement_determiner_noun|agreement_subject_verb|anaphor_agreement|argument_structure"
    r"|binding|case|ellipsis|filler-gap|irregular|island-effects|local_attractor|npi_licensing"
    r"|quantifiers)-\w"
)
_FEWEST_PAIRS = 10  # by which a renamed file is told from a list of sentences


def recognises(source: Source) -> bool:
    lines = [line.split() for line in source.start[: 2 * _FEWEST_PAIRS]]
    pairs = list(zip(lines[::2], lines[1::2], strict=False))
    has_its_look = all(words[-1] in ".?" for words in lines) and all(
        2 * len(set(bad) & set(good)) >= len(set(good)) for bad, good in pairs
    )
    is_named = bool(_ITS_NAMES.match(source.name.lower()))
    return source.suffix == ".txt" and has_its_look and (is_named or len(pairs) == _FEWEST_PAIRS)


def read(source: Source) -> Iterator[Item]:
    if not _ITS_NAMES.match(source.name.lower()):
        note(f"{source.path}: read as Zorro, with the bad sentence of each pair first")
    lines = [(number, line) for number, line in source.lines() if line.strip()]
    if len(lines) % 2:
        raise InputError(f"{source.path}:{lines[-1][0]}: expected two lines to a pair")
    for (number, bad), (_, good) in zip(lines[::2], lines[1::2], strict=True):
        item = minimal_pair(f"{source.path}:{number}", source.name, good, bad)
        if source.name.lower().startswith("agreement_subject_verb") and item.verb is None:
            item = _with_two_subjects(item)
        yield item._replace(unnatural="Zorro has no capitals, and spaces before punctuation")


def _with_two_subjects(item: Item) -> Item:
    """The subject differs, and the verb is the last form of be, have or do, if that comes later."""
    good, bad = ([word.lower() for word in side.words] for side in item.texts)
    verbs = [at for at, word in enumerate(good) if word in PLURAL_OF or word in SINGULAR_OF]
    if not verbs or good[verbs[-1] :] != bad[verbs[-1] :]:
        return item
    return item._replace(verb=verbs[-1], rival_verb=verbs[-1], label=number_of(good[verbs[-1]]))
