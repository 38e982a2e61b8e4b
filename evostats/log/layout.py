"""Putting each run's array in its place: in one padded array, or in a ragged one."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evostats.ragged.array import as_array
from evostats.ragged.building import is_compact, placed
from evostats.ragged.parts import Box, Padded, Part, boxes_of, broadcast, constant, joined
from evostats.ragged.walk import filled

# Neighbouring runs share a box of up to so many cells, so that short runs are walked together.
_BATCH_CELLS = 2**18


class PlacedRun(NamedTuple):
    """A run's index along the factors and ``run``, its array, and its first axis's positions."""

    place: tuple[int, ...]
    array: NDArray[Any] | Part | None
    rows: NDArray[np.intp] | None


@dataclass(frozen=True)
class Layout:
    """One variable of all runs. With `lacks_genes`, a gene beyond a run's own is NaN."""

    runs: Sequence[PlacedRun]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fill: Any
    lacks_genes: bool

    @property
    def rectangle_bytes(self) -> int:
        """The size of the padded array."""
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def data_bytes(self) -> int:
        """The size of the runs' own values."""
        return sum(_cells(run.array) for run in self.runs) * self.dtype.itemsize

    def padded(self) -> NDArray[Any]:
        """Return the rectangle."""
        padded = self._blank(self.shape)
        for run in self.runs:
            if self.lacks_genes:
                padded[run.place][..., _last_length(run) :] = np.nan
            _put(padded, run.place, run)
        return padded

    def ragged(self) -> Any:
        """Return an array with the rectangle's values, which holds the runs as they are."""
        return as_array(self._along_factors(sorted(self.runs, key=lambda run: run.place), 0))

    def _blank(self, shape: Sequence[int]) -> NDArray[Any]:
        return np.full(shape, np.nan, self.dtype) if self.fill else np.zeros(shape, self.dtype)

    def _along_factors(self, runs: list[PlacedRun], axis: int) -> Part:
        """Lay out runs that share their place along the axes before this one."""
        shape = (*[1] * axis, *self.shape[axis:])
        if axis == len(runs[0].place) - 1:
            return Padded(joined(self._batches(runs), axis), shape, self.fill)
        parts, reached = [], 0
        for position, own in itertools.groupby(runs, lambda run: run.place[axis]):
            if position > reached:
                gap = (*shape[:axis], position - reached, *shape[axis + 1 :])
                parts.append(constant(self.fill, gap, self.dtype))
            parts.append(self._along_factors(list(own), axis + 1))
            reached = position + 1
        return Padded(joined(parts, axis), shape, self.fill)

    def _batches(self, runs: list[PlacedRun]) -> list[Part]:
        """Halve a cell's runs until those that share a box are short and alike."""
        rank = len(runs[0].place)
        outer, inner = (*[1] * (rank - 1), len(runs)), self.shape[rank:]
        if all(run.array is None for run in runs):
            return [constant(np.nan if self.lacks_genes else self.fill, outer + inner, self.dtype)]
        box: Part | None = self._shared_box(runs, outer)
        if box is None and len(runs) > 1:
            return self._batches(runs[: len(runs) // 2]) + self._batches(runs[len(runs) // 2 :])
        box = box or self._own_box(runs[0], outer)
        if not self.lacks_genes:
            return [Padded(box, outer + inner, self.fill)]
        with_own_genes = Padded(box, (*outer, *inner[:-1], box.shape[-1]), self.fill)
        return [Padded(with_own_genes, outer + inner, np.nan)]

    def _shared_box(self, runs: list[PlacedRun], outer: tuple[int, ...]) -> Part | None:
        if not all(isinstance(run.array, np.ndarray) for run in runs):
            return None
        if self.lacks_genes and len(set(map(_last_length, runs))) > 1:
            return None
        lengths = [max(*sizes, 1) for sizes in zip(*map(_extent, runs), strict=True)]
        cells = len(runs) * math.prod(lengths)
        if cells > _BATCH_CELLS or not is_compact(cells, sum(_cells(run.array) for run in runs)):
            return None
        box = self._blank((len(runs), *lengths))
        for i, run in enumerate(runs):
            _put(box, (i,), run)
        return Box(box.reshape(*outer, *lengths))

    def _own_box(self, run: PlacedRun, outer: tuple[int, ...]) -> Part:
        assert run.array is not None
        part = run.array if isinstance(run.array, Part) else Box(run.array)
        part = Padded(part, part.shape, self.fill, self.dtype)
        if run.rows is not None:
            part = placed(part, 0, run.rows, run.rows[-1] + 1, self.fill)
        return broadcast(part, outer + part.shape)


def layout_of(name: str, runs: Sequence[PlacedRun], shape: tuple[int, ...]) -> Layout:
    """Choose a variable's dtype and padding: zeros for a genome, "" for text, and else NaN."""
    dtype = np.result_type(*{run.array.dtype for run in runs if run.array is not None})
    lacks_genes = name == "genome" and dtype.kind != "U" and len(set(map(_last_length, runs))) > 1
    zeroed = name in ("genome", "alive") or dtype.kind == "U"
    if dtype.kind in "biu" and (lacks_genes or not zeroed):
        dtype = np.dtype(float)
    return Layout(runs, shape, dtype, np.zeros((), dtype)[()] if zeroed else np.nan, lacks_genes)


def _cells(array: NDArray[Any] | Part | None) -> int:
    if isinstance(array, Part):
        return sum(math.prod(box.values.shape) for box in boxes_of(array))
    return 0 if array is None else array.size


def _last_length(run: PlacedRun) -> int:
    return 0 if run.array is None else run.array.shape[-1]


def _extent(run: PlacedRun) -> tuple[int, ...]:
    assert run.array is not None
    if run.rows is None or not len(run.rows):
        return run.array.shape
    return (int(run.rows[-1]) + 1, *run.array.shape[1:])


def _put(padded: NDArray[Any], place: tuple[int, ...], run: PlacedRun) -> None:
    if run.array is not None:
        corner: tuple[Any, ...] = tuple(map(slice, run.array.shape))
        corner = corner if run.rows is None else (run.rows, *corner[1:])
        padded[place + corner] = filled(run.array) if isinstance(run.array, Part) else run.array
