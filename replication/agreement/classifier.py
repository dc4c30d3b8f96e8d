"""Training and testing a classifier of the verb's number, or other features."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_prep.agreement.cases import MAX_WORDS
from data_prep.agreement.vocabulary import Inputs
from data_prep.datasets import numpy_batches
from models.networks.agreement import cnn_classifier, recurrent_classifier
from replication.agreement import scores
from replication.agreement.training import AgreementTraining
from replication.runs import network_checks
from replication.runs.folder import WORST_ERRORS
from replication.runs.task import Outcome


class ClassifierTraining(AgreementTraining):
    def build(self) -> keras.Model:
        s, ids, values = self.settings, len(self.vocabulary), len(self.store.values)
        if s.model == "cnn":
            return cnn_classifier(ids, MAX_WORDS, s.embedding, values)
        shape = s.units, s.layers, s.dropout, s.embedding, s.original, values
        return network_checks.build(s, lambda cell: recurrent_classifier(ids, cell, *shape), False)

    def choose_training_rows(self) -> np.ndarray:
        return self.cases.train

    def training_inputs(self) -> Inputs:
        return Inputs.of_cases(self.store, self.train_rows)

    def examples(self, rows: np.ndarray) -> tf.data.Dataset:
        return self.batches.cases(rows)

    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        batches = numpy_batches(self.examples(rows))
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
        documents: dict[str, Any] = {}
        if self.store.features:
            values = np.array(self.store.values)
            predictions["label"], predictions["predicted"] = values[labels], values[logs.argmax(1)]
        else:
            predictions["probability_plural"] = np.exp(logs[:, 1])
            documents[WORST_ERRORS] = scores.worst_errors(self.store, predictions)
        metrics: dict[str, Any] = scores.score(predictions) | {"values": self.store.values}
        outcome = self.outcome(metrics, predictions)
        outcome.documents |= documents
        return outcome, {"test/accuracy": metrics["accuracy"]}
