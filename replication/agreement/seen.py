"""Which sentences a run may have seen: all those of its corpus outside the test set."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from data_prep.agreement.fingerprints import fingerprint, fingerprints
from data_prep.agreement.splits import is_test, sentence_hash
from data_prep.agreement.store import Store
from data_prep.cli import note
from replication.runs.folder import Run, unreadable

SENTENCES = "sentences.npy"


def outside_the_test_set(store: Store) -> np.ndarray:
    found = fingerprints(store, np.flatnonzero(~is_test(store.hashes)))
    found.sort()
    return found


class SeenSentences:
    def __init__(self, run: Run, knows: Callable[[str], bool]) -> None:
        self.run, self.knows = run, knows

    @cached_property
    def _fingerprints(self) -> np.ndarray | None:
        """A run of the first release kept none, but its corpus may still be beside it."""
        if (path := self.run.folder / SENTENCES).exists():
            try:
                return np.asarray(np.load(path, mmap_mode="r"))
            except (ValueError, EOFError) as error:
                raise unreadable(path, error) from None
        return outside_the_test_set(self.run.store) if self.run.store else None

    def _among(self, wanted: np.ndarray) -> np.ndarray:
        seen = self._fingerprints
        assert seen is not None
        return np.equal(seen[np.searchsorted(seen, wanted) % len(seen)], wanted)

    def of_texts(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        if self._fingerprints is None:
            return np.zeros(len(texts), bool)
        return self._among(np.array([fingerprint(words) for words in texts], np.uint64))

    def of_cases(self, store: Store) -> np.ndarray:
        sentences, places = np.unique(store.cases["sentence"], return_inverse=True)
        if self._fingerprints is not None:
            return self._among(fingerprints(store, sentences))[places]
        note(
            "This run does not list its sentences, and its corpus is not beside it. So a sentence "
            "counts as seen if it lies outside the test set and the run's corpus had all its words."
        )
        return np.array([self._may_have(store.sentence(row)[0]) for row in sentences])[places]

    def _may_have(self, words: Sequence[str]) -> bool:
        """The first release kept curly apostrophes, so such a sentence had another hash."""
        text = "\t".join(words)
        hashes = [sentence_hash(form.encode()) for form in (text, text.replace("'", "’"))]
        return not is_test(np.array(hashes)).all() and all(map(self.knows, words))
