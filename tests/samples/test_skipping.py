"""The same runs, logged every generation and every tenth, must not differ from themselves."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evostats
from evostats import UnsafeVerdictError

GENERATIONS = np.arange(101)


def study(elitist, handicap=1.0, clock=True):
    noise = np.random.default_rng(0).chisquare(3, size=(20, 101, 10)).min(axis=-1)
    fitness = noise * np.exp(-GENERATIONS / 8)
    fitness = np.minimum.accumulate(fitness, axis=1) if elitist else fitness
    costs = {"evaluations": 10 * (GENERATIONS + 1)} if clock else {}
    dense, sparse = (evostats.from_arrays(fitness * x, sense="min", **costs) for x in (1, handicap))
    return evostats.combine({"all": dense, "tenth": sparse.isel(generation=slice(None, None, 10))})


@pytest.mark.parametrize("options", [{"budget": 200}, {"budget": 1000, "score": "best"}])
def test_a_budget_between_records_gives_no_verdict(options):
    with pytest.raises(UnsafeVerdictError, match=r"'tenth' skips.*slice\(0, None, 10\)"):
        study(elitist=True).evo.mannwhitney(**options)


@pytest.mark.parametrize("clock", [True, False])
def test_best_points_that_went_unrecorded_give_no_verdict(clock):
    log = study(elitist=False, clock=clock)
    with pytest.raises(UnsafeVerdictError, match="skips"):
        log.evo.mannwhitney()
    shared = log.isel(generation=slice(0, None, 10)).evo.mannwhitney()
    assert shared.a12.sel(a="all", b="tenth") == 0.5
    assert log.evo.mannwhitney(budget=math.inf).a12.sel(a="all", b="tenth") > 0.5


@pytest.mark.parametrize("options", [{}, {"budget": 210}])
def test_what_all_recorded_is_compared(options):
    result = study(elitist=True).evo.mannwhitney(**options)
    assert result.a12.sel(a="all", b="tenth") == 0.5


def test_a_verdict_that_does_not_rest_on_the_gaps_stands():
    log = study(elitist=True, handicap=100)
    dense, sparse = log.fitness.sel(algorithm="all"), log.fitness.sel(algorithm="tenth")
    expected = stats.mannwhitneyu(dense.sel(generation=19), sparse.sel(generation=10)).pvalue
    result = log.evo.mannwhitney(budget=200, method="asymptotic")
    assert result.pvalue.sel(a="all", b="tenth") == pytest.approx(expected)


@pytest.mark.parametrize("elitist", [True, False])
@pytest.mark.parametrize("clock", [True, False])
def test_no_lead_along_the_curve(elitist, clock):
    assert not study(elitist, clock=clock).evo.anytime(permutations=199).significant.any()


def test_no_variation_finds_a_winner():
    assert not study(elitist=True).evo.robustness().beats_all.any()


def test_a_log_of_improvements_skips_nothing():
    log = study(elitist=True)
    best = log.fitness.sel(algorithm="all", drop=True)
    improved = (best != best.shift(generation=1)) | (best.generation == 100)
    rivals = {"all": best.values, "improvements": best.where(improved).values}
    costs = 10 * (GENERATIONS + 1)
    logs = {k: evostats.from_arrays(v, sense="min", evaluations=costs) for k, v in rivals.items()}
    result = evostats.combine(logs).evo.mannwhitney(budget=200)
    assert result.a12.sel(a="all", b="improvements") == 0.5


def at_checkpoints(**checkpoints):
    """The same runs in a table that has only evaluations, with each algorithm's own checkpoints."""
    scale = np.random.default_rng(0).uniform(1, 1.01, 20)
    rows = [
        (name, run, cost, scale[run] / cost)
        for name, costs in checkpoints.items()
        for run in range(20)
        for cost in costs
    ]
    frame = pd.DataFrame(rows, columns=["algorithm", "run", "evaluations", "best"])
    return evostats.from_dataframe(frame, sense="min")


def test_a_small_overshoot_costs_no_whole_checkpoint():
    log = at_checkpoints(A=range(1000, 10_001, 1000), B=range(1001, 10_011, 1001))
    medians = log.evo.compare()["median"].values.ravel()
    assert medians[1] / medians[0] == pytest.approx(10_000 / 10_010)


def test_coarse_checkpoints_lose_nothing():
    log = at_checkpoints(fine=range(100, 10_001, 100), coarse=range(1000, 10_001, 1000))
    assert not log.evo.anytime(permutations=199).significant.any()
    assert not log.evo.anytime(budget=[1500, 2900], permutations=199).significant.any()
    with pytest.raises(UnsafeVerdictError, match=r"'coarse'.*such as budget=1000\."):
        log.evo.mannwhitney(budget=1900)
    assert log.evo.mannwhitney(budget=1000).a12.sel(a="fine", b="coarse") == 0.5


def test_running_times_and_areas_are_not_compared_across_intervals():
    log = study(elitist=True).assign_coords(optimum=0)
    for measure in (lambda x: x.evo.fixed_target(0.01), lambda x: x.evo.aocc()):
        with pytest.raises(UnsafeVerdictError, match="a record every 1 to 10 generations"):
            measure(log).evo.mannwhitney()
        shared = measure(log.sel(generation=log.generation % 10 == 0))
        assert shared.evo.mannwhitney().a12.sel(a="all", b="tenth") == 0.5


@pytest.mark.parametrize("measure", ["online", "offline"])
def test_gaps_that_only_the_evaluations_show(measure):
    fitness = np.random.default_rng(0).random((12, 41, 5)) * np.exp(-np.arange(41) / 8)[:, None]
    clock = 5 * np.arange(1, 42)

    def compared(*steps):
        logs = {
            name: evostats.from_arrays(fitness[:, ::step], sense="min", evaluations=clock[::step])
            for name, step in zip("AB", steps, strict=True)
        }
        return getattr(evostats.combine(logs).evo, measure)().evo.mannwhitney()

    with pytest.raises(UnsafeVerdictError, match="a record every 1 to 10 generations"):
        compared(1, 10)
    assert compared(10, 10).a12.sel(a="A", b="B") == 0.5


def test_a_fixed_budget_between_records_gives_no_verdict_against_the_thinner_log():
    values = study(elitist=True).evo.fixed_budget([200, 210])
    with pytest.raises(UnsafeVerdictError, match=r"'tenth' within the budget.* is at 110 "):
        values.evo.mannwhitney()
    assert values.sel(budget=210).evo.mannwhitney().a12.sel(a="all", b="tenth") == 0.5
    assert values.evo.mannwhitney(budget=math.inf).a12.sel(a="all", b="tenth")[0] > 0.7
    ahead = study(elitist=True, handicap=1e-3).evo.fixed_budget(200).evo.mannwhitney()
    assert "tenth is better than all" in ahead.evo.describe()


def test_fixed_budgets_that_were_taken_apart_and_then_joined_give_none_either():
    log = study(elitist=True)
    parts = {x: log.sel(algorithm=x, drop=True).evo.fixed_budget(200) for x in ("all", "tenth")}
    assert [part.read_at.values[0] for part in parts.values()] == [200, 110]
    with pytest.raises(UnsafeVerdictError, match="is at 110 "):
        evostats.combine(parts).evo.mannwhitney()


@pytest.mark.parametrize("seed", range(5))
def test_read_at_is_the_cost_of_the_last_score_within_each_budget(seed):
    rng = np.random.default_rng(seed)
    clock = rng.integers(1, 5, (6, 12)).cumsum(axis=1)
    fitness = np.where(rng.random(clock.shape) < 0.4, np.nan, rng.random(clock.shape))
    budgets = rng.permutation(np.arange(1, 50))
    log = evostats.from_arrays(fitness, sense="min", evaluations=clock)
    found = log.evo.fixed_budget(budgets).read_at.transpose("run", "budget").values
    for scores, costs, own in zip(fitness, clock, found, strict=True):
        known = costs[~np.isnan(scores)]
        expected = [
            known[known <= x][-1] if known[0] <= x <= known[-1] else np.nan for x in budgets
        ]
        np.testing.assert_array_equal(own, expected)


def test_the_budget_that_is_offered_is_one_that_all_recorded():
    log = at_checkpoints(**{f"every {n}": range(n, 2401, n) for n in (200, 400, 600)})
    with pytest.raises(UnsafeVerdictError, match=r"such as budget=1200\."):
        log.evo.mannwhitney(budget=1800)
    assert not log.evo.mannwhitney(budget=1200).significant.any()


@pytest.mark.parametrize("budget", [100, 250])
def test_the_budget_that_is_offered_suits_every_problem(budget):
    sizes = {"small": (6, 20, 40, 12, 100), "large": (8, 20, 40, 30, 100)}
    parts = {
        problem: at_checkpoints(**{f"A{i}": range(n, 1001, n) for i, n in enumerate(own)})
        for problem, own in sizes.items()
    }
    log = evostats.combine(parts, "problem")
    with pytest.raises(UnsafeVerdictError, match="such as budget=") as refusal:
        log.evo.mannwhitney(budget=budget)
    offered = int(str(refusal.value).rpartition("budget=")[2].rstrip("."))
    assert (log.evo.mannwhitney(budget=offered).n == 20).all()


def in_batches(size, speed=1.0):
    """The same random searches, with the best of each batch on record."""
    values = np.random.default_rng(0).random((15, 2000)) / speed
    bests = values.reshape(15, -1, size).min(axis=2)
    return evostats.from_arrays(bests, sense="min", evaluations=np.arange(size, 2001, size))


def test_larger_batches_alone_lose_no_race_to_a_target():
    log = evostats.combine({"fine": in_batches(10), "coarse": in_batches(100)})
    times = log.evo.fixed_target(0.05)
    for test in (times.evo.compare, times.evo.mannwhitney, times.evo.kruskal):
        with pytest.raises(UnsafeVerdictError, match="'coarse' has a record every 100 evaluations"):
            test()
    assert times.evo.mannwhitney(budget=math.inf).significant.any()
    assert not log.evo.fixed_target(0.001).evo.mannwhitney().significant.any()


@pytest.mark.parametrize(("speeds", "winner"), [((1, 100), 1), ((100, 1), 0)])
def test_a_clear_lead_stands_whatever_the_batches(speeds, winner):
    log = evostats.combine({0: in_batches(10, speeds[0]), 1: in_batches(100, speeds[1])})
    result = log.evo.fixed_target(0.0002).evo.mannwhitney().sel(a=winner, b=1 - winner)
    assert result.verdict_pvalue < 0.05
    assert result.a12 > 0.5
