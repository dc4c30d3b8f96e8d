"""A prepared corpus's cases as test items, each ending at its verb."""

from collections.abc import Iterator

import numpy as np

from data_prep.agreement.cases import UNKNOWN
from data_prep.agreement.inflection import plural_form, singular_form
from data_prep.agreement.splits import is_test, thin
from data_prep.agreement.store import Store
from data_prep.errors import InputError
from data_prep.items.item import Item, Text

MAX_ITEMS = 1_000_000


def choose_cases(store: Store, test_only: bool, per_count: int) -> np.ndarray:
    """With `per_count`, the first so many of each count of attractors, in hash order."""
    hashes = store.case_hashes()
    chosen = is_test(hashes) if test_only else np.ones(len(hashes), bool)
    rows = np.flatnonzero(chosen)
    if per_count:
        counts = store.cases["attractors"]
        parts = [thin(hashes, chosen & (counts == k), per_count) for k in np.unique(counts)]
        rows = np.sort(np.hstack(parts))
    if len(rows) > MAX_ITEMS:
        name = store.summary["name"]
        raise InputError(f"{name}: over {MAX_ITEMS:,} cases; take fewer with --per-count")
    return rows


def corpus_items(store: Store, rows: np.ndarray, pairs: bool) -> Iterator[Item]:
    name = store.summary["name"]
    for row, case, label in zip(rows, store.cases[rows], store.labels[rows], strict=True):
        verb, attractors = int(case["verb"]), int(case["attractors"])
        words, tags = (part[: verb + 1] for part in store.sentence(case["sentence"]))
        if attractors == UNKNOWN:  # a numpred file has tags for its rare words only, and no verb
            words[verb] = "are" if case["plural"] else "is"
            tags = [word if word.isupper() else "" for word in words]
        bad = None
        if pairs and not store.features:
            other, end = (singular_form, "Z") if case["plural"] else (plural_form, "P")
            bad = Text.of([*words[:verb], other(words[verb])], [*tags[:verb], tags[verb][:2] + end])
        good, value = Text.of(words, tags), store.values[label]
        yield Item(f"{name}: case {row}", name, good, bad, verb, value, None, attractors)
