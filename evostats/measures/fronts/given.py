"""Reading a point or a front that the caller gave: by its labels, wherever it has any."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import listing
from evostats.log.scales import IDEAL
from evostats.measures.fronts.points import Points
from evostats.measures.fronts.problems import Problems
from evostats.results.records import record


def of_problem(given: Any, problems: Problems, number: int, what: str, purpose: str) -> Any:
    """Look up a problem in a result of `reference_front`, or in an array over objectives."""
    if isinstance(given, xr.Dataset):
        if what != "front" or record(given, "measure") != "reference_front":
            result = ", or a result of reference_front()" if what == "front" else ""
            raise ValueError(f"{purpose} needs numbers as its {what}{result}.")
        given = given["front"]
    if not isinstance(given, xr.DataArray) or "objective" not in given.dims:
        return given
    for name, label in problems.labels[number].items():
        known = np.ravel(given[name].values).tolist() if name in given.coords else [label]
        if label not in known:
            raise ValueError(f"{purpose} got no {what}{problems.naming(number)}.")
        if name in given.dims and name in given.coords:
            given = given.isel({name: known.index(label)})
    others = [dim for dim in given.dims if dim not in ("point", "objective")]
    if what == "front" and "point" not in given.dims:
        others = others[:-1]  # the rows, under a name of the caller's
    if several := [dim for dim in others if given.sizes[dim] > 1]:
        raise ValueError(
            f"{purpose} got a {what} for each {listing(several)}. Select this log's with .sel."
        )
    return given.squeeze(others).transpose(..., "objective")


def as_points(given: Any, points: Points, had: Array | None, purpose: str) -> Array:
    """Return the numbers without padding, in the order of the objectives that a problem ``had``."""
    numbers = np.asarray(given, float)
    if isinstance(given, pd.Series | pd.DataFrame):
        labels = given.axes[-1]
        is_labelled = not isinstance(labels, pd.RangeIndex)
    elif isinstance(given, xr.DataArray) and "objective" in given.dims:
        labels, is_labelled = given.get_index("objective"), "objective" in given.coords
    else:
        return numbers
    known = ~np.isnan(np.atleast_2d(numbers))
    kept = known.any(axis=0)
    numbers = (numbers[known.any(axis=1)] if numbers.ndim == 2 else numbers)[..., kept]
    if had is None or not is_labelled or kept.sum() != had.sum() or not had.any():
        return numbers  # a wrong count is refused with the other faults of shape
    order = _positions(labels[kept], points.log.get_index("objective")[had], purpose)
    on_one_scale = IDEAL not in points.log.coords
    if isinstance(given, xr.DataArray) and "objective_sense" in given.coords and on_one_scale:
        senses = given["objective_sense"].values[kept][order]
        if IDEAL not in given.coords and (senses != points.log["objective_sense"][had]).any():
            raise ValueError(
                f"{purpose} got points whose objectives have other senses than the log's. Take "
                "them from the log as it is now."
            )
    return numbers[..., order]


def _positions(given: "pd.Index[Any]", own: "pd.Index[Any]", purpose: str) -> Array:
    """Find each of the log's objectives among the given ones."""
    if given.is_unique and own.is_unique and own.isin(given).all():
        return given.get_indexer(own)
    # Names on one side and 0, 1, ... on the other leave only the order to go by.
    counted = any(labels.tolist() == list(range(len(own))) for labels in (given, own))
    if given.equals(own) or (counted and not own.isin(given).any()):
        return np.arange(len(own))
    raise ValueError(
        f"{purpose} got the objectives {listing(given)}, but the log has {listing(own)}. Name "
        "them alike, or pass plain numbers in the log's order."
    )
