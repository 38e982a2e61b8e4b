"""Budgets in seconds: a cheap algorithm against one that gains more with each evaluation."""

import re

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats

RUNS, GENERATIONS = 12, 40


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(3)
    logs = {}
    for name, gain, pace in (("quick", 0.10, 0.002), ("thorough", 0.15, 0.02)):
        steps = rng.exponential(gain, (RUNS, GENERATIONS))
        one = evostats.from_arrays(
            10 ** (1 - steps.cumsum(axis=1)),
            sense="min",
            evaluations=10 * np.arange(1, GENERATIONS + 1),
        )
        seconds = rng.uniform(0.5 * pace, 1.5 * pace, steps.shape).cumsum(axis=1)
        logs[name] = one.assign(seconds=(("run", "generation"), seconds))
    return evostats.combine(logs).assign_coords(optimum=0.0, max_evaluations=400)


def by_then(log, seconds):
    return np.where(log.seconds <= seconds, log.fitness, np.inf).min(axis=-1)


def test_the_verdict_follows_the_clock(log):
    assert "thorough is better" in log.evo.mannwhitney().evo.describe()
    result = log.evo.mannwhitney(clock="seconds", budget=0.06)
    expected = stats.mannwhitneyu(*by_then(log, 0.06)).pvalue
    assert result.pvalue.sel(a="quick", b="thorough") == pytest.approx(expected)
    text = result.evo.describe()
    assert "quick is better" in text
    assert "at 0.06 seconds" in text
    assert "evaluation" not in text


def test_unequal_time_is_refused_with_a_budget_that_works(log):
    with pytest.raises(evostats.UnequalCostError, match=r"in seconds.*budget=0\.08") as refusal:
        log.evo.compare(clock="seconds")
    result = log.evo.compare(clock="seconds", budget=refusal.value.budget)
    assert "seconds" in result.evo.table("markdown")


def test_measures_equal_brute_force(log):
    at_budget = log.evo.fixed_budget(0.06, clock="seconds")
    np.testing.assert_array_equal(at_budget, by_then(log, 0.06))
    times = np.where(log.fitness <= 1e-3, log.seconds, np.inf).min(axis=-1)
    np.testing.assert_array_equal(log.evo.fixed_target(1e-3, clock="seconds"), times)
    total = np.where(np.isinf(times), log.seconds[..., -1], times).sum(axis=1)
    expected = total / np.isfinite(times).sum(axis=1)
    np.testing.assert_allclose(log.evo.ert(1e-3, clock="seconds").ert, expected)


def test_areas_equal_brute_force(log):
    result = log.evo.ecdf([1e-3], clock="seconds", budget=1.0)
    times = np.where(log.fitness <= 1e-3, log.seconds, np.inf).min(axis=-1)
    shares = (times[..., None] <= result.budget.values).mean(axis=1)
    np.testing.assert_allclose(result.ecdf, shares)
    areas = np.clip(np.log10(1.0 / np.minimum(times, 1)) / 3, 0, 1).mean(axis=1)
    np.testing.assert_allclose(result.area, areas)
    moments = (np.arange(2000) + 0.5) / 2000 * 0.07
    scores = [np.clip((2 - np.log10(by_then(log, t))) / 10, 0, 1) for t in moments]
    found = log.evo.aocc(clock="seconds", budget=0.07)
    np.testing.assert_allclose(found, np.mean(scores, axis=0), atol=2e-4)


def test_a_measure_keeps_its_clock(log, tmp_path):
    log.evo.fixed_target(1.0, clock="seconds").evo.save(tmp_path / "times.nc")
    times = evostats.read(tmp_path / "times.nc")
    assert "seconds to reach the target" in times.evo.mannwhitney().evo.describe()
    at_budget = log.evo.fixed_budget(0.06, clock="seconds")
    assert "at 0.06 seconds" in at_budget.evo.kruskal().evo.describe()
    with pytest.raises(ValueError, match="measured in evaluations"):
        log.evo.fixed_budget(100).evo.kruskal(clock="seconds")
    with pytest.raises(ValueError, match="the cost that they count"):
        evostats.combine({"a": at_budget, "b": log.evo.fixed_budget(100)}, "study")


def test_anytime_ends_where_the_quicker_group_did(log):
    result = log.evo.anytime(clock="seconds", permutations=999)
    tested = result.budget.where(result.pvalue_adjusted.sel(a="quick", b="thorough").notnull())
    assert 0.06 < tested.max() <= log.seconds.sel(algorithm="quick").max()
    assert result.lead_from.sel(a="quick", b="thorough") < 0.06
    assert result.lead_from.sel(a="thorough", b="quick") == np.inf


def test_a_time_for_each_individual_counts_from_the_last():
    log = evostats.from_arrays([[[5, 4], [3, 2]]], sense="min")
    log["seconds"] = (log.fitness.dims, [[[1, 2], [3, 4]]])
    np.testing.assert_array_equal(log.evo.fixed_budget([3, 4], clock="seconds"), [[4, 2]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.diff("generation").reindex_like(s).fillna(1), "must be cumulative"),
        (lambda s: s + 1.7e9, "start anew"),
        (lambda s: s + s.run, "start anew"),
        (lambda s: s + s.run * (s.algorithm == "thorough"), "start anew"),
        (lambda s: s.where(s.generation != 7), "Some records have no"),
        (lambda s: -s, "below 0"),
        (lambda s: s.astype(str), "one number for each record"),
    ],
)
def test_what_is_no_cost_is_refused(log, change, message):
    with pytest.raises(ValueError, match=message):
        log.assign(seconds=change(log.seconds)).evo.kruskal(clock="seconds", budget=0.05)


def test_calls_that_are_defined_by_evaluations_refuse_a_clock(log):
    suite = xr.concat([log, log], xr.Variable("problem", ["F1_D10", "F2_D10"]))
    with pytest.raises(ValueError, match="counts evaluations"):
        suite.evo.profile(kind="data", clock="seconds")
    with pytest.raises(ValueError, match="counts evaluations"):
        suite.evo.cec_score(2022, clock="seconds")
    with pytest.raises(ValueError, match="none of the log's variables"):
        log.evo.kruskal(clock="dollars")
    with pytest.raises(ValueError, match="no budget in seconds"):
        log.drop_vars("max_evaluations").expand_dims(max_evaluations=[400]).evo.ert(
            1, clock="seconds"
        )


def test_the_budgets_that_refusals_print_work(log):
    cut = log.where((log.algorithm == "quick") | (log.run > 8) | (log.generation < 2))
    cut = cut.assign_coords(finished=cut.fitness.notnull().all("generation"))
    cut = cut.assign(seconds=cut.seconds / xr.DataArray([1, 10], [log.algorithm]))
    early = log.assign(seconds=log.seconds / xr.DataArray([1, 10], [log.algorithm]))
    early["fitness"] = log.fitness + 20 * (log.algorithm == "quick")
    for study, budget in ((cut, None), (early.evo.with_sense("min"), 0.0024)):
        with pytest.raises(evostats.UnsafeVerdictError) as refusal:
            study.evo.compare(clock="seconds", budget=budget)
        printed = float(re.search(r"budget=([\d.e-]+)", str(refusal.value))[1])
        assert (study.evo.compare(clock="seconds", budget=printed).n == RUNS).all()
