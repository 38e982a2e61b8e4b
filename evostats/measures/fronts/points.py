"""The points of a log with several objectives, and the non-dominated ones of each run."""

import functools
from dataclasses import dataclass

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import AXES
from evostats.measures.rows import spanning
from evostats.measures.values import values_of
from evostats.ragged.marked import last_true, marked_values

POINT_DIMS = ("generation", "individual", "objective")


@dataclass(frozen=True)
class Points:
    """A log's fitness, laid out as ``(..., generation, individual, objective)``.

    Padding is NaN, and infeasible points are the worst there can be. ``signs`` turn the objectives
    into losses. With ``archive``, a front is of all points so far, and else of one generation's.
    """

    log: xr.Dataset
    values: xr.Variable
    signs: Array
    archive: bool
    has_generations: bool

    @property
    def cells(self) -> dict[str, int]:
        """The sizes of the dimensions that tell runs apart."""
        return {str(d): size for d, size in self.values.sizes.items() if d not in POINT_DIMS}

    @property
    def most_per_front(self) -> int:
        """The most points of which one front is taken."""
        sizes = self.values.sizes
        return sizes["individual"] * (sizes["generation"] if self.archive else 1)

    @functools.cached_property
    def _is_on_disk(self) -> bool:
        return self.values.chunks is not None

    def objectives_had(self) -> xr.Variable:
        """Mark the objectives of which each cell has any value, since problems differ in them."""
        problems = self.log.variables["problem"].dims if "problem" in self.log.coords else ()
        within = [dim for dim in AXES if dim in self.values.dims and dim not in problems]
        # The first points settle nearly every log, which spares reading the rest.
        for part in (self.values.isel(generation=slice(1), individual=slice(8)), self.values):
            had: xr.Variable = part.notnull().any(within).as_numpy()
            if had.all():
                break
        return had

    def front(self, cell: tuple[int, ...], had: Array, position: int | None = None) -> Array:
        """Return a run's non-dominated losses at the position of a generation, or at its end."""
        run = self.values.data[cell]
        if position is not None:
            run = run[0 if self.archive else position : position + 1]
        run = run.compute() if self._is_on_disk else run
        known = ~np.isnan(run[:, :, had]).any(axis=2) & had.any()
        if not self.archive and len(run) > 1:
            last = max(int(last_true(known.any(axis=1))), 0)
            run, known = run[last : last + 1], known[last : last + 1]
        _, (points,) = marked_values(known, [run])
        return non_dominated(points[:, had] * self.signs[had])

    def final_fronts(self) -> list[Array]:
        """List each run's last front in the objectives' units; NaN for one that a problem lacks."""
        had = self.objectives_had().set_dims({**self.cells, "objective": len(self.signs)}).values
        return [
            self.in_own_units(self.front(cell, had[cell]), had[cell])
            for cell in np.ndindex(had.shape[:-1])
        ]

    def in_own_units(self, losses: Array, had: Array) -> Array:
        """Turn rows of losses back into all the log's objectives."""
        points = np.full((len(losses), len(self.signs)), np.nan)
        points[:, had] = losses * self.signs[had]
        return points


def points_of(log: xr.Dataset, purpose: str, archive: bool | None = None) -> Points:
    """Find a log's objectives. Records of single points are an archive unless the caller says."""
    fitness = values_of(log, "fitness", purpose, objectives=True)
    dims = fitness.variable.dims
    if "objective" not in dims:
        raise ValueError(f"{purpose} needs several objectives, but 'fitness' has one. Use best().")
    if "objective_sense" not in log.coords:
        raise ValueError(
            f"{purpose} needs to know whether lower or higher is better in each objective. "
            'State it with log.evo.with_sense(["min", "max"]), or with_sense("min") for all.'
        )
    values = spanning(fitness.whole(), {"generation": 1, "individual": 1})
    archive = "individual" not in dims if archive is None else archive
    return Points(
        log, values.transpose(..., *POINT_DIMS), signs_of(log), archive, "generation" in dims
    )


def signs_of(data: xr.Dataset) -> Array:
    """Return the factors that turn objectives into losses."""
    return np.where(data["objective_sense"].values == "min", 1.0, -1.0)


def non_dominated(losses: Array) -> Array:
    """Keep the rows that are below infinity and that no other dominates, each once."""
    import moocore

    is_finite = losses < np.inf
    losses = np.asarray(losses if is_finite.all() else losses[is_finite.all(axis=1)], float)
    return losses[moocore.is_nondominated(losses)] if len(losses) > 1 else losses


def stacked(sets: list[Array], shape: tuple[int, ...]) -> Array:
    """Lay sets of points out as ``(*shape, point, objective)``, padded with NaN."""
    padded = np.full((len(sets), max(1, *map(len, sets)), sets[0].shape[1]), np.nan)
    for row, points in zip(padded, sets, strict=True):
        row[: len(points)] = points
    return padded.reshape(*shape, *padded.shape[1:])


def unpadded(points: Array) -> Array:
    """Drop the rows, and then the objectives, that are only padding."""
    known = ~np.isnan(points)
    return points[known.any(axis=1)][:, known.any(axis=0)]
