"""Runs that are copies of one another: from a deterministic algorithm, or from one seed."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.measures.copies import (
    REPEATED_CURVE,
    curves_at,
    first_alike,
    has_equal_runs,
    later_copies,
    later_labels,
    may_hold_copies,
)
from evostats.measures.rows import spanning
from evostats.samples.layout import Samples
from evostats.samples.moments import Course


def with_copies(samples: Samples, course: Course) -> Samples:
    """Count each run once, and mark the groups that are all copies of one.

    Such a group keeps its runs, since a deterministic baseline would give them again. Only where
    its own generations are compared does it count as one run.
    """
    if "run" not in course.ends.score.dims:
        return samples
    found = (
        _by_labels(samples, course) if course.ends.first is None else _by_curves(samples, course)
    )
    if found is None:
        return samples
    later, alike = found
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


def _by_labels(samples: Samples, course: Course) -> tuple[xr.Variable, xr.Variable] | None:
    """Do as `_by_curves` for a measure that has noted its copies before it dropped the curves."""
    if REPEATED_CURVE not in course.log.coords:
        return None
    scores = course.ends.score
    labels = spanning(course.log.variables[REPEATED_CURVE], scores.sizes).where(scores.notnull())
    later = later_labels(samples.regrouping(labels.compute()))
    runs = samples.regrouping(scores).notnull().sum("run")
    return later, (later.sum("run") == runs - 1) & (runs > 1)


def _by_curves(samples: Samples, course: Course) -> tuple[xr.Variable, xr.Variable] | None:
    """Mark the later copies, and the groups whose runs all have one course."""
    first, last = course.ends.first, course.ends.last
    assert first is not None
    assert last is not None
    # Runs with the same course have the same sum of their first and last value.
    with np.errstate(invalid="ignore", over="ignore"):
        sums = samples.regrouping(np.pi * first + last).transpose(..., "run")
    if not has_equal_runs(sums.values).any():
        return None
    curves = samples.regrouping(course.generation_scores)
    suspects = may_hold_copies(sums, curves)
    clock = course.clock
    clock = samples.regrouping(clock) if clock is not None and "run" in clock.dims else None
    later, alike = np.zeros(sums.shape, bool), np.zeros(suspects.shape, bool)
    for index in map(tuple, np.argwhere(suspects)):
        at, ran = dict(zip(sums.dims, index, strict=False)), ~np.isnan(sums.values[index])
        runs = curves_at(curves, at)[ran]
        firsts = first_alike(runs, None if clock is None else curves_at(clock, at)[ran])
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
