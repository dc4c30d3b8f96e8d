"""Training and testing on a stream of ids."""

import math
from collections.abc import Iterator

import keras
import numpy as np
import pandas as pd

from data_prep.dyck.windows import windows
from models import choice, nnlm
from models.bptt import decayed_rate
from models.trainer import Step, WindowTrainer
from replication.dyck.scores import symbol_losses
from replication.nnlm.settings import NnlmSettings
from replication.runs import Outcome
from replication.training import Course, History, start_fresh


def trainer_for(model: keras.Model, s: NnlmSettings) -> WindowTrainer:
    has_more_layers = s.bottleneck_size or min(s.input_keep_prob, s.output_keep_prob) < 1
    return choice.bptt_trainer(model, s.grad_clip, plain=bool(has_more_layers))


def mean_loss(trainer: WindowTrainer, ids: np.ndarray, rows: int, window: int) -> float:
    """As the toolkit scores: in this many rows, without the tail that fills no window."""
    length = (len(ids) - 1) // (rows * window) * window
    inputs, targets = (ids[start : start + rows * length].reshape(rows, -1) for start in (0, 1))
    nats, done = 0.0, 0
    for logits in trainer.read_in_pieces(inputs):
        nats += symbol_losses(logits, targets[:, done : done + logits.shape[1]]).sum()
        done += logits.shape[1]
    return nats / targets.size


class NnlmCourse(Course):
    unit = "tokens"
    trainer: WindowTrainer

    def __init__(self, s: NnlmSettings, words: int, train: np.ndarray, test: np.ndarray) -> None:
        self.settings, self.test_ids = s, test
        start_fresh(s.seed)
        shape = (s.embed_size, s.hidden_size, s.num_layers, s.bottleneck_size)
        self.model = nnlm.language_model(
            words, s.model, *shape, s.activation, s.input_keep_prob, s.output_keep_prob
        )
        scale = None if s.init_method.lower() == "xavier" else s.init_scale
        nnlm.initialise(self.model, s.model, scale, s.seed)
        self.trainer = trainer_for(self.model, s)
        self.data = windows(train, s.batch_size, s.seq_length)
        self.steps_an_epoch = len(self.data)

    def learning_rate(self, history: History) -> float:
        s = self.settings
        return decayed_rate(s.learning_rate, s.decay_rate, s.max_epoch, len(history) + 1)

    def steps(self, history: History) -> Iterator[Step]:
        return self.trainer.epoch(self.data, self.learning_rate(history))

    def validate(self) -> dict[str, float]:
        loss = mean_loss(self.trainer, self.test_ids, self.settings.validation_rows, 1)
        return {"validation/loss": loss, "validation/perplexity": math.exp(min(loss, 700))}

    def keeps(self, history: History) -> bool:
        return True

    def is_finished(self, history: History) -> bool:
        return len(history) >= self.settings.num_epochs

    def test(self) -> tuple[Outcome, dict[str, float]]:
        perplexity = self.validate()["validation/perplexity"]
        return Outcome({"perplexity": perplexity}, pd.DataFrame()), {"test/perplexity": perplexity}
