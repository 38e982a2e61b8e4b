"""Ordinal regression, whose effects add on a monotone scale that is itself fitted."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array

_MOST_CLASSES = 24
# Stands for the infinite outer thresholds: every density is 0 there.
_FAR = 1e4
# Keeps the estimates finite where cells do not overlap.
_RIDGE = 1e-5
_MOST_STEPS, _TOLERANCE = 100, 1e-3
# A smaller chance could not be divided by.
_TINY = 1e-290


class Distribution(NamedTuple):
    """The noise at some points: the chances below and above, the density and its slope."""

    below: Array
    above: Array
    density: Array
    slope: Array


Noise: TypeAlias = Callable[[Array], Distribution]


def normal(z: Array) -> Distribution:
    """Evaluate normal noise, which gives the probit model."""
    from scipy.special import ndtr

    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return Distribution(ndtr(z), ndtr(-z), density, -z * density)


def left_skewed(z: Array) -> Distribution:
    """Evaluate Gumbel's noise of minima, which gives the complementary log-log model."""
    hazard = np.exp(np.minimum(z, 50))
    above = np.exp(-hazard)
    return Distribution(-np.expm1(-hazard), above, hazard * above, hazard * above * (1 - hazard))


def right_skewed(z: Array) -> Distribution:
    """Evaluate Gumbel's noise of maxima, which gives the log-log model."""
    mirrored = left_skewed(-z)
    return Distribution(mirrored.above, mirrored.below, mirrored.density, -mirrored.slope)


def class_counts(ranks: Array) -> Array:
    """Count ``(cell, run)`` mid-ranks in ordered classes of like size. Ties share a class."""
    cells, runs = np.nonzero(~np.isnan(ranks))
    coarse = np.floor((ranks[cells, runs] - 0.5) / len(cells) * _MOST_CLASSES)
    classes = np.unique(coarse, return_inverse=True)[1]
    counts = np.zeros((len(ranks), classes.max() + 1))
    np.add.at(counts, (cells, classes), 1)
    return counts


def log_likelihood(counts: Array, design: Array, noise: Noise) -> float:
    """Maximise the likelihood of ``(cell, class)`` counts by Newton's method.

    A run lies in class k or below where ``design[cell] @ b`` plus noise is below threshold k.
    The design has no constant column. The likelihood is concave, so the maximum is the only one.
    """
    cells, classes = np.nonzero(counts)
    weights, thresholds = counts[cells, classes], counts.shape[1] - 1
    # A class's two limits are linear in the parameters, which are the thresholds and then b.
    upper = np.hstack([np.eye(thresholds + 1, thresholds)[classes], -design[cells]])
    lower = np.hstack([np.eye(thresholds + 1, thresholds, -1)[classes], -design[cells]])
    top, bottom = np.where(classes == thresholds, _FAR, 0), np.where(classes == 0, -_FAR, 0)

    def evaluate(parameters: Array) -> tuple[float, Distribution, Distribution, Array]:
        high, low = noise(upper @ parameters + top), noise(lower @ parameters + bottom)
        # The nearer tail is the accurate one.
        chance = np.where(low.below > 0.5, low.above - high.above, high.below - low.below)
        if not (chance > _TINY).all():
            return -np.inf, high, low, chance
        return weights @ np.log(chance) - _RIDGE * parameters @ parameters / 2, high, low, chance

    shares = counts.sum(axis=0).cumsum()[:-1] / counts.sum()
    parameters = np.concatenate([4 * shares - 2, np.zeros(design.shape[1])])
    value, high, low, chance = evaluate(parameters)
    ridge = _RIDGE * np.eye(len(parameters))
    for _ in range(_MOST_STEPS):
        scores = (high.density[:, None] * upper - low.density[:, None] * lower) / chance[:, None]
        gradient = weights @ scores - _RIDGE * parameters
        information = (scores.T * weights) @ scores + ridge
        information -= (upper.T * (weights * high.slope / chance)) @ upper
        information += (lower.T * (weights * low.slope / chance)) @ lower
        step = np.linalg.solve(information, gradient)
        if not gradient @ step >= _TOLERANCE:  # also NaN, which no halving would mend
            break
        while (tried := evaluate(parameters + step))[0] < value:
            step /= 2
        parameters = parameters + step
        value, high, low, chance = tried
    return float(value)
