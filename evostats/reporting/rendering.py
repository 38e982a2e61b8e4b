"""Drawing a report's figures and setting its tables, each once, for the page and the export."""

import html
import io
import itertools
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from evostats.present.plots.captions import caption_parts
from evostats.present.tables import table
from evostats.reporting.parts import Figure, Part, Table, Text

if TYPE_CHECKING:
    import matplotlib.figure

_FOLDED_ROWS, _MOST_ROWS, _MOST_PAGES = 12, 3000, 3


@dataclass(frozen=True)
class Drawing:
    """A figure's files. ``width`` is in inches, and ``pdf`` is made only for an export."""

    name: str
    caption: str
    width: float
    svg: bytes
    pdf: bytes | None

    @property
    def fits_a_column(self) -> bool:
        """Whether it is sized for one of a paper's two columns."""
        return self.width <= 3.6


@dataclass(frozen=True)
class Sheet:
    """A table in each format. ``letters`` is the width of its longest row."""

    name: str
    html: str
    latex: bytes
    csv: bytes
    rows: int
    letters: int
    folded: bool

    @property
    def suits_paper(self) -> bool:
        """Whether it is short enough to print, or to set in LaTeX, unasked."""
        return self.rows <= 200


Block: TypeAlias = Text | Drawing | Sheet


def rendered(part: Part, groups: list[str], with_pdf: bool) -> list[Block]:
    """Finish a part. One that cannot be made gives way to the reason."""
    if isinstance(part, Text):
        return [part]
    try:
        return [_sheet(part)] if isinstance(part, Table) else _drawings(part, groups, with_pdf)
    except (ValueError, MemoryError) as error:
        return [Text(f"Not shown ({part.name}): {error}", "caveat")]


def _sheet(part: Table) -> Sheet:
    markup: str = table(part.result, "html", caption=part.caption)
    latex = table(part.result, "latex", caption=part.caption, label=f"tab:{part.name}")
    # Spreadsheets take a CSV for UTF-8 only by its byte order mark.
    csv = table(part.result, "csv").encode("utf-8-sig")
    rows = markup.partition("<tbody")[2].count("<tr")
    letters, folded = _letters(markup), part.folds and rows > _FOLDED_ROWS
    if rows > _MOST_ROWS:
        markup, folded = f"The table {part.name} has {rows:,} rows. Take it as a file.", False
    return Sheet(part.name, markup, latex.encode(), csv, rows, letters, folded)


def _letters(markup: str) -> int:
    """Add up the widest cell of each column, and the space between them."""

    def width(cell: str) -> int:
        return max(len(html.unescape(re.sub("<.*?>", "", line))) for line in cell.split("<br>"))

    rows = re.findall("<tr>(.*?)</tr>", markup)
    widths = (map(width, re.findall("<t[dh].*?</t[dh]>", row)) for row in rows)
    return sum(max(column) + 2 for column in itertools.zip_longest(*widths, fillvalue=0))


def _drawings(part: Figure, groups: list[str], with_pdf: bool) -> list[Block]:
    """Draw a figure's first pages. Each says so itself where there are more."""
    from evostats.present.plots.paper import PaperFigure

    drawings: list[Block] = []
    for page in range(1, _MOST_PAGES + 1):
        figure = PaperFigure()
        part.draw(ax=figure, page=page)
        figure.set_layout_engine(None)  # it is laid out already
        _name_groups(figure, groups)
        about = caption_parts(figure)
        drawings.append(
            Drawing(
                name=part.name if page == 1 else f"{part.name}-page-{page}",
                caption=f"{about.method} {part.remark}".strip(),
                width=figure.get_figwidth(),
                svg=_saved(figure, "svg"),
                pdf=_saved(figure, "pdf") if with_pdf else None,
            )
        )
        if page >= about.pages:
            break
    return drawings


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
