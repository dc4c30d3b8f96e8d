"""Telling a file of test items from a corpus, and reading it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from data_prep.agreement.reading import recognise
from data_prep.errors import InputError
from data_prep.items.formats import (
    blimp,
    clams,
    gulordava,
    pairs,
    responses,
    stimuli,
    syntaxgym,
    typed,
    zorro,
)
from data_prep.items.item import Item
from data_prep.items.source import Source


class Format(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Item]: ...


# The first that recognises a file reads it. `typed` takes any other .txt that is no corpus.
FORMATS: Sequence[Format] = (syntaxgym, blimp, gulordava, responses, pairs, clams, stimuli, zorro)


def in_place_of(path: Path) -> Path:
    """Gulordava et al.'s .tab holds all that its three companions do."""
    table = path.with_suffix(".tab")
    return table if path.suffix in (".text", ".eval", ".gold") and table.exists() else path


def _is_corpus(source: Source) -> bool:
    is_text = source.suffix not in (".xlsx", ".json", ".jsonl")
    return is_text and recognise(source.path, source.encoding) is not None


def _format_of(source: Source) -> Format | None:
    return next((known for known in FORMATS if known.recognises(source)), None)


def is_test_set(path: Path, encoding: str, regions: Sequence[str] = ()) -> bool:
    """For a file met in a folder, where a .txt is as likely to be a licence."""
    source = Source(path, encoding, regions)
    return not path.name.startswith("~$") and (_is_corpus(source) or bool(_format_of(source)))


def read_items(path: Path, encoding: str, regions: Sequence[str] = ()) -> list[Item] | None:
    """None if it is a corpus."""
    source = Source(path, encoding, regions)
    if source.suffix in (".xls", ".ods"):
        raise InputError(f"{path}: save this spreadsheet as CSV or .xlsx first")
    if _is_corpus(source):
        return None
    if found := _format_of(source) or (typed if typed.recognises(source) else None):
        if items := list(found.read(source)):
            return items
        raise InputError(f"{path}: holds no sentence")
    start = next(iter(source.lines()), (1, ""))[1][:40]  # names a wrong encoding, if that is why
    wanted = f"all the columns {', '.join(regions)}" if regions else "the columns good and bad"
    raise InputError(
        f"{path}:1: expected a corpus, a published suite, sentences in a .txt, or a table with "
        f"{wanted}, a column sentence, or columns that --regions names; found {start!r}"
    )
