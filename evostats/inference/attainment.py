"""Attainment surfaces: the quantiles of the fronts of several runs."""

from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.names import Log
from evostats.measures.fronts.points import stacked
from evostats.results.kinds import Kind, built_in
from evostats.samples.fronts import FrontSamples, front_samples
from evostats.samples.options import SampleOptions, takes_sample_options

DEFAULT_LEVELS = (0.25, 0.5, 0.75)

ATTAINMENT = built_in(
    Kind(
        "attainment",
        "Attainment surfaces",
        "surfaces",
        citation="Grunert da Fonseca, V., Fonseca, C. M. and Hall, A. O. (2001). Inferential "
        "performance assessment of stochastic optimisers and the attainment function. EMO 2001, "
        "213-225.",
        dims=("level", "point", "objective"),
    )
)


@takes_sample_options
def attainment(
    log: Log,
    levels: Any = DEFAULT_LEVELS,
    *,
    archive: bool | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find the surfaces that bound what given shares of a group's runs attain.

    A run attains a goal if one of its feasible points is as good in every objective. moocore
    computes the surfaces, in two or three objectives.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    levels : float or sequence of float, default (0.25, 0.5, 0.75)
        Shares of the runs. 0 gives what any run attains, and 1 what all do. A run without a
        feasible point counts, and attains nothing.
    archive : bool, optional
        As for :func:`hypervolume`.
    **options
        `by`, `generation`, `budget` and `clock`: see :class:`~evostats.samples.SampleOptions`.
        Groups of unequal budgets are read at the least, and ``budget=math.inf`` takes their ends.

    Returns
    -------
    Dataset
        For each group and ``level``: the corners of the ``surface`` over ``point`` and
        ``objective``, padded with NaN, and the number of ``runs`` that attain it. Per group, ``n``.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3]]], [[[2, 1]]]], sense=["min", "min"])
    >>> log.evo.attainment(1).surface.values.ravel()
    array([2., 3.])
    """
    return surfaces_of(front_samples(log, ATTAINMENT, archive, "description", **options), levels)


def surfaces_of(found: FrontSamples, levels: Any) -> xr.Dataset:
    """Return the result of `attainment` for these fronts."""
    shares = np.atleast_1d(np.asarray(levels, float))
    if shares.ndim > 1 or not shares.size or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"levels are shares of the runs from 0 to 1, but got {levels!r}.")
    shares = np.unique(shares)
    samples, points = found.samples, found.points
    # Rounded, so that 0.7 of 10 runs are 7.
    needed = np.maximum(np.ceil((samples.n[..., None] * shares).round(9)), 1).astype(int)
    surfaces = np.empty(needed.shape, object)
    surfaces.fill(np.empty((0, len(points.signs))))
    for index in found.slices():
        if (objectives := found.had[index].sum()) not in (2, 3):
            raise ValueError(
                f"attainment takes two or three objectives, but there are {objectives}"
                f"{samples.slice_name(index)}. Select other problems, or some objectives: "
                "log.isel(objective=[0, 1])."
            )

    def fill(group: tuple[int, ...]) -> None:
        fronts = [front for front in found.fronts[group] if front is not None and len(front)]
        counts = np.unique(needed[group][needed[group] <= len(fronts)])
        by_count = corners_by_count(fronts, counts) if len(counts) else {}
        for level, count in enumerate(needed[group]):
            if count in by_count:
                surfaces[group][level] = points.in_own_units(by_count[count], found.had[group[:-1]])

    thread_map(fill, list(np.ndindex(samples.n.shape)))
    by = samples.group
    variables = {
        "surface": ((by, *ATTAINMENT.dims), stacked(list(surfaces.flat), surfaces.shape)),
        "runs": ((by, "level"), np.where(samples.n[..., None] > 0, needed, 0)),
        "n": ((by,), samples.n),
    }
    result = found.result(variables, coords={"level": ("level", shares)})
    return result.drop_vars("significance_level")


def corners_by_count(fronts: list[Array], counts: Array) -> dict[int, Array]:
    """Return the corners of what so many of these fronts attain, for each ascending count."""
    import moocore

    sets = np.repeat(np.arange(len(fronts)), [len(front) for front in fronts])
    # moocore rounds a percentile up to a count of runs.
    levels = 100 * (counts - 0.5) / len(fronts)
    rows = moocore.eaf(np.concatenate(fronts), sets, percentiles=levels)
    parts = np.split(rows[:, :-1], np.searchsorted(rows[:, -1], levels[1:]))
    return {
        int(count): corners[np.lexsort(corners.T[::-1])]
        for count, corners in zip(counts, parts, strict=True)
    }
