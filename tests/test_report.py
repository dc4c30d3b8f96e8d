"""The page, its files, and the manual's pages of results."""

import json
import re
import shlex
import shutil
import subprocess
from html import unescape
from itertools import product

import pandas as pd
import pytest

from replication.agreement.scales import plans
from replication.analysis.scales import SCALES
from replication.dyck import grids
from replication.dyck.scales import PLANS as DYCK
from replication.registry import papers
from replication.report import __main__ as command
from replication.report import manual
from replication.report.contents import contents_of
from replication.report.gather import candidates, gather
from replication.report.page import build_report
from replication.runs.folder import is_finished
from tests.helpers import ROOT, TIME_LIMIT, call
from tests.made_up import CORPUS, agreement_run, dyck_run

PAPER = plans(SCALES["paper"], "c")[0]


def build(folder, **choice):
    report = build_report([folder], folder / "report", **choice)
    return report, (folder / "report/index.html").read_text("utf-8")


def claims_of(report):
    return {claim["id"]: claim for claim in report.claims}


def test_a_users_own_runs_come_first_and_no_claim_is_listed(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(units=7), 0.8)
    report, page = build(tmp_path)
    assert [claim["verdict"] for claim in report.claims] == ["not run"] * 24
    for text in (page, "\n".join(command._lines(report))):
        assert run.folder.name in text
        assert "not run" not in text.lower().replace("not-run", "")


@pytest.mark.slow
def test_a_partial_sweep_shows_what_there_is(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(), [0.9, 0.8, 0.7, 0.6, 0.5])
    for bptt, gap in [(4, 0.01), (16, 0.03)]:
        lstm = dyck_run(tmp_path, grids.run(DYCK["paper"], "LSTM", bptt=bptt), gap)
    report, page = build(tmp_path)
    assert report.scale.name == "paper"
    assert "Not run: GRU; CNN." in page
    assert not re.search(r'(src|<link[^>]*href)="(?!data:)', page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    curve = pd.read_csv(tmp_path / "report/agreement-figure-3b.csv")
    expected = [100 * row["accuracy"] for row in run.metrics["by_attractors"]]
    assert curve["accuracy"].tolist() == pytest.approx(expected)
    at_16, mean = pd.read_csv(tmp_path / "report/dyck-table-1.csv").itertuples()
    assert (mean.network, mean.bptt, mean.paper) == ("LSTM", "4, 16", 3.401)
    gaps = [row.perplexity / lstm.metrics["oracle_perplexity"] - 1 for row in (at_16, mean)]
    assert gaps == pytest.approx([0.03, 0.01 + 0.02 * 6.5 / 16], abs=3e-4)
    latex = (tmp_path / "report/dyck-table-1.tex").read_text("ascii")
    assert rf"{mean.perplexity:.3f} $\pm$ 0.001" in latex
    assert (tmp_path / "report/agreement-figure-3b.pdf").read_bytes().startswith(b"%PDF")

    (run.folder / "predictions.parquet").write_text("cut short")
    assert "predictions.parquet: unreadable" in build(tmp_path)[1]
    assert not (tmp_path / "report/agreement-figure-6.png").exists()


@pytest.mark.slow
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
    line = re.search(r"<code>(python[^<]*figure-6 [^<]*corpus[^<]*)</code>", page)[1]
    assert name in shlex.split(unescape(line))
    source = pd.read_csv(tmp_path / "report/agreement-figure-6.csv")["source"][0]
    assert source.startswith(f"paper scale; {name}")


def test_a_claim_is_judged_on_the_largest_corpus_that_has_its_runs(tmp_path):
    large = CORPUS | {"id": "d", "name": "large", "cases": 2_000_000}
    for change, level in [({}, 0.8), ({"vocab": 100_000}, 0.7), ({"model": "gru"}, 0.8)]:
        agreement_run(tmp_path, PAPER.classifier(**change), level)
    for change, level in [({}, 0.85), ({"vocab": 100_000}, 0.9), ({"model": "cnn"}, 0.5)]:
        agreement_run(tmp_path, PAPER.classifier(corpus="d", **change), level, corpus=large)
    report = contents_of(gather([tmp_path]), None, None)
    a3, a5 = claims_of(report)["A3"], claims_of(report)["A5"]
    assert [(claim["corpus"], claim["verdict"]) for claim in (a3, a5)] == [
        ("d", "holds"),
        ("c", "holds"),
    ]
    assert [(t["corpus"], t["verdict"]) for t in a3["on_other_corpora"]] == [
        ("made up", "does not hold")
    ]
    (size,) = (one for one in report.sections if one.experiment.name.endswith("by-share"))
    assert "order returns between 1,234 and 12,340 cases" in size.display.finding
    for seed, vocab in product((1, 2), (10_000, 100_000)):
        agreement_run(tmp_path, PAPER.classifier(vocab=vocab, seed=seed), 0.8)
    (a3,) = (claim for claim in papers()[0].claims if claim.id == "A3")
    judged = a3.judge(*candidates(gather([tmp_path]), papers()[0], PAPER.scale, None))
    assert (judged["corpus"], judged["standing"]) == ("c", "firm")
    assert judged["on_other_corpora"][0]["corpus"] == "large"


def test_published_results_are_small_say_the_same_and_are_not_trained_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs, plan = tmp_path / "runs", plans(SCALES["overnight"], "c")[0]
    corpus = CORPUS | {"flags": ["--corpus", str(tmp_path / "mine.conllu")]}
    for change, level in [({}, 0.8), ({"vocab": 100_000}, 0.7), ({"units": 7}, 0.7)]:
        run = agreement_run(runs, plan.classifier(**change), level, corpus=corpus)
        (run.folder / "worst_errors.json").write_text("[]")
    for network, gap in [("Elman", 0.04), ("Elman, batched", 0.015), ("LSTM", 0.01)]:
        dyck_run(runs, grids.run(DYCK["overnight"], network), gap)
    monkeypatch.setattr(manual, "write_figures", lambda *_: None)
    assert call("replication.publish", runs)["runs_added"] == 5
    assert is_finished(plan.classifier(), tmp_path / "results")
    names = {path.name for path in (tmp_path / "results").glob("*/*/*")}
    assert names == {"run.json", "metrics.json", "predictions.parquet"}
    text = "".join((tmp_path / "docs" / name).read_text("utf-8") for name in manual.PAGES)
    assert re.search(r"\| A3\. [^|]*\| \*\*does not hold\*\*, provisional", text)
    assert re.search(r"\| Q1\. [^|]*\| \*\*holds\*\*", text)
    assert "--scale overnight --corpus mine.conllu`" in text
    assert not re.search(f"Wikipedia|spaCy|model-labelled|{tmp_path}", text), "those are about ours"
    sweep = ("dyck-figure-5", "--scale", "overnight", "--dry-run", "--out", "new")
    assert call("replication.reproduce", *sweep, "--reuse", "results")["runs_reused"] == 3


def test_a_comment_is_dropped_when_its_verdict_changes(tmp_path):
    for size, level in [(10_000, 0.8), (100_000, 0.7)]:
        agreement_run(tmp_path, PAPER.classifier(vocab=size), level, 2000)
    notes = [
        f'[claims.{name}]\nverdict = "does not hold"\ncorpus = "c"\ncomment = "Why."\n'
        for name in ("A3", "A13")
    ]
    (tmp_path / "notes.toml").write_text("".join(notes))
    claims = claims_of(contents_of(gather([tmp_path]), None, None))
    assert (claims["A3"]["comment"], claims["A13"]["comment"]) == ("Why.", "")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    return build_report([ROOT / "results"], out), out


@pytest.mark.slow
def test_the_manual_is_what_the_published_results_give(published, tmp_path):
    manual.write_text(published[0], tmp_path)
    for name in manual.PAGES:
        wanted = (tmp_path / name).read_text("utf-8")
        assert (ROOT / "docs" / name).read_text("utf-8") == wanted, "python -m replication.publish"
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert all(text in readme for one in published[0].chapters for text, _ in one.findings)
    assert sum(path.stat().st_size for path in (ROOT / "results").rglob("*")) < 50e6


@pytest.mark.slow
def test_every_output_has_the_same_standing_and_conditions(published):
    report, out = published
    page, terminal = (
        unescape((out / "index.html").read_text("utf-8")),
        "\n".join(command._lines(report)),
    )
    results = (ROOT / "docs/results.md").read_text("utf-8")
    numbered = dict(re.findall(r"^(\d+)\. (.*)", results.partition("## Conditions")[2], re.M))
    assert "<i>the keys to the cabinet</i>" in (out / "index.html").read_text("utf-8")
    for claim in json.loads((out / "claims.json").read_text()):
        name, standing, conditions = claim["id"], claim["standing"], claim["conditions"]
        card = page.partition(f'id="{name}"')[2].partition("</div>")[0]
        assert (re.findall("<li>(.*?)</li>", card), standing in card) == (conditions, True)
        lines = re.search(rf"^{name} .*{standing}.*((\n  +.*)*)", terminal, re.M)[1].split("\n")
        assert [line.strip() for line in lines[1:]] == conditions
        numbers = re.search(rf"^\| {name}\. .*{standing}.*\| ([\d, ]+) \|", results, re.M)[1]
        assert [numbered[number] for number in numbers.split(", ")] == conditions


@pytest.mark.slow
def test_the_page_fits_a_phone_a_desktop_and_a4(published):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    overflowing = """[...document.querySelectorAll(SELECTOR)]
        .filter(one => one.scrollWidth > one.clientWidth + 1).length"""
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking"]
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.goto((published[1] / "index.html").as_uri())
        for width, medium in [(390, "screen"), (1280, "screen"), (673, "print")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=medium)
            # On a phone, a wide table of numbers scrolls inside its own box.
            boxes = "'html, .claim'" if width == 390 else "'html, .claim, .scroll'"
            assert page.evaluate(overflowing.replace("SELECTOR", boxes)) == 0, width
            if width == 1280:
                assert page.locator("header").bounding_box()["height"] < 780


@pytest.mark.slow
def test_the_latex_tables_compile_and_fit_the_page(published):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    tables = [rf"\input{{{path.name}}}\par" for path in published[1].glob("*.tex")]
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs,graphicx}\begin{document}"
    command = ["pdflatex", "-halt-on-error", "".join([preamble, *tables, r"\end{document}"])]
    log = subprocess.run(command, cwd=published[1], capture_output=True, timeout=TIME_LIMIT)
    assert (len(tables), log.returncode, b"Overfull" in log.stdout) == (2, 0, False), log.stdout
