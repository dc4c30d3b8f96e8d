"""What scoring needs of each next-token distribution, without keeping the distributions."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from data_prep.workers import core_count
from replication.loading.batches import Logs, Tree
from replication.score.scorer import Ids

if TYPE_CHECKING:
    from models.forward import Forward

_MOST_ROWS, _MOST_LOGITS = 192, 2**22  # in a block, of which each thread holds one
Indices = Sequence[int] | np.ndarray


class Softmax(NamedTuple):
    """Next-token distributions at some places, before they are normalised."""

    logits: np.ndarray  # [places, ids], less each place's highest
    # [places, 4]: their exponentials summed over each of `token_classes`, over all ids, and over
    # all ids times their logits, which only entropy needs.
    sums: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, classes: np.ndarray) -> "Softmax":
        logits = logits - logits.max(axis=1, keepdims=True)
        weights = np.exp(logits)
        factors = (*classes.T.copy(), np.ones(len(classes), np.float32), logits)
        return cls(logits, np.stack([np.vecdot(weights, own) for own in factors], axis=1))

    def summary(self, rows: Indices, ids: Indices) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the three arrays of `Logs`.

        The first has the log-probability of each of `ids` at its place in `rows`.
        """
        with np.errstate(divide="ignore"):  # a class may be empty
            classes, totals = np.log(self.sums[:, :2]), np.log(self.sums[:, 2])
        entropy = totals - self.sums[:, 3] / self.sums[:, 2]
        return self.logits[rows, ids] - totals[rows], classes - totals[:, None], entropy


def summarise_trees(
    forward: "Forward", trees: Iterable[Tree], classes: np.ndarray, with_kernels: bool
) -> Iterator[tuple[Ids, Logs]]:
    """Run a recurrent network over prefix trees, and yield each sequence with its `Logs`.

    `with_kernels` takes the fast path, which is only for a model that `is_lstm_chain`.
    """
    fast = None
    if with_kernels:
        from models.fast.tree import FastTreePass  # compiles them, the first time

        fast = FastTreePass(forward.model, forward.start_state, classes)
    size = min(_MOST_LOGITS // len(classes) + 1, _MOST_ROWS)

    def softmax(outputs: np.ndarray) -> Softmax:
        if fast:
            return Softmax(*fast.softmax_sums(outputs))
        return Softmax.of(forward.logits_from(outputs), classes)

    def of_tree(tree: Tree) -> dict[Ids, Logs]:
        ids, parents, depths = (
            np.array(own, np.int32) for own in (tree.ids, tree.parents, tree.depths)
        )
        outputs = (fast or forward).over_tree(ids, parents, depths)
        own, blocks = np.zeros(len(ids), np.float32), []
        for first in range(0, len(ids), size):
            children = np.flatnonzero((first <= parents) & (parents < first + size))
            block = softmax(outputs[first : first + size])
            own[children], *after = block.summary(parents[children] - first, ids[children])
            blocks.append(after)
        return tree.logs(own, *map(np.concatenate, zip(*blocks, strict=True)))

    with ThreadPoolExecutor(core_count()) as threads:
        for found in threads.map(of_tree, trees):
            yield from found.items()
