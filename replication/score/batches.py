"""Running a model over many rows: in batches of like length, with progress, within memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

from tqdm import tqdm

from data_prep.cli import note

Row = TypeVar("Row")


def _is_out_of_memory(error: Exception) -> bool:
    """PyTorch and TensorFlow have another error for each kind of device."""
    text = f"{type(error).__name__} {error}".lower().replace(" ", "")
    signs = ("memoryerror", "outofmemory", "resourceexhausted", "allocatememory")
    return any(sign in text for sign in signs)


def in_batches(
    rows: Iterable[Row],
    length: Callable[[Row], int],
    tokens: int,
    run: Callable[[Sequence[Row]], Iterable[Any]],
) -> Iterator[tuple[Row, Any]]:
    """Each row with its result. A batch has one length, and about so many tokens."""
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
