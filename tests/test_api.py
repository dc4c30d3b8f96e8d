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
        ("dyck", {"corpus": "text"}, "takes no corpus"),
    ],
)
def test_bad_arguments(tmp_path, kind, settings, message):
    with pytest.raises(api.InputError, match=message):
        api.train(kind, out=tmp_path, **settings)
