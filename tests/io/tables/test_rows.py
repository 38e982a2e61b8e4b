"""Rows that only their order tells apart."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe
from tests.io.tables.designs import crossed


def noisy_curve(length=40):
    return np.arange(length) + np.random.default_rng(0).normal(size=length)


def test_rows_are_never_runs_unasked(follow):
    frame = crossed(algorithm="AB", run=range(5)).drop(columns="run")
    logs = follow(frame, "duplicate rows for algorithm A")
    assert_array_equal(logs["the rows are runs"].fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("header", ["", "best_fitness avg_fitness\n"])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_curve_is_never_offered_as_runs(follow_text, header, sense):
    text = header + "".join(f"{x} {x - 3}\n" for x in noisy_curve())
    logs = follow_text(text, "without any label|no header", sense=sense)
    assert all(log.sizes["run"] < 40 for log in logs.values())
    assert_array_equal(next(iter(logs.values())).fitness, [noisy_curve()])


def test_sorted_values_may_be_runs_only_with_the_best_first(follow):
    frame = pd.DataFrame({"fitness": np.arange(40.0)})
    assert list(follow(frame, "without any label", sense="max")) == ["the rows are generations"]
    assert follow(frame, "without any label", sense="min")["the rows are runs"].sizes == {"run": 40}


def test_iterations_that_may_be_runs(follow):
    frame = crossed(algorithm="AB", iteration=range(12))
    logs = follow(frame, "'iteration' of The table may number independent runs")
    assert logs["'iteration' numbers runs"].sizes == {"algorithm": 2, "run": 12}
    assert logs["'iteration' is the generation"].sizes["generation"] == 12
    curves = frame.assign(error=frame.error - frame.iteration)
    assert from_dataframe(curves, sense="min").sizes["generation"] == 12
    assert follow(crossed(experiment=range(9)), "independent runs")[
        "'experiment' numbers runs"
    ].sizes == {"run": 9}


def test_a_column_that_tells_the_rows_apart(follow_text):
    logs = follow_text("fitness,Name\n1.5,ant\n2.5,bee\n", "rows without any label")
    assert logs["'Name' is the algorithm"].fitness.sel(algorithm="bee").item() == 2.5
    logs = follow_text("tick,fitness\n5,2.5\n20,1.5\n", "rows without any label")
    assert logs["'tick' is the generation"].fitness.sel(generation=20).item() == 1.5


def test_a_slip_gets_no_call(follow_text):
    text = "run,fitness\n" + "".join(f"{k},{k}.5\n" for k in (1, 2, 3, 4, 5, 6, 6))
    assert follow_text(text, "If one repeats the other, delete it") == {}


def test_the_generation_at_which_a_run_ended(follow):
    frame = crossed(algorithm="AB", run=range(6))
    frame["iteration"] = np.random.default_rng(1).permutation(100)[:12]
    assert from_dataframe(frame, sense="min").fitness.dims == ("algorithm", "run")
    logs = follow(frame.drop(columns="run"), "may number independent runs")
    ended = logs["'iteration' is where each run ended, and the rows are runs"]
    assert_array_equal(ended.fitness.values.ravel(), frame.error)


def test_a_first_column_of_names_labels_the_rows(read_text):
    log = read_text("Test,rounds,fitness\nsmall,21,1.5\nlarge,21,2.5\nhuge,84,3.5\nvast,84,4.5\n")
    assert log.fitness.sel(Test="huge").item() == 3.5


def test_an_appended_run_that_ended_at_once():
    generations = [*range(6), 0, *range(6)]
    log = from_dataframe(pd.DataFrame({"gen": generations, "best": 1.5}), rows="run")
    assert log.fitness.count("generation").values.tolist() == [6, 1, 6]


def test_runs_that_cost_more_and_more_are_no_curve(follow):
    frame = crossed(algorithm="AB", nfev=[70, 80, 90])
    assert follow(frame, "duplicate")["the rows are runs"].evaluations.dims == ("algorithm", "run")


@pytest.mark.parametrize("titles", [("# DE", "# PSO"), ("# problem: tank", "# problem: pipe")])
def test_comments_that_name_groups_are_not_passed_over(read_text, titles):
    text = f"{titles[0]}\nseed,best\n1,1.5\n2,2.5\n{titles[1]}\n3,3.5\n4,4.5\n"
    with pytest.raises(ValueError, match="differ in"):
        read_text(text)
    assert read_text(text.replace(titles[1], titles[0])).sizes == {"run": 4}


@pytest.mark.parametrize(
    "text",
    [
        "ant\ngen best\n0 9\n1 8\n2 7\nbee\ngen best\n0 9\n1 7\n2 6\n",
        "DE\n9.5\n8.5\n7.5\nPSO\n9.5\n7.5\n6.5\n",
    ],
)
def test_no_offer_skips_a_title(follow_text, text):
    assert not follow_text(text, "If it is a title|'PSO' is not a number")


def test_logbooks_under_different_titles_are_not_pooled(read_text):
    book = "gen\tnevals\tmin\n0\t20\t9\n1\t20\t8\n"
    with pytest.raises(ValueError, match="'Running GA', 'Running ES', which name different"):
        read_text(f"Running GA\n{book}Running ES\n{book}", "out.txt")
    assert read_text(f"Running GA\n{book}" * 2, "out.txt").sizes["run"] == 2


def test_best_values_that_wander_are_no_curve_unasked(follow):
    frame = crossed(run=range(3), k=range(4)).drop(columns="k").rename(columns={"error": "best"})
    assert follow(frame, "duplicate rows")["the rows are generations"].sizes["generation"] == 4


def test_fronts_under_the_names_of_algorithms_are_no_runs(read_text):
    with pytest.raises(ValueError, match=r"differ in note \('NSGA2', 'SPEA2'"):
        read_text("# NSGA2\n1 3\n3 1\n\n# SPEA2\n2 3\n3 2\n", sense=["min", "min"])
