"""Effects and their 95% intervals, over test items and seeds. docs/protocol.md has the method."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit
from threadpoolctl import ThreadpoolController

from replication.analysis.intervals import binomial_interval

REPLICATES = 1000
CLUSTERS = 10_000  # more sentences than this are resampled in groups, which keeps the variance
_Z = 1.959964
_libraries = cache(ThreadpoolController)


class Pool(NamedTuple):
    """The variance over seeds of several like runs, which stands in for that of each."""

    members: Hashable
    variance: float
    freedom: int


@dataclass(frozen=True)
class Estimate:
    value: float
    replicates: np.ndarray
    by_seed: dict[Hashable, np.ndarray]  # what each seed of each group of runs contributes
    items: int  # the fewest sentences or words that any part rests on
    counts_answers: bool = False  # whether it is made of shares of right answers
    trials: float = 0  # for one such share alone: the independent trials that it is worth
    limits: tuple[float, float] = (-np.inf, np.inf)  # the least and the most that it can be
    pools: dict[Hashable, Pool] = field(default_factory=dict)  # for some groups of `by_seed`

    def __bool__(self) -> bool:
        """Return False if the runs exist but have no such items, so that there is no value."""
        return self.items > 0

    def __add__(self, other: "Estimate") -> "Estimate":
        by_seed = dict(self.by_seed)
        for group, values in other.by_seed.items():
            by_seed[group] = values + by_seed.get(group, 0)
        return Estimate(
            self.value + other.value,
            self.replicates + other.replicates,
            by_seed,
            min(self.items, other.items),
            self.counts_answers and other.counts_answers,
            limits=(self.limits[0] + other.limits[0], self.limits[1] + other.limits[1]),
            pools={
                group: pool
                for group, pool in (self.pools | other.pools).items()
                if not (group in self.by_seed and group in other.by_seed)
            },
        )

    def __mul__(self, factor: float) -> "Estimate":
        by_seed = {group: values * factor for group, values in self.by_seed.items()}
        pools = {g: p._replace(variance=p.variance * factor**2) for g, p in self.pools.items()}
        low, high = sorted(limit * factor if factor else 0 for limit in self.limits)
        scaled = {"value": self.value * factor, "replicates": self.replicates * factor}
        return replace(self, **scaled, by_seed=by_seed, trials=0, limits=(low, high), pools=pools)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @property
    def items_only(self) -> bool:
        """Whether some run has one seed and no pool, so that the interval misses its variance."""
        return any(len(own) == 1 and group not in self.pools for group, own in self.by_seed.items())

    @cached_property
    def interval(self) -> tuple[float, float]:
        below, above = map(float, self.reach(self.over_seeds()))
        return max(self.value - below, self.limits[0]), min(self.value + above, self.limits[1])

    def over_seeds(self, seeds: Any = None) -> list[tuple[Any, Any]]:
        """Return the seeds' independent parts of the variance, each with its degrees of freedom.

        With `seeds`, they are what they would be if every run had that many.
        """
        parts: dict[Hashable, tuple[Any, Any]] = {}
        for group, values in self.by_seed.items():
            count = len(values) if seeds is None else seeds
            if pool := self.pools.get(group):
                variance, freedom = parts.get(pool.members, (0, pool.freedom))
                added = count - len(values)
                parts[pool.members] = variance + pool.variance / count, freedom + added
            elif len(values) > 1:
                # Seeds one answer apart are as close as they can be without being equal.
                rounding = 0.5 / self.trials**2 if self.trials else 0
                parts[group] = max(values.var(ddof=1) - rounding, 0) / count, count - 1
        return list(parts.values())

    def reach(self, over_seeds: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
        """Return how far the interval goes below the value, and how far above it."""
        if not self.trials:
            half = _half_width(*_welch([self._over_items, *over_seeds]))
            return half, half
        # Near 0 and 100% the bootstrap is too narrow, so each side starts from Clopper-Pearson's.
        low, high = binomial_interval(self.value * self.trials, self.trials, "beta")
        seeds = sum(_half_width(np.sqrt(variance), freedom) for variance, freedom in over_seeds)
        return np.hypot(self.value - low, seeds), np.hypot(high - self.value, seeds)

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the hypothesis that this difference is zero."""
        error, freedom = _welch([self._over_items, *self.over_seeds()])
        return float(2 * stdtr(freedom, -abs(self.value) / error))

    @property
    def _over_items(self) -> tuple[float, float]:
        variance = float(np.nanvar(self.replicates, ddof=1))
        if self.counts_answers or variance < 1e-24:
            # Runs that seldom differ give the bootstrap too little spread. This is what Wilson's
            # bound allows for differences that no test item happened to show.
            variance += (_Z / (self.items + _Z**2)) ** 2
        return variance, max(self.items - 1, 1)


def _welch(parts: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
    """Return the standard error of a sum of variances, and its degrees of freedom."""
    total = sum(variance for variance, _ in parts)
    return np.sqrt(total), total**2 / sum(variance**2 / freedom for variance, freedom in parts)


def _half_width(error: Any, freedom: Any) -> Any:
    return stdtrit(freedom, 0.975) * error


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    return None if first is None or second is None else first - second


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    first, *others = (one * weight for one, weight in zip(estimates, weights, strict=True))
    return sum(others, first)


@cache
def _resamples() -> np.ndarray:
    """Draw how often each bootstrap replicate takes each cluster. Sharing these pairs two runs."""
    random = np.random.default_rng(0)
    counts = np.empty((CLUSTERS, REPLICATES), np.float32)
    for rows in np.split(counts, 20, axis=1):
        draws = random.integers(0, CLUSTERS, rows.shape, np.int32) * rows.shape[1]
        draws += np.arange(rows.shape[1], dtype=np.int32)
        rows[:] = np.bincount(draws.ravel(), minlength=rows.size).reshape(rows.shape)
    return counts


def ratio(
    numerators: np.ndarray,
    denominators: np.ndarray,
    units: np.ndarray,
    group: Hashable | None,
    transform: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Estimate:
    """Estimate the mean over seeds of transform(sum of numerators / sum of denominators).

    `numerators` is [seeds, items] and `denominators` broadcasts to it. Items of one unit (a
    sentence) are resampled together. `group` names the runs, or is None if no seed is involved.
    """
    numerators, denominators = np.broadcast_arrays(np.atleast_2d(numerators), denominators)
    usable, counted = denominators.any(axis=1), denominators.any(axis=0)
    if not usable.any():
        return Estimate(np.nan, np.full(REPLICATES, np.nan), {}, 0)
    numerators, denominators = (values[usable][:, counted] for values in (numerators, denominators))
    distinct, places = np.unique(units[counted], return_inverse=True)
    clusters, members = np.unique(distinct % CLUSTERS, return_inverse=True)
    of_items = members[places]
    above, below = (
        np.stack([np.bincount(of_items, row) for row in values])
        for values in (numerators, denominators)
    )
    by_seed = transform(above.sum(axis=1) / below.sum(axis=1))
    sums = np.zeros((2 * len(above), CLUSTERS), np.float32)
    sums[:, clusters] = np.vstack([above, below])
    few = clusters if 8 * len(clusters) < CLUSTERS else slice(None)  # choosing rows copies them
    # On a busy machine, threads would wait for each other fifty times as long as this takes.
    with _libraries().limit(limits=1):
        drawn = np.split(sums[:, few] @ _resamples()[few], 2)
    with np.errstate(invalid="ignore"):  # a replicate may draw none of a rare kind of item
        replicates = transform(drawn[0].astype(float) / drawn[1]).mean(axis=0)
    is_share, trials = numerators.dtype == bool, 0.0
    if is_share:  # Kish's effective size, as if a sentence's cases were all right or all wrong
        sizes = [np.bincount(places, row) for row in denominators]
        trials = float(np.mean([own.sum() ** 2 / (own**2).sum() for own in sizes]))
    seeds = {} if group is None else {group: by_seed}
    limits = (0, 1) if is_share else tuple(transform(np.array([-np.inf, np.inf])).tolist())
    return Estimate(
        float(by_seed.mean()), replicates, seeds, len(distinct), is_share, trials, limits
    )
