"""Telling a file of test items from a corpus, and reading it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from data_prep.agreement.reading import recognise
from data_prep.errors import InputError
from data_prep.files import first_lines, numbered_lines, plain_suffix, text_pieces
from data_prep.items import formats
from data_prep.items.item import Item

Reader = Callable[[formats.Lines, str, str], Iterator[Item]]


def in_place_of(path: Path) -> Path:
    """Gulordava et al.'s .tab holds all that its three companions do."""
    table = path.with_suffix(".tab")
    return table if path.suffix in (".text", ".eval", ".gold") and table.exists() else path


def reader_of(path: Path, encoding: str) -> Reader | None:
    """None for a corpus, or a file in no known format."""
    lines = [line for line in first_lines(path, encoding) if line.strip()]
    if plain_suffix(path) == ".jsonl" or (lines and lines[0].lstrip().startswith('{"')):
        return formats.read_blimp
    if recognise(path, encoding):
        return None
    if any(map(formats.header_of, lines)):
        return formats.read_table
    return formats.read_typed if plain_suffix(path) == ".txt" else None


def is_test_set(path: Path, encoding: str) -> bool:
    """For a file met in a folder, where a .txt is as likely to be a licence."""
    reader = reader_of(path, encoding)
    return reader is not formats.read_typed if reader else bool(recognise(path, encoding))


def read_items(path: Path, encoding: str) -> list[Item] | None:
    """None if it is a corpus."""
    if plain_suffix(path) in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save this spreadsheet as CSV first")
    lines = numbered_lines(text_pieces(path, encoding))
    if reader := reader_of(path, encoding):
        if items := list(reader(lines, str(path), path.name.partition(".")[0])):
            return items
        raise InputError(f"{path}: holds no sentence")
    if recognise(path, encoding):
        return None
    start = next(lines, (1, ""))[1][:40]  # names a wrong encoding, if that is why
    raise InputError(
        f"{path}:1: expected a corpus, BLiMP, Gulordava et al.'s .tab, a table with the columns "
        f"good and bad, or sentences in a .txt; found {start!r}"
    )
