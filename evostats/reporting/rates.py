"""The report's sections on how often runs find a feasible point, and the optimum."""

import xarray as xr

from evostats.inference.feasibility import feasibility
from evostats.inference.success import success
from evostats.present.moments import when_words
from evostats.present.plots import Plots
from evostats.present.wording import level_name, series
from evostats.reporting.parts import Figure, Part, Table, Text
from evostats.reporting.study import MOST_GROUPS, Outcome, Study
from evostats.samples.errors import SOLVED

_MOST_PANELS = 6


def success_rates(outcome: Outcome) -> tuple[list[Part], list[xr.Dataset]]:
    """Show how often runs reach the optimum, where that is known, and return the results too."""
    if not (outcome.judges_runs and outcome.shows_errors and outcome.samples.n.max() > 1):
        return [], []
    parts: list[Part] = []
    results = []
    for number, (heading, budget) in enumerate(outcome.readings.items()):
        parts += [Text(heading, "heading")] if heading else []
        try:
            result = success(**outcome.options(budget), alpha=outcome.alpha)
        except ValueError as error:
            parts.append(Text(f"No success rates: {error}", "caveat"))
            continue
        parts += _successes(result, "success-at-ends" if number else "success", outcome)
        results += [result] if result["successes"].any() else []
    return parts, results


def _successes(result: xr.Dataset, name: str, outcome: Outcome) -> list[Part]:
    if not result["successes"].any():
        goal = outcome.samples.role.precision or SOLVED
        when = when_words(result)
        if "problem" in result.dims and when != when_words(result.isel(problem=[0])):
            return [Text(_no_success(result))]
        return [Text(f"No run had reached an error of {goal:g} {when}".rstrip() + ".")]
    if "problem" not in result.dims:
        return _shown(result, name, outcome)
    solved = result["successes"].any([dim for dim in result["successes"].dims if dim != "problem"])
    parts = _shown(result.isel(problem=solved.values), name, outcome)
    if solved.all():
        return parts
    return [Text(_no_success(result.isel(problem=~solved.values))), *parts]


def _no_success(unsolved: xr.Dataset) -> str:
    """Name the problems without a success, each with the moment at which it was read."""
    read_at: dict[str, list[str]] = {}
    for position, problem in enumerate(unsolved["problem"].values.tolist()):
        when = when_words(unsolved.isel(problem=[position]))
        read_at.setdefault(when, []).append(level_name("problem", problem))
    clauses = (f"on {series(names)} {when}".rstrip() for when, names in read_at.items())
    return f"No run has succeeded {', nor '.join(clauses)}."


def feasible_rates(study: Study) -> tuple[list[Part], list[xr.Dataset]]:
    """Show how often the runs of a log with constraints find a feasible point."""
    outcome = study.outcomes[0]
    if "violation" not in study.log or not outcome.judges_runs:
        return [], []
    budget = next(iter(outcome.readings.values()))
    try:
        result = feasibility(study.log, by=outcome.by, budget=budget, alpha=outcome.alpha)
    except ValueError as error:
        return [Text(f"No feasible rates: {error}", "caveat")], []
    if (result["successes"] == result["n"]).all():
        return [Text("Every run had found a feasible point where the runs are compared.")], []
    return _shown(result, "feasibility", outcome), [result]


def _shown(result: xr.Dataset, name: str, outcome: Outcome) -> list[Part]:
    groups = outcome.samples.n.shape[-1]
    drawn = groups <= MOST_GROUPS and result["rate"].size <= _MOST_PANELS * groups
    figure: list[Part] = [Figure(name, Plots(result))] if drawn else []
    return [*figure, Table(name, result)]
