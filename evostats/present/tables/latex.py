"""A printed table as floats for LaTeX, which need the package booktabs alone."""

import re
from collections.abc import Iterator, Sequence

from evostats.present.tables.latex_layout import (
    NORMAL,
    SMALLEST,
    Font,
    Layout,
    floats_of,
    heading_lines,
    layout_of,
    text_lines,
)
from evostats.present.tables.markup import latex_text, with_tex
from evostats.present.tables.sheet import Cell, Sheet


def latex(sheet: Sheet, label: str | None, wide: bool | None, width: float | None) -> str:
    """Write a float, or several where the table exceeds a page."""
    if label is not None and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise ValueError(f"label={label!r} may hold only letters, digits and _ : . / -.")
    layout = layout_of(sheet, wide, width)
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
            r"\edef\notewidth{\ifdim\wd0>.7\linewidth\the\wd0\else\the\linewidth\fi}",
            r"\usebox0\par",
            *_note(sheet.footnote if i == len(parts) - 1 else ""),
            r"\end{table*}" if layout.wide else r"\end{table}",
        ]
    return with_tex("\n".join(lines) + "\n", sheet, lambda source: f"{{{source}}}")


def _select(font: Font) -> str:
    size = rf"\fontsize{{{font.size}}}{{{font.size + 1.5}}}\selectfont"
    return rf"{size}\setlength{{\tabcolsep}}{{{font.padding}pt}}"


def _note(text: str) -> list[str]:
    return [rf"\smallskip\parbox{{\notewidth}}{{\raggedright {latex_text(text)}}}"] if text else []


def _tabular(sheet: Sheet, layout: Layout) -> Iterator[str]:
    """Give the values, the spreads and the marks of each group columns of their own."""
    rows = [row for section in sheet.sections for row in section.rows]
    parts = [_parts(column, layout) for column in zip(*rows, strict=True)]
    sides = ["l" if i < sheet.stubs else "r" for i in range(len(parts))]
    columns = "".join(
        side + "".join(r"@{\,}l" if part == "mark" else r"@{\,}r" for part in own[1:])
        for side, own in zip(sides, parts, strict=True)
    )

    def spanning(cells: Sequence[list[str]]) -> str:
        spelled = [
            rf"\multicolumn{{{len(own)}}}{{c}}{{{_stack(lines, 'c', 'b')}}}"
            if len(own) > 1
            else _stack(lines, side, "b")
            for lines, own, side in zip(cells, parts, sides, strict=True)
        ]
        return " & ".join(spelled) + r" \\"

    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule")
    yield spanning([heading_lines(heading, layout) for heading in sheet.header])
    for section in sheet.sections:
        yield r"\midrule"
        if section.title:
            title = rf"\itshape {_stack(text_lines(section.title), 'l', 't')}"
            yield rf"\multicolumn{{{sum(map(len, parts))}}}{{l}}{{{title}}} \\"
        for row in section.rows:
            yield _row(row, parts, sides)
            if layout.stacked:
                yield _row([Cell(cell.spread) for cell in row], parts, sides)
        if section.totals:
            yield rf"\cmidrule{{1-{sum(map(len, parts))}}}"
        yield from (spanning([[cell.text] for cell in row]) for row in section.totals)
    yield from (r"\bottomrule", r"\end{tabular}%")


def _parts(column: Sequence[Cell], layout: Layout) -> list[str]:
    further = ("mark",) if layout.stacked else ("spread", "mark")
    return ["text", *(part for part in further if any(getattr(cell, part) for cell in column))]


def _row(row: list[Cell], parts: list[list[str]], sides: list[str]) -> str:
    spelled = []
    for cell, own, side in zip(row, parts, sides, strict=True):
        text = _stack(text_lines(cell.text), side, "t")
        texts = [rf"\best{{{text}}}" if cell.bold else text]
        texts += [latex_text(getattr(cell, part)) for part in own[1:]]
        # A plus as wide as the minus keeps exponents in line.
        spelled += [_in_line(text) if side == "r" else text for text in texts]
    return " & ".join(spelled) + r" \\"


def _in_line(text: str) -> str:
    return re.sub(r"(?<=\d[eE])\+|^\+|^=$", r"$\g<0>$", text).replace(r"$\pm$ ", r"$\pm$\,")


def _stack(lines: list[str], side: str, baseline: str) -> str:
    if len(lines) < 2:
        return latex_text("".join(lines).strip())
    body = r"\\".join(map(latex_text, lines))
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"
