"""Drawing a report's figures and setting its tables, each once, for the page and the export."""

import functools
import html
import io
import itertools
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from evostats.present.tables import table
from evostats.reporting.parts import Figure, Part, Section, Table, Text
from evostats.tracking import track

if TYPE_CHECKING:
    import matplotlib.figure

_FOLDED_ROWS, _MOST_ROWS = 16, 3000
# In inches, the text of a single column in LaTeX's article class and in LNCS.
_NARROW_TEXT = 4.75


@dataclass(frozen=True)
class Drawing:
    """A figure's files. ``width`` is in inches, and ``pdf`` is made only for an export."""

    name: str
    title: str
    caption: str
    width: float
    svg: bytes
    pdf: bytes | None


@dataclass(frozen=True)
class Sheet:
    """A table in each format.

    ``narrow_latex`` is for a page of one column, and ``letters`` is the width of the longest row.
    """

    name: str
    html: str
    latex: bytes
    narrow_latex: bytes
    csv: bytes
    rows: int
    letters: int
    folded: bool


Block: TypeAlias = Text | Drawing | Sheet


def rendered(
    sections: list[Section], groups: list[str], for_export: bool
) -> dict[str, list[Block]]:
    """Finish every part. One that cannot be made gives way to the reason."""
    jobs = [(section.title, part) for section in sections for part in section.parts]
    blocks: dict[str, list[Block]] = {section.title: [] for section in sections}
    for heading, part in track(jobs, "Writing the report"):
        blocks[heading].append(_block(part, groups, for_export))
    return blocks


def _block(part: Part, groups: list[str], for_export: bool) -> Block:
    if isinstance(part, Text):
        return part
    try:
        return (
            _sheet(part, for_export)
            if isinstance(part, Table)
            else _drawing(part, groups, for_export)
        )
    except (ValueError, MemoryError) as error:
        return Text(f"Not shown ({part.name}): {error}", "caveat")


def _sheet(part: Table, for_export: bool) -> Sheet:
    markup: str = table(part.result, "html", caption=part.caption)
    as_latex = functools.partial(
        table, part.result, "latex", caption=part.caption, label=f"tab:{part.name}"
    )
    latex = as_latex()
    narrow = as_latex(width=_NARROW_TEXT) if for_export and "{table*}" in latex else latex
    # Spreadsheets take a CSV for UTF-8 only by its byte order mark.
    csv = table(part.result, "csv").encode("utf-8-sig")
    rows = markup.partition("<tbody")[2].count("<tr")
    letters, folded = _letters(markup), part.folds and rows > _FOLDED_ROWS
    if rows > _MOST_ROWS:
        markup, folded = f"The table {part.name} has {rows:,} rows. Take it as a file.", False
    return Sheet(part.name, markup, latex.encode(), narrow.encode(), csv, rows, letters, folded)


def _letters(markup: str) -> int:
    """Add up the widest cell of each column, and the space between them."""

    def width(cell: str) -> int:
        return max(len(html.unescape(re.sub("<.*?>", "", line))) for line in cell.split("<br>"))

    rows = re.findall("<tr>(.*?)</tr>", markup)
    widths = (map(width, re.findall("<t[dh].*?</t[dh]>", row)) for row in rows)
    return sum(max(column) + 2 for column in itertools.zip_longest(*widths, fillvalue=0))


def _drawing(part: Figure, groups: list[str], for_export: bool) -> Drawing:
    import matplotlib.figure

    figure = matplotlib.figure.Figure()
    part.draw(ax=figure)
    _name_groups(figure, groups)
    svg = _saved(figure, "svg")
    pdf = _saved(figure, "pdf") if for_export else None
    return Drawing(part.name, part.caption, part.caption, figure.get_figwidth(), svg, pdf)


def _name_groups(figure: "matplotlib.figure.Figure", groups: list[str]) -> None:
    """Give what belongs to a group an id with the group's number, for the page's script."""
    numbers = {label: number for number, label in enumerate(groups)}
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    artists = [artist for ax in figure.axes for artist in ax.get_children()]
    artists += [artist for legend in legends for artist in legend.findobj()]
    for i, artist in enumerate(artists):
        # An axis answers with its Text, not with a string.
        if isinstance(label := artist.get_label(), str) and label in numbers:
            artist.set_gid(f"group-{numbers[label]}-{i}")


def _saved(figure: "matplotlib.figure.Figure", format: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=200)
    return file.getvalue()
