"""Who exists in a log, as opposed to the padding that makes it rectangular."""

import functools
import operator
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.lineage import lineage_names
from evostats.log.names import AXES, COORDINATES
from evostats.log.roles import fitness_name
from evostats.ragged.array import as_array
from evostats.ragged.building import prefixes
from evostats.ragged.marked import last_true


def stated_alive(log: xr.Dataset) -> xr.Variable | None:
    """Return the log's ``alive`` as booleans, or None where it has no such mask."""
    if "alive" not in log.variables:
        return None
    mask = log.variables["alive"]
    axes = mask.attrs.get("over", "").split()
    reduced = any(axis not in mask.dims and axis not in log.coords for axis in axes)
    if axes and (reduced or mask.dtype != bool) and fitness_name(log):
        # Reducing a log, or arithmetic on it, has made nonsense of the mask. Padding is still NaN.
        return _has_values(log)
    if mask.dtype == bool:
        return mask
    # xr.concat fills the mask of a log that had none with NaN: its runs speak for themselves.
    within_run = [dim for dim in ("generation", "individual") if dim in mask.dims]
    maskless = mask.isnull().all(within_run)
    stated: xr.Variable = (mask == 1) | (maskless & _has_values(log))
    return stated


def alive(log: xr.Dataset) -> xr.Variable:
    """Return True for every individual that exists."""
    stated = stated_alive(log)
    if stated is not None:
        return stated
    if fitness_name(log) is None and "genome" in log and "padding" in log["genome"].attrs:
        raise ValueError(
            "This genome is padded with zeros, and only the log's 'alive' tells them from real "
            'genes. Call the method on the whole log, or on log[["genome", "alive"]].'
        )
    return _has_values(log)


def without_dropped(log: xr.Dataset) -> xr.Dataset:
    """Leave out of the populations those offspring that a lineage marks as ``dropped`` at birth."""
    dropped = log.variables.get("dropped")
    if dropped is None or "individual" not in dropped.dims or "individual_id" not in log.variables:
        return log
    return log.assign(alive=with_axes_noted(alive(log) & (dropped != 1))).drop_vars("dropped")


def last_generations(log: xr.Dataset) -> xr.Variable | None:
    """Return the label of each run's last generation with a value; NaN for a run with none."""
    name = fitness_name(log)
    outline = log[[own for own in (name, "alive") if own in log]] if name else log
    if "generation" not in outline.dims or log["generation"].dtype.kind not in "iuf":
        return None
    if any(values.chunks for values in outline.values()) or not outline.sizes["generation"]:
        return None
    labels = log["generation"].values.astype(float)
    # Where every run has the last generation, no other need be read.
    for generations in (slice(-1, None), slice(None)):
        part = outline.isel(generation=generations)
        known = alive(part) & _has_values(part) if name else alive(part)
        known = known.any("individual") if "individual" in known.dims else known
        if "generation" not in known.dims:
            return None
        known = known.transpose(..., "generation")
        positions = last_true(known.data)
        last = np.where(positions >= 0, labels[generations][positions], np.nan)
        if not np.isnan(last).any():
            break
    return xr.Variable(known.dims[:-1], last)


def goes_beyond(
    labels: NDArray[Any], last_generation: NDArray[Any], position: NDArray[Any]
) -> NDArray[np.bool_]:
    """Mark the runs that go on after a position among the generations' labels.

    A run that ends between two generations of a thinned log does not, nor one at NaN or -1.
    """
    labels = labels.astype(float)
    following = np.append(labels[1:], [np.nextafter(labels[-1], np.inf), np.nan])
    return np.asarray(last_generation >= following[np.nan_to_num(position, nan=-1).astype(int)])


def within_runs(log: xr.Dataset, ragged: bool) -> xr.Variable:
    """Mark the generations up to each run's ``last_generation``, for values that may be ragged."""
    generation, last = log["generation"].variable, log.variables["last_generation"].compute()
    if not (ragged and generation.dims):
        within: xr.Variable = generation.to_base_variable() <= last
        return within
    lengths = np.searchsorted(generation.values, last.fillna(-np.inf).values, side="right")
    marks = prefixes(np.asarray(lengths), generation.size)
    return xr.Variable((*last.dims, "generation"), as_array(marks))


def with_axes_noted(mask: xr.Variable) -> xr.Variable:
    """Note the axes of a mask, by which `stated_alive` sees that it was reduced."""
    noted = mask.copy(deep=False)
    noted.attrs = {"over": " ".join(axis for axis in AXES if axis in mask.dims)}
    return noted


def _has_values(log: xr.Dataset) -> xr.Variable:
    names = [n for n in log.data_vars if n not in ("alive", "target_genome", *COORDINATES)]
    if fitness := fitness_name(log):
        names = [fitness]
    elif "individual" in log.dims:
        names = [name for name in names if "individual" in log.variables[name].dims]
    names = names or [*lineage_names(log)[:1]]
    present = [_present(log.variables[name]) for name in names]
    violation = log.variables.get("violation") if fitness else None
    if (
        violation is not None
        and violation.dtype.kind in "biuf"
        and violation.dims == present[0].dims
    ):
        present.append(violation > 0)  # the objective of an infeasible point is often skipped
    return functools.reduce(operator.or_, present) if present else xr.Variable((), False)


def _present(values: xr.Variable) -> xr.Variable:
    parts = [dim for dim in ("gene", "objective") if dim in values.dims]
    if values.dtype.kind in "biu":
        values = values.isel(dict.fromkeys(parts, slice(1)))
    known: xr.Variable
    if values.dtype.kind == "f":
        known = values.copy(data=~np.isnan(values.data))
    else:
        known = values != "" if values.dtype.kind == "U" else values.notnull()
    return known.any(parts) if parts else known
