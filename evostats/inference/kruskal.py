"""Tests on the ranks of all groups together: Kruskal and Wallis (1952), and Dunn (1964)."""

import functools
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment
from evostats.inference.arithmetic import arrangements, nan_where, ratio, two_sided_normal
from evostats.inference.generations import (
    PROCEDURES,
    REPEATED,
    differences_of_generations,
    paired_mean_ranks,
    procedure_for,
)
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.rank_sums import EXACT_SMALLER, rank_sums
from evostats.inference.running import Columns, run_test
from evostats.inference.small_samples import (
    are_sparse,
    at_least_as_drawn,
    deal_of,
    drawn_between,
    drawn_gaps,
)
from evostats.inference.superiority import overlap_of
from evostats.inference.two_groups import noting_few_runs, noting_unused_strata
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
        procedures=PROCEDURES,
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
        procedures={REPEATED: ("Dunn's test with the runs' paired standard error", "t")},
    )
)


@takes_sample_options
def kruskal(log: Log, var: str | None = None, **options: Unpack[SampleOptions]) -> xr.Dataset:
    """Test whether any of the groups differ, by the Kruskal-Wallis test with ties corrected.

    Generations of several runs are no independent groups. They get Brunner's ANOVA-type test for
    repeated measures, on the population's mean in each generation, ranked within its run.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        ``statistic`` (H), ``df``, ``pvalue`` (from chi-squared), and ``effect_size``, which is
        epsilon squared, H / (N - 1). Per group, ``n`` and ``mean_rank``; ranks ascend with the
        value. ``too_small`` marks a design in which no outcome is rarer than `alpha`. A finding on
        two small groups of runs, or on runs that nearly all tie, gets its p-value by permutation
        where that is larger, and ``by_permutation`` marks it. Over generations the statistic is F,
        with ``df`` and ``df_error``, the ranks are those within runs, and the effect size is
        Kendall's W.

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
    samples = resolve(log, var, KRUSKAL, paired=None, repeated_runs=True, of_one=True, **options)
    if samples.is_repeated:
        procedure = procedure_for(samples.sizes["generation"])
        return run_test(samples, _kruskal_of_generations, procedure=procedure)
    of_runs = samples.records["unit"] == "run"
    test = functools.partial(_kruskal, samples.group, samples.alpha, of_runs)
    return run_test(noting_unused_strata(samples), test, on_ranks=True)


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

    Generations of several runs take their standard error from the runs' own differences, and a t
    distribution; each pair is also ranked alone, and the larger t counts. Of over 101 generations,
    up to that many evenly spaced ones are compared.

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
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``mean_rank_difference`` (a minus b), ``statistic`` (z), ``pvalue``,
        ``pvalue_adjusted`` and ``significant``. Per group, ``n`` and ``mean_rank``. Groups of runs
        also have ``verdict_pvalue``, since calling one better needs C², as for :func:`mannwhitney`.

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
    samples = resolve(log, var, DUNN, paired=None, repeated_runs=True, of_one=True, **options)
    pairs = pairs_of(samples, adjust, control)
    if samples.is_repeated:
        test = functools.partial(_dunn_of_generations, pairs)
        return run_test(samples, test, procedure=REPEATED, **pairs.records())
    samples = noting_few_runs(noting_unused_strata(samples), pairs, pairs.family_size)
    test = functools.partial(_dunn, samples.group, pairs, samples.records["unit"] == "run")
    return run_test(samples, test, on_ranks=True, **pairs.records())


def joint_ranks(values: Array) -> tuple[Array, Array, Array]:
    """Return each group's size and mean rank, and the variance of all ranks."""
    ranks, ties = kernels.ranks.midranks(values)
    sums, n = kernels.moments.totals(ranks.reshape(-1, ranks.shape[2]))
    sums, n = sums.reshape(values.shape[:2]), n.reshape(values.shape[:2])
    total = n.sum(axis=1)
    variance = np.maximum(total**3 - total - ties, 0) / (12 * np.maximum(total - 1, 1))
    return n.astype(int), sums / np.where(n > 0, n, np.nan), variance


def _between(n: Array, mean_rank: Array) -> Array:
    """Return the ranks' sum of squares between the groups, which lie along the last axis."""
    centre = (n.sum(axis=-1, keepdims=True) + 1) / 2
    return np.asarray(np.nansum(n * (mean_rank - centre) ** 2, axis=-1))


def _two_small_groups(values: Array, n: Array, pvalue: Array, alpha: float) -> None:
    """Raise the findings on just two groups, one of them small, to their exact p-values."""
    if n.min() > EXACT_SMALLER:
        return
    small = (np.count_nonzero(n, axis=1) == 2) & ((n > 0) & (n <= EXACT_SMALLER)).any(axis=1)
    small &= pvalue <= alpha
    if small.any():
        both = values[small][n[small] > 0].reshape(-1, 2, values.shape[2])
        pair = Pairs(2, np.array([0]), np.array([1]), "none", alpha, ())
        pvalue[small] = np.maximum(pvalue[small], rank_sums(both, pair).pvalue[:, 0])


def _kruskal(by: str, alpha: float, of_runs: bool, values: Array) -> Columns:
    from scipy.special import chdtrc

    n, mean_rank, variance = joint_ranks(values)
    total, df = n.sum(axis=1), np.maximum(np.count_nonzero(n, axis=1) - 1, 0)
    between = _between(n, mean_rank)
    statistic = np.where(df > 0, ratio(between, variance), np.nan)
    pvalue = chdtrc(np.maximum(df, 1), statistic)
    approximate = pvalue.copy()
    if of_runs:
        _two_small_groups(values, n, pvalue, alpha)
        for row in np.flatnonzero((pvalue <= alpha) & are_sparse(n, variance)):
            drawn = drawn_between(deal_of(values[row]))
            pvalue[row] = at_least_as_drawn(pvalue[row], between[row], drawn)
    # Each order of the groups gives the largest H, once they are wholly apart.
    orders = arrangements(*(n > 0).T)
    return {
        "statistic": ((), statistic),
        "pvalue": ((), pvalue),
        "by_permutation": ((), pvalue > approximate),
        "df": ((), df),
        "effect_size": ((), statistic / np.maximum(total - 1, 1)),
        "n": ((by,), n),
        "mean_rank": ((by,), mean_rank),
        "too_small": ((), (df > 0) & (orders > alpha * arrangements(*n.T))),
    }


def _kruskal_of_generations(values: Array) -> Columns:
    n = (~np.isnan(values)).sum(axis=2)
    return differences_of_generations(values) | {"n": (("generation",), n)}


def dunn_z(pairs: Pairs, n: Array, mean_rank: Array, variance: Array) -> Array:
    """Divide each pair's difference in mean rank by its standard error, from `joint_ranks`."""
    errors = variance[:, None] / np.where(n > 0, n, np.nan)
    difference = mean_rank[:, pairs.a] - mean_rank[:, pairs.b]
    return ratio(difference, np.sqrt(errors[:, pairs.a] + errors[:, pairs.b]))


def _dunn(by: str, pairs: Pairs, of_runs: bool, values: Array) -> Columns:
    n, mean_rank, variance = joint_ranks(values)
    difference = mean_rank[:, pairs.a] - mean_rank[:, pairs.b]
    z = dunn_z(pairs, n, mean_rank, variance)
    pvalue = two_sided_normal(z)
    if of_runs:
        least = np.fmin.reduce(pvalue, axis=1)
        _two_small_groups(values, n, least, pairs.alpha)
        pvalue = np.maximum(pvalue, least[:, None])
        for row in np.flatnonzero((least <= pairs.alpha) & are_sparse(n, variance)):
            deal = deal_of(values[row])
            for pair in np.flatnonzero(pvalue[row] <= pairs.alpha):
                drawn = drawn_gaps(deal, *sorted(n[row, [pairs.a[pair], pairs.b[pair]]].tolist()))
                cell = row, pair
                pvalue[cell] = at_least_as_drawn(pvalue[cell], abs(difference[cell]), drawn)
    verdicts = pairs.verdicts(pvalue, smallest_joint_pvalues(pairs, n, n.sum(axis=1)[:, None]), n)
    if of_runs:
        # Only a slice with a finding has a verdict to confirm.
        confirmed, found = pvalue.copy(), verdicts["significant"][1].any(axis=(1, 2))
        if found.any():
            overlap = overlap_of(values[found], pairs.a, pairs.b)
            # Joint ranks can put a group first that loses to the other when the two meet alone.
            agree = (overlap.larger - 0.5) * difference[found] > 0
            own = np.where(agree, overlap.c_squared_pvalue(), 1)
            confirmed[found] = np.maximum(pvalue[found], own)
        verdicts |= pairs.of_verdicts(confirmed, n)
    return _dunn_columns(by, pairs, n, mean_rank, z, verdicts)


def _dunn_of_generations(pairs: Pairs, values: Array) -> Columns:
    n, mean_rank, _ = joint_ranks(values)
    t, pvalue = paired_mean_ranks(values, pairs)
    verdicts = pairs.verdicts(pvalue, np.zeros_like(pvalue), n)
    return _dunn_columns("generation", pairs, n, mean_rank, t, verdicts)


def _dunn_columns(
    by: str, pairs: Pairs, n: Array, mean_rank: Array, statistic: Array, verdicts: Columns
) -> Columns:
    difference, own = mean_rank[:, pairs.a] - mean_rank[:, pairs.b], nan_where(0.0, mean_rank)
    return {
        "mean_rank_difference": (("a", "b"), pairs.square(difference, -difference, own)),
        "statistic": (("a", "b"), pairs.square(statistic, -statistic, own)),
        **verdicts,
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
