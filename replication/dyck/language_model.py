"""Training a language model on Dyck words, under either toolkit's regime, and testing it."""

import math
from collections.abc import Iterator

import tensorflow as tf

from data_prep.dyck.sampler import STREAMS, sample, word_lengths
from data_prep.dyck.windows import pieces, windows
from models import choice, rnnlm
from models.bptt import decayed_rate
from models.dyck import BUILDERS
from models.trainer import Step, StreamTrainer
from replication.dyck import scores
from replication.dyck.settings import DyckSettings
from replication.runs import VOCABULARY, Job, Outcome
from replication.training import Course, History, complete, start_fresh, validation_losses

EMBEDDING, CLIP, DECAY = 64, 5.0, 0.9
_RNNLM_PIECE = 20_000  # tokens between two reports of progress
_VALIDATION_ROW = 1000  # symbols; the batched trainer only watches validation, so rows will do


class DyckCourse(Course):
    unit = "tokens"
    trainer: StreamTrainer
    data: tf.data.Dataset
    validation_rows = 1

    def __init__(self, settings: DyckSettings) -> None:
        self.settings, self.language = settings, settings.language
        sizes = (settings.train_words, settings.test_words, settings.test_words)
        self.train, self.validation, self.test_symbols = (
            sample(self.language, words, settings.data_seed, stream)
            for words, stream in zip(sizes, STREAMS, strict=True)
        )
        start_fresh(settings.seed)
        self.model = BUILDERS[settings.model](len(self.language.symbols), settings.units, EMBEDDING)

    @property
    def steps_an_epoch(self) -> int:  # type: ignore[override]
        return len(self.data)

    def steps(self, history: History) -> Iterator[Step]:
        return self.trainer.epoch(self.data, self.learning_rate(history))

    def validate(self) -> dict[str, float]:
        rows = self.validation_rows
        symbols = self.validation[: len(self.validation) // rows * rows]
        logits = self.trainer.read(scores.after_end(symbols).reshape(rows, -1))
        loss = float(scores.symbol_losses(logits, symbols.reshape(rows, -1)).mean())
        oracle = self.language.oracle_perplexity(word_lengths(self.validation))
        return {
            "validation/loss": loss,
            "validation/perplexity": math.exp(min(loss, 700)),
            "validation/baseline_perplexity": self.language.baseline_perplexity,
            "validation/oracle_perplexity": oracle,
        }

    def test(self) -> tuple[Outcome, dict[str, float]]:
        logits = self.trainer.read(scores.after_end(self.test_symbols)[None])[0]
        words = scores.predict_words(self.language, self.test_symbols, logits)
        metrics = scores.score(self.language, words)
        outcome = Outcome(metrics, words, documents={VOCABULARY: {"words": self.language.symbols}})
        final = ("perplexity", "last_bracket_accuracy")
        return outcome, {f"test/{name}": metrics[name] for name in final}


class BatchedCourse(DyckCourse):
    def __init__(self, settings: DyckSettings) -> None:
        super().__init__(settings)
        self.trainer = choice.bptt_trainer(self.model, CLIP, plain=settings.plain)
        self.data = windows(self.train, settings.batch_size, settings.bptt)
        self.validation_rows = max(len(self.validation) // _VALIDATION_ROW, 1)

    def learning_rate(self, history: History) -> float:
        s = self.settings
        return decayed_rate(s.learning_rate, DECAY, s.decay_after, len(history) + 1)

    def keeps(self, history: History) -> bool:
        return True

    def is_finished(self, history: History) -> bool:
        return len(history) >= self.settings.epochs


class RnnlmCourse(DyckCourse):
    rolls_back = True

    def __init__(self, settings: DyckSettings) -> None:
        super().__init__(settings)
        self.trainer = choice.rnnlm_trainer(self.model, settings.bptt, plain=settings.plain)
        self.data = pieces(scores.after_end(self.train), _RNNLM_PIECE)

    def _schedule(self, history: History) -> rnnlm.Schedule:
        return rnnlm.schedule(self.settings.learning_rate, validation_losses(history))

    def learning_rate(self, history: History) -> float:
        return self._schedule(history).rate

    def keeps(self, history: History) -> bool:
        return not self._schedule(history).roll_back

    def is_finished(self, history: History) -> bool:
        return self._schedule(history).finished or len(history) >= self.settings.epochs


def execute(settings: DyckSettings, job: Job) -> Outcome:
    course = RnnlmCourse if settings.trainer == "rnnlm" else BatchedCourse
    return complete(course(settings), settings, job)
