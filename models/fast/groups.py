"""Running a batch as packed groups of like length, on several threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from models.batching import dealt_groups, length_groups
from models.fast.network import Network
from models.fast.packing import Packing
from models.fast.products import BFLOAT16, LARGE, LIBRARY

# A small model's group stays in the caches; a large one's must make each product worth its while.
SMALL_GROUP, LARGE_GROUP = 2560, 16384
MAX_LOGITS = 2**26
_ROWS_TO_HALVE = 256  # with fewer, each thread would wait for the weights to come from memory


class Groups:
    """Splits a batch into groups of rows, and spreads the work over threads.

    Threads share out a small model's groups, and a large model's products. If there are just two,
    each takes half of a large model's batch, since they then never wait for each other.
    """

    def __init__(self, network: Network, threads: int) -> None:
        large = network.is_large or network.products is BFLOAT16
        outputs = network.output.shape[1]
        self.tokens = min(LARGE_GROUP if large else SMALL_GROUP, MAX_LOGITS // outputs)
        is_encoder = not (network.layers or network.is_convolutional)
        if is_encoder:  # it makes new arrays, and large ones fault pages in
            self.tokens = min(self.tokens, SMALL_GROUP // 2)
        self.cut = length_groups
        self.library_threads = threads if large else 1
        self._pool = ThreadPoolExecutor(threads)
        self._map: Any = map if large or threads == 1 else self._pool.map
        self._halves = network.products is LARGE and threads == 2

    def map(
        self, work: Callable[[np.ndarray, Packing, np.ndarray], Any], words: np.ndarray
    ) -> Iterator[Any]:
        """Call `work` on each group of a batch.

        Results come in group order, so the number of threads changes no sum of a small model.
        """
        lengths, firsts = np.count_nonzero(words, axis=1), np.argmax(words != 0, axis=1)

        def run(rows: np.ndarray) -> Any:
            packing = Packing(lengths[rows])
            own = rows[packing.rows]
            return work(rows, packing, words[own, firsts[own] + packing.times])

        if self._halves and len(words) >= _ROWS_TO_HALVE:
            return _each(self._pool.map, 1, run, dealt_groups(lengths, self.tokens // 2))
        return self.share(run, self.cut(lengths, self.tokens))

    def share(self, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return _each(self._map, self.library_threads, work, items)


def _each(
    apply: Any, library_threads: int, work: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    def quietly(item: Any) -> Any:
        with np.errstate(all="ignore"):  # divergence shows in the loss
            return work(item)

    with LIBRARY.limit(limits=library_threads):
        yield from apply(quietly, items)
