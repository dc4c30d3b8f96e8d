"""Running a model over many sequences: in batches within memory, and common beginnings once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from data_prep.cli import note
from replication.score.scorer import Ids

Row = TypeVar("Row")


def _is_out_of_memory(error: Exception) -> bool:
    """Recognise running out of memory, which each library and device reports differently."""
    text = f"{type(error).__name__} {error}".lower().replace(" ", "")
    signs = ("memoryerror", "outofmemory", "resourceexhausted", "allocatememory")
    return any(sign in text for sign in signs)


def in_batches(
    rows: Iterable[Row],
    length: Callable[[Row], int],
    tokens: int,
    run: Callable[[Sequence[Row]], Iterable[Any]],
) -> Iterator[tuple[Row, Any]]:
    """Run rows in batches of one length, and yield each row with its result."""
    ordered = sorted(rows, key=length, reverse=True)  # a shortage of memory then shows at once
    with tqdm(desc="scoring", total=sum(map(length, ordered)), leave=False, delay=2) as bar:
        for size, group in groupby(ordered, length):
            alike, done = list(group), 0
            while done < len(alike):
                batch = alike[done : done + max(tokens // size, 1)]
                try:
                    results = list(run(batch))
                except Exception as error:
                    if not _is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise MemoryError from None
                    tokens = len(batch) // 2 * size
                    note(f"Memory ran out, so batches are halved to {tokens:,} tokens.")
                    continue
                yield from zip(batch, results, strict=True)
                done += len(batch)
                bar.update(len(batch) * size)


TREE_TOKENS = 128  # attention over more would cost what sharing saves


class Logs(NamedTuple):
    """What a left-to-right model made of one sequence of n ids, in nats."""

    tokens: np.ndarray  # [n - 1], the log-probability of each id after the first
    classes: np.ndarray  # [n, 2], after each id, that of each of `token_classes`
    entropy: np.ndarray  # [n], after each id; may be NaN unless it was asked for

    def before_each(self, count: int) -> "Logs":
        """Align with a text's `count` tokens. With no start symbol, nothing predicts the first."""
        if len(self.tokens) == count:
            return self
        return Logs(*(np.insert(own, 0, np.nan, axis=0) for own in self))


class Tree:
    """A prefix tree of sorted sequences, in which a common beginning is held once."""

    def __init__(self) -> None:
        self.ids: list[int] = []  # each node's last
        self.parents: list[int] = []  # -1 for a root
        self.depths: list[int] = []
        self.paths: dict[Ids, list[int]] = {}

    def shared_path(self, ids: Ids) -> list[int]:
        """Return the nodes that it already has for the beginning of a sequence that sorts last."""
        last, path = next(reversed(self.paths.items()), ((), []))
        pairs = enumerate(zip(ids, last, strict=False))
        return path[: next((at for at, (a, b) in pairs if a != b), min(len(ids), len(last)))]

    def add(self, ids: Ids, shared: list[int]) -> None:
        self.paths[ids] = path = [
            *shared,
            *range(len(self.ids), len(self.ids) + len(ids) - len(shared)),
        ]
        self.ids += ids[len(shared) :]
        self.parents += [-1, *path][len(shared) : -1]
        self.depths += range(len(shared), len(ids))

    def logs(self, own: np.ndarray, classes: np.ndarray, entropy: np.ndarray) -> dict[Ids, Logs]:
        """Turn each node's log-probability, and what follows it, into each sequence's `Logs`."""
        paths = ((ids, np.array(path)) for ids, path in self.paths.items())
        return {ids: Logs(own[path[1:]], classes[path], entropy[path]) for ids, path in paths}


def trees(sequences: Iterable[Ids], size: int) -> Iterator[Tree]:
    """Deal sequences into trees of at most so many nodes. A longer one has a tree to itself."""
    tree = Tree()
    for ids in sorted(set(sequences)):
        shared = tree.shared_path(ids)
        if tree.paths and len(tree.ids) + len(ids) - len(shared) > size:
            yield tree
            tree, shared = Tree(), []
        tree.add(ids, shared)
    yield tree


def visible(batch: Sequence[Tree], width: int) -> np.ndarray:
    """Return attention masks [trees, width, width], where a node sees itself and its ancestors."""
    sees = np.tile(np.eye(width, dtype=bool), (len(batch), 1, 1))
    for row, tree in enumerate(batch):
        for path in tree.paths.values():
            sees[row][np.ix_(path, path)] = np.tri(len(path), dtype=bool)
    return sees
