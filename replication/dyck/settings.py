"""Settings of the Dyck runs. The defaults are the paper's."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from data_prep.cli import count
from data_prep.dyck.language import Dyck, parse_probability
from data_prep.errors import InputError
from replication.settings import Settings, setting

MODELS = {"elman": "Elman", "gru": "GRU", "lstm": "LSTM", "rnn": "tanh RNN"}
PAPER_WORDS = 131_072
MAX_LOGITS = 200_000_000  # of a test set, all held at once


def sixteenths(p: Fraction) -> str:
    """As the paper writes it: 6/16, not 3/8."""
    return f"{p * 16}/16" if (p * 16).denominator == 1 else str(p)


@dataclass(frozen=True, kw_only=True)
class LanguageSettings(Settings):
    """A sample's statistics, with no training."""

    kind = "dyck-language"
    module = "replication.dyck.sample_statistics"

    n: int = setting(4, "types of bracket")
    p: Fraction = setting(Fraction(6, 16), "probability of opening", parse=parse_probability)
    train_words: int = setting(PAPER_WORDS, "words to train on", parse=count)
    data_seed: int = setting(0, "governs the words", within=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.language.check_size(self.train_words, "--train-words")

    @property
    def language(self) -> Dyck:
        return Dyck(self.n, self.p)

    def headline(self) -> dict[str, Any]:
        return {"n": self.n, "p": sixteenths(self.p)}

    def cost(self, corpus: dict[str, Any]) -> float:
        return 0.5


@dataclass(frozen=True, kw_only=True)
class DyckSettings(LanguageSettings):
    kind = "dyck"
    module = "replication.dyck.language_model"

    model: str = setting("lstm", "the network", choices=tuple(MODELS))
    trainer: str = setting(
        "", "(default: rnnlm for elman, else batched)", choices=("batched", "rnnlm")
    )
    units: int = setting(64, "in the hidden layer", within=(1, 4096))
    bptt: int = setting(16, "batched: the window; rnnlm: its -bptt", within=(0, 1024))
    epochs: int = setting(100, "for rnnlm, at most", within=(1, 10_000))
    decay_after: int = setting(80, "batched: last epoch at the full rate", within=(0, 10_000))
    batch_size: int = setting(128, "batched: rows in a window", within=(1, 4096))
    learning_rate: float = setting(0.1, "SGD's", within=(1e-9, 10**9))
    test_words: int = setting(10_000, "words to test on, and to validate on", parse=count)
    plain: bool = setting(False, "train with plain Keras or NumPy, not the fast path")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("trainer", self.trainer or ("rnnlm" if self.model == "elman" else "batched"))
        self.language.check_size(self.test_words, "--test-words")
        if self.test_words * (self.language.mean_length + 1) * (2 * self.n + 1) > MAX_LOGITS:
            raise InputError(
                f"--test-words {self.test_words:,} at this --n and --p is over {MAX_LOGITS:,} "
                "predicted probabilities; test on fewer words"
            )
        if self.trainer == "rnnlm":
            if self.model != "elman":
                raise InputError(f"--trainer rnnlm trains only --model elman, not {self.model}")
            self._refuse(["decay_after", "batch_size"], "--trainer rnnlm")
        elif self.bptt == 0:
            raise InputError("--bptt is the batched trainer's window, so it must be at least 1")
        elif 3 * self.train_words < self.batch_size * self.bptt:
            raise InputError(
                f"--train-words {self.train_words} may not fill one window of {self.batch_size} "
                f"rows by {self.bptt}; use at least {-(-self.batch_size * self.bptt // 3)}"
            )

    def headline(self) -> dict[str, Any]:
        return {"model": self.model, **super().headline(), "trainer": self.trainer}

    def cost(self, corpus: dict[str, Any]) -> float:
        tokens, size = self.train_words * (self.language.mean_length + 1), (self.units / 64) ** 2
        if self.trainer == "rnnlm":
            return 1 + tokens * min(self.epochs, 9) * (0.5 + size * (0.7 + self.bptt / 20)) * 1e-6
        each = {"lstm": 2.0, "gru": 1.6}.get(self.model, 0.6) * size + 1.5 / self.bptt
        return 1 + tokens * self.epochs * each * 1e-6
