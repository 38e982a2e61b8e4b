"""Tying a sense to the numbers that it was stated for.

xarray keeps a variable's attributes through arithmetic, so ``-fitness`` would keep its sense.
Stating a sense therefore leaves three traces, each of which survives other operations:

- The attribute ``watched`` survives all of them. Without it a variable is taken at its word.
  ``stated`` names the sense and the variable, so arithmetic on two variables drops it.
- A mark in ``encoding`` survives selections, ``concat`` and renaming. With it, the numbers are
  those that the sense was stated for.
- The witness is a coordinate that shares the variable's memory. It follows selections and ignores
  arithmetic. Where the mark is gone, it tells ``where`` and ``astype`` from arithmetic.

A measure has its name in the attribute ``measured``. One without a sense gets the first two traces,
and is ``derived`` once the mark is gone.

Every public call begins with `verified`, which turns the traces into plain attributes.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.levels import remember_levels
from evostats.log.scales import IDEAL, require_all_scaled
from evostats.ragged.array import is_ragged, part_of
from evostats.ragged.walk import aligned_blocks

_WATCHED, _STATED, _MARK, _WITNESS = "watched", "stated", "evostats_stated", "_as_stated"
_VIOLATION_WITNESS, _SCALE_WITNESS = f"violation{_WITNESS}", f"scale{_WITNESS}"
MEASURED, DERIVED, _NO_SENSE = "measured", "derived", "none"
# What a mixture of two variables is called where it has no name.
MIXTURE = "derived_value"
_SAMPLE, _ENOUGH = 4096, 64

# "error" is the old numbers less their optimum, and "shortfall" the optimum less them.
Change: TypeAlias = Literal["none", "error", "shortfall", "rising", "other", "reduced"]


def marked(
    log: xr.Dataset, names: Iterable[Hashable] | None = None, *, witness: bool = True
) -> xr.Dataset:
    """Mark the variables that have a sense, or only these, as the numbers that it holds for."""
    log = log.copy()
    witnesses = mark_in_place(log, names)
    return log.assign_coords(witnesses) if witness and witnesses else log


def mark_in_place(
    log: xr.Dataset, names: Iterable[Hashable] | None = None
) -> dict[str, xr.Variable]:
    """Mark the variables of the caller's own copy, and return the witnesses for it to assign."""
    witnesses = {}
    for name in log.variables if names is None else names:
        variable = log.variables[name]
        if not {"sense", MEASURED} & {*variable.attrs} or name in log.xindexes:
            continue
        variable.attrs[_STATED] = f"{variable.attrs.get('sense', _NO_SENSE)} {name}"
        variable.attrs[_WATCHED] = 1
        variable.encoding[_MARK] = True
        if "sense" not in variable.attrs:
            continue
        witnesses[f"{name}{_WITNESS}"] = _twin(variable)
        if IDEAL in log.coords and "objective" in variable.dims:
            witnesses[_SCALE_WITNESS] = _twin(variable)
    if witnesses and "violation" in log.data_vars:
        witnesses[_VIOLATION_WITNESS] = _twin(log.variables["violation"])
    return witnesses


def source_name(values: xr.DataArray) -> str | None:
    """Name an array that arithmetic on a measure has left without a name; None for a fitness."""
    if f"fitness{_WITNESS}" in values.coords or _WATCHED not in values.attrs:
        return None
    name = str(values.attrs.get(_STATED, "")).partition(" ")[2] or MIXTURE
    return None if name in ("best", "best_so_far") or name in values.coords else name


def _twin(variable: xr.Variable) -> xr.Variable:
    twin = variable.copy(deep=False)
    twin.attrs, twin.encoding = {}, {}
    return twin


def marks_of(log: xr.Dataset) -> dict[str, bool]:
    """List the marked variables, and whether each has a witness. A file holds no more of them."""
    return {
        str(name): f"{variable.attrs[_STATED].partition(' ')[2]}{_WITNESS}" in log.coords
        for name, variable in log.variables.items()
        if _STATED in variable.attrs
    }


def with_marks(log: xr.Dataset, marks: Mapping[str, bool]) -> xr.Dataset:
    """Mark again what `marks_of` listed."""
    for witness in (True, False):
        names = [name for name, own in marks.items() if own == witness and name in log.variables]
        log = marked(log, names, witness=witness)
    remember_levels(log)
    return log


def verified(log: xr.Dataset) -> xr.Dataset:
    """Remove the traces, and with them whatever no longer holds for a variable's numbers."""
    witnesses = [name for name in log.coords if str(name).endswith(_WITNESS)]
    names = [
        name
        for name, variable in log.variables.items()
        if _WATCHED in variable.attrs or (name in log.data_vars and _is_comparison(variable))
    ]
    if not (witnesses or names):
        return log
    plain = log.drop_vars(witnesses).copy()
    for name in names:
        of_objectives = log.variables[name].attrs.get("sense") == "objective_sense"
        if of_objectives and _SCALE_WITNESS in witnesses and IDEAL in log.coords:
            require_all_scaled(log.variables[name], log.variables[_SCALE_WITNESS])
        checked = _checked(name, log)
        if checked.dtype == plain.variables[name].dtype:
            plain.variables[name].attrs = checked.attrs
        else:
            plain[name] = checked
        if "optimum" in checked.attrs and _MARK not in checked.encoding:
            _require_same_feasibility(log, name)
    return plain


def _require_same_feasibility(log: xr.Dataset, changed: Hashable) -> None:
    """Refuse arithmetic on a whole log, which changes the violations with the fitness."""
    violation, witness = (log.variables.get(name) for name in ("violation", _VIOLATION_WITNESS))
    if violation is None or witness is None or changed == "violation":
        return
    if violation.dtype.kind not in "biuf" or set(violation.dims) != set(witness.dims):
        return
    if (((violation > 0) != (witness > 0)) & violation.notnull()).any():
        raise ValueError(
            f"Arithmetic has changed both {changed!r} and which points are feasible. Change the "
            f"one variable alone, as in log.assign({changed}=-log.{changed}). If 'violation' is "
            f'meant as it stands, call drop_vars("{_VIOLATION_WITNESS}").'
        )


def _is_comparison(variable: xr.Variable) -> bool:
    """Tell booleans that a comparison made from those that were given a sense, or are a mask."""
    attrs = variable.attrs
    return variable.dtype == bool and attrs.get("quantity") != "truth" and "over" not in attrs


def _of_two_variables(name: Hashable, attrs: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    """Return the attributes of a mixture, which is the fitness only where it is called so."""
    lost = (
        "sense",
        "confirmed",
        "precision",
        "score",
        *(MEASURED, "measure", "metric", "radius"),
        *(() if name == "fitness" else ["quantity"]),
    )
    return {key: value for key, value in attrs.items() if key not in lost} | {"optimum": "unknown"}


def _checked(own_name: Hashable, log: xr.Dataset) -> xr.Variable:
    """Return a variable with the attributes that are true of it."""
    variable: xr.Variable = log.variables[own_name].copy(deep=False)
    watched = variable.attrs.pop(_WATCHED, False)
    if watched and _STATED not in variable.attrs:
        variable.attrs = _of_two_variables(own_name, variable.attrs)
        if variable.dtype != bool:
            return variable
    if variable.attrs.get(_STATED, "").startswith(f"{_NO_SENSE} "):
        del variable.attrs[_STATED]
        if variable.dtype != bool:
            variable.attrs |= {} if _MARK in variable.encoding else {DERIVED: 1}
            return variable
    if _STATED not in variable.attrs:
        variable.attrs.pop("sense", None)
        # Any witness of the same shape shows the padding, which a comparison has made False.
        twins = (
            twin for name, twin in log.coords.variables.items() if str(name).endswith(_WITNESS)
        )
        twin = next((twin for twin in twins if twin.dims == variable.dims), None)
        if twin is None or "alive" in log or len(log.data_vars) > 1 or twin.notnull().all():
            return variable
        variable = variable.astype(float).where(twin.notnull())
        variable.attrs = {"quantity": "truth"}
        return variable
    sense, _, name = variable.attrs.pop(_STATED).partition(" ")
    if _MARK in variable.encoding:
        return variable
    witness = log.variables.get(f"{name}{_WITNESS}")
    if witness is not None and not set(witness.dims) <= set(variable.dims):
        witness = None
    change = _change(variable, witness, log.variables.get("optimum"))
    attrs = dict(variable.attrs)
    restated = attrs.get("sense") != sense
    is_truth = variable.dtype == bool and change != "none"
    if change in ("error", "shortfall"):
        attrs["optimum"] = "zero"
    elif change != "none":
        attrs["optimum"] = "unknown"
        attrs.pop("precision", None)
        attrs |= {DERIVED: 1} if MEASURED in attrs else {}
    if change == "reduced" or is_truth:
        attrs["quantity"] = "truth" if is_truth else "derived"
        attrs.pop("score", None)
    if (change in ("shortfall", "other", "reduced") or is_truth) and not restated:
        attrs.pop("sense", None)
        attrs.pop("confirmed", None)
    # Padding is NaN, which comparisons and integers turn into a value.
    if witness is not None and (
        is_truth or (variable.dtype.kind in "biu" and witness.isnull().any())
    ):
        variable = variable.astype(float).where(witness.notnull())
    variable.attrs = attrs
    return variable


def _change(
    variable: xr.Variable, witness: xr.Variable | None, optimum: xr.Variable | None
) -> Change:
    """Tell what has been done to the numbers since their sense was stated."""
    if witness is None:
        return "reduced"
    if variable.dtype.kind not in "biufO":
        return "other"
    if optimum is None or not set(optimum.dims) <= set(variable.dims):
        optimum = xr.Variable((), np.nan)
    new, old, best = _sampled(variable, witness, optimum)
    kept = ~np.isnan(new)
    lost, new, old, best = (old - np.nan_to_num(best))[~kept], new[kept], old[kept], best[kept]
    with np.errstate(all="ignore"):
        converted = old if variable.dtype.kind in "bO" else old.astype(variable.dtype)
        same, error = new == converted, old - best
    # A reversal leaves at most one value as it was. where(..., other) and clip put in one value.
    replaced = len(np.unique(old[same])) > 1 and len(np.unique(new[~same])) == 1
    if same.all() or (replaced and variable.dtype != bool):
        return "none"
    if np.array_equal(new, error):
        return "error"
    if np.array_equal(new, -error):
        return "shortfall"
    # A logarithm or a root turns the lowest values into NaN, which may be the best of all.
    if len(lost) and lost.max() < (old - np.nan_to_num(best)).min():
        return "other"
    # Where each run has an optimum of its own, only the errors put the runs in order.
    rises = _rises_with(new, error) or ("run" not in optimum.dims and _rises_with(new, old))
    return "rising" if rises else "other"


def _rises_with(new: NDArray[np.float64], old: NDArray[np.float64]) -> bool:
    ordered = new[np.lexsort((-new, old))]
    rises = (ordered[1:] >= ordered[:-1]).all() and ordered[-1] > ordered[0]
    return bool(rises) and not np.isnan(old).any()


def _sampled(*variables: xr.Variable) -> list[NDArray[np.float64]]:
    """Sample the variables at the same places, at which the witness has values."""
    sizes = variables[0].sizes
    arrays = [variable.set_dims(sizes).data for variable in variables]
    size = math.prod(sizes.values())
    if size > _SAMPLE:
        # Steps of the golden ratio fall into step with no dimension.
        flat = (np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1 * size).astype(int)
        places = np.unravel_index(flat, tuple(sizes.values()))
        sample = _where_known([getattr(array, "vindex", array)[places] for array in arrays])
        comparable = sample[1][~np.isnan(sample[0])]
        if len(comparable) >= _ENOUGH and comparable.min() < comparable.max():
            return sample
    return _sampled_tiles(arrays) if any(map(is_ragged, arrays)) else _where_known(arrays)


def _sampled_tiles(arrays: list[Any]) -> list[NDArray[np.float64]]:
    """Sample each run of ragged arrays, whose padding a sample of the rectangle mostly hits."""
    samples = []
    for _, blocks in aligned_blocks(list(map(part_of, arrays))):
        known = _where_known(blocks)
        # Values that where() has hidden must not crowd out those that it has kept.
        for places in map(np.flatnonzero, (np.isnan(known[0]), ~np.isnan(known[0]))):
            chosen = places[:: len(places) // _SAMPLE + 1]
            samples.append([values[chosen] for values in known])
    return list(map(np.concatenate, zip(*samples, strict=True)))


def _where_known(arrays: list[Any]) -> list[NDArray[np.float64]]:
    numbers = [array.astype(float, copy=False) for array in arrays]
    known = ~np.isnan(numbers[1])
    return [np.asarray(array[known]) for array in numbers]
