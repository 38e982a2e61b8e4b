import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evostats.io import read
from evostats.io.recording import Recorder
from evostats.log.runs import Run, from_runs

# Two runs, with elitism True and False, of the labels below and two generations of two trees.
VERSION_1 = Path(__file__).parents[1] / "stored" / "version_1.store"
OLD_LABELS = {"sizes": (1, 10), "crossover": None, "rate": 1.0}


def typed(labels):
    return [(type(label), label) for label in labels]


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [None, "uniform"],
        [(5, 50), (1, (10, "a"))],
        [True, 1, "True", 0, False, None, "None"],
        [0.5, "adaptive"],
    ],
)
def test_labels_keep_their_type_and_order(recorder, labels):
    rec = recorder()
    for i, label in enumerate(labels):
        rec.run(setting=label, seed=1).record(i)
    log = rec.to_dataset()
    assert typed(log.setting.values.tolist()) == typed(labels)
    assert log.fitness.values.ravel().tolist() == list(range(len(labels)))


@pytest.mark.parametrize(
    ("first", "again"), [(1, 1.0), (True, np.True_), ((1, 2.0), (np.int64(1), 2)), (np.nan, np.nan)]
)
def test_two_spellings_of_a_label_are_one_run(recorder, first, again):
    rec = recorder()
    rec.run(setting=first, seed=1).record(1)
    with pytest.raises(ValueError, match="recorded already"):
        rec.run(setting=again, seed=1)


def test_labels_of_runs_keep_their_type():
    runs = [Run({}, {"fitness": np.ones(1)}, {"a": a, "b": (1, 2), "c": True}) for a in (True, 1)]
    log = from_runs([*runs, Run({}, {"fitness": np.ones(1)}, {"c": False})])
    assert typed(log.a.values) == typed([True, 1, None])
    assert log.b.values.tolist() == [(1, 2), (1, 2), None]
    assert log.c.dtype == bool


def test_recording_again_keeps_the_order_of_labels(recorder):
    rec = recorder()
    for algorithm in ("mine", "rival"):
        rec.run(algorithm=algorithm, seed=0).record(1)
    rec.run(algorithm="mine", seed=0, replace=True)  # killed before its first record
    rec.run(algorithm="mine", seed=0, replace=True).record(2)
    assert rec.to_dataset().algorithm.values.tolist() == ["mine", "rival"]


def test_a_store_of_version_1_opens_whole():
    log = read(VERSION_1).squeeze()
    assert log.elitism.values.tolist() == ["True", "False"]
    assert log.fitness.values.tolist() == [[[5, 6], [3, 6]], [[4, 6], [2, 6]]]
    assert log.genome.values[:, 0].tolist() == [["add(x, x)", "x"], ["mul(x, x)", "x"]]
    assert_array_equal(log.sigma[0], [np.nan, 0.5])
    assert_array_equal(log.evaluations[0], [2, 4])
    assert log.fitness.attrs["sense"] == "min"
    assert "finished" not in log.coords


def test_a_store_of_version_1_is_continued_without_splitting_or_repeating(tmp_path):
    rec = Recorder("min", shutil.copytree(VERSION_1, tmp_path / "old"))
    with pytest.raises(ValueError, match="recorded already"):
        rec.run(elitism=True, seed=1, **OLD_LABELS)
    rec.run(elitism=True, seed=2, **OLD_LABELS).record([1, 9], ["x", "x"])
    rec.run(elitism=True, seed=1, replace=True, **OLD_LABELS).record([0, 9], ["x", "x"])
    log = rec.to_dataset()
    assert typed(log.elitism.values.tolist()) == typed([True, False])
    assert [log["sizes"].item(), log.crossover.item()] == [(1, 10), None]
    assert_array_equal(
        log.fitness.min(["generation", "individual"]).squeeze(), [[0, 1], [2, np.nan]]
    )


def test_a_store_of_version_1_that_is_continued_with_text_keeps_its_text(tmp_path):
    rec = Recorder("min", shutil.copytree(VERSION_1, tmp_path / "old"))
    rec.run(elitism="True", seed=2, **OLD_LABELS).record([1, 9], ["x", "x"])
    assert rec.to_dataset().elitism.values.tolist() == ["True", "False"]
