"""Settings of the agreement runs. The defaults are the paper's benchmark and language model."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from data_prep.agreement.splits import MAX_SHARE, Split, split
from data_prep.agreement.store import Store
from data_prep.cli import count
from data_prep.errors import InputError
from replication.runs.folder import Run
from replication.runs.networks import ENCODERS, is_encoder, source_of
from replication.runs.settings import setting, short_count
from replication.runs.task import Job, Measure, Task

if TYPE_CHECKING:
    import pandas as pd

    from replication.runs.training import Training

CLASSIFIERS = {"lstm": "LSTM", "gru": "GRU", "cnn": "CNN"} | ENCODERS
METHODS = {
    "summing": "summing",
    "verb_targeted": "verb-targeted",
    "released_summing": "summing, read after the verb",
    "released_verb_targeted": "verb-targeted, read after the verb",
    "released_lists_at_verb": "summing over the authors' verb lists",
}
PAPER_CASES = 24_000_000
NEVER_TRAINED_LIMIT = 0.01
_MODEL = "the network, or your MODULE:FUNCTION"
_VOCAB: dict[str, Any] = {
    "about": "words not replaced by their tags",
    "within": (1, 10**7),
    "parse": count,
}
_UNITS: dict[str, Any] = {"about": "in each recurrent layer", "within": (1, 8192)}
_LAYERS: dict[str, Any] = {"about": "recurrent layers", "within": (1, 16)}
_DROPOUT: dict[str, Any] = {"about": "on a layer's input and state", "within": (0, 0.99)}
_OPERATIONS_A_SECOND = 70e9  # what one laptop core sustains on the fast path


def percentage(text: str) -> int:
    """From 90, 90% or 0.9."""
    value = float(text.strip().removesuffix("%"))
    value *= 100 if value < 1 and "%" not in text else 1
    if abs(value - round(value)) > 1e-6:
        raise InputError(f"expected a whole percentage such as 10, 50 or 90, not {text!r}")
    return round(value)


@dataclass(frozen=True, kw_only=True)
class AgreementSettings(Task):
    reads_corpus = True
    item_columns = ("plural", "attractors", "nouns_between", "distance", "construction")
    answers: ClassVar[str] = "correct"  # the column of its predictions that accuracy counts

    corpus: str = ""  # a store's id, which hashes its content and reader options
    model: str = setting("lstm", _MODEL, choices=("lstm", "gru", *ENCODERS))
    source: str | None = None  # the digest of a user's network, or of ours once edited
    revision: str | None = None  # "2" where --original has come to follow more of the programs
    vocab: int = setting(10_000, **_VOCAB)
    vocab_from: str = setting(
        "corpus",
        "count words outside the test set, or only in the inputs that this run trains on",
        choices=("corpus", "training"),
    )
    units: int = setting(150, **_UNITS)
    layers: int = setting(1, **_LAYERS)
    dropout: float = setting(0.0, **_DROPOUT)
    embedding: int = setting(50, "width of a word's vector", within=(1, 4096))
    train_share: int = setting(90, "% of the corpus", within=(1, MAX_SHARE), parse=percentage)
    batch_size: int = setting(1024, "examples in one update", within=(1, 65_536))
    learning_rate: float = setting(0.001, "Adam's", within=(1e-9, 10**9))
    patience: int = setting(1, "epochs with no better validation loss", within=(1, 10_000))
    max_epochs: int = setting(50, "at most", within=(1, 10_000))
    max_train: int = setting(0, "training examples; 0 is all", within=(0, 2**32), parse=count)
    max_test: int = setting(0, "test examples; 0 is all", within=(0, 2**32), parse=count)
    original: bool = setting(False, "the released programs' cells, dropout and padding; slower")
    plain: bool = setting(False, "train with plain Keras, not the fast path")
    bfloat16: bool = setting(False, "round matrix products' operands, for CPUs that have bfloat16")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.source is None:
            self._set("source", source_of(self.model, "agreement"))
        if self.revision is None:
            self._set("revision", "2" * (self.original and self._has_revised_original))
        if is_encoder(self.model):
            self._refuse(["original", "bfloat16"], f"--model {self.model}")
        if self.original or self.plain:
            self._refuse(["bfloat16"], "the plain path")
        if self.original:
            self._set("plain", False)  # it changes nothing more, so it names no second run

    @property
    def _has_revised_original(self) -> bool:
        return self.dropout > 0

    @property
    def corpus_id(self) -> str:
        return self.corpus

    @property
    def pads_left(self) -> bool:
        return self.original

    @property
    def has_start_symbol(self) -> bool:
        return not self.revision

    @property
    def is_plain(self) -> bool:
        return self.plain or self.original or self.pads_left

    def split_cases(self, store: Store) -> Split:
        return split(store.case_hashes(), self.train_share, self.max_train, self.max_test)

    def on_corpus(self, store: Store) -> Self:
        if len(store.values) < 2:
            raise InputError(f"every case is {store.values[0]}, so there is nothing to predict")
        self.split_cases(store)
        return replace(self, corpus=store.id)

    def describe(self) -> str:
        name = CLASSIFIERS.get(self.model, self.model)
        return name if self.model == "cnn" else f"{self.layers}×{self.units} {name}"

    def departures(self, run: Run) -> list[str]:
        changed, epochs = self.changed(), run.metrics["epochs"]
        training = [
            f"{self.flag(name)} {value}".removesuffix(" True")
            for name, value in changed.items()
            if name in ("batch_size", "learning_rate", "patience", "max_train", "bfloat16")
        ]
        found = {
            f"Training departs from the paper's: {', '.join(training)}.": bool(training),
            f"Training was cut off after {epochs} epoch{'s' * (epochs > 1)}, before its stopping "
            "rule ended it.": "max_epochs" in changed and epochs == self.max_epochs,
            "The vocabulary was counted on the whole corpus, so some test words may have "
            "embeddings that were never trained.": self.vocab_from == "corpus",
            "The network's source was edited.": bool(self.source),
        }
        return [sentence for sentence, applies in found.items() if applies]

    def unpublished_columns(self) -> list[str]:
        return ["case", "nouns_between", "distance", "probability_plural", "label", "predicted"]

    def test_set(self) -> Hashable:
        return self.corpus, self.max_test

    def measures(self, run: Run) -> dict[str, Measure]:
        from replication.agreement.scores import scorable

        cases = run.predictions
        asked, sentences = scorable(cases, self.answers), cases["sentence"].to_numpy()
        subsets = {"accuracy": asked, "accuracy_with_attractors": asked & (cases["attractors"] > 0)}
        return {
            name: Measure((cases[self.answers] & chosen).to_numpy(), np.asarray(chosen), sentences)
            for name, chosen in subsets.items()
        }

    def described_items(self, run: Run) -> "pd.DataFrame":
        from replication.agreement.sentences import with_sentences

        return with_sentences(run)

    def weight_count(self) -> int:
        return 3 * self.units * (self.embedding + self.units * (2 * self.layers - 1))

    def _seconds(self, examples: float, tokens_each: float, gates: int, epochs: int) -> float:
        examples = min(examples * self.train_share / 100 * 0.9, self.max_train or examples)
        weights = gates * self.units * (self.embedding + self.units * (2 * self.layers - 1))
        tokens = examples * (50 if self.is_plain else tokens_each) * min(epochs, self.max_epochs)
        return (
            2
            + (3 if is_encoder(self.model) else 1)
            * tokens
            * (6 * weights + 150_000)
            / _OPERATIONS_A_SECOND
        )


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings(AgreementSettings):
    kind = "agreement"
    unit = "cases"

    model: str = setting("lstm", _MODEL, choices=tuple(CLASSIFIERS))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model == "cnn":
            self._refuse(["units", "layers", "dropout", "bfloat16"], "the CNN, which is fixed")
            self._set("original", False)
            self._set("plain", False)

    @property
    def pads_left(self) -> bool:
        return self.original or self.model == "cnn"

    def training(self, job: Job) -> "Training":
        from replication.agreement.classifier import ClassifierTraining

        return ClassifierTraining(self, job)

    def main_scores(self, run: Run) -> dict[str, float]:
        return {"accuracy": run.metrics["accuracy"]}

    def headline(self) -> dict[str, Any]:
        return {"model": self.model, "vocab": short_count(self.vocab)}

    def cost(self, corpus: dict[str, Any]) -> float:
        gates = {"gru": 3, "cnn": 0}.get(self.model, 4)
        return self._seconds(corpus["cases"], 10, gates, 12 if self.vocab < 1000 else 4)


@dataclass(frozen=True, kw_only=True)
class LanguageModelSettings(AgreementSettings):
    kind = "agreement-lm"
    unit = "sentences"
    takes_features = False
    answers = "verb_targeted"

    vocab: int = setting(100, **_VOCAB)
    units: int = setting(1200, **_UNITS)
    layers: int = setting(2, **_LAYERS)
    dropout: float = setting(0.5, **_DROPOUT)

    @property
    def _has_revised_original(self) -> bool:
        return True

    @property
    def pads_left(self) -> bool:
        """Only in runs stored by the first release."""
        return self.original and not self.revision

    def on_corpus(self, store: Store) -> Self:
        if store.summary["unparsed_cases"]:
            raise InputError("numpred files stop before the verb; a language model needs sentences")
        if store.features:
            raise InputError(
                "--feature is for classifiers; the two methods know English verbs only"
            )
        return super().on_corpus(store)

    def training(self, job: Job) -> "Training":
        from replication.agreement.language_model import LanguageModelTraining

        return LanguageModelTraining(self, job)

    def describe(self) -> str:
        return f"{super().describe()} language model"

    def main_scores(self, run: Run) -> dict[str, float]:
        accuracy = run.metrics["verb_targeted"]["accuracy"]
        return {"accuracy": accuracy, "perplexity": run.metrics["perplexity"]}

    def departures(self, run: Run) -> list[str]:
        shape = (
            f"The language model is {self.layers}×{self.units} with dropout {self.dropout:g}, "
            "where the paper's is 2×1200 with dropout 0.5."
        )
        differs = bool(self.changed().keys() & {"layers", "units", "dropout"})
        return [shape] * differs + super().departures(run)

    def upgraded(self, run: Run, metrics: dict[str, Any]) -> dict[str, Any]:
        """The first release counted a pair with one id for both forms as wrong."""
        targeted = metrics["verb_targeted"]
        if targeted.get("unscorable") and targeted["n"] == metrics["summing"]["n"]:
            from replication.agreement.scores import score_methods

            if "same_ids" in run.predictions:
                return metrics | score_methods(run.predictions)
        return metrics

    def headline(self) -> dict[str, Any]:
        return {"vocab": short_count(self.vocab), "layers": self.layers, "units": self.units}

    def cost(self, corpus: dict[str, Any]) -> float:
        length = corpus["words"] / corpus["sentences"] + 1
        return self._seconds(corpus["sentences"], length, 4, 30)
