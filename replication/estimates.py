"""Effects and their 95% intervals: a paired bootstrap over items, plus the variance over seeds."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

REPLICATES = 1000
CLUSTERS = 10_000  # more sentences than this are resampled in groups, which keeps the variance
_Z_SQUARED = 1.959964**2


@dataclass(frozen=True)
class Estimate:
    value: float
    replicates: np.ndarray
    by_seed: dict[Hashable, np.ndarray]  # what each seed of each group of runs contributes
    items: int  # the fewest that any part rests on
    is_share: bool = False  # so it lies from 0 to 1

    def __bool__(self) -> bool:
        """False if the runs exist but have no such items; it then has no value."""
        return self.items > 0

    def __add__(self, other: "Estimate") -> "Estimate":
        by_seed = self.by_seed | {
            group: values + self.by_seed.get(group, 0) for group, values in other.by_seed.items()
        }
        items = min(self.items, other.items)
        return Estimate(
            self.value + other.value, self.replicates + other.replicates, by_seed, items
        )

    def __mul__(self, factor: float) -> "Estimate":
        by_seed = {group: values * factor for group, values in self.by_seed.items()}
        return Estimate(self.value * factor, self.replicates * factor, by_seed, self.items)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @property
    def items_only(self) -> bool:
        """Whether some run has one seed, so that the interval misses its variance."""
        return any(len(values) == 1 for values in self.by_seed.values())

    @property
    def interval(self) -> tuple[float, float]:
        over_items = float(np.nanvar(self.replicates, ddof=1))
        if over_items < 1e-24:
            # Items that all agree give the bootstrap no spread. Wilson's bound stands in for it.
            over_items = (_Z_SQUARED / (self.items + _Z_SQUARED)) ** 2 / _Z_SQUARED
        parts = [(over_items, max(self.items - 1, 1))] + [
            (values.var(ddof=1) / len(values), len(values) - 1)
            for values in self.by_seed.values()
            if len(values) > 1
        ]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)  # Welch's
        half = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
        low, high = self.value - half, self.value + half
        return (max(low, 0), min(high, 1)) if self.is_share else (low, high)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))


@lru_cache(maxsize=4)
def _resamples(test_set: str) -> np.ndarray:
    """How often each replicate draws each cluster. Sharing these is what pairs two runs."""
    random = np.random.default_rng(zlib.crc32(test_set.encode()))
    counts = np.empty((REPLICATES, CLUSTERS), np.float32)
    for row in counts:
        row[:] = np.bincount(random.integers(0, CLUSTERS, CLUSTERS), minlength=CLUSTERS)
    return counts


def ratio(
    numerators: np.ndarray,
    denominators: np.ndarray,
    units: np.ndarray,
    test_set: str,
    group: Hashable | None,
    transform: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Estimate:
    """The mean over seeds of transform(sum of numerators / sum of denominators).

    `numerators` is [seeds, items] and `denominators` broadcasts to it. Items of one unit (a
    sentence) are resampled together. `group` names the runs, or is None if no seed is involved.
    """
    numerators, denominators = np.broadcast_arrays(np.atleast_2d(numerators), denominators)
    usable = denominators.sum(axis=1) > 0
    if not usable.any():
        return Estimate(np.nan, np.full(REPLICATES, np.nan), {}, 0)
    above, below = (
        np.stack([np.bincount(units % CLUSTERS, row, CLUSTERS) for row in values[usable]], axis=1)
        for values in (numerators, denominators)
    )
    by_seed = transform(above.sum(axis=0) / below.sum(axis=0))
    drawn = np.split(_resamples(test_set) @ np.hstack([above, below]).astype(np.float32), 2, axis=1)
    with np.errstate(invalid="ignore"):  # a replicate may draw none of a rare kind of item
        replicates = transform(drawn[0].astype(float) / drawn[1]).mean(axis=1)
    items = len(np.unique(units[denominators.any(axis=0)]))
    seeds = {} if group is None else {group: by_seed}
    return Estimate(float(by_seed.mean()), replicates, seeds, items, numerators.dtype == bool)
