"""The share of targets that runs have reached, against the evaluations that they have spent."""

import functools
import warnings
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, are_counts, clock_of
from evostats.log.names import Log
from evostats.log.roles import optimum_when_asked
from evostats.measures.budgets import hitting_times, targets_along
from evostats.measures.clocks import timed_by
from evostats.measures.copies import copied_runs
from evostats.measures.limits import (
    budget_records,
    failure_costs,
    overshot_budgets,
    stated_budgets,
    within,
    without_unmet_budgets,
)
from evostats.measures.rows import labelled_set, over_rows, spanning
from evostats.measures.runtimes import LEAST_RUNS, ecdf_band, with_restarts
from evostats.measures.scores import chosen_values
from evostats.measures.values import missing_optimum
from evostats.results.kinds import Kind, built_in

ECDF = built_in(Kind("ecdf", "Share of targets reached", "ecdf"))

_POINTS_PER_DECADE = 20
_START_OF_OTHER_CLOCKS = 1e-3


def ecdf(
    log: Log,
    targets: Any = None,
    var: str | None = None,
    *,
    budget: float | None = None,
    interval: bool = False,
    restarts: bool = False,
    seed: int = 0,
    clock: str | None = None,
) -> xr.Dataset:
    """Compute the empirical distribution of the evaluations that runs take to reach targets.

    Neither the targets nor the grid of budgets comes from the data, so an algorithm's curve does
    not change when a rival is loaded beside it.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``evaluations`` and a sense.
    targets : sequence of float, or DataArray, optional
        Fitness values. By default 51 errors from 1e2 to 1e-8, evenly spaced on a log scale, from
        the log's ``optimum``.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    budget : float, optional
        Where the curve and its area end. By default the area ends at a group's
        ``max_evaluations``, else at its longest run. Groups whose longest runs differ by over 10%
        then get no area, since stopping early at the optimum would lower it. If any run passes its
        ``max_evaluations`` by over 10%, the curve and the restarted runs end there too.
    interval : bool, default False
        Add ``ecdf_low`` and ``ecdf_high``, a 95% interval at each budget, given 10 runs or more.
        Copies of other runs are then left out, as in a test.
    restarts : bool, default False
        Simulate restarts, as COCO does: a run that misses a target goes on with random runs of its
        group until one reaches it. The curve then passes the runs' ends, so it needs `budget`.
    seed : int, default 0
        The seed of the restarts, of which about 1,000 are simulated for each target.
    clock : str, optional
        A variable that holds each run's cost so far, such as ``"seconds"``, to count in place of
        evaluations. Unless it counts whole numbers, curve and area begin at 0.001.

    Returns
    -------
    Dataset
        ``ecdf`` along ``budget`` (20 points a decade, from 1), and ``area``, its exact mean over
        the logarithm of the evaluations from 1 to ``at_evaluations``. Higher is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[7, 2]], sense="min", evaluations=[10, 100])
    >>> result = log.evo.ecdf([8, 1])
    >>> result.ecdf.sel(budget=100).item(), result.area.item()
    (0.5, 0.25)
    """
    dataset = timed_by(log, clock)
    start = _start(dataset)
    if budget is not None and not start < budget < np.inf:
        raise ValueError(
            f"budget must be a finite number of {clock_of(dataset)} above {start:g}, "
            f"got {budget!r}."
        )
    if restarts and (interval or budget is None):
        raise ValueError("restarts=True needs a budget= at which to end, and has no interval.")
    values = chosen_values(dataset, var, "ecdf")
    role = values.role
    if targets is None:
        sign, optimum = role.sign("ecdf"), optimum_when_asked(dataset, role)
        if optimum is None:
            raise missing_optimum(role, "ecdf without targets needs 'optimum'.")
        goals = optimum + sign * xr.Variable("target", np.logspace(2, -8, 51))
    else:
        goals = targets_along(dataset, role, targets)[0]
    # With restarts, the budget is that of a series of runs.
    limits = overshot_budgets(dataset) if budget is None or restarts else None
    times, spent, going_on = hitting_times(dataset, values, goals, "ecdf")
    times, spent = within(limits, times, spent)
    dataset = without_unmet_budgets(dataset, going_on, spent)
    spent = spent.compute()
    longest = spanning(spent, {"run": 1}).fillna(0).max("run")
    horizon = _horizon(dataset, longest) if budget is None else xr.Variable((), float(budget))
    last = budget or max(float(longest.max()), float(horizon.fillna(0).max()), start)
    steps = np.arange(np.log10(last / start) * _POINTS_PER_DECADE)
    points = start * np.round(10 ** (steps / _POINTS_PER_DECADE))
    grid = np.unique(np.append(points.clip(max=last), last))
    records = {"measure": ECDF.name, "at_evaluations": horizon}
    records |= budget_records(dataset, limits, spent)
    if interval and (copies := copied_runs(dataset, values)) is not None:
        times, records["copied_runs"] = times.where(~copies), copies.sum("run")
    runs, along = (spanning(times, {"run": 1}), ("run", "target")), {"budget": len(grid)}
    if restarts:
        costs = spanning(failure_costs(dataset, limits, spent), {"run": 1})
        inputs = [runs, (horizon, ()), (costs, ("run",))]
        function = functools.partial(_restarted_distribution, grid, seed)
        curve, area = over_rows(function, inputs, [along, {}], effort=64)
        records["definition"] = "with simulated restarts"
    else:
        function = functools.partial(_distribution, grid)
        curve, area = over_rows(function, [runs, (horizon, ())], [along, {}])
    variables = {"ecdf": curve, "area": area}
    if interval:
        band = over_rows(functools.partial(ecdf_band, grid), [runs], [along, along])
        variables["ecdf_low"], variables["ecdf_high"] = band
        records["definition"] = (
            f"with pointwise 95% intervals where there are at least {LEAST_RUNS} runs"
        )
    curve.attrs, area.attrs = {"sense": "max"}, {"sense": "max"}
    if budget is not None:
        dataset = dataset.drop_vars("max_evaluations", errors="ignore")
    return labelled_set(dataset, variables, records, budget=grid)


def _start(log: xr.Dataset) -> float:
    """Return the cost at which the log scale begins."""
    if clock_of(log) == EVALUATIONS or are_counts(log.variables[EVALUATIONS].data):
        return 1.0
    return _START_OF_OTHER_CLOCKS


def _horizon(log: xr.Dataset, longest: xr.Variable) -> xr.Variable:
    longest = longest.where(longest > 0)
    stated = stated_budgets(log)
    stated = stated.max("run") if "run" in stated.dims else stated
    costs = xr.Variable.fillna(spanning(stated, longest.sizes), longest)
    rivals = [dim for dim in costs.dims if dim != "problem"]
    unsure = stated.isnull() & (longest * COST_TOLERANCE < costs.fillna(0).max(rivals))
    if unsure.any():
        warnings.warn(
            "Some groups stopped earlier than others, and the log does not say what budget they "
            f"had in {clock_of(log)}, so their area is NaN. Pass ecdf(budget=N) to end it at N.",
            stacklevel=4,
        )
    horizon: xr.Variable = costs.where(~unsure)
    return horizon


def _restarted_distribution(
    grid: Array, seed: int, times: Array, horizon: Array, spent: Array
) -> tuple[Array, Array]:
    return _distribution(grid, with_restarts(seed, times, spent), horizon)


def _distribution(grid: Array, times: Array, horizon: Array) -> tuple[Array, Array]:
    times = times.reshape(len(times), -1)
    pairs = np.count_nonzero(~np.isnan(times), axis=1).astype(float)
    pairs[pairs == 0] = np.nan
    cells = np.searchsorted(grid, times) + np.arange(len(times))[:, None] * (len(grid) + 1)
    counts = np.bincount(cells.ravel(), minlength=len(times) * (len(grid) + 1))
    curve = counts.reshape(len(times), -1).cumsum(axis=1)[:, :-1] / pairs[:, None]
    span = np.log(np.where(horizon > grid[0], horizon / grid[0], np.nan))
    reached = np.fmax(span[:, None] - np.log(np.maximum(times / grid[0], 1)), 0)
    return curve, reached.sum(axis=1) / span / pairs
