"""Each pair of groups on its own: Mann and Whitney's test, and Vargha and Delaney's A12."""

import functools
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment
from evostats.inference.arithmetic import (
    HEAVY_TIES,
    arrangements,
    nan_where,
    ratio,
    two_sided_normal,
)
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

MANNWHITNEY = built_in(
    Kind(
        "mannwhitney",
        "Two-sided Mann-Whitney U test",
        "pairwise",
        symbol="U",
        citation="Mann, H. B. and Whitney, D. R. (1947). On a test of whether one of two random "
        "variables is stochastically larger than the other. Annals of Mathematical "
        "Statistics 18, 50-60.",
    )
)

# A p-value is exact where the smaller and the larger sample have at most so many values.
_EXACT_SMALLER, _EXACT_LARGER = 8, 500


@takes_sample_options
def mannwhitney(
    log: Log,
    var: str | None = None,
    *,
    adjust: Adjustment | None = "holm",
    control: Any = None,
    method: Literal["auto", "asymptotic"] = "auto",
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of groups differ, by the two-sided Mann-Whitney U test.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    adjust : str, default "holm"
        Also ``"bonferroni"``, ``"hochberg"``, ``"finner"``, ``"shaffer"``,
        ``"benjamini-hochberg"`` and ``"none"``.
    control : label, optional
        Compare each group with this one only.
    method : {"auto", "asymptotic"}, default "auto"
        ``"auto"`` is exact, ties included, where one sample has at most 8 values and the other at
        most 500. The normal approximation corrects for ties and continuity. What it finds in up
        to 500 values each, of unequal counts and with heavy ties, gets the exact p-value too.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``statistic`` (U of a), ``pvalue``, ``pvalue_adjusted``,
        ``significant``, and ``a12``, the chance that a value of a is better than one of b (larger,
        where there is no sense), ties counting half. ``a12_low`` and ``a12_high`` bound it with
        confidence 1 - `alpha`, unadjusted. Per group, ``n``.

    References
    ----------
    Mann and Whitney (1947), Annals of Mathematical Statistics 18, 50-60. For A12, Vargha and
    Delaney (2000), Journal of Educational and Behavioral Statistics 25, 101-132.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("sga_operators").evo.mannwhitney().sel(a=2, b=1)
    >>> float(result.statistic), float(result.a12)
    (1600.0, 1.0)
    """
    require_choice("method", method, ("auto", "asymptotic"))
    samples = resolve(log, var, MANNWHITNEY, **options)
    pairs = pairs_of(samples, adjust, control)
    test = functools.partial(_mannwhitney, samples.group, pairs, samples.sign, method == "auto")
    return run_test(samples, test, on_ranks=True, **pairs.records())


class RankSums(NamedTuple):
    """The test of each ``(row, pair)``; NaN where a group is empty."""

    u: Array
    pvalue: Array
    smallest: Array
    a12: Array
    placed: "kernels.pairs.Placements"


def rank_sums(values: Array, pairs: Pairs, sign: float | None, exact: bool = True) -> RankSums:
    """Test the pairs of ``(row, group, member)``, unadjusted."""
    placed = kernels.pairs.placements(values)
    n = np.where(placed.n > 0, placed.n, np.nan)
    n_a, n_b = n[:, pairs.a], n[:, pairs.b]
    product, total = n_a * n_b, n_a + n_b
    u = nan_where(placed.total[:, pairs.a, pairs.b], product)
    untied = total + 1 - placed.ties[:, pairs.a, pairs.b] / (total * (total - 1))
    deviation = np.sqrt(np.maximum(product * untied / 12, 0))
    pvalue = two_sided_normal(ratio(np.maximum(np.abs(u - product / 2) - 0.5, 0), deviation))
    smallest = np.zeros_like(pvalue)
    small = np.minimum(n_a, n_b) <= _EXACT_SMALLER
    if small.any():
        smallest[small] = 2 / arrangements(n_a[small], n_b[small])
        if exact:
            small &= np.maximum(n_a, n_b) <= _EXACT_LARGER
            tied = placed.ties[:, pairs.a, pairs.b] > 0
            plain = small & ~tied
            pvalue[plain] = _untied_pvalues(u[plain], n_a[plain], n_b[plain])
            pvalue[small & tied] = _tied_pvalues(values, pairs, small & tied)
    if exact:
        # With heavy ties and unequal counts, U is skewed and the approximation finds too much.
        skewed = (n_a != n_b) & (untied < (1 - HEAVY_TIES) * (total + 1))
        skewed &= (pvalue <= pairs.alpha) & ~small & (np.maximum(n_a, n_b) <= _EXACT_LARGER)
        counted = _tied_pvalues(values, pairs, skewed)
        pvalue[skewed] = np.where(np.isnan(counted), pvalue[skewed], counted)
    return RankSums(u, pvalue, smallest, (product - u if sign == 1 else u) / product, placed)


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


def _a12_interval(sums: RankSums, pairs: Pairs) -> tuple[Array, Array]:
    """Return Wilson's interval for a share with the effective sample size of A12.

    That size follows from the larger of two variances: Brunner and Munzel's, which holds for
    unequal spreads but vanishes as the groups part, and Hanley and McNeil's, which does not.
    """
    from scipy.special import stdtrit

    n, total, squares = sums.placed.n, sums.placed.total, sums.placed.squares
    n_a, n_b, share = n[:, pairs.a], n[:, pairs.b], sums.a12
    variance = np.zeros_like(share)
    for own, other in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
        size = np.maximum(n[:, own], 1)
        scatter = np.maximum(squares[:, own, other] - total[:, own, other] ** 2 / size, 0)
        variance += scatter / (np.maximum(size - 1, 1) * size * np.maximum(n[:, other], 1) ** 2)
    product, binomial = np.maximum(n_a * n_b, 1), share * (1 - share)
    growth = ((n_a + n_b) / 2 - 1) * ((1 - share) / (2 - share) + share / (1 + share))
    # Per unit of binomial variance; none exceeds that of the smaller sample's size in coin flips.
    spread = np.maximum(variance / np.maximum(binomial, 1e-300), (1 + growth) / product)
    spread = np.minimum(spread, 1 / np.maximum(np.minimum(n_a, n_b), 1))
    df = np.maximum(n_a + n_b - 2, 1).astype(int)
    used = np.flatnonzero(np.bincount(df.ravel()))
    quantile = np.empty(used[-1] + 1)
    quantile[used] = stdtrit(used, 1 - pairs.alpha / 2)
    width = quantile[df] ** 2 * spread
    centre, half = share + width / 2, np.sqrt(width * (binomial + width / 4))
    return np.maximum((centre - half) / (1 + width), 0), np.minimum(
        (centre + half) / (1 + width), 1
    )


def _mannwhitney(by: str, pairs: Pairs, sign: float | None, exact: bool, values: Array) -> Columns:
    sums = rank_sums(values, pairs, sign, exact)
    n = sums.placed.n
    half = np.where(n > 0, 0.5, np.nan)
    low, high = _a12_interval(sums, pairs)
    reverse = n[:, pairs.a] * n[:, pairs.b] - sums.u
    return {
        "statistic": (("a", "b"), pairs.square(sums.u, reverse, half * n * n)),
        **pairs.verdicts(sums.pvalue, sums.smallest, n),
        "a12": (("a", "b"), pairs.square(sums.a12, 1 - sums.a12, half)),
        "a12_low": (("a", "b"), pairs.square(low, 1 - high, half)),
        "a12_high": (("a", "b"), pairs.square(high, 1 - low, half)),
        "n": ((by,), n.astype(int)),
    }
