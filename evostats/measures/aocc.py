"""The area over the convergence curve: one number for how well a run did all along."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import EVALUATIONS, clock_of, format_cost
from evostats.log.names import Log, require_curves
from evostats.log.roles import default_by, optimum_when_asked
from evostats.measures.budgets import checked_clock, on_clock, points_along, spent_on
from evostats.measures.clocks import timed_by
from evostats.measures.copies import curve_labels
from evostats.measures.improvement import require_improving_curves
from evostats.measures.intervals import intervals_of_clock
from evostats.measures.limits import finished_within, runs_going_on
from evostats.measures.rows import floats, labelled, over_rows
from evostats.measures.scores import chosen_values, score_curve
from evostats.measures.values import missing_optimum

ERROR_BOUNDS = (1e-8, 1e2)


def aocc(
    log: Log,
    var: str | None = None,
    *,
    budget: Any = None,
    bounds: tuple[float, float] = ERROR_BOUNDS,
    clock: str | None = None,
) -> xr.DataArray:
    """Measure the area over each run's convergence curve, from 0 to 1.

    The best error so far scores 1 at the lower bound and 0 at the upper one, on a log scale. The
    area is the mean of that score over the evaluations from 0 to `budget`. A run scores 0 before
    the evaluation of its first record, and keeps its best after its last. A record counts from its
    evaluation on, and one at the very first evaluation for that too.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``evaluations``, an ``optimum`` and a sense.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    budget : float or DataArray, optional
        By default the largest ``max_evaluations``, else the longest run, of the groups on each
        problem. Captions state it.
    bounds : (float, float), default (1e-8, 1e2)
        The errors that score 1 and 0.
    clock : str, optional
        A variable that holds each run's cost so far, such as ``"seconds"``, to count in place of
        evaluations.

    Returns
    -------
    DataArray
        One value per run; higher is better. It keeps what each run spent within the budget, so that
        tests refuse unequal costs as they do for the log. Where runs are copies of one another, the
        coordinate ``repeated_curve`` tells the tests so.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[1e2, 1e-3, 1e-8]], sense="min", evaluations=[1, 20, 60])
    >>> log.assign_coords(optimum=0.0).evo.aocc(budget=100).round(6).values
    array([0.6])
    """
    low, high = checked_bounds(bounds)
    dataset = timed_by(log, clock)
    values = chosen_values(dataset, var, "aocc")
    role, sign = values.role, values.sign("aocc")
    require_curves(dataset, "aocc")
    if (optimum := optimum_when_asked(dataset, role)) is None:
        raise missing_optimum(role, "aocc measures errors, so it needs 'optimum'.")
    curve = score_curve(dataset, values, "best")
    require_improving_curves(dataset, role, curve)
    inputs = on_clock(dataset, curve, "aocc")
    spent = spent_on(dataset, curve, "aocc").compute()
    horizon = _horizon(dataset, spent, budget)
    function = functools.partial(_areas, sign, low, high, clock_of(dataset) == EVALUATIONS)
    area, solved = over_rows(function, [*inputs, (optimum, ()), (horizon, ())], [{}, {}])
    # A run that has reached the lower bound could gain nothing from the rest of the budget.
    had = spent.where(spent.isnull() | ((solved.compute() != 1) & (spent < horizon)), horizon)
    coords = {"evaluations": had, **curve_labels(dataset, curve), **runs_going_on(dataset, curve)}
    coords |= finished_within(dataset, horizon, spent)
    if (had > spent).any():
        coords["final_evaluations"] = spent
    if "max_evaluations" in dataset.variables:
        stated = dataset.variables["max_evaluations"].astype(float)
        coords["max_evaluations"] = stated.where(~(stated > horizon), horizon)
    ends = " to ".join(
        dict.fromkeys(format_cost(end(horizon.values)) for end in (np.nanmin, np.nanmax))
    )
    attrs = {
        "sense": "max",
        "measure": f"errors {low:g} to {high:g}, up to {ends} {clock_of(dataset)}",
    }
    dataset = dataset.drop_vars(["optimum", "precision"], errors="ignore")
    return labelled(dataset, area, "aocc", attrs, **coords, **intervals_of_clock(dataset))


def checked_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    """Refuse bounds of the error that span no log scale."""
    if np.shape(bounds) != (2,) or not 0 < bounds[0] < bounds[1] < np.inf:
        raise ValueError(f"bounds are two errors above 0, the lower first, but got {bounds!r}.")
    return float(bounds[0]), float(bounds[1])


def _horizon(log: xr.Dataset, spent: xr.Variable, budget: Any) -> xr.Variable:
    if budget is not None:
        budgets = points_along(log, "budget", budget)[0].astype(float)
        if budgets.sizes["budget"] > 1 or not ((budgets > 0) & (budgets < np.inf)).all():
            raise ValueError("aocc takes one finite budget above 0 for each run.")
        return budgets.isel(budget=0)
    stated = log.variables.get("max_evaluations", xr.Variable((), np.nan)).astype(float)
    had = stated.where(stated.notnull(), spent).fillna(0)
    group = default_by(log, had.sizes, must_be_clear=False)
    most = had.max([dim for dim in had.dims if dim in ("run", group)])
    horizon: xr.Variable = most.where(most > 0)
    return horizon


def _areas(
    sign: float,
    low: float,
    high: float,
    counted: bool,
    clock: Array,
    values: Array,
    optima: Array,
    budgets: Array,
) -> tuple[Array, Array]:
    if (np.isnan(optima) & ~np.isnan(values).all(axis=1)).any():
        raise ValueError("aocc needs an 'optimum' for every run, and some have none.")
    clock = checked_clock(values, clock)
    optima, budgets = optima.astype(float), budgets.astype(float)
    return kernels.benchmarks.areas(
        clock, floats(values), sign, optima, budgets, low, high, counted
    )
