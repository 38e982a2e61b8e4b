"""A variable's value for the fittest individual so far, such as its test error."""

import functools

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.measures.rows import floats, over_rows, spanning
from evostats.measures.values import Values, values_of, violation_of

_WITHIN_RUN = ("generation", "individual")


def of_champions(log: xr.Dataset, values: Values) -> xr.Variable:
    """Score each generation of each run by its champion, which a run keeps after its end."""
    purpose = 'score="champion"'
    fitness = values_of(log, "fitness", purpose)
    if set(values.variable.dims) != set(fitness.variable.dims):
        raise ValueError(
            f"{purpose} needs one {values.name!r} for each fitness value, but it has the "
            f'dimensions {values.variable.dims}. Leave out score=, or pass score="mean".'
        )
    violation = violation_of(log, fitness.role)
    sizes = {dim: fitness.variable.sizes.get(dim, 1) for dim in _WITHIN_RUN}
    parts = [
        values.whole(),
        fitness.whole(),
        xr.Variable((), 0.0) if violation is None else violation,
    ]
    # Each generation's champion comes first, so that no run's populations are all held at once.
    inputs = [(spanning(part, sizes), ("individual",)) for part in parts]
    each = over_rows(functools.partial(_of_populations, fitness.sign(purpose)), inputs, [{}] * 3)
    inputs = [(part, ("generation",)) for part in each]
    (curve,) = over_rows(_so_far, inputs, [{"generation": sizes["generation"]}])
    return curve if "generation" in values.variable.dims else curve.squeeze("generation")


def _of_populations(sign: float, *parts: Array) -> tuple[Array, ...]:
    values, fitness, violations = map(floats, parts)
    losses = fitness if sign > 0 else -fitness
    return tuple(kernels.curves.champions(values, losses, violations, False)[:, :, 0])


def _so_far(values: Array, losses: Array, violations: Array) -> Array:
    return np.asarray(kernels.curves.champions(values, losses, violations, True)[0])
