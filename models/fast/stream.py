"""A network reading long streams, a window at a time, with its state carried over."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from models.fast.network import Network, Pass, State
from models.fast.packing import Packing


@cache
def rectangle(rows: int, length: int, members: int = 1) -> Packing:
    return Packing(np.full(rows, length), False, members)


def read_streams(
    network: Network, streams: np.ndarray, state: State | None = None
) -> Iterator[np.ndarray]:
    """The logits [streams, symbols, ids] of each window in turn."""
    length = 1024 if len(streams) == 1 else 16
    for start in range(0, streams.shape[1], length):
        window = streams[:, start : start + length].astype(np.int32)
        run = Pass(network, rectangle(*window.shape), window.T.ravel(), state=state)
        state = run.final_state()
        yield network.logits(run.hidden).reshape(*window.T.shape, -1).swapaxes(0, 1)
