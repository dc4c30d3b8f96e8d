"""Training a language model on whole sentences, and testing it on agreement."""

import math
from dataclasses import replace
from functools import cached_property

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from data_prep.agreement.pipelines import Batches
from data_prep.agreement.splits import Split, split
from data_prep.agreement.vocabulary import PADDING, Inputs
from data_prep.datasets import numpy_batches
from models.networks.agreement import language_model
from replication.agreement import scores
from replication.agreement.methods import Judge
from replication.agreement.training import AgreementTraining
from replication.runs import network_checks
from replication.runs.task import Outcome

_IDS_TIMES_SENTENCES = 2**21  # bounds the logits that scoring holds at once


class LanguageModelTraining(AgreementTraining):
    @cached_property
    def sentences(self) -> Split:
        s = self.settings
        return split(self.store.hashes, s.train_share, s.max_train, s.max_test)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.store, self.vocabulary, self.sentences.train)

    @cached_property
    def scoring_batches(self) -> Batches:
        size = min(self.batches.size, max(_IDS_TIMES_SENTENCES // len(self.vocabulary), 1))
        return replace(self.batches, size=size)

    def build(self) -> keras.Model:
        s, ids = self.settings, len(self.vocabulary)
        shape = s.units, s.layers, s.dropout, s.embedding, s.original
        return network_checks.build(s, lambda cell: language_model(ids, *shape, cell), True)

    def choose_training_rows(self) -> np.ndarray:
        return self.sentences.train

    def training_inputs(self) -> Inputs:
        return Inputs.of_sentences(self.store, self.train_rows)

    def examples(self, rows: np.ndarray) -> tf.data.Dataset:
        return self.batches.sentences(rows)

    def loss(self, sentences: np.ndarray) -> float:
        """Mean nats for each word and each sentence's end."""
        nats, predicted = 0.0, 0
        for words, targets in numpy_batches(self.scoring_batches.sentences(sentences)):
            real = targets != PADDING
            logits = self.trainer.logits(words, real)
            # SciPy's logsumexp makes so many passes that scoring would cost more than training.
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets[real], logits)
            nats += float(np.sum(losses.numpy(), dtype=float))
            predicted += len(logits)
        return nats / predicted

    def judge_cases(self, rows: np.ndarray) -> pd.DataFrame:
        parts, done = [], 0
        for words, columns in numpy_batches(self.scoring_batches.verb_positions(rows)):
            offsets = np.arange(words.shape[1]) - columns[:, None]
            logits = self.trainer.logits(words, (offsets == 0) | (offsets == 1))
            cases = self.store.cases[rows[done : done + len(words)]]
            parts.append(pd.DataFrame(self.judge.judge(cases, logits[0::2], logits[1::2])))
            done += len(words)
        return pd.concat(parts, ignore_index=True)

    def validate(self) -> dict[str, float]:
        judged = self.judge_cases(self.cases.validation)
        asked = scores.scorable(judged, "verb_targeted")
        correct = judged["verb_targeted"].to_numpy()[asked]
        attractors = self.store.cases["attractors"][self.cases.validation][asked]
        loss = self.loss(self.sentences.validation)
        return {"validation/loss": loss} | scores.validation_accuracy(correct, attractors)

    def test(self) -> tuple[Outcome, dict[str, float]]:
        predictions = scores.describe_cases(self.store, self.cases)
        predictions = predictions.join(self.judge_cases(self.cases.test))
        methods = scores.score_methods(predictions)
        perplexity = math.exp(self.loss(self.sentences.test))
        outcome = self.outcome({"perplexity": perplexity} | methods, predictions)
        return outcome, {
            "test/accuracy": methods["verb_targeted"]["accuracy"],
            "test/perplexity": perplexity,
        }
