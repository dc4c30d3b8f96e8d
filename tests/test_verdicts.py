"""Intervals and verdicts, on made-up runs whose effects are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from replication.agreement.experiments import BEST
from replication.catalogue import CLAIMS
from replication.dyck import grids
from replication.estimates import ratio
from replication.report.page import weakest_first
from replication.results import Results
from replication.scales import SCALES, Plan
from replication.verdicts import FAILS, HOLDS, NOT_RUN, UNDECIDED, overall
from tests.made_up import CORPUS, agreement_run, dyck_run

PAPER = Plan(SCALES["paper"], "c")


def judge(claim_id, runs, plan=PAPER):
    return next(claim for claim in CLAIMS if claim.id == claim_id).judge(Results(runs, plan))


def mean_of(values, units=None, group=None):
    units = np.arange(np.shape(values)[-1]) if units is None else units
    return ratio(values, np.ones(1), units, "test", group)


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]


def test_a_zero_effect_is_missed_about_one_time_in_twenty():
    random, misses = np.random.default_rng(0), 0
    for _ in range(200):
        first, second = random.random((2, 3, 400)) < 0.8 + random.normal(0, 0.03, (2, 3, 1))
        low, high = (mean_of(first, group="a") - mean_of(second, group="b")).interval
        misses += not low < 0 < high
    assert 1 <= misses <= 18


def test_the_bootstrap_pairs_runs_and_resamples_whole_sentences():
    correct = np.random.default_rng(0).random(4000) < 0.7
    alone = mean_of(correct)
    assert width(alone) == pytest.approx(2 * 1.96 * stats.sem(correct), rel=0.07)
    assert width(mean_of(correct | (np.arange(4000) < 40)) - alone) < width(alone) / 5
    copies = mean_of(correct.repeat(4), np.arange(16_000) // 4)
    assert width(copies) == pytest.approx(width(alone))


def test_seeds_alone_give_students_interval():
    seeds = np.array([0.1, 0.2, 0.6])
    estimate = mean_of(np.repeat(seeds[:, None], 50_000, axis=1), group="a")
    expected = stats.t.interval(0.95, 2, seeds.mean(), stats.sem(seeds))
    assert estimate.interval == pytest.approx(expected, rel=1e-3)
    assert not estimate.items_only


def test_a_few_perfect_items_prove_little():
    assert mean_of(np.ones(10)).interval[0] < 0.75
    assert mean_of(np.ones(10_000)).interval[0] > 0.999


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([HOLDS, HOLDS], HOLDS),
        ([HOLDS, UNDECIDED], UNDECIDED),
        ([HOLDS, NOT_RUN], UNDECIDED),
        ([HOLDS, FAILS, NOT_RUN], FAILS),
        ([NOT_RUN, NOT_RUN], NOT_RUN),
    ],
)
def test_several_tests(verdicts, expected):
    assert overall(verdicts) == expected


@pytest.mark.parametrize(
    ("other", "better", "alike"),
    [(0.85, HOLDS, FAILS), (0.8, UNDECIDED, HOLDS), (0.75, FAILS, FAILS), (0.81, HOLDS, UNDECIDED)],
)
def test_known_effects_zero_among_them(tmp_path, other, better, alike):
    runs = [agreement_run(tmp_path, PAPER.classifier(), 0.8)]
    for change in ({"vocab": 100_000}, {"model": "gru"}):
        runs.append(agreement_run(tmp_path, PAPER.classifier(**change), [0.1, *[other] * 4]))
    claim = judge("A3", runs)
    assert (claim["verdict"], judge("A5", runs)["verdict"]) == (better, alike)
    assert claim["tests"][0]["effect"] == pytest.approx(100 * (other - 0.8), abs=0.4)
    assert list(claim["tests"][0]["by_attractors"]) == ["1", "2", "3+"]
    assert claim["items_only"]
    assert claim["basis"] == "1,234 training cases; 1 seed"


@pytest.mark.parametrize(
    ("levels", "expected"), [([0.83] * 3, HOLDS), ([0.76, 0.83, 0.9], UNDECIDED)]
)
def test_spread_over_seeds_can_undo_a_verdict(tmp_path, levels, expected):
    runs = []
    for seed, level in enumerate(levels):
        runs.append(agreement_run(tmp_path, PAPER.classifier(seed=seed), 0.8))
        runs.append(agreement_run(tmp_path, PAPER.classifier(seed=seed, vocab=100_000), level))
    claim = judge("A3", runs)
    assert (claim["verdict"], claim["items_only"]) == (expected, False)


def test_a_run_with_no_item_of_a_kind_leaves_that_test_undecided(tmp_path):
    claim = judge("D9", [dyck_run(tmp_path, grids.run(PAPER, "Elman"))])
    assert claim["verdict"] == UNDECIDED
    assert (claim["tests"][0]["effect"], claim["tests"][0]["items"]) == (None, 0)


@pytest.mark.parametrize(("scale", "generated"), [("quick", False), ("paper", True)])
def test_reduced_runs_and_the_generated_corpus_show_the_effect_alone(tmp_path, scale, generated):
    plan, corpus = Plan(SCALES[scale], "c"), CORPUS | {"generated": generated}
    runs = [
        agreement_run(tmp_path, plan.classifier(vocab=size), level, corpus=corpus)
        for size, level in [(10_000, 0.7), (100_000, 0.9)]
    ]
    claim = judge("A3", runs, plan)
    assert claim["verdict"] == claim["tests"][0]["verdict"] == "effect only"
    assert claim["tests"][0]["interval"][0] > 15


@pytest.mark.parametrize("as_the_paper_says", [True, False])
def test_each_agreement_claim_points_the_papers_way(tmp_path, as_the_paper_says):
    points = {
        "vocab": {100: -5, 100_000: 3},
        "train_share": {10: -6, 50: 0},
        "model": {"gru": 0 if as_the_paper_says else 4, "cnn": -5},
        "units": {50: -3, 450: 3, 1350: 3},
        "layers": {2: 2, 4: 2},
        "dropout": {0.1: 2, 0.2: 2, 0.5: -3},
        "embedding": {17: -3, 150: 2, 450: 2},
    }
    changes = [({name: v}, gain) for name, row in points.items() for v, gain in row.items()]
    changes += [({}, 0), (BEST, 8), ({"model": "cnn", "vocab": 100}, -9)]
    changes += [({"model": "cnn", "vocab": 100_000}, -5)]
    sign = 0.01 if as_the_paper_says else -0.01
    falling = 0.7 - sign * np.array([-20, -8, 0, 14, 20])
    runs = [agreement_run(tmp_path, PAPER.classifier(**c), falling + sign * g) for c, g in changes]
    methods = {"verb_targeted": 0.7 - 5 * sign, "summing": 0.7 - 20 * sign}
    runs.append(agreement_run(tmp_path, PAPER.language_model(), methods))
    verdicts = {f"A{k}": judge(f"A{k}", runs)["verdict"] for k in range(1, 13)}
    assert verdicts == dict.fromkeys(verdicts, HOLDS if as_the_paper_says else FAILS)
    assert judge("A13", runs)["verdict"] == HOLDS


@pytest.mark.parametrize("as_the_paper_says", [True, False])
def test_each_dyck_claim_points_the_papers_way(tmp_path, as_the_paper_says):
    plan = Plan(replace(SCALES["paper"], sixteenths=(3, 6), table_bptt=(1, 16)), "c")
    runs = [dyck_run(tmp_path, sample) for sample in grids.samples(plan)]
    for settings in grids.perplexity_table(plan):
        elman, hard = settings.model == "elman", settings.p == grids.HARD
        if as_the_paper_says:
            gap = hard * 0.005 * (settings.n - 1) * (1 + elman)
            errors = {"wrong_beyond": 20 if elman else np.inf, "wrong_symbol": 0}
        else:
            gap = 0.03 + 0.03 * (settings.bptt == 1) + 0.02 * (not elman)
            errors = {"wrong_beyond": 4, "wrong_symbol": 1}
        runs.append(dyck_run(tmp_path, settings, gap, **errors))
    verdicts = {f"D{k}": judge(f"D{k}", runs, plan)["verdict"] for k in range(1, 10)}
    expected = dict.fromkeys(verdicts, HOLDS if as_the_paper_says else FAILS)
    assert verdicts == expected | {"D1": HOLDS, "D2": HOLDS}
    first = judge("D5", runs, plan)["tests"][0]
    assert first["test"] == "Elman's gap, p = 3/16, n = 1 (bptt 1, 16)"
    assert first["effect"] == pytest.approx(0 if as_the_paper_says else 4.5, abs=0.05)


def test_the_weakest_test_is_the_nearest_to_failing(tmp_path):
    levels = {17: 0.5, 50: 0.7, 150: 0.73, 450: 0.63}
    runs = [agreement_run(tmp_path, PAPER.classifier(embedding=k), v) for k, v in levels.items()]
    claim = judge("A10", runs)
    assert claim["verdict"] == HOLDS
    wider = [test["test"].split()[1] for test in weakest_first(claim["tests"])]
    assert wider == ["150", "450", "50"]


def test_a_language_model_on_a_share_meets_rivals_of_that_share(tmp_path):
    plan = Plan(replace(SCALES["paper"], large_share=10, language_model_share=2), "c")
    methods = {"verb_targeted": 0.6, "summing": 0.5}
    runs = [agreement_run(tmp_path, PAPER.language_model(), dict.fromkeys(methods, 0.99))]
    runs.append(agreement_run(tmp_path, replace(runs[0].settings, train_share=2), methods))
    for share, lstm, cnn in [(2, 0.65, 0.59), (10, 0.8, 0.8), (90, 0.9, 0.9)]:
        runs.append(agreement_run(tmp_path, PAPER.classifier(train_share=share), lstm))
        runs.append(agreement_run(tmp_path, PAPER.classifier(model="cnn", train_share=share), cnn))
    effects = [test["effect"] for test in judge("A12", runs, plan)["tests"]]
    assert effects == pytest.approx([10, 1, 5], abs=0.6)


def test_table_1_averages_more_windows_for_the_hardest_language_once_all_networks_have_them(
    tmp_path,
):
    plan = Plan(SCALES["overnight"], "c")
    planned = [s for s in grids.perplexity_table(plan) if s.p == grids.HARD and s.n in (3, 4)]
    runs = [dyck_run(tmp_path, s) for s in planned if (s.model, s.bptt) != ("gru", 2)]
    assert [test["test"].partition(", ")[2] for test in judge("D6", runs, plan)["tests"][::2]] == [
        "p = 6/16, n = 3 (bptt 4, 16)",
        "p = 6/16, n = 4 (bptt 1, 4, 8, 16)",
        "p = 6/16, n = 5",
    ]
