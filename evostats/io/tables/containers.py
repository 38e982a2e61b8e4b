"""Cells that hold lists, arrays or objects, and what their names and keys say."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evostats.io.tables.limits import MOST_NESTING, require_columns
from evostats.io.tables.options import Options
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    STATISTICS,
    VAGUE_FITNESS,
    is_algorithm,
    is_outcome,
    is_problem,
    is_setting,
    letters,
    role_of,
    without_curve,
    words,
)

# The column in which a file's whole content stands, where that is one array or object.
CONTENT = "value"


def is_list(cell: object) -> bool:
    """Tell whether a cell holds a list, a tuple or an array."""
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def is_nested(cell: object) -> bool:
    """Tell whether a cell holds a list or an object."""
    return isinstance(cell, dict) or is_list(cell)


def members_of(cell: Any) -> Sequence[Any]:
    """Return a cell's members. One that has none stands for a missing value."""
    children: Sequence[Any] = list(cell.values()) if isinstance(cell, dict) else cell
    return children if is_list(children) and len(children) else [np.nan]


def first_filled(cells: Iterable[Any]) -> Any:
    """Return the first cell that holds anything."""
    filled = (c for c in cells if (len(c) if is_nested(c) else pd.isna(c) is not True))
    return next(filled, None)


def role_of_list(name: str) -> str | None:
    """Return the role of a list's values, whose name may be a plural or that of a curve."""
    name = name.rpartition(".")[2]
    stem = without_curve(name)
    name = name if stem is None else stem or "fitness"
    for form in (name, words(name).removesuffix("s"), words(name).removesuffix("es")):
        if role := role_of(form) or ("fitness" if letters(form) in VAGUE_FITNESS else None):
            return role
    return "individual" if letters(name) == "population" else None


def names_results(name: str) -> bool:
    """Tell whether a name is that of a fitness, a statistic of it, or a curve."""
    return role_of_list(name) in ("fitness", *STATISTICS) or without_curve(name) is not None


def has_labels_as_keys(cell: Any, wanted: str | None) -> bool:
    """Tell ``{"DE": [...], "PSO": [...]}`` from a record, whose keys name its fields."""
    if not isinstance(cell, dict) or not cell or wanted in cell:
        return False
    keys = [str(key) for key in cell]
    if all(key.isdigit() for key in keys):
        return True
    if not all(is_nested(value) or value is None for value in cell.values()):
        return False
    known = [is_algorithm(key) or is_problem(key) or key[-1:].isdigit() for key in keys]
    if all(known) and not any(map(names_results, keys)):
        return True
    members = {tuple(value) if isinstance(value, dict) else None for value in cell.values()}
    if len(keys) > 1 and len(members) == 1 and None not in members:  # records of one kind
        return not any(role_of_list(key) or names_results(key) for key in keys)
    fields = (role_of_list(key) or names_results(key) or is_outcome(key) for key in keys)
    fields_too = (is_setting(key) and not label for key, label in zip(keys, known, strict=True))
    same_kind = len({isinstance(value, dict) for value in cell.values() if value is not None}) == 1
    return len(keys) > 1 and same_kind and not any(fields) and not any(fields_too)


def fields_within(cell: Any, depth: int = 0) -> Iterable[str]:
    """Yield the keys within a cell, looking at the first member of each list."""
    if depth > MOST_NESTING:
        return
    if isinstance(cell, dict):
        for key, value in cell.items():
            yield str(key)
            yield from fields_within(value, depth + 1)
    elif is_list(cell) and len(cell):
        yield from fields_within(cell[0], depth + 1)


def object_cells(frame: pd.DataFrame, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Return the first cell of each column that holds Python objects."""
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes, strict=True))
    names = dtypes if names is None else names
    return {name: first_filled(frame[name]) for name in names if dtypes[name] == np.dtype(object)}


def holds_lists(table: Table, name: str) -> bool:
    """Tell whether a column holds lists of several numbers, also as text."""
    cells = table.frame[name]
    cell = first_filled(cells.iloc[:200]) if cells.dtype.kind == "O" else None
    if isinstance(cell, str):
        return cell[:1] in "[(" and len(cell.strip("[](), ").replace(",", " ").split()) > 1
    return is_list(cell)


def typed_column(cells: list[Any]) -> Any:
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


def columns_of(records: list[dict[Any, Any]], prefix: str, name: str) -> dict[str, Any]:
    """Return the fields of some records as columns."""
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    require_columns(len(keys), name)
    return {f"{prefix}{key}": typed_column([record.get(key) for record in records]) for key in keys}


def wanted_variable(options: Options) -> str | None:
    """Return the name of the list that the caller says holds the fitness."""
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
    if not are_records or (records and has_labels_as_keys(records[0], wanted_variable(options))):
        is_curve = without_curve(stem) is not None and not isinstance(content, dict)
        return pd.DataFrame({"history" if is_curve else CONTENT: typed_column([content])})
    return pd.DataFrame(columns_of(records, "", name))
