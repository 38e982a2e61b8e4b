"""Parsing files into one table."""

import bisect
import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evostats.io.tables import arrays, binary, cut_off, json_files, notes, prose, sentences
from evostats.io.tables.containers import frame_of
from evostats.io.tables.delimited import Cells, Content, alike, delimited
from evostats.io.tables.header import is_comment, is_value, joined_levels
from evostats.io.tables.limits import require_columns
from evostats.io.tables.numbers import Notation, typed
from evostats.io.tables.options import Options
from evostats.io.tables.pooling import with_notes
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Provenance, Table
from evostats.io.tables.vocabulary import (
    VAGUE_FITNESS,
    is_bookkeeping,
    letters,
    role_of,
    suggests_fitness,
)
from evostats.io.tables.workbooks import sheet_cells
from evostats.log.names import AXES, listing
from evostats.tracking import track

_SUFFIXES = {
    "csv": ".csv .tsv .tab .txt .dat .log .out",
    "xlsx": ".xlsx .xlsm .xls .ods",
    "parquet": ".parquet .pq",
    "jsonl": ".jsonl .ndjson",
    "json": ".json",
    "npy": ".npy",
    "npz": ".npz",
    "mat": ".mat",
}
KINDS = ("tsv", *_SUFFIXES)
_VERBATIM = ("algorithm", "problem", "experiment", "run", "individual", "genome", "target_genome")
_ESSENTIAL = ("algorithm", "problem", *AXES, "fitness", "min_fitness", "max_fitness")


@dataclass(frozen=True)
class File:
    """A file on disk, its name in messages, and the sheet of it that is meant."""

    path: Path
    name: str
    sheet: str | int | None = None


def kind_of(path: Path) -> str | None:
    """Tell from its name what kind of table a file holds."""
    suffix = path.suffix.lower()
    return next((kind for kind, names in _SUFFIXES.items() if suffix in names.split()), None)


def read_table(path: Path) -> pd.DataFrame:
    """Return a file's rows under their headers, with text as categories."""
    return read_tables([File(path, str(path))], Options()).frame


def read_tables(
    files: Sequence[File], options: Options, settings: Sequence[notes.Fields] = ()
) -> Table:
    """Stack the rows of several files, each of which may come with its settings."""
    first, parts = _parsed(files[0], options), list[Cells | pd.DataFrame]()
    if files[1:] and isinstance(first, Cells) and first.delimiter and not first.cut_line:
        parts += alike([file.path for file in files], first, options.encoding) or []
    parts = parts or [
        first,
        *(_parsed(file, options) for file in track(files[1:], "Reading files")),
    ]
    parts = [_without(part, options.skip) for part in parts] if options.skip else parts
    names = [file.name for file in files]
    headers = _harmonised(names, list(map(_headers, parts)), options)
    texts = [part for part in parts if isinstance(part, Cells)]
    notation = Notation(options.decimal, options.missing)
    notation = replace(notation, semicolons=any(part.delimiter == ";" for part in texts))
    verbatim = {name for own in headers for name in own if _role(name, options) in _VERBATIM}
    pieces = [
        part.text.rename_columns(own) if isinstance(part, Cells) else part.set_axis(own, axis=1)
        for part, own in zip(parts, headers, strict=True)
    ]
    if len(texts) == len(parts):
        frame, notation = typed(_stacked(pieces), verbatim, notation)
    else:
        frames = [typed(p, verbatim, notation)[0] if isinstance(p, pa.Table) else p for p in pieces]
        frame = pd.concat(frames, ignore_index=True)
    lines = [part.lines if isinstance(part, Cells) else None for part in parts]
    cut = [
        f"{name} (line {line} is cut off)"
        for name, part in zip(names, parts, strict=True)
        if (line := part.cut_line if isinstance(part, Cells) else part.attrs.get("cut_line"))
    ]
    provenance = Provenance(names, [len(piece) for piece in pieces], lines, cut)
    name = names[0] + (f" (and {len(names) - 1} more)" if names[1:] else "")
    has_header = not isinstance(first, Cells) or first.has_header
    blocks = [
        {row: own | fields for row, fields in _blocks(part).items()}
        for part, own in zip(parts, settings or [{}] * len(parts), strict=True)
    ]
    return with_notes(Table(frame, name, notation, provenance, has_header), blocks, options)


def first_row(file: File, options: Options) -> dict[str, str]:
    """Return a file's headers, each with the text of its first cell."""
    part = _parsed(file, options)
    row = part.text.slice(0, 1).to_pylist()[0] if isinstance(part, Cells) else dict(part.iloc[0])
    return {name: str(cell) if np.isscalar(cell) else "" for name, cell in row.items()}


def is_empty(file: File, options: Options) -> bool:
    """Tell whether a file has no rows of data."""
    try:
        _parsed(file, options)
    except ValueError as error:
        return isinstance(error, cut_off.NoRowsError)
    return False


def _headers(part: Cells | pd.DataFrame) -> list[str]:
    return list(part.text.column_names if isinstance(part, Cells) else part.columns)


def _role(name: str, options: Options) -> str | None:
    """Return the role that the caller gave a column, else its usual one."""
    stated = (
        role for role, given in options.columns.items() if isinstance(given, str) and given == name
    )
    return next(stated, None) or role_of(name)


def _content(name: str, options: Options) -> Content:
    role = _role(name, options)
    return "axis" if role in AXES else "verbatim" if role in _VERBATIM else "values"


def without_rows(frame: pd.DataFrame, skip: Sequence[str]) -> pd.DataFrame:
    """Leave out the rows that have one of these texts in a cell."""
    found = frame.select_dtypes(exclude="number").astype(str).isin(skip).any(axis=1)
    return frame[~found].infer_objects()


def _without(part: Cells | pd.DataFrame, skip: Sequence[str]) -> Cells | pd.DataFrame:
    if isinstance(part, pd.DataFrame):
        return without_rows(part, skip)
    found = (
        pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(skip)) for cells in part.text.columns
    )
    kept = ~np.asarray(functools.reduce(pc.or_, found))
    return replace(part, text=part.text.filter(kept), lines=np.asarray(part.lines)[kept].tolist())


def _stacked(tables: list[Any]) -> Any:
    types: dict[str, set[Any]] = {}
    for schema in {table.schema for table in tables}:
        for column in schema:
            types.setdefault(column.name, set()).add(column.type)
    if mixed := {name for name, found in types.items() if len(found) > 1}:
        tables = [
            t.cast(pa.schema(c.with_type(pa.string()) if c.name in mixed else c for c in t.schema))
            for t in tables
        ]
    return pa.concat_tables(tables, promote_options="default")


def _harmonised(
    paths: Sequence[str], headers: list[list[str]], options: Options
) -> list[list[str]]:
    """Give a column one name in all files, or its values would be missing from some runs."""
    if len(headers) == 1:
        return headers
    spelling: dict[str, str] = {}
    renamed: dict[tuple[str, ...], list[str]] = {}
    for names in dict.fromkeys(map(tuple, headers)):
        keys = [_role(name, options) or letters(name) for name in names]
        counts = Counter(keys)
        usual = [
            spelling.setdefault(key, name) if counts[key] == 1 else name
            for key, name in zip(keys, names, strict=True)
        ]
        renamed[names] = usual if len(set(usual)) == len(usual) else list(names)
    everything = dict.fromkeys(name for names in renamed.values() for name in names)
    needed = [name for name in everything if _role(name, options) in _ESSENTIAL]
    if not any(_role(name, options) == "fitness" for name in needed):
        needed += [n for n in everything if letters(n) in VAGUE_FITNESS or suggests_fitness(n)]
    for names, usual in renamed.items():
        lacking = [name for name in needed if name not in usual]
        if set(usual).isdisjoint(next(iter(renamed.values()))):
            lacking = [name for name in everything if name not in set(usual)]
        if lacking:
            raise ValueError(
                f"{paths[headers.index(list(names))]} lacks {listing(lacking)}, which other files "
                f"have; its columns are {listing(names)}. Leave it out with a narrower pattern, or "
                "read the two kinds apart and join them with evostats.combine."
            )
    return [renamed[tuple(names)] for names in headers]


def _parsed(file: File, options: Options) -> Cells | pd.DataFrame:
    """Parse one file: into cells of text, or into a frame where its values have types."""
    path, kind = file.path, options.format or kind_of(file.path) or "csv"
    try:
        options = replace(options, encoding=binary.encoding_of(path, options.encoding))
        binary.refuse_unreadable(path, as_text=kind in ("csv", "tsv", "json", "jsonl"))
        if options.line:
            return _with_whole_end(path, prose.line_cells(path, options), options)
        if kind in ("csv", "tsv"):
            return _with_whole_end(path, _text_cells(path, options), options)
        if kind == "xlsx":
            return sheet_cells(path, file.sheet, options)
        frame = _frame(file, kind, options)
    except UnicodeError:
        binary.refuse_undecodable(path, options.encoding)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error
    if frame.empty:
        raise cut_off.NoRowsError(path)
    return frame


def _text_cells(path: Path, options: Options) -> Cells:
    """Split a text file into cells, unless it is a printed log."""
    try:
        cells = delimited(path, options, functools.partial(_content, options=options))
    except UnicodeError:
        raise
    except ValueError:
        sentences.refuse_printed_log(path, options)
        raise
    if cells.text.column_names[0] == path.name:
        cells = _with_labels_named(cells)
    names = cells.text.column_names
    known = sum(bool(role_of(name)) for name in names)
    is_table = known > (cells.delimiter == " ") and not any(map(is_value, names))
    if not options.columns and not is_table:
        sentences.refuse_printed_log(path, options)
    if not cells.has_header and len(names) == 1 and not options.columns:
        _ask_about_zero(path, cells)
    return cells


def _with_labels_named(cells: Cells) -> Cells:
    """Rename a column that its file's name heads. Labels such as ``FEs = 100`` name it."""
    labels = cells.text.column(0).cast(pa.string())
    parts = pd.Series(labels.to_pylist()).str.extract(r"^(.*?(\w+) *= *)(\d+) *$")
    name = "Unnamed: 0"
    if parts[0].notna().all() and parts[0].nunique() == 1 and role_of(parts[1][0]):
        name, labels = parts[1][0], pa.array(parts[2].tolist(), pa.string())
    return replace(cells, text=cells.text.set_column(0, name, labels))


def _ask_about_zero(path: Path, cells: Cells) -> None:
    """Ask about a first line of 0, which pandas writes above a column without a name."""
    texts = cells.text.column(0).cast(pa.string())
    if len(texts) > 1 and cells.lines[0] == 1 and texts[0].as_py() == "0":
        is_alone = pc.sum(pc.equal(texts, "0")).as_py() == 1
        ask(
            f"The 0 in line 1 of {path} may be the header that pandas writes. If so, delete it.",
            *([answer("it is a header", skip=["0"])] if is_alone else []),
            answer("it is a value", columns={"fitness": 0}),
        )


def _with_whole_end(path: Path, cells: Cells, options: Options) -> Cells:
    """Ask about a last row that may have been cut off, or leave it out as damaged."""
    lines = [] if cells.cut_line else cut_off.unended_lines(path, options.encoding)
    regex = prose.regex_of(options.line[-1]) if options.line else None
    rows = [line for line in lines if (regex.search(line) if regex else not is_comment(line))]
    if not rows or rows[-1] != lines[-1] or is_bookkeeping(cells.text.column_names[-1]):
        return cells
    if not cut_off.looks_cut(rows, cells.delimiter):
        return cells
    if not options.skip_damaged:
        ask(
            f"{path} ends in {lines[-1][-60:]!r} without a line end, and that number has fewer "
            "digits than those above it. If it is whole, add the line end.",
            answer("the line was cut off", skip_damaged=True),
        )
    return replace(cells, text=cells.text[:-1], lines=cells.lines[:-1], cut_line=cells.lines[-1])


def _blocks(part: Cells | pd.DataFrame) -> dict[int, notes.Fields]:
    if not isinstance(part, Cells) or not part.notes:
        return {0: {}}
    below = [(bisect.bisect(part.lines, line), text) for line, text in part.notes]
    return notes.blocks_of(below, len(part.lines))


def _frame(file: File, kind: str, options: Options) -> pd.DataFrame:
    path, cut_line = file.path, None
    if kind == "parquet":
        return flattened(pd.read_parquet(path), file.name)
    if kind == "jsonl" and (frame := json_files.uniform_lines(path, options.encoding)) is not None:
        return frame
    if kind in ("json", "jsonl"):
        content, cut_line = json_files.json_content(path, options)
    else:
        content = arrays.matlab_content(path) if kind == "mat" else arrays.numpy_content(path)
    frame = frame_of(content, options, file.name, path.stem)
    if cut_line:
        frame.attrs["cut_line"] = cut_line
    return frame


def flattened(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the frame with text headers, and with any labels in its index as columns."""
    require_columns(frame.shape[1], name)
    headers = [
        "_".join(str(part) for part in one if part != "") if isinstance(one, tuple) else str(one)
        for one in frame.columns
    ]
    if isinstance(frame.columns, pd.MultiIndex):
        # reset_index leaves the lower levels of its columns empty.
        full = [k for k, one in enumerate(frame.columns) if "" not in one]
        titles = ["" if title is None else str(title) for title in frame.columns.names]
        levels = [list(map(str, level)) for level in zip(*frame.columns[full], strict=True)]
        joined = joined_levels(titles, levels) if full else None
        for k, header in zip(full, joined or (), strict=False):
            headers[k] = header
    frame = frame.set_axis([header.strip() for header in headers], axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"{name} has several columns named {listing(repeated)}. Rename them.")
    for level, label in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if str(label) not in frame and (label is not None or labels.dtype.kind not in "iu"):
            frame.insert(0, f"Unnamed: {level}" if label is None else str(label), labels)
    return frame.reset_index(drop=True)
