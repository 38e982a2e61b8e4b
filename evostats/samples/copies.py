"""Groups whose runs are copies of one curve: a deterministic algorithm, or one seed for all."""

from dataclasses import replace

import numpy as np

from evostats.kernels.blocks import Array
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Runs can share a first and a last value by chance, as when all start alike and reach the optimum.
_LEAST_DISTINCT_VALUES = 3


def with_copies(samples: Samples, course: Course) -> Samples:
    """Mark the groups whose runs have the same values at the same cost throughout."""
    if samples.members != ("run",) or course.ends.first is None:
        return samples
    ends = samples.values
    if samples.records["when"] != "end":
        ends = samples.like_values(course.ends.score)
    suspects = all_equal(ends)[..., 0]
    if not suspects.any():
        return samples
    curves = samples.regrouping(course.generation_scores)
    clock = None if course.clock is None else samples.regrouping(course.clock.compute())
    dims = [dim for dim in (*samples.slices, *samples.by) if dim in curves.dims]
    dims = [dim for dim in dims if dim != "generation"]
    copies = samples.per_group(suspects)
    copies = copies.any([dim for dim in copies.dims if dim not in dims]).copy()
    for index in np.argwhere(copies.values):
        at = dict(zip(copies.dims, index, strict=True))
        runs = curves.isel(at).transpose("run", "generation").values
        ran = ~np.isnan(runs).all(axis=1)
        alike = _are_one(runs[ran])
        if alike and clock is not None and "run" in clock.dims:
            spent = clock.isel(at, missing_dims="ignore").transpose("run", "generation").values
            alike = _are_one(spent[ran])
        distinct = np.unique(runs[ran][0])
        copies[at] = alike and np.count_nonzero(~np.isnan(distinct)) >= _LEAST_DISTINCT_VALUES
    if not copies.any():
        return samples
    marks = samples.lay_out(copies)[..., 0]
    return replace(samples, copies=marks).recording(copies=samples.per_group(marks))


def _are_one(runs: Array) -> bool:
    return np.array_equal(runs, np.broadcast_to(runs[0], runs.shape), equal_nan=True)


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
