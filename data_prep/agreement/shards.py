"""Streaming sentences to disk, a shard for each file, and joining the shards into a store."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from data_prep.agreement.blocks import Block, Pair
from data_prep.agreement.splits import is_test
from data_prep.agreement.store import ARRAYS
from data_prep.errors import InputError

STAND_IN_TAGS = ("NN", "VBP", "VBZ")  # for words never seen, so every corpus needs ids for them
MAX_TAGS = 65_535


class Tally:
    """Counts that add up over shards."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self.attractors: Counter[int] = Counter()
        self.pairs: Counter[Pair] = Counter()
        self.outside_test: Counter[str] = Counter()

    def add(self, other: "Tally") -> None:
        for name, counts in vars(self).items():
            counts.update(getattr(other, name))


def write_shard(blocks: Iterable[Block], path: Path) -> Tally:
    """Tokens are stored as the shard's own ids of (word, tag) pairs."""
    tally = Tally()
    pair_ids: dict[Pair, int] = defaultdict(count().__next__)
    counts = np.zeros((2, 0), np.int64)
    with path.open("wb") as file:
        for pairs, tokens, lengths, hashes, cases, totals in blocks:
            tally.totals.update(totals)
            if not len(lengths):
                continue
            ids = np.fromiter(map(pair_ids.__getitem__, pairs), np.uint32, len(pairs))
            for array in (ids[tokens], lengths, hashes, cases):
                np.save(file, array)
            if len(pair_ids) > counts.shape[1]:
                counts = np.pad(counts, ((0, 0), (0, len(pair_ids))))
            outside_test = tokens[np.repeat(~is_test(hashes), lengths)]
            for running, counted in zip(counts, (tokens, outside_test), strict=True):
                np.add.at(running, ids, np.bincount(counted, minlength=len(pairs)))
            tally.attractors.update(cases["attractors"].tolist())
            tally.totals.update(sentences=len(lengths), words=len(tokens), cases=len(cases))
            tally.totals.update(plural=int(cases["plural"].sum()))
    path.with_suffix(".json").write_text(json.dumps(list(pair_ids)))
    for pair, anywhere, outside in zip(pair_ids, *counts[:, : len(pair_ids)].tolist(), strict=True):
        tally.pairs[pair] = anywhere
        tally.outside_test[pair[0]] += outside
    return tally


def join_shards(shards: Sequence[Path], tally: Tally, folder: Path) -> dict[str, Any]:
    """Write a store's arrays, deleting each shard once it is copied. Returns their description."""
    words = sorted(tally.outside_test, key=lambda word: (-tally.outside_test[word], word))
    tags = sorted({tag for _, tag in tally.pairs}.union(STAND_IN_TAGS))
    if len(tags) > MAX_TAGS:
        raise InputError(f"the corpus has over {MAX_TAGS:,} tags; are its columns in order?")
    word_ids = {word: index for index, word in enumerate(words)}
    tag_ids = {tag: index for index, tag in enumerate(tags)}
    rarest_first = sorted(tally.pairs, key=lambda pair: (tally.pairs[pair], pair[1]))
    commonest = dict(rarest_first)
    (folder / "words.json").write_text(json.dumps(words))
    lengths: Counter[str] = Counter()
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ARRAYS}

        def append(name: str, values: Any) -> None:
            files[name].write(np.asarray(values, ARRAYS[name]).tobytes())
            lengths[name] += len(values)

        append("commonest_tags", [tag_ids[commonest[word]] for word in words])
        append("offsets", [0])
        for shard in shards:
            pairs = json.loads(shard.with_suffix(".json").read_bytes())
            ids = np.array([(word_ids[word], tag_ids[tag]) for word, tag in pairs])
            with shard.open("rb") as file:
                for tokens, sizes, hashes, cases in _blocks(file, shard.stat().st_size):
                    cases["sentence"] += lengths["hashes"]
                    append("cases", cases)
                    append("offsets", lengths["word_ids"] + np.cumsum(sizes))
                    append("hashes", hashes)
                    append("word_ids", ids[tokens, 0])
                    append("tag_ids", ids[tokens, 1])
            shard.unlink()
            shard.with_suffix(".json").unlink()
    distinct = sum(times > 0 for times in tally.outside_test.values())
    return {"tags": tags, "distinct_words_outside_test": distinct, "lengths": lengths}


def _blocks(file: BinaryIO, size: int) -> Iterator[list[np.ndarray]]:
    while file.tell() < size:
        yield [np.load(file) for _ in range(4)]
