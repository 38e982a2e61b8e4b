"""Success rates, equivalence, aggregates, areas, profiles and competition scores."""

import itertools

import matplotlib.figure
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats
from evostats import UnequalCostError
from tests.logs import INF, NAN, results, study, suite

# (run, problem) scores, for which rliable's values are stored below.
X = (np.arange(70).reshape(10, 7) * 37 % 101 / 101) ** 2
Y = np.arange(70).reshape(10, 7) * 53 % 97 / 97


def curves(errors, clock):
    """A log of (algorithm, problem, run, generation) errors."""
    log = suite(errors, dims=("algorithm", "problem", "run", "generation")).to_dataset()
    return log.assign_coords(evaluations=("generation", clock), optimum=0.0, finished=True)


def falling(seed, shape=(3, 4, 6, 12)):
    decades = np.random.default_rng(seed).exponential(0.9, shape).cumsum(axis=-1)
    return curves(10 ** (3 - decades), 10.0 * np.arange(1, shape[-1] + 1))


@pytest.mark.parametrize("seed", range(8))
def test_success_equals_scipy(seed):
    rng = np.random.default_rng(seed)
    groups = [rng.random(rng.integers(3, 40)) ** rng.choice([0.1, 1, 9]) for _ in range(3)]
    result = results(groups).evo.success(0.5)
    table = [[(x <= 0.5).sum(), (x > 0.5).sum()] for x in groups]
    for i, (hits, misses) in enumerate(table):
        interval = stats.binomtest(hits, hits + misses).proportion_ci()
        np.testing.assert_allclose([result.low[i], result.high[i]], interval, atol=1e-9)
    for a, b in itertools.combinations(range(3), 2):
        assert result.pvalue[a, b] == pytest.approx(stats.fisher_exact([table[a], table[b]])[1])


@pytest.mark.parametrize(("sense", "sign"), [("min", 1), ("max", -1)])
def test_success_is_measured_from_each_runs_optimum(sense, sign):
    optimum = 100.0 * np.arange(20)
    errors = {"A": [1e-9] * 18 + [1] * 2, "B": [1e-9] * 4 + [1] * 16}
    log = results({k: optimum + sign * np.array(x) for k, x in errors.items()}, sense)
    result = log.assign_coords(optimum=("run", optimum)).evo.success()
    assert result.successes.values.tolist() == [18, 4]
    assert "A succeeds more often than B" in result.evo.describe()
    assert result.evo.table()["more_often_than"].tolist() == ["B", ""]


def test_equivalence_takes_the_interval_of_a12_at_the_corrected_level():
    log = results(list(np.random.default_rng(0).normal([[0], [0], [1]], 1, (3, 150))))
    result, pair = log.evo.equivalence(0.15), {"a": 0, "b": [1, 2]}
    interval = log.evo.mannwhitney(alpha=0.05 / 3)[["a12_low", "a12_high"]].sel(pair)
    for name in interval:
        np.testing.assert_allclose(result[name].sel(pair), interval[name])
    assert result.equivalent.sel(pair).values.tolist() == [True, False]
    assert not log.isel(run=slice(10)).evo.equivalence(0.15).equivalent.any()


@pytest.mark.parametrize(
    ("statistic", "stored"),
    [
        ("iqm", 0.26659151063621217),
        ("median", 0.3315067150279384),
        ("mean", 0.33009788956264785),
        ("improvement", 0.35357142857142854),
    ],
)
def test_aggregates_equal_rliables(statistic, stored):
    result = suite([Y.T, X.T], "max").evo.aggregate(statistic=statistic, scale="raw")
    assert result.estimate[1] == pytest.approx(stored, rel=1e-12)


def test_the_interval_of_the_iqm_is_close_to_rliables_with_many_runs():
    scores = np.random.default_rng(0).random((30, 24)).T
    result = suite([scores], "max").evo.aggregate(scale="raw")
    np.testing.assert_allclose(
        [result.low[0], result.high[0]], [0.49899541, 0.55719385], atol=0.002
    )


def test_the_interval_of_the_iqm_covers_with_three_runs():
    levels = np.linspace(-2, 2, 8)[:, None]
    values = levels + np.random.default_rng(0).normal(size=(600, 1, 8, 3))
    log = suite(values, dims=("study", "algorithm", "problem", "run"))
    result = log.evo.aggregate(scale="raw", resamples=300, by="algorithm")
    assert 0.93 <= ((result.low <= 0) & (result.high >= 0)).mean() <= 0.99
    fewer = log.isel(study=0, run=[0, 1]).evo.aggregate(scale="raw")
    assert fewer.low.isnull().all()
    assert "too few" in fewer.evo.describe()


def test_more_runs_on_an_easy_problem_earn_nothing_and_no_rival_moves_the_scale():
    errors = np.tile([[1e-6], [1e-3], [1.0]], (3, 1, 12))
    errors[0, 0, 4:] = errors[1, 2, 4:] = NAN
    errors[2] *= 1e9
    result = suite(errors).assign_coords(optimum=0.0).evo.aggregate()
    np.testing.assert_allclose(result.estimate, [0.5, 0.5, 0])
    assert result.beyond_bounds.values.tolist() == [0, 0, 1]


def test_a_problem_that_lacks_a_group_is_left_out_for_all():
    log = falling(0)
    holed = log.where((log.algorithm != 1) | (log.problem != 2))
    for call in (evostats.aggregate, evostats.profile, lambda x: x.evo.cec_score(2024)):
        found, expected = call(holed), call(log.drop_sel(problem=2))
        assert found.left_out.values.tolist() == [False, False, True, False]
        name = next(iter(found))
        np.testing.assert_allclose(found[name], expected[name])


def test_aocc_equals_iohinspector():
    inspector, polars = pytest.importorskip("iohinspector"), pytest.importorskip("polars")
    log = falling(1).isel(algorithm=0, problem=0)
    log["evaluations"] = log.evaluations - 9
    rows = {
        "data_id": np.repeat(np.arange(6), 12),
        "evaluations": np.tile(log.evaluations, 6),
        "raw_y": log.fitness.values.ravel(),
    }
    frame = polars.DataFrame(rows).with_columns(run=polars.col("data_id"))
    frame = inspector.metrics.transform_fval(frame, 1e-8, 1e2)
    expected = inspector.metrics.get_aocc(frame, 150, free_vars=["run"]).sort_values("run")
    np.testing.assert_allclose(log.evo.aocc(budget=150), expected["AOCC"])


def test_aocc_is_the_mean_score_over_every_evaluation():
    log = falling(2).roll(generation=3).assign_coords(evaluations=falling(2).evaluations)
    log = log.assign_coords(generation=np.arange(12)).evo.with_sense("min")
    best = np.minimum.accumulate(log.fitness.values, axis=-1).repeat(10, axis=-1)[..., :65]
    scores = (2 - np.log10(best.clip(1e-8, 1e2))) / 10
    np.testing.assert_allclose(log.evo.aocc(budget=75), scores.sum(axis=-1) / 75)


def test_profiles_equal_their_definitions():
    log = falling(3).assign_coords(dimension=("problem", [2, 4, 9, 9]))
    costs = log.evo.ert(1e-7).ert
    result = log.evo.profile(target=1e-7)
    within = costs / costs.min("algorithm") <= result.ratio * (1 + 1e-12)
    np.testing.assert_allclose(result.share, within.mean("problem"))
    start = log.fitness.isel(generation=0).max(["algorithm", "run"])
    times = log.evaluations.where(log.fitness <= 1e-3 * start, INF).min("generation")
    result = log.evo.profile(kind="data", budget=60)
    within = (times / (log.dimension + 1) <= result.ratio) & (times <= 60)
    np.testing.assert_allclose(result.share, within.mean(["problem", "run"]).T)
    result = suite([X.T], "max").evo.profile(kind="score", scale="raw")
    np.testing.assert_allclose(result.share[0], [(x <= X).mean() for x in result.level.values])


def test_the_cec_2022_score_of_its_reports_example():
    order = np.array(list("prqqrpqprqpr"))
    places = np.array([np.flatnonzero(order == name) for name in "pqr"])[:, None]
    # The first five are solved, in this order, and the further below 1e-8 the later.
    hit = np.arange(6) >= places[..., None]
    solved = places[..., None] < 5
    errors = np.where(solved, np.where(hit, 1e-9 / (1 + places[..., None]), 99), places[..., None])
    result = curves(errors, np.arange(1.0, 7)).evo.cec_score(2022)
    assert result.score.values.tolist() == [16, 18, 14]
    assert result["rank"].values.tolist() == [2, 1, 3]


@pytest.mark.parametrize("target", ["median", "mean"])
def test_the_cec_2024_score_of_its_reports_example(target):
    ranks = np.array([[12, 10, 8, 4], [11, 9, 6, 3], [7, 5, 2, 1]])[:, None, :, None]
    # The best six pass the target in the order of their ranks, and end in the opposite order.
    early = np.where(np.arange(6) >= 12 - ranks, ranks / 100, 50)
    log = curves(np.where(ranks > 6, early, 20 - ranks), np.arange(1.0, 7))
    assert log.evo.cec_score(2024, target=target).score.values.tolist() == [24, 19, 5]


def test_the_cec_2017_score_by_hand():
    errors = np.array([[[1, 3], [1e-9, 0]], [[0, 2], [4, 6]]])  # means 2 and 0; 1 and 5
    log = suite(errors).assign_coords(optimum=0.0, problem=["F1_D10", "F1_D100"])
    expected = [100, 50 * 0.2 / 2.1 + 50 * 0.6 / 0.9]
    np.testing.assert_allclose(log.evo.cec_score(2017).score, expected)
    apart = log.rename(problem="dimension").assign_coords(dimension=[10, 100])
    result = apart.expand_dims(problem=["F1"]).evo.cec_score(2017, by="algorithm")
    np.testing.assert_allclose(result.score, expected)


CALLS = {
    "success": lambda log, **options: log.evo.success(1e-6, **options),
    "aggregate": lambda log, **options: log.evo.aggregate(**options),
    "improvement": lambda log, **options: log.evo.aggregate(statistic="improvement", **options),
    "aocc": lambda log, **options: log.evo.aocc(**options).evo.mannwhitney(),
    "performance": lambda log, **options: log.evo.profile(target=1e-6, **options),
    "score": lambda log, **options: log.evo.profile(kind="score", **options),
    "cec": lambda log, **options: log.evo.cec_score(2022, **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_group_with_half_the_budget_is_refused(name):
    log = falling(4, (2, 3, 20, 12))
    log = log.where((log.algorithm == 0) | (log.generation < 6))
    with pytest.raises(UnequalCostError):
        CALLS[name](log)
    assert "60 evaluations" in CALLS[name](log, budget=60).evo.describe()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda log: log.drop_vars("optimum").evo.success(), "needs the 'optimum'"),
        (lambda log: log.evo.success([1, 2]), "one target"),
        (lambda log: log.evo.equivalence(0.6), "margin"),
        (lambda log: log.drop_vars("optimum").evo.aggregate(), 'scale="raw"'),
        (lambda log: log.evo.aggregate(bounds=(0, 1)), "bounds"),
        (lambda log: log.evo.aocc(budget=INF), "finite budget"),
        (lambda log: log.evo.profile(kind="data"), "number of variables"),
        (lambda log: log.where(log.run >= log.algorithm).evo.cec_score(2022), "more runs earn"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call(falling(0))


@pytest.mark.parametrize("name", [*(name for name in CALLS if name != "aocc"), "equivalence"])
def test_each_has_a_table_a_sentence_and_a_figure(name):
    log = study(problems=2)
    result = log.evo.equivalence(0.3) if name == "equivalence" else CALLS[name](log)
    for part in (result, result.sel(algorithm="GA")):
        assert isinstance(part, xr.Dataset)
        assert "GA" in part.evo.describe()
        assert "GA" in part.evo.table("latex")
        assert np.ravel(part.evo.plot(ax=matplotlib.figure.Figure()))[0].lines


@pytest.mark.parametrize("problems", [1, 7])
def test_robustness_finds_a_winner_that_needs_the_whole_budget(problems):
    steady, late = np.linspace(9, 5, 20), np.linspace(20, 1, 20)
    noise = np.random.default_rng(0).random((2, problems, 10, 1))
    log = curves(np.array([steady, late])[:, None, None] + noise, 10.0 * np.arange(1, 21))
    result = log.evo.robustness()
    result = result.squeeze("problem") if problems == 1 else result
    early = result.variation.str.contains("budget").values
    assert early.sum() == 3
    np.testing.assert_array_equal(result.first, np.transpose([early, ~early]))
    np.testing.assert_array_equal(result.beats_all, result.first)
    assert "1 ranks first, and is better than every rival: as stated" in result.evo.describe()
    assert "10% of the budget" in result.evo.table("markdown")
    assert result.evo.plot(ax=matplotlib.figure.Figure()).lines


def test_robustness_leaves_out_each_problem():
    values = np.random.default_rng(1).random((3, 5))
    result = suite(values, "max").evo.robustness()
    for problem in range(5):
        ranks = stats.rankdata(-np.delete(values, problem, axis=1), axis=0).mean(axis=1)
        np.testing.assert_allclose(result.mean_rank.sel(variation=f"without {problem}"), ranks)


@pytest.mark.parametrize(
    ("name", "variable"), [("friedman", "pvalue"), ("wilcoxon", "pvalue"), ("aggregate", "high")]
)
def test_a_split_equals_the_selections(name, variable):
    names = [f"F{function}_D{size}" for function in range(8) for size in (10, 30)]
    log, call = falling(5, (3, 16, 4, 6)).assign_coords(problem=names), getattr(evostats, name)
    result = call(log, split="dimension")
    for size in (10, 30):
        alone = call(log.sel(problem=[x for x in names if x.endswith(str(size))]))
        np.testing.assert_allclose(result[variable].sel(dimension=size), alone[variable])
    assert "dimension 30: " in result.evo.describe()
    assert "Left out" not in result.evo.table("markdown")
    assert len(result.evo.plot(ax=matplotlib.figure.Figure())) == 2
    with pytest.raises(UnequalCostError):
        call(log.where((log.algorithm == 0) | (log.generation < 1)), split="dimension")


def test_copies_of_one_run_get_no_interval_even_without_a_rival():
    log = falling(6, (1, 6, 1, 12)).isel(run=[0] * 8).assign_coords(run=np.arange(8))
    result = log.evo.aggregate()
    assert result.low.isnull().all()
    assert "copies" in result.evo.describe()


@pytest.mark.parametrize(
    "call",
    [
        lambda log: log.evo.aocc().values,
        lambda log: log.evo.profile(target=0.3).share.values,
        lambda log: log.evo.profile(kind="data", tolerance=0.3).share.values,
    ],
)
def test_records_of_improvements_do_for_what_goes_by_evaluations(call):
    values = np.sort(np.random.default_rng(0).random((2, 3, 6, 8)))[..., ::-1]
    log = suite(values, dims=("algorithm", "problem", "run", "generation")).to_dataset()
    clock = ("generation", 10.0 * np.arange(1, 9) ** 2)
    log = log.assign_coords(evaluations=clock, optimum=0.0, dimension=("problem", [2, 3, 4]))
    records = log.assign_coords(generation=log.generation.assign_attrs(counts="records"))
    np.testing.assert_array_equal(call(records), call(log))
