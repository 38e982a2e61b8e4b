"""Pairs of algorithms over many problems: Wilcoxon's signed ranks, as Demsar (2006) advises."""

import functools
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.inference.adjust import Adjustment
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.problems import (
    PerProblem,
    Suite,
    complete_ranks,
    suite_of,
)
from evostats.inference.running import Columns, run_test
from evostats.inference.signed_ranks import signed_rank_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options

WILCOXON = built_in(
    Kind(
        "wilcoxon",
        "Two-sided Wilcoxon signed-rank test",
        "pairwise",
        symbol="W",
        citation="Wilcoxon, F. (1945). Individual comparisons by ranking methods. Biometrics "
        "Bulletin 1, 80-83.",
        over_problems=True,
    )
)


@takes_sample_options
def wilcoxon(
    log: Log,
    var: str | None = None,
    *,
    over: str | None = None,
    adjust: Adjustment | None = "holm",
    control: Any = None,
    per_problem: PerProblem | None = None,
    published: Log | None = None,
    split: str | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of algorithms differ over problems, by two-sided signed-rank tests.

    Each pair uses the problems that both have. Differences of zero are dropped, and those within
    rounding error of each other tie. The p-value is exact, ties included, up to 50 differences.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    over : str, optional
        What pairs the values, by label. By default the problems, of which those that are one
        function in several dimensions count once, with their mean difference. ``"problem"`` counts
        each.
    adjust, control
        As for :func:`mannwhitney`.
    per_problem : {"ranks", "median", "mean"}, optional
        Where there are runs, a problem's difference is by default its A12 - 0.5, which does not
        depend on its scale. ``"median"`` and ``"mean"`` give the textbook test on those.
    published : Dataset, optional
        A summary table of further rivals. All groups are then compared by their means.
    split : str, optional
        A label of the problems, such as ``"dimension"``. Each of its levels gets its own result.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``statistic`` (the smaller rank sum), ``pvalue``, ``pvalue_adjusted``,
        ``significant``, ``rank_sum`` (R+) and ``wins`` (of the problems on which a is better),
        ``rank_sum_against`` (R-, of those on which b is),
        ``problems`` (how many both have) and ``left_out`` (which they do not). Per algorithm,
        ``mean_rank`` as for :func:`friedman`, and ``n``, its number of problems. ``trimmed`` is as
        for :func:`friedman`, judged pair by pair.

    References
    ----------
    Wilcoxon (1945), Biometrics Bulletin 1, 80-83.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> errors = xr.DataArray([range(1, 7), range(2, 14, 2)], dims=["algorithm", "problem"])
    >>> float(errors.evo.with_sense("min").evo.wilcoxon().pvalue.sel(a=0, b=1))
    0.03125
    """
    suite = suite_of(log, var, WILCOXON, over, per_problem, options, published, split)
    pairs = pairs_of(suite.samples, adjust, control)
    test = functools.partial(_wilcoxon, suite, pairs)
    return run_test(
        suite.samples,
        test,
        on_ranks=suite.on_ranks,
        consumed=1,
        **suite.records(),
        **pairs.records(),
    )


def signed_ranks(suite: Suite, pairs: Pairs, values: Array) -> Columns:
    """Test the pairs of ``(row, problem, group, run)``."""
    found = suite.gains(values, pairs)
    shape = found.value.shape[:2]
    gains, error = (x.reshape(-1, suite.size) for x in suite.block_gains(found))
    plus, minus, wins, losses, pvalue = signed_rank_test(gains, error)
    smaller, shared = np.minimum(plus, minus), (~np.isnan(gains)).sum(axis=1)

    def per_pair(array: Array) -> Array:
        return np.where(shared > 0, array, np.nan).reshape(shape)

    n, smallest = suite.counts(values), 2 * 0.5**shared
    return {
        "statistic": (("a", "b"), pairs.square(per_pair(smaller), per_pair(smaller), 0)),
        **pairs.verdicts(per_pair(pvalue), per_pair(smallest), n),
        "rank_sum": (("a", "b"), pairs.square(per_pair(plus), per_pair(minus), 0)),
        "rank_sum_against": (("a", "b"), pairs.square(per_pair(minus), per_pair(plus), 0)),
        "wins": (("a", "b"), pairs.square(per_pair(wins), per_pair(losses), 0)),
        **suite.coverage(pairs, found, n),
    }


def _wilcoxon(suite: Suite, pairs: Pairs, values: Array) -> Columns:
    mean_rank = complete_ranks(suite.block_losses(suite.losses(values), as_ranks=True))[2]
    return signed_ranks(suite, pairs, values) | {"mean_rank": ((suite.samples.group,), mean_rank)}
