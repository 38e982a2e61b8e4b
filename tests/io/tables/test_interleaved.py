"""Runs of one number whose rows lie at different times, and columns that change along a run."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe

from .designs import crossed

CLOCKS = ["generation", "iteration", "evaluations", "time"]


def with_times(frame, clock, seed=0):
    """Give every row a time of its own, so that none claims another's place."""
    times = np.random.default_rng(seed).choice(np.arange(5, 900), len(frame), replace=False)
    return frame.assign(**{clock: times})


def read_as_set(frame, *names):
    """Read a table, and say that the columns were set if the reader asks."""
    try:
        return from_dataframe(frame, sense="min")
    except ValueError as error:
        wanted = {(name, name) for name in names}
        answer = next(a for a in error.question.answers if a.arguments["columns"].items() <= wanted)
        return from_dataframe(frame, **answer.arguments)


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize(
    ("name", "levels"),
    [("mutation", [0.1, 0.2]), ("arm", ["left", "right"]), ("knob", list(range(20, 320, 20)))],
)
def test_one_row_per_run_at_the_time_of_its_best(clock, name, levels):
    frame = crossed(algorithm=["DE", "GA"], **{name: levels}, run=range(6))
    log = read_as_set(with_times(frame, clock), name)
    assert log.fitness.dims == ("algorithm", name, "run")
    assert_array_equal(log.fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("order", [["ea", "enemy"], ["run"], ["generation"]])
def test_two_unknown_columns_with_collisions_and_a_run_missing(order, seed):
    frame = crossed(ea=[1, 2], enemy=[2, 3, 5], run=range(8)).iloc[:-1]
    frame["generation"] = np.random.default_rng(seed).integers(2, 30, len(frame))
    log = read_as_set(frame.sort_values(order, kind="stable"), "ea", "enemy")
    assert_array_equal(log.fitness.transpose("ea", "enemy", "run").values.ravel()[:-1], frame.error)


def test_sizes_that_share_a_budget_end_at_fixed_generations():
    frame = crossed(pop_size=[100, 50, 25], run=range(5))
    frame = frame.assign(generation=10_000 // frame.pop_size, error=frame.error + frame.pop_size)
    log = read_as_set(frame, "pop_size")
    assert_array_equal(log.fitness.sel(pop_size=50), frame.error[5:10])


@pytest.mark.parametrize("clock", ["generation", "evaluations"])
@pytest.mark.parametrize("by_time", [False, True])
def test_a_few_improvements_per_run(clock, by_time):
    frame = with_times(crossed(mutation=[0.1, 0.2], run=range(5), k=range(4)), clock)
    frame = frame.drop(columns="k").sort_values(["mutation", "run", clock]).iloc[1:]
    frame["error"] = frame.groupby(["mutation", "run"]).error.cummin()
    log = read_as_set(frame.sort_values(clock) if by_time else frame, "mutation")
    best = frame.groupby(["mutation", "run"]).error.min()
    assert_array_equal(log.fitness.min("generation").values.ravel(), best)


@pytest.mark.parametrize("clock", ["generation", "evaluations"])
@pytest.mark.parametrize("is_regular", [True, False])
@pytest.mark.parametrize("kind", ["schedule", "phases", "alternating", "chosen", "adapted"])
def test_a_parameter_that_changes_along_a_run_reads_unasked(clock, is_regular, kind):
    rng, frame = np.random.default_rng(0), crossed(run=range(5), k=range(20))
    k = frame.pop("k")
    gaps = pd.Series(10 if is_regular else rng.integers(1, 30, len(k)), k.index)
    frame[clock] = gaps.groupby(frame.run).cumsum()
    frame["error"] = (frame.error + 20 - k).groupby(frame.run).cummin()
    frame["mutation"] = {
        "schedule": 0.9**k,
        "phases": np.where(k < 10, 0.2, 0.1),
        "alternating": np.where(k % 2, "swap", "flip"),
        "chosen": rng.choice([0.1, 0.2, 0.4], len(k)),
        "adapted": rng.random(len(k)),
    }[kind]
    log = from_dataframe(frame, sense="min")
    assert log.fitness.dims == log.mutation.dims == ("run", "generation")
    assert_array_equal(log.fitness.min("generation"), frame.error[k == 19])
