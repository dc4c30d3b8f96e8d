"""The CoNLL-U reader. CoNLL-X has the same ten columns, so it reads that too."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from data_prep.agreement.cases import Sentence

COLUMNS = 10
MAX_ROWS = 10_000  # words in one sentence
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a range such as 3-4, or an empty node such as 8.1
_IDS = [str(number) for number in range(1, MAX_ROWS + 1)] + [None]
_HEADS = {str(number): number for number in range(MAX_ROWS + 1)}


class Malformed(NamedTuple):
    """Stands in for a sentence that could not be read."""

    line: int
    problem: str


def read_conllu(lines: Iterable[tuple[int, str]]) -> Iterator[Sentence | Malformed]:
    """A sentence starts where word ids restart, so missing or extra blank lines change nothing."""
    rows: list[list[str]] = []
    numbers: list[int] = []
    fault: Malformed | None = None
    after_gap = False
    for number, line in lines:
        fields = line.split("\t")
        if fields[0] != _IDS[len(rows)] or len(fields) != COLUMNS or fault:
            line = line.lstrip("\ufeff").strip()  # `cat` leaves byte order marks mid-file
            fields = [field.strip() for field in line.split("\t")]
            if not line or line.startswith(("#", '"#')):
                after_gap = True
                continue
            if _NOT_A_WORD.fullmatch(fields[0]):
                continue
            continues = fields[0] == _IDS[len(rows)] and not fault
            if (fields[0] == "1" or (after_gap and not continues)) and (rows or fault):
                if not fault:
                    yield _sentence(rows, numbers)
                rows, numbers, fault = [], [], None
            if not fault and (problem := _problem(fields, len(rows))):
                fault = Malformed(number, problem)
                yield fault
        after_gap = False
        if not fault:
            rows.append(fields)
            numbers.append(number)
    if rows and not fault:
        yield _sentence(rows, numbers)


def _problem(fields: list[str], words_before: int) -> str | None:
    start = "\t".join(fields)[:40]
    if start.lower().startswith(("<!doctype", "<html")):
        return "this is a web page, not a corpus; a download may have failed"
    if len(fields) != COLUMNS:
        return f"expected {COLUMNS} columns separated by tabs, found {len(fields)} in {start!r}"
    if words_before == MAX_ROWS:
        return f"a sentence is over {MAX_ROWS:,} words"
    if fields[0] != _IDS[words_before]:
        return f"expected word id {words_before + 1}, found {fields[0][:40]!r}"
    return None


def _sentence(rows: list[list[str]], numbers: list[int]) -> Sentence | Malformed:
    _, forms, _, _, tags, _, heads, labels, _, _ = zip(*rows, strict=True)
    positions = [_HEADS.get(head, MAX_ROWS + 1) for head in heads]
    if max(positions) > len(rows):
        if set(heads) == {"_"}:
            return Malformed(numbers[0], "every head is '_': the text is not dependency-parsed")
        row = next(row for row, head in enumerate(positions) if head > len(rows))
        problem = f"expected a head from 0 to {len(rows)}, found {heads[row][:40]!r}"
        return Malformed(numbers[row], problem)
    return Sentence(
        "\t".join(forms).lower().split("\t"),
        "\t".join(tags).upper().split("\t"),
        positions,
        "\t".join(labels).lower().split("\t"),
    )
