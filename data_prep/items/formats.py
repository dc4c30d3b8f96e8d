"""The readers of BLiMP, Gulordava et al.'s table, spreadsheets of pairs, and typed sentences."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from data_prep.agreement.cases import UNKNOWN
from data_prep.agreement.inflection import number_of
from data_prep.agreement.store import NUMBERS
from data_prep.errors import InputError
from data_prep.items.item import Item, Text, checked, minimal_pair

Lines = Iterable[tuple[int, str]]
PAIR_COLUMNS = (
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
    ("correct", "incorrect"),
    ("correct", "wrong"),
)
GULORDAVA_COLUMNS = ("prefix", "form", "class", "correct_number", "n_attr", "type")
_GROUP_COLUMNS = ("group", "condition", "uid")
_CHOICE = re.compile(r"\[([^][/|]*)[/|]([^][/|]*)\]")


def read_blimp(lines: Lines, file: str, name: str) -> Iterator[Item]:
    for number, line in lines:
        if not line.strip():
            continue
        place = f"{file}:{number}"
        try:
            row = {key.lower(): value for key, value in json.loads(line).items()}
            good, bad = row["sentence_good"].strip(), row["sentence_bad"].strip()
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise InputError(
                f"{place}: expected one JSON object with the texts sentence_good and sentence_bad"
            ) from None
        group = str(row.get("uid", name))
        is_agreement = row.get("linguistics_term") == "subject_verb_agreement"
        item = minimal_pair(place, group, good, bad, is_agreement)
        if "linguistics_term" in row and not is_agreement:
            item = item._replace(verb=None, label="")
        yield _with_two_subjects(item, row) if is_agreement and "two_prefix_word" in row else item


def _with_two_subjects(item: Item, row: dict[str, Any]) -> Item:
    verb, rival = (
        len(Text.typed(str(row.get(f"two_prefix_prefix_{side}", ""))).words)
        for side in ("good", "bad")
    )
    if not (0 < verb < len(item.good.words) and rival):
        return item._replace(verb=None, label="")
    return item._replace(
        verb=verb, rival_verb=rival, label=number_of(item.good.words[verb].lower())
    )


def header_of(line: str) -> tuple[str, list[str]] | None:
    """Its separator and its names, if this line heads a table of pairs or Gulordava et al.'s."""
    for separator in "\t,;|":
        names = [re.sub(r"[ -]+", "_", n.strip(" \"'").lower()) for n in line.split(separator)]
        if any(set(wanted) <= set(names) for wanted in (*PAIR_COLUMNS, GULORDAVA_COLUMNS)):
            return separator, names
    return None


def _rows(lines: Lines, file: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and cells. Lines above the header are a title."""
    separator, names = "", list[str]()
    for number, line in lines:
        place = f"{file}:{number}"
        if found := header_of(line):
            separator, names = found
        elif names and line.strip(' \t,;|"'):
            cells = _cells(line, separator, place)
            if any(cells[len(names) :]):
                raise InputError(
                    f"{place}: expected {len(names)} columns, found {len(cells)}; "
                    f"put a sentence that holds {separator!r} in quotes"
                )
            yield place, dict(zip(names, cells + [""] * len(names), strict=False))


def _cells(line: str, separator: str, place: str) -> list[str]:
    try:
        reader = csv.reader(
            [line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True
        )
        cells = next(reader)
    except csv.Error as error:
        if separator != "\t":
            raise InputError(f"{place}: {error}; a cell's quotes must close on its line") from None
        cells = line.split("\t")  # a lone quote is a word
    return [cell.strip() for cell in cells]


def _attractors(text: str, place: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,2}([.,]0+)?", text):
        raise InputError(f"{place}: expected a count of attractors, found {text[:40]!r}")
    return int(re.split("[.,]", text)[0]) if text else UNKNOWN


def read_table(lines: Lines, file: str, name: str) -> Iterator[Item]:
    forms: dict[Sequence[str], dict[str, tuple[str, dict[str, str]]]] = {}
    for place, row in _rows(lines, file):
        if columns := next((pair for pair in PAIR_COLUMNS if set(pair) <= row.keys()), None):
            group = next((row[column] for column in _GROUP_COLUMNS if row.get(column)), name)
            item = minimal_pair(place, group, row[columns[0]], row[columns[1]])
            yield item._replace(attractors=_attractors(row.get("attractors", ""), place))
            continue
        key = tuple(row.get(column, "") for column in ("pattern", "constr_id", "sent_id", "prefix"))
        pair, kind = forms.setdefault(key, {}), row["class"].lower()
        if kind not in ("correct", "wrong") or kind in pair:
            raise InputError(f"{place}: expected one row of class correct and one of class wrong")
        pair[kind] = place, row
        if len(pair) == 2:
            yield _gulordava_item(*forms.pop(key)["correct"], pair["wrong"][1]["form"])
    for pair in forms.values():
        raise InputError(f"{next(iter(pair.values()))[0]}: no row gives this prefix's other form")


def _gulordava_item(place: str, row: dict[str, str], wrong: str) -> Item:
    prefix, attractors = row["prefix"].split(), _attractors(row["n_attr"], place)
    if not (prefix and row["form"] and wrong):
        raise InputError(f"{place}: expected a prefix, and a form in both of its rows")
    good, bad = (Text.of([*prefix, form]) for form in (row["form"], wrong))
    label = row["correct_number"].lower()[:4]
    if label not in NUMBERS:
        raise InputError(f"{place}: expected sing or plur, found {row['correct_number'][:40]!r}")
    return checked(
        Item(place, row["type"].lower(), good, bad, len(prefix), label, None, attractors)
    )


def read_typed(lines: Lines, file: str, name: str) -> Iterator[Item]:
    """A sentence to a line. In "the keys [are/is] here", the first form is the right one."""
    for number, line in lines:
        place, choices = f"{file}:{number}", _CHOICE.findall(line)
        if "\t" in line.strip():
            raise InputError(f"{place}: this looks like a table, so head its columns good and bad")
        if choices:
            good, bad = (_CHOICE.sub(side, line) for side in (r"\1", r"\2"))
            yield minimal_pair(place, name, good, bad)
        elif line.strip():
            text = Text.typed(line)
            yield checked(Item(place, name, text, verb=len(text.words)))
