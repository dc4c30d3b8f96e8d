"""The model object, and whole stories."""

import math
import os
import shlex

import numpy as np
import pandas as pd
import pytest

from replication import api
from tests.support.helpers import ROOT, blocks, call
from tests.support.pretrained import libraries

STORY = ["The ferry left at noon.", "Nobody waved.", "The gulls that followed it were loud."]


@pytest.fixture(scope="module")
def model():
    return api.load_model("english-lstm")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_example_runs_and_writes_nothing(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks(page, "python")[0], names := {})
    assert repr(names["model"]).startswith("<Model english-lstm: 2×")
    assert not list(tmp_path.iterdir())


def test_a_dataframe_scores_as_its_file_does(model, tmp_path):
    pairs = pd.DataFrame(
        {"good": ["Keys are here.", "It is."], "bad": ["Keys is here.", "It are."]}
    )
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    columns = ["good_surprisal", "bad_surprisal", "correct"]
    saved = api.score(model, tmp_path / "pairs.csv", out=tmp_path)
    pd.testing.assert_frame_equal(model.score(pairs).items[columns], saved.items[columns])


def test_an_error_names_the_argument(model):
    with pytest.raises(api.InputError, match=r"column=\{") as raised:
        model.score(pd.DataFrame({"one": ["It is."], "other": ["It are."]}))
    assert "--" not in str(raised.value)


def test_shaded_words_stay_text(model):
    assert "<script" not in model.surprisals("A <script>alert(1)</script> b")._repr_html_()


def test_a_next_word_has_the_probability_that_its_surprisal_gives(model):
    for word, probability in model.next_words("The keys to the cabinet", k=3).to_numpy():
        bits = model.surprisals(f"The keys to the cabinet {word}")["surprisal"][5:].sum()
        assert -math.log2(probability) == pytest.approx(bits, abs=1e-3)


def test_a_swap_does_nothing_before_the_sentences_differ_and_all_at_the_end(model):
    sentences, verbs = ("The key", "The keys"), ("is", "are")
    bits = [[model.surprisals(f"{s} {v}")["surprisal"].sum() for v in verbs] for s in sentences]
    whole = math.log(2) * (np.diff(bits[0]) - np.diff(bits[1])).item()
    assert model.swap(*sentences, verbs, layer=2, at=1) == pytest.approx(0, abs=1e-4)
    # Surprisals also count the chance that the verb ends there, which differs a little.
    assert model.swap(*sentences, verbs, layer=2, at=2) == pytest.approx(whole, abs=0.1)


def test_our_model_reads_a_story_a_sentence_at_a_time(model):
    whole, apart = model.surprisals(" ".join(STORY)), model.surprisals(STORY)
    for name in ("surprisal", "entropy"):
        assert whole[name].tolist() == pytest.approx(apart[name].tolist(), abs=1e-3)
    assert whole["sentence_number"].tolist() == (apart["text"] + 1).tolist()
    assert whole["position_in_sentence"].tolist() == apart["position"].tolist()


def test_the_shared_story(model, shared):
    designs = shared / "inputs/designs"
    words = pd.read_csv(designs / "story-by-sentence.tsv", sep="\t").groupby("item")["word"]
    apart = sum(model.surprisals(one)["surprisal"].sum() for one in words.agg(" ".join))
    for name in ("story.tsv", "story-by-sentence.tsv"):
        assert model.score(designs / name).rows["surprisal"].sum() == pytest.approx(apart, abs=0.05)


def test_a_text_past_the_limit_is_refused(model):
    with pytest.raises(api.InputError, match="1 to 100,000 words"):
        model.surprisals("so " * 100_001)


def test_a_pretrained_model_can_start_afresh_too(causal):
    texts = ["The goats sleep.", "The goats sleep. The goats sleep."]
    for context, is_alike in (("sentence", True), (None, False)):
        bits = api.load_model(causal, context=context).surprisals(texts)["surprisal"].to_numpy()
        assert np.allclose(bits[:4], bits[-4:], atol=1e-3) == is_alike


def check_against_pytorch(name, text):
    """Each token is scored by the first window, of those half a context apart, that holds it."""
    torch, transformers, _ = libraries()
    source = name.removeprefix("hf:")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    network = transformers.AutoModelForCausalLM.from_pretrained(source).eval()
    ids, size = [tokenizer.bos_token_id, *tokenizer(text)["input_ids"]], network.config.n_positions
    assert len(ids) > 1.5 * size
    nats, entropies = {}, {}
    for start in range(0, len(ids) - size // 2, size // 2):
        window = ids[start : start + size]
        with torch.no_grad():
            logs = network(torch.tensor([window])).logits[0].log_softmax(-1)
        for at, token in enumerate(window[1:], 1):
            nats.setdefault(start + at, -logs[at - 1, token].item())
            entropies.setdefault(start + at, -(logs[at - 1].exp() @ logs[at - 1]).item())
    words = api.load_model(name, word_boundary="leading").surprisals(text)
    assert len(nats) == len(ids) - 1
    assert words["surprisal"].sum() == pytest.approx(sum(nats.values()) / math.log(2), abs=0.02)
    last = entropies[len(ids) - 1] / math.log(2)  # before the final full stop
    assert words["entropy"].iloc[-1] == pytest.approx(last, abs=1e-3)


def test_a_text_longer_than_the_context(causal):
    check_against_pytorch(causal, " ".join(STORY * 7))


@pytest.mark.slow
def test_a_text_longer_than_gpt2s_context():
    if not (name := os.environ.get("SYNTAX_REPLICATION_GPT2")):
        pytest.skip("set SYNTAX_REPLICATION_GPT2 to openai-community/gpt2")
    days = (f"On day {day}, {STORY[day % 3].lower()}" for day in range(170))
    check_against_pytorch(f"hf:{name}", " ".join(days))


def test_the_recipe_for_reading_times(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = "docs/reading-times.md"
    table = (ROOT / page).read_text("utf-8").split("\n\n")[2].splitlines()
    (tmp_path / "words.csv").write_text(
        "\n".join(r[2:-2].replace(" | ", ",") for r in table[:1] + table[2:])
    )
    folder = call("replication.score", *shlex.split(blocks(page, "sh")[0])[4:])["folder"]
    rows = pd.read_csv(f"{folder}/rows.tsv", sep="\t")
    assert rows["sentence_number"].tolist() == [1, 1, 1, 2, 2]
    assert rows["position_in_sentence"].tolist() == [1, 2, 3, 1, 2]
    times, random = (
        rows.merge(pd.Series(range(9), name="reader"), "cross"),
        np.random.default_rng(0),
    )
    times["ms"] = (
        200 + 10 * times["reader"] + 4 * times["surprisal"] + random.normal(0, 1, len(times))
    )
    times[["reader", "item", "position", "ms"]].to_csv("times.csv", index=False)
    exec(blocks(page, "python")[0], names := {})
    assert names["fit"].params["surprisal"] == pytest.approx(4, abs=0.2)
