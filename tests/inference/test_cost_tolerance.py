"""The manual's 10%, from both sides, wherever it decides something."""

import math
import warnings

import numpy as np
import pytest

import evostats


def runs(*costs):
    """Runs that gain 1 with every evaluation, so that only their cost tells them apart."""
    clocks = [np.arange(1.0, cost + 1) for cost in costs]
    curves = [200 - clock + run / 100 for run, clock in enumerate(clocks)]
    return evostats.from_arrays(curves, sense="min", evaluations=clocks)


def cheap_and_dear(cost):
    return evostats.combine({"cheap": runs(*[100] * 6), "dear": runs(*[cost] * 6)})


def test_costs_within_a_tenth_are_read_at_the_common_budget():
    result = cheap_and_dear(109).evo.mannwhitney()
    assert result.a12.sel(a="dear", b="cheap") == 0.5
    assert result.common_budget == 100


@pytest.mark.parametrize("cost", [111, 139])
def test_a_lead_that_cost_over_a_tenth_more_is_refused(cost):
    log = cheap_and_dear(cost)
    with pytest.raises(evostats.UnequalCostError, match="budget=100"):
        log.evo.mannwhitney()
    assert log.evo.mannwhitney(budget=100).a12.sel(a="dear", b="cheap") == 0.5
    assert log.evo.mannwhitney(budget=math.inf).a12.sel(a="dear", b="cheap") == 1


@pytest.mark.parametrize(("budget", "said"), [(109, False), (111, True)])
def test_a_group_that_had_over_a_tenth_less_than_the_budget_is_mentioned(budget, said):
    text = cheap_and_dear(120).evo.mannwhitney(budget=budget).evo.describe()
    assert ("stopped at 100" in text) == said


@pytest.mark.parametrize(("cost", "warns"), [(109, False), (111, True)])
def test_the_ecdf_warns_of_a_group_that_had_over_a_tenth_less(cost, warns):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = cheap_and_dear(cost).evo.ecdf([150, 0])
    assert any("ecdf(budget=N)" in str(warning.message) for warning in caught) == warns
    assert result.area.isnull().values.tolist() == [warns, False]
