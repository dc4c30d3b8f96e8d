"""What `--model` names: our networks, and users' as module:function, each with its source."""

import hashlib
import importlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from data_prep.user_code import is_users, load, source_digest

# A name is also the file under models/networks.
ENCODERS = {"stack": "stack RNN", "transformer": "Transformer"}
# A run of an edited network is another run. After an edit that changes no result, such as to a
# comment, put the file's new digest here; tests/test_networks.py prints it.
RELEASED = {
    "agreement": "0373c024dd77",
    "dyck": "899493cd40ad",
    "nnlm": "75060605dab1",
    "stack": "4461e45c0154",
    "transformer": "25372d5faa4c",
}
_FOLDER = Path(__file__).parents[2] / "models" / "networks"


def is_encoder(model: str) -> bool:
    return model in ENCODERS or is_users(model)


@cache
def file_digest(name: str) -> str:
    """Of one of our networks, as it was when this process first asked."""
    return hashlib.sha256((_FOLDER / f"{name}.py").read_text("utf-8").encode()).hexdigest()[:12]


def source_of(model: str, file: str) -> str:
    """Empty for a network as released. `file` builds the model, or what surrounds an encoder."""
    used = [file, *[model] * (model in ENCODERS)]
    edited = [file_digest(name) for name in used if file_digest(name) != RELEASED[name]]
    return "+".join([*([source_digest(model, "--model")] if is_users(model) else []), *edited])


def builder(model: str) -> Callable[..., Any]:
    function: Callable[..., Any] = (
        importlib.import_module(f"models.networks.{model}").build
        if model in ENCODERS
        else load(model, "--model")
    )
    return function
