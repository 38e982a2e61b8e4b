"""The cells of text files and spreadsheets, still as text."""

import io
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evostats.io.tables.header import (
    Row,
    csv_rows,
    filled,
    find_delimiter,
    find_header,
    is_filler,
    split,
)
from evostats.io.tables.numbers import Notation, has_decimal_points
from evostats.log.names import listing
from evostats.tracking import track

_HEAD = 100
_LARGE = 2**20
_COUNT = re.compile(r"0|[1-9][0-9]{0,8}")
_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Cells:
    """An Arrow table, the line of each row, and the delimiter that split them."""

    text: Any
    lines: Sequence[int]
    delimiter: str = ""


def open_text(path: Path, encoding: str) -> IO[str]:
    """Open a file, which may be compressed, as text."""
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(pa.input_stream(str(path)), codec, newline="")


def delimited(path: Path, encoding: str, notation: Notation, kind: Callable[[str], str]) -> Cells:
    """Split a text file: with Arrow where all its rows are regular, else row by row.

    ``kind`` tells from its name whether a column is an "axis", other "verbatim" text, or neither.
    """
    with open_text(path, encoding) as file:
        head = list(itertools.islice(file, _HEAD))
        if any("\0" in line for line in head):
            raise UnicodeError("it holds zero bytes")
        delimiter = find_delimiter(head)
        starts, rows = zip(*split(head, delimiter), strict=True) if head else ((), ())
        header = find_header(rows)
        names, body = header.names, rows[header.skip :]
        if not any(not is_filler(row, names) for row in body):
            raise ValueError(f"{path} has no rows of data.")
        skip = starts[header.skip] - 1
        plain = [row for _, row in csv_rows(head[skip:], delimiter, strip=False)]
        pairs = zip(plain, body, strict=False)
        if len(rows) == len(head) and all(a == b or [*map(str.lstrip, a)] == b for a, b in pairs):
            attempts = [(pa.string(),) * len(names)]
            if path.stat().st_size > _LARGE:
                types = tuple(_type(body, k, kind(n), notation) for k, n in enumerate(names))
                attempts[:0] = types, tuple(_TEXT if t == pa.int32() else t for t in types)
            for attempt in dict.fromkeys(attempts):
                try:
                    text = _arrow(pa.input_stream(str(path)), encoding, delimiter, skip, attempt)
                except pa.ArrowInvalid:
                    continue
                lines = range(skip + 1, skip + 1 + len(text))
                return _tidied(path, names, Cells(text, lines, delimiter))
        rest = itertools.islice(split(itertools.chain(head, file), delimiter), header.skip, None)
        return _gathered(path, names, rest, delimiter)


def alike(paths: Sequence[Path], first: Cells, encoding: str) -> list[Cells] | None:
    """Parse files in one call if all have the first's header and plain rows; else return None.

    Many small files would otherwise spend their time on being looked at one by one.
    """
    names, (header, _, _) = first.text.column_names, paths[0].read_bytes().partition(b"\n")
    if encoding != "utf-8" or first.delimiter == " " or first.lines[0] != 2:
        return None
    bodies = []
    for path in track(paths, "Reading files"):
        if path.stat().st_size > _LARGE:
            return None
        own, _, body = path.read_bytes().partition(b"\n")
        if own != header or not body or any(mark in body for mark in (b'"', b"[", b"\0")):
            return None
        bodies.append(body if body.endswith(b"\n") else body + b"\n")
    counts, source = [body.count(b"\n") for body in bodies], pa.BufferReader(b"".join(bodies))
    try:
        text = _arrow(source, encoding, first.delimiter, 0, [pa.string()] * len(names))
    except pa.ArrowInvalid:
        return None
    if len(text) != sum(counts) or len(_suspects(text.column(0), names[0])):
        return None
    text, starts = text.rename_columns(names), itertools.accumulate(counts, initial=0)
    parts = zip(starts, counts, strict=False)
    return [Cells(text.slice(at, n), range(2, n + 2), first.delimiter) for at, n in parts]


def _type(body: Sequence[Row], k: int, kind: str, notation: Notation) -> Any:
    sample = [row[k] for row in body if len(row) > k]
    if kind == "axis" and not notation.missing and all(map(_COUNT.fullmatch, sample)):
        return pa.int32()
    return pa.float64() if not kind and has_decimal_points(sample, notation) else _TEXT


def _arrow(source: Any, encoding: str, delimiter: str, skip: int, types: Sequence[Any]) -> Any:
    names = [str(k) for k in range(len(types))]
    return pyarrow.csv.read_csv(
        source,
        pyarrow.csv.ReadOptions(
            skip_rows=skip, column_names=names, encoding=encoding, block_size=2**22
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _gathered(path: Path, names: Row, rows: Iterable[tuple[int, Row]], delimiter: str) -> Cells:
    lines, kept, width = [], [], len(names)
    named = max((k + 1 for k, name in enumerate(names) if name), default=0)
    for line, row in rows:
        if len(row) != width:
            if is_filler(row, names):
                continue
            if len(row) < named or filled(row[width:]):
                cause = "Quote cells that hold the delimiter."
                if len(row) < named:
                    cause = "If it is a note or was cut off, delete it; else add its empty cells."
                raise ValueError(
                    f"{path}, line {line} has {len(row)} cell(s), but there are {width} columns: "
                    f"{listing(names)}. {cause}"
                )
            row = (row + [""] * width)[:width]
        lines.append(line)
        kept.append(row)
    if not kept:
        raise ValueError(f"{path} has no rows of data.")
    columns = [pa.array(column, pa.string()) for column in zip(*kept, strict=True)]
    columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
    return _tidied(path, names, Cells(pa.table(columns, names=names), lines, delimiter))


def _tidied(path: Path, names: Row, cells: Cells) -> Cells:
    """Leave out rows and columns that hold no data, and name the columns."""
    text, lines = cells.text, cells.lines
    last = str(text.columns[-1][-1].as_py()) if len(text) else ""
    if cells.delimiter and "\n" in last and not last.endswith(("]", ")")):
        rest = last.split("\n")[1]
        if not rest or rest.count(cells.delimiter) >= len(names) - 1:
            raise ValueError(f"{path}, line {lines[-1]} opens a quote that is never closed.")
    suspects = _suspects(text.column(0), names[0])
    if len(suspects):
        picked = zip(*(column.take(suspects).to_pylist() for column in text.columns), strict=True)
        keep = np.ones(len(text), bool)
        keep[suspects] = [
            not is_filler(["" if c is None else str(c) for c in row], names) for row in picked
        ]
        text, lines = text.filter(keep), np.asarray(lines)[keep]  # type: ignore[assignment]
    used = [k for k, name in enumerate(names) if name or text.column(k).null_count < len(text)]
    kept = [names[k] or f"Unnamed: {i}" for i, k in enumerate(used)]
    if repeated := [name for name in dict.fromkeys(kept) if kept.count(name) > 1]:
        raise ValueError(f"{path} has several columns named {listing(repeated)}. Rename them.")
    return Cells(text.select(used).rename_columns(kept), lines, cells.delimiter)


def _suspects(first: Any, name: str) -> Any:
    """Find the rows whose first cell could be that of a filler."""
    flags = first.is_null()
    if first.type in (pa.string(), _TEXT):
        pattern = rf"^\s*($|[#%/=:+]|--|{re.escape(name)}\s*$)"
        parts = (
            [chunk.dictionary for chunk in first.chunks] if first.type == _TEXT else first.chunks
        )
        distinct = pa.chunked_array(parts, pa.string()).unique()
        if len(odd := distinct.filter(pc.match_substring_regex(distinct, pattern))):
            flags = pc.or_(flags, pc.is_in(first, odd))
    return np.asarray(pc.indices_nonzero(flags))


def spreadsheet(path: Path, sheet: str | int | None) -> Cells:
    """Read one sheet of a workbook. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            merges = path.suffix.lower() != ".ods"
            sheets = {
                n: book.get_sheet_by_name(n, load_merged_cells=merges) for n in book.sheet_names
            }
    except CalamineError as error:
        raise ValueError(f"{path} is damaged, or is no workbook: {error}") from error
    choices = [name for name, one in sheets.items() if one.height]
    if not choices:
        raise ValueError(f"{path} has no rows of data.")
    chosen = dict(enumerate(sheets)).get(sheet) if isinstance(sheet, int) else sheet
    if sheet is None and len(choices) == 1:
        chosen = choices[0]
    if chosen not in choices:
        raise ValueError(
            f"{path} has the sheets {listing(choices)}. Choose one, as in sheet={choices[0]!r}."
        )
    rows = [list(map(_cell, row)) for row in sheets[chosen].to_python(skip_empty_area=False)]
    header = find_header(rows[:_HEAD])
    # A label that is merged down several rows belongs to each of them.
    for (top, column), (bottom, _) in sheets[chosen].merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if top >= header.skip else ():
            row[column : column + 1] = rows[top][column : column + 1]
    return _gathered(path, header.names, enumerate(rows[header.skip :], header.skip + 1), "")


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # The exponent keeps a true number from being taken for text with a thousands separator.
    return f"{text}e0" if 1 < abs(value) < 1000 and text[-4:-3] == "." else text
