"""Training on whole Dyck words with Adam, which needs no state and so suits any network."""

from collections.abc import Iterator

import numpy as np

from data_prep.datasets import numpy_batches
from data_prep.dyck.sampler import word_lengths
from data_prep.dyck.windows import whole_words
from data_prep.errors import InputError
from models.keras_internals import seeded
from models.networks.agreement import language_model
from models.trainer_selection import agreement_trainer
from models.trainers.protocols import AgreementTrainer, Step
from replication.dyck.settings import DyckSettings
from replication.dyck.training import EMBEDDING, DyckTraining
from replication.runs import network_checks
from replication.runs.networks import is_encoder
from replication.runs.training import History, epochs_since_best

MAX_LENGTH = 4096  # attention's memory grows with its square
PATIENCE = 3  # this near the oracle, one worse epoch is mostly noise
_WORDS_AT_ONCE = 1024


class WholeWordTraining(DyckTraining):
    """Ids are one above the symbols', to leave 0 for padding."""

    trainer: AgreementTrainer

    def __init__(self, settings: DyckSettings, on_gpu: bool = False) -> None:
        super().__init__(settings)
        s, sets = settings, (self.train, self.validation, self.test_symbols)
        if (longest := max(word_lengths(symbols).max() for symbols in sets)) > MAX_LENGTH:
            raise InputError(
                f"a word has {longest:,} brackets, and --trainer words takes {MAX_LENGTH:,}; "
                "lower --p, or set --max-distance"
            )
        self.names = ["<padding>", *self.names]
        shape = len(self.names), s.units, s.layers, 0, EMBEDDING
        with seeded(s.seed):
            self.model = network_checks.build(s, lambda c: language_model(*shape, cell=c), True)
        self.trainer = agreement_trainer(
            self.model,
            s.adam_rate,
            plain=s.plain or on_gpu,
            seed=s.seed,
            threads=1,
            is_encoder=is_encoder(s.model),
            released="" if s.source else s.model,
        )
        self.steps_an_epoch = -(-s.train_words // s.batch_size)

    def learning_rate(self, history: History) -> float:
        return self.settings.adam_rate

    def steps(self, history: History) -> Iterator[Step]:
        s = self.settings
        order = np.random.default_rng([s.seed, 1, len(history)]).permutation(s.train_words)
        for inputs, targets in numpy_batches(whole_words(self.train, s.batch_size, order)):
            step = self.trainer.step(inputs, targets)
            yield step._replace(examples=step.predictions)

    def read(self, symbols: np.ndarray, exactly: bool) -> np.ndarray:
        batches = numpy_batches(whole_words(symbols, _WORDS_AT_ONCE))
        return np.concatenate([self.trainer.logits(ids, ids != 0)[:, 1:] for ids, _ in batches])

    def keeps(self, history: History) -> bool:
        return epochs_since_best(history) == 0

    def is_finished(self, history: History) -> bool:
        return epochs_since_best(history) >= PATIENCE or len(history) >= self.settings.epochs
