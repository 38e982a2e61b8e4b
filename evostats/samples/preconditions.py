"""What "better" needs: equal cost, runs that were not cut short, and none that a selection lost."""

import functools
from dataclasses import replace

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import (
    COST_TOLERANCE,
    EVALUATIONS,
    are_unequal,
    budget_keyword,
    clock_of,
    format_cost,
)
from evostats.log.finished import tells_finished
from evostats.log.labels import as_index
from evostats.log.names import listing
from evostats.log.refusals import UnequalCostError, UnsafeVerdictError
from evostats.samples.costs import Costs
from evostats.samples.doubts import Doubt
from evostats.samples.endings import laid_out
from evostats.samples.layout import Samples
from evostats.samples.moments import Course, Moment

_MOST_GROUPS_NAMED = 8
# A gap in mean cost that is too small to show in the costs is too small to show in the results.
_STANDARD_ERRORS = 1.645


def with_doubts_of_cost(samples: Samples, moment: Moment, costs: Costs) -> Samples:
    """Add the doubts about runs that had less than their rivals."""
    used = costs.most
    best = None
    if samples.role.is_runtime:  # only evaluations that led to a hit count
        used = np.fmax.reduce(np.where(np.isfinite(samples.values), samples.values, np.nan), -1)
        best = np.nan_to_num(costs.reach, nan=1.0, posinf=np.inf)
    rivals, doubts = _dearest_rivals(used)[..., None], []
    by_design = moment.budgets is not None or "max_evaluations" in samples.by
    if costs.measures_effort and not by_design:
        unknown = np.isnan(costs.most) & (samples.n > 0)
        if (mixed := unknown.any(axis=-1) & ~np.isnan(costs.most).all(axis=-1)).any():
            raise _unequal_costs(samples, moment, costs, tuple(np.argwhere(mixed)[0]))
        cheaper = ~costs.cut & (costs.reach * COST_TOLERANCE < rivals) & ~costs.solved
        if cheaper.any():
            cheaper = cheaper & _spent_less(costs, samples.values)[..., None]
        if samples.role.may_favour_short_runs:
            shorter = (costs.most * COST_TOLERANCE < rivals[..., 0]).any(axis=-1)
            if shorter.any():
                raise _unequal_costs(samples, moment, costs, tuple(np.argwhere(shorter)[0]))
        if cheaper.any():
            refusal = functools.partial(_cheaper_group, samples, moment, costs, cheaper)
            dearer = functools.partial(_dearer_groups, samples, costs, used, cheaper)
            doubts.append(Doubt("cheaper", cheaper, refusal, dearer, best))
    if samples.kind.family == "profile":  # it counts late hits too, and what failures cost
        rivals = np.fmax.reduce(costs.most, axis=-1)[..., None, None]
    cut = costs.cut & ~(costs.spent >= rivals) & ~costs.solved
    if cut.any():
        refusal = functools.partial(_cut_short, samples, moment, costs, cut)
        doubts.append(Doubt("cut", cut, refusal, best=best))
    return replace(samples, doubts=(*samples.doubts, *doubts))


def _spent_less(costs: Costs, values: Array) -> Array:
    """Mark the groups whose least or greatest cost is well below a rival's, or their mean surely.

    Costs that vary alike in all groups, as where only changed individuals are evaluated, favour
    none. A run that solved its problem or was cut short stands for its group's dearest.
    """
    dearest = costs.most[..., None]
    had = np.where(costs.solved | costs.cut | np.isinf(costs.reach), dearest, costs.reach)
    had = np.where(np.isnan(values), np.nan, had)
    table = kernels.moments.describe(had.reshape(-1, had.shape[-1]))
    n, mean, variance, least, most = (
        table[:, kernels.moments.SUMMARY.index(name)].reshape(had.shape[:-1])
        for name in ("n", "mean", "variance", "min", "max")
    )
    errors = np.nan_to_num(variance) / np.maximum(n, 1)
    margins = _STANDARD_ERRORS * np.sqrt(errors[..., :, None] + errors[..., None, :])
    less = (mean[..., :, None] + margins < mean[..., None, :]).any(axis=-1)
    for end in (least, most):
        less |= end * COST_TOLERANCE < _dearest_rivals(end)
    return np.asarray(less)


def _dearest_rivals(used: Array) -> Array:
    """Return for each group the most that any other used."""
    ordered = np.sort(np.nan_to_num(used), axis=-1)
    most, second = ordered[..., -1:], ordered[..., -2:-1]
    rivals = np.where(used == most, second, most)
    return np.where(rivals > 0, rivals, np.nan)


def _dearer_groups(
    samples: Samples, costs: Costs, used: Array, cheaper: Array, group: int
) -> xr.Variable:
    had = np.fmin.reduce(np.where(cheaper, costs.reach, np.nan)[..., group, :], axis=-1)
    return xr.Variable((*samples.slices, "b"), had[..., None] * COST_TOLERANCE < used)


def _first_slice(runs: Array, group: int) -> tuple[int, ...]:
    return tuple(np.argwhere(runs[..., group, :].any(axis=-1))[0])


def _cheaper_group(
    samples: Samples, moment: Moment, costs: Costs, cheaper: Array, group: int
) -> UnequalCostError:
    return _unequal_costs(samples, moment, costs, _first_slice(cheaper, group))


def _unequal_costs(
    samples: Samples, moment: Moment, costs: Costs, index: tuple[int, ...]
) -> UnequalCostError:
    assert samples.reach is not None
    had = np.where(np.isfinite(samples.reach), samples.reach, costs.had)
    texts = ["unknown" if np.isnan(cost) else format_cost(cost) for cost in had[index]]
    if not are_unequal(had[index]):  # it is the cheaper runs of some group that differ
        least = np.fmin.reduce(np.where(costs.solved | costs.cut, np.nan, costs.spent), axis=-1)
        texts = [
            f"{format_cost(low)} to {text}" if low < high else text
            for low, high, text in zip(least[index], had[index], texts, strict=True)
        ]
    listed = zip(samples.group_names(), had[index], texts, samples.n[index], strict=True)
    groups = [(np.nan_to_num(cost), f"{name}: {text}") for name, cost, text, n in listed if n]
    if len(groups) > _MOST_GROUPS_NAMED:
        groups = [*sorted(groups)[:4], *sorted(groups)[-4:]]
    finding = (
        f"The groups had unequal budgets{samples.slice_name(index)}, in {_unit(moment, costs)}: "
        f"{'; '.join(text for _, text in groups)}."
    )
    known = costs.unit == EVALUATIONS and not (np.isnan(had) & (samples.n > 0)).any()
    shared = _shared_budgets(samples, costs)
    if known and samples.role.may_favour_short_runs:
        least = np.nanmin(costs.most[index])
        remedy = f"Take the measure of log.where(log.evaluations <= {least:.0f})"
    elif known and moment.course.clock is not None:
        remedy = f"{_pass_budget(samples, moment, shared[index])} to compare at equal cost"
    elif known:
        remedy = "Select runs of equal cost or test the whole log at a budget"
    else:
        remedy = f"Give the log {clock_of(moment.course.log)!r} and pass budget=N for equal cost"
    remedy += ", or budget=math.inf to compare the runs whatever they cost."
    budget = _labelled_budgets(samples, moment, shared) if known else None
    return UnequalCostError(finding, remedy, budget)


def _cut_short(
    samples: Samples, moment: Moment, costs: Costs, cut: Array, group: int
) -> UnequalCostError:
    index = _first_slice(cut, group)
    own, spent = cut[index][group], np.broadcast_to(costs.spent, cut.shape)[index][group]
    finding = (
        f"{own.sum()} of the {samples.n[index][group]} runs of {samples.group_names()[group]}"
        f"{samples.slice_name(index)} stopped short"
    )
    if not np.isnan(spent[own]).all():
        finding += f", the first after {format_cost(np.nanmin(spent[own]))} {_unit(moment, costs)}"
    finding += ", and the verdict against them could rest on that."
    shared = _shared_budgets(samples, costs)
    remedy = "Run them again"
    if moment.course.clock is not None and costs.unit == EVALUATIONS:
        remedy = f"{_pass_budget(samples, moment, np.nanmin(shared))} to compare what all runs had"
    remedy += _leaving_out(samples, moment.course.log, cut)
    remedy += "; or, if they ended by their own rule, say so: log.assign_coords(finished=True)."
    return UnequalCostError(finding, remedy, _labelled_budgets(samples, moment, shared))


def _leaving_out(samples: Samples, log: xr.Dataset, cut: Array) -> str:
    """Offer the calls that leave out the cut runs, or their problems."""
    offers = ""
    flagged = {"finished", "last_generation"} <= {*log.coords} and tells_finished(log)
    if flagged and (~cut | (laid_out(samples, log, "finished") == 0)).all():
        offers += (
            "; or leave them out, which can favour their group, and which captions then state: "
            "log.where(log.finished != 0)"
        )
    if "problem" in samples.slices and "problem" in log.indexes:
        marks = np.moveaxis(cut, samples.slices.index("problem"), 0)
        affected = marks.reshape(len(marks), -1).any(axis=1)
        if not affected.all() and affected.sum() <= _MOST_GROUPS_NAMED:
            offers += (
                "; or leave out their problems, and report that yourself: "
                f"log.drop_sel(problem={samples.labels('problem')[affected].tolist()!r})"
            )
    return offers


def _shared_budgets(samples: Samples, costs: Costs) -> Array:
    """Return for each slice the largest budget that every group, and every cut run, had."""
    assert samples.reach is not None
    cut = np.fmin.reduce(np.where(costs.cut & ~costs.solved, costs.spent, np.nan), axis=-1)
    least = np.fmin.reduce(np.fmin(samples.reach, cut), axis=-1)
    return np.asarray(np.fmin(least, np.fmax.reduce(costs.most, axis=-1)))


def _pass_budget(samples: Samples, moment: Moment, budget: float) -> str:
    if samples.kind.family == "curve":
        return f"Pass a list of budgets up to {budget_keyword(budget)}"
    by_generation = moment.budgets is None and moment.records["when"] != "end"
    opening = "In place of generation=, pass" if by_generation else "Pass"
    return f"{opening} {budget_keyword(budget)}"


def _unit(moment: Moment, costs: Costs) -> str:
    return clock_of(moment.course.log) if costs.unit == EVALUATIONS else costs.unit


def _labelled_budgets(samples: Samples, moment: Moment, budgets: Array) -> xr.DataArray | None:
    if moment.course.clock is None or moment.records["when"] == "each":
        return None
    coords = {dim: as_index(samples.labels(dim)) for dim in samples.slices}
    return xr.DataArray(budgets, coords, samples.slices)


def with_lost_runs(samples: Samples, moment: Moment) -> Samples:
    """Count the runs that have no score at the moment, since they ended before it."""
    of_runs = "run" in samples.members and "individual" not in samples.members
    if not of_runs or samples.n.min() == samples.values.shape[-1]:
        return samples
    missing = np.isnan(samples.values)
    log, ends = moment.course.log, moment.course.ends
    lost = missing & ~np.isnan(samples.like_values(ends.score))
    if "last_generation" in log.coords:
        ended = laid_out(samples, log, "last_generation") < _first_generation(moment)
        if "budget" in log.coords and moment.budgets is not None:
            ended |= laid_out(samples, log, "evaluations") < samples.like_values(moment.budgets)
        lost |= missing & ended
    if not lost.any():
        return samples
    # A group that lacks all is not tested. Along a curve, its start or its end shows that.
    tested = lost & (samples.n[..., None] > 0)
    counts = (tested if moment.records["when"] == "each" else lost).sum(axis=(-2, -1))
    if counts.any():
        samples = samples.recording(absent_runs=xr.Variable(samples.slices, counts))
    if not tested.any():
        return samples
    doubt = Doubt("lost", tested, functools.partial(_lost_runs, samples, moment, tested))
    return replace(samples, doubts=(*samples.doubts, doubt))


def _first_generation(moment: Moment) -> float:
    """Return the first generation that a selection has kept."""
    log = moment.course.log
    if "generation" not in log.coords or log["generation"].dtype.kind not in "iuf":
        return -np.inf
    if "generation" not in log.dims:
        return float(log["generation"].min())
    known = moment.course.generation_scores.notnull()
    known = known.any([dim for dim in known.dims if dim != "generation"])
    return float(log["generation"].values[np.argmax(known.values)])


def _lost_runs(samples: Samples, moment: Moment, lost: Array, group: int) -> UnsafeVerdictError:
    index, course = _first_slice(lost, group), moment.course
    count = lost[index][group].sum()
    finding = (
        f"{count} of the {count + samples.n[index][group]} runs of {samples.group_names()[group]}"
        f"{samples.slice_name(index)} have no value there, having ended or not begun, and the "
        "verdict could depend on them."
    )
    remedy = "Test the whole log, in which each run counts with its own end."
    if "generation" in course.log.coords and "generation" not in course.log.dims:
        remedy = "Test the whole log, and pass generation= in place of selecting one."
    position = course.ends.position
    if position is not None and not np.isnan(samples.like_values(position)[lost]).any():
        if moment.budgets is None:
            last = course.log["generation"].values[int(np.nanmin(position.values))]
            remedy = f"Pass generation={listing([last])}, which all runs reached, or leave it out"
        else:
            remedy = f"Pass {budget_keyword(_reached_by_all(course))}, which all runs reached, "
            remedy += "or leave it out"
        remedy += " for each run's own end."
    return UnsafeVerdictError(finding, remedy)


def _reached_by_all(course: Course) -> float:
    """Return the least that a run spent, or the dearest first record of scores that are carried."""
    least = float(np.nanmin(np.asarray(course.ends.spent)))
    if course.clock is None or not course.carried:
        return least
    first = course.clock.where(course.generation_scores.notnull()).fillna(np.inf).min("generation")
    return max(least, float(first.where(first < np.inf, 0).max()))


def with_single_values(samples: Samples, moment: Moment) -> Samples:
    """Mark the groups that have one value per problem and no curve, beside groups of runs."""
    most = samples.n.max(axis=-2)
    single = (most == 1) & (most.max(axis=-1, keepdims=True) > 1)
    if single.any() and moment.course.ends.position is not None:
        single &= ~(samples.like_values(moment.course.ends.position) > 0).any(axis=(-3, -1))
    if not single.any():
        return samples
    return samples.recording(
        single_values=xr.Variable((*samples.slices[:-1], samples.group), single)
    )
