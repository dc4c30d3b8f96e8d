"""The product's default path, fed by its own tf.data pipelines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.workloads import Data
from data_prep.datasets import numpy_batches
from models import trainer_selection
from models.networks import agreement, dyck


def rounds(
    s: Any, data: Data, threads: int, seeds: int = 1
) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Training on the data once, and scoring it once."""
    if s.kind == "dyck":
        models = (dyck.BUILDERS[s.model](data.ids, s.units, 64) for _ in range(seeds))
        first, *others = (trainer_selection.bptt_trainer(one, 5, plain=False) for one in models)
        stream = np.concatenate([inputs for inputs, _ in data.batches]).reshape(1, -1)
        return (
            lambda: list(first.epoch_beside(others, data.dataset, 0.1)),
            lambda: first.read(stream),
        )
    shape = (s.units, s.layers, s.dropout, s.embedding)
    if s.kind == "agreement":
        model = agreement.recurrent_classifier(data.ids, s.model, *shape)
    else:
        model = agreement.language_model(data.ids, *shape)
    trainer = trainer_selection.agreement_trainer(
        model, 0.001, plain=False, seed=0, threads=threads
    )
    return (
        lambda: [trainer.step(*batch) for batch in numpy_batches(data.dataset)],
        lambda: [
            trainer.logits(words, words != 0 if targets.ndim == 2 else None)
            for words, targets in numpy_batches(data.dataset)
        ],
    )
