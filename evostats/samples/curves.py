"""Runs as curves: the moments at which groups can be set side by side."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import are_counts, logs_improvements
from evostats.log.names import counts_records, require_curves
from evostats.measures.budgets import at_budgets
from evostats.measures.limits import overshot_budgets
from evostats.results.kinds import Kind
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs
from evostats.samples.options import SampleOptions
from evostats.samples.resolve import resolve

_BUDGETS = 200


class Curves(NamedTuple):
    """Samples with time as their last slice. ``within`` marks how far each group counts.

    A budget can fall between two records of a run. Then ``lag`` is by how many evaluations each
    group's records lie behind it, and ``following`` holds the records that come next.
    """

    samples: Samples
    within: Array
    lag: Array | None = None
    following: Samples | None = None


def curves_of(log: xr.Dataset, var: str | None, kind: Kind, options: SampleOptions) -> Curves:
    """Read the runs at each generation, or at budgets where generations differ in cost."""
    require_curves(log, kind.name)
    shared: Any = {**options, "unit": "run", "generation": None}
    courses: dict[Any, Any] = {}
    ends = resolve(log, var, kind, courses=courses, **shared | {"budget": math.inf})
    clock = log.variables["evaluations"].compute() if "evaluations" in log.variables else None
    when: dict[str, Any] = {"generation": "each"}
    if options.get("budget") is not None and not waives_costs(options["budget"]):
        when = {"budget": np.atleast_1d(options["budget"])}
    elif options.get("generation") is None and clock is not None and not in_step(log, clock, ends):
        when = {"budget": budget_grid(clock if logs_improvements(log) else _coarser(clock, ends))}
    time = next(iter(when))
    samples = resolve(log, var, kind, paired=None, courses=courses, **shared | when)
    samples = samples.with_last_slice(time)
    # The comparison ends where a group stopped, so no group falls short of a budget.
    unsaid = ("cost", "common_budget") if options.get("generation") is None else ()
    samples = replace(
        samples, records={k: v for k, v in samples.records.items() if k not in unsaid}
    )
    as_asked = options.get("budget") is not None and time == "budget"
    if options.get("budget") is None and clock is not None:
        ends = _within_stated_budgets(log, ends)
    curves = Curves(samples, _within(samples, ends, clock, as_asked))
    if (
        time == "generation"
        or clock is None
        or "generation" not in clock.dims
        or logs_improvements(log)
    ):
        return curves
    lag = _lag(log, samples, clock)
    if (lag == lag[..., :1]).all():
        return curves
    # On a clock that credits each record with the cost of the one before, a budget finds the next.
    early = clock.shift(generation=1).fillna(0).where(clock.notnull()) * (1 + 1e-12)
    early = early.copy(data=np.fmax.accumulate(early.data, early.get_axis_num("generation")))
    ahead = log.assign_coords(evaluations=early.where(clock.notnull()))
    following = resolve(ahead, var, kind, use="figure", **shared | when).with_last_slice(time)
    return curves._replace(lag=lag, following=following)


def _within_stated_budgets(log: xr.Dataset, ends: Samples) -> Samples:
    """Let no group count beyond its stated budget, if some runs went well past theirs."""
    if ends.reach is None or (limits := overshot_budgets(log)) is None:
        return ends
    return replace(ends, reach=np.fmin(ends.reach, np.fmax.reduce(ends.like_values(limits), -1)))


def _within(samples: Samples, ends: Samples, clock: xr.Variable | None, as_asked: bool) -> Array:
    """Mark how far each group counts. Unless asked, a slice ends with its own runs and budget."""
    if ends.reach is None or ends.spent is None:
        return np.ones(samples.values.shape[:-1], bool)
    # Read at budgets, the slices come in the order of the clock's dimensions.
    order = [ends.slices.index(dim) for dim in samples.slices[:-1]]
    reach, spent = (x.transpose(*order, -1)[..., None, :] for x in (ends.reach, ends.spent))
    if samples.slices[-1] == "budget":
        budgets = samples.labels("budget")[:, None]
        had = np.fmax.reduce(np.where(np.isinf(reach), spent, reach), axis=-1, keepdims=True)
        within = (budgets <= reach) & (as_asked | (budgets <= had))
        return np.broadcast_to(within, samples.values.shape[:-1])
    if clock is None:  # what a group has spent stops growing at its end
        assert samples.spent is not None
        growing = np.diff(np.fmax.accumulate(samples.spent, axis=-2), axis=-2, prepend=0) > 0
        return np.asarray(growing | (np.isinf(reach) & growing.any(axis=-1, keepdims=True)))
    # A generation counts once any of a group's runs has got there.
    reached = np.fmin.reduce(samples.like_values(clock), axis=-1)
    # A group that ended by itself goes on at the pace of its rivals.
    of_rivals = np.fmax.reduce(reached, axis=-1, keepdims=True)
    reached = np.where(np.isnan(reached) & (reach > spent), of_rivals, reached)
    return np.asarray(reached <= reach)


def _lag(log: xr.Dataset, samples: Samples, clock: xr.Variable) -> Array:
    """Average over each group's runs how far their last record lies before each budget."""
    budgets = xr.Variable("budget", samples.labels("budget").astype(float))
    recorded = at_budgets(log, clock.astype(float), budgets, carry=False, purpose="A lead")
    lags = samples.like_values(budgets) - samples.like_values(recorded)
    running = ~np.isnan(lags) & ~np.isnan(samples.values)
    return np.asarray(np.where(running, lags, 0).sum(axis=-1) / np.maximum(running.sum(axis=-1), 1))


def in_step(log: xr.Dataset, clock: xr.Variable, ends: Samples) -> bool:
    """Tell whether a generation has cost the same in all runs that are compared."""
    compared = [dim for dim in clock.dims if dim not in ("generation", *ends.slices)]
    axes = tuple(clock.get_axis_num(dim) for dim in compared)
    differs = np.fmin.reduce(clock.data, axes) < np.fmax.reduce(clock.data, axes)
    return not (counts_records(log) or differs.any())


def _coarser(clock: xr.Variable, ends: Samples) -> xr.Variable:
    """Leave out the records of the group that has the most per evaluation, but for its last."""
    by = ends.by[0]
    if by not in clock.dims or "generation" not in clock.dims:
        return clock
    last = clock.fillna(0).max("generation")
    others = [dim for dim in last.dims if dim != by]
    density = clock.count(["generation", *others]) / last.sum(others).clip(min=1e-300)
    if not (density > 1.01 * density.min()).any():
        return clock
    kept: xr.Variable = clock.where((density < density.max()) | (clock == last))
    return kept


def budget_grid(clock: xr.Variable) -> Array:
    """Choose up to 200 of the recorded costs, at which to read runs."""
    spent = np.unique(clock.data)
    spent = spent[spent > 0]
    if len(spent) <= _BUDGETS:
        return spent
    # Half on a log scale, where early leads show, and half evenly.
    spacings = [space(spent[0], spent[-1], _BUDGETS // 2) for space in (np.geomspace, np.linspace)]
    points = np.round(spacings) if are_counts(spent) else spacings
    return np.asarray(spent[np.unique(np.searchsorted(spent, points).clip(max=len(spent) - 1))])
