"""A paper is data: how to introduce it, its experiments, its claims and what to say of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from replication.analysis.experiment import Experiment
from replication.analysis.results import Plan, Results
from replication.analysis.scales import Scale
from replication.analysis.verdicts import Claim


class Finding(NamedTuple):
    """A headline. It is told from the runs that judged its claim, if they are enough."""

    claim: str
    tell: Callable[[Results], str | None]


@dataclass(frozen=True)
class Paper:
    """In its sentences, *stars* mark an example or a term."""

    name: str
    authors: str
    title: str
    url: str
    task: str  # in one sentence
    example: Sequence[str]  # paragraphs
    terms: Mapping[str, str]
    reads_corpus: bool
    plans: Callable[[Scale, str], Sequence[Plan]]  # today's, then those of earlier releases
    experiments: Sequence[Experiment]
    beyond: Sequence[Experiment]
    claims: Sequence[Claim]
    questions: Sequence[Claim]  # our own, judged as its claims are
    findings: Sequence[Finding]
