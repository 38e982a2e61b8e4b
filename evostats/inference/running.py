"""Running a test's function of plain arrays on samples, and labelling what it returns."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array, map_blocks
from evostats.measures.rows import Dims
from evostats.samples.copies import as_single_runs
from evostats.samples.doubts import judged
from evostats.samples.layout import Samples

Columns: TypeAlias = dict[str, tuple[Dims, Array]]


def run_test(
    samples: Samples,
    test: Callable[..., Columns],
    *,
    on_ranks: bool = False,
    consumed: int = 0,
    effort: float = 1,
    with_design: bool = False,
    **records: Any,
) -> xr.Dataset:
    """Run a test on all slices and all cores, and refuse a finding that a doubt could overturn.

    Parameters
    ----------
    samples : Samples
        From :func:`evostats.samples.resolve`.
    test : callable
        Takes values as ``(row, group, member)``, NaN where there is none. Returns for each variable
        its dimensions after the row, and its array.
    on_ranks : bool, default False
        Whether only the order of the values counts. Infeasible runs then differ by their violation.
    consumed : int, default 0
        How many of the last slices the test takes in, as one over problems does.
    effort : float, optional
        How much the test needs in time or memory, which sets the size of its blocks.
    with_design : bool, default False
        Also pass the test the samples' ``strata`` and ``copies``, each an array or None. Otherwise,
        where several groups are copies of one run, it gets one run of each.
    **records
        What else the result records of its method.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> import evostats, numpy as np
    >>> log = evostats.datasets.load("forgetting")
    >>> samples = evostats.samples.resolve(log, None, evostats.Kind("range", "Range of medians"))
    >>> spread = lambda values: {"statistic": ((), np.ptp(np.median(values, axis=2), axis=1))}
    >>> run_test(samples, spread).test.item()
    'range'
    """

    def result_of(samples: Samples) -> xr.Dataset:
        copies = None if with_design or consumed else samples.copies
        samples = samples if copies is None else as_single_runs(samples)
        values = samples.ranked() if on_ranks else samples.values
        design = (samples.strata, samples.copies) if with_design else ()
        columns = in_blocks(values, test, 2 + consumed, *design, effort=effort)
        if copies is not None:
            _withhold_verdicts(columns, copies, samples.n > 0)
        return samples.result(columns, consumed=consumed, **records)

    return judged(samples, result_of)


def _withhold_verdicts(columns: Columns, copies: Array, present: Array) -> None:
    """Blank the p-values of two groups of copies, and of a test in which all groups are copies."""
    marks: dict[Dims, Array] = {
        ("a", "b"): copies[..., :, None] & copies[..., None, :],
        (): np.asarray((copies | ~present).all(axis=-1)),
    }
    for name, (dims, array) in columns.items():
        if dims in marks and ("pvalue" in name or name in ("significant", "too_small")):
            columns[name] = (
                dims,
                np.where(marks[dims], np.nan if "pvalue" in name else False, array),
            )


def in_blocks(
    values: Array,
    test: Callable[..., Columns],
    ndim: int,
    *others: Array | None,
    effort: float = 1,
) -> Columns:
    """Gather a test's named arrays over all but the last ``ndim`` axes, which ``others`` share."""
    given = [array for array in others if array is not None]
    layout: dict[str, Dims] = {}

    def arrays(block: Array, *blocks: Array) -> tuple[Array, ...]:
        parts = iter(blocks)
        columns = test(block, *(None if array is None else next(parts) for array in others))
        layout.update({name: dims for name, (dims, _) in columns.items()})
        return tuple(array for _, array in columns.values())

    ndims = [array.ndim - (values.ndim - ndim) for array in (values, *given)]
    results = map_blocks(arrays, [values, *given], ndims, effort=effort)
    return {
        name: (dims, array) for (name, dims), array in zip(layout.items(), results, strict=True)
    }
