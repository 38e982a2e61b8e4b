"""Fitting a table to a two-column page, from an estimate of its size in Computer Modern.

Times and Libertine are narrower, so what fits here fits there.
"""

import math
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from evostats.present.tables.sheet import Cell, Section, Sheet

# In points, those of LaTeX's own article class, which has less room than IEEE's and ACM's.
_COLUMN, _PAGE, _HEIGHT, POINTS_PER_INCH = 229, 469, 535, 72.27
# In inches, the text of an article in one column, which is about that of Springer's LNCS.
ONE_COLUMN = 4.77
_LINE, _RULE, _LONGEST_TEXT, _LONGEST_HEADING = 9.5, 6, 36, 12
_ZEROS = str.maketrans("123456789", "0" * 9)
_LETTERS = {
    **dict.fromkeys(" il.,:;'![]|", 0.3),
    **dict.fromkeys("fjrstI()-", 0.39),
    **dict.fromkeys("0123456789/acegoz", 0.5),
    **dict.fromkeys("bdhknpquvxy", 0.56),
    **dict.fromkeys("EFLPSTZJ", 0.7),
    **dict.fromkeys("+=±<>\N{MINUS SIGN}ABCDGHKNOQRUVXYw_&", 0.78),
}


@dataclass(frozen=True)
class Font:
    """A size in points, its real width of an em, and the space on each side of a column."""

    size: int
    em: float
    padding: float


NORMAL, SMALLEST = Font(8, 8.5, 4), Font(7, 8.0, 2.5)


@dataclass(frozen=True)
class Layout:
    """Whether a table spans the page, wraps its headings, and sets spreads under their values."""

    wide: bool
    room: float
    wrapped: bool = False
    stacked: bool = False


def layout_of(sheet: Sheet, wide: bool | None, width: float | None) -> Layout:
    """Take the first that fits: a column, the page, 7 points, and then two lines for each row."""
    page = _PAGE if width is None else width * POINTS_PER_INCH
    column = page if wide is False and width is not None else min(_COLUMN, page)
    rooms = [Layout(False, column), Layout(True, page)]
    rooms = rooms if wide is None else [rooms[wide]]
    choices = [(replace(room, wrapped=x), NORMAL) for room in rooms for x in (False, True)]
    last = replace(rooms[-1], wrapped=True)
    stacked = replace(last, stacked=any(cell.spread for row in sheet.lines() for cell in row))
    choices += [(last, SMALLEST), (replace(stacked, wrapped=False), NORMAL)]
    fitting = (x for x, font in choices if sum(_widths(sheet, x, font)) <= x.room)
    return next(fitting, stacked)


def least_width(sheet: Sheet, layout: Layout) -> float:
    """Estimate the points that the widest part of a table takes in the smallest font."""
    return max(sum(_widths(part, layout, SMALLEST)) for part in _column_parts(sheet, layout))


def text_lines(text: str) -> list[str]:
    """Break a long label, or a cell of words."""
    return textwrap.wrap(text, _LONGEST_TEXT) if len(text) > _LONGEST_TEXT else [text]


def heading_lines(text: str, layout: Layout) -> list[str]:
    """Break a heading between its words, where the table needs the room."""
    if not layout.wrapped:
        return text_lines(text)
    lines = textwrap.wrap(text, _LONGEST_HEADING, break_long_words=False, break_on_hyphens=False)
    return [part for line in lines for part in text_lines(line)]


def ems(sheet: Sheet, *lines: str) -> float:
    """Estimate the width of the longest line. Of TeX, about half the source is seen."""

    def width(letter: str) -> float:
        if letter in sheet.tex:
            return 0.45 * len(sheet.tex[letter].source)
        return _LETTERS.get(letter, 1.0)

    return max((sum(map(width, line)) for line in lines), default=0)


def shapes(texts: Iterable[str]) -> set[str]:
    """Reduce texts to the few that differ in more than their digits, which are equally wide."""
    return set("\0".join(texts).translate(_ZEROS).split("\0")) - {""}


def _widths(sheet: Sheet, layout: Layout, font: Font) -> list[float]:
    rows = [row for section in sheet.sections for row in section.rows]
    totals = [row for section in sheet.sections for row in section.totals]
    widths = []
    for i, (heading, cells) in enumerate(zip(sheet.header, zip(*rows, strict=True), strict=True)):
        texts = shapes([cell.text for cell in cells])
        text = ems(sheet, *(line for each in texts for line in text_lines(each)))
        spread = ems(sheet, *(f" {each}" for each in shapes([cell.spread for cell in cells])))
        mark = ems(sheet, *(f" {each}" for each in shapes([cell.mark for cell in cells])))
        body = (max(text, spread) if layout.stacked else text + spread) + mark
        spanning = ems(sheet, *heading_lines(heading, layout), *(row[i].text for row in totals))
        widths.append(max(body, spanning) * font.em + 2 * font.padding)
    return widths


def floats_of(sheet: Sheet, layout: Layout) -> list[Sheet]:
    """Cut a table into parts that each fit the page: by its columns, and by its rows."""
    return [page for part in _column_parts(sheet, layout) for page in _pages(part, layout)]


def _column_parts(sheet: Sheet, layout: Layout) -> Iterator[Sheet]:
    widths, stubs = _widths(sheet, layout, SMALLEST), list(range(sheet.stubs))
    room, columns = layout.room - sum(widths[: sheet.stubs]), range(sheet.stubs, len(widths))
    parts = [list(columns)]
    for count in range(2, len(columns) + 1):
        if all(sum(widths[i] for i in part) <= room for part in parts):
            break
        size = math.ceil(len(columns) / count)
        parts = [list(columns[start : start + size]) for start in range(0, len(columns), size)]
    for part in parts:
        kept = stubs + part
        sections = [
            Section(section.title, _only(section.rows, kept), _only(section.totals, kept))
            for section in sheet.sections
        ]
        yield replace(sheet, header=[sheet.header[i] for i in kept], sections=sections)


def _only(rows: list[list[Cell]], columns: list[int]) -> list[list[Cell]]:
    return [[row[i] for i in columns] for row in rows]


def _pages(sheet: Sheet, layout: Layout) -> Iterator[Sheet]:
    """Break between sections, and within one only where it exceeds a page."""
    # The caption is set larger, and the note may be only as wide as the table.
    words = 2 * ems(sheet, sheet.caption) + 1.5 * ems(sheet, sheet.footnote)
    headings = max(len(heading_lines(heading, layout)) for heading in sheet.header)
    room = _HEIGHT - _LINE * (words * NORMAL.em / layout.room + headings + 4)
    room = max(room, 12 * _LINE)
    page: list[Section] = []
    for section in sheet.sections:
        start = 0
        for piece in _pieces(section, layout, room):
            if page and sum(_height(each, layout) for each in (*page, piece)) > room:
                yield replace(sheet, sections=page)
                page = []
            rows = section.rows[start : start + len(piece.rows)]
            if page and start:  # pieces that share a page need no rule, and no label again
                page[-1] = replace(piece, rows=page[-1].rows + rows)
            else:
                page.append(piece)
            start += len(rows)
    yield replace(sheet, sections=page)


def _pieces(section: Section, layout: Layout, room: float) -> Iterator[Section]:
    tallest = max((_lines_of(row, layout) for row in section.rows), default=1) * _LINE
    most = max(int((room - _height(replace(section, rows=[]), layout)) / tallest), 1)
    size = math.ceil(len(section.rows) / math.ceil(len(section.rows) / most))
    above: list[Cell] = []
    for start in range(0, len(section.rows), size):
        first, *others = section.rows[start : start + size]
        # An outer label that the rows before it left out is needed again.
        blank = next((i for i, cell in enumerate(first) if cell.text), 0) if above else 0
        rows = [above[:blank] + first[blank:], *others]
        for row in rows:
            above = [x if x.text or not above else above[i] for i, x in enumerate(row)]
        is_last = start + size >= len(section.rows)
        yield Section(section.title, rows, section.totals if is_last else [])


def _lines_of(row: list[Cell], layout: Layout) -> float:
    return max(len(text_lines(cell.text)) for cell in row) + 1.16 * layout.stacked


def _height(section: Section, layout: Layout) -> float:
    lines = sum(_lines_of(row, layout) for row in section.rows)
    return _LINE * (lines + len(section.totals) + bool(section.title)) + 2 * _RULE
