"""Making ragged data rectangular, and leaving a log in its standard form."""

import math
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.alive import alive, last_generations, with_axes_noted
from evostats.log.clock import cost_attributes
from evostats.log.genome import with_kind
from evostats.log.levels import remember_levels
from evostats.log.lineage import lineage_names
from evostats.log.marks import mark_in_place, verified
from evostats.log.names import AXES, COORDINATES, RESERVED
from evostats.log.nested import nested_arrays
from evostats.log.roles import fitness_name
from evostats.log.sense import Sense, stating
from evostats.memory import require_bytes


def pad(lists: Any, levels: int) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Stack sequences that are ragged in their first ``levels`` levels.

    Returns the array, zero where padded, and a mask over those levels that is True elsewhere.
    """
    nested = nested_arrays(lists, levels)
    needed = math.prod(nested.shape) * (nested.dtype.itemsize + 1)
    require_bytes(needed, "The padded log", "Ask for fewer runs or generations.")
    return nested.padded(nested.dtype, np.zeros((), nested.dtype))


def finish(log: xr.Dataset, sense: Sense | None = None) -> xr.Dataset:
    """Put a freshly built log in standard form. Every builder, reader and simulator ends here.

    Axes get labels from 0 where they have none, ``evaluations`` and its kin become coordinates,
    the genome gets its kind, and ``alive`` stays only if some individual is padding. The caller
    has padded the genome with zeros, text with "" and all else with NaN.

    `sense` is one that the user typed in. A source that knows the sense calls ``with_sense``.
    """
    log = verified(log)
    unlabelled = [d for d in (*AXES, *RESERVED) if d in log.dims and d not in log.coords]
    if unlabelled:
        log = log.assign_coords({dim: np.arange(log.sizes[dim]) for dim in unlabelled})
    log = log.set_coords([n for n in (*COORDINATES, *lineage_names(log)) if n in log.data_vars])
    if "evaluations" in log.coords and log.variables["evaluations"].dtype != float:
        log = log.assign_coords(evaluations=log.variables["evaluations"].astype(float))
    if "alive" in log:
        log = log.assign(alive=alive(log))
        # A genome whose fitness is missing still exists, and only the mask can say so.
        needed = "genome" in log and "fitness" in log and bool(log["fitness"].isnull().any())
        if log["alive"].all() and not needed:
            log = log.drop_vars("alive")
    if "genome" in log:
        genome = with_kind(log.variables["genome"])
        if genome.dtype == log.variables["genome"].dtype:
            log.variables["genome"].attrs = genome.attrs  # set_coords has made a copy
        else:
            log = log.assign(genome=genome)
        log.variables["genome"].attrs.pop("padding", None)
        if "alive" in log and not log["alive"].all():
            log.variables["genome"].attrs["padding"] = "zeros"
    return traced(log if sense is None else stating(log, sense, confirmed=False))


def _hides_infeasible(fitness: xr.DataArray, violation: xr.DataArray) -> bool:
    """Tell whether the fitness alone would pass infeasible points off as good ones."""
    if violation.dtype.kind not in "biuf" or fitness.chunks:
        return bool(fitness.chunks)
    return bool(((violation.variable > 0) & (abs(fitness.variable) < np.inf)).any())


def traced(log: xr.Dataset) -> xr.Dataset:
    """Add what lets a later call see what selections and arithmetic have done to a log."""
    log, name = log.copy(), fitness_name(log)
    if name and "violation" in log.data_vars and _hides_infeasible(log[name], log["violation"]):
        log.variables[name].attrs["constrained"] = 1
    if name and (costs := cost_attributes(log)):
        log.variables[name].attrs.pop("costs_vary", None)
        log.variables[name].attrs.update(costs)
    if "alive" in log:
        log.variables["alive"].attrs = with_axes_noted(log.variables["alive"]).attrs
    coords = {}
    if (last := last_generations(log)) is not None:
        if "last_generation" in log.coords:  # it knows of generations that a selection dropped
            known = log.variables["last_generation"]
            last = known.set_dims({**known.sizes, **last.sizes}).transpose(*last.dims, ...).copy()
        coords["last_generation"] = last
    coords |= mark_in_place(log)
    # As assign_coords, which takes twice as long since it aligns the log with itself.
    log = log.drop_vars(coords, errors="ignore").merge(coords, join="override", compat="override")
    log = log.set_coords(coords)
    remember_levels(log)
    return log
