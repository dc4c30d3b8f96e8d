"""A rival in a benchmark does the same work as we do."""

import numpy as np
import pytest

from benchmarks import same_perplexity
from data_prep.lm.store import prepare_text
from replication.lm.settings import TextModelSettings


def test_pytorch_learns_what_we_do_with_the_full_softmax(corpus_file, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="it needs the benchmarks extra")
    monkeypatch.setattr(same_perplexity, "THREADS", 1)
    small = {"units": 16, "vocab": 300, "max_words": 4000, "batch_size": 16}
    settings = TextModelSettings(sampled=0, learning_rate=0.03, **small)
    text = prepare_text(corpus_file, tmp_path).folder
    start, updates = same_perplexity._start(settings, text)
    weights, _ = same_perplexity._in_pytorch(start, updates)
    before, theirs = (same_perplexity._judged(settings, text, w, 0) for w in (start, weights))
    ours = same_perplexity._ours(settings, text)
    gains = [np.log(before["perplexity"] / one["perplexity"]) for one in (ours, theirs)]
    assert gains[0] > 0.01 and gains[1] == pytest.approx(gains[0], rel=0.005)
