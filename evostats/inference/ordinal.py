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
_MOST_TRIES, _TOLERANCE = 500, 1e-3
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
    tail = ndtr(-np.abs(z))
    below, above = np.where(z < 0, tail, 1 - tail), np.where(z < 0, 1 - tail, tail)
    return Distribution(below, above, density, -z * density)


def left_skewed(z: Array) -> Distribution:
    """Evaluate Gumbel's noise of minima, which gives the complementary log-log model."""
    hazard = np.exp(np.minimum(z, 50))
    above = np.exp(-hazard)
    density = hazard * above
    return Distribution(-np.expm1(-hazard), above, density, density * (1 - hazard))


def right_skewed(z: Array) -> Distribution:
    """Evaluate Gumbel's noise of maxima, which gives the log-log model."""
    mirrored = left_skewed(-z)
    return Distribution(mirrored.above, mirrored.below, mirrored.density, -mirrored.slope)


def class_counts(ranks: Array) -> Array:
    """Count ``(cell, run)`` mid-ranks in ordered classes of like size. Ties share a class."""
    cells, runs = np.nonzero(~np.isnan(ranks))
    coarse = np.floor((ranks[cells, runs] - 0.5) / len(cells) * _MOST_CLASSES)
    classes = np.unique(coarse, return_inverse=True)[1]
    size = classes.max() + 1
    return np.bincount(cells * size + classes, minlength=len(ranks) * size).reshape(-1, size)


def log_likelihoods(counts: Array, designs: Array, noise: Noise) -> Array:
    """Maximise the likelihood of each of ``(model, cell, class)`` counts by Newton's method.

    A run lies in class k or below where ``designs[model, cell] @ b`` plus noise is below threshold
    k. A design has no constant column. The likelihood is concave, so the maximum is the only one.
    """
    shares = counts.sum(axis=1).cumsum(axis=1) / counts.sum(axis=(1, 2))[:, None]
    parameters = np.hstack([4 * shares[:, :-1] - 2, np.zeros((len(counts), designs.shape[2]))])
    values, steps = np.full(len(counts), -np.inf), np.zeros_like(parameters)
    unsettled = np.ones(len(counts), bool)
    for _ in range(_MOST_TRIES):
        models = np.flatnonzero(unsettled)
        if not len(models):
            break
        tried = parameters[models] + steps[models]
        value, gradient, information = _evaluate(counts[models], designs[models], noise, tried)
        gained = value >= values[models]
        steps[models[~gained]] /= 2
        models, gradient = models[gained], gradient[gained]
        parameters[models], values[models] = tried[gained], value[gained]
        steps[models] = np.linalg.solve(information[gained], gradient[:, :, None])[:, :, 0]
        # A step of NaN, which no halving would mend, also ends the search.
        unsettled[models] = (gradient * steps[models]).sum(axis=1) >= _TOLERANCE
    return values


def _evaluate(
    counts: Array, designs: Array, noise: Noise, parameters: Array
) -> tuple[Array, Array, Array]:
    """Return the log likelihood, its gradient and the information, of thresholds and then b."""
    thresholds, effects = np.split(parameters, [counts.shape[2] - 1], axis=1)
    far = np.full((len(counts), 1), _FAR)
    at_limits = noise(np.hstack([-far, thresholds, far])[:, None] - designs @ effects[:, :, None])
    low = Distribution(*(array[:, :, :-1] for array in at_limits))
    high = Distribution(*(array[:, :, 1:] for array in at_limits))
    # The nearer tail is the accurate one.
    chance = np.where(low.below > 0.5, low.above - high.above, high.below - low.below)
    usable = chance > _TINY
    possible = (usable | (counts == 0)).all(axis=(1, 2))
    chance = np.where(usable & (counts > 0), chance, 1)
    value = (counts * np.log(chance)).sum(axis=(1, 2)) - _RIDGE * (parameters**2).sum(axis=1) / 2

    # The derivatives by each cell's own limits, each of which lies between two classes.
    upper, lower = high.density / chance, low.density / chance
    first = (counts * upper)[:, :, :-1] - (counts * lower)[:, :, 1:]
    by_upper = counts * (upper**2 - high.slope / chance)
    by_lower = counts * (lower**2 + low.slope / chance)
    second, by_both = by_upper[:, :, :-1] + by_lower[:, :, 1:], -counts * upper * lower

    # A threshold moves its limit in every cell, and a cell's effect moves all of its limits back.
    by_effects = -(first.sum(axis=2)[:, None] @ designs)[:, 0]
    gradient = np.hstack([first.sum(axis=1), by_effects]) - _RIDGE * parameters
    information = _information(second, by_both, designs)
    return np.where(possible, value, -np.inf), gradient, information


def _information(by_limit: Array, by_both: Array, designs: Array) -> Array:
    """Carry the information on each cell's limits, and on both of a class, to the parameters."""
    count = by_limit.shape[2]
    own, size = np.arange(count), count + designs.shape[2]
    information = np.zeros((len(designs), size, size))
    information[:, own, own] = by_limit.sum(axis=1)
    between = by_both[:, :, 1:-1].sum(axis=1)
    information[:, own[:-1], own[1:]] = information[:, own[1:], own[:-1]] = between
    with_cell = by_limit + by_both[:, :, :-1] + by_both[:, :, 1:]
    mixed = -with_cell.swapaxes(1, 2) @ designs
    information[:, :count, count:], information[:, count:, :count] = mixed, mixed.swapaxes(1, 2)
    weighted = designs * with_cell.sum(axis=2, keepdims=True)
    information[:, count:, count:] = designs.swapaxes(1, 2) @ weighted
    information[:, np.arange(size), np.arange(size)] += _RIDGE
    return information
