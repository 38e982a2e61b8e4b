"""Estimates with their intervals, and profiles."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.present.captions import title_and_symbol
from evostats.present.plots.canvas import Canvas, Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    FAINT,
    GREY,
    INK,
    group_keys,
    guide,
    key,
    swatch,
    thick,
    with_direction,
)
from evostats.present.slices import along_pairs, tested_pairs, with_dims
from evostats.results.records import has_record, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_ROWS = 1.5


def _draw_interval(ax: "Axes", row: int, middle: float, ends: Any, looks: dict[str, Any]) -> None:
    ax.plot(
        ends,
        [row] * len(ends),
        color=looks["color"],
        linewidth=thick(1.5),
        label=looks.get("label"),
    )
    ax.plot([middle], [row], **looks)


def _groups(result: xr.Dataset, names: list[str], label: str, span: Any, design: Design) -> Canvas:
    """Draw the first variable as a point for each group, and any others as its interval."""
    by = record(result, "by")
    data = with_dims(result[names], by)
    canvas = facets(data, [by], design, Shape(rows=by, pitch=_ROWS), groups=by)
    for panel, part in canvas:
        values = np.array([part[name].values for name in names], float).T
        placed = fit_axis(panel, values, "linear", axis="x", span=span)(values)
        for row, (style, (middle, *ends)) in enumerate(zip(canvas.styles, placed, strict=True)):
            _draw_interval(panel, row, middle, ends, style.points(1.6))
        canvas.label_rows(panel, part[by].values)
        panel.set_xlabel(label)
    return canvas


def rates(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each group's success rate with its interval."""
    label = with_direction(
        "success rate" if "mean_violation" not in result else "feasible rate", "max"
    )
    canvas = _groups(result, ["rate", "low", "high"], label, (0, 1), design)
    return canvas.finish(result=result)


def estimates(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each group's aggregate with its interval."""
    label = with_direction(title_and_symbol(result)[1], record(result, "best_end"))
    span = (0.5,) if has_record(result, "control") else ()
    canvas = _groups(result, ["estimate", "low", "high"], label, span, design)
    for panel in canvas.axes if span else ():
        panel.axvline(0.5, **guide())
    return canvas.finish(result=result)


def scores(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each group's score in a competition."""
    canvas = _groups(result, ["score"], with_direction("score", "max"), (0,), design)
    return canvas.finish(result=result)


def equivalence(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each pair's interval of A12 against the margin."""
    square = design.ordered(with_dims(result, "a", "b"), "ab")
    pairs, dim = tested_pairs(square), "pair of groups"
    data = along_pairs(square[["a12", "a12_low", "a12_high", "equivalent"]], pairs, dim)
    sides = zip(data["a"].values, data["b"].values, strict=True)
    names = [f"{design.name(a)} against {design.name(b)}" for a, b in sides]
    canvas = facets(data.assign_coords({dim: names}), [dim], design, Shape(rows=dim, pitch=_ROWS))
    margin = record(result, "margin")
    filled: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 4.5, "linestyle": ""}
    hollow = filled | {"color": GREY, "markerfacecolor": "white"}
    for panel, part in canvas:
        panel.axvspan(0.5 - margin, 0.5 + margin, color=FAINT)
        rows = zip(*(part[name].values for name in part), strict=True)
        for row, (a12, low, high, alike) in enumerate(rows):
            _draw_interval(panel, row, a12, [low, high], filled if alike else hollow)
        canvas.label_rows(panel, part[dim].values)
        panel.set(xlim=(-0.03, 1.03), xlabel="A12")
    legend = [key("equivalent", **filled), key("not shown", **hollow), swatch("margin", FAINT)]
    return canvas.finish(legend, result=result)


def profile(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each group's profile as steps."""
    by, along = record(result, "by"), record(result, "along")
    data = with_dims(result[["share"]], by, along).sortby(along)
    canvas = facets(data, [by, along], design, groups=by)
    styles = canvas.styles
    moments, rising = data[along].values, record(result, "best_end") == "min"
    # The last step needs a width to be seen.
    beyond = moments[-1] * 1.3 if along == "ratio" else moments[-1]
    members = "problems" if record(result, "procedure") == "performance" else "runs"
    for panel, part in canvas:
        x = np.append(moments, beyond)
        x = fit_axis(panel, x, "log" if along == "ratio" else "linear", axis="x")(x)
        for style, share in zip(styles, part["share"].transpose(by, along).values, strict=True):
            steps = "steps-post" if rising else "steps-pre"
            looks = style.line(drawstyle=steps, markevery=[0, len(moments)])
            panel.plot(x, np.append(share, share[-1]), **looks)
        ylabel = with_direction(f"share of {members}", "max")
        panel.set(ylim=(-0.03, 1.03), xlabel=title_and_symbol(result)[1], ylabel=ylabel)
    return canvas.finish(group_keys(styles, by), result=result)


def robustness(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw the groups' mean ranks under each variation."""
    by = record(result, "by")
    data = with_dims(result[["mean_rank", "beats_all"]], "variation", by)
    canvas = facets(data, ["variation", by], design, Shape(1.6, rows="variation"), groups=by)
    styles, variations = canvas.styles, canvas.parts[0]["variation"].values
    rows = np.arange(len(variations))
    ring: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 8, "linestyle": ""}
    ring["markerfacecolor"] = "none"
    for panel, part in canvas:
        ranks, beats = (part[name].transpose(by, "variation").values for name in data)
        for style, own, clear in zip(styles, ranks, beats, strict=True):
            panel.plot(own, rows, **style.points(1.3))
            panel.plot(own[clear], rows[clear], **ring)
        canvas.label_rows(panel, variations)
        panel.set_xlabel(with_direction("mean rank", "min"))
    legend = [*group_keys(styles, by, lines=False), key("better than every rival", **ring)]
    return canvas.finish(legend, result=result)
