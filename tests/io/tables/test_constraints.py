"""An infeasible algorithm must not win because its table says so in other words."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import evostats
from tests.io.tables.designs import crossed


def rivals(**columns):
    """B has the lower errors, and the second of each column's two values."""
    frame = crossed(algorithm=["A", "B"], run=range(6))
    frame["error"] += 5 * (frame.algorithm == "A")
    return frame.assign(**{name: np.repeat(pair, 6) for name, pair in columns.items()})


def assert_b_is_infeasible(log, violation=1):
    assert_array_equal(log.violation, [[0] * 6, [violation] * 6])
    assert "A is better than B" in log.evo.mannwhitney().evo.describe()


@pytest.mark.parametrize(
    ("columns", "violation"),
    [
        ({"feasible": [True, False]}, 1),
        ({"Is Feasible": [1, 0]}, 1),
        ({"feasible": ["yes", "no"]}, 1),
        ({"infeasible": [False, True]}, 1),
        ({"feasible": [True, False], "violations": [0, 3]}, 3),
        *(
            ({name: [0, 2.5]}, 2.5)
            for name in ("least_violation", "max_violation", "constraint_violations", "maxcv")
        ),
    ],
)
def test_a_plain_column_gives_the_violation(read_text, columns, violation):
    frame = rivals(**columns)
    assert_b_is_infeasible(read_text(frame.to_csv(index=False)), violation)
    log = evostats.from_dataframe(frame, sense="min")
    assert_b_is_infeasible(log, violation)
    assert_b_is_infeasible(evostats.from_dataframe(log.evo.to_dataframe(), sense="min"), violation)


@pytest.mark.parametrize(
    ("columns", "violation"),
    [
        ({"cv_1": [-1, 1.5], "cv_2": [0, 2]}, 3.5),
        ({"status": ["optimal", "Infeasible"]}, 1),
        ({"not_feasible": [0, 1]}, 1),
        ({"cv": [0, 0], "feasible": [True, False]}, 1),
        ({"capacity_violation": [0, 4]}, 4),
    ],
)
def test_a_doubtful_column_is_asked_about(follow, columns, violation):
    first, *_, last = follow(rivals(**columns), "which rows are infeasible").values()
    assert_b_is_infeasible(first, violation)
    assert "violation" not in last


def test_a_populations_share_and_a_cross_validation_are_no_violation():
    frame = rivals(feasible_rate=[1, 0.5], cv_folds=[5, 5], mean_violation=[0, 1.5])
    assert "violation" not in evostats.from_dataframe(frame, sense="min")


def test_an_infeasible_point_without_a_fitness_stays(read_text):
    curves = [{"run": 1, "history": [None, 2.5], "violation": [3, 0]}]
    curves += [{"run": 2, "history": [4.5], "violation": [0]}]
    table = "run,gen,fitness,violation\n1,0,,3\n1,1,2.5,0\n2,0,4.5,0\n"
    for log in (read_text(table), read_text(json.dumps(curves), "log.json")):
        assert log.alive.values.tolist() == [[True, True], [True, False]]
        assert log.violation[0, 0] == 3
