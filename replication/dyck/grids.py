"""Which runs each figure and table of Skachkova et al. (2018) needs."""

from fractions import Fraction

from replication.dyck.settings import DyckSettings, LanguageSettings
from replication.scales import Plan

EASY, HARD = Fraction(3, 16), Fraction(6, 16)
ELMAN = "Elman"
# The paper's three, then its Elman network under the gated models' trainer.
NETWORKS = {
    ELMAN: ("elman", "rnnlm"),
    "GRU": ("gru", "batched"),
    "LSTM": ("lstm", "batched"),
    "Elman, batched": ("elman", "batched"),
}
IN_PAPER = tuple(NETWORKS)[:3]


def run(plan: Plan, network: str, n: int = 4, p: Fraction = HARD, **more: int) -> DyckSettings:
    model, trainer = NETWORKS[network]
    return plan.dyck(model, trainer, n, p, **more)


def probabilities(plan: Plan) -> list[Fraction]:
    return [Fraction(sixteenths, 16) for sixteenths in plan.scale.sixteenths]


def languages(plan: Plan) -> list[tuple[int, Fraction]]:
    return [(n, p) for p in (EASY, HARD) for n in plan.scale.types]


def last_bracket_languages(plan: Plan) -> list[tuple[int, Fraction]]:
    return [(n, p) for n, p in languages(plan) if n in (1, 2, 4)]


def samples(plan: Plan) -> list[LanguageSettings]:
    return [plan.dyck_sample(p) for p in probabilities(plan)]


def hidden_sizes(plan: Plan) -> list[DyckSettings]:
    sizes = plan.scale.hidden_units
    by_size = [run(plan, ELMAN, 1, p, units=units) for p in (EASY, HARD) for units in sizes]
    return list(dict.fromkeys(by_size + [run(plan, ELMAN, 1, p) for p in probabilities(plan)]))


def bptt_lengths(plan: Plan) -> list[DyckSettings]:
    lengths = plan.scale.elman_bptt
    return [run(plan, ELMAN, n, p, bptt=bptt) for n, p in languages(plan) for bptt in lengths]


def table_bptt(plan: Plan, n: int, p: Fraction) -> list[int]:
    more = plan.scale.hardest_bptt if (n, p) == (4, HARD) else ()
    return sorted({*plan.scale.table_bptt, *more})


def perplexity_table(plan: Plan) -> list[DyckSettings]:
    return [
        run(plan, network, n, p, bptt=bptt)
        for n, p in languages(plan)
        for network in NETWORKS
        for bptt in table_bptt(plan, n, p)
    ]


def last_bracket_table(plan: Plan) -> list[DyckSettings]:
    return [
        run(plan, network, n, p) for n, p in last_bracket_languages(plan) for network in NETWORKS
    ]


def hardest(plan: Plan) -> list[DyckSettings]:
    return [run(plan, network) for network in NETWORKS]


def hardest_elman(plan: Plan) -> list[DyckSettings]:
    return [run(plan, ELMAN)]
