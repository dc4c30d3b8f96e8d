"""Settings of the agreement runs. The defaults are the paper's benchmark and language model."""

from dataclasses import dataclass
from typing import Any

from data_prep.agreement.splits import MAX_SHARE, Split, split
from data_prep.agreement.store import Store
from data_prep.cli import count
from data_prep.errors import InputError
from replication.encoders import ENCODERS, is_encoder
from replication.settings import Settings, setting, short_count

CLASSIFIERS = {"lstm": "LSTM", "gru": "GRU", "cnn": "CNN"} | ENCODERS
METHODS = {
    "summing": "summing",
    "verb_targeted": "verb-targeted",
    "released_summing": "summing, as released",
    "released_verb_targeted": "verb-targeted, as released",
    "released_lists_at_verb": "released lists, read at the verb",
}
_MODEL = "the network, or your MODULE:FUNCTION"
_VOCAB: dict[str, Any] = {
    "about": "words not replaced by their tags",
    "within": (1, 10**7),
    "parse": count,
}
_UNITS: dict[str, Any] = {"about": "in each recurrent layer", "within": (1, 8192)}
_LAYERS: dict[str, Any] = {"about": "recurrent layers", "within": (1, 16)}
_DROPOUT: dict[str, Any] = {"about": "on a layer's input and state", "within": (0, 0.99)}
_OPERATIONS_A_SECOND = 55e9  # what one laptop core sustains on the fast path


def percentage(text: str) -> int:
    """From 90, 90% or 0.9."""
    value = float(text.strip().removesuffix("%"))
    value *= 100 if value < 1 and "%" not in text else 1
    if abs(value - round(value)) > 1e-6:
        raise InputError(f"expected a whole percentage such as 10, 50 or 90, not {text!r}")
    return round(value)


@dataclass(frozen=True, kw_only=True)
class AgreementSettings(Settings):
    corpus: str = ""  # a store's id, which hashes its content and reader options
    model: str = setting("lstm", _MODEL, choices=("lstm", "gru", *ENCODERS))
    source: str = ""  # the digest of a user's model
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
    original: bool = setting(False, "Keras 1's cells, reading left padding; implies --plain")
    plain: bool = setting(False, "train with plain Keras, not the fast path")
    bfloat16: bool = setting(False, "round matrix products' operands, for CPUs that have bfloat16")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._record_source(self.model, self.source)
        if is_encoder(self.model):
            self._refuse(["original", "bfloat16"], f"--model {self.model}")
        if self.original or self.plain:
            self._refuse(["bfloat16"], "the plain path")
        if self.original:
            self._set("plain", False)  # it changes nothing more, so it names no second run

    @property
    def pads_left(self) -> bool:
        return self.original

    @property
    def is_plain(self) -> bool:
        return self.plain or self.pads_left

    def split_cases(self, store: Store) -> Split:
        return split(store.case_hashes(), self.train_share, self.max_train, self.max_test)

    def check_corpus(self, store: Store) -> None:
        """Refuses one that cannot serve, before TensorFlow loads."""
        if len(store.values) < 2:
            raise InputError(f"every case is {store.values[0]}, so there is nothing to predict")
        self.split_cases(store)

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
    module = "replication.agreement.classifier"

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

    def headline(self) -> dict[str, Any]:
        return {"model": self.model, "vocab": short_count(self.vocab)}

    def cost(self, corpus: dict[str, Any]) -> float:
        gates = {"gru": 3, "cnn": 0}.get(self.model, 4)
        return self._seconds(corpus["cases"], 10, gates, 12 if self.vocab < 1000 else 4)


@dataclass(frozen=True, kw_only=True)
class LanguageModelSettings(AgreementSettings):
    kind = "agreement-lm"
    module = "replication.agreement.language_model"

    vocab: int = setting(100, **_VOCAB)
    units: int = setting(1200, **_UNITS)
    layers: int = setting(2, **_LAYERS)
    dropout: float = setting(0.5, **_DROPOUT)

    def check_corpus(self, store: Store) -> None:
        if store.summary["unparsed_cases"]:
            raise InputError("numpred files stop before the verb; a language model needs sentences")
        if store.features:
            raise InputError(
                "--feature is for classifiers; the two methods know English verbs only"
            )
        super().check_corpus(store)

    def headline(self) -> dict[str, Any]:
        return {"vocab": short_count(self.vocab), "layers": self.layers, "units": self.units}

    def cost(self, corpus: dict[str, Any]) -> float:
        length = corpus["words"] / corpus["sentences"] + 1
        return self._seconds(corpus["sentences"], length, 4, 30)
