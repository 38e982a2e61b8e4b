"""De Jong's on-line and off-line performance, and Schwefel's progress."""

import functools

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import require_cumulative
from evostats.log.names import Log, as_dataset, require_curves, require_generations
from evostats.measures.intervals import intervals_of_trials
from evostats.measures.rows import labelled, over_rows, spanning
from evostats.measures.scores import mean_fitness, require_feasible_start, running_best, score_curve
from evostats.measures.values import errors_of, require_feasible_means, values_of


def online(log: Log) -> xr.DataArray:
    """Average the fitness of all trials so far: De Jong's on-line performance.

    Every logged individual is a trial. In a log without individuals, each generation's
    ``mean_fitness`` weighs as many evaluations as it cost, or equally where those are unknown.
    Generations that were not logged change it, so groups must be logged equally often.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``fitness``.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. It inherits the sense.

    Examples
    --------
    >>> import evostats
    >>> evostats.from_arrays([[[4, 2], [9, 1]]], sense="min").evo.online().values
    array([[3., 4.]])
    """
    return _running_mean(as_dataset(log), "online", "mean")


def offline(log: Log) -> xr.DataArray:
    """Average the best fitness so far over all trials: De Jong's off-line performance.

    Members of a generation have no order, so each counts with the best at that generation's end.
    Trials are counted as for :func:`online`.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``fitness`` and a sense.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run. It inherits the sense.

    Examples
    --------
    >>> import evostats
    >>> evostats.from_arrays([[[4, 2], [9, 1]]], sense="min").evo.offline().values
    array([[2. , 1.5]])
    """
    return _running_mean(as_dataset(log), "offline", "best_so_far")


def _running_mean(log: xr.Dataset, name: str, score: str) -> xr.DataArray:
    fitness = values_of(log, "fitness", name)
    require_generations(log, name)
    if score == "mean":
        require_feasible_means(log, fitness.role)
    else:
        require_feasible_start(log, fitness, name)
    if "individual" in fitness.variable.dims:
        sign = None if score == "mean" else fitness.sign(name)
        function = functools.partial(_scores_and_counts, sign)
        curve, trials = fitness.reduce(function, "individual", [{}, {}])
        curve = curve if sign is None else running_best(curve, sign)
    else:
        curve = mean_fitness(log, fitness) if score == "mean" else score_curve(log, fitness, score)
        known = fitness.whole().notnull()
        trials = spanning(xr.Variable((), 1.0), known.sizes).where(known)
        if "evaluations" in log.variables:
            clock = log.variables["evaluations"] * trials
            (trials,) = over_rows(_costs, [(clock, ("generation",))], [_length(clock)])
    inputs = [(curve, ("generation",)), (trials, ("generation",))]
    (means,) = over_rows(kernels.curves.running_mean, inputs, [_length(curve)])
    return labelled(log, means, name, fitness.role.inherited(), **intervals_of_trials(log, means))


def _scores_and_counts(sign: float | None, rows: Array) -> tuple[Array, Array]:
    """Return each row's mean, or with a sign its best, and its number of values."""
    if sign is None:
        sums, counts = kernels.moments.totals(rows)
        with np.errstate(invalid="ignore"):
            scores = kernels.moments.means(rows) if np.isinf(sums).any() else sums / counts
    else:
        scores, counts = kernels.curves.best_and_count(rows, sign)
    return scores, np.where(counts > 0, counts, np.nan)


def _length(curve: xr.Variable) -> dict[str, int]:
    return {"generation": curve.sizes["generation"]}


def _costs(clock: Array) -> Array:
    require_cumulative(clock)
    spent = np.nan_to_num(np.fmax.accumulate(clock, axis=1))
    return np.where(np.isnan(clock), np.nan, np.diff(spent, prepend=0.0))


def progress(log: Log) -> xr.DataArray:
    """Measure Schwefel's progress, log10 sqrt(F0 / Fg), of each generation's best.

    F is the distance of the fitness from the log's ``optimum``, or from 0 where none is stated.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``fitness`` and a sense.

    Returns
    -------
    DataArray
        One value per run and generation; infinity at the optimum. Higher is better.

    Examples
    --------
    >>> import evostats
    >>> evostats.from_arrays([[100, 1, 0.01]], sense="min").evo.progress().values
    array([[0., 1., 2.]])
    """
    dataset = as_dataset(log)
    fitness = values_of(dataset, "fitness", "progress")
    require_curves(dataset, "progress")
    require_feasible_start(dataset, fitness, "progress")
    curve = score_curve(dataset, fitness, "best")
    errors = errors_of(dataset, fitness.role, curve, "progress")
    (values,) = over_rows(_decades_gained, [(errors, ("generation",))], [_length(errors)])
    return labelled(dataset, values, "progress", {"sense": "max"})


def _decades_gained(errors: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        decades = np.log10(np.maximum(errors, 0))
        start = decades[np.arange(len(errors)), np.isnan(errors).argmin(axis=1), None]
        return np.where(decades == start, 0.0, (start - decades) / 2)
