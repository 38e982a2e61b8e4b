"""Estimates with their intervals, and profiles."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.present.captions import title_and_symbol
from evostats.present.caveats import caption_of
from evostats.present.plots.canvas import Canvas, Drawn, Target, facets, label_rows, label_size
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    FAINT,
    GREY,
    INK,
    Palette,
    group_keys,
    key,
    styles_of,
    swatch,
    with_direction,
)
from evostats.present.slices import along_pairs, tested_pairs, with_dims
from evostats.present.wording import format_label
from evostats.results.records import has_record, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _rows(data: xr.Dataset, dim: str, labels: Any, ax: Target) -> Canvas:
    width, height = label_size(labels)
    return facets(data, [dim], ax, (2.6 + width, 1 + 1.3 * height * len(labels)), compact=True)


def _draw_interval(ax: "Axes", row: int, middle: float, ends: Any, looks: dict[str, Any]) -> None:
    ax.plot(ends, [row] * len(ends), color=looks["color"], linewidth=2)
    ax.plot([middle], [row], **looks)


def _groups(
    result: xr.Dataset, names: list[str], label: str, span: Any, palette: Palette, ax: Target
) -> Canvas:
    """Draw the first variable as a point for each group, and any others as its interval."""
    by = record(result, "by")
    data = with_dims(result[names], by)
    groups = data[by].values
    canvas, styles = _rows(data, by, groups, ax), styles_of(groups, palette)
    for panel, part in canvas:
        values = np.array([part[name].values for name in names], float).T
        placed = fit_axis(panel, values, "linear", axis="x", span=span)(values)
        for row, (style, (middle, *ends)) in enumerate(zip(styles, placed, strict=True)):
            _draw_interval(panel, row, middle, ends, style.points(markersize=7))
        label_rows(panel, groups)
        panel.set_xlabel(label)
    return canvas


def rates(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw each group's success rate with its interval."""
    label = with_direction("success rate", "max")
    canvas = _groups(result, ["rate", "low", "high"], label, (0, 1), palette, ax)
    return canvas.finish(note=caption_of(result))


def estimates(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw each group's aggregate with its interval."""
    label = with_direction(title_and_symbol(result)[1], record(result, "best_end"))
    span = (0.5,) if has_record(result, "control") else ()
    canvas = _groups(result, ["estimate", "low", "high"], label, span, palette, ax)
    for panel in canvas.axes if span else ():
        panel.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    return canvas.finish(note=caption_of(result))


def scores(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw each group's score in a competition."""
    canvas = _groups(result, ["score"], with_direction("score", "max"), (0,), palette, ax)
    return canvas.finish(note=caption_of(result))


def equivalence(result: xr.Dataset, /, *, ax: Target = None) -> Drawn:
    """Draw each pair's interval of A12 against the margin."""
    square = with_dims(result, "a", "b")
    pairs, dim = tested_pairs(square), "pair of groups"
    data = along_pairs(square[["a12", "a12_low", "a12_high", "equivalent"]], pairs, dim)
    sides = zip(data["a"].values, data["b"].values, strict=True)
    names = [f"{format_label(a)} against {format_label(b)}" for a, b in sides]
    canvas, margin = _rows(data, dim, names, ax), record(result, "margin")
    filled: dict[str, Any] = {"color": INK, "marker": "o", "linestyle": ""}
    hollow = filled | {"color": GREY, "markerfacecolor": "white"}
    for panel, part in canvas:
        panel.axvspan(0.5 - margin, 0.5 + margin, color=FAINT)
        rows = zip(*(part[name].values for name in part), strict=True)
        for row, (a12, low, high, alike) in enumerate(rows):
            _draw_interval(panel, row, a12, [low, high], filled if alike else hollow)
        label_rows(panel, names)
        panel.set(xlim=(-0.03, 1.03), xlabel="A12")
    legend = [key("equivalent", **filled), key("not shown", **hollow), swatch("margin", FAINT)]
    return canvas.finish(legend, caption_of(result))


def profile(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw each group's profile as steps."""
    by, along = record(result, "by"), record(result, "along")
    data = with_dims(result[["share"]], by, along).sortby(along)
    canvas, styles = facets(data, [by, along], ax), styles_of(data[by].values, palette)
    points, rising = data[along].values, record(result, "best_end") == "min"
    # The last step needs a width to be seen.
    beyond = points[-1] * 1.3 if along == "ratio" else points[-1]
    members = "problems" if record(result, "procedure") == "performance" else "runs"
    for panel, part in canvas:
        x = np.append(points, beyond)
        x = fit_axis(panel, x, "log" if along == "ratio" else "linear", axis="x")(x)
        for style, share in zip(styles, part["share"].transpose(by, along).values, strict=True):
            steps = "steps-post" if rising else "steps-pre"
            looks = style.line(drawstyle=steps, markevery=[0, len(points)])
            panel.plot(x, np.append(share, share[-1]), **looks)
        ylabel = with_direction(f"share of {members}", "max")
        panel.set(ylim=(-0.03, 1.03), xlabel=title_and_symbol(result)[1], ylabel=ylabel)
    return canvas.finish(group_keys(styles, by), caption_of(result))


def robustness(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw the groups' mean ranks under each variation."""
    by = record(result, "by")
    data = with_dims(result[["mean_rank", "beats_all"]], "variation", by)
    variations, styles = data["variation"].values, styles_of(data[by].values, palette)
    width, height = label_size(variations)
    size = (3.5 + width, 1.2 + height * len(variations))
    canvas, rows = (
        facets(data, ["variation", by], ax, size, compact=True),
        np.arange(len(variations)),
    )
    ring: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 11, "linestyle": ""}
    ring["markerfacecolor"] = "none"
    for panel, part in canvas:
        ranks, beats = (part[name].transpose(by, "variation").values for name in data)
        for style, own, clear in zip(styles, ranks, beats, strict=True):
            panel.plot(own, rows, **style.points(markersize=5))
            panel.plot(own[clear], rows[clear], **ring)
        label_rows(panel, variations)
        panel.set_xlabel(with_direction("mean rank", "min"))
    legend = [*group_keys(styles, by, lines=False), key("better than every rival", **ring)]
    return canvas.finish(legend, caption_of(result))
