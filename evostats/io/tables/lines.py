"""Splitting a text's lines into rows of cells, and telling data from filler."""

import csv
import re
import threading
from collections.abc import Iterable

from evostats.io.tables.numbers import MISSING

Row = list[str]
_SIGN = r"[-+\N{MINUS SIGN}]"
NUMBER = re.compile(rf"[\[(]?{_SIGN}?([.,]?\d[\d.,]*((e|[ed]{_SIGN})\d+)?|inf|nan),?[\])]?", re.I)
_COMMENT = re.compile(r"(#+|%+|//)(\s+|$)")
RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*|(:-+:?|-+:)+")
_CSV_LIMIT = threading.Lock()


def csv_rows(lines: Iterable[str], delimiter: str, *, strip: bool) -> list[tuple[int, Row]]:
    """List each row's first line number and its cells, however long they are."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=strip)
    rows, start = [], 1
    # A genome can exceed csv's limit on a cell, which the whole process shares.
    with _CSV_LIMIT:
        limit = csv.field_size_limit(2**30)
        try:
            for row in reader:
                rows.append((start, row))
                start = reader.line_num + 1
        finally:
            csv.field_size_limit(limit)
    return rows


def split(lines: Iterable[str], delimiter: str) -> list[tuple[int, Row]]:
    """List each row's first line number and its cells. A space stands for any whitespace."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return [
        (start, _rejoined(row, delimiter) if "[" in "".join(row) else row)
        for start, row in csv_rows(lines, delimiter, strip=True)
    ]


def _rejoined(row: Row, delimiter: str) -> Row:
    """Mend lists that were written without quotes."""
    cells: Row = []
    depth = 0
    for cell in row:
        if depth > 0:
            cells[-1] += delimiter + cell
        else:
            cells.append(cell)
        if depth > 0 or cell.startswith("["):
            depth += cell.count("[") - cell.count("]")
    return row if depth > 0 else cells


def filled(row: Row) -> Row:
    """Return the cells that hold something."""
    return list(filter(None, map(str.strip, row)))


def is_comment(cell: str) -> bool:
    """Tell whether a row's first cell begins a comment."""
    return cell.startswith(("#", "%", "//"))


def is_filler(row: Row, names: Row) -> bool:
    """Tell whether a row is blank, a comment, a ruled line or the header once more."""
    if row and row[0][:1].isalnum():  # as nearly all rows of data begin
        return bool(names) and filled(row) == filled(names)
    cells = filled(row)
    if not cells or _COMMENT.match(cells[0]) or cells == filled(names):
        return True
    if len(cells) == 1 < len(names) and cells[0][0] == "#":
        return not is_value(cells[0]) and not cells[0][1:].isdigit()
    return all(map(RULE.fullmatch, cells))


def is_value(cell: str) -> bool:
    """Tell whether a cell holds a number, or stands for none."""
    return bool(NUMBER.fullmatch(cell)) or cell.casefold() in MISSING
