"""The reference points and fronts of a log's problems: checked, turned into losses, and worded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.scales import IDEAL, JOIN_FIRST, NADIR
from evostats.measures.fronts.given import as_points, of_problem
from evostats.measures.fronts.points import Points, unpadded
from evostats.measures.fronts.problems import Problems, problems_of, spelled

_FITS, _MISSES = 0.05, 0.5


@dataclass(frozen=True)
class References:
    """For each problem: the objectives that it has, its reference in them, and that in words."""

    problems: Problems
    had: list[Array]
    points: list[Array]
    words: list[str]


def reference_points(points: Points, given: Any, purpose: str, what: str) -> References:
    """Give each problem one point. A number stands for itself in every objective."""
    problems = problems_of(points.log, points.cells)
    _, had, arrays = _matched(points, problems, given, what, purpose)
    arrays = [
        np.full(own.sum() or len(own), x) if x.ndim == 0 else x
        for x, own in zip(arrays, had, strict=True)
    ]
    _require_fitting(purpose, problems, had, arrays, 1)
    return References(problems, had, arrays, [f"the point {spelled(x)}" for x in arrays])


def reference_fronts(points: Points, given: Any, purpose: str) -> References:
    """Give each problem a front in the log's units. A normalised log scales a front likewise."""
    problems = problems_of(points.log, points.cells)
    fronts, had, arrays = _matched(points, problems, given, "front", purpose)
    origin = "the front pooled from runs" if isinstance(given, xr.Dataset) else "a given front"
    _require_fitting(purpose, problems, had, arrays, 2)
    words = [
        f"{origin} ({len(x):,} point{'s' if len(x) > 1 else ''} between {spelled(x.min(axis=0))} "
        f"and {spelled(x.max(axis=0))})"
        if len(x)
        else "no front, since no run has a feasible point"
        for x in arrays
    ]
    scales = scales_of(points.log, problems) if IDEAL in points.log.coords else None
    for number, front in enumerate(fronts):
        call = purpose + problems.naming(number)
        scaled_already = isinstance(front, xr.DataArray) and IDEAL in front.coords
        if scaled_already and scales is None:
            raise ValueError(f"{call} got the front of a normalised log, but this log is not one.")
        if scales is None or not had[number].any() or not len(arrays[number]):
            continue
        if not scaled_already:
            arrays[number] = _normalized(arrays[number], scales[number], call)
            continue
        ends = [as_points(front[end], points, had[number], call) for end in (IDEAL, NADIR)]
        if not np.array_equal(ends, scales[number]):
            raise ValueError(
                f"{call} got the front of a log that was normalised by other points. Take "
                "reference_front() before normalize."
            )
    return References(problems, had, arrays, words)


def no_references(points: Points) -> References:
    """Stand in where a measure needs none."""
    problems = problems_of(points.log, points.cells)
    had = _objectives(points, problems, [])
    return References(problems, had, [np.zeros(own.sum()) for own in had], [""] * len(had))


def scales_of(log: xr.Dataset, problems: Problems) -> list[Array]:
    """Return each problem's ideal and nadir point as two rows, from a normalised log."""
    ideal, nadir = log.variables[IDEAL], log.variables[NADIR]
    sizes = dict(ideal.sizes) | dict(nadir.sizes)  # a join spreads only the one that differs
    ends = xr.Variable.concat([ideal.set_dims(sizes), nadir.set_dims(sizes)], "end")
    cells = {str(d): n for d, n in (dict(ends.sizes) | dict(problems.which.sizes)).items()}
    own = {dim: cells.pop(dim) for dim in ("end", "objective")}
    rows, numbers = ends.set_dims(cells | own).values, problems.of_runs(cells)
    scales = []
    for number in range(len(problems.labels)):
        found = rows[numbers == number]
        found = found[~np.isnan(found).all(axis=2).any(axis=1)]
        if len(np.unique(np.nan_to_num(found), axis=0)) > 1:
            raise ValueError(
                f"The runs{problems.naming(number)} were normalised by different points. "
                + JOIN_FIRST
            )
        scales.append(unpadded(found[0]) if len(found) else np.empty((2, 0)))
    return scales


def _normalized(front: Array, scale: Array, purpose: str) -> Array:
    scaled: Array = (front - scale[0]) / (scale[1] - scale[0])
    if len(front) and (_misfit(front) < _FITS).all() and (_misfit(scaled) > _MISSES).all():
        raise ValueError(
            f"{purpose} got a front that looks normalised already. Pass it in the objectives' "
            "first units: it is scaled as the runs were."
        )
    return scaled


def _misfit(front: Array) -> Array:
    """Return by how much a front fails to span 0 to 1 in each objective."""
    return np.asarray(np.maximum(abs(front.min(axis=0)), abs(front.max(axis=0) - 1)))


def _matched(
    points: Points, problems: Problems, given: Any, what: str, purpose: str
) -> tuple[list[Any], list[Array], list[Array]]:
    """Return what each problem was given, its objectives, and the given numbers in their order."""
    own = [
        of_problem(each, problems, number, what, purpose)
        for number, each in enumerate(problems.each(given, what, purpose))
    ]
    had = _objectives(points, problems, [as_points(x, points, None, purpose) for x in own])
    arrays = [
        as_points(own[number], points, marks, purpose + problems.naming(number))
        for number, marks in enumerate(had)
    ]
    return own, had, arrays


def _objectives(points: Points, problems: Problems, references: list[Array]) -> list[Array]:
    count = len(points.signs)
    has_all = references and all(x.shape[-1:] == (count,) for x in references)
    if points.values.chunks and (has_all or len(problems.labels) == 1):  # nothing is loaded
        return [np.ones(count, bool)] * len(problems.labels)
    return problems.objectives(points.objectives_had())


def _require_fitting(
    purpose: str, problems: Problems, had: list[Array], arrays: list[Array], ndim: int
) -> None:
    """Refuse a reference that has more or fewer objectives than the runs that it is for."""
    counts = [int(own.sum()) for own in had]
    for number, (count, array) in enumerate(zip(counts, arrays, strict=True)):
        if not count or array.shape == (0, 0):  # no runs, or no feasible point in any
            continue
        fits = array.ndim == ndim and array.shape[-1] == count
        if fits and array.size and np.isfinite(array).all():
            continue
        message = (
            f"{purpose} needs {'a point' if ndim == 1 else 'rows'} of {count} finite numbers, one "
            f"for each objective, but got the shape {array.shape}{problems.naming(number)}."
        )
        if len({*counts} - {0}) > 1 and len({x.shape[-1:] for x in arrays}) == 1:
            message += ' The problems differ in their objectives, so pass {"PROBLEM": ...}.'
        raise ValueError(message)
