"""Rows with more cells than their header: named rows, or values that the delimiter has split."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from evostats.io.tables.header import Header, unnamed
from evostats.io.tables.lines import Row, is_comment, is_filler, is_value
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import (
    LABELS,
    ROLES,
    VAGUE_FITNESS,
    is_algorithm,
    is_problem,
    is_quantity,
    is_setting,
    letters,
    role_of,
    words,
)
from evostats.log.names import listing

DECIMAL_COMMAS = "If its numbers have decimal commas, save it with semicolons between the cells."


def may_have_decimal_commas(row: Row, delimiter: str) -> bool:
    """Tell whether two neighbouring cells may be the halves of one number."""
    pairs = map(",".join, itertools.pairwise(row))
    return delimiter == "," and any(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", p) for p in pairs)


def without_short_comment(
    path: Path, header: Header, rows: Sequence[Row], delimiter: str, options: Options
) -> Header:
    """Ask about a comment with a name too few. Once positions are stated, it is no header."""
    if not header.found or len(header.names) < 2:
        return header
    first, names = "".join(rows[header.skip - 1][:1]), header.names[1:]
    # Between spaces, a mark such as "#" may head a column of row numbers, or begin a comment.
    is_mark = delimiter == " " and first == header.names[0] and not words(first)
    if not is_mark and not (header.is_short and is_comment(first)):
        return header
    body = [row for row in rows[header.skip :] if len(row) > 1 and not is_filler(row, names)]
    is_result = is_algorithm(names[0]) or is_quantity(names[0]) or is_problem(names[0])
    if body and _are_names(names[0], body) and (body[0][0].isdigit() or is_result):
        return header
    if any(isinstance(column, int) for column in options.columns.values()):
        return Header(unnamed(len(header.names)), header.skip, False)
    roles = {role_of(name) or name: k for k, name in enumerate(names)}
    if vague := [name for name in roles if letters(name) in VAGUE_FITNESS]:
        roles.setdefault("fitness", roles[vague[0]])
    roles = {role: k for role, k in roles.items() if role in ROLES or is_setting(role)}
    ask(
        f"The comment in {path} names {listing(names)}, but the rows have {len(header.names)} "
        "cells. Give each column a name, or its position in columns=.",
        answer("the last column has no name", columns=roles),
        answer("the first column has no name", columns={r: k + 1 for r, k in roles.items()}),
    )


def refuse_shifted_columns(
    path: Path, header: Header, rows: Sequence[tuple[int, Row]], lines: list[str], delimiter: str
) -> None:
    """Refuse rows that are wider than their header, unless they clearly begin with their names."""
    if header.found and not header.is_short:
        return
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
        if not is_header or not is_split or "." in "".join(map("".join, cells)):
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
