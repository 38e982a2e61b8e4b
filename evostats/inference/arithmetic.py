"""Small formulas that several tests share."""

import numpy as np

from evostats import kernels
from evostats.kernels.blocks import Array

# The share of the ranks' variance that ties have taken, as when 58% of the runs reach the optimum.
HEAVY_TIES = 0.2


def two_sided_normal(z: Array) -> Array:
    """Return the two-sided p-value of standard normal statistics."""
    from scipy.special import erfc

    pvalues: Array = erfc(np.abs(z) * np.sqrt(0.5))
    return pvalues


def arrangements(*sizes: Array) -> Array:
    """Count the ways to deal out values to groups of these sizes, up to about 1e300."""
    from scipy.special import gammaln

    total = np.asarray(sum(sizes), int)
    log_factorial = gammaln(np.arange(total.max(initial=0) + 1) + 1)
    ways = log_factorial[total] - sum(log_factorial[np.asarray(size, int)] for size in sizes)
    count: Array = np.round(np.exp(np.minimum(ways, 690)))
    return count


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, giving 0 where both are 0: no difference, and no variation to judge one by."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((numerator == 0) & (denominator == 0), 0.0, numerator / denominator)


def nan_where(values: Array | float, missing: Array) -> Array:
    """Return the values, but NaN wherever another array is NaN."""
    return np.where(np.isnan(missing), np.nan, values)


def differences(x: Array, y: Array, epsilon: float) -> tuple[Array, Array]:
    """Return ``x - y``, 0 between equal infinities, and a bound on its rounding error."""
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.where(x == y, 0.0, x - y)
        return gap, np.nan_to_num(2 * epsilon * np.maximum(np.abs(x), np.abs(y)), posinf=0)


def ranks_within_rounding(sizes: Array, error: Array) -> tuple[Array, Array]:
    """Rank non-negative rows, so that 0.3 - 0.2 ties with 0.8 - 0.7; also mark the zeros."""
    sizes = kernels.ranks.pooled_rows(sizes)
    if error.any():
        order = kernels.ranks.sort_order(sizes).positions
        sizes = kernels.exact.settle_ties(sizes, kernels.ranks.pooled_rows(error), order)
    return kernels.ranks.midranks(sizes)[0], sizes == 0
