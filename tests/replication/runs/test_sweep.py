"""Sweeps: sharing, killing and failing."""

import json
from collections import Counter
from dataclasses import replace

import psutil
import pytest

from replication.dyck.settings import DyckSettings
from replication.papers.agreement.scales import PLANS
from replication.papers.catalogue import papers, planned_runs
from replication.papers.dyck.scales import PLANS as DYCK_PLANS
from replication.registry import task_of
from replication.reproducing import EXPERIMENTS
from replication.runs.folder import is_finished, run_folder
from replication.runs.workers import train_locally
from tests.support.helpers import run, run_json, start, wait_until
from tests.support.sweeps import SWEEP, assert_same_runs, finished_runs


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_figure_of_both_papers_is_an_experiment_and_the_benchmark_is_shared():
    dyck = [f"dyck-figure-{k}" for k in range(1, 8)] + ["dyck-table-1", "dyck-table-2"]
    figures = ["1", "2a", "2b", *(f"3{letter}" for letter in "abcdef"), "4", "5", "6"]
    in_papers = {one.name for paper in papers() for one in paper.experiments if one.in_paper}
    assert in_papers == {*dyck, *(f"agreement-figure-{figure}" for figure in figures)}
    plan = replace(PLANS["paper"], corpus="id")
    figure_3 = [EXPERIMENTS[f"agreement-figure-3{letter}"] for letter in "abcdef"]
    assert len(planned_runs(figure_3, plan, seeds=2)) == 2 * (1 + 2 + 2 + 3 + 2 + 3 + 3)
    assert plan.classifier().changed() == {"corpus": "id", "vocab_from": "training"}
    assert plan.language_model().changed() == {"corpus": "id", "vocab_from": "training"}


@pytest.mark.parametrize(
    ("scale", "asked", "runs_by_seeds"),
    [
        ("paper", 3, {40: 11, 3: 36}),
        ("paper", 2, {2: 47}),
        ("paper", 50, {50: 47}),
        ("quick", 3, {3: 32}),
    ],
)
def test_a_firm_sweep_gives_elman_the_protocols_seeds_for_d3_and_d7(scale, asked, runs_by_seeds):
    figures = [EXPERIMENTS["dyck-figure-3"], EXPERIMENTS["dyck-table-2"]]
    planned = planned_runs(figures, DYCK_PLANS[scale], asked)
    seeds = Counter(replace(settings, seed=0) for settings in planned)
    assert Counter(seeds.values()) == runs_by_seeds


@pytest.mark.slow
def test_a_killed_sweep_ends_with_the_numbers_of_an_unbroken_one(tmp_path, corpus_file):
    sweep, killed = (*SWEEP, "--corpus", corpus_file, "--jobs", 2), tmp_path / "killed"
    total = run_json(*sweep, "--out", tmp_path / "unbroken", "--jobs", 1)["runs_trained"]
    process = start(*sweep, "--out", killed)
    wait_until(lambda: len(list(killed.glob("*/*/metrics.json"))) >= 3, process)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    done = len(finished_runs(killed))
    assert done < total
    result = run_json(*sweep, "--out", killed)
    assert (result["runs_reused"], result["runs_trained"]) == (done, total - done)
    assert_same_runs(killed, tmp_path / "unbroken")


@pytest.mark.slow
def test_a_failed_run_is_reported_the_others_go_on_and_the_status_says_so(tmp_path):
    planned = planned_runs([EXPERIMENTS["dyck-figure-5"]], DYCK_PLANS["smoke"])
    broken = run_folder(planned[1], tmp_path)
    broken.mkdir(parents=True)
    (broken / "checkpoint.npz").write_text("damaged")
    finished = run(SWEEP[0], "dyck-figure-5", *SWEEP[3:], "--out", tmp_path, "--json")
    result = json.loads(finished.stdout)
    assert (finished.returncode, result["runs_trained"]) == (1, 3)
    assert list(result["failures"]) == [f"dyck/{broken.name}"]
    page = (tmp_path / "report/index.html").read_text("utf-8")
    assert "It shows 3 of its 4 settings" in page
    assert "cannot resume" in page


@pytest.mark.slow
def test_a_killed_worker_or_a_diverging_run_costs_only_that_run(tmp_path):
    small = {"units": 4, "train_words": 300, "test_words": 20, "batch_size": 4}
    runs = [
        DyckSettings(learning_rate=1e8, **small),
        DyckSettings(epochs=10_000, **small),
        DyckSettings(epochs=1, **small),
    ]
    before = set(psutil.Process().children())
    outcomes = train_locally([*map(task_of, runs)], tmp_path, jobs=1)
    assert "diverged" in next(outcomes)[1]
    for child in set(psutil.Process().children()) - before:
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    assert [failure and "killed" in failure for _, failure in outcomes] == [True, None]
    assert is_finished(runs[2], tmp_path)
