"""Putting the objectives of every problem on one scale."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset
from evostats.log.roles import fitness_name
from evostats.log.scales import IDEAL, NADIR
from evostats.log.sense import with_sense
from evostats.measures.fronts.best_known import reference_front
from evostats.measures.fronts.points import Points, points_of
from evostats.measures.fronts.problems import spelled
from evostats.measures.fronts.references import (
    References,
    reference_fronts,
    reference_points,
)


def normalize(log: Log, ideal: Any = None, nadir: Any = None, *, front: Any = None) -> xr.Dataset:
    """Scale each problem's objectives to 0 at its ideal point and 1 at its nadir point.

    All objectives are then minimised, and weigh alike in an indicator. A hypervolume's reference is
    on the new scale, such as 1.1. A front keeps its first units, and is scaled as the runs were.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    ideal, nadir : float, sequence of float, or mapping, optional
        The best and the worst value of each objective on the front; or a mapping from each problem
        to them.
    front : array_like, mapping or Dataset, optional
        Take both from this front, as :func:`igd_plus` takes it. Without any of the three, it is the
        log's :func:`reference_front`, which depends on the runs that are in the log.

    Returns
    -------
    Dataset
        The log with its new fitness. The coordinates ``ideal_point`` and ``nadir_point`` keep the
        scale, which the caption of every indicator states.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 300]]]], sense=["min", "max"])
    >>> log.evo.normalize([0, 400], [2, 0]).fitness.values.ravel()
    array([0.5 , 0.25])
    """
    dataset = as_dataset(log)
    if (ideal is None) != (nadir is None) or (ideal is not None and front is not None):
        raise ValueError("normalize needs both ideal and nadir, or else front=.")
    if IDEAL in dataset.coords:
        raise ValueError("This log is normalised already. Call normalize on the log as it was.")
    points = points_of(dataset, "normalize")
    if ideal is None:
        front = reference_front(dataset) if front is None else front
        references = reference_fronts(points, front, "normalize")
        ends = [
            _ends_of(points, *each) for each in zip(references.points, references.had, strict=True)
        ]
    else:
        references = reference_points(points, ideal, "normalize", "ideal point")
        nadirs = reference_points(points, nadir, "normalize", "nadir point").points
        ends = list(zip(references.points, nadirs, strict=True))
    best, worst = _laid_out(points, references, ends)
    names = [name for name in (fitness_name(dataset), "unconstrained_fitness") if name in dataset]
    scaled = {name: (dataset.variables[name] - best) / (worst - best) for name in names}
    for name, values in scaled.items():
        values.attrs = {"quantity": "fitness"} if name == fitness_name(dataset) != "fitness" else {}
    dataset = dataset.assign(scaled).drop_vars(["objective_sense", "optimum"], errors="ignore")
    dataset = dataset.assign_coords({IDEAL: best, NADIR: worst})
    return with_sense(dataset, ["min"] * len(points.signs))


def _ends_of(points: Points, front: Array, had: Array) -> tuple[Array, Array]:
    """Return a front's ideal and nadir. Where no point is feasible, any scale will do."""
    signs = points.signs[had]
    if not front.size or not had.any():
        return 0 * signs, signs
    return (front * signs).min(axis=0) * signs, (front * signs).max(axis=0) * signs


def _laid_out(
    points: Points, references: References, ends: list[tuple[Array, Array]]
) -> list[xr.Variable]:
    """Check the ideal and the nadir points, and give each run its problem's."""
    problems = references.problems
    table = np.full((2, len(ends) + 1, len(points.signs)), np.nan)
    for number, ((ideal, nadir), had) in enumerate(zip(ends, references.had, strict=True)):
        if not had.any():
            continue
        if not ((nadir - ideal) * points.signs[had] > 0).all():
            raise ValueError(
                f"The nadir {spelled(nadir)} must be worse than the ideal {spelled(ideal)} in "
                f"every objective{problems.naming(number)}. Pass both: normalize(ideal, nadir)."
            )
        table[0, number, had], table[1, number, had] = ideal, nadir
    which = problems.which
    return [xr.Variable((*which.dims, "objective"), side[which.values]) for side in table]
