"""An edit to one of our networks must change what is trained, and which run it is."""

import shutil
from functools import partial

import keras
import pytest

from data_prep.errors import InputError
from models import trainer_selection
from models.networks import agreement, dyck
from replication import api
from replication.agreement.settings import ClassifierSettings
from replication.dyck.settings import DyckSettings
from replication.runs import networks

DYCK = {"units": 4, "train_words": 300, "test_words": 50, "epochs": 1, "verbose": False}


@pytest.mark.parametrize("name", networks.RELEASED)
def test_the_released_digests_are_those_of_the_files(name):
    assert networks.file_digest(name) == networks.RELEASED[name], (
        "if the edit changes no result, put this digest in RELEASED"
    )


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("stack", partial(ClassifierSettings, model="stack")),
        ("transformer", partial(DyckSettings, model="transformer")),
        ("agreement", ClassifierSettings),
        ("dyck", DyckSettings),
    ],
)
def test_an_edited_network_is_another_run_and_a_stored_one_keeps_its_name(
    tmp_path, monkeypatch, file, settings
):
    before = settings()
    edited = shutil.copytree(networks._FOLDER, tmp_path / "networks") / f"{file}.py"
    edited.write_text(edited.read_text("utf-8") + "WIDTH = 3\n", "utf-8")
    monkeypatch.setattr(networks, "_FOLDER", edited.parent)
    monkeypatch.setattr(networks, "file_digest", networks.file_digest.__wrapped__)
    assert settings().name != before.name
    assert type(before).stored(before.as_json()).name == before.name


def with_a_layer(layer):
    words = keras.Input((None,), dtype="int32")
    x = keras.layers.LSTM(4)(
        keras.layers.Embedding(9, 3)(words), mask=keras.ops.not_equal(words, 0)
    )
    return keras.Model(words, keras.layers.Dense(1, name="logits")(layer(x)))


@pytest.mark.parametrize(
    ("layer", "implementation"),
    [
        (keras.layers.Identity, "compiled kernels"),
        (partial(keras.layers.Dropout, 0.5), "Keras"),
        (partial(keras.layers.Dense, 4), "Keras"),
        (partial(keras.layers.Activation, "tanh"), "Keras"),
    ],
)
def test_an_added_layer_is_trained_plainly(layer, implementation):
    model = with_a_layer(layer())
    before = [weight.tolist() for weight in model.get_weights()]
    trainer = trainer_selection.agreement_trainer(model, 0.1, plain=False, seed=0, threads=1)
    assert trainer.implementation == implementation
    assert [weight.tolist() for weight in trainer.get_weights()] == before


def test_another_activation_is_what_trains(store, monkeypatch, capsys):
    monkeypatch.setitem(agreement.CELLS, "lstm", partial(keras.layers.LSTM, activation="linear"))
    run = api.train("agreement", store, units=4, max_epochs=1, dropout=0.1)
    assert "so plain Keras trains it" in capsys.readouterr().err
    scored = api.score(run, store.summary["flags"][1], out=store.folder.parents[1]).items
    plural = scored["confidence"].where(scored["predicted"] == "plur", 1 - scored["confidence"])
    assert plural.tolist() == pytest.approx(
        run.predictions["probability_plural"].tolist(), abs=1e-5
    )


def test_an_edited_dyck_network_trains_plainly_or_is_refused(tmp_path, monkeypatch):
    cell = partial(keras.layers.SimpleRNN, activation="softsign")
    edited = partial(dyck._language_model, cell=cell, biases=False)
    monkeypatch.setitem(dyck.BUILDERS, "elman", edited)
    run = api.train("dyck", out=tmp_path, model="elman", trainer="batched", batch_size=4, **DYCK)
    assert run.record["trainer"] == "Keras"
    with pytest.raises(InputError, match="only RNNLM's own network"):
        api.train("dyck", out=tmp_path, model="elman", **DYCK)
