"""Training and testing a classifier of the verb's number."""

import keras
import numpy as np
import tensorflow as tf
from scipy.special import expit

from data_prep.agreement.cases import MAX_WORDS
from models.agreement import cnn_classifier, recurrent_classifier
from replication.agreement import scores
from replication.agreement.course import AgreementCourse
from replication.agreement.settings import ClassifierSettings
from replication.runs import VOCABULARY, WORST_ERRORS, Job, Outcome
from replication.training import complete


class ClassifierCourse(AgreementCourse):
    def build(self) -> keras.Model:
        s, ids = self.settings, len(self.vocabulary)
        if s.model == "cnn":
            return cnn_classifier(ids, MAX_WORDS, s.embedding)
        return recurrent_classifier(
            ids, s.model, s.units, s.layers, s.dropout, s.embedding, s.original
        )

    def choose_training_rows(self) -> np.ndarray:
        return self.cases.train

    def examples(self, rows: np.ndarray) -> tf.data.Dataset:
        return self.batches.cases(rows)

    def logits(self, rows: np.ndarray) -> np.ndarray:
        batches = self.examples(rows).as_numpy_iterator()
        return np.concatenate([self.trainer.logits(words)[:, 0] for words, _ in batches])

    def validate(self) -> dict[str, float]:
        cases = self.store.cases[self.cases.validation]
        logits = self.logits(self.cases.validation).astype(float)
        loss = float(np.mean(np.logaddexp(0, logits) - cases["plural"] * logits))
        correct = (logits > 0) == cases["plural"]
        return {"validation/loss": loss} | scores.validation_accuracy(correct, cases["attractors"])

    def test(self) -> tuple[Outcome, dict[str, float]]:
        predictions = scores.describe_cases(self.store, self.cases)
        logits = self.logits(self.cases.test)
        predictions["probability_plural"] = expit(logits)
        predictions["correct"] = (logits > 0) == predictions["plural"]
        metrics = scores.score(predictions) | self.sizes()
        documents = {
            VOCABULARY: self.vocabulary.describe(self.store),
            WORST_ERRORS: scores.worst_errors(self.store, predictions),
        }
        outcome = Outcome(metrics, predictions, documents=documents)
        return outcome, {"test/accuracy": metrics["accuracy"]}


def execute(settings: ClassifierSettings, job: Job) -> Outcome:
    return complete(ClassifierCourse(settings, job), settings, job)
