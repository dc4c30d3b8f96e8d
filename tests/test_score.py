"""`replication.score`."""

import json
import math
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from data_prep.agreement.prepare import prepare
from data_prep.items.corpus import choose_cases, corpus_items
from data_prep.items.item import Item, Text, minimal_pair
from replication import api
from replication.report.page import build_report
from replication.scales import SCALES, Plan
from replication.score import __main__ as command
from replication.score import judging
from replication.score.saved import SavedRun
from replication.score.scores import Scores
from tests.helpers import start
from tests.made_up import agreement_run

SMALL = {"units": 8, "vocab": 40, "batch_size": 64, "learning_rate": 0.02, "max_epochs": 2}


@pytest.fixture(scope="module")
def corpus(corpus_file, tmp_path_factory):
    return prepare(corpus_file, tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def classifier(corpus):
    return api.train("agreement", corpus, **SMALL)


@pytest.fixture(scope="module")
def language_model(corpus):
    return api.train("agreement-lm", corpus, layers=1, **SMALL)


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        flags = [*map(str, arguments), "--out", str(tmp_path), "--json"]
        monkeypatch.setattr(sys, "argv", ["score", *flags])
        command.main()
        return json.loads(capsys.readouterr().out)

    return run


def its_own_test_cases(run, corpus):
    model = SavedRun(run)
    rows = choose_cases(corpus, True, 0)
    scores = Scores(model, list(corpus_items(corpus, rows, model.is_language_model)))
    metrics = run.metrics.get("verb_targeted", run.metrics)
    assert scores.summary()["correct"] == metrics["correct"] > 1
    return scores.table


@pytest.mark.parametrize("cnn", [False, True])
def test_a_classifier_gives_the_probabilities_of_its_run(classifier, corpus, cnn):
    run = api.train("agreement", corpus, model="cnn", max_epochs=1) if cnn else classifier
    table = its_own_test_cases(run, corpus)
    plural = np.where(table["predicted"] == "plur", table["confidence"], 1 - table["confidence"])
    assert plural == pytest.approx(run.predictions["probability_plural"].to_numpy(), abs=1e-5)


def test_a_language_model_gives_the_verb_targeted_answers_of_its_run(language_model, corpus):
    correct = its_own_test_cases(language_model, corpus)["correct"]
    assert correct.tolist() == language_model.predictions["verb_targeted"].tolist()


def test_a_copied_folder_is_enough_and_unknown_words_are_counted(classifier, tmp_path, score):
    folder = shutil.copytree(classifier.folder, tmp_path / "elsewhere")
    rare = classifier.document("vocabulary.json")["other_words_by_commonest_tag"]["NNS"][0]
    (tmp_path / "numpred.val").write_text(f"VBP\tthe JJ {rare} of xylophonists\n")
    result = score(folder, tmp_path / "numpred.val")
    assert (result["n"], list(result["words"].values())) == (1, [2, 1, 1, 1])


def test_surprisals_unscorable_pairs_and_formulas(language_model, tmp_path, score):
    rows = [
        "good,bad",
        "the null is,the null are",
        "it is,it is",
        "the qqq,the zzz",
        "=1+1 is,=1+1 are",
    ]
    (tmp_path / "pairs.csv").write_text("\n".join(rows))
    result = score(language_model.folder, tmp_path / "pairs.csv")
    assert result["n"] == 2
    assert result["unscorable_by_reason"] == {judging.SAME_TEXT: 1, judging.SAME_IDS: 1}
    words = pd.read_csv(f"{result['folder']}/surprisals.tsv", sep="\t", keep_default_na=False)
    assert list(words) == ["sentence_id", "token_id", "token", "surprisal"]
    assert words.iloc[1].tolist()[:3] == [1, 2, "null"]
    ids = SavedRun(language_model).encode(Text.typed("the null is"))
    expected = np.asarray(language_model.load_model()(np.array([[1, *ids[:-1]]])))[0, range(3), ids]
    assert words["surprisal"][:3].tolist() == pytest.approx(-np.log2(expected), abs=1e-4)
    assert pd.read_csv(f"{result['folder']}/items.csv")["good"][3] == "'=1+1 is"


def test_typed_sentences(classifier, tmp_path):
    process = start("replication.score", classifier.folder, "--out", tmp_path, stdin=-1)
    output, errors = process.communicate("The keys\nThe keys [are/is] here\n")
    assert process.returncode == 0, errors
    first, second = output.splitlines()[:2]
    assert second == first + (": right" if "plur" in first else ": wrong")


class LastWord:
    """A classifier that says plural after an s."""

    values = ("sing", "plur")

    def encode(self, text):
        return tuple(int(word.endswith("s")) for word in text.words)

    def classify(self, prefixes):
        return np.log([[0.2, 0.8] if ids[-1] else [0.9, 0.1] for ids in prefixes])


def test_a_classifier_on_pairs_that_change_the_verb_or_the_subject():
    def subjects(good, bad):
        return Item("", "", Text.typed(good), Text.typed(bad), 1, "plur", 1)

    items = [minimal_pair("", "", f"{noun} are", f"{noun} is") for noun in ("keys", "men")]
    items += [subjects("keys fit", "key fit"), subjects("data fit", "datums fit")]
    items += [subjects("men fit", "man fit"), minimal_pair("", "", "so he", "so him")]
    outcomes = [
        row.get("correct", row.get("unscorable")) for row in judging.classify(items, LastWord())
    ]
    assert outcomes == [True, False, True, False, judging.SAME_IDS, judging.NO_VERB]


@pytest.fixture(scope="module")
def distilgpt2():
    pytest.importorskip("transformers", reason="needs the hf extra")
    if not (name := os.environ.get("SYNTAX_REPLICATION_DISTILGPT2")):
        pytest.skip("set SYNTAX_REPLICATION_DISTILGPT2 to distilbert/distilgpt2, or its folder")
    return name


def test_a_pretrained_model_adds_up_a_verbs_tokens(distilgpt2):
    import torch

    from replication.score.hugging_face import HuggingFaceModel

    scorer = HuggingFaceModel(f"hf:{distilgpt2}")
    item = minimal_pair("", "", "The dog discombobulates us.", "The dog discombobulate us.")
    (reading,) = scorer.read([item.good])
    tokenizer, model = scorer._loaded

    def bits(text):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
        return model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) / math.log(2)

    assert len(reading.ids) > len(reading.bits) == 5
    assert reading.bits[2] == pytest.approx(bits("The dog discombobulates") - bits("The dog"), 1e-4)
    assert reading.bits.sum() == pytest.approx(bits(item.good.text), 1e-4)


def test_a_pretrained_model_joins_the_figure_on_the_same_cases(
    distilgpt2, store, corpus_file, tmp_path, score
):
    result = score(f"hf:{distilgpt2}", corpus_file, "--test-only", "--per-count", 3)
    settings = Plan(SCALES["paper"], store.id).classifier()
    agreement_run(tmp_path, settings, 1.0, len(choose_cases(store, True, 0)), store.description)
    build_report(tmp_path, tmp_path / "report")
    curves = pd.read_csv(tmp_path / "report/agreement-models.csv")
    right = (curves["accuracy"] * curves["cases"] / 100).groupby(curves["series"], sort=False).sum()
    assert right.tolist() == pytest.approx([result["n"], result["correct"]])
