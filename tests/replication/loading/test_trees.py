"""Scoring over prefix trees, in Keras and in the kernels."""

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from models.fast.known import is_lstm_chain
from models.forward import Forward
from models.networks import agreement
from replication import api
from replication.loading import saved
from replication.loading.batches import trees
from replication.loading.output_layer import summarise_trees
from replication.loading.subwords import token_classes
from tests.support.trainers import shaken

IDS = 301  # which fills no vector evenly, and is more than the kernels take at once
CLASSES = token_classes(IDS, range(200, IDS), [1])


def sequences(count):
    random = np.random.default_rng(0)
    starts = random.integers(2, 5, (count, 2)).tolist()
    return [(1, *own, *random.integers(2, IDS, random.integers(6)).tolist()) for own in starts]


@pytest.mark.parametrize(
    ("cell", "layers", "with_kernels"),
    [("lstm", 2, False), ("lstm", 2, True), ("lstm", 1, True), ("gru", 2, False)],
)
def test_a_tree_gives_what_each_sequence_gives_alone(cell, layers, with_kernels):
    model = shaken(agreement.language_model(IDS, 21, layers, 0.5, cell=cell))
    forward, given = Forward(model), sequences(700)
    bias = forward.head.bias
    bias.assign(bias - 100 - 35 * CLASSES[:, 0])  # one class is very unlikely, and no logit near 0
    assert is_lstm_chain(model) == (cell == "lstm")
    found = dict(summarise_trees(forward, trees(given, 1200), CLASSES, with_kernels))
    assert found.keys() == set(given)
    for ids in given[::20]:
        logs = log_softmax(forward.logits(np.array([ids], "int32")).astype(float), axis=1)
        tokens, classes, entropy = found[ids]
        np.testing.assert_allclose(tokens, logs[range(len(ids) - 1), ids[1:]], atol=1e-4)
        np.testing.assert_allclose(classes, logsumexp(logs[..., None], 1, CLASSES), atol=1e-4)
        np.testing.assert_allclose(entropy, -(np.exp(logs) * logs).sum(axis=1), atol=1e-4)


def test_the_shipped_model_scores_a_sentence_the_same_alone_as_in_a_large_job(monkeypatch):
    texts = ["The keys to the cabinet are here.", "The keys to Zanzibar aren't.", "The key is."]
    model = api.load_model("english-lstm")
    alone = np.concatenate([model.surprisals(text)[["surprisal", "entropy"]] for text in texts])
    monkeypatch.setattr(saved, "_WORTH_THE_KERNELS", 0)
    monkeypatch.setattr(Forward, "over_tree", None)  # so only the kernels can answer
    np.testing.assert_allclose(model.surprisals(texts)[["surprisal", "entropy"]], alone, atol=1e-3)
