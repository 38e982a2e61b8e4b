"""A printed table as Markdown or HTML, values as CSV, and text for LaTeX. Labels stay text."""

import re
import unicodedata
from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd

from evostats.present.tables.sheet import Cell, Sheet
from evostats.present.wording import for_console

_MOST_ON_ONE_LINE = 4
_VALUE_STYLE = "text-align:right;white-space:nowrap;padding-left:1.2em"
# These classes keep MathJax, which notebooks load, from reading $ in a label, or ask it to.
NO_MATH, _MATH = "tex2jax_ignore mathjax_ignore", "tex2jax_process mathjax_process"
# Markdown is often printed, and the code pages of Windows lack these.
_TO_MARKDOWN = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{DAGGER}": "&dagger;", "\N{SECTION SIGN}": "&sect;"}
)
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{MINUS SIGN}": "$-$",
    "±": r"$\pm$",
    "°": r"$^\circ$",
    "\N{DAGGER}": r"\dag{}",
    "\N{SECTION SIGN}": r"\S{}",
    **{
        sign: f"$\\{name}$"
        for sign, name in zip(
            "∞≤≥≠≈∑∈∆∇→←",
            ["infty", "leq", "geq", "neq", "approx", "sum", "in", "Delta", "nabla", "to", "gets"],
            strict=True,
        )
    },
    **{sign: f"$_{i}$" for i, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{sign: f"$^{i}$" for i, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
# TeX has no command for the Greek letters that look like Latin ones.
_LOOKALIKES = (
    "ALPHA A BETA B EPSILON E ZETA Z ETA H IOTA I KAPPA K MU M NU N OMICRON O RHO P TAU T CHI X"
)


def _greek() -> dict[str, str]:
    latin = dict(zip(_LOOKALIKES.split()[::2], _LOOKALIKES.split()[1::2], strict=True))
    letters = {}
    for small in map(chr, range(0x3B1, 0x3CA)):
        name = unicodedata.name(small).split()[-1].replace("LAMDA", "LAMBDA")
        letters[small] = "$o$" if name == "OMICRON" else f"$\\{name.lower()}$"
        letters[small.upper()] = latin.get(name, f"$\\{name.title()}$")
    return letters


_TO_LATEX = str.maketrans(_LATEX | _greek())


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def latex_text(text: str) -> str:
    """Escape plain text for pdflatex."""
    escaped = unicodedata.normalize("NFC", _one_line(text)).translate(_TO_LATEX)
    return re.sub(r"-(?=-)", "-{}", escaped).replace("$$", "${}$")


def with_tex(text: str, sheet: Sheet, spell: Callable[[str], str] = str) -> str:
    """Put in the pieces of TeX, once all other text is escaped."""
    return text.translate({ord(sign): spell(tex.source) for sign, tex in sheet.tex.items()})


def _markdown_text(text: str) -> str:
    marked = r"[\\`*[\]|$&~^]|<(?! )|(?<!\w)_|_(?![^\W_])"
    return re.sub(marked, r"\\\g<0>", _one_line(text)).translate(_TO_MARKDOWN)


def _markdown_paragraph(text: str) -> str:
    """Keep an opening sign from starting a heading, a list or a quotation."""
    return re.sub(r"^(\d*)([#+>=-]|(?<=\d)[.)])", r"\1\\\2", _markdown_text(text).strip())


def markdown(sheet: Sheet) -> str:
    """Write a pipe table with aligned columns, and the caption and the note below it."""

    def spelled(cell: Cell, is_stub: bool) -> str:
        parts = [cell.text.strip(), cell.spread, cell.mark]
        parts = parts if is_stub else [x.replace("∞", "inf").replace("≤", "<=") for x in parts]
        text, spread, mark = map(_markdown_text, parts)
        return " ".join(filter(None, [f"**{text}**" if cell.bold else text, spread, mark]))

    lines = [[_markdown_text(name) for name in sheet.header]]
    for section in sheet.sections:
        if title := _markdown_text(section.title).strip():
            lines.append([f"*{title}*", *[""] * (len(sheet.header) - 1)])
        rows = (*section.rows, *section.totals)
        lines += [[spelled(x, i < sheet.stubs) for i, x in enumerate(row)] for row in rows]
    lines = [
        [with_tex(x, sheet, lambda tex: tex.replace("|", r"\|")) for x in row] for row in lines
    ]
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    pad = [str.ljust if i < sheet.stubs else str.rjust for i in range(len(widths))]
    lines.insert(
        1, ["-" * (w - 1) + ("-" if i < sheet.stubs else ":") for i, w in enumerate(widths)]
    )
    padded = (
        " | ".join(p(x, w) for p, x, w in zip(pad, line, widths, strict=True)) for line in lines
    )
    below = (f"\n{_markdown_paragraph(x)}\n" for x in (sheet.caption, sheet.footnote) if x)
    return "".join(f"| {row} |\n" for row in padded) + with_tex(for_console("".join(below)), sheet)


def html(sheet: Sheet) -> str:
    """Write a ``<table>`` of the class ``evostats``, and its note as a paragraph after it."""
    columns = list(zip(*sheet.lines(), strict=True))
    stacked = len(columns) - sheet.stubs > _MOST_ON_ONE_LINE
    spreads = [max(len(cell.spread) for cell in column) for column in columns]
    marks = [max(len(cell.mark) for cell in column) for column in columns]

    def box(text: str, style: str) -> str:
        return f'<span style="display:inline-block;{style}">{escape(text)}</span>'

    def spelled(cell: Cell, i: int, is_value: bool) -> str:
        text = escape(cell.text.strip())
        text = f"<strong>{text}</strong>" if cell.bold else text
        room = f"width:{marks[i] + 0.5}ch;text-align:left"
        mark = f" {box(cell.mark, room)}" if marks[i] and is_value else ""
        if not (spreads[i] and is_value):
            return text + mark
        if stacked:
            return f"{text}{mark} <br>{escape(cell.spread)}{mark and ' ' + box('', room)}"
        lack = spreads[i] - len(cell.spread)
        return f"{text} {box(cell.spread, f'padding-right:{lack}ch')}{mark}"

    def row(cells: list[Cell], tag: str = "td", *, is_value: bool = False) -> str:
        texts = [spelled(cell, i, is_value) for i, cell in enumerate(cells)]
        stubs = [f'<th style="text-align:left">{text}</th>' for text in texts[: sheet.stubs]]
        rest = [f'<{tag} style="{_VALUE_STYLE}">{x}</{tag}>' for x in texts[sheet.stubs :]]
        return f"<tr>{''.join(stubs + rest)}</tr>\n"

    text = f'<table class="evostats {NO_MATH}" style="font-variant-numeric:tabular-nums">\n'
    text += f"<caption>{escape(sheet.caption)}</caption>\n" if sheet.caption else ""
    text += f"<thead>\n{row(list(map(Cell, sheet.header)), 'th')}</thead>\n"
    for section in sheet.sections:
        text += "<tbody>\n"
        if section.title:
            span = f'colspan="{len(sheet.header)}" style="text-align:left;font-style:italic"'
            text += f'<tr class="section"><th {span}>{escape(section.title)}</th></tr>\n'
        text += "".join(row(cells, is_value=True) for cells in section.rows) + "</tbody>\n"
        if section.totals:
            text += f'<tbody class="totals">\n{"".join(map(row, section.totals))}</tbody>\n'
    text += "</table>\n"
    if sheet.footnote:
        text += f'<p class="evostats-note {NO_MATH}"><small>{escape(sheet.footnote)}</small></p>\n'
    return with_tex(text, sheet, lambda tex: f'<span class="{_MATH}">{escape(tex)}</span>')


def text_frame(sheet: Sheet) -> pd.DataFrame:
    """Hold the printed cells in a DataFrame, with the caption and the note in its ``attrs``."""
    has_titles = any(section.title for section in sheet.sections)
    rows, labels = [], []
    for section in sheet.sections:
        above = [""] * sheet.stubs
        for row in (*section.rows, *section.totals):
            texts = [" ".join(filter(None, (x.text, x.spread, x.mark))) for x in row]
            texts = [with_tex(text, sheet) for text in texts]
            first = next((i for i, text in enumerate(texts[: sheet.stubs]) if text), 0)
            above = above[:first] + texts[first : sheet.stubs]
            labels.append([with_tex(section.title, sheet), *above] if has_titles else above)
            rows.append(texts[sheet.stubs :])
    header = [with_tex(name, sheet) for name in sheet.header]
    names = ["", *header[: sheet.stubs]] if has_titles else header[: sheet.stubs]
    frame = pd.DataFrame(rows, columns=header[sheet.stubs :])
    if names:
        index = pd.MultiIndex.from_tuples(list(map(tuple, labels)), names=names)
        frame.index = index if len(names) > 1 else index.get_level_values(0)
    frame.attrs = {
        "caption": with_tex(sheet.caption, sheet),
        "note": with_tex(sheet.footnote, sheet),
    }
    return frame


def csv(frame: pd.DataFrame) -> str:
    """Write all digits. An apostrophe keeps a spreadsheet from taking a label for a formula."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and re.match(r"\s*[=+@-].|[\t\r]", value, re.DOTALL)
        return f"'{value}" if risky else value

    flat = frame.reset_index(drop=True).astype(object)
    for i, name in enumerate([] if frame.index.names == [None] else frame.index.names):
        labels = [row[i] if frame.index.nlevels > 1 else row for row in frame.index]
        spelled = [str(x) if x is None or isinstance(x, tuple) else x for x in labels]
        flat.insert(i, name, pd.Series(spelled, dtype=object), allow_duplicates=True)
    return flat.map(inert).rename(columns=inert).to_csv(index=False)
