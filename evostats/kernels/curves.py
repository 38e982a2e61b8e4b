"""Scans along a run. Rows are runs, columns generations, and NaN is missing."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel


def best(values: Array, sign: float) -> Array:
    """Return each row's minimum, or its maximum for a sign of -1."""
    result = np.empty(len(values))
    _best(values, sign, result, np.empty(0))
    return result


def best_and_count(values: Array, sign: float) -> tuple[Array, Array]:
    """Return `best`, and each row's number of values."""
    result, counts = np.empty((2, len(values)))
    _best(values, sign, result, counts)
    return result, counts


@kernel
def _best(values: Array, sign: float, result: Array, counts: Array) -> None:
    size = values.shape[1]
    for row in range(len(values)):
        # Four running minima, since each comparison must wait for the one before it.
        a = b = c = d = np.inf
        for i in range(0, size - 3, 4):
            at = np.uint64(i)
            w, x = sign * values[row, at], sign * values[row, at + np.uint64(1)]
            y, z = sign * values[row, at + np.uint64(2)], sign * values[row, at + np.uint64(3)]
            a, b, c, d = w if w < a else a, x if x < b else b, y if y < c else c, z if z < d else d
        for i in range(size - size % 4, size):
            a = sign * values[row, i] if sign * values[row, i] < a else a
        a, c = b if b < a else a, d if d < c else c
        a = c if c < a else a
        if a == np.inf or len(counts):
            count = 0
            for i in range(size):
                count += values[row, i] == values[row, i]
            a = a if count else np.nan
            if len(counts):
                counts[row] = count
        result[row] = sign * a


@kernel
def running_best(values: Array, sign: float) -> Array:
    """Return the best so far, carried over gaps and past the run's end."""
    result = np.empty(values.shape, np.float64)
    for row in range(values.shape[0]):
        lowest, started = np.inf, False
        for i in range(values.shape[1]):
            value = sign * values[row, i]
            lowest = value if value < lowest else lowest
            started |= value == value
            result[row, i] = sign * lowest if started else np.nan
    return result


@kernel
def running_mean(values: Array, weights: Array) -> Array:
    """Return the weighted mean so far, wherever there is a value and a weight."""
    result = np.empty(values.shape, np.float64)
    for row in range(values.shape[0]):
        mean = count = 0.0
        for i in range(values.shape[1]):
            value, weight = values[row, i], weights[row, i]
            if value == value and weight > 0:
                count += weight
                # Scaled to the count, so that no sum of large penalties overflows.
                mean = mean * ((count - weight) / count) + value * (weight / count)
            known = value == value and weight == weight and count > 0
            result[row, i] = mean if known else np.nan
    return result


@kernel
def last_known(values: Array) -> Array:
    """Return the index of each row's last value, or -1."""
    last = np.empty(len(values), np.int64)
    for row in range(len(values)):
        i = values.shape[1] - 1
        while i >= 0 and values[row, i] != values[row, i]:
            i -= 1
        last[row] = i
    return last


@kernel
def checksums(values: Array) -> Array:
    """Give equal rows the same finite number, and others seldom. Padding adds nothing."""
    sums = np.empty(len(values), np.float64)
    for row in range(len(values)):
        # Integers wrap round, so their sum is the same in any order, and vectorises.
        total = np.int64(0)
        for i in range(values.shape[1]):
            bits = np.float64(values[row, i]).view(np.int64)
            total += (bits + (bits >> 32)) * (i + 1) if values[row, i] == values[row, i] else 0
        sums[row] = total % 2**53  # as much as a float holds
    return sums


@kernel
def plateaus(values: Array, sign: float, last: Array) -> Array:
    """Describe how each run's best so far came to rest, up to its last index.

    The columns are the records since its last gain, the most between two gains, the size of its
    last gain, and that of all.
    """
    result = np.zeros((len(values), 4))
    for row in range(len(values)):
        first, lowest, flat = np.nan, np.inf, 0
        for i in range(int(last[row]) + 1 if last[row] >= 0 else 0):
            loss = sign * values[row, i]
            if loss < lowest:
                first = first if first == first else loss
                result[row, 2], result[row, 3] = lowest - loss, first - loss
                lowest, flat = loss, 0
            elif loss == loss:
                flat += 1
            result[row, 1] = max(result[row, 1], flat)
        result[row, 0] = flat
    return result


@kernel
def champions(values: Array, losses: Array, violations: Array, running: bool) -> Array:
    """Return the value, loss and violation of each row's best individual, or of the best so far.

    The smaller violation wins, then the smaller loss, then the earlier individual. The result is
    ``(3, row, column)``, with one column unless it is ``running``.
    """
    result = np.empty((3, len(values), values.shape[1] if running else 1))
    for row in range(len(values)):
        value, lowest, least, found = np.nan, np.nan, np.inf, False
        for i in range(values.shape[1]):
            loss = losses[row, i]
            violation = violations[row, i] if violations[row, i] > 0 else 0.0
            better = violation < least or (violation == least and loss < lowest)
            if loss == loss and (better or not found):
                value, lowest, least, found = values[row, i], loss, violation, True
            if running:
                result[0, row, i], result[1, row, i], result[2, row, i] = value, lowest, least
        result[0, row, -1], result[1, row, -1], result[2, row, -1] = value, lowest, least
    return result


@kernel
def at_budgets(values: Array, clock: Array, budgets: Array, carry: bool) -> Array:
    """Return the last value on record at each of the row's ascending budgets.

    Without ``carry``, a value lapses once the run would have logged its next generation.
    """
    result = np.empty(budgets.shape, np.float64)
    size = values.shape[1]
    for row in range(len(values)):
        i, value, spent, step = 0, np.nan, 0.0, 0.0
        for b in range(budgets.shape[1]):
            while i < size:
                if values[row, i] == values[row, i] and clock[row, i] == clock[row, i]:
                    if clock[row, i] > budgets[row, b]:
                        break
                    value, step, spent = values[row, i], clock[row, i] - spent, clock[row, i]
                i += 1
            lapsed = i == size and budgets[row, b] > spent and budgets[row, b] >= spent + step
            result[row, b] = np.nan if lapsed and not carry else value
    return result


@kernel
def costs_read(scores: Array, clock: Array, budgets: Array) -> Array:
    """Return the cost of the last score at each of the row's ascending budgets.

    It is NaN before a run's first score, and past its last.
    """
    result = np.full(budgets.shape, np.nan)
    for row in range(len(scores)):
        end = scores.shape[1]
        while end > 0 and (np.isnan(scores[row, end - 1]) or np.isnan(clock[row, end - 1])):
            end -= 1
        i, cost = 0, np.nan
        for b in range(budgets.shape[1]):
            start = i
            while i < end and not clock[row, i] > budgets[row, b]:
                i += 1
            for j in range(i - 1, start - 1, -1):
                if not (np.isnan(scores[row, j]) or np.isnan(clock[row, j])):
                    cost = clock[row, j]
                    break
            if i < end or cost == budgets[row, b]:
                result[row, b] = cost
    return result


@kernel
def hitting_times(values: Array, sign: float, clock: Array, targets: Array) -> Array:
    """Return when each run first reaches each of its targets, which are descending losses.

    Never is infinity. A run with no record gives NaN, as does a target of NaN, which sorts last.
    """
    times = np.empty(targets.shape, np.float64)
    size = np.uint64(values.shape[1])
    for row in range(len(values)):
        i = np.uint64(0)
        while i < size and (np.isnan(values[row, i]) or np.isnan(clock[row, i])):
            i += np.uint64(1)
        never = np.inf if i < size else np.nan
        for t in range(targets.shape[1]):
            target = targets[row, t]
            # The clock is read only at a hit.
            while i < size and not (
                sign * values[row, i] <= target and not np.isnan(clock[row, i])
            ):
                i += np.uint64(1)
            times[row, t] = clock[row, i] if i < size else np.nan if np.isnan(target) else never
    return times
