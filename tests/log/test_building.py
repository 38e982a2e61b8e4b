import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from tests.logs import NAN


def test_ragged_lists_are_padded_and_bits_stay_bytes():
    log = evostats.from_arrays([[[1, 2], [3]], [[4]]], [[[[0], [1]], [[1]]], [[[1]]]], sense="min")
    np.testing.assert_array_equal(log.fitness, [[[1, 2], [3, NAN]], [[4, NAN], [NAN, NAN]]])
    assert log.alive.equals(log.fitness.notnull().rename("alive"))
    assert log.genome.dtype == np.uint8
    assert log.genome.attrs["kind"] == "binary"


def test_a_full_log_has_no_mask_and_owns_its_arrays():
    fitness, genome = np.ones((2, 3, 4)), np.full((2, 3, 4, 5), 0.5)
    log = evostats.from_arrays(fitness, genome, sense="max", evaluations=[4, 8, 12])
    fitness[:], genome[:] = 7, 7
    assert "alive" not in log
    assert [log.fitness.max(), log.genome.max()] == [1, 0.5]
    assert log.evaluations.dims == ("run", "generation")


def test_a_padded_genome_is_refused_without_its_mask():
    log = evostats.from_arrays([[[1, 2], [3]]], [[[[1], [1]], [[1]]]], sense="min")
    assert (log.evo.diversity() == 0).all()
    with pytest.raises(ValueError, match="padded with zeros"):
        log.genome.evo.diversity()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[1, 2]], {"sense": "minimise"}, "'min', 'max'"),
        ([[1, 2]], {"sense": None}, "'min', 'max'"),
        ([[]], {}, "empty"),
        ([["a"]], {}, "numbers"),
        ([np.ones((2, 3, 4)), np.ones((2, 3, 5, 2))], {}, "one row of genes"),
        ([np.ones((2, 3)), np.ones((2, 3, 5))], {}, "Say which"),
        ([np.ones((2, 3))], {"evaluations": [50, 50, 50]}, "cumulative"),
        ([np.ones((2, 3))], {"evaluations": [1, 2]}, "shape"),
        ([np.ones((1, 1, 1, 1))], {}, "dims="),
    ],
)
def test_bad_arrays_are_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        evostats.from_arrays(*arguments, **{"sense": "min"} | options)


def test_a_table_is_sent_to_from_dataframe():
    with pytest.raises(TypeError, match="from_dataframe"):
        evostats.from_arrays(pd.DataFrame({"a": [1]}), sense="min")


def test_combine_keeps_order_dtype_and_each_parts_values():
    small = evostats.from_arrays([[[1, 2]]], [[[[1, 1], [0, 1]]]], sense="min", evaluations=[2])
    large = evostats.from_arrays(
        np.ones((2, 2, 3)), np.ones((2, 2, 3, 2)), sense="min", evaluations=[3, 6]
    )
    log = evostats.combine({"z": small, "a": large})
    assert log.algorithm.values.tolist() == ["z", "a"]
    assert log.genome.dtype == np.uint8
    assert log.alive.sum(["run", "generation", "individual"]).values.tolist() == [2, 12]
    np.testing.assert_array_equal(log.evaluations.sel(algorithm="z"), [[2, NAN], [NAN, NAN]])
    assert log.evo.diversity().sel(algorithm="z")[0, 0] == small.evo.diversity().item()


def test_combine_adds_runs_and_keeps_differing_seeds():
    one, two = (
        evostats.from_arrays([1, 2], sense="min").assign_coords(run=s) for s in ([7, 8], [40, 41])
    )
    assert evostats.combine([one, one], "run").run.values.tolist() == [0, 1, 2, 3]
    log = evostats.combine({"A": one, "B": two})
    assert log.sizes["run"] == 2
    assert log.run_id.values.tolist() == [[7, 8], [40, 41]]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda log: log.evo.with_sense("max"), "sense"),
        (lambda log: log.drop_attrs(), "sense"),
        (lambda log: log.min("individual", keep_attrs=True), "dimensions"),
    ],
)
def test_combine_refuses_logs_whose_values_mean_different_things(other, message):
    log = evostats.from_arrays(np.ones((2, 2, 2)), sense="min")
    with pytest.raises(ValueError, match=message):
        evostats.combine({"A": log, "B": other(log)})


def test_with_sense_changes_a_copy():
    log = xr.Dataset({"fitness": ("run", [1.0]), "time": ("run", [2.0])})
    stated = log.evo.with_sense({"fitness": "max", "time": "min"})
    assert [stated.fitness.sense, stated.time.sense] == ["max", "min"]
    assert not log.fitness.attrs


def test_generations_out_of_order_are_sorted_and_repeated_ones_refused():
    log = evostats.from_arrays([[5, 1, 3]], sense="min")
    assert log.isel(generation=[2, 0, 1]).evo.best_so_far().identical(log.evo.best_so_far())
    with pytest.raises(ValueError, match="more than once"):
        log.isel(generation=[0, 0]).evo.best_so_far()


@pytest.mark.parametrize("dim", ["algorithm", "run"])
@pytest.mark.parametrize("step", [1, -1])
def test_one_ragged_log_hides_nothing_of_a_complete_one(dim, step):
    ragged, whole = (
        evostats.from_arrays(x, sense="min") for x in ([[5, 4], [6]], [[3, 2], [2, 1]])
    )
    logs = [ragged, whole][::step]
    log = evostats.combine(logs if dim == "run" else dict(enumerate(logs)), dim)
    assert sorted(log.evo.best().to_series().dropna()) == [1, 2, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("seed", range(30))
def test_each_part_of_any_combination_keeps_its_measures(seed):
    rng, depth = np.random.default_rng(seed), 1 + seed % 3
    parts = {}
    for name in "ABC":
        ragged, sizes = rng.random() < 0.5, rng.integers(1, 5, depth)

        def nested(level=0, ragged=ragged, sizes=sizes):
            if level == depth:
                return rng.random()
            return [
                nested(level + 1) for _ in range(rng.integers(1, 5) if ragged else sizes[level])
            ]

        parts[name] = evostats.from_arrays(nested(), sense="min")
    runs = evostats.combine([parts["B"], parts["C"]], "run")
    joined = evostats.combine(
        {"x": evostats.combine(parts), "y": evostats.combine({"A": runs})}, "problem"
    )
    cells = {("x", name): part for name, part in parts.items()} | {("y", "A"): runs}
    for (problem, algorithm), part in cells.items():
        found = joined.evo.best().sel(problem=problem, algorithm=algorithm).to_series().dropna()
        assert found.to_dict() == part.evo.best().to_series().dropna().to_dict()
    assert joined.evo.best().count() == sum(part.evo.best().count() for part in cells.values())


def test_a_problem_keeps_its_labels_where_one_log_lacks_it():
    def entrant(names, sizes):
        runs = {name: evostats.from_arrays([1.0, 2.0], sense="min") for name in names}
        return evostats.combine(runs, "problem").assign_coords(dimension=("problem", sizes))

    log = evostats.combine({"A": entrant("pqr", [2, 5, 10]), "B": entrant("rp", [10, 2])})
    assert log.dimension.dims == ("problem",)
    assert log.dimension.sel(problem=list("pqr")).values.tolist() == [2, 5, 10]
    differing = evostats.combine({"A": entrant("pqr", [2, 5, 10]), "B": entrant("rp", [10, 3])})
    assert differing.dimension.sel(algorithm="B", problem="p") == 3
