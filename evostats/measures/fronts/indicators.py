"""Quality indicators, which reduce a front to one number.

moocore computes large hypervolumes. For the rest, a call of it for each population is slower than
a kernel over all of them.
"""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset
from evostats.measures.fronts.points import Points, non_dominated, points_of
from evostats.measures.fronts.references import (
    References,
    no_references,
    reference_fronts,
    reference_points,
)
from evostats.measures.fronts.walk import Indicator, as_indicator, as_rows, measured
from evostats.measures.rows import over_rows, spanning

# The kernels take time by the square of a population's size. Beyond this, moocore is faster.
_SMALL = 400


def hypervolume(log: Log, reference: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure the volume that each population dominates, up to a reference point.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses. Infeasible points never count.
    reference : float, sequence of float, or mapping
        A point worse than those that should count, in the log's units, or one number for all
        objectives; or a mapping from each problem to that. It never comes from the data, and one
        that no run of a problem reaches is refused.
    archive : bool, optional
        Judge all points logged so far in place of each generation's own. That is the default for
        a log without individuals, whose records are single points.

    Returns
    -------
    DataArray
        One value per run and generation: 0 without a feasible point, and NaN outside the run.
        Higher is better. The coordinate ``hypervolume_reference`` has the words for captions.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.hypervolume([4, 4]).item()
    5.0
    """
    points = points_of(as_dataset(log), "hypervolume", archive)
    references = reference_points(points, reference, "hypervolume", "reference")
    values = _if_reached(measured(points, references, _volumes_if_feasible), references)
    return as_indicator(points, references, values, "hypervolume", sense="max", **_carried(points))


def igd_plus(log: Log, front: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure IGD+, the mean distance by which each population falls short of a known front.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses. Infeasible points never count.
    front : array_like, mapping or Dataset
        Reference points, one a row; a mapping from each problem to its points; or a result of
        :func:`reference_front`. After :func:`normalize`, it is scaled as the runs were.
    archive : bool, optional
        As for :func:`hypervolume`.

    Returns
    -------
    DataArray
        One value per run and generation: infinity without a feasible point, and NaN outside the
        run. Lower is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.igd_plus([[1, 2], [3, 1]]).item()
    0.5
    """
    return _against_front(log, front, archive, "igd_plus", shortfalls, never_worse=True)


def igd(log: Log, front: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure IGD, the mean distance from a known front to the nearest non-dominated point.

    A front that dominates another can have the worse IGD, which never happens with IGD+.

    Parameters
    ----------
    log, front, archive
        As for :func:`igd_plus`.

    Returns
    -------
    DataArray
        As for :func:`igd_plus`.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.igd([[1, 2], [3, 2]]).item()
    1.0
    """
    return _against_front(log, front, archive, "igd", _distances, never_worse=False)


def epsilon(log: Log, front: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure the additive epsilon: by how much all objectives must improve to cover a front.

    Parameters
    ----------
    log, front, archive
        As for :func:`igd_plus`.

    Returns
    -------
    DataArray
        As for :func:`igd_plus`.

    References
    ----------
    Zitzler, Thiele, Laumanns, Fonseca and Grunert da Fonseca (2003), IEEE Transactions on
    Evolutionary Computation 7, 117-132.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.epsilon([[1, 2], [3, 1]]).item()
    1.0
    """
    return _against_front(log, front, archive, "epsilon", _epsilons, never_worse=True)


def spread(log: Log, front: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure how unevenly the non-dominated points lie between the ends of a known front.

    It is (e + sum of abs(d - mean d)) / (e + sum of d), where e sums the distances to the front's
    ends. In two objectives the d lie between consecutive points (Deb), and beyond that between
    each point and its nearest neighbour (Zhou et al.). It says little of convergence.

    Parameters
    ----------
    log, front, archive
        As for :func:`igd_plus`.

    Returns
    -------
    DataArray
        As for :func:`igd_plus`. A single point has 1.

    References
    ----------
    Deb, Pratap, Agarwal and Meyarivan (2002), IEEE Transactions on Evolutionary Computation 6,
    182-197. Zhou, Jin, Zhang, Sendhoff and Tsang (2006), IEEE Congress on Evolutionary Computation.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[0, 4], [1, 3], [4, 0]]]], sense=["min", "min"])
    >>> round(log.evo.spread([[0, 4], [4, 0]]).item(), 6)
    0.5
    """
    return _against_front(log, front, archive, "spread", _spreads, never_worse=False)


def spacing(log: Log, *, archive: bool | None = None) -> xr.DataArray:
    """Measure Schott's spacing: the deviation of the L1 distances between nearest neighbours.

    It takes the non-dominated points, each once, and divides by their number less one. It says
    nothing of convergence or extent.

    Parameters
    ----------
    log, archive
        As for :func:`hypervolume`.

    Returns
    -------
    DataArray
        One value per run and generation: infinity for fewer than two points, and NaN outside the
        run. Lower is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[0, 4], [2, 2], [4, 0]]]], sense=["min", "min"])
    >>> log.evo.spacing().item()
    0.0
    """
    points = points_of(as_dataset(log), "spacing", archive)
    references = no_references(points)
    values = measured(points, references, _spacings)
    return as_indicator(points, references, values, "spacing", sense="min")


def _against_front(
    log: Log,
    front: Any,
    archive: bool | None,
    name: str,
    indicator: Indicator,
    *,
    never_worse: bool,
) -> xr.DataArray:
    points = points_of(as_dataset(log), name, archive)
    references = reference_fronts(points, front, name)
    values = measured(points, references, functools.partial(_if_front, indicator))
    carried = _carried(points) if never_worse else {}
    return as_indicator(points, references, values, name, sense="min", **carried)


def _carried(points: Points) -> dict[str, str]:
    return {"score": "best_so_far"} if points.archive else {}


def _if_front(indicator: Indicator, populations: Array, front: Array) -> Array:
    if len(front):
        return indicator(populations, front)
    if kernels.fronts.usable(populations)[1].any():
        raise ValueError(
            "A problem's reference front is empty, though these runs have feasible points. Take "
            "reference_front(archive=True) of a log that includes them."
        )
    return np.full(len(populations), np.inf)


def _fronts(populations: Array) -> tuple[Array, Array]:
    """Move the non-dominated points to the start of each row, and count them."""
    if populations.shape[1] <= _SMALL:
        return kernels.fronts.non_dominated(populations)
    packed, counts = np.empty(populations.shape), np.zeros(len(populations), np.int64)
    for row, front in enumerate(map(non_dominated, populations)):
        packed[row, : len(front)], counts[row] = front, len(front)
    return packed, counts


def volumes(populations: Array, reference: Array) -> Array:
    """Return the hypervolume of each row of losses."""
    import moocore

    _, size, objectives = populations.shape
    if objectives in (2, 3) and size <= _SMALL and not (populations == -np.inf).any():
        return kernels.fronts.hypervolumes(populations, reference)
    sets = zip(*kernels.fronts.usable(populations), strict=True)
    return np.array([moocore.hypervolume(x[:n], ref=reference) if n else 0.0 for x, n in sets])


def shortfalls(populations: Array, front: Array) -> Array:
    """Return the IGD+ of each row of losses."""
    columns = np.array(front.T, order="C")
    return kernels.fronts.mean_distances(*kernels.fronts.usable(populations), columns, 0.0)


def _distances(populations: Array, front: Array) -> Array:
    columns = np.array(front.T, order="C")
    return kernels.fronts.mean_distances(*_fronts(populations), columns, -np.inf)


def _epsilons(populations: Array, front: Array) -> Array:
    ordered = front[np.argsort(front[:, 0])]
    return kernels.fronts.epsilons(populations, np.ascontiguousarray(ordered.T))


def _spreads(populations: Array, front: Array) -> Array:
    front = non_dominated(front)
    ordered = front[np.lexsort(front.T[::-1])]  # so that ties do not go by the order of the rows
    return kernels.fronts.spreads(*_fronts(populations), ordered[ordered.argmax(axis=0)])


def _spacings(populations: Array, _: Array) -> Array:
    return kernels.fronts.spacings(*_fronts(populations))


def _volumes_if_feasible(populations: Array, reference: Array) -> Array:
    """Return hypervolumes, with -1 where no point is feasible, which no reference could mend."""
    values = volumes(populations, reference)
    empty = np.flatnonzero(values == 0)
    if len(empty):
        values[empty[kernels.fronts.usable(as_rows(populations[empty]))[1] == 0]] = -1
    return values


def _if_reached(values: xr.Variable, references: References) -> xr.Variable:
    """Refuse a reference that no feasible point reaches. With Dask, computing the values does."""
    along, length = ("generation",), {"generation": values.sizes["generation"]}
    (best,) = over_rows(functools.partial(np.fmax.reduce, axis=1), [(values, along)])
    checked = xr.apply_ufunc(
        functools.partial(_require_reached, references),
        best.chunk(-1) if best.chunks else best,
        spanning(references.problems.which, best.sizes),
        dask="parallelized",
        output_dtypes=[float],
    )
    return over_rows(_at_least_zero, [(values, along), (checked, ())], [length])[0]


def _at_least_zero(values: Array, _: Array) -> Array:
    return np.asarray(np.maximum(values, 0))


def _require_reached(references: References, best: Array, which: Array) -> Array:
    for number, words in enumerate(references.words):
        if np.fmax.reduce(np.asarray(best)[which == number], initial=-1) == 0:
            raise ValueError(
                f"No run reaches {words}{references.problems.naming(number)}, so every hypervolume "
                "would be 0. The reference must be worse, in every objective, than the points that "
                "should count: log.evo.reference_front() shows where the best of them lie."
            )
    return best
