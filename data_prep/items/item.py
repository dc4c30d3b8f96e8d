"""A test item: a sentence, perhaps others to compare it with, and perhaps where its verb is."""

import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from data_prep.corpora.cases import UNKNOWN
from data_prep.errors import InputError
from data_prep.items.formula import Prediction
from data_prep.items.verbs import find_verb
from data_prep.text.sentences import split_sentences
from data_prep.text.words import corpus_word, cut_into_words, joined, run_together

MAX_WORDS = 100_000
Lines = Iterable[tuple[int, str]]


class Text(NamedTuple):
    """A sentence or a story, with its words. Each word is a part of `text`, in order."""

    text: str
    words: Sequence[str]
    tags: Sequence[str] = ()
    condition: str = ""
    regions: Sequence[tuple[str, int]] = ()  # each one's name, and its count of words

    @classmethod
    def typed(cls, text: str) -> "Text":
        text = " ".join(unicodedata.normalize("NFC", text).split())
        return cls(text, [*map(sys.intern, cut_into_words(text))])  # a suite repeats its words

    @classmethod
    def of(cls, words: Sequence[str], tags: Sequence[str] = ()) -> "Text":
        return cls(joined(words, tags), words, tags)

    @classmethod
    def in_regions(cls, regions: Mapping[str, str], condition: str) -> "Text":
        return cls.in_parts(regions.items(), condition)

    @classmethod
    def in_parts(
        cls, regions: Iterable[tuple[str, str]], condition: str, all_spaced: bool = False
    ) -> "Text":
        """Join named regions as running text. With `all_spaced`, a comma gets a space too."""
        parts = [(name, cls.typed(content)) for name, content in regions]
        text = run_together((part.text for _, part in parts), all_spaced)
        words = [word for _, part in parts for word in part.words]
        return cls(text, words, (), condition, [(name, len(part.words)) for name, part in parts])

    def spans(self) -> list[tuple[int, int]]:
        """Return where each word starts and ends in the text."""
        found, end = [], 0
        for word in self.words:
            start = self.text.index(word, end)
            found.append((start, end := start + len(word)))
        return found

    def places_between_spaces(self) -> list[int]:
        """Number each word by the whitespace-separated chunk that holds it, from 1."""
        starts = (start for start, _ in self.spans())
        return list(accumulate(int(not at or self.text[at - 1] == " ") for at in starts))

    def sentences(self) -> list["Text"]:
        """Cut it where its sentences end. A treebank's own sentence stays whole."""
        if self.tags or len(parts := split_sentences(self.text)) < 2:
            return [self]
        spans, at = self.spans(), 0
        firsts: list[int] = []
        for part in parts:
            at = self.text.index(part, at)
            firsts.append(bisect_left(spans, (at, 0)) if firsts else 0)
            at += len(part)
        return [
            Text(self.text[spans[first][0] : spans[end - 1][1]], self.words[first:end])
            for first, end in pairwise(sorted({*firsts, len(spans)}))
        ]

    def first(self, words: int) -> "Text":
        end = self.spans()[words - 1][1]
        return Text(self.text[:end], self.words[:words], self.tags[:words])


class Response(NamedTuple):
    """One row of a table of people's answers."""

    item: str
    trials: int
    errors: int
    columns: Mapping[str, str]  # the others, such as the subject's number
    factors: Mapping[str, str]


class InputRow(NamedTuple):
    order: int  # in its file
    region: int  # which of the text's regions it holds
    cells: Mapping[str, str]


class Item(NamedTuple):
    place: str  # file and line, or corpus and case
    group: str
    good: Text
    bad: Text | None = None
    verb: int | None = None  # its place in `good`: a classifier reads the words before it
    label: str = ""
    rival_verb: int | None = None  # its place in `bad`, if it is the subject that differs
    attractors: int = UNKNOWN
    columns: Mapping[str, str] = {}  # the file's own, which are kept in the results
    conditions: Sequence[Text] = ()  # of a factorial item; the first is `good`
    formulas: Sequence[Prediction] = ()  # over those conditions
    responses: Sequence[Response] = ()  # people's: the rows that have this preamble
    unnatural: str = ""  # how its text falls short of natural text
    name: str = ""  # what it shares with the rows that hold its other conditions
    factors: Mapping[str, str] = {}  # its level of each
    experiment: str = ""  # names the items that share one design
    word_columns: Sequence[Mapping[str, str]] = ()  # the file's own, for each word of `good`
    input_rows: Sequence[InputRow] = ()  # of a table with a word or region to a row
    differs_at_verb: bool = False  # its file says that the first word that differs is a verb
    rival_label: str = ""  # that of `bad`, where `label` gives only some of a model's features
    classifier_text: Text | None = None  # `good` in a treebank's words, if `verb` counts those
    origin: str = ""  # what it was made from, such as a sentence that gave other items too
    is_nonce: bool = False  # whether it is a senseless twin of its origin

    @property
    def unit(self) -> str:
        """What was drawn independently. An interval resamples these, each with all its items."""
        return self.origin or (f"{self.experiment}\t{self.name}" if self.name else self.place)

    @property
    def texts(self) -> Sequence[Text]:
        return self.conditions or [side for side in (self.good, self.bad) if side]


def checked(item: Item) -> Item:
    for side in item.texts:
        if not 1 <= len(side.words) <= MAX_WORDS:
            found = len(side.words)
            raise InputError(f"{item.place}: expected 1 to {MAX_WORDS:,} words, found {found:,}")
    return item


def plain_pair(place: str, group: str, good: str, bad: str) -> Item:
    """Make an item of a good and a bad sentence, which only a language model can be asked."""
    return checked(Item(place, group, Text.typed(good), Text.typed(bad)))


def minimal_pair(place: str, group: str, good: str, bad: str, is_verb: bool = False) -> Item:
    """Make an item of a good and a bad sentence.

    If the two first differ in a verb's number or its subject's, a classifier can be asked.
    """
    item = plain_pair(place, group, good, bad)._replace(differs_at_verb=is_verb)
    right, wrong = (list(map(corpus_word, side.words)) for side in item.texts)
    if not (verb := find_verb(right, wrong, is_verb)):
        return item
    rival = verb.place if verb.follows_the_difference else None
    return item._replace(verb=verb.place, label=verb.number, rival_verb=rival)
