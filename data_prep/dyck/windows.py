"""A stream of ids as the windows of truncated BPTT, cut the way TF-NNLM-TK cuts them."""

import numpy as np
import tensorflow as tf

from data_prep.datasets import untuned


def windows(stream: np.ndarray, rows: int, length: int) -> tf.data.Dataset:
    """(inputs [rows, length], targets [rows, length]); each row continues in the next window.

    The stream 0..9 in 2 rows of length 2 gives the inputs [[0, 1], [4, 5]], then
    [[2, 3], [6, 7]]. The tail that fills no window is dropped.
    """
    steps = (len(stream) - 1) // (rows * length)

    def cut(start: int) -> np.ndarray:
        span = stream[start : start + steps * rows * length]
        return span.reshape(rows, steps, length).swapaxes(0, 1)

    return untuned(tf.data.Dataset.from_tensor_slices((cut(0), cut(1))))


def pieces(stream: np.ndarray, length: int) -> tf.data.Dataset:
    """The whole stream as one row, for a trainer that updates token by token."""

    def cut(start: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        piece = symbols[None, start : start + length + 1]
        return piece[:, :-1], piece[:, 1:]

    symbols = tf.constant(stream)
    starts = tf.data.Dataset.range(0, len(stream) - 1, length)
    return untuned(starts.map(tf.autograph.experimental.do_not_convert(cut)))
