"""The range of several standard normal values: the studentized range with a known variance."""

import functools

import numpy as np

from evostats.kernels.blocks import Array, map_blocks

# The integrand is smooth and vanishes at both ends, so its sum on a grid is exact to rounding.
_STEP = 1 / 8
_GRID = np.arange(-8.5, 8.5, _STEP)


def range_pvalue(gap: Array, groups: Array) -> Array:
    """Return the chance that the range of so many values exceeds a gap."""
    return map_blocks(_integral, [gap, groups], [0, 0], effort=len(_GRID))[0]


@functools.cache
def range_quantile(groups: int, alpha: float) -> float:
    """Return the gap that the range of so many values exceeds with this chance."""
    low, high = 0.0, 60.0
    while low < (middle := (low + high) / 2) < high:
        too_often = _integral(np.array([middle]), np.array([groups]))[0] > alpha
        low, high = (middle, high) if too_often else (low, middle)
    return middle


def _integral(gap: Array, groups: Array) -> Array:
    """Sum the chance that one value is the highest, and not all others lie within the gap of it."""
    from scipy.special import ndtr

    highest, others = gap[:, None] / 2 + _GRID, groups[:, None] - 1
    below = ndtr(highest)
    beyond = np.minimum(ndtr(highest - gap[:, None]) / below, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        some_beyond = -np.expm1(others * np.log1p(-beyond))
    density = np.exp(-(highest**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray(
        np.minimum((density * below**others * some_beyond).sum(axis=1) * groups * _STEP, 1)
    )
