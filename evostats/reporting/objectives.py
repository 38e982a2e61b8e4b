"""Several objectives as one number for the report, with a reference point if none is given."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import as_dataset
from evostats.log.roles import fitness_name
from evostats.measures.fronts import final_fronts, hypervolume
from evostats.present.wording import format_number, level_name, series


def as_hypervolume(log: xr.Dataset, reference: Any) -> tuple[xr.Dataset, str]:
    """Return the log of hypervolumes, and sentences that say how they were measured."""
    chosen = reference is None
    several = "problem" in log.dims
    if chosen and several:
        reference = {
            name: _beyond(log.isel(problem=i))
            for i, name in enumerate(log["problem"].values.tolist())
        }
    elif chosen:
        reference = _beyond(log)
    volumes = hypervolume(log, reference).compute()
    points = reference if isinstance(reference, dict) else {None: reference}
    spelled = [
        f"({', '.join(format_number(x, 6) for x in point)})"
        + ("" if name is None else f" on {level_name('problem', name)}")
        for name, point in points.items()
    ]
    note = f"Runs are judged by their hypervolume up to the point {series(spelled, 100)}."
    if chosen:
        note += (
            " That lies a tenth of the range beyond the worst of all final fronts, so it depends "
            "on which runs are in the log. For values to publish, state a reference."
        )
    return as_dataset(volumes), note


def _beyond(log: xr.Dataset) -> Array:
    points = np.concatenate(final_fronts(log, "The report"))
    if not len(points):
        known = log[str(fitness_name(log))].notnull()
        had = known.any([dim for dim in known.dims if dim != "objective"])
        return np.zeros(int(had.sum()) or log.sizes["objective"])
    had = ~np.isnan(points).all(axis=0)
    low, high = points[:, had].min(axis=0), points[:, had].max(axis=0)
    margin = np.where(high > low, high - low, np.maximum(np.abs(high), 1)) / 10
    point = np.where(log["objective_sense"].values[had] == "min", high + margin, low - margin)
    return np.array([float(f"{x:.6g}") for x in point])  # as the page prints it
