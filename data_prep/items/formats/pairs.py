"""A table with a good sentence and a bad one in each row."""

from collections.abc import Iterator

from data_prep.cli import note
from data_prep.errors import InputError
from data_prep.items.item import Item, minimal_pair
from data_prep.items.source import Row, Source

COLUMNS = (
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
    ("correct", "incorrect"),
    ("correct", "wrong"),
)
_GROUP_COLUMNS = ("group", "condition", "uid")
_MOST_ATTRACTORS = 99


def _columns(names: set[str]) -> tuple[str, ...]:
    return next((pair for pair in COLUMNS if set(pair) <= names), ())


def recognises(source: Source) -> bool:
    return source.has_header(_columns)


def read(source: Source) -> Iterator[Item]:
    for row in source.rows(_columns):
        good, bad = _columns(set(row.cells))
        group = next(filter(None, map(row.cells.get, _GROUP_COLUMNS)), source.name)
        item = minimal_pair(row.place, group, row.cells[good], row.cells[bad])
        if (attractors := row.count("attractors")) > _MOST_ATTRACTORS:
            raise InputError(f"{row.place}: expected a count of attractors, found {attractors}")
        _check_alike(item, row)
        yield item._replace(attractors=attractors, columns=row.others(good, bad, "attractors"))


def _check_alike(item: Item, row: Row) -> None:
    """A comma outside quotes cuts a sentence in two, and its halves pass for a pair."""
    good, bad = ({word.lower() for word in side.words} for side in item.texts)
    if good & bad or len(good) == len(bad) == 1:
        return
    problem = f"{row.place}: the two sides share no word"
    if row.separator != "\t" and sum(map(bool, row.cells.values())) > 2:
        raise InputError(f"{problem}; put a sentence that holds {row.separator!r} in quotes")
    note(f"warning: {problem}")
