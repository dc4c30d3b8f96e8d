"""What the classifiers and the language model share: data, Adam and early stopping."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_prep.agreement.pipelines import Batches
from data_prep.agreement.vocabulary import Inputs, Vocabulary
from models.choice import agreement_trainer
from models.trainer import AgreementTrainer, Step
from replication.agreement.settings import AgreementSettings
from replication.encoders import is_encoder
from replication.runs import Job, store_of
from replication.training import Course, History, epochs_since_best, start_fresh


class AgreementCourse(Course):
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
        self.batches = Batches(self.store, self.vocabulary, settings.batch_size, settings.pads_left)
        self.steps_an_epoch = -(-len(self.train_rows) // settings.batch_size)
        start_fresh(settings.seed)
        self.model = self.build()
        self.trainer = agreement_trainer(
            self.model,
            settings.learning_rate,
            plain=settings.is_plain,
            seed=settings.seed,
            threads=job.threads,
            bfloat16=settings.bfloat16,
            is_encoder=is_encoder(settings.model),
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
        for words, targets in self.examples(order.permutation(self.train_rows)).as_numpy_iterator():
            yield self.trainer.step(words, targets)

    def keeps(self, history: History) -> bool:
        return epochs_since_best(history) == 0

    def is_finished(self, history: History) -> bool:
        out_of_patience = epochs_since_best(history) >= self.settings.patience
        return bool(out_of_patience or len(history) >= self.settings.max_epochs)

    def sizes(self) -> dict[str, float]:
        inputs = self.training_inputs(), Inputs.of_cases(self.store, self.cases.test)
        return {
            "training_examples": len(self.train_rows),
            "vocabulary": len(self.vocabulary.words),
            "words_never_trained": self.vocabulary.share_never_trained(*inputs),
        }
