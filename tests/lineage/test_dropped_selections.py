"""Offspring that were dropped at birth stay no members, whatever part of the log is taken."""

import numpy as np
import pytest

import evostats


def recorded(with_dropped=True):
    recorder = evostats.Recorder("max")
    with recorder.run(seed=0) as run:
        marks = [{"dropped": np.arange(n) > 1} if with_dropped else {} for n in (2, 3)]
        run.record([1, 3], [[0, 0], [0, 1]], ids=[0, 1], **marks[0])
        genome = [[0, 1], [0, 1], [1, 0]]
        run.record([3, 5, 1], genome, ids=[1, 2, 3], parents=[[], [1], [0]], **marks[1])
    return recorder.to_dataset()


def means(log):
    return log.evo.summary()["mean"].values.ravel().tolist()


@pytest.mark.parametrize("suffix", ["nc", "zarr"])
def test_a_variable_keeps_the_marks(tmp_path, suffix):
    log, path = recorded(), tmp_path / f"log.{suffix}"
    log.evo.save(path)
    framed = evostats.from_dataframe(log.evo.to_dataframe(), sense="max")
    parts = log.fitness, log[["fitness"]], evostats.read(path, variables=["fitness"])
    for part in (log, *parts, framed.fitness):
        assert means(part) == [2, 4]
    for part in (log[["genome", "alive"]], evostats.read(path, variables=["genome"])):
        assert part.evo.diversity().values.ravel().tolist() == [0.5, 0]
    distances = log.evo.distance([0, 1])
    assert means(distances) == [0.5, 0]


def test_a_log_without_marks_joins_one_that_has_them():
    log = evostats.combine({"plus": recorded(), "plain": recorded(with_dropped=False)})
    assert means(log.fitness) == [2, 4, 2, 3]


def test_marks_that_were_saved_as_a_variable_open_as_a_coordinate(tmp_path):
    recorded().reset_coords("dropped").evo.save(tmp_path / "log.nc")
    assert means(evostats.read(tmp_path / "log.nc").fitness) == [2, 4]
