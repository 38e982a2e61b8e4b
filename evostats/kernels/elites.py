"""Archives that keep the best point of each cell of a grid."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel

# A descriptor on a cell's lower edge belongs to it, though rounding may put it just below.
_EDGE = 1e-6


@kernel
def cells_of(descriptors: Array, counts: Array, bounds: Array) -> Array:
    """Number the cell of each row of descriptors; -1 for NaN. The outer cells have no end."""
    cells = np.zeros(len(descriptors), np.int64)
    for i in range(len(descriptors)):
        for j, count in enumerate(counts):
            place = count * (descriptors[i, j] - bounds[j, 0]) / (bounds[j, 1] - bounds[j, 0])
            if np.isnan(place):
                cells[i] = -1
                break
            cells[i] = cells[i] * count + int(min(max(place + _EDGE, 0), count - 1))
    return cells


@kernel
def fill(gains: Array, cells: Array, elites: Array, keep: bool) -> Array:
    """Put a run's ``(generation, point)`` into the elites, which are NaN where a cell is empty.

    Returns for each generation the filled cells, the sum of their gains, and how many of those are
    negative. Unless the elites ``keep``, each generation begins with none.
    """
    totals = np.full((len(gains), 3), np.nan)
    filled, total, negative = 0, 0.0, 0
    for generation in range(len(gains)):
        logged = False
        for i in range(gains.shape[1]):
            gain, cell = gains[generation, i], cells[generation, i]
            logged |= not np.isnan(gain)
            if cell < 0 or not gain > -np.inf or gain <= elites[cell]:
                continue
            if np.isnan(elites[cell]):
                filled += 1
            else:
                total -= max(elites[cell], 0)
                negative -= elites[cell] < 0
            elites[cell] = gain
            total += max(gain, 0)
            negative += gain < 0
        if logged:
            totals[generation, 0], totals[generation, 1] = filled, total
            totals[generation, 2] = negative
        if not keep:
            filled, total, negative = 0, 0.0, 0
            for cell in cells[generation]:
                elites[cell] = np.nan
    return totals
