"""Applying an indicator to the front of every run and generation."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.scales import IDEAL
from evostats.measures.fronts.points import POINT_DIMS, Points, non_dominated
from evostats.measures.fronts.problems import CHECKSUMS, REFERENCES, Problems, checksums, spelled
from evostats.measures.fronts.references import References, scales_of
from evostats.measures.rows import labelled, over_rows

# Takes losses as (row, point, objective) and a reference, and returns a value for each row.
Indicator: TypeAlias = Callable[[Array, Array], Array]


def measured(points: Points, references: References, indicator: Indicator) -> xr.Variable:
    """Return an indicator's value for each run and generation; NaN outside the run."""
    losses = [
        reference * points.signs[had] if reference.size and had.any() else reference
        for reference, had in zip(references.points, references.had, strict=True)
    ]
    walk = _of_archives if points.archive else _of_populations
    function = functools.partial(_by_problem, walk, indicator, points.signs, references.had, losses)
    core = POINT_DIMS if points.archive else POINT_DIMS[1:]
    length = {"generation": points.values.sizes["generation"]} if points.archive else {}
    inputs = [(points.values, core), (references.problems.which, ())]
    return over_rows(function, inputs, [length])[0]


def _by_problem(
    walk: Callable[[Indicator, Array, Array], Array],
    indicator: Indicator,
    signs: Array,
    had: list[Array],
    references: list[Array],
    rows: Array,
    which: Array,
) -> Array:
    values = np.full(rows.shape[:-2], np.nan)
    for number in np.unique(which[which >= 0]):
        own, chosen = had[number], which == number
        if not own.any():
            continue
        losses = rows if chosen.all() else rows[chosen]
        losses = losses if own.all() else losses[..., own]
        losses = losses if (signs == 1).all() else losses * signs[own]
        values[chosen] = walk(indicator, as_rows(losses), references[number])
    return values


def as_rows(losses: Array) -> Array:
    """Return the one type of array for which the kernels are compiled."""
    losses = np.ascontiguousarray(losses, float).view()
    losses.flags.writeable = False
    return losses


def _of_populations(indicator: Indicator, populations: Array, reference: Array) -> Array:
    known = kernels.fronts.has_points(populations)
    if known.all():
        return indicator(populations, reference)
    values = np.full(len(populations), np.nan)
    values[known] = indicator(as_rows(populations[known]), reference)
    return values


def _of_archives(indicator: Indicator, runs: Array, reference: Array) -> Array:
    values = np.full(runs.shape[:2], np.nan)
    for row, run in enumerate(runs):
        front, value = np.empty((0, run.shape[-1])), None
        for generation in np.flatnonzero(kernels.fronts.has_points(run)):
            new = run[generation, (run[generation] < np.inf).all(axis=1)]
            new = new[~(front <= new[:, None]).all(axis=2).any(axis=1)]
            if len(new):
                front, value = non_dominated(np.concatenate([front, new])), None
            value = of_front(indicator, front, reference) if value is None else value
            values[row, generation] = value
    return values


def of_front(indicator: Indicator, front: Array, reference: Array) -> float:
    """Apply an indicator to one set of losses."""
    return float(indicator(as_rows(front[None]), reference)[0])


def as_indicator(
    points: Points, references: References, values: xr.Variable, name: str, **attrs: Any
) -> xr.DataArray:
    """Label an indicator's values, and state what they were measured against."""
    words = references.words
    if IDEAL in points.log.coords:
        scales = map(scale_words, scales_of(points.log, references.problems))
        words = [", ".join(filter(None, both)) for both in zip(words, scales, strict=True)]
    if points.archive and name != "front":  # a result of whole fronts says so in its subject
        words = [f"{text or 'none'}, for all points so far" for text in words]
    values = values if points.has_generations else values.squeeze("generation")
    return with_references(points.log, values, name, references.problems, words, **attrs)


def scale_words(scale: Array) -> str:
    """Word the ideal and the nadir point of a normalised log."""
    ideal, nadir = map(spelled, scale)
    return f"objectives scaled to 0 at the ideal {ideal} and 1 at the nadir {nadir}"


def with_references(
    log: xr.Dataset,
    values: xr.Variable,
    name: str,
    problems: Problems,
    words: list[str],
    **attrs: Any,
) -> xr.DataArray:
    """Label a measure. Its references are a coordinate, so that they follow selections.

    It is there without words too, since ``xr.concat`` lets one log's coordinate stand for all.
    """
    coords = {f"{name}_reference": problems.stating(words)}
    attrs |= {"confirmed": 1, REFERENCES: f"{name}_reference", CHECKSUMS: checksums(words)}
    log = log.drop_vars("optimum", errors="ignore")  # it is that of the fitness
    return labelled(log, values, name, attrs, **coords)
