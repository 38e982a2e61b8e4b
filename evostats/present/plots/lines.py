"""Drawing one curve per group, with its band."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import require_choice
from evostats.present.plots.canvas import Canvas, Drawn, Target, facets, label_columns
from evostats.present.plots.scales import fit_axis, thinned
from evostats.present.plots.style import GREY, Legend, Palette, Style, group_keys, styles_of, swatch
from evostats.present.slices import with_dims

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIDDLE, _LOW, _HIGH = "middle of the curve", "low end of the band", "high end of the band"
_BANDS = {
    "quartiles": ("q1", "q3", "middle 50%"),
    "ci": ("median_low", "median_high", "95% interval of the median"),
    "range": ("min", "max", "range"),
}


def banded(table: xr.Dataset, band: str | None, members: str) -> tuple[xr.Dataset, Legend]:
    """Take a summary's median and band, and say in a legend entry what they are."""
    require_choice("band", band, (*_BANDS, None))
    curves = xr.Dataset({MIDDLE: table["median"]})
    most = int(table["n"].max())
    if most <= 1:
        return curves, [swatch(f"each line is one {members.removesuffix('s')}", "none")]
    per_curve = table["n"].max([d for d in table.dims if d in ("generation", "budget", "target")])
    fewest = int(per_curve.where(per_curve > 0).min())
    count = most if fewest == most else f"{fewest} to {most}"
    line = f"line: median of {count} {members}"
    if band is None:
        return curves, [swatch(line, "none")]
    low, high, meaning = _BANDS[band]
    curves = curves.assign({_LOW: table[low], _HIGH: table[high]})
    return curves, [swatch(f"{line}\nband: {meaning}", GREY, alpha=0.3)]


def with_interval(result: xr.Dataset, name: str) -> tuple[xr.Dataset, Legend]:
    """Take a variable as the curve, and its ends as the band if the result has them."""
    curves = xr.Dataset({MIDDLE: result[name]})
    if not {f"{name}_low", f"{name}_high"} <= {*result}:
        return curves, []
    curves = curves.assign({_LOW: result[f"{name}_low"], _HIGH: result[f"{name}_high"]})
    return curves, [swatch("band: 95% interval at each point", GREY, alpha=0.3)]


def mean_curves(curves: xr.Dataset, dim: str) -> xr.Dataset:
    """Average independent curves. The widths of their bands add in squares."""
    means = curves[[MIDDLE]].mean(dim)
    for end, side in ((_LOW, -1), (_HIGH, 1)) if _LOW in curves else ():
        squares = ((curves[end] - curves[MIDDLE]) ** 2).sum(dim, skipna=False)
        means[end] = means[MIDDLE] + side * squares**0.5 / curves.sizes[dim]
    return means


def draw_curves(
    ax: "Axes",
    curves: xr.Dataset,
    along: str,
    styles: list[Style],
    *,
    buckets: int,
    xscale: str = "linear",
    steps: bool = False,
    **yaxis: Any,
) -> None:
    """Draw `MIDDLE`, and the band where there is one."""
    named = None if curves[along].dtype.kind not in "UO" else curves[along].values
    if named is not None:
        curves, xscale = curves.assign_coords({along: np.arange(len(named))}), "linear"
    curves = curves.sortby(along).transpose(..., along)
    x = curves[along].values.astype(float)
    names = [name for name in (MIDDLE, _LOW, _HIGH) if name in curves]
    rows = np.stack([curves[name].values for name in names], axis=1).astype(float)
    shown = ~np.isnan(rows[:, 0]).all(axis=0)
    x, rows = x[shown], rows[..., shown]
    if not len(x):
        ax.text(0.5, 0.5, "no data", ha="center", color=GREY, transform=ax.transAxes)
        return
    x = fit_axis(ax, x, xscale, axis="x", infinity="never")(x)
    if ax.get_xscale() == "linear" and (x == x.round()).all():
        ax.locator_params("x", integer=True)
    if named is not None:
        label_columns(ax, named)
    rows = fit_axis(ax, rows, **yaxis)(rows)
    if len(x) == 1 and len(names) > 1:
        _draw_bars(ax, x[0], rows[..., 0], styles)
        return
    position = ax.xaxis.get_transform().transform(x)
    for i, (style, (middle, *band)) in enumerate(zip(styles, rows, strict=True)):
        kept = thinned(position, middle[None], buckets)
        marks = _marks(position[kept], middle[kept], (i + 0.5) / len(styles))
        drawstyle = "steps-post" if steps else "default"
        ax.plot(x[kept], middle[kept], markevery=marks, drawstyle=drawstyle, **style.line())
        if band:
            kept = thinned(position, np.array(band), buckets // 2)
            looks: dict[str, Any] = {"alpha": 0.2 if len(styles) <= 5 else 0.1, "linewidth": 0}
            looks["step"] = "post" if steps else None
            ax.fill_between(x[kept], band[0][kept], band[1][kept], color=style.colour, **looks)


def _draw_bars(ax: "Axes", x: float, rows: Array, styles: list[Style]) -> None:
    """Draw curves of one point side by side, with bars, since bands would have no width."""
    from matplotlib.transforms import offset_copy

    ax.update_datalim([(x, y) for y in rows[np.isfinite(rows)]])
    ax.autoscale_view()
    for i, (style, (middle, low, high)) in enumerate(zip(styles, rows, strict=True)):
        points = 9 * (i - (len(styles) - 1) / 2)
        beside = offset_copy(ax.transData, ax.get_figure(root=True), x=points, units="points")
        ax.plot([x], [middle], transform=beside, **style.line())
        ax.plot(
            [x, x],
            [low, high],
            transform=beside,
            color=style.colour,
            alpha=0.3,
            linewidth=6,
            solid_capstyle="butt",
        )


def _marks(position: Array, values: Array, offset: float) -> list[int]:
    """Choose the points that get a marker: a few, staggered between groups, and the last."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) <= 12:
        return [*known]
    wanted = position[0] + (position[-1] - position[0]) * (np.arange(4) + offset) / 4.3
    nearest = np.searchsorted(position[known], wanted).clip(max=len(known) - 1)
    return sorted({*known[nearest], known[-1]})


def detail(canvas: Canvas) -> int:
    """Return how many stretches of a curve a panel can tell apart."""
    return 500 if len(canvas.axes) == 1 else 100


def curve_figure(
    curves: xr.Dataset,
    along: str,
    by: str,
    labels: tuple[str, str],
    *,
    ax: Target,
    palette: Palette = None,
    legend: "Legend | None" = None,
    note: str = "",
    **options: Any,
) -> Drawn:
    """Draw a whole figure of curves: groups as colours, and other dimensions as panels."""
    curves = with_dims(curves, by)
    canvas, styles = facets(curves, (by, along), ax), styles_of(curves[by].values, palette)
    for panel, part in canvas:
        draw_curves(panel, part, along, styles, buckets=detail(canvas), **options)
        panel.set(xlabel=labels[0], ylabel=labels[1])
    return canvas.finish(group_keys(styles, by) + (legend or []), note)
