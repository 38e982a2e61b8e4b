"""Making room for a figure on the user's own Axes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evostats.present.plots.layout import BOTTOM, Layout, Panel
from evostats.present.plots.style import Legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Matplotlib's layouts take a little more room once the text is broken anew.
_SURE = 0.94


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
    if isinstance(whole.get_layout_engine(), PanelLayout):  # a second figure on top of one of ours
        whole.set_layout_engine("none")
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
    from matplotlib.transforms import ScaledTranslation

    figure: Any = layout.figure
    lowest = max(layout.panels, key=lambda panel: (panel.row, -panel.column))
    engine, whole = engine_of(lowest.ax), lowest.ax.get_figure(root=True)
    assert whole is not None
    left, bottom, right, _ = layout.region
    several, box = len(layout.panels) > 1, None
    if (
        whole.get_constrained_layout()
        and engine
        and not figure.legends
        and (several or len(figure.axes) == 1)
    ):
        layout.add_legend(figure, legend, warning, loc="outside lower center")
    elif several and engine is None:
        anchor = ((left + right) / 2, bottom)
        layout.add_legend(figure, legend, warning, loc="lower center", bbox_to_anchor=anchor)
    elif several and not figure.legends:
        layout.add_legend(figure, legend, warning, loc="lower center")
        engine.set(rect=(0, layout.below / layout.whole[1], 1, 1))
    else:
        # The legend of an Axes follows it, and every layout of Matplotlib's makes room for it.
        box = layout.add_legend(
            lowest.ax, legend, warning, 0.75 / layout.shape[1], loc="upper right"
        )

    def hang() -> None:
        if box is not None:
            down = ScaledTranslation(
                0, -lowest.margins(*layout.size)[BOTTOM], figure.dpi_scale_trans
            )
            box.set_bbox_to_anchor((1, 0), lowest.ax.transAxes + down)

    layout.fit()
    if engine is not None:
        hang()
        engine.execute(whole)
    if engine is None and _is_regular(layout):
        layout.place()
    else:
        sizes = [panel.ax.get_position(original=True).size for panel in layout.panels]
        layout.fit_text(*(np.min(sizes, axis=0) * layout.whole * (_SURE if engine else 1)))
    hang()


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
