"""A test item: a right sentence, perhaps a wrong one, and perhaps where its verb is."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from data_prep.agreement import inflection
from data_prep.agreement.cases import UNKNOWN
from data_prep.errors import InputError

MAX_WORDS = 300
_WORD = re.compile(
    r"\w+?(?=n['’]t\b)|n['’]t\b|['’](?:s|re|ve|m|ll|d)\b|\d+(?:[.,]\d+)+|\w+|\S", re.I
)
_SPACE_BEFORE = re.compile(r" (?=(?:[.,;:!?%)]|n['’]t|['’](?:s|re|ve|m|ll|d))(?: |$))|(?<=\() ")
_DETERMINERS = frozenset(
    re.findall(
        r"\S+",
        "the a an this that these those some any no every each all both most many few several "
        "my your his her its our their 's of",
    )
)


class Text(NamedTuple):
    """Each word is a part of `text`, in order."""

    text: str
    words: Sequence[str]
    tags: Sequence[str] = ()

    @classmethod
    def typed(cls, text: str) -> "Text":
        """Cut as the Penn Treebank cuts it: hasn't is has and n't."""
        text = " ".join(unicodedata.normalize("NFC", text).split())
        return cls(text, _WORD.findall(text))

    @classmethod
    def of(cls, words: Sequence[str], tags: Sequence[str] = ()) -> "Text":
        return cls(_SPACE_BEFORE.sub("", " ".join(words)), words, tags)


class Item(NamedTuple):
    place: str  # file and line, or corpus and case
    group: str
    good: Text
    bad: Text | None = None
    verb: int | None = None  # its place in `good`: a classifier reads the words before it
    label: str = ""
    rival_verb: int | None = None  # its place in `bad`, if it is the subject that differs
    attractors: int = UNKNOWN


def checked(item: Item) -> Item:
    for side in filter(None, (item.good, item.bad)):
        if not 1 <= len(side.words) <= MAX_WORDS:
            found = len(side.words)
            raise InputError(f"{item.place}: expected 1 to {MAX_WORDS} words, found {found:,}")
    return item


def minimal_pair(place: str, group: str, good: str, bad: str, is_verb: bool = False) -> Item:
    """If the two first differ in a verb's number, a classifier can be asked as well."""
    sides = Text.typed(good), Text.typed(bad)
    item = checked(Item(place, group, *sides))
    right, wrong = ([word.lower() for word in side.words] for side in sides)
    at = next((i for i, (a, b) in enumerate(zip(right, wrong, strict=False)) if a != b), 0)
    if not at:
        return item
    label = inflection.number_of(right[at])
    singular, plural = (right[at], wrong[at]) if label == "sing" else (wrong[at], right[at])
    if singular in inflection.PLURAL_OF and plural in inflection.SINGULAR_OF:  # "is" and "were" too
        return item._replace(verb=at, label=label)
    if plural != inflection.plural_form(singular) and singular != inflection.singular_form(plural):
        return item
    # "dogs" and "dog" are a verb's forms too, but not after "the" or "old".
    if not is_verb and (right[at - 1] in _DETERMINERS or inflection.is_adjective(right[at - 1])):
        return item
    return item._replace(verb=at, label=label)
