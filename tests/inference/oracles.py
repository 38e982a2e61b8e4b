"""Statistics written out from their definitions, for the tests to compare with."""

import numpy as np
from scipy import stats


def a12_and_variance(x, y):
    """The chance that x is larger, and the U-statistic that estimates its variance without bias."""
    wins = (np.sign(np.subtract.outer(x, y)) + 1) / 2
    n, m = wins.shape
    # The mean of wins[i, j] * wins[k, l] over i != k and j != l is unbiased for A12 squared.
    apart = wins.sum() ** 2 - (wins.sum(0) ** 2).sum() - (wins.sum(1) ** 2).sum() + (wins**2).sum()
    return wins.mean(), wins.mean() ** 2 - apart / (n * (n - 1) * m * (m - 1))


def c_squared(x, y):
    a12, variance = a12_and_variance(x, y)
    return 4 * a12 * (1 - a12) * (a12 - 0.5) ** 2 / variance if variance > 1e-12 else np.inf


def verdict_pvalue(x, y):
    return max(stats.mannwhitneyu(x, y).pvalue, stats.chi2.sf(c_squared(x, y), 1))


def anova_type(scores):
    """F, its two degrees of freedom and p for (run, generation), in matrix form."""
    n, size = scores.shape
    centring, means = np.eye(size) - 1 / size, scores.mean(axis=0)
    covariance = centring @ np.cov(scores.T)
    f = n * means @ centring @ means / np.trace(covariance)
    df = np.trace(covariance) ** 2 / np.trace(covariance @ covariance)
    return f, df, df * (n - 1), stats.f.sf(f, df, df * (n - 1))
