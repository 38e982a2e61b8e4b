"""The coordinates by which a result records its method, kept apart from the user's names.

A record carries its name in the attribute ``record``, so no factor or label is ever taken for one.
Where the user has taken the name, the record's coordinate gets underscores after it.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.labels import label_array
from evostats.log.names import Log
from evostats.log.roles import unused_name

# These records always have their own name, so no factor may have it.
RESERVED_RECORDS = (
    *("test", "unit", "variable", "score", "sense", "adjust", "significance_level"),
    *("at_evaluations", "at_generation"),
)


def record_array(result: Log, name: str) -> xr.DataArray | None:
    """Return a record with its dimensions, or None where the result has no such record."""
    key = _key_of(result, name)
    return None if key is None else result.coords[key]


def has_record(result: Log, name: str) -> bool:
    """Tell whether a result has a record."""
    return _key_of(result, name) is not None


def record(result: Log, name: str, default: Any = None) -> Any:
    """Return the one value that a record has everywhere, else the default."""
    key = _key_of(result, name)
    if key is None:
        return default
    first, *others = result.coords.variables[key].values.ravel().tolist() or [np.nan]
    missing = isinstance(first, float) and np.isnan(first)
    return default if missing or any(other != first for other in others) else first


def _key_of(result: Log, name: str) -> Hashable | None:
    coords, key = result.coords.variables, name
    while key in coords or key in result.dims or key in getattr(result, "data_vars", ()):
        if key in coords and coords[key].attrs.get("record") == name:
            return key
        key += "_"
    for key, variable in coords.items():  # type: ignore[assignment]
        if variable.attrs.get("record") == name:
            return key
    return name if name in RESERVED_RECORDS and name in coords else None


def without_records(result: xr.Dataset, *names: str) -> xr.Dataset:
    """Drop some records, or by default all."""
    keys = [
        key
        for key, variable in result.coords.variables.items()
        if "record" in variable.attrs and (not names or variable.attrs["record"] in names)
    ]
    return result.drop_vars(keys) if keys else result


def as_result(
    labels: xr.Dataset,
    variables: Mapping[str, xr.Variable],
    coords: Mapping[str, Any],
    records: Mapping[str, Any],
) -> xr.Dataset:
    """Join the user's labels with a call's variables, its own coordinates, and its records."""
    dims = {*labels.dims, *(dim for variable in variables.values() for dim in variable.dims)}
    reserved = RESERVED_RECORDS if "test" in records else set(RESERVED_RECORDS) & set(records)
    for name in (*variables, *reserved):
        if name in dims:
            raise taken_name(name)
    labels = labels.drop_vars([*variables, *coords, *reserved], errors="ignore")
    taken = {*labels.variables, *dims, *variables, *coords}
    recorded = {unused_name(name, taken): tagged(name, value) for name, value in records.items()}
    # No name occurs twice, so this equals `assign`, which takes longer to find that out.
    joined = labels.merge({**variables, **coords, **recorded}, compat="override", join="left")
    return joined.set_coords([*coords, *recorded])


def tagged(name: str, value: Any) -> xr.Variable:
    """Make a value, which may be any label, into a record."""
    if isinstance(value, xr.Variable):
        return xr.Variable(value.dims, value.data, {"record": name})
    return xr.Variable((), label_array([value]).reshape(()), {"record": name})


def taken_name(name: str) -> ValueError:
    """Word the error for a factor that has the name of a part of the result."""
    return ValueError(
        f"The factor {name!r} has a name that this call's result needs. "
        f'Rename it first: log.rename({name}="{name}_value").'
    )
