"""How each run came to its end: at a limit, by itself, or cut short."""

import functools
from dataclasses import dataclass

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.alive import goes_beyond
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, GOES_ON, clock_of, logs_improvements
from evostats.log.finished import tells_finished
from evostats.log.names import counts_records
from evostats.measures.rows import floats, over_rows
from evostats.samples.copies import all_equal
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Runs share an end if their costs differ by no more than this factor.
_SAME_END = 1.02
# Below this error a run has solved its problem, as in COCO and the CEC competitions.
_SOLVED = 1e-8
# A run has converged if its last gain is within these shares of all that it gained, and of what
# it still lacks.
_OF_PROGRESS, _OF_GAP = 1e-5, 1e-3


@dataclass(frozen=True)
class Endings:
    """Arrays that are laid out as the samples are, or hold a value `once_per_group`.

    A run is ``limited`` if a budget or a selection stopped it, and ``cut`` if something else did
    that was not its own rule. ``reach`` is the cost up to which its last score stands.
    """

    limited: Array
    cut: Array
    reach: Array
    solved: Array


def endings_of(samples: Samples, course: Course, spent: Array, scores: Array) -> Endings:
    """Tell how the runs ended, from what they had spent and scored by then."""
    log = course.log
    count = functools.partial(_count, samples)
    allowed = once_per_group(laid_out(samples, log, "max_evaluations"))
    finished = (
        once_per_group(laid_out(samples, log, "finished"))
        if tells_finished(log)
        else np.full(allowed.shape, np.nan)
    )
    length, goes_on = _lengths(samples, course)
    at_limit, limit = _shared_limit(samples, spent, length, goes_on)
    # Among runs that all finished, two that end together may do so by chance.
    ran = ~np.isnan(spent)
    by_chance = (count(at_limit) <= 2) & (2 * count(at_limit) < count(ran))
    at_limit &= ~(by_chance & (count(ran & (finished == 1)) == count(ran)))
    solved = is_solved(samples, scores)
    # Copies of one run are those of a deterministic algorithm, which has no more to give.
    copies = _are_copies(samples, course, spent, scores)
    # Under a stated budget, a limit well below it is the algorithm's own.
    step = spent / laid_out_positions(samples, course)
    had_more = (allowed > spent * COST_TOLERANCE) | ((allowed > spent) & (allowed < spent + step))
    before_others = length < np.fmax.reduce(length, axis=-1, keepdims=True)
    had_more = had_more | ((finished == 1) & (allowed > spent) & before_others)
    unfinished = (finished == 0) & ~goes_on & ~np.isnan(scores)
    # Where a group's runs say that they have finished, a short one that does not was cut.
    complete = np.fmax.reduce(np.where(finished == 1, spent, np.nan), axis=-1, keepdims=True)
    cut = unfinished | (
        np.isnan(finished) & ~goes_on & (spent * COST_TOLERANCE < complete) & ~solved
    )
    early = np.isnan(finished) & ~goes_on & ~at_limit & (spent * COST_TOLERANCE < limit) & ~solved
    if early.any() and samples.sign is not None:
        cut |= _not_by_own_rule(samples, course, scores, early, at_limit)
    cut = once_per_group(cut)
    limited = goes_on | (at_limit & ~copies & ~had_more & ~cut)
    if clock_of(log) != EVALUATIONS:  # a limit on evaluations shows as no shared end in seconds
        limited = goes_on | (ran & ~cut)
    reach = np.where(limited | cut, spent, np.fmax(np.nan_to_num(allowed, nan=np.inf), spent))
    return Endings(limited, cut, reach, solved)


def once_per_group(array: Array) -> Array:
    """Keep one run of each group where all its runs agree, so that arithmetic spares the rest.

    The result broadcasts to the same numbers. Only a count of its runs must allow for that.
    """
    first = array[..., :1]
    return first if array.strides[-1] == 0 or (array == first).all() else array


def laid_out(samples: Samples, log: xr.Dataset, name: str) -> Array:
    """Lay out a coordinate of the runs as the samples are; NaN where the log lacks it."""
    if name not in log.variables:
        return np.broadcast_to(np.nan, samples.values.shape)
    variable = log.variables[name]
    variable = xr.Variable(variable.dims, variable.data.astype(float, copy=False))
    if "generation" in variable.dims and "generation" not in samples.by:
        variable = variable.max("generation")
    return samples.like_values(variable)


def laid_out_positions(samples: Samples, course: Course) -> Array:
    """Count each run's records, `once_per_group`; 1 where the log has no generations."""
    position, log = course.ends.position, course.log
    if position is None:
        return np.ones((*samples.values.shape[:-1], 1))
    count = once_per_group(samples.like_values(position)) + 1
    if "last_generation" not in log.coords or log["generation"].dtype.kind not in "iuf":
        return count
    # A score that was carried forward has values after the run's end.
    last = once_per_group(laid_out(samples, log, "last_generation"))
    own: Array = np.fmin(count, np.searchsorted(log["generation"].values, last, side="right"))
    return np.maximum(own, 1) if course.carried else count


def is_solved(samples: Samples, scores: Array) -> Array:
    """Mark the runs that more budget could not have helped."""
    role = samples.role
    if role.is_runtime:
        return np.isfinite(scores)
    if samples.sign is None:
        return np.zeros(scores.shape, bool)
    losses = samples.sign * scores
    solved: Array = losses <= np.fmin.reduce(losses, axis=(-2, -1), keepdims=True)
    if role.optimum is not None:
        optimum = 0 if samples.records.get("errors") else samples.like_values(role.optimum)
        solved |= samples.sign * (scores - optimum) <= _SOLVED
    return solved & (losses < np.inf)


def _are_copies(samples: Samples, course: Course, spent: Array, scores: Array) -> Array:
    """Mark the groups whose runs begin, end and cost alike. That all fail alike says nothing."""
    several_runs = "run" in samples.members and "individual" not in samples.members
    if not several_runs or samples.role.is_truth or not (alike := all_equal(scores)).any():
        return np.zeros(spent.shape, bool)
    first = scores if course.ends.first is None else samples.like_values(course.ends.first)
    alike &= all_equal(first) & all_equal(np.broadcast_to(spent, scores.shape))
    return once_per_group(alike & np.isfinite(scores))


def _lengths(samples: Samples, course: Course) -> tuple[Array, Array]:
    """Return each run's last generation, and whether it goes on beyond what is read of it."""
    log, position = course.log, course.ends.position
    length = once_per_group(laid_out(samples, log, "last_generation"))
    goes_on = np.zeros(length.shape, bool)
    if position is not None:
        read = once_per_group(samples.like_values(position))
        if "last_generation" in log.coords and log["generation"].dtype.kind in "iuf":
            goes_on = goes_beyond(log["generation"].values, length, read)
        else:
            length = read
            goes_on = (read == log.sizes["generation"] - 1) & log.attrs.get("goes_on", False)
    elif GOES_ON in log.coords:
        goes_on = once_per_group(laid_out(samples, log, GOES_ON) == 1)
    elif "generation" in log.coords and log["generation"].dtype.kind in "iuf":  # one was selected
        goes_on = ~(length <= once_per_group(samples.like_values(log.variables["generation"])))
    return np.full(length.shape, np.nan) if counts_records(log) else length, goes_on


def _shared_limit(
    samples: Samples, spent: Array, length: Array, goes_on: Array
) -> tuple[Array, Array]:
    """Mark the runs that stand at an end which their group shares, and return its cost.

    A limit shows as a pile: more runs end at it than just before it. Runs that stop by themselves
    end here and there.
    """
    ran = ~np.isnan(spent)
    longest = np.fmax.reduce(spent, axis=-1, keepdims=True)
    last = np.fmax.reduce(np.where(ran, length, np.nan), axis=-1, keepdims=True)
    piled = ran & ((length == last) | ((spent * _SAME_END >= longest) & ~goes_on))
    near = ran & (spent * COST_TOLERANCE >= longest)
    just_before = np.where(np.isnan(length), near, length * COST_TOLERANCE >= last) & ran & ~piled
    is_pile = _count(samples, piled) > np.maximum(_count(samples, just_before), 1)
    all_near = (near == ran).all(axis=-1, keepdims=True) & ~goes_on.any(axis=-1, keepdims=True)
    at_limit = np.where(all_near, near, piled & is_pile)
    return at_limit, np.fmin.reduce(np.where(at_limit, spent, np.nan), axis=-1, keepdims=True)


def _not_by_own_rule(
    samples: Samples, course: Course, scores: Array, early: Array, at_limit: Array
) -> Array:
    """Mark the early runs that neither met a target, nor converged, nor stagnated."""
    sign = samples.require_sign()
    losses = sign * scores
    # Runs that stop at a target beat those that never got there.
    at_end = np.sort(np.where(at_limit, losses, np.nan), axis=-1)
    typical = np.take_along_axis(at_end, _count(samples, at_limit) // 2, axis=-1)
    met_target = (~early | (losses < typical)).all(axis=-1, keepdims=True)
    early = early & ~met_target & (losses >= at_end[..., :1])
    if course.ends.position is None or not early.any():
        return early
    flat, longest_flat, last_gain, progress = _plateaus(samples, course)
    # Where only improvements are logged, a run may have gone on long after its last record.
    if logs_improvements(course.log) and np.nanmedian(longest_flat) == 0:
        return np.zeros_like(early)
    with np.errstate(invalid="ignore"):
        gap = losses - np.fmin.reduce(losses, axis=(-2, -1), keepdims=True)
    early &= ~((last_gain <= _OF_PROGRESS * progress) & (last_gain <= _OF_GAP * gap))
    # Under a rule of so many generations without gain, no run can have gone on for longer.
    patience = np.fmin.reduce(np.where(early, flat, np.nan), axis=-1, keepdims=True)
    longest = np.fmax.reduce(longest_flat, axis=-1, keepdims=True)
    unexplained: Array = early & ~((patience >= 2) & (longest <= patience + 1))
    return unexplained


def _plateaus(samples: Samples, course: Course) -> list[Array]:
    """Lay out the columns of `kernels.curves.plateaus`."""
    last, log = course.ends.position, course.log
    assert last is not None
    if "last_generation" in log.coords and log["generation"].dtype.kind in "iuf":
        own = log.variables["last_generation"]
        own = xr.Variable(own.dims, np.searchsorted(log["generation"].values, own.values))
        last = last.where(last < own, own)
    function = functools.partial(_plateau_columns, samples.role.sign("A run's end"))
    inputs = [(course.generation_scores, ("generation",)), (last, ())]
    return [samples.like_values(column) for column in over_rows(function, inputs, [{}] * 4)]


def _plateau_columns(sign: float, curves: Array, last: Array) -> tuple[Array, ...]:
    return tuple(kernels.curves.plateaus(floats(curves), sign, last).T)


def _count(samples: Samples, marks: Array) -> Array:
    """Count each group's marked runs. A mark that is held once stands for all of them."""
    runs_per_mark = samples.values.shape[-1] // marks.shape[-1]
    counts: Array = marks.sum(axis=-1, keepdims=True) * runs_per_mark
    return counts
