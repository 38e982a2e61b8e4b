"""Evaluations, the clock by which algorithms are compared."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.names import counts_records

EVALUATIONS = "evaluations"
# Costs that differ by more than this factor are unequal.
COST_TOLERANCE = 1.1
# The cost of the record that stands for a budget.
READ_AT = "read_at"
# The mean cost from one record of a run to the next.
RECORD_COST = "record_cost"
# Marks the runs of which a measure has seen only a beginning.
GOES_ON = "goes_on"


def require_cumulative(evaluations: NDArray[Any], name: str = EVALUATIONS) -> None:
    """Refuse counts, generations last, that are the cost of each generation and not its total."""
    if _falls(evaluations) or _stands_still(evaluations):
        raise ValueError(
            f"{name!r} must be cumulative, but it falls or never rises. If it holds the cost "
            f'of each generation, use its cumulative sum: log.{name}.cumsum("generation").'
        )


def _falls(costs: NDArray[Any]) -> bool:
    if not isinstance(costs, np.ndarray) or not costs.size:
        return bool((costs[..., 1:] < costs[..., :-1]).any())
    # One pass over all runs is several times faster than a pass over each short one.
    joined, generations = costs.ravel(), costs.shape[-1]
    falls = joined[1:] < joined[:-1]
    falls[generations - 1 :: generations] = False
    return bool(falls.any())


def _stands_still(costs: NDArray[Any]) -> bool:
    earlier, later = costs[..., :-1], costs[..., 1:]
    # The first step settles nearly every log, which spares reading the rest.
    rises = (later[..., :1] > earlier[..., :1]).any() or (later > earlier).any()
    return bool(not rises and (later == earlier).any())


def clock_of(data: xr.Dataset | xr.DataArray) -> str:
    """Name the cost that ``evaluations`` and budgets hold: another only after ``clock=``."""
    for variable in data.coords.variables.values():
        if variable.attrs.get("record") == "clock":
            names = set(variable.values.ravel().tolist())
            if len(names) > 1:
                raise ValueError("These values were measured by different clocks. Select one.")
            return str(names.pop())
    return EVALUATIONS


def logs_improvements(log: xr.Dataset) -> bool:
    """Tell whether the records are improvements, so that a run's best is known between them.

    Records at checkpoints look alike in a table. They are evenly spaced, or the same in each run.
    """
    clock = log.variables.get("evaluations")
    if not counts_records(log) or clock is None or "generation" not in clock.dims:
        return counts_records(log)
    first = clock.isel({"run": slice(2), "generation": slice(6)}, missing_dims="ignore")
    costs = first.set_dims({"run": 1, **first.sizes}).transpose(..., "run", "generation").values
    steps = np.diff(costs.astype(float))[..., 1:]  # the first record may be the first evaluation
    if steps.shape[-1] < 2:
        return True
    even = (steps.max(axis=-1) < 1.25 * steps.min(axis=-1)).all(axis=-1)
    alike = (steps == steps[..., :1, :]).all(axis=(-2, -1)) & (steps.shape[-2] > 1)
    return not ((even | alike) & (steps > 1).all(axis=(-2, -1))).any()


def format_cost(cost: float) -> str:
    """Write a cost for a message: whole from 1,000 on, and to four digits below."""
    return f"{cost:,.0f}" if abs(cost) >= 1000 else f"{cost:.4g}"


def budget_keyword(cost: float) -> str:
    """Write the keyword for a budget that buys exactly the records up to a cost."""
    return f"budget={cost:.0f}" if float(cost).is_integer() else f"budget={float(cost)!r}"


def are_counts(costs: NDArray[Any]) -> bool:
    """Tell whether all known costs are whole numbers, as evaluations and tokens are."""
    return not (np.floor(costs) < costs).any()


def generations_so_far(log: xr.Dataset) -> NDArray[np.float64]:
    """Count the generations up to each one in the log, with those that were not logged."""
    labels = log["generation"].values
    if labels.dtype.kind not in "iuf" or counts_records(log):
        return np.arange(1.0, len(labels) + 1)
    return np.asarray(labels.astype(float) - min(float(labels[0]), 1) + 1)


def cost_attributes(log: xr.Dataset) -> dict[str, Any]:
    """Sum up the costs in attributes, which outlive a reduction that drops the ``evaluations``.

    ``costs_vary`` lists, a line each, the factors whose levels differ in their dearest run's cost.
    """
    clock = log.variables.get("evaluations")
    if clock is None or "generation" not in clock.dims or clock.chunks or not clock.size:
        return {}
    factors = [dim for dim in clock.dims if dim not in ("run", "generation", "individual")]
    within = tuple(axis for axis, dim in enumerate(clock.dims) if dim not in factors)
    most = np.asarray(np.fmax.reduce(clock.data, axis=within))
    varying = [str(dim) for axis, dim in enumerate(factors) if are_unequal(most, axis).any()]
    dearest = float(np.fmax.reduce(most, axis=None))
    attrs = {"most_evaluations": dearest} if np.isfinite(dearest) else {}
    return attrs | ({"costs_vary": "\n".join(varying)} if varying else {})


def are_unequal(costs: Any, axis: int = -1) -> NDArray[np.bool_]:
    """Tell whether the known costs along an axis differ by more than the tolerance."""
    return np.asarray(np.fmin.reduce(costs, axis) * COST_TOLERANCE < np.fmax.reduce(costs, axis))
