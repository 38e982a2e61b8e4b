"""Generations as the groups of several runs, which measure each run again and again."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.roles import CARRIED_SCORES, Role
from evostats.samples.layout import Samples

# More would add little but a stricter correction, since the pairs grow with the square.
MOST_PAIRED_GENERATIONS = 101
# From so many runs on, the tests over generations hold their level; up to three take one more.
_LEAST_RUNS = 5


def score_of_generations(log: xr.Dataset, role: Role) -> str:
    """Choose what stands for a generation. A best so far could only ever improve."""
    if "individual" in role.dims or (role.is_fitness and "mean_fitness" in log):
        return "mean"
    return "best" if role.is_fitness else "mean" if role.score in CARRIED_SCORES else role.score


def evenly_spaced(size: int, most: int) -> Array:
    """Choose up to ``most`` of so many positions, the first and the last among them."""
    step = -(-(size - 1) // (most - 1))
    return np.unique([*range(0, size, step), size - 1])


def as_repeated_measures(samples: Samples, over_runs: bool) -> Samples:
    """Keep the generations that all runs have, since the runs that go on longest are no sample."""
    values = np.moveaxis(samples.values[..., 0], -2, -1) if over_runs else samples.values
    known = ~np.isnan(values)
    ran = known.any(axis=-2, keepdims=True)
    if ran.sum(axis=-1).max() < 2:
        raise ValueError(
            "All runs are copies of one, as from a single seed, so they are no sample. "
            "Run with different seeds, or test one run's individuals: .isel(run=0)."
        )
    complete = (known | ~ran).all(axis=-1, keepdims=True)
    records: dict[str, int] = {}
    if (known & ~complete).any():
        values, records["partial_generations"] = np.where(complete, values, np.nan), True
        if ((complete & known).any(axis=-1).sum(axis=-1) < 2).all():
            raise ValueError(
                "Fewer than two generations are in every run, so there is nothing to compare. "
                "Select the runs that got further, or go by evaluations: fixed_budget([...])."
            )
    if samples.sign is not None and "individual" not in samples.role.dims:
        with np.errstate(invalid="ignore"):
            steps = samples.sign * np.diff(values, axis=-2)
        if steps.shape[-2] > 1 and (steps < 0).any() and not (steps > 0).any():
            records["never_worse"] = True
    least = _LEAST_RUNS + (values.shape[-2] <= 3)
    if (ran.sum(axis=-1) < least).any():
        records["runs_for_level"] = least
    if over_runs:
        return replace(samples, values=np.moveaxis(values, -1, -2)[..., None]).recording(**records)
    runs = np.broadcast_to(np.arange(values.shape[-1], dtype=float), values.shape)
    samples = replace(samples, values=values, strata=runs, always_paired=True)
    return samples.recording(strata="run", **records)
