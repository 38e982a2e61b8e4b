"""Quality indicators that reduce several objectives to one number, computed by moocore."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing
from evostats.measures.rows import labelled, over_rows, spanning
from evostats.measures.values import Values, values_of


def hypervolume(log: Log, reference: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure the volume that each population dominates, up to a reference point.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    reference : sequence of float, or mapping
        A point worse than those that should count, in the objectives' own units; or a mapping
        from each problem to its point. It never comes from the data.
    archive : bool, optional
        Judge all points logged so far in place of each generation's own. That is the default for
        a log without individuals, whose records are single points.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. Higher is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.hypervolume([4, 4]).item()
    5.0
    """
    return _indicator(as_dataset(log), "hypervolume", "max", _hypervolume, reference, 1, archive)


def igd_plus(log: Log, front: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure IGD+, the mean distance by which each population falls short of a known front.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    front : array_like or mapping
        Reference points, one a row; or a mapping from each problem to its points.
    archive : bool, optional
        As for :func:`hypervolume`.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. Lower is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1]]]], sense=["min", "min"])
    >>> log.evo.igd_plus([[1, 2], [3, 1]]).item()
    0.5
    """
    return _indicator(as_dataset(log), "igd_plus", "min", _igd_plus, front, 2, archive)


def final_fronts(log: xr.Dataset, purpose: str) -> list[Array]:
    """List each run's non-dominated points: of its last population, or of all its records."""
    import moocore

    fitness, signs = _objectives(log, purpose)
    points = spanning(fitness.whole(), {"generation": 1, "individual": 1})
    points = points.transpose(..., "generation", "individual", "objective")
    fronts = []
    for index in np.ndindex(points.shape[:-3]):
        run = points[index].values
        known = np.isfinite(run).all(axis=2)
        if "individual" in fitness.variable.dims:
            known[: np.flatnonzero(known.any(axis=1)).max(initial=0)] = False
        last = run[known]
        fronts.append(last[moocore.is_nondominated(last * signs)] if len(last) else last)
    return fronts


def _objectives(log: xr.Dataset, name: str) -> tuple[Values, Array]:
    """Return the fitness, and the factors that turn its objectives into losses."""
    fitness = values_of(log, "fitness", name, objectives=True)
    if "objective" not in fitness.variable.dims:
        raise ValueError(f"{name} needs several objectives, but 'fitness' has one. Use best().")
    if "objective_sense" not in log.coords:
        raise ValueError(
            f"{name} needs to know whether lower or higher is better in each objective. "
            'State it with log.evo.with_sense(["min", "max"]), or with_sense("min") for all.'
        )
    return fitness, np.where(log["objective_sense"].values == "min", 1.0, -1.0)


def _hypervolume(points: Array, reference: Array) -> float:
    import moocore

    return float(moocore.hypervolume(points, ref=reference[0])) if len(points) else 0.0


def _igd_plus(points: Array, front: Array) -> float:
    import moocore

    return float(moocore.igd_plus(points, ref=front)) if len(points) else np.inf


def _indicator(
    log: xr.Dataset,
    name: str,
    sense: str,
    indicator: Callable[[Array, Array], float],
    reference: Any,
    ndim: int,
    archive: bool | None,
) -> xr.DataArray:
    fitness, signs = _objectives(log, name)
    archive = "individual" not in fitness.variable.dims if archive is None else archive
    points = spanning(fitness.whole(), {"generation": 1, "individual": 1})
    references, which = _references(log, name, reference, ndim, signs)
    core = ("generation", "individual", "objective") if archive else ("individual", "objective")
    function = functools.partial(
        _of_runs if archive else _of_populations, indicator, references, signs
    )
    length = {"generation": points.sizes["generation"]} if archive else {}
    (values,) = over_rows(function, [(points, core), (which, ())], [length], effort=2)
    values = values if "generation" in fitness.variable.dims else values.squeeze("generation")
    attrs = {"sense": sense, "confirmed": 1} | ({"score": "best_so_far"} if archive else {})
    return labelled(log, values, name, attrs)


def _references(
    log: xr.Dataset, name: str, reference: Any, ndim: int, signs: Array
) -> tuple[list[Array], xr.Variable]:
    """Return the reference points as losses, and which set of them each problem uses."""
    sets, which = [reference], xr.Variable((), 0)
    if isinstance(reference, Mapping):
        problems = log["problem"] if "problem" in log.coords else xr.DataArray(None)
        labels = problems.values.ravel().tolist()
        if missing := [label for label in labels if label not in reference]:
            raise ValueError(f"{name} got no reference for the problem {listing(missing)}.")
        sets = [reference[label] for label in labels]
        which = xr.Variable(problems.dims, np.arange(len(labels)).reshape(problems.shape))
    sets = [np.asarray(points, float) for points in sets]
    for points in sets:
        fits = points.ndim == ndim and points.shape[-1] == len(signs) and points.size
        if not (fits and np.isfinite(points).all()):
            what = "a point" if ndim == 1 else "rows"
            raise ValueError(
                f"{name} needs {what} of {len(signs)} finite numbers, one for each objective, "
                f"but got the shape {points.shape}."
            )
    return [np.atleast_2d(points) * signs for points in sets], which


def _of_populations(
    indicator: Callable[[Array, Array], float],
    references: list[Array],
    signs: Array,
    populations: Array,
    which: Array,
) -> Array:
    losses: Any = populations * signs
    with np.errstate(invalid="ignore"):  # far faster than reducing so short an axis
        means = losses @ np.full(len(signs), 1 / len(signs))
    known, usable = ~np.isnan(means), means < np.inf
    values = np.full(len(losses), np.nan)
    whole, repeated = usable.all(axis=1), np.zeros(len(losses), bool)
    repeated[1:] = (losses[1:] == losses[:-1]).all(axis=(1, 2)) & (which[1:] == which[:-1])
    for i in np.flatnonzero(known.any(axis=1)):
        points = losses[i] if whole[i] else losses[i, usable[i]]
        values[i] = values[i - 1] if repeated[i] else indicator(points, references[which[i]])
    return values


def _of_runs(
    indicator: Callable[[Array, Array], float],
    references: list[Array],
    signs: Array,
    runs: Array,
    which: Array,
) -> Array:
    import moocore

    values = np.full(runs.shape[:2], np.nan)
    for row, run in enumerate(runs * signs):
        front, value = np.empty((0, len(signs))), None
        for generation in np.flatnonzero(~np.isnan(run).any(axis=2).all(axis=1)):
            new = run[generation, (run[generation] < np.inf).all(axis=1)]
            new = new[~(front <= new[:, None]).all(axis=2).any(axis=1)]
            if len(new):
                front, value = moocore.filter_dominated(np.concatenate([front, new])), None
            value = indicator(front, references[which[row]]) if value is None else value
            values[row, generation] = value
    return values
