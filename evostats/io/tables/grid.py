"""Putting a table's rows in their places in the log's arrays."""

import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from evostats.io.tables.keys import Key, Keys, first_rows, flat_codes, groups, is_constant, ranks
from evostats.log.followers import DESIGN, followers
from evostats.log.names import AXES
from evostats.memory import require_bytes, require_memory
from evostats.ragged.array import as_array
from evostats.ragged.building import scattered, stays_padded


@dataclass(frozen=True)
class Grid:
    """The log's dimensions, with each row's position along them.

    `followers` holds the factors that other factors determine, each with those. In a grid that is
    `ragged`, what lies along a run gets no padding.
    """

    keys: dict[str, Key]
    rows: int
    followers: dict[str, tuple[Key, tuple[str, ...]]] = field(default_factory=dict)
    ragged: bool = False
    _places: dict[tuple[str, ...], Key] = field(default_factory=dict)
    _orders: dict[tuple[str, ...], NDArray[np.intp]] = field(default_factory=dict)

    def without(self, *dims: str) -> tuple[str, ...]:
        """List all other dimensions."""
        return tuple(dim for dim in self.keys if dim not in dims)

    def place(self, dims: tuple[str, ...]) -> Key:
        """Return each row's position in a flattened array over some dimensions."""
        if dims not in self._places:
            codes = flat_codes([self.keys[dim] for dim in dims], self.rows)
            size = math.prod(len(self.keys[dim]) for dim in dims)
            self._places[dims] = Key(codes, np.broadcast_to(0, size))
        return self._places[dims]

    @functools.cached_property
    def in_order(self) -> bool:
        """Whether the rows fill the grid in its own order, as those of most logs do."""
        place = self.place(self.without())
        return len(place) == self.rows and bool((place.codes[1:] > place.codes[:-1]).all())

    def coarsest(self, values: NDArray[Any], choices: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        """Return the first choice of dimensions that holds all the values, else all dimensions."""
        everything = self.without()
        fitting = (d for d in choices if d == everything or is_constant(values, self._groups(d)))
        return next(fitting, everything)

    def _is_ragged(self, dims: tuple[str, ...]) -> bool:
        return self.ragged and bool({*AXES[1:]} & {*dims})

    def _groups(self, dims: tuple[str, ...]) -> Key:
        if not self._is_ragged(dims):
            return self.place(dims)
        return groups((self.keys[dim] for dim in dims), self.rows)

    def _scattered(self, values: NDArray[Any], dims: tuple[str, ...], fill: Any) -> Any:
        if dims not in self._orders:
            self._orders[dims] = np.unique(self.place(dims).codes, return_index=True)[1]
        order = self._orders[dims]
        places = [self.keys[dim].codes[order] for dim in dims]
        shape = tuple(len(self.keys[dim]) for dim in dims)
        return as_array(scattered(values[order], places, shape, fill))

    def spread(
        self, values: NDArray[Any], dims: tuple[str, ...], tail: str = "", fill: Any = None
    ) -> xr.Variable:
        """Scatter rows over dimensions, padding text with "" and numbers with NaN."""
        place, kind = self.place(dims), values.dtype.kind
        shape = (len(place), *values.shape[1:])
        if fill is None and kind in "biu":
            if self.occupied(dims).all():
                fill = 0
            elif kind != "b" and max(-int(values.min()), int(values.max())) > 2**53:
                values = values.astype(str)  # a float would round a long seed
            else:
                values = values.astype(float)
        if fill is None or kind == "U":
            fill = {"U": "", "m": "NaT", "M": "NaT"}.get(values.dtype.kind, np.nan)
        if self._is_ragged(dims):
            return xr.Variable((*dims, tail) if tail else dims, self._scattered(values, dims, fill))
        if dims == self.without() and self.in_order:
            array = np.array(values, order="C")
        else:
            array = np.full(shape, fill, values.dtype)
            array[place.codes] = values
        sizes = [len(self.keys[dim]) for dim in dims]
        return xr.Variable((*dims, tail) if tail else dims, array.reshape((*sizes, *shape[1:])))

    def occupied(self, dims: tuple[str, ...]) -> Any:
        """Tell which places have a row."""
        if self._is_ragged(dims):
            return self._scattered(np.ones(self.rows, bool), dims, False)
        mask = np.full([len(self.keys[dim]) for dim in dims], self.in_order)
        if not self.in_order:
            mask.reshape(-1)[self.place(dims).codes] = True
        return mask

    def with_room_for(self, values: Collection[NDArray[Any]]) -> "Grid":
        """Choose the form of the log, and refuse one that cannot fit in memory."""
        cells = math.prod(map(len, self.keys.values()))
        per_row = 1 + max(8, sum(max(8, column.nbytes // self.rows) for column in values))
        require_bytes(self.rows * per_row, "The log", "Read it in parts.")
        if stays_padded(cells * per_row, self.rows * per_row):
            return self
        self._require_plausible(per_row)
        return replace(self, ragged=True)

    def _require_plausible(self, per_row: int) -> None:
        """Refuse a grid that is huge for another reason than uneven runs, and name the cause."""
        sizes = {dim: len(key) for dim, key in self.keys.items()}
        widest = max(sizes, key=lambda dim: sizes[dim])
        cause = (
            f"The table has only {self.rows:,} rows, but {sizes[widest]:,} different values of "
            f"{widest!r}. If that column holds times or ids, which differ from run to run, give "
            "its role to the right column, or to None, in columns=."
        )
        per_run = self.without(*AXES[1:])
        require_memory({dim: sizes[dim] for dim in per_run}, per_row, cause)
        longest = np.bincount(groups((self.keys[dim] for dim in per_run), self.rows).codes).max()
        if sizes[widest] > 4 * longest and widest not in per_run:
            require_memory(sizes, per_row, cause)


def ordered(keys: dict[str, Key], rows: int) -> Grid:
    """Put the factors before the axes of a run. Without runs, there is one."""
    keys = {"run": Key(np.zeros(rows, np.intp), np.arange(1))} | keys
    following = _followers({dim: key for dim, key in keys.items() if dim not in AXES}, rows)
    dims = [dim for dim in keys if dim not in (*AXES, *following)]
    dims += [axis for axis in AXES if axis in keys]
    labels = {name: (keys[name], leaders) for name, leaders in following.items()}
    return Grid({dim: keys[dim] for dim in dims}, rows, labels).with_room_for(())


def _followers(factors: dict[str, Key], rows: int) -> dict[str, tuple[str, ...]]:
    varied = {dim: key for dim, key in factors.items() if len(key) > 1 and dim != "metric"}
    if len(varied) < 2 or set(varied) <= set(DESIGN):
        return {}
    cells = first_rows(groups(varied.values(), rows))
    return followers({dim: key.codes[cells].tolist() for dim, key in varied.items()})


def slots(keys: Keys, rows: int) -> tuple[dict[str, Key], dict[str, Key]]:
    """Renumber runs and individuals whose ids would widen the array. Return the ids as well."""
    keys, ids = dict(keys), {}
    for axis, inner in (("run", AXES), ("individual", ("individual",))):
        if axis in keys and not _first_has_all(keys, axis, inner):
            owner = groups((key for dim, key in keys.items() if dim not in inner), rows)
            if np.bincount(owner.codes).max() >= len(keys[axis]) and axis == "individual":
                continue
            slot = ranks(keys[axis], owner)
            if len(slot) < len(keys[axis]):
                ids[f"{axis}_id"], keys[axis] = keys[axis], slot
    return keys, ids


def _first_has_all(keys: Keys, axis: str, inner: tuple[str, ...]) -> bool:
    """Tell cheaply whether the first row's population or cell has every label of an axis."""
    rows = slice(4 * len(keys[axis])) if axis == "individual" else slice(None, None, 61)
    own = np.ones(len(keys[axis].codes[rows]), bool)
    for key in (key for dim, key in keys.items() if dim not in inner):
        own &= key.codes[rows] == key.codes[0]
    return len(np.unique(keys[axis].codes[rows][own])) == len(keys[axis])


def plain_values(cells: pd.Series) -> NDArray[Any]:
    """Return a column as NumPy numbers, times or text."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype.kind != "O":
        cells = pd.Series(np.asarray(cells))
    cells = cells.infer_objects() if cells.dtype == object else cells
    if isinstance(cells.dtype, np.dtype) and cells.dtype != object:
        return cells.to_numpy()
    if cells.dtype.kind in "biuf" or not cells.notna().any():
        return cells.to_numpy(float, na_value=np.nan) if cells.hasnans else np.array(cells.tolist())
    codes, distinct = pd.factorize(cells.map(str, "ignore") if cells.dtype == object else cells)
    texts = np.array([*map(str, distinct), ""])
    cause = f"The longest text in column {cells.name!r} sets the room for all. Drop the column."
    require_memory({"row": len(codes)}, texts.itemsize, cause)
    return texts[codes]
