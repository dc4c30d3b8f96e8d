"""Claims D1 to D10, and our questions Q1, Q2 and Q4. Each margin was fixed before its run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from replication.analysis.checks import POINT, Check, in_words
from replication.analysis.estimates import Estimate, difference
from replication.analysis.results import Results
from replication.analysis.verdicts import Claim
from replication.analysis.wording import capitalised, listed
from replication.dyck.settings import PAPER_WORDS, sixteenths
from replication.papers.dyck import grids, measures
from replication.papers.dyck.grids import ALMOST_PERFECT, BATCHED_ELMAN, EASY, ELMAN, HARD, IN_PAPER
from replication.papers.dyck.scales import PAPER_BPTT

BLOWN_UP = 0.05  # a gap, with one type of bracket; a sound run ends within about 0.01
ENOUGH_LONG_PAIRS = 200
_INTERPOLATED = (
    "The mean over BPTT windows of 1 to 16 is interpolated from the fewer values in Table 1."
)
_AVERAGED = "It reads Table 1 as its caption says, as a mean over BPTT windows of 1 to 16."
_SOME_BPTT = "The paper ran every BPTT window from 1 to 16, and we have not."
_NO_SHORT_WINDOWS = (
    "Where a window of 1 was not run, the lowest value that was stands in for all below it."
)


def _at(n: int, p: Fraction) -> str:
    return f"at n = {n}, p = {sixteenths(p)}"


def _whose(network: str) -> str:
    return f"{network}'s" if network == ELMAN else f"the {network}'s"


def _check(label: str, effect: Estimate | None, **margins: Any) -> Check:
    return Check(capitalised(label), effect, **margins)


def _excess(estimate: Estimate | None, expected: float) -> Estimate | None:
    if estimate is None:
        return None
    scaled = estimate * (1 / expected)
    limits = scaled.limits[0] - 1, scaled.limits[1] - 1
    return replace(scaled, value=scaled.value - 1, replicates=scaled.replicates - 1, limits=limits)


def _mean_length(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        excess = _excess(measures.mean_length(results, sample), sample.dyck.mean_length)
        label = f"Excess of the mean length over the formula at p = {sixteenths(sample.p)}"
        yield Check(label, excess, -0.03, 0.03, "our sample is off by {percent}")


def _true_perplexity(results: Results) -> Iterator[Check]:
    for sample in grids.samples(results.plan):
        oracle = measures.oracle_perplexity(results, sample)
        label = f"Excess of the oracle's perplexity over the formula {_at(sample.n, sample.p)}"
        excess = _excess(oracle, sample.dyck.baseline_perplexity)
        yield Check(label, excess, -POINT, POINT, "our sample is off by {percent}")


def _tell_the_formula(
    what: str, checks: Callable[[Results], Iterator[Check]]
) -> Callable[[Results], str]:
    def tell(results: Results) -> str:
        furthest = max(abs(check.effect.value) for check in checks(results) if check.effect)
        return f"{what} is within {furthest:.2%} of the formula, in every sample"

    return tell


def _one_type(results: Results) -> Iterator[Check]:
    for p in grids.probabilities(results.plan):
        gap = measures.gap_at_16(results, ELMAN, 1, p)
        told = f"its perplexity is {{percent}} above the oracle's {_at(1, p)}"
        yield Check(f"Elman's gap {_at(1, p)}", gap, below=POINT, told=told)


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
    planned = [grids.run(results.plan, ELMAN, 1, p) for p in grids.probabilities(results.plan)]
    # A seed that diverged has no gap, but it is no success either.
    gaps = [gap for _, gap in runs]
    gaps += [np.inf for lost in results.diverged if replace(lost, seed=0) in planned]
    yield (
        f"The median run has a gap of {np.median(gaps):.2%}, and "
        f"{sum(gap < POINT for gap in gaps)} of the {len(gaps)} are within the margin."
    )


def _bptt(results: Results) -> Iterator[Check]:
    for n, p in grids.languages(results.plan):
        runs = [grids.run(results.plan, ELMAN, n, p, bptt=bptt) for bptt in (1, 16)]
        effect = difference(*(measures.gap(results, run) for run in runs))
        is_whole = len(measures.finished_bptt(results, ELMAN, n, p)) == len(PAPER_BPTT)
        yield Check(
            f"Fall in Elman's gap from a BPTT window of 1 to 16 {_at(n, p)}",
            effect,
            below=POINT,
            told=f"its gap is {{higher}} with a window of 1 than of 16, {_at(n, p)}",
            shortfalls=[_SOME_BPTT] * (not is_whole),
        )


class _Table1:
    """Tests Table 1 in either reading: as a mean over BPTT windows of 1 to 16, or at 16."""

    def __init__(self, results: Results, averaged: bool) -> None:
        self.results, self.averaged = results, averaged

    def check(self, label: str, *cells: tuple[str, int, Fraction], **margins: Any) -> Check:
        """Make a test of one cell's gap, or of the first cell's less the second's."""
        grids_run = [measures.finished_bptt(self.results, *cell) for cell in cells]
        if len({network for network, _, _ in cells}) == 1:
            # Short windows raise a gap, so on one side alone they would pass for the language's.
            grids_run = [sorted(set.intersection(*map(set, grids_run)))] * len(cells)
        first, *second = (
            measures.mean_gap(self.results, *cell, values)
            if self.averaged
            else measures.gap_at_16(self.results, *cell)
            for cell, values in zip(cells, grids_run, strict=True)
        )
        effect = difference(first, *second) if second else first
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
            told = f"{_whose(network)} perplexity is {{percent}} above the oracle's {_at(n, EASY)}"
            yield table.check(label, (network, n, EASY), below=2 * POINT, told=told)
    for network in IN_PAPER:
        label = f"Rise in {_whose(network)} gap from n = 1 to n = 5 at p = 6/16"
        told = f"{_whose(network)} gap is {{higher}} with five types of bracket than with one"
        yield table.check(label, (network, 5, HARD), (network, 1, HARD), above=0, told=told)


def _gates(results: Results, averaged: bool) -> Iterator[Check]:
    table = _Table1(results, averaged)
    for n in grids.HARDER_TYPES:
        for gated in IN_PAPER[1:]:
            label = f"Excess of Elman's gap over {_whose(gated)} {_at(n, HARD)}"
            told = f"Elman's gap is {{higher}} than {_whose(gated)} {_at(n, HARD)}"
            yield table.check(label, (ELMAN, n, HARD), (gated, n, HARD), above=0, told=told)


def _last_bracket(results: Results) -> Iterator[Check]:
    for n, p in grids.last_bracket_languages(results.plan):
        for network in IN_PAPER:
            accuracy = measures.last_bracket(results, grids.run(results.plan, network, n, p))
            label = f"{_whose(network)} accuracy on the last bracket {_at(n, p)}"
            told = f"{_whose(network)} accuracy is {{percent}} {_at(n, p)}"
            yield _check(label, accuracy, above=0.95 if network == ELMAN else 0.99, told=told)


def _by_task_length(results: Results) -> Iterator[Check]:
    for network, lengths, span, margin in (
        (ELMAN, (0, 8), "at most 8", 0.99),
        ("GRU", (0, 20), "at most 20", 0.99),
        ("LSTM", (21,), "over 20", ALMOST_PERFECT),
    ):
        accuracy = measures.last_bracket(results, grids.run(results.plan, network), *lengths)
        label = f"{_whose(network)} accuracy where the last pair spans {span} brackets"
        told = f"{_whose(network)} accuracy is {{percent}} on spans of {span}"
        yield _check(label, accuracy, above=margin, told=told)


def _tell_the_spans(results: Results) -> str:
    elman, gru, lstm = (check.effect for check in _by_task_length(results))
    if not (elman and gru and lstm):
        return ""
    return (
        f"Elman gets {in_words(elman, 1, '%')} right on spans of up to 8, the GRU "
        f"{gru.value:.1%} up to 20, and the LSTM {in_words(lstm, 1, '%')} beyond 20"
    )


def _longest_pairs(results: Results) -> Iterator[Check]:
    runs = grids.elman_on_many_words(results.plan)
    accuracy = measures.last_bracket(results, runs[0], 91) if runs else None
    label = "Elman's accuracy where the last pair spans over 90 brackets"
    check = Check(label, accuracy, below=0.1, told="it closes {percent} of them")
    too_few = accuracy is not None and accuracy.items < ENOUGH_LONG_PAIRS
    yield check.withhold(f"Under {ENOUGH_LONG_PAIRS} test words have so long a pair." * too_few)


def _errors(results: Results) -> Iterator[Check]:
    share = measures.opening_share_of_errors(results, grids.run(results.plan, ELMAN))
    told = "{percent} of its errors on the last bracket open a bracket"
    yield Check("Share of Elman's errors that open a bracket", share, below=0.1, told=told)


def _trainer(results: Results) -> Iterator[Check]:
    networks = (ELMAN, BATCHED_ELMAN, "LSTM")
    rnnlm, batched, lstm = (measures.gap_at_16(results, name, 4, HARD) for name in networks)
    trainers, cells = difference(rnnlm, batched), difference(batched, lstm)
    label = "Fall in Elman's gap when it is trained as the LSTM is"
    told = "its gap is {higher} as the paper trained it than when trained as the LSTM is"
    yield Check(label, trainers, above=0, told=told)
    label = "Part of Elman's lag that the LSTM's training removes, beyond the part that stays"
    told = "the part that training removes is {higher} than the part that stays"
    yield Check(label, difference(trainers, cells), above=0, told=told)


def _tell_the_trainer(results: Results) -> str:
    networks = (ELMAN, BATCHED_ELMAN, "LSTM")
    rnnlm, batched, lstm = (measures.gap_at_16(results, name, 4, HARD) for name in networks)
    if not (rnnlm and batched and lstm):
        return ""
    return (
        f"its perplexity is {rnnlm.value:.1%} above the oracle's as the paper trained it, and "
        f"{batched.value:.1%} when trained as the LSTM is; the LSTM's is {lstm.value:.1%} above"
    )


def _outlier(results: Results) -> Iterator[Check]:
    estimate = measures.last_bracket(results, grids.run(results.plan, ELMAN, 2))
    label = f"Elman's accuracy on the last bracket {_at(2, HARD)}"
    yield Check(label, estimate, above=0.742, told="it gets {percent} on that language")


def _unsaid(results: Results) -> Iterator[Check]:
    for change, run in grids.unsaid_settings(results.plan).items():
        label = f"The LSTM's accuracy on spans of over 20, with {change}"
        told = f"it gets {{percent}} on spans of over 20 with {change}"
        yield Check(label, measures.last_bracket(results, run, 21), below=ALMOST_PERFECT, told=told)


def _claim(
    name: str, says: str, figures: str, checks: Callable[[Results], Iterable[Check]], **more: Any
) -> Claim:
    names = tuple(f"dyck-{figure}" for figure in figures.split())
    return Claim(
        name, says, names, checks, lambda results: results.plan.words / PAPER_WORDS, **more
    )


def _in_both_readings(name: str, says: str, checks: Any) -> tuple[Claim, Claim]:
    figures, at_16 = "table-1 windows", partial(checks, averaged=False)
    traced = f"{says}, with a BPTT window of 16"
    return (
        _claim(name, says, figures, partial(checks, averaged=True), remarks=lambda _: [_AVERAGED]),
        _claim(f"{name}b", traced, figures, at_16, in_tally=False),
    )


CLAIMS = (
    _claim(
        "D1",
        "A formula gives the mean length of a Dyck word",
        "figure-1 figure-6",
        _mean_length,
        tell=_tell_the_formula("the mean length", _mean_length),
    ),
    _claim(
        "D2",
        "A formula gives the lowest perplexity that a network can reach",
        "figure-2",
        _true_perplexity,
        tell=_tell_the_formula("the oracle's perplexity", _true_perplexity),
    ),
    _claim(
        "D3",
        "With one type of bracket, a small Elman network reaches the oracle's perplexity",
        "figure-3",
        _one_type,
        remarks=_blow_ups,
    ),
    _claim(
        "D4",
        "The BPTT window hardly matters to the Elman network",
        "figure-4",
        _bptt,
    ),
    *_in_both_readings(
        "D5",
        "Perplexity is near the oracle's on shallow words, and further off on deep, varied ones",
        _gaps,
    ),
    *_in_both_readings("D6", "The GRU and the LSTM beat Elman on the harder languages", _gates),
    _claim(
        "D7",
        "The Elman network usually gets the last bracket, and the GRU and LSTM almost always do",
        "table-2",
        _last_bracket,
    ),
    _claim(
        "D8",
        "Elman is perfect on pairs that span up to 8 brackets, the GRU very good up to 20, and "
        "the LSTM almost perfect throughout",
        "figure-5",
        _by_task_length,
        tell=_tell_the_spans,
    ),
    _claim(
        "D9",
        "The Elman network hardly ever opens a bracket when it should close one",
        "figure-7",
        _errors,
    ),
    _claim(
        "D10",
        "The Elman network never closes a pair that spans over 90 brackets",
        "longest-pairs",
        _longest_pairs,
    ),
)
QUESTIONS = (
    _claim(
        "Q1",
        "The simple Elman network trails the LSTM mostly because of how it was trained",
        "windows",
        _trainer,
        tell=_tell_the_trainer,
        is_ours=True,
    ),
    _claim(
        "Q2",
        "The paper's one low score on the last bracket, 74.2% for Elman, is an outlier",
        "table-2",
        _outlier,
        is_ours=True,
    ),
    _claim(
        "Q4",
        "The LSTM still misses long pairs under other values of what the paper leaves unsaid",
        "unsaid",
        _unsaid,
        is_ours=True,
    ),
)
