import itertools

import baycomp
import numpy as np
import pytest
import scikit_posthocs
from scipy import stats

import evostats
from tests.logs import NAN, suite

seeded = pytest.mark.parametrize("seed", range(15))


def table(seed, problems=12):
    """Whole numbers, so that ties are ties in SciPy too."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 6), problems
    return (rng.normal(size=shape) * rng.choice([2, 500]) + rng.normal(size=(shape[0], 1))).round()


def test_demsars_table(published_logs):
    log = evostats.read(published_logs / "demsar-2006", sense="max")
    result = log.evo.friedman()
    np.testing.assert_allclose(result.mean_rank, [3.1429, 2, 2.9286, 1.9286], atol=5e-5)
    assert result.statistic == pytest.approx(10.952381, abs=1e-6)
    assert result.critical_difference == pytest.approx(1.253559, abs=1e-6)


@seeded
def test_friedman_equals_scipy(seed):
    values = table(seed)
    result, expected = suite(values).evo.friedman(), stats.friedmanchisquare(*values)
    np.testing.assert_allclose([result.statistic, result.pvalue], expected, rtol=1e-10)
    np.testing.assert_allclose(result.mean_rank, stats.rankdata(values, axis=0).mean(axis=1))
    k, n = values.shape
    f = (n - 1) * expected.statistic / (n * (k - 1) - expected.statistic)
    assert result.iman_davenport == pytest.approx(f, rel=1e-10)
    assert result.iman_davenport_pvalue == pytest.approx(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
    best_first = suite(values, "max").evo.friedman().mean_rank
    np.testing.assert_allclose(best_first, k + 1 - result.mean_rank)


def test_nemenyis_critical_difference_is_where_scikit_posthocs_reaches_alpha():
    values = np.random.default_rng(0).normal(size=(5, 30)) + np.arange(5)[:, None] / 2
    result = suite(values).evo.friedman()
    apart = (
        abs(np.subtract.outer(*[result.mean_rank.values] * 2)) > result.critical_difference.item()
    )
    assert (apart == (scikit_posthocs.posthoc_nemenyi_friedman(values.T) < 0.05)).all(axis=None)
    assert apart.any()


@seeded
def test_quade_and_aligned_ranks_follow_the_textbook(seed):
    x = table(seed).T
    n, k = x.shape
    scores = stats.rankdata(np.ptp(x, axis=1))[:, None] * (stats.rankdata(x, axis=1) - (k + 1) / 2)
    a, b = (scores**2).sum(), (scores.sum(axis=0) ** 2).sum() / n
    quade = suite(x.T).evo.friedman(method="quade")
    assert quade.statistic == pytest.approx((n - 1) * b / (a - b), rel=1e-10)
    assert quade.pvalue == pytest.approx(stats.f.sf(quade.statistic, k - 1, (k - 1) * (n - 1)))
    ranks = stats.rankdata(k * x - x.sum(axis=1, keepdims=True)).reshape(n, k)
    between = (ranks.sum(axis=0) ** 2).sum() - k * n**2 * (k * n + 1) ** 2 / 4
    expected = (k - 1) * between / ((ranks**2).sum() - (ranks.sum(axis=1) ** 2).sum() / k)
    assert suite(x.T).evo.friedman(method="aligned").statistic == pytest.approx(expected, rel=1e-10)


@seeded
@pytest.mark.parametrize("problems", [9, 70])
def test_wilcoxon_equals_scipy(seed, problems):
    values = table(seed, problems)
    result = suite(values).evo.wilcoxon()
    for a, b in [(0, 1), (2, 0)]:
        gaps = (values[a] - values[b])[values[a] != values[b]]
        method = stats.PermutationMethod(n_resamples=np.inf) if problems < 50 else "asymptotic"
        expected, cell = stats.wilcoxon(gaps, method=method), result.sel(a=a, b=b)
        np.testing.assert_allclose([cell.statistic, cell.pvalue], expected, rtol=1e-10)
        assert cell.wins == (gaps < 0).sum()


def test_with_runs_the_tests_take_ranks_and_a12():
    values = np.random.default_rng(2).lognormal(size=(3, 10, 7)) * [[[1]], [[1.5]], [[3]]]
    values[0, :, 5:] = NAN
    log = suite(values)
    ranks = stats.rankdata(values.swapaxes(0, 1).reshape(10, -1), axis=1, nan_policy="omit")
    mean_ranks = np.nanmean(ranks.reshape(10, 3, 7), axis=2).T
    assert log.evo.friedman().pvalue == pytest.approx(stats.friedmanchisquare(*mean_ranks).pvalue)
    u = stats.mannwhitneyu(values[0, :, :5], values[1], axis=1).statistic
    expected = stats.wilcoxon(2 * u - 35, method=stats.PermutationMethod(n_resamples=np.inf))
    assert log.evo.wilcoxon().pvalue.sel(a=0, b=1) == pytest.approx(expected.pvalue)
    medians = np.nanmedian(values, axis=2)
    textbook = log.evo.wilcoxon(per_problem="median").pvalue.sel(a=0, b=1)
    assert textbook == pytest.approx(stats.wilcoxon(medians[0], medians[1]).pvalue)


def test_problems_are_paired_by_label():
    values = table(3)
    parts = {a: suite(values).sel(algorithm=a, drop=True) for a in range(3)}
    parts[1] = parts[1].isel(problem=slice(None, None, -1))
    result = evostats.combine(parts).evo.wilcoxon()
    np.testing.assert_allclose(result.pvalue, suite(values[:3]).evo.wilcoxon().pvalue)


@pytest.mark.parametrize("seed", range(4))
def test_bayes_equals_baycomp_within_sampling_error(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 15))
    expected = baycomp.SignedRankTest(x, y, rope=0.3, nsamples=10_000, random_state=0).probs()
    cell = suite([x, y], "max").evo.bayes(0.3).sel(a=0, b=1)
    # Four standard errors of baycomp's 10,000 draws.
    np.testing.assert_allclose(
        [cell.p_better, cell.p_equivalent, cell.p_worse], expected, atol=0.02
    )


def test_the_diagram_gets_wilcoxons_verdicts():
    log = suite(table(0, 20) + np.arange(len(table(0)))[:, None] * 300)
    found, expected = log.evo.friedman().wilcoxon_significant, log.evo.wilcoxon().significant
    assert expected.any()
    for a, b in itertools.product(expected.a.values, repeat=2):
        assert found.sel(a=a, b=b) == expected.sel(a=a, b=b)


def test_few_runs_do_not_win_by_chance_where_most_runs_tie():
    trials, values = 1000, np.random.default_rng(0).random((1000, 2, 30, 30))
    values[values < 0.97] = 0
    values[:, 0, :, 5:] = NAN
    log = suite(values, dims=("trial", "algorithm", "problem", "run"))
    limit = stats.binom.ppf(0.999, trials, 0.05)
    assert (log.evo.friedman().pvalue <= 0.05).sum() <= limit
    assert log.evo.wilcoxon().significant.sel(a=0, b=1).sum() <= limit
    one = log.isel(trial=0)
    assert "cut to equal run counts" in one.evo.wilcoxon().evo.describe()


def test_runs_that_are_listed_best_first_are_cut_like_any_others():
    trials, values = 1000, np.random.default_rng(1).random((1000, 2, 30, 30))
    values = (values > 0.9).astype(float)
    values[:, 0, :, 5:] = NAN
    dims = ("trial", "algorithm", "problem", "run")
    as_run, best_first = suite(values, dims=dims), suite(np.sort(values), dims=dims)
    for test in (evostats.friedman, evostats.wilcoxon):
        pvalues = test(best_first).pvalue
        np.testing.assert_array_equal(pvalues, test(as_run).pvalue)
        found = (pvalues <= 0.05).values.reshape(trials, -1).any(axis=1)
        assert found.sum() <= stats.binom.ppf(0.999, trials, 0.05)


def test_clear_wins_and_clear_losses_do_not_add_up_to_equivalence():
    values = np.random.default_rng(0).random((2, 12, 10))
    values[0, :6] += 1
    values[1, 6:] += 1
    result = suite(values).evo.bayes(0.06).sel(a=0, b=1)
    assert result.p_equivalent < 0.01
    assert result.p_better == pytest.approx(0.5, abs=0.02)
    assert "Bayesian sign test" in result.evo.describe()


@pytest.mark.parametrize("seed", range(3))
def test_bayes_on_runs_is_baycomps_sign_test_on_a12(seed):
    values = np.random.default_rng(seed).random((2, 15, 12))
    a12 = stats.mannwhitneyu(values[1], values[0], axis=1).statistic / 144
    expected = baycomp.SignTest.probs(a12, np.full(15, 0.5), 0.06, prior=0.5, random_state=seed)
    result = suite(values).evo.bayes(0.06).sel(a=0, b=1)
    found = [result.p_better, result.p_equivalent, result.p_worse]
    np.testing.assert_allclose(found, expected, atol=0.015)


def test_friedman_offers_no_selection_that_leaves_one_group():
    values = np.random.default_rng(0).normal(size=(2, 5, 6, 4))
    values[0, 3:], values[1, 1:3] = np.nan, np.nan
    log = suite(values, dims=("stage", "algorithm", "problem", "run"))
    with pytest.raises(ValueError, match="Select one level of 'stage'"):
        log.evo.friedman()
    with pytest.raises(ValueError, match="Leave out 3, 4"):
        log.sel(stage=0).evo.friedman()
