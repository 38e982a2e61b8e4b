"""Intervals of running times, simulated restarts, exploration, and the summary's deviation."""

import matplotlib.figure
import numpy as np
import pytest
from scipy import stats

import evostats
from tests.logs import ragged_lists


def runs_of(times, budget=1000):
    times = np.asarray(times, float)
    errors, spent = np.where(times < np.inf, 0, 1), np.minimum(times, budget)
    return evostats.from_arrays(errors, sense="min", evaluations=spent)


def test_where_costs_are_fixed_the_erts_interval_is_that_of_the_success_rate():
    result = runs_of([100] * 6 + [np.inf] * 9).evo.ert(0, interval=True)
    least, most = stats.binomtest(6, 15).proportion_ci()
    expected = [100 + 1000 * (1 / rate - 1) for rate in (most, least)]
    np.testing.assert_allclose([result.ert_low, result.ert_high], expected)
    assert "95% interval" in result.evo.describe()
    assert "95% interval" in result.evo.table("markdown")
    assert runs_of([100] * 9).evo.ert(0, interval=True).ert_low.isnull()


def test_where_all_succeed_the_erts_lower_end_is_students():
    times = np.arange(100, 400, 20)
    result = runs_of(times).evo.ert(0, interval=True)
    assert result.ert_low == pytest.approx(stats.ttest_1samp(times, 0).confidence_interval().low)


def test_the_band_of_the_ecdf_takes_runs_and_not_targets_for_evidence():
    log = runs_of([100] * 6 + [np.inf] * 9)
    result = log.evo.ecdf(np.linspace(0, 0.5, 20), interval=True)
    low = stats.ttest_1samp([1] * 6 + [0] * 10, 0).confidence_interval().low
    high = stats.ttest_1samp([1] * 7 + [0] * 9, 0).confidence_interval().high
    at = result.sel(budget=1000)
    np.testing.assert_allclose([at.ecdf_low, at.ecdf_high], [low, high])
    pooled = result.expand_dims(problem=[0, 1, 2, 3])
    ax = pooled.evo.plot.ecdf(pooled=True, ax=matplotlib.figure.Figure())
    top = ax.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(0.4 + (high - 0.4) / 2)


def test_restarts_follow_the_geometric_distribution():
    log = runs_of([100, np.inf, np.inf, np.inf])
    result = log.evo.ecdf(np.linspace(0, 0.5, 20), restarts=True, budget=1e5)
    attempts = (result.budget - 100) // 1000 + 1
    np.testing.assert_allclose(result.ecdf, stats.geom.cdf(attempts, 0.25), atol=0.015)
    assert "simulated restarts" in result.evo.describe()
    assert log.evo.ecdf([-1], restarts=True, budget=1e5).ecdf.max() == 0


def test_exploration_equals_its_definition():
    fitness, genome = ragged_lists(0, real=True)
    result = evostats.from_arrays(fitness, genome, sense="min").evo.exploration()
    for found, run in zip(result.values, genome, strict=True):
        spread = np.array([np.abs(x - np.median(x, axis=0)).mean() for x in run])
        np.testing.assert_allclose(found[: len(run)], 100 * spread / spread.max())
        assert np.isnan(found[len(run) :]).all()


def test_the_summary_has_the_standard_deviation():
    result = evostats.from_arrays([1, 4, 9, 2], sense="min").evo.summary()
    assert result["std"] == pytest.approx(np.std([1, 4, 9, 2], ddof=1))


def test_restarts_equal_cocopps():
    spent = [100, 250, 700, 300, 1000, 1000, 450]
    log = evostats.from_arrays([0, 0, 0, 1, 1, 1, 1], sense="min", evaluations=spent)
    result = log.evo.ecdf(np.linspace(0, 0.5, 20), restarts=True, budget=1e4)
    stored = [0.28572, 0.55119, 0.919575]  # cocopp 2.9.1's simulated_evals, 200,000 samples
    np.testing.assert_allclose(result.ecdf.sel(budget=[316, 1000, 3162]), stored, atol=0.01)
