"""Bad input that no single parameter's check would catch."""

from typing import get_args

import pytest

from evostats.simulators import (
    biomorphs,
    draw_lineage,
    microants,
    predict,
    sweep,
    symbolic_regression,
    tune,
)
from evostats.simulators.problems import PROBLEMS, ProblemName
from evostats.simulators.systems.aco.tours import INSTANCES, InstanceName


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sweep("sga", {"mutation": [0]}), "simulator='sga' must be a function"),
        (lambda: sweep({"GA": None}), "must be a function"),
        (lambda: symbolic_regression(constants=(5, -5)), r"must be \(lowest, highest\)"),
        (lambda: symbolic_regression(constants=(1, 2, 3)), r"must be \(lowest, highest\)"),
        (lambda: predict("x", []), r"one row per point, but has the shape \(0,\)"),
        (lambda: predict(["x", "x + 1"], [1]), "predict takes one expression"),
        (lambda: microants(target=["0" * 10, "1" * 10]), "must be a single chromosome"),
    ],
)
def test_the_message_says_what_is_wrong(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_lineage_is_drawn_for_one_cell_of_a_sweep():
    log = sweep(biomorphs, {"step": [1, 2]}, generations=2, seed=1)
    with pytest.raises(ValueError, match=r"draws one run. Choose it with log.sel\(step=...\)"):
        draw_lineage(log)


def test_a_failed_trial_names_its_setting():
    with pytest.raises(ZeroDivisionError, match=r"tune was trying \{'divisor': 0\}"):
        tune(lambda divisor: 1 / divisor, {"divisor": [0, 1]}, budget=8, sense="min", seed=1)


@pytest.mark.parametrize(("names", "table"), [(ProblemName, PROBLEMS), (InstanceName, INSTANCES)])
def test_annotations_offer_the_names_that_exist(names, table):
    assert get_args(names) == tuple(table)
