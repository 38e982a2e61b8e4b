"""Naming the levels of nested lists, which become the log's dimensions."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.containers import role_of_list
from evostats.io.tables.header import unnamed
from evostats.io.tables.keys import Key, groups, key_with_gaps, trend
from evostats.io.tables.matrices import by_position, refuse_transposed
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.table import Origin, Table
from evostats.io.tables.vocabulary import dimension_of, role_of
from evostats.io.tables.wide import header_labels
from evostats.log.labels import label_array
from evostats.log.names import AXES, RESERVED, listing

_USUAL_DIMS = {
    1: ["generation", "run", "individual", "objective"],
    2: [
        "run generation",
        "generation run",
        "generation individual",
        "problem run",
        "algorithm run",
        "individual generation",
        "individual objective",
    ],
    3: [
        "run generation individual",
        "algorithm run generation",
        "problem run generation",
        "algorithm problem run",
        "run individual objective",
    ],
    4: [
        "algorithm problem run generation",
        "problem algorithm run generation",
        "algorithm run generation individual",
        "run generation individual objective",
    ],
}
_MOST_OBJECTIVES = 5
_MOST_MEMBERS = 6


@dataclass(frozen=True)
class Level:
    """One level of nesting: each row's label in it, and the dimension that it plainly is."""

    labels: NDArray[Any]
    origin: Origin
    dim: str | None = None
    # The lists of labels that are as long as the level, each with the label it gives each row.
    listed: Mapping[str, NDArray[Any]] = field(default_factory=dict)


def level_of_keys(keys: list[str]) -> Level:
    """Make a level of the keys of objects."""
    distinct = list(dict.fromkeys(keys))
    dim, labels = dimension_of(distinct), header_labels(distinct)
    if dim in AXES:
        labels = [int(key[len(key.rstrip("0123456789")) :]) for key in distinct]
    codes = pd.Index(distinct).get_indexer(pd.Index(keys))
    return Level(label_array(labels)[codes], "keys", dim)


def with_levels(table: Table, levels: list[Level], options: Options) -> Table:
    """Give each level its name and its column."""
    given = [part for one in options.columns.values() for part in np.ravel(one).tolist()]
    if any(isinstance(part, int) for part in given) and _ends_in_matrix(table, levels):
        table, levels = _as_rows(table, levels)
    if len(levels) == len(options.dims) + 1 > 1 and _is_lone_name(levels[0]):
        levels = levels[1:]
    dims = _names(table, levels, options)
    if _ends_in_matrix(table, levels):
        refuse_transposed(table, _shapes(table, levels), dims[-2:])
    for dim, level in zip(dims, levels, strict=True):
        if name := next((name for name in level.listed if role_of_list(name) == dim), None):
            table = table.with_column(dim, level.listed[name], "keys")
            table = replace(table, left_out=tuple(n for n in table.left_out if n != name))
        elif dim != "objective":
            table = table.with_column(dim, level.labels, level.origin)
    if "objective" not in dims:
        return table
    table, names = _folded(table, levels[-1], "objectives")
    return table.with_roles({"fitness": names})


def _is_lone_name(level: Level) -> bool:
    """Tell whether a level is only the name under which an array was saved."""
    return level.origin == "keys" and level.dim is None and len(pd.unique(level.labels)) == 1


def _ends_in_matrix(table: Table, levels: list[Level]) -> bool:
    return table.has("fitness") and [level.origin for level in levels[-2:]] == ["order"] * 2


def _shapes(table: Table, levels: list[Level]) -> pd.DataFrame:
    """Count the rows and the columns of each innermost matrix."""
    outer = [table.files(), *(level.labels for level in levels[:-2])]
    positions = pd.DataFrame({"row": levels[-2].labels, "column": levels[-1].labels})
    return positions.groupby(groups(map(key_with_gaps, outer), len(positions)).codes).max() + 1


def _as_rows(table: Table, levels: list[Level]) -> tuple[Table, list[Level]]:
    """Take each innermost list for a row, whose members ``columns=`` names by position."""
    table, names = _folded(table, levels[-1], "columns")
    others = [name for name in table.frame.columns if name not in names]
    frame = table.frame[names + others].set_axis(unnamed(len(names)) + others, axis=1)
    first = levels[-1].labels == 0
    outer = [
        replace(one, labels=one.labels[first], listed={n: v[first] for n, v in one.listed.items()})
        for one in levels[:-2]
    ]
    return replace(table, frame=frame, roles={}), outer


def _placings(levels: list[Level], given: list[str]) -> list[list[Level]]:
    """List the ways to give lists of labels to the levels that have no name yet."""
    placings = [levels]
    roles = dict.fromkeys(role_of_list(name) for level in levels for name in level.listed)
    for role in [role for role in roles if role not in (*given, *(one.dim for one in levels))]:
        placings = [
            [*placing[:k], replace(level, dim=role), *placing[k + 1 :]]
            for placing in placings
            for k, level in enumerate(placing[: len(levels) - len(given)])
            if level.dim is None and role in map(role_of_list, level.listed)
        ] or placings
    return placings


def _names(table: Table, levels: list[Level], options: Options) -> list[str]:
    """Name the levels: the innermost by ``dims=``, and the others by what they plainly are."""
    given = list(options.dims)
    outer = len(levels) - len(given)
    placings = _placings(levels, given)
    dims = [level.dim for level in (levels if placings[1:] else placings[0])[:outer]] + given
    repeated = {dim for dim in dims if dims.count(dim) > 1}
    known = [dim for dim in dims if dim is not None and dim not in repeated]
    if outer < 0 or len(known) < len(levels):
        _ask_about_counters(table, levels, options)
        _ask_for_dims(table, levels, given)
    if wrong := [dim for dim in known if dim in RESERVED and [dim] != ["objective"]]:
        raise ValueError(f"{wrong[0]!r} is a reserved name. Choose another in dims=.")
    if "objective" in known[:-1]:
        raise ValueError('"objective" must be the last of dims=.')
    taken = _roles_of_columns(table)
    if clash := [dim for dim in given if dim in taken]:
        raise ValueError(f"dims= names the {clash[0]}, and so does a column of {table.name}.")
    return known


def _roles_of_columns(table: Table) -> set[str | None]:
    """List the roles that columns claim. One seed for a whole file numbers no runs."""
    names = table.frame.columns.tolist()
    roles = {role_of(n) for n in names if "seed" not in n or table.frame[n].nunique() > 1}
    return roles - {role for role, columns in table.roles.items() if not columns}


def _ask_about_counters(table: Table, levels: list[Level], options: Options) -> None:
    """Ask about rows such as [evaluations, value], which are no results of two runs."""
    if options.dims or options.objectives > 1 or not _ends_in_matrix(table, levels):
        return
    cells, row, column = (
        table.frame[table.roles["fitness"][0]],
        levels[-2].labels,
        levels[-1].labels,
    )
    if cells.dtype.kind not in "iuf":
        return
    values = cells.to_numpy(float)
    otherwise = "If all are results, name the axes with dims=."
    if counters := _counters(values, column, row):
        clocks = [dict(zip(("generation", "evaluations"), counters, strict=False))]
        clocks = clocks if counters[1:] else [{"evaluations": counters[0]}, *clocks]
        results = [k for k in range(column.max() + 1) if k not in counters]
        ask(
            f"{table.name} holds rows whose column {counters[0]} counts upwards. {otherwise}",
            *(by_position(clock | {"fitness": k}) for k in results for clock in clocks),
        )
    if column.max() > row.max() + 1 and (counters := _counters(values, row, column)):
        ask(
            f"List {counters[0]} of {table.name} counts upwards along the others. Save each under "
            f'a name such as "evaluations" and "fitness", or transpose them. {otherwise}'
        )


def _counters(values: NDArray[Any], member: NDArray[Any], step: NDArray[Any]) -> list[int]:
    """List the members, of a few, that are whole and rise at every step: the smallest first."""
    if not 0 < member.max() < _MOST_MEMBERS or step.max() < 2:
        return []
    totals = {}
    for k in range(member.max() + 1):
        counts, later = values[member == k], step[member == k][1:] > 0
        if (np.diff(counts)[later] > 0).all() and counts.min() >= 0 and not (counts % 1).any():
            totals[k] = counts.sum()
    return sorted(totals, key=totals.__getitem__)[: min(2, member.max())]


def _ask_for_dims(table: Table, levels: list[Level], given: list[str]) -> NoReturn:
    keys = [key_with_gaps(level.labels) for level in levels]
    sizes = [len(key) for key in keys]
    start = next((k for k, level in enumerate(levels) if level.dim is None), 0)
    taken = _roles_of_columns(table)
    choices = [
        dims
        for alike in zip(*map(_usual_dims, _placings(levels, [])), strict=False)
        for dims in alike
        if len(set(dims)) == len(dims) and not taken & set(dims[start:])
        if dims[-1] != "objective" or 1 < sizes[-1] <= _MOST_OBJECTIVES
    ]
    if table.has("fitness") and table.frame[table.roles["fitness"][0]].dtype.kind in "iuf":
        values = table.numbers(table.roles["fitness"][0])
        trends = [_trend_along(table, values, keys, k) for k in range(len(keys))]
        choices.sort(key=lambda d: -trends[d.index("generation")] if "generation" in d else -0.6)

    def offer(dims: list[str]) -> Answer:
        pairs = list(zip(sizes, dims, strict=True))[start:]
        meaning = " of ".join(f"{size} {dim}{'s' if size > 1 else ''}" for size, dim in pairs)
        return answer(f"they are {meaning}", dims=tuple(dims[start:]))

    shape = " x ".join(
        f"{len(key)} ({listing(key.labels, 3)})" if level.origin == "keys" else str(len(key))
        for key, level in zip(keys, levels, strict=True)
    )
    fault = f"dims={tuple(given)} does not fit them." if given else "What are their dimensions?"
    ask(f"The values of {table.name} have the shape {shape}. {fault}", *map(offer, choices))


def _usual_dims(levels: list[Level]) -> list[list[str]]:
    """List the usual names for some levels. Keys label factors, and lists hold the rest."""
    ordered = sum(level.origin == "order" and level.dim is None for level in levels)
    surplus = [f"factor_{k}" for k in range(1, ordered - 3)]
    usual = [surplus + dims.split() for dims in _USUAL_DIMS.get(min(ordered, 4), [""])]
    named = {level.dim for level in levels}
    factors = [dim for dim in ("algorithm", "problem") if dim not in named]
    spare = [f"setting_{k}" for k in range(1, len(levels) + 1)]
    counts = all(level.labels.dtype.kind in "iu" for level in levels if level.dim is None)
    by_keys = [factors + spare, factors[::-1] + spare]
    if counts:
        by_keys = [["run", *spare], *by_keys, spare]
    choices = []
    for for_keys, for_lists in itertools.product(by_keys, usual):
        names = {"keys": iter(for_keys), "order": iter(for_lists)}
        choices.append([level.dim or next(names[level.origin]) for level in levels])
    return [list(dims) for dims in dict.fromkeys(map(tuple, choices))]


def _trend_along(table: Table, values: NDArray[Any], keys: list[Key], k: int) -> float:
    rows = key_with_gaps(table.frame.index.to_numpy())
    others = groups([rows, *keys[:k], *keys[k + 1 :]], len(values))
    return abs(trend(values, others))


def _folded(table: Table, level: Level, members: str) -> tuple[Table, list[str]]:
    """Fold the innermost level back into one column for each member, and name those columns."""
    key = key_with_gaps(level.labels)
    if not table.has("fitness") or (np.bincount(key.codes) != len(table.frame) / len(key)).any():
        raise ValueError(f"The points of {table.name} do not all have {len(key)} {members}.")
    (main,) = table.roles["fitness"]
    values = table.numbers(main)
    columns = {f"fitness_{k}": values[key.codes == k] for k in range(len(key))}
    frame = table.frame[key.codes == 0].drop(columns=main).assign(**columns)
    origins: dict[str, Origin] = {**table.origins, **dict.fromkeys(columns, "cells")}
    return replace(table, frame=frame, origins=origins), list(columns)
