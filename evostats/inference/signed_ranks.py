"""Wilcoxon's signed-rank test on rows of differences."""

from typing import NamedTuple

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import ranks_within_rounding, ratio, two_sided_normal
from evostats.kernels.blocks import Array

_EXACT_UP_TO = 50


class SignedRanks(NamedTuple):
    """The rank sums and the counts of the positive and of the negative differences."""

    plus: Array
    minus: Array
    wins: Array
    losses: Array
    pvalue: Array


def signed_rank_test(gains: Array, error: Array) -> SignedRanks:
    """Test each row. NaN and zeros drop out, and sizes within their rounding ``error`` tie."""
    ranks, zero = ranks_within_rounding(np.abs(gains), error)
    ranks = np.where(zero, np.nan, ranks - zero.sum(axis=1, keepdims=True))
    counted = np.nan_to_num(ranks)
    won, lost = (gains > 0) & ~zero, (gains < 0) & ~zero
    plus, minus = (counted * won).sum(axis=1), (counted * lost).sum(axis=1)
    pvalue = two_sided_normal(ratio(plus - minus, np.sqrt((counted**2).sum(axis=1))))
    exact = (won | lost).sum(axis=1) <= _EXACT_UP_TO
    smaller = np.minimum(plus, minus)[exact]
    pvalue[exact] = kernels.exact.signed_rank_pvalues(np.sort(ranks[exact]), smaller)
    return SignedRanks(plus, minus, won.sum(axis=1), lost.sum(axis=1), pvalue)
