"""Claims D1 to D9. The margins were fixed before any run, and must not move."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from replication.dyck import grids, measures
from replication.dyck.grids import EASY, ELMAN, HARD, IN_PAPER
from replication.dyck.settings import sixteenths
from replication.estimates import Estimate
from replication.results import Results
from replication.verdicts import POINT, Check, Claim, difference


def _at(n: int, p: Fraction) -> str:
    return f"p = {sixteenths(p)}, n = {n}"


def _excess(estimate: Estimate | None, expected: float) -> Estimate | None:
    if estimate is None:
        return None
    scaled = estimate * (1 / expected)
    return replace(scaled, value=scaled.value - 1, replicates=scaled.replicates - 1)


def _mean_length(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        excess = _excess(measures.mean_length(results, sample), sample.language.mean_length)
        yield Check(f"excess over Equation 4, p = {sixteenths(sample.p)}", excess, -0.03, 0.03)


def _true_perplexity(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        oracle = measures.oracle_perplexity(results, sample)
        excess = _excess(oracle, sample.language.baseline_perplexity)
        yield Check(f"excess over Equation 7, {_at(sample.n, sample.p)}", excess, -POINT, POINT)


def _one_type(results: Results) -> Iterator[Check]:
    for p in grids.probabilities(results.plan):
        gap = measures.gap(results, grids.run(results.plan, ELMAN, 1, p))
        yield Check(f"Elman's gap, {_at(1, p)}", gap, below=POINT)


def _bptt(results: Results) -> Iterator[Check]:
    for n, p in grids.languages(results.plan):
        runs = [grids.run(results.plan, ELMAN, n, p, bptt=bptt) for bptt in (1, 16)]
        effect = difference(*(measures.gap(results, run) for run in runs))
        yield Check(f"Elman's gap at bptt 1 − at 16, {_at(n, p)}", effect, below=POINT)


def _over_bptt(results: Results, *languages: tuple[int, Fraction]) -> str:
    """Names a thinned grid."""
    lists = dict.fromkeys(measures.bptt_text(results, n, p) for n, p in languages)
    return f" (bptt {'; '.join(filter(None, lists))})" if any(lists) else ""


def _gaps(results: Results) -> Iterator[Check]:
    for n in results.scale.types:
        for network in IN_PAPER:
            label = f"{network}'s gap, {_at(n, EASY)}{_over_bptt(results, (n, EASY))}"
            yield Check(label, measures.table_gap(results, network, n, EASY), below=2 * POINT)
    for network in IN_PAPER:
        effect = difference(*(measures.table_gap(results, network, n, HARD) for n in (5, 1)))
        grid = _over_bptt(results, (5, HARD), (1, HARD))
        yield Check(f"{network}'s gap at n = 5 − at 1, p = 6/16{grid}", effect, above=0)


def _gates(results: Results) -> Iterator[Check]:
    for n in (3, 4, 5):
        for gated in IN_PAPER[1:]:
            gaps = (measures.table_gap(results, network, n, HARD) for network in (ELMAN, gated))
            label = f"Elman's gap − {gated}'s, {_at(n, HARD)}{_over_bptt(results, (n, HARD))}"
            yield Check(label, difference(*gaps), above=0)


def _last_bracket(results: Results) -> Iterator[Check]:
    for n, p in grids.last_bracket_languages(results.plan):
        for network in IN_PAPER:
            accuracy = measures.last_bracket(results, grids.run(results.plan, network, n, p))
            yield Check(f"{network}, {_at(n, p)}", accuracy, 0.95 if network == ELMAN else 0.99)


def _by_task_length(results: Results) -> Iterator[Check]:
    elman, gru, lstm = (grids.run(results.plan, network) for network in IN_PAPER)
    yield Check("Elman, to task length 8", measures.last_bracket(results, elman, 0, 8), 0.99)
    yield Check("GRU, to task length 20", measures.last_bracket(results, gru, 0, 20), 0.99)
    yield Check("LSTM, above task length 20", measures.last_bracket(results, lstm, 21), 0.95)


def _errors(results: Results) -> Iterator[Check]:
    share = measures.opening_share_of_errors(results, grids.run(results.plan, ELMAN))
    yield Check("share of Elman's errors that open a bracket", share, below=0.1)


def _claim(number: int, says: str, figures: str, checks: Any) -> Claim:
    return Claim(f"D{number}", says, tuple(f"dyck-{name}" for name in figures.split()), checks)


CLAIMS = (
    _claim(1, "The mean length is 2/(1 − 2p)", "figure-1 figure-6", _mean_length),
    _claim(2, "The true model's perplexity is Equation 7", "figure-2", _true_perplexity),
    _claim(3, "With one bracket type, 64 Elman units reach the baseline", "figure-3", _one_type),
    _claim(4, "Above 0, the length of BPTT hardly matters", "figure-4", _bptt),
    _claim(5, "Gaps are small at p = 3/16, and grow with n at 6/16", "table-1", _gaps),
    _claim(6, "GRU and LSTM beat Elman on the harder languages", "table-1", _gates),
    _claim(
        7,
        "Elman mostly finds the last bracket, and gated models almost always; 0.742 is an outlier",
        "table-2",
        _last_bracket,
    ),
    _claim(
        8,
        "Elman is perfect to length 8, GRU to 20, and LSTM throughout",
        "figure-5",
        _by_task_length,
    ),
    _claim(9, "Elman hardly ever picks an opening bracket", "figure-7", _errors),
)
