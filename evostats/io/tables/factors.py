"""Columns without a role that matter: settings that were varied, counters and costs."""

import functools
import re
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.interleaved import parts_runs
from evostats.io.tables.keys import (
    Key,
    Keys,
    first_rows,
    groups,
    is_constant,
    is_contiguous,
    key_of,
    key_with_gaps,
    steps,
)
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.roles import free_name, has_statistics
from evostats.io.tables.rows import evaluation_clock, group_of, improves
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    INDEX,
    counts_steps,
    dimension_of,
    is_outcome,
    is_problem_size,
    is_setting,
    may_be_cost,
    may_be_objective,
    may_count_evaluations,
    may_identify_problem,
    role_of,
    words,
)
from evostats.log.names import AXES, listing

Use: TypeAlias = Literal["factor", "perhaps a factor", "perhaps a counter"]

_FEW_LEVELS = 12


@dataclass(frozen=True)
class _Design:
    """The dimensions found so far, and the groups of rows that they form."""

    table: Table
    keys: Keys
    options: Options

    def _without(self, *dims: str) -> Key:
        return group_of(self.table, self.keys, *dims)

    @functools.cached_property
    def cell(self) -> Key:
        return self._without(*AXES)

    @functools.cached_property
    def run(self) -> Key:
        return self._without("generation", "individual")

    @functools.cached_property
    def spent(self) -> Key | None:
        """The evaluations, where they would be the table's only clock."""
        return evaluation_clock(self.table, self.keys, self.options)

    @functools.cached_property
    def time(self) -> Key | None:
        return self.keys.get("generation", self.spent)

    @functools.cached_property
    def place(self) -> Key:
        place = self._without()
        return place if self.spent is None else groups((place, self.spent), len(place.codes))


def hidden_factors(
    table: Table, keys: Keys, options: Options
) -> tuple[dict[str, str], dict[str, Use]]:
    """Find the columns that were varied on purpose, whose runs must not be pooled.

    Returns each new dimension with its column, and the columns that remain in doubt.
    """
    free = [name for name in table.unused() if name not in table.roles]
    names = [name for name in free if not is_outcome(name) or may_identify_problem(name)]
    names.sort(key=lambda name: (not is_setting(name), table.frame[name].dtype.kind != "O"))
    budget = table.roles.get("max_evaluations", [])
    has_values = table.has("fitness", "distance") or has_statistics(table)
    numeric = set() if has_values else set(filter(table.is_numeric, free))
    design, found, doubts = _Design(table, keys, options), dict[str, str](), dict[str, Use]()
    for name in [*budget, *names]:
        if numeric == {name} or not _may_hold_labels(table.frame[name]):
            continue
        key = key_with_gaps(table.frame[name])
        use = _use(design, name, key, name in budget) if len(key) > 1 else None
        if use and may_identify_problem(name):
            use = "perhaps a factor" if "run" in keys and use != "perhaps a counter" else None
        if use == "factor":
            dim = "max_evaluations" if name in budget else _dimension(table, name, key, found)
            found[dim] = name
            numeric.discard(name)
            design = _Design(table, {**design.keys, dim: key}, options)
        elif use:
            doubts[name] = use
    # A factor that was found later may explain an earlier column.
    again = {name: _use(design, name, key_with_gaps(table.frame[name]), False) for name in doubts}
    return found, {name: doubts[name] for name, use in again.items() if use}


def _may_hold_labels(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        return len(cells) <= 4000 or cells.iloc[:2000].nunique() <= 1000
    if cells.dtype != object:
        return True
    # Parquet and JSON store a tuple, such as (5, 50), as a list.
    return all(
        is_setting(str(cells.name)) and all(map(np.isscalar, cell))
        if isinstance(cell, list | np.ndarray)
        else isinstance(cell, Hashable)
        for cell in cells.iloc[:50]
    )


def _dimension(table: Table, name: str, key: Key, found: dict[str, str]) -> str:
    taken = {**table.roles, **found}
    if INDEX.fullmatch(words(name)):
        dim = dimension_of([str(label) for label in key.labels])
        if dim in ("algorithm", "problem") and dim not in taken:
            return dim
    return free_name(name, taken)


def _use(design: _Design, name: str, key: Key, is_budget: bool) -> Use | None:
    if is_constant(key.codes, design.cell):
        return None
    if "run" in design.keys and is_constant(key.codes, design.run):
        return "factor" if is_budget else _between_runs(design, name, key)
    if design.spent is not None and (use := _beside_cost(design, name, key)):
        return use
    if not is_constant(key.codes, design.place) and (
        use := _between_repeated_rows(design, name, key, is_budget)
    ):
        return use
    return _between_times(design, name, key, is_budget)


def _between_times(design: _Design, name: str, key: Key, is_budget: bool) -> Use | None:
    """Judge a column that differs between rows which their times already tell apart."""
    if design.time is None:
        return None
    parts = parts_runs(design.table, key, design.cell, design.run, design.time, design.options)
    is_label = is_budget or is_setting(name) or not design.table.is_numeric(name)
    if parts == "surely" and is_label:
        return "factor"
    return "perhaps a factor" if parts else None


def _between_runs(design: _Design, name: str, key: Key) -> Use | None:
    """Judge a column where every run has its own id, so that only its name or design can tell."""
    first = np.sort(first_rows(design.run))
    level = groups([Key(k.codes[first], k.labels) for k in (design.cell, key)], len(first))
    runs = np.bincount(level.codes)
    if is_setting(name) or (INDEX.fullmatch(words(name)) and key.labels.dtype == object):
        if runs.mean() >= 2:
            return "factor"
        return "perhaps a factor" if _has_few_digits(key) else None
    # Half of the runs may succeed by chance, but not the first half.
    if runs.min() == runs.max() >= 3 and (key.labels.dtype != bool or is_contiguous(level)):
        return "factor"
    return "perhaps a factor" if _looks_designed(level) or _looks_chosen(name, key) else None


def _has_few_digits(key: Key) -> bool:
    """Tell a step size that was set from an adapted one, which ends at many digits."""
    return all(len(f"{label}".strip("0.")) <= 3 for label in key.labels)


def _looks_chosen(name: str, key: Key) -> bool:
    """Tell whether a column's numbers are rounder than measured ones would be by chance."""
    values = np.array([label for label in key.labels if isinstance(label, Real) and label], float)
    if len(values) < 2 or not np.isfinite(values).all() or may_be_cost(name):
        return False
    if is_setting(name):
        return _has_few_digits(key)
    if may_be_objective(name) or role_of(name) or counts_steps(name):
        return False
    if (values % 1).any():  # such as 0.05, 0.2 and 0.001
        are_round = (re.fullmatch(r"-?\d\.[05]0*e.*", f"{value:e}") for value in values)
        return len(values) > 2 and all(are_round)
    return not (values % (5 if len(values) > 2 else 10)).any()


def _looks_designed(level: Key) -> bool:
    """Tell whether each level has several runs, which are about equally many or stand together."""
    runs = np.bincount(level.codes)
    return bool(runs.min() >= 2 and (runs.min() > 0.7 * runs.max() or is_contiguous(level)))


def _beside_cost(design: _Design, name: str, key: Key) -> Use | None:
    """Judge a column that changes with the evaluations, which may then be no clock after all."""
    table, rows = design.table, len(key.codes)
    if is_problem_size(name):
        return "factor"
    if len(key) > _FEW_LEVELS or 2 * len(key) > rows:
        return None
    stretch = groups((design.run, key), rows)
    if len(stretch) == rows:
        if len(stretch) < 0.8 * len(design.run) * len(key):
            return None
        plain = is_setting(name) and not improves(table, design.run, design.options)
        return "factor" if plain else "perhaps a factor"
    spent = table.numbers(table.roles["evaluations"][0])
    restarts = (steps(spent, design.run) < 0).any() and (steps(spent, stretch) >= 0).all()
    return "factor" if restarts and is_contiguous(stretch) else None


def _between_repeated_rows(design: _Design, name: str, key: Key, is_budget: bool) -> Use | None:
    """Judge a column that tells apart rows which all other labels leave alike."""
    table, rows = design.table, len(key.codes)
    is_label = is_budget or is_setting(name) or not table.is_numeric(name)
    if 2 * len(key) > rows:
        names_rows = name == table.frame.columns[0] and not table.is_numeric(name)
        names_rows &= table.has_header and not table.has(*AXES, "genome")
        one_row_each = is_budget or is_problem_size(name) or names_rows
        one_row_each |= is_label and table.is_summary
        if one_row_each:
            return "factor"
        are_runs = design.options.rows in (None, "run") and not table.has(*AXES)
        return "perhaps a factor" if are_runs and _looks_chosen(name, key) else None
    level, start = groups((design.cell, key), rows), np.ones(rows, bool)
    if design.time is not None:
        earliest = pd.Series(design.time.codes).groupby(design.run.codes).transform("min")
        start = design.time.codes == earliest.to_numpy()
    counts = np.bincount(level.codes[start], minlength=len(level))
    if not counts.all():  # it takes new values as the runs go on
        return None
    is_balanced = is_constant(counts[level.codes], design.cell)
    in_population = "individual" not in design.keys and not has_statistics(table)
    if design.time is not None and in_population and not is_balanced:
        apart = is_contiguous(groups((design.run, key), rows)) and len(design.time) > 1
        return "factor" if apart else None
    if is_label:
        return "factor"
    if _may_count(design, key):
        return "perhaps a counter"
    if is_balanced:
        return "factor"
    return "perhaps a factor" if _looks_designed(Key(level.codes[start], level.labels)) else None


def _may_count(design: _Design, key: Key) -> bool:
    """Tell whether an unknown column of numbers may be the run, the generation or the like."""
    if all(axis in design.keys for axis in AXES) or key.labels.dtype.kind not in "iuf":
        return False
    gaps = np.diff(key.labels)
    if key.labels.dtype.kind in "iu":
        regular = (gaps == 1).all() or (len(key) > _FEW_LEVELS and np.ptp(gaps) == 0)
        if regular or "run" not in design.keys:
            return True
    is_curve = len(key) > 2 and improves(design.table, design.run, design.options)
    return design.time is None and is_curve


def ask_about_doubts(table: Table, keys: Keys, doubts: dict[str, Use], options: Options) -> None:
    """Ask about the columns in doubt that have not since become the fitness."""
    free = set(table.unused())
    names = [name for name in doubts if name in free]
    if not names:
        return
    counters = [name for name in names if doubts[name] == "perhaps a counter"]
    if counters:
        _ask_about_counter(_Design(table, keys, options), counters)
    are = "are" if names[1:] else "is"
    each = [{name: name if name == one else None for name in names} for one in names[:3]]
    ask(
        f"{listing(names)} of {table.name} may have been varied on purpose. If so, the runs at "
        "different values must not be pooled.",
        _as_set(names),
        answer(f"{listing(names)} {are} measured", columns=dict.fromkeys(names)),
        *(answer(f"only {n!r} is set", columns=c) for n, c in zip(names, each, strict=False)),
    )


def _ask_about_counter(design: _Design, names: list[str]) -> NoReturn:
    name, table, roles = names[0], design.table, ["run", "generation", "individual"]
    if improves(table, design.run, design.options):
        roles = ["generation", "evaluations", "run"]
    roles = [role for role in roles if not table.has(role)]
    counts = [
        answer(f"{name!r} counts {role.rstrip('s')}s", columns={role: name}) for role in roles
    ]
    settings = [_as_set(names), _as_set([name])]
    # A counter begins at 0 or 1, or the values improve along it.
    likely = len(counts) if table.frame[name].min() in (0, 1) else int("evaluations" in roles)
    answers = [*counts[:likely], *settings, *counts[likely:]]
    measured = answer(f"{name!r} is measured", columns={name: None})
    # The values of a counter or a setting come about equally often, or in order.
    key = key_with_gaps(table.frame[name])
    level = groups((design.cell, key), len(key.codes))
    rows, signs = np.bincount(level.codes), steps(key.codes, design.run)
    is_scattered = rows.max() > 2 * rows.min() and min((signs > 0).mean(), (signs < 0).mean()) > 0.3
    is_fraction = key.labels.dtype.kind == "f" and bool((key.labels % 1 > 0).any())
    is_uneven = is_fraction and rows.max() > 2 * rows.min()
    answers = [measured, *answers] if is_uneven else [*answers, measured]
    ask(
        f"Column {name!r} of {table.name} tells rows apart. What does it count?",
        *([measured] if is_scattered else answers),
    )


def _as_set(names: list[str]) -> Answer:
    are = "are" if names[1:] else "is"
    return answer(f"{listing(names)} {are} set", columns={name: name for name in names})


def ask_about_costs(table: Table, keys: Keys, options: Options) -> None:
    """Ask about a column that may show that some groups spent more than others."""
    if table.has("evaluations", "nevals") or "evaluations" in options.columns:
        return
    for name in table.unused() if table.has("fitness") and table.has_header else ():
        known = may_be_cost(name)
        if name in table.roles or not may_count_evaluations(name):
            continue
        cells = table.frame[name]
        if cells.dtype.kind not in "iuf" or not (known or "algorithm" in keys):
            continue
        group = keys.get("algorithm") or _Design(table, keys, options).cell
        spent = _largest_counts(cells, group)
        # A name that says nothing needs larger counts, and a larger difference.
        least, ratio = (1, 1.1) if known else (50, 2)
        if len(spent) and spent.min() >= least and spent.max() >= ratio * spent.min():
            ask(
                f"Column {name!r} of {table.name} may be a cost. It reaches {spent.min():,.0f} "
                f"in one group and {spent.max():,.0f} in another, which would be no fair race.",
                answer("it counts evaluations", columns={"evaluations": name}),
                answer("no other column counts evaluations", columns={"evaluations": None}),
            )


def _largest_counts(cells: pd.Series, group: Key) -> NDArray[Any]:
    """Return each group's largest value, or nothing where the values are no counts."""
    labels = key_of(cells.iloc[:200]).labels
    if not np.isfinite(labels).all() or (labels % 1).any():
        return np.zeros(0)
    return cells.groupby(group.codes).max().dropna().to_numpy(float)
