"""Tables that hold no runs, but their mean and perhaps their deviation, best and worst."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables import wide
from evostats.io.tables.containers import holds_lists
from evostats.io.tables.keys import Key, Keys, first_rows, groups, key_with_gaps
from evostats.io.tables.labels import filled_down
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.rows import group_of
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    LABELS,
    ROLES,
    RUN_COUNTS,
    STATISTICS,
    VAGUE_FITNESS,
    dimension_of,
    is_bookkeeping,
    is_outcome,
    is_quantity,
    is_setting,
    letters,
    may_be_cost,
    role_of,
    statistic_of,
    suggests_fitness,
    words,
)
from evostats.log.names import AXES, listing

_NUMBER = r"[-+\N{MINUS SIGN}]?(?:[\d.,]+(?:[eE][-+]?\d+)?|[iI]nf|[nN]a[nN])"
_PLUS_MINUS = r"(?:\N{PLUS-MINUS SIGN}|\+/?-|\$?\\pm\$?)"
# Papers append a mark of significance.
_MARK = r"\s*\(?[-+=*~\N{ALMOST EQUAL TO}\N{MINUS SIGN}\N{DAGGER}]*\)?"
_PAIR = re.compile(
    rf"({_NUMBER})\s*(?:{_PLUS_MINUS}\s*({_NUMBER})|\({_PLUS_MINUS}?\s*({_NUMBER})\)){_MARK}"
)
_MOST_OFFERED = 4
_OF_THE_FITNESS = ("", "fitness", "fit", "f", "value")


@dataclass(frozen=True)
class Subject:
    """What a table has statistics of: a quantity such as the error, or one algorithm's results.

    ``column`` is the one by which ``columns=`` names it, and ``sources`` are all that it takes up.
    """

    name: str
    column: str
    sources: list[str]
    values: dict[str, NDArray[Any]]


def summarised(table: Table, options: Options) -> Table | None:
    """Return a summary table with the means as its fitness, or None for any other table."""
    if table.has(*AXES) or {options.rows, options.across} & {*AXES}:
        return None
    if wide.has_numbered_headers(table) or not table.has_header:
        return None
    table, subjects = _in_rows(table) or (table, _in_cells(table))
    in_headers = not subjects
    subjects = subjects or _in_headers(table)
    if not subjects or not (options.rows or not in_headers or _has_one_row_each(table, subjects)):
        return None
    table = _with_run_count(replace(table, is_summary=True))
    results = [s for s in subjects if not is_bookkeeping(s.name) and not may_be_cost(s.name)]
    results = [s for s in results if table.roles.get(s.column) != []]
    if "fitness" in options.columns or isinstance(options.sense, Mapping):
        chosen = [s for s in subjects if [s.column] == table.roles.get("fitness")]
        if not chosen and in_headers:
            return table if isinstance(options.sense, Mapping) else None
    elif in_headers and not _rests_on_means(table, results):
        return None
    elif len(results) > 1 and (dim := _meaning(table, options, results, in_headers)):
        wide.ask_about_derived(table, {s.column: s.name for s in results}, dim)
        return _side_by_side(_as_columns(table, subjects, results), results, dim)
    else:
        chosen = _the_fitness(table, options, results or subjects)
    table = _as_columns(table, subjects, chosen)
    return _with_means(table, chosen[0]) if chosen else table


def _is_label(table: Table, name: str) -> bool:
    """Tell whether a column without a role may say what a row is about."""
    is_text = table.frame[name].dtype.kind in "Ob" and not table.is_numeric(name)
    return is_setting(name) or (is_text and not is_outcome(name))


def _label_columns(table: Table) -> list[str]:
    factors = [r for r in table.roles if r in (*LABELS, "max_evaluations") or r not in ROLES]
    named = [name for role in factors for name in table.roles[role]]
    return named + [name for name in table.unused() if _is_label(table, name)]


def _place(table: Table, columns: list[str]) -> Key:
    return groups((key_with_gaps(table.frame[name]) for name in columns), len(table.frame))


def _has_one_row_each(table: Table, subjects: list[Subject]) -> bool:
    """Tell means of runs from the means of a population, whose rows have nothing to label them."""
    sources = {name for subject in subjects for name in subject.sources}
    unknown = {name: table.frame[name] for name in table.unused() if not is_quantity(name)}
    numbers = {name: cells for name, cells in unknown.items() if cells.dtype.kind in "iuf"}
    few_values = [name for name, cells in numbers.items() if 2 * cells.nunique() <= len(cells)]
    columns = [name for name in _label_columns(table) + few_values if name not in sources]
    return len(_place(table, columns)) == len(table.frame)


def _of_other_roles(table: Table) -> set[str]:
    """List the columns that hold a label, a cost or the like, and so no results."""
    roles = [role for role in table.roles if role in ROLES and "fitness" not in role]
    return {name for role in roles for name in table.roles[role]}


def _in_headers(table: Table) -> list[Subject]:
    """Find columns such as mean and std, or DE_mean and DE_std."""
    families: dict[str, dict[str, str]] = {}
    other = _of_other_roles(table)
    for name in table.frame.columns.tolist():
        if name not in other and (parts := statistic_of(name)) and table.is_numeric(name):
            subject = "" if letters(parts[1]) in _OF_THE_FITNESS else parts[1]
            families.setdefault(subject, {}).setdefault(parts[0], name)
    for subject, columns in families.items():
        # Beside GA_std, GA is the mean.
        if "std" in columns and subject in table.frame and table.is_numeric(subject):
            columns.setdefault("mean", subject)
    with_means = {name: columns for name, columns in families.items() if "mean" in columns}
    # A bare Std goes with Mean_Error, and DE_Std with DE_Mean_Fitness.
    owners: dict[str, list[str]] = {}
    for name in with_means:
        stem = _without_words(name, {*_OF_THE_FITNESS, *VAGUE_FITNESS})
        owners.setdefault("" if letters(name) in VAGUE_FITNESS else stem, []).append(name)
    for name, columns in families.items():
        found = owners.get(_without_words(name, set(_OF_THE_FITNESS)), [])
        if "mean" not in columns and len(found) == 1:
            with_means[found[0]] = columns | with_means[found[0]]
    return [
        Subject(name, columns["mean"], [*columns.values()], _numbers(table, columns))
        for name, columns in with_means.items()
    ]


def _without_words(name: str, endings: set[str]) -> str:
    """Spell a subject without a last word such as "fitness"."""
    stem, _, last = words(name).rpartition("_")
    return stem if stem and last in endings else words(name)


def _numbers(table: Table, columns: dict[str, str]) -> dict[str, NDArray[Any]]:
    return {statistic: table.numbers(name).astype(float) for statistic, name in columns.items()}


def _in_cells(table: Table) -> list[Subject]:
    """Find columns of cells such as 1.5 ± 0.1 or 1.5 (0.1)."""
    subjects = []
    for name, dtype in zip(table.frame.columns.tolist(), table.frame.dtypes, strict=True):
        sample = table.frame[name].iloc[:20].tolist() if dtype.kind == "O" else []
        if not any(isinstance(cell, str) and _PAIR.fullmatch(cell) for cell in sample):
            continue
        cells = table.frame[name].astype(object)
        mean, after_sign, bracketed = cells.str.extract(f"^{_PAIR.pattern}$").T.to_numpy(object)
        # A whole number in brackets is more likely a rank, or a count of successes.
        if pd.isna(after_sign).all() and pd.Series(bracketed).dropna().str.isdigit().all():
            continue
        parts = {
            "mean": np.where(pd.isna(mean), cells, mean),
            "std": np.where(pd.isna(after_sign), bracketed, after_sign),
        }
        values = {
            statistic: replace(table, frame=pd.DataFrame({name: texts}, cells.index)).numbers(name)
            for statistic, texts in parts.items()
        }
        subjects.append(Subject(name, name, [name], values))
    return subjects


def _in_rows(table: Table) -> tuple[Table, list[Subject]] | None:
    """Find a column that names each row's statistic, and leave one row for each group of rows."""
    table = _with_statistics_apart(table)
    texts = [name for name, dtype in table.frame.dtypes.items() if dtype.kind == "O"]
    column = next((str(name) for name in texts if _names_statistics(table.frame[name])), None)
    if column is None:
        return None
    roles = {role: names for role, names in table.roles.items() if names != [column]}
    table = replace(table, roles=roles)
    labels = [name for name in _label_columns(table) if name != column]
    table = filled_down(table, labels)
    place, kind = _place(table, labels), key_with_gaps(table.frame[column])
    if len(groups((place, kind), len(table.frame))) < len(table.frame):
        return None
    first = np.sort(first_rows(place))
    position = np.argsort(place.codes[first])[place.codes]
    statistics = [_statistic(str(label)) or str(label) for label in kind.labels]
    rows = np.bincount(kind.codes)
    is_mean = np.array(statistics) == "mean"
    if len(set(statistics)) < len(statistics) or rows[is_mean].sum() + rows.min() == len(place):
        row = np.argmax(kind.codes == rows.argmin())
        table.refuse(row, column, "is not how the other rows name their statistic. Spell it alike.")
    subjects, other = [], _of_other_roles(table)
    for name in table.frame.columns.drop([column, *labels]).tolist():
        if table.is_numeric(name) and name not in other:
            values = np.full((len(kind), len(place)), np.nan)
            values[kind.codes, position] = table.numbers(name)
            subjects.append(Subject(name, name, [name], dict(zip(statistics, values, strict=True))))
    frame = table.frame.drop(columns=column).take(first)
    return (replace(table, frame=frame), subjects) if subjects else None


def _with_statistics_apart(table: Table) -> Table:
    """Split a first column of labels such as "GA mean" and "GA std" in two."""
    name, cells = table.frame.columns[0], table.frame.iloc[:, 0]
    if cells.dtype.kind != "O" or not statistic_of(str(cells.iloc[0])):
        return table
    parts = [statistic_of(str(cell)) or ("", "") for cell in cells]
    if not all(subject for _, subject in parts) or any(map(_statistic, map(str, cells))):
        return table
    statistics, subjects = zip(*parts, strict=True)
    table = replace(table, frame=table.frame.assign(**{name: subjects}))
    return table.with_column("statistic", statistics, "cells")


def _statistic(label: str) -> str | None:
    if letters(label) in RUN_COUNTS:
        return "runs"
    statistic, subject = statistic_of(label) or (None, "")
    return statistic if letters(subject) in (*_OF_THE_FITNESS, *VAGUE_FITNESS) else None


def _names_statistics(cells: pd.Series) -> bool:
    statistics = [_statistic(str(cell)) for cell in cells.iloc[:40]]
    found = set(statistics) - {None}
    return "mean" in found and len(found) > 1 and 2 * statistics.count(None) <= len(statistics)


def _with_run_count(table: Table) -> Table:
    counts = [n for n in table.unused() if letters(n) in RUN_COUNTS and table.is_numeric(n)]
    if counts and holds_lists(table, counts[0]):
        ask(
            f"{counts[0]!r} of {table.name} holds lists, and no counts of runs.",
            answer("they hold each run's result", variable=counts[0], dims=("run",)),
        )
    return table.with_roles({"n_runs": counts[:1]}) if "n_runs" not in table.roles else table


def _rests_on_means(table: Table, results: list[Subject]) -> bool:
    """Tell whether the means are the table's results, and no remark beside other results."""
    sources = {name for subject in results for name in subject.sources}
    fitness = table.roles.get("fitness", [])
    if not results or any(not statistic_of(name) and name not in sources for name in fitness):
        return False
    if any(len(subject.values) > 1 for subject in results) or table.has("n_runs"):
        return True
    others = [name for name in table.unused() if name not in sources and table.is_numeric(name)]
    return not fitness and all(is_setting(name) or is_bookkeeping(name) for name in others)


def _meaning(
    table: Table, options: Options, subjects: list[Subject], in_headers: bool
) -> str | None:
    """Tell what the subjects are labels of, or None where they are separate quantities."""
    names = [subject.name for subject in subjects]
    if options.across or (in_headers and not dimension_of(names)):
        return options.across
    frame = table.frame.drop(columns=[name for s in subjects for name in s.sources])
    return wide.meaning_of_headers(replace(table, frame=frame), names)


def _the_fitness(table: Table, options: Options, subjects: list[Subject]) -> list[Subject]:
    named = [s for s in subjects if not s.name or role_of(s.name) == "fitness"]
    likely = named or [subject for subject in subjects if suggests_fitness(subject.name)]
    if len(likely) == 1 or len(subjects) == 1:
        return likely or subjects
    if options.sense is None:
        return []
    each = [answer(f"{s.column!r} is the fitness", columns={"fitness": s.column}) for s in subjects]
    likely_dim = dimension_of([subject.name for subject in subjects])
    dims = [likely_dim] if likely_dim else ["algorithm", "problem"]
    across = [answer(f"they are {dim}s", across=dim) for dim in dims if not table.has(dim)]
    measured = all(is_outcome(subject.name) for subject in subjects) and len(likely) < 2
    endings = {words(subject.name).rpartition("_")[2] for subject in subjects}
    is_mixed = any(is_outcome(s.name) for s in subjects) and len(endings) > 1 and not likely_dim
    few = each[:_MOST_OFFERED]
    ask(
        f"{table.name} has means of {listing(subject.name for subject in subjects)}. "
        "Which is the fitness?",
        *(each if measured else few + across if is_mixed else across + few),
    )


def _as_columns(table: Table, subjects: list[Subject], chosen: list[Subject]) -> Table:
    """Give each statistic of the other subjects a column, where it has none."""
    taken = {subject.column for subject in chosen}
    columns = {
        subject.name if statistic == "mean" else f"{subject.name}_{statistic}": values
        for subject in subjects
        if subject.column == subject.name and subject.column not in taken
        for statistic, values in subject.values.items()
    }
    return replace(table, frame=table.frame.assign(**columns))


def role_in_summary(statistic: str) -> str:
    """Return the log's name for a statistic of several runs."""
    named = {"mean": "fitness", "runs": "n_runs", "best": "best_fitness"}
    usual = f"{statistic}_fitness"
    return named.get(statistic, usual if usual in STATISTICS else f"fitness_{statistic}")


def _with_means(table: Table, subject: Subject) -> Table:
    roles = {r: names for r, names in table.roles.items() if r not in (*STATISTICS, "fitness")}
    if subject.column != subject.name:
        columns = zip(subject.values, subject.sources, strict=True)
        return replace(table, roles=roles | {role_in_summary(s): [name] for s, name in columns})
    table = replace(table, frame=table.frame.drop(columns=subject.sources), roles=roles)
    for statistic, values in subject.values.items():
        table = table.with_column(role_in_summary(statistic), values, "cells")
    return table


def _side_by_side(table: Table, subjects: list[Subject], dim: str) -> Table:
    if table.has(dim):
        raise ValueError(f"across={dim!r} labels the headers, but {table.name} names each {dim}.")
    sources = [name for subject in subjects for name in subject.sources]
    names = [subject.name for subject in subjects]
    gap = np.full(len(table.frame), np.nan)
    labels = dict(zip(names, wide.header_labels(names), strict=True))
    table = wide.stacked(wide.with_corner(table, sources, dim), sources, {dim: labels})
    for statistic in dict.fromkeys(s for subject in subjects for s in subject.values):
        values = np.concatenate([subject.values.get(statistic, gap) for subject in subjects])
        table = table.with_column(role_in_summary(statistic), values, "cells")
    return table


def ask_about_best_of_runs(table: Table, options: Options) -> None:
    """Ask before the best of several runs is taken for the result of one."""
    if table.has(*AXES) or table.is_summary or options.rows or "fitness" in options.columns:
        return
    best = table.roles.get("fitness") or table.roles.get(f"{options.sense}_fitness")
    if not best or not statistic_of(best[0]) or len(table.frame) == 1:
        return
    counted = any(letters(name) in RUN_COUNTS for name in table.unused())
    several = counted or table.has("mean_fitness", "median_fitness", "worst_fitness", "std_fitness")
    if several and _has_one_row_each(table, []):
        typical = table.roles.get("mean_fitness") or table.roles.get("median_fitness") or []
        ask(
            f"Each row of {table.name} seems to sum up several runs, of which {best[0]!r} is only "
            "the luckiest.",
            *(answer(f"{n!r} is to be compared", columns={"fitness": n}) for n in typical + best),
        )


def with_mean_curves(table: Table, keys: Keys, options: Options) -> Table:
    """Ask whether curves of statistics are taken over runs, or over one run's population.

    Naming the mean as the fitness says that they are taken over runs.
    """
    if table.is_summary or table.has("run", "individual") or options.rows == "run":
        return table
    if not table.has("generation", "evaluations") or options.rows == "individual":
        return table
    counted = _with_run_count(table)
    cells = group_of(table, keys, *AXES)
    if not counted.has("n_runs") and (len(cells) == 1 or table.has("nevals", "evaluations")):
        return table
    ends = ["min_fitness", "max_fitness"][:: -1 if options.sense == "max" else 1]
    role = next(filter(table.has, ["fitness", *ends]), None)
    if role is None or not (parts := statistic_of(best := table.roles[role][0])):
        return table
    if {"fitness", *ends} & set(options.columns):
        has_best = table.has(*ends) or "fitness" in map(role_of, table.unused())
        return replace(counted, is_summary=True) if parts[0] == "mean" and has_best else table
    if typical := table.roles.get("mean_fitness") or table.roles.get("median_fitness"):
        ask(
            f"Each curve of {table.name} may sum up several runs, of which {best!r} is only the "
            "luckiest, or the population of one run.",
            answer("the statistics are over several runs", columns={"fitness": typical[0]}),
            answer("each curve is one run", columns={role: best}),
        )
    return table
