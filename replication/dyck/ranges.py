"""Closing accuracy in ranges of distance or depth, since the high values are rare."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf

_STARTS = {"distance": (1, 3, 5, 9, 13, 21, 29, 41, 61, 101), "depth": (1, 2, 3, 4, 5, 7, 9, 13)}


def in_ranges(rows: Sequence[dict[str, int]], name: str) -> Iterator[tuple[str, int, int]]:
    """Each range's label, its brackets, and how many of them are right."""
    step = 2 if name == "distance" else 1  # distances are odd
    for low, end in pairwise((*_STARTS[name], inf)):
        if inside := [row for row in rows if low <= row[name] < end]:
            label = f"{low}+" if end == inf else f"{low}" + f"-{end - step}" * (end - step > low)
            yield label, sum(row["n"] for row in inside), sum(row["correct"] for row in inside)
