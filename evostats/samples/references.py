"""What an indicator's values were measured against, which must be the same for all groups."""

import numpy as np
import xarray as xr

from evostats.log.scales import IDEAL, JOIN_FIRST, NADIR
from evostats.measures.fronts.problems import stated_references
from evostats.samples.layout import Samples

_MOST_LISTED = 3
# The measures that are infinite just where no point is feasible, and those that can be 0 for all.
_DISTANCES, _VOLUMES = ("igd", "igd_plus", "epsilon", "spread"), ("hypervolume", "coverage")


def with_references(samples: Samples, log: xr.Dataset, *, compared: bool) -> Samples:
    """Record each slice's references. Groups that differ in them are not ``compared``."""
    stated = stated_references(log, samples.role.attrs)
    if stated is None and compared and samples.role.is_fitness and IDEAL in log.coords:
        _require_one_scale(samples, log)
    if stated is None or not set(stated.dims) <= set(samples.role.dims):
        return samples
    if not stated.dims:
        return samples.recording(references=str(stated.values)) if stated.item() else samples
    texts, codes = np.unique(stated.values.astype(str), return_inverse=True)
    codes = samples.like_values(xr.Variable(stated.dims, codes.reshape(stated.shape).astype(float)))
    codes = np.where(np.isnan(samples.values), np.nan, codes)
    words = np.empty(codes.shape[:-2], object)
    for index in np.ndindex(words.shape):
        used = [{*texts[own[~np.isnan(own)].astype(int)].tolist()} for own in codes[index]]
        used = [own for own in used if own]
        distinct = sorted(set().union(*used))
        if compared and used and not set.intersection(*used):
            raise ValueError(
                f"The groups{samples.slice_name(index)} were measured against different "
                f"references: {'; '.join(x or 'none' for x in distinct[:_MOST_LISTED])}. Measure "
                "all alike, with the same references, scale and archive=."
            )
        words[index] = " or ".join(distinct[:_MOST_LISTED])
        if len(distinct) > _MOST_LISTED:
            words[index] += f" or {len(distinct) - _MOST_LISTED} more, by instance"
    references = xr.Variable(samples.slices, words.astype(str))
    for dim in samples.slices:
        first = references.isel({dim: 0})
        references = first if (references == first).all() else references
    return samples.recording(references=references)


def with_empty_fronts(samples: Samples, log: xr.Dataset) -> Samples:
    """Record the runs without a feasible point, and the groups of which no run scores."""
    role, measure = samples.role, samples.role.name
    if f"{measure}_reference" not in log.coords or role.is_runtime or role.is_truth:
        return samples
    if measure in _DISTANCES and (counts := (samples.values == np.inf).sum(axis=-1)).any():
        return samples.recording(infeasible=samples.per_group(counts))
    if measure in _VOLUMES and not role.lost_optimum:  # arithmetic moves the 0
        zero = ((samples.values == 0).sum(axis=-1) == samples.n) & (samples.n > 0)
        return samples.recording(all_zero=samples.per_group(zero)) if zero.any() else samples
    return samples


def _require_one_scale(samples: Samples, log: xr.Dataset) -> None:
    """Refuse to compare one objective between groups that were normalised apart."""
    for end in (log.variables[IDEAL], log.variables[NADIR]):
        for dim in set(samples.by) & set(end.dims):
            if (end.fillna(-np.inf).max(dim) > end.fillna(np.inf).min(dim)).any():
                raise ValueError(f"The groups were normalised by different points. {JOIN_FIRST}")
