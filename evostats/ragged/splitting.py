"""One axis of a part as two, as ``coarsen`` and ``unstack`` make them."""

import itertools
from collections.abc import Iterator

import numpy as np

from evostats.kernels.blocks import Array
from evostats.ragged.blocks import Window, require_room
from evostats.ragged.parts import Part


class Split(Part):
    """A part whose axis is cut into rows of a width. The rows' own axis follows it."""

    def __init__(self, source: Part, axis: int, width: int) -> None:
        shape = list(source.shape)
        shape[axis : axis + 1] = shape[axis] // width, width
        super().__init__(shape, source.dtype, [source])
        self._source, self._axis, self._width = source, axis, width

    def _own(self, window: Window) -> Window:
        axis, width = self._axis, self._width
        rows, columns = window[axis : axis + 2]
        span = slice(rows.start * width + columns.start, (rows.stop - 1) * width + columns.stop)
        return (*window[:axis], span, *window[axis + 2 :])

    def read(self, window: Window) -> Array:
        """Fold the source's block, up to the first row that only repeats its last slice."""
        axis, width = self._axis, self._width
        block = self._source.read(self._own(window))
        last = block.shape[axis] - 1
        rows, columns = (span.stop - span.start for span in window[axis : axis + 2])
        starts = np.arange(0, min(rows * width, last + width), width)
        positions = np.minimum(starts[:, None] + np.arange(min(columns, last + 1)), last)
        require_room((*block.shape[:axis], positions.size, *block.shape[axis + 1 :]), self.dtype)
        return np.asarray(block.take(positions, axis))

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut where the source does. A row that it cuts through stands alone."""
        axis, width = self._axis, self._width
        kept = {own - (own > axis) for own in whole if own != axis + 1}
        for tile in self._source.tiles(self._own(window), frozenset(kept), cells):
            if axis in whole:
                yield (*tile[:axis], *window[axis : axis + 2], *tile[axis + 1 :])
                continue
            start, stop, columns = tile[axis].start, tile[axis].stop, window[axis + 1]
            edges = {start // width, -(-start // width), stop // width, -(-stop // width)}
            for first, end in itertools.pairwise(sorted(edges)):
                low = max(columns.start, start - first * width)
                high = min(columns.stop, stop - (end - 1) * width)
                if low >= high or (axis + 1 in whole and low > columns.start):
                    continue  # a row that stays whole goes with the tile in which it begins
                own = columns if axis + 1 in whole else slice(low, high)
                yield (*tile[:axis], slice(first, end), own, *tile[axis + 1 :])
