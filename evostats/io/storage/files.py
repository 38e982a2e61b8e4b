"""Saving logs and results to netCDF and Zarr, and opening them again."""

import contextlib
import json
import os
import tempfile
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends.locks import SerializableLock

from evostats.io.storage import ragged, version_1
from evostats.io.storage.checksums import naming_damage
from evostats.io.storage.device import sync
from evostats.io.storage.netcdf import write_netcdf
from evostats.io.storage.storable import NOTE, decode, decode_values, encode
from evostats.log.lineage import lineage_names
from evostats.log.marks import marks_of, verified, with_marks
from evostats.log.names import Log, listing, named_dataset
from evostats.memory import is_loaded
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.parts import Box, Part

FORMAT_VERSION = 3
_VERSION, _MARKS = "evostats_format", "evostats_marks"
_NETCDF = (".nc", ".nc4", ".cdf", ".netcdf")
# Counted in cells, not bytes, since measures turn a chunk of bits into floats.
_CHUNK_CELLS = 2**22


def save(log: Log, path: str | os.PathLike[str]) -> None:
    """Store a log or a result, so that `evostats.read` gives it back unchanged.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, a measure or a test's result. One backed by Dask is written chunk by chunk, and a
        ragged one without its padding. A DataArray comes back as a Dataset of one variable.
    path : str or path
        Ending in ``.nc`` for one netCDF file, or in ``.zarr`` for a compressed Zarr folder.
        What is there is replaced only once the new copy is complete.

    Examples
    --------
    >>> import evostats, tempfile
    >>> log = evostats.from_arrays([[5, 2], [4, 3]], sense="min")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     evostats.io.save(log, f"{folder}/runs.nc")
    ...     evostats.io.read(f"{folder}/runs.nc").identical(log)
    True
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (*_NETCDF, ".zarr"):
        raise ValueError(
            f"Cannot save to {str(path)!r}: end the name in .nc for netCDF or .zarr for Zarr. "
            "For a table, use log.evo.to_dataframe().to_csv(path, index=False)."
        )
    target = Path(path).expanduser().resolve()
    _require_replaceable(target, suffix == ".zarr")
    dataset = named_dataset(log)
    stored, parts = ragged.apart(encode(verified(dataset)))
    stored.attrs |= {_VERSION: FORMAT_VERSION, _MARKS: json.dumps(marks_of(dataset))}
    with replacing(target) as new:
        if suffix == ".zarr":
            _write_zarr(stored, parts, new)
        else:
            write_netcdf(stored, parts, new)


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the target's place once all is on the device."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        yield new
        for written in (*new.rglob("*"), new) if new.is_dir() else (new,):
            sync(written)
        try:
            if target.exists():
                new.chmod(target.stat().st_mode)
            if target.is_dir():  # no system call swaps two folders
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
        sync(target.parent)


def _require_replaceable(target: Path, folder: bool) -> None:
    if not target.exists():
        return
    if target.is_dir() != folder:
        kind = "folder" if target.is_dir() else "file"
        raise FileExistsError(f"{target} is a {kind} that save did not write. Choose another name.")
    if not os.access(target, os.W_OK):
        raise PermissionError(f"{target} is read-only. Choose another name.")
    if not folder:
        return
    entries, header = list(target.iterdir()), target / "zarr.json"
    if header.is_file() and _VERSION in json.loads(header.read_bytes()).get("attributes", {}):
        entries = [e for e in entries if e != header and not (e / "zarr.json").is_file()]
    if foreign := sorted(entry.name for entry in entries if entry.name != ".DS_Store"):
        raise FileExistsError(
            f"{target} holds {listing(foreign)}, which save did not write and would delete. "
            "Choose another name, or move them away."
        )


def _write_zarr(stored: xr.Dataset, parts: Mapping[str, Part], path: Path) -> None:
    from evostats.io.storage.zarr_folder import write_zarr  # Zarr is slow to import

    chunks = _chunks(stored)
    for variable in stored.variables.values():
        if variable.chunks:
            variable.data = variable.data.rechunk([chunks[dim] for dim in variable.dims])
        variable.encoding["chunks"] = tuple(chunks[dim] for dim in variable.dims)
    write_zarr(stored, parts, path)


def _chunks(log: xr.Dataset) -> dict[Hashable, int]:
    """Keep populations whole, then as much of a run as fits, then as many runs."""
    whole = [dim for dim in ("gene", "objective", "individual") if dim in log.dims]
    chunks: dict[Hashable, int] = {dim: max(log.sizes[dim], 1) for dim in whole}
    inner = [dim for dim in ("generation", "run") if dim in log.dims]
    for dim in (*inner, *(d for d in reversed(list(log.dims)) if d not in (*whole, *inner))):
        shapes = (v.dims for v in log.variables.values() if dim in v.dims)
        cells = max(int(np.prod([chunks.get(d, 1) for d in dims])) for dims in shapes)
        chunks[dim] = max(1, min(log.sizes[dim], _CHUNK_CELLS // cells))
    return chunks


def recognises(path: Path) -> bool:
    """Tell whether a path is a netCDF file or a Zarr store."""
    if path.is_dir():
        is_part = path.suffix.lower() == ".zarr" and any(path.glob("*/zarr.json"))
        return (path / "zarr.json").is_file() or (path / ".zgroup").is_file() or is_part
    return path.suffix.lower() in _NETCDF


def open_stored(
    path: Path, chunks: str | Mapping[str, int] | None = None, *, on_disk: bool = False
) -> xr.Dataset:
    """Open a netCDF file or Zarr store. It stays on disk if asked to, or if it is large.

    With chunks, it is backed by Dask.
    """
    path = path.resolve()
    with naming_damage(path):
        stored = _opened(path)
    with stored:
        version, marks = stored.attrs.pop(_VERSION, 1), stored.attrs.pop(_MARKS, "{}")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this evostats reads up to "
                f"{FORMAT_VERSION}. Upgrade with: pip install --upgrade evostats"
            )
        on_disk = on_disk or chunks is not None or not is_loaded(stored.nbytes)
        with naming_damage(path):
            whole = ragged.together(stored, (lambda v: _on_disk(v, path)) if on_disk else None)
        lengths = None if chunks is None else chunk_lengths(whole, chunks)
        log = decode(whole, lambda variable: _values(variable, path, on_disk, lengths))
    if version == 1:
        return version_1.upgraded(log)
    # Some files hold the marks of dropped offspring as a variable, which a selection would lose.
    return with_marks(log.set_coords(lineage_names(log)), json.loads(marks))


def _opened(path: Path) -> xr.Dataset:
    options: dict[str, Any] = {"cache": False, "decode_timedelta": None}
    if path.is_dir():
        from evostats.io.storage.zarr_folder import whole_store

        source: Any = whole_store(path)
        return xr.open_dataset(source, engine="zarr", consolidated=False, **options)
    # Under its default lock, xarray shares an open file by its path, even once that was replaced.
    return xr.open_dataset(path, engine="h5netcdf", lock=SerializableLock(), **options)


def chunk_lengths(log: xr.Dataset, chunks: str | Mapping[str, int]) -> dict[Hashable, int]:
    """Resolve ``chunks=`` to a length for every dimension."""
    if not find_spec("dask"):
        raise ImportError('chunks= needs Dask. Install it with: pip install "evostats[dask]"')
    stated = {} if chunks == "auto" else chunks
    if not isinstance(stated, Mapping) or not set(stated) <= set(log.dims):
        raise ValueError(
            f'chunks={chunks!r} is not known. Give "auto", or lengths for some of '
            f'{listing(log.dims)}, as in chunks={{"run": 1}}.'
        )
    return {dim: stated.get(str(dim), length) for dim, length in _chunks(log).items()}


def _stamp(path: Path) -> tuple[int, int]:
    status = (path / "zarr.json" if (path / "zarr.json").is_file() else path).stat()
    return status.st_ino, status.st_mtime_ns


@dataclass(frozen=True)
class _OnDisk:
    """A stored variable that notices being replaced, which would otherwise mix two logs."""

    variable: xr.Variable
    path: Path
    stamp: tuple[int, int]
    shape: tuple[int, ...]
    ndim: int
    dtype: np.dtype[Any]

    def __getitem__(self, key: tuple[slice, ...]) -> NDArray[Any]:
        if _stamp(self.path) != self.stamp:
            raise OSError(f"{self.path} was replaced after this log was opened. Read it again.")
        with naming_damage(self.path):
            return decode_values(self.variable[key])


def _on_disk(variable: xr.Variable, path: Path) -> _OnDisk:
    dtype = decode_values(xr.Variable("none", np.empty(0, variable.dtype), variable.attrs)).dtype
    return _OnDisk(variable, path, _stamp(path), variable.shape, variable.ndim, dtype)


def _values(
    variable: xr.Variable, path: Path, on_disk: bool, lengths: Mapping[Hashable, int] | None
) -> Any:
    """Return a variable's values: loaded, read as they are needed, or in Dask's chunks."""
    chunks = {dim: lengths[dim] for dim in variable.dims} if lengths else {}
    if is_ragged(variable):
        return (variable.chunk(chunks) if lengths else variable).data
    is_plain = variable.dtype.kind in "biuf" or NOTE in variable.attrs
    is_label = isinstance(variable, xr.IndexVariable) or not variable.ndim or not variable.size
    if is_label or not (on_disk and is_plain):
        with naming_damage(path):
            return decode_values(variable)
    source = _on_disk(variable, path)
    if lengths is None:
        return as_array(Box(source, grain=_CHUNK_CELLS if path.is_dir() else 1))
    import dask.array

    meta = np.empty((0,) * variable.ndim, source.dtype)
    return dask.array.from_array(source, tuple(chunks.values()), name=False, meta=meta, fancy=False)
