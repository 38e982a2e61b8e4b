"""The array that xarray holds in place of a padded one."""

import math
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from evostats.kernels.blocks import Array
from evostats.ragged import functions
from evostats.ragged.indexing import indexed, reshaped
from evostats.ragged.parts import Part, as_part, boxes_of, transposed
from evostats.ragged.walk import filled

# An array of up to so many cells is NumPy's, whatever its padding.
SMALL_CELLS = 2**18


def _method(function: Any) -> Callable[..., Any]:
    def method(self: "RaggedArray", *arguments: Any, **options: Any) -> Any:
        return function(self, *arguments, **options)

    return method


class RaggedArray(NDArrayOperatorsMixin):
    """A read-only array whose padding takes no memory, and whose values may be on disk.

    Selections, arithmetic and the usual reductions leave the padding out. Anything else, such as
    ``np.asarray``, fills it in, or raises MemoryError where that would not fit.
    """

    def __init__(self, part: Part) -> None:
        self.part = part
        self.shape, self.dtype, self.ndim = part.shape, part.dtype, part.ndim
        self.size = math.prod(part.shape)
        self._token = uuid.uuid4().hex

    @property
    def nbytes(self) -> int:
        """The bytes in memory that it reads from."""
        return sum(getattr(box.values, "nbytes", 0) for box in boxes_of(self.part))

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(filled(self.part)) if self.size == 1 else bool(np.empty(2))

    def __repr__(self) -> str:
        return f"RaggedArray(shape={self.shape}, dtype={self.dtype})"

    def _repr_inline_(self, max_width: int) -> str:
        return "ragged"

    def __dask_tokenize__(self) -> str:
        return self._token

    def __deepcopy__(self, memo: Any) -> "RaggedArray":
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        rectangle = filled(self.part).astype(dtype or self.dtype, copy=False)
        rectangle.flags.writeable = bool(copy)  # or an edit of `.values` would be lost in silence
        return rectangle

    def to_numpy(self) -> Array:
        """Return a padded copy."""
        return filled(self.part)

    def __getitem__(self, key: Any) -> Any:
        found = _wrapped(indexed(self.part, _unwrapped(key)))
        if isinstance(found, np.ndarray):
            found.flags.writeable = False  # it is no view, so an edit would not reach this array
        return found

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "A ragged log cannot be edited in place. Use log.assign or log.where, or fill in its "
            "padding first: log.as_numpy()."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if not all(map(_is_plain, inputs)):
            return NotImplemented
        if any(isinstance(target, RaggedArray) for target in options.get("out", ())):
            del options["out"]  # `x += 1` makes a new array
        if options.keys() <= {"dtype", "axis", "keepdims", "initial"}:
            if method == "__call__" and ufunc.nout == 1 and ufunc.signature is None:
                return _wrapped(functions.elementwise(ufunc, *_unwrapped(inputs), **options))
            if own := functions.UFUNC_METHODS.get((ufunc, method)):
                return _wrapped(own(self.part, **{"axis": 0, **options}))
        return _on_rectangles(getattr(ufunc, method), inputs, options)

    def __array_function__(
        self, function: Any, types: Sequence[type], arguments: Any, options: dict[str, Any]
    ) -> Any:
        if not all(issubclass(kind, np.ndarray | RaggedArray) for kind in types):
            return NotImplemented
        unusual = options.get("out") is not None or {"where", "weights", "order"} & options.keys()
        if function not in functions.FUNCTIONS or unusual:
            return _on_rectangles(function, arguments, options)
        options = {name: _unwrapped(value) for name, value in options.items() if name != "out"}
        return _wrapped(functions.FUNCTIONS[function](*_unwrapped(arguments), **options))

    def astype(self, dtype: Any, **options: Any) -> Any:
        """Change the dtype."""
        return _wrapped(functions.converted(self.part, dtype, **options))

    def transpose(self, *axes: Any) -> Any:
        """Reorder the axes."""
        return _wrapped(transposed(self.part, axes[0] if len(axes) == 1 else axes or None))

    def reshape(self, *shape: Any) -> Any:
        """Change the shape."""
        return _wrapped(reshaped(self.part, shape[0] if len(shape) == 1 else shape))

    def copy(self) -> "RaggedArray":
        """Return the array itself, which cannot change."""
        return self

    all, any, max, min, sum = map(_method, (np.all, np.any, np.max, np.min, np.sum))
    argmax, argmin, mean = map(_method, (np.argmax, np.argmin, np.mean))
    clip, ravel, round = map(_method, (np.clip, np.ravel, np.round))
    real, imag = property(np.real), property(np.imag)


def is_ragged(values: Any) -> bool:
    """Tell whether an array, or the array of a variable, is ragged. Nothing is loaded."""
    return isinstance(getattr(values, "_data", values), RaggedArray)


def part_of(values: Any) -> Part:
    """Return the part of a ragged array, or any other array as a part."""
    return as_part(_unwrapped(values))


def as_array(part: Part) -> Any:
    """Return a part as a ragged array, or as NumPy's if it is small."""
    is_small = part.ndim < 2 or math.prod(part.shape) <= SMALL_CELLS
    return filled(part) if is_small else RaggedArray(part)


def _wrapped(result: Any) -> Any:
    return as_array(result) if isinstance(result, Part) else result


def _is_plain(operand: Any) -> bool:
    """Tell an operand from those of xarray and Dask, which wrap this array in their own."""
    return isinstance(operand, np.ndarray | RaggedArray) or not hasattr(operand, "__array_ufunc__")


def _replaced(argument: Any, replace: Callable[[RaggedArray], Any]) -> Any:
    if isinstance(argument, RaggedArray):
        return replace(argument)
    if type(argument) in (list, tuple):
        return type(argument)(_replaced(each, replace) for each in argument)
    return argument


def _unwrapped(argument: Any) -> Any:
    return _replaced(argument, lambda array: array.part)


def _on_rectangles(function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    options = {name: _replaced(value, np.asarray) for name, value in options.items()}
    return function(*_replaced(arguments, np.asarray), **options)
