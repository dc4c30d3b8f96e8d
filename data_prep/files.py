"""Finding and reading input files, and writing output whole or not at all."""

import bz2
import gzip
import hashlib
import lzma
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from data_prep.errors import InputError

MAX_LINE = 1_000_000  # characters
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def find_files(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Each named file, and each file under a named folder that has one of the suffixes."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        files = _files_under(path, suffixes) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: holds no {' or '.join(suffixes)} file, plain or compressed")
        for file in files:
            if not file.is_file():
                raise InputError(f"{file}: not a regular file; save a pipe's output to one first")
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    endings = tuple(suffix + packed for suffix in suffixes for packed in ("", *_OPENERS))
    return sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().endswith(endings)
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_pieces(path: Path, encoding: str) -> Iterator[str]:
    """A file's text, about a million characters of whole lines at a time."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    line = 1
    try:
        # Bad bytes come through as lone surrogates, so that their line can be named.
        with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
            while text := file.read(MAX_LINE) + file.readline(MAX_LINE):
                text.encode()
                line += text.count("\n", 0, -1)
                if len(text) - text.rfind("\n", 0, -1) > MAX_LINE + 2:
                    raise InputError(f"{path}:{line}: a line is over {MAX_LINE:,} characters")
                line += 1
                yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeEncodeError):
            line += error.object.count("\n", 0, error.start)
        raise InputError(
            f"{path}:{line}: not {encoding} text; "
            "name the file's encoding with --encoding (latin-1, cp1252, utf-16, ...)"
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read, or is a damaged archive ({error})") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` only once it is written whole."""
    temporary = path.with_name(f".partial-{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
