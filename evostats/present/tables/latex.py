"""A printed table as floats for LaTeX, which need the package booktabs alone."""

import math
import re
from collections.abc import Callable, Iterable, Iterator

from evostats.present.tables.latex_layout import (
    NORMAL,
    ONE_COLUMN,
    POINTS_PER_INCH,
    SMALLEST,
    Font,
    Layout,
    ems,
    floats_of,
    heading_lines,
    layout_of,
    least_width,
    shapes,
    text_lines,
)
from evostats.present.tables.markup import latex_text, with_tex
from evostats.present.tables.sheet import Cell, Sheet


def latex(sheet: Sheet, label: str | None, wide: bool | None, width: float | None) -> str:
    """Write a float, or several where the table exceeds a page."""
    if label is not None and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise ValueError(f"label={label!r} may hold only letters, digits and _ : . / -.")
    layout = layout_of(sheet, wide, width)
    text, needed = _floats(sheet, layout, label), least_width(sheet, layout)
    if width is None and needed > ONE_COLUMN * POINTS_PER_INCH:
        # Only TeX knows the page, and no one setting is legible on both.
        narrow = _floats(sheet, layout_of(sheet, wide, ONE_COLUMN), label)
        text = (
            rf"\ifdim\textwidth>{math.floor(needed) - 1}pt % width= gives one setting alone"
            f"\n{text}\\else % for a narrower page\n{narrow}\\fi\n"
        )
    return with_tex(text, sheet, lambda source: f"{{{source}}}")


def _floats(sheet: Sheet, layout: Layout, label: str | None) -> str:
    parts, lines = floats_of(sheet, layout), []
    for i, part in enumerate(parts):
        head = [rf"\caption{{{latex_text(sheet.caption)}}}"]
        head += [rf"\label{{{label}}}"] if label else []
        if i:
            head = [r"\addtocounter{table}{-1}", r"\caption[]{Continued.}"]
        lines += [
            r"\begin{table*}[tp]" if layout.wide else r"\begin{table}[htbp]",
            r"\centering",
            *head,
            r"\smallskip",
            r"\def\best#1{{\fontseries{b}\selectfont #1}}",
            r"\def\rows{%",
            *_tabular(part, layout),
            "}",
            rf"{_select(NORMAL)}\sbox0{{\rows}}",
            rf"\ifdim\wd0>\linewidth{_select(SMALLEST)}\sbox0{{\rows}}\fi",
            r"\edef\notewidth{\ifdim\wd0>.6\textwidth\the\wd0\else\the\linewidth\fi}",
            r"\usebox0\par",
            *_note(sheet.footnote if i == len(parts) - 1 else ""),
            r"\end{table*}" if layout.wide else r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _select(font: Font) -> str:
    size = rf"\fontsize{{{font.size}}}{{{font.size + 1.5}}}\selectfont"
    return rf"{size}\setlength{{\tabcolsep}}{{{font.padding}pt}}"


def _note(text: str) -> list[str]:
    return [rf"\smallskip\parbox{{\notewidth}}{{\raggedright {latex_text(text)}}}"] if text else []


def _tabular(sheet: Sheet, layout: Layout) -> Iterator[str]:
    rows = [row for section in sheet.sections for row in section.rows]
    sides = ["l" if i < sheet.stubs else "r" for i in range(len(sheet.header))]
    columns = list(zip(*rows, strict=True))
    spreads = [_boxing(sheet, [cell.spread for cell in column], "r") for column in columns]
    marks = [_boxing(sheet, [cell.mark for cell in column], "l") for column in columns]

    def line(texts: Iterable[str]) -> str:
        return " & ".join(texts) + r" \\"

    def words(cells: Iterable[list[str]], baseline: str) -> str:
        return line(_stack(x, side, baseline) for x, side in zip(cells, sides, strict=True))

    yield from (rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule")
    yield words((heading_lines(heading, layout) for heading in sheet.header), "b")
    for section in sheet.sections:
        yield r"\midrule"
        if section.title:
            title = rf"\itshape {_stack(text_lines(section.title), 'l', 't')}"
            yield line([rf"\multicolumn{{{len(sides)}}}{{l}}{{{title}}}"])
        for row in section.rows:
            cells = list(zip(row, sides, spreads, marks, strict=True))
            if layout.stacked:
                yield line(_value(x, side) + mark(x.mark) for x, side, _, mark in cells)
                yield line(x.spread and _number(x.spread) + mark(" ") for x, _, _, mark in cells)
                yield r"\addlinespace[1.5pt]"
            else:
                yield line(
                    _value(x, side) + spread(x.spread) + mark(x.mark)
                    for x, side, spread, mark in cells
                )
        if section.totals:
            yield rf"\cmidrule{{1-{len(sides)}}}"
        yield from (words(([cell.text] for cell in row), "t") for row in section.totals)
    yield from (r"\bottomrule", r"\end{tabular}%")


def _boxing(sheet: Sheet, texts: list[str], side: str) -> Callable[[str], str]:
    """Give the spreads of a column, or its marks, one width, so that its values stay in line."""
    widths = {round(1.06 * ems(sheet, text), 1) for text in shapes(texts)}
    width, are_alike = max(widths, default=0), len(widths) == 1 and all(texts)

    def boxed(text: str) -> str:
        if not width:
            return ""
        if are_alike and side == "r":
            return rf"\,{_number(text)}"
        return rf"\,\makebox[{width}em][{side}]{{{_number(text.strip())}}}"

    return boxed


def _value(cell: Cell, side: str) -> str:
    text = _stack(text_lines(cell.text), side, "t")
    text = _in_line(text) if side == "r" else text
    return rf"\best{{{text}}}" if cell.bold else text


def _number(text: str) -> str:
    return _in_line(latex_text(text)).replace(r"$\pm$ ", r"$\pm$\,")


def _in_line(text: str) -> str:
    """Set a plus as wide as the minus, which keeps exponents in line."""
    return re.sub(r"(?<=\d[eE])\+|^[+=]$", r"$\g<0>$", text)


def _stack(lines: list[str], side: str, baseline: str) -> str:
    if len(lines) < 2:
        return latex_text("".join(lines).strip())
    body = r"\\".join(map(latex_text, lines))
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"
