"""The NumPy functions that leave a ragged array's padding out. Any other fills it in first."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from evostats.kernels.blocks import Array
from evostats.ragged.blocks import allocated, require_room
from evostats.ragged.indexing import indexed, reshaped
from evostats.ragged.parts import (
    Mapped,
    Part,
    as_part,
    broadcast,
    constant,
    joined,
    transposed,
)
from evostats.ragged.walk import IsPadding, aligned_blocks, filled, map_rows

# NumPy's reductions copy their input: np.nanstd most often, beside the masks that it makes.
_WORKING_COPIES = 4


def elementwise(function: Callable[..., Any], *arguments: Any, **options: Any) -> Part:
    """Apply a function lazily. Scalars stay as they are, so that they promote as in NumPy."""
    places = [i for i, each in enumerate(arguments) if isinstance(each, Part) or np.ndim(each)]
    parts = [as_part(arguments[i]) for i in places]
    shape = np.broadcast_shapes(*(part.shape for part in parts))
    scalars = {i: each for i, each in enumerate(arguments) if i not in places}
    on_blocks = functools.partial(_with_scalars, function, scalars, options)
    return Mapped(on_blocks, [broadcast(part, shape) for part in parts])


def _with_scalars(
    function: Callable[..., Any], scalars: dict[int, Any], options: dict[str, Any], *blocks: Array
) -> Any:
    arguments = list(blocks)
    for place, scalar in scalars.items():
        arguments.insert(place, scalar)
    return function(*arguments, **options)


def converted(part: Part, dtype: Any, **options: Any) -> Part | Array:
    """Change the dtype."""
    if part.dtype == dtype:
        return part
    if part.dtype == object:  # the length of text shows only in its values
        return filled(part).astype(dtype)
    casting = options.get("casting", "unsafe")
    return elementwise(np.ndarray.astype, part, dtype=dtype, casting=casting)


def always(name: Hashable, last: list[Array]) -> bool:
    """Take any repeated slice for padding, as a minimum can."""
    return True


def if_zero(name: Hashable, last: list[Array]) -> bool:
    """Take zeros and False for padding."""
    return last[0].dtype.kind in "biuf" and not last[0].any()


def if_nan(name: Hashable, last: list[Array]) -> bool:
    """Take NaN for padding."""
    return last[0].dtype.kind == "f" and bool(np.isnan(last[0]).all())


def never(name: Hashable, last: list[Array]) -> bool:
    """Let every slice count."""
    return False


def _last(part: Part, axes: Sequence[int]) -> Part:
    return transposed(part, [*(axis for axis in range(part.ndim) if axis not in axes), *axes])


def _axes(part: Part, axis: Any) -> tuple[int, ...]:
    return tuple(range(part.ndim)) if axis is None else normalize_axis_tuple(axis, part.ndim)


def _kept(result: Part, part: Part, axes: Sequence[int], keepdims: bool) -> Part | Array:
    key = tuple(None if axis in axes else slice(None) for axis in range(part.ndim))
    return indexed(result, key) if keepdims else result


def reduced(
    function: Callable[..., Any],
    is_padding: IsPadding,
    part: Part,
    axis: Any = None,
    *,
    keepdims: bool = False,
    **options: Any,
) -> Any:
    """Reduce all the axes at once."""
    axes = _axes(part, axis)

    def on_rows(block: Array) -> list[Array]:
        require_room(block.shape, block.dtype, _WORKING_COPIES)
        rows = block.reshape(*block.shape[: block.ndim - len(axes)], -1)
        with np.errstate(all="ignore"):
            return [function(rows, axis=-1, **options)]

    (result,) = map_rows(on_rows, [(_last(part, axes), axes)], [{}], is_padding)
    return _kept(result, part, axes, keepdims)


def _reduced_in_steps(
    function: Callable[..., Any],
    is_padding: IsPadding,
    part: Part,
    axis: Any = None,
    *,
    keepdims: bool = False,
    **options: Any,
) -> Any:
    """Reduce one axis after the other, from within a run outwards."""
    axes, result = _axes(part, axis), part
    if not axes or "initial" in options:
        return reduced(function, is_padding, part, axes, keepdims=keepdims, **options)
    for each in sorted(axes, reverse=True):
        result = reduced(function, is_padding, result, each, **options)
    return _kept(result, part, axes, keepdims)


def _sum(part: Part, axis: Any = None, *, keepdims: bool = False, **options: Any) -> Any:
    """Add a slice that repeats as a product, so that padding of any value takes no time."""
    axes, result = _axes(part, axis), part
    if not axes or "initial" in options or part.dtype.kind not in "biuf":
        return reduced(np.sum, if_zero, part, axes, keepdims=keepdims, **options)
    for each in sorted(axes, reverse=True):
        result = reduced(_sum_of_rows, always, result, each, length=part.shape[each], **options)
    return _kept(result, part, axes, keepdims)


def _sum_of_rows(rows: Array, axis: int, length: int, **options: Any) -> Any:
    """Sum rows whose last value repeats up to a length."""
    total = np.sum(rows, axis, **options)
    if repeats := length - rows.shape[-1]:
        last = rows[..., -1].astype(total.dtype)
        total = total + (last * np.uint32(repeats)).astype(total.dtype)
    return total


def _position(function: Callable[..., Any], part: Part, axis: Any = None, **options: Any) -> Any:
    """Find the first extreme, which no repetition can be. A flat position counts the padding."""
    return reduced(function, never if axis is None else always, part, axis, **options)


def _nanmean(part: Part, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    if len(_axes(part, axis)) == 1 or part.dtype.kind != "f":
        return reduced(np.nanmean, if_nan, part, axis, dtype=dtype, **options)
    known = elementwise(np.equal, part, part)
    numbers = elementwise(np.where, known, part, 0)
    total = _sum(numbers, axis, dtype=float, **options)
    count = _sum(known, axis, **options)
    mean = Mapped(np.divide, [total, count])
    return converted(mean, dtype or part.dtype)


def _quantiles(
    function: Callable[..., Any], is_padding: IsPadding, part: Part, q: Any, **options: Any
) -> Any:
    found = [reduced(function, is_padding, part, q=each, **options) for each in np.ravel(q)]
    return _stack(found) if np.ndim(q) else found[0]


def _nanquantile_of_rows(rows: Array, axis: int, q: float, **options: Any) -> Any:
    """Take all rows with equally many numbers at once, where NumPy would loop over the rows."""
    if rows.dtype.kind != "f":
        return np.nanquantile(rows, q, axis, **options)
    ordered, counts = np.sort(rows), np.count_nonzero(~np.isnan(rows), axis=-1)
    dtype = np.nanquantile(np.zeros((1, 1), rows.dtype), q, axis, **options).dtype
    found = np.full(rows.shape[:-1], np.nan, dtype)
    for count in np.setdiff1d(counts, 0):
        alike = counts == count
        found[alike] = np.quantile(ordered[..., :count][alike], q, axis, **options)
    return found


def _accumulated(
    function: Callable[..., Any],
    is_padding: IsPadding,
    part: Part,
    axis: Any = None,
    **options: Any,
) -> Any:
    if axis is None:
        return function(filled(part), **options)
    axis = normalize_axis_index(axis, part.ndim)

    def on_rows(block: Array) -> list[Array]:
        require_room(block.shape, block.dtype, _WORKING_COPIES)
        return [function(block, axis=-1, **options)]

    inputs = [(_last(part, [axis]), [axis])]
    (result,) = map_rows(on_rows, inputs, [{axis: part.shape[axis]}], is_padding)
    return _moveaxis(result, -1, axis)


def _moveaxis(part: Part, source: Any, destination: Any) -> Part:
    # An array whose lengths are the axes' numbers shows where each goes.
    numbered = np.empty(range(part.ndim), np.dtype([]))
    return transposed(part, np.moveaxis(numbered, source, destination).shape)


def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    parts = list(map(as_part, arrays))
    axis = normalize_axis_index(axis, parts[0].ndim)
    if len({part.shape[:axis] + part.shape[axis + 1 :] for part in parts}) > 1:
        raise ValueError(f"Cannot join arrays of the shapes {[part.shape for part in parts]}.")
    dtype = np.result_type(*{part.dtype for part in parts})
    return joined([as_part(converted(part, dtype)) for part in parts if part.shape[axis]], axis)


def _stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    return _moveaxis(_concatenate([indexed(as_part(each), None) for each in arrays]), 0, axis)


def _pad(part: Part, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    fill = options.get("constant_values", 0)
    if mode != "constant" or np.ndim(fill):
        return np.pad(filled(part), pad_width, mode, **options)
    for axis, widths in enumerate(np.broadcast_to(pad_width, (part.ndim, 2))):
        before, after = (
            constant(fill, (*part.shape[:axis], width, *part.shape[axis + 1 :]), part.dtype)
            for width in widths
        )
        part = _concatenate([before, part, after], axis)
    return part


def _full_like(part: Part, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    dtype = part.dtype if dtype is None else dtype
    if shape is not None or np.ndim(fill_value):  # xarray is about to write into it
        rectangle = allocated(part.shape if shape is None else shape, np.dtype(dtype))
        rectangle[...] = fill_value
        return rectangle
    return constant(fill_value, part.shape, dtype)


def _zeros_like(part: Part, dtype: Any = None) -> Part:
    dtype = part.dtype if dtype is None else dtype
    return constant(np.zeros((), dtype), part.shape, dtype)


def _unique(part: Part, **options: Any) -> Any:
    if options:
        return np.unique(filled(part), **options)
    return np.unique(np.concatenate([np.unique(block) for _, (block,) in aligned_blocks([part])]))


def _of_first(function: Callable[..., Any], part: Any, *others: Any, **options: Any) -> Part:
    """Apply a function that is elementwise in its first argument alone."""
    return Mapped(
        functools.partial(_with_scalars, function, dict(enumerate(others, 1)), options), [part]
    )


def _take(table: Any, indices: Any, axis: int | None = None, **options: Any) -> Any:
    if axis is None and not isinstance(table, Part):
        return Mapped(functools.partial(np.take, table, **options), [indices])
    table, indices = (filled(x) if isinstance(x, Part) else x for x in (table, indices))
    return np.take(table, indices, axis, **options)


def _searchsorted(ordered: Any, values: Any, **options: Any) -> Any:
    ordered = filled(ordered) if isinstance(ordered, Part) else ordered
    return Mapped(functools.partial(np.searchsorted, ordered, **options), [as_part(values)])


def _where(condition: Any, *choices: Any) -> Any:
    return elementwise(np.where, condition, *choices) if choices else np.where(filled(condition))


def _count_nonzero(part: Part, axis: Any = None, **options: Any) -> Any:
    return _sum(as_part(converted(part, bool)), axis, **options)


def _result_type(*arrays: Any) -> Any:
    return np.result_type(*(each.dtype if isinstance(each, Part) else each for each in arrays))


_IDEMPOTENT: list[Any] = [np.any, np.all, np.min, np.max, np.amin, np.amax]
_SKIPPING_NAN: list[Any] = [np.nanmedian, np.nanstd, np.nanvar, np.nansum, np.nanprod]
_COUNTING_ALL: list[Any] = [np.mean, np.median, np.std, np.var, np.prod]
_POSITIONS: list[Any] = [np.argmin, np.argmax, np.nanargmin, np.nanargmax]
_ELEMENTWISE: list[Any] = [
    np.clip,
    np.round,
    np.around,
    np.isclose,
    np.nan_to_num,
    np.real,
    np.imag,
]

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{f: functools.partial(_reduced_in_steps, f, always) for f in _IDEMPOTENT},
    **{f: functools.partial(reduced, f, if_nan) for f in _SKIPPING_NAN},
    **{f: functools.partial(reduced, f, never) for f in _COUNTING_ALL},
    **{f: functools.partial(_position, f) for f in _POSITIONS},
    **{f: functools.partial(elementwise, f) for f in _ELEMENTWISE},
    np.nanmin: functools.partial(_reduced_in_steps, np.fmin.reduce, always),
    np.nanmax: functools.partial(_reduced_in_steps, np.fmax.reduce, always),
    np.sum: _sum,
    np.count_nonzero: _count_nonzero,
    np.nanmean: _nanmean,
    np.quantile: functools.partial(_quantiles, np.quantile, never),
    np.nanquantile: functools.partial(_quantiles, _nanquantile_of_rows, if_nan),
    np.cumsum: functools.partial(_accumulated, np.cumsum, if_zero),
    np.nancumsum: functools.partial(_accumulated, np.nancumsum, if_nan),
    np.isin: functools.partial(_of_first, np.isin),
    np.searchsorted: _searchsorted,
    np.take: _take,
    np.where: _where,
    np.unique: _unique,
    np.broadcast_to: broadcast,
    np.transpose: transposed,
    np.moveaxis: _moveaxis,
    np.reshape: reshaped,
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.pad: _pad,
    np.full_like: _full_like,
    np.zeros_like: _zeros_like,
    np.result_type: _result_type,
    np.shape: lambda part: part.shape,
    np.ndim: lambda part: part.ndim,
}
# To these ufuncs, a value that repeats makes no difference.
_EXTREMES: list[Any] = [np.fmin, np.fmax, np.minimum, np.maximum, np.logical_or, np.logical_and]
_WALKS: dict[str, Callable[..., Any]] = {"reduce": _reduced_in_steps, "accumulate": _accumulated}
UFUNC_METHODS: dict[tuple[Any, str], Callable[..., Any]] = {
    (ufunc, method): functools.partial(walk, getattr(ufunc, method), always)
    for ufunc in _EXTREMES
    for method, walk in _WALKS.items()
}
