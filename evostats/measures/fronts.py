"""Quality indicators that reduce several objectives to one number, computed by moocore."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import AXES, Log, as_dataset, listing
from evostats.measures.rows import labelled, over_rows, spanning
from evostats.measures.values import Values, values_of
from evostats.ragged.marked import last_true, marked_values


def hypervolume(log: Log, reference: Any, *, archive: bool | None = None) -> xr.DataArray:
    """Measure the volume that each population dominates, up to a reference point.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    reference : sequence of float, or mapping
        A point worse than those that should count, in the objectives' own units; or a mapping
        from each problem to its point, as where problems differ in their objectives. It never
        comes from the data.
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
    """List each run's non-dominated points: of its last population, or of all its records.

    An objective that a run's problem lacks is NaN.
    """
    import moocore

    fitness, signs = _objectives(log, purpose)
    points = spanning(fitness.whole(), {"generation": 1, "individual": 1})
    points = points.transpose(..., "generation", "individual", "objective")
    had = _objectives_had(log, points).set_dims({**points[..., 0, 0, :].sizes}).values
    fronts = []
    for index in np.ndindex(points.shape[:-3]):
        run, own = points[index].compute().data, had[index]
        known = np.isfinite(run[:, :, own]).all(axis=2) & own.any()
        if "individual" in fitness.variable.dims:
            final = max(int(last_true(known.any(axis=1))), 0)
            run, known = run[final : final + 1], known[final : final + 1]
        _, (last,) = marked_values(known, [run])
        losses = (last * signs)[:, own]
        fronts.append(last[moocore.is_nondominated(losses)] if len(last) else last)
    return fronts


def _objectives_had(log: xr.Dataset, points: xr.Variable) -> xr.Variable:
    """Mark the objectives of which each cell has any value, since problems may differ in them."""
    problems = log.variables["problem"].dims if "problem" in log.coords else ()
    within = [dim for dim in AXES if dim in points.dims and dim not in problems]
    # The first generation settles nearly every log, which spares reading the rest.
    for part in (points.isel(generation=slice(1)), points):
        had: xr.Variable = part.notnull().any(within).as_numpy()
        if had.all():
            break
    return had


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
    references, which = _references(log, name, reference, ndim)
    if points.chunks and all(each.shape[1] == len(signs) for each in references):
        had = xr.Variable("objective", np.ones(len(signs), bool))  # nothing is loaded
    else:
        had = _objectives_had(log, points)
    _require_fitting(log, name, references, which, had, ndim)
    core = ("generation", "individual", "objective") if archive else ("individual", "objective")
    judge = functools.partial(_judged, indicator, references, signs)
    function = functools.partial(_of_runs if archive else _of_populations, judge, signs)
    length = {"generation": points.sizes["generation"]} if archive else {}
    (values,) = over_rows(
        function, [(points, core), (which, ()), (had, ("objective",))], [length], effort=2
    )
    values = values if "generation" in fitness.variable.dims else values.squeeze("generation")
    attrs = {"sense": sense, "confirmed": 1} | ({"score": "best_so_far"} if archive else {})
    return labelled(log, values, name, attrs)


def _references(
    log: xr.Dataset, name: str, reference: Any, ndim: int
) -> tuple[list[Array], xr.Variable]:
    """Return the reference points, and which set of them each problem uses."""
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
        fits = points.ndim == ndim and 0 < points.shape[-1] <= log.sizes["objective"]
        if not (fits and points.size and np.isfinite(points).all()):
            raise ValueError(_needs(name, ndim, log.sizes["objective"], points.shape) + ".")
    return [np.atleast_2d(points) for points in sets], which


def _needs(name: str, ndim: int, count: int, shape: tuple[int, ...]) -> str:
    return (
        f"{name} needs {'a point' if ndim == 1 else 'rows'} of {count} finite numbers, one for "
        f"each objective, but got the shape {shape}"
    )


def _require_fitting(
    log: xr.Dataset,
    name: str,
    references: list[Array],
    which: xr.Variable,
    had: xr.Variable,
    ndim: int,
) -> None:
    """Refuse a reference that has more or fewer objectives than the runs that it is for."""
    counts = had.sum("objective")
    counts = spanning(counts, which.sizes)
    numbers = spanning(which, counts.sizes).transpose(*counts.dims).values
    for count, number in zip(counts.values.flat, numbers.flat, strict=True):
        if count and count != references[number].shape[1]:
            message = _needs(name, ndim, count, references[number].shape[2 - ndim :])
            if len(references) > 1:
                message += f" for the problem {listing([log['problem'].values.flat[number]])}"
            elif len({*counts.values.flat} - {0}) > 1:
                message += '. The problems differ in their objectives, so pass {"PROBLEM": ...}'
            raise ValueError(f"{message}.")


def _judged(
    indicator: Callable[[Array, Array], float],
    references: list[Array],
    signs: Array,
    losses: Array,
    which: int,
    had: Array,
) -> float:
    """Apply an indicator to the objectives that a problem has."""
    if references[which].shape[1] == len(signs):
        return indicator(losses, references[which] * signs)
    return indicator(losses[:, had], references[which] * signs[had])


def _losses(points: Array, signs: Array, had: Array) -> Array:
    """Turn rows of points into losses, with 0 for an objective that a row's problem lacks."""
    lacking = ~had & had.any(axis=1, keepdims=True)
    if not lacking.any():
        return np.asarray(points * signs)
    return np.where(np.expand_dims(lacking, tuple(range(1, points.ndim - 1))), 0, points * signs)


def _of_populations(
    judge: Callable[..., float], signs: Array, populations: Array, which: Array, had: Array
) -> Array:
    losses: Any = _losses(populations, signs, had)
    with np.errstate(invalid="ignore"):  # far faster than reducing so short an axis
        means = losses @ np.full(len(signs), 1 / len(signs))
    known, usable = ~np.isnan(means), means < np.inf
    values = np.full(len(losses), np.nan)
    whole, repeated = usable.all(axis=1), np.zeros(len(losses), bool)
    repeated[1:] = (losses[1:] == losses[:-1]).all(axis=(1, 2)) & (which[1:] == which[:-1])
    for i in np.flatnonzero(known.any(axis=1)):
        points = losses[i] if whole[i] else losses[i, usable[i]]
        values[i] = values[i - 1] if repeated[i] else judge(points, which[i], had[i])
    return values


def _of_runs(
    judge: Callable[..., float], signs: Array, runs: Array, which: Array, had: Array
) -> Array:
    import moocore

    values = np.full(runs.shape[:2], np.nan)
    for row, run in enumerate(_losses(runs, signs, had)):
        front, value = np.empty((0, len(signs))), None
        for generation in np.flatnonzero(~np.isnan(run).any(axis=2).all(axis=1)):
            new = run[generation, (run[generation] < np.inf).all(axis=1)]
            new = new[~(front <= new[:, None]).all(axis=2).any(axis=1)]
            if len(new):
                front, value = moocore.filter_dominated(np.concatenate([front, new])), None
            value = judge(front, which[row], had[row]) if value is None else value
            values[row, generation] = value
    return values
