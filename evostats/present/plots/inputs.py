"""What a figure draws, from a log or from a result, and what that is called."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import clock_of
from evostats.log.names import Log, as_dataset, factors, listing
from evostats.log.roles import NO_FACTOR, default_by, unused_name
from evostats.present.plots.style import with_direction
from evostats.present.slices import require_log, require_one_method
from evostats.results.kinds import Family, kind_of
from evostats.samples import Samples

POPULATIONS = "Individuals are the unit: this is about these populations, not about algorithms."
# The coordinate that marks the panels in which values are measured from the optimum.
ERRORS = "shows errors"


def result_of(
    data: Log, families: Collection[Family], compute: Callable[..., Any], *args: Any, **options: Any
) -> Any:
    """Pass a result of one of these families through, and compute it from a log."""
    kind = kind_of(data)
    if kind is None or kind.family not in families or isinstance(data, xr.DataArray):
        require_log(data)
        return compute(data, *args, **options)
    require_one_method(data)
    _require_no_options(kind.name, args, options)
    return data


def measure_of(
    data: Log, names: Collection[str], compute: Callable[..., Any], *args: Any, **options: Any
) -> Any:
    """Pass a single measure of one of these names through, and compute it from a log."""
    if not (isinstance(data, xr.DataArray) and data.name in names):
        require_log(data)
        return compute(data, *args, **options)
    _require_no_options(str(data.name), args, options)
    return data


def _require_no_options(name: str, args: tuple[Any, ...], options: dict[str, Any]) -> None:
    if options or any(arg is not None for arg in args):
        raise ValueError(
            f"This {name} result is computed already, so the options cannot apply. "
            f"Pass them to {name}(), or draw from the log."
        )


def variables_of(var: str | Sequence[str] | None) -> list[str | None]:
    """List the variables that a figure is asked for."""
    if var is None or isinstance(var, str):
        return [var]
    if not len(var):
        raise ValueError("var is an empty list. Name a variable, or leave it out.")
    return list(var)


def infinities(samples: Samples, error: bool) -> dict[str, str]:
    """Name the line of the worst values, as keywords of `fit_axis`."""
    if samples.violations is not None:
        return {"infinity" if error or samples.sign == 1 else "minus_infinity": "infeasible"}
    is_time = samples.role.name in ("takeover_time", "dominance_time")
    return {"infinity": "never"} if samples.role.is_runtime or is_time else {}


def reading_notes(samples: Samples) -> list[str]:
    """Say for a caption how values were read, where an axis label does not."""
    notes = []
    if precision := samples.records.get("precision"):
        notes.append(f"Errors below {precision:g} tie.")
    if samples.violations is not None:
        notes.append("A run without a feasible point counts as worse than any that has one.")
    return notes


def axis_name(along: str, result: Log) -> str:
    """Name the axis along which a result runs."""
    return clock_of(result) if along == "budget" else along


def colour_dim(values: Log, by: str | None) -> str:
    """Choose the factor of a measure that becomes colours; the others become panels."""
    if by is not None and by not in factors(values):
        raise ValueError(f"by={by!r} is no factor here. Choose from {listing(factors(values))}.")
    dims = as_dataset(values).drop_vars(list(values.coords), errors="ignore")
    single = [dim for dim in factors(values) if dim != "problem"]
    by = by or default_by(dims, values.sizes, must_be_clear=False) or next(iter(single), None)
    return by or unused_name(NO_FACTOR, values.coords)


def shown_values(samples: Samples, values: xr.DataArray, error: bool | None) -> xr.DataArray:
    """Measure labelled samples from the optimum where it is known, which `ERRORS` marks."""
    if samples.records.get("errors"):  # runs with an optimum each have no other common scale
        return values.assign_coords({ERRORS: True})
    optimum = _optimum_of_panels(samples)
    if error and optimum.isnull().all():
        raise ValueError(
            "error=True needs a fitness with a sense, and its optimum: "
            "log.assign_coords(optimum=...)."
        )
    if error is False or optimum.isnull().all():
        return values.assign_coords({ERRORS: False})
    errors = samples.require_sign() * (values.variable - optimum)
    shown = errors.where(optimum.notnull(), values.variable).transpose(*values.dims)
    return values.copy(data=shown.data).assign_coords({ERRORS: optimum.notnull()})


def _optimum_of_panels(samples: Samples) -> xr.Variable:
    """Return the optimum that all groups of a panel share; NaN where there is none."""
    if samples.role.optimum is None or samples.sign is None:
        return xr.Variable((), np.nan)
    optimum = samples.regrouping(samples.role.optimum.astype(float).compute())
    within = [dim for dim in optimum.dims if dim not in samples.slices]
    low, high = optimum.fillna(np.inf).min(within), optimum.fillna(-np.inf).max(within)
    shared: xr.Variable = low.where(low == high)
    return shared


def sample_words(samples: Samples, error: bool) -> str:
    """Word what samples hold."""
    if error:
        return samples.role.words(samples.records.get("score", ""), error=True)
    return str(samples.records["subject"])


def sample_label(samples: Samples, error: bool) -> str:
    """Word what samples hold, for an axis."""
    sense = "min" if error else samples.records["sense"]
    return with_direction(sample_words(samples, error), sense)
