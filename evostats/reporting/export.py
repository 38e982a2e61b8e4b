"""A report's figures and tables as files, and a results.tex that sets them all."""

from collections.abc import Iterator
from pathlib import Path

from evostats.present.tables.markup import latex_text
from evostats.present.wording import series
from evostats.reporting.parts import Text
from evostats.reporting.rendering import Block, Drawing, Sheet

# LaTeX holds only so many floats that wait for a place.
_FLOATS_AT_ONCE = 12
_PREAMBLE = r"""% Written by evostats. Include it with \input{FOLDER/results}.
% It needs \usepackage{booktabs,graphicx}.
\edef\evostatsfolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}
\begingroup
\emergencystretch=3em
"""


def export(sections: dict[str, list[Block]], folder: Path) -> None:
    """Write each figure as PDF, each table as LaTeX and CSV, and results.tex."""
    for block in (block for blocks in sections.values() for block in blocks):
        if isinstance(block, Sheet):
            (folder / f"{block.name}.tex").write_bytes(block.latex)
            (folder / f"{block.name}.csv").write_bytes(block.csv)
        elif isinstance(block, Drawing) and block.pdf is not None:
            (folder / f"{block.name}.pdf").write_bytes(block.pdf)
    text = "\n\n".join([_PREAMBLE, *_paragraphs(sections), "\\endgroup\n"])
    (folder / "results.tex").write_text(text, "utf-8")


def _paragraphs(sections: dict[str, list[Block]]) -> Iterator[str]:
    waiting = 0
    for heading, blocks in sections.items():
        yield rf"\subsection*{{{latex_text(heading)}}}"
        yield from (_text(block) for block in blocks if isinstance(block, Text))
        floats = [block for block in blocks if isinstance(block, Drawing) or _is_set(block)]
        if floats:
            yield f"See {series(map(_reference, floats), len(floats))}."
        for block in (block for block in blocks if not isinstance(block, Text)):
            if block not in floats:
                yield rf"% Too long to set unasked: \input{{\evostatsfolder {block.name}.tex}}"
                continue
            if waiting >= _FLOATS_AT_ONCE:
                waiting = 0
                yield r"\clearpage"
            if isinstance(block, Sheet):
                waiting += block.latex.count(rb"\begin{table")
                yield rf"\input{{\evostatsfolder {block.name}.tex}}"
            else:
                waiting += 1
                yield _figure(block)


def _is_set(block: Block) -> bool:
    return isinstance(block, Sheet) and block.suits_paper


def _text(block: Text) -> str:
    lines = [latex_text(line) for line in block.text.split("\n")]
    if block.style == "heading":
        return rf"\paragraph*{{{lines[0]}}}"
    if block.style == "reference":
        return rf"{{\small\noindent\hangindent=1.5em {lines[0]}\par}}"
    return "\n\n".join(lines)


def _reference(block: Block) -> str:
    assert not isinstance(block, Text)
    noun, prefix = ("Table", "tab") if isinstance(block, Sheet) else ("Figure", "fig")
    return rf"{noun}~\ref{{{prefix}:{block.name}}}"


def _figure(block: Drawing) -> str:
    """Set a figure at its own size, or smaller where the line or the page is."""
    kind = "figure" if block.fits_a_column else "figure*"
    natural = f"{block.width:.2f}in"
    width = rf"\ifdim {natural}>\linewidth\linewidth\else {natural}\fi"
    return "\n".join(
        [
            rf"\begin{{{kind}}}[{'htbp' if block.fits_a_column else 'tp'}]",
            r"\centering",
            rf"\includegraphics[width={width},height=0.78\textheight,keepaspectratio]"
            rf"{{\evostatsfolder {block.name}.pdf}}",
            rf"\caption{{{latex_text(block.caption)}}}",
            rf"\label{{fig:{block.name}}}",
            rf"\end{{{kind}}}",
        ]
    )
