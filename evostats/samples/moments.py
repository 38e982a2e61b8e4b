"""When in a run its score is read: at its end, at a generation, or at a budget."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import require_cumulative
from evostats.log.names import listing, require_generations
from evostats.measures.budgets import at_budgets, points_along
from evostats.measures.improvement import first_and_last
from evostats.measures.rows import floats, over_rows, spanning
from evostats.measures.scores import running_best, spent_by


class Ends(NamedTuple):
    """Each run's last score, the index and evaluations there, and its first and last own score."""

    score: xr.Variable
    position: xr.Variable | None
    spent: xr.Variable | None
    first: xr.Variable | None = None
    last: xr.Variable | None = None


@dataclass(frozen=True)
class Course:
    """The score of each run over its generations.

    With a ``sign`` the score is the best so far of ``curve_of``. A run that has ended keeps a
    score that is ``carried``.
    """

    log: xr.Dataset
    curve_of: Callable[[xr.Dataset], xr.Variable]
    sign: float | None = None
    carried: bool = False

    @property
    def clock(self) -> xr.Variable | None:
        """The evaluations, where they are known for each generation."""
        clock = self.log.variables.get("evaluations")
        return clock if clock is not None and "generation" in clock.dims else None

    @functools.cached_property
    def generation_scores(self) -> xr.Variable:
        """Each generation's own score."""
        return self.curve_of(self.log).compute()

    @functools.cached_property
    def scores(self) -> xr.Variable:
        """The score at each generation."""
        curve = self.generation_scores
        return running_best(curve, self.sign) if self.sign and "generation" in curve.dims else curve

    @functools.cached_property
    def ends(self) -> Ends:
        """How each run stands at its last record."""
        log, skipped = self.log, 0
        totals = log.variables.get("evaluations")
        if "generation" not in log.dims:
            return Ends(self.generation_scores, None, totals)
        curve = None
        if not self.carried:  # where every run reaches the last generation, no other need be read
            last = log.isel(generation=slice(-1, None))
            if (curve := self.curve_of(last).compute()).notnull().all():
                log, skipped = last, log.sizes["generation"] - 1
        curve = curve if skipped and curve is not None else self.generation_scores
        inputs = [(spanning(curve, {"generation": 1}), ("generation",))]
        if self.clock is not None:
            inputs.append((log.variables["evaluations"].compute(), ("generation",)))
        function = functools.partial(_ends, self.sign, skipped)
        score, position, spent, first, last_own = over_rows(function, inputs, [{}] * 5)
        return Ends(score, position, totals if self.clock is None else spent, first, last_own)


def _ends(
    sign: float | None, skipped: int, curves: Array, clock: Array | None = None
) -> tuple[Array, ...]:
    curves = floats(curves)
    last, (first, final) = kernels.curves.last_known(curves), first_and_last(curves)
    spent = np.full(len(curves), np.nan)
    if clock is not None:
        require_cumulative(clock)
        spent = spent_by(last, floats(clock))
    score = kernels.curves.best(curves, sign) if sign else final
    return score, np.where(last >= 0, last + skipped, np.nan), spent, first, final


@dataclass(frozen=True)
class Moment:
    """The runs' scores at the moment that was asked for.

    ``course`` ends at that moment where it is a single generation. ``budgets`` are the numbers of
    evaluations at which the scores were read, if they were.
    """

    scores: xr.Variable
    course: Course
    records: dict[str, Any]
    coords: dict[str, Any] = field(default_factory=dict)
    budgets: xr.Variable | None = None


def waives_costs(budget: Any) -> bool:
    """Tell whether a budget asks to take the runs whatever they cost."""
    return isinstance(budget, float) and budget == math.inf


def read_runs(course: Course, generation: Any, budget: Any) -> Moment:
    """Read each run's score."""
    log = course.log
    has_budget = budget is not None and not waives_costs(budget)
    if generation is not None:
        if has_budget:
            raise ValueError("Pass either generation= or budget=, not both.")
        return _at_generation(course, generation)
    if has_budget:
        return _at_budget(course, budget)
    if "budget" not in log.coords:
        return Moment(course.ends.score, course, {"when": "end"})
    budgets = log.variables["budget"].to_base_variable().astype(float)  # read at a budget already
    records = {"when": "each"} if budgets.dims else {"when": "budget", "at_evaluations": budgets}
    return Moment(course.ends.score, course, records, budgets=budgets)


def _at_generation(course: Course, label: Any) -> Moment:
    log = course.log
    require_generations(log, "generation=")
    if isinstance(label, str) and label == "each":
        return Moment(course.scores, course, {"when": "each"})
    labels = log.get_index("generation")
    if np.ndim(label) or label not in labels:
        raise ValueError(
            f"The log has no generation {label!r}. Pass one from {listing(labels[:1])} to "
            f'{listing(labels[-1:])}, or "each"; leave it out for the end of each run.'
        )
    position = int(labels.get_indexer(labels[labels == label])[0])
    part = log.isel(generation=slice(position + 1))
    if "last_generation" not in log.coords and position + 1 < len(labels):
        part = part.assign_attrs(goes_on=True)
    course = replace(course, log=part)
    scores = course.ends.score
    if not course.carried:
        scores = scores.where(course.ends.position == position)
    return Moment(scores, course, {"when": "generation", "at_generation": label})


def _at_budget(course: Course, budget: Any) -> Moment:
    log = course.log
    if "budget" in log.coords or "target" in log.coords:
        raise ValueError(
            "These values were read off the runs already. Pass the budget to the measure, or "
            "cut the log first: log.where(log.evaluations <= N)."
        )
    budgets, labels, single = points_along(log, "budget", budget)
    if "generation" not in log.dims:
        if "evaluations" not in log.variables and "max_evaluations" in log.variables:
            log = log.assign_coords(evaluations=log.variables["max_evaluations"])
        spent = log.variables.get("evaluations")
        if spent is not None and (course.scores.notnull() & (spent > budgets)).any():
            raise ValueError(
                "The log has only each run's result, and some runs spent more than this budget. "
                "Select the runs of equal cost, or pass budget=math.inf to compare them all."
            )
    carry = course.carried or "generation" not in log.dims
    scores = at_budgets(log, course.scores, budgets, carry=carry, purpose="budget=").compute()
    budgets = budgets.astype(float)
    if not single:
        return Moment(scores, course, {"when": "each"}, {"budget": labels}, budgets)
    scores, budgets = scores.squeeze("budget"), budgets.squeeze("budget")
    return Moment(scores, course, {"when": "budget", "at_evaluations": budgets}, {}, budgets)
