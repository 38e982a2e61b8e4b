"""Mean ranks: of groups' runs, and of algorithms over problems."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.friedman import friedman
from evostats.inference.kruskal import kruskal as kruskal_test
from evostats.log.labels import position_of
from evostats.log.names import Log
from evostats.present.captions import title_and_symbol
from evostats.present.caveats import caption_of
from evostats.present.marks import against_the_order
from evostats.present.plots import plain
from evostats.present.plots.canvas import (
    Drawn,
    Target,
    facets,
    label_rows,
    label_size,
    subtitle,
)
from evostats.present.plots.inputs import result_of
from evostats.present.plots.letters import alike_sets
from evostats.present.plots.style import (
    FAINT,
    GREY,
    INK,
    PLAIN,
    Palette,
    Style,
    key,
    styles_of,
    with_direction,
    wrapped,
)
from evostats.present.slices import (
    has_all_pairs,
)
from evostats.present.wording import p_equals, plural, series
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def kruskal(
    log: Log,
    /,
    var: str | None = None,
    *,
    palette: Palette = None,
    ax: Target = None,
    **options: Any,
) -> Drawn:
    """Draw each group's mean rank against the one that all would share by chance.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.kruskal` result.
    var, **options
        As for :func:`evostats.kruskal`.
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
    >>> evostats.datasets.load("ants").evo.plot.kruskal(ax=matplotlib.figure.Figure()).get_title()
    'H = 11.75, p = 0.038...'
    """
    result = result_of(log, ["omnibus"], kruskal_test, var, **options)
    by, symbol = record(result, "by"), title_and_symbol(result)[1]
    if has_record(result, "over") or "mean_rank" not in result.data_vars:
        raise ValueError(
            "This result has no mean ranks of runs. Let .evo.plot() choose its figure."
        )
    labels = np.ravel(result[by].values)
    styles = styles_of(["all"]) * len(labels) if by == "generation" else styles_of(labels, palette)
    width, height = label_size(labels)
    size = (2.5 + width, 1 + height * min(len(labels), 30))
    canvas = facets(result[["mean_rank", "n", "statistic", "pvalue"]], [by], ax, size, compact=True)
    for panel, part in canvas:
        centre = (part["n"].values.sum() + 1) / 2
        panel.axvline(centre, color=GREY, linewidth=0.8, linestyle="--")
        panel.hlines(range(len(labels)), centre, part["mean_rank"].values, color=FAINT, zorder=1)
        for row, (rank, style) in enumerate(zip(np.ravel(part["mean_rank"]), styles, strict=True)):
            panel.plot(rank, row, **style.points(markersize=6))
        label_rows(panel, labels)
        panel.set(xlabel=with_direction("mean rank", record(result, "sense")), ylabel=by)
        if part["pvalue"].notnull():
            subtitle(
                panel,
                f"{symbol} = {part['statistic'].item():.2f}, {p_equals(part['pvalue'].item())}",
            )
    chance = key("expected if no group differs", color=GREY, linewidth=0.8, linestyle="--")
    return canvas.finish([chance], caption_of(result))


def without_bars(result: xr.Dataset, /, *, ax: Target = None) -> Drawn:
    """Draw the mean ranks of a test over blocks that compared no pairs."""
    ranks = result[["mean_rank"]]
    if "verdict" in result.data_vars and result["verdict"].dims == (by := record(result, "by"),):
        words = {"+": " (better)", "-": " (worse)", "=": " (no difference detected)", "": ""}
        marks = zip(result[by].values.tolist(), result["verdict"].values, strict=True)
        ranks = ranks.assign_coords({by: [f"{label}{words[mark]}" for label, mark in marks]})
    return plain.values(ranks, ax=ax)


def critical_difference(
    log: Log,
    /,
    var: str | None = None,
    *,
    palette: Palette = None,
    ax: Target = None,
    **options: Any,
) -> Drawn:
    """Draw mean ranks over problems, with bars joining algorithms that no test tells apart.

    The bars come from Holm-adjusted Wilcoxon tests, since Nemenyi's verdict on two algorithms
    depends on the others. Only where the problems are too few for Wilcoxon's test to part any pair
    do they come from Nemenyi's, as the legend then says. A bar joins those that have a dot on it,
    and may pass over others.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.friedman` or :func:`evostats.wilcoxon` result.
    var, **options
        As for :func:`evostats.friedman`.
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
    data = result[["mean_rank", verdicts, "pvalue"] if omnibus else ["mean_rank", verdicts]]
    order = {side: [position_of(x, data[side].values) for x in data[by].values] for side in "ab"}
    styles = styles_of(data[by].values, palette)
    width, height = label_size(data[by].values)
    size = (4.6 + 2 * width, 1.2 + (0.1 + height) * len(styles) / 2)
    canvas = facets(data, (by, "a", "b"), ax, size, compact=True)
    for panel, part in canvas:
        if part["mean_rank"].notnull().all():
            different = part[verdicts].isel(order).transpose("a", "b")
            _draw_diagram(panel, part["mean_rank"].values, different.values != 0, styles)
        # The axis lies on top, so the panel's name and p-value go below.
        omnibus_p = omnibus and part["pvalue"].notnull()
        found = f"all together: {p_equals(part['pvalue'].item())}" if omnibus_p else ""
        name = ", ".join(filter(None, [panel.get_title(), found]))
        panel.set_title("")
        panel.text(
            0.5, 0, name, transform=panel.transAxes, ha="center", va="top", size="small", **PLAIN
        )
    test, level = title_and_symbol(result)[0], record(result, "significance_level")
    note, units = caption_of(result), plural(record(result, "unit"))
    if omnibus:
        test, nemenyi = "Wilcoxon, Holm", result.get("by_nemenyi", xr.DataArray(False))
        if nemenyi.any():
            test = "Nemenyi" if nemenyi.all() else f"{test}; Nemenyi where {units} are too few"
        # The least signed-rank p-value is 2 / 2^n, and Holm multiplies it by the number of pairs.
        elif math.comb(len(styles), 2) * 2 * 0.5 ** int(result["n"].max()) > level:
            note += f" There are too few {units} for any pair to differ."
    if upsets := against_the_order(result):
        note += f" Against the order of the mean ranks, {series(upsets)}."
    return canvas.finish(
        [key(f"no difference detected among the dots\n({test}, p > {level:.3g})", **_BAR)], note
    )


_BAR: dict[str, Any] = {"color": INK, "linewidth": 2.5, "marker": "o", "markersize": 4.5}


def _draw_diagram(ax: "Axes", ranks: Any, different: Any, styles: list[Style]) -> None:
    order = np.argsort(ranks, kind="stable")
    sets = alike_sets(different[np.ix_(order, order)])
    if sets is None:
        raise ValueError("The verdicts are too tangled for bars. Draw them with plot.pairwise().")
    bars = [ranks[order[list(members)]] for members in sets if len(members) > 1]
    first, last = 1, max(len(ranks), int(np.ceil(ranks.max())))
    gap = 0.04 * (last - first)
    ends: list[float] = []
    for members in bars:
        level = next((i for i, end in enumerate(ends) if end + gap < members[0]), len(ends))
        ends[level : level + 1] = [members[-1]]
        ax.plot(members, [0.5 + 0.4 * level] * len(members), gid="alike", zorder=3, **_BAR)
    top, half = 0.9 + 0.4 * len(ends), (len(ranks) + 1) // 2
    for rank_order, group in enumerate(order):
        left, style = rank_order < half, styles[group]
        x, y = (
            first - gap if left else last + gap,
            top + (rank_order if left else len(ranks) - 1 - rank_order),
        )
        looks = style.line(linestyle="-", linewidth=1, markersize=5, markevery=[0])
        ax.plot([ranks[group], ranks[group], x], [0, y, y], clip_on=False, **looks)
        name = f"{wrapped(style.label, 28)} ({ranks[group]:.2f})"
        side: dict[str, Any] = {"ha": "right" if left else "left", "va": "center", **PLAIN}
        offset = (-4 if left else 4, 0)
        ax.annotate(
            name,
            (x, y),
            offset,
            textcoords="offset points",
            annotation_clip=False,
            size="small",
            **side,
        )
    ax.set(xlim=(first - gap, last + gap), ylim=(top + half - 0.5, 0), yticks=[])
    ax.set_xticks(range(first, last + 1, 1 + last // 20))
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(first, last))
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.set_xlabel(with_direction("mean rank", "min"))
