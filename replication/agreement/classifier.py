"""Training and testing a classifier of the verb's number, or other features."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_prep.agreement.cases import MAX_WORDS
from data_prep.agreement.vocabulary import Inputs
from models.agreement import cnn_classifier, recurrent_classifier
from replication import encoder_models
from replication.agreement import scores
from replication.agreement.course import AgreementCourse
from replication.agreement.settings import ClassifierSettings
from replication.runs import VOCABULARY, WORST_ERRORS, Job, Outcome
from replication.training import complete


class ClassifierCourse(AgreementCourse):
    def build(self) -> keras.Model:
        s, ids, values = self.settings, len(self.vocabulary), len(self.store.values)
        if s.model == "cnn":
            return cnn_classifier(ids, MAX_WORDS, s.embedding, values)
        shape = s.units, s.layers, s.dropout, s.embedding, s.original, values
        return encoder_models.build(s, lambda cell: recurrent_classifier(ids, cell, *shape))

    def choose_training_rows(self) -> np.ndarray:
        return self.cases.train

    def training_inputs(self) -> Inputs:
        return Inputs.of_cases(self.store, self.train_rows)

    def examples(self, rows: np.ndarray) -> tf.data.Dataset:
        return self.batches.cases(rows)

    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        batches = self.examples(rows).as_numpy_iterator()
        return scores.of_each_value(
            np.concatenate([self.trainer.logits(ids) for ids, _ in batches])
        )

    def validate(self) -> dict[str, float]:
        rows = self.cases.validation
        logs, labels = self.log_probabilities(rows), self.store.labels[rows]
        loss = float(-logs[np.arange(len(rows)), labels].mean())
        correct, attractors = logs.argmax(axis=1) == labels, self.store.cases["attractors"][rows]
        return {"validation/loss": loss} | scores.validation_accuracy(correct, attractors)

    def test(self) -> tuple[Outcome, dict[str, float]]:
        predictions = scores.describe_cases(self.store, self.cases)
        logs, labels = self.log_probabilities(self.cases.test), self.store.labels[self.cases.test]
        predictions["correct"] = logs.argmax(axis=1) == labels
        documents: dict[str, Any] = {VOCABULARY: self.vocabulary.describe(self.store)}
        if self.store.features:
            values = np.array(self.store.values)
            predictions["label"], predictions["predicted"] = values[labels], values[logs.argmax(1)]
        else:
            predictions["probability_plural"] = np.exp(logs[:, 1])
            documents[WORST_ERRORS] = scores.worst_errors(self.store, predictions)
        metrics = scores.score(predictions) | self.sizes()
        metrics["values"] = self.store.values
        outcome = Outcome(metrics, predictions, documents=documents)
        return outcome, {"test/accuracy": metrics["accuracy"]}


def execute(settings: ClassifierSettings, job: Job) -> Outcome:
    return complete(ClassifierCourse(settings, job), settings, job)
