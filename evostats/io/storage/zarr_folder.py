"""Zarr folders that list their own files.

Zarr reads a missing chunk as its fill value, so only such a list tells a whole log from a part.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from numpy.typing import NDArray
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.storage import LocalStore

from evostats.io.storage import ragged
from evostats.io.storage.checksums import crc32_of, own_attributes
from evostats.log.names import listing
from evostats.ragged.parts import Part

# xarray hides attributes that begin with "_nc", so a copy that it saves carries no stale list.
_FILES = "_nc_evostats_files"
_HEADER = "zarr.json"
_REMEDY = "Copy the folder again, or save the log again."
_CODECS = (ZstdCodec(level=1), Crc32cCodec())


def write_zarr(stored: xr.Dataset, parts: Mapping[str, Part], path: Path) -> None:
    """Write a dataset, the ragged `parts`, and last of all the list of files."""

    def create(name: str, dtype: np.dtype[Any]) -> Callable[[NDArray[Any]], Any]:
        group, dims = zarr.open_group(path, mode="r+"), [f"{name}_index"]
        chunks = (4 * ragged.CHUNK,)
        array = group.create_array(
            name, shape=(0,), dtype=dtype, chunks=chunks, dimension_names=dims, compressors=_CODECS
        )
        return array.append

    unlisted = stored.assign_attrs({_FILES: None})
    for variable in unlisted.variables.values():
        variable.encoding["compressors"] = _CODECS
    # Looking for empty chunks takes longer than compressing them.
    unlisted.to_zarr(path, mode="w-", zarr_format=3, consolidated=False, write_empty_chunks=True)
    ragged.write(parts, create)
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    listed = {file.relative_to(path).as_posix(): _measure(file) for file in files}
    zarr.open_group(path, mode="r+").attrs[_FILES] = listed


def whole_store(path: Path) -> LocalStore:
    """Open a folder for reading, unless it lacks some of what was saved."""
    sizes = _listed(path)
    if sizes is None:
        raise ValueError(f"{path} is incomplete: its saving did not end. Save the log again.")
    if faulty := [name for name, size in sizes.items() if not _is_whole(path / name, size)]:
        raise ValueError(
            f"{path} is incomplete: {len(faulty)} of its files are missing or changed, "
            f"such as {listing(faulty[:3])}. {_REMEDY}"
        )
    store = _ListedStore(path, read_only=True)
    store.files = frozenset(sizes)
    return store


def _listed(path: Path) -> dict[str, int] | None:
    """Return the files that a folder lists. Older versions and other programs list none."""
    if (path / ".zgroup").is_file():
        return {}
    try:
        sizes: dict[str, int] | None = (
            json.loads((path / _HEADER).read_bytes()).get("attributes", {}).get(_FILES, {})
        )
    except (FileNotFoundError, ValueError) as error:
        raise ValueError(
            f"{path} is incomplete: its {_HEADER} is missing or damaged. {_REMEDY}"
        ) from error
    return sizes


def _measure(file: Path) -> int:
    """Return a chunk's size, and the checksum of a header without what other programs may edit."""
    if file.name != _HEADER:
        return file.stat().st_size
    header = json.loads(file.read_bytes())
    # Consolidating the metadata, as other programs may, adds an entry.
    header |= {"attributes": own_attributes(header["attributes"]), "consolidated_metadata": None}
    return crc32_of(header)


def _is_whole(file: Path, measure: int) -> bool:
    try:
        return _measure(file) == measure
    except (FileNotFoundError, NotADirectoryError, KeyError, ValueError):
        return False


class _ListedStore(LocalStore):
    """Notices a chunk that went missing after a lazy log was opened."""

    files: frozenset[str] = frozenset()

    async def get(self, key: str, *args: Any, **kwargs: Any) -> Any:
        """Return a file's bytes, or None for a chunk that holds only its fill value."""
        data = await super().get(key, *args, **kwargs)
        if data is None and key in self.files:
            raise OSError(f"{self.root} is incomplete: {key} is missing. {_REMEDY}")
        return data
