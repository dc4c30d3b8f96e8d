"""All experiments and claims, in the report's order."""

from collections.abc import Iterable
from dataclasses import replace

from replication.agreement import claims as agreement_claims
from replication.agreement import experiments as agreement
from replication.dyck import claims as dyck_claims
from replication.dyck import experiments as dyck
from replication.experiment import Experiment
from replication.scales import Plan
from replication.settings import Settings

EXPERIMENTS = {one.name: one for one in (*dyck.EXPERIMENTS, *agreement.EXPERIMENTS)}
CLAIMS = (*dyck_claims.CLAIMS, *agreement_claims.CLAIMS)


def planned_runs(experiments: Iterable[Experiment], plan: Plan, seeds: int = 1) -> list[Settings]:
    """A run that several figures share appears once."""
    runs = (
        replace(settings, seed=seed)
        for experiment in experiments
        for settings in experiment.runs(plan)
        for seed in range(1 if settings.kind == "dyck-language" else seeds)
    )
    return list(dict.fromkeys(runs))
