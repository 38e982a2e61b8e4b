"""Which column is what, by the caller's word and by the columns' names."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evostats.io.tables.containers import holds_lists
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Roles, Table
from evostats.io.tables.vocabulary import (
    GENE,
    INDEX,
    OBJECTIVE,
    ROLES,
    STATISTICS,
    VAGUE_FITNESS,
    is_evaluations,
    is_problem,
    letters,
    role_of,
    statistic_of,
    suggests_fitness,
    words,
)
from evostats.log.names import RESERVED, listing

_SYNONYMS = {"method": "algorithm", "budget": "max_evaluations"}
_OF_THE_LOG = ("alive", "method", "objective_sense", "fitness_as_stated", "last_generation")
# The record around a list holds these for the whole list, and for none of its rows.
_OF_ONE_ROW = ("fitness", *STATISTICS, "diversity", "distance", "genome", "violation")
_LOOSE_CLOCKS = ("update", "step", "milestone", "checkpoint")


def with_stated_roles(table: Table, columns: Mapping[str, Any]) -> Table:
    """Check ``columns=``, and resolve its positions and spellings to headers."""
    headers = [n for n in table.frame.columns.tolist() if table.origins.get(n) != "path"]
    by_words: dict[str, list[str]] = {}
    for header in headers if columns else ():
        by_words.setdefault(words(header), []).append(header)
    roles: dict[str, list[str]] = {}
    for role, given in columns.items():
        role = _SYNONYMS.get(role, role)
        if role in (*RESERVED, "alive") and given is not None:
            raise ValueError(f"{role!r} is a reserved name. Choose another in columns=.")
        many = np.iterable(given) and not isinstance(given, str)
        roles[role] = []
        for name in given if many else [] if given is None else [given]:
            found = by_words.get(words(str(name)), [])
            if str(name) in found:
                found = [str(name)]
            elif isinstance(name, int | np.integer):
                found = headers[name : name + 1 or None]
            if len(found) != 1:
                swapped = role in headers and name in ROLES
                fix = f" Write it as columns={{{name!r}: {role!r}}}." if swapped else ""
                raise ValueError(
                    f"{table.name} has no column {name!r} for {role!r}. "
                    f"Its columns are {listing(headers, 30)}.{fix}"
                )
            roles[role] += found
        if table.origin(role) in ("keys", "order") and roles[role] != table.roles[role]:
            raise ValueError(f"Both the lists and columns= give the {role}. Leave out one of them.")
    taken = {name for names in roles.values() for name in names}
    earlier = {role: names for role, names in table.roles.items() if not taken & set(names)}
    return replace(table, roles=earlier | roles)


def without_row_numbers(table: Table) -> Table:
    """Drop the unnamed columns that only count rows, as pandas and R write them."""
    names = [name for name in table.unused() if INDEX.fullmatch(words(name))]
    if not {"run", "generation"} & {*table.roles, *map(role_of, table.unused())}:
        names = [name for name in names if name != "#"]  # someone numbered these rows on purpose
    counts = {name: table.frame[name].to_numpy() for name in names}
    counters = [
        name
        for name, values in counts.items()
        if values.dtype.kind in "iu" and ((np.diff(values, prepend=0) == 1) | (values <= 1)).all()
    ]
    return replace(table, frame=table.frame.drop(columns=counters)) if counters else table


def with_usual_roles(table: Table, options: Options) -> Table:
    """Add the roles that columns have by their names."""
    if isinstance(options.sense, Mapping):
        metrics = [name for name in table.unused() if name in options.sense and name not in ROLES]
        table = table.with_roles({name: [name] for name in metrics})
    table = table.with_roles(_named(table))
    table = table.with_roles(_implied(table))
    table = table.with_roles(_fitness(table, options))
    if not table.has("fitness") and "metric" not in options.columns:
        table = replace(table, roles={r: c for r, c in table.roles.items() if r != "metric"})
    return table


def _named(table: Table) -> Roles:
    claims: dict[str, list[str]] = {}
    for name in table.unused():
        if (role := _claim(table, name)) and _is_eligible(table, name, role):
            claims.setdefault(role, []).append(name)

    def precedence(name: str, role: str) -> tuple[bool, bool, int]:
        usual = ROLES[role].index(letters(name)) if role_of(name) == role else len(ROLES[role])
        return name in table.origins, name != role, usual

    roles = {
        role: [min(claims[role], key=lambda name: precedence(name, role))]
        for role in ROLES
        if role in claims and role not in table.roles
    }
    if table.has("nevals"):
        roles.pop("evaluations", None)
    elif table.has("evaluations") or "evaluations" in roles:
        if role_of(roles.get("evaluations", ["evaluations"])[0]):
            roles.pop("nevals", None)
        elif "nevals" in roles:
            del roles["evaluations"]
    return roles


def _claim(table: Table, name: str) -> str | None:
    """Return the role that a column's name claims, where its cells bear that out."""
    role = role_of(name)
    if role is None:
        # In nested JSON, "config.seed" is the seed.
        if (last := role_of(name.rpartition(".")[2])) in ("algorithm", "problem", "run"):
            return last
        if last == "max_evaluations" and role_of(name.partition(".")[0]) != "problem":
            return last if table.is_numeric(name) else None
        return "evaluations" if is_evaluations(name) and table.is_numeric(name) else None
    cells = table.frame[name]
    if role == "individual" and _holds_genomes(cells):
        return "genome"
    if role == "genome" and letters(name) in ("x", "position"):
        return role if _holds_genomes(cells) else None
    if letters(name) == "nrun":  # it may also count the runs behind a mean
        return role if cells.isin([0, 1]).any() and cells.isin([2]).any() else None
    if role == "finished":
        return role if cells.dropna().isin([True, False, 0, 1]).all() else None
    if role == "violation" or letters(name) in _LOOSE_CLOCKS:
        return role if table.is_numeric(name) and not _is_step_function(table, name) else None
    return role


def _is_step_function(table: Table, name: str) -> bool:
    """Tell De Jong's Step, among other problems, from a count of steps before them."""
    headers = table.frame.columns.tolist()
    if not is_problem(name) or sum(map(is_problem, headers)) < 2:
        return False
    cells = table.frame[name]
    counts = cells.dtype.kind in "iu" and cells.is_monotonic_increasing
    return not counts or any(map(is_problem, headers[: headers.index(name)]))


def _is_eligible(table: Table, name: str, role: str) -> bool:
    if table.origins.get(name) != "enclosing record":
        return True
    in_time = table.has("generation") and role in ("evaluations", "nevals")
    return role not in _OF_ONE_ROW and not in_time


def _implied(table: Table) -> Roles:
    """Find genes by their numbers, and the roles that a name has only in some company."""
    roles, free = dict(table.roles), table.unused()
    if "genome" not in roles and (genes := numbered_family(free, GENE)):
        roles["genome"] = genes
    for name in free:
        if letters(name) == "instance" and ("problem" not in roles or "run" not in roles):
            roles["run" if "problem" in roles else "problem"] = [name]
        elif letters(name) == "objective" and not table.is_numeric(name):
            roles.setdefault("problem", [name])
    return roles


def _fitness(table: Table, options: Options) -> Roles:
    """Take a column such as ``score`` or ``best_makespan``, where no other is the fitness."""
    if {"fitness", "min_fitness", "max_fitness"} & set(table.roles):
        return {}
    free = [name for name in table.unused() if _is_eligible(table, name, "fitness")]
    if options.objectives > 1:
        objectives = numbered_family(free, OBJECTIVE) if table.has_header else free
        if len(objectives) == options.objectives:
            return {"fitness": objectives}
    spelled = {letters(name) for name in free}
    # Beside CR, F is differential evolution's weight; beside x, y is a position.
    vague = VAGUE_FITNESS - {a for a, b in (("f", "cr"), ("y", "x")) if b in spelled}
    found = [name for name in free if letters(name) in vague]
    if not found and isinstance(options.sense, str) and not table.has("distance"):
        results = (name for name in free if (statistic_of(name) or ("best",))[0] == "best")
        found = [name for name in filter(suggests_fitness, results) if table.is_numeric(name)]
        found = [name for name in found if not holds_lists(table, name)]
    if len(found) > 1:
        found = [name for name in found if table.is_numeric(name)]
    return {"fitness": found} if len(found) == 1 else {}


def has_statistics(table: Table) -> bool:
    """Tell whether the rows summarise a population, so that none is an individual."""
    if not table.has("fitness"):
        return table.has(*STATISTICS)
    fitness = letters(table.roles["fitness"][0])
    return "best" in fitness or "mejor" in fitness


def require_one_origin(table: Table, options: Options) -> None:
    """Ask about errors beside an optimum, which would be subtracted from them a second time."""
    names = [name for role in ("fitness", *STATISTICS) for name in table.roles.get(role, ())]
    errors = [n for n in names if {"error", "err", "regret", "gap"} & {*words(n).split("_")}]
    if errors and table.has("optimum") and "optimum" not in options.columns:
        optimum = table.roles["optimum"][0]
        if np.nan_to_num(table.numbers(optimum)).any():
            ask(
                f"Column {errors[0]!r} of {table.name} may be measured from {optimum!r} already.",
                answer("the errors are measured from the optimum", columns={"optimum": None}),
                answer("the optimum is yet to be subtracted", columns={"optimum": optimum}),
            )


def free_name(name: str, taken: Mapping[Any, Any]) -> str:
    """Keep a column's name from colliding with one that has a meaning in a log."""
    while name in RESERVED or name in ROLES or name in _OF_THE_LOG or name in taken:
        name += "_column"
    return name


def numbered_family(names: list[str], pattern: re.Pattern[str]) -> list[str]:
    """Return the largest family such as x0, x1, ..., in the order of its numbers."""
    families: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if match := pattern.fullmatch(words(name)):
            families.setdefault(match[1], []).append((int(match[2]), name))
    largest = max([[], *families.values()], key=len)
    return [name for _, name in sorted(largest)]


def _holds_genomes(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        return False
    sample = cells.iloc[:200].dropna().tolist()
    if cells.dtype.kind == "O" and any(
        np.iterable(cell) and not isinstance(cell, str) for cell in sample
    ):
        return True
    spelled = re.compile(r"[01]{4,}|.*[\[(].*|[-\d.e]+([,; ]+[-\d.e]+){2,}", re.S)
    return bool(sample) and all(spelled.fullmatch(str(cell)) for cell in sample)
