"""A researcher's own items: a sentence in each row, whole or with a column for each region."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from data_prep.items.item import Item, Text, checked
from data_prep.items.source import Source, column_name

_REGION = re.compile(r"region\w*|r_?\d+")


def _regions(source: Source, names: Iterable[str]) -> list[str]:
    """In the order that the user named them, or else by their numbers, or the file's order."""
    if source.regions:
        chosen = list(map(column_name, source.regions))
        return chosen if set(chosen) <= set(names) else []
    found = [name for name in names if _REGION.fullmatch(name)]
    numbers = {name: re.findall(r"\d+", name) for name in found}
    if all(numbers.values()):
        found.sort(key=lambda name: int(numbers[name][0]))
    return found if len(found) > 1 else []


def _heads_it(source: Source, names: set[str]) -> bool:
    return bool(_regions(source, names)) or ("sentence" in names and not source.regions)


def recognises(source: Source) -> bool:
    return source.has_header(partial(_heads_it, source))


def read(source: Source) -> Iterator[Item]:
    for row in source.rows(partial(_heads_it, source)):
        condition = row.cells.get("condition") or row.cells.get("cond") or ""
        if regions := _regions(source, row.cells):
            text = Text.in_regions({row.headings[k]: row.cells[k] for k in regions}, condition)
        else:
            text = Text.typed(row.cells["sentence"])._replace(condition=condition)
        columns = row.others(*regions, "sentence", "condition")
        item = Item(row.place, source.name, text, verb=len(text.words), columns=columns)
        yield checked(item._replace(conditions=[text]))
