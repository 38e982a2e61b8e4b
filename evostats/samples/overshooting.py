"""Runs that went well past their stated budget, beside rivals that kept to it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, budget_keyword, format_cost
from evostats.log.labels import as_index
from evostats.log.refusals import UnequalCostError
from evostats.samples.common_budget import scores_at
from evostats.samples.costs import Costs
from evostats.samples.doubts import Doubt
from evostats.samples.endings import laid_out, once_per_group
from evostats.samples.layout import Samples
from evostats.samples.moments import Moment


def with_doubts_of_overshooting(
    samples: Samples, moment: Moment, costs: Costs, as_tested: Callable[[xr.Variable], xr.Variable]
) -> Samples:
    """Doubt a tie or a loss of a group that would stand better had its rivals kept to the budget.

    Its own runs leave no doubt if they have solved the problem, but the rivals may have caught up.
    """
    course = moment.course
    has_curves = course.clock is not None and costs.unit == EVALUATIONS
    if not has_curves or moment.records["when"] != "end" or "max_evaluations" not in course.log:
        return samples
    stated = once_per_group(laid_out(samples, course.log, "max_evaluations"))
    budgets = np.fmax.reduce(np.where(stated > 0, stated, np.nan), axis=(-2, -1))
    present = ~np.isnan(samples.values)
    beyond = (costs.spent > COST_TOLERANCE * budgets[..., None, None]) & present
    overshot = beyond.any(axis=-1)
    outspent = present & (~overshot & overshot.any(axis=-1, keepdims=True))[..., None]
    if not outspent.any():
        return samples

    def refusal(group: int) -> UnequalCostError:
        index = tuple(np.argwhere(outspent[..., group, :].any(axis=-1))[0])
        dearest = int(np.nanargmax(costs.most[index]))
        coords = {dim: as_index(samples.labels(dim)) for dim in samples.slices}
        return UnequalCostError(
            f"The groups had unequal budgets{samples.slice_name(index)}: "
            f"{samples.group_names()[dearest]} spent {format_cost(costs.most[index][dearest])} "
            f"evaluations, past its max_evaluations, and {samples.group_names()[group]} did not.",
            f"Pass {budget_keyword(budgets[index])} to compare at equal cost, or budget=math.inf "
            "to compare the runs whatever they cost.",
            xr.DataArray(np.where(np.isnan(budgets), np.inf, budgets), coords, samples.slices),
        )

    within = scores_at(samples, course, as_tested(course.scores), budgets)
    doubt = Doubt("outspent", outspent, refusal, best=np.where(beyond, within, samples.values))
    return replace(samples, doubts=(*samples.doubts, doubt))
