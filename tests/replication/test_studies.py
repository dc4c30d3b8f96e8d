"""`replication.compare` and `replication.study`."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from replication import api
from replication.agreement.settings import ClassifierSettings
from replication.dyck.settings import DyckSettings
from replication.papers.beyond import nesting
from replication.studies.study_file import read_study
from replication.studies.suites import Suites
from tests.support.helpers import ROOT, TIME_LIMIT, call, conllu, generated
from tests.support.made_up import agreement_run, dyck_run

STUDY = """task = "agreement"
corpus = ["my.conllu"]
seeds = 2
suites = ["pairs.txt"]
by = ["construction"]

[settings]
vocab = "1k"
max-epochs = 1
units = 3

[grid]
model = ["lstm", "gru"]
"""


@pytest.fixture
def compare(tmp_path):
    for seed in range(2):
        for model, units, level in [("lstm", 9, 0.8), ("gru", 9, 0.8), ("lstm", 90, 0.9)]:
            settings = ClassifierSettings(corpus="c", model=model, units=units, seed=seed)
            agreement_run(tmp_path, settings, level + seed / 500, 4000)
    return lambda *flags: call("replication.compare", *flags, "--out", tmp_path)


def test_a_folders_runs_with_their_means_and_corrected_differences(compare):
    result = compare()
    rows = {row["label"]: row for row in result["rows"]}
    assert set(rows) == {"model gru, units 9", "model lstm, units 9", "model lstm, units 90"}
    wide = rows["model lstm, units 90"]
    assert (wide["seeds"], wide["n"], wide["settings"]["units"]) == (2, 4000, 90)
    assert wide["interval"][0] < 0.901 < wide["interval"][1]
    assert len(result["differences"]) == 4  # two pairs that differ in one setting, on two measures
    for row in result["differences"]:
        is_real = "90" in row["run"] + row["baseline"]
        assert (row["significant"], abs(row["difference"])) == (
            is_real,
            pytest.approx(0.1 * is_real, abs=0.02),
        )
        assert row["p_adjusted"] > row["p_value"] or not is_real
    for name in ("means.png", "means.pdf", "means.csv", "differences.tex"):
        assert Path(result["folder"], name).stat().st_size


def test_where_baseline_and_by(compare):
    result = compare(
        "--where", "model=LSTM", "vocab=10k", "--baseline", "units=9", "--by", "attractors"
    )
    assert sorted(row["attractors"] for row in result["rows"]) == sorted([*range(5)] * 2)
    assert sum(row["n"] for row in result["rows"]) == 8000
    assert {(row["run"], row["baseline"]) for row in result["differences"]} == {
        ("units 90", "units 9")
    }
    for flags, message in [
        (("--where", "unit=9"), "did you mean units"),
        (("--where", "units=1"), "no trained run is chosen"),
        (("--baseline", "units=1"), "no chosen run has those"),
        (("--by", "correct"), "holds a run's answer"),
        (("--by", "construction"), "needs the run's sentences"),
    ]:
        with pytest.raises(api.InputError, match=message):
            compare(*flags)


def test_the_page_opens_with_the_winner_beside_guessing(compare):
    folder = Path(compare()["folder"])
    (row,) = pd.read_csv(folder / "answer.csv").to_dict("records")
    assert (row["best"], row["measure"]) == ("model lstm, units 90", "accuracy_with_attractors")
    constant = row["the best constant answer"]
    assert (row["lead"], constant) == pytest.approx((0.1, 0.55), abs=0.02)
    first = re.search(r"</h1>\s*<p.*?>(.*?)</p>", (folder / "index.html").read_text("utf-8"))[1]
    for text in (row["best"], f"{100 * row['lead']:.1f} points", f"{constant:.1%}", "unlikely"):
        assert text in first


@pytest.mark.parametrize(
    ("seeds", "gap", "surely"),
    [(2, 0.05, "unlikely"), (1, 0.05, "lucky"), (2, 0.01001, "no clear")],
)
def test_the_lowest_perplexity_wins_and_brackets_are_shown_as_such(tmp_path, seeds, gap, surely):
    for seed in range(seeds):
        for model, own in [("gru", 0.01), ("lstm", gap)]:
            run = dyck_run(tmp_path, DyckSettings(model=model, seed=seed, test_words=500), own)
    answer = api.compare(tmp_path, out=tmp_path).answer
    assert re.match(f"The best perplexity .* for “model gru”.*{surely}", answer)
    assert f"{run.metrics['oracle_perplexity']:.3f}" in answer
    assert set(api.compare(tmp_path, by="last_bracket", out=tmp_path).rows["last_bracket"]) == {")"}


def test_a_page_names_the_seed_that_has_not_learnt(tmp_path):
    for seed, level in enumerate([0.8, 0.5]):
        agreement_run(tmp_path, ClassifierSettings(corpus="c", seed=seed), level, 4000)
    page = (api.compare(tmp_path, out=tmp_path).folder / "index.html").read_text("utf-8")
    assert re.search(r"LSTM \(seed 1\): .* has not learnt", page)


def test_a_difference_is_counted_once_where_two_measures_are_the_same(compare):
    rows = compare("--where", "model=lstm", "--by", "attractors")["differences"]
    assert sorted(row["attractors"] for row in rows) == [*range(5)]


def test_runs_on_other_items_are_listed_but_never_paired(tmp_path):
    runs = [dyck_run(tmp_path, DyckSettings(n=n, test_words=500), 0.01) for n in (2, 4)]
    listed = api.compare(tmp_path, out=tmp_path)
    perplexities = listed.rows.query("measure == 'perplexity'")["value"].tolist()
    assert perplexities == pytest.approx([run.metrics["perplexity"] for run in runs])
    assert listed.differences.empty
    with pytest.raises(api.InputError, match="tested on different items"):
        api.compare([run.folder for run in runs], out=tmp_path)


@pytest.fixture
def study(tmp_path, corpus_file):
    (tmp_path / "my.conllu").write_bytes(corpus_file.read_bytes())
    (tmp_path / "pairs.txt").write_text("The keys [are/is] here\nIt [is/are] here\nSo [he/him]")

    def write(old="", new=""):
        (tmp_path / "study.toml").write_bytes(STUDY.replace(old, new).encode())
        return tmp_path / "study.toml"

    return write


def test_a_study_trains_scores_reports_and_is_reused(study, tmp_path):
    out = tmp_path / "runs"
    planned = call("replication.study", study("\n", "\r\n"), "--dry-run", "--out", out)
    assert (len(planned["seconds_an_epoch"]), (out / "agreement").exists()) == (4, False)
    done = api.study(study(), out)
    assert (done.runs_trained, done.runs_reused, len(api.runs(out))) == (4, 0, 4)
    means = done.results.rows.query("measure == 'accuracy'").set_index("model")["value"]
    assert means.to_dict() == pytest.approx(
        api.runs(out).groupby("model")["accuracy"].mean().to_dict()
    )
    assert done.suites.rows.query("measure == 'unscorable'")["value"].tolist() == pytest.approx(
        [1 / 3] * 2
    )
    parts = pd.read_csv(done.report.parent / "parts-means.csv")
    assert {"prepositional phrase", "relative clause"} <= set(parts["construction"])
    items = api.load_run(api.runs(out)["folder"][0]).items
    assert all(row.verb in row.text.split() for row in items.itertuples())
    assert items["attractor_words"].str.split().str.len().tolist() == items["attractors"].tolist()
    assert call("replication.study", study(), "--out", out)["runs_reused"] == 4
    page = done.report.read_text("utf-8")
    assert page.count("too small to support a conclusion") == 1

    (other := tmp_path / "other").mkdir()
    plain = STUDY.replace('suites = ["pairs.txt"]\nby = ["construction"]', "")
    (other / "study.toml").write_text(plain.replace("my.conllu", "../my.conllu"))
    assert api.study(other / "study.toml", out).report.parent.name == "study-2"
    assert done.report.read_text("utf-8") == page
    assert api.study(study(STUDY, plain), out).report == done.report
    assert not [*done.report.parent.glob("*-means.*")]


def test_a_study_says_that_it_left_out_pairs_seen_in_training(study, store, tmp_path):
    case = store.cases[ClassifierSettings().split_cases(store).train[0]]
    words = store.sentence(case["sentence"])[0]
    words[case["verb"]] = f"[{words[case['verb']]}/x]"
    path = study("seeds = 2", "seeds = 1")
    (tmp_path / "pairs.txt").write_text(f"The keys [are/is] here\n{' '.join(words)}")
    done, notice = api.study(path, tmp_path / "runs"), "without 1 item that they may have trained"
    assert notice in next(done.suites.lines())
    assert notice in (done.report.parent / "suites-means.csv").read_text("utf-8")
    assert notice not in done.results.source


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "a study has no key seed; did you mean seeds"),
        ("seeds = 2", "seeds = 0", "seeds: expected a count"),
        ('"agreement"', '"syntax"', "task: it must be one of"),
        ('"agreement"', "agreement", r"not TOML: .*line 1"),
        ("units = 3", "unit = 3", r"\[settings\] unit: .*did you mean units"),
        ("units = 3", "units = [3, 4]", r"\[settings\] units: .*belongs under \[grid\]"),
        ("units = 3", "units = 0", "units must be from 1"),
        ("units = 3", 'model = "gru"', r"\[grid\] model: it is under \[settings\] too"),
        ('["lstm", "gru"]', '"lstm"', r"\[grid\] model: expected a list"),
        ('"gru"', '"cnn"', "with model = cnn: units does not apply"),
        ("my.conllu", "yours.conllu", "corpus: .*yours.conllu: no such file"),
        ("pairs.txt", "study.toml", "suites: .*no column is named"),
        ("construction", "mood", "by mood: no item has that column"),
    ],
)
def test_a_mistake_is_named_with_its_key_before_anything_trains(study, tmp_path, old, new, message):
    with pytest.raises(api.InputError, match=f"study.toml: .*{message}"):
        api.study(study(old, new), tmp_path / "runs")
    assert not (tmp_path / "runs/agreement").exists()


def test_our_studies_train_the_runs_that_the_results_page_draws(tmp_path):
    (tmp_path / "data/corpus").mkdir(parents=True)
    (tmp_path / "studies").mkdir()
    found = set()
    for path in (ROOT / "studies").glob("nesting-*.toml"):
        (copy := tmp_path / "studies" / path.name).write_bytes(path.read_bytes())
        found |= set(read_study(copy).runs)
    runs = [run for model in nesting.NETWORKS for run in nesting.both_runs(model, "")]
    assert found == {replace(run, seed=seed) for run in runs for seed in range(3)}


@pytest.mark.slow
def test_the_first_study_runs(tmp_path):
    (tmp_path / "treebank.conllu").write_text(conllu(*generated(1500)))
    tutorial = (ROOT / "docs/studies.md").read_text("utf-8").partition("## A study file")[0]
    commands = re.findall(r"```sh\n(.*?)```", tutorial, re.S)[
        1:
    ]  # the first installs and downloads
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", tutorial, re.S)[1])
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    env["PATH"] = str(Path(sys.executable).parent) + os.pathsep + env["PATH"]
    finished = subprocess.run(
        ["bash", "-ec", "".join(commands)],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        timeout=TIME_LIMIT,
    )
    assert finished.returncode == 0, finished.stderr.decode()
    assert (tmp_path / "runs/studies/study/parts-means.png").exists()


def test_a_study_splits_its_suites_and_tests_their_effects(tmp_path, corpus_file, monkeypatch):
    rows = [
        {"item": noun, "list": at % 2, "verb": verb, "sentence": f"The {noun} {verb} here."}
        for at, noun in enumerate(("key", "dog", "farm", "road", "king", "map"))
        for verb in ("is", "are")
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "items.csv", index=False)
    settings = {"units": 4, "layers": 1, "vocab": 50, "max_epochs": 1}
    study = {"task": "agreement-lm", "corpus": str(corpus_file), "settings": settings}
    study |= {"suites": [str(tmp_path / "items.csv")], "factors": ["verb"], "by": ["list"]}
    done = api.study(study, tmp_path)
    (folder,) = api.runs(tmp_path)["folder"]
    alone = api.load_model(folder).score(tmp_path / "items.csv", factors="verb", by="list").effects
    assert len(alone) == 2
    assert done.effects.effects["mean"].tolist() == pytest.approx(alone["mean"].tolist())
    (pairs := tmp_path / "pairs.txt").write_text("The big key [is/are] here.\n")
    study |= {"suites": [*study["suites"], str(pairs)], "by": []}
    first = api.study(study, tmp_path).effects.effects
    monkeypatch.setattr(Suites, "_scored", None)  # the stored answers must serve
    assert len(first) and api.study(study, tmp_path).effects.effects.equals(first)


def test_answers_on_a_corpus_are_reused_until_it_changes(study, tmp_path, monkeypatch):
    (suite := tmp_path / "other.conllu").write_text(conllu(*generated(300, 7)))
    file, out = study("pairs.txt", suite.name), tmp_path / "runs"
    first = api.study(file, out).suites.rows
    with monkeypatch.context() as patch:
        patch.setattr(Suites, "_scored", None)
        assert api.study(file, out).suites.rows.equals(first)
    suite.write_text(conllu(*generated(600, 8)))
    assert api.study(file, out).suites.rows["items"].max() > first["items"].max()
