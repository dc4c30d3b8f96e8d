"""A text cut by a tokenizer, with each token tied to the word that it begins in."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from data_prep.errors import Unreadable
from data_prep.items.item import Text
from data_prep.items.markup import in_notation, without_markup
from data_prep.text.notation import NATURAL, Notation

Encoded = tuple[Any, Any, Any, Any]  # a text's tokens: their ids, names, spans and words
Encode = Callable[[list[str]], Iterable[Encoded]]
MOST_KEPT, _AT_ONCE = 20_000, 1000  # texts


class Pieces(NamedTuple):
    text: Text  # as the tokenizer was given it
    ids: tuple[int, ...]
    names: list[str]
    spans: Sequence[Sequence[int]]  # where each token starts and ends in that text
    owners: list[int]  # the word in which each token begins
    joined: list[bool]  # for each word, whether a token of an earlier one reaches into it
    own_words: list[int | None]  # the tokenizer's word for each token

    def between_spaces(self) -> list[int]:
        """Number each token by the whitespace-separated chunk that holds it, from 1."""
        return list(map(self.text.places_between_spaces().__getitem__, self.owners))


class Cutter:
    """Tokenizes texts, and remembers the result, since scoring asks for it several times."""

    def __init__(self, encode: Encode, notation: Notation = NATURAL) -> None:
        self.encode, self.notation = encode, notation
        self._known = OrderedDict[tuple[str, int], Pieces]()

    def __call__(self, text: Text) -> Pieces:
        if (key := _key(text)) not in self._known:
            self.prepare([text])
        self._known.move_to_end(key)
        return self._known[key]

    def prepare(self, texts: Sequence[Text]) -> None:
        """Tokenize texts that are about to be asked for. A tokenizer uses all cores on a batch."""
        new = [text for text in texts[:MOST_KEPT] if _key(text) not in self._known]
        for first in range(0, len(new), _AT_ONCE):
            given = new[first : first + _AT_ONCE]
            respelt = [in_notation(without_markup(text), self.notation) for text in given]
            encoded = self.encode([text.text for text in respelt])
            for one, text, tokens in zip(given, respelt, encoded, strict=True):
                if len(self._known) >= MOST_KEPT:  # a model may be held for a long time
                    self._known.popitem(last=False)
                self._known[_key(one)] = _tied_to_words(one, text, tokens)


def _key(text: Text) -> tuple[str, int]:
    return text.text, len(text.words)


def _tied_to_words(given: Text, text: Text, tokens: Encoded) -> Pieces:
    ids, names, spans, own_words = tokens
    if not ids:
        raise Unreadable(given, "the model's tokenizer makes no token of it")
    starts, ends = zip(*text.spans(), strict=True)
    owners = [bisect_right(ends, start, hi=len(ends) - 1) for start, _ in spans]
    reach = [0] * len(starts)  # for each word, where its last token ends; 0 if it has none
    for owner, (_, end) in zip(owners, spans, strict=True):
        reach[owner] = max(reach[owner], end, 1)
    before = accumulate(reach, max, initial=0)
    joined = [
        not own or far > start for own, far, start in zip(reach, before, starts, strict=False)
    ]
    joined[0] = False
    return Pieces(text, tuple(ids), names, spans, owners, joined, own_words)
