"""Each fast trainer against its plain twin."""

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from threadpoolctl import threadpool_limits

from data_prep.agreement.pipelines import padded_on_the_left
from data_prep.dyck.windows import pieces, windows
from models import selection
from models.fast import cells, groups, products, recurrence
from models.fast.adam import FastAdamTrainer
from models.fast.bptt import FastBpttTrainer
from models.fast.forward import FastForward
from models.fast.matmul import add_row_product, matmul
from models.fast.rnnlm import FastRnnlmTrainer
from models.fast.small_bptt import NORM_EVERY, SmallBpttTrainer
from models.forward import Forward
from models.networks import agreement, dyck
from models.trainers.adam import AdamTrainer
from models.trainers.bptt import BpttTrainer
from models.trainers.rnnlm import START_STATE, RnnlmTrainer
from tests.support.trainers import assert_all_close, batch, build, keras_gradients, shaken, update


@pytest.fixture(autouse=True)
def several_groups_a_batch(monkeypatch):
    monkeypatch.setattr(groups, "SMALL_GROUP", 40)
    monkeypatch.setattr(groups, "LARGE_GROUP", 40)
    monkeypatch.setattr(recurrence, "_WAITING", 7)
    monkeypatch.setattr(recurrence, "_WAITING_IF_LARGE", 15)


def whole(forward, ids):
    return np.concatenate(list(forward.stream(ids)), axis=1)


@pytest.mark.parametrize("limit", ["", "WIDE_UNITS", "LARGE_UNITS"])
@pytest.mark.parametrize(("ids", "dropout"), [(30, 0.0), (600, 0.0), (30, 0.3)])
@pytest.mark.parametrize("kind", ["lstm", "gru", "lm"])
def test_agreement_loss_and_gradients(kind, ids, dropout, limit, monkeypatch):
    if limit:
        monkeypatch.setattr(products, limit, 0)
    model = build(kind, ids, depth=2, dropout=dropout)
    words, targets = batch(kind, ids)
    fast = FastAdamTrainer(model, seed=0)
    if dropout:
        recurrent = [layer for layer in model.layers if isinstance(layer, keras.layers.RNN)]
        for layer, (inputs, state) in zip(recurrent, fast.draw_masks(len(words)), strict=True):
            monkeypatch.setattr(layer.cell, "get_dropout_mask", lambda _, m=inputs: list(m))
            monkeypatch.setattr(
                layer.cell, "get_recurrent_dropout_mask", lambda _, m=state: list(m)
            )
    loss, gradients = keras_gradients(model, words, targets)
    assert fast.add_gradients(words, targets)[0] == pytest.approx(float(loss), rel=1e-5)
    assert_all_close(fast.sums, gradients)


@pytest.mark.parametrize("kind", ["lstm", "gru", "lm"])
def test_agreement_updates_and_logits(kind):
    model = build(kind, 600, depth=1, dropout=0.0)
    fast, plain = FastAdamTrainer(model, seed=0), AdamTrainer(model)
    for seed, rows, longest in [(0, 23, 11), (1, 1, 5), (2, 9, 1), (3, 30, 7)]:
        words, targets = batch(kind, 600, seed, rows, longest)
        assert update(fast, words, targets) == pytest.approx(
            update(plain, words, targets), rel=1e-4
        )
    assert_all_close(fast.get_weights(), plain.get_weights(), atol=5e-5)
    wanted = words % 3 == 1 if kind == "lm" else None
    assert_all_close(
        [FastForward(model).logits(words, wanted)],
        [Forward(model).logits(words, wanted)],
        atol=1e-4,
    )


@pytest.mark.parametrize(("longest", "values"), [(11, 2), (50, 3)])
def test_the_cnns_gradients_and_logits(longest, values):
    model = shaken(agreement.cnn_classifier(30, 50, 7, values), 0.2)
    words, targets = batch("cnn", 30, longest=longest)
    words[0] = 5
    words = padded_on_the_left(words, 50)
    fast, forward = selection.with_adam(model, plain=False, seed=0, threads=1, released="cnn")
    assert_all_close([forward().logits(words)], [Forward(model).logits(words)], atol=1e-5)
    loss, gradients = keras_gradients(model, words, targets)
    assert fast.add_gradients(words, targets)[0] == pytest.approx(loss, rel=1e-5)
    assert_all_close(fast.sums, gradients)
    fast.steps += 1
    loss = keras_gradients(model, words, targets)[0]
    assert fast.add_gradients(words, targets)[0] == pytest.approx(loss, rel=1e-5)


def test_dropout_masks_keep_the_mean_and_change_each_step():
    fast = FastAdamTrainer(build("lstm", 30, dropout=0.2), seed=0)
    first = fast.draw_masks(500)[0][1]
    assert set(np.unique(first)) == {0, 1.25}
    assert first.mean() == pytest.approx(1, abs=0.01)
    update(fast, *batch("lstm", 30))
    assert (fast.draw_masks(500)[0][1] != first).any()


def test_a_large_models_batch_gives_the_same_gradients_in_halves(monkeypatch):
    monkeypatch.setattr(products, "LARGE_UNITS", 0)
    monkeypatch.setattr(groups, "_ROWS_TO_HALVE", 2)
    model, (words, targets) = build("lm", 30, depth=2, dropout=0.3), batch("lm", 30)
    one, two = (FastAdamTrainer(model, seed=0, threads=threads) for threads in (1, 2))
    two.groups.cut = None  # which the halves do without
    assert two.add_gradients(words, targets) == pytest.approx(one.add_gradients(words, targets))
    assert_all_close(two.sums, one.sums)


def test_threads_change_no_bit():
    model = build("lstm", 600, dropout=0.1)
    trainers = [FastAdamTrainer(model, seed=0, threads=threads) for threads in (1, 3)]
    for trainer in trainers:
        for seed in range(3):
            update(trainer, *batch("lstm", 600, seed))
    for one, three in zip(*(trainer.get_weights() for trainer in trainers), strict=True):
        np.testing.assert_array_equal(one, three)


def test_the_blas_librarys_threads_change_no_bit_of_a_streams_logits():
    reader = FastForward(dyck.BUILDERS["elman"](9, 64, 64))
    stream = np.random.default_rng(0).integers(0, 9, (1, 3000), np.int32)
    logits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            logits.append(whole(reader, stream))
    np.testing.assert_array_equal(*logits)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("dropout", [0, 0.3])
def test_bfloat16_rounds_the_gradients_and_no_more(dropout, native, monkeypatch):
    monkeypatch.setattr("models.fast.products.HAS_BFLOAT16", native)
    model = build("lm", 30, depth=2, dropout=dropout)
    exact, rounded = (FastAdamTrainer(model, 0, bfloat16=flag) for flag in (False, True))
    update(rounded, *batch("lm", 30))  # no part of a kernel may outlive its update
    exact.set_state(rounded.get_state())
    for trainer in (exact, rounded):
        trainer.add_gradients(*batch("lm", 30))
    for ours, theirs in zip(rounded.sums, exact.sums, strict=True):
        assert 1e-5 < np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < 0.03


@pytest.mark.parametrize(("symbols", "depth"), [(5, 2), (600, 1)])
@pytest.mark.parametrize("name", list(dyck.BUILDERS))
def test_bptt_epoch_and_reading(name, symbols, depth):
    model = shaken(dyck.BUILDERS[name](symbols, 19, 6, depth), 0.2)
    stream = np.random.default_rng(0).integers(0, symbols, 1100, "int32")
    fast, plain = FastBpttTrainer(model, clip=1.0), BpttTrainer(model, clip=1.0)
    data = windows(stream[:200], 7, 4)
    np.testing.assert_allclose(
        list(fast.updates(data, 0.1)), list(plain.updates(data, 0.1)), rtol=2e-5
    )
    assert_all_close(fast.get_weights(), plain.get_weights())
    for rows in (1, 20):
        inputs = stream.reshape(rows, -1)
        assert_all_close(
            [whole(FastForward(model), inputs)], [whole(Forward(model), inputs)], atol=1e-5
        )


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_kernels_panels_give_numpys_product(threads):
    random = np.random.default_rng(0)
    a, b, out = (random.random(shape, "f") for shape in [(9, 170), (170, 300), (9, 290)])
    expected = out + a @ b[:, 10:]
    with threadpool_limits(threads):
        products.LARGE.multiply(a, products.LARGE.operand(b)[:, 10:], out, True)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("length", "clip", "clips"), [(1, 0.3, True), (4, 1, True), (4, 50, False)]
)
@pytest.mark.parametrize("name", list(dyck.BUILDERS))
def test_a_small_layers_compiled_update_is_the_general_one(name, length, clip, clips):
    model = shaken(dyck.BUILDERS[name](5, 19, 6), 0.2)
    data = windows(np.random.default_rng(0).integers(0, 5, 280 * length, "int32"), 7, length)
    small = selection.with_bptt(model, clip, plain=False).trainer
    general = FastBpttTrainer(model, clip)
    assert type(small) is SmallBpttTrainer
    for _ in range(2):
        ours, theirs = (np.array(list(one.updates(data, 0.1))) for one in (small, general))
        np.testing.assert_allclose(ours[:, 0], theirs[:, 0], rtol=2e-5)
        measured = (theirs[:, 1] > clip) | (np.arange(len(theirs)) % NORM_EVERY == 0)
        np.testing.assert_allclose(ours[measured, 1], theirs[measured, 1], rtol=2e-5)
        assert (theirs[:, 1] > clip).any() == clips
    assert_all_close(small.get_weights(), general.get_weights())


@pytest.mark.parametrize(("clip", "skips"), [(0.3, False), (5.0, True)])
def test_skipping_a_norm_under_the_clip_changes_no_bit(clip, skips, monkeypatch):
    model = dyck.BUILDERS["lstm"](5, 19, 6)
    data = windows(np.random.default_rng(0).integers(0, 5, 400, "int32"), 7, 4)
    always, seldom = SmallBpttTrainer(model, clip), SmallBpttTrainer(model, clip)
    steps = list(seldom.updates(data, 0.1))
    monkeypatch.setattr("models.fast.small_bptt.NORM_EVERY", 1)
    assert (list(always.updates(data, 0.1)) != steps) == skips
    for ours, theirs in zip(always.get_weights(), seldom.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("size", [1, 2, 16, 33])
def test_sizes_that_leave_no_gap_between_rows_train_as_any_other(size):
    stream = np.random.default_rng(0).integers(0, 3, 8 * size + 30, "int32")
    elman, lstm = shaken(dyck.elman(3, size)), shaken(dyck.BUILDERS["lstm"](3, size, size))
    for data, twins in (
        (pieces(stream, 37), (FastRnnlmTrainer(elman, 2), RnnlmTrainer(elman, 2))),
        (windows(stream, size, 1), (SmallBpttTrainer(lstm, 1), FastBpttTrainer(lstm, 1))),
    ):
        for trainer in twins:
            list(trainer.updates(data, 0.1))
        assert_all_close(*(trainer.get_weights() for trainer in twins), atol=1e-5)


@pytest.mark.parametrize("shape", [(5, 19, 6, 2), (600, 19, 6), (5, 200, 6)])
def test_any_other_network_keeps_the_general_update(shape):
    trainer = selection.with_bptt(dyck.BUILDERS["gru"](*shape), 5, plain=False).trainer
    assert type(trainer) is FastBpttTrainer


@pytest.mark.parametrize(
    ("bptt", "scale", "rate"), [(0, 0.3, 0.1), (1, 0.3, 0.1), (7, 0.3, 0.1), (3, 9.0, 0.001)]
)
def test_rnnlm_epoch_and_reading(bptt, scale, rate):
    """The largest weights reach the error limit; the decay is raised until float32 shows it."""
    model = shaken(dyck.elman(5, 19))
    output = model.get_layer("logits").kernel
    output.assign(output * scale / 0.3)
    stream = np.random.default_rng(0).integers(0, 5, 200, "int32")
    fast, plain = FastRnnlmTrainer(model, bptt, decay=0.01), RnnlmTrainer(model, bptt, decay=0.01)
    for _ in range(2):
        steps = [list(trainer.updates(pieces(stream, 37), rate)) for trainer in (fast, plain)]
        np.testing.assert_allclose(*steps, rtol=1e-4)
    assert_all_close(fast.get_weights(), plain.get_weights(), atol=1e-5)
    readings = ([whole(kind(model, START_STATE), stream[None])] for kind in (FastForward, Forward))
    assert_all_close(*readings, atol=1e-4)


@given(st.integers(1, 20), st.integers(1, 340), st.integers(1, 150), st.booleans(), st.booleans())
def test_products_equal_numpy_and_stay_inside_their_columns(rows, depth, columns, turned, add):
    random = np.random.default_rng(0)
    a = random.random((depth, rows), "f").T if turned else random.random((rows, depth), "f")
    b, out = random.random((depth, columns), "f"), random.random((rows, columns + 2), "f")
    expected = out.copy()
    expected[:, 1:-1] = a @ b + add * out[:, 1:-1]
    expected[0, 1:-1] += a[-1] @ b
    matmul(a, b, out[:, 1:-1], add)
    add_row_product(a, b, out[:, 1:-1], rows - 1, 0)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@pytest.mark.parametrize(("logistic", "exact"), [(True, expit), (False, np.tanh)])
def test_activations_are_exact_to_float32_and_pass_nan(logistic, exact):
    z = np.array([[*np.linspace(-40, 40, 8001), -1e30, np.inf, np.nan]], "float32")
    h = np.empty_like(z)
    cells.simple_forward(z, h, logistic)
    np.testing.assert_allclose(h, exact(z.astype(float)), rtol=0, atol=2e-7)
