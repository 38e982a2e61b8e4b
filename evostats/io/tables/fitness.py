"""Which column is the fitness, where no name says so."""

from collections.abc import Mapping

from evostats.io.tables.containers import holds_lists
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.roles import numbered_family
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    OBJECTIVE,
    STATISTICS,
    VAGUE_FITNESS,
    dimension_of,
    is_algorithm,
    is_bookkeeping,
    is_derived,
    is_outcome,
    is_quantity,
    is_setting,
    may_be_objective,
    role_of,
    statistic_of,
    suggests_fitness,
    usual_sense,
    words,
)
from evostats.log.names import listing
from evostats.log.sense import senses_of

_MOST_OFFERED = 6


def with_fitness(table: Table, options: Options) -> Table:
    """Take the only column of numbers for the fitness where a sense calls for one, or ask."""
    if options.sense is None or isinstance(options.sense, Mapping):
        return table
    best = f"{senses_of(options.sense)[0]}_fitness"
    if table.has("fitness", "distance", "target_genome", best) or "fitness" in table.roles:
        return table
    names = [name for name in table.unused() if table.is_numeric(name) and not role_of(name)]
    lists = [name for name in table.unused() if holds_lists(table, name)]
    names = [name for name in names if name not in lists and table.frame[name].count()]
    names = [name for name in names if not is_setting(name)] or names
    measured = [name for role in (*STATISTICS, "diversity") for name in table.roles.get(role, ())]
    if len(names + measured) < 2 and not lists and not table.has("min_fitness", "max_fitness"):
        return table.with_roles({"fitness": names}) if names else table
    results = [name for name in names + measured if not is_bookkeeping(name)] or names + measured
    if len(table.frame) > 2:
        results = [name for name in results if table.frame[name].nunique() > 1] or results
    offered = [name for name in results if _statistic(name) not in ("std", "worst")] or results
    offered = sorted(offered, key=lambda name: _unlikeliness(table, name))[:_MOST_OFFERED]
    each = [answer(f"{name!r} is the fitness", columns={"fitness": name}) for name in offered]
    each += [answer(f"{name!r} lists the fitness", variable=name) for name in lists[:2]]
    across, objectives = _across(table, results), _objectives(results, options)
    if dimension_of(results) in ("algorithm", "problem") and not objectives:
        each = []  # each would read one algorithm or problem alone
    are_arrays = "cells" in map(table.origins.get, results) and not any(map(is_quantity, results))
    ask(
        f"Which column of {table.name} is the fitness: {listing(names + measured + lists)}? "
        "Several objectives take a list of columns, and separate metrics a mapping of senses.",
        *objectives,
        *(across + each if are_arrays or _are_alike(results) else each + across),
    )


def ask_about_choice(table: Table, options: Options) -> None:
    """Ask where the column that was taken for the fitness has a rival, or defies the sense."""
    names = table.roles.get("fitness", [])
    if len(names) != 1 or "fitness" in options.columns or options.variable:
        return
    (name,) = names
    confirmed = answer(f"{name!r} is the fitness", columns={"fitness": name})
    others = [
        other
        for other in filter(suggests_fitness, table.unused())
        if _statistic(other) in (None, "best") and table.is_numeric(other)
        if other not in options.columns and not holds_lists(table, other)
    ]
    parts = set(words(name).split("_"))
    is_vague = not parts & {"fitness", "fit"} and (parts & VAGUE_FITNESS or not role_of(name))
    rivals = [other for other in others if "fitness" in words(other) and not role_of(other)]
    if is_vague and rivals:
        ask(
            f"Which column of {table.name} is the fitness: {listing([*rivals, name])}?",
            *(answer(f"{n!r} is the fitness", columns={"fitness": n}) for n in rivals),
            confirmed,
        )
    usual = usual_sense(name)
    if usual and options.sense in ("min", "max") and options.sense != usual:
        fitting = [other for other in others if usual_sense(other) != usual][:_MOST_OFFERED]
        ask(
            f"Column {name!r} of {table.name} would be the fitness, but its name suggests "
            f"sense={usual!r}, not {options.sense!r}.",
            *(answer(f"{n!r} is the fitness", columns={"fitness": n}) for n in fitting),
            answer(f"{name!r} is to be {usual}imised", sense=usual),
            answer(f"{name!r} is to be {options.sense}imised", columns={"fitness": name}),
        )


def _statistic(name: str) -> str | None:
    return (statistic_of(name) or (None,))[0]


def _unlikeliness(table: Table, name: str) -> tuple[bool, ...]:
    cells = table.frame[name].iloc[:5000]
    likely = suggests_fitness(name), may_be_objective(name), is_outcome(name)
    is_varied = 4 * cells.nunique() > len(cells)
    return *(not sign for sign in likely), not is_varied, cells.dtype.kind != "f"


def _are_alike(names: list[str]) -> bool:
    """Tell whether the names all end in one word, as those of several algorithms' errors do."""
    return len({words(name).rpartition("_")[2] for name in names}) == 1


def _across(table: Table, names: list[str]) -> list[Answer]:
    """Offer sets of columns that hold one quantity, as those of several algorithms or problems."""
    sets = [[name for name in names if not is_quantity(name) and not is_derived(name)]]
    for statistic in ("mean", "median", "best", "min", "max", None):
        alike = [name for name in names if _statistic(name) == statistic]
        if statistic and any(map(is_algorithm, alike)):
            sets.append(alike)
        for ending in dict.fromkeys(words(name).rpartition("_")[2] for name in alike):
            if suggests_fitness(ending):
                sets.append([name for name in alike if words(name).endswith(f"_{ending}")])
    numeric = list(filter(table.is_numeric, table.unused()))
    dims = [dim for dim in ("algorithm", "problem", "run") if not table.has(dim)][:2]
    return [
        answer(f"each column is one {dim}", across=dim)
        if columns == numeric
        else answer(f"{listing(columns, 4)} are {dim}s", across=dim, columns={"fitness": columns})
        for columns in sets
        for dim in dims
        if len(columns) > 1 and dimension_of(columns) in (dim, None)
    ]


def _objectives(names: list[str], options: Options) -> list[Answer]:
    if options.objectives != len(names):
        names = numbered_family(names, OBJECTIVE)
    if not 1 < len(names) < 6:
        return []
    return [answer(f"{listing(names)} are objectives", columns={"fitness": names})]
