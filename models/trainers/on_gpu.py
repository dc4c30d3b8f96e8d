"""What the plain trainer does otherwise on a GPU."""

from typing import Any

import keras
import tensorflow as tf

from models.keras_internals import seeded
from models.trainers.adam import AdamTrainer
from models.trainers.protocols import Progress, Report

LENGTH_STEP = 16  # words, so that sentences of up to 50 make four shapes


def in_mixed_precision(model: keras.Model, seed: int) -> keras.Model:
    """A copy to train, whose recurrent layers compute in bfloat16. Its weights stay float32."""

    def copy(layer: Any) -> Any:
        policy = {"dtype": "mixed_bfloat16"} if isinstance(layer, keras.layers.RNN) else {}
        return type(layer).from_config(layer.get_config() | policy)

    with seeded(seed):
        mixed = keras.models.clone_model(model, clone_function=copy)
    mixed.set_weights(model.get_weights())
    return mixed


def _to_a_fixed_length(words: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    more = [[0, 0], [0, -tf.shape(words)[1] % LENGTH_STEP]]
    return tf.pad(words, more), tf.pad(targets, more) if len(targets.shape) == 2 else targets


class CompiledAdamTrainer(AdamTrainer):
    """For a network that skips padding and has recurrent dropout, which cuDNN cannot run.

    XLA compiles the whole update once for each shape, so batches are padded to a few lengths.
    """

    def __init__(self, model: keras.Model) -> None:
        super().__init__(model)
        for layer in model.layers:
            layer.supports_jit = True  # Keras says no for the sake of cuDNN
        self.network.jit_compile = True
        self.implementation += ", compiled by XLA" * self.network.jit_compile

    def train_epoch(self, batches: tf.data.Dataset, rate: float, report: Report) -> Progress:
        padded = batches.map(tf.autograph.experimental.do_not_convert(_to_a_fixed_length))
        return super().train_epoch(padded, rate, report)
