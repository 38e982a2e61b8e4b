"""A profile at a few round points, for tables and sentences."""

import numpy as np
import xarray as xr

from evostats.present.slices import with_dims
from evostats.results.records import record

_MOST_POINTS = 12


def at_landmarks(profile: xr.Dataset) -> xr.Dataset:
    """Read a profile's steps at 1, 2, 5, 10, ..., or at evenly spaced scores."""
    along = record(profile, "along")
    share = with_dims(profile[["share"]], along).sortby(along)
    points = share[along].values
    if len(points) <= _MOST_POINTS:
        marks = points
    elif along == "level":
        rounded = np.linspace(points[0], points[-1], _MOST_POINTS - 1)
        marks = np.unique([float(f"{point:.3g}") for point in rounded])
        marks = marks[(points[0] <= marks) & (marks <= points[-1])]
        marks = marks if len(marks) else points[[0, -1]]
    else:
        decades = 10.0 ** np.arange(np.floor(np.log10(points[0])), np.log10(points[-1]))
        marks = np.outer(decades, [1, 2, 5] if len(decades) <= 4 else [1]).ravel()
        marks = np.append(marks[(points[0] <= marks) & (marks < points[-1])], points[-1])
    method: str = "ffill" if record(profile, "best_end") == "min" else "bfill"
    share = share.reindex({along: marks}, method=method)  # type: ignore[arg-type]
    short = [float(f"{mark:.5g}") for mark in marks]
    return share.assign_coords({along: short}) if len(set(short)) == len(marks) else share
