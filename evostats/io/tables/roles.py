"""Which column is what."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    GENE,
    INDEX,
    OBJECTIVE,
    ROLES,
    STATISTICS,
    VAGUE_FITNESS,
    letters,
    role_of,
    words,
)
from evostats.log.names import RESERVED, listing
from evostats.log.sense import Sense

# The log's name for each role, and the columns that play it.
Roles: TypeAlias = dict[str, list[str]]

LABELS = ("algorithm", "problem", "experiment", "metric")


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with text headers, and with any labels in its index as columns."""
    names = [
        "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    frame = frame.set_axis([name.strip() for name in names], axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"Several columns are named {listing(repeated)}. Rename them.")
    for level, name in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if str(name) not in frame and (name is not None or labels.dtype.kind not in "iu"):
            frame.insert(0, f"Unnamed: {level}" if name is None else str(name), labels)
    return frame.reset_index(drop=True)


def unused(table: Table, roles: Roles) -> list[str]:
    """List the columns without a role."""
    used = {name for names in roles.values() for name in names}
    return [name for name in table.frame.columns if name not in used]


def row_numbers(table: Table, roles: Roles) -> list[str]:
    """List the unnamed columns that only count rows, as pandas and R write them."""
    names = [name for name in unused(table, roles) if INDEX.fullmatch(words(name))]
    counts = {name: table.frame[name].to_numpy() for name in names}
    return [
        name
        for name, values in counts.items()
        if values.dtype.kind in "iu" and ((np.diff(values, prepend=0) == 1) | (values <= 1)).all()
    ]


def stated_roles(table: Table, columns: Mapping[str, Any] | None) -> Roles:
    """Check ``columns=``, and resolve its positions and spellings to headers."""
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError('columns must map names to columns, as in columns={"fitness": "Score"}.')
    headers = list(table.frame.columns)
    roles: Roles = {}
    for role, given in (columns or {}).items():
        role = {"method": "algorithm", "budget": "max_evaluations"}.get(role, role)
        if role in (*RESERVED, "alive"):
            raise ValueError(f"{role!r} is a reserved name. Choose another in columns=.")
        many = np.iterable(given) and not isinstance(given, str)
        roles[role] = []
        for name in given if many else [] if given is None else [given]:
            found = [header for header in headers if header == str(name)]
            if isinstance(name, int | np.integer):
                found = found or headers[name : name + 1 or None]
            found = found or [header for header in headers if words(header) == words(str(name))]
            if len(found) != 1:
                swapped = role in headers and name in ROLES
                fix = f" Write it as columns={{{name!r}: {role!r}}}." if swapped else ""
                raise ValueError(
                    f"{table.name} has no column {name!r} for {role!r}. "
                    f"Its columns are {listing(headers, 30)}.{fix}"
                )
            roles[role] += found
    return roles


def usual_roles(table: Table, stated: Roles, sense: Sense | None) -> Roles:
    """Add the roles that columns have by their names."""
    roles = dict(stated)
    free = unused(table, roles)
    if isinstance(sense, Mapping):
        roles |= {name: [name] for name in free if name in sense and name not in ROLES}
        free = unused(table, roles)
    for role, names in ROLES.items():
        found = sorted(
            (name for name in free if role_of(name) == role),
            key=lambda name: (name != role, names.index(letters(name))),
        )
        if role == "individual" and found and _holds_genomes(table.frame[found[0]]):
            role = "genome"
        if role == "genome" and found and letters(found[0]) in ("x", "position"):
            found = found if _holds_genomes(table.frame[found[0]]) else []
        if role == "finished":
            found = [name for name in found if _holds_flags(table.frame[name])]
        if role == "violation":
            found = [name for name in found if table.is_numeric(name)]
        if role == "nevals" and roles.get("evaluations"):
            continue
        if found and role not in roles and not (role == "evaluations" and stated.get("nevals")):
            roles[role] = found[:1]
    free = unused(table, roles)
    if "genome" not in roles and (genes := _numbered(free, GENE)):
        roles["genome"] = genes
    for name in free:
        if letters(name) == "instance" and ("problem" not in roles or "run" not in roles):
            roles["run" if "problem" in roles else "problem"] = [name]
        elif letters(name) == "objective" and not table.is_numeric(name):
            roles.setdefault("problem", [name])
        elif letters(name) == "id" and roles.get("generation"):
            cells = table.frame[[name, *roles["generation"]]].iloc[:2].nunique()
            if cells.tolist() == [2, 1] and not has_statistics(roles):
                roles.setdefault("individual", [name])
    if "fitness" not in roles and not {"min_fitness", "max_fitness"} & set(roles):
        roles |= _vague_fitness(table, unused(table, roles), sense)
    if not roles.get("fitness") and "metric" not in stated:
        roles.pop("metric", None)
    return roles


def has_statistics(roles: Roles) -> bool:
    """Tell whether the rows summarise a population, so that none is an individual."""
    fitness = [letters(name) for name in roles.get("fitness", ())]
    if not fitness:
        return any(roles.get(role) for role in STATISTICS)
    return "best" in fitness[0] or "mejor" in fitness[0]


def _vague_fitness(table: Table, free: list[str], sense: Sense | None) -> Roles:
    if isinstance(sense, Sequence) and not isinstance(sense, str) and len(sense) > 1:
        objectives = _numbered(free, OBJECTIVE)
        if len(objectives) == len(sense):
            return {"fitness": objectives}
    spelled = {letters(name) for name in free}
    # Beside CR, F is differential evolution's weight; beside x, y is a position.
    vague = VAGUE_FITNESS - {a for a, b in (("f", "cr"), ("y", "x")) if b in spelled}
    found = [name for name in free if letters(name) in vague]
    if len(found) > 1:
        found = [name for name in found if table.is_numeric(name)]
    return {"fitness": found} if len(found) == 1 else {}


def _numbered(names: list[str], pattern: re.Pattern[str]) -> list[str]:
    """Return the largest family such as x0, x1, ..., in the order of its numbers."""
    families: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if match := pattern.fullmatch(words(name)):
            families.setdefault(match[1], []).append((int(match[2]), name))
    largest = max([[], *families.values()], key=len)
    return [name for _, name in sorted(largest)]


def _holds_flags(cells: pd.Series) -> bool:
    return bool(cells.dropna().isin([True, False, 0, 1]).all())


def _holds_genomes(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        return False
    sample = cells.iloc[:200].dropna().tolist()
    if any(np.iterable(cell) and not isinstance(cell, str) for cell in sample):
        return True
    spelled = re.compile(r"[01]{4,}|.*[\[(].*|[-\d.e]+([,; ]+[-\d.e]+){2,}", re.S)
    return bool(sample) and all(spelled.fullmatch(str(cell)) for cell in sample)
