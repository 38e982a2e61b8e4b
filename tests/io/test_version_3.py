"""A ragged log, a lineage, a result and a recorder's store, as format version 3 stored them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import evostats
from evostats.ragged.array import is_ragged

STORED = Path(__file__).parent / "stored" / "version_3"
both = pytest.mark.parametrize("ending", ["nc", "zarr"])


@both
def test_a_ragged_log_opens_ragged(ending):
    log = evostats.read(STORED / f"ragged.{ending}").squeeze("run")
    assert is_ragged(log.fitness.variable)
    assert log.fitness.shape == (2, 1500, 3000)
    long, large = log.fitness.sel(algorithm="ES"), log.fitness.sel(algorithm="GA")
    assert_array_equal(long[:, 0], np.arange(1500, 0, -1) // 100)
    assert_array_equal(large[0], np.arange(3000) // 1000)
    assert log.fitness.count() == log.alive.sum() == 4500
    assert log.last_generation.values.tolist() == [1499, 0]
    assert log.fitness.attrs["sense"] == "min"


@pytest.mark.parametrize("ending", ["nc", "zarr", "store"])
def test_a_lineage_opens_whole(ending):
    log = evostats.read(STORED / f"pedigrees.{ending}")
    assert log.elitism.values.tolist() == [True, False]
    assert_array_equal(log.finished.squeeze(), [1, np.nan])
    assert_array_equal(log.seconds.squeeze(), [2.5, np.nan])
    run = log.sel(elitism=False, run=0)
    assert_array_equal(run.fitness, [[5, 2, np.nan], [2, 1, 3]])
    assert run.evaluations.values.tolist() == [2, 4]
    last = run.sel(generation=1)
    assert last.genome.values.tolist() == [[1, 1], [1, 0], [0, 0]]
    assert last.individual_id.values.tolist() == [1, 2, 3]
    assert last.parent_id.values.tolist() == [[-1, -1], [1, 0], [1, -1]]
    assert last.operator.values.tolist() == ["", "crossover", "mutation"]
    assert log.evo.operators().success_rate.squeeze().values.tolist() == [[1, 0]] * 2


@both
def test_a_result_is_still_said_and_tabled(ending):
    result = evostats.read(STORED / f"result.{ending}")
    expected = stats.mannwhitneyu([1, 2, 3, 4, 5, 7], [6, 8, 9, 10, 11, 12])
    pair = result.sel(a="DE", b="PSO")
    assert pair.statistic == expected.statistic
    assert pair.pvalue.item() == pytest.approx(expected.pvalue)
    assert "DE is better than PSO" in result.evo.describe()
    assert "Holm" in result.evo.table("markdown")


def test_a_store_is_continued(tmp_path):
    rec = evostats.Recorder("min", shutil.copytree(STORED / "pedigrees.store", tmp_path / "old"))
    with pytest.raises(ValueError, match="recorded already"):
        rec.run(elitism=True, seed=1)
    rec.run(elitism=True, seed=2).record([0.5], [[0, 1]], ids=[0], evaluations=1)
    best = rec.to_dataset().fitness.min(["generation", "individual"])
    assert_array_equal(best, [[1, 0.5], [1, np.nan]])
