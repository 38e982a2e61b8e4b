"""Quality diversity: the best point of each cell of a grid over the descriptors."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing
from evostats.measures.fronts.problems import Problems, problems_of
from evostats.measures.fronts.walk import with_references
from evostats.measures.rows import over_rows, spanning
from evostats.measures.values import values_of

MOST_CELLS = 10**8
_WITHIN_RUN, _AXIS = ("generation", "individual"), "descriptor_axis"


def coverage(
    log: Log,
    cells: Any,
    bounds: Any,
    *,
    descriptor: str | Sequence[str] = "descriptor",
    archive: bool = True,
) -> xr.DataArray:
    """Measure the share of a grid's cells in which a run has found a feasible point.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with one objective, its sense, and each point's descriptors.
    cells : int, sequence of int, or mapping
        The number of cells along each descriptor, with at most 1e8 in all.
    bounds : pair of float, sequence of pairs, or mapping
        Each descriptor's lowest and highest value. What lies beyond falls into the outer cells.
        Like `cells`, it may be a mapping from each problem to its own.
    descriptor : str or sequence of str, default "descriptor"
        A variable with a row of descriptors for each point, or one variable for each descriptor.
    archive : bool, default True
        Judge all points logged so far. Pass False where each generation holds the whole archive,
        and that can lose elites.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. Higher is better.

    Examples
    --------
    >>> import evostats
    >>> recorder = evostats.Recorder("max")
    >>> recorder.run().record([3, 5, 4], descriptor=[[0.1, 0.1], [0.2, 0.2], [0.9, 0.1]])
    >>> recorder.to_dataset().evo.coverage(2, (0, 1)).item()
    0.5
    """
    return _measured(archives_of(as_dataset(log), cells, bounds, descriptor, "coverage"), archive)


def qd_score(
    log: Log,
    cells: Any,
    bounds: Any,
    offset: Any = 0.0,
    *,
    descriptor: str | Sequence[str] = "descriptor",
    archive: bool = True,
) -> xr.DataArray:
    """Sum over a grid's cells by how much the best feasible point of each beats an offset.

    Parameters
    ----------
    log, cells, bounds
        As for :func:`coverage`.
    offset : float or mapping, default 0
        The worst fitness there can be, or a mapping from each problem to it. An elite that is worse
        is refused, since filling a cell would then lower the score.
    descriptor, archive
        As for :func:`coverage`.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. Higher is better, in either sense.

    Examples
    --------
    >>> import evostats
    >>> recorder = evostats.Recorder("max")
    >>> recorder.run().record([3, 5, 4], descriptor=[[0.1, 0.1], [0.2, 0.2], [0.9, 0.1]])
    >>> recorder.to_dataset().evo.qd_score(2, (0, 1)).item()
    9.0
    """
    archives = archives_of(as_dataset(log), cells, bounds, descriptor, "qd_score")
    offsets = [float(x) for x in archives.problems.each(offset, "offset", "qd_score")]
    if not np.isfinite(offsets).all():
        raise ValueError(f"offset must be a finite number, got {offset!r}.")
    return _measured(archives, archive, offsets)


@dataclass(frozen=True)
class Grid:
    """The number of cells along each descriptor, and its bounds as a row."""

    counts: Array
    bounds: Array

    @property
    def words(self) -> str:
        """The grid, for a caption."""
        ranges = " x ".join(f"[{low:.6g}, {high:.6g}]" for low, high in self.bounds)
        return f"{' x '.join(map(str, self.counts))} cells over {ranges}"

    def filled(self, gains: Array, descriptors: Array, keep: bool) -> tuple[Array, Array]:
        """Return one run's elites by cell, and the totals of `kernels.elites.fill`."""
        rows = np.array(descriptors, float).reshape(-1, descriptors.shape[-1])
        cells = kernels.elites.cells_of(rows, self.counts, self.bounds).reshape(gains.shape)
        if ((cells < 0) & (gains > -np.inf)).any():
            raise ValueError(
                "Some points have a fitness but lack a descriptor, so they belong to no cell. "
                "Supply their descriptors, or hide those points with log.where(...)."
            )
        elites = np.full(math.prod(self.counts), np.nan)
        totals = kernels.elites.fill(np.array(gains, float), cells, elites, keep)
        return elites.reshape(self.counts), totals


@dataclass(frozen=True)
class Archives:
    """A log's fitness and descriptors, ending in generations and individuals, and its grids."""

    log: xr.Dataset
    fitness: xr.Variable
    descriptors: xr.Variable
    sign: float
    problems: Problems
    grids: list[Grid]
    has_generations: bool


def archives_of(
    log: xr.Dataset, cells: Any, bounds: Any, descriptor: str | Sequence[str], purpose: str
) -> Archives:
    """Check what a measure or a figure of archives needs."""
    values = values_of(log, "fitness", purpose)
    fitness = spanning(values.whole(), dict.fromkeys(_WITHIN_RUN, 1)).transpose(..., *_WITHIN_RUN)
    descriptors = _descriptors(log, descriptor, values.variable, purpose)
    descriptors = descriptors.set_dims({**fitness.sizes, _AXIS: descriptors.sizes[_AXIS]})
    runs = {str(dim): fitness.sizes[dim] for dim in fitness.dims[:-2]}
    problems = problems_of(log, runs)
    given = (problems.each(cells, "cells", purpose), problems.each(bounds, "bounds", purpose))
    grids = [_grid(*each, descriptors.sizes[_AXIS]) for each in zip(*given, strict=True)]
    over_time = "generation" in values.variable.dims
    return Archives(log, fitness, descriptors, values.sign(purpose), problems, grids, over_time)


def _descriptors(
    log: xr.Dataset, descriptor: str | Sequence[str], fitness: xr.Variable, purpose: str
) -> xr.Variable:
    names = [descriptor] if isinstance(descriptor, str) else list(descriptor)
    if not names or not set(names) <= set(log.variables):
        raise ValueError(
            f"{purpose} needs {descriptor!r}, but the log has {listing(log.data_vars)}. "
            'Pass descriptor= to record, or name the variables: descriptor=["x", "y"].'
        )
    parts = []
    for name in names:
        values = log.variables[name].to_base_variable()
        own = [dim for dim in values.dims if dim not in fitness.dims]
        per_point = all(dim in values.dims for dim in _WITHIN_RUN if dim in fitness.dims)
        if len(own) > 1 or not per_point or values.dtype.kind not in "biuf":
            raise ValueError(f"{name!r} must hold a number, or a row of them, for each point.")
        renamed = xr.Variable([_AXIS if dim in own else dim for dim in values.dims], values.data)
        parts.append(spanning(renamed, {_AXIS: 1}))
    return parts[0] if len(parts) == 1 else xr.Variable.concat(parts, _AXIS)


def _grid(cells: Any, bounds: Any, count: int) -> Grid:
    counts, ends = np.asarray(cells, float), np.asarray(bounds, float)
    if counts.shape not in ((), (count,)) or ends.shape not in ((2,), (count, 2)):
        raise ValueError(
            f"There are {count} descriptors, so give cells and bounds once for all, or for each. "
            f"Got cells={cells!r} and bounds={bounds!r}."
        )
    counts, ends = np.broadcast_to(counts, count), np.broadcast_to(ends, (count, 2))
    if not ((counts >= 1) & (counts == counts.round())).all() or counts.prod() > MOST_CELLS:
        raise ValueError(f"cells={cells!r} must be whole numbers from 1, with at most 1e8 in all.")
    if not (np.isfinite(ends).all() and (ends[:, 0] < ends[:, 1]).all()):
        raise ValueError(f"bounds={bounds!r} must be finite, and each pair must rise.")
    return Grid(counts.astype(np.int64), ends.copy())


def _measured(archives: Archives, keep: bool, offsets: list[float] | None = None) -> xr.DataArray:
    """Return the QD score, or without offsets the coverage."""
    inputs = [
        (archives.fitness, _WITHIN_RUN),
        (archives.descriptors, (*_WITHIN_RUN, _AXIS)),
        (archives.problems.which, ()),
    ]
    function = functools.partial(_of_runs, archives.grids, archives.sign, keep, offsets)
    (values,) = over_rows(function, inputs, [{"generation": archives.fitness.sizes["generation"]}])
    values = values if archives.has_generations else values.squeeze("generation")
    words = [grid.words for grid in archives.grids]
    if offsets:
        words = [f"{grid}, offset {x:.6g}" for grid, x in zip(words, offsets, strict=True)]
    words = words if keep else [f"{text}, for each generation alone" for text in words]
    attrs = {"sense": "max"} | ({"score": "best_so_far"} if keep else {})
    name = "qd_score" if offsets else "coverage"
    return with_references(archives.log, values, name, archives.problems, words, **attrs)


def _of_runs(
    grids: list[Grid],
    sign: float,
    keep: bool,
    offsets: list[float] | None,
    fitness: Array,
    descriptors: Array,
    which: Array,
) -> Array:
    values = np.full(fitness.shape[:2], np.nan)
    for row in np.flatnonzero(which >= 0):
        offset = offsets[which[row]] if offsets else 0.0
        gains = sign * (offset - fitness[row].astype(float))
        elites, totals = grids[which[row]].filled(gains, descriptors[row], keep)
        if offsets and (totals[:, 2] > 0).any():
            worst = offset - sign * gains[np.isfinite(gains)].min()
            raise ValueError(
                f"Some elites are worse than the offset {offset:g}, so filling a cell would lower "
                f"the QD score. Pass the worst possible fitness as offset=; a run has {worst:g}."
            )
        values[row] = totals[:, 1] if offsets else totals[:, 0] / elites.size
    return values
