"""Writing netCDF so that a full disk is an exception.

HDF5 cannot close a file after a write to it failed, and then crashes the interpreter. So it writes
through a file that keeps the failure from it.
"""

import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends.common import ArrayWriter

from evostats.io.storage import ragged
from evostats.ragged.parts import Part

# HDF5 may read its own bookkeeping back, which comes in pieces below this size.
_BOOKKEEPING_BYTES = 2**16 + 1


def write_netcdf(stored: xr.Dataset, parts: Mapping[str, Part], path: Path) -> None:
    """Write a dataset, chunk by chunk if it is backed by Dask, and then the ragged `parts`."""
    import h5netcdf

    with _ForgivingFile(path, "w+") as file:
        try:
            with h5netcdf.File(file, "w") as dataset:
                _write_regular(stored, dataset, file)
                file.raise_failure()
                _write_ragged(parts, dataset, file)
        finally:
            file.raise_failure()


def _write_ragged(parts: Mapping[str, Part], dataset: Any, file: "_ForgivingFile") -> None:
    def create(name: str, dtype: np.dtype[Any]) -> Callable[[NDArray[Any]], None]:
        dim = f"{name}_index"
        dataset.dimensions[dim] = None
        chunks = (ragged.CHUNK // 16,)
        variable = dataset.create_variable(name, (dim,), dtype, chunks=chunks, fletcher32=True)

        def append(values: NDArray[Any]) -> None:
            start = variable.shape[0]
            dataset.resize_dimension(dim, start + len(values))
            variable[start:] = values
            file.raise_failure()

        return append

    ragged.write(parts, create)


def _write_regular(stored: xr.Dataset, dataset: Any, file: "_ForgivingFile") -> None:
    store = xr.backends.H5NetCDFStore(dataset, mode="w")
    if not any(variable.chunks for variable in stored.variables.values()):
        stored.dump_to_store(store)
        return
    import dask
    from dask.base import get_scheduler

    # Write from this process, since an open file cannot be sent to a cluster's workers.
    scheduler, local, writer = get_scheduler(), stored.copy(), ArrayWriter()
    for variable in local.variables.values():
        if variable.chunks:
            array = variable.data if scheduler is None else _fetched(variable.data, scheduler)
            variable.data = array.map_blocks(file.unless_failed, meta=array._meta)
    with dask.config.set(scheduler="threads"):
        local.dump_to_store(store, writer=writer)
        writer.sync()


def _fetched(array: Any, scheduler: Callable[..., Any]) -> Any:
    """Return an array for local threads, each chunk of which the user's scheduler computes."""
    import dask.array

    def fetch(block_id: tuple[int, ...]) -> Any:
        return array.blocks[block_id].compute(scheduler=scheduler)

    return dask.array.map_blocks(fetch, chunks=array.chunks, dtype=array.dtype, meta=array._meta)


class _ForgivingFile(io.FileIO):
    """Notes the first write that fails, and from then on only pretends to write."""

    def __init__(self, path: Path, mode: str) -> None:
        super().__init__(path, mode)
        self._failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def raise_failure(self) -> None:
        """Raise what HDF5 was not told."""
        if self._failure:
            raise self._failure

    def unless_failed(self, chunk: Any) -> Any:
        """Pass a chunk on, or end the computation once nothing can be written."""
        self.raise_failure()
        return chunk

    def write(self, data: Any) -> int:
        """Write all of the data, or note the failure."""
        view, start = memoryview(data).cast("B"), self.tell()
        try:
            written = 0
            while written < len(view) and not self._failure:
                written += super().write(view[written:])
        except OSError as error:
            self._failure = error.with_traceback(None)  # its frames would hold HDF5's buffer
        if self._failure:
            if len(view) < _BOOKKEEPING_BYTES:
                self._unwritten.append((start, bytes(view)))
            self.seek(start + len(view))
        return len(view)

    def readinto(self, buffer: Any) -> int:
        """Read what the file would hold had no write failed."""
        view, start = memoryview(buffer).cast("B"), self.tell()
        count = super().readinto(view) or 0
        view[count:] = bytes(len(view) - count)
        for offset, data in self._unwritten:
            low, high = max(start, offset), min(start + len(view), offset + len(data))
            if low < high:
                view[low - start : high - start] = data[low - offset : high - offset]
        self.seek(start + len(view), os.SEEK_SET)
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        """Set the file's size, or note the failure."""
        try:
            return super().truncate(size)
        except OSError as error:
            self._failure = self._failure or error.with_traceback(None)
            return size or 0
