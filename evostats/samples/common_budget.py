"""Reading runs whose costs differ a little at the budget that all of them had."""

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, logs_improvements
from evostats.measures.budgets import at_budgets
from evostats.measures.rows import spanning
from evostats.samples.costs import Costs
from evostats.samples.endings import laid_out, once_per_group
from evostats.samples.layout import Samples
from evostats.samples.moments import Course


def common_budgets(samples: Samples, course: Course, costs: Costs) -> Array | None:
    """Return each slice's common budget, NaN where it needs none; None where none does.

    Even 4% more evaluations make one of two equal algorithms significantly better.
    """
    if course.clock is None or costs.unit != EVALUATIONS or "individual" in samples.members:
        return None
    dearest = np.fmax.reduce(costs.most, axis=-1)
    if (costs.spent == _per_run(dearest)).all():
        return None
    had = _budgets_had(samples, course, costs)
    limits = np.where(had * COST_TOLERANCE >= _per_run(dearest), had, np.nan)
    differ = np.fmin.reduce(np.fmax.reduce(limits, axis=-1), axis=-1) < dearest
    if not differ.any():
        return None
    budgets = np.where(differ, np.fmin.reduce(limits, axis=(-2, -1)), np.nan)
    if not logs_improvements(course.log):
        # A budget buys whole generations. What the least of the runs bought may suit all better.
        lower = _least_bought(samples, course, costs, budgets)
        gap, lower_gap = budgets - lower, lower - _least_bought(samples, course, costs, lower)
        suits = (2 * lower_gap < gap) & (lower * COST_TOLERANCE >= budgets)
        # Where generations are long, going back would widen the gap.
        fairer = np.where(suits, lower_gap, gap) <= dearest - budgets
        budgets = np.where(fairer, np.where(suits, lower, budgets), np.nan)
    return None if np.isnan(budgets).all() else budgets


def _budgets_had(samples: Samples, course: Course, costs: Costs) -> Array:
    """Return each run's budget, where one is stated or shows. Meeting a target shows none."""
    stated = once_per_group(laid_out(samples, course.log, "max_evaluations"))
    end_alike = (np.fmin.reduce(costs.spent, axis=-1) == costs.most)[..., None]
    shown = np.where(costs.limited & (~costs.solved | end_alike), costs.reach, np.nan)
    had_stated = costs.solved | (~costs.cut & (costs.reach >= stated))
    return np.where(had_stated & (stated > 0), np.maximum(stated, costs.spent), shown)


def _least_bought(samples: Samples, course: Course, costs: Costs, budgets: Array) -> Array:
    """Return the earliest record at which each slice's budget reads a run that had as much."""
    assert course.clock is not None
    bought = np.nan_to_num(scores_at(samples, course, course.clock, budgets))
    bought = np.where(costs.spent >= _per_run(budgets), bought, np.nan)
    return np.asarray(np.fmin.reduce(bought, axis=(-2, -1)))


def scores_at(samples: Samples, course: Course, curve: xr.Variable, budgets: Array) -> Array:
    """Read a curve at each slice's budget, laid out as the samples are. NaN gives any value."""
    assert course.clock is not None
    dims = ["budget" if dim == "generation" else dim for dim in samples.slices]
    grid = spanning(xr.Variable(dims, np.nan_to_num(budgets, nan=1.0)), {"budget": 1})
    clock = xr.Dataset({"evaluations": samples.regrouping(course.clock.compute())})
    regrouped = samples.regrouping(curve.compute())
    read = at_budgets(clock, regrouped, grid, carry=True, purpose="A common budget")
    names = ["generation" if dim == "budget" else dim for dim in read.dims]
    return samples.lay_out(xr.Variable(names, read.data))


def _per_run(per_slice: Array) -> Array:
    return np.asarray(per_slice)[..., None, None]
