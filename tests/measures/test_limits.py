"""Runs that pass their stated budget gain nothing by it."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import evostats


def study(longest=220, stated=100):
    """A leads up to 100 evaluations. B goes on to ``longest``, and reaches 1e-3 at 105."""
    rng, logs = np.random.default_rng(0), {}
    for name, end in (("A", 100), ("B", longest)):
        clock = np.arange(5, end + 1, 5)
        decades = clock / np.where(clock > 100, 25, 50 if name == "A" else 80)
        errors = 10.0**-decades * rng.uniform(1, 1.2, (10, len(clock)))
        logs[name] = evostats.from_arrays(errors.tolist(), sense="min", evaluations=clock)
    log = evostats.combine(logs).assign_coords(optimum=0.0)
    return log if stated is None else log.assign_coords(max_evaluations=stated)


def ends_of_lines(ax):
    return [line.get_xdata()[np.isfinite(line.get_ydata())].max() for line in ax.lines]


def test_a_hit_beyond_the_budget_is_a_failure_that_costs_the_budget():
    log = evostats.from_arrays([0, 0, 0, 5, 5], sense="min", evaluations=[40, 100, 150, 300, 70])
    result = log.evo.ert(0, budget=100)
    assert (result.ert, result.success_rate) == ((40 + 100 + 100 + 100 + 70) / 2, 0.4)
    assert log.evo.fixed_target(0, budget=100).values.tolist() == [40, 100, *[np.inf] * 3]
    with pytest.raises(ValueError, match="one budget above 0"):
        log.evo.ert(0, budget=[50, 100])


def test_the_interval_of_a_limited_ert_is_that_of_runs_that_stopped_there():
    log = study()
    limited = log.evo.ert([0.3, 1e-3], interval=True, budget=60)
    stopped = log.isel(generation=slice(12)).assign_coords(max_evaluations=60)
    expected = stopped.evo.ert([0.3, 1e-3], interval=True)
    for name in expected:
        np.testing.assert_allclose(limited[name], expected[name])


def test_by_default_an_overshooter_succeeds_only_within_the_stated_budget():
    log = study()
    result = log.evo.ert(1e-3)
    assert not result.success_rate.any()
    assert np.isinf(log.evo.fixed_target(1e-3)).all()
    curves = log.evo.ecdf([1e-3])
    assert (curves.budget.max(), curves.ecdf.max()) == (100, 0)
    assert log.evo.ecdf([1e-3], restarts=True, budget=1e4).ecdf.max() == 0
    assert log.expand_dims(problem=["f"]).evo.profile(target=1e-3).share.max() == 0
    drawn = result.evo.plot(ax=Figure()), curves.evo.plot(ax=Figure())
    for text in (result.evo.describe(), result.evo.table("html"), *map(evostats.caption, drawn)):
        assert "up to a budget of 100 evaluations" in text
        assert "Unequal" not in text


def test_each_problem_has_its_own_stated_budget():
    log = study().expand_dims(problem=2).assign_coords(max_evaluations=("problem", [100, 200]))
    assert log.evo.ert(1e-3).ert.sel(algorithm="B").values.tolist() == [np.inf, 105]


def test_a_small_overshoot_counts():
    result = study(longest=105).evo.ert(1e-3)
    assert result.ert.values.tolist() == [np.inf, 105]
    assert "budget" not in result.evo.describe()


@pytest.mark.parametrize(("stated", "budget"), [(100, math.inf), (None, None)])
def test_whoever_missed_a_target_on_less_is_said_to_have_had_less(stated, budget):
    log, words = study(stated=stated), "Unequal budgets: some groups spent at most 100 evaluations"
    result = log.evo.ert(1e-3, budget=budget)
    assert result.ert.values.tolist() == [np.inf, 105]
    assert words in result.evo.table("markdown")
    assert words in evostats.caption(log.evo.plot.ecdf(budget=220, ax=Figure()))
    assert "Unequal" not in evostats.caption(log.evo.plot.ecdf(budget=100, ax=Figure()))
    assert "Unequal" not in log.evo.ert(0.5, budget=budget).evo.describe()


@pytest.mark.parametrize(("budget", "end"), [(None, 100), (62, 62), (math.inf, 220)])
def test_convergence_ends_at_the_budget(budget, end):
    ax = study().evo.plot.convergence(budget=budget, x="evaluations", anytime=False, ax=Figure())
    assert ends_of_lines(ax) == [min(end, 100), end]
    assert (f"a budget of {end} " in evostats.caption(ax)) == (end < 220)


def test_a_budget_is_no_number_of_generations():
    with pytest.raises(ValueError, match="budget= needs"):
        study().evo.plot.convergence(budget=50, x="generation", ax=Figure())


def test_leads_end_at_each_slices_own_cost_where_the_clock_lacks_a_factor():
    parts = {"short": study(stated=None).isel(generation=slice(10)), "long": study(100, None)}
    log = evostats.combine(parts, dim="problem").expand_dims(noise=[0, 1, 2]).evo.with_sense("min")
    pvalues = log.evo.anytime(by="algorithm", budget=[40, 80]).pvalue_adjusted.sel(a="A", b="B")
    for noise in range(3):
        alone = log.sel(noise=noise, drop=True).evo.anytime(by="algorithm", budget=[40, 80])
        expected = alone.pvalue_adjusted.sel(a="A", b="B").isnull()
        assert (pvalues.sel(noise=noise).isnull() == expected).all()
