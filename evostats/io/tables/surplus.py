"""Rows with more cells than their header: named rows, or values that the delimiter has split."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from evostats.io.tables.header import Header, Row, is_filler, is_value
from evostats.io.tables.vocabulary import LABELS, role_of
from evostats.log.names import listing

DECIMAL_COMMAS = "If its numbers have decimal commas, save it with semicolons between the cells."


def may_have_decimal_commas(row: Row, delimiter: str) -> bool:
    """Tell whether two neighbouring cells may be the halves of one number."""
    pairs = map(",".join, itertools.pairwise(row))
    return delimiter == "," and any(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", p) for p in pairs)


def refuse_shifted_columns(
    path: Path, header: Header, rows: Sequence[tuple[int, Row]], lines: list[str], delimiter: str
) -> None:
    """Refuse rows that are wider than their header, unless they clearly begin with their names."""
    body = [
        (line, row) for line, row in rows[header.skip :] if not is_filler(row, header.names[1:])
    ]
    body = [(line, row) for line, row in body if len(row) == len(header.names)]
    if not header.skip or not body:
        return
    start, names = rows[header.skip - 1]
    cells = [row for _, row in body]
    is_split = all(may_have_decimal_commas(row, delimiter) for row in cells)
    if header.is_short:
        texts = [lines[line - 1] for line, _ in body]
        if _are_marked(lines[start - 1], texts, cells, delimiter):
            return
        if not is_split and _are_names(header.names[1], cells):
            return
    else:  # with several decimal commas, the header is so short that it passes for a title
        is_header = len(names) < len(header.names) and sum(bool(role_of(n)) for n in names) > 1
        if header.found or not is_header or not is_split or "." in "".join(map("".join, cells)):
            return
    raise ValueError(
        f"{path}, line {body[0][0]} has {len(cells[0])} cells under {len(names)} headers: "
        f"{listing(names)}. {DECIMAL_COMMAS + ' ' if is_split else ''}Give each column a header, "
        "also one that names the rows, and quote cells that hold the delimiter."
    )


def _are_marked(header: str, lines: list[str], rows: list[Row], delimiter: str) -> bool:
    """Know row numbers that R has quoted, or those of a printed frame, whose header is set in."""
    if len({row[0] for row in rows}) < len(rows) or not all(row[0].isdigit() for row in rows):
        return False
    if delimiter == " " and header.startswith(" " * (len(rows[-1][0]) + 2)):
        return all(line[:1].isdigit() for line in lines)
    pairs = zip(lines, rows, strict=True)
    return all(line.startswith('"') and line.count('"') < 2 * len(row) for line, row in pairs)


def _are_names(first_header: str, rows: list[Row]) -> bool:
    """Tell whether the first cells all differ, and cannot belong under the first header."""
    if len({row[0] for row in rows}) < len(rows):
        return False
    if all(row[0].isdigit() for row in rows):
        return role_of(first_header) in LABELS and not any(is_value(row[1]) for row in rows)
    are_labelled_values = all(not is_value(row[0]) and is_value(row[1]) for row in rows)
    is_label = role_of(first_header) in (*LABELS, "run") or first_header.casefold() == "name"
    return are_labelled_values and not is_label
