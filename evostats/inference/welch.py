"""Welch's t-test against a control, which needs only means, deviations and numbers of runs."""

from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.samples.copies import as_single_runs
from evostats.samples.layout import Samples
from evostats.samples.published import Published

WELCH = "welch"
WELCH_CITATION = (
    "Welch, B. L. (1947). The generalization of Student's problem when several different "
    "population variances are involved. Biometrika 34, 28-35."
)


class Welch(NamedTuple):
    """Each ``(*slices, group)`` against the control, whose own p-values are NaN.

    ``welch_pvalue`` is the textbook's. ``pvalue`` allows for the rounding of published means, and
    is at least Student's: few skewed runs often lack their tail, and then seem to have no spread.
    """

    n: Array
    mean: Array
    std: Array
    welch_pvalue: Array
    pvalue: Array


def welch(samples: Samples, published: Published, control: int) -> Welch:
    """Test groups of runs, and published ones, against the one at a position."""
    values = as_single_runs(samples).values.astype(float)
    if np.isinf(values).any():
        *at, group, _ = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"{samples.group_names()[group]} has infeasible or infinite results"
            f"{samples.slice_name(tuple(at))}, and so no mean to test. Leave out that problem "
            "with drop_sel, and report its feasibility() or success()."
        )
    known, of_runs = ~np.isnan(values), np.isnan(published.rounding)
    count = known.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        # From the least value, so that equal runs have exactly that mean, and no spread.
        least = np.nan_to_num(np.fmin.reduce(values, axis=-1), posinf=0, neginf=0)
        shifted = np.where(known, values - least[..., None], 0)
        centre = shifted.sum(axis=-1) / count
        squares = np.where(known, shifted - centre[..., None], 0) ** 2
        spread = np.sqrt(squares.sum(axis=-1) / np.where(count > 1, count - 1, np.nan))
        mean, std = least + centre, np.where(of_runs, spread, published.std)
        n = np.where(of_runs, count, published.n)
        variance, rounding = std**2 / n, np.nan_to_num(published.rounding)
        total = variance + variance[..., [control]]
        shares = (variance / total) ** 2 / (n - 1)
        shares += (variance[..., [control]] / total) ** 2 / (n[..., [control]] - 1)
        freedom = np.where(total > 0, 1 / shares, 1)
        gap = np.abs(mean - mean[..., [control]])
        squares, both = np.where(n > 1, (n - 1) * std**2, 0), n + n[..., [control]] - 2
        pooled = (squares + squares[..., [control]]) / both * (1 / n + 1 / n[..., [control]])
        beyond = np.maximum(gap - rounding - rounding[..., [control]], 0)
        pvalues = [
            _two_sided(gap, total, freedom),
            np.maximum(_two_sided(beyond, total, freedom), _two_sided(beyond, pooled, both)),
        ]
    for pvalue in pvalues:
        pvalue[np.isnan(total)] = pvalue[..., control] = np.nan
    n = np.where(of_runs, samples.n, np.nan_to_num(n)).astype(int)
    return Welch(n, mean, std, *pvalues)


def _two_sided(gap: Array, variance: Array, freedom: Array) -> Array:
    from scipy.special import stdtr

    return np.where(gap == 0, 1, 2 * stdtr(freedom, -gap / np.sqrt(variance)))
