"""Columns that may be settings, counters or costs."""

import pytest
from numpy.testing import assert_array_equal

import evostats
from evostats.io import from_dataframe
from tests.io.tables.designs import crossed


@pytest.mark.parametrize("name", ["dim", "dimension", "pop_size"])
@pytest.mark.parametrize("early", [0, 7])
def test_a_setting_beside_a_cost_is_no_clock(name, early):
    frame = crossed(algorithm="AB", **{name: [10, 30]}, run=range(8))
    frame["error"] += frame[name]
    log = from_dataframe(frame.assign(nfev=1000 * frame[name] - early * frame.run), sense="min")
    assert dict(log.sizes) == {"algorithm": 2, name: 2, "run": 8}
    assert_array_equal(log.fitness.values.ravel(), frame.error)


def test_a_setting_that_may_follow_the_clock(follow):
    frame = crossed(pop_size=[30, 10], run=range(8))
    frame = frame.assign(error=frame.error + frame.pop_size, nfev=4000 - 100 * frame.pop_size)
    logs = follow(frame, "'pop_size' of The table may have been varied")
    assert logs["'pop_size' is set"].sizes == {"pop_size": 2, "run": 8}
    assert logs["'pop_size' is measured"].sizes == {"run": 8, "generation": 2}


def test_improvements_under_two_settings_are_not_merged():
    frame = crossed(sigma=[0.1, 0.5], run=range(2), step=range(3)).drop(columns="step")
    log = from_dataframe(frame.assign(evals=[1, 5, 9, 2, 4, 8, 3, 6, 10, 7, 11, 12]), sense="min")
    assert dict(log.sizes) == {"sigma": 2, "run": 2, "generation": 3}


@pytest.mark.parametrize("name", ["step_size", "max_depth", "sigma", "seed_type"])
@pytest.mark.parametrize("lost", [0, 1])
def test_settings_with_unique_seeds_are_never_pooled(name, lost):
    frame = crossed(**{name: [2, 5]}, seed=range(5)).assign(seed=range(10))[lost:]
    assert from_dataframe(frame, sense="min").fitness.count("run").values.tolist() == [5 - lost, 5]


def test_unknown_columns_that_may_be_settings(follow):
    frame = crossed(knob=[2, 5], seed=range(5)).assign(seed=range(10))[1:]
    logs = follow(frame, "'knob' of The table may have been varied")
    assert logs["'knob' is set"].fitness.count("run").values.tolist() == [4, 5]
    assert logs["'knob' is measured"].sizes == {"run": 9}
    logs = follow(frame.assign(dial=[1, 2] * 4 + [1]), "'knob', 'dial' of The table")
    assert logs["only 'dial' is set"].fitness.count("run").values.tolist() == [5, 4]
    scattered = frame.assign(knob=[3, 9, 3, 4, 7, 3, 1, 8, 2], sigma=frame.error / 7)
    assert from_dataframe(scattered, sense="min").sizes == {"run": 9}


def test_a_sweep_with_one_run_each(follow):
    logs = follow(crossed(run=range(3)).assign(mutation=[0.01, 0.1, 0.5]), "may have been varied")
    assert logs["'mutation' is set"].sizes == {"mutation": 3, "run": 1}


def test_an_unknown_setting_without_run_numbers(follow):
    frame = crossed(knob=[0.5, 2.5], run=range(5)).drop(columns="run")[1:]
    logs = follow(frame, "'knob' of The table may have been varied", rows="run")
    assert logs["'knob' is set"].fitness.count("run").values.tolist() == [4, 5]


def test_a_counter_with_uneven_steps(follow):
    frame = crossed(run=range(3), t=[1, 10, 100])
    logs = follow(frame.assign(error=1 / frame.t), "Column 't' of The table tells rows apart")
    assert logs["'t' counts generations"].generation.values.tolist() == [1, 10, 100]
    assert logs["'t' counts evaluations"].evaluations[0].values.tolist() == [1, 10, 100]
    assert logs["'t' is set"].sizes == {"t": 3, "run": 3}


@pytest.mark.parametrize("name", ["function_evals", "FEs used", "fitness_calls"])
def test_names_for_the_cost(name):
    frame = crossed(algorithm="AB", run=range(8))
    frame[name] = frame.algorithm.map({"A": 100, "B": 50_000}) + frame.run
    log = from_dataframe(frame.assign(error=frame.error + (frame.algorithm == "A")), sense="min")
    assert log.evaluations.max("run").values.tolist() == [107, 50_007]
    with pytest.raises(evostats.UnequalCostError):
        log.evo.mannwhitney()


@pytest.mark.parametrize("name", ["queries", "Aufwand"])
def test_an_unknown_column_that_may_be_a_cost(follow, name):
    frame = crossed(algorithm="AB", run=range(8))
    costs = frame.algorithm.map({"A": 100, "B": 50_000}) + frame.run
    logs = follow(frame.assign(**{name: costs}), "may be a cost. It reaches 107 .* 50,007")
    assert logs["it counts evaluations"].evaluations.max() == 50_007
    assert "evaluations" not in logs["no other column counts evaluations"].coords
    assert name in from_dataframe(frame.assign(**{name: 900 + frame.run}), sense="min")


@pytest.mark.parametrize("name", ["file", "graph_id"])
def test_an_id_that_may_name_problems(follow, name):
    frame = crossed(**{name: [1, 2]}, seed=range(4)).assign(seed=range(8))
    assert follow(frame, "may have been varied")[f"{name!r} is set"].sizes == {name: 2, "run": 4}


def test_a_parameter_that_only_one_algorithm_has(follow_text):
    rows = [
        f"{a},{m},{run},1.5\n" for a, m in (("GA", 0.1), ("GA", 0.2), ("PSO", "")) for run in (1, 2)
    ]
    logs = follow_text("algorithm,mutation,run,fitness\n" + "".join(rows), "without its mutation")
    assert logs["only some algorithms have it"].algorithm.values.tolist() == [
        "GA_0.1",
        "GA_0.2",
        "PSO",
    ]
    assert logs["an empty cell means None"].mutation.values.tolist() == [0.1, 0.2, None]
