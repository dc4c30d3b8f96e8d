"""The page and its files."""

import json
import re
import shlex
from html import unescape

import pandas as pd
import pytest

from replication.agreement.settings import METHODS
from replication.dyck import grids
from replication.dyck.tables import perplexities_by_bptt
from replication.publish import write_page
from replication.report.page import build_report
from replication.results import Results
from replication.runs import is_finished
from replication.scales import SCALES, Plan
from tests.helpers import run_json
from tests.made_up import CORPUS, agreement_run, dyck_run

PAPER = Plan(SCALES["paper"], "c")


def build(folder, **choice):
    report = build_report(folder, folder / "report", **choice)
    return report, (folder / "report/index.html").read_text("utf-8")


def test_with_no_runs_every_claim_is_not_run_and_links_to_its_figure(tmp_path):
    report, page = build(tmp_path)
    assert [claim["verdict"] for claim in report["claims"]] == ["not run"] * 22
    links = set(re.findall(r'href="#([^"]+)"', page))
    assert len(links) > 15
    assert links <= set(re.findall(r'<section id="([^"]+)"', page))


def test_a_partial_sweep_shows_what_there_is(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(), [0.9, 0.8, 0.7, 0.6, 0.5])
    for bptt, gap in [(4, 0.01), (16, 0.03)]:
        lstm = dyck_run(tmp_path, grids.run(PAPER, "LSTM", bptt=bptt), gap)
    report, page = build(tmp_path)
    assert report["scale"].name == "paper"
    assert "Not run: GRU; CNN." in page
    assert not re.search(r'(src|<link[^>]*href)="(?!data:)', page)
    curve = pd.read_csv(tmp_path / "report/agreement-figure-3b.csv")
    expected = [100 * row["accuracy"] for row in run.metrics["by_attractors"]]
    assert curve["accuracy"].tolist() == pytest.approx(expected)
    (row,) = pd.read_csv(tmp_path / "report/dyck-table-1.csv").itertuples()
    assert (row.network, row.bptt, row.paper) == ("LSTM", "4, 16", 3.401)
    assert row.perplexity == pytest.approx(1.02 * lstm.metrics["oracle_perplexity"], abs=1e-3)
    latex = (tmp_path / "report/dyck-table-1.tex").read_text("ascii")
    assert rf"{row.perplexity:.3f} $\pm$" in latex
    assert (tmp_path / "report/agreement-figure-3b.pdf").read_bytes().startswith(b"%PDF")


def test_a_damaged_run_is_named_and_its_old_figures_go(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(), 0.8)
    build(tmp_path)
    assert (tmp_path / "report/agreement-figure-6.png").exists()
    (run.folder / "predictions.parquet").write_text("cut short")
    _, page = build(tmp_path)
    assert "predictions.parquet: unreadable" in page
    assert not (tmp_path / "report/agreement-figure-6.png").exists()


def test_users_text_stays_text(tmp_path):
    name = "=1+1 <b>$\\x$</b>;'\n\\input"
    corpus = CORPUS | {"name": name, "flags": ["--corpus", name]}
    run = agreement_run(tmp_path, PAPER.classifier(), 0.8, corpus=corpus)
    error = {"words": ["<script>", "&amp;", "is"], "subject": 0, "attractors": [1], "verb": 2}
    error |= {"plural": False, "confidence": 0.99}
    (run.folder / "worst_errors.json").write_text(json.dumps([error]))
    _, page = build(tmp_path)
    assert "<script>" not in page
    assert "<b>$" not in page
    assert '<span class="subject">&lt;script&gt;</span> <span class="attractor">&amp;amp;' in page
    command = re.search(r"<code>(python[^<]*figure-6 [^<]*corpus[^<]*)</code>", page)[1]
    assert name in shlex.split(unescape(command))
    source = pd.read_csv(tmp_path / "report/agreement-figure-6.csv")["source"][0]
    assert source.startswith(f"paper scale; {name}")


def test_two_corpora_are_never_mixed(tmp_path):
    other = CORPUS | {"id": "d", "name": "another"}
    agreement_run(tmp_path, PAPER.classifier(), 0.8)
    for change in ({"vocab": 100_000}, {"model": "gru"}):
        agreement_run(tmp_path, Plan(PAPER.scale, "d").classifier(**change), 0.9, corpus=other)
    report, _ = build(tmp_path)
    assert (report["corpus"]["name"], len(report["others"])) == ("another", 1)
    assert {claim["verdict"] for claim in report["claims"]} == {"not run"}


def test_published_results_are_small_say_the_same_and_are_not_trained_again(tmp_path):
    runs, plan = tmp_path / "runs", Plan(SCALES["overnight"], "c")
    for change, level in [({}, 0.8), ({"vocab": 100_000}, 0.7), ({"units": 7}, 0.7)]:
        run = agreement_run(runs, plan.classifier(**change), level)
        (run.folder / "worst_errors.json").write_text("[]")
    for network, gap in [("Elman", 0.04), ("Elman, batched", 0.015), ("LSTM", 0.01)]:
        dyck_run(runs, grids.run(plan, network), gap)
    assert run_json("replication.publish", runs, cwd=tmp_path)["runs_added"] == 5
    assert is_finished(plan.classifier(), tmp_path / "results")
    names = {path.name for path in (tmp_path / "results").glob("*/*/*")}
    assert names == {"run.json", "metrics.json", "predictions.parquet"}
    page = (tmp_path / "docs/results.md").read_text("utf-8")
    assert re.search(r"\| A3 \|[^|]*\| \*\*does not hold\*\*, items only", page)
    assert re.search(r"\| Q1 \|[^|]*\| \*\*holds\*\*", page)
    figures = {f"figures/{path.name}" for path in (tmp_path / "docs/figures").iterdir()}
    assert figures == set(re.findall(r"\((figures/.*)\)", page))
    assert "figures/agreement-figure-2a.png" in figures
    assert "figures/agreement-figure-3b.png" not in figures
    full, slim = (
        build(folder)[0]["claims"][5]["tests"][3] for folder in (runs, tmp_path / "results")
    )
    assert slim["interval"] == pytest.approx(full["interval"], abs=0.001)


@pytest.mark.parametrize(("accuracy", "undertrained"), [(0.7, True), (0.8, False)])
def test_a_language_model_no_better_than_the_majority_is_published_as_no_test_of_the_paper(
    tmp_path, accuracy, undertrained
):
    model = Plan(SCALES["overnight"], "c").language_model()
    agreement_run(tmp_path / "results", model, dict.fromkeys(METHODS, accuracy))  # majority: 0.73
    write_page(tmp_path / "results", tmp_path / "docs")
    page = (tmp_path / "docs/results.md").read_text("utf-8")
    marked = re.findall(r"^\| (\w+) \|.*from an undertrained model", page, re.MULTILINE)
    assert marked == (["A12", "Q3"] if undertrained else [])
    assert ("no test of the paper" in page) == undertrained
    assert ("has not learnt agreement" in page) == undertrained


def test_a_language_model_that_attractors_mislead_is_published_as_a_weak_test(tmp_path):
    model = Plan(SCALES["overnight"], "c").language_model()
    levels = dict.fromkeys(METHODS, (1, 0.3, 1, 1, 1)) | {"released_summing": (0, 1, 1, 1, 1)}
    agreement_run(tmp_path / "results", model, levels)
    write_page(tmp_path / "results", tmp_path / "docs")
    page = (tmp_path / "docs/results.md").read_text("utf-8")
    assert re.findall(r"^\| (\w+) \|.*from an undertrained", page, re.MULTILINE) == ["A12", "Q3"]
    assert "a weak test of the paper" in page
    assert "has not learnt agreement" not in page
    overall, misled = re.search(r"\| summing, as released \| (.*)% \| (.*)% \|", page).groups()
    assert (float(overall), float(misled)) == (pytest.approx(60, abs=1), 100)


def test_perplexity_by_bptt_interpolates_the_windows_that_were_not_run(tmp_path):
    plan = Plan(SCALES["overnight"], "c")
    gaps = {1: 0.16, 2: 0, 4: 0, 8: 0, 16: 0}
    runs = [dyck_run(tmp_path, grids.run(plan, "GRU", bptt=b), gap) for b, gap in gaps.items()]
    table = perplexities_by_bptt(Results(runs, plan))
    oracle = runs[0].metrics["oracle_perplexity"]
    assert list(table) == ["GRU"]
    assert list(table["GRU"] / oracle)[:6] == pytest.approx([1.16, 1, 1, 1, 1, 1.01], abs=0.001)
    assert table.loc["1 to 16, paper", "GRU"] == 3.396
    assert "1 to 16, interpolated" not in perplexities_by_bptt(Results(runs[1:], plan)).index
    assert perplexities_by_bptt(Results(runs[-1:], plan)).empty
