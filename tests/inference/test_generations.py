"""Generations of several runs are repeated measures."""

import numpy as np
import pytest
from scipy import stats

import evostats
from evostats.kernels.pairs import crossed_placements
from tests.inference.oracles import anova_type
from tests.logs import suite


def curves(values, sense="max"):
    return suite(values, sense, ("target", "run", "generation")[-np.ndim(values) :])


@pytest.mark.parametrize("shape", [(8, 4), (6, 25)])
def test_both_tests_equal_the_anova_type_statistic_on_the_populations_means(shape):
    values = np.random.default_rng(0).integers(0, 4, (*shape, 3)).cumsum(axis=1) % 7
    log = evostats.from_arrays(values, sense="max")
    expected = anova_type(stats.rankdata(values.mean(axis=2), axis=1))
    for result in (log.evo.kruskal(), log.evo.friedman(by="generation", over="run")):
        found = [result[name] for name in ("statistic", "df", "df_error", "pvalue")]
        np.testing.assert_allclose(found, expected)
        assert result.score == "mean"


def test_the_runs_of_one_named_algorithm_compare_their_generations():
    runs = evostats.simulators.sga(runs=6, generations=5, seed=0)
    assert evostats.combine({"GA": runs}).evo.kruskal().pvalue.item() == runs.evo.kruskal().pvalue


def test_two_generations_get_the_sign_test():
    log = curves([[0, 1]] * 6 + [[1, 0], [1, 1]])
    assert log.evo.kruskal().pvalue == pytest.approx(stats.binomtest(6, 7).pvalue)


@pytest.mark.parametrize("shape", [(4, 7), (7, 4)])
def test_crossed_placements_equal_brute_force(shape):
    values = np.random.default_rng(0).integers(0, 9, shape).astype(float)
    wins, ties = crossed_placements(values[None])
    beats = (np.sign(values[None, None] - values[:, :, None, None]) + 1) / 2
    np.testing.assert_array_equal(wins[0], beats.sum(axis=(1, 2)))
    np.testing.assert_array_equal(ties[0], (beats == 0.5).sum(axis=(2, 3)))


def munzel(x, y):
    """Munzel's (1999) statistic, from each run's placements among the other generation."""
    above, below = (x[:, None] > y).mean(axis=1), (y[:, None] > x).mean(axis=1)
    return (above.mean() - 0.5) / stats.sem(above - below)


def test_dunn_sees_a_gain_of_all_runs_that_level_off_at_different_heights():
    rng = np.random.default_rng(0)
    heights = rng.uniform(10, 20, (12, 1))
    values = np.minimum(np.arange(61) / 5, 1) * heights + rng.normal(0, 0.01, (12, 61))
    assert curves(values).evo.dunn().significant.sel(a=0, b=slice(5, None)).all()


@pytest.mark.parametrize("seed", range(4))
def test_dunn_approaches_the_larger_paired_t_of_joint_ranks_and_of_the_pair(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(400, 1)) + rng.normal(size=(400, 3)) + [0, 0.1, 0.2]
    ranks = stats.rankdata(values).reshape(values.shape)
    joint = stats.ttest_rel(ranks[:, 2], ranks[:, 0]).statistic
    expected = max(joint, munzel(values[:, 2], values[:, 0]), key=abs)
    assert curves(values).evo.dunn().statistic.sel(a=2, b=0) == pytest.approx(expected, rel=0.02)
    signed = stats.wilcoxon(values[:20, 2], values[:20, 0]).pvalue
    assert curves(values[:20]).evo.mannwhitney().pvalue.sel(a=2, b=0) == pytest.approx(signed)


@pytest.mark.parametrize("runs", [5, 30])
def test_random_walks_from_one_start_do_not_differ(runs):
    steps = np.random.default_rng(runs).normal(size=(1000, runs, 21)) * (np.arange(21) > 0)
    log = curves(steps.cumsum(axis=2))
    assert (log.evo.kruskal().pvalue <= 0.05).mean() < 0.07
    assert log.evo.dunn().significant.any(["a", "b"]).mean() < 0.07


def test_dunn_says_from_when_runs_are_ahead_and_when_gains_stop():
    noise = np.random.default_rng(0).normal(0, 0.01, (30, 12))
    log = curves(noise - np.clip(np.arange(12) - 2, 0, 4), "min")
    assert (
        log.evo.dunn()
        .evo.describe()
        .startswith(
            "The best fitness is better than in generation 0 from generation 3 on. "
            "A gain was detected up to generation 6 (since generation 5), and none from 6 to 11."
        )
    )
    assert "still detected" in log.isel(generation=slice(7)).evo.dunn().evo.describe()
    assert "is worse than" in log.evo.with_sense("max").evo.dunn().evo.describe()


def test_only_generations_that_all_runs_have_are_compared():
    values = np.random.default_rng(0).normal(size=(8, 9))
    values[:3, 6:] = np.nan
    result = curves(values).evo.kruskal()
    assert result.pvalue == pytest.approx(anova_type(stats.rankdata(values[:, :6], axis=1))[3])
    assert "at generations 0 to 5;" in result.evo.describe()
    assert "Only the generations that all runs have" in result.evo.describe()
    values[0, 1:] = np.nan
    with pytest.raises(ValueError, match="Fewer than two generations"):
        curves(values).evo.kruskal()


def test_a_best_so_far_says_that_it_can_only_gain():
    log = curves(np.random.default_rng(0).normal(size=(8, 9)))
    assert "blind search" in log.evo.best_so_far().evo.kruskal().evo.describe()
    assert "blind search" not in log.evo.kruskal().evo.describe()


@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_single_run_is_higher_or_lower_and_never_better(sense):
    values = np.arange(6)[:, None] + np.random.default_rng(0).normal(0, 0.3, (6, 20))
    log = evostats.from_arrays([values], sense=sense)
    assert "is higher than in generation 0" in log.evo.dunn().evo.describe()
    assert "best" not in log.evo.kruskal().evo.describe()


def test_many_stretches_of_generations_are_counted():
    ahead = np.arange(31) % 3 == 1
    values = np.random.default_rng(0).normal(0, 0.01, (40, 1)) + ahead
    assert "in 10 of the 28 generations compared from 1 to 28" in (
        curves(values).evo.dunn(control=0).evo.describe()
    )
