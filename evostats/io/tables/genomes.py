"""Cells that hold several values: lists, bit strings and words."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evostats.io.tables.keys import Codes
from evostats.io.tables.numbers import MISSING
from evostats.io.tables.questions import Answer, answer
from evostats.io.tables.table import Table
from evostats.memory import require_memory

# What Python and NumPy print around a list's values.
_WRAPPING = r"array\('\w',|,\s*dtype=[\w.]+|\b(np\.\w+|array|tensor|Individual)\(|[\[\](){}'\"]"
_LOST_ZEROS = (
    "is a bit string that was stored as a number, which loses leading zeros or digits. Keep the "
    "column as text (with pandas, dtype=str)."
)
_NO_GENOME = answer("the genes are not needed", columns={"genome": None})


def _text(cells: pd.Series) -> Any:
    if cells.dtype == object or cells.dtype.kind != "O":
        cells = cells.map(str, "ignore").astype(object)
    text = pc.utf8_trim_whitespace(pa.array(cells, from_pandas=True).cast(pa.large_string()))
    empty = pc.is_in(text, pa.array([*MISSING, "NA", "NaN", "None"], pa.large_string()))
    text = pc.if_else(empty, "", text).fill_null("")
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _matches(text: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern), bool)


def _rows(flat: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """Stack rows of values. A gene that a row lacks is NaN, or "" among symbols."""
    shape = len(lengths), int(lengths.max())
    if lengths.min() == shape[1]:
        return flat.reshape(shape)
    require_memory({"row": shape[0], "gene": shape[1]}, 8, "One list is far longer than the rest.")
    rows = np.full(shape, "", flat.dtype) if flat.dtype.kind == "U" else np.full(shape, np.nan)
    rows[np.arange(shape[1]) < lengths[:, None]] = flat
    return rows


def lists(table: Table, column: str, *answers: Answer) -> NDArray[Any] | None:
    """Return a column of lists as rows of values, or None where it holds something else."""
    cells = table.frame[column]
    if cells.dtype.kind != "O":
        return None
    sample = cells.iloc[:200].dropna().tolist() or cells.dropna().iloc[:200].tolist()
    if any(np.iterable(cell) and not isinstance(cell, str) for cell in sample):
        arrays = [np.array(cell).ravel() if np.iterable(cell) else np.zeros(0) for cell in cells]
        flat = np.concatenate([array for array in arrays if len(array)] or arrays)
        flat = np.array(flat.tolist()) if flat.dtype == object else flat
        return _rows(flat, np.array([len(array) for array in arrays]))
    opening = r"^([\[({]|array\(|tensor\(|Individual\()"
    head = _text(pd.Series(sample, dtype=object))
    if not _matches(head, rf"{opening}|^[-+\d.e]+([,;|\s]+[-+\d.e]+)+$").any():
        return None
    text = _text(cells)
    if (cut := _matches(text, r"\.\.\.")).any():
        why = "was shortened when it was printed, and lacks values. Log array.tolist() instead."
        table.refuse(cut.argmax(), column, why, *answers)
    if (unclosed := _matches(text, opening) & ~_matches(text, r"[\])}]$")).any():
        table.refuse(unclosed.argmax(), column, "is a list that was cut off.", *answers)
    if _matches(text, "[(){}'\"]").any():
        text = pc.replace_substring_regex(text, _WRAPPING, " ")
    # In "0,5; 1,5" the commas are decimal.
    spaced = _matches(head, r"^[\[(]?\s*(-?\d+(,\d+)?[;\s]+)+-?\d+(,\d+)?\s*[\])]?$").all()
    for mark in ",;|[]":
        if mark in ",[]" or _matches(head, f"[{mark}]").any():
            text = pc.replace_substring(text, mark, "." if spaced and mark == "," else " ")
    text = pc.ascii_trim_whitespace(text)
    parts = pc.ascii_split_whitespace(pc.if_else(pc.equal(text, ""), None, text))
    values, lengths = parts.flatten(), np.asarray(parts.value_lengths().fill_null(0))
    for kind in (pa.int64(), pa.float64(), pa.bool_()):
        try:
            values[:1000].cast(kind)
            return _rows(np.asarray(values.cast(kind)), lengths)
        except pa.ArrowInvalid:
            pass
    numeric = _matches(values, r"^[-+]?\.?\d")
    if numeric.mean() > 0.9:
        row = np.searchsorted(lengths.cumsum(), numeric.argmin(), side="right")
        table.refuse(row, column, "is not a list of numbers.", *answers)
    return _rows(np.asarray(values).astype(str), lengths)


def genome(table: Table, columns: list[str], cell: Codes) -> NDArray[Any] | None:
    """Return each row's genes, or None for text without any, such as a program's source."""
    if len(columns) > 1:
        if all(table.is_numeric(name) or table.frame[name].dtype == bool for name in columns):
            return np.stack([table.numbers(name) for name in columns], axis=1)
        return np.stack([np.asarray(_text(table.frame[n])).astype(str) for n in columns], axis=1)
    (column,) = columns
    if (genes := lists(table, column, _NO_GENOME)) is not None:
        return genes
    cells = table.frame[column]
    if cells.dtype.kind == "f":
        values = table.numbers(column)
        if 2 * np.count_nonzero(values >= 1e15) > cells.count():
            table.refuse(np.nanargmax(values), column, _LOST_ZEROS, _NO_GENOME)
        cells = cells.map(lambda number: repr(number).removesuffix(".0"), "ignore")
    text = _text(cells)
    lengths = np.asarray(pc.utf8_length(text))
    if not lengths.any():
        return None
    if (rounded := _matches(text, r"^1([.,][01]+)?[eE]\+\d\d+$")).any():
        table.refuse(rounded.argmax(), column, _LOST_ZEROS, _NO_GENOME)
    longest = pd.Series(lengths).groupby(cell).transform("max").to_numpy()
    short = (lengths > 0) & (lengths < longest)
    bits = _matches(text, "^[01]*$")
    if bits.all():
        if short.any() and not _matches(text, "^0.").any():
            table.refuse(short.argmax(), column, _LOST_ZEROS, _NO_GENOME)
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar("", text.type)
        )[0]
        return _rows(np.frombuffer(joined.as_buffer(), np.uint8) - np.uint8(48), lengths)
    if bits.mean() > 0.9 and longest.max() > 3:
        why = "is not a bit string, as the column's other cells are."
        table.refuse(bits.argmin(), column, why, _NO_GENOME)
    if table.is_numeric(column) and (short.any() or not _matches(text, r"^\d*$").all()):
        return table.numbers(column)[:, None]
    if short.any() or _matches(text, r"\(").any():
        return None
    return _rows(np.array(list("".join(text.to_pylist()))), lengths)
