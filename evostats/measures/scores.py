"""One number for each population: its best, the best so far, its mean or its median."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import generations_so_far
from evostats.log.names import Log, as_dataset, require_choice
from evostats.log.roles import SCORES, Role, default_variable, fitness_name
from evostats.measures.champions import of_champions
from evostats.measures.distance import distance
from evostats.measures.improvement import require_improving_curves
from evostats.measures.rows import floats, labelled, over_rows, spanning
from evostats.measures.values import Values, values_of, violation_of

LEAST_VIOLATION = "least_violation"


def best(log: Log, var: str | None = None) -> xr.DataArray:
    """Find the best value in each generation of each run.

    Parameters
    ----------
    log : Dataset or DataArray
        A log that states its sense.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.

    Returns
    -------
    DataArray
        NaN outside a run. It inherits the sense.

    Examples
    --------
    >>> import evostats
    >>> evostats.from_arrays([[[4, 2], [3, 5]]], sense="min").evo.best().values
    array([[2., 3.]])
    """
    dataset = as_dataset(log)
    values = chosen_values(dataset, var, "best")
    values.sign("best")
    curve = score_curve(dataset, values, "best")
    attrs = attributes_of_score(values.role, "best")
    return labelled(dataset, curve, "best", attrs, **violation_curves(dataset, values, "best"))


def best_so_far(log: Log, var: str | None = None) -> xr.DataArray:
    """Find the best value that each run has seen up to each generation.

    A finished run carries its result forward, so that averages have no survivor bias.

    Parameters
    ----------
    log : Dataset or DataArray
        A log that states its sense.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.

    Returns
    -------
    DataArray
        NaN before a run's first record. It inherits the sense. Where a ragged log has no
        ``evaluations``, the coordinate ``logged`` counts each run's values, as its cost. Where it
        has them, ``final_evaluations`` keeps the cost of a run that has ended.

    Examples
    --------
    >>> import evostats
    >>> evostats.from_arrays([[4, 5, 1], [3]], sense="min").evo.best_so_far().values
    array([[4., 4., 1.],
           [3., 3., 3.]])
    """
    dataset = as_dataset(log)
    values = chosen_values(dataset, var, "best_so_far")
    values.sign("best_so_far")
    bests = generation_scores(dataset, values, "best_so_far")
    curve = carried_on(dataset, values, "best_so_far", bests)
    dataset = _with_own_clocks(dataset, bests)
    attrs = attributes_of_score(values.role, "best_so_far")
    costs = _logged(dataset, values) | _final_evaluations(dataset)
    violations = violation_curves(dataset, values, "best_so_far")
    return labelled(dataset, curve, "best_so_far", attrs, **costs, **violations)


def attributes_of_score(role: Role, score: str) -> dict[str, Any]:
    """Return the attributes of a variable's score. The fitness's have names of their own."""
    if role.is_fitness and score in ("best", "best_so_far"):
        return role.inherited()
    return role.scored(score)


def _with_own_clocks(log: xr.Dataset, curve: xr.Variable) -> xr.Dataset:
    """End each run's evaluations with its values, since ``where`` masks no coordinate."""
    clock = log.variables.get("evaluations")
    if clock is None or "generation" not in clock.dims or "generation" not in curve.dims:
        return log
    inputs = [(clock, ("generation",)), (curve, ("generation",))]
    if not curve.chunks and not (over_rows(last_costs, inputs)[0] < spent_in_all(log)).any():
        return log
    (own,) = over_rows(_until_last_value, inputs, [{"generation": clock.sizes["generation"]}])
    return log.assign_coords(evaluations=own)


def _until_last_value(clock: Array, values: Array) -> Array:
    last = kernels.curves.last_known(floats(values))
    return np.where(np.arange(clock.shape[1]) <= last[:, None], clock, np.nan)


def last_costs(clock: Array, values: Array) -> Array:
    """Return each row's evaluations at its last value."""
    return spent_by(kernels.curves.last_known(floats(values)), floats(clock)).astype(float)


def _final_evaluations(log: xr.Dataset) -> dict[str, xr.Variable]:
    """Keep what each run cost in all, where selecting a later generation would lose that."""
    clock = log.variables.get("evaluations")
    if clock is None or "generation" not in clock.dims:
        return {}
    if not clock.chunks and clock.isel(generation=-1).notnull().all():
        return {}
    return {"final_evaluations": spent_in_all(log)}


def spent_in_all(log: xr.Dataset) -> xr.Variable:
    """Return each run's last count of evaluations."""
    clock = spanning(log.variables["evaluations"], {"generation": 1})
    return over_rows(_last_counts, [(clock, ("generation",))])[0]


def _last_counts(clock: Array) -> Array:
    return spent_by(kernels.curves.last_known(floats(clock)), clock).astype(float)


def spent_by(last: Array, clock: Array) -> Array:
    """Return each row's evaluations at an index, or at its end if that is earlier; NaN for -1."""
    index = np.minimum(last, kernels.curves.last_known(clock))
    return np.where(index >= 0, clock[np.arange(len(clock)), index], np.nan)


def _logged(log: xr.Dataset, values: Values) -> dict[str, xr.Variable]:
    """Count each run's values so far, where carrying runs forward would hide unequal costs."""
    variable = values.variable
    if (
        "evaluations" in log.variables
        or "logged" in log.coords
        or "generation" not in variable.dims
    ):
        return {}
    if (
        values.mask is None
        and not variable.chunks
        and values.at(slice(-1, None)).whole().notnull().all()
    ):
        return {}
    if "individual" in variable.dims:
        counts = values.reduce(lambda rows: kernels.moments.totals(rows)[1], "individual")[0]
    else:
        counts = values.whole().notnull()
    function = functools.partial(_values_so_far, generations_so_far(log))
    sizes = {"generation": counts.sizes["generation"]}
    return {"logged": over_rows(function, [(counts.astype(float), ("generation",))], [sizes])[0]}


def _values_so_far(generations: Array, counts: Array) -> Array:
    """Add up each run's counts. A record stands for all generations since the one before it."""
    counts = np.nan_to_num(counts)
    reached = np.maximum.accumulate(np.where(counts > 0, generations[: counts.shape[1]], 0), axis=1)
    return np.cumsum(counts * np.diff(reached, prepend=0), axis=1)


def chosen_values(log: xr.Dataset, var: str | None, purpose: str) -> Values:
    """Resolve a ``var`` argument. ``distance`` is computed where the log has what it takes."""
    name = default_variable(log) if var is None else var
    if name == "distance" and name not in log and "genome" in log:
        return values_of(as_dataset(distance(log)), name, purpose)
    return values_of(log, name, purpose)


def score_curve(log: xr.Dataset, values: Values, score: str) -> xr.Variable:
    """Score each generation of each run."""
    return carried_on(log, values, score, generation_scores(log, values, score))


def carried_on(log: xr.Dataset, values: Values, score: str, curve: xr.Variable) -> xr.Variable:
    """Turn `generation_scores` into the best so far, where that is the score."""
    if score != "best_so_far" or "generation" not in curve.dims:
        return curve
    require_improving_curves(log, values.role, curve)
    return running_best(curve, values.sign("The best so far"))


def running_best(curve: xr.Variable, sign: float) -> xr.Variable:
    """Carry the best value along the generations."""
    sizes = {"generation": curve.sizes["generation"]}
    return over_rows(functools.partial(_running_best, sign), [(curve, ("generation",))], [sizes])[0]


def _running_best(sign: float, curves: Array) -> Array:
    return kernels.curves.running_best(floats(curves), sign)


def generation_scores(log: xr.Dataset, values: Values, score: str) -> xr.Variable:
    """Score each generation. For the best so far that is its best, which is yet to be carried."""
    role, stated = values.role, values.role.attrs.get("score")
    if score != stated:
        require_choice("score", score, SCORES)
    of_population = score.removesuffix("_so_far")
    if "individual" not in values.variable.dims:
        if role.is_fitness and of_population in ("mean", "median"):
            name = f"{score}_fitness"
            # Such a fitness is each generation's best, unless it says that it is another score.
            if name in log or score != stated:
                return _logged_statistic(log, role, name).whole()
        if score != "champion" or (stated == score and fitness_name(log) is None):
            return values.whole()
    if score == "champion":
        return of_champions(log, values)
    if of_population == "best":
        return values.bests
    centres = kernels.moments.means if score == "mean" else medians
    return values.of_members(log).reduce(centres, "individual")[0]


def mean_fitness(log: xr.Dataset, fitness: Values) -> xr.Variable:
    """Return each generation's mean fitness. Values of unknown origin are not taken for it."""
    if "individual" in fitness.variable.dims or fitness.role.is_fitness:
        return generation_scores(log, fitness, "mean")
    return _logged_statistic(log, fitness.role, "mean_fitness").whole()


def _logged_statistic(log: xr.Dataset, fitness: Role, name: str) -> Values:
    purpose = f"The {name.replace('_', ' ')} of a log without individuals"
    statistic = values_of(log, name, purpose)
    changes = {role.attrs.get("optimum") for role in (fitness, statistic.role)}
    if len(changes) > 1 or statistic.role.sense not in (None, fitness.sense):
        raise ValueError(
            f"{purpose} is {name!r}, but arithmetic has changed only one of the two. "
            f"Ask for it by name: var={name!r}."
        )
    return statistic


def has_violations(log: xr.Dataset, role: Role, score: str | None) -> bool:
    """Tell whether a score is of points whose violation is known."""
    if LEAST_VIOLATION in log.coords:
        return set(log.variables[LEAST_VIOLATION].dims) <= set(role.dims)
    of_a_point = score in ("best", "best_so_far") or (
        score == "median" and "individual" in role.dims
    )
    return violation_of(log, role) is not None and of_a_point


def violation_curves(log: xr.Dataset, values: Values, score: str) -> dict[str, xr.Variable]:
    """Return the coordinate by which a measure keeps the order of its infeasible points."""
    if not has_violations(log, values.role, score):
        return {}
    least = least_violations(log, values, score)
    carried = score == "best_so_far" and "generation" in least.dims
    return {LEAST_VIOLATION: running_best(least, 1.0) if carried else least}


def point_violations(log: xr.Dataset, values: Values) -> Values:
    """Return each point's violation. A blank is 0, in a run that has logged any."""
    violation = log.variables[LEAST_VIOLATION if LEAST_VIOLATION in log.coords else "violation"]
    known = values.variable.notnull()
    if "objective" in known.dims:
        known = known.any("objective")
    violation = spanning(violation, known.sizes)
    within = [dim for dim in ("generation", "individual") if dim in violation.dims]
    logged = violation.notnull()
    in_memory = not (logged.chunks or known.chunks)
    if in_memory and violation.dtype.kind == "f" and logged.all() and known.all():
        return Values(values.role, violation, values.mask)
    blank = known & ~logged & (logged.any(within) if within else logged)
    counted = violation.where(known | (violation > 0)).where(~blank, 0.0)
    return Values(values.role, counted, values.mask)


def least_violations(log: xr.Dataset, values: Values, score: str | None = None) -> xr.Variable:
    """Return each generation's least violation; for the score "median", its median one."""
    violations = point_violations(log, values)
    if "individual" not in violations.variable.dims:
        return violations.whole()
    if score == "median":
        return violations.reduce(lambda rows: medians(np.maximum(rows, 0)), "individual")[0]
    return violations.reduce(functools.partial(kernels.curves.best, sign=1.0), "individual")[0]


def require_feasible_start(log: xr.Dataset, values: Values, purpose: str) -> None:
    """Refuse a measure that an infeasible first best would make infinite for the whole run."""
    curves = violation_curves(log, values, "best_so_far")
    if any((curve > 0).any() for curve in curves.values()):
        raise ValueError(
            f"{purpose} needs a feasible best from the start, and some runs begin without one. "
            "Use aocc(), or begin at the first feasible point: log.where(log.violation <= 0)."
        )


def medians(rows: Array) -> Array:
    """Return each row's median, leaving out NaN."""
    return kernels.moments.describe(rows)[:, kernels.moments.SUMMARY.index("median")]
