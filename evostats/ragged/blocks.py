"""Blocks: arrays whose last slice along each axis repeats to the end of their window."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array
from evostats.memory import require_bytes

Shape: TypeAlias = tuple[int, ...]
# One slice for each axis, with a start, a stop beyond it, and no step.
Window: TypeAlias = tuple[slice, ...]

# A tile's block is below this many bytes, so that it need not ask for room.
_SURE_TO_FIT = 2**25


def window_of(shape: Sequence[int]) -> Window:
    """Return the window that covers a whole array."""
    return tuple(slice(0, size) for size in shape)


def shape_of(window: Window) -> Shape:
    """Return the lengths of a window."""
    return tuple(span.stop - span.start for span in window)


def with_span(window: Window, axis: int, start: int, stop: int) -> Window:
    """Move a window along one axis."""
    return (*window[:axis], slice(start, stop), *window[axis + 1 :])


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """Return the key that applies an index to one axis."""
    return (*[slice(None)] * axis, index)


def view_of(window: Window) -> Any:
    """Return a key that gives a view of a window, also of one without axes."""
    return (*window, ...)


def require_room(shape: Sequence[int], dtype: np.dtype[Any], copies: int = 1) -> None:
    """Refuse to fill in more padding than fits, with the copies that working on it takes."""
    if (needed := copies * math.prod(shape) * dtype.itemsize) > _SURE_TO_FIT:
        require_bytes(
            needed,
            f"Filling in the padding of a ragged log ({' x '.join(f'{n:,}' for n in shape)})",
            "Select a part first, as with log.sel(algorithm=...), or take a measure such as "
            "log.evo.best(), which needs no padding.",
        )


def allocated(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """Return an empty array, if it fits."""
    require_room(shape, dtype)
    return np.empty(shape, dtype)


def write(target: Array, block: Array) -> None:
    """Fill an array with a block."""
    filled = [
        size if length == 1 else length
        for size, length in zip(target.shape, block.shape, strict=True)
    ]
    target[view_of(window_of(filled))] = block
    for axis in reversed(range(target.ndim)):
        if (length := filled[axis]) < target.shape[axis]:
            before = window_of(filled[:axis])
            target[(*before, slice(length, None))] = target[(*before, slice(length - 1, length))]


def extended(block: Array, shape: Sequence[int]) -> Array:
    """Repeat a block's last slices up to a shape. The result may be a read-only view."""
    if block.shape == tuple(shape):
        return block
    needed = [1 if length == 1 else size for size, length in zip(shape, block.shape, strict=True)]
    if block.shape != tuple(needed):
        longer = allocated(needed, block.dtype)
        write(longer, block)
        block = longer
    return np.broadcast_to(block, shape)


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """Return the least shape to which blocks of one window can all be extended."""
    return tuple(map(max, zip(*shapes, strict=True)))


def trimmed(block: Array) -> Array:
    """Return a view without the last slices that only repeat the one before them."""
    if block.dtype.kind not in "biufU" or (block.dtype.kind == "f" and block.itemsize > 8):
        return block
    # By their bits, NaN equals NaN, and 0.0 differs from -0.0.
    bits = block.view(f"u{block.itemsize}") if block.dtype.kind == "f" else block
    for axis in range(block.ndim):
        slices = bits.swapaxes(0, axis)
        if len(slices) > 1 and (slices[-2:-1] == slices[-1:]).all():
            differs = (slices != slices[-1:]).any(axis=tuple(range(1, block.ndim)))
            bits = bits[along(axis, slice(np.flatnonzero(differs).max(initial=-1) + 2))]
    return np.asarray(block[view_of(window_of(bits.shape))])
