"""The plain trainer of the Dyck models: truncated BPTT as TF-NNLM-TK does it, in Keras."""

from collections.abc import Iterator, Sequence
from typing import Self

import keras
import numpy as np
import tensorflow as tf

from models.networks.dyck import with_state
from models.trainers.protocols import KerasState, Step

_LOGITS_AT_ONCE = 2**16


def decayed_rate(rate: float, decay: float, last_constant_epoch: int, epoch: int) -> float:
    """Epochs count from 1."""
    return rate * decay ** max(epoch - last_constant_epoch, 0)


class BpttTrainer(KerasState):
    def __init__(self, model: keras.Model, clip: float) -> None:
        super().__init__(model)
        self.network, self.clip = with_state(model), clip
        inputs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in self.network.inputs]
        self._update = tf.function(self._update_eagerly, autograph=False)
        self._forward = tf.function(lambda *batch: self.network(batch), inputs, autograph=False)

    def zero_state(self, rows: int) -> list[tf.Tensor]:
        return [tf.zeros((rows, tensor.shape[1])) for tensor in self.network.inputs[1:]]

    def gradients(
        self, inputs: tf.Tensor, targets: tf.Tensor, state: list[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor], tf.Tensor, list[tf.Tensor]]:
        """The cost, its gradients, their norm, and the state for the next window."""
        with tf.GradientTape() as tape:
            logits, *state = self.network([inputs, *state], training=True)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
            cost = tf.reduce_sum(tf.reduce_mean(losses, axis=0))  # mean of rows, sum over time
        gradients = tape.gradient(cost, self.model.trainable_weights)
        # The toolkit takes the norm while the embedding's gradient is still a row a position.
        norm = tf.linalg.global_norm(gradients)
        return cost, [tf.convert_to_tensor(gradient) for gradient in gradients], norm, state

    def _update_eagerly(
        self, inputs: tf.Tensor, targets: tf.Tensor, state: list[tf.Tensor], rate: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
        cost, gradients, norm, state = self.gradients(inputs, targets, state)
        scale = rate * self.clip / tf.maximum(norm, self.clip)
        for weight, gradient in zip(self.model.trainable_weights, gradients, strict=True):
            weight.assign_sub(scale * gradient)
        return cost, norm, state

    def epoch(self, windows: tf.data.Dataset, rate: float) -> Iterator[Step]:
        rows, length = windows.element_spec[0].shape
        state, rate = self.zero_state(rows), tf.constant(rate, tf.float32)
        for inputs, targets in windows:
            cost, norm, state = self._update(inputs, targets, state, rate)
            yield Step(float(cost) / length, float(norm), rows * length, rows * length)

    def epoch_beside(
        self, others: Sequence[Self], windows: tf.data.Dataset, rate: float
    ) -> Iterator[Sequence[Step]]:
        return zip(*(one.epoch(windows, rate) for one in (self, *others)), strict=True)

    def read_in_pieces(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        state = self.zero_state(len(inputs))
        length = max(_LOGITS_AT_ONCE // (len(inputs) * self.model.output.shape[-1]), 16)
        for start in range(0, inputs.shape[1], length):
            logits, *state = self._forward(inputs[:, start : start + length], *state)
            yield logits.numpy()

    def read(self, inputs: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.read_in_pieces(inputs)), axis=1)
