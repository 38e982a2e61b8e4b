"""anytime and spearman_angle, which look at whole runs, and effects."""

import itertools

import numpy as np
import pytest
import statsmodels.formula.api as formulas
import xarray as xr
from scipy import stats
from statsmodels.stats.anova import anova_lm

import evostats
from tests.inference.oracles import c_squared
from tests.logs import results, suite

CURVES = ("algorithm", "run", "generation")


@pytest.mark.parametrize("seed", range(5))
def test_anytime_equals_a_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    values = (
        rng.normal(size=(11, 8)).cumsum(axis=1) + np.outer(np.arange(11) < 5, range(8))
    ).round()
    ranks = stats.rankdata(values, axis=0) - 6
    spread = np.sqrt(5 * 6 / 110 * (ranks**2).sum(axis=0))
    z = (
        np.array([ranks[list(c)].sum(axis=0) for c in itertools.combinations(range(11), 5)])
        / spread
    )
    evidence = np.minimum(abs(z[0]), np.sqrt([c_squared(x[:5], x[5:]) for x in values.T]))
    expected = (abs(z).max(axis=1)[:, None] >= evidence - 1e-9).mean(axis=0)
    cell = results([values[:5], values[5:]]).evo.anytime(score="best").sel(a=0, b=1)
    np.testing.assert_allclose(cell.statistic, z[0], atol=1e-12)
    np.testing.assert_allclose(cell.pvalue_adjusted, expected, rtol=1e-10)


def test_anytime_says_when_a_lead_appears_and_whether_it_lasts():
    noise = np.random.default_rng(0).random((12, 1))
    a, b = noise + [90, 50, 40, 39, 38, 37], noise + [90, 80, 70, 39, 20, 10]
    result = results({"early": a, "late": b}).evo.anytime()
    early, late = result.sel(a="early", b="late"), result.sel(a="late", b="early")
    assert early.significant.values.tolist() == [False, True, True, False, True, True]
    assert [early.lead_from, early.lasts_from, late.lead_from, late.lasts_from] == [1, np.inf, 4, 4]
    text = result.evo.describe()
    assert "early is better than late in generations 1 to 2." in text
    assert "late is better than early in generations 4 to 5, where the comparison ends." in text
    assert result.evo.table().iloc[0].tolist()[1:] == [1, np.inf, 4, 4]


def test_anytime_goes_by_evaluations_where_generations_differ_in_cost():
    curve = 100.0 - np.arange(1, 21) + np.random.default_rng(0).random((15, 1))
    cheap = evostats.from_arrays(curve, sense="min", evaluations=10 * np.arange(1, 21))
    dear = evostats.from_arrays(curve[:, 1::2], sense="min", evaluations=20 * np.arange(1, 11))
    result = evostats.combine({"cheap": cheap, "dear": dear}).evo.anytime()
    assert "budget" in result.dims
    assert not result.significant.sel(budget=np.arange(20, 201, 20)).any()


def test_resampling_repeats_by_default_and_follows_its_seed():
    log = suite(np.random.default_rng(0).normal(size=(2, 15, 9)), dims=CURVES)
    xr.testing.assert_identical(log.evo.anytime(), log.evo.anytime())
    assert not log.evo.anytime().pvalue_adjusted.equals(log.evo.anytime(seed=1).pvalue_adjusted)


@pytest.mark.parametrize("seed", range(5))
def test_the_spearman_angle_equals_scipys_parts(seed):
    rng = np.random.default_rng(seed)
    genome = rng.normal(size=(2, 6, 15, 8, 3)) * rng.uniform(1, 3, (2, 6, 15, 1, 1))
    fitness = (genome**2).sum(axis=-1) + rng.normal(0, 30, (2, 6, 15, 1))
    dims = (*CURVES, "individual")
    result = evostats.from_arrays(fitness, genome, sense="min", dims=dims).evo.spearman_angle()
    inertia = genome.var(axis=3).sum(axis=-1)
    rho = np.array(
        [
            [stats.spearmanr(inertia[a, r], fitness[a, r].mean(axis=1))[0] for r in range(6)]
            for a in (0, 1)
        ]
    )
    theta, cell = np.degrees(np.arctan(rho)), result.sel(a=0, b=1)
    np.testing.assert_allclose(result.rho, rho.mean(axis=1), rtol=1e-10)
    assert cell.angle == pytest.approx(abs(theta[0].mean() - theta[1].mean()), rel=1e-10)
    interval = stats.ttest_ind(*theta, equal_var=False).confidence_interval(0.9)
    np.testing.assert_allclose([cell.low, cell.high], interval, rtol=1e-9)
    drawn = result.diversity_rank.sel(algorithm=1)[:15]
    np.testing.assert_allclose(drawn, (stats.rankdata(inertia[1, 0]) - 0.5) / 15)


def test_two_converging_algorithms_are_saturated_not_similar():
    log = evostats.datasets.load("metaphors").sel(problem="griewank", algorithm=["FA", "PSO"])
    result = log.evo.spearman_angle()
    cell = result.sel(a="FA", b="PSO")
    assert [cell.similar, cell.saturated, cell.conclusive] == [True, True, False]
    assert "cannot tell FA and PSO apart" in result.evo.describe()


@pytest.mark.parametrize("seed", range(5))
def test_effects_of_a_balanced_design_have_anovas_f(seed):
    values = np.random.default_rng(seed).lognormal(size=(3, 2, 6)) * [[[1]], [[2]], [[3]]]
    log = suite(values, dims=("size", "rate", "run"))
    scores = stats.norm.ppf((stats.rankdata(values) - 0.5) / values.size)
    for scale, y in (("normal scores", scores), ("log", np.log(values)), ("linear", values)):
        frame = log.to_dataframe().reset_index().assign(y=y.ravel())
        expected = anova_lm(formulas.ols("y ~ C(size) * C(rate)", frame).fit())
        result = log.evo.effects(scale=scale)
        np.testing.assert_allclose(result.statistic, expected["F"][:3], rtol=1e-9)
        shares = expected["sum_sq"] / expected["sum_sq"].sum()
        np.testing.assert_allclose(result.effect_size, shares[:3], rtol=1e-9)


def test_effects_of_two_groups_is_welchs_test():
    rng = np.random.default_rng(0)
    groups = [rng.normal(0, 1, 8), rng.normal(1, 4, 19)]
    result = results(groups).evo.effects(scale="linear")
    assert result.pvalue.item() == pytest.approx(stats.ttest_ind(*groups, equal_var=False).pvalue)


def recorded(*runs):
    """Record each ``(labels, costs, curve)`` ten times, with a little noise."""
    recorder, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for (labels, costs_of, curve), seed in itertools.product(runs, range(10)):
        with recorder.run(seed=seed, **labels) as run:
            for cost in costs_of(seed):
                run.record([curve(cost) * rng.uniform(1, 1.1)], evaluations=cost)
    return recorder.to_dataset()


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("stated", [{}, {"max_evaluations": 200}])
def test_a_group_that_stopped_by_itself_is_overtaken(step, stated):
    log = recorded(
        ({"algorithm": "local", **stated}, lambda s: range(1, 21 + 4 * s), lambda e: 5 + 20 / e),
        ({"algorithm": "global", **stated}, lambda s: range(step, 201, step), lambda e: 500 / e),
    )
    result = log.evo.anytime(permutations=999)
    assert 85 < result.lasts_from.sel(a="global", b="local") < 110
    assert result.lasts_from.sel(a="local", b="global") == np.inf


@pytest.mark.parametrize("step", [1, 2])
def test_a_problem_is_compared_no_further_than_its_own_runs(step):
    log = recorded(
        *(
            (
                {"algorithm": name, "problem": length, "optimum": 0, "max_evaluations": length},
                lambda _, own=own, length=length: range(own, length + 1, own),
                lambda cost, level=level: level + 10.0**-cost,
            )
            for name, own, level in (("A", 1, 1e-12), ("B", step, 1e-10))
            for length in (20, 100)
        )
    )
    result = log.evo.anytime(permutations=999).sel(problem=20)
    end = {1: "to 19, where", 2: "to 20 evaluations, where"}[step]
    assert end in result.evo.describe()


def test_rivals_that_overshoot_are_compared_as_far_as_the_budget():
    lengths = {"A": (50, 1), "B": (70, 5), "C": (10, 3), "D": (50, 0)}
    log = recorded(
        *(
            (
                {"algorithm": name, "max_evaluations": 50},
                lambda seed, own=own: range(1, 1 + own[0] + own[1] * seed),
                lambda cost, level=level: level + 1 / cost,
            )
            for level, (name, own) in enumerate(lengths.items(), 1)
        )
    )
    tested = log.evo.anytime(permutations=999).pvalue_adjusted.sel(a="A", b=["C", "D"]).notnull()
    assert tested.sum("generation").values.tolist() == [50, 50]
