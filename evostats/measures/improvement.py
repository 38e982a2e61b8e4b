"""Catching a mistyped sense: by it, the runs of every group get worse."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.refusals import UnsafeVerdictError
from evostats.log.roles import Role, default_by
from evostats.measures.rows import floats, over_rows

# So many of each group's runs must end worse than they began, and at least so many in all.
_MOST_RUNS, _ENOUGH_RUNS = 0.8, 8


def require_improving_curves(log: xr.Dataset, role: Role, curves: xr.Variable) -> None:
    """Check each generation's best, unless that would load a lazy log."""
    by = default_by(log, curves.sizes, must_be_clear=False)
    if not (role.confirmed or curves.chunks) and {by, "generation"} <= {*curves.dims}:
        first, last = over_rows(first_and_last, [(curves, ("generation",))], [{}, {}])
        require_improvement(role, first, last, [str(by)])


def first_and_last(curves: Array) -> tuple[Array, Array]:
    """Return each row's first and last value."""
    curves, rows = floats(curves), np.arange(len(curves))
    first = curves[:, 0].astype(float)
    if (late := np.isnan(first)).any():
        first[late] = curves[rows[late], np.isnan(curves[late]).argmin(axis=1)]
    return first, curves[rows, kernels.curves.last_known(curves)].astype(float)


def require_improvement(
    role: Role, first: xr.Variable, last: xr.Variable, by: Sequence[str]
) -> None:
    """Refuse a sense that was only typed in. One group alone proves nothing: it may diverge."""
    if role.confirmed or not role.is_fitness:
        return
    got_worse = last > first if role.sign("The best so far") > 0 else last < first
    if got_worse.values.sum() < _ENOUGH_RUNS:
        return
    others = [dim for dim in first.dims if dim not in by]
    worse, ran = (marks.sum(others).values.ravel() for marks in (got_worse, first.notnull()))
    worse, ran = worse[ran > 0], ran[ran > 0]
    if len(ran) > 1 and (worse >= _MOST_RUNS * ran).all():
        other, end = ("max", "higher") if role.sense == "min" else ("min", "lower")
        raise UnsafeVerdictError(
            f'By sense="{role.sense}", {worse.sum()} of {ran.sum()} runs end worse than they '
            "began, in every group alike.",
            f'If {end} is better, call log.evo.with_sense("{other}"); if the sense is right, '
            f'confirm it with with_sense("{role.sense}").',
        )
