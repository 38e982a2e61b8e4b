"""Every way of building a log gives the same ragged as padded, and at the size of its data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from evostats.ragged.array import is_ragged
from evostats.ragged.parts import Box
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


@pytest.fixture(scope="module")
def long_beside_wide():
    """1.6 MB of fitness in a rectangle of 3.2 GB, and the two logs that it joins."""
    rng = np.random.default_rng(0)
    shapes = {"ES": (5, 20_000, 1), "GA": (5, 10, 2_000)}
    logs = {name: evostats.from_arrays(rng.random(n), sense="min") for name, n in shapes.items()}
    return evostats.combine(logs).fitness, logs


def test_filled_padding_is_summed_without_its_rectangle(long_beside_wide):
    fitness, logs = long_beside_wide
    tracemalloc.start()
    total = fitness.fillna(1).sum(["generation", "individual"])
    spread = fitness.isel(run=0, individual=slice(500)).fillna(1).std("individual")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6  # one run's rectangle is 320 MB, and 80 MB of 500 individuals
    expected = [log.fitness.sum(["generation", "individual"]) for log in logs.values()]
    np.testing.assert_allclose(total, np.add(expected, 20_000 * 2_000 - 20_000), 1e-12)
    own = logs["ES"].fitness[0, :, 0]
    np.testing.assert_allclose(spread.sel(algorithm="ES"), (1 - own) * np.sqrt(499) / 500)


def test_a_reduction_is_refused_unless_its_copies_fit(long_beside_wide, monkeypatch):
    monkeypatch.setattr("evostats.memory.free_memory", lambda: 100e6)
    filled = long_beside_wide[0].isel(individual=slice(500)).fillna(1)
    with pytest.raises(MemoryError, match="Select a part first"):
        filled.std(["generation", "individual"])


def test_coarsen_and_quantile_work_on_whole_runs(long_beside_wide, monkeypatch):
    fitness, logs = long_beside_wide
    calls, read, loop = [], Box.read, np.apply_along_axis

    def looped(function, axis, rows, *others):
        calls.extend(range(rows.size // rows.shape[axis]))
        return loop(function, axis, rows, *others)

    monkeypatch.setattr(Box, "read", lambda *args: calls.append(1) or read(*args))
    monkeypatch.setattr(np, "apply_along_axis", looped)
    coarse, median = fitness.coarsen(generation=10).min(), fitness.quantile(0.5, "individual")
    assert len(calls) < 200
    for name, log in logs.items():
        for found, expected in (
            (coarse, log.fitness.coarsen(generation=10).min()),
            (median, log.fitness.median("individual")),
        ):
            own = found.sel(algorithm=name)[tuple(map(slice, expected.shape))]
            np.testing.assert_allclose(own, expected)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda log: log.evo.spearman_angle(), "spearman_angle holds each run"),
        (lambda log: log.evo.drift().evo.describe(), "sentences on drift hold each run"),
    ],
)
def test_calls_that_pad_every_run_are_guarded(call, named, monkeypatch):
    log = record_uneven(None).to_dataset().sel(problem="f1")
    monkeypatch.setattr("evostats.memory.fits", lambda needed: needed < 10_000)
    with pytest.raises(MemoryError, match=named):
        call(log)
