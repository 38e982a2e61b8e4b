"""What a table shows of results that hold sets of points."""

import numpy as np
import xarray as xr

from evostats.measures.fronts.points import signs_of
from evostats.present.wording import level_name
from evostats.results.kinds import Family


def without_points(result: xr.Dataset, family: Family) -> xr.Dataset:
    """Put a few numbers in the place of each set of points."""
    if family == "front":
        return result.drop_vars("front", errors="ignore")
    if family == "surfaces" and "surface" in result:
        return _extents(result)
    if family == "regions" and {"ahead", "behind"} <= {*result}:
        words = np.array(["neither", "a", "b", "both"])
        sides = result["ahead"].copy(data=words[result["ahead"] + 2 * result["behind"]])
        result = result.assign(ahead=sides.where(result["pvalue"].notnull(), "n/a"))
        return result.drop_vars(["behind", "significant", "goal", "deficit_goal", "fronts"])
    return result


def _extents(result: xr.Dataset) -> xr.Dataset:
    """Give each surface its number of corners, and its best value in each objective."""
    surface, signs = result["surface"].variable, signs_of(result)
    columns = {"corners": surface.notnull().any("objective").sum("point")}
    for i, label in enumerate(result["objective"].values.tolist()):
        best = (signs[i] * surface.isel(objective=i)).reduce(np.fmin.reduce, "point")
        if best.notnull().any():
            columns[f"best {level_name('objective', label)}"] = signs[i] * best
    return result.drop_vars("surface").assign(columns)
