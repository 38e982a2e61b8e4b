"""Nobody is better for being more widely spread."""

import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evostats.inference.superiority import overlap_of
from tests.inference.oracles import a12_and_variance, c_squared, verdict_pvalue
from tests.logs import awkward_groups, results, suite

# Six of the ten wide runs beat all narrow ones, and one more beats most.
WIDE, NARROW = [-9, -8, -7, -6, -5, -4, -3, 0.2, 8, 9], np.linspace(0, 1, 50)


@pytest.mark.parametrize("seed", range(10))
def test_the_variance_equals_its_u_statistic(seed):
    x, y = (np.nan_to_num(group, posinf=99, neginf=-99) for group in awkward_groups(seed)[1][:2])
    overlap = overlap_of(results([x, y]).fitness.values.reshape(1, 2, -1), 0, 1)
    np.testing.assert_allclose(
        [*overlap.larger, *overlap.variance], a12_and_variance(x, y), atol=1e-12
    )


def test_the_variance_is_unbiased_with_ties():
    values = np.array(list(itertools.product([0.0, 1, 2], repeat=6))).reshape(-1, 2, 3)
    overlap = overlap_of(values + [[0], [1]], 0, 1)
    assert overlap.variance.mean() == pytest.approx(overlap.larger.var())


def test_a_verdict_takes_the_larger_p_value_and_mann_whitney_keeps_its_own():
    result = results({"wide": WIDE, "narrow": NARROW}).evo.mannwhitney()
    cell = result.sel(a="wide", b="narrow")
    assert cell.pvalue == pytest.approx(stats.mannwhitneyu(WIDE, NARROW).pvalue)
    assert cell.verdict_pvalue == pytest.approx(stats.chi2.sf(c_squared(WIDE, NARROW), 1))
    assert cell.significant
    assert cell.a12_low < 0.5
    claim = f"puts wide ahead of narrow (p = {cell.pvalue.item():.3g}, A12 = 0.78)"
    assert claim in result.evo.describe()
    assert claim in results({"narrow": NARROW, "wide": WIDE}).evo.mannwhitney().evo.describe()
    assert result.evo.table()["verdict"].tolist() == ["(+)"]


def test_no_call_or_figure_calls_the_wider_group_better(tmp_path):
    log = results({"narrow": NARROW, "wide": WIDE})
    table = log.evo.compare()
    assert table.verdict.values.tolist() == ["", "="]
    assert table.textbook_verdict.values.tolist() == ["", "+"]
    assert "(+)" in table.evo.table("markdown")
    assert log.evo.compare(method="mannwhitney").verdict.values.tolist() == ["", "+"]
    assert log.evo.dunn().significant.any()
    assert "is better" not in log.evo.dunn().evo.describe().partition("(lower")[0]
    assert [text.get_text() for text in log.evo.plot.box().texts] == ["a", "a"]
    assert "is shown to be better" in log.evo.report(tmp_path / "r.html").read_text("utf-8")


def test_compare_is_holm_on_the_larger_p_values():
    values = np.random.default_rng(1).normal(size=(2, 6, 20)) * [[[1]], [[5]]] + [[[0]], [[3]]]
    expected = [verdict_pvalue(x, y) for x, y in zip(*values, strict=True)]
    result = suite(values).evo.compare().sel(algorithm=1)
    np.testing.assert_allclose(result.pvalue, expected)
    np.testing.assert_allclose(result.pvalue_adjusted, multipletests(expected, method="holm")[1])


@pytest.mark.parametrize(("n", "m", "digits"), [(3, 3, 9), (5, 8, 9), (10, 50, 9), (30, 30, 0)])
def test_the_interval_leaves_out_a_half_exactly_where_there_is_a_verdict(n, m, digits):
    values = np.random.default_rng(n).normal(size=(2, 500, m)) * [[[3]], [[1]]] + [[[1]], [[0]]]
    values[0, :, n:] = np.nan
    cell = suite(values.round(digits)).evo.mannwhitney().sel(a=0, b=1)
    apart = (cell.a12_low > 0.5) | (cell.a12_high < 0.5)
    np.testing.assert_array_equal(apart, cell.verdict_pvalue <= 0.05)


def test_tables_hold_their_level_where_the_textbook_does_not():
    values = np.random.default_rng(0).normal(size=(2, 1000, 24, 30))
    values[0] *= 20
    result = suite(values, dims=("algorithm", "target", "problem", "run")).evo.compare()
    marked = result[["verdict", "textbook_verdict"]].isin(["+", "-"]).any(["algorithm", "problem"])
    assert marked.verdict.mean() < 0.065 < 0.15 < marked.textbook_verdict.mean()


def test_a_design_that_cannot_hold_its_level_says_how_many_runs_would():
    values = np.random.default_rng(0).normal(size=(2, 72, 12))
    assert "12 runs in each group would do" in suite(values[..., :10]).evo.compare().evo.describe()
    assert "would do" not in suite(values).evo.compare().evo.describe()


def test_a_bold_median_never_contradicts_a_mark():
    a = np.r_[np.linspace(1, 1.1, 102), np.linspace(5, 6, 98)]
    b = np.r_[np.linspace(0, 0.1, 98), np.linspace(2, 3, 102)]
    result = results({"A": a, "B": b}).evo.compare()
    assert result.verdict.sel(algorithm="B") == "+"
    assert np.median(a) < np.median(b)
    assert "**" not in result.evo.table("markdown")
