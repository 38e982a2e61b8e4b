"""What a pairwise test of many generations says of the course of the runs."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.results.findings import lead
from evostats.results.records import has_record, record

# Fewer generations are listed pair by pair.
_LEAST_GENERATIONS = 4


class Course(NamedTuple):
    """The tested ``generations``, and the ``lead`` of each over the first.

    ``last_change`` holds the positions of the latest generation that a later one is found to pass,
    in the ``direction`` that the runs took, and of the first that passes it. It is None where no
    change was found, or only the first generation was compared. ``may_go_on`` tells that the
    last generation passes the end of that change too, but only before the correction.
    """

    generations: Array
    lead: Array
    direction: int
    last_change: tuple[int, int] | None
    may_go_on: bool


def follows_generations(result: xr.Dataset) -> bool:
    """Tell whether a pairwise result holds each of several generations against the first."""
    if record(result, "by") != "generation" or not {"a", "b", "generation"} <= {*result.dims}:
        return False
    labels = result["generation"].values
    whole = all(np.array_equal(result[side].values, labels) for side in "ab")
    against_first = record(result, "control", labels[0]) == labels[0]
    return whole and against_first and len(labels) >= _LEAST_GENERATIONS


def course_of(part: xr.Dataset) -> Course | None:
    """Read one slice of a result; None if it is not about a course."""
    if not follows_generations(part):
        return None
    ahead = lead(part).transpose("a", "b").values
    tested = (~np.isnan(ahead) & ~np.eye(len(ahead), dtype=bool)).any(axis=1)
    if not tested.any():
        return None
    ahead = np.nan_to_num(ahead[np.ix_(tested, tested)])
    over_earlier, over_first = np.tril(ahead), ahead[:, 0]
    direction = int(np.sign(over_first.sum() or over_earlier.sum()))
    last_change, may_go_on, labels = None, False, part["generation"].values[tested]
    if direction and not has_record(part, "control"):
        earlier = int(np.flatnonzero((over_earlier == direction).any(axis=0))[-1])
        last_change = earlier, int(np.argmax(over_earlier[:, earlier] == direction))
        rest = part.sel(a=labels[-1], b=labels[last_change[1]])
        alone = rest.assign(significant=rest["pvalue"] <= record(part, "significance_level"))
        may_go_on = bool(lead(alone, textbook=True) == direction)
    return Course(labels, over_first, direction, last_change, may_go_on)
