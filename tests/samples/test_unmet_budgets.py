"""A stated budget is not what a run had, if a selection shortened it or it went far beyond."""

import math

import numpy as np
import pytest

import evostats
from evostats import UnequalCostError


def falling(step, end, pace):
    """Ten runs whose error falls tenfold in about `pace` evaluations."""
    clock = np.arange(step, end + 1, step)
    paces = pace * np.linspace(0.98, 1.02, 10)[:, None]
    log = evostats.from_arrays(10 ** (2 - clock / paces), sense="min", evaluations=clock)
    return log.assign_coords(optimum=0.0)


@pytest.fixture(scope="module")
def equals():
    log = evostats.combine({"small": falling(10, 1000, 100), "large": falling(50, 1000, 100)})
    return log.assign_coords(max_evaluations=1000)


SELECTIONS = {
    "sel": lambda log: log.sel(generation=slice(14)),
    "where": lambda log: log.where(log.generation < 15),
    "on disk": lambda log: log.chunk(run=5).isel(generation=slice(15)),
}
CALLS = {
    "aocc": lambda log: log.evo.aocc().evo.mannwhitney(),
    "fixed_target": lambda log: log.evo.fixed_target(1e-2).evo.mannwhitney(),
    "profile": lambda log: log.expand_dims(problem=["f", "g"]).evo.profile(target=1e-2),
}


@pytest.mark.parametrize("select", SELECTIONS.values(), ids=SELECTIONS)
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_measure_of_selected_generations_is_refused_as_the_log_is(equals, select, call):
    with pytest.raises(UnequalCostError, match=r"'small': 150; 'large': 750"):
        call(select(equals))


def test_measures_that_were_taken_apart_and_then_joined_are_refused_too(equals):
    small, large = (equals.sel(algorithm=name, drop=True) for name in ("small", "large"))
    areas = {"small": small.isel(generation=slice(15)).evo.aocc(), "large": large.evo.aocc()}
    with pytest.raises(UnequalCostError, match=r"'small': 150; 'large': 1,000"):
        evostats.combine(areas).evo.mannwhitney()


def test_a_selection_of_equal_cost_is_compared(equals):
    times = equals.where(equals.evaluations <= 700).evo.fixed_target(1e-9)
    assert times.evo.mannwhitney().a12.sel(a="small", b="large") == 0.5


def test_what_is_no_verdict_states_the_costs_of_a_selection(equals):
    part = equals.sel(generation=slice(14))
    assert "spent at most 150" in part.evo.ert(1e-2).evo.describe()
    assert "spent at most 150" in part.evo.ecdf(budget=750).evo.describe()
    assert "stopped at 150" in part.evo.fixed_budget(750).evo.mannwhitney().evo.describe()
    with pytest.warns(UserWarning, match="stopped earlier"):
        assert part.evo.ecdf().area.sel(algorithm="small").isnull()


def overshooting(pace):
    log = evostats.combine({"kept": falling(10, 600, 55), "late": falling(10, 900, pace)})
    return log.assign_coords(max_evaluations=600)


@pytest.mark.parametrize("name", ["mannwhitney", "kruskal", "success"])
def test_a_rival_that_catches_up_past_the_budget_gains_no_tie(name):
    test = getattr(overshooting(pace=85).evo, name)
    with pytest.raises(UnequalCostError, match=r"'late' spent 900.*budget=600 "):
        test(precision=1e-8)
    assert test(precision=1e-8, budget=600).pvalue.min() < 0.001
    assert test(precision=1e-8, budget=math.inf).pvalue.min() == 1


def test_a_tie_within_the_budget_stands():
    assert not overshooting(pace=55).evo.mannwhitney(precision=1e-8).significant.any()


@pytest.mark.parametrize(("end", "stated"), [(600, True), (600, False), (560, True), (300, True)])
def test_a_small_overshoot_is_not_read_because_the_rival_has_solved_the_problem(end, stated):
    # The late group has an error of about 1e-8 at 600 evaluations, and of 3e-9 at 630.
    log = evostats.combine({"kept": falling(10, end, end / 10.3), "late": falling(10, 630, 61.5)})
    log = log.assign_coords(max_evaluations=600) if stated else log
    at_budget = log.fitness.where(log.evaluations <= 600).min("generation")
    successes = (at_budget <= 1e-8).sum("run").values.tolist()
    assert successes == [10, 0]
    assert log.evo.success().successes.values.tolist() == successes
    assert log.evo.mannwhitney().a12.sel(a="kept", b="late") == 1


def test_a_list_of_targets_may_vary_with_the_problem():
    parts = {
        f"f{optimum}": evostats.from_arrays(
            [[optimum + 9, optimum + 2, optimum + 0.5]], sense="min", evaluations=[10, 20, 30]
        ).assign_coords(optimum=optimum)
        for optimum in (0.0, 100.0)
    }
    log = evostats.combine(parts, "problem")
    result = log.evo.ert([log.optimum + 5, log.optimum + 1]).ert.transpose("problem", "target")
    assert result.values.tolist() == [[20, 30], [20, 30]]
    assert result.target.values.tolist() == ["optimum + 5", "optimum + 1"]
