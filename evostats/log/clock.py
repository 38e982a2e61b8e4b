"""Evaluations, the clock by which algorithms are compared."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

# Costs that differ by more than this factor are unequal.
COST_TOLERANCE = 1.1


def require_cumulative(evaluations: NDArray[Any]) -> None:
    """Refuse counts, generations last, that are the cost of each generation and not its total."""
    earlier, later = evaluations[..., :-1], evaluations[..., 1:]
    if (later < earlier).any() or (not (later > earlier).any() and (later == earlier).any()):
        raise ValueError(
            "'evaluations' must be cumulative, but it falls or never rises. If it holds the cost "
            'of each generation, use its cumulative sum: log.evaluations.cumsum("generation").'
        )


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
