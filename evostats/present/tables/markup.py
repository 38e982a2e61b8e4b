"""A printed table as Markdown, HTML or LaTeX, and values as CSV. Labels stay text in each."""

import re
import unicodedata
from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd

from evostats.present.tables.cells import Cell, Sheet

# The lines that a page has for a table's rows and caption, and the letters in one of the caption's.
_LINES_PER_PAGE, _CAPTION_WIDTH = 40, 65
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


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*[\]|$&~^]|<(?! )|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _spelled(cell: Cell, escaped: Callable[[str], str], bold: str) -> str:
    text = escaped(cell.text.strip())
    return f"{bold % text if cell.bold else text} {escaped(cell.mark)}".strip()


def markdown(sheet: Sheet) -> str:
    """Write a pipe table with aligned columns, and the caption below it."""
    lines = [[_markdown_text(name) for name in sheet.header]]
    lines += [
        [_spelled(cell, _markdown_text, "**%s**") for cell in row]
        for row in (*sheet.rows, *sheet.footer)
    ]
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    pad = [str.ljust if i < sheet.stubs else str.rjust for i in range(len(widths))]
    lines.insert(
        1, ["-" * (w - 1) + ("-" if i < sheet.stubs else ":") for i, w in enumerate(widths)]
    )
    rows = (
        " | ".join(p(x, w) for p, x, w in zip(pad, line, widths, strict=True)) for line in lines
    )
    return "".join(f"| {row} |\n" for row in rows) + f"\n{_markdown_text(sheet.caption)}\n"


def html(sheet: Sheet) -> str:
    """Write a ``<table>`` with the class ``evostats``."""

    def row(cells: list[Cell], tag: str) -> str:
        spelled = [_spelled(cell, escape, "<strong>%s</strong>") for cell in cells]
        stubs = [f'<th style="text-align:left">{text}</th>' for text in spelled[: sheet.stubs]]
        rest = [f'<{tag} style="text-align:right">{x}</{tag}>' for x in spelled[sheet.stubs :]]
        return f"<tr>{''.join(stubs + rest)}</tr>\n"

    body, footer = ("".join(row(r, "td") for r in rows) for rows in (sheet.rows, sheet.footer))
    # The last two classes keep MathJax, which notebooks load, from reading $ in a label.
    return (
        '<table class="evostats tex2jax_ignore mathjax_ignore">\n'
        f"<caption>{escape(sheet.caption)}</caption>\n"
        f"<thead>\n{row(list(map(Cell, sheet.header)), 'th')}</thead>\n<tbody>\n{body}</tbody>\n"
        + (f"<tfoot>\n{footer}</tfoot>\n" if footer else "")
        + "</table>\n"
    )


def latex(sheet: Sheet, label: str | None) -> str:
    """Write a booktabs float, or several where the rows exceed a page."""
    if label is not None and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise ValueError(f"label={label!r} may hold only letters, digits and _ : . / -.")

    def rows(cells: list[list[Cell]]) -> list[str]:
        bold = r"{\bfseries\boldmath %s}"
        return [" & ".join(_spelled(c, latex_text, bold) for c in row) + r" \\" for row in cells]

    columns = "l" * sheet.stubs + "r" * (len(sheet.header) - sheet.stubs)
    lines = []
    per_page = max(_LINES_PER_PAGE - len(sheet.caption) // _CAPTION_WIDTH, 10)
    for start in range(0, len(sheet.rows), per_page):
        stop = start + per_page
        head = [rf"\caption{{{latex_text(sheet.caption)}}}"]
        head += [rf"\label{{{label}}}"] if label else []
        if start:
            head = [r"\addtocounter{table}{-1}", r"\caption[]{Continued.}"]
        footer = rows(sheet.footer) if stop >= len(sheet.rows) else []
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            *head,
            r"\smallskip",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            *rows([list(map(Cell, sheet.header))]),
            r"\midrule",
            *rows(sheet.rows[start:stop]),
            *([r"\midrule", *footer] if footer else []),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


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
