"""Keeping apart the groups that only a label of their runs tells apart."""

import pandas as pd
import xarray as xr

from evostats.log.roles import USUAL_GROUPS, run_labels


def grouped(result: xr.Dataset, by: str | None = None) -> xr.Dataset:
    """Make a dimension of each label of runs that names a group. Other groups' runs are NaN."""
    for name in run_labels(result):
        if name in (*USUAL_GROUPS, by) and name in result.coords:
            labels = result[name].variable
            levels = pd.unique(labels.values.ravel())
            is_own = xr.DataArray(labels == xr.Variable(name, levels), {name: levels})
            result = result.drop_vars(name).where(is_own)
    return result
