"""A run's columns, each with a row for every individual, of which only slices need be in memory."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_FEW_ROWS, _ROWS_AT_ONCE = 256, 2**20


class Column(Protocol):
    """An array, or what stands for one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of rows, and of the values in each."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class Repeated:
    """A column whose values each fill the rows up to their end, as a generation's number does."""

    values: NDArray[Any]
    ends: NDArray[np.intp]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return np.repeat(self.values, np.diff(self.ends, prepend=0))[rows]


def without_repeats(column: NDArray[Any]) -> Column:
    """Keep each stretch of equal values once, where that saves memory."""
    if column.ndim > 1 or len(column) < _FEW_ROWS:
        return column
    ends = np.append(np.flatnonzero(column[1:] != column[:-1]) + 1, len(column))
    if 4 * len(ends) > len(column):
        return column
    values = column[ends - 1]
    return Repeated(values, ends, column.shape, column.dtype, values.nbytes + ends.nbytes)


class Joined:
    """Columns end to end. What some of them lack is NaN, or empty text.

    A column may be None, and `places` may give the positions of its values in a row of `width`.
    """

    def __init__(
        self,
        columns: Sequence[Column | None],
        lengths: Sequence[int],
        places: Sequence[list[int]] = (),
        width: int = 0,
    ) -> None:
        self._columns, self._places = columns, places
        self._starts = [0, *itertools.accumulate(lengths)]
        present = [column for column in columns if column is not None]
        tails = {column.shape[1:] for column in present}
        self._is_uniform = len(present) == len(columns) and len(tails) == 1 and not width
        self.shape = (self._starts[-1], *max(*tails, (width,) if width else ()))
        dtype = np.result_type(*{column.dtype for column in present})
        self.dtype = dtype if self._is_uniform else with_blanks(dtype)[0]
        self.nbytes = sum(column.nbytes for column in present)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(self.shape[0])
        starts = self._starts
        numbers = range(bisect.bisect_right(starts, start) - 1, bisect.bisect_left(starts, stop))
        pieces = [
            None
            if (own := self._columns[i]) is None
            else own[max(start - starts[i], 0) : stop - starts[i]]
            for i in numbers
        ]
        if self._is_uniform:
            return np.concatenate(
                [piece for piece in pieces if piece is not None], dtype=self.dtype
            )
        joined = np.full((stop - start, *self.shape[1:]), with_blanks(self.dtype)[1], self.dtype)
        for i, piece in zip(numbers, pieces, strict=True):
            if piece is not None:
                first = max(starts[i] - start, 0)
                across: list[Any] = [slice(size) for size in piece.shape[1:]]
                if self._places and self._places[i]:
                    across = [self._places[i]]
                joined[(slice(first, first + len(piece)), *across)] = piece
        return joined


def with_blanks(dtype: np.dtype[Any]) -> tuple[np.dtype[Any], Any]:
    """Return a type that can also stand for no value, and what does."""
    if dtype.kind == "U":
        return dtype, ""
    return dtype if dtype.kind == "f" else np.dtype(float), np.nan


def full_bytes(column: Column) -> int:
    """Return the memory that a column would take as an array."""
    return math.prod(column.shape) * column.dtype.itemsize


def _stretches(column: Column) -> Iterator[tuple[int, NDArray[Any]]]:
    step = max(_ROWS_AT_ONCE // max(math.prod(column.shape[1:]), 1), 1)
    for start in range(0, column.shape[0], step):
        yield start, column[start : start + step]


def changes(column: Column) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return the rows at which a column takes a new value, then its length; and those values."""
    if isinstance(column, np.ndarray):
        is_new = np.ones(len(column) + 1, bool)
        np.not_equal(column[1:], column[:-1], out=is_new[1:-1])
        (starts,) = is_new.nonzero()
        return starts, column[starts[:-1]]
    rows: list[Any] = []
    values, last = [], None
    for start, stretch in _stretches(column):
        is_new = np.empty(len(stretch), bool)
        is_new[0], is_new[1:] = last is None or stretch[0] != last, stretch[1:] != stretch[:-1]
        (new,) = is_new.nonzero()
        rows.append(start + new)
        values.append(stretch[new])
        last = stretch[-1]
    return np.concatenate([*rows, column.shape[:1]]), np.concatenate(values)


def at_rows(column: Column, rows: NDArray[np.intp]) -> NDArray[Any]:
    """Return a column's values at rising rows."""
    if isinstance(column, np.ndarray):
        return np.asarray(column[rows])
    found = []
    for start, stretch in _stretches(column):
        first, end = rows.searchsorted([start, start + len(stretch)])
        found.append(stretch[rows[first:end] - start])
    return np.concatenate(found)
