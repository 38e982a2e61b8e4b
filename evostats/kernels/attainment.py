"""Which runs attain which goals, and how that differs between groups of runs."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel


@kernel
def crossings(front: Array, origin: Array, directions: Array) -> Array:
    """Return how far along each ray a front's attainment surface lies; infinity for no front."""
    columns = np.ascontiguousarray(directions.T)
    least, needed = np.full(len(directions), np.inf), np.empty(len(directions))
    for point in front:
        needed[:] = -np.inf
        for j, column in enumerate(columns):
            for ray in range(len(needed)):
                needed[ray] = max(needed[ray], (point[j] - origin[j]) / column[ray])
        for ray in range(len(needed)):
            least[ray] = min(least[ray], needed[ray])
    return least


@kernel
def _ones(word: np.uint64) -> int:
    """Count the bits that are set. The compiler makes one instruction of this."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int32((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@kernel
def largest_gaps(splits: Array, goals: Array, expected: Array, runs: int) -> Array:
    """Return for each split of the runs the largest ``|runs * attaining - expected|`` of any goal.

    A split's words mark one group's runs, and ``(word, goal)`` the runs that attain each goal.
    """
    gaps = np.zeros(len(splits), np.int64)
    attaining = np.empty(len(expected), np.int32)
    for row, split in enumerate(splits):
        attaining[:] = 0
        for word, own in enumerate(split):
            marks = goals[word]
            for goal in range(len(marks)):
                attaining[goal] += _ones(marks[goal] & own)
        largest = 0
        for goal in range(len(expected)):
            largest = max(largest, abs(runs * attaining[goal] - expected[goal]))
        gaps[row] = largest
    return gaps
