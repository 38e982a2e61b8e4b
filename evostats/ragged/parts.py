"""What a ragged array is made of: boxes of values, and lazy ways to join and rearrange them."""

import bisect
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.ragged.blocks import (
    Shape,
    Window,
    allocated,
    along,
    common_shape,
    extended,
    require_room,
    shape_of,
    trimmed,
    window_of,
    with_span,
    write,
)


class Part(ABC):
    """An array that never changes, and is read block by block."""

    def __init__(self, shape: Iterable[int], dtype: Any, sources: Sequence["Part"] = ()) -> None:
        self.shape: Shape = tuple(map(int, shape))
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.ndim = len(self.shape)
        self.sources = sources

    @abstractmethod
    def read(self, window: Window) -> Array:
        """Return the block of any window. It may be a view, and must not be changed."""

    @abstractmethod
    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut a window so that its blocks have up to about so many cells, and little padding.

        The axes in `whole` are not cut.
        """


def shared_tiles(
    parts: Iterable[Part], window: Window, whole: frozenset[int], cells: int
) -> Iterator[Window]:
    """Cut a window wherever any of several parts would."""
    tiles = [window]
    for part in parts:
        tiles = [tile for coarse in tiles for tile in part.tiles(coarse, whole, cells)]
    return iter(tiles)


class Box(Part):
    """Values that are a block for `shape`: an array, or whatever a window slices, as on disk.

    With `padded`, the values may hold padding, which reading then trims. Reading fewer cells than
    `grain` saves no time, as in a compressed file.
    """

    def __init__(
        self, values: Any, shape: Shape | None = None, *, padded: bool = False, grain: int = 1
    ) -> None:
        super().__init__(values.shape if shape is None else shape, values.dtype)
        if isinstance(values, np.ndarray) and 0 in values.strides:  # broadcast
            values = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        self.values, self._padded, self._grain = values, padded, grain

    def _held(self, window: Window) -> Window:
        return tuple(
            slice(min(span.start, length - 1), min(span.stop, length))
            for span, length in zip(window, self.values.shape, strict=True)
        )

    def read(self, window: Window) -> Array:
        """Slice the values."""
        block = np.asarray(self.values[self._held(window)], self.dtype)
        return trimmed(block) if self._padded else block

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut the first axes, which keeps together what is together in memory."""
        lengths = shape_of(self._held(window))
        size, cells = math.prod(lengths), max(cells, self._grain)
        cuts = [[span] for span in window]
        for axis, (span, length) in enumerate(zip(window, lengths, strict=True)):
            if size > cells and axis not in whole:
                size //= length
                starts = range(span.start, span.start + length, max(cells // size, 1))
                cuts[axis] = list(map(slice, starts, [*starts[1:], span.stop]))
        return itertools.product(*cuts)


def constant(fill: Any, shape: Sequence[int], dtype: Any) -> Part:
    """Return a part that is one value throughout."""
    return Box(np.full([1] * len(shape), fill, dtype), tuple(shape))


class Padded(Part):
    """A part in the first corner of a larger shape."""

    def __init__(self, source: Part, shape: Sequence[int], fill: Any, dtype: Any = None) -> None:
        super().__init__(shape, source.dtype if dtype is None else dtype, [source])
        self._source, self._fill = source, fill

    def _inside(self, window: Window) -> Window | None:
        inside = tuple(
            slice(span.start, min(span.stop, length))
            for span, length in zip(window, self._source.shape, strict=True)
        )
        return inside if all(span.start < span.stop for span in inside) else None

    def read(self, window: Window) -> Array:
        """Add one slice of padding wherever the window reaches beyond the source."""
        inside = self._inside(window)
        if inside is None:
            return np.full([1] * self.ndim, self._fill, self.dtype)
        block = self._source.read(inside).astype(self.dtype, copy=False)
        if inside == window:
            return block
        lengths, shape = list(block.shape), list(block.shape)
        for axis, (own, span) in enumerate(zip(inside, window, strict=True)):
            if own != span:
                lengths[axis] = own.stop - own.start
                shape[axis] = lengths[axis] + 1
        rimmed = allocated(shape, self.dtype)
        write(rimmed[window_of(lengths)], block)
        for axis, length in enumerate(lengths):
            rimmed[along(axis, slice(length, None))] = self._fill
        return rimmed

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Part the padding from the source."""
        inside = self._inside(window)
        if inside is None:
            yield window
            return
        for axis, (own, span) in enumerate(zip(inside, window, strict=True)):
            if own != span and axis not in whole:
                yield with_span(window, axis, own.stop, span.stop)
                window = with_span(window, axis, own.start, own.stop)
        for tile in self._source.tiles(inside, whole, cells):
            yield tuple(window[axis] if axis in whole else span for axis, span in enumerate(tile))


class Joined(Part):
    """Parts of one dtype, end to end along an axis."""

    def __init__(self, sources: Sequence[Part], axis: int) -> None:
        self._axis = axis
        self._starts = [0, *itertools.accumulate(source.shape[axis] for source in sources)]
        shape = list(sources[0].shape)
        shape[axis] = self._starts[-1]
        super().__init__(shape, sources[0].dtype, sources)

    def _shares(self, window: Window) -> list[tuple[Part, int, Window]]:
        """List the sources in a window, with their starts and their own windows."""
        span, starts = window[self._axis], self._starts
        shares = []
        for i in range(
            bisect.bisect_right(starts, span.start) - 1, bisect.bisect_left(starts, span.stop)
        ):
            start, stop = max(span.start, starts[i]), min(span.stop, starts[i + 1])
            own = with_span(window, self._axis, start - starts[i], stop - starts[i])
            shares.append((self.sources[i], starts[i], own))
        return shares

    def read(self, window: Window) -> Array:
        """Join the sources' blocks."""
        axis, shares = self._axis, self._shares(window)
        blocks = [source.read(own) for source, _, own in shares]
        if len(blocks) == 1:
            return blocks[0]
        starts = [start + own[axis].start - window[axis].start for _, start, own in shares]
        shape = list(common_shape([block.shape for block in blocks]))
        shape[axis] = starts[-1] + blocks[-1].shape[axis]
        joined = allocated(shape, self.dtype)
        for block, start, stop in zip(blocks, starts, [*starts[1:], None], strict=True):
            write(joined[along(axis, slice(start, stop))], block)
        return joined

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut between the sources, and within each."""
        axis, shares = self._axis, self._shares(window)
        if axis not in whole:
            for source, start, own in shares:
                for tile in source.tiles(own, whole, cells):
                    yield with_span(tile, axis, start + tile[axis].start, start + tile[axis].stop)
            return
        tiles, cells = [window], max(cells // len(shares), 1)
        for source, _, own in shares:
            coarse = [with_span(tile, axis, own[axis].start, own[axis].stop) for tile in tiles]
            tiles = [tile for each in coarse for tile in source.tiles(each, whole, cells)]
        for tile in tiles:
            yield with_span(tile, axis, window[axis].start, window[axis].stop)


class Taken(Part):
    """Some positions of a part along an axis, in any order."""

    def __init__(self, source: Part, axis: int, positions: Array) -> None:
        if isinstance(source, Taken) and source._axis == axis:
            positions, source = source._positions[positions], source._source
        shape = list(source.shape)
        shape[axis] = len(positions)
        super().__init__(shape, source.dtype, [source])
        self._source: Part = source
        self._axis: int = axis
        self._positions: Array = positions
        steps = np.diff(positions)
        self._is_slice = bool((steps == 1).all())
        # Between these places, the positions only rise or only fall.
        against = steps < 0 if (steps < 0).sum() <= (steps > 0).sum() else steps > 0
        self._turns: list[int] = (np.flatnonzero(against) + 1).tolist()

    def _span(self, window: Window) -> tuple[Window, Array]:
        """Return the source's window, and the positions that it holds."""
        positions = self._positions[window[self._axis]]
        ends = positions if self._turns else positions[[0, -1]]
        return with_span(window, self._axis, int(ends.min()), int(ends.max()) + 1), positions

    def read(self, window: Window) -> Array:
        """Take from the source's block."""
        own, positions = self._span(window)
        block = self._source.read(own)
        last = block.shape[self._axis] - 1
        if self._is_slice or last == 0:
            return block
        positions = np.minimum(positions - own[self._axis].start, last)
        return block.take(trimmed(positions), self._axis)

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut where the source does."""
        axis, span = self._axis, window[self._axis]
        if axis in whole:
            for tile in self._source.tiles(self._span(window)[0], whole, cells):
                yield with_span(tile, axis, span.start, span.stop)
            return
        first = bisect.bisect_right(self._turns, span.start)
        turns = self._turns[first : bisect.bisect_left(self._turns, span.stop)]
        for start, stop in itertools.pairwise([span.start, *turns, span.stop]):
            positions = self._positions[start:stop]
            falls = positions[0] > positions[-1]
            rising = positions[::-1] if falls else positions
            own = with_span(window, axis, int(rising[0]), int(rising[-1]) + 1)
            for tile in self._source.tiles(own, whole, cells):
                low, high = rising.searchsorted([tile[axis].start, tile[axis].stop]).tolist()
                if low < high:
                    ends = (stop - high, stop - low) if falls else (start + low, start + high)
                    yield with_span(tile, axis, *ends)


class Spaced(Part):
    """A part whose slices stand at rising positions along an axis, with padding between them."""

    def __init__(self, source: Part, axis: int, positions: Array, fill: Any) -> None:
        shape = list(source.shape)
        shape[axis] = positions[-1] + 1
        super().__init__(shape, source.dtype, [source])
        self._source, self._axis, self._positions, self._fill = source, axis, positions, fill

    def _own(self, window: Window) -> Window | None:
        span = window[self._axis]
        start, stop = self._positions.searchsorted([span.start, span.stop]).tolist()
        return with_span(window, self._axis, start, stop) if start < stop else None

    def read(self, window: Window) -> Array:
        """Scatter the source's block."""
        axis, own = self._axis, self._own(window)
        if own is None:
            return np.full([1] * self.ndim, self._fill, self.dtype)
        block, positions = self._source.read(own), self._positions[own[axis]] - window[axis].start
        shape = list(block.shape)
        shape[axis] = len(positions)
        block = extended(block, shape)
        shape[axis] = min(positions[-1] + 2, window[axis].stop - window[axis].start)
        spaced = allocated(shape, self.dtype)
        spaced[...] = self._fill
        spaced[along(axis, positions)] = block
        return spaced

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut where the source does, and so that the gaps count."""
        axis, own, span = self._axis, self._own(window), window[self._axis]
        if own is None:
            yield window
            return
        cells = max(cells * shape_of(own)[axis] // (span.stop - span.start), 1)
        for tile in self._source.tiles(own, whole, cells):
            first, end = tile[axis].start, tile[axis].stop
            start = span.start if first == own[axis].start else int(self._positions[first])
            stop = span.stop if end == own[axis].stop else int(self._positions[end])
            yield with_span(tile, axis, start, stop)


class Arranged(Part):
    """A part that is transposed, squeezed or broadcast.

    `axes` gives the source's axis for each new one, or None for one along which it repeats. The
    source's other axes have length 1.
    """

    def __init__(self, source: Part, axes: Sequence[int | None], shape: Sequence[int]) -> None:
        if isinstance(source, Arranged):
            axes = [None if axis is None else source._axes[axis] for axis in axes]
            source = source._source
        super().__init__(shape, source.dtype, [source])
        self._source: Part = source
        self._axes: Sequence[int | None] = axes
        self._order = [axis for axis in axes if axis is not None]
        self._order += [axis for axis in range(source.ndim) if axis not in axes]

    def _own(self, window: Window) -> Window:
        own = [slice(0, 1)] * self._source.ndim
        for axis, span in zip(self._axes, window, strict=True):
            if axis is not None:
                own[axis] = span
        return tuple(own)

    def read(self, window: Window) -> Array:
        """Rearrange the source's block."""
        block = self._source.read(self._own(window))
        shape = [1 if axis is None else block.shape[axis] for axis in self._axes]
        return block.transpose(self._order).reshape(shape)

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut where the source does."""
        kept = frozenset(own for axis in whole if (own := self._axes[axis]) is not None)
        for tile in self._source.tiles(self._own(window), kept, cells):
            yield tuple(
                span if axis is None else tile[axis]
                for axis, span in zip(self._axes, window, strict=True)
            )


class Mapped(Part):
    """An elementwise function of parts of one shape, computed as it is read."""

    def __init__(self, function: Callable[..., Any], sources: Sequence[Part]) -> None:
        self._function = function
        empty = self._apply([np.empty(0, source.dtype) for source in sources])
        super().__init__(sources[0].shape, empty.dtype, sources)

    def _apply(self, blocks: Sequence[Array]) -> Array:
        with np.errstate(all="ignore"):  # as in xarray's own arithmetic
            return np.asarray(self._function(*blocks))

    def read(self, window: Window) -> Array:
        """Apply the function to the sources' blocks."""
        blocks = [source.read(window) for source in self.sources]
        shape = common_shape([block.shape for block in blocks])
        require_room(shape, self.dtype)
        return self._apply([extended(block, shape) for block in blocks])

    def tiles(self, window: Window, whole: frozenset[int], cells: int) -> Iterator[Window]:
        """Cut wherever a source does."""
        return shared_tiles(self.sources, window, whole, cells)


def as_part(values: Any) -> Part:
    """Take a part as it is, and anything else as an array that may hold padding."""
    return values if isinstance(values, Part) else Box(np.asarray(values), padded=True)


def broadcast(part: Part, shape: Sequence[int]) -> Part:
    """Broadcast a part as NumPy does."""
    if part.shape == tuple(shape):
        return part
    if np.broadcast_shapes(part.shape, tuple(shape)) != tuple(shape):
        raise ValueError(f"Cannot broadcast the shape {part.shape} to {tuple(shape)}.")
    new = len(shape) - part.ndim
    own = [axis if size == shape[new + axis] else None for axis, size in enumerate(part.shape)]
    return Arranged(part, [*[None] * new, *own], shape)


def transposed(part: Part, axes: Sequence[int] | None = None) -> Part:
    """Reorder a part's axes."""
    order = range(part.ndim)[::-1] if axes is None else [axis % part.ndim for axis in axes]
    return Arranged(part, order, [part.shape[axis] for axis in order])


def stacked(parts: Sequence[Part], shape: Shape) -> Part:
    """Lay parts of one shape out along new first axes, the last of which changes fastest."""
    own = parts[0].shape
    axes = [*[None] * len(shape), *range(len(own))]
    level: list[Part] = [Arranged(part, axes, (*[1] * len(shape), *own)) for part in parts]
    for axis, size in reversed(list(enumerate(shape))):
        level = [joined(level[start : start + size], axis) for start in range(0, len(level), size)]
    return level[0]


def joined(parts: Sequence[Part], axis: int) -> Part:
    """Put parts of one dtype end to end."""
    return parts[0] if len(parts) == 1 else Joined(parts, axis)


def from_tiles(tiles: Sequence[tuple[Window, Part]]) -> Part:
    """Join again the tiles into which a window was cut."""
    if len(tiles) == 1:
        return tiles[0][1]
    for axis in range(len(tiles[0][0])):
        groups: list[list[tuple[Window, Part]]] = []
        reached = -1
        for tile in sorted(tiles, key=lambda tile: tile[0][axis].start):
            if tile[0][axis].start >= reached:
                groups.append([])
            groups[-1].append(tile)
            reached = max(reached, tile[0][axis].stop)
        if len(groups) > 1:
            return Joined([from_tiles(group) for group in groups], axis)
    raise ValueError("The tiles overlap.")


def boxes_of(part: Part) -> list[Box]:
    """List the boxes that a part reads, each once."""
    seen, pending = {id(part): part}, [part]
    while pending:
        for source in pending.pop().sources:
            if id(source) not in seen:
                seen[id(source)] = source
                pending.append(source)
    return [each for each in seen.values() if isinstance(each, Box)]
