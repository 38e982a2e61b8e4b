"""Telling a single measure from a log, and from what arithmetic has made of it."""

import xarray as xr

from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset
from evostats.log.roles import role_of
from evostats.measures.distance import is_drift
from evostats.results.kinds import kind_of


def as_measured(data: Log) -> Log:
    """Take a measure out of the Dataset in which `read` returns it, and pass all else through."""
    if not isinstance(data, xr.Dataset) or len(data) != 1 or kind_of(data):
        return data
    (only,) = data.values()
    return only if only.attrs.get(MEASURED) == only.name or is_drift(only) else data


def measure_name(values: xr.DataArray) -> str:
    """Name the measure whose own numbers these are; "" once they have been changed."""
    if values.name is None or role_of(as_dataset(values), str(values.name)).is_derived:
        return ""
    return str(values.name)
