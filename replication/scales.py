"""How much of the papers' settings a sweep uses, and the runs that follow from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from data_prep.agreement.splits import MAX_SHARE
from replication.agreement.settings import ClassifierSettings, LanguageModelSettings
from replication.dyck.settings import PAPER_WORDS, DyckSettings, LanguageSettings


@dataclass(frozen=True)
class Scale:
    """The defaults are the papers'."""

    name: str
    about: str
    dyck: Mapping[str, Any] = field(default_factory=dict)
    batched: Mapping[str, Any] = field(default_factory=dict)
    agreement: Mapping[str, Any] = field(default_factory=dict)
    language_model: Mapping[str, Any] = field(default_factory=dict)
    shrunk_units: Mapping[int, int] = field(default_factory=dict)
    large_share: int = MAX_SHARE  # for the classifiers of 1350 units, and their rivals
    language_model_share: int = field(default=MAX_SHARE, kw_only=True)  # and its rivals'
    sixteenths: tuple[int, ...] = tuple(range(1, 8))  # of p, where the paper varies it
    types: tuple[int, ...] = (1, 2, 3, 4, 5)
    hidden_units: tuple[int, ...] = tuple(2**power for power in range(10))
    elman_bptt: tuple[int, ...] = tuple(range(17))
    table_bptt: tuple[int, ...] = tuple(range(1, 17))
    hardest_bptt: tuple[int, ...] = field(default=(), kw_only=True)  # more, at p = 6/16, n = 4
    # The experiments beyond the papers.
    whole_words: Mapping[str, Any] = field(default_factory=dict)
    small_language_model: Mapping[str, Any] = field(default_factory=dict)
    language_model_vocabularies: tuple[int, ...] = (100, 10_000)

    @property
    def has_paper_settings(self) -> bool:
        """Only then do runs give verdicts."""
        return not (self.dyck or self.agreement)


_SCALES = (
    Scale(
        "smoke",
        "every code path on tiny data; its numbers mean nothing",
        dyck={"train_words": 400, "test_words": 200, "epochs": 2},
        batched={"batch_size": 8, "decay_after": 1},
        agreement={"max_train": 900, "max_test": 600, "batch_size": 128, "max_epochs": 2},
        small_language_model={"units": 8},
        shrunk_units={50: 4, 64: 8, 150: 8, 450: 12, 1200: 16, 1350: 16},
        sixteenths=(3, 6),
        types=(1, 4),
        hidden_units=(4, 64),
        elman_bptt=(0, 16),
        table_bptt=(16,),
    ),
    Scale(
        "quick",
        "less data, smaller batches and networks, and thinned grids; not a replication",
        dyck={"train_words": 16_384, "test_words": 5_000, "epochs": 8},
        batched={"batch_size": 32, "decay_after": 4},
        agreement={"max_train": 54_000, "batch_size": 256, "learning_rate": 0.003, "max_epochs": 3},
        language_model={
            "max_train": 36_000,
            "batch_size": 64,
            "learning_rate": 0.01,
            "dropout": 0.1,
        },
        whole_words={"epochs": 3},
        small_language_model={"units": 40, "max_train": 10_000},
        shrunk_units={50: 16, 64: 24, 150: 40, 450: 80, 1200: 64, 1350: 96},
        sixteenths=(1, 3, 6, 7),
        hidden_units=(1, 4, 16, 64),
        elman_bptt=(0, 1, 16),
        table_bptt=(16,),
    ),
    Scale(
        "overnight",
        "the papers' settings on thinned grids, the largest models on a share of the corpus",
        large_share=10,
        language_model_share=10,
        # In batches of 1024, the hours that this scale has would give it about sixty updates.
        language_model={"batch_size": 128, "max_epochs": 1, "bfloat16": True},
        hidden_units=tuple(2**power for power in range(8)),
        elman_bptt=(0, 1, 4, 16),
        table_bptt=(4, 16),
        hardest_bptt=(1, 2, 8),
        whole_words={"train_words": 32_768, "epochs": 8},
        small_language_model={"units": 100, "train_share": 10, "max_epochs": 4},
    ),
    Scale(
        "paper",
        "the papers' settings and grids",
        language_model_vocabularies=(100, 10_000, 100_000),
    ),
)
SCALES = {scale.name: scale for scale in _SCALES}


@dataclass(frozen=True)
class Plan:
    """Turns the papers' settings into a scale's, on one corpus."""

    scale: Scale
    corpus: str = ""

    def _agreement(self, settings: dict[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
        settings = {"corpus": self.corpus, **self.scale.agreement, **extra, **settings}
        if "units" in settings:
            settings["units"] = self.scale.shrunk_units.get(settings["units"], settings["units"])
        share = settings.get("train_share", MAX_SHARE)
        return settings | {"max_train": settings.get("max_train", 0) * share // MAX_SHARE}

    def classifier(self, **settings: Any) -> ClassifierSettings:
        sized = {} if settings.get("model") == "cnn" else {"units": ClassifierSettings.units}
        return ClassifierSettings(**self._agreement(settings, sized))

    def large(self, **settings: Any) -> ClassifierSettings:
        return self.classifier(train_share=self.scale.large_share, **settings)

    def language_model_rival(self, **settings: Any) -> ClassifierSettings:
        return self.classifier(train_share=self.scale.language_model_share, **settings)

    def language_model(self) -> LanguageModelSettings:
        share = self.scale.language_model_share
        settings = {"units": LanguageModelSettings.units, "train_share": share}
        return LanguageModelSettings(**self._agreement(settings, self.scale.language_model))

    def small_language_model(self, vocab: int) -> LanguageModelSettings:
        shape = {"units": 200, "layers": 1, "dropout": 0, "batch_size": 64, "learning_rate": 0.005}
        settings = {**shape, **self.scale.small_language_model, "vocab": vocab}
        return LanguageModelSettings(**self._agreement(settings, {}))

    def whole_words(self, model: str, **language: Any) -> DyckSettings:
        scaled = {**self.scale.dyck, **self.scale.whole_words, **language}
        return DyckSettings(model=model, trainer="words", **scaled)

    def dyck(self, model: str, trainer: str, n: int, p: Fraction, **more: Any) -> DyckSettings:
        batched = self.scale.batched if trainer == "batched" else {}
        scaled = {**self.scale.dyck, **batched, **more}
        return DyckSettings(model=model, trainer=trainer, n=n, p=p, **scaled)

    def dyck_sample(self, p: Fraction) -> LanguageSettings:
        words = self.scale.dyck.get("train_words", PAPER_WORDS)
        return LanguageSettings(n=1, p=p, train_words=words)
