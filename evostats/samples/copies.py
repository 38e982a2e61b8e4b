"""Runs that are copies of one another: from a deterministic algorithm, or from one seed."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Independent runs do not share a curve of three values, unless values recur as on a discrete
# problem. There it takes many uneven steps, each in the same generation.
_LEAST_VALUES, _LEAST_DISCRETE_STEPS = 3, 8


def first_alike(curves: Array, beside: Array | None = None) -> Array:
    """Give each of ``(run, generation)`` the number of the first with the same curves."""
    runs = curves if beside is None else np.concatenate([curves, beside], axis=1)
    firsts: dict[bytes, int] = {}
    plain = np.where(np.isnan(runs), np.nan, runs)  # NaN has several spellings in bytes
    return np.array([firsts.setdefault(run.tobytes(), i) for i, run in enumerate(plain)])


def later_copies(curves: Array, firsts: Array) -> Array:
    """Mark the runs that repeat an earlier one, where that cannot be chance."""
    runs = np.arange(len(firsts))
    repeated = np.unique(firsts[firsts != runs])
    if not len(repeated):
        return np.zeros(len(runs), bool)
    courses = {run: curves[run][~np.isnan(curves[run])] for run in np.unique(firsts)}
    values = np.concatenate([np.unique(course) for course in courses.values()])
    discrete = len(np.unique(values)) < len(values)
    proven = np.zeros(len(runs), bool)
    for run in repeated:
        steps = np.diff(courses[run][np.isfinite(courses[run])])
        steps = steps[steps != 0]
        if discrete:
            proven[run] = len(steps) >= _LEAST_DISCRETE_STEPS and not np.allclose(
                steps, steps[0], atol=0
            )
        else:
            proven[run] = len(np.unique(courses[run])) >= _LEAST_VALUES
    return np.asarray((firsts != runs) & proven[firsts])


def with_copies(samples: Samples, course: Course) -> Samples:
    """Count each run once, and mark the groups that are all copies of one.

    Such a group keeps its runs, since a deterministic baseline would give them again. Only where
    its own generations are compared does it count as one run.
    """
    ends = course.ends
    if ends.first is None or ends.last is None or "run" not in ends.score.dims:
        return samples
    # Runs with the same course have the same sum of their first and last value.
    with np.errstate(invalid="ignore", over="ignore"):
        sums = samples.regrouping(np.pi * ends.first + ends.last).transpose(..., "run")
    ordered = np.sort(sums.values, axis=-1)
    suspects = (ordered[..., 1:] == ordered[..., :-1]).any(axis=-1)
    if not suspects.any():
        return samples
    later, alike = _compare_runs(samples, course, sums, suspects)
    if not later.any():
        return samples
    if samples.is_repeated:
        return without_runs(samples, samples.lay_out(later))
    # Where a group of copies never improves, its curve is too flat to tell by itself.
    proven = alike & later.any("run")
    whole = alike & proven.any([dim for dim in proven.dims if dim not in samples.by])
    if whole.any():
        marks = samples.lay_out(whole)[..., 0]
        samples = replace(samples, copies=marks).recording(copies=samples.per_group(marks))
    return without_runs(samples, samples.lay_out(later & ~whole))


def _compare_runs(
    samples: Samples, course: Course, sums: xr.Variable, suspects: Array
) -> tuple[xr.Variable, xr.Variable]:
    """Mark the later copies, and the groups whose runs all have one course."""
    curves = samples.regrouping(course.generation_scores)
    clock = course.clock
    clock = samples.regrouping(clock) if clock is not None and "run" in clock.dims else None
    later, alike = np.zeros(sums.shape, bool), np.zeros(suspects.shape, bool)
    for index in map(tuple, np.argwhere(suspects)):
        at, ran = dict(zip(sums.dims, index, strict=False)), ~np.isnan(sums.values[index])
        runs, clocks = (
            None
            if x is None
            else x.isel(at, missing_dims="ignore").transpose("run", ...).values[ran]
            for x in (curves, clock)
        )
        assert runs is not None
        firsts = first_alike(runs, clocks)
        later[index][ran], alike[index] = later_copies(runs, firsts), not firsts.any()
    return xr.Variable(sums.dims, later), xr.Variable(sums.dims[:-1], alike)


def without_runs(samples: Samples, copies: Array) -> Samples:
    """Leave out these copies of other runs, and record how many they were."""
    copies = copies & ~np.isnan(samples.values)
    if not copies.any():
        return samples
    counts = samples.per_group(copies.sum(axis=-1))
    if samples.is_repeated:
        counts = counts.max("generation")
    samples = replace(samples, values=np.where(copies, np.nan, samples.values))
    return samples.recording(copied_runs=counts)


def all_equal(values: Array) -> Array:
    """Mark the groups that have several values, all the same. The last axis stays, with size 1."""
    low, high = (end.reduce(values, axis=-1, keepdims=True) for end in (np.fmin, np.fmax))
    equal: Array = low == high
    if equal.any():
        equal &= (~np.isnan(values)).sum(axis=-1, keepdims=True) > 1
    return equal


def as_single_runs(samples: Samples) -> Samples:
    """Where several groups are copies, keep one run of each, so that none passes for a sample."""
    if samples.copies is None:
        return samples
    several = samples.copies & (samples.copies.sum(axis=-1, keepdims=True) > 1)
    later = (~np.isnan(samples.values)).cumsum(axis=-1) > 1
    return replace(samples, values=np.where(several[..., None] & later, np.nan, samples.values))
