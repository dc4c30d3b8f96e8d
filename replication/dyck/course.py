"""What all Dyck trainers share: the words, validation and the test."""

import math
from abc import abstractmethod

import numpy as np

from replication.dyck import scores
from replication.dyck.settings import DyckSettings
from replication.runs import VOCABULARY, Outcome
from replication.training import Course, start_fresh

EMBEDDING = 64


class DyckCourse(Course):
    unit = "tokens"

    def __init__(self, settings: DyckSettings) -> None:
        self.settings, self.names = settings, settings.language.symbols
        trained, seed = settings.training_variant, settings.data_seed
        self.train = trained.sample(settings.train_words, seed)
        self.validation = trained.sample(settings.test_words, seed, "validation")
        self.test_symbols = settings.variant.sample(settings.test_words, seed, "test")
        self.references = {
            "validation/oracle_perplexity": trained.oracle_perplexity(self.validation)
        }
        if trained.is_papers:
            self.references["validation/baseline_perplexity"] = trained.base.baseline_perplexity
        start_fresh(settings.seed)

    @abstractmethod
    def read(self, symbols: np.ndarray, exactly: bool) -> np.ndarray:
        """The logits that predict each symbol. If not `exactly`, the last few may be missing."""

    def validate(self) -> dict[str, float]:
        logits = self.read(self.validation, exactly=False)
        loss = float(scores.symbol_losses(logits, self.validation[: len(logits)]).mean())
        perplexity = math.exp(min(loss, 700))
        return {"validation/loss": loss, "validation/perplexity": perplexity} | self.references

    def test(self) -> tuple[Outcome, dict[str, float]]:
        variant, logits = self.settings.variant, self.read(self.test_symbols, exactly=True)
        words = scores.predict_words(variant, self.test_symbols, logits)
        metrics = scores.score(variant, words)
        metrics["closing"] = scores.score_closing(variant, self.test_symbols, logits)
        outcome = Outcome(metrics, words, documents={VOCABULARY: {"words": self.names}})
        final = ("perplexity", "last_bracket_accuracy")
        return outcome, {f"test/{name}": metrics[name] for name in final}
