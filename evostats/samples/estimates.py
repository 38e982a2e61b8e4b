"""The samples of a call that estimates something for each group, and so needs no rival."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import listing, require_choice
from evostats.measures.values import Values
from evostats.results.findings import standings
from evostats.results.kinds import Kind, calls_for
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions
from evostats.samples.resolve import resolve


def resolve_runs(
    log: xr.Dataset, var: str | None, kind: Kind, options: SampleOptions, **design: Any
) -> Samples:
    """Resolve runs as for a verdict, but allow a single group, which has nobody to be fair to."""
    require_choice(f"For {kind.name}, unit", options.get("unit") or "run", ["run"])
    chosen: Any = {"courses": {}, **options, **design, "unit": "run"}
    samples = resolve(log, var, kind, use="estimate", **chosen)
    if samples.group == "generation":
        raise ValueError(f'{kind.name} compares no generations. Pass generation="each" for each.')
    if np.count_nonzero(samples.n, axis=-1).max() < 2:
        return samples
    return resolve(log, var, kind, single_values=True, **chosen)


def resolve_suite(log: xr.Dataset, values: Values, kind: Kind, options: SampleOptions) -> Samples:
    """Resolve runs over problems from values that the caller reads too, so that both share them."""
    courses = {"values": (log, values)}
    return resolve_runs(log, values.name, kind, options, over="problem", courses=courses)


def require_runs(samples: Samples) -> None:
    """Refuse a summary table, whose means would pass for runs."""
    if samples.records.get("score") == "mean_of_runs":
        raise ValueError(
            f"{samples.kind.name} needs the runs, and this log has only their means. "
            f"{calls_for('control', over_problems=False)} takes those."
        )


def shared_problems(samples: Samples) -> Array:
    """Mark the ``(*slices, problem)`` that have every group which ran any of the problems."""
    ran = samples.n > 0
    shared = np.asarray((ran | ~ran.any(axis=-2, keepdims=True)).all(axis=-1) & ran.any(axis=-1))
    if not shared.any():
        lacking = (~ran).reshape(-1, ran.shape[-1]).any(axis=0)
        raise ValueError(
            f"No {samples.slices[-1]} has every {samples.group}. Leave out "
            f"{listing(samples.labels(samples.group)[lacking])}."
        )
    return shared


def orders(result: xr.Dataset) -> xr.Variable:
    """Return the `standings` of each order that a reader takes from a result, along ``claim``.

    Estimates are read in order even where their intervals overlap, and a profile at both its ends.
    """
    readings = [result]
    if "estimate" in result.data_vars:
        readings.append(result.assign(low=result["low"] * np.nan, high=result["high"] * np.nan))
    elif "ratio" in result.dims:
        readings += [result.isel(ratio=[0]), result.isel(ratio=[-1])]
    claims = [standings(reading) for reading in readings]
    # A tie is a claim too, which a cut run could turn into a lead. Overlapping intervals are none.
    first = 1 if "estimate" in result.data_vars else 0
    claims[first:] = [claim.where(claim != 0, -0.5) for claim in claims[first:]]
    joined: xr.Variable = xr.Variable.concat(claims, "claim")
    return joined
