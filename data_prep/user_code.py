"""Finding a user's own code, named as module:name, in the working folder or installed."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import re
import sys
from pathlib import Path
from typing import Any

from data_prep.errors import InputError

_NAME = re.compile(r"(?:[^\W\d]\w*\.)*[^\W\d]\w*:[^\W\d]\w*")


def is_users(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def source_digest(name: str, flag: str) -> str:
    """Of its module, or of every file in its package. Nothing is imported."""
    package = name.partition(":")[0].partition(".")[0]
    found = importlib.machinery.PathFinder.find_spec(package, [str(Path.cwd()), *sys.path])
    if not (found := found or importlib.util.find_spec(package)):
        raise InputError(f"{flag} {name}: no module {package} is installed or in this folder")
    folders = map(Path, found.submodule_search_locations or ())
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    digest = hashlib.sha256()
    for file in files or [Path(found.origin or "")]:
        digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()[:12]


_LOADED_FROM: dict[str, str] = {}  # the source that each name had when it was imported


def load(name: str, flag: str) -> Any:
    if _LOADED_FROM.setdefault(name, digest := source_digest(name, flag)) != digest:
        raise InputError(f"{flag} {name}: its source changed after it was loaded; restart Python")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module, _, attribute = name.partition(":")
    try:
        return getattr(importlib.import_module(module), attribute)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"{flag} {name}: {type(error).__name__}: {error}") from None
