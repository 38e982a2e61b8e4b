"""Parsing one file into cells."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evostats.io.printed import prose, sentences
from evostats.io.tables import arrays, binary, cut_off, json_files
from evostats.io.tables.containers import frame_of
from evostats.io.tables.delimited import Cells, Content, delimited
from evostats.io.tables.header import joined_levels
from evostats.io.tables.keys import INVISIBLE
from evostats.io.tables.limits import require_columns
from evostats.io.tables.lines import is_comment, is_value
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import (
    is_bookkeeping,
    role_of,
)
from evostats.io.tables.workbooks import sheet_cells
from evostats.log.names import AXES, listing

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
VERBATIM = ("algorithm", "problem", "experiment", "run", "individual", "genome", "target_genome")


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


def stated_role(name: str, options: Options) -> str | None:
    """Return the role that the caller gave a column, else its usual one."""
    stated = (
        role for role, given in options.columns.items() if isinstance(given, str) and given == name
    )
    return next(stated, None) or role_of(name)


def _content(name: str, options: Options) -> Content:
    role = stated_role(name, options)
    return "axis" if role in AXES else "verbatim" if role in VERBATIM else "values"


def parsed(file: File, options: Options) -> Cells | pd.DataFrame:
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


def first_row(file: File, options: Options) -> dict[str, str]:
    """Return a file's headers, each with the text of its first cell."""
    part = parsed(file, options)
    row = part.text.slice(0, 1).to_pylist()[0] if isinstance(part, Cells) else dict(part.iloc[0])
    return {name: str(cell) if np.isscalar(cell) else "" for name, cell in row.items()}


def is_empty(file: File, options: Options) -> bool:
    """Tell whether a file has no rows of data."""
    try:
        parsed(file, options)
    except ValueError as error:
        return isinstance(error, cut_off.NoRowsError)
    return False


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
    frame = frame.set_axis([INVISIBLE.sub("", header).strip() for header in headers], axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"{name} has several columns named {listing(repeated)}. Rename them.")
    for level, label in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if str(label) not in frame and (label is not None or labels.dtype.kind not in "iu"):
            frame.insert(0, f"Unnamed: {level}" if label is None else str(label), labels)
    return frame.reset_index(drop=True)
