"""The Python interface."""

import re

import pytest

from replication import api
from tests.helpers import ROOT


def test_the_examples_in_the_manual_run(tmp_path, corpus_file, monkeypatch):
    (tmp_path / "my.conllu").write_bytes(corpus_file.read_bytes())
    monkeypatch.chdir(tmp_path)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    names = {}
    exec(example[1], names)
    assert names["run"].predictions["correct"].mean() == names["run"].metrics["accuracy"]
    assert names["model"].get_layer("gru_1").units == 50


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("brackets", {}, "kind must be one of"),
        ("dyck", {"unit": 3}, "no setting unit"),
        ("dyck", {"units": 1.5}, "must be a whole number"),
        ("dyck", {"plain": "perhaps"}, "--plain must be true or false"),
        ("dyck", {"threads": 0}, "threads must be from 1"),
        ("dyck", {"device": "abacus"}, "device must be one of"),
        ("dyck", {"corpus": "text"}, "takes no corpus"),
    ],
)
def test_bad_arguments(tmp_path, kind, settings, message):
    with pytest.raises(api.InputError, match=message):
        api.train(kind, out=tmp_path, **settings)


@pytest.mark.parametrize(("plain", "trainer"), [("false", "compiled kernels"), ("True", "Keras")])
def test_flags_are_read_as_the_command_reads_them(corpus_file, tmp_path, plain, trainer):
    flags = {"units": 2, "max_epochs": 1, "threads": 1, "device": "cpu", "homogeneous": "no"}
    run = api.train("agreement", corpus_file, tmp_path, plain=plain, **flags)
    assert (run.record["device"], run.record["trainer"]) == ("CPU", trainer)
    assert run.record["corpus"]["name"] == "small.conllu"
