"""Most runs reach the optimum, and the groups have unequal counts."""

import numpy as np
import pytest
from scipy import stats

from tests.logs import NAN, suite


@pytest.mark.parametrize(("few", "many", "failures"), [(10, 51, 2), (25, 100, 4), (60, 500, 9)])
def test_failures_against_successes_get_fishers_tail(few, many, failures):
    values = np.zeros((2, many))
    values[0, :failures], values[0, few:], values[1, 0] = 1, NAN, failures > 2
    failed = int(np.nansum(values))
    expected = 2 * stats.hypergeom.sf(failures - 1, few + many, failed, few)
    found = suite(values, dims=("algorithm", "run")).evo.mannwhitney().pvalue.sel(a=0, b=1)
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_distinct_failures_agree_with_all_permutations(seed):
    rng = np.random.default_rng(seed)
    few, many = np.append(rng.random(6), np.zeros(3)), np.append(rng.random(1), np.zeros(10))
    values = np.stack([np.append(few, [NAN, NAN]), many])
    method = stats.PermutationMethod(np.inf, batch=20_000)
    found = suite(values, dims=("algorithm", "run")).evo.mannwhitney().pvalue.sel(a=0, b=1)
    assert found == pytest.approx(stats.mannwhitneyu(few, many, method=method).pvalue)


def test_a_table_holds_its_level():
    trials, rng = 1000, np.random.default_rng(0)
    values = rng.random((trials, 2, 30, 51))
    values[values < 0.95] = 0
    values[:, 0, :, 10:] = NAN
    pvalues = suite(values, dims=("trial", "algorithm", "problem", "run")).evo.compare().pvalue
    marked = pvalues.min(["algorithm", "problem"]) * 30 <= 0.05
    assert marked.sum() <= stats.binom.ppf(0.999, trials, 0.05)
