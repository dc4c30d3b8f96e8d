"""Models from Hugging Face: tiny ones made here, and real ones against published results."""

import math
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from data_prep.items.formats.syntaxgym import OUTSIDE_THE_HEADLINE
from data_prep.items.item import Text
from replication import api
from replication.analysis.results import SCALES
from replication.loading.opening import open_model
from replication.loading.special_tokens import document_start, word_starts
from replication.loading.subwords import LEFT_OUT
from replication.papers.agreement.scales import plans
from replication.report.contents import contents_of
from replication.report.gather import gather
from replication.score.scorer import ModelOptions
from tests.support.made_up import agreement_run
from tests.support.pretrained import TEXTS, libraries

torch, transformers, tokenizers = libraries()


@pytest.mark.parametrize("start", ["symbol", "space", "none"])
@pytest.mark.parametrize("boundary", ["trailing", "leading"])
def test_shared_prefixes_give_what_each_sentence_gives_alone(causal, start, boundary):
    fast, plain = (
        open_model(causal, ModelOptions(start=start, word_boundary=boundary)) for _ in "ab"
    )
    plain.shares_prefixes, texts = False, list(map(Text.typed, TEXTS))
    assert fast.shares_prefixes
    tokens = fast.tokenizer.get_vocab()
    spaces = [at for token, at in tokens.items() if token[0] == "Ġ" or token == "<s>"]
    for ours, alone in zip(fast.read(texts), plain.read(texts), strict=True):
        np.testing.assert_allclose(ours.bits, alone.bits, atol=1e-3)
        ids = torch.tensor([[0] * (start != "none") + list(ours.ids)])
        output = fast.model(ids, labels=ids)
        ends = output.logits[0].detach().softmax(-1)[:, spaces].sum(-1).log2()
        expected = output.loss.item() * (ids.shape[1] - 1) / math.log(2)
        # With no start symbol, a first word of one token goes unscored, and its boundary with it.
        follows_one = start == "space" or (start == "none" and ours.ids[1] in spaces)
        expected += (boundary == "trailing") * float(ends[0] * follows_one - ends[-1])
        if (start, boundary) == ("symbol", "trailing"):
            unspaced = [at for token, at in tokens.items() if token[0] != "Ġ"]
            expected += math.log2(output.logits[0, 0].detach().softmax(-1)[unspaced].sum())
        assert np.nansum(ours.bits) == pytest.approx(expected, rel=1e-4)


def test_the_faster_layers_give_the_librarys_own_logits_and_gradients(causal):
    ours = open_model(causal, ModelOptions("cpu"))
    stock = ours.checkpoint.network(ours.auto_class, "float32")
    ids = torch.tensor([[0, 5, 6, 7], [0, 8, 9, 5]])
    torch.testing.assert_close(ours.model(ids).logits, stock(ids).logits, atol=1e-4, rtol=0)
    x = stock.get_input_embeddings()(ids).detach().requires_grad_()
    totals = (model(inputs_embeds=x).logits[..., 3].sum() for model in (ours.model, stock))
    torch.testing.assert_close(*(torch.autograd.grad(one, x)[0] for one in totals))


def test_each_word_keeps_its_tokens_bits_for_syntaxgyms_metrics(causal):
    (reading,) = open_model(causal, ModelOptions()).read([Text.typed(TEXTS[3])])
    assert list(map(len, reading.token_bits)) == [len(word.split()) for word in reading.read_as]
    assert list(map(sum, reading.token_bits)) == pytest.approx(reading.bits)


def test_words_that_share_a_token_are_one_row_and_never_0_bits(causal, tmp_path):
    words = api.score(causal, text=TEXTS[:2], out=tmp_path).surprisals
    assert {'."', "doesn't"} <= set(words["token"])
    assert (words["surprisal"] != 0).all()


@pytest.mark.parametrize("pll", ["original", "word-l2r"])
def test_masked_scoring_equals_a_slow_direct_computation(masked, pll):
    scorer = open_model(masked, ModelOptions(pll=pll))
    tokenizer, texts = scorer.tokenizer, list(map(Text.typed, TEXTS[2:]))
    for text, reading in zip(texts, scorer.read(texts), strict=True):
        ids, bits = tokenizer(text.text)["input_ids"], []
        names = tokenizer.convert_ids_to_tokens(ids)
        for at in range(1, len(ids) - 1):
            hidden, end = list(ids), at + 1
            while pll == "word-l2r" and names[end].startswith("##"):
                end += 1
            hidden[at:end] = [tokenizer.mask_token_id] * (end - at)
            logs = scorer.model(torch.tensor([hidden])).logits[0, at].log_softmax(-1)
            earlier = bits.pop() if names[at].startswith("##") else 0
            bits.append(earlier - logs[ids[at]].item() / math.log(2))
        assert reading.bits == pytest.approx(bits, rel=1e-4)


ROWS = [("The", "DT", 5, "det", 1), ('"', "``", 5, "x", 0), ("well", "RB", 5, "x", 0)]
ROWS += [("-fed", "VBN", 5, "x", 1), ("Goats", "NNS", 7, "nsubj", 0), ('"', "''", 5, "x", 1)]
ROWS += [("sleep", "VBP", 0, "root", 1), ("here", "RB", 7, "x", 1)]
WRITTEN = 'The "well-fed Goats" sleep'


@pytest.mark.parametrize("spacing", ["text", "SpaceAfter", "nothing"])
def test_a_pretrained_model_reads_natural_text_or_says_that_it_cannot(
    causal, masked, tmp_path, spacing
):
    lines = [f"# text = {WRITTEN} here"] * (spacing == "text")
    for number, (word, tag, head, label, space) in enumerate(ROWS, 1):
        misc = "SpaceAfter=No" if spacing == "SpaceAfter" and not space else "_"
        lines.append(f"{number}\t{word}\t_\t_\t{tag}\t_\t{head}\t{label}\t_\t{misc}")
    (tmp_path / "a.conllu").write_text("\n".join(lines))
    scores = api.score(causal, tmp_path / "a.conllu", out=tmp_path)
    expected = WRITTEN.replace("-", " -") if spacing == "nothing" else WRITTEN
    assert scores.items[["good", "bad"]].to_numpy().tolist() == [[expected, expected + "s"]]
    assert ("spacing is guessed" in str(scores.summary["warnings"])) == (spacing == "nothing")
    scores = api.score(masked, tmp_path / "a.conllu", out=tmp_path)
    assert scores.items["good"][0] == f"{expected} here"
    assert "sees the words after the verb" in scores.summary["warnings"][-1]


def test_what_a_model_cannot_read_is_named(causal, masked, tmp_path):
    (tmp_path / "long.txt").write_text("The goats [are/is] here.\n" + "a goat " * 199)
    with pytest.raises(api.InputError, match=r"long\.txt:2: .* reads 200 tokens"):
        api.score(masked, tmp_path / "long.txt", out=tmp_path)
    folder = shutil.copytree(causal.removeprefix("hf:"), tmp_path / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"bos_token": "<new>"})
    tokenizer.save_pretrained(folder)
    with pytest.raises(api.InputError, match="no start token among its embeddings"):
        open_model(f"hf:{folder}")


def test_a_pretrained_model_joins_the_figure_on_the_same_cases(
    causal, store, corpus_file, tmp_path
):
    result = api.score(causal, corpus_file, out=tmp_path, test_only=True, per_count=3).summary
    settings = plans(SCALES["paper"], store.id)[0].classifier()
    agreement_run(tmp_path, settings, 1.0, len(settings.split_cases(store).test), store.description)
    sections = contents_of(gather([tmp_path]), None, None).sections
    (curves,) = (one.display.numbers for one in sections if one.experiment.name.endswith("models"))
    right = (curves["accuracy"] * curves["cases"] / 100).groupby(curves["series"], sort=False).sum()
    assert right.tolist() == pytest.approx([result["n"], result["correct"]])


def test_a_stored_score_is_kept_apart_for_each_method(causal, corpus_file, tmp_path):
    methods = [{}, {"start": "none"}, {"word_boundary": "leading"}, {"precision": "bfloat16"}]
    for method in [*methods, {"device": "cpu"}]:
        api.score(causal, corpus_file, out=tmp_path, test_only=True, per_count=1, **method)
    assert len(list((tmp_path / "scored").iterdir())) == len(methods)


def copy_of(model, folder):
    shutil.copytree(model.removeprefix("hf:"), folder, dirs_exist_ok=True)
    return f"hf:{folder}"


def test_a_folders_revision_follows_its_weights(causal, tmp_path):
    name = copy_of(causal, tmp_path / "step@100")
    first = api.score(name, text="The goats", out=tmp_path)
    assert first.summary["revision"] == open_model(causal, ModelOptions()).method["revision"]
    transformers.GPT2LMHeadModel(first.model.model.config).save_pretrained(tmp_path / "step@100")
    second = api.score(name, text="The goats", out=tmp_path)
    assert first.summary["revision"] != second.summary["revision"]
    assert first.folder != second.folder
    with pytest.raises(api.InputError, match="is a folder, which has no revisions"):
        open_model(f"{causal}@main", ModelOptions())


@pytest.mark.parametrize(
    ("base", "saved_as", "changes"),
    [
        ("masked", "BertModel", {}),
        ("masked", "BertForSequenceClassification", {}),
        ("causal", "GPT2Model", {"tie_word_embeddings": False}),
        ("causal", "GPT2ForSequenceClassification", {}),
    ],
)
def test_a_checkpoint_without_a_language_model_head_is_refused(
    request, tmp_path, base, saved_as, changes
):
    name = copy_of(request.getfixturevalue(base), tmp_path)
    config = transformers.AutoConfig.from_pretrained(tmp_path, **changes)
    getattr(transformers, saved_as)(config).save_pretrained(tmp_path)
    with pytest.raises(api.InputError, match="language-model head"):
        api.score(name, text="The goats [sleep/sleeps].", out=tmp_path)


def tokenizer_with(symbols, **declared):
    vocabulary = {token: at for at, token in enumerate(["a", *symbols])}
    pieces = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    pieces.add_special_tokens(symbols)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, **declared)


TEXT_END, OPENS, CLOSES = "<|endoftext|>", "<|im_start|>", "<|im_end|>"


@pytest.mark.parametrize(
    ("symbols", "bos", "eos", "template", "start"),
    [
        ([TEXT_END, OPENS, CLOSES], OPENS, CLOSES, f"{OPENS}user{CLOSES}", TEXT_END),
        ([TEXT_END, OPENS, CLOSES], OPENS, CLOSES, None, TEXT_END),
        ([TEXT_END, OPENS, CLOSES], None, CLOSES, f"{OPENS}user{CLOSES}", TEXT_END),
        (["<s>", "</s>", "<me>", "<over>"], "<me>", "<over>", "<me>user<over>", "<s>"),
        (["<s>", "</s>"], "<s>", "</s>", "<s>[INST]</s>", "<s>"),
        (["<go>", "<over>"], "<go>", "<over>", "{{ bos_token }}user<over>", "<go>"),
        ([OPENS, CLOSES], OPENS, CLOSES, None, None),
    ],
)
def test_the_start_symbol_is_a_documents_and_never_a_turns(symbols, bos, eos, template, start):
    tokenizer = tokenizer_with(symbols, bos_token=bos, eos_token=eos, chat_template=template)
    assert document_start(tokenizer) == tokenizer.get_vocab().get(start)


def test_wordpiece_marks_the_tokens_that_begin_no_word(masked):
    tokenizer = open_model(masked, ModelOptions()).tokenizer
    inner = set(tokenizer.convert_tokens_to_ids(["##s", "##ca", "##no"]))
    assert set(range(len(tokenizer))) - word_starts(tokenizer) == inner


SMALL = {"hidden_size": 16, "num_hidden_layers": 2}
ATTENTION = SMALL | {"num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 16}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("kind", "shape", "shares"),
    [
        ("llama", ATTENTION, True),
        ("mistral", ATTENTION | {"sliding_window": 16, "initializer_range": 0.2}, False),
        ("rwkv", SMALL, False),
        ("mpt", {"d_model": 16, "n_heads": 2, "n_layers": 2, "initializer_range": 0.2}, False),
        (
            "lfm2",
            ATTENTION | {"layer_types": ["conv", "full_attention"], "initializer_range": 0.2},
            False,
        ),
    ],
)
def test_prefixes_are_shared_only_where_that_changes_nothing(
    causal, tmp_path, kind, shape, shares, precision
):
    name = copy_of(causal, tmp_path)
    size = transformers.AutoConfig.from_pretrained(tmp_path).vocab_size
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=size, **shape)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    scorer = open_model(name, ModelOptions(precision=precision))
    assert scorer.shares_prefixes == shares
    texts = list(map(Text.typed, TEXTS))
    for text, together in zip(texts, scorer.read(texts), strict=True):
        np.testing.assert_allclose(together.bits, scorer.read([text])[0].bits, atol=0.05)


def unigram_tokenizer(split):
    """Like XLM-R's, which cuts words at spaces only, or like one that does not cut them at all."""
    tokens = ["<unk>", "<mask>", "▁", "▁vol", "cano", "▁a", "妹妹", "买", "了", "书", "。", "s"]
    tokens += [f"<0x{byte:02X}>" for byte in "猫".encode()]
    model = tokenizers.models.Unigram([(token, -1.0) for token in tokens], 0, byte_fallback=True)
    pieces = tokenizers.Tokenizer(model)
    pieces.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(split=split)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, mask_token="<mask>")


@pytest.mark.parametrize("split", [True, False])
@pytest.mark.parametrize(
    ("text", "masks"),
    [
        (Text.typed("妹妹买了书。"), [1, 1, 1, 1, 1, 1]),
        (Text.typed("买猫了"), [1, 1, 3, 2, 1, 1]),
        (Text.typed("a volcanos书"), [1, 3, 2, 1, 1]),
        (Text("妹妹买了书", ["妹妹", "买了", "书"], ["NN", "VV", "NN"]), [2, 1, 2, 1, 1]),
    ],
)
def test_later_words_stay_visible_in_text_without_spaces(masked, split, text, masks):
    scorer = open_model(masked, ModelOptions())
    scorer.tokenizer = unigram_tokenizer(split)
    mask = scorer.tokenizer.mask_token_id
    assert [question.ids.count(mask) for question in scorer._questions(text)] == masks


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("The goats say `` no '' <eos>", 'The goats say "no"'),
        ("<eos> The goat -LRB- no -rrb- sleeps <eos> A goat", "The goat (no) sleeps A goat"),
        ("<s> The goats say ` no ' </s>", "The goats say 'no'"),
    ],
)
@pytest.mark.parametrize("start", ["symbol", "none"])
def test_a_corpuss_markup_never_reaches_the_model(causal, marked, plain, start):
    scorer = open_model(causal, ModelOptions(start=start))
    for text in (Text.typed(marked), Text.of(marked.split())):
        ours, expected = scorer.read([text, Text.typed(plain)])
        assert ours.ids == expected.ids
        assert np.nansum(ours.bits) == pytest.approx(np.nansum(expected.bits))
        assert scorer.handling([text])[LEFT_OUT] == marked.count("<")


def test_a_wacky_corpus_keeps_its_capitals(causal, tmp_path):
    rows = [
        f"{word}\t_\t{tag}\t{number}\t{head}\t{label}"
        for number, (word, tag, head, label, _) in enumerate(ROWS, 1)
    ]
    (tmp_path / "a.xml").write_text("\n".join(["<s>", *rows, "</s>"]))
    scores = api.score(causal, tmp_path / "a.xml", out=tmp_path)
    assert scores.items["good"].tolist() == ['The "well -fed Goats" sleep']


@pytest.fixture(scope="module")
def gpt2():
    if not (name := os.environ.get("SYNTAX_REPLICATION_GPT2")):
        pytest.skip("set SYNTAX_REPLICATION_GPT2 to openai-community/gpt2, or its folder")
    return f"hf:{name}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("boundary", "bits"), [("leading", [6.85, 6.19]), ("trailing", [6.73, 13.07])]
)
def test_the_word_boundary_decides_the_volcano(gpt2, tmp_path, boundary, bits):
    scores = api.score(
        gpt2, text="The volcano [erupts/erupt]", out=tmp_path, word_boundary=boundary
    )
    assert scores.surprisals.query("token_id == 3")["surprisal"].tolist() == pytest.approx(
        bits, abs=0.01
    )


@pytest.mark.slow
def test_a_hub_models_commit_is_recorded_and_can_be_asked_for(gpt2):
    revision = open_model(gpt2, ModelOptions()).checkpoint.revision
    if revision.startswith("sha256:"):
        pytest.skip("this gpt2 is a folder")
    assert re.fullmatch("[0-9a-f]{40}", revision)
    assert open_model(f"{gpt2}@{revision}", ModelOptions()).method["revision"] == revision
    with pytest.raises(api.InputError, match="check the name, the revision"):
        open_model(f"{gpt2}@no-such-branch", ModelOptions())


@pytest.mark.slow
def test_gpt2_gives_syntaxgyms_published_answers(gpt2, shared, tmp_path):
    """But for one item, whose file has a stray space. With that kept, gpt2 errs as published."""
    scores = api.score(
        gpt2, shared / "data/syntaxgym", out=tmp_path, start="none", word_boundary="leading"
    )
    ours = scores.items.assign(suite=scores.items["group"])
    ours["item"] = ours.groupby("suite").cumcount()
    published = pd.read_csv(shared / "data/published/syntaxgym-gpt2.csv")
    both = ours.merge(published, on=["suite", "item"])
    both = both[~both["suite"].isin(OUTSIDE_THE_HEADLINE)]
    assert (len(both), scores.summary["syntaxgym"]["suites"]) == (799, 31)
    differing = both[both["correct_x"] != both["correct_y"]]
    assert differing[["suite", "item"]].to_numpy().tolist() == [["subordination_pp-pp", 15]]


@pytest.mark.slow
def test_gpt2_gives_saps_published_surprisals(gpt2, shared, tmp_path):
    file = shared / "data/sap/items_Agreement.pivot.csv"
    scores = api.score(gpt2, file, out=tmp_path, start="space", word_boundary="leading")
    ours = scores.surprisals.assign(word_pos=scores.surprisals["token_id"] - 1).astype(
        {"item": int}
    )
    published = pd.read_csv(shared / "data/published/sap-agreement-gpt2.csv")
    both = ours.merge(published, on=["item", "condition", "word_pos"])
    assert len(both) == len(ours) == len(published)
    np.testing.assert_allclose(both["surprisal"], both["sum_surprisal_base2"], atol=0.001)
