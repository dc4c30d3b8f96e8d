"""The two papers, with the experiments that draw on more than one task."""

from collections.abc import Iterable
from dataclasses import replace

from replication.analysis.experiment import Experiment
from replication.analysis.paper import Paper
from replication.analysis.results import FIRM_SEEDS, Plan
from replication.papers.agreement.paper import PAPER as AGREEMENT
from replication.papers.beyond import generalisation, nesting, spread, unseen
from replication.papers.beyond.probes import experiment as probing
from replication.papers.dyck import grids
from replication.papers.dyck.paper import PAPER as DYCK
from replication.papers.dyck.scales import DyckPlan
from replication.runs.settings import Settings

_VERB_PROBE = probing("agreement-probe", "Inside the benchmark LSTM", lambda p: p.classifier())
_BRACKET_PROBE = probing("dyck-probe", "Inside the bracket LSTM", lambda p: grids.run(p, "LSTM"))


def papers() -> tuple[Paper, ...]:
    across_tasks = [*unseen.EXPERIMENTS, nesting.EXPERIMENT, spread.EXPERIMENT]
    return (
        replace(AGREEMENT, beyond=[*AGREEMENT.beyond, *across_tasks, _VERB_PROBE]),
        replace(DYCK, beyond=[*DYCK.beyond, generalisation.EXPERIMENT, _BRACKET_PROBE]),
    )


def seeds_of(settings: Settings, plan: Plan, asked: int) -> int:
    """Return how many seeds a sweep gives one run, when `--seeds` asks for so many."""
    is_firm = asked >= FIRM_SEEDS
    if is_firm and isinstance(plan, DyckPlan) and settings in grids.with_fixed_seeds(plan):
        return max(asked, grids.FIXED_SEEDS)
    return asked if settings.is_seeded else 1


def planned_runs(experiments: Iterable[Experiment], plan: Plan, seeds: int = 1) -> list[Settings]:
    """List the runs that these experiments need, each once, under every seed."""
    runs = (
        replace(settings, seed=seed)
        for experiment in experiments
        for settings in experiment.runs(plan)
        for seed in range(seeds_of(settings, plan, seeds))
    )
    return list(dict.fromkeys(runs))
