"""Rows and columns that are computed from the others."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.io.tables.designs import crossed


def test_rows_to_skip_in_parquet(follow):
    pd.DataFrame({"run": ["1", "2", "Mean"], "fitness": [1, 3, 2]}).to_parquet("a.parquet")
    (log,) = follow("a.parquet", "summary of other rows").values()
    assert log.fitness.values.tolist() == [1, 3]


@pytest.mark.parametrize("aggfunc", ["mean", ["mean", "std"]])
@pytest.mark.parametrize("sides", [("problem", "algorithm"), ("algorithm", "problem")])
def test_margins_are_no_labels(follow_text, sides, aggfunc):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2", "F3"], run=range(2))
    text = frame.pivot_table("error", *sides, aggfunc=aggfunc, margins=True).to_csv()
    log = next(iter(follow_text(text, "All").values()))
    means = frame.groupby(["algorithm", "problem"]).error.mean()
    np.testing.assert_allclose(log.fitness.values.ravel(), means)


@pytest.mark.parametrize("sides", [("problem", "algorithm"), ("run", "algorithm")])
def test_the_margins_of_a_frame(follow, sides):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2", "F3"], run=range(2))
    (log,) = follow(frame.pivot_table("error", *sides, margins=True), "All").values()
    means = frame.groupby(list(sides[::-1])).error.mean()
    np.testing.assert_allclose(log.fitness.values.ravel(), means)


def test_a_margin_is_no_run(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], run=range(5))
    text = frame.pivot_table("error", "run", "algorithm", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("name", ["diff", "Abs. difference", "DE vs CMA", "DE-CMA"])
def test_a_difference_is_no_algorithm(follow_text, name):
    logs = follow_text(f"problem,DE,CMA,{name}\nF1,1,3,-2\nF2,2,5,-3\n", "may be computed")
    assert_array_equal(logs["it is computed from the others"].fitness.squeeze(), [[1, 2], [3, 5]])
    assert logs["every column is one algorithm"].sizes["algorithm"] == 3


def test_a_hybrid_and_a_numbered_benchmark_may_be_results(follow_text):
    logs = follow_text("problem,GA,PSO,GA-PSO\nF1,4,3,2\nFriedman1,2,5,1\n", "may be computed")
    log = logs["every column is one algorithm"]
    assert log.fitness.squeeze().shape == (3, 2)


@pytest.mark.parametrize("name", ["Friedman", "Friedman mean rank", "Final rank", "p-value"])
def test_a_row_of_ranks_is_no_problem(follow_text, name):
    (log,) = follow_text(f"problem,DE,CMA\nF1,1,3\nF2,2,5\n{name},1,2\n", "summary").values()
    assert log.problem.values.tolist() == ["F1", "F2"]


def test_a_margin_beside_numbered_runs(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], run=range(3))
    text = frame.pivot_table("error", "algorithm", "run", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    assert log.sizes == {"algorithm": 2, "run": 3}
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)


def test_a_margin_under_two_levels_is_refused(read_text):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2"], run=range(3))
    text = frame.pivot_table("error", "run", ["algorithm", "problem"], margins=True).to_csv()
    with pytest.raises(ValueError, match=r"'All' of .* sums up the others"):
        read_text(text)


def test_problems_beside_a_margin_are_no_objectives(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2"], run=range(3))
    text = frame.pivot_table("error", ["algorithm", "run"], "problem", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    assert log.sizes == {"algorithm": 2, "problem": 2, "run": 3}
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("name", ["Best", "Wins", "Average", "Total"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_summary_row_is_no_problem_wherever_it_stands(follow_text, name, place):
    rows = ["F1,1,3", "F2,2,5"]
    rows.insert(place, f"{name},2,0")
    (log,) = follow_text("\n".join(["problem,DE,CMA", *rows, ""]), "summary").values()
    assert log.problem.values.tolist() == ["F1", "F2"]


def test_an_average_above_the_algorithms_is_none_of_them(follow_text):
    (log,) = follow_text("algorithm,F1,F2\nAverage,2,4\nDE,1,3\nCMA,3,5\n", "summary").values()
    assert log.algorithm.values.tolist() == ["DE", "CMA"]


@pytest.mark.parametrize("name", ["no_mutation", "GA_elitism", "Tournament", "PSO_variant", "CR"])
def test_an_algorithm_that_is_named_like_a_setting_is_not_lost(follow_text, name):
    rows = "".join(f"F{i},{i}.5,{i}.75,0\n" for i in range(1, 6))
    logs = follow_text(f"problem,DE,CMA,{name}\n{rows}", "may hold a setting")
    assert logs["it is one more algorithm"].algorithm.values.tolist() == ["DE", "CMA", name]
    assert logs["it is a setting"].algorithm.values.tolist() == ["DE", "CMA"]


@pytest.mark.parametrize("name", ["dim", "pop_size", "mutation_rate"])
def test_a_parameter_beside_algorithms_needs_no_question(read_text, name):
    rows = "".join(f"F{i},{i}.5,{i}.75,10\n" for i in range(1, 6))
    assert read_text(f"problem,DE,CMA,{name}\n{rows}").algorithm.values.tolist() == ["DE", "CMA"]
