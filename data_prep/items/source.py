"""One file of test items, as every format's reader gets it."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from data_prep.agreement.cases import UNKNOWN
from data_prep.cli import note
from data_prep.errors import InputError
from data_prep.files import first_lines, numbered_lines, plain_suffix, text_pieces
from data_prep.items.item import Lines

_MISSING = ("", "na", "nan", "n/a", "null", "none")  # as R and pandas write an empty cell
_SENTENCE_LIKE = re.compile(r"\[[^]]*[/|][^]]*\]|\w[.!?]\s*$")


def column_name(cell: str) -> str:
    return re.sub(r"[ .-]+", "_", cell.strip(" \"'").lower())


class Row(NamedTuple):
    place: str
    cells: dict[str, str]  # by `column_name`
    headings: dict[str, str]  # each name as the file spells it
    separator: str

    def others(self, *used: str) -> dict[str, str]:
        """The cells that a format does not read, under their own headings."""
        return {self.headings[k]: v for k, v in self.cells.items() if k and k not in used}

    def count(self, name: str) -> int:
        if (text := self.cells.get(name, "")).lower() in _MISSING:
            return UNKNOWN
        if not re.fullmatch(r"[0-9]{1,9}([.,]0{1,2})?", text):
            raise InputError(f"{self.place}: expected a count under {name}, found {text[:40]!r}")
        return int(re.split("[.,]", text)[0])


@dataclass
class Source:
    path: Path
    encoding: str = "utf-8"
    regions: Sequence[str] = ()  # columns that the user named

    @property
    def name(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path)

    def lines(self) -> Lines:
        if self.suffix == ".xlsx":
            return enumerate(self._sheet, 1)
        return numbered_lines(text_pieces(self.path, self.encoding))

    @cached_property
    def start(self) -> list[str]:
        """Its first lines that hold anything."""
        is_sheet = self.suffix == ".xlsx"
        lines = self._sheet[:300] if is_sheet else first_lines(self.path, self.encoding)
        return [line for line in lines if line.strip(" \t,;")]

    @cached_property
    def _sheet(self) -> list[str]:
        """As tab-separated lines."""
        import openpyxl

        try:
            book = openpyxl.load_workbook(self.path, data_only=True)
            sheets = {one.title: list(one.values) for one in book.worksheets}
        except Exception as error:  # a damaged workbook fails in many ways
            raise InputError(f"{self.path}: not a workbook that can be read ({error})") from None
        first, *others = [title for title, rows in sheets.items() if rows] or [""]
        if others:
            note(f"{self.path}: only the sheet {first} is read, not {', '.join(others)}")

        def quoted(cell: object) -> str:
            text = "" if cell is None else " ".join(str(cell).split())
            return '"{}"'.format(text.replace('"', '""')) if '"' in text else text

        return ["\t".join(map(quoted, row)) for row in sheets.get(first, ())]

    def has_header(self, wanted: Callable[[set[str]], object]) -> bool:
        return any(_header(line, wanted) for line in self.start)

    def rows(self, wanted: Callable[[set[str]], object]) -> Iterator[Row]:
        """Lines above the header are a title."""
        header = None
        for number, line in self.lines():
            place = f"{self.path}:{number}"
            if found := _header(line, wanted):
                header = found
                names = [name for name in map(column_name, header[1]) if name]
                if twice := next((name for name in names if names.count(name) > 1), None):
                    raise InputError(f"{place}: two columns are named {twice}")
            elif header and line.strip(' \t,;|"'):
                yield _row(place, line, *header)


def _header(line: str, wanted: Callable[[set[str]], object]) -> tuple[str, list[str]] | None:
    """Its separator and headings. "All films, good, bad, or dull, end." is a sentence."""
    for separator in "" if _SENTENCE_LIKE.search(line) else "\t,;|":
        reader = csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
        headings = [cell.strip() for cell in next(reader, [])]
        is_cut_here = separator in line or not re.search("[\t,;|]", line)
        if is_cut_here and wanted(set(map(column_name, headings))):
            return separator, headings
    return None


def _row(place: str, line: str, separator: str, headings: list[str]) -> Row:
    try:
        reader = csv.reader(
            [line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True
        )
        cells = next(reader)
    except csv.Error as error:
        if separator != "\t":
            raise InputError(f"{place}: {error}; a cell's quotes must close on its line") from None
        cells = line.split("\t")  # a lone quote is a word
    cells, names = [cell.strip() for cell in cells], list(map(column_name, headings))
    last_named = max(index for index, name in enumerate(names) if name)
    if any(cells[last_named + 1 :]):
        raise InputError(
            f"{place}: expected {last_named + 1} columns, found {len(cells)}; "
            f"put a sentence that holds {separator!r} in quotes"
        )
    filled = dict(zip(names, cells + [""] * len(names), strict=False))
    return Row(place, filled, dict(zip(names, headings, strict=True)), separator)
