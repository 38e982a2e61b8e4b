"""Sums, moments and quantiles of rows. NaN is missing; infinity is a value."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel, summing_kernel

SUMMARY = (
    *("n", "mean", "median", "variance", "min", "max", "q1", "q3", "iqr"),
    *("std_skewness", "std_kurtosis", "iqm"),
)


@summing_kernel
def totals(values: Array) -> tuple[Array, Array]:
    """Return each row's sum and its number of values."""
    sums, counts = np.empty(len(values), np.float64), np.empty(len(values), np.float64)
    for row in range(values.shape[0]):
        total, count = 0.0, 0
        for i in range(values.shape[1]):
            value = values[row, i]
            total += value if value == value else 0.0
            count += value == value
        sums[row], counts[row] = total, count
    return sums, counts


@summing_kernel
def means(values: Array) -> Array:
    """Return each row's mean.

    Equal values give exactly that value: were it left to rounding, converged populations of
    different sizes would differ in the last digit, and a rank test would call that significant.
    """
    result = np.empty(len(values), np.float64)
    for row in range(values.shape[0]):
        first = 0
        while first < values.shape[1] - 1 and np.isnan(values[row, first]):
            first += 1
        total, count, equal = 0.0, 0, 0
        for i in range(values.shape[1]):
            value = values[row, i]
            total += value if value == value else 0.0
            count += value == value
            equal += value == values[row, first]
        result[row] = values[row, first] if equal == count else total / count
        if equal < count and not np.isfinite(total):
            result[row] = _mean_without_overflow(values[row], float(count))
    return result


@kernel
def _mean_without_overflow(row: Array, count: float) -> float:
    """Average values, such as penalties of 1e308, whose sum no float holds."""
    mean = 0.0
    for value in row:
        mean += value / count if value == value else 0.0
    return mean


def describe(values: Array) -> Array:
    """Return the statistics named in `SUMMARY` as ``(row, statistic)``."""
    return describe_sorted(np.sort(values, axis=1))


def describe_sorted(rows: Array) -> Array:
    """Describe rows that are sorted already, NaN last."""
    table = np.full((len(rows), len(SUMMARY)), np.nan)
    _describe(rows, table)
    return table


@kernel
def _describe(rows: Array, table: Array) -> None:
    for r in range(len(rows)):
        n = rows.shape[1]
        while n and np.isnan(rows[r, n - 1]):
            n -= 1
        table[r, 0] = n
        if n == 0:
            continue
        row, low, high = rows[r, :n], np.float64(rows[r, 0]), np.float64(rows[r, n - 1])
        q1, median, q3 = _quantile(row, 0.25), _quantile(row, 0.5), _quantile(row, 0.75)
        origin = median if np.isfinite(median) else 0.0
        mean = _mean_about(row, origin)
        table[r, 1], table[r, 2], table[r, 4], table[r, 5] = mean, median, low, high
        table[r, 6], table[r, 7], table[r, 8] = q1, q3, q3 - q1
        table[r, 11] = _mean_about(row[n // 4 : n - n // 4], origin)
        if n < 2 or not np.isfinite(high - low):
            continue
        if low == high:
            table[r, 3] = 0.0
            continue
        # In units of the range, since fourth powers of errors such as 1e-100 would underflow.
        span = high - low if high - low > 1e-300 else 1e-300
        m2, m3, m4 = _central_moments(row, mean, 1 / span)
        table[r, 3] = m2 * n / (n - 1) * span * span
        if n > 2:
            table[r, 9] = m3 / (m2 * np.sqrt(m2)) * n * np.sqrt((n - 1) / 6) / (n - 2)
        if n > 3:
            excess = ((n + 1) * (m4 / (m2 * m2) - 3) + 6) * (n - 1) / ((n - 2.0) * (n - 3))
            table[r, 10] = excess * np.sqrt(n / 24)


@kernel
def _quantile(row: Array, share: float) -> float:
    """NumPy's ``averaged_inverted_cdf``, without its NaN beside an infinity."""
    index = np.int64(share * len(row))
    if index < share * len(row):
        return float(row[index])
    low, high = np.float64(row[index - 1]), np.float64(row[index])
    return (low + high) / 2 if np.isfinite(low + high) else low / 2 + high / 2


@summing_kernel
def _mean_about(row: Array, origin: float) -> float:
    """Return the mean, summed about a value near it so that equal values give exactly theirs."""
    total = 0.0
    for i in range(len(row)):
        total += row[i] - origin
    if not np.isfinite(total):
        return _mean_without_overflow(row, float(len(row)))
    return origin + total / len(row)


@summing_kernel
def _central_moments(row: Array, mean: float, scale: float) -> tuple[float, float, float]:
    m2 = m3 = m4 = 0.0
    for i in range(len(row)):
        deviation = (row[i] - mean) * scale
        square = deviation * deviation
        m2 += square
        m3 += square * deviation
        m4 += square * square
    return m2 / len(row), m3 / len(row), m4 / len(row)


@summing_kernel
def rank_correlations(x: Array, y: Array) -> Array:
    """Return the correlation of each two rows of mid-ranks, which miss the same entries."""
    rho = np.empty(len(x), np.float64)
    for row in range(x.shape[0]):
        n = 0
        for i in range(x.shape[1]):
            n += x[row, i] == x[row, i]
        middle, xx, yy, xy = (n + 1) / 2, 0.0, 0.0, 0.0
        for i in range(x.shape[1]):
            known = x[row, i] == x[row, i]
            dx, dy = x[row, i] - middle if known else 0.0, y[row, i] - middle if known else 0.0
            xx += dx * dx
            yy += dy * dy
            xy += dx * dy
        rho[row] = xy / np.sqrt(xx * yy) if n > 2 else np.nan
    return rho
