"""The panels of a figure: one for each combination of the dimensions that it does not draw."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import listing
from evostats.present.plots.style import PLAIN, Legend, wrapped
from evostats.present.slices import outer_dims, slices
from evostats.present.wording import format_label, slice_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Target: TypeAlias = "Axes | Figure | Sequence[Axes] | Array | None"
Drawn: TypeAlias = "Axes | Array"
Size: TypeAlias = tuple[float, float]

MAX_PANELS = 120
_CHARACTERS_PER_INCH, _LABEL_WIDTH = 15, 28


@dataclass(frozen=True)
class Canvas:
    """Panels with their data. ``figure`` is set where the whole of it is ours to lay out."""

    axes: "list[Axes]"
    parts: list[xr.Dataset]
    columns: int
    figure: "Figure | None"
    resizable: bool

    def __iter__(self) -> "Iterator[tuple[Axes, xr.Dataset]]":
        return zip(self.axes, self.parts, strict=True)

    def finish(self, legend: "Legend | None" = None, note: str = "") -> Drawn:
        """Drop repeated axis labels, and add the legend and a note on what is shown."""
        self._label_edges()
        first = self.axes[0]
        whole = first.get_figure(root=True)
        assert whole is not None
        width, height = whole.get_size_inches()
        if self.figure is None:
            width *= first.get_position().width
        note = wrapped(note.strip(), max(int(width * _CHARACTERS_PER_INCH), 30))
        if note and self.figure is None:
            first.set_title(f"{note}\n{first.get_title()}".strip(), fontsize="small", **PLAIN)
        elif note:
            whole.suptitle(note, x=0.01, ha="left", fontsize="small", color="#444444", **PLAIN)
        lines = len(note.splitlines()) + (self._legend(legend, width) if legend else 0)
        if self.resizable:
            whole.set_size_inches(width, height + 0.17 * lines)
        if len(self.axes) == 1:
            return first
        drawn = np.empty(len(self.axes), object)
        drawn[:] = self.axes
        return drawn

    def _label_edges(self) -> None:
        same_x = len({ax.get_xlabel() for ax in self.axes}) == 1
        same_y = len({ax.get_ylabel() for ax in self.axes}) == 1
        ours = self.figure is not None
        for i, ax in enumerate(self.axes):
            inner_x = ours and same_x and i < len(self.axes) - self.columns
            inner_y = ours and same_y and i % self.columns > 0
            size, room = ("small", 30) if len(self.axes) > 1 else ("medium", 46)
            ax.set_xlabel("" if inner_x else _broken(ax.get_xlabel(), room + 8), fontsize=size)
            ax.set_ylabel("" if inner_y else _broken(ax.get_ylabel(), room), fontsize=size)

    def _legend(self, legend: Legend, width: float) -> int:
        """Add the legend, and return how many lines of text it is high."""
        handles, labels = [handle for handle, _ in legend], [wrapped(t, 44) for _, t in legend]
        looks: dict[str, Any] = {"handlelength": 2.8, "columnspacing": 1.2, "labelspacing": 0.3}
        lines = 0
        if self.figure is None:
            box = self.axes[0].legend(handles, labels, fontsize="x-small", **looks)
        else:
            widths = [max(map(len, label.split("\n"))) + 9 for label in labels]
            columns = next(
                count
                for count in range(len(labels), 0, -1)
                if count == 1
                or sum(map(max, np.array_split(widths, count))) <= width * _CHARACTERS_PER_INCH
            )
            heights = [label.count("\n") + 1 for label in labels]
            lines = 1 + max(map(sum, np.array_split(heights, columns)))
            looks |= {"ncols": columns, "fontsize": "small", "frameon": False}
            box = self.figure.legend(handles, labels, loc="outside lower center", **looks)
        for text in box.get_texts():
            text.set(**PLAIN)
        return lines


def _broken(label: str, room: int) -> str:
    return wrapped(label.replace(" (", "\n(", 1), room) if len(label) > room else label


def facets(
    data: xr.Dataset,
    drawn: Iterable[Hashable],
    ax: Target,
    size: Size | None = None,
    *,
    compact: bool = False,
    untitled: Sequence[Hashable] = (),
) -> Canvas:
    """Make a panel for each combination of the data's other dimensions."""
    dims = outer_dims(data, drawn)
    if (count := math.prod(data.sizes[dim] for dim in dims)) > MAX_PANELS:
        raise ValueError(
            f"This figure would have {count:,} panels, one for each {listing(dims)}; the limit is "
            f"{MAX_PANELS}. Choose some with .sel or .isel."
        )
    labels, parts = zip(*slices(data, dims), strict=True)
    titles = [slice_name({d: x for d, x in at.items() if d not in untitled}) for at in labels]
    return panels(list(parts), titles, ax, size, compact=compact)


def panels(
    parts: list[xr.Dataset],
    titles: list[str],
    ax: Target,
    size: Size | None = None,
    *,
    compact: bool = False,
) -> Canvas:
    """Find or make one Axes for each part. ``size`` is the least that one needs, in inches.

    A ``compact`` one, such as a few rows, is no higher than that.
    """
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    count = len(parts)
    width, height = np.maximum((6.0, 3.6) if count == 1 else (2.9, 2.3), size or 0)
    height = size[1] if size and compact else height
    columns = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4 + count // 30
    columns = max(min(columns, int(20 / width)), 1)
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure()
    figure, resizable = None, False
    if isinstance(ax, Figure):
        if ax.axes:
            raise ValueError("This Figure is not empty. Pass the Axes to draw on as ax=.")
        figure, rows = ax, math.ceil(count / columns)
        resizable = tuple(figure.get_size_inches()) == tuple(rcParams["figure.figsize"])
        if resizable:
            figure.set_size_inches(width * columns, height * rows)
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(rows, columns)
        axes = [figure.add_subplot(grid[divmod(i, columns)]) for i in range(count)]
    else:
        axes = list(np.ravel(np.asarray(ax, object)))
        if len(axes) < count:
            raise ValueError(
                f"This figure has {count} panels ({listing(titles, 4)}), but ax= holds "
                f"{len(axes)} Axes. Pass {count}, or choose one panel with .sel."
            )
        axes = axes[:count]
    for each, title in zip(axes, titles, strict=True):
        # A stated height spares Matplotlib measuring every tick to place the title.
        each.set_title(wrapped(title, int(width * 11)), fontsize="medium", y=1, **PLAIN)
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize="small")
        each.xaxis.label.set(**PLAIN)
        each.yaxis.label.set(**PLAIN)
    return Canvas(axes, parts, columns, figure, resizable)


def subtitle(ax: "Axes", text: str) -> None:
    """Add a panel's own finding to its title."""
    ax.set_title(f"{ax.get_title()}\n{text}".strip(), fontsize="small", y=1, **PLAIN)


def label_rows(ax: "Axes", labels: Iterable[Any]) -> None:
    """Name the rows 0, 1, ... from the top."""
    names = [wrapped(format_label(label), _LABEL_WIDTH) for label in labels]
    ax.set_yticks(range(len(names)), names, **PLAIN)
    ax.set_ylim(len(names) - 0.5, -0.5)


def label_columns(ax: "Axes", labels: Iterable[Any]) -> None:
    """Name the columns 0, 1, ..., slanted if they would touch."""
    whole = ax.get_figure(root=True)
    assert whole is not None
    room = 11 * ax.get_position().width * whole.get_figwidth()
    names = [wrapped(format_label(label), _LABEL_WIDTH) for label in labels]
    crowded = len(names) * (_extent(names)[0] + 1) > room
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), names, **PLAIN, **(slant if crowded else {}))
    ax.set_xlim(-0.5, len(names) - 0.5)


def label_size(labels: Iterable[Any]) -> Size:
    """Estimate the inches that the largest of some tick labels takes."""
    characters, lines = _extent([wrapped(format_label(label), _LABEL_WIDTH) for label in labels])
    return characters / _CHARACTERS_PER_INCH, 0.08 + 0.14 * lines


def _extent(names: list[str]) -> tuple[int, int]:
    lines = [name.split("\n") for name in names]
    return max(len(line) for each in lines for line in each), max(map(len, lines))
