"""From a tokenizer's tokens back to words, for pretrained models and for our own.

Where a token carries the space before it, the product over a word's tokens is only the chance that
the text goes on with those letters. So it is multiplied by the chance that a boundary follows, and
divided by the chance that one came before (Oh & Schuler 2024; Pimentel & Meister 2024).
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from data_prep.items.item import Text
from data_prep.items.markup import without_markup
from data_prep.items.pieces import Cutter, Pieces
from data_prep.text.sentences import END_SYMBOLS
from replication.loading.batches import Logs
from replication.loading.model import Model
from replication.score.scorer import CUT, Ids, Reading, Tokens

BOUNDARY, UNSPACED = 0, 1  # the columns of `token_classes`


def token_classes(size: int, spaced: Collection[int], ends: Collection[int]) -> np.ndarray:
    """Mark in [size, 2] the tokens that show a word has ended, and those with no space.

    `spaced` are the ids that begin a word, and `ends` those that end a text.
    """
    ids = np.arange(size)
    has_space = np.isin(ids, list(spaced))
    is_boundary = has_space | np.isin(ids, list(ends))
    return np.stack([is_boundary, ~has_space], axis=1).astype(np.float32)


def with_trailing_boundaries(
    logs: np.ndarray,
    class_logs: np.ndarray,
    words: Sequence[int] | np.ndarray,
    starts_with_space: bool,
) -> np.ndarray:
    """Correct tokens' log-probabilities so that a word's tokens add up to the word's.

    `logs` [tokens] are the model's own, and `words` [tokens] says which word each token is in.
    `class_logs` [tokens + 1, 2] is log(next-token probabilities @ token_classes), before each token
    and after the last. What a model with no start symbol cannot predict is NaN, and stays so.
    """
    corrected, ends = logs.tolist(), class_logs[:, BOUNDARY].tolist()
    for at in range(1, len(words)):
        if words[at] != words[at - 1]:
            corrected[at - 1] += ends[at]
            corrected[at] -= ends[at]
    corrected[-1] += ends[len(words)]
    corrected[0] -= float(class_logs[0, BOUNDARY if starts_with_space else UNSPACED])
    return np.array(corrected)


KNOWN = "in the vocabulary"
UNKNOWN = "unknown to the tokenizer"
RESPELT = "in the Penn Treebank's notation, and read as ordinary quotes and brackets"
LEFT_OUT = "left out as markup, such as <eos>"


class TokenizedModel(Model):
    """A model that reads natural text through a tokenizer."""

    wants_natural_text = True
    cutter: Cutter
    unknown_id: int | None
    word_starts: Collection[int] = ()  # the tokens with a leading space
    never_trained: Collection[int] = ()  # those whose probability says nothing
    logs: Callable[[Sequence[Ids], bool], dict[Ids, Logs]]

    def pieces(self, text: Text) -> Pieces:
        return self.cutter(text)

    @property
    def word_boundary(self) -> str:
        return self.options.word_boundary if self.word_starts else "leading"

    def tokens(self, text: Text) -> Tokens:
        pieces = self.pieces(text)
        known = [one != self.unknown_id for one in pieces.ids]
        return Tokens(pieces.ids, pieces.names, pieces.owners, known, pieces.joined)

    def read(self, texts: Sequence[Text], with_entropy: bool = False) -> list[Reading]:
        self.cutter.prepare(texts)
        cut = list(map(self.pieces, texts))
        found = self.logs([(*self.start, *pieces.ids) for pieces in cut], with_entropy)
        readings = []
        for pieces in cut:
            logs, classes, entropy = found[*self.start, *pieces.ids].before_each(len(pieces.ids))
            if self.word_boundary == "trailing":
                is_spaced = pieces.ids[0] in self.word_starts
                logs = with_trailing_boundaries(logs, classes, pieces.between_spaces(), is_spaced)
            bits = np.divide(logs, -math.log(2), dtype=float)
            readings.append(
                self.reading(pieces, bits, entropy / math.log(2) if with_entropy else None)
            )
        return readings

    def reading(
        self, pieces: Pieces, bits: np.ndarray, entropy: np.ndarray | None = None
    ) -> Reading:
        """Add up each token's bits by word. A word none of whose tokens is scored has NaN."""
        size, first = len(pieces.text.words), pieces.owners[0]  # any words before it are markup
        by_token, read_as = [list[float]() for _ in range(size)], [""] * size
        for owner, name, own in zip(pieces.owners, pieces.names, bits.tolist(), strict=True):
            by_token[owner].append(own)
            read_as[owner] += f" {name}" if read_as[owner] else name
        by_word = np.array(list(map(sum, by_token)), float)
        by_word[:first] = np.nan
        if math.isnan(by_word[first]) and by_token[first][1:]:  # only its first token is unscored
            by_word[first] = np.nansum(by_token[first])
        unknown = tuple(sorted(one for one in pieces.ids if one in self.never_trained))
        before = None if entropy is None else entropy[np.searchsorted(pieces.owners, range(size))]
        read_as = list(map(sys.intern, read_as))  # a suite has few different words
        return Reading(pieces.ids, by_word, read_as, pieces.joined, by_token, unknown, before)

    def handling(self, texts: Sequence[Text]) -> dict[str, int]:
        counts = Counter(way for text in texts for way in self._ways(text))
        rare = {way: counts[way] for way in (UNKNOWN, RESPELT, LEFT_OUT) if counts[way]}
        return {KNOWN: counts[KNOWN], CUT: counts[CUT]} | rare

    def _ways(self, text: Text) -> Iterator[str]:
        """Say for each word how it was read: whole, cut into tokens, respelt or unknown."""
        pieces = self.pieces(text)
        sizes = Counter(pieces.owners)
        unknown = {
            at for at, one in zip(pieces.owners, pieces.ids, strict=True) if one == self.unknown_id
        }
        is_changed = pieces.text.words != text.words
        plain = without_markup(text).words if is_changed else text.words
        for at, (word, read) in enumerate(zip(text.words, plain, strict=True)):
            if read == word:
                yield UNKNOWN if at in unknown else CUT if sizes[at] > 1 else KNOWN
            elif read:
                yield RESPELT
            elif END_SYMBOLS.fullmatch(word):  # not the second ` of ``
                yield LEFT_OUT
