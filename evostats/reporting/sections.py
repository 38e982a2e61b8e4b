"""The report's sections, in their order."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

import xarray as xr

from evostats.inference.spearman import spearman_angle
from evostats.log.genome import kind_of
from evostats.log.names import counts_records
from evostats.log.roles import words_for
from evostats.present.plots import Plots
from evostats.present.sentences.compose import findings
from evostats.reporting.comparison import comparison
from evostats.reporting.figures import MOST_GROUPS, PANELS, paged
from evostats.reporting.inventory import inventory
from evostats.reporting.lineage import what_drove_it
from evostats.reporting.methods import methods
from evostats.reporting.parts import Figure, Part, Section, Table, Text
from evostats.reporting.study import EQUAL_COST, Outcome, Study


def sections_of(study: Study) -> list[Section]:
    """Run the tests, and plan the tables and figures."""
    finding, compared, results = Section("Finding"), Section("Comparison"), []
    several = len(study.outcomes) > 1
    for number, outcome in enumerate(study.outcomes, 1):
        stem = f"-{number}-{re.sub(r'[^A-Za-z0-9]+', '_', outcome.var)[:30]}" if several else ""
        if outcome.unequal:
            finding.parts.append(Text(outcome.unequal, "caveat"))
        for reading, budget in outcome.readings.items():
            suffix = f"{stem}-equal-cost" if reading == EQUAL_COST else stem
            found = comparison(outcome, budget, study.control, suffix)
            heading = ": ".join(filter(None, [words_for(outcome.var) if several else "", reading]))
            lead: list[Part] = [Text(heading, "heading")] if heading else []
            details = [Text(text) for text in dict.fromkeys(found.details)]
            finding.parts.extend([*lead, Text(found.headline, "headline"), *details])
            compared.parts.extend([*lead, *found.parts])
            results += found.results
    behaviour, angles = _behaviour(study)
    sections = [
        finding,
        Section("Data", inventory(study)),
        compared,
        Section("Convergence", _convergence(study)),
        Section("Population behaviour", behaviour),
        Section("What drove the search", what_drove_it(study)),
    ]
    drawn = {
        part.name for section in sections for part in section.parts if isinstance(part, Figure)
    }
    sections.append(Section("Methods", methods(study, results + angles, drawn)))
    return [section for section in sections if section.parts]


def _call(name: str, **options: Any) -> Callable[..., Any]:
    """Return a call that takes the log and ``ax``, and draws the figure of this name."""

    def draw(log: xr.Dataset, ax: Any) -> Any:
        return getattr(Plots(log), name)(ax=ax, **options)

    return draw


def _colours(outcome: Outcome) -> str | None:
    return None if outcome.by == "generation" else outcome.by


def _convergence(study: Study) -> list[Part]:
    parts: list[Part] = []
    for number, outcome in enumerate(study.outcomes, 1):
        log, by, role = outcome.log, _colours(outcome), outcome.samples.role
        suffix = f"-{number}" if len(study.outcomes) > 1 else ""
        if log.sizes.get("generation", 1) == 1:
            continue
        panels = min(math.prod(outcome.samples.sizes[dim] for dim in outcome.slices), PANELS)
        draw = _call("convergence", var=outcome.var, by=by, alpha=outcome.alpha / panels)
        parts += paged(f"convergence{suffix}", "The course of the runs.", outcome, log, draw)
        known = role.optimum is not None and bool(role.optimum.notnull().all())
        plain = role.is_fitness and role.score == "best_so_far"
        if known and plain and "evaluations" in log.coords and (by is None or by in log.dims):
            caption = "The share of 51 target errors, from 1e2 to 1e-8, that the runs have reached."
            last = float(log["evaluations"].max())
            if outcome.samples.n.shape[-1] <= MOST_GROUPS and last > 1:
                draw = _call("ecdf", by=by, pooled=True, budget=last)
                parts.append(Figure("ecdf", caption, functools.partial(draw, log)))
    if "objective" in study.log.dims:
        outcome = study.outcomes[0]
        caption = "The final front of one run, in the first two objectives."
        parts += paged("fronts", caption, outcome, study.log, _call("front", by=_colours(outcome)))
    return parts


def _behaviour(study: Study) -> tuple[list[Part], list[xr.Dataset]]:
    outcome, curves, log = study.outcomes[0], study.behaviour, study.log
    parts: list[Part] = []
    if curves.sizes.get("generation", 1) == 1:
        return [], []
    by = _colours(outcome)
    captions = {"diversity": "The spread of each population.", "drift": "Drift towards the target."}
    for name, caption in captions.items():
        if name in curves and name != outcome.var and (name, outcome.var) != ("drift", "distance"):
            parts += paged(name, caption, outcome, curves, _call("convergence", var=name, by=by))
    cells = outcome.samples.n.size if by else outcome.samples.n[..., 0].size
    genomes = "genome" in log and "individual" in log["genome"].dims
    if genomes and cells <= 12 and kind_of(log.variables["genome"]) == "binary":
        first = log.isel(run=[0]) if "run" in log.dims else log
        parts.append(Figure("alleles", "Each gene over the first run.", Plots(first).alleles))
    comparable = by is not None and outcome.samples.n.shape[-1] <= MOST_GROUPS
    if not (comparable and {"fitness", "diversity"} <= {*curves}) or counts_records(log):
        return parts, []
    try:
        angles = spearman_angle(
            curves.assign(diversity=curves.get("inertia", curves["diversity"])), by=by
        )
    except (ValueError, MemoryError) as error:
        return [*parts, Text(f"No Spearman angle: {error}", "caveat")], []
    if angles["angle"].size <= 25:
        parts.append(Text(findings(angles)))
    if angles["rho"].size <= 30:
        caption = "Diversity against mean fitness. A small angle suggests that two search alike."
        parts.append(Figure("spearman", caption, Plots(angles)))
    return [*parts, Table("spearman", angles)], [angles]
