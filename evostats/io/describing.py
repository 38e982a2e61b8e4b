"""Filling in a plan from what the reader decided."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats.io.inspection import Plan
from evostats.io.tables.plan import Layout
from evostats.io.tables.summaries import role_in_summary
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import INDEX, statistic_of, words
from evostats.log.alive import alive
from evostats.log.names import AXES, factors


def with_roles(plan: Plan, parsed: Table, decided: Table) -> Plan:
    """Describe the columns that were parsed by the roles that were decided."""
    role_of_column = {name: role for role, names in decided.roles.items() for name in names}
    derived = {
        role: origin
        for role in decided.roles
        if (origin := decided.origin(role)) not in (None, "enclosing record")
    }
    remaining = set(decided.frame.columns) - {decided.roles[role][0] for role in derived}
    columns: dict[str, str | None] = {}
    for name in parsed.frame.columns.tolist():
        if name in remaining or (decided.is_unfolded and parsed.origins.get(name) == "cells"):
            columns[name] = role_of_column.get(name)
        elif name not in parsed.origins and not INDEX.fullmatch(words(name)):
            columns[name] = _role_of_reshaped(parsed, name, decided.is_summary)
    derived = {role: origin for role, origin in derived.items() if role not in columns.values()}
    return replace(plan, columns=columns, derived=derived, left_out=decided.left_out)


def _role_of_reshaped(table: Table, name: str, is_summary: bool) -> str:
    if not is_summary:
        return "fitness"
    if not table.is_numeric(name):
        return "statistic"
    return role_in_summary((statistic_of(name) or ("mean",))[0])


def with_layout(plan: Plan, layout: Layout) -> Plan:
    """Describe what a table's rows are, and the design that they form."""
    table, keys = layout.table, layout.grid.keys
    numbered = [dim for dim, key in keys.items() if not table.has(dim) and len(key) > 1]
    derived = dict.fromkeys(numbered, "order of the rows")
    if layout.counts_records:
        derived["generation"] = "evaluations"
    own = [dim for dim in keys if table.origin(dim) != "headers"]
    if table.is_summary:
        row = "a summary of several runs"
    elif "individual" in own:
        row = "an individual"
    elif "generation" in own:
        row = "an evaluation or an improvement" if layout.counts_records else "a generation"
    else:
        row = "a run" if "run" in own else "a set of runs"
    labels = {dim: key.labels.tolist() for dim, key in keys.items() if dim not in AXES}
    runs = layout.occupied.any(axis=tuple(range(len(labels) + 1, len(keys)))).sum(axis=-1)
    counts = None if table.is_summary else _range(runs)
    return replace(plan, row=row, derived={**plan.derived, **derived}, factors=labels, runs=counts)


def with_design_of(plan: Plan, log: xr.Dataset) -> Plan:
    """Describe the design of a log that was read whole."""
    plan = replace(plan, factors={dim: log[dim].values.tolist() for dim in factors(log)})
    if "run" not in log.dims or log.chunks:
        return plan
    present = alive(log)
    runs = present.any([dim for dim in present.dims if dim not in (*plan.factors, "run")])
    return replace(plan, runs=_range(runs.sum("run").values)) if "run" in runs.dims else plan


def _range(runs: Any) -> tuple[int, int] | None:
    counts = np.ravel(runs)[np.ravel(runs) > 0]
    return (int(counts.min()), int(counts.max())) if len(counts) else None
