"""Each pair of groups on its own: Mann and Whitney's test, and Vargha and Delaney's A12."""

import functools
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats.inference.adjust import Adjustment
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns, run_test
from evostats.inference.superiority import a12_interval
from evostats.inference.two_groups import (
    TwoGroupTest,
    noting_few_runs,
    noting_too_few_strata,
    two_group_test,
)
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.layout import Samples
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


@takes_sample_options
def mannwhitney(
    log: Log,
    var: str | None = None,
    *,
    adjust: Adjustment | None = "holm",
    control: Any = None,
    method: Literal["auto", "asymptotic"] = "auto",
    paired: bool | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of groups differ, by the two-sided Mann-Whitney U test.

    That test also rejects where only the spreads differ, so calling a group better needs the C²
    test to reject as well.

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
    paired : bool, optional
        By default, runs are compared within each ``instance`` where the instances matter. True
        always pairs them, by instance, else by seed, else by run; False never does.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``statistic`` (U of a), ``pvalue``, ``pvalue_adjusted``,
        ``significant``, and ``a12``, the chance that a value of a is better than one of b (larger,
        where there is no sense), ties counting half. ``verdict_pvalue`` is the larger p-value of
        the two tests, adjusted. ``a12_low`` and ``a12_high`` bound A12 with confidence 1 - `alpha`,
        unadjusted. Where runs have instances, ``paired`` marks the pairs whose values all come from
        within them. Per group, ``n``.

    References
    ----------
    Mann and Whitney (1947), Annals of Mathematical Statistics 18, 50-60. For A12, Vargha and
    Delaney (2000), Journal of Educational and Behavioral Statistics 25, 101-132. For C²,
    Schüürhuis, Konietschke and Brunner (2025), Biometrical Journal 67, e70096.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("sga_operators").evo.mannwhitney().sel(a=2, b=1)
    >>> float(result.statistic), float(result.a12)
    (1600.0, 1.0)
    """
    require_choice("method", method, ("auto", "asymptotic"))
    samples = resolve(log, var, MANNWHITNEY, paired=paired, repeated_runs=True, **options)
    return mannwhitney_of(samples, pairs_of(samples, adjust, control), method == "auto")


def mannwhitney_of(samples: Samples, pairs: Pairs, exact: bool = True) -> xr.Dataset:
    """Test these pairs of samples."""
    samples = noting_few_runs(samples, pairs, pairs.family_size)
    two_groups = two_group_test(samples, pairs, pairs.family_size, exact)
    samples = noting_too_few_strata(samples, two_groups)
    test = functools.partial(_mannwhitney, samples.group, samples.sign, two_groups)
    return run_test(samples, test, on_ranks=True, with_design=True, **pairs.records())


def _mannwhitney(
    by: str,
    sign: float | None,
    test: TwoGroupTest,
    values: Array,
    strata: Array | None,
    copies: Array | None,
) -> Columns:
    (sums, marks), pairs = test(values, strata, copies), test.pairs
    n, a12 = (~np.isnan(values)).sum(axis=2), sums.a12(sign)
    half = np.where(n > 0, 0.5, np.nan)
    low, high = a12_interval(a12, sums.relative_variance, sums.verdict_pvalue, pairs.alpha)
    return {
        "statistic": (("a", "b"), pairs.square(sums.u, sums.reverse_u, half * n * n)),
        **pairs.verdicts(sums.pvalue, sums.smallest, n),
        **pairs.of_verdicts(sums.verdict_pvalue, n),
        "a12": (("a", "b"), pairs.square(a12, 1 - a12, half)),
        "a12_low": (("a", "b"), pairs.square(low, 1 - high, half)),
        "a12_high": (("a", "b"), pairs.square(high, 1 - low, half)),
        **{name: (("a", "b"), pairs.square(x, x) == 1) for name, x in marks.items()},
        "n": ((by,), n),
    }
