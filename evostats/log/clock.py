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


def dims_of_unequal_cost(log: xr.Dataset) -> list[str]:
    """List the factors whose levels differ in what their dearest run cost."""
    clock = log.variables.get("evaluations")
    if clock is None or "generation" not in clock.dims or clock.chunks or not clock.size:
        return []
    factors = [dim for dim in clock.dims if dim not in ("run", "generation", "individual")]
    if not factors:
        return []
    within = tuple(axis for axis, dim in enumerate(clock.dims) if dim not in factors)
    most = np.fmax.reduce(clock.values, axis=within)
    return [
        str(dim)
        for axis, dim in enumerate(factors)
        if (np.fmin.reduce(most, axis) * COST_TOLERANCE < np.fmax.reduce(most, axis)).any()
    ]
