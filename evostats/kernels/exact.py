"""Exact null distributions of rank sums, ties included, and permutation maxima."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel, summing_kernel

# More additions than this, about a tenth of a second, are not spent on one p-value.
_MOST_STEPS = 3e8


@kernel
def subset_sums(scores: Array, size: int) -> Array:
    """Count the subsets of the integer scores by ``(size, sum)``, both from 0, up to a size."""
    ways = np.zeros((size + 1, size * scores.max() + 1 if size else 1))
    ways[0, 0] = 1
    largest = 0
    for i in range(len(scores)):
        for taken in range(min(i + 1, size), 0, -1):
            source, target = ways[taken - 1], ways[taken, scores[i] :]
            for total in range((taken - 1) * largest + 1):
                target[total] += source[total]
        largest = max(largest, scores[i])
    return ways


@kernel
def two_sided(ways: Array, observed: int) -> float:
    """Return twice the smaller tail of a distribution given as counts, at most 1."""
    tail = min(ways[: observed + 1].sum(), ways[observed:].sum())
    return float(min(2 * tail / ways.sum(), 1.0))


@kernel
def rank_sum_pvalues(ranks: Array) -> Array:
    """Return the exact p-value for each ``(row, 2, member)`` of pooled mid-ranks, or NaN."""
    pvalues = np.empty(len(ranks))
    scores = np.empty(2 * ranks.shape[2], np.int64)
    for row in range(len(ranks)):
        n, in_first, first_sum, total = 0, 0, 0, 0
        for side in range(2):
            for rank in ranks[row, side]:
                if rank == rank:
                    scores[n] = int(2 * rank)
                    total += scores[n]
                    n += 1
            if side == 0:
                in_first, first_sum = n, total
        if 2 * in_first > n:
            in_first, first_sum = n - in_first, total - first_sum
        pvalues[row] = _subset_pvalue(scores[:n], in_first, first_sum)
    return pvalues


@kernel
def _subset_pvalue(scores: Array, size: int, observed: int) -> float:
    """Return the two-sided p-value of a subset's sum, or NaN if that would take too long.

    The commonest score is dealt out by a binomial coefficient, so heavy ties cost little.
    """
    commonest = np.bincount(scores).argmax()
    others = scores[scores != commonest]
    tied, most = len(scores) - len(others), min(size, len(others))
    if len(others) * most**2 * len(scores) > _MOST_STEPS:
        return np.nan
    ways = subset_sums(others, most)
    lower, upper, total, choices = 0.0, 0.0, 0.0, 1.0
    for from_tied in range(min(size, tied) + 1):
        if size - from_tied <= most:
            counts, rest = ways[size - from_tied], observed - from_tied * commonest
            lower += choices * counts[: max(rest + 1, 0)].sum()
            upper += choices * counts[max(rest, 0) :].sum()
            total += choices * counts.sum()
        choices *= (tied - from_tied) / (from_tied + 1)
    return min(2 * min(lower, upper) / total, 1.0)


def signed_rank_pvalues(ranks: Array, smaller_sum: Array) -> Array:
    """Return the exact p-value for rows of sorted mid-ranks and their smaller signed sum."""
    known = ~np.isnan(ranks)
    scores = np.where(known, 2 * ranks, 0).astype(np.int64, order="C")
    # The sums up to half of all are counted, after zeros that stand for the negative ones.
    zeros = int(scores.max(initial=0))
    ways = np.zeros((2, zeros + scores.sum(axis=1).max(initial=0) // 2 + 1))
    counts = np.empty(len(ranks))
    _count_subsets(scores, (2 * smaller_sum).astype(np.int64), zeros, ways, counts)
    pvalues: Array = np.minimum(2 * counts * 0.5 ** known.sum(axis=1), 1)
    return pvalues


@summing_kernel
def _count_subsets(scores: Array, most: Array, zeros: int, ways: Array, counts: Array) -> None:
    """Count the subsets of each row's positive scores that sum to at most so much."""
    old, new = ways[0], ways[1]
    for row in range(len(scores)):
        # Without ties, a row has the same scores as the one before it.
        differs, total = row == 0, 0
        for i in range(scores.shape[1]):
            differs |= scores[row, i] != scores[row - 1, i]
            total += scores[row, i]
        if differs:
            for i in range(len(old)):
                old[i] = new[i] = i == zeros
            reach = 0
            for i in range(scores.shape[1]):
                score = scores[row, i]
                reach = reach + score if reach + score < total // 2 else total // 2
                if score:
                    for at in range(np.uint64(zeros), np.uint64(zeros + reach + 1)):
                        new[at] = old[at] + old[at - np.uint64(score)]
                    old, new = new, old
        count = 0.0
        for at in range(np.uint64(zeros), np.uint64(zeros + most[row] + 1)):
            count += old[at]
        counts[row] = count


@kernel
def dealt_sums(
    scores: Array, seats: Array, groups: int, draws: int, rng: np.random.Generator
) -> Array:
    """Deal the scores to random seats, each of a group, and return sums as ``(draw, group)``."""
    sums, seats = np.zeros((draws, groups)), seats.copy()
    for draw in range(draws):
        for i in range(len(scores)):
            j = i + int(rng.random() * (len(seats) - i))
            seats[i], seats[j] = seats[j], seats[i]
            sums[draw, seats[i]] += scores[i]
    return sums


@kernel
def largest_scaled(sums: Array, scale: Array) -> Array:
    """Return for each column of ``(time, permutation)`` the maximum of ``|sum| * scale``."""
    largest = np.zeros(sums.shape[1])
    for time in range(sums.shape[0]):
        factor = scale[time]
        for i in range(sums.shape[1]):
            value = abs(sums[time, i]) * factor
            largest[i] = value if value > largest[i] else largest[i]
    return largest


@kernel
def settle_ties(values: Array, error: Array, order: Array) -> Array:
    """Make non-negative values equal where they lie within rounding error of each other, or 0."""
    settled = values.copy()
    for row in range(len(values)):
        anchor, slack = 0.0, 0.0
        for i in order[row]:
            if values[row, i] - anchor <= slack + error[row, i]:
                settled[row, i] = anchor
            else:
                anchor, slack = values[row, i], error[row, i]
    return settled
