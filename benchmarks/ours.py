"""The product's default path, fed by its own tf.data pipelines."""

from collections.abc import Callable
from typing import Any

from benchmarks.workloads import Data
from models import trainer_selection
from models.networks import agreement, dyck


def training_round(s: Any, data: Data, threads: int) -> Callable[[], Any]:
    if s.kind == "dyck":
        reader = trainer_selection.bptt_trainer(
            dyck.BUILDERS[s.model](data.ids, s.units, 64), 5, plain=False
        )
        return lambda: list(reader.epoch(data.dataset, 0.1))
    shape = (s.units, s.layers, s.dropout, s.embedding)
    if s.kind == "agreement":
        model = agreement.recurrent_classifier(data.ids, s.model, *shape)
    else:
        model = agreement.language_model(data.ids, *shape)
    trainer = trainer_selection.agreement_trainer(
        model, 0.001, plain=False, seed=0, threads=threads
    )
    return lambda: [trainer.step(*batch) for batch in data.dataset.as_numpy_iterator()]
