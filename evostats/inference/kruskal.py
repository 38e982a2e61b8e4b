"""Tests on the ranks of all groups together: Kruskal and Wallis (1952), and Dunn (1964)."""

import functools
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment
from evostats.inference.arithmetic import arrangements, nan_where, ratio, two_sided_normal
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

KRUSKAL = built_in(
    Kind(
        "kruskal",
        "Kruskal-Wallis test",
        "omnibus",
        symbol="H",
        citation="Kruskal, W. H. and Wallis, W. A. (1952). Use of ranks in one-criterion "
        "variance analysis. Journal of the American Statistical Association 47, "
        "583-621.",
    )
)
DUNN = built_in(
    Kind(
        "dunn",
        "Dunn's test",
        "pairwise",
        symbol="z",
        citation="Dunn, O. J. (1964). Multiple comparisons using rank sums. Technometrics 6, "
        "241-252.",
    )
)


@takes_sample_options
def kruskal(log: Log, var: str | None = None, **options: Unpack[SampleOptions]) -> xr.Dataset:
    """Test whether any of the groups differ, by the Kruskal-Wallis test with ties corrected.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        ``statistic`` (H), ``df``, ``pvalue`` (from chi-squared), and ``effect_size``, which is
        epsilon squared, H / (N - 1). Per group, ``n`` and ``mean_rank``; ranks ascend with the
        value. ``too_small`` marks a design in which no outcome is rarer than `alpha`.

    References
    ----------
    Kruskal and Wallis (1952), Journal of the American Statistical Association 47, 583-621.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("ants").evo.kruskal()
    >>> f"H = {result.statistic:.4f}, p = {result.pvalue:.4f}"
    'H = 11.7459, p = 0.0384'
    """
    samples = resolve(log, var, KRUSKAL, **options)
    return run_test(
        samples, functools.partial(_kruskal, samples.group, samples.alpha), on_ranks=True
    )


@takes_sample_options
def dunn(
    log: Log,
    var: str | None = None,
    *,
    adjust: Adjustment | None = "bonferroni",
    control: Any = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of groups differ, by Dunn's two-sided test on the joint ranks.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    adjust : str, default "bonferroni"
        Also ``"holm"``, ``"hochberg"``, ``"finner"``, ``"shaffer"``, ``"benjamini-hochberg"``
        and ``"none"``.
    control : label, optional
        Compare each group with this one only.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``mean_rank_difference`` (a minus b), ``statistic`` (z), ``pvalue``,
        ``pvalue_adjusted`` and ``significant``. Per group, ``n`` and ``mean_rank``.

    See Also
    --------
    mannwhitney : A pairwise test whose raw p-values do not depend on the other groups.

    References
    ----------
    Dunn (1964), Technometrics 6, 241-252.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("symbolic_regression").evo.dunn()
    >>> bool(result.significant.sel(a=1, b=4))
    True
    """
    samples = resolve(log, var, DUNN, **options)
    pairs = pairs_of(samples, adjust, control)
    return run_test(
        samples, functools.partial(_dunn, samples.group, pairs), on_ranks=True, **pairs.records()
    )


def joint_ranks(values: Array) -> tuple[Array, Array, Array]:
    """Return each group's size and mean rank, and the variance of all ranks."""
    ranks, ties = kernels.ranks.midranks(values)
    sums, n = kernels.moments.totals(ranks.reshape(-1, ranks.shape[2]))
    sums, n = sums.reshape(values.shape[:2]), n.reshape(values.shape[:2])
    total = n.sum(axis=1)
    variance = np.maximum(total**3 - total - ties, 0) / (12 * np.maximum(total - 1, 1))
    return n.astype(int), sums / np.where(n > 0, n, np.nan), variance


def _kruskal(by: str, alpha: float, values: Array) -> Columns:
    from scipy.special import chdtrc

    n, mean_rank, variance = joint_ranks(values)
    total, df = n.sum(axis=1), np.maximum(np.count_nonzero(n, axis=1) - 1, 0)
    between = np.nansum(n * (mean_rank - (total[:, None] + 1) / 2) ** 2, axis=1)
    statistic = np.where(df > 0, ratio(between, variance), np.nan)
    # Each order of the groups gives the largest H, once they are wholly apart.
    orders = arrangements(*(n > 0).T)
    return {
        "statistic": ((), statistic),
        "pvalue": ((), chdtrc(np.maximum(df, 1), statistic)),
        "df": ((), df),
        "effect_size": ((), statistic / np.maximum(total - 1, 1)),
        "n": ((by,), n),
        "mean_rank": ((by,), mean_rank),
        "too_small": ((), (df > 0) & (orders > alpha * arrangements(*n.T))),
    }


def _dunn(by: str, pairs: Pairs, values: Array) -> Columns:
    n, mean_rank, variance = joint_ranks(values)
    total, inverse = n.sum(axis=1)[:, None], 1 / np.where(n > 0, n, np.nan)
    difference = mean_rank[:, pairs.a] - mean_rank[:, pairs.b]
    spread = inverse[:, pairs.a] + inverse[:, pairs.b]
    own = nan_where(0.0, inverse)
    z = ratio(difference, np.sqrt(variance[:, None] * spread))
    return {
        "mean_rank_difference": (("a", "b"), pairs.square(difference, -difference, own)),
        "statistic": (("a", "b"), pairs.square(z, -z, own)),
        **pairs.verdicts(two_sided_normal(z), smallest_joint_pvalues(pairs, n, total), n),
        "n": ((by,), n),
        "mean_rank": ((by,), mean_rank),
    }


def smallest_joint_pvalues(pairs: Pairs, n: Array, total: Array) -> Array:
    """Return the p-value of each pair if it took the two ends of the joint ranks, with no ties."""
    if n.min() > 8 and len(pairs.a) < 100 and pairs.alpha >= 0.01:
        return np.zeros((len(n), len(pairs.a)))
    n_a, n_b = n[:, pairs.a], n[:, pairs.b]
    error = np.sqrt(total * (total + 1) / 12 * (1 / np.maximum(n_a, 1) + 1 / np.maximum(n_b, 1)))
    approximate = two_sided_normal(ratio(total - (n_a + n_b) / 2, error))
    smallest: Array = np.maximum(approximate, 2 / arrangements(n_a, n_b, total - n_a - n_b))
    return smallest
