"""The sort and the mid-ranks under every rank statistic. Rows are independent; NaN is missing."""

from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel

_INFINITY = 0x7FF0000000000000
_MAGNITUDE = 0x7FFFFFFFFFFFFFFF


class Order(NamedTuple):
    """Each row's argsort, NaN last, and marks for the rows that surely have no ties."""

    positions: Array
    distinct: Array


def sort_order(values: Array) -> Order:
    """Sort the positions in each row by their values.

    NumPy sorts integers about twice as fast as it argsorts, and NaN slows the latter threefold.
    So each value's last bits give way to its position; the few rows that differ only in those
    bits are argsorted after all.
    """
    position = (1 << values.shape[1].bit_length()) - 1
    order = np.empty(values.shape, np.int64)
    distinct, unsorted = np.empty((2, len(values)), bool)
    _pack(values.view(np.int64), position, order)
    order.sort(axis=1)
    _unpack(order, values, position, distinct, unsorted)
    if unsorted.any():
        order[unsorted] = values[unsorted].argsort(axis=1)
    return Order(order, distinct)


@kernel
def _pack(bits: Array, position: int, keys: Array) -> None:
    for row in range(bits.shape[0]):
        for i in range(bits.shape[1]):
            size = bits[row, i] & _MAGNITUDE
            key = _MAGNITUDE if size > _INFINITY else -size if bits[row, i] < 0 else size
            keys[row, i] = (key & ~position) | i


@kernel
def _unpack(keys: Array, values: Array, position: int, distinct: Array, unsorted: Array) -> None:
    for row in range(keys.shape[0]):
        close = 0
        for i in range(keys.shape[1] - 1):
            lower, upper = keys[row, i] | position, keys[row, i + 1] | position
            close += (lower == upper) & (upper != _MAGNITUDE)
        for i in range(keys.shape[1]):
            keys[row, i] &= position
        previous, falls = -np.inf, False
        for i in range(keys.shape[1] if close else 0):
            value = values[row, np.uint64(keys[row, i])]
            falls |= value < previous
            previous = value
        distinct[row], unsorted[row] = close == 0, falls


@kernel
def _midranks(values: Array, order: Array, distinct: Array, ranks: Array, ties: Array) -> None:
    rows, size = values.shape
    for row in range(rows):
        known = size
        while known and np.isnan(values[row, order[row, known - 1]]):
            known -= 1
            ranks[row, order[row, known]] = np.nan
        if distinct[row]:
            for i in range(known):
                ranks[row, np.uint64(order[row, i])] = i + 1
            continue
        start = 0
        while start < known:
            value, stop = values[row, np.uint64(order[row, start])], start + 1
            while stop < known and values[row, np.uint64(order[row, stop])] == value:
                stop += 1
            for i in range(start, stop):
                ranks[row, np.uint64(order[row, i])] = (start + stop + 1) / 2
            count = float(stop - start)
            ties[row] += count * count * count - count
            start = stop


def midranks(values: Array) -> tuple[Array, Array]:
    """Rank all that follows the first axis together, from 1, ties sharing their mean.

    Also returns each row's tie term, the sum of t^3 - t over sets of t equal values.
    """
    pooled = pooled_rows(values)
    ranks, ties = np.empty(pooled.shape), np.zeros(len(pooled))
    _midranks(pooled, *sort_order(pooled), ranks, ties)
    return ranks.reshape(values.shape), ties


def pooled_rows(values: Array) -> Array:
    """Flatten all but the first axis into the one array type that the rank kernels take."""
    pooled = np.ascontiguousarray(values, float).reshape(len(values), np.prod(values.shape[1:]))
    pooled.flags.writeable = False
    return pooled
