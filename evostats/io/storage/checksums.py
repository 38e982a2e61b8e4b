"""Checksums of Zarr headers, and the error for a file that is damaged."""

import contextlib
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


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
