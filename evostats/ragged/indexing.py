"""NumPy's indexing, on parts."""

import math
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.ragged.blocks import Shape
from evostats.ragged.parts import Arranged, Part, Taken, as_part, stacked, transposed
from evostats.ragged.splitting import Split
from evostats.ragged.walk import filled, where_true

# Each point of a pointwise selection is a part. For more, the rectangle is the faster way.
_MOST_POINTS = 2**17


def indexed(part: Part, key: Any) -> Part | Array:
    """Return ``part[key]``."""
    key = key if isinstance(key, tuple) else (key,)
    key = [np.asarray(each) if isinstance(each, list) else each for each in key]
    if len(key) == 1 and getattr(key[0], "dtype", None) == np.dtype(bool) and key[0].ndim > 1:
        return where_true(as_part(key[0]), [part])[1][0]
    key = [filled(each) if isinstance(each, Part) else each for each in key]
    # NumPy checks the key and finds the shape, on an array whose items take no memory.
    shape = np.empty(part.shape, np.dtype([]))[tuple(_emptied(key))].shape
    arrays = [i for i, each in enumerate(key) if np.ndim(each)]
    if any(np.asarray(each).dtype == bool for each in key):
        return np.asarray(filled(part)[tuple(key)])
    if arrays:
        return _advanced(part, key)
    return (
        _basic(part, _spelled_out(key, part.ndim))
        if math.prod(shape)
        else np.empty(shape, part.dtype)
    )


def _emptied(key: list[Any]) -> list[Any]:
    """Keep the arrays of a key from costing the time of their whole selection."""
    return [slice(None) if np.ndim(each) else each for each in key]


def _spelled_out(key: list[Any], ndim: int) -> list[Any]:
    """Give a key one entry for every axis."""
    rest = [slice(None)] * (ndim - sum(each is not None and each is not ... for each in key))
    dots = next((i for i, each in enumerate(key) if each is ...), len(key))
    return [*key[:dots], *rest, *key[dots + 1 :]]


def _positions(index: Any, size: int) -> Array:
    if isinstance(index, slice):
        return np.arange(*index.indices(size))
    positions = np.asarray(index).astype(np.intp, casting="same_kind").ravel()
    if ((positions < -size) | (positions >= size)).any():
        raise IndexError(f"An index is out of bounds for an axis of size {size}.")
    return positions % size


def _taken(part: Part, axis: int, index: Any) -> Part:
    size = part.shape[axis]
    if isinstance(index, slice) and index.indices(size) == (0, size, 1):
        return part
    positions = _positions(index, size)
    is_all = len(positions) == size and (positions == np.arange(size)).all()
    return part if is_all else Taken(part, axis, positions)


def _basic(part: Part, key: list[Any]) -> Part:
    """Apply integers, slices and None."""
    axes: list[int | None] = []
    axis = 0
    for index in key:
        if index is None:
            axes.append(None)
            continue
        part = _taken(part, axis, index)
        if isinstance(index, slice):
            axes.append(axis)
        axis += 1
    if axes == list(range(part.ndim)):
        return part
    return Arranged(part, axes, [1 if own is None else part.shape[own] for own in axes])


def _advanced(part: Part, key: list[Any]) -> Part | Array:
    """Apply a key that has arrays of integers."""
    written = [i for i, each in enumerate(key) if not _is_basic(each)]
    together = written[-1] - written[0] + 1 == len(written)
    key = _spelled_out(key, part.ndim)
    places = [i for i, each in enumerate(key) if not _is_basic(each)]
    points = np.broadcast_shapes(*(np.shape(key[i]) for i in places))
    sliced = indexed(part, tuple(slice(None) if i in places else x for i, x in enumerate(key)))
    others = [axis for axis in range(sliced.ndim) if axis not in places]
    if not isinstance(sliced, Part) or not math.prod(points):
        result: Part | Array = np.empty((*points, *(sliced.shape[a] for a in others)), part.dtype)
    else:
        arrays = [np.array(key[i], ndmin=len(points)) for i in places]
        result = _at_points(transposed(sliced, [*places, *others]), arrays, points)
    # As in NumPy, the points' axes come first unless the arrays stand side by side.
    rest = list(range(len(points), result.ndim))
    before = places[0] if together else 0
    order = [*rest[:before], *range(len(points)), *rest[before:]]
    return transposed(result, order) if isinstance(result, Part) else result.transpose(order)


def _is_basic(index: Any) -> bool:
    return index is None or index is ... or isinstance(index, slice)


def _at_points(part: Part, arrays: list[Array], points: Shape) -> Part | Array:
    """Index the first axes of a part."""
    spans = [[axis for axis, size in enumerate(array.shape) if size > 1] for array in arrays]
    used = [axis for span in spans for axis in span]
    rest = range(len(arrays), part.ndim)
    if all(len(span) <= 1 for span in spans) and len(set(used)) == len(used):  # a grid
        for axis, array in enumerate(arrays):
            part = _taken(part, axis, array)
        source = {span[0]: axis for axis, span in enumerate(spans) if span}
        axes = [*map(source.get, range(len(points))), *rest]
        return Arranged(part, axes, (*points, *part.shape[len(arrays) :]))
    if math.prod(points) > _MOST_POINTS:
        return filled(part)[tuple(arrays)]
    columns = [
        _positions(np.broadcast_to(array, points), size).tolist()
        for array, size in zip(arrays, part.shape, strict=False)
    ]
    if not rest:
        windows = (tuple(slice(i, i + 1) for i in point) for point in zip(*columns, strict=True))
        return np.concatenate([part.read(window).ravel() for window in windows]).reshape(points)
    whole = [slice(None)] * len(rest)
    return stacked([_basic(part, [*point, *whole]) for point in zip(*columns, strict=True)], points)


def reshaped(part: Part, shape: Any) -> Part | Array:
    """Reshape a part. Stacking and unstacking factors leaves the axes of a run as they are."""
    new = np.empty(part.shape, np.dtype([])).reshape(shape).shape
    old, shortest = part.shape, min(part.ndim, len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if not before or not after:  # only axes of length 1 come or go
        axes = [*range(head), *[None] * len(after), *range(len(old) - tail, len(old))]
        return Arranged(part, axes, new)
    if len(before) < len(after) and 1 < after[0] < before[0] and before[0] % after[0] == 0:
        return reshaped(Split(part, head, before[0] // after[0]), new)
    if math.prod(before) > _MOST_POINTS:
        return filled(part).reshape(new)
    places = np.unravel_index(np.arange(math.prod(after)).reshape(after), before)
    return indexed(part, (*[slice(None)] * head, *places))
