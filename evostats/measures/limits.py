"""Up to what cost a run counts, where no test settles that: in running times and in curves."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE, EVALUATIONS
from evostats.log.finished import unfinished_runs
from evostats.measures.rows import spanning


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


def within(
    limits: xr.Variable | None, times: xr.Variable, spent: xr.Variable
) -> tuple[xr.Variable, xr.Variable]:
    """Stop the runs at their limits: a later hit is a miss, and a run costs no more."""
    if limits is None:
        return times, spent
    return times.where(~(times > limits), np.inf), capped(spent, limits)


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
        records["unfinished_runs"] = spanning(unfinished & (spent > 0), {"run": 1}).sum("run")
    if limits is not None:
        records["within_budget"] = spanning(limits, {"run": 1}).max("run")
    return records
