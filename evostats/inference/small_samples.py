"""P-values by permutation, for the findings that chi-squared and the normal curve overstate."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import HEAVY_TIES
from evostats.kernels.blocks import Array

_DRAWS = 20_000
# Cochran's rule: chi-squared needs so many expected values in each cell.
_LEAST_EXPECTED = 5
# Beyond so many problems, or sums in one step, outcomes are so many that chi-squared does well.
_MOST_PROBLEMS, _MOST_SUMS = 12, 10_000


def are_sparse(n: Array, variance: Array) -> Array:
    """Mark the rows in which nearly all of some group's values are expected to tie.

    ``n`` is ``(row, group)``, and ``variance`` that of each row's joint ranks.
    """
    total = n.sum(axis=1)
    lost = 1 - 12 * variance / np.maximum(total * (total + 1), 1)
    fewest = np.where(n > 0, n, total[:, None]).min(axis=1)
    return np.asarray((lost > HEAVY_TIES) & (fewest * (1 - np.cbrt(lost)) < _LEAST_EXPECTED))


class Deal(NamedTuple):
    """All that the null distribution of joint ranks depends on: sizes of groups, and of ties."""

    sizes: tuple[int, ...]
    ties: tuple[int, ...]


def deal_of(values: Array) -> Deal:
    """Describe ``(group, member)``."""
    known = ~np.isnan(values)
    sizes = sorted(n for n in known.sum(axis=1).tolist() if n)
    return Deal(tuple(sizes), tuple(np.unique(values[known], return_counts=True)[1].tolist()))


@functools.lru_cache(maxsize=4)
def _drawn_mean_ranks(deal: Deal) -> Array:
    """Deal out the ranks at random, and return the centred mean ranks as ``(draw, group)``."""
    sizes, ties = np.array(deal.sizes), np.array(deal.ties)
    ranks = ties.cumsum() - (ties + ties.sum()) / 2
    commonest = ranks[ties.argmax()]
    others = np.repeat(ranks - commonest, ties * (ranks != commonest))
    seats, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    sums = kernels.exact.dealt_sums(others, seats, len(sizes), _DRAWS, rng)
    return np.asarray(commonest + sums / sizes)


@functools.lru_cache(maxsize=256)
def drawn_between(deal: Deal) -> Array:
    """Return sorted draws of the ranks' sum of squares between the groups."""
    return np.sort(_drawn_mean_ranks(deal) ** 2 @ np.array(deal.sizes, float))


@functools.lru_cache(maxsize=256)
def drawn_gaps(deal: Deal, smaller: int, larger: int) -> Array:
    """Return sorted draws of the distance in mean rank between two groups of these sizes."""
    a = deal.sizes.index(smaller)
    drawn = _drawn_mean_ranks(deal)
    return np.sort(np.abs(drawn[:, a] - drawn[:, deal.sizes.index(larger, a + 1)]))


def at_least_as_drawn(pvalue: float, observed: float, drawn: Array) -> float:
    """Raise a p-value that the share of draws at least as extreme shows to be too small."""
    count, expected = _DRAWS - int(drawn.searchsorted(observed * (1 - 1e-9))), pvalue * _DRAWS
    return count / _DRAWS if count > expected + 2 * math.sqrt(expected) else pvalue


def exact_friedman(ranks: Array) -> float:
    """Return the exact p-value of Friedman's test on ``(problem, group)``; 0 if out of reach."""
    from scipy.special import bdtr

    doubled = (2 * ranks[~np.isnan(ranks).any(axis=1)]).astype(int) - (ranks.shape[1] + 1)
    patterns = sorted(tuple(sorted(row)) for row in doubled.tolist() if any(row))
    if ranks.shape[1] == 2:  # the sign test
        wins = [int((column > 0).sum()) for column in doubled.T]
        return min(2 * float(bdtr(min(wins), sum(wins), 0.5)), 1.0)
    if len(patterns) > _MOST_PROBLEMS:
        return 0.0
    squares, chances = _rank_sum_squares(tuple(patterns))
    return float(chances[squares >= (doubled.sum(axis=0) ** 2).sum()].sum())


@functools.lru_cache(maxsize=1024)
def _rank_sum_squares(patterns: tuple[tuple[int, ...], ...]) -> tuple[Array, Array]:
    """Return the sums of squared rank sums that these problems' ranks can give, with chances."""
    # The groups are alike under the null, so sums that differ only in their order are one state.
    states = np.array(patterns[:1])
    chances: Array = np.ones(1)
    for pattern in patterns[1:]:
        repeats = math.prod(math.factorial(pattern.count(x)) for x in set(pattern))
        if len(states) * math.factorial(len(pattern)) // repeats > _MOST_SUMS:
            return np.zeros(0), np.zeros(0)
        orders = np.array(list(_orders(pattern)))
        sums = np.sort((states[:, None] + orders).reshape(-1, len(pattern)), axis=1)
        keys = sums.view(f"V{sums.itemsize * len(pattern)}").ravel()
        _, first, state = np.unique(keys, return_index=True, return_inverse=True)
        states, chances = sums[first], np.bincount(state, np.repeat(chances, len(orders)))
        chances = chances / len(orders)
    return (states**2).sum(axis=1), chances


def _orders(pattern: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Yield the different orders of some values."""
    if not pattern:
        yield ()
    for value in set(pattern):
        i = pattern.index(value)
        yield from ((value, *rest) for rest in _orders(pattern[:i] + pattern[i + 1 :]))
