"""Every way of building a log gives the same ragged as padded, and at the size of its data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from evostats.ragged.array import is_ragged
from evostats.simulators import sga, sweep
from tests.logs import ragged_lists
from tests.ragged.forcing import always_ragged, assert_same
from tests.ragged.studies import record_uneven, table_of_uneven


def built_both_ways(build, name="fitness"):
    with always_ragged():
        log = build()
    padded = build()
    assert is_ragged(log.variables[name])
    assert not is_ragged(padded.variables[name])
    assert_same(log, padded)
    return log, padded


@pytest.mark.parametrize("genes", ["real", "bits", "text", "named"])
def test_a_recorder(genes):
    built_both_ways(record_uneven(None, genes).to_dataset)


@pytest.mark.parametrize("cost", ["evaluations", "nevals"])
def test_a_table(cost):
    frame = table_of_uneven(cost)
    log, padded = built_both_ways(lambda: evostats.from_dataframe(frame, sense="min"))
    assert is_ragged(log.variables["evaluations"])
    with always_ragged():
        rows = log.evo.to_dataframe()
    pd.testing.assert_frame_equal(rows, padded.evo.to_dataframe())
    assert len(rows) == len(frame)


def test_a_sweep():
    grid = {"population": [4, 10], "generations": [2, 6]}
    built_both_ways(lambda: sweep(sga, grid, runs=2, seed=1))


def test_nested_lists():
    fitness, genome = ragged_lists(0)
    clock = [np.arange(1, len(run) + 1) for run in fitness]
    built_both_ways(lambda: evostats.from_arrays(fitness, genome, sense="min", evaluations=clock))


def test_logs_whose_generations_genes_and_variables_differ():
    rng = np.random.default_rng(0)
    thin = evostats.from_arrays(rng.random((2, 3, 4)), rng.random((2, 3, 4, 2)), sense="min")
    full = evostats.from_arrays(
        rng.random((3, 9, 2)), rng.random((3, 9, 2, 5)), sense="min", evaluations=np.arange(1, 10)
    )
    logs = {"thin": thin.assign_coords(generation=[1, 4, 40]), "full": full.assign(age=full.run)}
    built_both_ways(lambda: evostats.combine(logs))


def test_a_huge_rectangle_costs_the_memory_of_its_data():
    rng = np.random.default_rng(0)
    shapes = {"ES": (4, 50_000, 1), "GA": (4, 5, 10_000)}
    logs = {
        name: evostats.from_arrays(
            rng.random(shape) + (name == "GA"),
            rng.random((*shape, 2)),
            sense="min",
            evaluations=shape[2] * np.arange(1, shape[1] + 1),
        ).evo.with_sense("min")
        for name, shape in shapes.items()
    }
    calls = (lambda log: log.evo.diversity(), lambda log: log.evo.mannwhitney())
    for call in calls:  # compiling takes memory too
        call(evostats.combine(logs))
    tracemalloc.start()
    log = evostats.combine(logs)
    diversity, test = (call(log) for call in calls)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert log.genome.size * 8 == 64e9
    assert peak < 5 * sum(part.fitness.nbytes + part.genome.nbytes for part in logs.values())
    expected = logs["GA"].genome.var("individual", ddof=1).sum("gene")
    np.testing.assert_allclose(diversity.sel(algorithm="GA").dropna("generation"), expected)
    assert test.a12.sel(a="ES", b="GA") == 1
    xr.testing.assert_equal(
        log.fitness.sel(algorithm="ES", individual=0).variable, logs["ES"].fitness[..., 0].variable
    )
