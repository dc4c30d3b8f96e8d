"""Claims D1 to D9, and our questions Q1 and Q2. The margins were fixed before any run."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from replication.analysis.estimates import Estimate, difference
from replication.analysis.results import Results
from replication.analysis.verdicts import POINT, Check, Claim
from replication.analysis.wording import listed
from replication.dyck import grids, measures
from replication.dyck.grids import BATCHED_ELMAN, EASY, ELMAN, HARD, IN_PAPER
from replication.dyck.scales import PAPER_BPTT
from replication.dyck.settings import sixteenths

BLOWN_UP = 0.05  # a gap, with one type of bracket; a sound run ends within about 0.01
_INTERPOLATED = "The mean over bptt 1 to 16 is interpolated from the fewer values in Table 1."
_NO_SHORT_WINDOWS = (
    "Where bptt 1 was not run, the lowest value that was stands in for all below it."
)


def _at(n: int, p: Fraction) -> str:
    return f"at n = {n}, p = {sixteenths(p)}"


def _whose(network: str) -> str:
    return f"{network}'s" if network == ELMAN else f"the {network}'s"


def _check(label: str, effect: Estimate | None, **margins: Any) -> Check:
    return Check(label[0].upper() + label[1:], effect, **margins)


def _excess(estimate: Estimate | None, expected: float) -> Estimate | None:
    if estimate is None:
        return None
    scaled = estimate * (1 / expected)
    return replace(scaled, value=scaled.value - 1, replicates=scaled.replicates - 1)


def _mean_length(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        excess = _excess(measures.mean_length(results, sample), sample.dyck.mean_length)
        label = f"Excess of the mean length over the formula at p = {sixteenths(sample.p)}"
        yield Check(label, excess, -0.03, 0.03)


def _true_perplexity(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        oracle = measures.oracle_perplexity(results, sample)
        label = f"Excess of the oracle's perplexity over the formula {_at(sample.n, sample.p)}"
        yield Check(label, _excess(oracle, sample.dyck.baseline_perplexity), -POINT, POINT)


def _one_type(results: Results) -> Iterator[Check]:
    for p in grids.probabilities(results.plan):
        gap = measures.gap_at_16(results, ELMAN, 1, p)
        yield Check(f"Elman's gap {_at(1, p)}", gap, below=POINT)


def _blow_ups(results: Results) -> Iterator[str]:
    runs = [
        (run, run.metrics["perplexity"] / run.metrics["oracle_perplexity"] - 1)
        for p in grids.probabilities(results.plan)
        for run in results[grids.run(results.plan, ELMAN, 1, p)]
    ]
    blown = [
        f"seed {run.settings.seed} at p = {sixteenths(run.settings.p)} ({gap:.0%})"
        for run, gap in runs
        if gap > BLOWN_UP
    ]
    yield (
        f"Of its {len(runs)} runs, {len(blown) or 'none'} blew up and ended with a gap over "
        f"{BLOWN_UP:.0%}" + (f": {listed(blown)}. They stay in the means." if blown else ".")
    )


def _bptt(results: Results) -> Iterator[Check]:
    for n, p in grids.languages(results.plan):
        runs = [grids.run(results.plan, ELMAN, n, p, bptt=bptt) for bptt in (1, 16)]
        effect = difference(*(measures.gap(results, run) for run in runs))
        yield Check(f"Fall in Elman's gap from bptt 1 to 16 {_at(n, p)}", effect, below=POINT)


class _Table1:
    """Its caption says a mean over bptt 1 to 16, and its methods section says 16."""

    def __init__(self, results: Results, averaged: bool) -> None:
        self.results, self.averaged = results, averaged
        self.gap = partial(measures.mean_gap if averaged else measures.gap_at_16, results)

    def check(self, label: str, *cells: tuple[str, int, Fraction], **margins: Any) -> Check:
        """Of one cell's gap, or the first's less the second's."""
        first, *second = (self.gap(*cell) for cell in cells)
        effect = difference(first, *second) if second else first
        grids_run = [measures.finished_bptt(self.results, *cell) for cell in cells]
        thinned = {
            _INTERPOLATED: any(len(values) < len(PAPER_BPTT) for values in grids_run),
            _NO_SHORT_WINDOWS: any(1 not in values for values in grids_run),
        }
        shortfalls = [text for text, applies in thinned.items() if applies and self.averaged]
        return _check(label, effect, shortfalls=shortfalls, **margins)


def _gaps(results: Results, averaged: bool) -> Iterator[Check]:
    table = _Table1(results, averaged)
    for n in results.plan.types:
        for network in IN_PAPER:
            label = f"{_whose(network)} gap {_at(n, EASY)}"
            yield table.check(label, (network, n, EASY), below=2 * POINT)
    for network in IN_PAPER:
        label = f"Rise in {_whose(network)} gap from n = 1 to n = 5 at p = 6/16"
        yield table.check(label, (network, 5, HARD), (network, 1, HARD), above=0)


def _gates(results: Results, averaged: bool) -> Iterator[Check]:
    table = _Table1(results, averaged)
    for n in (3, 4, 5):
        for gated in IN_PAPER[1:]:
            label = f"Excess of Elman's gap over {_whose(gated)} {_at(n, HARD)}"
            yield table.check(label, (ELMAN, n, HARD), (gated, n, HARD), above=0)


def _last_bracket(results: Results) -> Iterator[Check]:
    for n, p in grids.last_bracket_languages(results.plan):
        for network in IN_PAPER:
            accuracy = measures.last_bracket(results, grids.run(results.plan, network, n, p))
            label = f"{_whose(network)} accuracy on the last bracket {_at(n, p)}"
            yield _check(label, accuracy, above=0.95 if network == ELMAN else 0.99)


def _by_task_length(results: Results) -> Iterator[Check]:
    for network, lengths, span, margin in (
        (ELMAN, (0, 8), "at most 8", 0.99),
        ("GRU", (0, 20), "at most 20", 0.99),
        ("LSTM", (21,), "over 20", 0.95),
    ):
        accuracy = measures.last_bracket(results, grids.run(results.plan, network), *lengths)
        label = f"{_whose(network)} accuracy where the last pair spans {span} brackets"
        yield _check(label, accuracy, above=margin)


def _errors(results: Results) -> Iterator[Check]:
    share = measures.opening_share_of_errors(results, grids.run(results.plan, ELMAN))
    yield Check("Share of Elman's errors that open a bracket", share, below=0.1)


def _trainer(results: Results) -> Iterator[Check]:
    networks = (ELMAN, BATCHED_ELMAN, "LSTM")
    rnnlm, batched, lstm = (measures.gap_at_16(results, name, 4, HARD) for name in networks)
    trainers, cells = difference(rnnlm, batched), difference(batched, lstm)
    yield Check("Fall in Elman's gap when it is trained as the LSTM is", trainers, above=0)
    label = "Part of Elman's lag that the LSTM's training removes, beyond the part that stays"
    yield Check(label, difference(trainers, cells), above=0)


def _outlier(results: Results) -> Iterator[Check]:
    estimate = measures.last_bracket(results, grids.run(results.plan, ELMAN, 2))
    yield Check(f"Elman's accuracy on the last bracket {_at(2, HARD)}", estimate, above=0.742)


def _claim(name: str, says: str, figures: str, checks: Any, **more: Any) -> Claim:
    return Claim(name, says, tuple(f"dyck-{figure}" for figure in figures.split()), checks, **more)


def _in_both_readings(name: str, says: str, checks: Any) -> tuple[Claim, Claim]:
    figures, at_16 = "table-1 windows", partial(checks, averaged=False)
    return (
        _claim(name, f"{says}, averaged over bptt", figures, partial(checks, averaged=True)),
        _claim(f"{name}b", f"{says}, at bptt 16", figures, at_16, in_tally=False),
    )


CLAIMS = (
    _claim("D1", "A word's mean length is 2/(1 − 2p)", "figure-1 figure-6", _mean_length),
    _claim("D2", "The paper's formula gives the oracle's perplexity", "figure-2", _true_perplexity),
    _claim(
        "D3",
        "With one type of bracket, an Elman network of 64 units matches the oracle",
        "figure-3",
        _one_type,
        remarks=_blow_ups,
    ),
    _claim("D4", "Once bptt is above 0, its value hardly matters to Elman", "figure-4", _bptt),
    *_in_both_readings(
        "D5", "Gaps are small on shallow words, and grow with more types on deep ones", _gaps
    ),
    *_in_both_readings("D6", "The GRU and the LSTM beat Elman on the harder languages", _gates),
    _claim(
        "D7",
        "Elman usually predicts the last bracket, and the GRU and LSTM almost always do",
        "table-2",
        _last_bracket,
    ),
    _claim(
        "D8",
        "Elman closes every pair that spans up to 8 brackets, the GRU up to 20, and the LSTM all",
        "figure-5",
        _by_task_length,
    ),
    _claim("D9", "Elman hardly ever opens a bracket when it should close one", "figure-7", _errors),
)
QUESTIONS = (
    _claim("Q1", "Elman trails mostly because of how it was trained", "table-1", _trainer),
    _claim("Q2", "The paper's 0.742 for Elman in Table 2 is an outlier", "table-2", _outlier),
)
