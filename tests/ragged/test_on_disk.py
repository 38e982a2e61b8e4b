"""Stores and saved logs: at the size of their data, left on disk, and read in parts."""

import pickle
import sys

import numpy as np
import pytest
import xarray as xr

import evostats
from evostats import memory
from evostats.io.recording import arrow, reading
from evostats.ragged.array import is_ragged
from tests.ragged.forcing import always_ragged, assert_same
from tests.ragged.studies import record_uneven

FORMS = ["store", "nc", "zarr"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with one study in all forms, and that study as it was recorded in memory."""
    folder = tmp_path_factory.mktemp("saved")
    recorder = record_uneven(folder / "log.store")
    with always_ragged():
        log = recorder.to_dataset()
        log.evo.save(folder / "log.nc")
        log.evo.save(folder / "log.zarr")
    log.as_numpy().evo.save(folder / "padded.nc")
    return folder, record_uneven(None).to_dataset()


@pytest.fixture
def too_large(monkeypatch):
    """Let every stored log be too large to load, and have no Dask."""
    monkeypatch.setattr(memory, "fits", lambda needed: needed < 100)
    monkeypatch.setattr(reading, "_KEPT_BYTES", 0)
    monkeypatch.setattr(arrow, "_PIECE_BYTES", 3000)
    monkeypatch.setattr("evostats.log.runs.require_memory", lambda *_: None)
    monkeypatch.setitem(sys.modules, "dask", None)


@pytest.mark.parametrize("form", FORMS)
def test_it_opens_ragged(saved, ragged, form):
    log = evostats.read(saved[0] / f"log.{form}")
    assert is_ragged(log.variables["genome"])
    assert log.genome.nbytes > 0
    assert_same(log, saved[1])
    assert evostats.log.names.as_dataset(-log.fitness).fitness.attrs.get("sense") is None


@pytest.mark.parametrize("name", ["log.store", "log.nc", "log.zarr", "padded.nc"])
def test_a_large_one_stays_on_disk(saved, ragged, too_large, name):
    log = evostats.read(saved[0] / name)
    assert log.genome.nbytes == log.fitness.nbytes == 0
    assert_same(pickle.loads(pickle.dumps(log[["genome"]])), saved[1][["genome"]])
    one = {"algorithm": ["L-SHADE"], "problem": ["f2"]}
    assert_same(log.sel(one).evo.diversity(), saved[1].sel(one).evo.diversity())


@pytest.mark.parametrize("form", FORMS)
def test_chunks_give_dask(saved, ragged, form):
    log = evostats.read(saved[0] / f"log.{form}", chunks={"problem": 1})
    assert log.genome.chunks
    assert_same(log.evo.best().compute(), saved[1].evo.best())


@pytest.mark.parametrize("form", FORMS)
def test_a_part_is_read_without_dask(saved, form, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask", None)
    monkeypatch.setattr("evostats.ragged.array.SMALL_CELLS", 2000)
    select = {"algorithm": "L-SHADE", "problem": ["f2"]}
    part = evostats.read(saved[0] / f"log.{form}", variables=["fitness"], select=select)
    assert set(part.data_vars) == {"fitness", "alive"}
    assert part.fitness.values.flags.writeable
    expected = saved[1].fitness.sel(select).reindex_like(part.fitness)
    np.testing.assert_array_equal(part.fitness, expected)
    assert part.fitness.count() == saved[1].fitness.sel(select).count()


@pytest.fixture(scope="module")
def with_a_gap(tmp_path_factory):
    """Each algorithm has its own setting, and DE lacks seed 1. A run's fitness is its seed."""
    folder = tmp_path_factory.mktemp("gap")
    recorder = evostats.Recorder("min", folder / "log.store")
    for size, (algorithm, own) in enumerate({"DE": {"F": 0.6}, "GA": {"pc": 0.9}}.items(), 1):
        for seed in {"DE": [0, 2, 3], "GA": [0, 1, 2, 3]}[algorithm]:
            run = recorder.run(algorithm=algorithm, seed=seed, instance=seed // 2, run=seed, **own)
            run.record([seed] * size, np.ones((size, 2), int), evaluations=size)
    log = recorder.to_dataset()
    for form in FORMS[1:]:
        log.evo.save(folder / f"log.{form}")
    return folder, log


@pytest.mark.parametrize("form", FORMS)
def test_a_part_is_that_selection_of_the_whole(with_a_gap, form):
    folder, whole = with_a_gap
    for select in ({"algorithm": ["DE"]}, {"algorithm": "GA", "run": [1]}):
        part = evostats.read(folder / f"log.{form}", select=select)
        xr.testing.assert_identical(part, whole.sel(select))
    with pytest.raises(ValueError, match="no algorithm 'ES' to select, only"):
        evostats.read(folder / f"log.{form}", select={"algorithm": "ES"})


@pytest.mark.parametrize(
    ("form", "select", "seeds"),
    [
        ("store", {"seed": [2]}, [[2], [2]]),
        ("zarr", {"seed": "2"}, [[2], [2]]),
        ("nc", {"seed": [3, 1]}, [[3, np.nan], [3, 1]]),
        ("store", {"run_id": [1]}, [[np.nan], [1]]),
        ("store", {"instance": 1}, [[2, 3], [2, 3]]),
        ("nc", {"algorithm": ["DE"], "instance": [1, 0], "seed": [0]}, [[0]]),
    ],
)
@pytest.mark.parametrize("how", ["loaded", "ragged", "dask"])
def test_runs_are_selected_by_their_labels(with_a_gap, request, form, select, seeds, how):
    if how == "ragged":
        request.getfixturevalue("ragged")
    chunks = "auto" if how == "dask" else None
    part = evostats.read(with_a_gap[0] / f"log.{form}", select=select, chunks=chunks)
    assert list(part.data_vars) == list(with_a_gap[1].data_vars)
    assert (part.fitness.dims, part.genome.dtype) == (with_a_gap[1].fitness.dims, np.uint8)
    np.testing.assert_array_equal(part.seed, seeds)
    np.testing.assert_array_equal(part.evo.best().squeeze("generation"), seeds)
    np.testing.assert_array_equal(part.alive.any(["generation", "individual"]), ~np.isnan(seeds))


def test_a_seed_that_no_run_has_is_refused(with_a_gap):
    with pytest.raises(ValueError, match="no seed 9 to select, only"):
        evostats.read(with_a_gap[0] / "log.store", select={"seed": [9]})


def test_a_store_on_disk_notices_a_run_that_was_replaced(tmp_path, ragged, too_large):
    recorder = evostats.Recorder("min", tmp_path)
    recorder.run(seed=1).record([1.0, 2.0])
    log = recorder.to_dataset()
    recorder.run(seed=1, replace=True).record([3.0, 4.0])
    with pytest.raises(OSError, match="replaced or removed after its log was opened"):
        log.evo.best()


@pytest.mark.parametrize("piece", [700, 5000, 2**20])
def test_a_long_stream_is_read_in_pieces_up_to_its_torn_tail(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(arrow, "_PIECE_BYTES", piece)
    rng, expected = np.random.default_rng(0), evostats.Recorder("min")
    runs = [evostats.Recorder("min", tmp_path).run(seed=0), expected.run(seed=0)]
    sizes = np.repeat([3, 1, 5, 2, 3], [20, 9, 1, 7, 30])
    for generation, size in enumerate(sizes):
        record = rng.random(size), rng.integers(0, 9, (size, 3), np.int16)
        for run in runs[: 1 if generation == len(sizes) - 1 else 2]:
            run.record(*record, evaluations=generation)
    (file,) = tmp_path.glob("*.arrows")
    file.write_bytes(file.read_bytes()[:-20])
    assert_same(evostats.read(tmp_path), expected.to_dataset())


@pytest.mark.parametrize("form", ["nc", "zarr"])
def test_a_file_has_the_size_of_its_data(tmp_path, form):
    rng = np.random.default_rng(0)
    logs = {
        name: evostats.from_arrays(rng.random(shape), rng.random((*shape, 3)), sense="min")
        for name, shape in {"ES": (3, 20_000, 1), "GA": (3, 10, 2_000)}.items()
    }
    path = tmp_path / f"log.{form}"
    evostats.combine(logs).evo.save(path)
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")))
    assert size < 1.2 * 120_000 * 4 * 8
    again = evostats.read(path).sel(algorithm="GA", generation=slice(9))
    np.testing.assert_array_equal(again.genome, logs["GA"].genome)


@pytest.mark.parametrize("form", ["nc", "zarr"])
def test_text_and_carried_values_are_saved(tmp_path, ragged, form):
    log = record_uneven(None, "text").to_dataset()
    for saved in (log, log.evo.best_so_far().to_dataset()):
        saved.evo.save(tmp_path / f"log.{form}")
        assert_same(evostats.read(tmp_path / f"log.{form}"), saved.as_numpy())
