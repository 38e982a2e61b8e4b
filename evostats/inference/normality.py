"""Whether each group's values could be normal."""

import functools
from typing import Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import ONE_BLOCK, Array
from evostats.log.names import Log
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

NORMALITY = built_in(
    Kind(
        "normality",
        "Shapiro-Wilk and Lilliefors tests",
        "distribution",
        symbol="Shapiro-Wilk W",
        dims=("position",),
    )
)


@takes_sample_options
def normality(log: Log, var: str | None = None, **options: Unpack[SampleOptions]) -> xr.Dataset:
    """Test each group for normality, by the tests of Shapiro and Wilk and of Lilliefors.

    A log of several runs and no factor is one group. The tests need 3 and 4 values that are
    finite and not all equal, and are NaN otherwise. Lilliefors' p-value comes from a table that
    ends at 0.001 and 0.99.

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
        Per group: ``n``; ``statistic`` and ``pvalue``, Shapiro and Wilk's; ``lilliefors`` and
        ``lilliefors_pvalue``; ``std_skewness`` and ``std_kurtosis``; and the sorted values,
        ``sample``, along ``position``.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("symbolic_regression").evo.normality()
    >>> bool(result.pvalue.sel(experiment=4) < 0.05)
    True
    """
    samples = resolve(log, var, NORMALITY, use="description", **options)
    return run_test(samples, functools.partial(_normality, samples.group), effort=ONE_BLOCK)


def _normality(by: str, values: Array) -> Columns:
    from scipy.stats import shapiro

    rows = np.sort(values.reshape(-1, values.shape[2]).astype(float), axis=1)
    described = dict(
        zip(kernels.moments.SUMMARY, kernels.moments.describe_sorted(rows).T, strict=True)
    )
    n = described["n"].astype(int)
    tests = np.full((4, len(rows)), np.nan)
    testable = ~np.isnan(described["std_skewness"])
    for size in np.unique(n[testable]):
        chosen = testable & (n == size)
        # Both tests ignore location and scale, but SciPy takes a range below 1e-19 for none.
        samples = rows[chosen, :size] - described["median"][chosen, None]
        samples /= samples[:, -1:] - samples[:, :1]
        tests[:2, chosen] = shapiro(samples, axis=1)
        if size > 3:
            tests[2:, chosen] = _lilliefors(samples)
    names = ("statistic", "pvalue", "lilliefors", "lilliefors_pvalue")
    arrays = {"n": n, **dict(zip(names, tests, strict=True))}
    arrays |= {name: described[name] for name in ("std_skewness", "std_kurtosis")}
    columns: Columns = {name: ((by,), x.reshape(values.shape[:2])) for name, x in arrays.items()}
    return columns | {"sample": ((by, "position"), rows.reshape(values.shape))}


def _lilliefors(ordered: Array) -> tuple[Array, Array]:
    """Test sorted rows of one length, with statsmodels' p-values.

    Its function takes one row a call, and interpolates linearly in a table. So rows are put in
    order of their statistic, and a stretch of them is halved until its p-values lie on a line.
    """
    from scipy.special import ndtr
    from statsmodels.stats.diagnostic import lilliefors

    n = ordered.shape[1]
    centred = ordered - ordered.mean(axis=1, keepdims=True)
    gaps = ndtr(centred / centred.std(axis=1, ddof=1, keepdims=True)) - (np.arange(n) + 0.5) / n
    statistic = np.abs(gaps).max(axis=1) + 0.5 / n
    distances, rows = np.unique(statistic, return_index=True)
    last = len(rows) - 1
    pvalues = {end: lilliefors(ordered[rows[end]])[1] for end in {0, last}}
    stretches = [(0, last)]
    while stretches:
        low, high = stretches.pop()
        # The p-value never rises, so equal ends settle all that lies between.
        if high - low < 2 or pvalues[low] == pvalues[high]:
            continue
        shares = (distances[low : high + 1] - distances[low]) / (distances[high] - distances[low])
        step = 1 + int(np.abs(shares[1:-1] - 0.5).argmin())
        middle, share = low + step, shares[step]
        pvalues[middle] = lilliefors(ordered[rows[middle]])[1]
        on_line = pvalues[low] + share * (pvalues[high] - pvalues[low])
        # A row near either end lies on the line, whatever the curve does in between.
        if not (0.25 <= share <= 0.75 and abs(pvalues[middle] - on_line) <= 1e-12 * on_line):
            stretches += [(low, middle), (middle, high)]
    asked = sorted(pvalues)
    return statistic, np.interp(statistic, distances[asked], [pvalues[i] for i in asked])
