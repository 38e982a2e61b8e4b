"""Walking parts tile by tile, so that time and memory follow the data and not the rectangle."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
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
    view_of,
    window_of,
    write,
)
from evostats.ragged.parts import Box, Part, broadcast, from_tiles, shared_tiles

TILE_CELLS = 2**19

# Gets an axis's name and the last slices along it, and tells whether more of them change nothing.
IsPadding: TypeAlias = Callable[[Hashable, list[Array]], bool]


def aligned_blocks(
    parts: Sequence[Part], whole: frozenset[int] = frozenset()
) -> Iterator[tuple[Window, list[Array]]]:
    """Yield each tile of parts of one shape, and their blocks in one shape."""
    for tile in shared_tiles(parts, window_of(parts[0].shape), whole, TILE_CELLS):
        blocks = [part.read(tile) for part in parts]
        shape = common_shape([block.shape for block in blocks])
        yield tile, [extended(block, shape) for block in blocks]


def stretches(part: Part) -> list[slice]:
    """Cut a part along its first axis alone."""
    whole = frozenset(range(1, part.ndim))
    return [tile[0] for tile in part.tiles(window_of(part.shape), whole, TILE_CELLS)]


def filled(part: Part) -> Array:
    """Return the rectangle, with all its padding."""
    rectangle = allocated(part.shape, part.dtype)
    if rectangle.size:
        for tile, (block,) in aligned_blocks([part]):
            write(rectangle[view_of(tile)], block)
    return rectangle


def map_rows(
    function: Callable[..., Sequence[Array]],
    inputs: Sequence[tuple[Part, Sequence[Hashable]]],
    outputs: Sequence[Mapping[Any, int]],
    is_padding: IsPadding,
) -> list[Part]:
    """Apply a row-wise function along each input's last axes, which have names.

    The other axes are broadcast, and rows that only repeat are computed once. A named axis is cut
    short after its first slice of padding, and so is an output's axis of the same name.
    """
    lead = np.broadcast_shapes(*(part.shape[: part.ndim - len(core)] for part, core in inputs))
    rank, sizes = len(lead), dict[Hashable, int]()
    for part, core in inputs:
        sizes |= dict(zip(core, part.shape[part.ndim - len(core) :], strict=True))
    parts = [broadcast(part, (*lead, *(sizes[name] for name in core))) for part, core in inputs]
    cores = [list(core) for _, core in inputs]

    tiles = [window_of(lead)]
    for part in parts:
        whole, rows = frozenset(range(rank, part.ndim)), window_of(part.shape[rank:])
        tiles = [
            tile[:rank] for each in tiles for tile in part.tiles(each + rows, whole, TILE_CELLS)
        ]

    def compute(tile: Window) -> list[Array]:
        blocks = [part.read(tile + window_of(part.shape[rank:])) for part in parts]
        lengths = {}
        for name, size in sizes.items():
            having = [
                (block, rank + core.index(name))
                for block, core in zip(blocks, cores, strict=True)
                if name in core
            ]
            lengths[name] = max(block.shape[axis] for block, axis in having)
            if lengths[name] < size:
                last = [block[along(axis, slice(-1, None))] for block, axis in having]
                lengths[name] = lengths[name] if is_padding(name, last) else size
        rows = common_shape([block.shape[:rank] for block in blocks])
        tails = [tuple(lengths[name] for name in core) for core in cores]
        blocks = [extended(block, rows + block.shape[rank:]) for block in blocks]
        results = _on_extended_rows(function, blocks, tails)
        return [trimmed(np.asarray(result)).copy() for result in results]

    computed = thread_map(compute, tiles)
    results = []
    for output, blocks in zip(outputs, zip(*computed, strict=True), strict=True):
        windows = [tile + window_of(list(output.values())) for tile in tiles]
        boxes = [Box(block, shape_of(own)) for block, own in zip(blocks, windows, strict=True)]
        results.append(from_tiles(list(zip(windows, boxes, strict=True))))
    return results


def _on_extended_rows(
    function: Callable[..., Sequence[Array]], blocks: list[Array], tails: list[Shape]
) -> Sequence[Array]:
    """Extend each block's rows to its tail. Where that adds much, take half the rows at a time."""
    rows = blocks[0].shape[: blocks[0].ndim - len(tails[0])]
    pairs = list(zip(blocks, tails, strict=True))
    added = max(math.prod(rows + tail) - block.size for block, tail in pairs)
    if added <= 4 * TILE_CELLS or math.prod(rows) == 1:
        return function(*(extended(block, rows + tail) for block, tail in pairs))
    axis = int(np.argmax(rows))
    halves = zip(*(np.array_split(block, 2, axis) for block in blocks), strict=True)
    first, second = (_on_extended_rows(function, list(half), tails) for half in halves)
    for result in first:
        require_room(result.shape, result.dtype, copies=4)  # both halves, and a trimmed copy
    return [np.concatenate(both, axis) for both in zip(first, second, strict=True)]


def where_true(mask: Part, parts: Sequence[Part]) -> tuple[Array, list[Array]]:
    """Return the flat positions at which a mask is True, in order, and each part's values there.

    The mask lies along the parts' first axes.
    """
    tiles = [window_of(mask.shape)]
    for part in (mask, *parts):
        whole, tail = frozenset(range(mask.ndim, part.ndim)), window_of(part.shape[mask.ndim :])
        tiles = [
            tile[: mask.ndim]
            for each in tiles
            if part is mask or mask.read(each).any()
            for tile in part.tiles(each + tail, whole, TILE_CELLS)
        ]
    positions = [np.empty(0, np.int64)]
    values = [[np.empty((0, *part.shape[mask.ndim :]), part.dtype)] for part in parts]
    for tile in tiles:
        marks = mask.read(tile)
        # Only an axis that ends in a mark has marks beyond its block.
        shape = [
            size if marks[along(axis, -1)].any() else marks.shape[axis]
            for axis, size in enumerate(shape_of(tile))
        ]
        require_room(shape, positions[0].dtype)
        places = np.nonzero(extended(marks, shape))
        shifted = tuple(place + span.start for place, span in zip(places, tile, strict=True))
        positions.append(np.ravel_multi_index(shifted, mask.shape))
        for part, found in zip(parts, values, strict=True):
            tail_shape = part.shape[mask.ndim :]
            block = part.read(tile + window_of(tail_shape))
            own = tuple(np.minimum(p, n - 1) for p, n in zip(places, block.shape, strict=False))
            found.append(extended(block[own], (len(places[0]), *tail_shape)))
    flat = np.concatenate(positions)
    order = np.argsort(flat, kind="stable")
    for part in parts:
        require_room((2 * len(flat), math.prod(part.shape[mask.ndim :])), part.dtype)
    return flat[order], [np.concatenate(found)[order] for found in values]
