"""Making room for a figure on the user's own Axes."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.present.plots.layout import BOTTOM, EDGE, LEFT, Layout, Panel
from evostats.present.plots.lettering import line_height
from evostats.present.plots.options import Design
from evostats.present.plots.style import Legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

# Matplotlib's layouts take a little more room once the text is broken anew.
_SURE = 0.94
# Inches for the neighbour's own text: to the left, below, to the right and above.
_BEYOND = (0.15, 0.5, 0.4, 0.2)
# Left, bottom, right and top, as shares of the figure.
_MOST_MARGIN = (0.6, 0.7, 0.35, 0.25)
_BLANK_POINTS = 7


def axes_in(figure: "SubFigure", count: int, design: Design) -> "list[Axes]":
    """Fill an empty SubFigure with panels that are as nearly square as its shape allows."""
    if figure.axes:
        raise ValueError("This SubFigure is not empty. Pass the Axes to draw on as ax=.")
    if design.width is not None or design.height is not None:
        raise ValueError("A SubFigure has its size already. Leave out width= and height=.")
    width, height = figure.bbox.size
    roomiest = max(range(1, count + 1), key=lambda n: min(width / n, height / math.ceil(count / n)))
    columns = min(design.columns or roomiest, count)
    cells = figure.add_gridspec(math.ceil(count / columns), columns)
    return [figure.add_subplot(cells[divmod(i, columns)]) for i in range(count)]


def layout_of(axes: "list[Axes]") -> Layout:
    """Find the grid that Axes form, and the part of their figure that is theirs."""
    from evostats.present.plots.paper import PanelLayout

    boxes = np.array([ax.get_position(original=True).extents for ax in axes]).round(4)
    columns = np.unique(boxes[:, 0], return_inverse=True)[1]
    rows = np.unique(-boxes[:, 3], return_inverse=True)[1]
    panels = [Panel(*each) for each in zip(axes, rows.tolist(), columns.tolist(), strict=True)]
    own = np.append(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0))
    region = np.array([0.0, 0, 1, 1])
    for other in set(axes[0].figure.axes) - set(axes):
        box = other.get_position(original=True).extents
        for low, high in ((0, 2), (1, 3)):
            # Most of a gap holds the ticks and the label of the Axes to its right, or above it.
            if box[high] <= own[low] + 1e-3:
                region[low] = max(region[low], box[high] + 0.25 * (own[low] - box[high]))
            if box[low] >= own[high] - 1e-3:
                region[high] = min(region[high], own[high] + 0.25 * (box[low] - own[high]))
    whole: Any = axes[0].get_figure(root=True)
    if isinstance(whole.get_layout_engine(), PanelLayout):
        whole.set_layout_engine("none")
    if region[BOTTOM] == 0 and any(ax.has_data() for ax in axes):  # keep an earlier legend clear
        tops = [box.get_window_extent().y1 / whole.bbox.height for box in whole.legends]
        region[BOTTOM] = max([region[BOTTOM], *tops])
    layout = Layout(panels, tuple(region))
    if engine_of(axes[0]) is None:
        layout.kept = tuple(abs(own - region) * np.tile(layout.whole, 2))
    return layout


def engine_of(ax: "Axes") -> Any:
    """Return the constrained or tight layout by which Matplotlib will place an Axes, if any."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine

    whole: Any = ax.get_figure(root=True)
    engine = whole.get_layout_engine()
    is_placed = isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine)
    return engine if is_placed and ax.get_subplotspec() is not None else None


def settle(layout: Layout, legend: Legend, warning: str) -> None:
    """Add the legend below the user's Axes, and fit the text to the room that they have."""
    first = layout.panels[0].ax
    engine, hang = engine_of(first), _add_legend(layout, legend, warning)
    layout.fit()
    if engine is not None:
        hang()
        engine.execute(first.get_figure(root=True))
        layout.fit_text(*_SURE * _least_size(layout))
    elif _follows_the_figure(layout):
        for _ in range(2):  # the text is broken anew, which can take more room
            _widen_margins(layout)
            layout.fit_text(*_least_size(layout))
    elif _is_regular(layout):
        layout.place()
    else:
        layout.fit_text(*_least_size(layout))
    hang()


def _least_size(layout: Layout) -> Array:
    sizes = [panel.ax.get_position(original=True).size for panel in layout.panels]
    return np.asarray(np.min(sizes, axis=0) * layout.whole)


def _add_legend(layout: Layout, legend: Legend, warning: str) -> Callable[[], None]:
    """Add the legend, and return the call that hangs it below the panels as they stand."""
    from matplotlib.transforms import ScaledTranslation

    figure, several = layout.figure, len(layout.panels) > 1
    lowest = max(layout.panels, key=lambda panel: (panel.row, -panel.column))
    engine, (left, bottom, right, _) = engine_of(lowest.ax), layout.region
    is_constrained = engine is not None and figure.get_constrained_layout()
    is_alone = set(figure.axes) <= {lowest.ax, layout.bar} and not figure.legends
    if is_constrained and (is_alone or (several and not figure.legends)):
        layout.add_legend(figure, legend, warning, loc="outside lower center")
        return lambda: None
    if (several or is_alone) and not is_constrained and bottom == 0:
        anchor = ((left + right) / 2, 0)
        if layout.add_legend(figure, legend, warning, loc="lower center", bbox_to_anchor=anchor):
            _reserve_for_tight_layout(layout)
        return lambda: None
    # The legend of an Axes follows it, and every layout of Matplotlib's makes room for it.
    share, side = (1, 0) if several and engine is None else (0.75 / layout.shape[1], 1)
    box = layout.add_legend(
        lowest.ax, legend, warning, share, loc=("upper left", "upper right")[side]
    )

    def hang() -> None:
        depth = lowest.margins(*layout.size)[BOTTOM]
        below = lowest.ax.transAxes + ScaledTranslation(0, -depth, figure.dpi_scale_trans)
        box.set_bbox_to_anchor((side, 0), below)

    return hang if box else lambda: None


def _reserve_for_tight_layout(layout: Layout) -> None:
    """Put a blank label behind a figure's legend, since a tight layout heeds only the label."""
    if not layout.figure.get_supxlabel().strip():
        lines = math.ceil(layout.below / line_height(_BLANK_POINTS))
        layout.figure.supxlabel("\n".join(" " * lines), fontsize=_BLANK_POINTS)


def _follows_the_figure(layout: Layout) -> bool:
    """Tell whether `subplots_adjust` places the panels. A later `tight_layout` counts on that."""
    from matplotlib.gridspec import GridSpec

    specs = [panel.ax.get_subplotspec() for panel in layout.panels]
    return layout.bar is None and all(
        spec is not None
        and isinstance(grid := spec.get_gridspec(), GridSpec)
        and not grid.locally_modified_subplot_params()
        and np.allclose(spec.get_position(layout.figure), panel.ax.get_position(original=True))
        for spec, panel in zip(specs, layout.panels, strict=True)
    )


def _widen_margins(layout: Layout) -> None:
    """Widen the figure's margins and the gaps between its Axes, until the text has room."""
    now, whole = layout.figure.subplotpars, layout.whole
    outer = np.array([now.left, now.bottom, 1 - now.right, 1 - now.top]) * np.tile(whole, 2)
    gaps = np.zeros(2)
    for panel in layout.panels:
        spec: Any = panel.ax.get_subplotspec()
        needs = panel.margins(*layout.size) + EDGE
        needs[BOTTOM] += layout.below if panel.row == layout.shape[0] - 1 else 0
        needs[BOTTOM] += layout.region[BOTTOM] * whole[1] if spec.is_last_row() else 0
        needs[LEFT] += 0.3 if layout.ylabel and not panel.column else 0
        ends = np.array(
            [spec.is_first_col(), spec.is_last_row(), spec.is_last_col(), spec.is_first_row()]
        )
        outer = np.maximum(outer, needs * ends)
        gaps = np.maximum(gaps, ((needs + _BEYOND) * ~ends).reshape(2, 2).max(axis=0))
    outer = np.minimum(outer / np.tile(whole, 2), _MOST_MARGIN)
    counts = np.array(spec.get_gridspec().get_geometry()[::-1])
    cells = ((1 - outer[:2] - outer[2:]) * whole - (counts - 1) * gaps) / counts
    across, up = np.maximum(gaps / np.maximum(cells, 0.1), (now.wspace, now.hspace))
    layout.figure.subplots_adjust(*outer[:2], *(1 - outer[2:]), across, up)


def _is_regular(layout: Layout) -> bool:
    """Tell whether the panels can move: they are of one size, and alone in their region."""
    ours = [panel.ax for panel in layout.panels]
    sizes = np.array([ax.get_position(original=True).size for ax in ours])
    left, bottom, right, top = layout.region
    inside = (
        ax.has_data() and left < (x0 + x1) / 2 < right and bottom < (y0 + y1) / 2 < top
        for ax in set(layout.figure.axes) - {*ours, layout.bar}
        for x0, y0, x1, y1 in [ax.get_position(original=True).extents]
    )
    return bool(np.ptp(sizes, axis=0).max() < 1e-3) and not any(inside)
