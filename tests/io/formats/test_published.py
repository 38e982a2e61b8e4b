"""Logs that others published, with the facts that each format's own reader gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import evostats


@pytest.fixture
def read(published_logs):
    return lambda name, **options: evostats.read(published_logs / name, **options)


def results(log):
    return log.evo.best_so_far().isel(generation=-1)


def test_ioh(read):
    log = read("ioh")
    assert [log.sizes[dim] for dim in ("algorithm", "problem", "run")] == [2, 2, 15]
    assert (log.evaluations.max("generation") == 1000).all()
    means = results(log).mean("run").sel(algorithm=["HillClimber", "RandomSearch"])
    assert_allclose(means, [[0.0026514786, 5.9547010402], [0.0508478894, 43.8042336727]], atol=1e-9)


def test_ioh_in_several_folders(read):
    found = results(read("ioh-split"))
    own = found.sel(algorithm="algorithm_A").isel(problem=0)
    assert [found.count(), own.count()] == [25, 10]
    assert own.mean() == pytest.approx(0.2796700551, abs=1e-9)


def test_ioh_with_two_objectives(read):
    rows = read("ioh-two-objectives").fitness.notnull().all("objective").sum("generation").values
    assert rows[rows > 0].tolist() == [2010] * 10


def test_legacy_ioh(read):
    log = read("ioh-legacy")
    assert log.fitness.sense == "max"
    times = log.evo.fixed_target(100).mean("run").values
    assert_allclose(times[times == times], 722.2)
    assert np.isfinite(log.evo.fixed_target(100)).sum() == 10 * (times == times).sum()


def test_coco(read):
    log = read("coco")
    assert log.problem.values.tolist() == ["f1_D2"]
    assert [log.sizes["run"], log.fitness.precision, log.optimum] == [15, 1e-8, 0]


def test_pycma(read):
    log = read("pycma")
    assert [log.generation.max(), log.evaluations.max()] == [982, 7856]
    assert [log.fitness.min(), log.fitness[0, -1]] == [0.34395572864290835, 0.3709992356367189]
    assert read("pycma-one-row").fitness.item() == 0.4249912370646506


@pytest.mark.parametrize("folder", ["Results", "Results_L-SRTDE_formatted"])
def test_cec(read, folder):
    log = read(f"cec/{folder}").sel(problem="f5_D10")
    assert results(log).count() == 25
    assert results(log).mean() == pytest.approx(5.68448e-08, rel=1e-5)
    assert log.evaluations.max("generation").mean() == pytest.approx(41292.12)


def test_jmetal(read):
    log = read("jmetal/multiobjective")
    assert [*log.EP.shape, len(log)] == [5, 7, 30, 4]
    assert log.EP.sel(algorithm="MOEAD", problem="DTLZ1").median() == pytest.approx(
        0.06981282163869348, 1e-15
    )
    assert [log.EP.sense, log.HV.sense] == ["min", "max"]


def test_nevergrad(read):
    log = read("nevergrad")
    assert [log.fitness.count(), log.sizes["algorithm"], log.sizes["max_evaluations"]] == [
        937,
        80,
        3,
    ]
    assert log.fitness.median() == pytest.approx(0.2213014259)


def test_optuna(read):
    log = read("optuna", sense="max")
    assert [log.sizes["generation"], log.fitness.max()] == [11, 0.866568804]


def test_deap_chapters(read):
    log = read("deap-chapters", sense="max")
    assert [log.sizes["generation"], log.mean_fitness[0, -1], log.fitness[0, -1]] == [11, 97.4, 147]


@pytest.mark.parametrize(
    "footer", ["\nBest Value\t1.5e2\nStd Dev\t3\nTime: 2.5\nRuns 51\n", "Mean" + " 2" * 51 + "\n"]
)
def test_statistics_below_a_cec_matrix(tmp_path, footer):
    errors = np.arange(14.0, 0, -1)[:, None] + np.arange(51)
    file = tmp_path / "DE_F1_D10.txt"
    np.savetxt(file, errors, footer=footer, comments="")
    assert evostats.read(file).fitness.squeeze().values.tolist() == errors.T.tolist()
    # A budget of its own would belie the competition's checkpoints.
    np.savetxt(file, errors, footer="Max FES 500", comments="")
    assert "line 15: 'Max' is not a number. Correct" in evostats.inspect(file).questions[0].doubt
