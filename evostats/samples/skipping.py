"""Groups whose logs have fewer records than their rivals', and lose by that."""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import (
    COST_TOLERANCE,
    READ_AT,
    budget_keyword,
    clock_of,
    format_cost,
    logs_improvements,
)
from evostats.log.names import counts_records
from evostats.log.refusals import UnsafeVerdictError
from evostats.samples.common_budget import scores_at
from evostats.samples.doubts import Doubt
from evostats.samples.layout import Samples
from evostats.samples.moments import Course, Moment

_Index: TypeAlias = tuple[int, ...]
# The multiples of a refused budget near which a fair one is sought.
_NEARBY = (1, 0.75, 1.25, 0.5, 1.5, 2, 3, 4, 6, 10)


def with_doubts_of_skipping(
    samples: Samples, moment: Moment, read: Callable[[Course], Array]
) -> Samples:
    """Doubt what would not be found had the rivals skipped the same generations.

    A log of every tenth generation is read up to nine too early, and misses their best points.
    ``read`` gives the values to test from another course of the same runs.
    """
    course = moment.course
    at_own_ends = moment.records["when"] == "end" and not course.carried
    if at_own_ends or "generation" not in course.log.dims or counts_records(course.log):
        return samples
    skipped = _skipped_generations(course)
    compared = [dim for dim in samples.by if dim in skipped.dims]
    if not compared or not skipped.values.any():
        return samples
    by_any = skipped.any(compared)
    lacking = (skipped & ~skipped.all(compared)).any("generation")
    runs = samples.like_values(lacking) & ~np.isnan(samples.values)
    if not runs.any():
        return samples
    positions = xr.Variable("generation", np.arange(skipped.sizes["generation"]))
    thinned = course.generation_scores.where(~by_any | (positions == course.ends.position))
    values = read(replace(course, curve_of=lambda part: _at(thinned, course.log, part)))
    refusal = functools.partial(_refusal, samples, by_any)
    return replace(samples, doubts=(*samples.doubts, Doubt("skipped", runs, refusal, best=values)))


def with_doubts_of_lag(
    samples: Samples, moment: Moment, as_tested: Callable[[xr.Variable], xr.Variable]
) -> Samples:
    """Doubt what rests on a budget that lies well past one group's last record before it."""
    course, budget = moment.course, moment.budgets
    if READ_AT in course.log.variables:
        return _with_doubts_of_early_records(samples, course)
    if moment.records["when"] != "budget" or budget is None or course.clock is None:
        return samples
    some = course.clock.isel(run=slice(2), missing_dims="ignore").compute()
    steps = np.diff(np.fmax.accumulate(some.transpose(..., "generation").values, axis=-1))
    has_long_steps = (steps > (1 - 1 / COST_TOLERANCE) * np.nanmin(budget.values)).any()
    if not has_long_steps or logs_improvements(course.log):
        return samples
    asked = samples.like_values(budget)[..., 0, 0]
    lags = _lags_at(samples, course, asked)
    if np.isnan(lags).all():
        return samples
    earlier = np.fmin.reduce(lags, axis=-1)
    rewound = scores_at(samples, course, as_tested(course.scores), earlier)
    unchanged = np.isnan(earlier)[..., None, None] | np.isnan(rewound) | np.isnan(samples.values)
    runs = ~np.isnan(lags[..., None] + samples.values)
    remedy = functools.partial(_recorded_by_all, samples, course, asked)
    refusal = functools.partial(_lag_refusal, samples, course, lags, remedy)
    doubt = Doubt("skipped", runs, refusal, best=np.where(unchanged, samples.values, rewound))
    return replace(samples, doubts=(*samples.doubts, doubt))


def _lags_at(samples: Samples, course: Course, budgets: Array) -> Array:
    assert course.clock is not None
    goes_on = samples.like_values(course.clock.max("generation")) >= budgets[..., None, None]
    bought = np.where(goes_on, scores_at(samples, course, course.clock, budgets), np.nan)
    return _lags(samples, bought)


def _recorded_by_all(samples: Samples, course: Course, asked: Array, index: _Index) -> str:
    """Word the remedy: a record of the slowest group that suits all groups in all slices."""

    def bought(budget: float) -> Array:
        assert course.clock is not None
        costs = scores_at(samples, course, course.clock, np.full(asked.shape, budget))
        return np.where(np.isnan(samples.values), np.nan, costs)

    for factor in _NEARBY:
        budget = np.fmin.reduce(np.fmax.reduce(bought(factor * asked[index])[index], axis=-1))
        if np.isnan(budget) or (np.isnan(bought(budget)) > np.isnan(samples.values)).any():
            continue
        if np.isnan(_lags_at(samples, course, np.full(asked.shape, budget))).all():
            return f"Pass a budget that all recorded, or nearly, such as {budget_keyword(budget)}."
    return "Pass a budget that all recorded, or leave it out to compare the ends of the runs."


def _with_doubts_of_early_records(samples: Samples, course: Course) -> Samples:
    """Doubt a verdict against a lagging group where the curves are gone, after ``fixed_budget``."""
    lags = _lags(samples, samples.like_values(course.log.variables[READ_AT]))
    if np.isnan(lags).all():
        return samples
    remedy = (
        "Test the log itself with budget=, or at a budget that all recorded; or pass "
        "budget=math.inf to compare the records as they are."
    )
    refusal = functools.partial(_lag_refusal, samples, course, lags, lambda _: remedy)
    doubt = Doubt("cut", ~np.isnan(lags[..., None] + samples.values), refusal)
    return replace(samples, doubts=(*samples.doubts, doubt))


def _lags(samples: Samples, bought: Array) -> Array:
    """Return the cost of each group's records where it is well below a rival's; else NaN."""
    of_groups = np.fmax.reduce(np.where(np.isnan(samples.values), np.nan, bought), axis=-1)
    lagging = of_groups * COST_TOLERANCE < np.fmax.reduce(of_groups, axis=-1, keepdims=True)
    return np.where(lagging, of_groups, np.nan)


def _lag_refusal(
    samples: Samples, course: Course, bought: Array, remedy: Callable[[_Index], str], group: int
) -> UnsafeVerdictError:
    index = tuple(np.argwhere(~np.isnan(bought[..., group]))[0])
    cost = bought[index][group]
    return UnsafeVerdictError(
        f"The last record of {samples.group_names()[group]} within the budget"
        f"{samples.slice_name(index)} is at {format_cost(cost)} {clock_of(course.log)}, well "
        "before those of other groups, and the verdict could rest on that.",
        remedy(index),
    )


def _skipped_generations(course: Course) -> xr.Variable:
    """Mark the generations that a cell's first two runs both leave out before their ends.

    A logger's schedule is the same in each run. Where it is not, as in a log of improvements,
    nothing is marked.
    """
    # The clock counts too, since a best so far has been carried over the gaps.
    curves = [x for x in (course.generation_scores, course.clock) if x is not None]
    curves = [x.isel(run=slice(2), missing_dims="ignore") for x in curves]
    if not any(np.isnan(x.data).any() for x in curves):
        return xr.Variable((), False)
    recorded = functools.reduce(operator.and_, (x.notnull() for x in curves))
    recorded = recorded.set_dims({"run": 1, **recorded.sizes}).transpose(..., "run", "generation")
    known = recorded.values
    if not (known[..., 1:] > known[..., :-1]).any():  # no run resumes, as in nearly every log
        return xr.Variable((), False)
    from_here_on = np.cumsum(known[..., ::-1], axis=-1)[..., ::-1]
    # A run's last record may lie off the schedule.
    goes_on = from_here_on > known
    begun = known.cumsum(axis=-1) > 0
    in_all_runs = (goes_on & begun).all(axis=-2)
    differ = in_all_runs & known.any(axis=-2) & ~known.all(axis=-2)
    gaps = (goes_on & begun & ~known).any(axis=-2) & ~(known & goes_on).any(axis=-2)
    dims = [dim for dim in recorded.dims if dim != "run"]
    return xr.Variable(dims, gaps & ~differ.any(axis=-1, keepdims=True))


def _at(scores: xr.Variable, log: xr.Dataset, part: xr.Dataset) -> xr.Variable:
    """Select the scores of a part of the log's generations."""
    positions = log.get_index("generation").get_indexer(part.get_index("generation"))
    return scores.isel(generation=positions)


def _refusal(samples: Samples, skipped: xr.Variable, group: int) -> UnsafeVerdictError:
    shared = np.flatnonzero(~skipped.any([dim for dim in skipped.dims if dim != "generation"]))
    remedy = "Select the generations that all groups recorded"
    if len(shared) > 1:
        remedy += f", as in log.isel(generation=slice({shared[0]}, None, {shared[1] - shared[0]}))"
    return UnsafeVerdictError(
        f"The log of {samples.group_names()[group]} skips generations that other groups recorded, "
        "and the verdict could rest on that.",
        f"{remedy}; or pass budget=math.inf to compare the records as they are.",
    )
