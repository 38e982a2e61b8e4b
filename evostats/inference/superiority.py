"""Whether A12 differs from a half, whatever the groups' spreads: the C² test, and its interval.

Mann and Whitney's null is that two distributions are equal, so their test also rejects where only
the spreads differ. C² is from Schüürhuis, Konietschke and Brunner (2025), equations 5 and 17.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import nan_where, two_sided_normal
from evostats.kernels.blocks import Array

C_SQUARED_CITATION = (
    "Schüürhuis, S., Konietschke, F. and Brunner, E. (2025). A new approach to the nonparametric "
    "Behrens-Fisher problem with compatible confidence intervals. Biometrical Journal 67, e70096."
)


class Overlap(NamedTuple):
    """How the values of group a lie among those of group b; NaN where either is empty.

    ``larger`` is the chance that a value of a exceeds one of b, ties counting half. ``variance`` is
    the unbiased estimate of its variance: 0 for groups that lie apart, NaN for a single value.
    """

    n_a: Array
    n_b: Array
    u: Array
    ties: Array
    larger: Array
    variance: Array

    def null_variance(self) -> Array:
        """Return the variance of U if both groups have one distribution."""
        total = self.n_a + self.n_b
        untied = total + 1 - self.ties / (total * (total - 1))
        return np.asarray(np.maximum(self.n_a * self.n_b * untied / 12, 0))

    def c_squared_pvalue(self) -> Array:
        """Return the p-value of C²; 0 where it has none, so that the other test decides."""
        return two_sided_normal(root_of_c_squared(self.larger, self.variance))

    def relative_variance(self) -> Array:
        """Return the variance of ``larger`` over that of one coin flip with this chance.

        It is at least Hanley and McNeil's, which does not vanish as the groups part.
        """
        share, sizes = self.larger, self.n_a + self.n_b
        growth = (sizes / 2 - 1) * ((1 - share) / (2 - share) + share / (1 + share))
        observed = self.variance / np.maximum(share * (1 - share), 1e-300)
        return np.asarray(np.fmax(observed, (1 + growth) / (self.n_a * self.n_b)))


def overlap_of(values: Array, a: Array | int, b: Array | int) -> Overlap:
    """Compare the groups ``a`` with the groups ``b`` of ``(row, group, member)``."""
    placed = kernels.pairs.placements(values)
    n = np.where(placed.n > 0, placed.n, np.nan)
    n_a, n_b = n[:, a], n[:, b]
    product = n_a * n_b
    u = nan_where(placed.total[:, a, b], product)
    # Equation 5 with the means multiplied out. Sums of halves stay exact, and so does a 0.
    squares = placed.squares[:, a, b] + placed.squares[:, b, a] + placed.equal[:, a, b] / 4
    reverse = product - u
    scatter = product * squares - n_b * u * u - n_a * reverse * reverse - u * reverse
    freedom = np.where(np.minimum(n_a, n_b) > 1, (n_a - 1) * (n_b - 1), np.nan)
    variance = np.maximum(scatter, 0) / (product * product * freedom)
    return Overlap(n_a, n_b, u, placed.ties[:, a, b], u / product, variance)


def root_of_c_squared(larger: Array, variance: Array) -> Array:
    """Return the square root of C², which is infinite where the variance is 0 or unknown."""
    binomial = larger * (1 - larger)
    with np.errstate(divide="ignore", invalid="ignore"):
        root = 2 * np.abs(larger - 0.5) * np.sqrt(binomial / variance)
    return np.where((variance > 0) & (binomial > 0), root, np.inf)


def a12_interval(
    a12: Array, relative_variance: Array, pvalue: Array, alpha: float
) -> tuple[Array, Array]:
    """Return Wilson's interval for A12. It leaves out a half exactly where ``pvalue <= alpha``."""
    from scipy.special import ndtri

    quantile = NormalDist().inv_cdf(1 - alpha / 2)
    width, at_half = quantile**2 * relative_variance, 4 * (a12 - 0.5) ** 2
    # Where they disagree, the interval takes the variance that would give this p-value.
    disagree = ((at_half > width) != (pvalue <= alpha)) & ~np.isnan(pvalue)
    z = np.maximum(-ndtri(pvalue[disagree] / 2), quantile / 2)
    width[disagree] = at_half[disagree] * (quantile / z) ** 2
    centre, half = a12 + width / 2, np.sqrt(width * (a12 * (1 - a12) + width / 4))
    low, high = (centre - half) / (1 + width), (centre + half) / (1 + width)
    return np.clip(low, 0, a12), np.clip(high, a12, 1)


def runs_for_level(n_a: Array, n_b: Array, tests: int, alpha: float) -> Array:
    """Return the runs that the smaller group would need to hold the level; 0 if it has them.

    Where one group is spread far more widely, all its runs lie on one side of the other by chance
    in 2 of 2^n studies, and no rank test can tell. Unequal counts need more: their bound is fitted
    to the simulations of docs/calibration.md.
    """
    doublings = math.log2(tests * 0.05 / alpha)
    equal = math.ceil(doublings + math.log2(2 / 0.065))
    unequal = max(math.ceil(6 + 3.5 * doublings), equal)
    fewer = np.minimum(n_a, n_b)
    needed = np.where(np.maximum(n_a, n_b) > 1.2 * fewer, unequal, equal)
    return np.where((fewer > 0) & (fewer < needed), needed, 0)
