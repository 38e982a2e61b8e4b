"""Unfolding cells that hold lists, arrays or objects into rows, and naming their levels."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.genomes import lists
from evostats.io.tables.keys import Key, groups, key_with_gaps, positions, trend
from evostats.io.tables.limits import MOST_NESTING, require_columns, too_deep
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.table import Origin, Table
from evostats.io.tables.vocabulary import (
    LABELS,
    STATISTICS,
    VAGUE_FITNESS,
    dimension_of,
    is_algorithm,
    is_bookkeeping,
    is_outcome,
    is_problem,
    is_setting,
    letters,
    role_of,
    suggests_fitness,
    without_curve,
    words,
)
from evostats.io.tables.wide import header_labels
from evostats.log.labels import label_array
from evostats.log.names import AXES, RESERVED, listing

# The column in which a file's whole content stands, where that is one array or object.
CONTENT = "value"

_USUAL_DIMS = {
    1: ["generation", "run", "individual", "objective"],
    2: ["run generation", "generation run", "generation individual", "problem run"],
    3: ["run generation individual", "algorithm run generation", "problem run generation"],
    4: ["algorithm problem run generation", "problem algorithm run generation"],
}
_USUAL_DIMS[2] += ["algorithm run", "individual objective"]
_USUAL_DIMS[3] += ["algorithm problem run", "run individual objective"]
_USUAL_DIMS[4] += ["algorithm run generation individual", "run generation individual objective"]
_MOST_OBJECTIVES = 5


@dataclass(frozen=True)
class _Level:
    """One level of nesting: each row's label in it, and the dimension that it plainly is."""

    labels: NDArray[Any]
    origin: Origin
    dim: str | None = None


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def _is_nested(cell: object) -> bool:
    return isinstance(cell, dict) or _is_list(cell)


def _children(cell: Any) -> Sequence[Any]:
    children: Sequence[Any] = list(cell.values()) if isinstance(cell, dict) else cell
    return children if _is_list(children) and len(children) else [np.nan]


def _first(cells: Iterable[Any]) -> Any:
    """Return the first cell that holds anything."""
    filled = (c for c in cells if (len(c) if _is_nested(c) else pd.isna(c) is not True))
    return next(filled, None)


def _role(name: str) -> str | None:
    """Return the role of a list's values, whose name may be a plural or that of a curve."""
    name = name.rpartition(".")[2]
    stem = without_curve(name)
    name = name if stem is None else stem or "fitness"
    for form in (name, words(name).removesuffix("s"), words(name).removesuffix("es")):
        if role := role_of(form) or ("fitness" if letters(form) in VAGUE_FITNESS else None):
            return role
    return "individual" if letters(name) == "population" else None


def _names_results(name: str) -> bool:
    return _role(name) in ("fitness", *STATISTICS) or without_curve(name) is not None


def _has_labels_as_keys(cell: Any, wanted: str | None) -> bool:
    """Tell ``{"DE": [...], "PSO": [...]}`` from a record, whose keys name its fields."""
    if not isinstance(cell, dict) or not cell or wanted in cell:
        return False
    keys = [str(key) for key in cell]
    if all(key.isdigit() for key in keys):
        return True
    if not all(_is_nested(value) or value is None for value in cell.values()):
        return False
    known = [is_algorithm(key) or is_problem(key) or key[-1:].isdigit() for key in keys]
    if all(known) and not any(map(_names_results, keys)):
        return True
    fields = (_role(key) or _names_results(key) or is_outcome(key) for key in keys)
    fields_too = (is_setting(key) and not label for key, label in zip(keys, known, strict=True))
    same_kind = len({isinstance(value, dict) for value in cell.values() if value is not None}) == 1
    return len(keys) > 1 and same_kind and not any(fields) and not any(fields_too)


def _fields(cell: Any, depth: int = 0) -> Iterable[str]:
    """Yield the keys within a cell, looking at the first member of each list."""
    if depth > MOST_NESTING:
        return
    if isinstance(cell, dict):
        for key, value in cell.items():
            yield str(key)
            yield from _fields(value, depth + 1)
    elif _is_list(cell) and len(cell):
        yield from _fields(cell[0], depth + 1)


def _objects(frame: pd.DataFrame, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Return the first cell of each column that holds Python objects."""
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes, strict=True))
    return {
        n: _first(frame[n])
        for n in (dtypes if names is None else names)
        if dtypes[n] == np.dtype(object)
    }


def holds_lists(table: Table, name: str) -> bool:
    """Tell whether a column holds lists of several numbers, also as text."""
    cells = table.frame[name]
    cell = _first(cells.iloc[:200]) if cells.dtype.kind == "O" else None
    if isinstance(cell, str):
        return cell[:1] in "[(" and len(cell.strip("[](), ").replace(",", " ").split()) > 1
    return _is_list(cell)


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
    levels: tuple[_Level, ...] = ()
    # What the records of the latest list are, by that list's name.
    records: _Level | None = None
    count: int = 0
    # Whether the wanted variable was met. It may hold records, which lead further.
    has_arrived: bool = False

    def spread_records(self, bare: bool) -> None:
        """Give each field of a record a column, which is named ``bare`` or after its parent."""
        for _ in range(MOST_NESTING):
            names = [
                name
                for name, cell in _objects(self.frame, self.inner).items()
                if isinstance(cell, dict) and not _has_labels_as_keys(cell, self.wanted)
            ]
            if not names:
                return
            for name in names:
                self._spread(name, "" if bare and len(self.inner) == 1 else f"{name}.")
            bare = False
        raise too_deep(self.table.name)

    def _spread(self, name: str, prefix: str) -> None:
        records = [cell if isinstance(cell, dict) else {} for cell in self.frame[name]]
        columns = _columns(records, prefix, self.table.name)
        outer = self.frame.drop(columns=name)
        outer = outer.rename(columns={n: f"{n}_column" for n in columns if n in outer})
        self.frame = pd.concat([outer, pd.DataFrame(columns, outer.index)], axis=1)
        self.inner = [other for other in self.inner if other != name] + list(columns)
        self.main = None if name == self.main else self.main

    def next_list(self) -> str | None:
        """Choose the column to unfold next, if any."""
        cells = {name: c for name, c in _objects(self.frame, self.inner).items() if _is_nested(c)}
        if self.main is not None:
            return self.main if self.main in cells else None
        if self.wanted is not None and not self.has_arrived:
            return self._leading_to(self.wanted, cells)
        cells = {name: cell for name, cell in cells.items() if _role(name) != "genome"}
        plain = [name for name in self.inner if name not in cells]
        found = [
            name
            for name, cell in cells.items()
            if any(map(_names_results, _fields(cell)))
            or (_names_results(name) and self.are_results(name, plain))
        ]
        if not found and not any(map(self._may_be_result, plain)):
            found = [name for name in cells if not _names_results(name) and not is_setting(name)]
        found.sort(key=lambda name: _role(name) != "fitness")
        if found and not set(found) <= set(self._alongside(found[0], found)):
            self.ask_for_variable(f"{self.table.name} holds several lists.", found)
        return found[0] if found else None

    def _leading_to(self, wanted: str, cells: dict[str, Any]) -> str | None:
        named = [name for name in self.inner if wanted in (name, name.rpartition(".")[2])]
        if named:
            self.has_arrived = True
            return named[0] if named[0] in cells else None
        found = next((name for name, cell in cells.items() if wanted in _fields(cell)), None)
        if found is None and self.options.variable:
            self.ask_for_variable(f"{self.table.name} has no variable {wanted!r}.", list(cells))
        return found

    def ask_for_variable(self, doubt: str, names: list[str]) -> NoReturn:
        """Offer each of some columns as the one to read."""
        ask(
            f"{doubt} Its variables are {listing(self.inner, 30)}.",
            *(answer(f"{name!r} holds the fitness", variable=name) for name in names[:8]),
        )

    def _may_be_result(self, name: str) -> bool:
        if _names_results(name) or role_of(name) in ("genome", "distance"):
            return not _is_nested(_first(self.frame[name])) or role_of(name) == "genome"
        known = role_of(name) or is_setting(name) or is_bookkeeping(name)
        if known or self.frame[name].dtype.kind not in "if":
            return False
        return suggests_fitness(name) or (
            self.frame[name].dtype.kind == "f" and len(self.frame) > 1
        )

    def are_results(self, name: str, plain: list[str]) -> bool:
        """Tell whether a list of numbers is to become rows, rather than stay in its cell."""
        roles = {role_of(column): column for column in self.frame.columns if column != name}
        finals = [other for other in plain if _role(other) == "fitness"]
        if finals:  # a curve may stand in for the result that it leads to, but not for its cost
            if without_curve(name) is None or {"evaluations", "generation"} & set(roles):
                return False
            ends = [_children(cell)[-1] for cell in self.frame[name]]
            return ends == self.frame[finals[0]].tolist()
        cell = _first(self.frame[name])
        if self.options.dims or without_curve(name) is not None or _is_nested(_children(cell)[0]):
            return True
        if _role(name) != "fitness" and {"generation", "individual"} & set(roles):
            return False
        timed = "generation" in roles and not _is_nested(_first(self.frame[roles["generation"]]))
        few = len(cell) <= 3 and timed
        are_objectives = len(cell) in (1, self.options.objectives) or few
        return not are_objectives and not ("individual" in roles and timed)

    def _alongside(self, main: str, names: Iterable[str]) -> list[str]:
        """List the columns whose lists are as long as those of another, in every row."""

        def shape(name: str) -> list[Any]:
            cells = self.frame[name]
            return [[*c] if isinstance(c, dict) else len(_children(c)) for c in cells]

        wanted = shape(main)
        return [name for name in names if name == main or shape(name) == wanted]

    def unfold(self, main: str) -> None:
        """Give each member of a column's lists a row, along with those of the lists beside it."""
        self.number_records(final=False)
        first = _first(self.frame[main])
        is_deep = _is_nested(_first(_children(first)))
        others = [
            name
            for name, cell in _objects(self.frame).items()
            if name != main and _is_nested(cell) and self._may_go_with(name, cell, is_deep)
        ]
        names = self._alongside(main, [main, *others])
        members = {name: [_children(cell) for cell in self.frame[name]] for name in names}
        lengths = np.array([len(children) for children in members[main]])
        level = _Level(
            np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths), "order"
        )
        if isinstance(first, dict):
            keys = [[*map(str, c)] if isinstance(c, dict) and c else [""] for c in self.frame[main]]
            level = _level_of_keys(list(itertools.chain.from_iterable(keys)))
        parents = np.repeat(np.arange(len(lengths)), lengths)
        self.frame = self.frame.drop(columns=names).take(parents)
        self.frame = self.frame.assign(**{name: _joined(members[name]) for name in names})
        self.levels = tuple(replace(one, labels=one.labels[parents]) for one in self.levels)
        self._add(level, main, names, is_deep)
        self.inner, self.main, self.count = names, main, self.count + 1

    def _may_go_with(self, name: str, cell: Any, is_deep: bool) -> bool:
        member = _first(_children(cell))
        if _role(name) == "genome":
            return _is_nested(member) and not is_deep
        if isinstance(member, dict) or name not in self.inner:
            return _role(name) in ("generation", "evaluations") and not is_deep
        return _is_nested(member) == is_deep or _role(name) in (*LABELS, "run")

    def _add(self, level: _Level, main: str, names: list[str], is_deep: bool) -> None:
        """Add a level, with the name that its list or a list beside it gives."""
        beside = {_role(name): name for name in names if name != main}
        own = _role(main) if self.main != main and _role(main) in AXES else None
        member = _first(self.frame[main])
        if without_curve(main) is not None and self.main != main and not _is_list(member):
            own = "generation" if level.origin == "order" else own
        are_records = isinstance(member, dict) and not _has_labels_as_keys(member, self.wanted)
        # pandas' orient="index" puts row numbers where a list would do.
        has_axis = are_records and level.dim is None and any(role_of(k) in AXES for k in member)
        if are_records and (
            level.origin == "order" or (has_axis and level.labels.dtype.kind == "i")
        ):
            self.records = replace(level, dim=own)
            return
        if dim := next((d for d in (*AXES[::-1], *LABELS) if d in beside), None):
            level = _Level(self.frame.pop(beside[dim]).to_numpy(), "keys", dim)
            names.remove(beside[dim])
        elif "evaluations" in beside and not is_deep:
            own = "generation"
        self.levels += (replace(level, dim=level.dim or own),)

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
                self.levels += (_Level(positions(place), "order", dim or self.options.rows),)

    def _is_label(self, name: str) -> bool:
        cells = self.frame[name]
        if _is_nested(_first(cells)):
            return False
        stated = any(name == column for role, column in self.options.columns.items() if role)
        role = role_of(name.rpartition(".")[2])
        is_text = cells.dtype.kind in "Ob" and not is_outcome(name)
        return role in (*LABELS, *AXES) or is_setting(name) or is_text or stated


def _column(cells: list[Any]) -> Any:
    """Return cells as numbers or text where they all are, and else as they are."""
    objects = np.fromiter(cells, object, len(cells))
    kind = pd.api.types.infer_dtype(objects)
    gaps = any(cell is None for cell in cells)
    if kind in ("floating", "mixed-integer-float") or (kind == "integer" and gaps):
        exact = kind != "integer" or all(cell is None or abs(cell) < 2**53 for cell in cells)
        return objects.astype(float) if exact else objects
    if kind in ("integer", "boolean", "string") and not gaps:
        return pd.Series(objects).infer_objects().array
    return objects


def _joined(members: list[Sequence[Any]]) -> Any:
    if all(
        isinstance(one, np.ndarray) and one.ndim == 1 and one.dtype != object for one in members
    ):
        return np.concatenate(members)
    return _column(list(itertools.chain.from_iterable(members)))


def _level_of_keys(keys: list[str]) -> _Level:
    distinct = list(dict.fromkeys(keys))
    dim, labels = dimension_of(distinct), header_labels(distinct)
    if dim in AXES:
        labels = [int(key[len(key.rstrip("0123456789")) :]) for key in distinct]
    codes = pd.Index(distinct).get_indexer(pd.Index(keys))
    return _Level(label_array(labels)[codes], "keys", dim)


def _wanted(options: Options) -> str | None:
    stated = options.columns.get("fitness")
    return options.variable or (stated if isinstance(stated, str) else None)


def frame_of(content: Any, options: Options, name: str, stem: str) -> pd.DataFrame:
    """Return a file's records as rows, or else its whole content in one cell.

    A file's ``stem``, such as "fitness_history", may say that the content is a curve.
    """
    if isinstance(content, np.ndarray) and content.dtype.names:
        return pd.DataFrame(content.ravel())
    records = content if isinstance(content, list) else [content]
    are_records = all(isinstance(record, dict) for record in records)
    if not are_records or (records and _has_labels_as_keys(records[0], _wanted(options))):
        is_curve = without_curve(stem) is not None and not isinstance(content, dict)
        return pd.DataFrame({"history" if is_curve else CONTENT: _column([content])})
    return pd.DataFrame(_columns(records, "", name))


def _columns(records: list[dict[Any, Any]], prefix: str, name: str) -> dict[str, Any]:
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    require_columns(len(keys), name)
    return {f"{prefix}{key}": _column([record.get(key) for record in records]) for key in keys}


def unfolded(table: Table, options: Options) -> Table:
    """Return a table with a row for each value in its lists of results, or as it is without any."""
    wanted = _wanted(options)
    frame = _with_lists_parsed(table, options, wanted)
    if not options.variable and not any(map(_is_nested, _objects(frame).values())):
        return table
    state = _Unfolding(table, options, wanted, frame, frame.columns.tolist())
    state.spread_records(bare=state.inner == [CONTENT])
    names_lists = wanted in state.inner and _is_list(_first(state.frame[wanted]))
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
    named = [name for name in state.inner if options.variable in (name, name.rpartition(".")[2])]
    unchanged = state.inner == table.frame.columns.tolist()
    table = table if unchanged else replace(table, frame=state.frame)
    return table.with_roles({"fitness": named[:1]} if named else {})


def _with_lists_parsed(table: Table, options: Options, wanted: str | None) -> pd.DataFrame:
    """Turn the text of lists into arrays, in the columns that may hold the results."""
    frame, headers = table.frame, table.frame.columns.tolist()
    names = [wanted] if wanted in headers else list(filter(_names_results, headers))
    for name in names:
        if holds_lists(table, name) and isinstance(_first(frame[name]), str):
            values = lists(table, name)
            if values is not None and values.dtype.kind in "iuf":
                frame = frame.assign(**{name: np.fromiter(map(_trimmed, values), object)})
    return frame


def _trimmed(values: NDArray[Any]) -> NDArray[Any]:
    return values[: len(np.trim_zeros(~np.isnan(values), "b"))]


def _as_table(state: _Unfolding) -> Table:
    frame, options = state.frame, state.options
    nested = [name for name, cell in _objects(frame).items() if _is_nested(cell)]
    kept = [n for n in nested if is_setting(n) or (n in state.inner and _role(n))]
    left_out = [name for name in nested if name not in kept]
    frame = frame.drop(columns=left_out)
    inner = [name for name in state.inner if name in frame]
    origins: dict[str, Origin] = {n: "enclosing record" for n in frame.columns if n not in inner}
    roles: dict[str, list[str]] = {}
    if state.main is not None:
        origins[state.main] = "cells"
        claims = [(_role(name), name) for name in inner]
        roles = {r: [n] for r, n in claims if r and [role for role, _ in claims].count(r) == 1}
        if state.wanted or (len(inner) == 1 and _role(state.main) not in STATISTICS):
            roles = {r: names for r, names in roles.items() if names != [state.main]}
            roles["fitness"] = [state.main]
    elif named := [name for name in inner if options.variable in (name, name.rpartition(".")[2])]:
        roles["fitness"] = named[:1]
    table = replace(state.table, frame=frame, roles=roles, origins=origins)
    table = replace(table, is_unfolded=True, has_header=True, left_out=tuple(left_out))
    dims = _names(table, list(state.levels), options)
    for dim, level in zip(dims, state.levels, strict=True):
        if dim != "objective":
            table = table.with_column(dim, level.labels, level.origin)
    return _with_objectives(table, state.levels[-1]) if "objective" in dims else table


def _names(table: Table, levels: list[_Level], options: Options) -> list[str]:
    """Name the levels: the innermost by ``dims=``, and the others by what they plainly are."""
    given = list(options.dims)
    outer = len(levels) - len(given)
    dims = [level.dim for level in levels[:outer]] + given
    repeated = {dim for dim in dims if dims.count(dim) > 1}
    known = [dim for dim in dims if dim is not None and dim not in repeated]
    if outer < 0 or len(known) < len(levels):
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
    return {role_of(n) for n in names if "seed" not in n or table.frame[n].nunique() > 1}


def _ask_for_dims(table: Table, levels: list[_Level], given: list[str]) -> NoReturn:
    keys = [key_with_gaps(level.labels) for level in levels]
    sizes = [len(key) for key in keys]
    start = next((k for k, level in enumerate(levels) if level.dim is None), 0)
    taken = _roles_of_columns(table)
    choices = [
        dims
        for dims in _usual_dims(levels)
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


def _usual_dims(levels: list[_Level]) -> list[list[str]]:
    """List the usual names for some levels. Keys label factors, and lists hold the rest."""
    ordered = sum(level.origin == "order" and level.dim is None for level in levels)
    surplus = [f"factor_{k}" for k in range(1, ordered - 3)]
    usual = [surplus + dims.split() for dims in _USUAL_DIMS.get(min(ordered, 4), [""])]
    named = {level.dim for level in levels}
    factors = [dim for dim in ("algorithm", "problem") if dim not in named]
    spare = [f"setting_{k}" for k in range(1, len(levels) + 1)]
    counts = all(level.labels.dtype.kind in "iu" for level in levels if level.dim is None)
    by_keys = [factors + spare, factors[::-1] + spare, ["run", *spare] if counts else spare]
    choices = []
    for for_keys, for_lists in itertools.product(by_keys, usual):
        names = {"keys": iter(for_keys), "order": iter(for_lists)}
        choices.append([level.dim or next(names[level.origin]) for level in levels])
    return [list(dims) for dims in dict.fromkeys(map(tuple, choices))]


def _trend_along(table: Table, values: NDArray[Any], keys: list[Key], k: int) -> float:
    rows = key_with_gaps(table.frame.index.to_numpy())
    others = groups([rows, *keys[:k], *keys[k + 1 :]], len(values))
    return abs(trend(values, others))


def _with_objectives(table: Table, level: _Level) -> Table:
    """Fold the innermost level back into one column for each objective."""
    key = key_with_gaps(level.labels)
    if not table.has("fitness") or (np.bincount(key.codes) != len(table.frame) / len(key)).any():
        raise ValueError(f"The points of {table.name} do not all have {len(key)} objectives.")
    (main,) = table.roles["fitness"]
    values = table.numbers(main)
    columns = {f"fitness_{k}": values[key.codes == k] for k in range(len(key))}
    frame = table.frame[key.codes == 0].drop(columns=main).assign(**columns)
    origins: dict[str, Origin] = {**table.origins, **dict.fromkeys(columns, "cells")}
    return replace(table, frame=frame, origins=origins).with_roles({"fitness": list(columns)})
