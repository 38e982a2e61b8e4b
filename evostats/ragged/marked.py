"""Finding what a mask marks, in arrays that may be ragged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.ragged.array import is_ragged, part_of
from evostats.ragged.functions import if_zero, reduced
from evostats.ragged.walk import filled, where_true


def last_true(marks: Any, axis: int = -1) -> Array:
    """Return the position of the last True along an axis, or -1."""
    if is_ragged(marks):
        return filled(reduced(last_true, if_zero, marks.part, axis))
    from_end = np.flip(marks, axis).argmax(axis)
    return np.where(marks.any(axis), marks.shape[axis] - 1 - from_end, -1)


def marked_values(mask: Any, arrays: Sequence[Any]) -> tuple[Array, list[Array]]:
    """Return the flat positions that a mask marks, and ``array[mask]`` for each array."""
    if any(map(is_ragged, (mask, *arrays))):
        return where_true(part_of(mask), list(map(part_of, arrays)))
    mask = np.asarray(mask)
    if mask.all():  # spares a copy
        return np.arange(mask.size), [
            np.reshape(x, (mask.size, *x.shape[mask.ndim :])) for x in arrays
        ]
    return np.flatnonzero(mask), [np.asarray(array)[mask] for array in arrays]


def at_marks(mask: Any, array: Any) -> Array:
    """Return ``array[mask]``, which is a copy."""
    if is_ragged(mask) or is_ragged(array):
        return marked_values(mask, [array])[1][0]
    return np.asarray(np.asarray(array)[np.asarray(mask)])
