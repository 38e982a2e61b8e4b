"""A sense, a default score and an optimum hold for the numbers that they were stated for."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from scipy import stats

import evostats
from tests.logs import results

RNG = np.random.default_rng(0)
SPENT = 4 * np.arange(1, 7)
VALUES = 5 + RNG.random((2, 12, 6, 4)) * np.arange(6, 0, -1)[:, None] + [[[[0]]], [[[0.4]]]]
DIMS = ("algorithm", "run", "generation", "individual")


@pytest.fixture
def log():
    log = evostats.from_arrays(VALUES, sense="min", evaluations=SPENT, dims=DIMS)
    return log.assign_coords(algorithm=["A", "B"], optimum=5.0)


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f.where(f < 9),
        lambda f: f.where(f < 9, np.inf),
        lambda f: f.where(f < 9).fillna(99),
        lambda f: f.astype("float32"),
        lambda f: f.rename("error"),
        lambda f: f.chunk().where(f.generation > 0),
        lambda f: xr.concat([f.isel(run=slice(6)), f.isel(run=slice(6, None))], "run").where(f > 0),
        lambda f: f - f.optimum,
    ],
)
def test_the_same_numbers_keep_sense_score_and_optimum(log, change):
    changed = change(log.fitness)
    best = changed.fillna(np.inf).min(["generation", "individual"]).values.astype(float)
    result = changed.evo.mannwhitney()
    assert (result.sense, result.score) == ("min", "best_so_far")
    assert result.pvalue[0, 1] == pytest.approx(stats.mannwhitneyu(*best).pvalue)
    share = changed.evo.ecdf().ecdf.isel(budget=-1).values
    errors = best - (0 if best.max() < 5 else 5)
    expected = (errors[..., None] <= np.logspace(2, -8, 51)).mean(axis=(1, 2))
    np.testing.assert_allclose(share, expected)


@pytest.mark.parametrize(
    "change", [lambda f: -f, lambda f: 20 - f, lambda f: -np.log10(f), lambda f: 1 / (1 + f)]
)
@pytest.mark.parametrize("lazy", [False, True])
def test_a_reversal_loses_the_sense_and_the_optimum(log, change, lazy):
    changed = log.assign(fitness=change(log.fitness.chunk() if lazy else log.fitness))
    with pytest.raises(ValueError, match=r"numbers have changed.*with_sense"):
        changed.evo.mannwhitney()
    restated = changed.evo.with_sense("max")
    assert "optimum" not in restated.coords
    np.testing.assert_array_equal(restated.evo.mannwhitney().a12, log.evo.mannwhitney().a12)


def test_a_reflection_onto_the_same_values_is_seen():
    counts = results([RNG.integers(0, 3, 40), RNG.integers(0, 2, 40)], "max")
    assert (2 - counts).evo.mannwhitney().sense == "none"


def test_a_large_log_with_few_values_left_is_checked_whole():
    values = np.zeros((2, 10, 2000))
    values[1, :, 77] = 1 + np.arange(10)
    log = evostats.from_arrays(values, sense="max", dims=DIMS[:3])
    assert log.where(log.generation == 77).evo.mannwhitney().sense == "max"
    with pytest.raises(ValueError, match="with_sense"):
        (-log).evo.mannwhitney()


def test_a_rising_function_keeps_the_sense_but_not_the_optimum(log):
    changed = np.log10(log.fitness)
    np.testing.assert_array_equal(changed.evo.mannwhitney().a12, log.evo.mannwhitney().a12)
    assert "transformed" in changed.evo.mannwhitney().evo.describe()
    with pytest.raises(ValueError, match=r"with_sense, and then.*optimum="):
        changed.evo.ecdf()
    assert changed.evo.with_sense("min").assign_coords(optimum=0.69).evo.ecdf().area.all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_logarithm_that_loses_the_best_values_loses_the_sense():
    log = results([np.linspace(-1, 9, 20), np.linspace(1, 5, 20)])
    assert np.log10(log.fitness).evo.mannwhitney().sense == "none"


def test_a_reduction_is_taken_as_it_stands(log):
    spread = log.fitness.std("individual")
    (line, _) = spread.evo.plot(ax=Figure()).lines[:2]
    np.testing.assert_allclose(line.get_ydata(), np.median(VALUES[0].std(axis=2), axis=0))
    for mean in (log.fitness.mean("individual"), log.mean("individual").evo.with_sense("min")):
        table = mean.evo.summary(over="run")
        np.testing.assert_allclose(table["median"], np.median(VALUES.mean(axis=3), axis=1))


def test_reducing_a_ragged_log_keeps_its_generations():
    log = evostats.from_arrays([[[4, 3, 5], [2]], [[9, 8], [7, 6]]], sense="min")
    for dim, expected in (("individual", [[3, 2], [8, 6]]), ("generation", [[2], [6]])):
        best = log.min(dim).evo.with_sense("min").evo.best()
        assert best.values.reshape(2, -1).tolist() == expected


def test_a_log_summed_up_by_hand_has_the_best_so_far_and_the_mean(log):
    curves = {
        "fitness": log.fitness.min("individual"),
        "mean_fitness": log.fitness.mean("individual"),
    }
    summed_up = xr.Dataset(curves).evo.with_sense("min")
    for score in (None, "mean"):
        assert summed_up.evo.kruskal(score=score).pvalue == log.evo.kruskal(score=score).pvalue


def test_a_mean_that_was_not_negated_with_its_fitness_is_refused():
    log = evostats.datasets.load("metaphors")
    gain = log.assign(fitness=-log.fitness).evo.with_sense("max")
    with pytest.raises(ValueError, match="var='mean_fitness'"):
        gain.evo.kruskal(score="mean")
    both = (-log).evo.with_sense("max").evo.mannwhitney(score="mean")
    np.testing.assert_allclose(both.a12, log.evo.mannwhitney(score="mean").a12)


def test_hand_built_logs_and_edits_in_place_are_taken_at_their_word(log):
    by_hand = xr.DataArray(VALUES, dims=DIMS, name="fitness", attrs={"sense": "min"})
    assert (-by_hand).evo.best().sense == "min"
    assert (-log.fitness).assign_attrs(sense="max").evo.best().sense == "max"
    log.fitness.values += 1
    assert log.evo.best().sense == "min"


def test_booleans_have_no_sense_and_padding_is_not_false():
    log = results({"good": [0] * 9 + [1], "bad": [0] * 4 + [1] * 16})
    solved = log.fitness <= 0.5
    result = solved.evo.mannwhitney()
    assert result.n.values.tolist() == [10, 20]
    assert "more often true in good than in bad" in result.evo.describe()
    assert "good is better" in solved.evo.with_sense("max").evo.mannwhitney().evo.describe()
    by_hand = xr.DataArray(log.fitness.values, dims=DIMS[:2], attrs={"sense": "min"})
    assert (by_hand <= 0.5).evo.mannwhitney().sense == "none"


def test_negated_objectives_lose_their_senses():
    log = evostats.from_arrays(RNG.random((3, 2, 5, 2)), sense=["min", "min"])
    assert log.where(log.run < 2).evo.hypervolume([1, 1])[0, 0] > 0
    with pytest.raises(ValueError, match="with_sense"):
        (-log).evo.hypervolume([1, 1])


def test_runs_with_their_own_optimum_give_their_errors():
    optimum, errors = RNG.normal(0, 100, 15), RNG.random((2, 15)) * [[1e-6], [1]] + [[0], [1]]
    for sense, sign in (("min", 1), ("max", -1)):
        log = results(list(optimum + sign * errors), sense).assign_coords(optimum=("run", optimum))
        result = log.evo.compare()
        assert result.pvalue[1] == pytest.approx(3.39e-6, rel=0.01)
        for table in (result, log.evo.summary(), log.evo.table()):
            np.testing.assert_allclose(table["median"], np.median(errors, axis=1), rtol=1e-5)
        assert result.verdict[1] == "-"
        assert log.evo.plot(ax=Figure()).get_ylabel() == "error (lower is better)"
    with pytest.raises(ValueError, match="some runs have none"):
        log.assign_coords(optimum=log.optimum.where(log.run > 0)).evo.compare()


def test_a_variable_beside_the_fitness_is_the_champions(log):
    test_error = RNG.random(VALUES.shape)
    log = log.assign(test_error=(DIMS, test_error)).evo.with_sense({"test_error": "min"})
    fittest = VALUES.reshape(2, 12, -1).argmin(axis=2)[..., None]
    expected = np.take_along_axis(test_error.reshape(2, 12, -1), fittest, 2)[..., 0]
    result = log.evo.compare("test_error")
    np.testing.assert_allclose(result["median"], np.median(expected, axis=1))
    np.testing.assert_array_equal(log.evo.fixed_budget(99, "test_error"), expected)
    assert "the champion's test error" in result.evo.describe()
    assert "mean test error" in log.evo.compare("test_error", score="mean").evo.describe()


def test_a_measure_of_a_measure_keeps_its_name_and_agrees_with_the_budget():
    points = RNG.random((2, 8, 3, 4, 2))
    log = evostats.from_arrays(points, sense=["min"] * 2, evaluations=[4, 8, 12], dims=DIMS)
    volumes = log.evo.hypervolume([1, 1])
    assert volumes.evo.fixed_budget(8).name == "hypervolume"
    np.testing.assert_array_equal(volumes.evo.fixed_budget(8), volumes.isel(generation=1))
    chained = volumes.evo.fixed_budget(8).evo.mannwhitney()
    assert chained.evo.describe() == volumes.evo.mannwhitney(budget=8).evo.describe()


def test_raw_genes_are_tested_only_by_name():
    log = evostats.datasets.load("neutral_drift").drop_vars("target_genome", errors="ignore")
    with pytest.raises(ValueError, match='var="genome"'):
        log.genome.evo.summary()
    assert log.evo.kruskal("genome").sizes["gene"] == 30


def test_diversity_does_not_grow_with_the_population():
    for size in (20, 100):
        genome = RNG.uniform(-5, 5, (200, 1, size, 5))
        log = evostats.from_arrays(np.zeros(genome.shape[:3]), genome, sense="min")
        assert log.evo.diversity().mean() == pytest.approx(5 * 100 / 12, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_violations_rank_by_debs_rules(seed):
    rng = np.random.default_rng(seed)
    violation = rng.random(VALUES.shape) * (rng.random(VALUES.shape) < 0.97) + [[[[0]]], [[[0]]]]
    log = evostats.from_arrays(VALUES, sense="min", dims=DIMS).assign(violation=(DIMS, violation))
    keys = np.where(violation > 0, 100 + violation, VALUES).min(axis=(2, 3))
    assert 0 < (keys > 100).mean() < 1
    expected = stats.mannwhitneyu(*keys).pvalue
    assert log.evo.mannwhitney().pvalue[0, 1] == pytest.approx(expected)
    assert log.evo.compare(method="mannwhitney").pvalue[1] == pytest.approx(expected)
    assert (-log.fitness).to_dataset().assign(violation=log.violation).evo.with_sense(
        "max"
    ).evo.kruskal().pvalue == pytest.approx(stats.kruskal(*keys).pvalue)
    best = log.evo.best_so_far().isel(generation=-1)
    np.testing.assert_array_equal(best, np.where(keys > 100, np.inf, keys))


def test_a_mistyped_sense_is_refused_until_it_is_confirmed():
    rising = evostats.from_arrays(VALUES[:, :, ::-1], sense="min", dims=DIMS)
    for call in (rising.evo.mannwhitney, rising.evo.table, rising.evo.best_so_far):
        with pytest.raises(evostats.UnsafeVerdictError, match=r'end worse.*with_sense\("max"\)'):
            call()
    assert rising.evo.with_sense("min").evo.mannwhitney().sense == "min"
    diverging = np.stack([VALUES[0], VALUES[1, :, ::-1]])
    assert evostats.from_arrays(diverging, sense="min", dims=DIMS).evo.kruskal().pvalue > 0


def test_a_best_so_far_beyond_the_optimum_is_refused(log):
    noisy = log.assign_coords(optimum=5.2)
    with pytest.raises(evostats.UnsafeVerdictError, match=r'beats the optimum.*score="mean"'):
        noisy.evo.mannwhitney()
    assert noisy.evo.mannwhitney(score="mean").score == "mean"
    assert log.assign_coords(optimum=VALUES.min() * (1 + 1e-5)).evo.kruskal().pvalue > 0


def test_penalties_near_the_largest_float_have_a_mean_and_a_median():
    penalties = [1, 2, *[1.7e308] * 4]
    table = evostats.from_arrays(penalties, sense="min").evo.summary()
    assert table["mean"] == pytest.approx(1.7e308 / 6 * 4)
    assert table["median"] == 1.7e308
    population = evostats.from_arrays([[penalties]], sense="min")
    assert population.evo.summary(over="run", score="mean")["max"] == table["mean"]
    assert population.evo.online().item() == pytest.approx(table["mean"].item())


@pytest.mark.parametrize(
    "flag",
    [
        lambda log: (log.fitness < 2).any("individual"),
        lambda log: log.fitness.min("individual") < 2,
        lambda log: xr.where(log.evo.best() < 2, 1.0, 0.0).rename("solved"),
        lambda log: log.evo.best_so_far().isel(generation=-1) < 2,
        lambda log: log.age < 2,
    ],
)
def test_flags_are_not_read_in_the_padding(flag):
    sizes = {"small": (8, 2), "large": (2, 8)}
    logs = {
        name: evostats.from_arrays(
            RNG.random((9, length, size)), sense="min", evaluations=size * np.arange(1, length + 1)
        )
        for name, (length, size) in sizes.items()
    }
    log = evostats.combine(logs)
    result = flag(log.assign(age=log.fitness.drop_attrs())).evo.mannwhitney()
    assert result.a12[0, 1] == 0.5
    assert result.n.values.tolist() == [9, 9]


def test_a_fitness_without_its_violations_is_refused():
    rec = evostats.Recorder("min")
    for seed in range(8):
        rec.run(algorithm="feasible", seed=seed).record([10.0 + seed], violation=[0.0])
        rec.run(algorithm="cheat", seed=seed).record([-5.0 - seed], violation=[3.0])
    log = rec.to_dataset()
    assert "feasible is better" in log[["fitness", "violation"]].evo.mannwhitney().evo.describe()
    assert "feasible is better" in log.evo.best_so_far().evo.mannwhitney().evo.describe()
    with pytest.raises(ValueError, match=r"infeasible.*whole log.*constrained=0"):
        log.fitness.evo.mannwhitney()
    waived = log.fitness.assign_attrs(constrained=0)
    assert "cheat is better" in waived.evo.mannwhitney().evo.describe()


def test_an_optimum_per_run_survives_a_logarithm_and_can_be_stated_again():
    optimum = RNG.normal(0, 100, 12)
    log = evostats.from_arrays(VALUES - 5 + optimum[:, None, None], sense="min", dims=DIMS)
    log = log.assign_coords(optimum=("run", optimum))
    expected = stats.mannwhitneyu(*VALUES.min(axis=(2, 3))).pvalue
    ends = log.fitness.min(["generation", "individual"]).drop_vars("optimum")
    restated = ends.evo.with_sense("min").assign_coords(optimum=("run", optimum))
    for errors in (np.log10(log.fitness - log.optimum), restated):
        assert errors.evo.compare().pvalue[1] == pytest.approx(expected)
