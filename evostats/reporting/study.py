"""Reducing a log, in as few passes as can be, to what a report analyses."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from evostats.inference.mannwhitney import MANNWHITNEY, mannwhitney
from evostats.log.alive import without_dropped
from evostats.log.names import Log, as_dataset, listing, require
from evostats.log.refusals import UnequalCostError, UnsafeVerdictError
from evostats.log.roles import (
    FITNESS_STATISTICS,
    default_variable,
    fitness_name,
    outcome_variables,
    role_of,
)
from evostats.measures.clocks import timed_by
from evostats.measures.distance import drift
from evostats.measures.diversity import diversity
from evostats.measures.rows import coordinates
from evostats.measures.scores import (
    chosen_values,
    generation_scores,
    least_violations,
    mean_fitness,
)
from evostats.measures.values import Values, violation_of
from evostats.present.outcomes import labelled_samples, samples_of
from evostats.present.plots.inputs import ERRORS, shown_values
from evostats.present.slices import require_log
from evostats.present.wording import format_label
from evostats.reporting.objectives import as_hypervolume
from evostats.samples import Samples, resolve
from evostats.samples.options import DEFAULT_ALPHA

EQUAL_COST = "At equal cost"
MOST_GROUPS, _MOST_METRICS = 20, 12


@dataclass(frozen=True)
class Outcome:
    """One variable that runs are judged by.

    ``readings`` maps a heading to the ``budget`` of each comparison, and ``unequal`` says how
    the budgets differed, if they did. ``as_asked`` marks a budget that the caller gave.
    ``alpha`` is its share of the significance level, since all outcomes are one family.
    ``published`` is a summary table of further rivals.
    """

    var: str
    log: xr.Dataset
    samples: Samples
    readings: dict[str, Any]
    unequal: str
    as_asked: bool
    alpha: float = DEFAULT_ALPHA
    published: Log | None = None

    def options(self, budget: Any) -> dict[str, Any]:
        """Return the keywords that make a call read these runs at a budget."""
        return {"log": self.log, "var": self.var, "by": self.by, "budget": budget}

    @property
    def judges_runs(self) -> bool:
        """Whether runs are the unit, and one of them can be better than another."""
        of_runs = self.samples.records["unit"] == "run" and self.by != "generation"
        return of_runs and self.samples.sign is not None

    @functools.cached_property
    def error_at_zero(self) -> xr.DataArray | None:
        """The error of a value of 0 in each panel, if the optimum is known in all of them."""
        values = labelled_samples(self.samples)
        errors = shown_values(self.samples, xr.zeros_like(values), None)
        first = {dim: 0 for dim in values.dims if dim not in self.samples.slices}
        return errors.isel(first).reset_coords(drop=True) if errors[ERRORS].all() else None

    @property
    def shows_errors(self) -> bool:
        """Whether its tables and figures measure the values from the optimum."""
        return self.error_at_zero is not None

    @property
    def by(self) -> str | None:
        """What is compared; None where there is one group."""
        return self.samples.group if self.samples.n.shape[-1] > 1 else None

    @property
    def slices(self) -> list[str]:
        """The other factors that have several levels."""
        return [dim for dim in self.samples.slices if self.samples.sizes[dim] > 1]


@dataclass(frozen=True)
class Study:
    """The log, its outcomes, and one value per run and generation for its populations.

    ``left_out`` says of which variables with a sense there is no outcome, and why.
    """

    log: xr.Dataset
    outcomes: list[Outcome]
    behaviour: xr.Dataset
    control: Any
    notes: list[str]
    left_out: list[str]
    reference: Any = None

    @property
    def groups(self) -> list[str]:
        """The names of the groups that figures tell apart by colour."""
        outcome = self.outcomes[0]
        if outcome.by in (None, "generation") or outcome.samples.n.shape[-1] > MOST_GROUPS:
            return []
        return [
            format_label(label) for label in outcome.samples.labels(outcome.samples.group).tolist()
        ]


def study_of(
    log: Log,
    var: str | None,
    by: str | None,
    control: Any,
    budget: float | None,
    reference: Any,
    published: Log | None = None,
    clock: str | None = None,
) -> Study:
    """Check the arguments, and do all the work that needs whole populations."""
    require_log(log)
    dataset = judged = _timed(log, clock)
    notes, every_variable = [], var is None
    if "objective" in dataset.dims and var in (None, "fitness", fitness_name(dataset)):
        judged, note = as_hypervolume(dataset, reference)
        var, notes = "hypervolume", [note]
    elif reference is not None:
        raise ValueError("reference= is for a log with several objectives.")
    names = [var] if var else outcome_variables(judged)
    if "min_fitness" in judged or "max_fitness" in judged or not (names or "genome" in judged):
        require(judged, var or "fitness", "The report")
    if len(names) > _MOST_METRICS:
        raise ValueError(f"The log has no 'fitness'. Choose with var= from {listing(names)}.")
    behaviour = _behaviour(dataset)
    if not names:
        judged, names = behaviour, ["diversity"]
    outcomes, left_out = [_outcome(judged, name, by, budget) for name in names], []
    further = _further_variables(dataset, names) if every_variable else []
    if len(names) + len(further) > _MOST_METRICS:
        reason = f"With {listing(further)} there would be over {_MOST_METRICS} metrics"
        further, left_out = [], [f"{reason}, so they are not judged. Choose one with var=."]
    for name in further:
        try:
            outcomes.append(_outcome(dataset, name, by or outcomes[0].by, budget))
        except ValueError as error:
            left_out.append(f"Not judged by {name}: {error}")
    outcomes = [replace(outcome, alpha=DEFAULT_ALPHA / len(outcomes)) for outcome in outcomes]
    if published is not None:
        outcomes = _with_rivals(outcomes, as_dataset(published))
    elif control is not None:
        outcomes[0].samples.position(control)
    return Study(dataset, outcomes, behaviour, control, notes, left_out, reference)


def with_precision(log: Log, precision: float) -> xr.Dataset:
    """State the precision of the fitness, as a format does, so that every part goes by it."""
    dataset = as_dataset(log)
    if not precision > 0:
        raise ValueError(f"precision= needs a fitness, and a number above 0; got {precision!r}.")
    name = fitness_name(dataset) or default_variable(dataset)
    return dataset.assign({name: dataset[name].assign_attrs(precision=precision)})


def _timed(log: Log, clock: str | None) -> xr.Dataset:
    """Count budgets in the clock, which is then a cost and no longer an outcome."""
    timed = timed_by(log, clock)
    return timed.drop_vars(clock) if clock and clock in timed.data_vars else timed


def _further_variables(log: xr.Dataset, taken: list[str]) -> list[str]:
    """List the other variables that have a sense. The fitness's statistics are no new metrics."""
    skipped = {*taken, *FITNESS_STATISTICS, fitness_name(log), "violation"}
    return [
        str(name)
        for name, values in log.items()
        if name not in skipped
        and not {"gene", "objective"} & {*values.dims}
        and role_of(log, str(name)).sense is not None
    ]


def _with_rivals(outcomes: list[Outcome], table: xr.Dataset) -> list[Outcome]:
    """Give the table to the outcomes that it names; a table of fitness alone, to the first."""
    named = [outcome.var for outcome in outcomes if outcome.var in table] or [outcomes[0].var]
    return [replace(x, published=table) if x.var in named else x for x in outcomes]


def _outcome(log: xr.Dataset, var: str, by: str | None, budget: float | None) -> Outcome:
    values = chosen_values(log, var, "The report")
    if values.role.is_fitness:
        values.sign("The report")
    samples = samples_of(log, var, by, "description")
    readings: dict[str, Any] = {"": budget}
    unequal = ""
    if samples.group == "generation" and budget is not None:
        raise ValueError("The report compares this one run's generations. Leave out budget=.")
    if samples.group != "generation" and budget is None and samples.n.shape[-1] > 1:
        readings, unequal = _readings(log, samples)
    if samples.is_repeated:
        log = without_dropped(log)
        log = log[
            [name for name in (values.name, "mean_fitness", "alive", "violation") if name in log]
        ]
    elif samples.records["unit"] == "run" and "individual" in values.variable.dims:
        log = _one_value_a_generation(log, values)
    elif var in log:
        log = without_dropped(log) if samples.records["unit"] == "individual" else log
        kept = dict.fromkeys([var, f"std_{var}", "n_runs", "alive", "violation", fitness_name(log)])
        log = log[[name for name in kept if name in log]]
    return Outcome(var, log.compute(), samples, readings, unequal, budget is not None)


def _readings(log: xr.Dataset, shown: Samples) -> tuple[dict[str, Any], str]:
    """Choose the budgets at which to compare, and say why if the runs' ends will not do."""
    var, options = shown.role.name, {"by": shown.group, "unit": shown.records["unit"]}
    ends = {"At each run's end, whatever it cost": math.inf}
    common = shown.records.get("common_budget")
    try:
        samples = resolve(log, var, MANNWHITNEY, single_values=True, **options)
        causes = {doubt.cause: doubt for doubt in samples.doubts}
        if doubt := causes.get("cheaper") or causes.get("outspent"):
            raise doubt.refusal(doubt.groups()[0])
        ends = {}  # of runs that were cut short, the ends say nothing
        if "cut" in causes and samples.n.max() > 1:
            mannwhitney(log, var, **options)
    except UnequalCostError as error:
        budgets = error.budget
        if budgets is not None and common is not None:  # no later than any test reads the runs
            budgets = budgets.copy(data=np.fmin(budgets.variable, common).data)
        equal = {} if budgets is None else {EQUAL_COST: plain_budget(budgets)}
        return equal | ends or {"": None}, error.finding
    except UnsafeVerdictError:  # each test will say so
        pass
    return {"": None}, ""


def _one_value_a_generation(log: xr.Dataset, values: Values) -> xr.Dataset:
    """Score each population once, for all the tests and figures to come."""
    role = values.role
    curve = generation_scores(log, values, role.score).compute()
    curve.attrs = role.scored(role.score)
    curves = {role.name: curve}
    if violation_of(log, role) is not None and role.score in ("best", "best_so_far"):
        curves["violation"] = least_violations(log, values)
    return coordinates(log, curve.dims).assign(curves)


def plain_budget(budgets: xr.DataArray) -> Any:
    """Give a slice that nobody ran the least budget, and one shared budget as a number."""
    budgets = budgets.fillna(budgets.min())
    return float(budgets.min()) if np.ptp(budgets.values) == 0 else budgets


def _behaviour(log: xr.Dataset) -> xr.Dataset:
    populations = "genome" in log and "individual" in log["genome"].dims
    curves: dict[str, xr.DataArray] = {}
    if populations or "diversity" in log:
        curves["diversity"] = diversity(log)
    if populations and "target_genome" in log.variables:
        curves["drift"] = drift(log)
    name = fitness_name(log)
    single = name is not None and "objective" not in log.dims
    if curves and single and ("individual" in log[name].dims or "mean_fitness" in log):
        values = chosen_values(log, name, "The report")
        mean = mean_fitness(log, values).copy(deep=False)
        mean.attrs = values.role.inherited() | {"score": "mean"}
        return as_dataset(xr.Dataset(curves)).assign(fitness=mean).compute()
    return as_dataset(xr.Dataset(curves)).compute()
