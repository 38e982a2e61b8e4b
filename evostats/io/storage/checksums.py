"""Checksums, by which damage to a saved log is an error and not another value.

HDF5's Fletcher-32 covers arrays of numbers. One CRC-32 covers what it cannot: text, scalars and
the attributes in which evostats describes the variables.
"""

import contextlib
import json
import math
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import xarray as xr

# xarray passes over a group, so a copy that it saves carries no stale checksum.
_GROUP = "_evostats_checksum"
# A chunk is read whole to check it, and should fit HDF5's cache of 1 MiB.
_CHUNK_CELLS = 2**16


@contextlib.contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Name the file whose content HDF5 or Zarr refuses."""
    try:
        yield
    except (KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        if str(error).startswith(str(path)) or getattr(error, "errno", None):
            raise  # it names the file already, or is the system's own
        raise ValueError(
            f"{path} is damaged, or is neither netCDF-4 nor Zarr: {error}. "
            "Copy it again, or save the log again."
        ) from error


def own_attributes(attrs: Mapping[Any, Any]) -> dict[str, str]:
    """Return the attributes that only evostats writes. Other programs may edit the others."""
    return {name: str(value) for name, value in attrs.items() if name.startswith("evostats")}


def crc32_of(content: Any) -> int:
    """Return the checksum of whatever JSON can hold."""
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def with_fletcher32(stored: xr.Dataset) -> xr.Dataset:
    """Have netCDF keep a checksum for each chunk of numbers."""
    stored = stored.copy()
    for variable in filter(_is_array_of_numbers, stored.variables.values()):
        variable.encoding |= {"fletcher32": True, "chunksizes": _chunk_shape(variable.shape)}
    return stored


def add_checksum(stored: xr.Dataset, file: Any) -> None:
    """Write the checksum of all that has no other to an open netCDF file."""
    file.create_group(_GROUP).attrs["crc32"] = _checksum_of_the_rest(stored)


def require_checksum(stored: xr.Dataset, file: Any) -> None:
    """Check what `add_checksum` covers. Older versions and other programs wrote none."""
    if _GROUP in file.groups and file[_GROUP].attrs["crc32"] != _checksum_of_the_rest(stored):
        raise ValueError("the checksum of its labels, text and single values is wrong")


def _is_array_of_numbers(variable: xr.Variable) -> bool:
    return variable.dtype.kind not in "OSTU" and variable.ndim > 0 and variable.size > 0


def _chunk_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Keep the last axes whole, and cut the others evenly, since a last chunk is stored in full."""
    lengths: list[int] = []
    for size in reversed(shape):
        pieces = math.ceil(size / (_CHUNK_CELLS // math.prod(lengths)))
        lengths.insert(0, math.ceil(size / pieces))
    return tuple(lengths)


def _checksum_of_the_rest(stored: xr.Dataset) -> int:
    content: dict[str, Any] = {"": own_attributes(stored.attrs)}
    for name, variable in stored.variables.items():
        own: dict[str, Any] = own_attributes(variable.attrs)
        if variable.size and not _is_array_of_numbers(variable):
            values = variable.values.ravel()
            if values.dtype.kind in "mM":  # its unit may change in the file
                values = values.astype(f"{values.dtype.kind}8[ns]")
            own["values"] = str(values.tolist())
        if own:
            content[str(name)] = own
    return crc32_of(content)
