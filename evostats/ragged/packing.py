"""A ragged array as two plain ones, which a file can hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.ragged.blocks import Shape, Window, shape_of, trimmed
from evostats.ragged.parts import Box, Part, from_tiles
from evostats.ragged.walk import aligned_blocks


def packed(part: Part) -> Iterator[tuple[Array, Array]]:
    """Yield for each tile its starts, its stops and its block's shape, and the block's values."""
    for tile, (block,) in aligned_blocks([part]):
        block = trimmed(block)
        bounds = [[span.start for span in tile], [span.stop for span in tile], block.shape]
        yield np.array(bounds, np.int64), block.ravel()


@dataclass(frozen=True)
class _StoredBlock:
    """A block among the values on disk."""

    values: Any
    start: int
    shape: Shape
    dtype: np.dtype[Any]

    def __getitem__(self, window: Window) -> Array:
        # Read the rows of the first axis that has several, which lie end to end.
        axis = next((axis for axis, size in enumerate(self.shape) if size > 1), 0)
        span, row = window[axis], math.prod(self.shape[axis + 1 :])
        flat = self.values[(slice(self.start + span.start * row, self.start + span.stop * row),)]
        block = flat.reshape(*self.shape[:axis], -1, *self.shape[axis + 1 :])
        return np.asarray(block[(*[slice(None)] * (axis + 1), *window[axis + 1 :])])


def unpacked(bounds: Array, values: Any) -> Part:
    """Undo `packed`. The values may be on disk."""
    starts, stops, shapes = bounds.swapaxes(0, 1)
    lengths, total = stops - starts, stops.max(axis=0)
    fits = (starts >= 0).all() and (shapes > 0).all() and (shapes <= lengths).all()
    covers = lengths.prod(axis=1).sum() == total.prod()
    if not (fits and covers and shapes.prod(axis=1).sum() == values.shape[0]):
        raise ValueError("The table of tiles does not fit the values.")
    tiles, start = [], 0
    for first, end, shape in bounds.tolist():
        window, stop = tuple(map(slice, first, end)), start + math.prod(shape)
        if isinstance(values, np.ndarray):
            block: Any = values[start:stop].reshape(shape)
        else:
            block = _StoredBlock(values, start, tuple(shape), values.dtype)
        tiles.append((window, Box(block, shape_of(window))))
        start = stop
    return from_tiles(tiles)
