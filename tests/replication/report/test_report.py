"""The page, its files, and the manual's pages of results."""

import json
import re
import shlex
import shutil
import subprocess
from html import unescape

import numpy as np
import pandas as pd
import pytest

from replication.analysis.experiment import Display
from replication.analysis.exports import export
from replication.analysis.results import SCALES
from replication.papers.agreement.scales import plans
from replication.papers.catalogue import papers, planned_runs
from replication.papers.dyck import grids
from replication.papers.dyck.scales import PLANS as DYCK
from replication.report import manual, terminal
from replication.report.contents import contents_of
from replication.report.gather import candidates, gather
from replication.report.page import build_report
from replication.runs.folder import is_finished
from tests.support.helpers import ROOT, TIME_LIMIT, call
from tests.support.made_up import CORPUS, agreement_run, dyck_run

PAPER = plans(SCALES["paper"], "c")[0]


def build(folder, **choice):
    report = build_report([folder], folder / "report", **choice)
    return report, (folder / "report/index.html").read_text("utf-8")


def claims_of(report):
    return {claim["id"]: claim for claim in report.claims}


def test_a_users_own_runs_come_first_and_no_claim_is_listed(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(units=7), 0.8)
    report, page = build(tmp_path)
    assert [claim["verdict"] for claim in report.claims] == ["not run"] * 27
    for text in (page, "\n".join(terminal.lines(report))):
        assert run.folder.name in text
        assert "not run" not in text.lower().replace("not-run", "")


@pytest.mark.slow
def test_a_partial_sweep_shows_what_there_is(tmp_path):
    run = agreement_run(tmp_path, PAPER.classifier(), [0.9, 0.8, 0.7, 0.6, 0.5])
    for bptt, gap in [(4, 0.01), (16, 0.03)]:
        lstm = dyck_run(tmp_path, grids.run(DYCK["paper"], "LSTM", bptt=bptt), gap)
    report, page = build(tmp_path)
    assert report.scale.name == "paper"
    assert "Not run: GRU; CNN." in re.sub("<.*?>", "", page)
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


def test_a_claim_its_figure_and_its_command_follow_its_own_corpus(tmp_path):
    large = CORPUS | {"id": "d", "name": "large", "cases": 2_000_000, "flags": ["--corpus", "big"]}
    for change, level in [({}, 0.8), ({"model": "gru"}, 0.8), ({"model": "cnn"}, 0.9)]:
        agreement_run(tmp_path, PAPER.classifier(**change), level)
    for change, level in [({}, 0.85), ({"seed": 1}, 0.85), ({"model": "cnn"}, 0.7)]:
        agreement_run(tmp_path, PAPER.classifier(corpus="d", **change), level, corpus=large)
    sections = contents_of(gather([tmp_path]), None, None).sections
    beside = {claim["id"]: (one, claim) for one in sections for claim in one.claims}
    for name, cnn, ending in [("A5", 90, "paper --corpus 'made up'"), ("A6", 70, "2 --corpus big")]:
        section, claim = beside[name]
        drawn = section.display.numbers.groupby("series")["accuracy"].mean()
        assert drawn["CNN"] == pytest.approx(cnn, abs=1.5)
        assert section.command == claim["command"]
        assert section.command.endswith(ending)
    assert beside["A5"][0].name != beside["A6"][0].name


@pytest.mark.parametrize(
    ("levels", "heading"),
    [
        ((0.7, 0.85), "is still rising, from −(9|10).* and has reached the side"),
        ((0.75, 0.65), "is falling, .* and has not reached the side"),
        ((0.8, 0.8), "shows no clear trend, .* and may have reached the side"),
    ],
)
def test_the_curve_over_size_says_where_it_is_heading(tmp_path, levels, heading):
    for share, level in zip((10, 50, 90), (0.5, *levels), strict=True):
        agreement_run(tmp_path, PAPER.classifier(train_share=share), level)
        agreement_run(tmp_path, PAPER.classifier(train_share=share, vocab=100), 0.8)
    size = contents_of(gather([tmp_path]), None, None).sections[0]
    assert [claim["id"] for claim in size.claims] == ["A2", "A4"]
    assert re.search(heading, size.display.finding)
    assert set(size.display.numbers["share"]) == {50, 90}, "at 10% one has not learnt"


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
    result = call("replication.publish", runs)
    (left_out,) = result["left_out"]
    assert (result["runs_added"], "units7" in left_out, "no figure" in left_out) == (5, True, True)
    assert is_finished(plan.classifier(), tmp_path / "results")
    names = {path.name for path in (tmp_path / "results").glob("*/*/*")}
    assert names == {"run.json", "metrics.json", "predictions.parquet"}
    text = "".join((tmp_path / "docs" / name).read_text("utf-8") for name in manual.PAGES)
    assert re.search(r"## A3\s+.*\*\*Differs at 1/120 of the paper's data\*\*, provisional", text)
    assert re.search(r"## Q1\s+.*\*\*Holds\*\*", text)
    assert "--scale overnight --corpus mine.conllu\n" in text
    assert not re.search(f"Wikipedia|spaCy|{tmp_path}", text), "those are about ours"
    sweep = ("dyck-figure-5", "--scale", "overnight", "--dry-run", "--out", "new")
    assert call("replication.reproduce", *sweep, "--reuse", "results")["runs_reused"] == 3


def test_a_dry_run_lists_what_is_missing_with_the_cheapest_claim_first(tmp_path):
    done = dyck_run(tmp_path, grids.run(DYCK["paper"], "GRU"))
    figures = ("dyck-figure-3", "dyck-figure-5", "--scale", "paper", "--reuse", tmp_path)
    serves = call("replication.reproduce", *figures, "--dry-run", "--out", tmp_path / "new")[
        "serves"
    ]
    assert f"dyck/{done.folder.name}" not in serves
    lstm, elman = (f"dyck/{grids.run(DYCK['paper'], name).name}" for name in ("LSTM", "Elman"))
    assert {"D8", "D9"} <= set(serves[elman])
    assert "D9" not in serves[lstm]
    order = list(serves)
    last_of_d3 = max(order.index(name) for name in order if "D3" in serves[name])
    assert order.index(elman) < last_of_d3 < order.index(lstm)
    assert serves[order[-1]] == ["dyck-figure-3"], "a run that only a figure needs comes last"


def test_the_usual_lstm_is_drawn_among_the_unsaid_settings_only_beside_another(tmp_path):
    def shown():
        sections = contents_of(gather([tmp_path]), "paper", None).sections
        return [one.display for one in sections if one.name == "dyck-unsaid"]

    dyck_run(tmp_path, grids.run(DYCK["paper"], "LSTM"), wrong_beyond=20)
    assert not shown()
    dyck_run(tmp_path, grids.run(DYCK["paper"], "LSTM", clip=1))
    (display,) = shown()
    assert display.numbers["accuracy"].tolist() == [0, 100]
    assert display.finding.endswith("with a clip of 1, at 100.0%.")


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


def test_a_label_check_is_a_condition_of_the_verdicts_on_that_parsers_corpus(tmp_path):
    agreement_run(tmp_path, PAPER.classifier(), 0.8, 2000)
    (tmp_path / "label-check.json").write_text(json.dumps({"parser": "P", "sentence": "So-so."}))
    for parser in "PQ":
        (tmp_path / "notes.toml").write_text(f'[corpora.c]\nparser = "{parser}"')
        judged = contents_of(gather([tmp_path]), None, None).chapters[0].judged
        assert ["So-so." in str(one["conditions"]) for one in judged] == [parser == "P"] * 2


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    return build_report([ROOT / "results"], out), out


@pytest.mark.slow
def test_the_manual_is_what_the_published_results_give(published, tmp_path):
    shutil.copy(ROOT / "README.md", tmp_path)
    manual.write_text(published[0], tmp_path / "docs")
    for name in ("README.md", *(f"docs/{page}" for page in manual.PAGES)):
        wanted = (tmp_path / name).read_text("utf-8")
        assert (ROOT / name).read_text("utf-8") == wanted, "python -m replication.publish"
    assert sum(path.stat().st_size for path in (ROOT / "results").rglob("*")) < 50e6


@pytest.mark.slow
def test_every_output_has_the_same_label_standing_and_conditions(published):
    report, out = published
    page = unescape((out / "index.html").read_text("utf-8"))
    printed = "\n".join(terminal.lines(report))
    results, tests = ((ROOT / "docs" / name).read_text("utf-8") for name in manual.PAGES[:3:2])
    numbered = dict(re.findall(r"^(\d+)\. (.*)", tests.partition("## Conditions")[2], re.M))
    assert numbered == dict(re.findall(r'id="condition-(\d+)">(.*?)</li>', page))
    assert page.count("A parser made the labels") == 1
    drawn = pd.read_csv(out / "overview.csv", index_col="id")["label"]
    for claim in json.loads((out / "claims.json").read_text()):
        name = claim["id"]
        conditions = [one for one in claim["conditions"] if one != claim["data"]]
        standing = f", {claim['standing']}" * (claim["verdict"] != "not run")
        row = re.sub("<.*?>", "", page.partition(f'id="found-{name}">')[2].partition("</tr>")[0])
        assert claim["label"] + standing in row and claim["measured"][1:] in row
        card = page.partition(f'id="{name}"')[2].partition("</div>")[0]
        assert [numbered[n] for n in re.findall(r'#condition-(\d+)"', card)] == conditions
        assert re.search(rf"^{name} +{claim['word']}{standing}  ", printed, re.M)
        row = re.search(rf"^\| \[{name}\].*", results, re.M)[0].replace("*", "")
        assert row.endswith(f"| {claim['label']}{standing} |")
        own = tests.partition(f"## {name}\n")[2].partition("| test |")[0]
        numbers = re.findall(r"\d+", own.partition("(#conditions)")[2])
        assert [numbered[number] for number in numbers] == conditions
        assert not claim["in_tally"] or drawn[name] == claim["label"]


@pytest.mark.slow
def test_each_claim_its_figure_and_its_command_are_about_the_same_runs(published):
    found, report = gather([ROOT / "results"], False), published[0]
    for paper, chapter in zip(papers(), report.chapters, strict=True):
        options = candidates(found, paper, report.scale, None)
        claims = {claim.id: claim for claim in (*paper.claims, *paper.questions)}
        beside = [(one, record) for one in chapter.sections for record in one.claims]
        assert sorted(r["id"] for _, r in beside) == sorted(r["id"] for r in chapter.judged)
        for section, record in beside:
            results = (claim := claims[record["id"]]).choose(options)
            used = {run.settings for s in claim.runs(results.plan) for run in results[s]}
            names, flags = re.search("reproduce (.*?) (--.*)", record["command"]).groups()
            seeds = int(match[1]) if (match := re.search(r"--seeds (\d+)", flags)) else 1
            named = [one for one in paper.experiments if one.name in names.split()]
            assert used and used <= set(planned_runs(named, results.plan, seeds)), claim.id
            assert section.experiment in named
            assert paper.reads_corpus or seeds <= 3, "it would train every network 40 times"
            if results.corpus:
                assert results.corpus["name"] in section.source
                flags, _, aside = flags.partition(" # ")
                assert flags.endswith(" ".join(results.corpus["flags"]))
                assert ("--vocab-from corpus" in aside) == (results.plan.vocab_from == "corpus")
                assert any(flags.split()[-1] in recipe for recipe in chapter.recipes)


@pytest.mark.slow
def test_every_measurement_in_a_summary_is_in_its_csv(published):
    absent = []
    for section in published[0].sections:
        cells = pd.read_csv(published[1] / f"{section.name}.csv").select_dtypes("number")
        values = np.abs(np.outer(cells.to_numpy(float), [1, 100]))
        ours = re.sub(r"the paper has \S+|within 1%|dropout [\d.]+", "", section.display.finding)
        for text in re.findall(r"\d+\.\d+|\d+(?=%(?! of the corpus|\)))", ours):
            if not (np.abs(values - float(text)) <= 0.51 / 10 ** len(text.partition(".")[2])).any():
                absent.append((section.name, text))
    assert not absent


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
        for width, medium in [(1280, "screen"), (390, "screen"), (673, "print")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=medium)
            # On a phone, a wide table of numbers scrolls inside its own box.
            boxes = "'html, .claim'" if width == 390 else "'html, .claim, .scroll'"
            assert page.evaluate(overflowing.replace("SELECTOR", boxes)) == 0, width
            if width == 390:
                unmarked = """[...document.querySelectorAll('div.scroll')].filter(one =>
                    one.scrollWidth > one.clientWidth + 1
                    && !one.previousElementSibling?.matches('.hint')).length"""
                assert page.evaluate(unmarked) == 0
                assert page.locator(".hint").first.is_visible()
                picture = page.locator("section img").first
                picture.click()  # it stays enlarged for the printer
                assert picture.bounding_box()["width"] > 2 * width
                assert page.evaluate(overflowing.replace("SELECTOR", "'html'")) == 0


def compile_tables(folder):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    tables = [rf"\input{{{path.name}}}\par" for path in folder.glob("*.tex")]
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs,graphicx}\begin{document}"
    command = ["pdflatex", "-halt-on-error", "".join([preamble, *tables, r"\end{document}"])]
    log = subprocess.run(command, cwd=folder, capture_output=True, timeout=TIME_LIMIT)
    assert (log.returncode, b"Overfull" in log.stdout) == (0, False), log.stdout
    return len(tables)


@pytest.mark.slow
def test_the_latex_tables_compile_and_fit_the_page(published):
    assert compile_tables(published[1]) == 2


def test_any_name_compiles_in_a_latex_table(tmp_path):
    names = ["φ ≥ 2", "[", "*a", "é č ő ð", "עברית", "名", r"\input{x}$%&#_^~", "a\n\nb\x07"]
    table = pd.DataFrame({"λΩ_≤": [*names, "αβγδεζηθικμνξπρστυχψωΓΔΘΛΞΠΣΦΨ"]})
    export(Display(table, table=table), tmp_path / "names", "φ\n\\bye")
    assert r"$\varphi$ $\geq$ 2" in (tmp_path / "names.tex").read_text("utf-8")
    assert compile_tables(tmp_path) == 1


@pytest.mark.slow
def test_a_report_is_built_again_only_when_a_file_has_changed(tmp_path):
    def built():
        result = call("replication.report", tmp_path)
        return result["claims"], (tmp_path / "report/index.html").stat().st_mtime_ns

    dyck_run(tmp_path, grids.run(DYCK["paper"], "LSTM"))
    first = built()
    assert built() == first
    next((tmp_path / "report").glob("*.png")).unlink()
    assert built()[1] != first[1]
    dyck_run(tmp_path, grids.run(DYCK["paper"], "GRU"))
    assert built()[0] != first[0]
