"""Samples measured from the optimum, or against a target."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import listing
from evostats.log.roles import Role, optimum_when_asked
from evostats.measures.budgets import targets_along
from evostats.measures.values import missing_optimum
from evostats.samples.layout import Samples

# The error at which COCO and the CEC competitions count a problem as solved.
SOLVED = 1e-8


def stated_optimum(log: xr.Dataset, role: Role, purpose: str) -> xr.Variable:
    """Return the optimum, or say how to state it."""
    optimum = optimum_when_asked(log, role)
    if optimum is None:
        raise missing_optimum(role, f"{purpose} needs the 'optimum' of {role.name!r}.")
    return optimum.compute().astype(float)


def origin_of(samples: Samples, log: xr.Dataset, purpose: str) -> Array:
    """Return for each value what to subtract, so that `sign` times the rest is its error."""
    optimum = samples.like_values(stated_optimum(log, samples.role, purpose))
    require_known(samples, optimum, f"{purpose} needs an 'optimum'")
    return np.zeros_like(optimum) if "errors" in samples.records else optimum


def require_known(samples: Samples, array: Array, need: str) -> None:
    """Refuse an array that lacks a value where there are runs."""
    lacking = (np.isnan(array) & ~np.isnan(samples.values)).any(axis=(-2, -1))
    if lacking.any():
        where = samples.slice_name(tuple(np.argwhere(lacking)[0]))
        raise ValueError(f"{need} for every run, and there is none{where}.")


def one_target(
    log: xr.Dataset, role: Role, target: Any, precision: float | None
) -> tuple[xr.Variable, str]:
    """Return a target as values of the variable, and in words. By default it is to be solved."""
    sign = role.sign("A target")
    if target is None:
        error = precision or role.precision or SOLVED
        optimum = stated_optimum(log, role, "Without target=, success")
        return optimum + sign * error, f"an error of {error:g} or less"
    goals, labels, _ = targets_along(log, role, target)
    if len(labels) > 1:
        raise ValueError(f"This takes one target, got {listing(labels)}. For several, use ert().")
    label = labels[0] if isinstance(labels[0], str) else f"{labels[0]:.12g}"
    return goals.isel(target=0).astype(float), f"{label} or better"
