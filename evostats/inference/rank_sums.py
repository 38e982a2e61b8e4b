"""Mann and Whitney's U for pairs of groups, and the p-value that a verdict on them has."""

import functools
from typing import NamedTuple

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import HEAVY_TIES, arrangements, ratio, two_sided_normal
from evostats.inference.pairwise import Pairs
from evostats.inference.superiority import Overlap, overlap_of
from evostats.kernels.blocks import Array

# A p-value is exact where the smaller and the larger sample have at most so many values.
EXACT_SMALLER, _EXACT_LARGER = 8, 500


class RankSums(NamedTuple):
    """The test of each ``(row, pair)``; NaN where a group is empty.

    ``larger`` is the chance that a value of a exceeds one of b, and ``relative_variance`` that of
    this estimate, over a coin flip's. ``verdict_pvalue`` is for the claim that this chance is not a
    half, and ``smallest`` is the least p-value that the design allows.
    """

    u: Array
    reverse_u: Array
    pvalue: Array
    verdict_pvalue: Array
    smallest: Array
    larger: Array
    relative_variance: Array

    def a12(self, sign: float | None) -> Array:
        """Return the chance that a is better; without a sense, that it is larger."""
        return 1 - self.larger if sign == 1 else self.larger


def rank_sums(values: Array, pairs: Pairs, exact: bool = True) -> RankSums:
    """Test the pairs of ``(row, group, member)``, unadjusted."""
    overlap = overlap_of(values, pairs.a, pairs.b)
    n_a, n_b, u = overlap.n_a, overlap.n_b, overlap.u
    excess = np.maximum(np.abs(u - n_a * n_b / 2) - 0.5, 0)
    pvalue = two_sided_normal(ratio(excess, np.sqrt(overlap.null_variance())))
    smallest = np.zeros_like(pvalue)
    small = np.minimum(n_a, n_b) <= EXACT_SMALLER
    if small.any():
        smallest[small] = 2 / arrangements(n_a[small], n_b[small])
    if exact:
        _count_exactly(pvalue, values, pairs, overlap)
    verdict_pvalue = np.maximum(pvalue, overlap.c_squared_pvalue())
    return RankSums(
        u,
        n_a * n_b - u,
        pvalue,
        verdict_pvalue,
        smallest,
        overlap.larger,
        overlap.relative_variance(),
    )


def _count_exactly(pvalue: Array, values: Array, pairs: Pairs, overlap: Overlap) -> None:
    """Replace the approximate p-values that cannot be trusted."""
    n_a, n_b, total = overlap.n_a, overlap.n_b, overlap.n_a + overlap.n_b
    countable = np.maximum(n_a, n_b) <= _EXACT_LARGER
    small, tied = countable & (np.minimum(n_a, n_b) <= EXACT_SMALLER), overlap.ties > 0
    if small.any():
        plain = small & ~tied
        pvalue[plain] = _untied_pvalues(overlap.u[plain], n_a[plain], n_b[plain])
        pvalue[small & tied] = _tied_pvalues(values, pairs, small & tied)
    # With heavy ties and unequal counts, U is skewed and the approximation finds too much.
    skewed = countable & ~small & (n_a != n_b)
    if skewed.any():
        skewed &= (pvalue <= pairs.alpha) & (overlap.ties > HEAVY_TIES * (total**3 - total))
        counted = _tied_pvalues(values, pairs, skewed)
        pvalue[skewed] = np.where(np.isnan(counted), pvalue[skewed], counted)


def _untied_pvalues(u: Array, n_a: Array, n_b: Array) -> Array:
    pvalues = np.empty(len(u))
    design = (np.minimum(n_a, n_b) * (_EXACT_LARGER + 1) + np.maximum(n_a, n_b)).astype(int)
    for code in np.unique(design):
        chosen = design == code
        pvalues[chosen] = _pvalue_table(*divmod(int(code), _EXACT_LARGER + 1))[
            u[chosen].astype(int)
        ]
    return pvalues


@functools.lru_cache(maxsize=256)
def _pvalue_table(smaller: int, larger: int) -> Array:
    ways = kernels.exact.subset_sums(np.arange(smaller + larger), smaller)[smaller]
    least = smaller * (smaller - 1) // 2
    return np.array([kernels.exact.two_sided(ways, least + u) for u in range(smaller * larger + 1)])


def _tied_pvalues(values: Array, pairs: Pairs, chosen: Array) -> Array:
    row, pair = np.nonzero(chosen)
    if not len(row):
        return np.empty(0)
    both = values[row[:, None], np.stack([pairs.a[pair], pairs.b[pair]], axis=1)]
    return kernels.exact.rank_sum_pvalues(kernels.ranks.midranks(both)[0])
