"""A table of text cells under one row of headings, whatever kind of file it came from."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from data_prep.corpora.cases import UNKNOWN
from data_prep.errors import InputError

MOST_TITLE_ROWS = 30
_MISSING = ("", "na", "nan", "n/a", "null", "none")  # as R and pandas write an empty cell
_NUMBER = re.compile(r"\+?\d{1,9}([.,]\d{1,20})?(e[+-]?\d{1,2})?", re.I | re.A)
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FAILED_FORMULA = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|NULL!|SPILL!)")

Cells = tuple[int, list[str]]  # a line's number, and what is on it
# How many of these names are known columns'. It is 0 unless they say where the text is.
KnownNames = Callable[[set[str]], int]


@lru_cache(1024)  # JSON repeats its keys in every record
def column_name(heading: str) -> str:
    """Normalise a heading, so that `Item number`, `item.number` and `ITEM_NUMBER` are one name."""
    return re.sub(r"[\s.-]+", "_", heading.strip().strip("\"'").casefold())


def whole_number(cell: str) -> int | None:
    """Parse 20, 20.0, 20,0 or 2.0E+01, or return None. 2.000 is 2 or 2000 by the country."""
    if not _NUMBER.fullmatch(cell) or _MAY_BE_THOUSANDS.fullmatch(cell):
        return None
    value = Decimal(cell.replace(",", "."))
    return int(value) if value == int(value) else None


def other_column(role: str) -> str:
    """Return the advice that ends an error about a cell in the column with this role."""
    return (
        f"If this column means something else, name the right one with --column {role}=NAME, "
        f"or none with --column {role}="
    )


class Row(NamedTuple):
    place: str
    cells: dict[str, str]  # by `column_name`

    def text(self, name: str) -> str:
        if _FAILED_FORMULA.fullmatch(cell := self.cells[name]):
            raise InputError(f"{self.place}: under {name} is {cell}, a spreadsheet's error")
        return cell

    def count_in(self, name: str, role: str) -> int:
        if (cell := self.cells.get(name, "")).lower() in _MISSING:
            return UNKNOWN
        if (number := whole_number(cell)) is None:
            raise InputError(
                f"{self.place}: expected a count under {name}, in plain digits; found "
                f"{cell[:40]!r}. {other_column(role)}"
            )
        return number


class Table(NamedTuple):
    place: str  # of its headings
    headings: dict[str, str]  # each column's name, and how the file spells it
    rows: Sequence[Row]
    separator: str = ""
    remarks: Sequence[str] = ()  # on what was left out

    def spelled(self, names: Iterable[str]) -> str:
        return ", ".join(self.headings[name] for name in names)

    def kept(self, row: Row, *used: str) -> dict[str, str]:
        """Return the cells that a format does not use up, under their own headings."""
        return {self.headings[name]: cell for name, cell in row.cells.items() if name not in used}

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}. The columns are {self.spelled(self.headings)}")


def filled(rows: Iterable[Cells]) -> Iterator[Cells]:
    for line, cells in rows:
        if any(cells := [cell.strip() for cell in cells]):
            yield line, cells


def width(row: Cells) -> int:
    return sum(map(bool, row[1]))


def find_header(rows: Iterable[Cells], known: KnownNames) -> Cells | None:
    """Find the first row that says where the text is. Only a title may be above it.

    One known name could be a cell of data, so such a row must be wider than those above.
    """
    widest, alone = 0, None
    for row in islice(filled(rows), MOST_TITLE_ROWS + 1):
        names = known(set(map(column_name, row[1])))
        if names > 1 or (names and width(row) > max(widest, 1)):
            return row
        if names and widest <= 1:
            alone = alone or row
        widest = max(widest, width(row))
    return alone


def table_under(file: str, header: Cells, rows: Iterable[Cells], separator: str = "") -> Table:
    line, headings = header
    names = list(map(column_name, headings))
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"{file}:{line}: two columns are named {twice}; rename one")
    body, above, repeats = [], 0, 0
    for number, cells in filled(rows):
        place = f"{file}:{number}"
        if number <= line:
            above += number < line
        elif _repeats_the_headings(place, cells, names):
            repeats += 1
        else:
            padded = zip(names, cells + [""] * len(names), strict=False)
            body.append(Row(place, {name: cell for name, cell in padded if name}))
    remarks = [f"what is above the headings on line {line} is left out"] * bool(above)
    remarks += ["rows that repeat the headings are left out"] * bool(repeats)
    spellings = {name: heading for name, heading in zip(names, headings, strict=True) if name}
    return Table(f"{file}:{line}", spellings, body, separator, remarks)


def _repeats_the_headings(place: str, cells: list[str], names: list[str]) -> bool:
    """Check whether a row repeats the headings, as where two files were put end to end."""
    own, named = list(map(column_name, cells)), set(names) - {""}
    in_place = sum(cell == name != "" for cell, name in zip(own, names, strict=False))
    if in_place == len(named):
        return True
    if 2 * in_place > max(len(named), 2) or (len(named) > 1 and named <= set(own)):
        raise InputError(f"{place}: this looks like a second row of headings; a table has one")
    return False
