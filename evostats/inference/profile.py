"""Performance, data and score profiles: the share of a suite that each group masters."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.aggregate import scoring
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, require_choice, require_curves
from evostats.log.roles import optimum_when_asked
from evostats.measures.aocc import ERROR_BOUNDS
from evostats.measures.budgets import fixed_target_of, limits_of
from evostats.measures.clocks import require_evaluations
from evostats.measures.copies import labels_of_best
from evostats.measures.improvement import require_improving_curves
from evostats.measures.limits import failure_costs
from evostats.measures.rows import floats, over_rows, spanning
from evostats.measures.scores import chosen_values, generation_scores
from evostats.measures.values import Values
from evostats.results.kinds import Kind, built_in
from evostats.results.records import without_records
from evostats.samples.doubts import judged
from evostats.samples.errors import one_target, require_known
from evostats.samples.estimates import (
    orders,
    require_runs,
    resolve_runs,
    resolve_suite,
    shared_problems,
)
from evostats.samples.functions import dimensions_of
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs
from evostats.samples.options import SampleOptions, takes_sample_options

PROFILE = built_in(
    Kind(
        "profile",
        "Profile",
        "profile",
        dims=("ratio", "level"),
        procedures={
            "performance": ("Performance profile", "cost over the cheapest group's"),
            "data": ("Data profile", "evaluations / (dimension + 1)"),
            "score": ("Score profile", "score"),
        },
        over_problems=True,
    )
)


# Stands for the running time of a cut run that is supposed to go on to the end, and fail.
_FAILS_AT_THE_END = -np.inf


class _Plan(NamedTuple):
    """A profile's samples, what turns them into positions along its axis, and its definition."""

    samples: Samples
    positions: Callable[[Samples], Array]
    definition: str


@takes_sample_options
def profile(
    log: Log,
    var: str | None = None,
    *,
    kind: Literal["performance", "data", "score"] = "performance",
    target: Any = None,
    tolerance: float = 1e-3,
    scale: Literal["log", "raw"] = "log",
    bounds: tuple[float, float] = ERROR_BOUNDS,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find the share of a suite that each group masters, as the demand is eased.

    Every problem weighs the same, and one that lacks a group is left out.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it, with a sense and a dimension ``problem``.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    kind : {"performance", "data", "score"}, default "performance"
        ``"performance"`` is the share of problems on which a group's cost is within a ratio of the
        cheapest group's. The cost is the expected running time to `target`; a variable with one
        value per run that is no fitness, such as seconds, is itself the cost. ``"data"`` is the
        share of runs that reach the target within so many times dimension + 1 evaluations.
        ``"score"`` is the share of runs that end at a score or better.
    target : float or DataArray, optional
        As for :func:`success`. For a data profile, it replaces `tolerance`.
    tolerance : float, default 1e-3
        A data profile's target leaves this share of the way from the worst first record on a
        problem to its ``optimum``, else to the best value seen within the budget.
    scale, bounds
        For a score profile, as for :func:`aggregate`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per group: ``share`` over ``ratio``, or for scores over ``level``, at every point where it
        changes; and ``n``, its runs in all. Per problem, ``left_out``.

    References
    ----------
    Dolan and Moré (2002), Mathematical Programming 91, 201-213. Moré and Wild (2009), SIAM Journal
    on Optimization 20, 172-191.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> seconds = xr.DataArray([[1, 8], [2, 2]], dims=["algorithm", "problem"], name="seconds")
    >>> seconds.evo.with_sense("min").evo.profile().share.sel(ratio=2).values
    array([0.5, 1. ])
    """
    require_choice("kind", kind, PROFILE.procedures)
    dataset = as_dataset(log)
    values = chosen_values(dataset, var, "profile")
    if kind == "score":
        if target is not None:
            raise ValueError("A score profile has no target=.")
        samples = resolve_suite(dataset, values, PROFILE, options)
        require_runs(samples)
        scores_of, words = scoring(samples, dataset, scale, bounds)
        plan = _Plan(samples, scores_of, f"the share of runs at a score or better, of {words}")
    elif kind == "data":
        plan = _data_plan(dataset, values, target, tolerance, options)
    else:
        plan = _performance_plan(dataset, values, target, options)
    shared = shared_problems(plan.samples)
    # The side of a point on which a position counts.
    sign = 1.0 if kind != "score" else -1.0 if scale == "log" else plan.samples.require_sign()
    along = "level" if kind == "score" else "ratio"
    records = {"procedure": kind, "over": "problem", "unit": "run", "along": along}
    records |= {"definition": plan.definition, "best_end": "min" if sign > 0 else "max"}

    def result_of(samples: Samples) -> xr.Dataset:
        positions = np.where(shared[..., None, None], plan.positions(samples), np.nan)
        points = np.unique(positions[np.isfinite(positions)])
        points = points if kind == "score" else np.union1d(points, [1.0])
        variables = {
            "share": ((samples.group, along), _shares(sign * positions, sign * points)),
            "n": ((samples.group,), (samples.n * shared[..., None]).sum(axis=-2)),
            "left_out": (("problem",), ~shared),
        }
        return samples.result(variables, consumed=1, coords={along: (along, points)}, **records)

    return without_records(judged(plan.samples, result_of, orders), "significance_level")


def _shares(positions: Array, points: Array) -> Array:
    """Return the share of ``(..., problem, group, run)`` at or below each point."""
    rows = np.moveaxis(positions, -2, -3)
    shares = np.full((*rows.shape[:-2], len(points)), np.nan)
    for at in np.ndindex(rows.shape[:-2]):
        known = ~np.isnan(rows[at])
        n, values = known.sum(axis=1), rows[at][known]
        if n.any():
            order = np.argsort(values)
            below = np.append(0, np.cumsum(1 / np.repeat(n, n)[order]))
            shares[at] = below[np.searchsorted(values[order], points, side="right")] / below[-1]
    return shares


def _performance_plan(
    log: xr.Dataset, values: Values, target: Any, options: SampleOptions
) -> _Plan:
    role = values.role
    if target is None and not role.is_fitness and "generation" not in role.dims:
        samples = resolve_suite(log, values, PROFILE, options)
        if samples.require_sign() < 0 or (samples.values <= 0).any():
            raise ValueError(
                f"A performance profile takes ratios of costs above 0, and {role.name!r} is none. "
                'Pass target=, or kind="score".'
            )
        spent, words = np.full(samples.values.shape, np.inf), "the mean of the runs"
        if role.is_runtime and "evaluations" in log.variables:
            spent = samples.like_values(failure_costs(log, None, log.variables["evaluations"]))
            words = "the expected running time"
    else:
        goal, words = one_target(log, role, target, options.get("precision"))
        samples, spent = _running_times(log, values, goal, options)
        words = f"the expected running time to {words}"

    longest = np.fmax.reduce(spent, axis=(-2, -1), keepdims=True)

    def ratios(each: Samples) -> Array:
        hits = np.isfinite(each.values).sum(axis=-1)
        failures = np.where(each.values == _FAILS_AT_THE_END, longest, spent)
        total = np.nansum(np.where(np.isinf(each.values), failures, each.values), axis=-1)
        costs = np.where(hits > 0, total / np.maximum(hits, 1), np.inf)
        least = costs.min(axis=-1, keepdims=True)
        found = costs / np.where(np.isfinite(least), least, 1)
        return np.where(each.n > 0, found, np.nan)[..., None]

    return _Plan(_doubting_cheap_failures(samples), ratios, f"a problem's cost is {words}")


def _doubting_cheap_failures(samples: Samples) -> Samples:
    """Doubt cut runs the other way too: a failure that is cut short lowers its group's cost."""
    if not samples.role.is_runtime:
        return samples
    failing = np.full(samples.values.shape, _FAILS_AT_THE_END)
    doubts = [replace(x, cause="lost", best=failing) for x in samples.doubts if x.cause == "cut"]
    return replace(samples, doubts=(*samples.doubts, *doubts))


def _data_plan(
    log: xr.Dataset, values: Values, target: Any, tolerance: float, options: SampleOptions
) -> _Plan:
    require_evaluations(log, "A data profile")
    if not 0 < tolerance < 1:
        raise ValueError(f"tolerance must lie between 0 and 1, got {tolerance!r}.")
    if target is None:
        goal, words = _relative_target(log, values, tolerance, options)
    else:
        goal, words = one_target(log, values.role, target, None)
    samples, _ = _running_times(log, values, goal, options)
    dimensions = dimensions_of(log)
    if dimensions is None:
        raise ValueError(
            "A data profile needs each problem's number of variables. State it with "
            'log.assign_coords(dimension=("problem", [...])).'
        )
    sizes = samples.like_values(dimensions)
    require_known(samples, sizes, "A data profile needs a 'dimension'")
    return _Plan(samples, lambda each: each.values / (sizes + 1), f"a run succeeds at {words}")


def _relative_target(
    log: xr.Dataset, values: Values, tolerance: float, options: SampleOptions
) -> tuple[xr.Variable, str]:
    """Return Moré and Wild's target, which is the same for all runs that share an optimum."""
    require_curves(log, "A data profile")
    sign, optimum = values.sign("profile"), optimum_when_asked(log, values.role)
    bests = generation_scores(log, values, "best_so_far")
    require_improving_curves(log, values.role, bests)
    group = resolve_suite(log, values, PROFILE, options).group
    if (limits := limits_of(log, options.get("budget"))) is not None:
        bests = bests.where(~(log.variables["evaluations"] > limits))

    def of_runs(loss_of: Callable[[float, Array], Array]) -> xr.Variable:
        inputs = [(spanning(bests, {"generation": 1}), ("generation",))]
        losses = over_rows(functools.partial(loss_of, sign), inputs)[0].compute()
        losses = losses if optimum is None else losses - sign * optimum.compute()
        finite: xr.Variable = losses.where(abs(losses) < np.inf)
        return finite

    firsts = of_runs(_first_finite)
    pooled = [dim for dim in firsts.dims if dim in ("run", group)]
    start = firsts.fillna(-np.inf).max(pooled)
    start = start.where(start > -np.inf, 0)
    words = f"{tolerance:g} of the way from {{}} to the worst first record of any run"
    if optimum is not None:
        return optimum + sign * tolerance * start, words.format("the optimum")
    best = of_runs(_last_finite).fillna(start).min(pooled)
    return sign * (best + tolerance * (start - best)), words.format("the best value seen")


def _first_finite(sign: float, curves: Array) -> Array:
    """Return the first finite loss of each row's best so far."""
    first: Array = sign * curves[:, 0].astype(float)
    unusual = ~np.isfinite(first)
    first[unusual] = np.fmax.reduce(_finite_so_far(sign * curves[unusual]), axis=1)
    return first


def _last_finite(sign: float, curves: Array) -> Array:
    last = sign * kernels.curves.best(floats(curves), sign)
    unusual = ~np.isfinite(last)
    last[unusual] = np.fmin.reduce(_finite_so_far(sign * curves[unusual]), axis=1)
    return last


def _finite_so_far(losses: Array) -> Array:
    so_far = np.fmin.accumulate(losses, axis=1)
    return np.where(np.isfinite(so_far), so_far, np.nan)


def _running_times(
    log: xr.Dataset, values: Values, goal: xr.Variable, options: SampleOptions
) -> tuple[Samples, Array]:
    """Resolve the evaluations that runs took to a target within the budget, and a miss's cost."""
    if options.get("score") or options.get("generation") is not None:
        raise ValueError("This profile counts evaluations, so leave out score= and generation=.")
    require_curves(log, "A profile of running times")
    budget = options.get("budget")
    if budget is not None and not waives_costs(budget):
        if not isinstance(budget, xr.DataArray) and (np.ndim(budget) or not budget > 0):
            raise ValueError(f"This profile takes one budget above 0, got {budget!r}.")
        budget = None
    times = fixed_target_of(log, values, xr.DataArray(goal), options.get("budget"))
    times = times.drop_vars("target").compute().assign_coords(labels_of_best(log, values))
    chosen: SampleOptions = {"by": options.get("by"), "unit": options.get("unit"), "budget": budget}
    samples = resolve_runs(as_dataset(times), None, PROFILE, chosen, over="problem")
    limits, spent = limits_of(log, options.get("budget")), times["evaluations"].variable
    return samples, samples.like_values(failure_costs(log, limits, spent))
