import copy

import numpy as np
import pytest
import xarray as xr

import evostats
from evostats.io.recording import Recorder


@pytest.mark.parametrize("seed", range(4))
def test_ragged_runs_give_the_log_that_from_arrays_builds(recorder, seed):
    rng = np.random.default_rng(seed)
    sizes = [rng.integers(1, 6, rng.integers(1, 5)) for _ in range(3)]
    fitness = [[rng.random(n) for n in run] for run in sizes]
    genome = [[rng.integers(0, 2, (n, 4)) for n in run] for run in sizes]
    evaluations = [np.cumsum(run) for run in sizes]
    rec = recorder("max")
    for generations in map(zip, fitness, genome, evaluations):
        run = rec.run()
        for values, genes, count in generations:
            run.record(values, genes, evaluations=count)
    expected = evostats.from_arrays(fitness, genome, sense="max", evaluations=evaluations)
    xr.testing.assert_identical(rec.to_dataset(), expected)
    assert rec.to_dataset().genome.dtype == np.uint8


def test_arrays_are_copied(recorder):
    rec, fitness, genome, age = recorder(), np.ones(2), np.full((2, 2), 3.0), np.ones(2)
    rec.run().record(fitness, genome, age=age)
    fitness[:] = genome[:] = age[:] = 9
    log = rec.to_dataset()
    assert (log.fitness.max(), log.genome.max(), log.age.max()) == (1, 3, 1)
    log.fitness[:] = 5
    assert rec.to_dataset().fitness.max() == 1


def test_factors_become_dimensions_and_seeds_labels(recorder):
    rec = recorder()
    for algorithm in ("PSO", "DE"):
        for rate in (0.5, 0.1):
            for seed in (10, 2):
                run = rec.run(method=algorithm, rate=rate, seed=seed, budget=50, optimum=0)
                run.record(seed * rate)
    log = rec.to_dataset()
    assert log.fitness.dims == ("algorithm", "rate", "run", "generation")
    assert log.algorithm.values.tolist() == ["PSO", "DE"]
    assert log.seed.values.tolist() == [2, 10]
    assert log.fitness.sel(algorithm="DE", generation=0).values.tolist() == [[0.2, 1], [1, 5]]
    assert (log.max_evaluations, log.optimum) == (50, 0)


def test_seeds_that_differ_between_cells_neither_widen_run_nor_round(recorder):
    rec = recorder()
    for algorithm, seed in [("a", 2**100 + 1), ("b", 5), ("b", 6)]:
        rec.run(algorithm=algorithm, seed=seed).record([1.0])
    assert rec.to_dataset().seed.values.tolist() == [[str(2**100 + 1), ""], ["5", "6"]]


def test_a_gene_that_a_problem_lacks_is_nan(recorder):
    rec = recorder()
    rec.run(problem="small").record([1.0], [[2, 3]])
    rec.run(problem="large").record([1.0], [[2, 3, 4]])
    rec.run(problem="unlogged").record([1.0])
    genome = rec.to_dataset().genome.squeeze().values
    np.testing.assert_array_equal(genome, [[2, 3, np.nan], [2, 3, 4], [np.nan] * 3])


def test_a_layout_may_change_within_a_run(recorder):
    rec = recorder()
    run = rec.run()
    run.record([1, 2], [[5, 6], [7, 8]])
    run.record([3, 4], [[0.5, 6], [7]], sigma=0.25, origin=["x", "mutation"])
    log = rec.to_dataset().squeeze("run")
    np.testing.assert_array_equal(log.genome, [[[5, 6], [7, 8]], [[0.5, 6], [7, np.nan]]])
    np.testing.assert_array_equal(log.sigma, [np.nan, 0.25])
    assert log.origin.values.tolist() == [["", ""], ["x", "mutation"]]


def test_strings_named_genes_and_objectives(recorder):
    rec = recorder(["min", "max"])
    rec.run().record([[1, 2], [3, 4]], ["001", "100"])
    log = rec.to_dataset().squeeze()
    assert log.genome.values.tolist() == [[0, 0, 1], [1, 0, 0]]
    assert log.objective_sense.values.tolist() == ["min", "max"]
    assert log.fitness.sel(objective=1).values.tolist() == [2, 4]


def test_named_genes_line_up_across_runs(recorder):
    rec = recorder()
    rec.run().record([1, 2], {"x": [2, 3], "y": [4, 5]})
    rec.run().record([1, 2], {"y": [6, 7], "x": [8, 9]})
    assert rec.to_dataset().genome.sel(gene="y").squeeze().values.tolist() == [[4, 5], [6, 7]]


def test_a_lone_value_is_the_generations_best(recorder):
    rec = recorder(kind="tour")
    run = rec.run()
    run.record(3.0, [0, 1, 2], mean_fitness=5.0)
    run.record(2.0, [0, 2, 1], mean_fitness=4.0)
    log = rec.to_dataset()
    assert log.genome.dims == ("run", "generation", "gene")
    assert log.genome.attrs["kind"] == "tour"
    assert log.mean_fitness.values.tolist() == [[5, 4]]


def test_a_run_is_never_counted_twice(recorder):
    rec = recorder()
    rec.run(algorithm="DE", seed=1).record([5.0])
    with pytest.raises(ValueError, match="replace=True"):
        rec.run(seed=1, algorithm="DE")
    rec.run(algorithm="DE", seed=1, replace=True).record([7.0])
    assert rec.to_dataset().fitness.item() == 7


def test_a_deep_copy_records_the_same_run(recorder):
    rec = recorder()
    copy.deepcopy(rec.run()).record([4.0])
    assert rec.to_dataset().fitness.item() == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.record([[1, 2], [3, 4]]), "one sense each"),
        (lambda run: run.record([]), "shape"),
        (lambda run: run.record(["good"]), "must be numbers"),
        (lambda run: run.record([1, 2], [[1, 2, 3]]), "each of the 2"),
        (lambda run: run.record([1, 2], [object(), object()]), "numbers or symbols"),
        (lambda run: run.record([1, 2], age=[1, 2, 3]), "age must be"),
        (lambda run: run.record([1, 2], generation=3), "another name"),
        (lambda run: run.record([1, 2], evaluations=9), "went from 10 to 9"),
    ],
)
def test_a_bad_record_is_refused_and_loses_nothing(recorder, call, message):
    rec = recorder()
    run = rec.run()
    run.record([1, 2], evaluations=10)
    with pytest.raises(ValueError, match=message):
        call(run)
    run.record([3, 4], evaluations=20)
    assert rec.to_dataset().fitness.values.tolist() == [[[1, 2], [3, 4]]]


def test_a_generations_cost_is_not_taken_for_the_total():
    run = Recorder("min").run()
    run.record([1], evaluations=50)
    run.record([1], evaluations=50)
    with pytest.raises(ValueError, match="total so far"):
        run.record([1], evaluations=50)


def test_bad_setups_are_refused():
    with pytest.raises(ValueError, match="sense='minimise'"):
        Recorder("minimise")
    with pytest.raises(ValueError, match="'gene' has a meaning"):
        Recorder("min").run(gene=1)
    with pytest.raises(ValueError, match="Label it with a name"):
        Recorder("min").run(algorithm=object())
    with pytest.raises(ValueError, match="Nothing has been recorded"):
        Recorder("min").to_dataset()


def test_settings_and_paths_are_checked(tmp_path):
    with pytest.raises(ValueError, match="must be numbers"):
        Recorder("min").run(optimum="zero")
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="store is a folder"):
        Recorder("min", tmp_path / "file")


@pytest.mark.parametrize(
    "generations",
    [
        [["add(x, x)", "mul(x, add(x, x))"], ["x", "x"]],
        [["add(x, x)", "mul(x, x)"]],
        [["x + y", "x * y"]],
        [["x", "y"], ["x+y", "x*y"]],
        [["1", "0"], ["neg(1)", "1"]],
    ],
)
def test_a_programs_text_is_one_gene(recorder, generations):
    rec = recorder()
    run = rec.run()
    for programs in generations:
        run.record([1, 2], programs)
    log = rec.to_dataset()
    assert log.genome.squeeze(["run", "gene"]).values.tolist() == generations
    assert set(log.evo.census().genotype.values) == set(np.ravel(generations))


def test_strings_of_equal_length_in_each_run_are_genes(recorder):
    rec = recorder()
    rec.run(problem="short").record([1, 2], ["A (", "C,G"])
    rec.run(problem="long").record([1, 2], ["ACGT", "TTTT"])
    genes = rec.to_dataset().genome.squeeze().values.tolist()
    assert genes == [[[*"A (", ""], [*"C,G", ""]], [[*"ACGT"], [*"TTTT"]]]


def test_a_shorter_bit_string_ends_in_nan(recorder):
    rec = recorder()
    rec.run().record([1, 2], ["011", "10"])
    np.testing.assert_array_equal(rec.to_dataset().genome.squeeze(), [[0, 1, 1], [1, 0, np.nan]])
