"""Placing panels so that their text has room, from the widths of strings and without a drawing.

Matplotlib's constrained layout measures every tick of every panel several times, which takes
longer than the drawing itself, and cannot break a label to fit. Lengths here are in inches.
"""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.present.plots.legend import add_legend
from evostats.present.plots.lettering import extent, fitted, line_height, marked_up, points, put
from evostats.present.plots.style import Legend
from evostats.present.plots.ticks import Axis, fit_columns, fit_numbers, fit_rows, shown_ticks
from evostats.present.tex import Tex

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

EDGE, _BETWEEN, _LEAST = 0.03, 0.07, 0.15
LEFT, BOTTOM, RIGHT, TOP = range(4)
LABEL_PAD, TITLE_PAD = 2.5, 3.0
_OVERHANG = 0.2
_BAR, _BAR_GAP = 0.09, 0.08


@dataclass
class Panel:
    """An Axes, its place in the grid, and its text before that is broken into lines.

    ``reserved`` is the room for what a figure draws outside its data: left, bottom, right, top.
    """

    ax: "Axes"
    row: int
    column: int
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    rows: list[str] | None = None
    columns: list[str] | None = None
    reserved: tuple[float, float, float, float] = (0, 0, 0, 0)

    def fit(self, width: float, height: float, names: tuple[float, float]) -> None:
        """Fit the text to data of this size, with so much room for names of rows and columns."""
        ax, size = self.ax, points("axes.labelsize")
        if ax.axison:
            if self.rows is None:
                fit_numbers(ax.yaxis, height)
            else:
                fit_rows(ax.yaxis, self.rows, height, names[0])
            if self.columns is None:
                fit_numbers(ax.xaxis, width)
            else:
                fit_columns(ax.xaxis, self.columns, width, names[1])
        put(ax.xaxis.label, _broken(self.xlabel, width + 0.1, size), size)
        put(ax.yaxis.label, _broken(self.ylabel, height + _OVERHANG, size), size)
        size = points("axes.titlesize")
        name, *findings = self.title.split("\n")
        lines = [fitted(name, width, size, 3), *(_broken(text, width, size) for text in findings)]
        put(ax.title, "\n".join(filter(None, lines)), size)

    def margins(self, width: float, height: float) -> Array:
        """Measure the text around data of this size: left, bottom, right, top."""
        ax, needs = self.ax, np.array(self.reserved, float)
        if ax.axison:
            on_top = ax.xaxis.get_label_position() == "top"
            depth, before, after = axis_extent(ax.xaxis, width)
            needs[TOP if on_top else BOTTOM] += depth
            needs[[LEFT, RIGHT]] = np.maximum(needs[[LEFT, RIGHT]], (before, after))
            depth, before, after = axis_extent(ax.yaxis, height)
            needs[[LEFT, BOTTOM, TOP]] = np.maximum(
                needs[[LEFT, BOTTOM, TOP]], (depth, before, after)
            )
            if ax.get_title() and not on_top:
                needs[TOP] = 0
        if ax.get_title():
            needs[TOP] += _size(ax.title)[1] + TITLE_PAD / 72
        return needs


def _broken(label: str, room: float, size: float) -> str:
    """Break a label into lines, first where its sense or its p-value begins."""
    if extent(label, size)[0] > room:
        label = label.replace(" (", "\n(", 1).replace(", p ", ",\np ")
    return fitted(label, room, size, 4)


def _size(text: "Text", string: str | None = None) -> tuple[float, float]:
    """Return the width and height of a Text, or of another string in its place, before turning."""
    string = text.get_text() if string is None else string
    if text.get_parse_math():
        string = marked_up(Tex(string)) if string else string
    return extent(string, float(text.get_fontsize()))


def axis_extent(axis: Axis, length: float) -> tuple[float, float, float]:
    """Return how far an axis's text stands off the data, and how far it passes their two ends."""
    _, texts, shares = shown_ticks(axis)
    depth = before = after = 0.0
    if texts:
        tick = axis.majorTicks[0]
        label = tick.label2 if tick.label2.get_visible() else tick.label1
        depth = tick.get_tick_padding() / 72
        if label.get_visible():
            sizes, angle = (
                np.array([_size(label, x) for x in texts]),
                np.radians(label.get_rotation()),
            )
            sine, cosine = abs(math.sin(angle)), abs(math.cos(angle))
            across, up = sizes @ (cosine, sine), sizes @ (sine, cosine)
            along, out = (across, up) if axis.axis_name == "x" else (up, across)
            depth += tick.get_pad() / 72 + out.max()
            before = (along / 2 - shares * length).max()
            after = (along / 2 - (1 - shares) * length).max()
    if axis.label.get_text():
        along, out = _size(axis.label)
        depth += axis.labelpad / 72 + out
        before, after = (max(end, (along - length) / 2) for end in (before, after))
    return depth, before, after


@dataclass
class Layout:
    """Panels in a grid, within a part of a figure.

    Attributes
    ----------
    region : tuple
        The left, bottom, right and top of that part, as shares of the figure.
    kept : tuple
        The least margins within it.
    below : float
        The height of the legend.
    ylabel : Text, optional
        One label for all rows, where they are too low for one each.
    bar : Axes, optional
        A colour bar, which stands on the right.
    """

    panels: list[Panel]
    region: tuple[float, float, float, float] = (0, 0, 1, 1)
    kept: tuple[float, float, float, float] = (0, 0, 0, 0)
    below: float = 0
    ylabel: "Text | None" = None
    bar: "Axes | None" = None
    size: tuple[float, float] = (1, 1)
    _lefts: Array = field(default_factory=lambda: np.zeros(0))
    _tops: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and columns."""
        return 1 + max(x.row for x in self.panels), 1 + max(x.column for x in self.panels)

    @property
    def figure(self) -> Any:
        """The figure or subfigure."""
        return self.panels[0].ax.figure

    @property
    def whole(self) -> Array:
        """The size of the figure."""
        return np.asarray(self.figure.bbox.size / self.figure.dpi)

    @property
    def room(self) -> Array:
        """The size of the region."""
        return np.asarray(self.whole * np.subtract(self.region[2:], self.region[:2]))

    def add_legend(
        self, parent: Any, legend: Legend, warning: str, share: float = 1, **where: Any
    ) -> Any:
        """Add the legend in this share of the region's width, and keep room for it."""
        if not (legend or warning):
            return None
        box = add_legend(parent, legend, warning, share * self.room[0] - 0.1, **where)
        self.below = box.get_window_extent().height / self.figure.dpi + 0.05
        return box

    def share_ylabel(self, height: float) -> None:
        """Label all rows at once, if rows of this height would break their label too often."""
        labels, size = {x.ylabel for x in self.panels} - {""}, points("axes.labelsize")
        if len(labels) != 1 or self.shape[0] == 1 or tuple(self.region) != (0, 0, 1, 1):
            return
        (label,) = labels
        if _broken(label, height + _OVERHANG, size).count("\n") >= 2:
            self.ylabel = self.figure.supylabel("")
            put(self.ylabel, _broken(label, self.shape[0] * height, size), size)
            for panel in self.panels:
                panel.ylabel = ""

    def fit_text(self, width: float, height: float) -> None:
        """Fit the text to data of this size."""
        across, up = self.room
        for panel in self.panels:
            panel.fit(width, height, (names_room(across), 0.35 * (up - self.below)))
        self.size = width, height

    def fit(self, wanted: Any = None) -> float:
        """Fit the text and the panels to each other, and return the height that they take.

        ``wanted`` gives the height of data from their width. Without it they fill the region.
        """
        (rows, columns), (across, up) = self.shape, self.room
        cell = across / columns, (up - self.below) / rows
        width, height = max(cell[0] - 0.45, _LEAST), max(cell[1] - 0.4, _LEAST)
        height = min(height, wanted(width)) if wanted else height
        for attempt in range(5):
            self.fit_text(width, height)
            spare = self._measure()
            new = max(spare[0] / columns, _LEAST), max(spare[1] / rows, _LEAST)
            new = (new[0], min(new[1], wanted(new[0]))) if wanted else new
            # Text that was fitted to a little less room than there is can stay.
            grown = np.subtract(new, self.size)
            self.size = new
            if grown.min() >= -0.005 and (attempt or grown.max() < 0.15):
                break
            width, height = np.array(new) - 0.01 * attempt
        return float(up - spare[1] + rows * self.size[1])

    def _measure(self) -> Array:
        """Note the gaps before each column and row, and return the room that is left for data."""
        rows, columns = self.shape
        needs = np.zeros((rows, columns, 4))
        for panel in self.panels:
            needs[panel.row, panel.column] = panel.margins(*self.size)
        across, up = np.zeros(columns + 1), np.zeros(rows + 1)
        across[:-1] += needs[..., LEFT].max(axis=0)
        across[1:] += needs[..., RIGHT].max(axis=0)
        # Above an empty cell, an axis label needs no room of its own.
        filled = np.zeros((rows + 1, columns), bool)
        filled[[x.row for x in self.panels], [x.column for x in self.panels]] = filled[-1] = True
        up[:-1] += needs[..., TOP].max(axis=1)
        up[1:] += (needs[..., BOTTOM] * filled[1:]).max(axis=1)
        if self.bar is not None:
            across[-1] += _BAR_GAP + _BAR + axis_extent(self.bar.yaxis, self.size[1])[0]
        if self.ylabel is not None:
            across[0] += _size(self.ylabel)[1] + EDGE
        up[-1] += self.below
        title = getattr(self.figure, "_suptitle", None)
        if title is not None and title.get_text() and self.region[TOP] == 1:
            up[0] += _size(title)[1] + 0.02 * self.whole[1]
        for gaps, ends in ((across, (LEFT, RIGHT)), (up, (TOP, BOTTOM))):
            gaps[1:-1] += _BETWEEN
            gaps[[0, -1]] = np.maximum(gaps[[0, -1]] + EDGE, [self.kept[end] for end in ends])
        self._lefts, self._tops = across, up
        return np.asarray(self.room - (across.sum(), up.sum()))

    def place(self) -> None:
        """Move the panels to where their text has room."""
        (rows, columns), whole = self.shape, self.whole
        self.size = width, height = tuple(np.maximum(self._measure() / (columns, rows), _LEAST))
        lefts = self.region[LEFT] * whole[0] + np.cumsum(self._lefts + width) - width
        bottoms = self.region[TOP] * whole[1] - np.cumsum(self._tops + height)
        boxes = [(x.ax, (lefts[x.column], bottoms[x.row], width, height)) for x in self.panels]
        if self.bar is not None:
            left = lefts[columns - 1] + width + _BAR_GAP
            boxes.append((self.bar, (left, bottoms[0], _BAR, height)))
        if self.ylabel is not None:
            middle = (bottoms[0] + height + bottoms[rows - 1]) / 2
            self.ylabel.set_position((EDGE / whole[0], middle / whole[1]))
        for ax, box in boxes:
            ax.set_position(tuple(np.divide(box, np.tile(whole, 2))))
            ax.set_in_layout(True)


def names_room(width: float) -> float:
    """Return how much of a figure's width the names of its rows may take."""
    return min(0.42 * width, 2.2)


def row_height(names: list[str], room: float, pitch: float) -> float:
    """Return the height of a row that has room for each of these names, in up to three lines."""
    size = points("ytick.labelsize")
    lines = max(fitted(name, room, size, 3).count("\n") for name in names)
    return max(pitch, 1.25 + lines + 0.4 * bool(lines)) * line_height(size)
