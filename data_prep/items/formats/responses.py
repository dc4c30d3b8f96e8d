"""People's choices of a verb after a preamble, as in Linzen & Leonard (2018)."""

from collections.abc import Iterator

from data_prep.errors import InputError
from data_prep.items.item import Item, Text, checked
from data_prep.items.source import Row, Source

_COLUMNS = {"preamble", "subject", "trials", "correct"}
_NUMBERS = dict.fromkeys(("singular", "sing", "sg", "s"), "sing")
_NUMBERS |= dict.fromkeys(("plural", "plur", "pl", "p"), "plur")
_VERBS = {"sing": ("is", "are"), "plur": ("are", "is")}
_IN_FULL = {"sing": "singular", "plur": "plural"}


def recognises(source: Source) -> bool:
    return source.has_header(_COLUMNS.issubset)


def read(source: Source) -> Iterator[Item]:
    """A preamble is one item, however many rows have it."""
    rows: dict[tuple[str, str], list[Row]] = {}
    for row in source.rows(_COLUMNS.issubset):
        if not (label := _NUMBERS.get(row.cells["subject"].lower())):
            found = row.cells["subject"][:40]
            raise InputError(f"{row.place}: expected a subject singular or plural, found {found!r}")
        if not 0 <= row.count("correct") <= row.count("trials"):
            raise InputError(f"{row.place}: expected counts, with correct no higher than trials")
        rows.setdefault((row.cells["preamble"].rstrip(" .…"), label), []).append(row)
    for (preamble, label), own in rows.items():
        good, bad = (Text.typed(f"{preamble} {verb}") for verb in _VERBS[label])
        if len(good.words) < 2:
            raise InputError(f"{own[0].place}: the preamble is empty")
        item = Item(own[0].place, source.name, good, bad, len(good.words) - 1, label)
        yield checked(item._replace(responses=list(map(_response, own))))


def _response(row: Row) -> dict[str, str]:
    cells = {name: cell for name, cell in row.cells.items() if name and name != "preamble"}
    for name in cells.keys() & {"subject", "attractor"}:
        cells[name] = _IN_FULL.get(_NUMBERS.get(cells[name].lower(), ""), cells[name])
    return cells | {name: str(row.count(name)) for name in ("trials", "correct")}
