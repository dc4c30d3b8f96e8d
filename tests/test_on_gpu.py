"""What a CPU can show of the trainers that are meant for a GPU."""

import numpy as np
import pytest
from tensorflow.python.framework import config

from models import selection
from models.trainers.adam import AdamTrainer
from tests.test_fast_path import assert_all_close, batch, build
from tests.trainers import update

pytestmark = pytest.mark.slow


def test_the_compiled_step_is_the_plain_one(monkeypatch):
    monkeypatch.setattr(config, "is_op_determinism_enabled", lambda: False)  # as on a GPU
    models = [build("lm", 30, depth=1, dropout=1e-12) for _ in range(2)]  # so that none is dropped
    compiled = selection.with_adam_on_gpu(models[0], seed=0, bfloat16=False, plain=False).trainer
    plain = AdamTrainer(models[1])
    assert "XLA" in compiled.implementation
    for seed, longest in enumerate([11, 5]):
        own = batch("lm", 30, seed, longest=longest)
        assert tuple(update(compiled, *own)) == pytest.approx(tuple(update(plain, *own)), rel=1e-4)
    assert_all_close(compiled.get_weights(), plain.get_weights(), atol=5e-5)


def test_mixed_precision_rounds_the_update_and_leaves_the_model_in_float32():
    model = build("lm", 30, depth=2, dropout=0)
    before = model.get_weights()
    mixed = selection.with_adam_on_gpu(model, seed=0, bfloat16=True, plain=False).trainer
    rounded, exact = (update(one, *batch("lm", 30)) for one in (mixed, AdamTrainer(model)))
    assert 1e-6 < abs(rounded.gradient_norm / exact.gradient_norm - 1) < 0.02
    assert {layer.compute_dtype for layer in model.layers} == {"float32"}
    assert mixed.get_weights()[1].dtype == np.float32
    assert not np.array_equal(mixed.get_weights()[1], before[1])
