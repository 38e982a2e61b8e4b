"""Ragged variables in netCDF and Zarr, at the size of their data.

The variable NAME is a scalar that holds the attributes. ``_values_NAME`` has the values of its
tiles end to end, and ``_tiles_NAME`` each tile's starts, stops and shape.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.ragged.array import RaggedArray, as_array
from evostats.ragged.packing import packed, unpacked
from evostats.ragged.parts import Part

CHUNK = 2**16
_LAYOUT, _VALUES, _TILES = "evostats_ragged", "_values_{}", "_tiles_{}"
_WRITTEN_AT_ONCE = 16 * CHUNK


class Appender(Protocol):
    """Creates an array with one dimension in a file, and returns the call that extends it."""

    def __call__(self, name: str, dtype: np.dtype[Any], /) -> Callable[[NDArray[Any]], Any]:
        """Create the array."""


def apart(stored: xr.Dataset) -> tuple[xr.Dataset, dict[str, Part]]:
    """Put a scalar in the place of each ragged variable, and return their parts."""
    parts, scalars = {}, {}
    for name, variable in stored.variables.items():
        if isinstance(variable.data, RaggedArray):
            layout = {"dims": variable.dims, "dtype": variable.dtype.str}
            scalars[name] = xr.Variable((), 0, {**variable.attrs, _LAYOUT: json.dumps(layout)})
            parts[str(name)] = variable.data.part
    return stored.assign(scalars) if scalars else stored, parts


def write(parts: Mapping[str, Part], create: Appender) -> None:
    """Add ragged variables to a file, without ever holding one whole."""
    for name, part in parts.items():
        table: list[NDArray[Any]] = []
        native = _native(part.dtype)
        append = create(_VALUES.format(name), native)
        for values in _batches(part, table):
            append(values.view(native))
        create(_TILES.format(name), np.dtype(np.int64))(np.ravel(table))


def _native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type in which values are stored: numbers as they are, and all else as bytes."""
    return dtype if dtype.kind in "iuf" and dtype != np.float16 else np.dtype(np.uint8)


def _batches(part: Part, table: list[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """Yield the tiles' values in a few large arrays, and add their bounds to a table."""
    waiting, count = [], 0
    for bounds, values in packed(part):
        table.append(bounds)
        waiting.append(values)
        count += len(values)
        if count >= _WRITTEN_AT_ONCE:
            yield np.concatenate(waiting, dtype=part.dtype)
            waiting, count = [], 0
    if waiting:
        yield np.concatenate(waiting, dtype=part.dtype)


@dataclass(frozen=True)
class _Values:
    """Stored values in their own type."""

    stored: Any
    shape: tuple[int]
    dtype: np.dtype[Any]

    def __getitem__(self, key: tuple[slice]) -> NDArray[Any]:
        width = self.dtype.itemsize // self.stored.dtype.itemsize
        values = self.stored[(slice(key[0].start * width, key[0].stop * width),)]
        return np.asarray(values).view(self.dtype)


def together(stored: xr.Dataset, on_disk: Callable[[xr.Variable], Any] | None) -> xr.Dataset:
    """Undo `apart` and `write`. The values are loaded, unless `on_disk` stands in for them."""
    variables, dropped = {}, []
    for name, variable in stored.variables.items():
        if _LAYOUT not in variable.attrs:
            continue
        attrs, own = dict(variable.attrs), [_TILES.format(name), _VALUES.format(name)]
        layout = json.loads(attrs.pop(_LAYOUT))
        dims, dtype = layout["dims"], np.dtype(layout["dtype"])
        if not set(own) <= set(stored.variables):
            raise ValueError(f"The values of {name!r} are missing.")
        table, flat = (stored.variables[each].to_base_variable() for each in own)
        if on_disk is None:
            values: Any = flat.values.view(dtype)
        else:
            values = _Values(on_disk(flat), (flat.nbytes // dtype.itemsize,), dtype)
        part = unpacked(table.values.reshape(-1, 3, len(dims)), values)
        variables[name] = xr.Variable(dims, as_array(part), attrs)
        dropped += own
    return stored.drop_vars(dropped).assign(variables) if variables else stored
