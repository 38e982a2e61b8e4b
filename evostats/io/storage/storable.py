"""What netCDF and Zarr cannot hold as it is: odd names, text dtypes and some attributes.

All that they can hold is stored natively, so other programs see an ordinary dataset. The rest is
described in an attribute, as JSON.
"""

import json
import math
import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from evostats.log.labels import as_index
from evostats.log.lineage import lineage_names, numbered_names
from evostats.ragged.array import is_ragged

NOTE = "evostats"
_TUPLE = "evostats tuple"
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,99}")
# Attributes on which xarray or HDF5 would act.
_ACTIVE = {NOTE, "add_offset", "bounds", "calendar", "coordinates", "dtype", "missing_value"}
_ACTIVE |= {"scale_factor", "units", "CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST"}


def encode(log: xr.Dataset) -> xr.Dataset:
    """Return a copy that both formats store without loss."""
    if stacked := [d for d in log.dims if isinstance(log.indexes.get(d), pd.MultiIndex)]:
        raise ValueError(f"Cannot save a stacked dimension. Call unstack({stacked[0]!r}) first.")
    names: dict[Hashable, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys((*log.variables, *log.dims)):
        stored = str(name) if _PLAIN_NAME.fullmatch(str(name)) else f"variable_{len(names)}"
        while stored.casefold() in taken:  # Zarr makes folders, and some disks ignore case
            stored += "_"
        taken.add(stored.casefold())
        names[name] = stored
    variables = {}
    for name, variable in log.variables.items():
        is_operator = name == "operator" and name in lineage_names(log)
        values, note = (_encode_names if is_operator else _encode_values)(variable)
        attrs = _encode_attrs(variable.attrs, note, f"of {name!r}")
        variables[names[name]] = xr.Variable([names[d] for d in variable.dims], values, attrs)
    note = {"names": {stored: name for name, stored in names.items()}}
    dataset = xr.Dataset(variables, attrs=_encode_attrs(log.attrs, note, "of the log"))
    return dataset.set_coords([names[name] for name in log.coords])


def _encode_values(variable: xr.Variable) -> tuple[Any, dict[str, Any]]:
    if is_ragged(variable) and variable.dtype.kind not in "OT":
        return variable.data, {}
    lazy = variable.chunks is not None
    values = variable.data if lazy else variable.to_numpy()
    if values.dtype == np.float16:
        return values.astype(np.float32), {"dtype": "float16"}
    if values.dtype.kind in "mM":
        return values, {"dtype": values.dtype.str}
    if values.dtype.kind not in "UOT":
        return values, {}
    note: dict[str, Any] = {"dtype": values.dtype.str if values.dtype.kind == "U" else "T"}
    if values.dtype.kind == "O":
        values, note = np.asarray(values), {"dtype": "O"}
        if pd.api.types.infer_dtype(values.ravel(), skipna=False) not in ("string", "empty"):
            texts = [json.dumps(_tagged(value), default=_plain) for value in values.flat]
            values, note = np.reshape(texts, values.shape), note | {"json": True}
    # Zarr writes text in the order of its memory, and reads it in C order.
    return np.asarray(values, order="C").astype(np.dtypes.StringDType()), note


def _encode_names(variable: xr.Variable) -> tuple[Any, dict[str, Any]]:
    """Store a few names that repeat for each individual as numbers, which is many times faster."""
    if is_ragged(variable) or variable.dtype.kind != "U":
        return _encode_values(variable)
    names, codes = numbered_names(variable.to_numpy())
    return codes, {"dtype": variable.dtype.str, "labels": names}


def _tagged(value: object) -> Any:
    """Mark a tuple, which JSON would turn into a list."""
    return {_TUPLE: list(map(_tagged, value))} if isinstance(value, tuple) else value


def _untagged(parsed: dict[str, Any]) -> Any:
    return tuple(parsed[_TUPLE]) if list(parsed) == [_TUPLE] else parsed


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"{value!r} is a {type(value).__name__}, where text or a number is needed")


def _is_native(name: Hashable, value: object) -> bool:
    if name in _ACTIVE or not _PLAIN_NAME.fullmatch(str(name)):
        return False
    if isinstance(value, str):
        return value != "" and "\0" not in value
    if isinstance(value, float):
        return math.isfinite(value)
    return type(value) is int and abs(value) < 2**63


def _encode_attrs(attrs: Mapping[Any, Any], note: dict[str, Any], owner: str) -> dict[str, Any]:
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in attrs.items()}
    native = {name: value for name, value in plain.items() if _is_native(name, value)}
    if others := {name: value for name, value in plain.items() if name not in native}:
        note = note | {"attrs": others}
    try:
        return native | ({NOTE: json.dumps(note, default=_plain)} if note else {})
    except ValueError as error:
        raise ValueError(f"Cannot save the attributes {owner}: {error}.") from error


def _note(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return dict(json.loads(attrs.get(NOTE, "{}")))


def _decode_attrs(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    native = {k: v.item() if isinstance(v, np.generic) else v for k, v in attrs.items()}
    native.pop(NOTE, None)
    return dict(_note(attrs).get("attrs", {})) | native


def decode_values(variable: xr.Variable) -> NDArray[Any]:
    """Load a stored variable, or a piece of one, in its first dtype."""
    note, values = _note(variable.attrs), variable.to_numpy()
    if "labels" in note:
        return np.asarray(np.array(note["labels"], note["dtype"])[values])
    if note.get("json"):
        parsed = (json.loads(str(text), object_hook=_untagged) for text in values.flat)
        return np.fromiter(parsed, object, values.size).reshape(values.shape)
    dtype = np.dtype(note.get("dtype", values.dtype))
    if dtype.kind == "U":  # another program may have put in longer text
        values = values.astype(object).astype(str)
        dtype = max(dtype, values.dtype, key=lambda text: text.itemsize)
    return values.astype(dtype, copy=False)


def decode(stored: xr.Dataset, load: Callable[[xr.Variable], Any]) -> xr.Dataset:
    """Undo `encode`, taking each variable's values from ``load``."""
    names = _note(stored.attrs).get("names", {})
    variables = {}
    for name in dict.fromkeys((*names, *stored.variables)):
        if name in stored.variables:
            variable = stored.variables[name]
            dims = [names.get(dim, dim) for dim in variable.dims]
            attrs = _decode_attrs(variable.attrs)
            values = as_index(load(variable)) if variable.dims == (name,) else load(variable)
            variables[names.get(name, name)] = xr.Variable(dims, values, attrs)
    log = xr.Dataset(variables, attrs=_decode_attrs(stored.attrs))
    return log.set_coords([names.get(name, name) for name in stored.coords])
