"""Findings that chi-squared overstates get their exact p-value."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from evostats.inference.small_samples import exact_friedman
from tests.logs import results, suite


@pytest.mark.parametrize("shape", [(7, 2), (4, 3), (3, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_exact_friedman_equals_a_full_enumeration(shape, seed):
    values = np.random.default_rng(seed).integers(0, 3, shape) + np.arange(shape[1])
    ranks = stats.rankdata(values, axis=1)
    every = np.array(list(itertools.product(*map(itertools.permutations, ranks))))
    squares = (every.sum(axis=1) ** 2).sum(axis=1)
    assert exact_friedman(ranks) == pytest.approx((squares >= squares[0]).mean())


def test_four_wins_in_four_problems_are_no_finding():
    result = suite([[0] * 4, [1] * 4]).evo.friedman()
    assert [result.pvalue, result.iman_davenport_pvalue] == pytest.approx([2 / 2**4] * 2)
    assert not result.pair_verdict.any()


def test_three_runs_against_three_are_no_finding():
    log = results([[1, 2, 3], [4, 5, 6]])
    assert (
        log.evo.kruskal().pvalue
        == log.evo.dunn().pvalue[0, 1]
        == pytest.approx(2 / math.comb(6, 3))
    )


def test_one_failure_in_the_smallest_group_is_as_likely_as_its_share_of_runs():
    log = results([[1, 0, 0], *[[0] * 12] * 3])
    assert stats.kruskal([1, 0, 0], *[[0] * 12] * 3).pvalue < 0.01
    assert log.evo.kruskal().pvalue == pytest.approx(3 / 39, abs=0.006)
    assert log.evo.dunn().pvalue[0, 1] == pytest.approx(3 / 39, abs=0.006)
