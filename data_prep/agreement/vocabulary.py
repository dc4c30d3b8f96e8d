"""A model's input ids: the most frequent words, and part-of-speech tags for all the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from data_prep.agreement.store import Store

PADDING = 0
BOUNDARY = 1  # starts and ends a language model's sentence
FIRST_TAG = 2


@dataclass(frozen=True)
class Vocabulary:
    """Ids run: padding, boundary, tags, words."""

    tags: list[str]
    words: list[str]

    @classmethod
    def most_frequent(cls, store: Store, size: int) -> "Vocabulary":
        return cls(
            store.tags, store.words[: min(size, store.summary["distinct_words_outside_test"])]
        )

    @property
    def first_word(self) -> int:
        return FIRST_TAG + len(self.tags)

    def __len__(self) -> int:
        return self.first_word + len(self.words)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, self.first_word)}

    def tag_id(self, tag: str) -> int:
        return FIRST_TAG + self.tags.index(tag)

    def encode(self, store: Store, tokens: np.ndarray | slice) -> np.ndarray:
        """The ids of the store's tokens at these positions."""
        words, tags = store.word_ids[tokens], store.tag_ids[tokens]
        known = words < len(self.words)
        return np.where(known, words + self.first_word, tags + np.uint32(FIRST_TAG)).astype("int32")

    def describe(self, store: Store) -> dict[str, Any]:
        """What a run keeps so that untagged text can be encoded without the corpus."""
        rare: dict[str, list[str]] = {}
        for word, tag in zip(store.words, store.commonest_tags.tolist(), strict=True):
            if word not in self.word_ids:
                rare.setdefault(self.tags[tag], []).append(word)
        return {"tags": self.tags, "words": self.words, "other_words_by_commonest_tag": rare}
