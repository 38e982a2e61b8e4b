"""Keeping a part of a log: some of its variables, and some labels of its dimensions."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.alive import alive, with_axes_noted
from evostats.log.marks import marks_of, verified, with_marks
from evostats.log.names import RAGGED, listing

# The other variables cannot be understood without these.
_COMPANIONS = {"fitness": ["violation", "std_fitness", "n_runs"], "genome": ["target_genome"]}


def _is_several(wanted: Any) -> bool:
    return np.iterable(wanted) and not isinstance(wanted, str | tuple)


def _is_label(wanted: Any, label: Any) -> bool:
    # Seeds are floats where some run lacks one.
    is_whole = isinstance(label, float) and label.is_integer()
    return bool(wanted == label) or str(wanted) in (
        str(label),
        str(int(label) if is_whole else label),
    )


def matching(labels: Iterable[Any], wanted: Any, dim: str) -> list[int]:
    """Find one label or a list of them, also by their text, as the command line gives them."""
    available = [label.item() if isinstance(label, np.generic) else label for label in labels]
    positions = []
    for one in wanted if _is_several(wanted) else [wanted]:
        found = [k for k, label in enumerate(available) if _is_label(one, label)]
        if not found:
            raise ValueError(f"There is no {dim} {one!r} to select, only {listing(available)}.")
        positions += found
    return positions


def part_of(log: xr.Dataset, variables: Sequence[str], select: Mapping[str, Any]) -> xr.Dataset:
    """Select labels as ``log.sel`` does, and keep the named variables with their mask."""
    if unknown := [name for name in variables if name not in log.variables]:
        raise ValueError(f"There is no variable {unknown[0]!r}, only {listing(log.data_vars)}.")
    if variables:
        companions = (other for name in variables for other in _COMPANIONS.get(name, ()))
        kept = {"alive", "dropped", *variables, *companions}
        log = log.drop_vars([name for name in log.data_vars if name not in kept])
    for name in sorted(select, key=functools.partial(_turn, log)):
        log = _selected(log, name, select[name])
    return log


def _turn(log: xr.Dataset, name: str) -> int:
    """Order selections, since labels renumber the runs, and one level leaves labels as scalars."""
    if name in log.dims:
        return 0 if name == "run" else 2
    dims = log.variables[name].dims if name in log.coords else ()
    return 1 if len(dims) == 1 or "run" in dims else 3


def _selected(log: xr.Dataset, name: str, wanted: Any) -> xr.Dataset:
    if name in log.dims:
        positions = matching(log[name].values, wanted, name)
        return log.isel({name: positions if _is_several(wanted) else positions[0]})
    dims = log.variables[name].dims if name in log.coords else ()
    if len(dims) == 1:
        return log.isel({dims[0]: matching(log[name].values, wanted, name)})
    if "run" in dims and not set(dims) & set(RAGGED):
        return _runs_at(log, _positions_of_runs(log.variables[name], wanted, name))
    raise ValueError(f"There is no dimension {name!r} to select, only {listing(log.dims)}.")


def _positions_of_runs(label: xr.Variable, wanted: Any, name: str) -> xr.Variable:
    """Find each cell's runs with some labels. Equal labels line up, and -1 stands for no run."""
    label = label.transpose(..., "run")
    codes, distinct = pd.factorize(label.values.ravel())
    found = []
    for code in matching(distinct, wanted, name):
        has_it = codes.reshape(label.shape) == code
        first = np.argsort(~has_it, kind="stable")[..., : has_it.sum(axis=-1).max()]
        found.append(np.where(np.take_along_axis(has_it, first, -1), first, -1))
    return xr.Variable(
        label.dims, np.concatenate(found or [np.empty((*label.shape[:-1], 0), int)], axis=-1)
    )


def _runs_at(log: xr.Dataset, positions: xr.Variable) -> xr.Dataset:
    """Take other runs from each cell, and number them anew. A cell that lacks one is padded."""
    plain, exists = verified(log), positions >= 0
    is_full = bool(exists.all())
    if not is_full and "genome" in plain:
        plain = plain.assign(alive=with_axes_noted(alive(plain)))
    variables = {}
    for name, variable in plain.variables.items():
        if "run" not in variable.dims or name == "run":
            continue
        dims = [*(dim for dim in positions.dims if dim not in variable.dims), *variable.dims]
        taken = variable.isel(run=positions.clip(min=0)).transpose(*dims)
        variables[name] = taken if is_full else _padded(taken, exists, str(name))
    part = plain.drop_dims("run").assign(variables)
    part = part.assign_coords(run=np.arange(positions.sizes["run"]))
    return with_marks(part[list(plain.variables)].set_coords(list(plain.coords)), marks_of(log))


def _padded(variable: xr.Variable, exists: xr.Variable, name: str) -> xr.Variable:
    """Pad as every log is: a genome and its mask with zeros, text with "", all else with NaN."""
    if name not in ("genome", "alive") and variable.dtype.kind != "U":
        numbers = variable.astype(float) if variable.dtype.kind in "biu" else variable
        return cast(xr.Variable, numbers.where(exists))
    padded: xr.Variable = variable.where(exists, np.zeros((), variable.dtype))
    padded.attrs = variable.attrs | ({"padding": "zeros"} if name == "genome" else {})
    return padded
