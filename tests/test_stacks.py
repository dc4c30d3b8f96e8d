"""Seeds that train as one stack, and are stored and resumed apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from models.fast.bptt import FastBpttTrainer
from replication.dyck.settings import DyckSettings
from replication.dyck.streams import BatchedTraining
from replication.registry import load_run
from replication.runs.folder import CHECKPOINT, FAILURE, is_finished, run_folder
from replication.runs.launch import train_stack
from replication.runs.sweep import attempt, attempt_stack, in_stacks
from replication.runs.task import Machine

SMALL = DyckSettings(units=5, train_words=300, test_words=40, batch_size=4, epochs=3, decay_after=1)


def seeds(settings, count):
    return [replace(settings, seed=seed) for seed in range(count)]


@pytest.fixture
def stack_sizes(monkeypatch):
    """Of each epoch that is trained."""
    sizes, train = [], FastBpttTrainer.epoch_beside

    def counted(self, others, *rest):
        sizes.append(1 + len(others))
        return train(self, others, *rest)

    monkeypatch.setattr(FastBpttTrainer, "epoch_beside", counted)
    return sizes


def assert_as_alone(runs, out):
    for settings in runs:
        assert attempt(settings, out / "alone", Machine()) is None
        pair = [load_run(run_folder(settings, folder)) for folder in (out, out / "alone")]
        pd.testing.assert_frame_equal(*(run.predictions for run in pair), check_exact=True)
        histories = (pd.DataFrame(run.document("history.json")) for run in pair)
        untimed = (history.drop(columns="train/per_second") for history in histories)
        pd.testing.assert_frame_equal(*untimed, check_exact=True)
        np.testing.assert_equal(*(run.load_model().get_weights() for run in pair))


@pytest.mark.parametrize(
    ("model", "units", "bptt"), [("lstm", 64, 16), ("gru", 5, 3), ("gru", 1, 1)]
)
def test_a_seed_gives_the_same_numbers_stacked_or_alone(model, units, bptt, tmp_path, stack_sizes):
    runs = seeds(replace(SMALL, model=model, units=units, bptt=bptt), 4)
    assert attempt_stack(runs, tmp_path, Machine()) == [(run, None) for run in runs]
    assert stack_sizes == [4, 4, 4]
    assert_as_alone(runs, tmp_path)
    assert len({load_run(run_folder(run, tmp_path)).metrics["perplexity"] for run in runs}) == 4


def test_a_stopped_stacks_seeds_resume_alone_or_in_another(tmp_path, stack_sizes, monkeypatch):
    def stop_after_one_epoch(self, history):
        raise KeyboardInterrupt

    runs = seeds(SMALL, 4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BatchedTraining, "is_finished", stop_after_one_epoch)
        attempt_stack(runs[:3], tmp_path, Machine())
    attempt(runs[0], tmp_path, Machine())
    attempt_stack(runs, tmp_path, Machine())
    assert stack_sizes == [3, 1, 1, 1, 3, 3]  # the last seed catches up, and then joins
    assert_as_alone(runs, tmp_path)


def test_one_seeds_failure_is_its_own(tmp_path):
    runs = seeds(SMALL, 3)
    (broken := run_folder(runs[1], tmp_path)).mkdir(parents=True)
    (broken / CHECKPOINT).write_text("damaged")
    failures = [why for _, why in attempt_stack(runs, tmp_path, Machine())]
    assert [why and "cannot resume" in why for why in failures] == [None, True, None]
    assert [path.parent for path in tmp_path.rglob(FAILURE)] == [broken]


def test_a_seed_that_another_process_trains_is_left_out(tmp_path):
    runs = seeds(SMALL, 3)
    (taken := run_folder(runs[0], tmp_path)).mkdir(parents=True)
    with FileLock(taken / ".lock"):
        train_stack(runs, tmp_path, Machine())
    assert [is_finished(run, tmp_path) for run in runs] == [False, True, True]


@pytest.mark.parametrize(
    ("count", "jobs", "sizes"),
    [(4, 1, [4]), (6, 1, [4, 2]), (4, 2, [2, 1, 1]), (4, 4, [1] * 4), (12, 2, [4, 4, 2, 1, 1])],
)
def test_stacks_leave_no_job_idle(count, jobs, sizes):
    assert list(map(len, in_stacks(dict.fromkeys(seeds(SMALL, count), 0.1), jobs))) == sizes


def test_only_seeds_of_one_small_batched_setting_stack():
    apart = [replace(SMALL, units=512), replace(SMALL, plain=True), DyckSettings(model="elman")]
    runs = [run for one in (SMALL, replace(SMALL, data_seed=1), *apart) for run in seeds(one, 2)]
    stacks = in_stacks(dict.fromkeys(runs[::2] + runs[1::2], 1.0), 1)
    assert stacks[:2] == [runs[:2], runs[2:4]]
    assert list(map(len, stacks[2:])) == [1] * 6
