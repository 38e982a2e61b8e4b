"""The report's sections, in their order."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats.inference.spearman import spearman_angle
from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, clock_of
from evostats.log.genome import kind_of
from evostats.log.names import counts_records
from evostats.log.roles import words_for
from evostats.measures.limits import overshot_budgets
from evostats.present.caveats import runs_by_group
from evostats.present.moments import cost_words
from evostats.present.plots import Plots
from evostats.present.sentences.compose import findings
from evostats.ragged.array import is_ragged
from evostats.reporting.agreement import with_agreement
from evostats.reporting.comparison import Comparison, comparison
from evostats.reporting.figures import PANELS, figure_of, is_large_suite, paged
from evostats.reporting.inventory import inventory
from evostats.reporting.lineage import what_drove_it
from evostats.reporting.methods import methods
from evostats.reporting.parts import Figure, Part, Section, Table, Text
from evostats.reporting.rates import feasible_rates, success_rates
from evostats.reporting.study import EQUAL_COST, MOST_GROUPS, Outcome, Study


def sections_of(study: Study) -> list[Section]:
    """Run the tests, and plan the tables and figures."""
    readings = dict(_comparisons(study))
    feasible, of_feasibility = feasible_rates(study)
    solved, of_success = success_rates(study.outcomes[0])
    behaviour, angles = _behaviour(study)
    sections = [
        *_verdicts(study, readings),
        Section("Feasibility", feasible),
        Section("Success", solved),
        Section("Convergence", _convergence(study)),
        Section("Population behaviour", behaviour),
        Section("What drove the search", what_drove_it(study)),
        Section("Data", inventory(study)),
    ]
    drawn = {
        part.name for section in sections for part in section.parts if isinstance(part, Figure)
    }
    results = [result for found in readings.values() for result in found.results]
    results += of_feasibility + of_success + angles
    sections.append(Section("Methods", methods(study, results, drawn)))
    return [section for section in sections if section.parts]


def curves_of(study: Study) -> list[Part]:
    """Plan those parts of the sections that need not wait for a test."""
    return [*_convergence(study), *_population_curves(study)]


def _comparisons(study: Study) -> Iterator[tuple[str, Comparison]]:
    """Yield a heading and a comparison for each outcome, at each of its budgets."""
    several = len(study.outcomes) > 1
    words = [words_for(outcome.var) for outcome in study.outcomes]
    for number, (outcome, name) in enumerate(zip(study.outcomes, words, strict=True), 1):
        stem = f"-{number}-{re.sub(r'[^A-Za-z0-9]+', '_', outcome.var)[:30]}" if several else ""
        name = outcome.var if words.count(name) > 1 else name
        for reading, budget in outcome.readings.items():
            suffix = f"{stem}-equal-cost" if reading == EQUAL_COST else stem
            heading = ": ".join(filter(None, [f"By {name}" if several else "", reading]))
            found = comparison(outcome, budget, study.control, suffix)
            found = with_agreement(found, study, outcome, budget, suffix)
            yield heading, _before_the_end(found, outcome) if reading == EQUAL_COST else found


def _before_the_end(found: Comparison, outcome: Outcome) -> Comparison:
    """Say so where runs that were cut short have set the budget for all, and count them."""
    samples = outcome.samples
    if "short_runs" not in samples.records:
        return found
    budgets = xr.DataArray(outcome.readings[EQUAL_COST]).variable
    least = xr.Variable(samples.slices, np.fmin.reduce(np.asarray(samples.spent), axis=-1))
    # Where the groups' budgets differ too, the least of those may have set it.
    if len(outcome.readings) > 1 and not (COST_TOLERANCE * budgets < least).any():
        return found
    runs = runs_by_group(samples.result({"n": ((samples.group,), samples.n)}), "short_runs")
    remark = f"Stopped short in all: {runs}."
    if found.headline_cost and found.headline_cost > COST_TOLERANCE * budgets.min():
        remark += " They set the budget of the other tests, but not that of the effects."
        return replace(found, remarks=[*found.remarks, remark])
    headline = f"{found.headline} Runs that were cut short set the budget, so the end may differ."
    remark += " Where they ran, every group is read at the cost that they reached."
    return replace(found, headline=headline, remarks=[*found.remarks, remark])


def _verdicts(study: Study, readings: dict[str, Comparison]) -> tuple[Section, Section]:
    """Open on every headline, and on the figure of the first. The evidence follows."""
    first = next(iter(readings.values()))
    finding: list[Part] = []
    evidence: list[Part] = []
    for heading, found in readings.items():
        title = [Text(heading, "heading")] if heading else []
        finding += [*title, Text(found.headline, "headline")]
        finding += [Text(found.robustness, "robustness")] if found.robustness else []
        shown = [found.figure] if found.figure and found is not first else []
        details = found.details if len(readings) > 1 else []
        evidence += [*title, *shown, *details, *found.parts]
    caveats = [outcome.unequal for outcome in study.outcomes if outcome.unequal] + study.left_out
    finding += [Text(text, "caveat") for text in dict.fromkeys(caveats)]
    finding += [first.figure] if first.figure else []
    finding += first.details if len(readings) == 1 else []
    return Section("Finding", finding + _remarks(readings)), Section("Comparison", evidence)


def _remarks(readings: dict[str, Comparison]) -> list[Part]:
    """Make each remark once, with the headings that it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for heading, found in readings.items():
        for remark in dict.fromkeys(found.remarks):
            about.setdefault(remark, []).append(heading)
    return [
        Text(remark if len(headings) == len(readings) else f"{remark} ({'; '.join(headings)}.)")
        for remark, headings in about.items()
    ]


def _call(name: str, **options: Any) -> Callable[..., Any]:
    """Return a call that takes the log and ``ax``, and draws the figure of this name."""

    def draw(log: xr.Dataset, **design: Any) -> Any:
        return getattr(Plots(log), name)(**design, **options)

    return draw


def _colours(outcome: Outcome) -> str | None:
    return None if outcome.by == "generation" else outcome.by


def _convergence(study: Study) -> list[Part]:
    parts: list[Part] = []
    for number, outcome in enumerate(study.outcomes, 1):
        log, by, role = outcome.log, _colours(outcome), outcome.samples.role
        suffix = f"-{number}" if len(study.outcomes) > 1 else ""
        if "generation" not in role.dims or log.sizes.get("generation", 1) == 1:
            continue
        panels = min(math.prod(outcome.samples.sizes[dim] for dim in outcome.slices), PANELS)
        looks = {"alpha": outcome.alpha / panels, "error": outcome.shows_errors}
        if study.notes and number == 1:  # one indicator alone marks nobody as better
            looks["anytime"] = False
        if outcome.as_asked and "evaluations" in log.coords:
            looks["budget"] = outcome.readings[""]
        draw = _call("convergence", var=outcome.var, by=by, **looks)
        parts += paged(f"convergence{suffix}", outcome, log, draw)
        known = role.optimum is not None and bool(role.optimum.notnull().all())
        plain = role.is_fitness and role.score == "best_so_far"
        if known and plain and "evaluations" in log.coords and (by is None or by in log.dims):
            remark = "The 51 targets are errors from 1e2 to 1e-8."
            last, least = float(log["evaluations"].max()), float(clock_of(log) == EVALUATIONS)
            for budget in (next(iter(outcome.readings.values())), overshot_budgets(log)):
                last = last if budget is None else min(last, float(np.nanmax(np.asarray(budget))))
            if last < float(log["evaluations"].max()):
                remark += f" Runs count up to a budget of {cost_words(log, last)}."
            if outcome.samples.n.shape[-1] <= MOST_GROUPS and last > least:
                draw = _call("ecdf", by=by, pooled=True, budget=last)
                parts.append(figure_of("ecdf", log, draw, remark))
    if "objective" in study.log.dims:
        outcome = study.outcomes[0]
        asked = outcome.readings[""] if outcome.as_asked else None
        draw = _call("front", by=_colours(outcome), budget=asked)
        parts += paged("fronts", outcome, study.log, draw)
    return parts


def _population_curves(study: Study) -> list[Part]:
    outcome, curves = study.outcomes[0], study.behaviour
    if curves.sizes.get("generation", 1) == 1:
        return []
    parts: list[Part] = []
    for name in ("diversity", "drift"):
        if name in curves and name != outcome.var and (name, outcome.var) != ("drift", "distance"):
            draw = _call("convergence", var=name, by=_colours(outcome))
            if name == "diversity" and (pooled := _pooled_diversity(outcome, curves)) is not None:
                draw = _call("convergence", by=_colours(outcome))
                remark = "The runs of all problems are pooled. Each is relative to its own start."
                parts.append(figure_of(name, pooled, draw, remark))
            else:
                parts += paged(name, outcome, curves, draw)
    return parts


def _pooled_diversity(outcome: Outcome, curves: xr.Dataset) -> xr.Dataset | None:
    """Put a large suite's runs on one scale, if all begin with some spread and go in step."""
    spread = curves["diversity"]
    alike = {*spread.dims} == {outcome.by, "problem", "run", "generation"} and not is_ragged(
        spread.variable
    )
    if not (is_large_suite(outcome) and alike and outcome.samples.n.shape[-1] <= MOST_GROUPS):
        return None
    clock = curves.variables.get("evaluations")
    if clock is not None and {"problem", "run"} & {*clock.dims}:
        return None
    spread = spread.transpose(outcome.by, "problem", "run", "generation")
    values = spread.values.reshape(len(spread), -1, spread.sizes["generation"])
    if not (values[..., 0] > 0).all():
        return None
    dims = (outcome.by, "run", "generation")
    kept = {
        name: x.variable
        for name, x in curves.coords.items()
        if name in (*dims[::2], "evaluations") or "record" in x.attrs
    }
    return xr.Dataset({"relative_diversity": (dims, values / values[..., :1])}, kept)


def _behaviour(study: Study) -> tuple[list[Part], list[xr.Dataset]]:
    outcome, curves, log = study.outcomes[0], study.behaviour, study.log
    if curves.sizes.get("generation", 1) == 1:
        return [], []
    parts, by = _population_curves(study), _colours(outcome)
    cells = outcome.samples.n.size if by else outcome.samples.n[..., 0].size
    genomes = "genome" in log and "individual" in log["genome"].dims
    if genomes and cells <= 12 and kind_of(log.variables["genome"]) == "binary":
        first = log.isel(run=[0]) if "run" in log.dims else log
        parts.append(Figure("alleles", Plots(first).alleles, "This is the first run."))
    comparable = by is not None and outcome.samples.n.shape[-1] <= MOST_GROUPS
    if not (comparable and {"fitness", "diversity"} <= {*curves}) or counts_records(log):
        return parts, []
    try:
        angles = spearman_angle(log, by=by)
    except (ValueError, MemoryError) as error:
        return [*parts, Text(f"No Spearman angle: {error}", "caveat")], []
    if angles["angle"].size <= 9:
        parts.append(Text(findings(angles)))
    if angles["rho"].size <= 30:
        remark = "A small angle suggests that two search alike."
        parts.append(Figure("spearman", Plots(angles), remark, in_memory=True))
    return [*parts, Table("spearman", angles)], [angles]
