"""Tables of births: a row for each individual, with its id and its parents."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.keys import Key, Keys, counted, groups, key_of, key_with_gaps, positions
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import is_setting, letters
from evostats.log.births import as_parents
from evostats.log.lineage import NO_PARENT
from evostats.log.names import AXES, listing
from evostats.memory import require_bytes

# Each role's usual names, the likeliest first.
_IDS = "individualid id uid uuid childid offspringid programid indid individual child offspring"
_PARENTS = re.compile(
    r"(parent|ancestor)s?(u?u?ids?|list)?|parent(id)?(\d+|a|b)(id)?|(mo|fa)ther(id)?"
)
_USUAL = {
    "generation": "origintime birthtime birthgeneration born birth iterationfound",
    "death": "destructiontime deathtime deathgeneration died death",
    "birth_operator": "operator op operation variation patchtype mutationtype",
}
# What ``columns=`` calls these roles.
_STATED = {"individual_id": "birth_id", "parent_id": "parent_id", "destruction_time": "death"}
_NOBODY = {"", "none", "null", "nan", "na", "n/a", "-", "-1", "-1.0"}
_SEPARATORS = re.compile(r"""[\s,;|'"\[\]()]+""")


def with_births(table: Table, options: Options) -> tuple[Table, Mapping[str, Any]]:
    """Find a table's ids and parents. Also returns the rest of ``columns=``."""
    columns = dict(options.columns)
    if {"id", "parents"} <= set(columns):
        columns |= {"individual_id": columns.pop("id"), "parent_id": columns.pop("parents")}
    stated = {role: _columns(table, columns.pop(k)) for k, role in _STATED.items() if k in columns}
    taken = [name for name in columns.values() if isinstance(name, str)]
    free = [name for name in table.unused() if name not in taken]
    ids = stated.get("birth_id", _first_named(free, _IDS))
    parents = stated.get("parent_id", [name for name in free if _PARENTS.fullmatch(letters(name))])
    if stated.get("parent_id") and not ids:
        raise ValueError(f'Name the ids of {table.name} too: columns={{"individual_id": ...}}.')
    if not ids or not parents:
        return table, columns if "parent_id" in stated else options.columns
    # The ALife standard's tools write both, and the list is the whole.
    parents = [name for name in parents if letters(name) == "ancestorlist"] or parents
    own, rows = _ids_and_parents(table, ids[0], parents)
    if "parent_id" not in stated and not _are_parents(own, rows):
        return table, options.columns
    names = parents + [f"{parents[0]} {k + 1}" for k in range(len(parents), rows.shape[1])]
    parsed = {ids[0]: own, **dict(zip(names, rows.T, strict=True))}
    roles = {"birth_id": ids[:1], "parent_id": names}
    for role, usual in _USUAL.items():
        given = {"birth_operator": "operator"}.get(role, role)
        if role in stated or (role == "birth_operator" and given in columns):
            roles[role] = stated[role] if role in stated else _columns(table, columns.pop(given))
        elif given not in columns and (found := _first_named(free, usual)):
            roles[role] = found
    return replace(table, frame=table.frame.assign(**parsed)).with_roles(roles), columns


def _columns(table: Table, given: Any) -> list[str]:
    names = [] if given is None else [given] if isinstance(given, str) else list(given)
    if missing := [name for name in names if name not in table.frame]:
        raise ValueError(
            f"{table.name} has no column {missing[0]!r}. Its columns are "
            f"{listing(table.frame.columns, 30)}."
        )
    return names


def _first_named(names: list[str], usual: str) -> list[str]:
    return [name for one in usual.split() for name in names if letters(name) == one][:1]


def _ids_and_parents(table: Table, id_column: str, columns: list[str]) -> tuple[Any, NDArray[Any]]:
    """Return the ids, and a row of parents for each: all as numbers, or else all as text."""
    codes, distinct = _factorised(table.frame[id_column])
    own: Any = distinct
    if distinct.dtype.kind != "f":
        own = np.array([_spelled(cell) for cell in distinct.tolist()], str)
    blocks = [_parents_in(table.frame[name]) for name in columns]
    try:
        own, blocks = _as_numbers(own), list(map(_as_numbers, blocks))
    except ValueError:
        own, blocks = _as_text(own), list(map(_as_text, blocks))
    return own[codes], np.hstack(blocks)


def _factorised(cells: pd.Series) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return numbers as they are, and other cells as places among the distinct ones."""
    if cells.dtype.kind in "iuf" and not cells.abs().max() > 2**53:
        return np.arange(len(cells)), cells.to_numpy(float, na_value=np.nan)
    if cells.dtype == object:
        cells = cells.map(lambda x: " ".join(map(_spelled, x)) if _is_list(x) else x)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, np.asarray(distinct, object)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def _spelled(cell: Any) -> str:
    text = f"{cell:.17g}" if isinstance(cell, float) else str(cell).strip()
    return "" if pd.isna(cell) or text.casefold() in _NOBODY else text


def _parents_in(cells: pd.Series) -> NDArray[Any]:
    codes, distinct = _factorised(cells)
    if distinct.dtype.kind == "f":
        return distinct[:, None]
    texts = (_SEPARATORS.split(_spelled(cell)) for cell in distinct.tolist())
    lists = [[one for one in own if one.casefold() not in _NOBODY] for own in texts]
    return as_parents(lists, len(lists)).take(codes, axis=0)


def _as_numbers(ids: NDArray[Any]) -> NDArray[np.float64]:
    numbers = (np.where(ids == "", "nan", ids) if ids.dtype.kind == "U" else ids).astype(float)
    known: NDArray[np.float64] = np.nan_to_num(numbers, nan=NO_PARENT)
    if (known % 1).any() or known.max() > 2**53:
        raise ValueError("These ids are no numbers.")
    return known


def _as_text(ids: NDArray[Any]) -> NDArray[np.str_]:
    if ids.dtype.kind == "U":
        return ids
    return np.reshape([_spelled(one) for one in ids.astype(float).ravel().tolist()], ids.shape)


def _is_somebody(ids: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(ids != "" if ids.dtype.kind in "UO" else ids >= 0)


def _are_parents(ids: NDArray[Any], parents: NDArray[Any]) -> bool:
    """Tell parents from a setting such as the number of parents, which every row has."""
    named = _is_somebody(parents)
    has_founders = not named.any(axis=1).all() or (parents[:, 0] == ids)[:1].all()
    known = pd.Index(parents[named]).isin(ids)
    varied = len(pd.unique(parents[named])) > 20 or ids.dtype.kind == "U" or parents.shape[1] > 1
    return bool(known.any() and (has_founders or varied))


def values_of(table: Table, role: str) -> NDArray[Any]:
    """Return the ids, or the rows of parents."""
    ids, parents = (table.frame[table.roles[own]].to_numpy() for own in ("birth_id", "parent_id"))
    nobody: Any = NO_PARENT
    if ids.dtype == object:
        ids, parents, nobody = ids.astype(str), parents.astype(str), ""
    if role == "birth_id":
        return ids[:, 0]
    # So the tools around the ALife standard mark a root in "ancestor_id".
    is_root = (parents == ids)[:, 0] & (letters(table.roles["parent_id"][0]) == "ancestorid")
    return np.where(is_root[:, None], nobody, parents)


def with_settings(table: Table, options: Options) -> Table:
    """Make factors of the columns that change only where a new run begins with its founders."""
    is_bred = np.asarray(_is_somebody(values_of(table, "parent_id")).any(axis=1))
    for name in (*table.unused(), *table.roles.get("birth_operator", ())):
        if name in options.columns or name in options.columns.values():
            continue
        codes = key_with_gaps(table.frame[name]).codes
        changes = np.flatnonzero(np.diff(codes)) + 1
        blocks = np.append(0, changes)
        if not len(changes) or is_bred[changes].any() or not np.add.reduceat(is_bred, blocks).all():
            continue
        if is_setting(name):
            others = {role: own for role, own in table.roles.items() if own != [name]}
            table = replace(table, roles=others | {name: [name]})
        elif not table.has("run"):
            ask(
                f"Column {name!r} of {table.name} changes only where a new pedigree begins.",
                answer("it names the run", columns={"run": name}),
                answer("it is a factor", columns={name: name}),
                answer("it is neither", columns={name: None}),
            )
    return table


def placed(table: Table, keys: Keys) -> tuple[Table, dict[str, Key]]:
    """Give each birth its generation and its place in it. Without a time, each is a generation."""
    rows, keys = len(table.frame), dict(keys)
    ids = values_of(table, "birth_id")
    if not _is_somebody(ids).all():
        table.refuse(_is_somebody(ids).argmin(), table.roles["birth_id"][0], "is no id.")
    runs = groups((key for dim, key in keys.items() if dim not in AXES[1:]), rows)
    if "generation" not in keys or table.has("death"):
        again = pd.Series(groups((runs, key_of(ids)), rows).codes).duplicated().to_numpy()
        if again.any():
            why = 'is born twice. If these are several runs, name them: columns={"run": ...}.'
            table.refuse(again.argmax(), table.roles["birth_id"][0], why)
    if "generation" not in keys:
        return table, keys | {"generation": counted(positions(runs))}
    if table.has("death"):
        table, keys = _while_alive(table, keys, runs)
    place = groups(keys.values(), len(table.frame))
    if len(place) < len(table.frame) and "individual" not in keys:
        keys["individual"] = counted(positions(place))
    return table, keys


def _while_alive(table: Table, keys: Keys, runs: Key) -> tuple[Table, dict[str, Key]]:
    """Repeat each row at every time of its run, from its birth until before its death."""
    born = keys["generation"].labels[keys["generation"].codes].astype(float)
    died = table.numbers(table.roles["death"][0]).astype(float)
    died = np.where(died >= 0, died, np.inf)  # the living have no time, or -1
    if (died < born).any():
        table.refuse((died < born).argmax(), table.roles["death"][0], "is before the birth.")
    times = np.unique(np.concatenate([born, died[np.isfinite(died)]]))
    # A moment is a run and a time in one number, so that each run has times of its own.
    first, end = (runs.codes * (len(times) + 1.0) + times.searchsorted(x) for x in (born, died))
    moments = np.unique(np.concatenate([first, end[np.isfinite(died)]]))
    starts = moments.searchsorted(first)
    lengths = np.maximum(moments.searchsorted(end) - starts, 1)
    require_bytes(
        int(lengths.sum()) * 16 * (4 + table.frame.shape[1]),
        f"The populations of {table.name} at each of its {len(times):,} times",
        'Read the births alone, with columns={"destruction_time": None}.',
    )
    rows = np.repeat(np.arange(len(born)), lengths)
    ages = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    labels = times[(moments[starts[rows] + ages] % (len(times) + 1)).astype(int)]
    keys = {dim: Key(key.codes[rows], key.labels) for dim, key in keys.items()}
    keys["generation"] = key_of(labels if (times % 1).any() else labels.astype(int))
    keys.pop("individual", None)
    return replace(table, frame=table.frame.iloc[rows]), keys
