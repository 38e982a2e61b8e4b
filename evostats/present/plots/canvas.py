"""The panels of a figure: one for each combination of the dimensions that it does not draw."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.present.captions import method_line
from evostats.present.caveats import remarks
from evostats.present.plots import guests
from evostats.present.plots.captions import Caption, attach
from evostats.present.plots.grid import Grid, Shape, given_axes, most_rows, new_axes, plan
from evostats.present.plots.layout import (
    LABEL_PAD,
    TITLE_PAD,
    Layout,
    Panel,
    names_room,
    row_height,
)
from evostats.present.plots.lettering import extent, fitted, for_matplotlib, points, put
from evostats.present.plots.options import Design
from evostats.present.plots.settings import is_unset
from evostats.present.plots.style import GREY, Legend, Style
from evostats.present.plots.ticks import fit_numbers
from evostats.present.slices import outer_dims
from evostats.present.wording import plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

Drawn: TypeAlias = "Axes | Array"

MOST_GROUPS = 20
_SAMPLE_OF_ROWS = 200
_PANELS = "panel of the figure"
_LOWEST, _TALLEST = 0.85, 3.0


@dataclass
class Canvas:
    """Panels with their data, on one page of a figure.

    Attributes
    ----------
    sources : list of int
        From which of several Datasets each part was cut.
    grid : Grid, optional
        Set where the whole figure is ours to lay out.
    styles : list of Style
        Those of the groups on this page.
    paging : str
        Says which page this is, where there are several.
    """

    layout: Layout
    parts: list[xr.Dataset]
    design: Design
    shape: Shape
    grid: Grid | None
    sources: list[int] = field(default_factory=list)
    styles: list[Style] = field(default_factory=list)
    pages: int = 1
    paging: str = ""

    def __iter__(self) -> "Iterator[tuple[Axes, xr.Dataset]]":
        return zip(self.axes, self.parts, strict=True)

    @property
    def axes(self) -> "list[Axes]":
        """The panels."""
        return [panel.ax for panel in self.layout.panels]

    @property
    def cell_width(self) -> float:
        """The inches of a panel with its text."""
        return float(self.layout.room[0] / self.layout.shape[1])

    @property
    def rough_size(self) -> tuple[float, float]:
        """A low estimate of `size`, for use before that is known."""
        width = max(self.cell_width - 0.55, 0.2)
        if self.grid is not None and self.grid.height is None:
            return width, 0.8 * self._wanted_height(width)
        return width, max(0.5 * float(self.layout.room[1] / self.layout.shape[0]), 0.2)

    @property
    def size(self) -> tuple[float, float]:
        """The inches of a panel's data, once the figure is finished."""
        return self.layout.size

    def panel(self, ax: "Axes") -> Panel:
        """Return the text around an Axes."""
        return self.layout.panels[self.axes.index(ax)]

    def subtitle(self, ax: "Axes", text: str) -> None:
        """Add a panel's own finding to its title."""
        self.panel(ax).title += f"\n{text}"

    def label_rows(self, ax: "Axes", labels: Iterable[Any]) -> None:
        """Name the rows 0, 1, ... from the top."""
        self.panel(ax).rows = names = list(map(self.design.name, labels))
        ax.set_ylim(len(names) - 0.5, -0.5)

    def label_columns(self, ax: "Axes", labels: Iterable[Any]) -> None:
        """Name the columns 0, 1, ..."""
        self.panel(ax).columns = names = list(map(self.design.name, labels))
        ax.set_xlim(-0.5, len(names) - 0.5)

    def write(self, ax: "Axes", x: float, y: float, text: str, **looks: Any) -> "Text":
        """Write into a panel."""
        (string,), reading = for_matplotlib(text)
        return ax.text(x, y, string, **{"fontsize": points(), **reading, **looks})

    def write_beside_rows(self, ax: "Axes", texts: list[str]) -> None:
        """Write a column of text to the right of a panel's rows."""
        from matplotlib.transforms import offset_copy

        beside = offset_copy(ax.get_yaxis_transform(), self.layout.figure, x=0.04)
        for row, text in enumerate(texts):
            self.write(ax, 1, row, text, va="center", transform=beside)
        self.panel(ax).reserved = 0, 0, 0.05 + max(extent(x, points())[0] for x in texts), 0

    def no_data(self, ax: "Axes") -> None:
        """Say that a panel is empty."""
        self.write(ax, 0.5, 0.5, "no data", ha="center", color=GREY, transform=ax.transAxes)

    def colour_bar(self, colours: Any, label: str) -> None:
        """Add the figure's colour bar."""
        from matplotlib.layout_engine import TightLayoutEngine

        figure = self.layout.figure
        if self.grid is None and guests.engine_of(self.axes[0]):
            # A tight layout makes room for the bar of a single Axes only.
            is_tight = isinstance(guests.engine_of(self.axes[0]), TightLayoutEngine)
            beside: Any = self.axes[-1] if is_tight else self.axes
            bar = figure.colorbar(colours, ax=beside, fraction=0.04, pad=0.02).ax
        else:
            bar = self.layout.bar = figure.colorbar(colours, figure.add_axes((0, 0, 1, 1))).ax
        size = points("axes.labelsize")
        put(bar.yaxis.label, fitted(self.design.axis(label), 1.1, size), size)
        bar.tick_params(labelsize=points("ytick.labelsize"))
        fit_numbers(bar.yaxis, 0.9)

    def finish(
        self,
        legend: "Legend | None" = None,
        *,
        caption: str = "",
        warning: str = "",
        result: xr.Dataset | None = None,
    ) -> Drawn:
        """Lay the figure out, with its legend and its warning, and attach its caption.

        A test's ``result`` adds its method to the caption, and its caveats to the warning.
        """
        methods, warnings = [caption], [self.paging, warning]
        if result is not None:
            methods, warnings = [caption, method_line(result)], [*warnings, *remarks(result)]
        if not any(self.design.references in text for text in methods):
            methods.append(self.design.references)
        method, warning = (" ".join(" ".join(each).split()) for each in (methods, warnings))
        text = Caption(method, warning, self.pages)
        attach(self.axes, text)
        self._label_edges()
        self.layout.share_ylabel(self._likely_height())
        drawn_warning = text.warning if self.design.notes else ""
        if self.grid is None:
            guests.settle(self.layout, legend or [], drawn_warning)
        else:
            self._on_its_own(legend or [], drawn_warning, self.grid)
        if len(self.axes) == 1:
            return self.axes[0]
        drawn = np.empty(len(self.axes), object)
        drawn[:] = self.axes
        return drawn

    def _label_edges(self) -> None:
        """Keep the labels and ticks that do not repeat those to the left, or below."""
        panels = self.layout.panels
        at = {(panel.row, panel.column): panel for panel in panels}
        for panel in panels:
            ax, left = panel.ax, at.get((panel.row, panel.column - 1))
            below = at.get((panel.row + 1, panel.column))
            if left is None or left.ax.get_ylabel() != ax.get_ylabel():
                panel.ylabel = self.design.axis(ax.get_ylabel())
            if below is None or below.ax.get_xlabel() != ax.get_xlabel():
                panel.xlabel = self.design.axis(ax.get_xlabel())
            if left and not panel.ylabel and _ticks(left, "y") == _ticks(panel, "y"):
                ax.tick_params(labelleft=False)
            on_top = ax.xaxis.get_label_position() == "top"
            if below and not (panel.xlabel or on_top) and _ticks(below, "x") == _ticks(panel, "x"):
                ax.tick_params(labelbottom=False)

    def _likely_height(self) -> float:
        """Estimate the height of a panel's data, of which a full page may allow less."""
        return min(
            self.rough_size[1] / 0.8, (self.layout.room[1] - 1) / self.layout.shape[0] - 0.25
        )

    def _wanted_height(self, width: float) -> float:
        names = self.layout.panels[0].rows
        if self.shape.rows and names:
            room = names_room(self.layout.room[0])
            return max(len(names) * row_height(names, room, self.shape.pitch), 0.45)
        height = min(self.shape.aspect * width, max(_TALLEST, 0.4 * width))
        return self.shape.height or max(height, _LOWEST)

    def _on_its_own(self, legend: Legend, warning: str, grid: Grid) -> None:
        from evostats.present.plots.paper import PanelLayout

        layout, figure = self.layout, self.layout.figure
        layout.add_legend(figure, legend, warning, loc="lower center")
        height = layout.fit(None if grid.height else self._wanted_height)
        figure.set_size_inches(grid.width, grid.height or min(height, figure.get_figheight()))
        layout.place()
        figure.set_layout_engine(PanelLayout(layout.place, len(figure.axes)))


def _ticks(panel: Panel, side: str) -> tuple[Any, ...]:
    """Return what decides the labels along one side of a panel."""
    axis = getattr(panel.ax, f"{side}axis")
    limits = getattr(panel.ax, f"get_{side}lim")()
    names = panel.rows if side == "y" else panel.columns
    return limits, axis.get_scale(), names or axis.get_majorticklocs().tolist()


def facets(
    data: xr.Dataset | Sequence[xr.Dataset],
    drawn: Iterable[Hashable],
    design: Design,
    shape: Shape | None = None,
    *,
    groups: str | None = None,
    untitled: Sequence[Hashable] = (),
    keyed: bool = True,
) -> Canvas:
    """Make a panel for each combination of the data's other dimensions, up to a page of them.

    Several Datasets follow each other. The dimension ``groups`` gets styles, and is ordered and
    paged, as the rows are. ``keyed`` says that the legend will list the groups.
    """
    shape, drawn = shape or Shape(), list(drawn)
    sets = [data] if isinstance(data, xr.Dataset) else list(data)
    sets = [design.ordered(x, [groups, shape.rows, *outer_dims(x, drawn)]) for x in sets]
    outer = [outer_dims(each, drawn) for each in sets]
    counts = [math.prod(x.sizes[d] for d in dims) for x, dims in zip(sets, outer, strict=True)]

    def names(dim: str | None, most: int) -> list[str]:
        return (
            list(map(design.name, sets[0][dim].values[:most].tolist())) if dim is not None else []
        )

    keys = names(groups, MOST_GROUPS) if keyed and groups != shape.rows else []
    runs = {groups: _pages(sets[0].sizes[groups], MOST_GROUPS)} if groups is not None else {}
    most = _SAMPLE_OF_ROWS
    if shape.rows and not shape.whole:
        most = most_rows(design, shape, names(shape.rows, most), keys)
        runs[shape.rows] = _pages(sets[0].sizes[shape.rows], most)
    varying = [dim for dim in outer[0] if sets[0].sizes[dim] > 1 and dim not in untitled]
    longest = {
        dim: max(sets[0][dim].values.tolist(), key=lambda x: len(design.name(x))) for dim in varying
    }
    title = design.title(longest)
    across = counts[0] if len(sets) > 1 and counts[0] > 1 else 0
    grid = plan(design, shape, sum(counts), names(shape.rows, most), keys, title, across)
    step = grid.per_page
    runs[_PANELS] = [range(sum(counts))[i : i + step] for i in range(0, sum(counts), step)]
    shown, pages, paging = _page(runs, design.page)
    chosen = {dim: slice(own.start, own.stop) for dim, own in shown.items() if dim != _PANELS}
    parts, titles, sources = [], [], []
    for number in shown[_PANELS]:
        source = int(np.searchsorted(np.cumsum(counts), number, side="right"))
        each, dims = sets[source], outer[source]
        index = np.unravel_index(number - sum(counts[:source]), [each.sizes[d] for d in dims])
        at = dict(zip(dims, map(int, index), strict=True))
        told = [dim for dim in dims if each.sizes[dim] > 1 and dim not in untitled]
        titles.append(design.title({dim: each[dim].values.tolist()[at[dim]] for dim in told}))
        parts.append(each.isel({**at, **chosen}))
        sources.append(source)
    canvas = _canvas(parts, titles, design, shape, grid)
    canvas.sources, canvas.pages, canvas.paging = sources, pages, paging
    if groups is not None:
        canvas.styles = design.styles(sets[0][groups].values.tolist())[chosen[groups]]
    return canvas


def _pages(count: int, most: int) -> list[range]:
    """Share out so many things evenly over as few pages as will hold them."""
    step = math.ceil(count / math.ceil(count / most))
    return [range(count)[start : start + step] for start in range(0, count, step)]


def _page(runs: dict[str, list[range]], page: int) -> tuple[dict[str, range], int, str]:
    """Return what a page holds of each dimension, the number of pages, and words for both."""
    sizes = list(map(len, runs.values()))
    if page > (pages := math.prod(sizes)):
        raise ValueError(f"page={page} is beyond this figure's last, which is {pages}.")
    index = np.unravel_index(page - 1, sizes)
    shown = {dim: runs[dim][i] for dim, i in zip(runs, index, strict=True)}
    spans = [
        f"{_noun(dim)} {own.start + 1:,} to {own.stop:,} of {runs[dim][-1].stop:,}"
        for dim, own in shown.items()
        if len(runs[dim]) > 1
    ]
    words = f"Page {page} of {pages:,}: {' and '.join(spans)}; page= draws the others."
    return shown, pages, words if spans else ""


def _noun(dim: str) -> str:
    """Name what is paged. Dimensions of our own making have a space in their name."""
    return dim.split()[0] + "s" if " " in dim else plural(dim or "group")


def panels(
    parts: list[xr.Dataset], titles: list[str], design: Design, shape: Shape | None = None
) -> Canvas:
    """Find or make one Axes for each of a few parts."""
    shape = shape or Shape()
    return _canvas(parts, titles, design, shape, plan(design, shape, len(parts), [], []))


def _canvas(
    parts: list[xr.Dataset], titles: list[str], design: Design, shape: Shape, grid: Grid
) -> Canvas:
    if grid.width:
        axes = new_axes(design, grid, len(parts))[1]
        layout = Layout([Panel(ax, *divmod(i, grid.columns)) for i, ax in enumerate(axes)])
    else:
        layout = guests.layout_of(given_axes(design, titles))
    for panel, title in zip(layout.panels, titles, strict=True):
        panel.title = title
        _prepare(panel.ax)
    return Canvas(layout, parts, design, shape, grid if grid.width else None)


def _prepare(ax: "Axes") -> None:
    """Give an Axes the proportions of print, wherever the user has left Matplotlib's settings."""
    # A stated height spares Matplotlib measuring every tick to place the title.
    ax.set_title("", y=1, pad=TITLE_PAD)
    if is_unset("axes.spines.top", "axes.spines.right", "xtick.top", "ytick.right"):
        ax.spines[["top", "right"]].set_visible(False)
    if is_unset("axes.linewidth"):
        ax.spines[:].set_linewidth(0.6)
    for axis in (ax.xaxis, ax.yaxis):
        tick = f"{axis.axis_name}tick"
        usual = is_unset(*(f"{tick}.major.{name}" for name in ("size", "width", "pad")))
        fine: dict[str, Any] = {"length": 2.5, "width": 0.6, "pad": 2} if usual else {}
        axis.set_tick_params(labelsize=points(f"{tick}.labelsize"), **fine)
        axis.labelpad = LABEL_PAD
