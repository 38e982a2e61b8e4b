"""Telling curves that are copies of one another from those that agree by chance."""

import hashlib
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.measures.improvement import first_and_last
from evostats.measures.rows import floats, over_rows, spanning
from evostats.measures.scores import score_curve
from evostats.measures.values import Values

# The coordinate by which a measure without curves remembers which runs shared one.
REPEATED_CURVE = "repeated_curve"

# Independent runs do not share a curve of three values, unless values recur as on a discrete
# problem. There it takes many uneven steps, each in the same generation.
_LEAST_VALUES, _LEAST_DISCRETE_STEPS = 3, 8


def first_alike(curves: Array, beside: Array | None = None) -> Array:
    """Give each of ``(run, generation)`` the number of the first with the same curves."""
    runs = curves if beside is None else np.concatenate([curves, beside], axis=1)
    firsts: dict[bytes, int] = {}
    plain = np.where(np.isnan(runs), np.nan, runs)  # NaN has several spellings in bytes
    return np.array([firsts.setdefault(run.tobytes(), i) for i, run in enumerate(plain)])


def later_copies(curves: Array, firsts: Array) -> Array:
    """Mark the runs that repeat an earlier one, where that cannot be chance."""
    runs = np.arange(len(firsts))
    repeated = np.unique(firsts[firsts != runs])
    if not len(repeated):
        return np.zeros(len(runs), bool)
    courses = {run: curves[run][~np.isnan(curves[run])] for run in np.unique(firsts)}
    values = np.concatenate([np.unique(course) for course in courses.values()])
    discrete = len(np.unique(values)) < len(values)
    proven = np.zeros(len(runs), bool)
    for run in repeated:
        steps = np.diff(courses[run][np.isfinite(courses[run])])
        steps = steps[steps != 0]
        if discrete:
            proven[run] = len(steps) >= _LEAST_DISCRETE_STEPS and not np.allclose(
                steps, steps[0], atol=0
            )
        else:
            proven[run] = len(np.unique(courses[run])) >= _LEAST_VALUES
    return np.asarray((firsts != runs) & proven[firsts])


def curve_labels(log: xr.Dataset, curve: xr.Variable) -> dict[str, xr.Variable]:
    """Return the coordinate that gives copies of one curve one number; nothing without copies.

    The number is a digest of the curve, so it holds after runs are selected, sorted or joined.
    """
    if not {"run", "generation"} <= {*curve.dims}:
        return {}
    sums = over_rows(_sums_of_ends, [(curve, ("generation",))])[0].compute().transpose(..., "run")
    clock, labels = log.variables["evaluations"], np.full(sums.shape, np.nan)
    for index in map(tuple, np.argwhere(may_hold_copies(sums, curve))):
        at, ran = dict(zip(sums.dims, index, strict=False)), ~np.isnan(sums.values[index])
        runs = curves_at(curve, at)[ran]
        firsts = first_alike(runs, curves_at(clock, at)[ran] if "run" in clock.dims else None)
        for first in np.unique(firsts[later_copies(runs, firsts)]):
            digest = hashlib.blake2b(runs[first][~np.isnan(runs[first])].tobytes(), digest_size=6)
            labels[index][np.flatnonzero(ran)[firsts == first]] = int(digest.hexdigest(), 16)
    return {} if np.isnan(labels).all() else {REPEATED_CURVE: xr.Variable(sums.dims, labels)}


def _sums_of_ends(curves: Array) -> Array:
    """Give runs with the same course the same number, without reading all of it."""
    first, last = first_and_last(floats(curves))
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.pi * first + last, float)


def has_equal_runs(numbers: Array) -> Array:
    """Mark the groups of ``(..., run)`` in which a number occurs twice."""
    ordered = np.sort(numbers, axis=-1)
    return np.asarray((ordered[..., 1:] == ordered[..., :-1]).any(axis=-1))


def may_hold_copies(sums: xr.Variable, curves: xr.Variable) -> Array:
    """Mark the groups in which runs agree in the ``(..., run)`` sums of their ends, and between.

    On a discrete problem the ends agree by chance in most groups, and the curves in few.
    """
    suspects = has_equal_runs(sums.values)
    if not suspects.any():
        return suspects
    inputs = [(spanning(curves, {"generation": 1}), ("generation",))]
    (checksums,) = over_rows(lambda rows: kernels.curves.checksums(floats(rows)), inputs)
    of_runs = checksums.set_dims(sums.sizes).values
    return np.asarray(suspects & has_equal_runs(np.where(np.isnan(sums.values), np.nan, of_runs)))


def curves_at(curves: xr.Variable, group: dict[Any, Any]) -> Array:
    """Return one group's ``(run, generation)``."""
    return curves.isel(group, missing_dims="ignore").transpose("run", ...).values


def later_labels(labels: xr.Variable) -> xr.Variable:
    """Mark the runs whose `curve_labels` an earlier run has too."""
    labels = labels.transpose(..., "run")
    order = np.argsort(labels.values, axis=-1, kind="stable")
    ordered, later = np.take_along_axis(labels.values, order, -1), np.zeros(labels.shape, bool)
    np.put_along_axis(later, order[..., 1:], ordered[..., 1:] == ordered[..., :-1], -1)
    return xr.Variable(labels.dims, later)


def labels_of_best(log: xr.Dataset, values: Values) -> dict[str, xr.Variable]:
    """Return the `curve_labels` of each generation's best."""
    return curve_labels(log, score_curve(log, values, "best"))


def copied_runs(log: xr.Dataset, values: Values) -> xr.Variable | None:
    """Mark the runs that repeat an earlier one; None where none does."""
    labels = labels_of_best(log, values)
    return later_labels(labels[REPEATED_CURVE]) if labels else None
