"""The p-values of the post-hoc procedures on ranks, for pairs of ``(row, group, member)``."""

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import ratio
from evostats.inference.factorial import cells_of
from evostats.inference.kruskal import dunn_z, joint_ranks
from evostats.inference.normal_range import range_pvalue
from evostats.inference.pairwise import Pairs
from evostats.inference.superiority import overlap_of
from evostats.kernels.blocks import Array


def conover(values: Array, pairs: Pairs) -> Array:
    """Run Fisher's least significant difference on the joint ranks (Conover and Iman, 1979)."""
    return _pooled_t_tests(kernels.ranks.midranks(values)[0], pairs)


def vanwaerden(values: Array, pairs: Pairs) -> Array:
    """Do as `conover`, on the normal quantiles of the ranks."""
    from scipy.special import ndtri

    ranks = kernels.ranks.midranks(values)[0]
    return _pooled_t_tests(ndtri(ranks / ((ranks > 0).sum(axis=(1, 2), keepdims=True) + 1)), pairs)


def _pooled_t_tests(scores: Array, pairs: Pairs) -> Array:
    from scipy.special import stdtr

    cells = cells_of(scores)
    df = np.maximum(cells.n - 1, 0).sum(axis=1, keepdims=True)
    df = np.where(df > 0, df, np.nan)
    within = np.nansum(cells.variance * (cells.n - 1), axis=1, keepdims=True) / df
    errors = within / np.where(cells.n > 0, cells.n, np.nan)
    difference = cells.mean[:, pairs.a] - cells.mean[:, pairs.b]
    t = ratio(difference, np.sqrt(errors[:, pairs.a] + errors[:, pairs.b]))
    return np.asarray(2 * stdtr(df, -np.abs(t)))


def nemenyi(values: Array, pairs: Pairs) -> Array:
    """Hold the square of Dunn's z against the chi-squared of all groups (Nemenyi, 1963)."""
    from scipy.special import chdtrc

    n, mean_rank, variance = joint_ranks(values)
    df = np.maximum(np.count_nonzero(n, axis=1, keepdims=True) - 1, 1)
    return np.asarray(chdtrc(df, dunn_z(pairs, n, mean_rank, variance) ** 2))


def dscf(values: Array, pairs: Pairs) -> Array:
    """Hold each pair's own rank sum against the range of all groups (Steel, 1960; Dwass, 1960)."""
    overlap = overlap_of(values, pairs.a, pairs.b)
    z = ratio(overlap.u - overlap.n_a * overlap.n_b / 2, np.sqrt(overlap.null_variance()))
    groups = (~np.isnan(values)).any(axis=2).sum(axis=1, keepdims=True)
    return range_pvalue(np.sqrt(2) * np.abs(z), groups)
