"""The cells of a delimited file, still as text."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal, NoReturn, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evostats.io.tables import surplus
from evostats.io.tables.cut_off import NoRowsError, looks_cut, unended_lines
from evostats.io.tables.header import Header, split_head, unnamed
from evostats.io.tables.keys import INVISIBLE
from evostats.io.tables.limits import require_columns
from evostats.io.tables.lines import Row, csv_rows, filled, is_filler, is_value, split
from evostats.io.tables.notes import text_of
from evostats.io.tables.numbers import Notation, has_decimal_points
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import dimension_of, words
from evostats.log.names import listing
from evostats.tracking import track

# The spelling of a label or a bit string matters, and an axis counts.
Content: TypeAlias = Literal["axis", "verbatim", "values"]

HEAD = 100
_MOST_NOTES = 6
_LARGE = 2**20
_COUNT = re.compile(r"0|[1-9][0-9]{0,8}")
_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Cells:
    """An Arrow table, the line of each row, and the delimiter that split them."""

    text: Any
    lines: Sequence[int]
    delimiter: str = ""
    has_header: bool = True
    # The comments and titles, each with its line.
    notes: Sequence[tuple[int, str]] = ()
    # The last line, if it was left out as cut off.
    cut_line: int | None = None


def open_text(path: Path, encoding: str) -> IO[str]:
    """Open a file as text."""
    return path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def delimited(path: Path, options: Options, content: Callable[[str], Content]) -> Cells:
    """Split a text file: with Arrow where all its rows are regular, else row by row.

    ``content`` tells from its name what a column holds.
    """
    with open_text(path, options.encoding) as file:
        head = list(itertools.islice(file, HEAD))
        if any("\0" in line for line in head):
            raise UnicodeError
        rest: Iterable[str] = file
        if is_coloured := any("\x1b" in line for line in head):
            head = [INVISIBLE.sub("", line) for line in head]
            rest = (INVISIBLE.sub("", line) for line in file)
        # Before the slower look at every cell.
        most = max((line.count(mark) for line in head[:3] for mark in ",;\t"), default=0)
        require_columns(most + 1 if '"' not in "".join(head[:3]) else 0, path)
        head = [_unless_skipped(line, options.skip) for line in head] if options.skip else head
        delimiter, numbered, header = split_head(head)
        rows = [row for _, row in numbered]
        require_columns(len(header.names), path)
        body = rows[header.skip :]
        if all(is_filler(row, header.names) for row in body):
            raise NoRowsError(path)
        header = surplus.without_short_comment(path, header, rows, delimiter, options)
        surplus.refuse_shifted_columns(path, header, numbered, head, delimiter)
        skip = numbered[header.skip][0] - 1
        plain = [row for _, row in csv_rows(head[skip:], delimiter, strip=False)]
        pairs = zip(plain, body, strict=False)
        is_plain = len(rows) == len(head) and not is_coloured
        if is_plain and all(a == b or [*map(str.lstrip, a)] == b for a, b in pairs):
            for types in _types(path, header.names, body, options, content):
                try:
                    text = _arrow(str(path), options.encoding, delimiter, skip, types)
                except pa.ArrowInvalid:
                    continue
                lines = range(skip + 1, skip + 1 + len(text))
                titles = _titles(numbered, header, delimiter)
                cells = Cells(text, lines, delimiter, header.found, titles)
                return _tidied(path, header.names, cells, options)
        every = split(itertools.chain(head, rest), delimiter)
        return gathered(path, header, every, delimiter, options)


def _titles(
    rows: Sequence[tuple[int, Row]], header: Header, delimiter: str
) -> list[tuple[int, str]]:
    """List the rows above the header, as text with its line."""
    return [(line, text_of(row, delimiter)) for line, row in rows[: header.skip - header.found]]


def _unless_skipped(line: str, skip: Sequence[str]) -> str:
    """Blank a line that begins with a text to skip, so that it is not taken for the header."""
    return "\n" if any(re.match(rf"\s*{re.escape(text)}[\s,;|]", line) for text in skip) else line


def _types(
    path: Path, names: Row, body: Sequence[Row], options: Options, content: Callable[[str], Content]
) -> list[tuple[Any, ...]]:
    """List the columns' types to try. A large file is worth those that its first rows suggest."""
    text = (pa.string(),) * len(names)
    if path.stat().st_size <= _LARGE or options.skip:
        return [text]
    notation = Notation(options.decimal, options.missing)
    likely = tuple(_type(body, k, content(name), notation) for k, name in enumerate(names))
    without_counts = tuple(_TEXT if one == pa.int32() else one for one in likely)
    return list(dict.fromkeys([likely, without_counts, text]))


def alike(paths: Sequence[Path], first: Cells, encoding: str) -> list[Cells] | None:
    """Parse files in one call if all have the first's header and plain rows; else return None.

    Many small files would otherwise spend their time on being looked at one by one.
    """
    names, (header, _, _) = first.text.column_names, paths[0].read_bytes().partition(b"\n")
    if encoding != "utf-8" or first.delimiter == " " or first.lines[0] != 2 or not first.has_header:
        return None
    bodies = []
    for path in track(paths, "Reading files"):
        if path.stat().st_size > _LARGE:
            return None
        own, _, body = path.read_bytes().partition(b"\n")
        if own != header or not body or any(mark in body for mark in (b'"', b"[", b"\0")):
            return None
        unended = [] if body.endswith(b"\n") else body.decode(errors="replace").splitlines()
        if unended and looks_cut(unended, first.delimiter):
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


def _type(body: Sequence[Row], k: int, content: Content, notation: Notation) -> Any:
    sample = [row[k] for row in body if len(row) > k]
    if content == "axis" and not notation.missing and all(map(_COUNT.fullmatch, sample)):
        return pa.int32()
    return pa.float64() if content == "values" and has_decimal_points(sample, notation) else _TEXT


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


def gathered(
    path: Path, header: Header, rows: Sequence[tuple[int, Row]], delimiter: str, options: Options
) -> Cells:
    """Collect the rows below the header, with their lines, into columns."""
    notes, rows = _titles(rows, header, delimiter), rows[header.skip :]
    names, lines, kept = header.names, [], []
    is_matrix = not header.found and bool(options.dims or options.across)
    if is_matrix:  # runs may differ in length
        names = unnamed(max(len(row) for _, row in rows if not is_filler(row, [])))
    width, cut_line = len(names), None
    named = max((k + 1 for k, name in enumerate(names) if name), default=0)
    for line, row in rows:
        if len(row) != width:
            if is_filler(row, names):
                notes.append((line, text_of(row, delimiter)))
                continue
            if filled(row)[0] in options.skip:
                continue
            if (len(row) < named and not is_matrix) or filled(row[width:]):
                is_last = bool(delimiter) and header.found and line == rows[-1][0]
                is_cut = (
                    is_last and len(row) < width and bool(unended_lines(path, options.encoding))
                )
                if is_cut and options.skip_damaged:
                    cut_line = line
                    continue
                _refuse_row(f"{path}, line {line}", row, header, rows, delimiter, is_cut)
            row = (row + [""] * width)[:width]
        lines.append(line)
        kept.append(row)
    if not kept:
        raise NoRowsError(path)
    columns = [
        pa.array([cell or None for cell in one], pa.string()) for one in zip(*kept, strict=True)
    ]
    cells = Cells(pa.table(columns, names=names), lines, delimiter, header.found, notes, cut_line)
    return _tidied(path, names, cells, options)


def _refuse_row(
    where: str,
    row: Row,
    header: Header,
    rows: Sequence[tuple[int, Row]],
    delimiter: str,
    is_cut: bool,
) -> NoReturn:
    width, cause, answers = len(header.names), "Quote cells that hold the delimiter.", []
    if len(row) < width:
        cause = "If it is a note or was cut off, delete it; else add its empty cells."
    elif surplus.may_have_decimal_commas(row, delimiter):
        cause += f" {surplus.DECIMAL_COMMAS}"
    first = filled(row)[0]
    if not header.found and is_value(first):
        pairs = [("run", "generation"), ("problem", "run"), ("algorithm", "problem")]
        answers = [answer(f"a row is one {a}, and lists its {b}s", dims=(a, b)) for a, b in pairs]
    elif 2 * sum(map(is_value, header.names)) > width:
        answers = [answer("the line of numbers above is a note", skip=header.names[:1])]
    elif not is_value(first) and 2 * len(row) <= width + 1:
        notes = {filled(other)[0] for _, other in rows if len(other) != width and filled(other)}
        data = {filled(other)[0] for _, other in rows if len(other) == width and filled(other)}
        # A text above a repeated header is a title, and must not be skipped.
        steps = itertools.pairwise(other for _, other in rows if not is_filler(other, []))
        has_titles = any(len(a) != width and filled(b) == filled(header.names) for a, b in steps)
        if has_titles or dimension_of(notes):
            cause = "If it is a title, put the titles in a column, or each table in its own file."
        elif len(notes) <= _MOST_NOTES and not notes & data and not any(map(is_value, notes)):
            answers = [answer("such lines are notes", skip=sorted(notes))]
    ask(
        f"{where} has {len(row)} cell(s), but there are {width} columns: "
        f"{listing(header.names)}. {cause}",
        *(answers or [answer("the line was cut off", skip_damaged=True)] * is_cut),
    )


def _tidied(path: Path, names: Row, cells: Cells, options: Options) -> Cells:
    """Leave out rows and columns that hold no data, and name the columns."""
    text, lines, notes = cells.text, cells.lines, list(cells.notes)
    last = str(text.columns[-1][-1].as_py()) if len(text) else ""
    if cells.delimiter and "\n" in last and not last.endswith(("]", ")")):
        rest = last.split("\n")[1]
        if not rest or rest.count(cells.delimiter) >= len(names) - 1:
            raise ValueError(f"{path}, line {lines[-1]} opens a quote that is never closed.")
    suspects = _suspects(text.column(0), names[0])
    if len(suspects):
        picked = zip(*(column.take(suspects).to_pylist() for column in text.columns), strict=True)
        keep = np.ones(len(text), bool)
        for k, values in zip(suspects.tolist(), picked, strict=True):
            row = ["" if value is None else str(value) for value in values]
            keep[k] = not is_filler(row, names)
            if not keep[k]:
                notes.append((lines[k], text_of(row, cells.delimiter)))
            if k and keep[k - 1] and filled(row) == filled(names):
                _refuse_title(path, cells, k - 1, options)
        text, lines = text.filter(keep), np.asarray(lines)[keep]  # type: ignore[assignment]
    used = [
        k
        for k, name in enumerate(names)
        if (name and cells.has_header) or text.column(k).null_count < len(text)
    ]
    kept = [names[k] or f"Unnamed: {i}" for i, k in enumerate(used)]
    kept = kept if cells.has_header else unnamed(len(used))
    if repeated := [name for name, count in Counter(kept).items() if count > 1]:
        raise ValueError(f"{path} has several columns named {listing(repeated)}. Rename them.")
    header = words(" ".join(names))
    notes = [(line, note) for line, note in sorted(notes) if words(note) not in ("", header)]
    notes = [
        (line, note) for line, note in notes if not {note, note.lstrip("#% ")} & {*options.skip}
    ]
    return replace(cells, text=text.select(used).rename_columns(kept), lines=lines, notes=notes)


def _refuse_title(path: Path, cells: Cells, row: int, options: Options) -> None:
    """Refuse a lone text above a repeated header, which labels the block below it."""
    texts = filled([str(column[row]) for column in cells.text.columns if column[row].is_valid])
    is_lone = len(texts) == 1 < cells.text.num_columns
    if is_lone and not is_value(texts[0]) and texts[0] not in options.skip:
        raise ValueError(
            f"{path}, line {cells.lines[row]}: {texts[0]!r} is the title of a further table. Put "
            "the titles in a column, or each table in its own sheet or file. If the titles mean "
            "nothing, list them in skip=."
        )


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
