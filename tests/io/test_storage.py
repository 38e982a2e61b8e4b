import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from evostats.io import read, save
from evostats.io.storage import files as storage

both = pytest.mark.parametrize("name", ["log.nc", "log.zarr"])


def ragged():
    def log(shift):
        fitness = [[[4 + shift, np.inf], [3]], [[5, 6]]]
        genome = [[[[0, 1], [1, 1]], [[0, 0]]], [[[1, 0], [0, 1]]]]
        return evostats.from_arrays(fitness, genome, sense="max", evaluations=[2, 3])

    return evostats.combine({"DE": log(0), "(μ+λ) ES": log(1)})


def awkward():
    attrs = {"seed": str(2**100), "big": 2**70, "n": 3, "x": 0.1, "inf": np.inf, "flag": True}
    attrs |= {"empty": "", "none": None, "list": ["a"], "a/b": "é", "units": "days", "_x": 1}
    attrs |= {"scale_factor": 2.0, "coordinates": "x", "dtype": "bool", "_FillValue": 1}
    return xr.Dataset(
        {
            "significant": (("a", "b"), [[True, False], [False, True]], attrs),
            "pvalue": ((), np.nan),
            "flag": ((), True),
            "time/s": ("a", [np.inf, -np.inf]),
            " cost (€) ": ("a", np.array([0, 255], np.uint8)),
            "..": ("a", np.array([1, 2], np.float16)),
            "zarr.json": ("a", np.array([1, 2], np.float32)),
            "N": ("a", np.array([2**64 - 1, 0], np.uint64)),
            "n": ("a", [-(2**63), 0], {"units": "seconds"}),
            "verdict": (("a", "b"), np.array([["+", ""], ["日本", "NaN"]], "U9")),
            "note": ("a", np.array(["x ", ""], object)),
            "mixed": ("a", np.array([1, None], object)),
            "vlen": ("a", np.array(["x", "yy"], np.dtypes.StringDType())),
            "when": ("a", pd.to_datetime(["2020-01-01 00:00:01.5", None])),
            "took": ("a", pd.to_timedelta([1.5, None], "s")),
            "nothing": ("none", np.zeros(0)),
            "no words": ("none", np.zeros(0, "U3")),
            "rate": (("mutation rate/gene", "elitism", "size"), np.ones((2, 2, 1))),
        },
        {
            "a": ["001", "é"],
            "b": np.array(["NA", ""], object),
            "test": "dunn",
            "blank": "",
            "at generation": 3,
            "mutation rate/gene": [0.1, np.inf],
            "elitism": [False, True],
            "size": np.array([7], np.int16),
            "other": ("unused", [1, 2, 3]),
        },
        attrs,
    )


def assert_same(back, log):
    xr.testing.assert_identical(back, log)
    assert list(back.data_vars) == list(log.data_vars)
    assert {n: v.dtype for n, v in back.variables.items()} == {
        n: v.dtype for n, v in log.variables.items()
    }
    assert {k: type(v) for k, v in back.attrs.items()} == {k: type(v) for k, v in log.attrs.items()}


@both
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [ragged, awkward])
def test_round_trip(tmp_path, name, make):
    log = make()
    save(log, tmp_path / name)
    assert_same(read(tmp_path / name), make())
    assert_same(log, make())
    lazy = read(tmp_path / name, chunks="auto")
    save(lazy, tmp_path / f"again_{name}")
    assert_same(lazy.compute(), log)
    assert_same(read(tmp_path / f"again_{name}"), log)


@both
def test_a_measure_comes_back_as_one_variable(tmp_path, name):
    best = ragged().evo.best()
    save(best, tmp_path / name)
    xr.testing.assert_identical(read(tmp_path / name)["best"], best)


@pytest.mark.parametrize("ending", ["nc", "zarr"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_version_still_opens(version, ending):
    log = ragged()
    if version == 1:
        log = log.assign_coords(algorithm=log.algorithm.astype(object))
    assert_same(read(Path(__file__).parent / "stored" / f"version_{version}.{ending}"), log)


@both
def test_a_newer_version_is_refused(tmp_path, name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        save(ragged(), tmp_path / name)
    with pytest.raises(ValueError, match=r"format version 99.*upgrade"):
        read(tmp_path / name)


@both
def test_a_failed_save_leaves_the_old_file_whole(tmp_path, name):
    def fail(block):
        raise OSError("disk full")

    save(ragged(), tmp_path / name)
    broken = ragged().chunk(run=1)
    broken.fitness.data = broken.fitness.data.map_blocks(fail, meta=np.zeros((0,) * 4))
    with pytest.raises(OSError, match="disk full"):
        save(broken, tmp_path / name)
    with pytest.raises(ValueError, match="attributes of the log"):
        save(ragged().assign_attrs(function=len), tmp_path / name)
    assert_same(read(tmp_path / name), ragged())
    assert [path.name for path in tmp_path.iterdir()] == [name]


@both
@pytest.mark.parametrize("chunks", [None, {"run": 1}])
def test_overwriting_the_source(tmp_path, name, chunks):
    save(ragged(), tmp_path / name)
    log = read(tmp_path / name, chunks=chunks)
    save(log.isel(run=[1]), tmp_path / name)
    assert_same(read(tmp_path / name), ragged().isel(run=[1]))
    if chunks:
        with pytest.raises(OSError, match="Read it again"):
            log.compute()
    else:
        assert_same(log, ragged())


def test_no_foreign_folder_is_deleted(tmp_path):
    save(ragged(), tmp_path / "own.zarr")
    for name in ("own.zarr", "plain.zarr", "folder.nc"):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "thesis.tex").write_text("x")
        with pytest.raises(FileExistsError):
            save(ragged(), tmp_path / name)
        assert (tmp_path / name / "thesis.tex").exists()
    xr.Dataset({"x": ("y", [1])}).to_zarr(tmp_path / "other.zarr", consolidated=False)
    with pytest.raises(FileExistsError):
        save(ragged(), tmp_path / "other.zarr")
    with pytest.raises(ValueError, match="to_dataframe"):
        save(ragged(), tmp_path / "runs.csv")


@both
def test_chunks_hold_whole_populations(tmp_path, name, monkeypatch):
    monkeypatch.setattr(storage, "_CHUNK_CELLS", 100)
    rng = np.random.default_rng(0)
    log = evostats.from_arrays(rng.random((2, 5, 8)), rng.random((2, 5, 8, 6)), sense="min")
    save(log.chunk(generation=(1, 3, 1), individual=3), tmp_path / name)
    lazy = read(tmp_path / name, chunks="auto")
    assert lazy.genome.chunks == ((1, 1), (2, 2, 1), (8,), (6,))
    assert_same(pickle.loads(pickle.dumps(lazy)).compute(), log)


def test_chunks_name_the_missing_extra(tmp_path, monkeypatch):
    save(ragged(), tmp_path / "log.nc")
    with pytest.raises(ValueError, match="chunks="):
        read(tmp_path / "log.nc", chunks={"runs": 1})
    monkeypatch.setattr(storage, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"evostats\[dask\]"):
        read(tmp_path / "log.nc", chunks="auto")


def test_plain_xarray_reads_and_writes_the_files(tmp_path):
    save(ragged(), tmp_path / "log.nc")
    plain = xr.load_dataset(tmp_path / "log.nc")
    assert plain.fitness.attrs == {"sense": "max", "quantity": "fitness", "most_evaluations": 3}
    assert json.loads(plain.attrs["evostats"])["names"]["fitness"] == "fitness"
    plain.fitness.attrs["sense"] = "min"
    plain.drop_vars("genome").to_netcdf(tmp_path / "edited.nc")
    assert read(tmp_path / "edited.nc").fitness.sense == "min"
    ragged().to_netcdf(tmp_path / "foreign.nc")
    xr.testing.assert_identical(read(tmp_path / "foreign.nc"), ragged())


def test_a_damaged_file_is_named(tmp_path):
    save(ragged(), tmp_path / "log.nc")
    (tmp_path / "log.nc").write_bytes((tmp_path / "log.nc").read_bytes()[:999])
    with pytest.raises(ValueError, match=r"log\.nc is damaged"):
        read(tmp_path / "log.nc")


@both
def test_text_keeps_its_place_whatever_its_order_in_memory(tmp_path, name):
    text = np.array([["a", "b", "c"], ["d", "e", "f"]])
    stored = xr.Dataset({"text": (("x", "y"), text), "objects": (("x", "y"), text.astype(object))})
    for number, data in enumerate(
        [stored.transpose(), stored.isel(y=[2, 0]), stored.chunk().transpose()]
    ):
        save(data, tmp_path / f"{number}{name}")
        xr.testing.assert_equal(read(tmp_path / f"{number}{name}"), data)
