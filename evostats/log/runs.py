"""Building a log from a list of labelled runs."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, cast

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.followers import followers
from evostats.log.labels import as_index, label_array
from evostats.log.layout import PlacedRun, layout_of
from evostats.log.padding import finish
from evostats.memory import require_memory
from evostats.ragged.building import stays_padded

# These describe what a run was set to do, so they lie along factors wherever they can.
_SETTINGS = ("optimum", "max_evaluations", "function", "dimension")


@dataclass(frozen=True)
class Run:
    """One run: the cell it belongs to, its arrays, and single values that describe it."""

    factors: Mapping[str, Any]
    # Arrays, or parts of a ragged array where populations vary or stay on disk.
    values: Mapping[str, Any]
    labels: Mapping[str, Any] = field(default_factory=dict)
    # Ascending labels of the arrays' first axis, where they are not 0, 1, 2, ...
    generations: NDArray[Any] | None = None
    # Whether the run reached its end, where that is known.
    finished: bool | None = None


def from_runs(
    runs: Sequence[Run],
    dims: Mapping[str, tuple[str, ...]] | None = None,
    default: tuple[str, ...] = ("generation",),
    kind: str | None = None,
    on_disk: bool = False,
) -> xr.Dataset:
    """Join runs into one log, which has no sense yet. It is ragged if it is large and uneven.

    `dims` names the axes of the arrays that do not have the `default` ones. Runs, and labels
    other than numbers, keep their order. Labels keep their type. `kind` is the genome's.
    With `on_disk`, the runs' arrays are not loaded.
    """
    factors = {
        name: [run.factors.get(name, "") for run in runs]
        for name in dict.fromkeys(name for run in runs for name in run.factors)
    }
    keys = {name: list(map(label_key, labels)) for name, labels in factors.items()}
    following = followers(keys)
    leading = {name: keys[name] for name in keys if name not in following}
    coords, places = _cells(factors, leading, len(runs))
    outer = {name: len(labels) for name, labels in coords.items()}
    names = dict.fromkeys(name for run in runs for name in run.values)
    axes = {name: (dims or {}).get(name, default) for name in names}
    inner: dict[str, int] = {}
    for name in names:
        shapes = {run.values[name].shape for run in runs if name in run.values}
        for dim, sizes in zip(axes[name], zip(*shapes, strict=True), strict=True):
            inner[dim] = max(inner.get(dim, 0), *sizes)
    rows = None
    if any(run.generations is not None for run in runs):
        numbered = [_generations(run) for run in runs]
        coords["generation"] = np.unique(np.concatenate(numbered))
        inner["generation"] = len(coords["generation"])
        rows = [np.searchsorted(coords["generation"], labels) for labels in numbered]
    layouts = {}
    for name in names:
        own_rows = rows if axes[name] and rows else [None] * len(runs)
        arrays = (run.values.get(name) for run in runs)
        shape = (*outer.values(), *(inner[dim] for dim in axes[name]))
        layouts[name] = layout_of(name, list(map(PlacedRun, places, arrays, own_rows)), shape)
    label_names = dict.fromkeys(name for run in runs for name in run.labels)
    per_run = 8 * (4 + len(label_names) + sum(not axes[name] for name in names))
    require_memory(outer, per_run, "The runs fill too few cells. Read them in parts.")
    rectangle = sum(layout.rectangle_bytes for layout in layouts.values())
    data = sum(layout.data_bytes for layout in layouts.values())
    padded = not on_disk and stays_padded(rectangle, data)
    variables = {}
    for name, layout in layouts.items():
        values = layout.padded() if padded or not axes[name] else layout.ragged()
        attrs = {"kind": kind} if kind and name == "genome" else {}
        variables[name] = xr.Variable((*outer, *axes[name]), values, attrs)
    labels = {
        name: _label(
            [run.labels.get(name) for run in runs], _choices(name, tuple(outer)), outer, places
        )
        for name in label_names
    }
    for name, leaders in following.items():
        labels[name] = _label([run.factors.get(name) for run in runs], [leaders], outer, places)
    if any(run.finished is not None for run in runs):
        labels["finished"] = _finished(runs, outer, places)
    indexes = {name: as_index(labels) for name, labels in coords.items()}
    return finish(xr.Dataset(variables, indexes | labels))


def label_key(label: Any) -> Hashable:
    """Return a key under which 1 and 1.0 are one label, True is another, and NaN is None."""
    if type(label) in (str, int):  # nearly all, and there may be one for each run
        return cast(Hashable, label)
    if isinstance(label, tuple | list):
        return tuple(map(label_key, label))
    if isinstance(label, float) and math.isnan(label):
        return None
    return (bool, bool(label)) if isinstance(label, bool | np.bool_) else label


def _is_number(label: Any) -> bool:
    return isinstance(label, Real) and not isinstance(label, bool)


def _finished(
    runs: Sequence[Run], outer: Mapping[str, int], places: Sequence[tuple[int, ...]]
) -> xr.Variable:
    """Return booleans if they are known everywhere, else 1, 0 and NaN."""
    flags = np.full(tuple(outer.values()), np.nan)
    flags[tuple(np.transpose(places))] = np.array([run.finished for run in runs], float)
    return xr.Variable(tuple(outer), flags if np.isnan(flags).any() else flags.astype(bool))


def _cells(
    factors: Mapping[str, list[Any]], leading: Mapping[str, list[Hashable]], count: int
) -> tuple[dict[str, NDArray[Any]], list[tuple[int, ...]]]:
    """Return the labels of every factor and of ``run``, and each run's index along them."""
    coords, columns = {}, []
    for name, keys in leading.items():
        distinct = dict(zip(keys, factors[name], strict=True))
        if all(map(_is_number, distinct.values())):
            distinct = dict(sorted(distinct.items()))
        position = {key: i for i, key in enumerate(distinct)}
        coords[name] = label_array(distinct.values())
        columns.append([position[key] for key in keys])
    filled: Counter[tuple[int, ...]] = Counter()
    places = []
    for cell in zip(*columns, strict=True) if columns else [()] * count:
        places.append((*cell, filled[cell]))
        filled[cell] += 1
    return coords | {"run": np.arange(max(filled.values()))}, places


def _generations(run: Run) -> NDArray[Any]:
    if run.generations is not None:
        return run.generations
    return np.arange(next(iter(run.values.values())).shape[0])


def _choices(name: str, everything: tuple[str, ...]) -> list[tuple[str, ...]]:
    """List the dimensions along which a label may lie, the fewest first."""
    if name in _SETTINGS:
        return [("problem",) if "problem" in everything else (), everything[:-1], everything]
    return [("run",), everything]


def _label(
    labels: list[Any],
    choices: list[tuple[str, ...]],
    outer: Mapping[str, int],
    places: Sequence[tuple[int, ...]],
) -> xr.Variable:
    """Lay a label along the first dimensions that determine it. None stands for no label."""
    keys = list(map(label_key, labels))
    distinct = dict(zip(keys, labels, strict=True))
    distinct.pop(None, None)
    position = {key: i for i, key in enumerate(distinct)}
    codes = np.array([position.get(key, -1) for key in keys])
    indices = dict(zip(outer, np.array(places).T, strict=True))
    for dims in choices:
        shape = [outer[dim] for dim in dims]
        flat = np.zeros(len(codes), int)
        for dim in dims:
            flat = flat * outer[dim] + indices[dim]
        laid = np.full(int(np.prod(shape)), -1)
        laid[flat] = codes
        if np.array_equal(laid[flat], codes):
            break
    values = _label_values(list(distinct.values()), gaps=bool((laid < 0).any()))
    return xr.Variable(dims, values[laid].reshape(shape))


def _label_values(labels: list[Any], gaps: bool) -> NDArray[Any]:
    """Put distinct labels in an array. With `gaps` it ends in the value for a run without one."""
    blank: Any
    if any(isinstance(label, bool | np.bool_ | tuple) for label in labels):
        blank = None
    elif all(map(_fits_a_float, labels)):
        blank = np.nan
    else:
        labels, blank = list(map(str, labels)), ""
    return label_array([*labels, blank] if gaps else labels)


def _fits_a_float(label: Any) -> bool:
    """Tell whether a float holds this label. Long seeds become text, so as not to be rounded."""
    return isinstance(label, float) or (_is_number(label) and bool(abs(label) <= 2**53))
