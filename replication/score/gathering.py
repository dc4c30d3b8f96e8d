"""From a user's files to the items that one model is given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_prep.agreement.prepare import prepare
from data_prep.agreement.readers.tfds_treebank import TFDS, as_file
from data_prep.agreement.splits import is_test
from data_prep.agreement.store import Store
from data_prep.cli import count
from data_prep.files import codec, find_files
from data_prep.items.corpus import choose_cases, corpus_items
from data_prep.items.formats.typed import read_lines
from data_prep.items.item import Item
from data_prep.items.natural import written_sentences
from data_prep.items.reading import in_place_of, is_test_set, read_items
from replication.runs.settings import truth
from replication.score.scorer import LanguageModel, Scorer


@dataclass(frozen=True)
class ItemOptions:
    encoding: str = "utf-8"
    regions: Sequence[str] = ()
    sample: int = 0  # items from each group; 0 is all
    skip_bad: bool = False
    test_only: bool = False
    per_count: int = 0
    include_seen: bool = False

    def __post_init__(self) -> None:
        """From Python they may come as text, and "false" must not count as true."""
        for name in ("skip_bad", "test_only", "include_seen"):
            object.__setattr__(self, name, truth(str(getattr(self, name)), name))
        for name in ("sample", "per_count"):
            object.__setattr__(self, name, count(str(getattr(self, name))))


@dataclass
class Inputs:
    """The items of every file that is no corpus, and all the others as one corpus."""

    items: list[Item] = field(default_factory=list)
    corpus: list[str] = field(default_factory=list)
    corpus_files: list[Path] = field(default_factory=list)


class Chosen(NamedTuple):
    items: list[Item]
    seen: int
    left_out: int  # of those
    store: Store | None = None
    rows: Any = None  # of its cases


def read_inputs(
    files: Sequence[str], texts: Sequence[str], options: ItemOptions, out: Path
) -> Inputs:
    inputs = Inputs(list(read_lines(enumerate(texts, 1), "--text", "typed")))
    encoding, read = codec(options.encoding), dict[Path, list[Item] | None]()
    for name in files:
        if name.startswith(TFDS):
            inputs.corpus.append(name)
            inputs.corpus_files.append(as_file(name.removeprefix(TFDS), out))
            continue
        wanted = partial(is_test_set, encoding=encoding, regions=options.regions)
        found = find_files([in_place_of(Path(name))], wanted, "test")
        new = [file for file in found if file.resolve() not in read]
        read |= {file.resolve(): read_items(file, encoding, options.regions) for file in new}
        parsed = [file for file in new if read[file.resolve()] is None]
        inputs.corpus += [name] if len(parsed) == len(found) else list(map(str, parsed))
        inputs.corpus_files += parsed
    stems = [path.name.partition(".")[0] for path in read]
    for (path, items), stem in zip(read.items(), stems, strict=True):
        for item in items or ():  # CLAMS has files of one name for each language
            is_ambiguous = item.group == stem and stems.count(stem) > 1
            group = f"{path.parent.name}/{path.name}" if is_ambiguous else item.group
            inputs.items.append(item._replace(group=group))
    if options.sample:
        inputs.items = _sampled(inputs.items, options.sample)
    return inputs


def _sampled(items: list[Item], size: int) -> list[Item]:
    """Drawn at random, but the same for every model."""
    places = defaultdict(list)
    for place, item in enumerate(items):
        places[item.group].append(place)
    drawn = (np.random.default_rng(0).permutation(own)[:size] for own in places.values())
    return [items[place] for place in sorted(place for own in drawn for place in own)]


def choose(model: Scorer, inputs: Inputs, options: ItemOptions, out: Path) -> Chosen:
    """A sentence with nothing to get right is kept even if it was seen, and is counted."""
    was_seen = model.seen_texts([item.good for item in inputs.items])
    items = [
        item
        for item, seen in zip(inputs.items, was_seen, strict=True)
        if options.include_seen or not seen or not (item.bad or item.formulas)
    ]
    left_out = len(inputs.items) - len(items)
    if not inputs.corpus:
        return Chosen(items, int(was_seen.sum()), left_out)
    reader: Any = {"encoding": options.encoding, "skip_bad": options.skip_bad}
    store = prepare(inputs.corpus, out, feature=model.features, **reader)
    wanted = is_test(store.case_hashes()) if options.test_only else np.ones(len(store.cases), bool)
    seen = wanted & model.seen_cases(store)
    rows = choose_cases(
        store, wanted if options.include_seen else wanted & ~seen, options.per_count
    )
    written = None
    if model.is_pretrained:
        hashes = set(store.case_hashes()[rows].tolist())
        written = written_sentences(inputs.corpus_files, codec(options.encoding), hashes)
    pairs = isinstance(model, LanguageModel)
    items += corpus_items(store, rows, pairs, written, model.sees_later_words)
    in_corpus = seen[rows].sum() if options.include_seen else seen.sum()
    left_out += 0 if options.include_seen else int(in_corpus)
    return Chosen(items, int(was_seen.sum() + in_corpus), left_out, store, rows)
