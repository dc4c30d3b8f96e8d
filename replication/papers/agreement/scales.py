"""The agreement runs of each scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from data_prep.corpora.splits import MAX_SHARE
from replication.agreement.settings import PAPER_CASES, ClassifierSettings, LanguageModelSettings
from replication.analysis.results import SCALES, Results, Scale

_classifier = cache(ClassifierSettings)  # a report asks for each dozens of times


@dataclass(frozen=True)
class AgreementPlan:
    """The agreement runs of one scale on one corpus. The defaults are the paper's."""

    scale: Scale
    corpus: str = ""
    vocab_from: str = "training"
    every_run: Mapping[str, Any] = field(default_factory=dict)
    language_models: Mapping[str, Any] = field(default_factory=dict)
    shrunk_units: Mapping[int, int] = field(default_factory=dict)
    large_share: int = MAX_SHARE  # for the classifiers of 1350 units, and their rivals
    small_language_models: Mapping[str, Any] = field(default_factory=dict)
    language_model_vocabularies: tuple[int, ...] = (100, 10_000)

    @property
    def aside(self) -> str:
        return "but these runs had --vocab-from corpus" * (self.vocab_from == "corpus")

    def _scaled(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        scaled = {
            "corpus": self.corpus,
            "vocab_from": self.vocab_from,
            **self.every_run,
            **settings,
        }
        if "units" in scaled:
            scaled["units"] = self.shrunk_units.get(scaled["units"], scaled["units"])
        share = scaled.get("train_share", MAX_SHARE)
        return scaled | {"max_train": scaled.get("max_train", 0) * share // MAX_SHARE}

    def classifier(self, **settings: Any) -> ClassifierSettings:
        sized = {} if settings.get("model") == "cnn" else {"units": ClassifierSettings.units}
        return _classifier(**self._scaled(sized | settings))

    def large(self, **settings: Any) -> ClassifierSettings:
        return self.classifier(train_share=self.large_share, **settings)

    def language_model(self) -> LanguageModelSettings:
        settings = {"units": LanguageModelSettings.units, **self.language_models}
        return LanguageModelSettings(**self._scaled(settings))

    def narrow_language_model(self) -> LanguageModelSettings:
        """Return a small language model, which reaches its stopping rule on a CPU in hours."""
        training = {"batch_size": 128, "learning_rate": 0.003, "train_share": 50}
        return LanguageModelSettings(**self._scaled({"units": 128, "dropout": 0, **training}))

    def rival(self, of: LanguageModelSettings, **settings: Any) -> ClassifierSettings:
        return self.classifier(train_share=of.train_share, **settings)

    def small_language_model(self, vocab: int) -> LanguageModelSettings:
        shape = {"units": 200, "layers": 1, "dropout": 0, "batch_size": 64, "learning_rate": 0.005}
        settings = {**shape, **self.small_language_models, "vocab": vocab}
        return LanguageModelSettings(**self._scaled(settings))

    def data_sentence(self, results: Results) -> str:
        assert results.corpus
        cases, about = results.corpus["cases"], results.corpus.get("about", "")
        beside = f"1/{PAPER_CASES / cases:.0f} of" if 2 * cases <= PAPER_CASES else "against"
        return (
            f"The corpus{f' is {about}. It' if about else ''} has {cases:,} cases, "
            f"{beside} the paper's 24 million."
        )


_PLANS = (
    AgreementPlan(
        SCALES["smoke"],
        every_run={"max_train": 900, "max_test": 600, "batch_size": 128, "max_epochs": 2},
        small_language_models={"units": 8},
        shrunk_units={50: 4, 64: 8, 150: 8, 450: 12, 1200: 16, 1350: 16},
    ),
    AgreementPlan(
        SCALES["quick"],
        every_run={"max_train": 54_000, "batch_size": 256, "learning_rate": 0.003, "max_epochs": 3},
        language_models={"max_train": 36_000, "batch_size": 64, "learning_rate": 0.01}
        | {"dropout": 0.1},
        small_language_models={"units": 40, "max_train": 10_000},
        shrunk_units={50: 16, 64: 24, 150: 40, 450: 80, 1200: 64, 1350: 96},
    ),
    AgreementPlan(
        SCALES["overnight"],
        large_share=10,
        # One epoch takes hours, and small batches make more updates of it.
        language_models={"batch_size": 128, "max_epochs": 1, "train_share": 50},
        small_language_models={"units": 100, "train_share": 10, "max_epochs": 4},
    ),
    AgreementPlan(SCALES["paper"], language_model_vocabularies=(100, 10_000, 100_000)),
)
PLANS = {plan.scale.name: plan for plan in _PLANS}


def plans(scale: Scale, corpus: str) -> list[AgreementPlan]:
    """Return the plan that a sweep follows, and the same with --vocab-from corpus to report on."""
    plan = replace(PLANS[scale.name], corpus=corpus)
    return [plan, replace(plan, vocab_from="corpus")]
