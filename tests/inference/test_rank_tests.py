import itertools

import numpy as np
import pytest
import scikit_posthocs
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors
from statsmodels.stats.multitest import multipletests

import evostats
from evostats.inference.adjust import adjusted
from evostats.inference.normal_range import range_pvalue, range_quantile
from tests.logs import INF, NAN, awkward_groups, results, suite

seeded = pytest.mark.parametrize("seed", range(25))


def assert_close(value, expected):
    np.testing.assert_allclose(value, expected, rtol=1e-10, atol=1e-14)


def finite(groups):
    """scikit-posthocs drops infinities, so it gets numbers that rank as they do."""
    return [np.clip(group, -1e9, 1e9) for group in groups]


@seeded
def test_kruskal_equals_scipy(seed):
    groups, known = awkward_groups(seed)
    result, expected = results(groups).evo.kruskal(), stats.kruskal(*known)
    assert_close([result.statistic, result.pvalue], expected)
    assert result.n.values.tolist() == list(map(len, known))
    ranks = np.split(stats.rankdata(np.concatenate(known)), np.cumsum(result.n.values)[:-1])
    assert_close(result.mean_rank, [part.mean() for part in ranks])
    assert_close(result.effect_size, expected.statistic / (result.n.sum() - 1))


@seeded
@pytest.mark.parametrize("adjust", ["bonferroni", "holm", None])
def test_dunn_equals_scikit_posthocs(seed, adjust):
    groups, known = awkward_groups(seed)
    result = results(groups).evo.dunn(adjust=adjust)
    assert_close(
        result.pvalue_adjusted, scikit_posthocs.posthoc_dunn(finite(known), p_adjust=adjust)
    )
    assert_close(result.mean_rank_difference, np.subtract.outer(*[result.mean_rank.values] * 2))


@seeded
def test_mannwhitney_equals_scipy(seed):
    groups, known = awkward_groups(seed, least=9)
    result = results(groups).evo.mannwhitney()
    for a, b in itertools.permutations(range(len(known)), 2):
        cell = result.sel(a=a, b=b)
        assert_close([cell.statistic, cell.pvalue], stats.mannwhitneyu(known[a], known[b]))
        x, y = known[a][:, None], known[b]
        assert_close(cell.a12, (x < y).mean() + (x == y).mean() / 2)
        assert 0 <= cell.a12_low <= cell.a12 + 1e-12 <= cell.a12_high + 2e-12
    assert_close(
        result.pvalue_adjusted, scikit_posthocs.posthoc_mannwhitney(finite(known), p_adjust="holm")
    )


@seeded
def test_small_samples_are_exact_with_and_without_ties(seed):
    groups, known = awkward_groups(seed, least=2, most=5)
    every = stats.PermutationMethod(n_resamples=np.inf)
    expected = stats.mannwhitneyu(*finite(known[:2]), method=every).pvalue
    log = results(groups[:2])
    assert_close(log.evo.mannwhitney().pvalue.sel(a=0, b=1), expected)
    approximate = stats.mannwhitneyu(*known[:2], method="asymptotic").pvalue
    assert_close(log.evo.mannwhitney(method="asymptotic").pvalue.sel(a=0, b=1), approximate)


def test_many_slices_go_through_blocks_and_threads():
    values = np.random.default_rng(0).normal(size=(3, 4000, 12)).round(1)
    result = suite(values).evo.kruskal()
    assert_close(result.pvalue, stats.kruskal(*values, axis=1).pvalue)
    pairs = suite(values).evo.mannwhitney().sel(a=2, b=0)
    assert_close(pairs.pvalue, stats.mannwhitneyu(values[2], values[0], axis=1).pvalue)


def test_values_that_differ_in_their_last_bit_are_ranked_apart():
    steps = np.random.default_rng(0).permutation(40).reshape(2, 20)
    groups = list(1 + steps * np.finfo(float).eps)
    assert_close(results(groups).evo.kruskal().statistic, stats.kruskal(*steps).statistic)
    assert results([[0.0, 0.0], [-0.0, -0.0]]).evo.kruskal().pvalue == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "method", ["conover", "nemenyi", "dscf", "vanwaerden", "ttest", "tukey", "scheffe", "tamhane"]
)
def test_posthoc_equals_scikit_posthocs(seed, method):
    known = [group[np.isfinite(group)] for group in awkward_groups(seed, least=5)[1]]
    options = {"p_adjust": "holm"} if method in ("conover", "vanwaerden", "ttest") else {}
    expected = getattr(scikit_posthocs, f"posthoc_{method}")(known, **options)
    result = results([[*group, NAN] for group in known]).evo.posthoc(method)
    np.testing.assert_allclose(result.pvalue_adjusted, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("method", ["conover", "nemenyi", "dscf", "vanwaerden"])
def test_posthoc_on_ranks_counts_only_the_groups_that_each_slice_has(method):
    values = np.random.default_rng(0).normal(size=(4, 6, 9)).round(1) + np.arange(4)[:, None, None]
    values[1, ::2], values[3, 1::3, 1:] = NAN, NAN
    result = suite(values).evo.posthoc(method).pvalue.values
    for found, groups in zip(result, values.swapaxes(0, 1), strict=True):
        present = ~np.isnan(groups).all(axis=1)
        known = [group[~np.isnan(group)] for group in groups[present]]
        expected = getattr(scikit_posthocs, f"posthoc_{method}")(known)
        np.testing.assert_allclose(found[present][:, present], expected, rtol=1e-9, atol=1e-12)
        assert np.isnan(found[~present]).all()


@pytest.mark.parametrize("groups", [2, 3, 10, 200])
def test_the_range_of_normal_values_equals_scipys(groups):
    gaps = np.array([0, 0.01, 0.5, 2, 4, 6, 9])
    expected = stats.studentized_range.sf(gaps, groups, INF)  # 1 - cdf, so its error is absolute
    np.testing.assert_allclose(range_pvalue(gaps, np.array(groups)), expected, 1e-10, 1e-12)
    assert_close(range_quantile(groups, 0.05), stats.studentized_range.isf(0.05, groups, INF))


def test_the_range_of_two_is_their_distance_far_into_the_tail():
    gaps = np.array([0.1, 3, 10, 30])
    expected = 2 * stats.norm.sf(gaps / np.sqrt(2))
    np.testing.assert_allclose(range_pvalue(gaps, np.array(2)), expected, rtol=1e-10)


@seeded
def test_normality_equals_scipy_and_statsmodels(seed):
    known = [group[np.isfinite(group)] for group in awkward_groups(seed, least=6, most=120)[1]]
    result = results(known).evo.normality()
    for i, group in enumerate(known):
        cell = result.sel(algorithm=i)
        np.testing.assert_allclose([cell.statistic, cell.pvalue], stats.shapiro(group), rtol=1e-6)
        assert_close([cell.lilliefors, cell.lilliefors_pvalue], lilliefors(group))


@seeded
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("holm", "holm"),
        ("bonferroni", "bonferroni"),
        ("hochberg", "simes-hochberg"),
        ("benjamini-hochberg", "fdr_bh"),
    ],
)
def test_adjustments_equal_statsmodels_and_nan_leaves_the_family(seed, ours, theirs):
    rng = np.random.default_rng(seed)
    p = np.append((rng.random(rng.integers(1, 12)) ** 3).round(3), [NAN, NAN])
    p = rng.permutation(p)
    found = adjusted(p[None], ours)[0]
    assert np.isnan(found).tolist() == np.isnan(p).tolist()
    assert_close(found[p == p], multipletests(p[p == p], method=theirs)[1])


def test_finner_and_shaffer_follow_their_formulas():
    p = np.array([[0.04, 0.001, 0.3, 0.01, 0.02, 0.012]])
    order = p[0].argsort()
    finner = np.maximum.accumulate(1 - (1 - p[0, order]) ** (6 / np.arange(1, 7)))
    assert_close(adjusted(p, "finner")[0, order], finner)
    # Of 4 groups, 6, 3, 2, 1 or 0 pairs can be equal at once (Shaffer, 1986, Table 2).
    shaffer = np.maximum.accumulate(p[0, order] * [6, 3, 3, 3, 2, 1])
    assert_close(adjusted(p, "shaffer", np.array([4]))[0, order], shaffer)


@pytest.mark.parametrize("test", ["dunn", "mannwhitney"])
def test_a_control_makes_a_smaller_family(test):
    log = results(awkward_groups(7, least=9)[0])
    result = getattr(log.evo, test)(control=1, adjust="bonferroni")
    others = result.drop_sel(a=1)
    assert_close(
        others.pvalue_adjusted.sel(b=1), np.minimum(others.pvalue.sel(b=1) * len(others.a), 1)
    )
    assert others.pvalue.drop_sel(b=1).isnull().all()


@pytest.mark.parametrize("test", ["dunn", "mannwhitney"])
def test_an_empty_group_spoils_no_other_pair(test):
    groups = {"A": [1, 2, 3, 4, 9], "B": [5, 6, 7, 8, INF], "C": [0, 3, 3, 1, 2]}
    whole = getattr(results(groups).evo, test)()
    result = getattr(results(groups | {"D": [NAN, NAN]}).evo, test)()
    assert_close(result.pvalue_adjusted.sel(a=[*groups], b=[*groups]), whole.pvalue_adjusted)
    assert result.pvalue.sel(a="D").isnull().all()
    assert not result.significant.sel(a="D").any()


def test_compare_is_holm_over_the_whole_table():
    values = (
        np.random.default_rng(1).normal(size=(3, 5, 20)) + np.array([0, -1, 0.8])[:, None, None]
    )
    result = suite(values, "min").evo.compare(method="mannwhitney").transpose("algorithm", ...)
    raw = stats.mannwhitneyu(values[1:], values[:1], axis=2).pvalue
    holm = multipletests(raw.ravel(), method="holm")[1].reshape(2, 5)
    assert_close(result.pvalue_adjusted[1:], holm)
    assert_close(result["median"], np.median(values, axis=2))
    expected = np.where(holm <= 0.05, [["+"], ["-"]], "=")
    assert result.verdict[1:].values.tolist() == expected.tolist()
    assert result.better.values.tolist() == [0, (holm[0] <= 0.05).sum(), 0]
    assert {*expected.ravel()} == {"+", "-", "="}
    per_row = suite(values).evo.compare(family="problem", method="mannwhitney")
    assert_close(
        per_row.pvalue_adjusted.sel(problem=0)[1:], multipletests(raw[:, 0], method="holm")[1]
    )


@pytest.mark.parametrize("a12", [0.64, 0.71, 0.8, 0.29])
def test_runs_needed_delivers_its_power(a12):
    n, trials = evostats.runs_needed(a12), 4000
    x, y = np.random.default_rng(0).normal(size=(2, trials, n))
    power = (stats.mannwhitneyu(x + 2**0.5 * stats.norm.ppf(a12), y, axis=1).pvalue <= 0.05).mean()
    assert 0.8 - 3 * (0.16 / trials) ** 0.5 <= power <= 0.9
