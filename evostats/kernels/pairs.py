"""Every pair of groups ranked on its own, from one sort of them all."""

from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel
from evostats.kernels.ranks import pooled_rows, sort_order


class Placements(NamedTuple):
    """Sums over group a of how many of group b lie below, ties half; each ``(row, a, b)``.

    ``equal`` counts the pairs of equal values. The diagonal has no meaning.
    """

    total: Array
    squares: Array
    ties: Array
    equal: Array
    n: Array


def placements(values: Array) -> Placements:
    """Compare all pairs of groups in ``(row, group, member)``. ``total`` is Mann-Whitney's U."""
    rows, groups, members = values.shape
    pooled = pooled_rows(values)
    group_of = np.repeat(np.arange(groups, dtype=np.uint64), members)
    sums, n = np.zeros((4, rows, groups, groups)), np.zeros((rows, groups))
    order = sort_order(pooled)
    total, squares, cross, equal = sums
    _scan(pooled, *order, group_of, total, squares, cross, equal, n, np.zeros(groups))
    if order.distinct.all():
        return Placements(total, squares, cross, equal, n)
    # A pair's sum of (t_a + t_b)^3 - (t_a + t_b), expanded; cross holds the sums of t_a^2 t_b.
    own = np.diagonal(cross, axis1=1, axis2=2)
    ties = own[:, :, None] + own[:, None, :] + 3 * (cross + cross.swapaxes(1, 2))
    return Placements(total, squares, ties, equal, n)


@kernel
def _scan(
    values: Array,
    order: Array,
    distinct: Array,
    group_of: Array,
    total: Array,
    squares: Array,
    cross: Array,
    equal: Array,
    below: Array,
    tied: Array,
) -> None:
    """Add up the sums while walking each row from its lowest value. All of them start at 0."""
    (rows, size), groups = values.shape, len(tied)
    for row in range(rows):
        start, may_tie = 0, not distinct[row]
        while start < size:
            first = np.uint64(order[row, start])
            value, stop = values[row, first], start + 1
            if value != value:
                break
            while may_tie and stop < size and values[row, np.uint64(order[row, stop])] == value:
                stop += 1
            if stop - start == 1:
                own = group_of[first]
                for b in range(groups):
                    place = below[row, b]
                    total[row, own, b] += place
                    squares[row, own, b] += place * place
                below[row, own] += 1
            else:
                for i in range(start, stop):
                    tied[group_of[np.uint64(order[row, i])]] += 1
                for a in range(groups):
                    count = tied[a]
                    if count:
                        for b in range(groups):
                            place = below[row, b] + tied[b] / 2
                            total[row, a, b] += count * place
                            squares[row, a, b] += count * place * place
                            cross[row, a, b] += count * count * tied[b]
                            equal[row, a, b] += count * tied[b]
                        cross[row, a, a] -= count
                for a in range(groups):
                    below[row, a] += tied[a]
                    tied[a] = 0
            start = stop


def crossed_placements(values: Array) -> tuple[Array, Array]:
    """Compare each row's columns with its lines, in ``(row, line, column)``.

    Returns for each cell how often a value of its column exceeds one of its line, ties counting
    half; and how many values equal its own.
    """
    if values.shape[1] > values.shape[2]:  # the scan costs one step per line and value
        wins, ties = (x.swapaxes(1, 2) for x in crossed_placements(values.swapaxes(1, 2)))
        known = ~np.isnan(values)
        return known.sum(axis=1, keepdims=True) * known.sum(axis=2, keepdims=True) - wins, ties
    pooled = pooled_rows(values)
    wins, ties = _crossed_scan(pooled, sort_order(pooled).positions, values.shape[1])
    return wins.swapaxes(1, 2), ties.reshape(values.shape)


@kernel
def _crossed_scan(values: Array, order: Array, lines: int) -> tuple[Array, Array]:
    rows, size = values.shape
    columns = size // lines
    wins, ties = np.zeros((rows, columns, lines)), np.zeros((rows, size))
    for row in range(rows):
        below, start = np.zeros(lines), 0
        while start < size and not np.isnan(values[row, order[row, start]]):
            stop = start + 1
            while stop < size and values[row, order[row, stop]] == values[row, order[row, start]]:
                stop += 1
            tied = order[row, start:stop]
            for cell in tied:
                below[cell // columns] += 0.5
            for cell in tied:
                ties[row, cell] = stop - start
                for line in range(lines):
                    wins[row, cell % columns, line] += below[line]
            for cell in tied:
                below[cell // columns] += 0.5
            start = stop
    return wins, ties
