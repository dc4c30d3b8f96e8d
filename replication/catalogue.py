"""All experiments and claims, in the report's order."""

from collections.abc import Iterable
from dataclasses import replace

from replication.agreement import claims as agreement_claims
from replication.agreement import experiments as agreement
from replication.beyond import agreement as beyond_agreement
from replication.beyond import dyck as beyond_dyck
from replication.dyck import claims as dyck_claims
from replication.dyck import experiments as dyck
from replication.experiment import Experiment
from replication.results import Results
from replication.scales import Plan
from replication.settings import Settings

REPLICATION = {one.name: one for one in (*dyck.EXPERIMENTS, *agreement.EXPERIMENTS)}
BEYOND = {one.name: one for one in (*beyond_agreement.EXPERIMENTS, *beyond_dyck.EXPERIMENTS)}
EXPERIMENTS = REPLICATION | BEYOND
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


def shown_runs(results: Results) -> set[Settings]:
    found = (settings for one in EXPERIMENTS.values() for settings in one.found(results))
    return {*planned_runs(EXPERIMENTS.values(), results.plan), *found}
