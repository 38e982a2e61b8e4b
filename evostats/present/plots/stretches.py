"""Where along the run one group is ahead of another."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.anytime import anytime as anytime_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.present.captions import comparatives
from evostats.present.caveats import caption_of
from evostats.present.plots.canvas import Drawn, Target, facets, label_rows, label_size
from evostats.present.plots.inputs import result_of
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import FAINT, Palette, Style, key, styles_of
from evostats.present.slices import (
    tested_pairs,
    with_dims,
)
from evostats.present.wording import format_label
from evostats.results.findings import lead, stretches
from evostats.results.kinds import family_of
from evostats.results.records import record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

_LEAD = "lead of a"


def anytime(
    log: Log,
    /,
    var: str | None = None,
    *,
    palette: Palette = None,
    ax: Target = None,
    **options: Any,
) -> Drawn:
    """Draw for each pair of groups the stretches of the run in which one is significantly ahead.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, its :func:`evostats.anytime` result, or a pairwise test of each generation or budget.
    var, **options
        As for :func:`evostats.anytime`.
    palette : sequence of labels, optional
        Groups take their looks from their place in this list; see :class:`Plots`.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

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
    data = xr.Dataset({_LEAD: lead(result)}).sortby(along)
    rows, columns = (data[side].values.tolist() for side in "ab")
    groups = list(dict.fromkeys([*rows, *columns]))
    styles = dict(zip(groups, styles_of(groups, palette), strict=True))
    pairs = tested_pairs(result)
    names = [f"{format_label(rows[a])} vs {format_label(columns[b])}" for a, b in pairs]
    width, height = label_size(names)
    canvas = facets(
        data, ("a", "b", along), ax, (2.6 + width, 0.9 + height * len(pairs)), compact=True
    )
    x = data[along].values.astype(float)
    for panel, part in canvas:
        fit_axis(panel, x, "linear" if along == "generation" else "auto", axis="x")
        for row, (a, b) in enumerate(pairs):
            ahead = part[_LEAD].isel(a=a, b=b).values
            panel.plot(
                np.where(np.isnan(ahead), np.nan, x), np.full(len(x), row), color=FAINT, linewidth=2
            )
            for winner, marks in ((rows[a], ahead > 0), (columns[b], ahead < 0)):
                draw_stretches(panel, x, marks, row, styles[winner], panel.transData)
        label_rows(panel, names)
        panel.set_xlabel("evaluations" if along == "budget" else along)
    way = comparatives(result)[0]
    legend = [key(f"{style.label} {way}", **_bar(style)) for style in styles.values()]
    note = caption_of(result)
    if family_of(result) != "curve":
        note += f" Not corrected for testing each {along}; anytime() is."
    return canvas.finish([*legend, key("no difference detected", color=FAINT, linewidth=2)], note)


def leads_all(result: xr.Dataset) -> xr.DataArray:
    """Mark where a group is significantly ahead of every group that it is compared with."""
    time = record(result, "along")
    rivals = result["pvalue_adjusted"].notnull().any(time)
    ahead = lead(result) > 0
    leads: xr.DataArray = (ahead | ~rivals).all("b") & rivals.any("b")
    return leads


def draw_stretches(
    ax: "Axes", x: Array, marks: Array, height: float, style: Style, transform: "Transform"
) -> None:
    """Draw a bar from the first to the last point of each marked stretch."""
    spans = stretches(x, marks)
    if len(spans):
        ends = np.column_stack([spans, np.full(len(spans), np.nan)])
        looks: dict[str, Any] = {"transform": transform, "gid": "lead", "label": style.label}
        looks |= _bar(style)
        ax.plot(ends.ravel(), np.full(ends.size, height), scalex=False, scaley=False, **looks)


def _bar(style: Style) -> dict[str, Any]:
    marker = {"marker": style.marker, "markersize": 5, "markerfacecolor": "white"}
    return {"color": style.colour, "linewidth": 4, "solid_capstyle": "butt", **marker}
