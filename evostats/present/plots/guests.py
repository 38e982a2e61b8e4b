"""Making room for a figure on the user's own Axes."""

from typing import TYPE_CHECKING

import numpy as np

from evostats.present.plots.layout import Layout, Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def layout_of(axes: "list[Axes]") -> Layout:
    """Find the grid that Axes form, and the part of their figure that is theirs."""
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
    layout = Layout(panels, tuple(region))
    if not has_engine(axes[0]):
        layout.kept = tuple(abs(own - region) * np.tile(layout.whole, 2))
    return layout


def has_engine(ax: "Axes") -> bool:
    """Tell whether Matplotlib will place this Axes by its constrained layout."""
    whole = ax.get_figure(root=True)
    assert whole is not None
    return whole.get_constrained_layout() and ax.get_subplotspec() is not None


def is_regular(layout: Layout) -> bool:
    """Tell whether the panels can move: they are of one size, and alone in their region."""
    ours = [panel.ax for panel in layout.panels]
    sizes = np.array([ax.get_position(original=True).size for ax in ours])
    left, bottom, right, top = layout.region
    inside = (
        ax.has_data() and left < (x0 + x1) / 2 < right and bottom < (y0 + y1) / 2 < top
        for ax in set(layout.figure.axes) - set(ours)
        for x0, y0, x1, y1 in [ax.get_position(original=True).extents]
    )
    return bool(np.ptp(sizes, axis=0).max() < 1e-3) and not any(inside)
