"""Unfolding cells that hold lists, arrays or objects into rows."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.containers import (
    CONTENT,
    columns_of,
    fields_within,
    first_filled,
    has_labels_as_keys,
    holds_lists,
    is_list,
    is_nested,
    members_of,
    names_results,
    object_cells,
    role_of_list,
    typed_column,
    wanted_variable,
)
from evostats.io.tables.genomes import lists
from evostats.io.tables.keys import groups, key_with_gaps, positions
from evostats.io.tables.levels import Level, level_of_keys, with_levels
from evostats.io.tables.limits import MOST_NESTING, too_deep
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Origin, Table
from evostats.io.tables.vocabulary import (
    LABELS,
    STATISTICS,
    dimension_of,
    is_bookkeeping,
    is_outcome,
    is_setting,
    role_of,
    suggests_fitness,
    without_curve,
)
from evostats.log.labels import label_array
from evostats.log.names import AXES, listing

_BESIDE_RESULTS = (*LABELS, "run", "generation", "evaluations")


@dataclass
class _Unfolding:
    """A table in the course of being unfolded, one level at a time."""

    table: Table
    options: Options
    wanted: str | None
    frame: pd.DataFrame
    # The columns that came out of the latest list, and the one among them that leads on.
    inner: list[str]
    main: str | None = None
    levels: tuple[Level, ...] = ()
    # What the records of the latest list are, by that list's name.
    records: Level | None = None
    count: int = 0
    # The lists that may hold results, of which none may be left out unasked.
    candidates: list[str] = field(default_factory=list)
    # Whether the wanted variable was met. It may hold records, which lead further.
    has_arrived: bool = False
    # Whether the generations beside the results only say where each run ended.
    has_final_generations: bool = False

    def spread_records(self, bare: bool) -> None:
        """Give each field of a record a column, which is named ``bare`` or after its parent."""
        for _ in range(MOST_NESTING):
            names = [
                name
                for name, cell in object_cells(self.frame, self.inner).items()
                if isinstance(cell, dict) and not has_labels_as_keys(cell, self.wanted)
            ]
            if not names:
                return
            for name in names:
                self._spread(name, "" if bare and len(self.inner) == 1 else f"{name}.")
            bare = False
        raise too_deep(self.table.name)

    def _spread(self, name: str, prefix: str) -> None:
        records = [cell if isinstance(cell, dict) else {} for cell in self.frame[name]]
        columns = columns_of(records, prefix, self.table.name)
        outer = self.frame.drop(columns=name)
        outer = outer.rename(columns={n: f"{n}_column" for n in columns if n in outer})
        self.frame = pd.concat([outer, pd.DataFrame(columns, outer.index)], axis=1)
        self.inner = [other for other in self.inner if other != name] + list(columns)
        self.main = None if name == self.main else self.main

    def next_list(self) -> str | None:
        """Choose the column to unfold next, if any."""
        cells = _nested_cells(self.frame, self.inner)
        if self.main is not None:
            return self.main if self.main in cells else None
        if self.wanted is not None and not self.has_arrived:
            return self._leading_to(self.wanted, cells)
        cells = {name: cell for name, cell in cells.items() if role_of_list(name) != "genome"}
        plain = [name for name in self.inner if name not in cells]
        found = [
            name
            for name, cell in cells.items()
            if any(map(names_results, fields_within(cell)))
            or (names_results(name) and self.are_results(name, plain))
            or self._is_averaged(name, plain)
        ]
        if not found and not any(map(self._may_be_result, plain)):
            found = [name for name in cells if not names_results(name) and not is_setting(name)]
            found = [name for name in found if role_of_list(name) not in _BESIDE_RESULTS] or found
        found.sort(key=lambda name: role_of_list(name) != "fitness")
        depths = {_depth(cells[name]) for name in found if not _lists_labels(name, cells[name])}
        if found and (len(depths) > 1 or set(found) - set(self._alongside(found[0], found))):
            self.ask_for_variable(f"{self.table.name} holds several lists.", found)
        self.candidates += found
        return found[0] if found else None

    def _is_averaged(self, name: str, plain: list[str]) -> bool:
        """Tell whether a list holds the values whose mean stands beside it."""
        means = [other for other in plain if role_of(other.rpartition(".")[2]) == "mean_fitness"]
        if not means or role_of_list(name) or {*AXES[1:]} & {*map(role_of, plain)}:
            return False
        values, mean = members_of(self.frame[name].iloc[0]), self.frame[means[0]].iloc[0]
        are_numbers = all(isinstance(value, Real) for value in (*values, mean))
        return are_numbers and bool(np.isclose(np.mean(values), mean, rtol=1e-3))

    def _leading_to(self, wanted: str, cells: dict[str, Any]) -> str | None:
        if named := _named(self.inner, wanted):
            self.has_arrived = True
            return named[0] if named[0] in cells else None
        found = next((name for name, cell in cells.items() if wanted in fields_within(cell)), None)
        if found is None and self.options.variable:
            self.ask_for_variable(f"{self.table.name} has no variable {wanted!r}.", list(cells))
        return found

    def ask_for_variable(self, doubt: str, names: list[str]) -> NoReturn:
        """Offer each of some columns as the one to read, unless each is one group's results."""
        if len(names) > 1 and (dim := dimension_of(names)) in LABELS:
            ask(
                f"{doubt} {listing(names)} differ in shape. Save them without the other entries, "
                f"or read each {dim} with variable= and join the logs with evostats.combine."
            )
        ask(
            f"{doubt} Its variables are {listing(self.frame.columns, 30)}.",
            *(answer(f"{name!r} holds the fitness", variable=name) for name in names[:8]),
        )

    def _may_be_result(self, name: str) -> bool:
        if names_results(name) or role_of(name) in ("genome", "distance"):
            return not is_nested(first_filled(self.frame[name])) or role_of(name) == "genome"
        known = role_of(name) or is_setting(name) or is_bookkeeping(name)
        if known or self.frame[name].dtype.kind not in "if":
            return False
        return suggests_fitness(name) or (
            self.frame[name].dtype.kind == "f" and len(self.frame) > 1
        )

    def are_results(self, name: str, plain: list[str]) -> bool:
        """Tell whether a list of numbers is to become rows, rather than stay in its cell."""
        roles = {role_of(column): column for column in self.frame.columns if column != name}
        finals = [other for other in plain if role_of_list(other) == "fitness"]
        if finals:  # a curve may stand in for the result that it leads to, but not for its cost
            if without_curve(name) is None or {"evaluations", "generation"} & set(roles):
                return False
            ends = [members_of(cell)[-1] for cell in self.frame[name]]
            return ends == self.frame[finals[0]].tolist()
        cell = first_filled(self.frame[name])
        if self.options.dims or without_curve(name) is not None or is_nested(members_of(cell)[0]):
            return True
        if role_of_list(name) != "fitness" and {"generation", "individual"} & set(roles):
            return False
        timed = "generation" in roles and not is_nested(
            first_filled(self.frame[roles["generation"]])
        )
        few = len(cell) <= 3 and timed
        are_objectives = len(cell) in (1, self.options.objectives) or few
        return not are_objectives and not ("individual" in roles and timed)

    def _alongside(self, main: str, names: Iterable[str]) -> list[str]:
        """List the columns whose lists are as long as those of another, in every row."""

        def shape(name: str) -> list[Any]:
            cells = self.frame[name]
            return [[*c] if isinstance(c, dict) else len(members_of(c)) for c in cells]

        wanted = shape(main)
        return [name for name in names if name == main or shape(name) == wanted]

    def unfold(self, main: str) -> None:
        """Give each member of a column's lists a row, along with those of the lists beside it."""
        self.number_records(final=False)
        first = first_filled(self.frame[main])
        is_deep = is_nested(first_filled(members_of(first)))
        cells = _nested_cells(self.frame)
        others = [n for n in cells if n != main and self._may_go_with(n, cells[n], is_deep)]
        if not self._has_label_columns(main, others):
            others = [n for n in others if not _may_label_inner_axis(n, cells[n], first)]
        names = self._alongside(main, [main, *others])
        members = {name: [members_of(cell) for cell in self.frame[name]] for name in names}
        lengths = np.array([len(children) for children in members[main]])
        level = Level(
            np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths), "order"
        )
        if isinstance(first, dict):
            keys = [[*map(str, c)] if isinstance(c, dict) and c else [""] for c in self.frame[main]]
            level = level_of_keys(list(itertools.chain.from_iterable(keys)))
        parents = np.repeat(np.arange(len(lengths)), lengths)
        self.frame = self.frame.drop(columns=names).take(parents)
        self.frame = self.frame.assign(**{name: _joined(members[name]) for name in names})
        self.levels = tuple(replace(one, labels=one.labels[parents]) for one in self.levels)
        self._add(level, main, names)
        self.inner, self.main, self.count = names, main, self.count + 1

    def _has_label_columns(self, main: str, others: list[str]) -> bool:
        """Tell whether lists such as ``algorithm`` and ``seed`` are the columns of one table."""
        names = [n for n in self._alongside(main, others) if role_of_list(n) in (*LABELS, "run")]
        cells = object_cells(self.frame, names)
        repeats = not all(_lists_labels(name, cell) for name, cell in cells.items())
        return repeats or sum(bool(role_of(name)) for name in names) > 1

    def _may_go_with(self, name: str, cell: Any, is_deep: bool) -> bool:
        member = first_filled(members_of(cell))
        if role_of_list(name) == "genome":
            return is_nested(member) and not is_deep
        if isinstance(member, dict) or name not in self.inner:
            is_count = role_of_list(name) in ("generation", "evaluations") and not is_deep
            # Counts that all runs share must rise. Others are each run's total.
            counts = pd.Index(members_of(cell) if is_count and not is_nested(member) else [])
            return is_count and counts.is_monotonic_increasing and counts.is_unique
        return is_nested(member) == is_deep or role_of_list(name) in (*LABELS, "run")

    def _add(self, level: Level, main: str, names: list[str]) -> None:
        """Add a level, with the name that its list or a list beside it gives."""
        beside = {role_of_list(name): name for name in names if name != main}
        own = role_of_list(main) if self.main != main and role_of_list(main) in AXES else None
        member = first_filled(self.frame[main])
        if without_curve(main) is not None and self.main != main and not is_list(member):
            own = "generation" if level.origin == "order" else own
        are_records = isinstance(member, dict) and not has_labels_as_keys(member, self.wanted)
        # pandas' orient="index" puts row numbers where a list would do.
        has_axis = are_records and level.dim is None and any(role_of(k) in AXES for k in member)
        if are_records and (
            level.origin == "order" or (has_axis and level.labels.dtype.kind == "i")
        ):
            self.records = replace(level, dim=own)
            return
        if own != "generation" and not self._counts_generations(beside.get("generation")):
            self.has_final_generations |= beside.pop("generation", None) is not None
        if dim := next((d for d in (*AXES[::-1], *LABELS) if d in beside), None):
            level = Level(self.frame.pop(beside[dim]).to_numpy(), "keys", dim)
            names.remove(beside[dim])
        self.levels += (replace(level, dim=level.dim or own),)

    def _counts_generations(self, name: str | None) -> bool:
        """Tell a list such as 0, 5, 10 from one that may hold each run's total."""
        if name is None or "generation" in self.options.dims:
            return name is not None
        counts = self.frame[name].to_numpy()
        if counts.dtype.kind not in "iuf":
            return True
        return bool(counts.min() <= 1 and len(np.unique(np.diff(np.unique(counts)))) <= 1)

    def number_records(self, final: bool) -> None:
        """Add a level for a list's records, unless their own fields tell them apart."""
        records, self.records = self.records, None
        dim = records.dim if records else None
        has_field = dim is not None and any(role_of(name) == dim for name in self.inner)
        if records and dim in AXES[1:] and not has_field:
            self.levels += (records,)
        elif not final or (dim and not has_field):
            labels = [self.frame[name] for name in self.frame.columns if self._is_label(name)]
            files = self.table.provenance.files(self.frame.index.to_numpy())
            columns = [files, *labels, *(level.labels for level in self.levels)]
            place = groups(map(key_with_gaps, columns), len(self.frame))
            if len(place) < len(self.frame):
                self.levels += (Level(positions(place), "order", dim or self.options.rows),)

    def _is_label(self, name: str) -> bool:
        cells = self.frame[name]
        if is_nested(first_filled(cells)):
            return False
        stated = any(name == column for role, column in self.options.columns.items() if role)
        role = role_of(name.rpartition(".")[2])
        is_text = cells.dtype.kind in "Ob" and not is_outcome(name)
        return role in (*LABELS, *AXES) or is_setting(name) or is_text or stated


def _nested_cells(frame: pd.DataFrame, names: list[str] | None = None) -> dict[str, Any]:
    return {name: cell for name, cell in object_cells(frame, names).items() if is_nested(cell)}


def _named(columns: list[str], wanted: str | None) -> list[str]:
    return [name for name in columns if wanted in (name, name.rpartition(".")[2])]


def _depth(cell: Any) -> int:
    """Count the lists around a cell's first value."""
    depth = 0
    while is_list(cell) and depth <= MOST_NESTING:
        cell, depth = first_filled(members_of(cell)), depth + 1
    return depth


def _lists_labels(name: str, cell: Any) -> bool:
    """Tell whether a cell lists distinct algorithms, problems or seeds."""
    if role_of_list(name) not in (*LABELS, "run") or not is_list(cell):
        return False
    return not any(map(is_nested, cell)) and len(set(cell)) == len(cell)


def _may_label_inner_axis(name: str, cell: Any, array: Any) -> bool:
    """Tell whether a list of labels is as long as an array's second axis, or a later one."""
    for _ in range(MOST_NESTING if _lists_labels(name, cell) else 0):
        if not is_list(array) or not is_list(array := members_of(array)[0]):
            break
        if len(array) == len(cell):
            return True
    return False


def _with_listed_labels(level: Level, columns: pd.DataFrame) -> Level:
    """Add the labels that each list would give a level, if it has one for each position."""
    listed = {}
    for name, cells in columns.items() if level.origin == "order" else ():
        owner, _ = pd.factorize(np.fromiter(map(id, cells), np.int64))
        own = [members_of(cell) for cell in cells.iloc[np.unique(owner, return_index=True)[1]]]
        lengths = np.array([len(labels) for labels in own])
        if (pd.Series(level.labels).groupby(owner).nunique() == lengths).all():
            labels = label_array(itertools.chain.from_iterable(own))
            listed[str(name)] = labels[(lengths.cumsum() - lengths)[owner] + level.labels]
    return replace(level, listed=listed)


def _joined(members: list[Sequence[Any]]) -> Any:
    if all(
        isinstance(one, np.ndarray) and one.ndim == 1 and one.dtype != object for one in members
    ):
        return np.concatenate(members)
    return typed_column(list(itertools.chain.from_iterable(members)))


def unfolded(table: Table, options: Options) -> Table:
    """Return a table with a row for each value in its lists of results, or as it is without any."""
    wanted = wanted_variable(options)
    frame = _with_lists_parsed(table, wanted)
    if not options.variable and not _nested_cells(frame):
        return table
    state = _Unfolding(table, options, wanted, frame, frame.columns.tolist())
    state.spread_records(bare=state.inner == [CONTENT])
    names_lists = wanted in state.inner and is_list(first_filled(state.frame[wanted]))
    if wanted and names_lists and not options.variable and not state.are_results(wanted, []):
        return table
    while (main := state.next_list()) is not None:
        if state.count >= MOST_NESTING:
            raise too_deep(table.name)
        state.unfold(main)
        state.spread_records(bare=True)
    if state.count:
        state.number_records(final=True)
        return _as_table(state)
    named = _named(state.inner, options.variable)
    unchanged = state.inner == table.frame.columns.tolist()
    table = table if unchanged else replace(table, frame=state.frame)
    return table.with_roles({"fitness": named[:1]} if named else {})


def _with_lists_parsed(table: Table, wanted: str | None) -> pd.DataFrame:
    """Turn the text of lists into arrays, in the columns that may hold the results."""
    frame, headers = table.frame, table.frame.columns.tolist()
    names = [wanted] if wanted in headers else list(filter(names_results, headers))
    if wanted in headers and holds_lists(table, wanted):
        # Lists as long as the results go with them, and label nothing.
        others = (n for n in headers if not is_setting(n) and not role_of(n) and n != wanted)
        names += [n for n in others if holds_lists(table, n) and _as_long(frame[n], frame[wanted])]
    for name in names:
        if holds_lists(table, name) and isinstance(first_filled(frame[name]), str):
            values = lists(table, name)
            if values is not None and values.dtype.kind in "iuf":
                frame = frame.assign(**{name: np.fromiter(map(_trimmed, values), object)})
    return frame


def _as_long(cells: pd.Series, others: pd.Series) -> bool:
    """Tell whether two columns of text list equally many values in each row."""
    if not all(isinstance(first_filled(texts), str) for texts in (cells, others)):
        return False
    first, second = (texts.astype(str).str.count(r"[^\s,;\[\]()]+") for texts in (cells, others))
    return first.equals(second)


def _trimmed(values: NDArray[Any]) -> NDArray[Any]:
    return values[: len(np.trim_zeros(~np.isnan(values), "b"))]


def _as_table(state: _Unfolding) -> Table:
    frame, options = state.frame, state.options
    nested = _nested_cells(frame)
    kept = [n for n in nested if is_setting(n) or (n in state.inner and role_of_list(n))]
    left_out = [name for name in nested if name not in kept]
    if set(left_out) & set(state.candidates) and state.main:
        lists = [name for name in dict.fromkeys(state.candidates) if name in frame]
        state.ask_for_variable(f"{state.table.name} holds several lists.", lists)
    labels = frame[[name for name in left_out if _lists_labels(name, first_filled(frame[name]))]]
    levels = [_with_listed_labels(level, labels) for level in state.levels]
    frame = frame.drop(columns=left_out)
    inner = [name for name in state.inner if name in frame]
    origins: dict[str, Origin] = {n: "enclosing record" for n in frame.columns if n not in inner}
    roles: dict[str, list[str]] = {}
    if state.main is not None:
        origins[state.main] = "cells"
        claims = [(role_of_list(name), name) for name in inner]
        roles = {r: [n] for r, n in claims if r and [role for role, _ in claims].count(r) == 1}
        if state.wanted or (len(inner) == 1 and role_of_list(state.main) not in STATISTICS):
            roles = {r: names for r, names in roles.items() if names != [state.main]}
            roles["fitness"] = [state.main]
    elif named := _named(inner, options.variable):
        roles["fitness"] = named[:1]
    if state.has_final_generations:
        roles["generation"] = []
    table = replace(state.table, frame=frame, roles=roles, origins=origins)
    table = replace(table, is_unfolded=True, has_header=True, left_out=tuple(left_out))
    return with_levels(table, levels, options)
