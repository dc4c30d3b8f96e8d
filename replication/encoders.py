"""`--model` values that are not in the papers: ours by name, and users' as module:function."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from data_prep.errors import InputError

# A name is also the file under models/encoders.
ENCODERS = {"stack": "stack RNN", "transformer": "Transformer"}
USERS = re.compile(r"(?:[^\W\d]\w*\.)*[^\W\d]\w*:[^\W\d]\w*")


def is_encoder(model: str) -> bool:
    return model in ENCODERS or is_users(model)


def is_users(model: str) -> bool:
    return bool(USERS.fullmatch(model))


def source_digest(model: str) -> str:
    """Of a user's module, or of every file in its package. Nothing is imported."""
    package = model.partition(":")[0].partition(".")[0]
    found = importlib.machinery.PathFinder.find_spec(package, [str(Path.cwd()), *sys.path])
    if not (found := found or importlib.util.find_spec(package)):
        raise InputError(f"--model {model}: no module {package} is installed or in this folder")
    folders = map(Path, found.submodule_search_locations or ())
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    digest = hashlib.sha256()
    for file in files or [Path(found.origin or "")]:
        digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()[:12]


def builder(model: str) -> Callable[..., Any]:
    if model in ENCODERS:
        model = f"models.encoders.{model}:build"
    elif str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module, _, name = model.partition(":")
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"--model {model}: {type(error).__name__}: {error}") from None
    return function
