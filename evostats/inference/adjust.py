"""Adjusting p-values for the size of their family. NaN leaves the family."""

import functools
from typing import Literal, TypeAlias, get_args

import numpy as np

from evostats.kernels.blocks import Array
from evostats.log.names import require_choice

Adjustment: TypeAlias = Literal[
    "holm", "bonferroni", "hochberg", "finner", "shaffer", "benjamini-hochberg", "none"
]

ADJUSTMENTS = get_args(Adjustment)
_ALIASES = {"bh": "benjamini-hochberg", "fdr_bh": "benjamini-hochberg"}


def adjustment(name: str | None) -> str:
    """Return an adjustment's standard name."""
    lower = str(name).lower().replace("benjamini_", "benjamini-")
    standard = _ALIASES.get(lower, lower)
    require_choice("adjust", standard, ADJUSTMENTS)
    return standard


def adjusted(pvalues: Array, method: str, groups: Array | None = None) -> Array:
    """Adjust each row. Shaffer needs the ``groups`` whose pairs they are, and is Holm without."""
    if method == "none":
        return pvalues
    size = np.count_nonzero(~np.isnan(pvalues), axis=1)[:, None]
    if method == "bonferroni":
        return np.asarray(np.minimum(pvalues * size, 1))
    order = pvalues.argsort(axis=1)
    flat = order + np.arange(len(order))[:, None] * order.shape[1]
    ordered, step = pvalues.ravel()[flat], np.arange(order.shape[1])
    if method == "finner":
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds = -np.expm1(np.log1p(-ordered) * (size / (step + 1)))
    elif method == "benjamini-hochberg":
        bounds = ordered * size / (step + 1)
    elif method == "shaffer" and groups is not None:
        table = np.array([_most_true(k, len(step)) for k in range(groups.max(initial=0) + 1)])
        bounds = ordered * np.minimum(size - step, table[groups])
    else:
        bounds = ordered * (size - step)
    if method in ("hochberg", "benjamini-hochberg"):
        bounds = np.fmin.accumulate(bounds[:, ::-1], axis=1)[:, ::-1]
    else:
        bounds = np.maximum.accumulate(bounds, axis=1)
    result = np.empty(pvalues.size)
    result[flat] = np.minimum(bounds, 1)
    return result.reshape(pvalues.shape)


@functools.cache
def _possible(groups: int) -> frozenset[int]:
    """Return how many of the pairs among so many groups can be equal at once (Shaffer, 1986)."""
    if groups == 0:
        return frozenset({0})
    return frozenset(
        alike * (alike - 1) // 2 + others
        for alike in range(1, groups + 1)
        for others in _possible(groups - alike)
    )


@functools.cache
def _most_true(groups: int, steps: int) -> Array:
    """Return the most pairs that can be equal once 0, 1, 2, ... are known to differ."""
    possible = np.array(sorted(_possible(groups)))
    left = np.maximum(possible[-1] - np.arange(steps), 0)
    most: Array = possible[np.searchsorted(possible, left, side="right") - 1]
    return most
