"""tf.data pipelines over a store. Row numbers are shuffled; words are fetched batch by batch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from data_prep.agreement.cases import MAX_WORDS
from data_prep.agreement.store import Store
from data_prep.agreement.vocabulary import BOUNDARY, PADDING, Vocabulary

Batch = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Batches:
    store: Store
    vocabulary: Vocabulary
    size: int

    def cases(self, rows: np.ndarray, pad_left: bool = False) -> tf.data.Dataset:
        """(words before the verb [batch, time], whether it is plural [batch]).

        Padding is on the right up to the batch's longest, or on the left up to 50.
        """

        def fetch(batch: np.ndarray) -> Batch:
            cases = self.store.cases[batch]
            words = self._prefixes(cases["sentence"], cases["verb"], pad_left)
            return words, cases["plural"].astype(np.int32)

        return self._dataset(rows, fetch, [None])

    def sentences(self, rows: np.ndarray) -> tf.data.Dataset:
        """(boundary and words [batch, time], words and boundary [batch, time])."""

        def fetch(batch: np.ndarray) -> Batch:
            lengths = self.store.offsets[batch + 1] - self.store.offsets[batch]
            words = self._prefixes(batch, lengths)
            targets = np.pad(words, ((0, 0), (0, 1)), constant_values=PADDING)
            targets[np.arange(len(batch)), lengths] = BOUNDARY
            return _after_boundary(words), targets

        return self._dataset(rows, fetch, [None, None])

    def through_verbs(self, rows: np.ndarray) -> tf.data.Dataset:
        """(boundary and words up to and with a case's verb [batch, time], its position [batch])."""

        def fetch(batch: np.ndarray) -> Batch:
            cases = self.store.cases[batch]
            words = self._prefixes(cases["sentence"], cases["verb"] + 1)
            return _after_boundary(words), cases["verb"].astype(np.int32)

        return self._dataset(rows, fetch, [None])

    def _prefixes(
        self, sentences: np.ndarray, lengths: np.ndarray, pad_left: bool = False
    ) -> np.ndarray:
        lengths = lengths[:, None].astype(np.int64)
        columns = np.arange(MAX_WORDS if pad_left else lengths.max())
        positions = columns - (MAX_WORDS - lengths if pad_left else np.zeros_like(lengths))
        real = (positions >= 0) & (positions < lengths)
        tokens = (self.store.offsets[sentences, None] + positions)[real]
        words = np.full(real.shape, PADDING, np.int32)
        words[real] = self.vocabulary.encode(self.store, tokens)
        return words

    def _dataset(
        self, rows: np.ndarray, fetch: Callable[[np.ndarray], Batch], target_shape: list[None]
    ) -> tf.data.Dataset:
        def load(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            inputs, targets = tf.numpy_function(fetch, [batch], [tf.int32] * 2, stateful=False)
            return tf.ensure_shape(inputs, [None, None]), tf.ensure_shape(targets, target_shape)

        batches = tf.data.Dataset.from_tensor_slices(rows).batch(self.size)
        return batches.map(tf.autograph.experimental.do_not_convert(load)).prefetch(1)


def _after_boundary(words: np.ndarray) -> np.ndarray:
    return np.pad(words, ((0, 0), (1, 0)), constant_values=BOUNDARY)
