"""Nested lists, whose runs and populations may differ in size, as arrays."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.ragged.array import as_array
from evostats.ragged.building import scattered


@dataclass(frozen=True)
class Nested:
    """The arrays at the bottom of nested lists, each with its index, and the shape around all.

    The lists may be uneven in their first `levels` levels.
    """

    arrays: dict[tuple[int, ...], NDArray[Any]]
    shape: tuple[int, ...]
    levels: int
    dtype: np.dtype[Any]

    @property
    def data_cells(self) -> int:
        """The number of values."""
        return sum(array.size for array in self.arrays.values())

    def padded(self, dtype: Any, fill: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Return a padded copy, and a mask over the levels that is False where it is padded."""
        if () in self.arrays:
            return self.arrays[()].astype(dtype), np.ones(self.shape[: self.levels], bool)
        values, present = (
            np.full(self.shape, fill, dtype),
            np.zeros(self.shape[: self.levels], bool),
        )
        for index, array in self.arrays.items():
            corner: Any = (*index, *map(slice, array.shape[: self.levels - len(index)]))
            values[corner], present[corner] = array, True
        return values, present

    def ragged(self, dtype: Any, fill: Any) -> tuple[Any, Any]:
        """Return what `padded` does, as ragged arrays."""
        tail, rows, indices = self.shape[self.levels :], [], []
        for index, array in self.arrays.items():
            own = array.shape[: self.levels - len(index)]
            rows.append(array.reshape(math.prod(own), *tail))
            inner = np.indices(own, np.int32).reshape(len(own), -1)
            indices.append(
                np.vstack([np.repeat(np.array([index], np.int32).T, len(rows[-1]), 1), inner])
            )
        places, shape = list(np.hstack(indices)), self.shape[: self.levels]
        values = scattered(np.concatenate(rows).astype(dtype, copy=False), places, shape, fill)
        present = scattered(np.ones(len(places[0]), bool), places, shape, False)
        return as_array(values), as_array(present)


def nested_arrays(lists: Any, levels: int) -> Nested:
    """Find the arrays in sequences that are uneven in their first `levels` levels."""
    arrays: dict[tuple[int, ...], NDArray[Any]] = {}
    lengths = [0] * levels

    def visit(part: Any, index: tuple[int, ...]) -> None:
        depth = len(index)
        if depth < levels - 1 and not (isinstance(part, np.ndarray) and part.dtype != object):
            lengths[depth] = max(lengths[depth], len(part))
            for i, inner in enumerate(part):
                if len(inner):
                    visit(inner, (*index, i))
            return
        array = np.asarray(part)
        array = np.asarray(array.tolist()) if array.dtype == object else array
        for level, length in zip(range(depth, levels), array.shape, strict=False):
            lengths[level] = max(lengths[level], length)
        arrays[index] = array

    visit(lists, ())
    tails = {array.shape[levels - len(index) :] for index, array in arrays.items()} or {()}
    if len(tails) > 1:
        raise ValueError(
            f"Every individual needs the same number of values, but the shapes {sorted(tails)} "
            "occur. Build one log for each, and join them with evostats.combine."
        )
    dtype = np.result_type(*{array.dtype for array in arrays.values()} or [float])
    shape = arrays[()].shape if () in arrays else (*lengths, *tails.pop())
    return Nested(arrays, shape, levels, dtype)
