"""Several objectives as one number for the report, with a reference point if none is given."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import as_dataset
from evostats.log.roles import fitness_name
from evostats.measures.fronts.indicators import hypervolume
from evostats.measures.fronts.points import points_of
from evostats.present.references import reference_words

TWO_INDICATORS = (
    "One group was called better than another only where both the hypervolume (Zitzler and Thiele, "
    "1999) and IGD+ (Ishibuchi et al., 2015) were significantly so. The larger of their two "
    "p-values counted, which needs no correction over the indicators. It was adjusted over the "
    "pairs (Holm, 1979), and each problem had an equal share of the significance level "
    "(Bonferroni). For each pair, the objectives were scaled to the range of its own fronts; IGD+ "
    "was measured against their non-dominated points, and the hypervolume up to the stated "
    "reference, or else to 1.1. The other tests of the fronts, and of robustness, are by the "
    "hypervolume alone."
)


def as_hypervolume(log: xr.Dataset, reference: Any) -> tuple[xr.Dataset, str]:
    """Return the log of hypervolumes, and sentences that say how they were measured."""
    chosen = reference is None
    several = "problem" in log.dims
    if chosen and several:
        reference = {
            name: _beyond(log.isel(problem=i))
            for i, name in enumerate(log["problem"].values.tolist())
        }
    elif chosen:
        reference = _beyond(log)
    volumes = hypervolume(log, reference).compute()
    note = f"Runs are described by their hypervolume. {reference_words(volumes)}"
    if chosen:
        note += (
            " That lies a tenth of the range beyond the worst of all final fronts, so it depends "
            "on which runs are in the log. For values to publish, state a reference."
        )
    return as_dataset(volumes), note


def _beyond(log: xr.Dataset) -> Array:
    points = np.concatenate(points_of(log, "The report").final_fronts())
    if not len(points):
        known = log[str(fitness_name(log))].notnull()
        had = known.any([dim for dim in known.dims if dim != "objective"])
        return np.zeros(int(had.sum()) or log.sizes["objective"])
    had = ~np.isnan(points).all(axis=0)
    low, high = points[:, had].min(axis=0), points[:, had].max(axis=0)
    margin = np.where(high > low, high - low, np.maximum(np.abs(high), 1)) / 10
    point = np.where(log["objective_sense"].values[had] == "min", high + margin, low - margin)
    return np.array([float(f"{x:.6g}") for x in point])  # as the page prints it
