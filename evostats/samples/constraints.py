"""The violations by which infeasible runs are ranked."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.scores import medians
from evostats.samples.layout import Samples


def with_violations(samples: Samples, violations: xr.Variable, *, checked: bool) -> Samples:
    """Add each run's violation."""
    least = samples.like_values(violations)
    if checked:
        require_known_violations(samples, ~np.isnan(samples.values), ~np.isnan(least))
    return replace(samples, violations=least)


def require_known_violations(samples: Samples, ran: Array, known: Array) -> None:
    """Refuse runs that logged no violation beside others that did: they would pass for feasible."""
    silent = ran & ~known & known.any(axis=(-2, -1), keepdims=True)
    if silent.any():
        *at, group, _ = np.argwhere(silent)[0]
        raise UnsafeVerdictError(
            f"{samples.group_names()[group]} has runs without a 'violation'"
            f"{samples.slice_name(tuple(at))}, where others have one, so their values may be "
            "those of infeasible points.",
            "If they are all feasible, say so: log.assign(violation=log.violation.fillna(0)).",
        )


def infeasible_of(samples: Samples) -> Array:
    """Mark the values that stand for infeasible points."""
    if samples.violations is None:
        return np.zeros(samples.values.shape, bool)
    return np.asarray((samples.violations > 0) & ~np.isnan(samples.values))


def with_violation_records(samples: Samples) -> Samples:
    """Record how many of each group's values are infeasible, and its median violation."""
    if samples.violations is None or not (infeasible := infeasible_of(samples)).any():
        return samples
    least = np.where(infeasible, samples.violations, np.where(np.isnan(samples.values), np.nan, 0))
    median = medians(least.reshape(-1, least.shape[-1]))
    return samples.recording(
        constrained=True,
        infeasible=samples.per_group(infeasible.sum(axis=-1)),
        median_violation=samples.per_group(median),
    )


def require_ordered_centres(samples: Samples, centre: str) -> None:
    """Refuse medians or means of runs where two are infinite, since their violations are lost."""
    counts = infeasible_of(samples).sum(axis=-1)
    infinite = (counts > 0) & ((2 * counts >= samples.n) | (centre == "mean"))
    if (tied := infinite.sum(axis=-1) > 1).any():
        raise UnsafeVerdictError(
            f"Several groups have no feasible {centre}"
            f"{samples.slice_name(tuple(np.argwhere(tied)[0]))}.",
            "Leave out that problem; or leave out per_problem= and published=, for the ranks of "
            "the runs, which go by their violations.",
        )
