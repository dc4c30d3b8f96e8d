"""The CoNLL-U reader. CoNLL-X has the same ten columns, so it reads that too."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from data_prep.agreement.cases import Sentence

COLUMNS = 10
MAX_ROWS = 10_000  # words in one sentence
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a range such as 3-4, or an empty node such as 8.1
NUMBERS = {str(number): number for number in range(MAX_ROWS + 1)}
_QUOTED = re.compile(r'"((?:"")+|[^"]*[,;][^"]*)"')  # other words in quotes may be real


class Malformed(NamedTuple):
    """Stands in for a sentence that could not be read."""

    line: int
    problem: str


def cell(text: str) -> str:
    """Without the spaces and quotes that a spreadsheet adds. A lone quote is a word."""
    text = text.strip()
    quoted = text.startswith('"') and _QUOTED.fullmatch(text)
    return quoted[1].replace('""', '"') if quoted else text


def read_conllu(lines: Iterable[tuple[int, str]]) -> Iterator[Sentence | Malformed]:
    """A sentence starts where word ids restart, so missing or extra blank lines change nothing."""
    rows: dict[int, list[str]] = {}  # by line number
    broken = after_gap = False
    for number, line in lines:
        line = line.lstrip("\ufeff")  # `cat` leaves byte order marks in the middle of a file
        fields = [cell(field) for field in line.split("\t")]
        if not any(fields) or line.lstrip(' "').startswith("#"):
            after_gap = True
            continue
        if NOT_A_WORD.fullmatch(fields[0]):
            continue
        continues = not broken and NUMBERS.get(fields[0]) == len(rows) + 1
        if fields[0] == "1" or (after_gap and not continues):
            if rows and not broken:
                yield _sentence(rows)
            rows, broken = {}, False
        after_gap = False
        if not broken and (problem := _problem(fields, len(rows) + 1)):
            broken = True
            yield Malformed(number, problem)
        elif not broken:
            rows[number] = fields
    if rows and not broken:
        yield _sentence(rows)


def _problem(fields: list[str], expected_id: int) -> str | None:
    if len(fields) < COLUMNS or any(fields[COLUMNS:]):
        start = "\t".join(fields)[:40]
        if start.lower().startswith(("<!doctype", "<html")):
            return "this is a web page, not a corpus; a download may have failed"
        return f"expected {COLUMNS} columns separated by tabs, found {len(fields)} in {start!r}"
    if expected_id > MAX_ROWS:
        return f"a sentence is over {MAX_ROWS:,} words"
    if NUMBERS.get(fields[0]) != expected_id:
        return f"expected word id {expected_id}, found {fields[0][:40]!r}"
    return None


def _sentence(rows: dict[int, list[str]]) -> Sentence | Malformed:
    if all(fields[6] == "_" for fields in rows.values()):
        return Malformed(min(rows), "every head is '_': the text is not dependency-parsed")
    for number, fields in rows.items():
        if NUMBERS.get(fields[6], MAX_ROWS + 1) > len(rows):
            return Malformed(
                number, f"expected a head from 0 to {len(rows)}, found {fields[6][:40]!r}"
            )
    return Sentence(
        [fields[1].lower() for fields in rows.values()],
        [fields[4].upper() for fields in rows.values()],
        [NUMBERS[fields[6]] for fields in rows.values()],
        [fields[7].lower() for fields in rows.values()],
    )
