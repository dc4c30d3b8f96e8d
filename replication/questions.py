"""Three questions about the papers' results, judged as their claims are."""

from collections.abc import Iterator
from dataclasses import replace

from replication.agreement.measures import accuracy
from replication.agreement.settings import LanguageModelSettings
from replication.dyck import grids, measures
from replication.dyck.grids import ELMAN
from replication.results import Results
from replication.verdicts import Check, Claim, difference


def _trainer(results: Results) -> Iterator[Check]:
    networks = (ELMAN, "Elman, batched", "LSTM")
    rnnlm, batched, lstm = (measures.gap(results, grids.run(results.plan, n)) for n in networks)
    trainers, cells = difference(rnnlm, batched), difference(batched, lstm)
    yield Check("Elman's gap under RNNLM − under the batched trainer", trainers, above=0)
    yield Check("that, less (batched Elman's gap − LSTM's)", difference(trainers, cells), above=0)


def _outlier(results: Results) -> Iterator[Check]:
    estimate = measures.last_bracket(results, grids.run(results.plan, ELMAN, 2))
    yield Check("Elman's last-bracket accuracy at p = 6/16, n = 2", estimate, above=0.742)


def _position(results: Results, model: LanguageModelSettings) -> Iterator[Check]:
    of = {
        method: accuracy(results, model, column=method)
        for method in ("summing", "verb_targeted", "released_summing", "released_verb_targeted")
    }
    at_verb = difference(of["verb_targeted"], of["summing"])
    later = difference(of["released_verb_targeted"], of["released_summing"])
    yield Check("verb-targeted − summing, read at the verb", at_verb, below=0.05)
    yield Check("the same, as released", later, above=0.05)


QUESTIONS = (
    Claim(
        "Q1", "Most of Elman's lag at p = 6/16, n = 4 is its trainer's", ("dyck-table-1",), _trainer
    ),
    Claim("Q2", "The 0.742 in Table 2 is below what such a run gives", ("dyck-table-2",), _outlier),
    Claim(
        "Q3",
        "The gap between the two methods comes from where the distribution was read",
        ("agreement-figure-5",),
        lambda results: _position(results, results.plan.language_model()),
    ),
)
# Not the paper's network, so its effects are shown without a verdict.
POSITION_IN_A_SMALL_MODEL = replace(
    QUESTIONS[2], checks=lambda results: _position(results, results.plan.small_language_model(100))
)
