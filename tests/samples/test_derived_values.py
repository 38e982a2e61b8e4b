"""Values that a user or a measure derives from a log keep its doubts, or are refused."""

import math

import numpy as np
import pytest

import evostats

RUN_AXES = ["generation", "individual"]


def recorded(groups, runs=8, **settings):
    """Record for each group's name and each run the generations that `groups[name](run)` lists."""
    recorder = evostats.Recorder(sense="min")
    for name, generations_of in groups.items():
        for seed in range(runs):
            generations, finished = generations_of(seed)
            run, spent = recorder.run(algorithm=name, seed=seed, **settings), 0
            for generation in generations:
                spent += len(generation["fitness"])
                run.record(**generation, evaluations=spent)
            if finished:
                run.finish()
    return recorder.to_dataset()


def search(rng, size, generations, finished=True):
    return [{"fitness": rng.uniform(1, 2, size) * 0.7**g} for g in range(generations)], finished


def constrained(rng, objective, violation):
    def generations(_):
        return [
            {"fitness": objective + rng.random(4), "violation": violation * (1 + rng.random(4))}
            for _ in range(3)
        ], True

    return generations


@pytest.mark.parametrize(
    "derive",
    [
        lambda log: log.min("individual").evo.with_sense("min").fitness,
        lambda log: log.fitness.min(RUN_AXES).evo.with_sense("min"),
        lambda log: (-log.fitness).evo.with_sense("max"),
    ],
)
def test_stating_a_sense_does_not_waive_the_constraints(derive):
    rng = np.random.default_rng(0)
    log = recorded({"feasible": constrained(rng, 5, 0), "infeasible": constrained(rng, 0, 1)})
    with pytest.raises(ValueError, match=r"infeasible.*assign_attrs\(constrained=0\)"):
        derive(log).evo.mannwhitney()
    waived = derive(log).assign_attrs(constrained=0).evo.mannwhitney()
    assert waived.a12.sel(a="infeasible", b="feasible") == 1


@pytest.mark.parametrize(
    "test",
    [
        lambda log: log.evo.mannwhitney(budget=8),
        lambda log: log.evo.fixed_budget(8).evo.mannwhitney(),
        lambda log: log.evo.best().evo.mannwhitney(),
        lambda log: log.evo.best_so_far().evo.mannwhitney(budget=8),
        lambda log: log.evo.best_so_far().evo.fixed_budget([8]).evo.mannwhitney(),
    ],
)
def test_measures_keep_the_order_of_violations(test):
    rng = np.random.default_rng(1)
    log = recorded({"near": constrained(rng, 5, 1), "far": constrained(rng, 0, 3)})
    assert test(log).a12.sel(a="near", b="far") == 1


def test_a_reduction_does_not_hide_what_a_selection_of_generations_cost():
    rng = np.random.default_rng(2)
    groups = {"small": lambda _: search(rng, 4, 20), "big": lambda _: search(rng, 40, 2)}
    log = recorded(groups, runs=15, max_evaluations=80)
    early = log.fitness.sel(generation=[0, 1]).min(RUN_AXES).evo.with_sense("min")
    with pytest.raises(evostats.UnsafeVerdictError, match=r"a reduction.*budget=math.inf"):
        early.evo.mannwhitney()
    assert "budget not recorded" in early.evo.mannwhitney(budget=math.inf).evo.describe()


def test_a_reduction_does_not_hide_the_size_of_generations():
    rng = np.random.default_rng(3)
    log = recorded({"small": lambda _: search(rng, 2, 3), "big": lambda _: search(rng, 100, 3)})
    with pytest.raises(evostats.UnsafeVerdictError, match="a reduction"):
        log.fitness.min(RUN_AXES).evo.with_sense("min").evo.mannwhitney()


def test_a_reduction_does_not_hide_cut_runs_and_is_fine_without():
    rng = np.random.default_rng(4)

    def mostly_killed(seed):
        return search(rng, 4, 20) if seed == 0 else search(rng, 4, 3, finished=False)

    groups = {"whole": lambda _: search(rng, 4, 20), "killed": mostly_killed}
    log = recorded(groups | {"other": groups["whole"]}, max_evaluations=80)
    with pytest.raises(evostats.UnsafeVerdictError, match="7 of the 8 runs of 'killed'"):
        log.evo.mannwhitney()
    ends = log.fitness.min(RUN_AXES).evo.with_sense("min")
    with pytest.raises(evostats.UnsafeVerdictError, match="against 'killed'"):
        ends.evo.mannwhitney()
    fair = {"algorithm": ["whole", "other"]}
    expected = log.sel(fair).evo.mannwhitney().pvalue
    np.testing.assert_array_equal(ends.sel(fair).evo.mannwhitney().pvalue, expected)


@pytest.fixture
def with_error():
    rng = np.random.default_rng(5)
    logs = {name: evostats.from_arrays(rng.random((8, 3, 4)), sense="min") for name in "AB"}
    log = evostats.combine(logs)
    error = (log.fitness.dims, rng.random(log.fitness.shape))
    return log.assign(error=error).evo.with_sense({"error": "min"})


def test_arithmetic_on_two_variables_has_no_sense(with_error):
    log = with_error
    for mixed in (log.error - log.fitness, log.fitness - log.error, log.fitness / log.error):
        with pytest.raises(ValueError, match=r"numbers have changed.*with_sense"):
            mixed.evo.mannwhitney()
    gap = log.assign(gap=log.error - log.fitness).evo.mannwhitney("gap")
    assert (gap.sense, gap.score) == ("none", "mean")


def test_a_champion_needs_the_sense_of_a_changed_fitness(with_error):
    negated = with_error.assign(fitness=-with_error.fitness)
    with pytest.raises(ValueError, match="with_sense"):
        negated.evo.mannwhitney("error")
    found = negated.evo.with_sense("max").evo.mannwhitney("error")
    np.testing.assert_array_equal(found.a12, with_error.evo.mannwhitney("error").a12)


def test_a_flag_of_success_needs_no_optimum(with_error):
    log = with_error.assign_coords(optimum=("run", -np.arange(8.0) / 100))
    solved = (log.fitness - log.optimum < 0.1).any(RUN_AXES)
    expected = solved.evo.mannwhitney().a12
    np.testing.assert_array_equal(solved.evo.with_sense("max").evo.mannwhitney().a12, expected)


def test_runs_that_stop_just_before_their_budget_do_not_lower_the_common_one():
    rng, lengths = np.random.default_rng(6), [59, 58, 60, 60, 56, 60, 60, 58]
    parts = {
        "A": recorded({"A": lambda seed: search(rng, 10, lengths[seed])}, max_evaluations=600),
        "B": recorded({"B": lambda _: search(rng, 40, 16)}, max_evaluations=640),
    }
    assert evostats.combine(list(parts.values())).evo.mannwhitney().at_evaluations == 600


def test_a_relabelled_control_is_not_set_against_itself(with_error):
    result = with_error.evo.compare()
    with pytest.raises(ValueError, match="another label"):
        result.assign_coords(algorithm=["new", "B"]).evo.describe()
    assert "new" in result.assign_coords(algorithm=["A", "new"]).evo.describe()


@pytest.mark.parametrize("change", [lambda log: -log, lambda log: log - 300, lambda log: 9 - log])
def test_arithmetic_on_a_whole_log_does_not_make_points_feasible(change):
    rng = np.random.default_rng(7)
    log = recorded({"feasible": constrained(rng, 5, 0), "infeasible": constrained(rng, 0, 1)})
    with pytest.raises(ValueError, match="which points are feasible"):
        change(log).evo.with_sense("min")
    alone = log.where(log.run > 0).assign(fitness=lambda own: 9 - own.fitness)
    assert alone.evo.with_sense("max").evo.mannwhitney().a12.sel(a="feasible", b="infeasible") == 1
    loosened = log.assign(violation=log.violation - 5)
    assert loosened.evo.mannwhitney().a12.sel(a="feasible", b="infeasible") == 0


def test_a_mean_needs_feasible_individuals():
    rng = np.random.default_rng(8)
    one_of_four = np.array([1, 0, 0, 0])
    log = recorded({"A": constrained(rng, 0, one_of_four), "B": constrained(rng, 5, one_of_four)})
    for call in (log.evo.online, lambda: log.evo.mannwhitney(score="mean")):
        with pytest.raises(ValueError, match="has no mean"):
            call()
    assert log.where(log.violation <= 0).evo.mannwhitney(score="mean").a12.sel(a="A", b="B") == 1


@pytest.mark.parametrize("generations", [slice(None, None, 5), [0, 10, 19]])
@pytest.mark.parametrize("budget", [None, 64])
def test_thinning_the_generations_does_not_hide_cut_runs(generations, budget):
    rng = np.random.default_rng(9)

    def mostly_killed(seed):
        return search(rng, 4, 20) if seed < 2 else search(rng, 4, 7 + seed % 3, finished=False)

    log = recorded({"whole": lambda _: search(rng, 4, 20), "killed": mostly_killed}, runs=14)
    with pytest.raises(evostats.UnsafeVerdictError, match="12 of the 14 runs of 'killed'"):
        log.isel(generation=generations).evo.mannwhitney(budget=budget)


def test_two_finished_runs_that_end_together_are_no_limit():
    rng, lengths = np.random.default_rng(10), [16, 13, 14, 22, 13, 11, 22, 18]
    groups = {"A": lambda seed: search(rng, 4, lengths[seed]), "B": lambda _: search(rng, 4, 40)}
    assert recorded(groups).evo.mannwhitney().a12.sel(a="B", b="A") == 1


def test_a_group_that_has_wholly_ended_is_counted_among_the_absent():
    rng = np.random.default_rng(11)
    lengths = {"A": 9, "B": 9, "early": 3}
    log = recorded({name: lambda _, n=n: search(rng, 4, n) for name, n in lengths.items()})
    assert "8 runs had no value" in log.evo.kruskal(score="mean", generation=8).evo.describe()


def falling(rng, size, generations, pace):
    """Ten runs whose error falls with the evaluations at a pace."""
    spent = size * np.arange(1, generations + 1)
    errors = np.exp(-pace * spent + rng.normal(0, 0.1, (10, 1)))
    return evostats.from_arrays(errors[..., None], sense="min", evaluations=spent)


def test_the_common_budget_is_one_at_which_both_groups_have_a_record():
    rng = np.random.default_rng(12)
    log = evostats.combine({"A": falling(rng, 10, 30, 0.05), "B": falling(rng, 40, 8, 0.05)})
    result = log.evo.mannwhitney()
    assert result.at_evaluations == 280
    np.testing.assert_array_equal(result.pvalue, log.evo.mannwhitney(budget=280).pvalue)


@pytest.mark.parametrize(
    "derive",
    [
        lambda log: log.evo.best_so_far().median("run"),
        lambda log: log.fitness / log.fitness.isel(generation=0),
        lambda log: log.fitness.min(RUN_AXES),
    ],
)
@pytest.mark.parametrize("joined_first", [True, False])
def test_no_order_of_deriving_and_joining_lets_the_dearer_group_win(derive, joined_first):
    rng = np.random.default_rng(13)
    logs = {
        name: evostats.combine({p: falling(rng, size, 20, pace) for p in range(8)}, "problem")
        for name, size, pace in (("cheap", 20, 0.015), ("dear", 40, 0.01))
    }
    if joined_first:
        derived = derive(evostats.combine(logs)).evo.with_sense("min")
    else:
        derived = evostats.combine({k: derive(v).evo.with_sense("min") for k, v in logs.items()})
    with pytest.raises(evostats.UnsafeVerdictError):
        derived.evo.wilcoxon()
    fair = evostats.combine(logs).evo.fixed_budget(400).median("run").evo.with_sense("min")
    assert "cheap is better" in fair.evo.wilcoxon().evo.describe()
