"""Stating whether lower or higher is better. It is never guessed."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
import xarray as xr

from evostats.log.marks import marked
from evostats.log.names import as_dataset, require_choice
from evostats.log.roles import (
    EACH_OBJECTIVE,
    FITNESS_STATISTICS,
    SENSES,
    Role,
    default_variable,
    fitness_name,
    is_known_quantity,
    outcome_variables,
    role_of,
)

Sense: TypeAlias = str | Sequence[str] | Mapping[str, str]
_LogT = TypeVar("_LogT", xr.Dataset, xr.DataArray)


def sense_of(values: xr.DataArray | xr.Variable) -> str | None:
    """Return ``"min"``, ``"max"``, or None where the variable does not say."""
    log = as_dataset(xr.DataArray(values).rename("values"))
    return role_of(log, "values").sense


def with_sense(log: _LogT, sense: Sense) -> _LogT:
    """State whether lower or higher values are better.

    The sense holds for these numbers, and for any selection of them. Where arithmetic has changed
    them, the old ``optimum`` is dropped, so state a new one after this call.

    Parameters
    ----------
    log : Dataset or DataArray
        The log. It is not changed.
    sense : {"min", "max"}, sequence or mapping
        One sense for the fitness, a sequence with one per objective, or a mapping from variable
        names to senses.

    Returns
    -------
    Dataset or DataArray
        The log with its sense. ``min_fitness`` and ``max_fitness`` of a per-generation log become
        ``fitness`` and ``worst_fitness``.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> log = xr.Dataset({"fitness": ("run", [3.0, 1.0])})
    >>> evostats.with_sense(log, "min").fitness.attrs["sense"]
    'min'
    """
    if isinstance(log, xr.DataArray):
        dataset = as_dataset(log)
        (name,) = dataset.data_vars
        stated = marked(stating(dataset, sense, confirmed=True))
        return stated[name if name in stated else "fitness"].rename(log.name)
    return marked(stating(as_dataset(log), sense, confirmed=True))


def stating(log: xr.Dataset, sense: Sense, *, confirmed: bool) -> xr.Dataset:
    """Put a sense into the attributes. One that was only typed in is not ``confirmed``."""
    log = log.copy()
    if not isinstance(sense, Mapping):
        extremes = "min_fitness" in log or "max_fitness" in log
        return _state(log, "fitness" if extremes else default_variable(log), sense, confirmed)
    for name, value in sense.items():
        log = _state(log, name, value, confirmed)
    return log


def senses_of(sense: str | Sequence[str]) -> list[str]:
    """Check one sense, or one for each objective, and list them."""
    senses = list(map(str, sense)) if np.ndim(sense) and len(sense) else [str(sense)]
    for value in senses:
        require_choice("sense", value, SENSES)
    return senses


def _state(log: xr.Dataset, name: str, sense: str | Sequence[str], confirmed: bool) -> xr.Dataset:
    senses = senses_of(sense)
    if name == "fitness" and fitness_name(log) is None:
        worst = "max" if senses[0] == "min" else "min"
        ends = {f"{senses[0]}_fitness": "fitness", f"{worst}_fitness": "worst_fitness"}
        log = log.rename({old: new for old, new in ends.items() if old in log})
    role = role_of(log, name, "with_sense")
    name, variable = role.name, log.variables[role.name]
    count = variable.sizes.get("objective", 1)
    if isinstance(sense, str):
        senses *= count
    if len(senses) != count:
        raise ValueError(f"Got {len(senses)} senses for {count} objective(s) of {name!r}.")
    if variable.dtype == bool:
        variable.attrs["quantity"] = "truth"
    if "objective" in variable.dims:
        log = log.assign_coords(objective_sense=("objective", senses))
        senses = [EACH_OBJECTIVE]
    statistics = [other for other in FITNESS_STATISTICS if _goes_with(log, other, role)]
    if "optimum" in variable.attrs and name in [*outcome_variables(log), fitness_name(log)]:
        log = _with_true_optimum(log, name, statistics)
    for own in statistics:
        log.variables[own].attrs = dict(role_of(log, own).attrs)
    for own in (name, *statistics):
        attrs = log.variables[own].attrs
        attrs["sense"] = senses[0]
        if confirmed:
            attrs["confirmed"] = 1
        if is_known_quantity(own):
            attrs.setdefault("quantity", own)
    return log


def _goes_with(log: xr.Dataset, name: str, fitness: Role) -> bool:
    """Tell whether a statistic shares a fitness's sense: not if only one has been changed."""
    if not fitness.is_fitness or name not in log:
        return False
    attrs = log.variables[name].attrs
    derived = attrs.get("quantity") == "derived"
    return bool(derived or attrs.get("optimum") == fitness.attrs.get("optimum"))


def _with_true_optimum(log: xr.Dataset, name: str, statistics: list[str]) -> xr.Dataset:
    """Drop the optimum of numbers that arithmetic has changed, or put 0 where they are errors."""
    are_errors = log.variables[name].attrs["optimum"] == "zero"
    per_run = "optimum" in log.variables and "run" in log.variables["optimum"].dims
    if per_run and not are_errors and not role_of(log, name).is_truth:
        raise ValueError(
            f"Each run has an 'optimum' of its own, which may no longer fit {name!r}, whose "
            'numbers have changed. Call drop_vars("optimum") first, and after with_sense state '
            "the right one with assign_coords(optimum=...)."
        )
    log = (
        log.assign_coords(optimum=0.0) if are_errors else log.drop_vars("optimum", errors="ignore")
    )
    for other in FITNESS_STATISTICS:
        if other in log:
            log.variables[other].attrs["optimum"] = "unknown"
    if f"std_{name}" in log and not are_errors:
        log.variables[f"std_{name}"].attrs["optimum"] = "unknown"
    for own in (name, *statistics):
        log.variables[own].attrs.pop("optimum", None)
    return log
