"""Two groups compared within strata, such as the instances that both ran on.

With one run of each group in a stratum, this is Wilcoxon's signed-rank test. With several, it is
van Elteren's, which adds the strata's U with weights 1 / (size + 1).
"""

import numpy as np
import pandas as pd

from evostats import kernels
from evostats.inference.arithmetic import (
    arrangements,
    differences,
    ratio,
    two_sided_normal,
)
from evostats.inference.pairwise import Pairs
from evostats.inference.rank_sums import RankSums
from evostats.inference.signed_ranks import signed_rank_test
from evostats.inference.superiority import Overlap, overlap_of, root_of_c_squared
from evostats.kernels.blocks import Array
from evostats.measures.scores import medians

# Strata matter where the check that is blind to the groups has a p-value up to this. It is
# lenient, since pairing in vain costs little power, and failing to pair costs much.
STRATA_MATTER = 0.2


def in_strata(values: Array, strata: Array) -> Array:
    """Lay out ``(row, group, member)`` as ``(row, stratum, group, member)``."""
    known = ~np.isnan(values) & ~np.isnan(strata)
    row, group, _ = np.nonzero(known)
    code = strata[known].astype(int)
    span = code.max(initial=0) + 1
    used, place = np.unique(row * span + code, return_inverse=True)
    stratum = place - np.searchsorted(used, row * span)
    cell = place * values.shape[1] + group
    member = pd.Series(cell).groupby(cell).cumcount().to_numpy()
    shape = (len(values), stratum.max(initial=0) + 1, values.shape[1], member.max(initial=0) + 1)
    laid = np.full(shape, np.nan)
    laid[row, stratum, group, member] = values[known]
    return laid


def by_pairs(runs: Array, pairs: Pairs) -> Array:
    """Turn `in_strata` into ``(row and pair, stratum, side, member)``."""
    sides = runs[:, :, np.column_stack([pairs.a, pairs.b])].swapaxes(1, 2)
    return sides.reshape(-1, *sides.shape[2:])


def _are_shared(runs: Array) -> Array:
    """Mark the ``(row, stratum)`` in which every side has a run."""
    return np.asarray((~np.isnan(runs)).sum(axis=3).min(axis=2) > 0)


def blind_pvalue(runs: Array) -> Array:
    """Test whether the strata that all sides share differ, by an F test on the joint ranks.

    The sides are pooled, so the answer is the same however a stratum's runs are dealt out to them,
    and choosing by it leaves the stratified test its level.
    """
    return _strata_differ(_shared_ranks(runs).reshape(*runs.shape[:2], -1), 1)


def _shared_ranks(runs: Array) -> Array:
    return kernels.ranks.midranks(np.where(_are_shared(runs)[:, :, None, None], runs, np.nan))[0]


def _strata_differ(scores: Array, means_fitted: int) -> Array:
    """Test ``(row, stratum, member)`` by the one-way analysis of variance; NaN if it cannot be."""
    from scipy.special import fdtrc

    n = (~np.isnan(scores)).sum(axis=2)
    total, strata = n.sum(axis=1), np.count_nonzero(n, axis=1)
    scores = scores - (np.nansum(scores, axis=(1, 2)) / np.maximum(total, 1))[:, None, None]
    between = (np.nansum(scores, axis=2) ** 2 / np.maximum(n, 1)).sum(axis=1)
    within = np.maximum(np.nansum(scores**2, axis=(1, 2)) - between, 0)
    df, df_error = strata - means_fitted, total - strata
    f = ratio(between * df_error, within * df)
    return np.where(
        (df > 0) & (df_error > 0) & (between + within > 0), fdtrc(df, df_error, f), np.nan
    )


def opposed_pvalue(runs: Array) -> Array:
    """Test whether a stratum that suits one side hurts the other.

    The sides' difference then varies more than a test of independent runs allows for.
    """
    ranks = _shared_ranks(runs)
    counts = np.maximum((~np.isnan(ranks)).sum(axis=(1, 3), keepdims=True), 1)
    residuals = ranks - np.nansum(ranks, axis=(1, 3), keepdims=True) / counts
    return 1 - _strata_differ(residuals.reshape(*runs.shape[:2], -1), 1)


def are_clustered(runs: Array) -> Array:
    """Tell whether each side has strata of its own, whose runs are alike."""
    shared = _are_shared(runs).any(axis=1)
    sides = runs.swapaxes(1, 2).reshape(-1, runs.shape[1], runs.shape[3])
    ranks = kernels.ranks.midranks(sides)[0]
    shares = ranks / ((~np.isnan(sides)).sum(axis=(1, 2), keepdims=True) + 1)
    return ~shared & (
        _strata_differ(shares.reshape(len(runs), -1, runs.shape[3]), 2) <= STRATA_MATTER
    )


def stratum_medians(runs: Array) -> Array:
    """Reduce ``(row, stratum, side, member)`` to ``(row, side, stratum)``."""
    found = medians(runs.reshape(-1, runs.shape[3])).reshape(runs.shape[:3])
    return np.asarray(found.swapaxes(1, 2))


def stratified(runs: Array, epsilon: float) -> RankSums:
    """Test each row of ``(row, stratum, side, member)``; NaN where the sides share no stratum."""
    flat = overlap_of(runs.reshape(-1, *runs.shape[2:]), 0, 1)
    each = Overlap(*(array.reshape(runs.shape[:2]) for array in flat))
    sums = _van_elteren(each)
    single = 2 * (each.n_a * each.n_b == 1).sum(axis=1) > (each.n_a * each.n_b > 0).sum(axis=1)
    if single.any():
        sides = stratum_medians(runs[single])
        signed = signed_rank_test(*differences(sides[:, 0], sides[:, 1], epsilon))
        # Large differences can outweigh a majority of small ones. Then neither side is better.
        agree = (signed.plus - signed.minus) * (sums.larger[single] - 0.5) > 0
        sums.pvalue[single] = signed.pvalue
        sums.verdict_pvalue[single] = np.where(agree, signed.pvalue, 1)
        sums.smallest[single] = np.minimum(2 * 0.5 ** (signed.wins + signed.losses), 1)
    return sums


def _van_elteren(each: Overlap) -> RankSums:
    """Join the ``(row, stratum)`` of an overlap."""
    product, weight = each.n_a * each.n_b, 1 / (each.n_a + each.n_b + 1)
    scale = np.nansum(weight * product, axis=1)
    scale[scale == 0] = np.nan
    excess = np.nansum(weight * (each.u - product / 2), axis=1) / scale
    null_variance = np.nansum(weight**2 * each.null_variance(), axis=1) / scale**2
    # A stratum with a single run on one side cannot estimate its variance.
    variances = np.where(np.isnan(each.variance), each.null_variance(), each.variance * product**2)
    variance = np.nansum(weight**2 * variances, axis=1) / scale**2
    continuity = np.fmin.reduce(weight, axis=1) / (2 * scale)

    def pvalue_of(distance: Array) -> Array:
        return two_sided_normal(ratio(np.maximum(distance - continuity, 0), np.sqrt(null_variance)))

    larger, pvalue = np.clip(0.5 + excess, 0, 1), pvalue_of(np.abs(excess))
    sizes = (np.nan_to_num(n * (product > 0)) for n in (each.n_a, each.n_b))
    rarest = np.minimum(2 * np.exp(-np.log(arrangements(*sizes)).sum(axis=1)), 1)
    pvalue = np.maximum(pvalue, rarest)
    untied = np.nansum(weight * product, axis=1) / (3 * scale**2)
    return RankSums(
        u=np.where(np.isnan(scale), np.nan, np.nansum(each.u, axis=1)),
        reverse_u=np.where(np.isnan(scale), np.nan, np.nansum(product - each.u, axis=1)),
        pvalue=pvalue,
        verdict_pvalue=np.maximum(pvalue, two_sided_normal(root_of_c_squared(larger, variance))),
        smallest=np.maximum(pvalue_of(np.full(len(scale), 0.5)), rarest),
        larger=larger,
        relative_variance=np.minimum(
            np.maximum(variance / np.maximum(larger * (1 - larger), 0.09), untied), 1
        ),
    )
