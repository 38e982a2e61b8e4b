"""Deciding what a table's columns and rows are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evostats.io.selection import matching
from evostats.io.tables import births, factors, pooling, roles, rows, summaries
from evostats.io.tables.constraints import with_violation
from evostats.io.tables.fitness import ask_about_choice, with_fitness
from evostats.io.tables.grid import Grid, ordered, slots
from evostats.io.tables.keys import Key, Keys, counted, groups, key_with_gaps, ranks
from evostats.io.tables.labels import filled_down, label_key
from evostats.io.tables.matrices import ask_about_columns
from evostats.io.tables.nested import unfolded
from evostats.io.tables.options import Options
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import LABELS, ROLES, is_outcome, is_problem_size, is_setting
from evostats.io.tables.wide import lengthened, with_header_levels
from evostats.kernels.threads import thread_map
from evostats.log.names import AXES

_OF_A_SUMMARY = ("n_runs", "best_fitness")


@dataclass(frozen=True)
class Layout:
    """All that was decided about a table: each column's role, and each row's place in the log."""

    table: Table
    options: Options
    grid: Grid
    # Booleans over the grid, which may be a ragged array.
    occupied: Any
    # The labels of the runs and individuals that were renumbered, and of the instances.
    ids: Mapping[str, Key]
    # Whether the evaluations are the only clock, so that `generation` counts records.
    counts_records: bool


def prepared(table: Table, options: Options) -> Table:
    """Unfold a table's lists, and give its columns the roles that the caller stated."""
    if table.frame.empty:
        raise ValueError(f"{table.name} has no rows of data.")
    table, columns = births.with_births(table, options)
    if not table.has("parent_id"):  # the lists of a table of births belong to its rows
        table, columns = births.with_births(with_header_levels(unfolded(table, options)), options)
    return roles.with_stated_roles(pooling.with_label_texts(table, options), columns)


def with_named_roles(table: Table, options: Options) -> Table:
    """Give a prepared table's columns the roles that their names tell."""
    table = roles.with_usual_roles(roles.without_row_numbers(table), options)
    table = rows.without_final_generation(table, options)
    labels = [name for role in LABELS for name in table.roles.get(role, ())]
    return filled_down(table, labels + list(filter(is_problem_size, table.unused())))


def layout_of(table: Table, options: Options) -> Layout:
    """Decide what the columns and rows of a prepared table are, or ask."""
    if table.has("parent_id"):
        return _of_births(with_named_roles(table, options), options)
    table, options = rows.with_dims(with_named_roles(table, options), options)
    ask_about_columns(table, options)
    table, options = rows.with_fronts(table, options)
    table = summaries.summarised(table, options) or lengthened(table, options)
    table = with_violation(_selected(table, options), options)

    keys = _label_keys(table, _dimensions(table, options), options)
    table, keys, labels = rows.with_instances(table, keys)
    hidden, doubts = factors.hidden_factors(table, keys, options)
    table = table.with_roles({dim: [name] for dim, name in hidden.items()})
    keys |= _label_keys(table, list(hidden), options)
    if "generation" in keys:
        table = rows.without_final_generation(table, options, set(keys) - set(AXES))
        keys = {dim: key for dim, key in keys.items() if dim != "generation" or table.has(dim)}
    pooling.ask_about_notes(table, keys, options)
    pooling.ask_about_run_labels(
        table, keys | {"run": labels["run_id"]} if "run_id" in labels else keys, options
    )
    summaries.ask_about_best_of_runs(table, options)
    table = with_fitness(summaries.with_mean_curves(table, keys, options), options)
    ask_about_choice(table, options)
    factors.ask_about_doubts(table, keys, doubts, options)
    rows.ask_about_iterations(table, keys, options)
    factors.ask_about_costs(table, keys, options)
    roles.require_one_origin(table, options)
    pooling.ask_about_failures(table, options)

    clock = rows.evaluation_clock(table, keys, options)
    if clock is not None:
        keys["generation"] = clock
    if "individual" not in keys or "run" not in keys or options.rows:
        keys = dict(rows.with_numbered_rows(table, keys, options))
    pooling.ask_about_rivals(table, keys, options)
    pooling.ask_about_constant_fitness(table, keys, options)
    numbered = {"run": counted(keys["run"].codes)} if "run_id" in labels else {}
    placed, ids = slots(keys | numbered, len(table.frame))
    if clock is not None:
        runs = groups((k for dim, k in placed.items() if dim not in AXES[1:]), len(table.frame))
        placed["generation"] = ranks(clock, runs)
    grid, occupied = _grid(table, keys, placed, options)
    return Layout(table, options, grid, occupied, ids | labels, clock is not None)


def _of_births(table: Table, options: Options) -> Layout:
    """Lay out a table with ids and parents, each row of which is an individual."""
    table = births.with_settings(with_violation(_selected(table, options), options), options)
    keys = _label_keys(table, _dimensions(table, options), options)
    pooling.ask_about_notes(table, keys, options)
    pooling.ask_about_run_labels(table, keys, options)
    if options.sense is not None:
        table = with_fitness(table, options)
    ask_about_choice(table, options)
    roles.require_one_origin(table, options)
    pooling.ask_about_failures(table, options)
    table, keys = births.placed(table, keys)
    placed, ids = slots(keys, len(table.frame))
    ids.pop("individual_id", None)
    grid, occupied = _grid(table, keys, placed, options)
    return Layout(table, options, grid, occupied, ids, False)


def _grid(table: Table, keys: Keys, placed: dict[str, Key], options: Options) -> tuple[Grid, Any]:
    """Return the grid and its occupied places, or ask about rows that claim the same one."""
    grid = ordered(placed, len(table.frame))
    occupied = grid.occupied(grid.without())
    if np.count_nonzero(occupied) < grid.rows:
        rows.ask_about_repeats(table, keys, options)
    return grid, occupied


def _dimensions(table: Table, options: Options) -> list[str]:
    """List the roles that label a dimension, in the order of the log."""
    metrics = options.sense if isinstance(options.sense, Mapping) else ()
    named = [
        role
        for role, names in table.roles.items()
        if names and role not in ROLES and role not in metrics and not _is_variable(table, role)
    ]
    budget = ["max_evaluations"] if table.origin("max_evaluations") else []
    return [dim for dim in (*LABELS, *named, *budget, *AXES) if table.has(dim)]


def _is_variable(table: Table, role: str) -> bool:
    """Tell a variable that ``columns=`` renames from a factor that it names."""
    if table.origin(role) == "cells" or (table.is_summary and role in _OF_A_SUMMARY):
        return True
    column = table.roles[role][0]
    cells = table.frame[column]
    if role == column or is_setting(role) or cells.dtype.kind not in "iuf":
        return False
    return is_outcome(role) or (cells.dtype.kind == "f" and 2 * cells.nunique() > len(cells))


def _label_keys(table: Table, dims: list[str], options: Options) -> dict[str, Key]:
    def key(dim: str) -> Key:
        return label_key(table, dim, table.roles[dim], stated=dim in options.columns)

    return dict(zip(dims, thread_map(key, dims), strict=True))


def _selected(table: Table, options: Options) -> Table:
    """Keep the rows of the factors' levels that ``select=`` names. A column named is a factor."""
    for name, wanted in options.select.items():
        if name == "instance" == rows.instance_column(table):
            continue  # a label of the runs, by which the log is selected
        if name in table.unused() and name not in ROLES:
            table = table.with_roles({name: [name]})
        if name not in AXES and len(table.roles.get(name, ())) == 1:
            key = key_with_gaps(table.frame[table.roles[name][0]])
            kept: Any = np.isin(key.codes, matching(key.labels, wanted, name))
            table = replace(table, frame=table.frame[kept])
    return table
