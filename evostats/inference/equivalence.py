"""Showing that two groups are alike on a problem, which no failed test of a difference does."""

import functools
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats.inference.pairwise import pairs_of
from evostats.inference.running import Columns, run_test
from evostats.inference.superiority import a12_interval
from evostats.inference.two_groups import TwoGroupTest, two_group_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

EQUIVALENCE = built_in(Kind("equivalence", "Equivalence test by A12's interval", "equivalence"))


@takes_sample_options
def equivalence(
    log: Log,
    margin: float,
    var: str | None = None,
    *,
    adjust: Literal["bonferroni", "none"] = "bonferroni",
    control: Any = None,
    paired: bool | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of groups are equivalent: A12's interval lies within 0.5 ± `margin`.

    Each problem is tested alone. Over problems, use :func:`bayes`.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    margin : float
        The largest distance of A12 from 0.5 that does not matter. Choose it before seeing the runs.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    adjust : {"bonferroni", "none"}, default "bonferroni"
        By default the intervals of all pairs hold together, with confidence 1 - `alpha`.
    control, paired
        As for :func:`mannwhitney`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``a12``, ``a12_low``, ``a12_high``, ``equivalent``, and
        ``least_margin``, the smallest margin at which the pair would be. Per group, ``n``.

    Examples
    --------
    >>> import evostats
    >>> logs = {"GA": range(0, 200, 2), "DE": range(1, 200, 2)}
    >>> log = evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in logs.items()})
    >>> log.evo.equivalence(0.1).equivalent.sel(a="GA", b="DE").item()
    True
    """
    if not 0 < margin < 0.5:
        raise ValueError(f"margin is a distance of A12 from 0.5, below 0.5, but got {margin!r}.")
    require_choice("adjust", adjust, ("bonferroni", "none"))
    samples = resolve(log, var, EQUIVALENCE, paired=paired, **options)
    pairs = pairs_of(samples, adjust, control)
    each = replace(pairs, alpha=pairs.alpha / pairs.family_size)
    two_groups = two_group_test(samples, each, pairs.family_size)
    test = functools.partial(_equivalence, samples.group, samples.sign, margin, two_groups)
    records: dict[str, Any] = {
        "margin": margin,
        "definition": f"equivalent where it lies within 0.5 ± {margin:g}",
    }
    return run_test(samples, test, on_ranks=True, with_design=True, **records, **pairs.records())


def _equivalence(
    by: str,
    sign: float | None,
    margin: float,
    test: TwoGroupTest,
    values: Array,
    strata: Array | None,
    copies: Array | None,
) -> Columns:
    (sums, marks), pairs = test(values, strata, copies), test.pairs
    a12 = sums.a12(sign)
    low, high = a12_interval(a12, sums.relative_variance, sums.verdict_pvalue, pairs.alpha)
    least = np.maximum(0.5 - low, high - 0.5)
    square = {
        "a12": pairs.square(a12, 1 - a12),
        "a12_low": pairs.square(low, 1 - high),
        "a12_high": pairs.square(high, 1 - low),
        "least_margin": pairs.square(least, least),
        "equivalent": pairs.square(least, least) <= margin,
        **{name: pairs.square(x, x) == 1 for name, x in marks.items()},
    }
    columns: Columns = {name: (("a", "b"), array) for name, array in square.items()}
    return columns | {"n": ((by,), (~np.isnan(values)).sum(axis=2))}
