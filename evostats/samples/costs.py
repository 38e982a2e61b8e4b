"""What the runs had cost when they were read, and what a result records of that."""

import functools
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, generations_so_far
from evostats.log.finished import tells_finished
from evostats.measures.scores import running_best
from evostats.measures.values import Values
from evostats.samples.endings import (
    endings_of,
    is_solved,
    laid_out,
    laid_out_positions,
    once_per_group,
)
from evostats.samples.layout import Samples
from evostats.samples.moments import Moment


@dataclass(frozen=True)
class Costs:
    """The runs at the moment of a test, in arrays that are laid out as the samples are.

    All but ``solved`` may hold a value `once_per_group`. ``spent`` is in ``unit``, and NaN for a
    run without a score. Costs in generations tell how runs ended, but ``measures_effort`` is False
    for them. ``short`` marks the ``cut`` runs, and along a curve those too that no longer have a
    value. The rest is as in `Endings`.
    """

    unit: str
    measures_effort: bool
    spent: Array
    limited: Array
    cut: Array
    short: Array
    reach: Array
    solved: Array

    @functools.cached_property
    def most(self) -> Array:
        """What each group's dearest run spent."""
        most: Array = np.fmax.reduce(self.spent, axis=-1)
        return most

    @functools.cached_property
    def had(self) -> Array:
        """Each group's budget. A run that ended by itself had the stated one, if there is one."""
        had = np.where(np.isfinite(self.reach), self.reach, self.spent)
        return np.asarray(np.fmax.reduce(had, axis=-1))

    def furthest_reach(self, runs: Array) -> Array:
        """Return each group's largest ``reach`` among the marked runs; NaN without any."""
        marked = runs.any(axis=-1, keepdims=True) if self.reach.shape[-1] == 1 else runs
        return np.asarray(np.fmax.reduce(np.where(marked, self.reach, np.nan), axis=-1))


def costs_of(samples: Samples, moment: Moment, values: Values, final_scores: Array) -> Costs | None:
    """Find what each run had cost; None where the log says nothing of cost or of ends."""
    course = moment.course
    unit, in_all = _spent_in_all(samples, moment, values)
    if in_all is None and not tells_finished(course.log):
        return None
    present, unscored = (
        once_per_group(x) for x in (~np.isnan(samples.values), np.isnan(final_scores))
    )
    in_all = np.where(unscored, np.nan, np.nan if in_all is None else in_all)
    ended = endings_of(samples, course, in_all, final_scores)
    spent, running = in_all, np.zeros(in_all.shape, bool)
    if moment.budgets is not None:
        asked = once_per_group(samples.like_values(moment.budgets))
        spent, running = np.minimum(in_all, asked), in_all >= asked
    elif "generation" in samples.slices:
        records = laid_out_positions(samples, course)
        positions = xr.Variable("generation", np.arange(samples.sizes["generation"]))
        so_far = once_per_group(samples.like_values(positions))
        running = so_far + 1 < records
        share = _generations(course.log, so_far + 1) / _generations(course.log, records)
        spent = in_all * np.minimum(share, 1)
        if course.clock is not None:
            spent = once_per_group(samples.like_values(running_best(course.clock.compute(), -1.0)))
    spent = np.where(present, spent, np.nan)
    return Costs(
        unit=unit,
        measures_effort=unit != "generations" or course.carried,
        spent=spent,
        limited=(ended.limited | running) & present,
        cut=ended.cut & ~running & present,
        short=ended.cut & ~running & (present | (moment.records["when"] == "each")),
        reach=np.where(running | ~present, spent, ended.reach),
        solved=ended.solved
        if final_scores is samples.values
        else is_solved(samples, samples.values),
    )


def _spent_in_all(samples: Samples, moment: Moment, values: Values) -> tuple[str, Array | None]:
    """Return the best measure of cost that the log has, and each run's."""
    course, log = moment.course, moment.course.log
    if course.ends.spent is not None or "max_evaluations" in log.variables:
        spent = once_per_group(laid_out(samples, log, "final_evaluations"))
        if course.ends.spent is not None:
            own = once_per_group(samples.like_values(course.ends.spent)).astype(float)
            spent = np.where(np.isnan(own), spent, own)
        unknown = np.isnan(spent).all(axis=-1, keepdims=True)
        if unknown.any():
            allowed = once_per_group(laid_out(samples, log, "max_evaluations"))
            spent = np.where(unknown, allowed, spent)
        if not np.isnan(spent).all():
            return EVALUATIONS, spent
    if "logged" in log.coords and "run" in log.variables["logged"].dims:
        return "logged values", laid_out(samples, log, "logged")
    if course.ends.position is None:
        return EVALUATIONS, None
    generations = _generations(course.log, laid_out_positions(samples, course))
    if "individual" not in values.variable.dims or not course.carried:
        return "generations", generations
    return "logged individuals", generations * samples.like_values(_population_size(values))


def _generations(log: xr.Dataset, records: Array) -> Array:
    """Turn numbers of the log's records into generations, of which a log may skip some."""
    counts = np.append(np.nan, generations_so_far(log))
    return np.asarray(counts[np.nan_to_num(records).astype(int)])


def _population_size(values: Values) -> xr.Variable:
    """Estimate each run's mean population size from a few of its generations."""
    some = values.at(slice(None, None, max(values.variable.sizes["generation"] // 16, 1)))
    counts = some.reduce(lambda rows: kernels.moments.totals(rows)[1], "individual")[0].compute()
    logged = (counts > 0).sum("generation")
    size: xr.Variable = counts.sum("generation") / logged.where(logged > 0)
    return size


def with_cost_records(samples: Samples, moment: Moment, costs: Costs) -> Samples:
    """Record what each group had, and how many of its runs were cut short."""
    if costs.short.any():
        short = np.broadcast_to(costs.short, samples.values.shape)
        samples = samples.recording(short_runs=samples.per_group(short.sum(axis=-1)))
    samples = replace(samples, spent=costs.most, reach=_reach(costs))
    if (dropped := _dropped_runs(samples, moment)).any():
        samples = samples.recording(dropped_runs=samples.per_group(dropped))
    had = costs.had
    if np.isnan(had).all() or not costs.measures_effort:
        return samples
    if (np.isnan(had) & (samples.n > 0)).any():
        samples = samples.recording(unknown_cost=samples.per_group(np.isnan(had) & (samples.n > 0)))
    if moment.budgets is not None:
        asked = np.fmax.reduce(samples.like_values(moment.budgets), axis=-1)
        had = np.minimum(samples.reach, asked)  # type: ignore[arg-type]
        short = (had * COST_TOLERANCE < asked).any()
        return samples.recording(cost=samples.per_group(had)) if short else samples
    dearest = np.fmax.reduce(had, axis=-1)
    if costs.unit != EVALUATIONS:
        differ = (np.fmin.reduce(had, axis=-1) < dearest).any()
        cost = samples.per_group(had)
        return samples.recording(cost=cost, cost_unit=costs.unit) if differ else samples
    samples = samples.recording(
        at_evaluations=per_slice(samples, dearest), cost=samples.per_group(had)
    )
    # Runs that were solved or cut short are no reason to tell when the first one ended.
    unexplained = np.where(costs.solved | costs.cut, np.nan, costs.spent)
    least = np.fmin.reduce(unexplained, axis=(-2, -1))
    cheapest = np.fmin.reduce(had, axis=-1)
    if (least * COST_TOLERANCE < cheapest).any():
        # A measure may credit a solved run with the whole budget.
        ends = np.fmin(costs.spent, laid_out(samples, moment.course.log, "final_evaluations"))
        first = np.fmin.reduce(np.where(np.isnan(costs.spent), np.nan, ends), axis=(-2, -1))
        shortest = xr.Variable(
            samples.slices, np.where(first * COST_TOLERANCE < cheapest, first, np.nan)
        )
        samples = samples.recording(shortest_run=shortest)
    furthest = np.fmax.reduce(costs.most, axis=-1)
    all_solved = (costs.solved | np.isnan(costs.spent)).all(axis=(-2, -1))
    if (unused := (furthest * COST_TOLERANCE < dearest) & ~all_solved).any():
        longest = xr.Variable(samples.slices, np.where(unused, furthest, np.nan))
        samples = samples.recording(longest_run=longest)
    return samples


def _dropped_runs(samples: Samples, moment: Moment) -> Array:
    """Count each group's unfinished runs that have records but no values, as after ``where``."""
    log = moment.course.log
    of_runs = "run" in samples.members and "individual" not in samples.members
    if not (of_runs and tells_finished(log)) or samples.n.min() == samples.values.shape[-1]:
        return np.zeros(samples.n.shape, int)
    has_records = ~np.isnan(laid_out(samples, log, "last_generation"))
    dropped = has_records & np.isnan(samples.like_values(moment.course.ends.score))
    return np.asarray((dropped & (laid_out(samples, log, "finished") == 0)).sum(axis=-1))


def per_slice(samples: Samples, numbers: Array) -> xr.Variable:
    """Label one number for each slice, or give it once where all have the same."""
    same = np.nanmin(numbers) == np.nanmax(numbers)
    return xr.Variable((), np.nanmax(numbers)) if same else xr.Variable(samples.slices, numbers)


def _reach(costs: Costs) -> Array:
    """Return up to what cost each group can be read: its limit, if it has one that matters."""
    limits = costs.furthest_reach(costs.limited & ~costs.solved)
    furthest = np.where(costs.solved.any(axis=-1), np.inf, np.fmax.reduce(costs.reach, axis=-1))
    return np.asarray(np.where(np.isnan(limits), furthest, limits))
