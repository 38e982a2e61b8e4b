"""What is one piece of evidence counts once: a function, a copied run, a published mean."""

import numpy as np
import pytest
from scipy import stats

import evostats
from tests.logs import results, suite


@pytest.fixture(scope="module")
def dimensions():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3, 12, 1, 1)) + rng.normal(size=(3, 12, 4, 5))
    log = suite(values.reshape(3, 48, 5))
    return log.assign_coords(function=("problem", np.arange(12).repeat(4))), values


def test_a_function_in_several_dimensions_is_one_block(dimensions):
    log, values = dimensions
    wins = (values[0][..., None] < values[1][..., None, :]).sum(axis=(2, 3)) - 12.5
    exactly = stats.PermutationMethod(n_resamples=np.inf)
    result = log.evo.wilcoxon()
    expected = stats.wilcoxon(wins.sum(axis=1), method=exactly).pvalue
    assert result.pvalue.sel(a=0, b=1) == pytest.approx(expected)
    assert result.problems.sel(a=0, b=1) == 12
    assert log.evo.wilcoxon(over="function").identical(result)
    assert log.evo.wilcoxon(over="problem").problems.sel(a=0, b=1) == 48
    ranks = stats.rankdata(np.moveaxis(values, 0, 2).reshape(12, 4, 15), axis=2)
    sums = ranks.reshape(12, 4, 3, 5).sum(axis=(1, 3))
    ranked = log.evo.friedman()
    assert ranked.statistic == pytest.approx(stats.friedmanchisquare(*sums.T).statistic)
    assert "over 12 functions" in ranked.evo.describe()


def test_bayes_takes_each_function_once(dimensions):
    log = dimensions[0].isel(problem=slice(0, None, 4))
    repeated = log.isel(problem=np.arange(12).repeat(4)).assign_coords(problem=range(48))
    once, four_times = (x.evo.bayes(0.06, draws=2000) for x in (log, repeated))
    np.testing.assert_allclose(four_times.p_better, once.p_better)
    assert len(four_times.evo.plot()) == 3


@pytest.mark.parametrize("pattern", ["f{}_D{}", "sphere{}-{}d", "F{} dim={}"])
def test_names_that_differ_only_in_dimension_are_one_function(dimensions, pattern):
    names = [pattern.format(f, d) for f in range(12) for d in (2, 3, 5, 10)]
    log = dimensions[0].drop_vars("function").assign_coords(problem=names)
    assert log.evo.friedman().n == 12
    with pytest.raises(ValueError, match=r'one function.*over="problem"'):
        log.isel(problem=slice(4)).evo.friedman()


def test_two_groups_of_copies_get_no_verdict():
    curve, noise = np.array([9.5, 4.2, 1.7]), np.random.default_rng(0).random((10, 1))
    log = results({"A": [curve] * 10, "B": [curve + 1] * 10, "C": curve + 2 + noise})
    pairs = log.evo.mannwhitney()
    assert pairs.pvalue.sel(a="A", b="B").isnull()
    assert pairs.significant.sel(a="A", b="C")
    assert "All runs of A and B are copies of one curve" in pairs.evo.describe()
    assert log.evo.compare().verdict.values.tolist() == ["", "", "-"]
    two = log.sel(algorithm=["A", "B"])
    assert two.evo.kruskal().evo.describe().startswith("There is no verdict.")
    assert "too small" not in two.evo.compare().evo.describe()
    for test in (two.evo.dunn(), two.evo.anytime(), two.evo.posthoc("nemenyi")):
        assert not test.significant.any()


def test_one_seed_for_the_repeats_on_each_instance_counts_once():
    curves = -np.random.default_rng(0).random((2, 5, 4)).cumsum(axis=2)
    once = results(list(curves)).assign_coords(instance=("run", np.arange(5)))
    repeated = once.isel(run=np.arange(5).repeat(6)).assign_coords(run=range(30))
    for test in ("mannwhitney", "compare", "kruskal", "anytime"):
        result, expected = (getattr(log.evo, test)() for log in (repeated, once))
        np.testing.assert_array_equal(result.n, 5)
        np.testing.assert_allclose(
            *(x.get("pvalue", x.get("pvalue_adjusted")) for x in (result, expected))
        )
        assert "as from a repeated seed: 50 runs" in result.evo.describe()


def test_runs_that_solve_a_discrete_problem_alike_are_no_copies():
    rng = np.random.default_rng(0)
    levels = np.minimum(12 + rng.integers(1, 3, (2, 50, 10, 6)).cumsum(axis=3), 18)
    scale = rng.uniform(0.2, 5, 5).repeat(2)[:, None]
    log = suite(levels * scale, "max", ("algorithm", "problem", "run", "generation"))
    assert (levels[:, :, ::2] == levels[:, :, 1::2]).all(axis=3).mean() > 0.05
    assert (log.evo.compare().n == 10).all()


def test_a_repeated_seed_on_a_discrete_problem_counts_once():
    runs = evostats.simulators.sga(runs=6, bits=60, fitness=lambda x: x.sum(axis=1), seed=0)
    log = evostats.combine({"A": runs.isel(run=[0, 0, 1, 2, 3, 4]).drop_vars("run"), "B": runs})
    result = log.evo.mannwhitney()
    assert result.n.values.tolist() == [5, 6]
    assert "repeated seed: 1 run of A." in result.evo.describe()


def test_copies_of_one_run_say_nothing_of_its_generations():
    runs = evostats.simulators.sga(runs=6, seed=0)
    twice = runs.isel(run=np.arange(6).repeat(2)).assign_coords(run=range(12))
    assert twice.evo.kruskal().pvalue == runs.evo.kruskal().pvalue
    assert twice.evo.friedman(by="generation", over="run").n == 6
    assert twice.evo.spearman_angle().rho_low == runs.evo.spearman_angle().rho_low
    with pytest.raises(ValueError, match="copies of one"):
        twice.isel(run=[0, 1]).evo.dunn()


def test_equal_means_tie_whatever_the_order_of_their_runs():
    runs = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1]])[:, None] * 2.0 ** np.arange(8)[:, None]
    assert suite(runs).evo.friedman(per_problem="mean").pvalue == 1


def test_ties_at_a_solved_or_discrete_result_are_no_copies():
    middle = np.arange(10)[:, None] * [0, 1, 0]
    for a, b in (([20, 2, 0] + middle, [20, 2, 1] + middle), ([0] * 10, [1] * 10)):
        assert results([a, b]).evo.compare().verdict[1] == "-"


def test_runs_do_not_beat_their_own_published_mean():
    runs = np.random.default_rng(0).lognormal(0, 2, (30, 51))
    values = np.stack([runs, np.full_like(runs, np.nan)])
    values[1, :, 0] = runs.mean(axis=1)
    log = suite(values)
    for test in (log.evo.wilcoxon, log.evo.friedman, lambda: log.evo.bayes(0.06)):
        with pytest.raises(evostats.UnsafeVerdictError, match='per_problem="mean"'):
            test()
    assert log.evo.wilcoxon(per_problem="mean").pvalue.sel(a=0, b=1) == 1
    values[1, :, 0] = runs.max(axis=1) + 1
    assert suite(values).evo.wilcoxon().significant.sel(a=0, b=1)


def test_logging_more_often_gains_no_lead():
    rng, logs = np.random.default_rng(0), {}
    for batch in (10, 100):
        best = rng.beta(1, batch, (300, 1000 // batch))
        clock = np.arange(batch, 1001, batch)
        logs[batch] = evostats.from_arrays(best, sense="min", evaluations=clock)
    log = evostats.combine(logs)
    assert log.evo.fixed_budget(190).evo.mannwhitney(budget=np.inf).significant.any()
    with pytest.raises(evostats.UnsafeVerdictError, match="such as budget=100"):
        log.evo.mannwhitney(budget=190)
    with pytest.raises(evostats.UnsafeVerdictError, match="is at 100 evaluations"):
        log.evo.fixed_budget(190).evo.mannwhitney()
    assert log.evo.anytime(permutations=199).budget.values.tolist() == [*range(100, 1001, 100)]
    assert not log.evo.anytime(permutations=199, budget=[150, 190, 290]).significant.any()


def test_the_normal_limit_agrees_with_permutations(monkeypatch):
    steps = np.random.default_rng(0).normal(size=(2, 300, 10)) + [[[0]], [[0.06]]]
    log = results(list(steps.cumsum(axis=2)))
    permuted = log.evo.anytime(score="best").pvalue_adjusted
    monkeypatch.setattr("evostats.inference.max_t._NORMAL_FROM", 300)
    np.testing.assert_allclose(log.evo.anytime(score="best").pvalue_adjusted, permuted, atol=0.025)
