"""Mean ranks: of groups' runs, and of algorithms over problems."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.friedman import friedman
from evostats.inference.kruskal import kruskal as kruskal_test
from evostats.log.labels import position_of
from evostats.log.names import Log
from evostats.present.captions import title_and_symbol
from evostats.present.marks import against_the_order
from evostats.present.plots.canvas import Canvas, Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.layout import row_height
from evostats.present.plots.lettering import extent, fitted, line_height, points
from evostats.present.plots.letters import alike_sets
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    FAINT,
    INK,
    Style,
    guide,
    key,
    swatch,
    thick,
    with_direction,
)
from evostats.present.plots.ticks import MINUS, fit_numbers
from evostats.present.slices import (
    has_all_pairs,
    with_dims,
)
from evostats.present.wording import p_equals, plural, series
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHANCE = "mean rank by chance"
_MOST_IN_A_DIAGRAM = 30
# In inches: from the axis to the first bar, and from one bar to the next.
_FIRST_BAR, _NEXT_BAR = 0.1, 0.075


@takes_figure_options
def kruskal(
    log: Log,
    /,
    var: str | None = None,
    *,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw each group's mean rank against the one that all would share by chance.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.kruskal` result.
    var, **options
        As for :func:`evostats.kruskal`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> evostats.datasets.load("ants").evo.plot.kruskal(ax=matplotlib.figure.Figure()).get_title()
    'H = 11.75, p = 0.038...'
    """
    result = result_of(log, ["omnibus"], kruskal_test, var, **options)
    by, symbol = record(result, "by"), title_and_symbol(result)[1]
    if has_record(result, "over") or "mean_rank" not in result.data_vars:
        raise ValueError(
            "This result has no mean ranks of runs. Let .evo.plot() choose its figure."
        )
    data = with_dims(result[["mean_rank", "n"]], by).assign(result[["statistic", "pvalue"]])
    data[_CHANCE] = (data["n"].sum(by) + 1) / 2
    canvas = facets(
        data,
        [by],
        design,
        Shape(1.4, rows=by, finding=True),
        groups=None if by == "generation" else by,
    )
    labels = canvas.parts[0][by].values
    styles = canvas.styles or [design.plain()] * len(labels)
    for panel, part in canvas:
        centre = part[_CHANCE].item()
        panel.axvline(centre, **guide())
        panel.hlines(range(len(labels)), centre, part["mean_rank"].values, color=FAINT, zorder=1)
        for row, (rank, style) in enumerate(zip(np.ravel(part["mean_rank"]), styles, strict=True)):
            panel.plot(rank, row, **style.points(1.5))
        canvas.label_rows(panel, labels)
        panel.set(
            xlabel=with_direction("mean rank", record(result, "sense")),
            ylabel="" if by == "algorithm" else by,
        )
        if part["pvalue"].notnull():
            canvas.subtitle(
                panel,
                f"{symbol} = {part['statistic'].item():.2f}, {p_equals(part['pvalue'].item())}",
            )
    chance = key("expected if no group differs", **guide())
    return canvas.finish([chance], caption="The mean rank of each group.", result=result)


def without_bars(result: xr.Dataset, /, *, design: Design, caption: str = "") -> Drawn:
    """Draw the mean ranks of a test over blocks that compared no pairs."""
    by = record(result, "by")
    data = with_dims(result[["mean_rank"]], by)
    marked = "verdict" in result.data_vars and result["verdict"].dims == (by,)
    data = data.assign(verdict=result["verdict"]) if marked else data
    # The best come first, since further pages are seldom seen.
    data = data.sortby(data["mean_rank"].mean([x for x in data["mean_rank"].dims if x != by]))
    canvas = facets(data, [by], design, Shape(1.4, rows=by), groups=by)
    for panel, part in canvas:
        ranks = part["mean_rank"].values
        for row, (rank, style) in enumerate(zip(ranks, canvas.styles, strict=True)):
            panel.plot([rank], [row], **style.points(1.5))
        marks = part["verdict"].values if marked else [""] * len(ranks)
        texts = [
            f"{rank:.2f} {mark}".strip().replace("-", MINUS)
            for rank, mark in zip(ranks, marks, strict=True)
        ]
        canvas.write_beside_rows(panel, texts)
        canvas.label_rows(panel, part[by].values)
        panel.set_xlabel(with_direction("mean rank", "min"))
        panel.margins(x=0.08)
    legend = []
    if marked:
        rival = design.name(record(result, "control"))
        meanings = f"+ better than {rival}", "= no difference detected", f"{MINUS} worse"
        legend = [swatch(text, "none") for text in meanings]
    return canvas.finish(legend, caption=f"The mean ranks. {caption}", result=result)


@takes_figure_options
def critical_difference(
    log: Log,
    /,
    var: str | None = None,
    *,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw mean ranks over problems, with bars joining algorithms that no test tells apart.

    The bars come from Holm-adjusted Wilcoxon tests, since Nemenyi's verdict on two algorithms
    depends on the others. Only where the problems are too few for Wilcoxon's test to part any pair
    do they come from Nemenyi's, as the legend then says. A bar joins those that have a dot on it,
    and may pass over others. Lines bend apart where different verdicts would share a dot. More
    than 30 algorithms get a row each, the best first, and no bars.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.friedman` or :func:`evostats.wilcoxon` result.
    var, **options
        As for :func:`evostats.friedman`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("metaphors")
    >>> log.evo.plot.critical_difference(ax=matplotlib.figure.Figure()).get_xlabel()
    'mean rank (lower is better)'
    """
    result = result_of(log, ["omnibus", "pairwise"], friedman, var, **options)
    by, omnibus = record(result, "by"), family_of(result) == "omnibus"
    verdicts = "significant"
    if omnibus:  # a result stored in format version 1 or 2 has only Wilcoxon's
        verdicts = "pair_verdict" if "pair_verdict" in result.data_vars else "wilcoxon_significant"
    if (
        not {verdicts, "mean_rank"} <= {*result}
        or not has_record(result, "over")
        or not has_all_pairs(result)
    ):
        raise ValueError(
            "The bars need tests of all pairs at one moment. Leave out control= and selections "
            "along a and b, and pass a single generation= or budget=."
        )
    if result.sizes[by] > _MOST_IN_A_DIAGRAM:
        caption = "There are too many for bars; plot.pairwise() shows the verdicts."
        return without_bars(result, design=design, caption=caption)
    data = result[["mean_rank", verdicts, "pvalue"] if omnibus else ["mean_rank", verdicts]]
    order = {side: [position_of(x, data[side].values) for x in data[by].values] for side in "ab"}
    styles = design.styles(data[by].values)
    longest = max(extent(f"{style.name} (10.00)", points())[0] for style in styles)
    least = 1.3 + 2 * min(longest, 0.9 if len(styles) <= 8 else 1.4)
    canvas = facets(data, (by, "a", "b"), design, Shape(least, height=0.7 + 0.17 * len(styles)))
    diagrams = []
    for panel, part in canvas:
        # The axis lies on top, so the panel's name and p-value go below.
        omnibus_p = omnibus and part["pvalue"].notnull()
        found = f"all together: {p_equals(part['pvalue'].item())}" if omnibus_p else ""
        name = ", ".join(filter(None, [canvas.panel(panel).title, found]))
        name, canvas.panel(panel).title = fitted(name, 0.9 * canvas.cell_width, points(), 3), ""
        canvas.write(panel, 0.5, 0, name, transform=panel.transAxes, ha="center", va="top")
        beside = min(longest, 0.31 * canvas.cell_width)
        canvas.panel(panel).reserved = 0, extent(name, points())[1], 0, 0
        if part["mean_rank"].notnull().all():
            different = part[verdicts].isel(order).transpose("a", "b").values != 0
            diagrams.append(
                _draw_diagram(panel, part["mean_rank"].values, different, styles, beside)
            )
    height = max((each.height for each in diagrams), default=1)
    canvas.shape = dataclasses.replace(canvas.shape, height=height)
    test, level = title_and_symbol(result)[0], record(result, "significance_level")
    note, units = "", plural(record(result, "unit"))
    if omnibus:
        test, nemenyi = "Wilcoxon, Holm", result.get("by_nemenyi", xr.DataArray(False))
        if nemenyi.any():
            test = "Nemenyi" if nemenyi.all() else f"{test}; Nemenyi where {units} are too few"
        # The least signed-rank p-value is 2 / 2^n, and Holm multiplies it by the number of pairs.
        elif math.comb(len(styles), 2) * 2 * 0.5 ** int(result["n"].max()) > level:
            note += f" There are too few {units} for any pair to differ."
    if upsets := against_the_order(result):
        note += f" Against the order of the mean ranks, {series(upsets)}."
    drawn = canvas.finish(
        [key(f"no difference detected ({test}, p > {level:.3g})", **_bar())],
        caption=f"Mean ranks over the {units}. A bar joins, by its dots, "
        "those that do not differ significantly.",
        warning=note,
        result=result,
    )
    for diagram in diagrams:
        _write_names(canvas, diagram)
    return drawn


def _bar() -> dict[str, Any]:
    return {"color": INK, "linewidth": thick(1.7), "marker": "o", "markersize": thick(3)}


@dataclasses.dataclass(frozen=True)
class _Diagram:
    """A diagram that lacks only its names. Its y axis counts the inches that it would like."""

    ax: "Axes"
    names: list[tuple[Style, str, float, bool]]
    beside: float
    pitch: float
    height: float


def _draw_diagram(
    ax: "Axes", ranks: Any, different: Any, styles: list[Style], beside: float
) -> _Diagram:
    order = np.argsort(ranks, kind="stable")
    sets = alike_sets(different[np.ix_(order, order)])
    if sets is None:
        raise ValueError("The verdicts are too tangled for bars. Draw them with plot.pairwise().")
    first, last = 1, max(len(ranks), int(np.ceil(ranks.max())))
    gap = 0.04 * (last - first)
    places = _apart(ranks, different, 0.7 * gap)
    bars = [places[order[list(members)]] for members in sets if len(members) > 1]
    ends: list[float] = []
    for members in bars:
        level = next((i for i, end in enumerate(ends) if end + gap < members[0]), len(ends))
        ends[level : level + 1] = [members[-1]]
        y = [_FIRST_BAR + _NEXT_BAR * level] * len(members)
        ax.plot(members, y, gid="alike", zorder=3, **_bar())
    texts = [f"{style.name} ({rank:.2f})" for style, rank in zip(styles, ranks, strict=True)]
    pitch, half = row_height(texts, beside, 1.25), (len(ranks) + 1) // 2
    top, names = _FIRST_BAR + _NEXT_BAR * len(ends) + pitch / 2, []
    for place, group in enumerate(order):
        left, style = place < half, styles[group]
        x = first - gap if left else last + gap
        row = top + pitch * (place if left else len(ranks) - 1 - place)
        looks = style.line(linestyle="-", linewidth=thick(0.8), markevery=[0], clip_on=False)
        xs = [ranks[group], places[group], places[group], x]
        ax.plot(xs, [0, 0.7 * _FIRST_BAR, row, row], **looks)
        names.append((style, texts[group], row, left))
    height = top + pitch * (half - 0.5)
    ax.set(xlim=(first - gap, last + gap), ylim=(height, 0), yticks=[])
    ax.set_xticks(range(first, last + 1))
    ax.spines[["left", "bottom", "right"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(first, last))
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.set_xlabel(with_direction("mean rank", "min"))
    return _Diagram(ax, names, beside, pitch, height)


def _apart(ranks: Any, different: Any, least: float) -> Any:
    """Place the lines so that no two share a dot, unless their verdicts are the same."""
    order = np.argsort(ranks, kind="stable")
    unlike = (different[order[1:]] != different[order[:-1]]).any(axis=1)
    offsets = least * np.append(0, np.cumsum(unlike))
    # Halfway between pushing the lines to the right, and pushing them to the left.
    slack, places = ranks[order] - offsets, np.empty(len(ranks))
    right, left = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    places[order] = ranks[order] + ((right - slack) + (left - slack)) / 2
    return places


def _write_names(canvas: Canvas, diagram: _Diagram) -> None:
    from matplotlib.transforms import offset_copy

    ax, pitch = diagram.ax, diagram.pitch * canvas.size[1] / diagram.height
    lines = max(int(pitch / line_height(points())), 1)
    first, last = ax.get_xlim()
    widths = {True: 0.0, False: 0.0}
    for style, text, row, left in diagram.names:
        apart = offset_copy(ax.transData, canvas.layout.figure, x=-0.04 if left else 0.04)
        looks = {"ha": "right" if left else "left", "va": "center", "label": style.label}
        text = fitted(text, min(diagram.beside, 0.36 * canvas.size[0]), points(), lines)
        canvas.write(ax, first if left else last, row, text, transform=apart, **looks)
        widths[left] = max(widths[left], (extent(text, points())[0] + 0.05) / canvas.size[0])
    # The names stand within the Axes, so that its neighbours in a grid keep their width.
    whole = (last - first) / max(1 - sum(widths.values()), 0.1)
    ax.set_xlim(first - whole * widths[True], last + whole * widths[False])
    fit_numbers(ax.xaxis, canvas.size[0])
