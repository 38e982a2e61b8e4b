"""Counting budgets in another cost than evaluations, such as seconds or dollars.

The cost takes the place of the log's ``evaluations``, and the record ``clock`` names it.
"""

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import EVALUATIONS, clock_of, require_cumulative
from evostats.log.names import Log, as_dataset, listing
from evostats.log.roles import fitness_name, role_of, unused_name
from evostats.measures.rows import floats, over_rows, spanning
from evostats.results.records import tagged

_WITHIN_POPULATION = ("individual", "objective")
_COUNTED_IN_EVALUATIONS = ("max_evaluations", "final_evaluations", "logged")
# No run waits so many times longer for its first record than for all the others.
_LATE_START = 100


def timed_by(log: Log, clock: str | None) -> xr.Dataset:
    """Return the log as a Dataset, whose budgets are counted in ``clock`` if that is given."""
    dataset = as_dataset(log)
    if clock is None or clock == clock_of(dataset):
        return dataset
    if clock_of(dataset) != EVALUATIONS or {"budget", "target"} & {*dataset.coords}:
        raise ValueError(
            f"These values were measured in {clock_of(dataset)}. "
            f"Pass clock={clock!r} to the call that made them."
        )
    if "max_evaluations" in dataset.dims:
        raise ValueError(
            f"The runs differ in 'max_evaluations', which is no budget in {clock}. Select one of "
            'its levels, or make it a plain factor: log.rename(max_evaluations="allowance").'
        )
    costs = _costs(dataset, clock)
    dataset = dataset.drop_vars(_COUNTED_IN_EVALUATIONS, errors="ignore")
    name = unused_name("clock", [*dataset.variables, *dataset.dims])
    return dataset.assign_coords({EVALUATIONS: costs, name: tagged("clock", clock)})


def require_evaluations(log: Log, purpose: str) -> None:
    """Refuse another clock for a call that is defined by evaluations."""
    if clock_of(log) != EVALUATIONS:
        raise ValueError(f"{purpose} counts evaluations, not {clock_of(log)}: leave out clock=.")


def _costs(log: xr.Dataset, clock: str) -> xr.Variable:
    if not isinstance(clock, str) or clock not in log.variables:
        raise ValueError(
            f"clock={clock!r} is none of the log's variables, which are {listing(log.data_vars)}. "
            f"A measure keeps it only as a coordinate: log.set_coords({clock!r})."
        )
    costs = log.variables[clock].to_base_variable()
    if costs.dtype.kind not in "iuf" or {"gene", "objective"} & {*costs.dims}:
        raise ValueError(
            f"clock={clock!r} needs one number for each record: the run's cost so far. Divide a "
            'time span by np.timedelta64(1, "s").'
        )
    costs = xr.Variable(costs.dims, costs.data).astype(float)
    if "individual" in costs.dims:  # a generation is there once its last member is
        (costs,) = over_rows(_latest, [(costs, ("individual",))])
    costs = costs.compute()
    if (costs < 0).any():
        raise ValueError(f"clock={clock!r} is no cost: some of its values are below 0.")
    if "generation" in costs.dims:
        _require_every_record(log, costs, clock)
        _require_own_start(costs, clock)
    return costs


def _latest(rows: Array) -> Array:
    return kernels.curves.best(floats(rows), -1.0)


def _require_every_record(log: xr.Dataset, costs: xr.Variable, clock: str) -> None:
    name = fitness_name(log)
    if name is None or role_of(log, name).attrs.get("score") == "best_so_far":
        return
    known = log.variables[name].notnull()
    within = [dim for dim in _WITHIN_POPULATION if dim in known.dims]
    known = known.any(within) if within else known
    if (known & costs.isnull()).any():
        raise ValueError(
            f"Some records have no {clock!r}, so they cannot be placed on a budget. Supply it, or "
            f"leave them out: log.where(log[{clock!r}].notnull())."
        )


def _require_own_start(costs: xr.Variable, clock: str) -> None:
    """Refuse a time of day, and one timer that ran through all the runs."""

    def first_and_last(rows: Array) -> tuple[Array, Array]:
        require_cumulative(rows, clock)
        return np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)

    inputs = [(spanning(costs, {"run": 1}), ("generation",))]
    ends = over_rows(first_and_last, inputs, [{}, {}])
    first, last = (end.transpose(..., "run").values for end in ends)
    lasted, ran = last > first, ~np.isnan(first)
    late = (~lasted | (first > _LATE_START * (last - first))).all(axis=-1)
    overlap = (np.sort(first)[..., 1:] < np.sort(last)[..., :-1]).any(axis=-1)
    several = (ran.sum(axis=-1) >= 3) & lasted.any(axis=-1)
    in_turn = several & ~overlap
    # Short runs may miss each other by chance, but then they leave wide gaps, or others overlap.
    span = np.fmax.reduce(last, axis=-1) - np.fmin.reduce(first, axis=-1)
    in_turn &= (2 * np.nansum(last - first, axis=-1) >= span) | (in_turn == several).all()
    if (late & lasted.any(axis=-1)).any() or in_turn.any():
        raise ValueError(
            f"{clock!r} does not start anew with each run. Subtract the time at which each run "
            "began, which is before its first record."
        )
