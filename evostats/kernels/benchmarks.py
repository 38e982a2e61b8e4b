"""Areas over convergence curves, and the bootstrap of runs within problems."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel


@kernel
def areas(
    clock: Array,
    values: Array,
    sign: float,
    optima: Array,
    budgets: Array,
    low: float,
    high: float,
    counted: bool,
) -> tuple[Array, Array]:
    """Return each run's mean score up to its budget, and whether its error got down to ``low``.

    Where the clock has ``counted`` evaluations, the very first has its own score.
    """
    result, solved = np.full(len(values), np.nan), np.zeros(len(values))
    span = np.log(high / low)
    for row in range(len(values)):
        least, area = high, 0.0
        for i in range(values.shape[1]):
            error, left = sign * (values[row, i] - optima[row]), budgets[row] - clock[row, i]
            if error != error or left != left:
                continue
            if error < least and left >= 0 and least > low:
                error = max(error, low)
                own = clock[row, i] if counted and clock[row, i] <= 1 else 0.0
                area += np.log(least / error) * (left + own)
                least = error
            result[row] = area / span / budgets[row]
        solved[row] = least <= low
    return result, solved


@kernel
def _draw(state: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """Step Knuth's 64-bit congruential generator, and scale its upper half to below ``size``."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, ((state >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)


@kernel
def trimmed_mean(ordered: Array, weights: Array, cut: float) -> float:
    """Return the weighted mean without the share ``cut`` at each end. The weights sum to 1."""
    below, total, before = 0.0, 0.0, cut
    for i in range(len(ordered)):
        below += weights[i]
        within = min(max(below, cut), 1 - cut)
        total += (within - before) * ordered[i]
        before = within
    return total / (1 - 2 * cut)


@kernel
def resampled_trimmed_means(
    ordered: Array, places: Array, n: Array, cut: float, resamples: int, state: np.uint64
) -> Array:
    """Draw n - 1 of each problem's runs, which stand at ``places[problem]`` in ``ordered``."""
    result, weights = np.empty(resamples), np.empty(len(ordered))
    for resample in range(resamples):
        weights[:] = 0
        for problem in range(len(n)):
            size, own = n[problem], places[problem]
            weight = 1 / (len(n) * (size - 1))
            for _ in range(size - 1):
                state, run = _draw(state, size)
                weights[own[run]] += weight
        result[resample] = trimmed_mean(ordered, weights, cut)
    return result


@kernel
def resampled_means(runs: Array, n: Array, resamples: int, state: np.uint64) -> Array:
    """Return ``(resample, problem)``: the mean of n - 1 draws from each row's first n runs."""
    result = np.empty((resamples, len(n)))
    for resample in range(resamples):
        for problem in range(len(n)):
            size, own, total = n[problem], runs[problem], 0.0
            for _ in range(size - 1):
                state, run = _draw(state, size)
                total += own[run]
            result[resample, problem] = total / (size - 1)
    return result
