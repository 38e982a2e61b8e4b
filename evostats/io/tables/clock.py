"""Evaluations, whether logged as a running total or as each generation's cost."""

import numpy as np
import xarray as xr

from evostats.io.tables.questions import answer, ask
from evostats.ragged.marked import marked_values


def cumulative(
    counts: xr.Variable, generations: xr.Variable, role: str, stated: bool, column: str, name: str
) -> xr.Variable | None:
    """Return the running total, or None where costs were logged for only some generations."""
    values = counts.data
    places, (known,) = marked_values(~np.isnan(values), [values])
    run, generation = np.divmod(places, counts.sizes["generation"])
    same = np.diff(run) == 0
    steps = np.diff(known)[same]
    costs = (stated and role == "nevals") or _are_costs(steps, role, stated, column)
    if costs is None:
        budget = (
            [] if steps.any() else [answer("it is the budget", columns={"max_evaluations": column})]
        )
        ask(
            f"Column {column!r} of {name} is neither plainly a running total, which never falls "
            "within a run, nor plainly each generation's cost.",
            answer("it is each generation's cost", columns={"nevals": column, "evaluations": None}),
            *budget,
            answer("it is a running total", columns={"evaluations": column}),
        )
    if not costs:
        return counts
    labels = generations.values[generation]
    if labels.dtype.kind in "iuf" and not stated:
        late = (labels[np.append(True, ~same)] > 1).any()
        if late or (np.diff(labels)[same] != 1).any():
            return None
    total = np.where(np.isnan(values), np.nan, np.nancumsum(values, axis=-1))
    return counts.copy(data=total)


def _are_costs(steps: np.ndarray, role: str, stated: bool, column: str) -> bool | None:
    if not len(steps):
        return False
    # DEAP's examples log each generation's cost under these names.
    deap = column.casefold() in ("nevals", "evals")
    rising = (steps > 0).mean()
    if (steps < 0).any():
        if deap and role == "nevals":
            return True if rising < 0.8 or len(steps) < 10 else None
        return True if rising <= 0.65 and (steps <= 0).sum() > 1 else None
    if stated and rising:
        return False
    if rising < 0.5:
        return True if deap else None
    if deap and role == "nevals":
        # A few costs can rise by chance.
        return False if len(steps) > 7 or (len(steps) > 1 and np.ptp(steps) == 0) else None
    return False
