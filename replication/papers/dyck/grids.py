"""Which runs each figure and table of Skachkova et al. (2018) needs."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from replication.dyck.settings import DyckSettings, LanguageSettings
from replication.papers.dyck.scales import DyckPlan

EASY, HARD = Fraction(3, 16), Fraction(6, 16)
ELMAN, BATCHED_ELMAN = "Elman", "Elman, batched"
# The paper's three, then its Elman network under the gated models' trainer.
NETWORKS = {
    ELMAN: ("elman", "rnnlm"),
    "GRU": ("gru", "batched"),
    "LSTM": ("lstm", "batched"),
    BATCHED_ELMAN: ("elman", "batched"),
}
IN_PAPER = tuple(NETWORKS)[:3]
HARDER_TYPES = (3, 4, 5)
# What the paper leaves unsaid. 200 is the toolkit's own width, and 1000 stands for no clip.
UNSAID = {
    "embeddings of {}": ("embedding", (16, 200)),
    "a clip of {}": ("clip", (1, 1000)),
    "initial weights of sd {}": ("weight_sd", (0.03, 0.3, 1)),
}
ALMOST_PERFECT = 0.95  # D8's margin for the LSTM on spans of over 20
MANY_WORDS = 400_000  # about 260 of them end with a pair that spans over 90 brackets
FIXED_SEEDS = 40  # Elman's blow-ups leave D3 and D7 undecided with fewer


def run(plan: DyckPlan, network: str, n: int = 4, p: Fraction = HARD, **more: int) -> DyckSettings:
    model, trainer = NETWORKS[network]
    return plan.dyck(model, trainer, n, p, **more)


def probabilities(plan: DyckPlan) -> list[Fraction]:
    return [Fraction(sixteenths, 16) for sixteenths in plan.sixteenths]


def languages(plan: DyckPlan) -> list[tuple[int, Fraction]]:
    return [(n, p) for p in (EASY, HARD) for n in plan.types]


def last_bracket_languages(plan: DyckPlan) -> list[tuple[int, Fraction]]:
    return [(n, p) for n, p in languages(plan) if n in (1, 2, 4)]


def samples(plan: DyckPlan) -> list[LanguageSettings]:
    return [plan.sample(p) for p in probabilities(plan)]


def hidden_sizes(plan: DyckPlan) -> list[DyckSettings]:
    sizes = plan.hidden_units
    by_size = [run(plan, ELMAN, 1, p, units=units) for p in (EASY, HARD) for units in sizes]
    return list(dict.fromkeys(by_size + [run(plan, ELMAN, 1, p) for p in probabilities(plan)]))


def bptt_lengths(plan: DyckPlan) -> list[DyckSettings]:
    lengths = plan.rnnlm_bptt
    return [run(plan, ELMAN, n, p, bptt=bptt) for n, p in languages(plan) for bptt in lengths]


def table_bptt(plan: DyckPlan, network: str, n: int, p: Fraction) -> list[int]:
    if network == ELMAN:
        return [bptt for bptt in plan.rnnlm_bptt if bptt]
    harder_types = HARDER_TYPES if network in IN_PAPER else (4,)
    more = plan.hardest_bptt if p == HARD and n in harder_types else ()
    return sorted({*plan.batched_bptt, *more})


def perplexity_table(plan: DyckPlan) -> list[DyckSettings]:
    return [
        run(plan, network, n, p, bptt=bptt)
        for n, p in languages(plan)
        for network in NETWORKS
        for bptt in table_bptt(plan, network, n, p)
    ]


def last_bracket_table(plan: DyckPlan) -> list[DyckSettings]:
    return [
        run(plan, network, n, p) for n, p in last_bracket_languages(plan) for network in NETWORKS
    ]


def with_fixed_seeds(plan: DyckPlan) -> list[DyckSettings]:
    """Return Elman's runs for D3 and D7, whose number of seeds the protocol fixes."""
    tested = [(1, p) for p in probabilities(plan)] + last_bracket_languages(plan)
    return [run(plan, ELMAN, n, p) for n, p in tested] if plan.scale.gives_verdicts else []


def hardest(plan: DyckPlan) -> list[DyckSettings]:
    return [run(plan, network) for network in NETWORKS]


def hardest_by_bptt(plan: DyckPlan) -> list[DyckSettings]:
    table = perplexity_table(plan) if plan.scale.gives_verdicts else []
    return [settings for settings in table if (settings.n, settings.p) == (4, HARD)]


def unsaid_settings(plan: DyckPlan) -> dict[str, DyckSettings]:
    """Return the LSTM with one setting changed, under the words for that change."""
    lstm: Any = run(plan, "LSTM")
    return {
        text.format(value): replace(lstm, **{name: value})
        for text, (name, values) in UNSAID.items()
        for value in values
    }


def elman_on_many_words(plan: DyckPlan) -> list[DyckSettings]:
    return [run(plan, ELMAN, test_words=MANY_WORDS)] if plan.scale.gives_verdicts else []


def hardest_elman(plan: DyckPlan) -> list[DyckSettings]:
    return [run(plan, ELMAN)]
