"""Attainment surfaces, and where those of two groups differ."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.attainment import ATTAINMENT, DEFAULT_LEVELS, surfaces_of
from evostats.inference.attainment_difference import ATTAINMENT_DIFFERENCE
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.log.roles import unused_name
from evostats.measures.clocks import timed_by
from evostats.measures.fronts.points import signs_of
from evostats.present.plots.canvas import Canvas, Drawn, facets
from evostats.present.plots.fronts import SHAPE, cost_warning, directions, with_known_front
from evostats.present.plots.grid import Shape
from evostats.present.plots.objective_space import Space, known_front_key, rows_of, space_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import BETTER, INK, WORSE, Style, group_keys, key, thick
from evostats.present.references import marked_cases
from evostats.present.slices import along_pairs, require_log, tested_pairs, with_dims
from evostats.present.wording import p_equals
from evostats.results.records import record
from evostats.samples.fronts import front_samples

if TYPE_CHECKING:
    from matplotlib.collections import QuadMesh

_PIXELS, _MARGIN, _MOST_CORNERS = 400, 0.05, 150
_SECTION = "Beyond two objectives, a section through the largest difference is drawn, not outlined."
_RING: dict[str, Any] = {
    "color": INK,
    "linestyle": "",
    "marker": "o",
    "markersize": 7,
    "markerfacecolor": "none",
}
_MAP = Shape(1.9, 0.8)


@takes_figure_options
def attainment(
    log: Log,
    /,
    levels: Any = DEFAULT_LEVELS,
    *,
    by: str | None = None,
    front: Any = None,
    budget: float | None = None,
    clock: str | None = None,
    archive: bool | None = None,
    design: Design,
) -> Drawn:
    """Draw each group's attainment surface nearest to half its runs, in a band of the outer levels.

    In three objectives, up to 150 corners of that one surface are drawn.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with two or three objectives and their senses.
    levels, archive
        As for :func:`~evostats.attainment`.
    by, front, budget, clock
        As for :meth:`Plots.front`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.from_arrays([[[[1, 3]]], [[[2, 1]]]], sense=["min", "min"])
    >>> log.evo.plot.attainment(ax=matplotlib.figure.Figure()).get_xlabel()
    'objective 0 (lower is better)'
    """
    require_log(log)
    options: dict[str, Any] = {"by": by, "budget": budget}
    found = front_samples(timed_by(log, clock), ATTAINMENT, archive, "description", **options)
    return surfaces(with_known_front(surfaces_of(found, levels), found, front), design=design)


def surfaces(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw a result of `attainment`."""
    by = record(result, "by")
    data = with_dims(result, by)
    data = data if "level" in data.dims else data.expand_dims("level")
    levels = data["level"].values
    middle = int(abs(levels - 0.5).argmin())
    canvas = facets(data, (by, "known", *ATTAINMENT.dims), design, SHAPE, groups=by)
    for panel, part in canvas:
        known = rows_of(part, "known_front")
        points = np.concatenate([rows_of(part, "surface"), known])
        if (space := space_of(canvas, panel, part, points, None)) is None:
            continue
        for group, style in enumerate(canvas.styles):
            own = list(part["surface"].transpose(by, *ATTAINMENT.dims).values[group])
            if len(space.objectives) == 2:
                _staircases(space, own, middle, signs_of(part), style)
            else:
                corners = own[middle][~np.isnan(own[middle]).all(axis=1)]
                space.mark(corners[:: len(corners) // _MOST_CORNERS + 1], style, faint=True)
        if len(known):
            space.mark_known_front(known)
    shares = [f"{100 * level:g}%" if level else "any" for level in levels]
    caption = f"Lines, or some corners in a cube: what {shares[middle]} of the runs attain."
    if len(levels) > 1:
        caption += f" Bands: from {shares[0]} to {shares[-1]}."
    legend = group_keys(canvas.styles, by) + (known_front_key() if "known_front" in data else [])
    caption += f" {directions(data)}"
    warning = cost_warning(result)
    drawn = data["surface"].isel(level=middle).notnull().any(["point", "objective"])
    if (missing := ~drawn & (data["n"] > 0)).any():
        warning += (
            f" No surface, since too few runs have a feasible point: {marked_cases(missing, data)}."
        )
    return canvas.finish(legend, caption=caption, warning=warning, result=result)


def _framed(space: Space) -> Array:
    """Fix a plane's limits, since what is attained has no end, and return them."""
    limits: Array = space.limits + _MARGIN * np.ptp(space.limits, axis=0) * [[-1], [1]]
    space.ax.set(xlim=limits[:, 0], ylim=limits[:, 1])
    return limits


def _heights(losses: Array, xs: Array) -> Array:
    """Return the least second loss that points attain at each first loss."""
    losses = losses[np.isfinite(losses).all(axis=1)]
    losses = losses[np.argsort(losses[:, 0])]
    least = np.append(np.inf, np.minimum.accumulate(losses[:, 1]))
    return np.asarray(least[np.searchsorted(losses[:, 0], xs, side="right")])


def _staircases(space: Space, levels: list[Array], middle: int, signs: Array, style: Style) -> None:
    signs = signs[space.objectives]
    low, high = np.sort(_framed(space) * signs, axis=0)
    losses = [corners[:, space.objectives] * signs for corners in levels]
    xs = np.unique(np.concatenate([[low[0], high[0]], *(own[:, 0] for own in losses)]))
    xs = xs[~np.isnan(xs)]
    beyond = 2 * high[1] - low[1]
    heights = [signs[1] * np.minimum(_heights(own, xs), beyond) for own in losses]
    xs = signs[0] * xs
    if len(levels) > 1:
        looks = {"color": style.colour, "alpha": 0.22, "linewidth": 0, "label": style.label}
        space.ax.fill_between(xs, heights[0], heights[-1], step="post", **looks)
    space.ax.plot(xs, heights[middle], **style.line(marker="", drawstyle="steps-post"))


def differences(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw a result of `attainment_difference`: a map of objective space for each pair."""
    by, alpha = record(result, "by"), record(result, "significance_level")
    square, pair = with_dims(result, "a", "b"), unused_name("pair", result.variables)
    goal = square["goal"].where(square["difference"] >= square["deficit"], square["deficit_goal"])
    data = square[["pvalue_adjusted", "significant", "critical"]].assign(goal=goal.variable)
    data = along_pairs(data, tested_pairs(square), pair)
    data = data.assign(fronts=result["fronts"].reset_coords(drop=True), n=result["n"].variable)
    data = data.assign_coords(objective_sense=result["objective_sense"].variable)
    canvas = facets(data, (by, *ATTAINMENT_DIFFERENCE.dims), design, _MAP, untitled=[pair])
    mesh, projected = None, False
    for panel, part in canvas:
        a, b = (part[side].item() for side in "ab")
        pvalue = p_equals(part["pvalue_adjusted"], alpha)
        names = f"{design.level(by, a)} \N{MINUS SIGN} {design.level(by, b)}"
        title = canvas.panel(panel).title
        canvas.panel(panel).title = f"{names}\n{', '.join(filter(None, [title, pvalue]))}"
        labels = part[by].values.tolist()
        both = part.isel({by: [labels.index(a), labels.index(b)]})
        points = rows_of(both, "fronts")
        had = np.flatnonzero(~np.isnan(points).all(axis=0)).tolist()
        projected |= len(had) > 2
        space = space_of(canvas, panel, both, points[: None if both["n"].all() else 0], had[:2])
        if space:
            mesh = _difference_map(space, both, by, outlined=len(had) == 2)
    if mesh is not None:
        canvas.colour_bar(mesh, "difference in the share of runs")
    return _finished(canvas, result, projected)


def _finished(canvas: Canvas, result: xr.Dataset, projected: bool) -> Drawn:
    caption = "The share of the first group's runs that attain each goal, less that of the second."
    warning = _SECTION if projected else ""
    legend = [key("significant", color=INK, linewidth=thick(0.55))]
    legend += [key("largest significant difference", **_RING)]
    warning = f"{warning} {cost_warning(result)}"
    return canvas.finish(legend, caption=caption, warning=warning, result=result)


def _difference_map(space: Space, both: xr.Dataset, by: str, *, outlined: bool) -> "QuadMesh":
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.patheffects import withStroke

    signs = signs_of(both)[space.objectives]
    low, high = _framed(space)
    xs, ys = np.linspace(low, high, _PIXELS).T
    fronts = both["fronts"].transpose(by, *ATTAINMENT_DIFFERENCE.dims).values
    # In the objectives that are not drawn, every goal is that of the largest difference.
    missed = np.delete((fronts - both["goal"].values) * signs_of(both) > 0, space.objectives, -1)
    fronts = np.where(missed.any(axis=-1, keepdims=True), np.nan, fronts)
    shares = []
    for runs, n in zip(fronts[..., space.objectives] * signs, both["n"].values, strict=True):
        attained = (signs[1] * ys[:, None] >= _heights(run, signs[0] * xs) for run in runs)
        shares.append(sum(attained, np.zeros((_PIXELS, _PIXELS))) / n)
    difference = shares[0] - shares[1]
    colours = LinearSegmentedColormap.from_list("", [WORSE, "white", BETTER])
    mesh = space.ax.pcolormesh(xs, ys, difference, cmap=colours, vmin=-1, vmax=1, rasterized=True)
    significant = abs(difference) > both["critical"].item() + 1e-9
    # The largest differences have the darkest colours, on which ink needs a pale edge.
    halo: list[Any] = [withStroke(linewidth=thick(1.1), foreground="white")]
    if outlined and significant.any():
        outline = space.ax.contour(xs, ys, significant, [0.5], colors=INK, linewidths=thick(0.55))
        outline.set_path_effects(halo)
    # Between fronts that have converged, the region can be thinner than a pixel.
    if both["significant"]:
        space.ax.plot(*both["goal"].values[space.objectives], path_effects=halo, **_RING)
    return mesh
