"""Descriptive statistics, by the conventions of the survey's tables."""

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing
from evostats.log.roles import Score
from evostats.measures.intervals import require_one_interval
from evostats.measures.rows import labelled_set
from evostats.measures.scores import chosen_values, score_curve
from evostats.measures.values import as_errors, optimum_varies_by_run
from evostats.results.kinds import Kind, built_in

SUMMARY = built_in(Kind("summary", "Summary", "summary"))

_OF_RUNS_ONLY = ("iqm", "median_low", "median_high")
_LOCATIONS = ("mean", "median", "min", "max", "q1", "q3", *_OF_RUNS_ONLY)


def summary(
    log: Log, var: str | None = None, over: str | None = None, *, score: Score | None = None
) -> xr.Dataset:
    """Summarise each population, or the runs at each generation.

    The variance divides by n - 1. Quartiles are NumPy's ``averaged_inverted_cdf``. Skewness and
    excess kurtosis are bias-corrected, then divided by sqrt(6/n) and sqrt(24/n), so that values
    beyond 2 in size suggest a sample that is not normal.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    over : str, optional
        The dimension to summarise: ``"individual"`` where there is one, else ``"run"``.
    score : {"best_so_far", "best", "mean", "median", "champion"}, optional
        What stands for a population when `over` is not ``"individual"``. By default the
        variable's own, as in tests. Runs with an ``optimum`` of their own give their errors.

    Returns
    -------
    Dataset
        ``n, mean, median, variance, min, max, q1, q3, iqr, std_skewness, std_kurtosis, std``. Over
        runs also ``iqm``, the mean of the middle half, and ``median_low`` and ``median_high``, the
        order statistics that enclose the median with 95% confidence or more (from 6 runs).

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([1, 2, float("inf")], sense="min")
    >>> float(log.evo.summary()["median"])
    2.0
    """
    dataset = as_dataset(log)
    values = chosen_values(dataset, var, "summary")
    role, dims, attrs = values.role, values.variable.dims, values.role.inherited()
    over = over or ("individual" if "individual" in dims else "run")
    if over not in dims:
        raise ValueError(
            f"summary cannot run over {over!r}: {values.name!r} has the dimensions "
            f"{listing(dims)}. Pass one of them as over=."
        )
    if not values.variable.chunks:
        require_one_interval(dataset, role.name)
    records = {"measure": SUMMARY.name, "variable": role.name, "over": over}
    names = [name for name in kernels.moments.SUMMARY if name not in _OF_RUNS_ONLY]
    if over == "individual":
        if score is not None:
            raise ValueError('score applies to a summary of runs. Add over="run".')
        values = values.of_members(dataset)
        function, records["subject"] = _of_individuals, role.words("")
    else:
        records["score"] = score or role.score
        curve = score_curve(dataset, values, records["score"])
        error = over == "run" and optimum_varies_by_run(role)
        if error:
            curve, attrs = as_errors(role, curve), attrs | {"sense": "min", "optimum": "zero"}
        values = values.with_variable(curve)
        records["subject"] = role.words(records["score"], error=error)
        function, names = _of_runs, [*names, *_OF_RUNS_ONLY]
    columns = dict(zip(names, values.reduce(function, over, [{}] * len(names)), strict=True))
    columns["n"] = columns["n"].astype(int)
    columns["std"] = columns["variance"] ** 0.5
    for name in columns.keys() & _LOCATIONS:
        columns[name].attrs = dict(attrs)
    return labelled_set(dataset, columns, records)


def _of_individuals(rows: Array) -> tuple[Array, ...]:
    return tuple(kernels.moments.describe(rows).T[:-1])


def _of_runs(rows: Array) -> tuple[Array, ...]:
    from scipy.special import bdtr

    ordered = np.sort(rows, axis=1)
    table = kernels.moments.describe_sorted(ordered)
    n = table[:, 0].astype(int)
    sizes, size_of = np.unique(n, return_inverse=True)
    cuts = [np.count_nonzero(bdtr(np.arange(size), size, 0.5) <= 0.025) for size in sizes]
    depth, row = np.array(cuts)[size_of], np.arange(len(n))
    ends = ordered[row, depth - 1], ordered[row, np.minimum(n - depth, rows.shape[1] - 1)]
    return (*table.T, *(np.where(depth > 0, end, np.nan).astype(float) for end in ends))
