"""Up to what cost a run counts, where no test settles that: in running times and in curves."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.alive import goes_beyond
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, GOES_ON
from evostats.log.finished import unfinished_runs
from evostats.measures.rows import floats, over_rows, spanning


def stated_budgets(log: xr.Dataset) -> xr.Variable:
    """Return the log's ``max_evaluations``; NaN where it states none."""
    stated = log.variables.get("max_evaluations", xr.Variable((), np.nan))
    return stated.to_base_variable().astype(float)


def overshot_budgets(log: xr.Dataset) -> xr.Variable | None:
    """Return the stated budgets if any run went well beyond its own; infinity where there is none.

    A last generation may end a little beyond the budget, and that alone cuts no run.
    """
    if not {"max_evaluations", EVALUATIONS} <= {*log.variables}:
        return None
    stated, spent = stated_budgets(log).compute(), log.variables[EVALUATIONS]
    spent = spent.max("generation") if "generation" in spent.dims else spent
    overshot = ((spent > COST_TOLERANCE * stated) & (stated > 0)).any()
    return stated.where(stated > 0, np.inf) if overshot else None


def runs_going_on(log: xr.Dataset, curve: xr.Variable) -> dict[str, xr.Variable]:
    """Return the coordinate for a measure of these curves, if a selection has shortened any.

    A log on disk always gets it, so that nothing is read yet.
    """
    if "last_generation" not in log.coords or "generation" not in curve.dims:
        return {}
    if log["generation"].dtype.kind not in "iuf":
        return {}
    inputs = [(curve, ("generation",)), (log.variables["last_generation"], ())]
    marks = over_rows(functools.partial(_go_on, log["generation"].values), inputs)[0] == 1
    return {GOES_ON: marks} if marks.chunks or marks.any() else {}


def _go_on(labels: Array, values: Array, last_generation: Array) -> Array:
    return goes_beyond(labels, last_generation, kernels.curves.last_known(floats(values)))


def without_unmet_budgets(
    log: xr.Dataset, going_on: dict[str, xr.Variable], spent: xr.Variable
) -> xr.Dataset:
    """Take the ``max_evaluations`` from the groups whose runs a selection stops well before it."""
    if not going_on or "max_evaluations" not in {*log.coords} - {*log.dims}:
        return log
    stated = stated_budgets(log)
    short = going_on[GOES_ON] & (spent * COST_TOLERANCE < stated)
    return log.assign_coords(max_evaluations=stated.where(~spanning(short, {"run": 1}).any("run")))


def within(
    limits: xr.Variable | None, times: xr.Variable, spent: xr.Variable
) -> tuple[xr.Variable, xr.Variable]:
    """Stop the runs at their limits: a later hit is a miss, and a run costs no more."""
    if limits is None:
        return times, spent
    return times.where(~(times > limits), np.inf), capped(spent, limits)


def finished_within(
    log: xr.Dataset, limits: xr.Variable | None, spent: xr.Variable
) -> dict[str, xr.Variable]:
    """Return ``finished`` for a measure that ends at these limits, and so misses a later crash."""
    if limits is None or "finished" not in log.coords or unfinished_runs(log) is None:
        return {}
    flags = log.variables["finished"]
    return {"finished": flags.where(~((flags == 0) & (spent >= limits)), True)}


def capped(costs: xr.Variable, limits: xr.Variable | None) -> xr.Variable:
    """Lower the costs that exceed their limit."""
    return costs if limits is None else costs.where(~(costs > limits), limits)


def _budget_had(log: xr.Dataset, limits: xr.Variable | None, spent: xr.Variable) -> xr.Variable:
    """Return the most that a run of each group spent or was allowed; 0 where it has none."""
    stated = capped(stated_budgets(log), limits)
    had = spent.where(~(stated > spent), stated).fillna(0)
    most: xr.Variable = spanning(had, {"run": 1}).max("run")
    return most


def failure_costs(log: xr.Dataset, limits: xr.Variable | None, spent: xr.Variable) -> xr.Variable:
    """Return what each run costs if it misses. One that did not finish costs a whole run.

    A crash would else be a cheap restart, and make its algorithm the faster.
    """
    if (unfinished := unfinished_runs(log)) is None:
        return spent
    whole = _budget_had(log, limits, spent)
    costs: xr.Variable = spent.where(~(unfinished & spent.notnull()), whole)
    return costs


def budget_records(
    log: xr.Dataset, limits: xr.Variable | None, spent: xr.Variable
) -> dict[str, Any]:
    """Record the budget that each group had, and the limit at which its runs were stopped."""
    had = _budget_had(log, limits, spent)
    records = {"cost": had.where(had > 0)}
    if (unfinished := unfinished_runs(log)) is not None:
        short = spent > 0 if limits is None else (spent > 0) & ~(spent >= limits)
        records["unfinished_runs"] = spanning(unfinished & short, {"run": 1}).sum("run")
        if "last_generation" in log.coords:  # it tells a run that was hidden from one never begun
            hidden = unfinished & spent.isnull() & log.variables["last_generation"].notnull()
            records["dropped_runs"] = spanning(hidden, {"run": 1}).sum("run")
    if limits is not None:
        records["within_budget"] = spanning(limits, {"run": 1}).max("run")
    return records
