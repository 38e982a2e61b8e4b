"""Drawing one curve per group, with its band."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import require_choice
from evostats.present.plots.canvas import Canvas, Drawn, facets
from evostats.present.plots.options import Design
from evostats.present.plots.scales import fit_axis, thinned
from evostats.present.plots.style import (
    GREY,
    Legend,
    Style,
    group_keys,
    swatch,
)
from evostats.present.slices import with_dims

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIDDLE, _LOW, _HIGH = "middle of the curve", "low end of the band", "high end of the band"
# A small panel shows less, and every point and marker of it takes time to draw.
_STRETCHES_PER_SQUARE_INCH, _MOST_STRETCHES = 16, 500
_BANDS = {
    "quartiles": ("q1", "q3", "middle 50%"),
    "ci": ("median_low", "median_high", "95% interval of the median"),
    "range": ("min", "max", "range"),
}


def banded(table: xr.Dataset, band: str | None, members: str) -> tuple[xr.Dataset, Legend, str]:
    """Take a summary's median and band, and say in a legend entry and a caption what they are."""
    require_choice("band", band, (*_BANDS, None))
    curves = xr.Dataset({MIDDLE: table["median"]})
    most = int(table["n"].max())
    if most <= 1:
        return curves, [], f"Each line is one {members.removesuffix('s')}."
    per_curve = table["n"].max([d for d in table.dims if d in ("generation", "budget", "target")])
    fewest = int(per_curve.where(per_curve > 0).min())
    count = most if fewest == most else f"{fewest} to {most}"
    line = f"Lines: the median of {count} {members}."
    if band is None:
        return curves, [], line
    low, high, meaning = _BANDS[band]
    curves = curves.assign({_LOW: table[low], _HIGH: table[high]})
    return curves, [swatch(meaning, GREY, alpha=0.3)], f"{line} Bands: the {meaning}."


def with_interval(result: xr.Dataset, name: str) -> tuple[xr.Dataset, Legend]:
    """Take a variable as the curve, and its ends as the band if the result has them."""
    curves = xr.Dataset({MIDDLE: result[name]})
    if not {f"{name}_low", f"{name}_high"} <= {*result}:
        return curves, []
    curves = curves.assign({_LOW: result[f"{name}_low"], _HIGH: result[f"{name}_high"]})
    return curves, [swatch("95% interval at each point", GREY, alpha=0.3)]


def mean_curves(curves: xr.Dataset, dim: str) -> xr.Dataset:
    """Average independent curves. The widths of their bands add in squares."""
    means = curves[[MIDDLE]].mean(dim)
    for end, side in ((_LOW, -1), (_HIGH, 1)) if _LOW in curves else ():
        squares = ((curves[end] - curves[MIDDLE]) ** 2).sum(dim, skipna=False)
        means[end] = means[MIDDLE] + side * squares**0.5 / curves.sizes[dim]
    return means


def draw_curves(
    canvas: Canvas,
    ax: "Axes",
    curves: xr.Dataset,
    along: str,
    *,
    xscale: str = "linear",
    steps: bool = False,
    falling: bool = False,
    **yaxis: Any,
) -> None:
    """Draw `MIDDLE`, and the band where there is one."""
    styles, inches = canvas.styles, max(canvas.cell_width, 1.5)
    buckets = int(min(_STRETCHES_PER_SQUARE_INCH * inches**2, _MOST_STRETCHES))
    named = None if curves[along].dtype.kind not in "UO" else curves[along].values
    if named is not None:
        xscale = "linear"
    x = np.arange(len(named)) if named is not None else curves.variables[along].values
    order = np.argsort(x, kind="stable")
    names = [name for name in (MIDDLE, _LOW, _HIGH) if name in curves]
    rows = np.stack([curves.variables[name].transpose(..., along).values for name in names], axis=1)
    x, rows = x[order].astype(float), rows[..., order].astype(float)
    shown = ~np.isnan(rows[:, 0]).all(axis=0)
    x, rows = x[shown], rows[..., shown]
    if not len(x):
        canvas.no_data(ax)
        return
    x = fit_axis(ax, x, xscale, axis="x", infinity="never")(x)
    ax.xaxis.set_inverted(falling)
    if ax.get_xscale() == "linear" and (x == x.round()).all():
        ax.locator_params("x", integer=True)
    if named is not None:
        canvas.label_columns(ax, named)
    rows = fit_axis(ax, rows, **yaxis)(rows)
    if len(x) == 1 and len(names) > 1:
        _draw_bars(ax, x[0], rows[..., 0], styles)
        return
    position = ax.xaxis.get_transform().transform(x)
    for i, (style, (middle, *band)) in enumerate(zip(styles, rows, strict=True)):
        kept = thinned(position, middle[None], buckets)
        marks = _marks(position[kept], middle[kept], (i + 0.5) / len(styles), min(round(inches), 4))
        drawstyle = "steps-post" if steps else "default"
        looks = style.line(markevery=marks, drawstyle=drawstyle, scalex=False, scaley=False)
        ax.plot(x[kept], middle[kept], **looks)
        if band:
            kept = thinned(position, np.array(band), buckets // 2)
            looks = {"alpha": 0.2 if len(styles) <= 5 else 0.1, "label": style.label}
            _draw_band(ax, x[kept], np.array(band)[:, kept], steps, color=style.colour, **looks)


def _draw_band(ax: "Axes", x: Array, ends: Array, steps: bool, **looks: Any) -> None:
    """Fill between two curves, without the work by which `fill_between` finds the limits."""
    from matplotlib.collections import PolyCollection

    known = np.flatnonzero(~np.isnan(ends).any(axis=0))
    areas = []
    for stretch in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else ():
        along, (low, high) = x[stretch], ends[:, stretch]
        if steps:
            along, low, high = along.repeat(2)[1:], low.repeat(2)[:-1], high.repeat(2)[:-1]
        areas.append(np.column_stack([np.append(along, along[::-1]), np.append(low, high[::-1])]))
    ax.add_collection(PolyCollection(areas, linewidth=0, **looks), autolim=False)


def _draw_bars(ax: "Axes", x: float, rows: Array, styles: list[Style]) -> None:
    """Draw curves of one point side by side, with bars, since bands would have no width."""
    from matplotlib.transforms import offset_copy

    ax.update_datalim([(x, y) for y in rows[np.isfinite(rows)]])
    ax.autoscale_view()
    for i, (style, (middle, low, high)) in enumerate(zip(styles, rows, strict=True)):
        shift = 9 * (i - (len(styles) - 1) / 2)
        beside = offset_copy(ax.transData, ax.get_figure(root=True), x=shift, units="points")
        ax.plot([x], [middle], transform=beside, **style.line())
        ax.plot(
            [x, x],
            [low, high],
            transform=beside,
            color=style.colour,
            label=style.label,
            alpha=0.3,
            linewidth=6,
            solid_capstyle="butt",
        )


def _marks(position: Array, values: Array, offset: float, count: int) -> list[int]:
    """Choose the points that get a marker: a few, staggered between groups, and the last."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) <= 3 * count:
        return [*known]
    wanted = position[0] + (position[-1] - position[0]) * (np.arange(count) + offset) / (
        count + 0.3
    )
    nearest = np.searchsorted(position[known], wanted).clip(max=len(known) - 1)
    return sorted({*known[nearest], known[-1]})


def curve_figure(
    curves: xr.Dataset,
    along: str,
    by: str,
    labels: tuple[str, str],
    *,
    design: Design,
    legend: "Legend | None" = None,
    caption: str = "",
    warning: str = "",
    result: xr.Dataset | None = None,
    **options: Any,
) -> Drawn:
    """Draw a whole figure of curves: groups as colours, and other dimensions as panels."""
    curves = with_dims(curves, by)
    canvas = facets(curves, (by, along), design, groups=by)
    for panel, part in canvas:
        draw_curves(canvas, panel, part, along, **options)
        panel.set(xlabel=labels[0], ylabel=labels[1])
    legend = group_keys(canvas.styles, by) + (legend or [])
    return canvas.finish(legend, caption=caption, warning=warning, result=result)
