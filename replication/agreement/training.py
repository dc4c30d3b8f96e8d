"""What the classifiers and the language model share: data, Adam and early stopping."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from data_prep.agreement.pipelines import Batches
from data_prep.agreement.vocabulary import Inputs, Vocabulary
from data_prep.cli import note
from data_prep.datasets import numpy_batches
from models.keras_internals import seeded
from models.trainer_selection import agreement_trainer
from models.trainers.protocols import AgreementTrainer, Step
from replication.agreement.seen import SENTENCES, outside_the_test_set
from replication.agreement.settings import AgreementSettings
from replication.runs.folder import VOCABULARY, store_of
from replication.runs.networks import is_encoder
from replication.runs.task import Job, Outcome
from replication.runs.training import History, Training, epochs_since_best


class AgreementTraining(Training):
    trainer: AgreementTrainer

    def __init__(self, settings: AgreementSettings, job: Job) -> None:
        self.settings: Any = settings
        self.store = store_of(settings.corpus, job.out)
        self.cases = settings.split_cases(self.store)
        self.train_rows = self.choose_training_rows()
        if settings.vocab_from == "training":
            self.vocabulary = Vocabulary.from_training(self.training_inputs(), settings.vocab)
        else:
            self.vocabulary = Vocabulary.most_frequent(self.store, settings.vocab)
        self.batches = Batches(
            self.store,
            self.vocabulary,
            settings.batch_size,
            settings.pads_left,
            settings.has_start_symbol,
        )
        self.steps_an_epoch = -(-len(self.train_rows) // settings.batch_size)
        with seeded(settings.seed):
            self.model = self.build()
        if settings.bfloat16 and job.device.is_gpu:
            note("--bfloat16 is for CPUs. On this GPU, Keras's own layers train in float32.")
        self.trainer = agreement_trainer(
            self.model,
            settings.learning_rate,
            plain=settings.is_plain or job.device.is_gpu,  # where Keras's layers reach cuDNN
            seed=settings.seed,
            threads=job.machine.threads,
            bfloat16=settings.bfloat16,
            is_encoder=is_encoder(settings.model),
            released="" if settings.source else settings.model,
        )

    @abstractmethod
    def build(self) -> keras.Model: ...

    @abstractmethod
    def choose_training_rows(self) -> np.ndarray: ...

    @abstractmethod
    def training_inputs(self) -> Inputs: ...

    @abstractmethod
    def examples(self, rows: np.ndarray) -> tf.data.Dataset: ...

    def learning_rate(self, history: History) -> float:
        return float(self.settings.learning_rate)

    def steps(self, history: History) -> Iterator[Step]:
        order = np.random.default_rng([self.settings.seed, 1, len(history)])
        for words, targets in numpy_batches(self.examples(order.permutation(self.train_rows))):
            yield self.trainer.step(words, targets)

    def keeps(self, history: History) -> bool:
        return epochs_since_best(history) == 0

    def is_finished(self, history: History) -> bool:
        out_of_patience = epochs_since_best(history) >= self.settings.patience
        return bool(out_of_patience or len(history) >= self.settings.max_epochs)

    def id_labels(self) -> list[tuple[str, str]]:
        return self.vocabulary.labels(self.store)

    def outcome(self, metrics: dict[str, Any], predictions: pd.DataFrame) -> Outcome:
        inputs = self.training_inputs(), Inputs.of_cases(self.store, self.cases.test)
        metrics |= {
            "training_examples": len(self.train_rows),
            "vocabulary": len(self.vocabulary.words),
            "words_never_trained": self.vocabulary.share_never_trained(*inputs),
        }
        documents = {VOCABULARY: self.vocabulary.describe(self.store)}
        arrays = {SENTENCES: outside_the_test_set(self.store)}
        return Outcome(metrics, predictions, documents=documents, arrays=arrays)
