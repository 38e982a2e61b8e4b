"""Panels for points with several objectives: a plane, a cube, or parallel coordinates."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.present.plots.canvas import Canvas
from evostats.present.plots.style import FAINT, GREY, Legend, Style, key, thick, with_direction
from evostats.present.wording import format_number, level_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Where the three edges of the unit cube point on the page, seen from above its highest corner.
_EDGES = np.array([[-0.62, -0.26], [0.78, -0.2], [0, 0.95]])
_MOST_VECTOR_POINTS = 500
# Objectives share a scale only if it is at most so many times as wide as each one's own.
_ALIKE = 3
_KNOWN = {"color": "#404040", "linestyle": "", "marker": ".", "markersize": 3, "markeredgewidth": 0}


@dataclass(frozen=True)
class Space:
    """A panel that shows the objectives at these positions, between the rows of ``limits``."""

    ax: "Axes"
    objectives: list[int]
    limits: Array

    def mark(self, points: Array, style: Style, *, faint: bool = False) -> None:
        """Draw a group's points."""
        looks = style.points(markerfacecolor="none", markeredgewidth=0.7)
        if faint:
            looks = style.points(0.7, markerfacecolor="none", markeredgewidth=0.5, alpha=0.6)
        if len(self.objectives) > 3:
            looks = style.line(marker="", linewidth=thick(0.4), alpha=0.3 if faint else 0.6)
        self._draw(points, looks)

    def mark_known_front(self, points: Array) -> None:
        """Draw a known front behind all else. It may have gaps, so its points are not joined."""
        looks = _KNOWN
        if len(self.objectives) > 3:
            looks = {"color": "#999999", "linewidth": thick(0.4)}
        self._draw(points, {**looks, "zorder": 1.5})

    def _draw(self, points: Array, looks: dict[str, Any]) -> None:
        points = points[:, self.objectives]
        points = points[np.isfinite(points).all(axis=1)]
        x, y = points.T[:2]
        shares = (points - self.limits[0]) / np.ptp(self.limits, axis=0)
        if len(self.objectives) == 3:
            x, y = (shares @ _EDGES).T
        elif len(self.objectives) > 3:  # one line, broken after each point
            y = np.c_[shares, np.full(len(points), np.nan)].ravel()
            x = np.tile(np.arange(len(self.objectives) + 1), len(points))
        self.ax.plot(x, y, rasterized=len(points) > _MOST_VECTOR_POINTS, **looks)


def known_front_key() -> Legend:
    """Make the legend entry of a known front."""
    return [key("reference front", **_KNOWN)]


def rows_of(part: xr.Dataset, name: str) -> Array:
    """List a variable's points, one a row; none where the data lack it."""
    if name not in part:
        return np.empty((0, part.sizes["objective"]))
    return part[name].transpose(..., "objective").values.reshape(-1, part.sizes["objective"])


def space_of(
    canvas: Canvas, ax: "Axes", part: xr.Dataset, points: Array, objectives: Sequence[int] | None
) -> Space | None:
    """Prepare a panel for these points; by default in all objectives that they have."""
    finite = np.where(np.isfinite(points), points, np.nan)
    had = np.flatnonzero(~np.isnan(finite).all(axis=0)).tolist()
    chosen = had if objectives is None else list(objectives)
    if len(chosen) < 2 or not set(chosen) <= set(had):
        canvas.no_data(ax)
        ax.set(xticks=[], yticks=[])
        return None
    low, high = np.nanmin(finite[:, chosen], axis=0), np.nanmax(finite[:, chosen], axis=0)
    margin = np.where(high > low, 0, np.maximum(abs(high), 1) / 10)
    limits = np.array([low - margin, high + margin])
    labels = part["objective"].values[chosen].tolist()
    names = [level_name("objective", label) for label in labels]
    if len(chosen) == 2:
        x, y = map(with_direction, names, part["objective_sense"].values[chosen])
        ax.set(xlabel=x, ylabel=y)
    elif len(chosen) == 3:
        limits = _cube(canvas, ax, limits, names)
    else:
        limits = _parallel_axes(canvas, ax, limits, labels)
    return Space(ax, chosen, limits)


def _round_ticks(limits: Array, most: int) -> list[Array]:
    """Cover each objective's limits with round numbers."""
    from matplotlib.ticker import MaxNLocator

    return [np.asarray(MaxNLocator(most).tick_values(*ends)) for ends in limits.T]


def _cube(canvas: Canvas, ax: "Axes", limits: Array, names: list[str]) -> Array:
    """Draw the three far walls of a cube, and return its limits, which are round numbers."""
    ticks = _round_ticks(limits, 4)
    unit = np.eye(3)
    for along, across in itertools.permutations(range(3), 2):
        for share in np.linspace(0, 1, len(ticks[across])):
            ends = (share * unit[across] + [0 * unit[along], unit[along]]) @ _EDGES
            ax.plot(*ends.T, color=FAINT, linewidth=thick(0.5), zorder=1)
    # Each objective is read along an outer edge: its start, where its numbers go, and its name.
    edges = (
        (unit[1], (0.05, -0.05), (0.68, -0.72), {"ha": "left", "va": "top"}),
        (unit[0], (-0.05, -0.05), (-0.55, -0.72), {"ha": "right", "va": "top"}),
        (unit[0], (-0.05, 0.03), (-0.72, 0.92), {"ha": "right", "va": "center"}),
    )
    for along, (start, shift, place, looks) in enumerate(edges):
        places = (start + np.linspace(0, 1, len(ticks[along]))[:, None] * unit[along]) @ _EDGES
        ax.plot(*places.T, color=GREY, linewidth=thick(0.55), zorder=1)
        for end in (0, -1):
            # The first two objectives end at one corner, and the last two begin at one.
            x, y = places[end] + shift
            canvas.write(ax, x, y, format_number(ticks[along][end], 6), **looks)
        canvas.write(ax, *place, canvas.design.axis(names[along]), ha="center", va="center")
    ax.set(xlim=(-1.15, 1.2), ylim=(-0.82, 1.02), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    return np.array([[own[end] for own in ticks] for end in (0, -1)])


def _parallel_axes(canvas: Canvas, ax: "Axes", limits: Array, labels: list[Any]) -> Array:
    """Draw an axis for each objective, with its range where that fits, and return the limits."""
    limits = np.array([own[[0, -1]] for own in _round_ticks(limits, 10)]).T
    canvas.label_columns(ax, labels)
    ax.vlines(range(len(labels)), 0, 1, color=GREY, linewidth=thick(0.55), zorder=1)
    texts = [[format_number(x, 6) for x in row] for row in limits]
    room = canvas.rough_size[0] / len(labels)
    if 0.065 * max(len(text) for row in texts for text in row) > room:
        ends = ["least", "most"]
        if np.ptp(limits) <= _ALIKE * np.ptp(limits, axis=0).min():
            limits[:] = [[limits.min()], [limits.max()]]
            ends = [format_number(x, 6) for x in limits[:, 0]]
        ax.set_yticks([0, 1], ends)
        ax.set(xlabel="objective", ylim=(-0.03, 1.03))
        return limits
    for x, (low, high) in enumerate(zip(*texts, strict=True)):
        canvas.write(ax, x, -0.02, low, ha="center", va="top")
        canvas.write(ax, x, 1.02, high, ha="center", va="bottom")
    ax.set(xlabel="objective", ylim=(-0.16, 1.16), yticks=[])
    ax.spines["left"].set_visible(False)
    return limits
