"""Telling a single measure from a log, and from what arithmetic has made of it."""

import xarray as xr

from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset
from evostats.log.roles import role_of
from evostats.measures.distance import is_drift
from evostats.results.kinds import is_test
from evostats.results.records import record_array


def as_measured(data: Log) -> Log:
    """Take a measure out of the Dataset in which `read` returns it, and pass all else through."""
    if is_test(data) or (isinstance(data, xr.Dataset) and len(data) != 1):
        return data
    (only,) = data.values() if isinstance(data, xr.Dataset) else [data]
    if MEASURED not in only.attrs:
        return only if is_drift(only) else data
    if only is not data and only.attrs[MEASURED] != only.name:
        return data
    # One variable of a result, such as the intensity of selection, is no longer that result.
    kind = record_array(only, "measure")
    return only if kind is None else only.drop_vars(str(kind.name))


def measure_name(values: xr.DataArray) -> str:
    """Name the measure whose own numbers these are; "" once they have been changed."""
    if values.name is None or role_of(as_dataset(values), str(values.name)).is_derived:
        return ""
    return str(values.name)
