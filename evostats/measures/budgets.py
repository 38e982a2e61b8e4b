"""Runs seen by evaluations: what a budget buys, and what a target costs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import (
    EVALUATIONS,
    READ_AT,
    RECORD_COST,
    clock_of,
    logs_improvements,
    require_cumulative,
)
from evostats.log.names import Log, require
from evostats.log.roles import CARRIED_SCORES, Role, Score, is_known_quantity
from evostats.measures.clocks import timed_by
from evostats.measures.copies import copied_runs
from evostats.measures.improvement import require_improving_curves
from evostats.measures.intervals import intervals_of_clock
from evostats.measures.limits import (
    budget_records,
    capped,
    failure_costs,
    finished_within,
    overshot_budgets,
    runs_going_on,
    stated_budgets,
    within,
    without_unmet_budgets,
)
from evostats.measures.rows import Dims, floats, labelled, labelled_set, over_rows, spanning
from evostats.measures.runtimes import LEAST_RUNS, ert_interval
from evostats.measures.scores import (
    carried_on,
    chosen_values,
    generation_scores,
    last_costs,
    score_curve,
    spent_by,
    violation_curves,
)
from evostats.measures.values import Values
from evostats.results.kinds import Kind, built_in

ERT = built_in(Kind("ert", "Expected running time", "running time"))


def fixed_budget(
    log: Log,
    budgets: Any,
    var: str | None = None,
    *,
    score: Score | None = None,
    clock: str | None = None,
) -> xr.DataArray:
    """Find each run's score at given numbers of evaluations, as a test does for ``budget=``.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``evaluations`` and a sense.
    budgets : float, sequence of float, or DataArray
        Numbers of evaluations. A DataArray may vary with a factor.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    score : {"best_so_far", "best", "mean", "median", "champion"}, optional
        What stands for a run; by default the variable's own, which for fitness is the best so far.
    clock : str, optional
        A variable that holds each run's cost so far, such as ``"seconds"``, to count in place of
        evaluations.

    Returns
    -------
    DataArray
        Along ``budget``: NaN before a run's first record. After its last, a run keeps its best so
        far, and has no other score. Any variable but the fitness keeps its name. The coordinate
        ``read_at`` holds the cost of the record that was read, while the run goes on.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[7, 2]], sense="min", evaluations=[20, 40])
    >>> log.evo.fixed_budget([10, 30, 90]).values
    array([[nan,  7.,  2.]])
    """
    dataset = timed_by(log, clock)
    values = chosen_values(dataset, var, "fixed_budget")
    role, chosen = values.role, score or values.role.score
    grid, labels, single = points_along(dataset, "budget", budgets)
    logged = generation_scores(dataset, values, chosen)
    curve = carried_on(dataset, values, chosen, logged)
    carry = chosen in CARRIED_SCORES or "generation" not in curve.dims
    found = at_budgets(dataset, curve, grid, carry=carry, purpose="fixed_budget")
    coords = {"budget": labels, "evaluations": spent_on(dataset, logged, "fixed_budget")}
    coords |= runs_going_on(dataset, logged)
    for key, least in violation_curves(dataset, values, chosen).items():
        coords[key] = at_budgets(dataset, least, grid, carry=carry, purpose="fixed_budget")
    if "generation" in logged.dims and "generation" in dataset.variables[EVALUATIONS].dims:
        coords[READ_AT] = _costs_read(dataset, logged, grid)
    name = "fixed_budget" if role.is_fitness else role.name
    attrs = role.inherited() if role.is_fitness and chosen == "best_so_far" else role.scored(chosen)
    result = labelled(dataset, found, name, attrs, **coords)
    return result.squeeze("budget") if single else result


def _costs_read(log: xr.Dataset, scores: xr.Variable, budgets: xr.Variable) -> xr.Variable:
    """Return the cost of the record that stands for each budget; NaN once a run has ended."""
    inputs = [*on_clock(log, scores, "fixed_budget"), (budgets.astype(float), ("budget",))]
    function = functools.partial(_costs_of_records, logs_improvements(log))
    return over_rows(function, inputs, [{"budget": budgets.sizes["budget"]}])[0]


def _costs_of_records(of_improvements: bool, clock: Array, scores: Array, budgets: Array) -> Array:
    if of_improvements:  # nothing changed between the record and the budget
        return budgets.copy()
    return _in_order(lambda grid: kernels.curves.costs_read(scores, clock, grid), budgets, 1)


def fixed_target(
    log: Log, targets: Any, var: str | None = None, *, budget: Any = None, clock: str | None = None
) -> xr.DataArray:
    """Find how many evaluations each run took to reach given fitness values.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``evaluations`` and a sense.
    targets : float, sequence of float, or DataArray
        Fitness values, reached by equal or better ones. A DataArray may vary with a factor, as
        ``log.optimum + 1e-8`` does.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    budget : float or DataArray, optional
        Where the runs stop, so that a later hit is a miss. By default their ``max_evaluations``
        if any run passes its own by over 10%, else their ends. ``math.inf`` counts every hit.
    clock : str, optional
        A variable that holds each run's cost so far, such as ``"seconds"``, to count in place of
        evaluations.

    Returns
    -------
    DataArray
        Along ``target``. A miss is infinity, so that it counts in every median and test.
        Lower is better. A hit counts at the end of its generation, whose mean cost is in the
        coordinate ``record_cost``.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[7, 2]], sense="min", evaluations=[20, 40])
    >>> log.evo.fixed_target([7, 5, 0]).values
    array([[20., 40., inf]])
    """
    dataset = timed_by(log, clock)
    times = fixed_target_of(dataset, chosen_values(dataset, var, "fixed_target"), targets, budget)
    costs = dataset.variables[EVALUATIONS]
    if "generation" not in costs.dims or logs_improvements(dataset):
        return times
    return times.assign_coords({RECORD_COST: over_rows(_per_record, [(costs, ("generation",))])[0]})


def _per_record(clock: Array) -> Array:
    last = kernels.curves.last_known(floats(clock))
    return np.asarray(spent_by(last, floats(clock)) / np.maximum(last + 1, 1), float)


def fixed_target_of(dataset: xr.Dataset, values: Values, targets: Any, budget: Any) -> xr.DataArray:
    """Return the `fixed_target` of values that were chosen already."""
    goals, labels, single = targets_along(dataset, values.role, targets)
    limits = limits_of(dataset, budget)
    times, spent, going_on = hitting_times(dataset, values, goals, "fixed_target")
    times, spent = within(limits, times, spent)
    coords = {"target": labels, "evaluations": spent, **going_on, **intervals_of_clock(dataset)}
    coords |= finished_within(dataset, limits, spent)
    if limits is not None and "max_evaluations" in {*dataset.coords} - {*dataset.dims}:
        coords["max_evaluations"] = capped(stated_budgets(dataset), limits)
    attrs = {"sense": "min"}
    if clock_of(dataset) != EVALUATIONS:
        attrs["counts"] = clock_of(dataset)
    result = labelled(dataset, times, "fixed_target", attrs, **coords)
    return result.squeeze("target") if single else result


def ert(
    log: Log,
    targets: Any,
    var: str | None = None,
    *,
    budget: Any = None,
    interval: bool = False,
    clock: str | None = None,
) -> xr.Dataset:
    """Estimate the expected running time to reach given fitness values, with restarts.

    It is the evaluations that all runs spent until they reached the target or stopped, over the
    number that reached it. A run whose ``finished`` is False, if it missed, costs its group's
    budget: the ``max_evaluations`` or what the longest run spent, whichever is more.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``evaluations`` and a sense.
    targets, var, budget, clock
        As for :func:`fixed_target`. A run that has no hit within the budget costs at most that.
    interval : bool, default False
        Add ``ert_low`` and ``ert_high``, a 95% interval, given 10 runs or more. Copies of other
        runs are then left out, as in a test.

    Returns
    -------
    Dataset
        ``ert`` (infinity where no run succeeded), ``success_rate``, and ``n``, the runs.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([0, 5, 5], sense="min", evaluations=[100, 100, 1000])
    >>> log.evo.ert(0).ert.item()
    1200.0
    """
    dataset = timed_by(log, clock)
    values = chosen_values(dataset, var, "ert")
    goals, labels, single = targets_along(dataset, values.role, targets)
    limits = limits_of(dataset, budget)
    times, spent, going_on = hitting_times(dataset, values, goals, "ert")
    times, spent = (spanning(each, {"run": 1}) for each in within(limits, times, spent))
    dataset = without_unmet_budgets(dataset, going_on, spent)
    records = {"measure": ERT.name, **budget_records(dataset, limits, spent)}
    spent = failure_costs(dataset, limits, spent)
    if interval and (copies := copied_runs(dataset, values)) is not None:
        times, spent = times.where(~copies), spent.where(~copies)
        records["copied_runs"] = copies.sum("run")
    hit, n = times < np.inf, times.notnull().sum("run")
    hits = hit.sum("run")
    total = times.where(hit, spent).sum("run")
    expected = (total / hits.where(hits > 0)).fillna(np.inf).where(n > 0)
    rate = hits / n.where(n > 0)
    expected.attrs, rate.attrs = {"sense": "min"}, {"sense": "max"}
    variables = {"ert": expected, "success_rate": rate, "n": n}
    if interval:
        allowed = stated_budgets(dataset)
        if limits is not None:
            allowed = limits.where(~(allowed < limits) & (limits < np.inf), allowed)
        runs = [
            (spanning(x, {"run": times.sizes["run"]}), ("run",)) for x in (times, spent, allowed)
        ]
        variables["ert_low"], variables["ert_high"] = over_rows(ert_interval, runs, [{}, {}])
        records["definition"] = f"with 95% intervals where there are at least {LEAST_RUNS} runs"
    result = labelled_set(dataset, variables, records, target=labels)
    result["target"].attrs["sense"] = values.role.sense
    return result.squeeze("target") if single else result


def limits_of(log: xr.Dataset, budget: Any) -> xr.Variable | None:
    """Return the cost up to which each run counts; None where all count to their ends."""
    if budget is None:
        return overshot_budgets(log)
    limits = points_along(log, "budget", budget)[0].astype(float)
    if limits.sizes["budget"] > 1 or not (limits > 0).all():
        raise ValueError(f"This takes one budget above 0 for each run, got {budget!r}.")
    return limits.isel(budget=0) if (limits < np.inf).any() else None


def at_budgets(
    log: xr.Dataset, curve: xr.Variable, budgets: xr.Variable, *, carry: bool, purpose: str
) -> xr.Variable:
    """Read a curve at numbers of evaluations, which lie along ``budget``."""
    if not (budgets > 0).all():
        raise ValueError(f"A budget is a number of {clock_of(log)} above 0, got {budgets.values}.")
    inputs = [*on_clock(log, curve, purpose), (budgets.astype(float), ("budget",))]
    function = functools.partial(_at_budgets, carry)
    return over_rows(function, inputs, [{"budget": budgets.sizes["budget"]}])[0]


def _at_budgets(carry: bool, clock: Array, values: Array, budgets: Array) -> Array:
    clock = checked_clock(values, clock)
    return _in_order(lambda grid: kernels.curves.at_budgets(values, clock, grid, carry), budgets, 1)


def _in_order(scan: Callable[[Array], Array], points: Array, direction: int) -> Array:
    """Run a scan that needs each row's points sorted, and return its results in their order."""
    if (direction * np.diff(points) >= 0).all():
        return scan(points.copy())
    order = np.argsort(direction * points, axis=1)
    found = scan(np.take_along_axis(points, order, axis=1))
    return np.take_along_axis(found, np.argsort(order, axis=1), axis=1)


def hitting_times(
    log: xr.Dataset, values: Values, targets: xr.Variable, purpose: str
) -> tuple[xr.Variable, xr.Variable, dict[str, xr.Variable]]:
    """Return the evaluations to reach each target, all that each run spent, and `runs_going_on`."""
    function = functools.partial(_hitting_times, values.sign(purpose))
    curve = score_curve(log, values, "best")
    require_improving_curves(log, values.role, curve)
    inputs = [*on_clock(log, curve, purpose), (targets, ("target",))]
    times, spent = over_rows(function, inputs, [{"target": targets.sizes["target"]}, {}])
    return times, spent, runs_going_on(log, curve)


def _hitting_times(sign: float, clock: Array, values: Array, targets: Array) -> tuple[Array, Array]:
    # Rounded as the log is, so that a float32 run that logged the target has reached it.
    goals = sign * targets.astype(values.dtype).astype(float)
    clock = checked_clock(values, clock)
    times = _in_order(
        lambda grid: kernels.curves.hitting_times(values, sign, clock, grid), goals, -1
    )
    return times, spent_by(kernels.curves.last_known(values), clock)


def on_clock(log: xr.Dataset, curve: xr.Variable, purpose: str) -> list[tuple[xr.Variable, Dims]]:
    """Pair a curve with its evaluations, as inputs of `over_rows`."""
    clock = require(log, "evaluations", purpose)
    if "generation" in curve.dims and "generation" not in clock.dims:
        raise ValueError(
            f"{purpose} needs {clock_of(log)!r} for each generation, not only each run."
        )
    # The clock is first, since it ends with the run even where the curve is carried on.
    return [(spanning(each, {"generation": 1}), ("generation",)) for each in (clock, curve)]


def spent_on(log: xr.Dataset, curve: xr.Variable, purpose: str) -> xr.Variable:
    """Return each run's evaluations at its last value, which ``where`` may have moved forward."""
    return over_rows(last_costs, on_clock(log, curve, purpose))[0]


def checked_clock(values: Array, clock: Array) -> Array:
    """Refuse evaluations that fall, or that some runs lack."""
    clock = floats(clock)
    require_cumulative(clock)
    blind = np.flatnonzero(np.isnan(clock[:, 0]))
    if (np.isnan(clock[blind]).all(axis=1) & ~np.isnan(values[blind]).all(axis=1)).any():
        raise ValueError(
            "Some runs have values but no 'evaluations', so they cannot be placed on a budget. "
            "Supply their evaluations, or leave them out with .sel or .drop_sel."
        )
    return clock


def targets_along(log: xr.Dataset, role: Role, targets: Any) -> tuple[xr.Variable, Array, bool]:
    """Lay out targets, unless they come from an ``optimum`` that arithmetic has left behind."""
    if "optimum" not in role.attrs or "optimum" not in log.variables:
        return points_along(log, "target", targets)
    is_stale = role.lost_optimum or (log.variables["optimum"].fillna(0) != 0).any()
    if not is_stale:
        return points_along(log, "target", targets)
    listed = targets if isinstance(targets, list | tuple) else [targets]
    if any(_comes_from_optimum(log, target) for target in listed):
        remedy = "Pass the target as a number on the new scale."
        if not role.lost_optimum:
            remedy = "Pass the error as a number, or call with_sense, which sets the optimum to 0."
        raise ValueError(
            f"The target was built from the log's 'optimum', which is that of {role.name!r} "
            f"before its numbers changed. {remedy}"
        )
    return points_along(log.drop_vars("optimum"), "target", targets)


def _comes_from_optimum(log: xr.Dataset, target: Any) -> bool:
    """Tell such a target from one that another variable gave, which keeps that variable's name."""
    if not isinstance(target, xr.DataArray):
        return False
    of_another = target.name in log.variables or is_known_quantity(target.name)
    return target.name == "optimum" or ("optimum" in target.coords and not of_another)


def points_along(log: xr.Dataset, dim: str, points: Any) -> tuple[xr.Variable, Array, bool]:
    """Lay budgets or targets along their dimension. Also returns labels, and whether it was one."""
    if isinstance(points, list | tuple) and any(isinstance(x, xr.DataArray) for x in points):
        each = [xr.DataArray(x).reset_coords(drop=True) for x in points]
        points = xr.concat(xr.broadcast(*each), dim)
    if not isinstance(points, xr.DataArray):
        grid = np.atleast_1d(np.asarray(points))
        if grid.dtype.kind not in "iuf" or grid.ndim > 1 or not grid.size or np.isnan(grid).any():
            raise ValueError(f"Each {dim} must be a number, but got {points!r}.")
        return xr.Variable(dim, grid), grid, np.ndim(points) == 0
    shared = {name: log[name] for name in points.indexes if name in log.indexes}
    variable = spanning(points.reindex(shared).variable.astype(float), {dim: 1})
    if dim in points.coords:
        labels = np.atleast_1d(points[dim].values)
    elif variable.ndim == 1:
        labels = variable.values
    elif dim == "target":
        labels = _target_names(log, variable)
    elif dim in points.dims:
        raise ValueError("Budgets that vary with a factor need a coordinate 'budget' to name them.")
    else:
        labels = np.array([np.nan])
    return variable, labels, dim not in points.dims


def _target_names(log: xr.Dataset, targets: xr.Variable) -> Array:
    """Name targets that vary with a factor: by their distance from the optimum, or their range."""
    names = []
    for i in range(targets.sizes["target"]):
        own = targets.isel(target=i)
        gaps = (own - log.variables.get("optimum", np.nan)).values
        # Four digits, since adding a large optimum has rounded a small distance.
        spelled = {f"{gap:+.4g}" for gap in gaps[~np.isnan(gaps)]}
        if len(spelled) == 1:
            gap = spelled.pop()
            names.append(f"optimum {gap[0]} {gap[1:]}")
        else:
            names.append(f"{float(own.min()):.12g} to {float(own.max()):.12g}")
    return np.array(names)
