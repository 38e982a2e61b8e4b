"""The experiment behind a table: which columns are factors, and what one row stands for."""

from collections.abc import Hashable
from typing import NoReturn

import numpy as np
import pandas as pd

from evostats.io.tables.keys import (
    Key,
    counted,
    describe,
    first_rows,
    groups,
    is_constant,
    is_contiguous,
    key_of,
    label_key,
    positions,
    ranks,
)
from evostats.io.tables.roles import Roles, has_statistics, unused
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import is_outcome, is_setting
from evostats.log.names import AXES, listing

Keys = dict[str, Key]


def _group(table: Table, keys: Keys, *without: str) -> Key:
    return groups((key for dim, key in keys.items() if dim not in without), len(table.frame))


def hidden_factors(table: Table, roles: Roles, keys: Keys) -> list[str]:
    """Find the columns that were varied on purpose, whose runs must not be pooled."""
    free = unused(table, roles)
    names = [name for name in free if not is_outcome(name)]
    names.sort(key=lambda name: (not is_setting(name), table.frame[name].dtype.kind != "O"))
    has_values = roles.get("fitness") or roles.get("distance") or has_statistics(roles)
    found: list[str] = []
    keys = dict(keys)
    for name in [*roles.get("max_evaluations", ()), *names]:
        cells = table.frame[name]
        budget = name not in free
        if not has_values and [n for n in free if table.is_numeric(n) and n not in found] == [name]:
            continue
        if not all(_may_be_label(cell, name) for cell in cells.iloc[:50]):
            continue
        if len(cells) > 4000 and cells.dtype.kind == "f" and cells.iloc[:2000].nunique() > 1000:
            continue
        key = key_of(cells)
        key = counted(key.codes + 1) if key.codes.min() < 0 else key
        if _is_factor(table, roles, keys, name, key, budget):
            found.append(name)
            keys[f" {name}"] = key
    return found


def _may_be_label(cell: object, name: str) -> bool:
    """Tell a label, such as the tuple (5, 50), from an array of values."""
    if isinstance(cell, list | np.ndarray):  # as Parquet and JSON store a tuple
        return is_setting(name) and all(map(np.isscalar, cell))
    return isinstance(cell, Hashable)


def _is_factor(table: Table, roles: Roles, keys: Keys, name: str, key: Key, budget: bool) -> bool:
    rows, setting = len(key.codes), budget or is_setting(name)
    cell = _group(table, keys, *AXES)
    if is_constant(key.codes, cell):
        return False
    run = _group(table, keys, "generation", "individual")
    level = groups((cell, key), rows)
    kind = table.frame[name].dtype.kind
    if "run" in keys and is_constant(key.codes, run):
        # Every run has its own id, so only the column's name or its balance can tell.
        runs = np.bincount(level.codes[first_rows(run)])
        if setting:
            return budget or runs.mean() >= 2
        return bool(runs.min() == runs.max() >= 3)
    place = _group(table, keys)
    if is_constant(key.codes, place) or (2 * len(key) > rows and not budget):
        return False
    start = np.ones(rows, bool)
    if "generation" in keys:
        generation = keys["generation"].codes
        start = generation == pd.Series(generation).groupby(run.codes).transform("min").to_numpy()
    counts = np.bincount(level.codes[start], minlength=len(level))
    if not counts.all():  # it takes new values as the runs go on
        return False
    balanced = is_constant(counts[level.codes], cell)
    in_population = "generation" in keys and "individual" not in keys and not has_statistics(roles)
    if in_population and not balanced:
        return is_contiguous(groups((run, key), rows)) and len(keys["generation"]) > 1
    if setting or kind in "Ob":
        return True
    if not balanced:
        return False
    steps = np.diff(key_of(table.frame[name]).labels.astype(float))
    counts_up = kind in "iu" and ((steps == 1).all() or (len(key) > 12 and np.ptp(steps) == 0))
    if counts_up and (lacking := [axis for axis in AXES if axis not in keys]):
        choices = " or ".join(f"columns={{{axis!r}: {name!r}}}" for axis in lacking)
        raise ValueError(
            f"Column {name!r} of {table.name} counts something. Say what: {choices}; "
            f"or, for a factor, columns={{{name!r}: {name!r}}}."
        )
    return True


def records(table: Table, roles: Roles, keys: Keys) -> Key | None:
    """Number each run's rows by their evaluations, where those are the table's only clock."""
    if "generation" in keys or not roles.get("evaluations"):
        return None
    run = _group(table, keys, "individual")
    spent = key_of(table.numbers(roles["evaluations"][0]))
    if is_constant(spent.codes, run):
        return None
    if "run" not in keys:
        order = np.argsort(run.codes, kind="stable")
        steps = np.diff(spent.codes[order])[np.diff(run.codes[order]) == 0]
        if (steps >= 0).mean() < 0.8:  # each row is a run, with what it cost
            return None
    return label_key(table, "evaluations", roles["evaluations"]) if spent.codes.min() < 0 else spent


def numbered_rows(table: Table, roles: Roles, keys: Keys, rows: str | None, sense: object) -> Keys:
    """Add the dimension that tells apart rows with the same labels, where that is plain."""
    if rows in keys:
        raise ValueError(f"rows={rows!r} numbers the rows, but {table.name} names each {rows}.")
    place = _group(table, keys)
    if len(place) == len(table.frame):
        return keys
    dim = rows or _meaning(table, roles, keys, place, sense)
    if dim is None:
        refuse_repeats(table, roles, keys)
    if dim == "run" and "generation" in keys and not is_contiguous(place):
        # A run begins wherever the generations start again.
        cell = _group(table, keys, *AXES)
        steps = pd.Series(keys["generation"].codes).groupby(cell.codes).diff()
        starts = counted((steps < 0).astype(int).groupby(cell.codes).cumsum().to_numpy())
        return numbered_rows(table, roles, keys | {"run": starts}, None, sense)
    return keys | {dim: counted(positions(place))}


def _meaning(table: Table, roles: Roles, keys: Keys, place: Key, sense: object) -> str | None:
    if "individual" in keys:
        return None
    sizes, melted = np.bincount(place.codes), roles.get("fitness") == ["(fitness)"]
    values = [name for role in ("fitness", "distance") for name in roles.get(role, ())]
    if "generation" in keys:
        crowded = (sizes > 1).mean() > 0.5 and is_contiguous(place)
        if not crowded or has_statistics(roles) or melted:
            return None
        cells = table.frame[values[0]] if values else None
        doubled = cells is not None and cells.dtype.kind != "O" and len(sizes) > 1
        doubled = doubled and sizes.max() == 2 and is_constant(np.asarray(cells), place)
        return None if doubled else "individual"
    rises = falls = False
    if values and table.frame[values[0]].dtype.kind in "iuf":
        order = np.argsort(place.codes, kind="stable")
        fitness, same = table.numbers(values[0])[order], np.diff(place.codes[order]) == 0
        rises, falls = (fitness[1:] > fitness[:-1])[same], (fitness[1:] < fitness[:-1])[same]
    # Few rows fall in order by chance.
    curve = np.any(rises) != np.any(falls) and np.sum(rises) + np.sum(falls) >= 6
    if "run" in keys:
        improves = curve and sense == ("max" if np.any(rises) else "min")
        logged = has_statistics(roles) or improves or roles.get("nevals")
        if roles.get("run") == ["(run)"]:
            return "generation" if not {"problem", "algorithm"} & set(keys) or curve else None
        return "generation" if logged and np.median(sizes) > 2 and is_contiguous(place) else None
    population = roles.get("nevals") or roles.get("mean_fitness") or roles.get("genome")
    unlabelled = melted and not {"problem", "algorithm"} <= set(keys)
    # Among problems with one row each, a second row is a slip.
    return None if curve or population or unlabelled or (sizes > 1).mean() < 0.5 else "run"


def refuse_repeats(table: Table, roles: Roles, keys: Keys) -> NoReturn:
    """Name two rows that claim the same place, and the arguments that would tell them apart."""
    place = _group(table, keys)
    second = int(np.argmax(pd.Series(place.codes).duplicated()))
    first = int(np.argmax(place.codes == place.codes[second]))
    pair = table.frame.iloc[[first, second]]
    differing = [n for n in pair.columns if str(pair[n].iloc[0]) != str(pair[n].iloc[1])]
    fixes = ["If one repeats the other, delete it."]
    if extras := [name for name in differing if name in unused(table, roles)]:
        name = extras[0]
        fixes.append(
            f"They differ in {listing(extras, 5)}: give such a column its role, as in "
            f"columns={{'run': {name!r}}}, or make it a factor with columns={{{name!r}: {name!r}}}."
        )
    lacking = [axis for axis in AXES if axis not in keys]
    if roles.get("algorithm") == ["(algorithm)"] and "problem" not in keys:
        lacking.insert(1, "problem")
    if lacking:
        choices = " or ".join(f'rows="{axis}"' for axis in lacking)
        fixes.append(f"If they are numbered only by their order, say what they are: {choices}.")
    labels = f"duplicate rows for {describe(keys, first)}" if keys else "rows without any label"
    raise ValueError(
        f"{table.where(first)} and {table.where(second)} are {labels}. {' '.join(fixes)}"
    )


def slots(table: Table, keys: Keys) -> tuple[Keys, Keys]:
    """Renumber runs and individuals whose ids would widen the array. Return the ids as well."""
    keys, ids = dict(keys), {}
    for axis, inner in (("run", AXES), ("individual", ("individual",))):
        if axis in keys and not _first_has_all(keys, axis, inner):
            owner = _group(table, keys, *inner)
            if np.bincount(owner.codes).max() >= len(keys[axis]) and axis == "individual":
                continue
            slot = ranks(keys[axis], owner)
            if len(slot) < len(keys[axis]):
                ids[f"{axis}_id"], keys[axis] = keys[axis], slot
    return keys, ids


def _first_has_all(keys: Keys, axis: str, inner: tuple[str, ...]) -> bool:
    """Tell cheaply whether the first row's population or cell has every label of an axis."""
    rows = slice(4 * len(keys[axis])) if axis == "individual" else slice(None, None, 61)
    own = np.ones(len(keys[axis].codes[rows]), bool)
    for key in (key for dim, key in keys.items() if dim not in inner):
        own &= key.codes[rows] == key.codes[0]
    return len(np.unique(keys[axis].codes[rows][own])) == len(keys[axis])
