"""Finding the delimiter and the header among a file's first lines."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evostats.io.tables.lines import (
    NUMBER,
    RULE,
    Row,
    filled,
    is_comment,
    is_filler,
    is_value,
    split,
)
from evostats.io.tables.vocabulary import (
    LABELS,
    VAGUE_FITNESS,
    dimension_of,
    is_quantity,
    is_setting,
    letters,
    role_of,
    statistic_of,
)

_NUMBERED_NAME = re.compile(r"#\W*(\d+):\s*(.+)")
_LEVEL = re.compile(r"<([^<>=]*)=(.*?)>(?= <|$)")
_BAD_NUMBER = re.compile(r"^#.*[!?]$|\s\d")
_MANY_DIGITS = re.compile(r"[1-9](?=\d*\.)(\.?\d){2,}\.?[1-9]|\.0*[1-9]\d{2,}[1-9]")
_MOST_LEVELS = 6
_NO_DELIMITER = "\x1f"  # it splits nothing, and so stands for a single column


@dataclass(frozen=True)
class Header:
    """The columns' names, and how many rows come before the data."""

    names: Row
    skip: int
    found: bool
    # Whether the rows have one cell more, which is taken to be the first.
    is_short: bool = False


# A delimiter, the first rows with their lines, and the header among them.
Head = tuple[str, list[tuple[int, Row]], Header]
_Merit = tuple[bool, bool, bool, float]


def unnamed(width: int) -> Row:
    """Name the columns of a file without a header."""
    return [f"column_{k}" for k in range(width)]


def _known(row: Row) -> int:
    return sum(bool(role_of(cell)) or letters(cell) in VAGUE_FITNESS for cell in row)


def _uncommented(row: Row) -> Row:
    if not row or not row[0].startswith(("#", "%")):
        return row
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first else row[1:]


def _width(rows: Sequence[Row]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def find_header(rows: Sequence[Row]) -> Header:
    """Tell the header from the titles above it and from the data below."""
    body = [row for row in rows if not is_filler(row, [])]
    if not body:
        return Header([], len(rows), False)
    width, usual = _width(body), statistics.median_high(len(filled(row)) for row in body)
    if len(listed := _names_in_comments(rows)) == width > 1:
        return Header(listed, rows.index(body[0]), True)
    if rows[0] == ["", "0"]:  # as pandas writes a series without a name
        return Header(rows[0], 1, True)
    if stacked := _above_index_names(rows):
        return stacked
    headers: dict[int, Row] = {}
    first = None
    for i, row in enumerate(rows):
        is_title = len(row) == 2 and dimension_of(row[1:]) in LABELS
        if not (row and row[0].strip() == "#" and len(row) == width) or is_title:
            row = _uncommented(row)
        cells = filled(row)
        # R leaves out the name of the column that holds its row names.
        is_sparse = 2 * len(cells) <= usual and not (len(row) == 2 and _known(row[1:]))
        if is_sparse or len(row) < width - 1 or RULE.fullmatch("".join(cells)):
            continue
        if "..." in cells:  # a remark on the columns, which does not list them all
            continue
        if len(cells) == 3 and cells[1] == "=":  # a setting, which spaces have split
            continue
        if not any(map(NUMBER.fullmatch, cells)):
            # Later rows may leave out the cells that only the first one fills.
            is_borne_out = _known(row) > 1 and [*map(len, rows[i + 1 : i + 2])] == [len(row)]
            fits = len(cells) <= width or (is_borne_out and not is_comment(rows[i][0]))
            if fits and (len(cells) > 1 or usual == 1 or not row[0]):
                headers[i] = row
        elif not is_filler(rows[i], []) and len(cells) >= min(usual, 3):
            first = i if first is None else first
            # A setting such as "population, 100" may stand above the header of a narrow table.
            is_named = role_of(cells[0]) or is_setting(cells[0])
            if (headers and not is_named) or width > 2 or is_value(cells[0]) or i > 10:
                break
    if headers:
        best = max(headers, key=lambda i: (_known(headers[i]), len(headers[i]) == width))
        settings = first is not None and first < best
        if not settings or _known(headers[best]):
            if joined := _two_levels(rows, best - 1) or _two_levels(rows, best):
                return joined
            missing = [""] * (len(headers[best]) == width - 1 > 0)
            data = [row for row in rows[best + 1 :] if not is_filler(row, headers[best])]
            if missing and all(not row[-1].strip() for row in data[-3:]):
                missing = []
            names = missing + [cell.strip() for cell in headers[best]]
            return Header(names, best + 1, True, is_short=bool(missing))
    first = first or 0
    cells = [cell.strip() for cell in rows[first]]
    below = [cell.strip() for cell in body[-1]]
    over_number = any(not is_value(a) and is_value(b) for a, b in zip(cells, below, strict=False))
    over_number = over_number and not _is_faulty_data(cells)
    counting = len(cells) > 2 and cells[1:] in (
        [str(k + start) for k in range(len(cells) - 1)] for start in (0, 1)
    )
    # pandas numbers the columns that have no names.
    are_floats = body[1:] and all("." in cell for row in body[1:] for cell in row)
    counting |= cells == ["0", "1"] and bool(are_floats)
    if over_number or (cells and _known(cells[:1])) or (counting and cells[0] in ("", "0")):
        return Header(cells, first + 1, True)
    # A short row of numbers is a short run, and no title.
    short = (i for i in range(first) if filled(rows[i]) and all(map(is_value, filled(rows[i]))))
    return Header(unnamed(width), next(short, first), False)


def _is_faulty_data(row: Row) -> bool:
    """Tell results with a bad cell from a header whose labels are numbers, which are round."""
    words = [cell for cell in filled(row) if not is_value(cell)]
    if 2 * len(words) >= len(row) or _known(words) or any(map(statistic_of, words)):
        return False
    return any(map(_BAD_NUMBER.search, words)) or any(map(_MANY_DIGITS.search, row))


def _names_in_comments(rows: Sequence[Row]) -> Row:
    """Find names that comments list by number, as in Avida's ``#  1: Update``."""
    names: Row = []
    for row in itertools.takewhile(lambda row: is_filler(row, []), rows):
        match = _NUMBERED_NAME.fullmatch(" ".join(filled(row)))
        if match and int(match[1]) == len(names) + 1:
            names.append(match[2])
    return names


def joined_levels(titles: Row, levels: Sequence[Row]) -> Row | None:
    """Name columns as in ``<algorithm=DE> <problem=f1>``, if several levels label factors.

    ``titles`` are the levels' own names, which may be empty.
    """
    if levels[0][-1:] == ["All"]:  # pandas names a margin on the first level only
        levels = [[*row[:-1], row[-1] or "All"] for row in levels]
    dims = list(map(_factor_of_level, titles, levels))
    if not any(titles) and "problem" in dims and "" in dims:
        labels = levels[dims.index("")]
        if not dimension_of(set(labels)) and not any(map(is_quantity, labels)):
            dims[dims.index("")] = "setting"
    factors = filled(dims)
    if len(set(factors)) < max(2, len(factors)) or not all(map(all, levels)):
        return None
    kept = [(dim, row) for dim, row in zip(dims, levels, strict=True) if dim or len(set(row)) > 1]
    return [" ".join(f"<{dim}={row[k]}>" for dim, row in kept) for k in range(len(levels[0]))]


def _factor_of_level(title: str, labels: Row) -> str:
    """Name what a row of headers labels. Statistics and unnamed runs are read from joined names."""
    if all(parts and not parts[1] for parts in map(statistic_of, labels)):
        return ""
    likely = dimension_of(set(labels))
    return title or (likely if likely and likely in LABELS else "")


def header_levels(name: str) -> dict[str, str]:
    """Split a name that `joined_levels` made into each level's label. Others have none."""
    return dict(_LEVEL.findall(name)) if name.startswith("<") and "> <" in name else {}


def _spanning(row: Row) -> Row:
    """Repeat the text of merged cells, which stands in their first column only."""
    cells = list(row)
    for k in range(1, len(cells)):
        cells[k] = cells[k] or cells[k - 1]
    return cells


def _above_index_names(rows: Sequence[Row]) -> Header | None:
    """Read pandas' layout: a row for each level of the columns, then one that names the index."""
    # On a sheet, the table may stand below a title and beside empty columns.
    used = (
        k for k, cells in enumerate(itertools.zip_longest(*rows[1:], fillvalue="")) if any(cells)
    )
    left = next(used, 0)
    above = next((i for i, row in enumerate(rows) if filled(row[left + 1 :])), 0)
    top = [[cell.strip() for cell in row[left:]] for row in rows[above : above + _MOST_LEVELS + 1]]
    for count, below in enumerate(top[2:], 2):
        start = len(filled(below))
        if (
            not 0 < start < len(below)
            or not all(below[:start])
            or any(map(is_value, below[:start]))
        ):
            continue
        if any(
            len(row) != len(below) or filled(row[:start])[1:] or not row[start]
            for row in top[:count]
        ):
            return None
        titles = ["".join(row[:start]) for row in top[:count]]
        levels = [_spanning(row[start:]) for row in top[:count]]
        has_data = any(
            row[0].lstrip("-+")[:1].isdigit() and not (role_of(title) or is_setting(title))
            for title, row in zip(titles, levels, strict=True)
        )
        is_flat = titles[0] and len(set(levels[0])) == len(levels[0])
        if has_data or is_flat or not all(top[count - 1][start:]):
            return None
        names = joined_levels(titles, levels) or list(map("_".join, zip(*levels, strict=True)))
        return Header([""] * left + below[:start] + names, above + count + 1, True)
    return None


def _two_levels(rows: Sequence[Row], top: int) -> Header | None:
    """Join two rows of headers, such as algorithms above Mean and Std, where one is not enough."""
    if not 0 <= top < len(rows) - 2:
        return None
    width = max(len(rows[top]), len(rows[top + 1]))
    upper, lower, below = (
        [cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows[top : top + 3]
    )
    if any(filled(row) and not "".join(row).strip("-=+:") for row in (upper, lower)):
        return None  # a ruled line
    repeated = [
        {cell for cell, count in Counter(filled(row)).items() if count > 1}
        for row in (upper, lower)
    ]
    if not any(repeated) or any(map(NUMBER.fullmatch, lower)) or not filled(lower):
        return None
    start = next(k for k in range(width) if upper[k] in repeated[0] or lower[k] in repeated[1])
    spanning = _spanning(upper)
    spanned = [k >= start and role_of(cell) not in LABELS for k, cell in enumerate(lower)]
    names = [
        f"{spanning[k]}_{lower[k]}" if spanned[k] and lower[k] else lower[k] or upper[k]
        for k in range(width)
    ]
    titles = [upper[start - 1], lower[start - 1]]
    are_titles = start > 0 and len({*map(role_of, titles)} & {*LABELS}) == 2
    levels = [spanning[start:], lower[start:]]
    if joined := joined_levels(titles if are_titles else ["", ""], levels):
        names = ([""] * start if are_titles else names[:start]) + joined
    if len(set(filled(names))) < len(filled(names)):
        return None
    # pandas gives the names of the index a row of their own.
    if filled(below[:start]) and not filled(below[start:]):
        return Header(below[:start] + names[start:], top + 3, True)
    return Header(names, top + 2, True)


def split_head(lines: Sequence[str]) -> Head:
    """Split lines at the delimiter under which a header and the most rows agree in width."""
    text = "".join(lines)
    splits: list[tuple[_Merit, Head]] = []
    present = [delimiter for delimiter in "\t;|, " if delimiter in text]
    for delimiter in present if present == [" "] else [*present, _NO_DELIMITER]:
        if delimiter == _NO_DELIMITER and any(merit[0] for merit, _ in splits):
            break  # a single column cannot beat several that have known names
        numbered = split(lines, delimiter)
        rows = [row for _, row in numbered]
        header = find_header(rows)
        splits.append((_merit(header, rows), (delimiter, numbered, header)))
    return max(splits, key=lambda one: one[0])[1]


def _merit(header: Header, rows: Sequence[Row]) -> _Merit:
    body = [row for row in rows[header.skip :] if not is_filler(row, [])]
    width = len(header.names)
    share = sum(len(row) == width for row in body) / max(len(body), 1)
    numeric = any(NUMBER.fullmatch(cell.strip()) for row in body[:20] for cell in row)
    numeric &= width > 1 or not any("," in name for name in header.names)
    named = header.found and (width > 1 or numeric) and share > 0
    return named and width > 1 and _known(header.names) > 0, named, width > 1, share + numeric
