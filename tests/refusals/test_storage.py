import os
import sys
from pathlib import Path

import pytest
import xarray as xr

from evostats import read, save
from tests.refusals.cases import FINALS, SUITE, Refusal, a_wins, each

STACKED = SUITE.stack(cell=["algorithm", "problem"])


@pytest.fixture(autouse=True)
def _in_a_folder_with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder.nc").mkdir()
    Path("notes.zarr").mkdir()
    for name in ("file.zarr", "notes.zarr/thesis.tex", "text.nc"):
        Path(name).write_text("mine")


def stored(log, name="log.nc", **options):
    save(log, name)
    return read(name, **options)


def from_the_future():
    xr.Dataset(attrs={"evostats_format": 99}).to_netcdf("new.nc", engine="h5netcdf")
    read("new.nc")


@each(
    Refusal(
        lambda: save(FINALS, "log.csv"),
        "end the name in .nc ... log.evo.to_dataframe().to_csv(path, index=False)",
        lambda: a_wins(
            FINALS.evo.to_dataframe().to_csv("log.csv", index=False) or read("log.csv", sense="min")
        ),
    ),
    Refusal(
        lambda: save(FINALS, "folder.nc"), "is a folder that save did not", error=FileExistsError
    ),
    Refusal(
        lambda: save(FINALS, "file.zarr"), "is a file that save did not", error=FileExistsError
    ),
    Refusal(
        lambda: save(FINALS, "notes.zarr"),
        "holds 'thesis.tex', which save did not write and would delete ... move them away",
        lambda: (
            Path("notes.zarr/thesis.tex").rename("thesis.tex")
            and a_wins(stored(FINALS, "notes.zarr"))
        ),
        FileExistsError,
    ),
    Refusal(
        lambda: save(STACKED, "log.nc"),
        "stacked dimension. Call unstack('cell') first",
        lambda: a_wins(stored(STACKED.unstack("cell"))),
    ),
    Refusal(
        lambda: save(FINALS.assign_attrs(seeds={1}), "log.nc"),
        "attributes of the log: {1} is a set, where text or a number is needed",
    ),
    Refusal(lambda: read("text.nc"), "text.nc is damaged, or is neither netCDF-4 nor Zarr"),
    Refusal(from_the_future, "has format version 99 ... pip install --upgrade evostats"),
    Refusal(
        lambda: stored(FINALS, chunks=5),
        'chunks=5 is not known ... chunks={"run": 1}',
        lambda: stored(FINALS, chunks={"run": 1}).chunks["run"] == (1,) * 5,
    ),
)
def test_storage(refusal):
    refusal.check()


def test_a_read_only_file_stays(monkeypatch):
    # A file's mode does not bind an administrator.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    Refusal(
        lambda: save(FINALS, "text.nc"), "read-only. Choose another name", error=PermissionError
    ).check()
    assert Path("text.nc").read_text() == "mine"


def test_chunks_without_dask(monkeypatch):
    save(FINALS, "log.nc")
    monkeypatch.setitem(sys.modules, "dask", None)
    words = 'chunks= needs Dask ... pip install "evostats[dask]"'
    Refusal(lambda: read("log.nc", chunks="auto"), words, error=ImportError).check()


def test_a_lazy_log_notices_that_its_store_was_replaced():
    lazy = stored(FINALS, "log.zarr", chunks="auto")
    save(FINALS.isel(run=[0, 1]), "log.zarr")
    words = "replaced after this log was opened. Read it again"
    Refusal(lazy.compute, words, lambda: read("log.zarr").sizes["run"] == 2, OSError).check()
