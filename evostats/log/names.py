"""The names that have a meaning in a log, and finding them in one."""

from collections.abc import Hashable, Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.labels import as_index, label_array
from evostats.log.marks import source_name, verified

Log: TypeAlias = xr.Dataset | xr.DataArray

AXES = ("run", "generation", "individual")
RESERVED = ("gene", "objective", "budget", "target", "a", "b", "parent")
# Ends the name of a recorded variable's further axis, as in "errors_axis".
OWN_AXIS = "_axis"
# The axes along which runs differ in size.
RAGGED = ("generation", "individual", "gene")
COORDINATES = (
    *("evaluations", "max_evaluations", "optimum", "objective_sense"),
    *("finished", "last_generation"),
)

_HOW_TO_SUPPLY = {
    "fitness": 'Name its column with columns={"fitness": "YOUR_COLUMN"} when reading, '
    'or use log.rename(YOUR_VARIABLE="fitness").',
    "genome": "Pass genome= to from_arrays or Recorder's record, or name the gene columns "
    'with columns={"genome": [...]} when reading.',
    "parent_id": "Pass ids= and parents= to from_arrays or Recorder's record, or name the columns "
    'with columns={"individual_id": ..., "parent_id": ...} when reading. Call the method on '
    "the whole log.",
    "individual_id": "Pass ids= to from_arrays or Recorder's record.",
    "evaluations": 'Name its column with columns={"evaluations": "YOUR_COLUMN"} when reading, '
    "count them with run.wrap(objective) when recording, or "
    "use log.assign_coords(evaluations=(log.generation + 1) * POPULATION_SIZE).",
}


def named_dataset(log: Log) -> xr.Dataset:
    """Return the log as a Dataset. An array without a name or a source is genes, or fitness."""
    if isinstance(log, xr.DataArray):
        name = log.name or source_name(log) or ("genome" if "gene" in log.dims else "fitness")
        return log.to_dataset(name=name)
    if not isinstance(log, xr.Dataset):
        raise TypeError(
            f"Expected an xarray Dataset or DataArray, got {type(log).__name__}. "
            "Build one with evostats.read, from_dataframe or from_arrays."
        )
    return log


def as_dataset(log: Log) -> xr.Dataset:
    """Return the log as a Dataset whose attributes are true, and whose generations ascend."""
    log = _with_plain_labels(_with_one_objective(verified(named_dataset(log))))
    if "generation" in log.xindexes:
        labels = log.indexes["generation"]
        if not labels.is_unique:
            raise ValueError(
                f"Generation {labels[labels.duplicated()][0]} occurs more than once. "
                'Join separate runs along "run", as in evostats.combine(logs, dim="run").'
            )
        if labels.dtype.kind in "iufmM" and not labels.is_monotonic_increasing:
            return log.sortby("generation")
    return log


def _with_one_objective(log: xr.Dataset) -> xr.Dataset:
    """Give a selected objective its sense, and drop the senses of objectives that have changed."""
    if "objective_sense" not in log.coords:
        return log
    if "objective" in log.dims and log.variables["objective_sense"].ndim > 1:
        log = _with_one_sense_each(log)
    stated = [n for n in log.data_vars if log.variables[n].attrs.get("sense") == "objective_sense"]
    if not stated and "fitness" in log and "optimum" not in log.variables["fitness"].attrs:
        stated = ["fitness"]  # built by hand
    if stated and "objective" in log.dims:
        return log
    if stated:
        sense = str(log["objective_sense"].values.flat[0])
        log = log.assign({name: log[name].assign_attrs(sense=sense) for name in stated})
    return log.drop_vars("objective_sense")


def _with_one_sense_each(log: xr.Dataset) -> xr.Dataset:
    """Merge the senses that ``xr.concat`` kept for problems with different objectives."""
    rows = log.variables["objective_sense"].transpose("objective", ...).values
    senses = [{"min", "max"} & {*row.flat} for row in rows]
    if any(len(each) != 1 for each in senses):
        raise ValueError(
            "The joined logs differ in the senses of their objectives. Put the objectives in one "
            "order, or negate some and call with_sense, before you join them."
        )
    return log.assign_coords(objective_sense=("objective", [each.pop() for each in senses]))


def _with_plain_labels(log: xr.Dataset) -> xr.Dataset:
    """Label a stacked factor with tuples. Stacked runs keep their levels as labels."""
    for dim in list(log.dims):
        if dim in log.xindexes and isinstance(index := log.get_index(dim), pd.MultiIndex):
            log = log.reset_index(dim)
            if dim not in AXES:
                # pandas holds None as NaN.
                labels = [tuple(None if pd.isna(x) is True else x for x in row) for row in index]
                log = log.assign_coords({dim: as_index(label_array(labels))})
    return log


def factors(log: Log) -> list[str]:
    """List the dimensions that are neither an axis of a run nor reserved."""
    named = (str(dim) for dim in log.dims if dim not in AXES + RESERVED)
    return [dim for dim in named if not dim.endswith(OWN_AXIS)]


def counts_records(log: Log) -> bool:
    """Tell whether ``generation`` numbers logged improvements, so that it is no clock."""
    return "generation" in log.coords and log["generation"].attrs.get("counts") == "records"


def require_curves(log: Log, purpose: str) -> None:
    """Refuse a log that has only each run's end. Records of improvements will do."""
    if "generation" not in log.dims:
        raise ValueError(f"{purpose} needs the course of each run, but the log has no generations.")


def require_generations(log: Log, purpose: str) -> None:
    """Refuse a log in which ``generation`` is absent, or is no measure of time."""
    require_curves(log, purpose)
    if counts_records(log):
        raise ValueError(
            f"{purpose} needs generations, but this log holds only improvements, so its "
            "'generation' counts records. Go by evaluations: budget=N, or fixed_budget([...])."
        )


def listing(labels: Iterable[Hashable], limit: int = 12) -> str:
    """Format labels for an error message."""
    shown = [repr(label.item() if isinstance(label, np.generic) else label) for label in labels]
    rest = f", and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest or "none"


def require(log: xr.Dataset, name: str, purpose: str) -> xr.Variable:
    """Return a variable or coordinate, or say what needs it and how to supply it."""
    if name not in log.variables:
        fix = _HOW_TO_SUPPLY.get(name, "Pass one of those.")
        if "min_fitness" in log and name == "fitness":
            fix = 'State which end is best with log.evo.with_sense("min") or ("max").'
        raise ValueError(
            f"{purpose} needs {name!r}, but the log's variables are {listing(log.data_vars)}. {fix}"
        )
    return log.variables[name]


def require_choice(name: str, value: object, choices: Iterable[Hashable]) -> None:
    """Refuse an argument that is none of its choices."""
    allowed = list(choices)
    if value not in allowed:
        raise ValueError(f"{name}={value!r} is not known. Choose from {listing(allowed)}.")
