"""Saving that cannot end, and folders that were copied in part."""

import contextlib
import gc
import os
import shutil

import numpy as np
import pytest
import xarray as xr

import evostats
from evostats.io import read, save

OLD = evostats.from_arrays([[5, 2], [4, 3]], sense="min")
_RNG = np.random.default_rng(0)
LOG = evostats.from_arrays(_RNG.random((4, 20, 50)), _RNG.random((4, 20, 50, 3)), sense="min")
TEXT = xr.Dataset({"text": ("x", _RNG.random(9000).astype(str))})


@contextlib.contextmanager
def size_limit(size):
    """Let no file grow past a size, as on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["log.nc", "log.zarr"])
def test_a_full_disk_is_an_exception_and_the_old_file_stays(tmp_path, name):
    save(OLD, tmp_path / name)
    for log, size in [(LOG, 0), (LOG, 50_000), (LOG.chunk(run=1), 50_000), (TEXT, 50_000)]:
        with pytest.raises(OSError, match="too large"), size_limit(size):
            save(log, tmp_path / name)
    gc.collect()  # HDF5 would crash in closing the file
    assert read(tmp_path / name).identical(OLD)
    save(LOG, tmp_path / name)
    assert read(tmp_path / name).identical(LOG)


@pytest.mark.parametrize("name", ["log.nc", "log.zarr"])
def test_a_disk_that_is_full_only_when_synced_keeps_the_old_file(tmp_path, name, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    save(OLD, tmp_path / name)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(LOG, tmp_path / name)
    assert read(tmp_path / name).identical(OLD)


def test_netcdf_takes_chunks_that_a_cluster_holds(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, dashboard_address=None):
        save(LOG.chunk(run=2).persist(), tmp_path / "log.nc")
    assert read(tmp_path / "log.nc").identical(LOG)


@pytest.mark.parametrize("chunks", [None, "auto"])
def test_a_zarr_log_that_lacks_any_file_or_part_of_a_chunk_is_refused(tmp_path, chunks):
    path = tmp_path / "log.zarr"
    save(LOG, path)
    files = [file for file in path.rglob("*") if file.is_file()]
    assert any(file.name != "zarr.json" for file in files)
    for file in files:
        data = file.read_bytes()
        file.unlink()
        with pytest.raises(ValueError, match=r"log\.zarr is incomplete"):
            read(path, chunks=chunks)
        if file.name != "zarr.json":
            file.write_bytes(data[:-1])
            with pytest.raises(ValueError, match=r"log\.zarr is incomplete"):
                read(path, chunks=chunks)
        file.write_bytes(data)
    assert read(path, chunks=chunks).identical(LOG)


def test_a_lazy_log_notices_a_chunk_that_goes_missing(tmp_path):
    save(LOG, tmp_path / "log.zarr")
    lazy = read(tmp_path / "log.zarr", chunks="auto")
    shutil.rmtree(tmp_path / "log.zarr" / "genome" / "c")
    with pytest.raises(OSError, match=r"genome/c.* is missing"):
        lazy.compute()


def test_what_an_interrupted_save_leaves_is_refused(tmp_path, monkeypatch):
    to_zarr = xr.Dataset.to_zarr

    def copied_before_the_end(dataset, path, **options):
        to_zarr(dataset, path, **options)
        shutil.copytree(path, tmp_path / "part.zarr")

    monkeypatch.setattr(xr.Dataset, "to_zarr", copied_before_the_end)
    save(LOG, tmp_path / "log.zarr")
    with pytest.raises(ValueError, match="saving did not end"):
        read(tmp_path / "part.zarr")


def test_a_part_that_plain_xarray_saved_is_whole(tmp_path):
    save(LOG, tmp_path / "log.zarr")
    plain = xr.open_zarr(tmp_path / "log.zarr", consolidated=False)
    plain.drop_vars("genome").to_zarr(tmp_path / "part.zarr", consolidated=False)
    assert read(tmp_path / "part.zarr").fitness.equals(LOG.fitness)
