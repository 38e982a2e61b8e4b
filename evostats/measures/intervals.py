"""How many generations lie between a run's records, for the measures that depend on that."""

import functools
from collections.abc import Sequence

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import are_unequal, generations_so_far
from evostats.log.marks import MEASURED
from evostats.log.names import counts_records
from evostats.log.refusals import UnsafeVerdictError
from evostats.log.roles import default_by, role_of
from evostats.measures.rows import over_rows

INTERVAL = "record_interval"


def intervals_of(log: xr.Dataset, curves: xr.Variable) -> dict[str, xr.Variable]:
    """Return the coordinate for a measure of these curves, which are NaN without a record."""
    function = functools.partial(_of_curves, generations_so_far(log))
    return {INTERVAL: over_rows(function, [(curves, ("generation",))])[0]}


def intervals_of_clock(log: xr.Dataset) -> dict[str, xr.Variable]:
    """Return the coordinate for a measure of costs, where the evaluations skip generations."""
    clock = log.variables["evaluations"]
    if "generation" not in clock.dims or counts_records(log):
        return {}
    first_runs = clock.isel(run=slice(1), missing_dims="ignore").transpose(..., "generation")
    known = first_runs.notnull().values
    return intervals_of(log, clock) if (known[..., 1:] > known[..., :-1]).any() else {}


def intervals_of_trials(log: xr.Dataset, curves: xr.Variable) -> dict[str, xr.Variable]:
    """Return the coordinate for a mean over trials.

    A thinned log may number its records without gaps. It then shows in that several populations'
    worth of evaluations lie between them.
    """
    intervals, size = intervals_of(log, curves)[INTERVAL], log.sizes.get("individual", 1)
    clock = log.variables.get("evaluations")
    if clock is not None and "generation" in clock.dims and size > 1:
        inputs = [(clock, ("generation",))]
        populations = over_rows(_mean_costs, inputs)[0] // size
        intervals = intervals.where(~(populations > intervals), populations)
    return {INTERVAL: intervals}


def _mean_costs(clock: Array) -> Array:
    span = np.fmax.reduce(clock, axis=1) - np.fmin.reduce(clock, axis=1)
    return np.asarray(span / np.maximum(np.count_nonzero(~np.isnan(clock), axis=1) - 1, 1))


def _of_curves(times: Array, curves: Array) -> Array:
    return mean_intervals(times, ~np.isnan(curves))


def mean_intervals(times: Array, recorded: Array) -> Array:
    """Average each row's steps between records, but the last, which may be off the schedule."""
    count, rows = np.count_nonzero(recorded, axis=1), np.arange(len(recorded))
    backwards = recorded[:, ::-1].copy()
    backwards[rows, backwards.argmax(axis=1)] &= count <= 2
    last = recorded.shape[1] - 1 - backwards.argmax(axis=1)
    span = times[last] - times[recorded.argmax(axis=1)]
    return np.where(count > 1, span / np.maximum(count - 2, 1), np.nan)


def require_one_interval(log: xr.Dataset, var: str = "", groups: Sequence[str] = ()) -> None:
    """Refuse to set groups side by side whose measure differs by their logging alone.

    By default that is the first variable, in the default groups.
    """
    if INTERVAL not in log.coords:
        return
    role, intervals = role_of(log, var or str(next(iter(log)))), log[INTERVAL].compute()
    if MEASURED not in role.attrs or not (intervals.size and are_unequal(intervals.values.ravel())):
        return
    for name in groups or [default_by(log, log.sizes, must_be_clear=False) or ""]:
        if name not in intervals.coords or not intervals[name].ndim:
            continue
        if name in intervals.dims:
            longest = intervals.fillna(0).max({"run"} & {*intervals.dims} - {name})
        else:
            longest = intervals.fillna(0).groupby(name).max()
        steps = longest.where(longest > 0).transpose(..., name).values
        if (unequal := are_unequal(steps)).any():
            own = steps[unequal][0]
            least, most = np.nanmin(own), np.nanmax(own)
            raise UnsafeVerdictError(
                f"The levels of {name!r} have a record every {least:.3g} to {most:.3g} "
                f"generations, and that alone changes {role.words('')}.",
                "Take the measure on the generations that all recorded, as in "
                f"log.sel(generation=log.generation % {most:.0f} == 0); where only the evaluations "
                "show the gaps, thin the denser group alone. If no generation is missing, as where "
                f'the labels are times, call drop_vars("{INTERVAL}") on the measure.',
            )
