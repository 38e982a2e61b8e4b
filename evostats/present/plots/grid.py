"""How many panels a page takes, and the Axes that they are drawn on."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostats.log.names import listing
from evostats.present.plots import guests
from evostats.present.plots.layout import names_room, row_height
from evostats.present.plots.legend import legend_height
from evostats.present.plots.lettering import extent, fitted, line_height, points
from evostats.present.plots.options import WIDTHS, Design
from evostats.present.plots.settings import setting, setting_or

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches. A page's text block is 9.25 high, and the caption needs some of it.
PAGE_HEIGHT = 8.6
_AXIS_LABELS, _NOTES, _DECORATION = 0.3, 0.7, 0.32
_TICKS, _SPARE_ROWS = 0.19, 3
_SCREEN_DPI = 144


@dataclass(frozen=True)
class Shape:
    """What one panel needs.

    Attributes
    ----------
    width : float
        The least inches, with its numbers and without the names of its rows.
    aspect : float
        The height of its data over their width.
    rows : str, optional
        A dimension with a named row for each label. The rows then decide the height.
    pitch : float
        The least height of a row, in lines of text.
    finding : bool
        Its title has a line with its own finding.
    whole : bool
        The rows are never paged, but pressed together.
    height : float, optional
        The inches of its data, in place of an aspect.
    """

    width: float = 1.1
    aspect: float = 0.68
    rows: str | None = None
    pitch: float = 1.25
    finding: bool = False
    whole: bool = False
    height: float | None = None


@dataclass(frozen=True)
class Grid:
    """The width of a figure, its columns, and the most panels on one page of it."""

    width: float
    height: float | None
    columns: int
    per_page: int


def plan(
    design: Design,
    shape: Shape,
    count: int,
    rows: list[str],
    keys: list[str],
    title: str = "",
    across: int = 0,
) -> Grid:
    """Lay out ``count`` panels with such rows, legend and titles, ``across`` to a row."""
    from matplotlib.figure import Figure

    width, height = design.inches, design.height
    if isinstance(design.ax, Figure):
        given = tuple(design.ax.get_size_inches())
        if given != tuple(setting("figure.figsize")) and width is None:
            width, height = given[0], height or given[1]
    elif design.ax is not None:
        return Grid(0, None, count, count)
    names = min(max((extent(name, points())[0] for name in rows), default=0), 1.4)
    least = shape.width * points() / 7
    if width is None:
        narrow = count == 1 and least + names + _AXIS_LABELS <= WIDTHS["column"]
        width = WIDTHS["column" if narrow else "page"]
    most = max(int((width - _AXIS_LABELS - names) / least), 1)
    columns = min(design.columns or min(across or _usual_columns(count, width), most), count)
    if rows:
        tall = len(rows) * row_height(rows, names_room(width), shape.pitch)
    else:
        tall = shape.height or 0.8 * least * shape.aspect
    room = (height or PAGE_HEIGHT) - _NOTES - legend_height(keys, width)
    size = points("axes.titlesize")
    narrowest = (width - _AXIS_LABELS - names) / (design.columns or most) - (0.1 if rows else 0.45)
    above = extent(fitted(title or " ", max(narrowest, 0.3), size, 3), size)[1] or line_height(size)
    above += 2 * line_height(size) if shape.finding else 0
    lines = max(int(room / (tall + above + _TICKS)), 1)
    if design.columns is None and count > columns * lines:
        columns = min(most, math.ceil(count / lines))
    return Grid(width, height, columns, columns * lines)


def most_rows(design: Design, shape: Shape, names: list[str], keys: list[str]) -> int:
    """Return how many rows of such names one page takes."""
    width = design.inches or WIDTHS["column"]
    room = (design.height or PAGE_HEIGHT) - _NOTES - 2 * _DECORATION - legend_height(keys, width)
    return max(int(room / row_height(names, names_room(width), shape.pitch)) - _SPARE_ROWS, 1)


def _usual_columns(count: int, width: float) -> int:
    if width < 5:
        return 2
    return 3 if count in (5, 6, 9) else 4 if count <= 24 else 6


def new_axes(design: Design, grid: Grid, count: int) -> "tuple[Figure, list[Axes]]":
    """Fill the user's empty Figure, or a new one of pyplot's, with panels."""
    from matplotlib.figure import Figure

    from evostats.present.plots.paper import PaperFigure

    figure = design.ax
    if not isinstance(figure, Figure):
        import matplotlib.pyplot as plt

        # At its size in print, a figure would be tiny on a screen.
        figure = plt.figure(FigureClass=PaperFigure, dpi=setting_or("figure.dpi", _SCREEN_DPI))
    if figure.axes:
        raise ValueError("This Figure is not empty. Pass the Axes to draw on as ax=.")
    figure.set_layout_engine("none")
    figure.set_size_inches(grid.width, grid.height or PAGE_HEIGHT)
    cells = figure.add_gridspec(math.ceil(count / grid.columns), grid.columns)
    return figure, [figure.add_subplot(cells[divmod(i, grid.columns)]) for i in range(count)]


def given_axes(design: Design, titles: list[str]) -> "list[Axes]":
    """Take as many of the user's Axes as there are panels, or fill a SubFigure with them."""
    from matplotlib.figure import SubFigure

    if isinstance(design.ax, SubFigure):
        return guests.axes_in(design.ax, len(titles), design)
    for name in ("width", "height", "columns"):
        if getattr(design, name) is not None:
            raise ValueError(f"{name}= lays out a new figure, so it does not go with Axes in ax=.")
    axes = list(np.ravel(np.asarray(design.ax, object)))
    if len(axes) < len(titles):
        raise ValueError(
            f"This figure has {len(titles)} panels ({listing(titles, 4)}), but ax= holds "
            f"{len(axes)} Axes. Pass {len(titles)}, or choose one panel with .sel."
        )
    return axes[: len(titles)]
