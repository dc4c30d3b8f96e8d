"""The twin of `models.trainers.adam` for any Keras model, in groups of like length."""

import keras
import numpy as np
import tensorflow as tf

from models.fast.packing import length_groups
from models.trainers.adam import AdamTrainer
from models.trainers.protocols import Step

GROUP_TOKENS = 2048
_MAX_AREA = 2**22  # rows × length², which attention holds for each head


def _groups(words: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Row numbers and their longest length. No row is padded to over four times its own."""
    lengths, groups = np.count_nonzero(words, axis=1), []
    for rows in length_groups(lengths, GROUP_TOKENS):
        while len(rows):
            longest = int(lengths[rows[0]])
            size = np.count_nonzero(4 * lengths[rows] >= longest) if longest > 16 else len(rows)
            size = max(min(size, _MAX_AREA // longest**2), 1)
            groups.append((rows[:size], longest))
            rows = rows[size:]
    return groups


class GroupedAdamTrainer(AdamTrainer):
    implementation = "Keras, in groups of like length"

    def __init__(self, model: keras.Model, learning_rate: float) -> None:
        super().__init__(model, learning_rate)
        self.sums = [tf.Variable(tf.zeros(weight.shape)) for weight in model.trainable_weights]
        signature = [*self.signature, tf.TensorSpec([])]
        self._add = tf.function(self._add_eagerly, signature, autograph=False)
        self._apply = tf.function(self._apply_eagerly, autograph=False)

    def _add_eagerly(self, words: tf.Tensor, targets: tf.Tensor, share: tf.Tensor) -> tf.Tensor:
        loss, gradients = self.gradients(words, targets)
        for running, gradient in zip(self.sums, gradients, strict=True):
            running.assign_add(share * gradient)
        return share * loss

    def _apply_eagerly(self) -> tf.Tensor:
        gradients = [running.read_value() for running in self.sums]
        self.optimizer.apply(gradients, self.model.trainable_weights)
        for running in self.sums:
            running.assign(tf.zeros_like(running))
        return tf.linalg.global_norm(gradients)

    def step(self, words: np.ndarray, targets: np.ndarray) -> Step:
        counts = np.ones(len(words)) if targets.ndim == 1 else np.count_nonzero(targets, axis=1)
        loss = 0.0
        for rows, length in _groups(words):
            own = targets[rows] if targets.ndim == 1 else targets[rows, :length]
            share = np.float32(counts[rows].sum() / counts.sum())
            loss += float(self._add(words[rows, :length], own, share))
        return Step(loss, float(self._apply()), int(counts.sum()), len(words))

    def logits(self, words: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        places, parts = [], []
        for rows, length in _groups(words):
            chosen = None if wanted is None else wanted[rows, :length]
            parts.append(super().logits(words[rows, :length], chosen))
            places.append(rows if chosen is None else np.repeat(rows, chosen.sum(axis=1)))
        in_order: np.ndarray = np.concatenate(parts)[np.argsort(np.hstack(places), kind="stable")]
        return in_order
