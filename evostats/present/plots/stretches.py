"""Where along the run one group is ahead of another."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.anytime import anytime as anytime_test
from evostats.kernels.blocks import Array
from evostats.log.clock import COST_TOLERANCE
from evostats.log.names import Log
from evostats.present.captions import comparatives
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import axis_name, result_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    BETTER,
    FAINT,
    WORSE,
    Style,
    key,
    thick,
)
from evostats.present.slices import (
    along_pairs,
    tested_pairs,
    with_dims,
)
from evostats.results.findings import lead, stretches, untested_between
from evostats.results.kinds import family_of
from evostats.results.records import record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

_LEAD, _PAIR = "lead of a", "pair of groups"
_MOST_KEYS = 8


@takes_figure_options
def anytime(
    log: Log,
    /,
    var: str | None = None,
    *,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw for each pair of groups the stretches of the run in which one is significantly ahead.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, its :func:`evostats.anytime` result, or a pairwise test of each generation or budget.
    var, **options
        As for :func:`evostats.anytime`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("forgetting")
    >>> log.evo.plot.anytime(ax=matplotlib.figure.Figure()).get_yticklabels()[0].get_text()
    'comma vs plus'
    """
    result = with_dims(
        result_of(log, ["curve", "pairwise"], anytime_test, var, **options), "a", "b"
    )
    along = next(
        (d for d in ("budget", "target", "generation") if d in result["significant"].dims), None
    )
    if along is None:
        raise ValueError("This result is about one moment. Use plot.pairwise(), or draw the log.")
    square = design.ordered(result, "ab")
    data = along_pairs(xr.Dataset({_LEAD: lead(square)}), tested_pairs(square), _PAIR).sortby(along)
    sides = [data[side].values.tolist() for side in "ab"]
    names = [f"{design.name(a)} vs {design.name(b)}" for a, b in zip(*sides, strict=True)]
    groups = list(dict.fromkeys(x for side in "ab" for x in square[side].values.tolist()))
    styles = dict(zip(groups, design.styles(groups), strict=True))
    keyed = list(styles.values()) if len(groups) <= _MOST_KEYS else _by_side()
    canvas = facets(data.assign_coords({_PAIR: names}), (_PAIR, along), design, Shape(rows=_PAIR))
    x = data[along].values.astype(float)
    faint: dict[str, Any] = {"color": FAINT, "linewidth": thick(1.5)}
    for panel, part in canvas:
        fit_axis(panel, x, "linear" if along == "generation" else "auto", axis="x")
        if along == "generation":
            panel.locator_params("x", integer=True)
        leads = part[_LEAD].transpose(_PAIR, along).values
        for row, (ahead, a, b) in enumerate(
            zip(leads, *(part[s].values for s in "ab"), strict=True)
        ):
            panel.plot(np.where(np.isnan(ahead), np.nan, x), np.full(len(x), row), **faint)
            first, second = (styles[a], styles[b]) if len(groups) <= _MOST_KEYS else keyed
            draw_stretches(panel, x, ahead > 0, row, first, panel.transData)
            draw_stretches(panel, x, ahead < 0, row, second, panel.transData)
        canvas.label_rows(panel, part[_PAIR].values)
        panel.set_xlabel(axis_name(along, result))
    way = comparatives(result)[0]
    legend = [key(f"{style.name} {way}", **_bar(style)) for style in keyed]
    warning = f"Not corrected for testing each {along}; anytime() is."
    warning = gap_words(result, along) if family_of(result) == "curve" else warning
    return canvas.finish(
        [*legend, key("no difference detected", **faint)],
        caption=f"For each pair, the stretches in which one is significantly {way}.",
        warning=warning,
        result=result,
    )


def _by_side() -> list[Style]:
    """Style the two sides of a pair, where the groups are too many to tell by colour."""
    sides = (("the first is", BETTER, "o"), ("the second is", WORSE, "s"))
    return [Style("", name, {"color": colour, "marker": marker}) for name, colour, marker in sides]


def leads_all(result: xr.Dataset) -> xr.DataArray:
    """Mark where a group is significantly ahead of every group that it is compared with."""
    time = record(result, "along")
    rivals = result["pvalue_adjusted"].notnull().any(time)
    ahead = lead(result) > 0
    leads: xr.DataArray = (ahead | ~rivals).all("b") & rivals.any("b")
    return leads


def first_end_of_testing(result: xr.Dataset) -> float | None:
    """Return the earliest moment at which a pair's test ends well before its panel's last."""
    time = record(result, "along")
    ends = result[time].where(result["pvalue_adjusted"].notnull(), -np.inf).max(time)
    early = ends.where(np.isfinite(ends) & (ends * COST_TOLERANCE < ends.max(["a", "b"])))
    return float(early.min()) if early.count() else None


def gap_words(result: xr.Dataset, along: str) -> str:
    """Say that some pairs have untested moments amid the tested ones, if so."""
    if not untested_between(lead(result).notnull().transpose(..., along).values).any():
        return ""
    return "Some moments in between could not be tested, and so have no bar."


def draw_stretches(
    ax: "Axes", x: Array, marks: Array, height: float, style: Style, transform: "Transform"
) -> None:
    """Draw a bar from the first to the last point of each marked stretch."""
    spans = stretches(x, marks)
    if len(spans):
        ends = np.column_stack([spans, np.full(len(spans), np.nan)])
        looks: dict[str, Any] = {"transform": transform, "gid": "lead"}
        looks |= _bar(style)
        ax.plot(ends.ravel(), np.full(ends.size, height), scalex=False, scaley=False, **looks)


def _bar(style: Style) -> dict[str, Any]:
    marker = {"marker": style.marker, "markersize": thick(3.3), "markerfacecolor": "white"}
    line = {"color": style.colour, "linewidth": thick(3), "solid_capstyle": "butt"}
    return {"label": style.label, "markeredgewidth": thick(0.6), **line, **marker}
