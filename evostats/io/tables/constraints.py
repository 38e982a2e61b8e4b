"""Columns that tell which rows are infeasible, under another name than ``violation``."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.io.tables.keys import key_of
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import STATISTICS, words
from evostats.log.names import listing

_RELATED = re.compile(r"(.+_)?((in|un)?feas(ible|ibility)?|viol(ated|ations?)?|(max)?cv)\d*(_.+)?")
_PLAIN = re.compile(
    r"(is_|best_|final_)?(in)?feasible|maxcv"
    r"|((best|final|total|sum|overall|max|n|num)_)?(constraints?_|constr_)?(violations?|cv)"
)
# These sum up a population or a run, or are no constraint at all, as a cross-validation's score.
_OTHER = re.compile(
    r"(.+_)?(mean|avg|average|median|std|rate|ratio|share|pct|percent|fraction|first|time|tol"
    r"|tolerance|weight|penalty|gen|generation|folds?|score|error|loss|accuracy|fitness)(_.+)?"
)
_STATUS = re.compile(r"(.+_)?(status|state|outcome)")
_MEANS_FEASIBLE = re.compile(r"(?!(.+_)?not?n?_)(.+_)?feas(ible|ibility)?(_.+)?")
_TRUTH = dict.fromkeys(("true", "yes", "y", "t"), 1) | dict.fromkeys(("false", "no", "n", "f"), 0)


def with_violation(table: Table, options: Options) -> Table:
    """Give a table its violation from a column such as ``feasible``, or ask which column has it."""
    own = table.roles.get("violation")
    if "violation" in options.columns:
        return _with_sum_of(table, own) if own else table
    if table.is_summary:
        return table
    names = [name for name in table.unused() if _may_tell(table, name) and name not in table.roles]
    marks = {name: _violations(table, name) > 0 for name in [*(own or ()), *names]}
    if not names or not any(map(np.any, marks.values())):
        return table
    # Where columns agree, an amount says more than a flag.
    first, *others = sorted(marks, key=lambda name: "feas" in words(name))
    are_alike = all(np.array_equal(marks[first], marks[other]) for other in others)
    if are_alike and own:
        return table
    if are_alike and _is_plain(table, first):
        return _with_sum_of(table, [first])
    together = answer("they all count", columns={"violation": list(marks)})
    ask(
        f"{listing(marks)} of {table.name} may tell which rows are infeasible. Their fitness must "
        "not beat that of feasible ones.",
        *([together] if others else []),
        *(answer(f"{name!r} tells it", columns={"violation": name}) for name in list(marks)[:4]),
        answer("no column tells it", columns={"violation": None}),
    )


def _may_tell(table: Table, name: str) -> bool:
    spelled, cells = words(name), table.frame[name]
    if _RELATED.fullmatch(spelled) and not _OTHER.fullmatch(spelled):
        return cells.dtype.kind in "biuf" or not np.isnan(_violations(table, name)).all()
    is_status = cells.dtype.kind == "O" and _STATUS.fullmatch(spelled)
    return bool(is_status) and "infeasible" in {words(str(text)) for text in key_of(cells).labels}


def _is_plain(table: Table, name: str) -> bool:
    """Tell whether a column is surely about its row's fitness, and not about a population."""
    spelled = words(name)
    if "feasible" in spelled and table.frame[name].dtype.kind in "iuf":
        return bool(_PLAIN.fullmatch(spelled)) and table.frame[name].max() <= 1
    of_population = table.has(*STATISTICS) and spelled.startswith(("max_", "total", "sum", "n"))
    return bool(_PLAIN.fullmatch(spelled)) and not of_population


def _violations(table: Table, name: str) -> NDArray[Any]:
    """Return a column as violations, with 1 where a flag or a status says infeasible."""
    cells, is_inverse = table.frame[name], _MEANS_FEASIBLE.fullmatch(words(name))
    stated: NDArray[Any] = np.full(len(cells), np.nan)
    if cells.dtype.kind != "O" or table.is_numeric(name):
        values = table.numbers(name).astype(float)
    else:
        key = key_of(cells)
        texts = [words(str(label)) for label in key.labels]
        values = np.array([*(_TRUTH.get(text, np.nan) for text in texts), np.nan])[key.codes]
        if {"feasible", "infeasible"} & {*texts}:
            stated = np.array([*(text == "infeasible" for text in texts), np.nan])[key.codes]
    values = np.where(values > 0, 0, values + 1) if is_inverse else values
    return np.where(np.isnan(values), stated, values)


def _with_sum_of(table: Table, names: list[str]) -> Table:
    """Add up the violations of some columns, which are kept beside that."""
    values = np.stack([_violations(table, name) for name in names])
    for name, own in zip(names, values, strict=True):
        if (unread := np.isnan(own) & table.frame[name].notna()).any() and np.isnan(own).all():
            table.refuse(unread.argmax(), name, "is neither a violation, nor True or False.")
    is_number = table.frame[names[0]].dtype.kind in "iuf" and "feas" not in words(names[0])
    if is_number and table.roles.get("violation") == names[:1] == names:
        return table
    total = np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values.clip(min=0), axis=0))
    return table.with_column("violation", total, "constraints")
