"""The moments at which all groups of runs were recorded.

A correlation over a run depends on which part of the run it covers, and how densely. So groups
are compared over the stretch that they share, at the pace of the one that was logged least often.
"""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.log.clock import are_unequal

# One in so many of a group's runs may end before the common stretch does, so that an early success
# does not cut all others short. They have no value then.
_ONE_IN = 10
_FEWEST_RECORDS = 3


def carried_forward(diversity: Array, loss: Array, gaps: Array) -> Array:
    """Mark the records, along the last axis, that only repeat a stopped run's last one.

    Clones may go on unchanged by themselves, so a diversity of 0 is taken at its word.
    """
    last = gaps.shape[-1] - 1 - gaps[..., ::-1].argmin(axis=-1, keepdims=True)
    end = np.take_along_axis(diversity, last, -1)
    same = (diversity == end) & ~gaps
    suspects = (np.count_nonzero(same, axis=-1) > _FEWEST_RECORDS) & (end[..., 0] > 0)
    repeats = np.zeros(gaps.shape, bool)
    same = same[suspects] & (loss[suspects] == np.take_along_axis(loss, last, -1)[suspects])
    tail = same & np.logical_and.accumulate((same | gaps[suspects])[:, ::-1], axis=1)[:, ::-1]
    lasting = tail.sum(axis=1, keepdims=True) > _FEWEST_RECORDS
    repeats[suspects] = tail & lasting & (tail.cumsum(axis=1) > 1)
    return repeats


def paces_differ(costs: Array) -> bool:
    """Tell whether groups differ in what a generation cost, from ``(group, run, generation)``."""
    known = ~np.isnan(costs)
    runs = known.sum(axis=1)
    shared = np.flatnonzero((runs[runs.any(axis=1)] > 0).all(axis=0) & runs.any(axis=0))
    if not len(shared):
        return False
    last = shared[-1]
    return bool(are_unequal([np.nanmedian(x) for x in costs[runs[:, last] > 0, :, last]]))


def common_records(times: Array) -> tuple[Array, Array]:
    """Choose the records to compare, and return them as a mask, with their moments.

    ``times`` is ``(group, run, generation)``: when each record was made, NaN where none was.
    """
    known = ~np.isnan(times)
    usable = known.sum(axis=2) >= _FEWEST_RECORDS
    groups = np.flatnonzero(usable.any(axis=1))
    if len(groups) < 2:
        return known, np.empty(0)
    first, last = np.fmin.reduce(times, axis=2), np.fmax.reduce(times, axis=2)
    spared = usable.sum(axis=1) // _ONE_IN
    start = max(np.sort(first[g, usable[g]])[-1 - spared[g]] for g in groups)
    end = min(np.sort(last[g, usable[g]])[spared[g]] for g in groups)
    covering = usable & (first <= start) & (last >= end)
    moments = np.unique(times[(times >= start) & (times <= end)])
    chosen = np.zeros(times.shape, bool)
    if not len(moments):
        return chosen, moments
    for group in groups:
        own = times[group, covering[group]]
        inside = ((own >= start) & (own <= end)).sum(axis=1)
        typical = own[np.argsort(inside)[len(own) // 2]]
        moments = _thinned(moments, typical[~np.isnan(typical)])
    for group, run in np.argwhere(covering):
        records = np.flatnonzero(known[group, run])
        chosen[group, run, records[_nearest(times[group, run, records], moments)]] = True
    return chosen, moments


def _nearest(ordered: Array, wanted: Array) -> Array:
    """Find the position of the nearest of some rising values, for each wanted one."""
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)


def _thinned(moments: Array, records: Array) -> Array:
    """Of the moments that would be read from one and the same record, keep the nearest."""
    read = records[np.unique(_nearest(records, moments))]
    return np.unique(moments[_nearest(moments, read)])
