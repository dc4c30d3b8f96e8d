"""Training and testing on a stream of ids."""

import math
from collections.abc import Iterator

import keras
import numpy as np
import pandas as pd

from data_prep.dyck.windows import windows
from models import trainer_selection
from models.keras_internals import seeded
from models.losses import symbol_losses
from models.networks import nnlm
from models.trainers.bptt import decayed_rate
from models.trainers.protocols import Step, WindowTrainer
from replication.nnlm.settings import NnlmSettings
from replication.runs.folder import VOCABULARY
from replication.runs.task import Outcome
from replication.runs.training import History, Training


def trainer_for(model: keras.Model, s: NnlmSettings, on_gpu: bool) -> WindowTrainer:
    has_more_layers = s.bottleneck_size or min(s.input_keep_prob, s.output_keep_prob) < 1
    return trainer_selection.bptt_trainer(model, s.grad_clip, plain=bool(has_more_layers) or on_gpu)


def token_losses(trainer: WindowTrainer, ids: np.ndarray, rows: int, window: int) -> np.ndarray:
    """As the toolkit scores: in this many rows, without the tail that fills no window."""
    length = (len(ids) - 1) // (rows * window) * window
    inputs, targets = (ids[start : start + rows * length].reshape(rows, -1) for start in (0, 1))
    losses, done = [], 0
    for logits in trainer.read_in_pieces(inputs):
        losses.append(symbol_losses(logits, targets[:, done : done + logits.shape[1]]))
        done += logits.shape[1]
    return np.hstack(losses).ravel()


class NnlmTraining(Training):
    unit = "tokens"
    trainer: WindowTrainer

    def __init__(
        self,
        s: NnlmSettings,
        words: list[str],
        train: np.ndarray,
        test: np.ndarray,
        on_gpu: bool = False,
    ) -> None:
        self.settings, self.words, self.test_ids, self.tokens = s, words, test, len(train)
        shape = (s.embed_size, s.hidden_size, s.num_layers, s.bottleneck_size)
        with seeded(s.seed):
            self.model = nnlm.language_model(
                len(words), s.model, *shape, s.activation, s.input_keep_prob, s.output_keep_prob
            )
        scale = None if s.init_method.lower() == "xavier" else s.init_scale
        nnlm.initialise(self.model, s.model, scale, s.seed)
        self.trainer = trainer_for(self.model, s, on_gpu)
        self.data = windows(train, s.batch_size, s.seq_length)
        self.steps_an_epoch = len(self.data)

    def learning_rate(self, history: History) -> float:
        s = self.settings
        return decayed_rate(s.learning_rate, s.decay_rate, s.max_epoch, len(history) + 1)

    def steps(self, history: History) -> Iterator[Step]:
        return self.trainer.epoch(self.data, self.learning_rate(history))

    def _test_losses(self) -> np.ndarray:
        return token_losses(self.trainer, self.test_ids, self.settings.validation_rows, 1)

    def validate(self) -> dict[str, float]:
        loss = float(self._test_losses().mean())
        return {"validation/loss": loss, "validation/perplexity": math.exp(min(loss, 700))}

    def keeps(self, history: History) -> bool:
        return True

    def is_finished(self, history: History) -> bool:
        return len(history) >= self.settings.num_epochs

    def id_labels(self) -> list[tuple[str, str]]:
        return [(word, "-") for word in self.words]

    def test(self) -> tuple[Outcome, dict[str, float]]:
        losses = self._test_losses()
        tokens = pd.DataFrame({"token": self.test_ids[1 : len(losses) + 1], "loss": losses})
        metrics = {"perplexity": math.exp(losses.mean()), "training_examples": self.tokens}
        outcome = Outcome(metrics, tokens, documents={VOCABULARY: {"words": self.words}})
        return outcome, {"test/perplexity": metrics["perplexity"]}
