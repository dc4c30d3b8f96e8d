"""The Dyck runs of each scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

from replication.analysis.results import SCALES, Results, Scale
from replication.dyck.settings import PAPER_WORDS, DyckSettings, LanguageSettings

PAPER_BPTT = tuple(range(1, 17))
_settings = cache(DyckSettings)  # a report asks for each dozens of times


@dataclass(frozen=True)
class DyckPlan:
    """The Dyck runs of one scale. The defaults are the paper's."""

    scale: Scale
    every_run: Mapping[str, Any] = field(default_factory=dict)
    batched: Mapping[str, Any] = field(default_factory=dict)
    on_whole_words: Mapping[str, Any] = field(default_factory=dict)
    sixteenths: tuple[int, ...] = tuple(range(1, 8))  # of p, where the paper varies it
    types: tuple[int, ...] = (1, 2, 3, 4, 5)
    hidden_units: tuple[int, ...] = tuple(2**power for power in range(10))
    rnnlm_bptt: tuple[int, ...] = (0, *PAPER_BPTT)
    batched_bptt: tuple[int, ...] = PAPER_BPTT
    hardest_bptt: tuple[int, ...] = ()  # more windows, on the languages that D6 is about
    corpus = ""

    @property
    def aside(self) -> str:
        return ""

    def whole_words(self, model: str, **language: Any) -> DyckSettings:
        scaled = {**self.every_run, **self.on_whole_words, **language}
        return DyckSettings(model=model, trainer="words", **scaled)

    def dyck(self, model: str, trainer: str, n: int, p: Fraction, **more: Any) -> DyckSettings:
        scaled = {**self.every_run, **(self.batched if trainer == "batched" else {}), **more}
        return _settings(model=model, trainer=trainer, n=n, p=p, **scaled)

    @property
    def words(self) -> int:
        return int(self.every_run.get("train_words", PAPER_WORDS))

    def sample(self, p: Fraction) -> LanguageSettings:
        return LanguageSettings(n=1, p=p, train_words=self.words)

    def data_sentence(self, results: Results) -> str:
        if self.words == PAPER_WORDS:
            return f"Each run has {PAPER_WORDS:,} generated words, as in the paper."
        return f"Each run has {self.words:,} generated words, where the paper has {PAPER_WORDS:,}."


_PLANS = (
    DyckPlan(
        SCALES["smoke"],
        every_run={"train_words": 400, "test_words": 200, "epochs": 2},
        batched={"batch_size": 8, "decay_after": 1},
        sixteenths=(3, 6),
        types=(1, 4),
        hidden_units=(4, 64),
        rnnlm_bptt=(0, 16),
        batched_bptt=(16,),
    ),
    DyckPlan(
        SCALES["quick"],
        every_run={"train_words": 16_384, "test_words": 5_000, "epochs": 8},
        batched={"batch_size": 32, "decay_after": 4},
        on_whole_words={"epochs": 3},
        sixteenths=(1, 3, 6, 7),
        hidden_units=(1, 4, 16, 64),
        rnnlm_bptt=(0, 1, 16),
        batched_bptt=(16,),
    ),
    DyckPlan(
        SCALES["overnight"],
        batched_bptt=(4, 16),
        hardest_bptt=(1, 2, 8),
        on_whole_words={"train_words": 32_768, "epochs": 8},
    ),
    DyckPlan(SCALES["paper"]),
)
PLANS = {plan.scale.name: plan for plan in _PLANS}
