"""Whether a fast trainer computes what the Keras model does.

The kernels read a model's weights and never its graph, so they would ignore an edit to the graph.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from models.fast.adam import FastAdamTrainer
from models.fast.bptt import FastBpttTrainer
from models.fast.network import Pass
from models.trainers.adam import loss_and_gradients, to_logits
from models.trainers.bptt import BpttTrainer
from models.trainers.protocols import on_trial_weights

_WORDS = np.array([[1, 2, 2, 1], [2, 1, 0, 0], [2, 0, 0, 0]], np.int32)
_FOLLOWING = np.where(_WORDS, 3 - _WORDS, 0).astype(np.int32)
_TOLERANCE = 1e-3  # of each gradient's norm; rounding stays a hundred times below it


def adam_matches(model: keras.Model, start_pass: type[Pass] = Pass) -> bool:
    targets = _FOLLOWING if len(model.output.shape) == 3 else np.array([1, 0, 1], np.int32)
    cells = [layer.cell for layer in model.layers if isinstance(layer, keras.layers.RNN)]
    if len({rate for cell in cells for rate in (cell.dropout, cell.recurrent_dropout)}) > 1:
        return False
    with on_trial_weights(model), _without_dropout(cells):
        loss, gradients = loss_and_gradients(to_logits(model), _WORDS, targets)
        try:
            fast = FastAdamTrainer(model, 0.0, 0, start_pass=start_pass)
            fast_loss, _ = fast.add_gradients(_WORDS, targets)
        except Exception:  # a layer that the kernels do not know may fail in any way
            return False
    sums = (own for own, weight in zip(fast.sums, model.weights, strict=True) if weight.trainable)
    return _alike([fast_loss, *sums], [loss, *gradients])


def bptt_matches(model: keras.Model) -> bool:
    inputs, targets = _WORDS % 2, _FOLLOWING % 2
    with on_trial_weights(model):
        plain = BpttTrainer(model, 1.0)
        state = plain.zero_state(len(inputs))
        cost, gradients, *_ = plain.gradients(tf.constant(inputs), targets, state)
        try:
            fast_cost, fast_gradients, *_ = FastBpttTrainer(model, 1.0).gradients(
                inputs, targets, None
            )
        except Exception:
            return False
    return _alike([fast_cost, *fast_gradients], [cost, *gradients])


@contextmanager
def _without_dropout(cells: Sequence[Any]) -> Iterator[None]:
    """The two paths draw different masks. Dropout anywhere else stays on, and so shows."""
    rate = cells and cells[0].dropout
    try:
        for cell in cells:
            cell.dropout = cell.recurrent_dropout = 0.0
        yield
    finally:
        for cell in cells:
            cell.dropout = cell.recurrent_dropout = rate


def _alike(fast: Sequence[Any], plain: Sequence[Any]) -> bool:
    return len(fast) == len(plain) and all(
        np.size(ours) == np.size(theirs)
        and np.linalg.norm(np.ravel(ours) - np.ravel(theirs))
        <= _TOLERANCE * np.linalg.norm(np.ravel(theirs)) + 1e-7
        for ours, theirs in zip(fast, plain, strict=True)
    )
