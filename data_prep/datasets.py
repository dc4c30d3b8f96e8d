"""The options of every tf.data pipeline, and how one is read."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import tensorflow as tf

_BATCHES_AT_ONCE = 32


def untuned(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """There is nothing to tune, and a pass cannot end until the tuner wakes from its long naps."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


def numpy_batches(dataset: tf.data.Dataset) -> Iterator[Any]:
    """Many at a time: fetching one between two updates finds the caches cold for both."""
    batches = dataset.as_numpy_iterator()
    while fetched := list(islice(batches, _BATCHES_AT_ONCE)):
        yield from fetched
