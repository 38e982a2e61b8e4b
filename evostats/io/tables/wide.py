"""Tables whose headers are labels: one column per run, algorithm, problem or generation."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evostats.io.tables.header import header_levels
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.roles import free_name
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    INDEX,
    LABELS,
    RUN_COUNTS,
    STATISTICS,
    dimension_of,
    is_algorithm,
    is_derived,
    is_outcome,
    is_parameter,
    is_problem,
    is_quantity,
    is_setting,
    letters,
    may_be_cost,
    may_identify_problem,
    may_name_variant,
    role_of,
    statistic_of,
    words,
)
from evostats.log.labels import label_array
from evostats.log.names import AXES, RESERVED, listing

# For each dimension that the headers hold, every header's label.
Headers = dict[str, dict[str, Any]]

_NUMBERED = re.compile(r"(?:(.+?)[\W_]+)?([^\W\d_]+)[\W_]*(\d+)")
_COUNTER = re.compile(r"((s|sl|sr)_)?(no|nr|num|number)|id")


def has_numbered_headers(table: Table) -> bool:
    """Tell whether the table has a column for each run, generation or individual."""
    return bool(_numbered(table)) or sum(name.isdigit() for name in table.unused()) > 1


def with_header_levels(table: Table) -> Table:
    """Give each cell a row, where several rows of headers each label a dimension."""
    levels = {name: own for name in table.frame.columns.tolist() if (own := header_levels(name))}
    if not levels:
        return table
    dims = list(next(iter(levels.values())))
    if "" in dims or any(list(own) != dims for own in levels.values()):
        raise ValueError(
            f"{table.name} has headers on several levels, and one level is no factor. Keep one "
            "quantity, or stack the factors into columns."
        )
    headers: Headers = {}
    for dim in dims:
        role = role_of(dim)
        name = role if role and role in (*LABELS, *AXES) else free_name(dim, headers)
        labels = header_labels([own[dim] for own in levels.values()])
        headers[name] = dict(zip(levels, labels, strict=True))
        if labels[-1] == "All" and labels.count("All") < labels.count(labels[0]):
            raise ValueError(f"The column 'All' of {table.name} sums up the others. Delete it.")
    return _melted(table, headers)


def lengthened(table: Table, options: Options) -> Table:
    """Return a wide table with one row for each of its cells, and a long table as it is."""
    across = options.across
    if not across and (headers := _numbered(table)):
        return _melted(table, headers)
    has_values = table.has("fitness", "distance", "genome", "individual")
    has_values |= table.has("min_fitness", "max_fitness") or isinstance(options.sense, Mapping)
    if not across and has_values:
        _ask_about_reference(table, options)
        return table
    listed = bool(across and options.columns.get("fitness"))
    names = table.roles["fitness"] if listed else _results(table)
    dim = across or meaning_of_headers(table, names)
    if dim is None:
        if names[-1:] == ["All"]:
            ask_about_derived(table, {name: name for name in names}, None)
        return table
    if table.has(dim) or (table.has("fitness") and not listed) or not names or dim in RESERVED:
        raise ValueError(
            f"across={dim!r} needs one column of numbers for each {dim}, and none that names "
            f"the {dim} or the fitness. {table.name} has {listing(table.frame.columns)}."
        )
    if not listed and table.has_header:
        _ask_about_counter(table, names, dim)
        if dim == "algorithm":
            _ask_about_settings(table, names)
        is_result = answer(f"every column is one {dim}", columns={"fitness": names}, across=dim)
        ask_about_derived(table, {name: name for name in names}, dim, is_result)
    labels = header_labels(_subjects(names)) if table.has_header else range(len(names))
    table = with_corner(table, names, dim)
    return _melted(table, {dim: dict(zip(names, labels, strict=True))})


def _results(table: Table) -> list[str]:
    """List the columns that may each hold the results of one algorithm, problem or run."""
    return [n for n in _numbers(table) if not (is_setting(n) and _repeats(table.frame[n]))]


def _numbers(table: Table) -> list[str]:
    """List the columns of numbers that have no role, and count nothing."""
    return [
        name
        for name in table.unused()
        if table.is_numeric(name)
        and name not in table.roles
        and letters(name) not in RUN_COUNTS
        and table.origins.get(name) != "enclosing record"
        and not (INDEX.fullmatch(words(name)) or _COUNTER.fullmatch(words(name)))
    ]


def _repeats(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iu" or 2 * cells.nunique() <= len(cells)


def _corner(table: Table, names: list[str]) -> list[str]:
    """Return the first column, if it labels the rows and has no role."""
    first = table.unused()[:1]
    free = [n for n in first if n not in names and not is_setting(n) and n not in table.origins]
    return [name for name in free if not _is_measured(table, name)]


def _is_measured(table: Table, name: str) -> bool:
    """Tell a column of times, costs or the like from one of numbers that label the rows."""
    cells = table.frame[name]
    if cells.dtype.kind not in "iuf" or may_identify_problem(name):
        return False
    return table.is_unfolded or is_outcome(name) or may_be_cost(name) or bool((cells % 1).any())


def with_corner(table: Table, names: list[str], dim: str) -> Table:
    """Take the rows beside algorithms for problems, and those beside problems for algorithms."""
    rows = {"algorithm": "problem", "problem": "algorithm"}.get(dim)
    corner = _corner(table, names)
    return table.with_roles({rows: corner} if corner and rows and rows not in table.roles else {})


def meaning_of_headers(table: Table, names: list[str]) -> str | None:
    """Tell what the headers label, or None where they name separate quantities."""
    if len(names) < 2 or not table.has_header:
        return None
    if not all(map(is_problem, names)) and any(map(is_quantity, names)):
        return None
    if all(name.isdigit() for name in names):
        clock = table.has("generation", "evaluations")
        if clock != table.has("run"):
            return "run" if clock else "generation"
        ask(
            f"The columns {listing(names, 4)} of {table.name} may be runs, generations or values "
            "of a setting. For a setting, give across= its name.",
            *(answer(f"they are {dim}s", across=dim) for dim in ("run", "generation", "problem")),
        )
    dim = dimension_of(names)
    if dim == "problem" and not table.has("problem"):
        # Within a run, f1 and f2 are more likely objectives.
        objectives = len(names) < 5 and all(len(name) < 3 for name in names)
        by_algorithm = table.has("algorithm") or _corner(table, names)
        return None if objectives and (table.has(*AXES) or not by_algorithm) else dim
    if table.has("algorithm"):
        return None
    by_problem = table.has("problem") or bool(_corner(table, names))
    by_problem &= not table.has(*AXES, *STATISTICS) and not table.is_unfolded
    by_problem &= not all(name.islower() for name in names)
    return "algorithm" if by_problem or dim == "algorithm" else None


def _ask_about_counter(table: Table, names: list[str], dim: str) -> None:
    """Ask about a first column that counts upwards, which is seldom one more result."""
    first, cells = names[0], table.frame[names[0]]
    if is_algorithm(first) or is_problem(first) or first.isdigit() or table.has("generation"):
        return
    if len(cells) > 2 and cells.dtype.kind in "iu" and (np.diff(cells) > 0).all():
        roles = [role for role in ("generation", "evaluations", "run", "problem") if role != dim]
        ask(
            f"Column {first!r} of {table.name} counts upwards, so it may be no {dim}.",
            *(answer(f"it counts {role.rstrip('s')}s", columns={role: first}) for role in roles),
            answer(f"it is one more {dim}", columns={"fitness": names}, across=dim),
        )


def _ask_about_settings(table: Table, names: list[str]) -> None:
    """Ask about a column such as no_mutation, whose results may repeat as a setting's values do."""
    columns = _numbers(table)
    among_results = columns[columns.index(names[0]) :]
    doubtful = [
        name
        for name in columns
        if name not in names and name not in table.origins and not is_parameter(name)
        if name in among_results or may_name_variant(name)
    ]
    if doubtful:
        every = [name for name in columns if name in (*names, *doubtful)]
        ask(
            f"{listing(doubtful)} of {table.name} may hold a setting, or the results of one more "
            "algorithm.",
            answer("it is one more algorithm", columns={"fitness": every}, across="algorithm"),
            answer("it is a setting", columns={"fitness": names}, across="algorithm"),
        )


def ask_about_derived(
    table: Table, labels: dict[str, str], dim: str | None, *others: Answer
) -> None:
    """Ask about margins and differences among columns, each of which is given with its label."""
    derived = [n for n, label in labels.items() if is_derived(label) or _is_formula(table, n)]
    others = () if "All" in derived else others  # the name of pandas' margins
    if 0 < len(derived) < len(labels):
        ask(
            f"{listing(derived)} of {table.name} may be computed from the other columns, and no "
            f"{dim or 'result'}.{'' if others else ' If it is one, rename it.'}",
            answer("it is computed from the others", columns=dict.fromkeys(derived), across=dim),
            *others,
        )


def _is_formula(table: Table, name: str) -> bool:
    """Tell whether a name such as GA-PSO, which may be a hybrid, joins those of two columns."""
    match = re.fullmatch(r"(.+?) *[-/] *(.+)", name)
    return bool(match and match[1] in table.frame and match[2] in table.frame)


def _ask_about_reference(table: Table, options: Options) -> None:
    """Ask about a column such as fmin beside one for each algorithm, which may be the optimum."""
    values = ("fitness", "min_fitness", "max_fitness")
    own = [name for role in values for name in table.roles.get(role, ())]
    if not own or not table.has("problem") or table.has("algorithm", *AXES):
        return
    rivals = [name for name in _results(table) if is_algorithm(name)]
    if len(rivals) > 1 and "fitness" not in words(own[0]) and "fitness" not in options.columns:
        ask(
            f"{table.name} has {own[0]!r} beside {listing(rivals)}, which look like algorithms.",
            answer("it is the optimum", columns={"optimum": own[0]}),
            answer("it is the result", columns={"fitness": own[0]}),
        )


def _subjects(names: list[str]) -> list[str]:
    """Return GA and PSO for "Best GA" and "Best PSO"."""
    parts = [part for part in map(statistic_of, names) if part and part[1]]
    alike = len(parts) == len(names) and len({statistic for statistic, _ in parts}) == 1
    return [subject for _, subject in parts] if alike else names


def header_labels(names: list[str]) -> list[Any]:
    """Return headers as numbers, where all of them are."""
    for kind in (int, float):
        try:
            if [str(kind(name)) for name in names] == names:
                return [kind(name) for name in names]
        except ValueError:
            pass
    return names


def _numbered(table: Table) -> Headers:
    """Find headers such as run_1, DE_run_1 or gen_1."""
    numbered = [match for match in map(_NUMBERED.fullmatch, table.unused()) if match]
    for dim in AXES:
        matches = [match for match in numbered if role_of(match[2]) == dim]
        if len(matches) < 2 or table.has(dim) or (dim != "run" and table.has("fitness")):
            continue
        headers: Headers = {dim: {m[0]: int(m[3]) for m in matches}}
        if len({m[1] for m in matches}) > 1:
            owner = "metric" if all(is_outcome(m[1] or "") for m in matches) else "algorithm"
            if table.has(owner) or not all(m[1] for m in matches):
                continue
            headers[owner] = {m[0]: m[1] for m in matches}
        return headers
    return {}


def stacked(table: Table, names: list[str], headers: Headers) -> Table:
    """Repeat the rows once for each header, with its labels and without the columns named."""
    count, copies = len(table.frame), len(next(iter(headers.values())))
    frame = table.frame.drop(columns=names).take(np.tile(np.arange(count), copies))
    # A mean or best beside the runs is taken over them, and is no statistic of a population.
    roles = {r: columns for r, columns in table.roles.items() if r not in (*STATISTICS, "fitness")}
    table = replace(table, frame=frame, roles=roles)
    for dim, labels in headers.items():
        table = table.with_column(dim, np.repeat(label_array(labels.values()), count), "headers")
    return table


def _melted(table: Table, headers: Headers) -> Table:
    names = list(next(iter(headers.values())))
    values = np.concatenate([table.numbers(name) for name in names])
    return stacked(table, names, headers).with_column("fitness", values, "cells")
