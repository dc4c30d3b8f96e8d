"""The plain trainer of the agreement models: cross-entropy and Adam, in Keras."""

import keras
import numpy as np
import tensorflow as tf

from models.trainers.protocols import KerasState, Step


def to_logits(model: keras.Model) -> keras.Model:
    return keras.Model(model.input, model.get_layer("logits").output)


def loss_and_gradients(
    network: keras.Model, words: tf.Tensor, targets: tf.Tensor
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    with tf.GradientTape() as tape:
        logits = network(words, training=True)
        if logits.shape[-1] == 1:
            plural = tf.cast(targets, tf.float32)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(plural, logits[:, 0])
        else:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
            if len(targets.shape) == 2:
                losses = tf.boolean_mask(losses, targets != 0)
        loss = tf.reduce_mean(losses)
    gradients = tape.gradient(loss, network.trainable_weights)
    return loss, [tf.convert_to_tensor(gradient) for gradient in gradients]


def from_keras_state(model: keras.Model, state: list[np.ndarray]) -> list[np.ndarray]:
    """`AdamTrainer`'s state as the fast twin's: the steps, the weights, then each moment.

    The first release trained the stack RNN and the Transformer in Keras, and stored this.
    """
    count = len(model.variables)
    values = dict(zip(map(id, model.variables), state[:count], strict=True))
    steps, _, *moments = state[count:]
    converted = [steps, *(values[id(weight)] for weight in model.weights)]
    for own in (moments[::2], moments[1::2]):
        trained = dict(zip(map(id, model.trainable_weights), own, strict=True))
        converted += [trained.get(id(w), np.zeros(w.shape, np.float32)) for w in model.weights]
    return converted


class AdamTrainer(KerasState):
    def __init__(self, model: keras.Model, learning_rate: float) -> None:
        self.to_logits = to_logits(model)
        self.optimizer = keras.optimizers.Adam(learning_rate)
        self.optimizer.build(model.trainable_weights)
        super().__init__(model, *self.optimizer.variables)
        # Open shapes give one trace for all batch sizes and lengths.
        words = tf.TensorSpec(model.input.shape, tf.int32)
        targets = tf.TensorSpec([None] * (len(model.output.shape) - 1), tf.int32)
        self.signature = [words, targets]
        self._update = tf.function(self._update_eagerly, self.signature, autograph=False)
        self._logits = tf.function(lambda batch: self.to_logits(batch), [words], autograph=False)

    def gradients(self, words: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        return loss_and_gradients(self.to_logits, words, targets)

    def _update_eagerly(self, words: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        loss, gradients = self.gradients(words, targets)
        self.optimizer.apply(gradients, self.model.trainable_weights)
        return loss, tf.linalg.global_norm(gradients)

    def step(self, words: np.ndarray, targets: np.ndarray) -> Step:
        loss, norm = self._update(words, targets)
        predictions = len(targets) if targets.ndim == 1 else int(np.count_nonzero(targets))
        return Step(float(loss), float(norm), predictions, len(words))

    def logits(self, words: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        logits: np.ndarray = self._logits(words).numpy()
        return logits if wanted is None else logits[wanted]
