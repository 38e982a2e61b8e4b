"""Damaged files, full disks and power cuts."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import evostats
from evostats.io import read
from evostats.io.recording import Recorder
from tests.io.test_full_disk import size_limit

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def store(tmp_path):
    """Return a recorder with two finished runs, and the three streams of the run with seed 2."""
    rec = Recorder("min", tmp_path, kind="real")
    for seed in (1, 2):
        before = set(tmp_path.iterdir())
        with rec.run(algorithm="DE", seed=seed) as run:
            for g in range(6):
                run.record([seed, g], np.full((2, 40), 0.5), **{f"x{g // 2}": 1})
    return rec, sorted(f for f in set(tmp_path.iterdir()) - before if f.suffix == ".arrows")


def assert_only_seed_2_is_lost(rec, file):
    with pytest.raises(ValueError, match=re.escape(file.name)) as caught:
        read(rec.path)
    log = eval(str(caught.value).partition("other runs: ")[2], {"evostats": evostats})
    assert read(rec.path, skip_damaged=True).equals(log)
    assert log.seed.values.ravel().tolist() == [1]
    assert log.fitness.count() == 12
    (left_out,) = log.attrs["damaged_runs"]
    assert file.name in left_out
    assert "'seed': 2" in left_out
    assert left_out in log.attrs["reading"]


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: bytes(len(data)),
        lambda data: data.replace(np.float64(0.5).tobytes(), np.float64(0.25).tobytes(), 1),
        lambda data: None,
    ],
    ids=["empty", "cut", "zeros", "one value", "missing"],
)
def test_damage_to_a_finished_run_is_named_and_can_be_left_out(store, which, damage):
    rec, files = store
    data = damage(files[which].read_bytes())
    files[which].unlink() if data is None else files[which].write_bytes(data)
    assert_only_seed_2_is_lost(rec, files[which])


def test_a_run_of_which_only_the_status_is_left_is_missed(store):
    rec, files = store
    for file in files:
        file.unlink()
    assert_only_seed_2_is_lost(rec, files[0])


def test_a_damaged_run_can_be_recorded_again(store):
    rec, files = store
    files[0].write_bytes(b"not a stream")
    Recorder("min", rec.path, kind="real").run(algorithm="DE", seed=2, replace=True).record([7, 7])
    log = rec.to_dataset(skip_damaged=True)
    assert log.fitness.isel(generation=0, individual=0).values.tolist() == [[1, 7]]
    assert "damaged_runs" not in log.attrs


def test_files_left_of_an_attempt_do_not_continue_the_next(store):
    rec, files = store
    files[0].unlink()
    run = rec.run(algorithm="DE", seed=2)
    run.record([7, 7]), run.record([7, 7])
    assert_only_seed_2_is_lost(rec, files[1])


@pytest.mark.parametrize("fault", ["first is missing", "middle is missing", "last is not Arrow"])
def test_damage_to_an_unfinished_run_is_not_taken_for_its_end(store, fault):
    rec, files = store
    next(rec.path.glob(files[0].name.split(".")[0] + ".status.json")).unlink()
    if fault == "last is not Arrow":
        files[2].write_text("some other text")
    else:
        files[fault == "middle is missing"].unlink()
    named = {"first is missing": 1, "middle is missing": 0, "last is not Arrow": 2}[fault]
    assert_only_seed_2_is_lost(rec, files[named])


def test_a_finished_run_is_on_the_device_before_its_status_says_so(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, any(tmp_path.glob("*.json"))))
    )
    run = Recorder("min", tmp_path).run()
    run.record(2), run.record(1, sigma=1)
    assert not synced
    run.finish()
    before = [(file.stat().st_ino, False) for file in sorted(tmp_path.iterdir())]
    assert synced[:4] == [*before, (tmp_path.stat().st_ino, True)]


def test_a_record_that_meets_a_full_disk_raises_and_can_be_repeated(tmp_path):
    run = Recorder("min", tmp_path).run(seed=1)
    for value in (3, 2, 1):
        used = sum(file.stat().st_size for file in tmp_path.iterdir())
        with pytest.raises(OSError, match="too large"), size_limit(used + 100):
            run.record(value)
        run.record(value)
    with pytest.raises(OSError, match="too large"), size_limit(10):
        run.finish()
    assert read(tmp_path).fitness.values.tolist() == [[3, 2, 1]]
    assert "finished" not in read(tmp_path).coords
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("limit", [0, 30, 400])
def test_a_new_attempt_on_a_full_disk_leaves_the_earlier_one(store, limit):
    rec, _ = store
    before = rec.to_dataset()

    def again():
        with rec.run(algorithm="DE", seed=2, replace=True) as run:
            run.record([7, 7])

    with pytest.raises(OSError, match="too large"), size_limit(limit):
        again()
    assert rec.to_dataset().identical(before)
    again()
    assert rec.to_dataset().fitness.count() == 12 + 2


def test_a_store_of_version_2_opens_whole_and_is_continued(tmp_path):
    rec = Recorder("min", shutil.copytree(STORED / "version_2.store", tmp_path / "old"))
    log = read(rec.path).squeeze()
    assert log.elitism.values.tolist() == [True, False]
    assert log.fitness.values.tolist() == [[[5, 6], [3, 6]], [[4, 6], [2, 6]]]
    assert log.genome.values[:, 1].tolist() == [[[0, 0], [1, 1]], [[1, 1], [1, 0]]]
    assert_array_equal(log.finished, [1, np.nan])
    assert_array_equal(log.seconds, [2.5, np.nan])
    with pytest.raises(ValueError, match="recorded already"):
        rec.run(elitism=True, seed=1.0)
    rec.run(elitism=True, seed=1, replace=True).record([0, 1], [[0, 1], [1, 1]])
    log = rec.to_dataset()
    assert log.fitness.min(["generation", "individual"]).values.tolist() == [[0], [2]]
    assert not {"finished", "seconds"} & set(log.variables)


def test_a_finished_run_of_version_2_that_lost_its_end_is_cut_short(tmp_path):
    folder = shutil.copytree(STORED / "version_2.store", tmp_path / "old")
    name = next(folder.glob("*.json")).name.split(".")[0]
    file = folder / f"{name}.1.run.arrows"
    file.write_bytes(file.read_bytes()[:-9])
    assert_array_equal(read(folder).finished.squeeze(), [0, np.nan])


@pytest.mark.parametrize("is_killed", [False, True])
def test_1_is_the_run_that_version_1_named_with_1_point_0(tmp_path, is_killed):
    rec = Recorder("min", shutil.copytree(STORED / "version_1.store", tmp_path / "old"))
    labels = {"elitism": True, "sizes": (1, 10), "crossover": None, "rate": 1, "seed": 1}
    with pytest.raises(ValueError, match="recorded already"):
        rec.run(**labels)
    rec.run(**labels, replace=True).record([0, 9], ["x", "x"])
    if is_killed:  # before the earlier attempt was deleted
        shutil.copytree(STORED / "version_1.store", rec.path, dirs_exist_ok=True)
    assert rec.to_dataset().fitness.min(["generation", "individual"]).values.ravel().tolist() == [
        0,
        2,
    ]
