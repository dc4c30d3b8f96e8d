"""BLiMP (Warstadt et al. 2020): a JSON object to a line."""

from collections.abc import Iterator, Mapping

from data_prep.agreement.inflection import number_of
from data_prep.items.item import Item, Text, minimal_pair, plain_pair
from data_prep.items.source import Source

PHENOMENON = "phenomenon"
_AS_IN_THE_PAPER = {"s-selection": "argument_structure"}  # it has 12 phenomena, and the files 13
_SIDES = ("sentence_good", "sentence_bad")


def recognises(source: Source) -> bool:
    names = source.table.headings.keys() if source.is_json or source.given else set[str]()
    is_overruled = source.hints.text_columns and source.hints.text_columns <= names
    return names >= {*_SIDES} and bool(names & {"uid", "linguistics_term"}) and not is_overruled


def read(source: Source) -> Iterator[Item]:
    sides = source.roles.named(_SIDES, "BLiMP's format")
    for row in source.table.rows:
        term, group = row.cells.get("linguistics_term"), row.cells.get("uid") or source.name
        is_agreement = term == "subject_verb_agreement"
        good, bad = map(row.text, sides)
        if term and not is_agreement:
            item = plain_pair(row.place, group, good, bad)
        else:
            item = minimal_pair(row.place, group, good, bad, is_agreement)
        if term:
            item = item._replace(columns={PHENOMENON: _AS_IN_THE_PAPER.get(term, term)})
        has_two_subjects = is_agreement and row.cells.get("two_prefix_word")
        yield _with_two_subjects(item, row.cells) if has_two_subjects else item


def _with_two_subjects(item: Item, row: Mapping[str, str]) -> Item:
    verb, rival = (
        len(Text.typed(row.get(f"two_prefix_prefix_{side}", "")).words) for side in ("good", "bad")
    )
    if not (0 < verb < len(item.good.words) and rival):
        return item._replace(verb=None, label="")
    return item._replace(
        verb=verb, rival_verb=rival, label=number_of(item.good.words[verb].lower())
    )
