"""The labels of a dimension, from the column that holds them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.keys import Key, first_rows, groups, key_of, misspelt
from evostats.io.tables.questions import answer
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import SUMMARY, words
from evostats.log.labels import label_array
from evostats.log.names import AXES, listing

_MARGINS = ("all", "overall", "mean", "average", "avg")
# Benchmarks have these names too, so they pass for problems unless they end the table.
_ALSO_PROBLEMS = ("sum", "max", "min", "median", "friedman")


def label_key(table: Table, role: str, columns: list[str], *, stated: bool = False) -> Key:
    """Index the column that labels a dimension. Several columns make one label together.

    In a factor that the caller ``stated``, empty cells are always the label None.
    """
    cells = table.frame[columns[0]]
    if len(columns) > 1:
        cells = _joined(table, columns)
    elif role == "generation" and cells.dtype.kind == "O":
        if pd.api.types.infer_dtype(cells.iloc[:1].tolist()) in ("date", "datetime"):
            cells = pd.to_datetime(cells)
        else:
            _refuse_summary_rows(table, key_of(cells), role, columns[0])
            cells = pd.Series(table.numbers(columns[0]))
    key = key_of(cells, natural=role in ("run", "individual"))
    if key.labels.dtype.kind == "O" and (blank := key.labels == "").any():
        key = key_of(cells.where(~blank[key.codes]))
    if key.codes.min() < 0:
        return _with_none(table, key, role, columns[0], stated)
    if key.labels.dtype.kind == "f" and role in AXES:
        return Key(key.codes, _whole(key.labels))
    if key.labels.dtype.kind == "O":
        if slip := misspelt(key):
            table.refuse(slip[0], columns[0], slip[1])
        if columns[0] not in table.origins:
            _refuse_summary_rows(table, key, role, columns[0])
    return key


def _joined(table: Table, columns: list[str]) -> pd.Series:
    parts = [key_of(table.frame[name]) for name in columns]
    parts = [Key(part.codes + 1, np.array(["", *map(str, part.labels)])) for part in parts]
    group = groups(parts, len(table.frame))
    texts = zip(*(part.labels[part.codes[first_rows(group)]] for part in parts), strict=True)
    names = ["_".join(filter(None, text)) for text in texts]
    if len(set(names)) < len(names):
        raise ValueError(f"Joined by '_', different values of {columns} give the same label.")
    return pd.Series(np.array(names, object)[group.codes])


def _whole(labels: NDArray[Any]) -> NDArray[Any]:
    """Return floats as the integers that they were before pandas put NaN among them."""
    whole = labels.dtype.kind == "f" and (np.abs(labels) < 2**53).all() and not (labels % 1).any()
    return labels.astype(np.int64) if whole else labels


def _with_none(table: Table, key: Key, role: str, column: str, stated: bool) -> Key:
    """Take empty cells for a level such as ``crossover=None``, unless someone left them out."""
    gaps, *rows = np.bincount(key.codes + 1)
    like_a_level = bool(rows) and min(rows) / 2 < gaps < 1.5 * max(rows)
    answers = []
    if role in (*AXES, "algorithm", "problem"):
        is_level = like_a_level and role not in AXES and table.frame[column].dtype == object
    else:
        own_parameter = table.has("algorithm") and _has_only_gaps(table, key)
        is_level = stated or (like_a_level and not own_parameter)
        if own_parameter:
            merged = {"algorithm": [*table.roles["algorithm"], column]}
            answers.append(answer("only some algorithms have it", columns=merged))
        if 2 * gaps > min(rows, default=0):
            answers.append(answer("an empty cell means None", columns={column: column}))
    if not is_level:
        why = f"leaves the row without its {role}. Fill it in, or delete the row."
        table.refuse(key.codes.argmin(), column, why, *answers)
    labels = label_array([*_whole(key.labels), None])
    return Key(np.where(key.codes < 0, len(key), key.codes), labels)


def _has_only_gaps(table: Table, key: Key) -> bool:
    """Tell whether some algorithm has no value at all of a setting."""
    algorithm = key_of(table.frame[table.roles["algorithm"][0]])
    return len(np.unique(algorithm.codes[key.codes >= 0])) < len(algorithm)


def _refuse_summary_rows(table: Table, key: Key, role: str, column: str) -> None:
    summaries = [k for k, label in enumerate(key.labels) if SUMMARY.fullmatch(words(str(label)))]
    if not summaries:
        return
    if role not in AXES:
        if len(summaries) == len(key):
            return
        # "Best" or "Mean" can name a strategy, but then it has as many rows as the others.
        rows = np.bincount(key.codes)
        is_wide = table.origin("fitness") == "cells"
        summaries = [
            k
            for k in summaries
            if role == "problem"
            or rows[k] == 1 < rows.max()
            or "total" in words(key.labels[k])
            or (is_wide and words(key.labels[k]) in _MARGINS)
        ]
        suspects = {key.codes[0], key.codes[-1]}
        if role == "problem":
            suspects = {k for k in summaries if words(key.labels[k]) not in _ALSO_PROBLEMS}
        if key.codes[-1] not in summaries and suspects.isdisjoint(summaries):
            return
    labels = key.labels[summaries].tolist()
    table.refuse(
        np.argmax(key.codes == summaries[0]),
        column,
        f"looks like a summary of other rows, and no {role}. If it is one, rename it.",
        answer(f"the rows {listing(labels)} sum up the others", skip=labels),
    )


def filled_down(table: Table, columns: list[str]) -> Table:
    """Repeat labels that stand only at the head of equally long groups, as merged cells do."""
    frame = table.frame.copy(deep=False)
    for name in columns:
        cells = frame[name]
        if pd.isna(cells.array[:2]).tolist() != [False, True]:
            continue
        heads = np.flatnonzero(cells.notna())
        even = np.ptp(np.diff(heads, append=len(cells))) == 0
        if even and len(heads) > 1 and np.diff(key_of(cells).codes[heads]).all():
            labels = cells.ffill()
            frame[name] = _whole(labels.to_numpy()) if labels.dtype.kind == "f" else labels
    return replace(table, frame=frame)
