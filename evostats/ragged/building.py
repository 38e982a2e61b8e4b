"""Making parts of runs, populations and the rows of a table, and choosing when to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.memory import fits
from evostats.ragged.blocks import Shape, Window, allocated
from evostats.ragged.parts import Box, Padded, Part, Spaced, Taken, constant, joined, stacked

# A log stays NumPy's while its padding is at most half its data and so many bytes.
FREE_PADDING = 2**26
# A box is not split further while its padding is at most a quarter of its data and so many cells.
FREE_CELLS = 2**12


def stays_padded(rectangle: int, data: int) -> bool:
    """Choose the form of a log from the bytes of all its variables, before any is allocated."""
    return rectangle <= 1.5 * data + FREE_PADDING and fits(rectangle)


def is_compact(box: int, data: int) -> bool:
    """Tell whether a box of so many cells is worth keeping whole for so many values."""
    return box <= 1.25 * data + FREE_CELLS


@dataclass(frozen=True)
class _Populations:
    """Some generations of a run as a box, padded when it is read. `rows` may be on disk."""

    rows: Any
    starts: Array
    fill: Any
    shape: Shape
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        held = getattr(self.rows, "nbytes", 0)
        return int(held * int(self.starts[-1] - self.starts[0]) // max(self.rows.shape[0], 1))

    def __getitem__(self, window: Window) -> Array:
        starts = self.starts[window[0].start : window[0].stop + 1]
        rows, sizes = self.rows[int(starts[0]) : int(starts[-1])], np.diff(starts)
        shape = (len(sizes), *self.shape[1:])
        if (sizes == shape[1]).all():
            box = rows.reshape(shape)
        else:
            box = allocated(shape, self.dtype)
            box[...] = self.fill
            box[np.arange(shape[1]) < sizes[:, None]] = rows
        return np.asarray(box[(slice(None), *window[1:])])


def populations(rows: Any, starts: Array, fill: Any, dtype: Any) -> Part:
    """Lay a run's rows out by generation and individual. `starts` ends with the number of rows."""
    sizes, tail = np.diff(starts), rows.shape[1:]
    stretches: list[Part] = []
    for first, end in _stretches(sizes * math.prod(tail), 0, len(sizes)):
        shape = (end - first, int(sizes[first:end].max()), *tail)
        box = Box(_Populations(rows, starts[first : end + 1], fill, shape, np.dtype(dtype)))
        stretches.append(Padded(box, (shape[0], sizes.max(), *tail), fill))
    return joined(stretches, 0)


def _stretches(cells: Array, first: int, end: int) -> Iterator[tuple[int, int]]:
    """Halve the generations until the populations of each stretch are alike in size."""
    own = cells[first:end]
    if len(own) == 1 or is_compact(int(own.max()) * len(own), int(own.sum())):
        yield first, end
    else:
        yield from _stretches(cells, first, (first + end) // 2)
        yield from _stretches(cells, (first + end) // 2, end)


def placed(part: Part, axis: int, positions: Array, size: int, fill: Any) -> Part:
    """Put a part's slices at distinct positions along a longer axis."""
    if (np.diff(positions) < 0).any():
        order = np.argsort(positions)
        part, positions = Taken(part, axis, order), positions[order]

    def with_length(length: int) -> list[int]:
        return [*part.shape[:axis], length, *part.shape[axis + 1 :]]

    if not len(positions):
        return constant(fill, with_length(size), part.dtype)
    # A wide gap lies between parts, so that it is never filled in.
    width = math.prod(with_length(1))
    wide = (np.diff(positions) - 1) * width > 4 * FREE_CELLS
    firsts = [0, *(np.flatnonzero(wide) + 1).tolist()]
    stretches = []
    if positions[0]:
        stretches.append(constant(fill, with_length(positions[0]), part.dtype))
    for first, end in zip(firsts, [*firsts[1:], len(positions)], strict=True):
        own = positions[first:end] - positions[first]
        stretch = part if len(firsts) == 1 else Taken(part, axis, np.arange(first, end))
        if own[-1] >= len(own):
            stretch = Spaced(stretch, axis, own, fill)
        length = (positions[end] if end < len(positions) else size) - positions[first]
        is_full = length == stretch.shape[axis]
        stretches.append(stretch if is_full else Padded(stretch, with_length(length), fill))
    return joined(stretches, axis)


def scattered(values: Array, places: Sequence[Array], shape: Shape, fill: Any) -> Part:
    """Put rows at their places, which are sorted, by halving the axes until each box is compact."""
    tail = values.shape[1:]

    def part_of(rows: slice, corner: list[int], lengths: list[int]) -> Part:
        count, full = rows.stop - rows.start, (*lengths, *tail)
        if not count:
            return constant(fill, full, values.dtype)
        ends = [int(p[rows].max()) + 1 - start for p, start in zip(places, corner, strict=True)]
        if is_compact(math.prod((*ends, *tail)), count * math.prod(tail)) or max(ends) == 1:
            box = np.full((*ends, *tail), fill, values.dtype)
            own = tuple(p[rows] - start for p, start in zip(places, corner, strict=True))
            box[own] = values[rows]
            return Padded(Box(box), full, fill)
        axis = next(axis for axis, end in enumerate(ends) if end > 1)
        half = ends[axis] // 2
        middle = rows.start + int(places[axis][rows].searchsorted(corner[axis] + half))
        later, before, after = list(corner), list(lengths), list(lengths)
        later[axis] += half
        before[axis], after[axis] = half, lengths[axis] - half
        first = part_of(slice(rows.start, middle), corner, before)
        return joined([first, part_of(slice(middle, rows.stop), later, after)], axis)

    return part_of(slice(0, len(values)), [0] * len(shape), list(shape))


def prefixes(lengths: Array, size: int) -> Part:
    """Mark the first so many places along a new last axis."""
    marks = [Padded(constant(True, [n], bool), [size], False) for n in lengths.ravel().tolist()]
    return stacked(marks, lengths.shape)
