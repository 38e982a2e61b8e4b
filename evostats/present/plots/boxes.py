"""Notched box plots, with the sample as points and letters for what differs."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.mannwhitney import mannwhitney
from evostats.log.names import Log, as_dataset, require_generations
from evostats.log.refusals import UnsafeVerdictError
from evostats.present.caveats import caption_of
from evostats.present.outcomes import described, labelled_samples, samples_of
from evostats.present.plots.canvas import (
    Drawn,
    Size,
    Target,
    facets,
    label_columns,
    label_size,
)
from evostats.present.plots.inputs import ERRORS, POPULATIONS, sample_label, shown_values
from evostats.present.plots.letters import letters_of
from evostats.present.plots.scales import Scale, fit_axis
from evostats.present.plots.style import INK, Palette, Style, group_keys, styles_of
from evostats.present.slices import is_all_runs
from evostats.results.findings import lead
from evostats.samples.generations import evenly_spaced
from evostats.samples.layout import Samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GENERATIONS, _MOST_POINTS = 25, 300
_VALUES, _INSIDE = "values of the sample", "within the whiskers"


def box(
    log: Log,
    /,
    var: str | None = None,
    *,
    by: str | None = None,
    letters: bool = True,
    points: bool = True,
    error: bool | None = None,
    scale: Scale = "auto",
    palette: Palette = None,
    ax: Target = None,
    **options: Any,
) -> Drawn:
    """Draw each group's sample as a notched box, with its runs as points.

    The notch is the distribution-free 95% interval of the median, which takes 6 values. Whiskers
    reach the last value within 1.5 interquartile ranges. Infinities lie on a line of their own.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or a measure of it.
    var, by, **options
        What the samples are, as for :func:`evostats.mannwhitney`. ``by="generation"`` draws a box
        for each generation, or for up to 25 evenly spaced ones.
    letters : bool, default True
        Letter the groups, "a" for the best: two share a letter unless :func:`evostats.mannwhitney`
        finds one better. Where that test is refused, a note says why.
    points : bool, default True
        Draw the values, or 300 evenly ranked ones of a larger sample. Otherwise only outliers.
    error, scale
        As for :func:`convergence`.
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
    >>> ax = evostats.datasets.load("forgetting").evo.plot.box(ax=matplotlib.figure.Figure())
    >>> [text.get_text() for text in ax.texts]
    ['a', 'b']
    """
    dataset = as_dataset(log)
    paired = options.pop("paired", None)
    of_runs = by == "generation" and ("individual" not in dataset.dims or "score" in options)
    if of_runs:
        require_generations(dataset, 'by="generation"')
        samples = samples_of(dataset, var, None, generation="each", **options)
    else:
        samples = samples_of(dataset, var, by, **options)
    by, notes = by or samples.group, []
    values = shown_values(samples, labelled_samples(samples), error)
    if by == "generation" and values.sizes[by] > _MOST_GENERATIONS:
        chosen = {by: evenly_spaced(values.sizes[by], _MOST_GENERATIONS)}
        notes.append(f"{len(chosen[by])} of {values.sizes[by]:,} generations.")
        values, dataset = values.isel(chosen), dataset.isel(chosen)
    member = values.dims[-1]
    data = described(values).assign({_VALUES: values})
    test = None
    if letters and not of_runs and samples.sizes[by] > 1 and samples.n.max() > 1:
        try:
            test = mannwhitney(dataset, var, by=by, paired=paired, **options)
        except UnsafeVerdictError as refusal:
            notes.append(f"Not tested. {refusal.finding}")
    if test is not None:
        data["significant"] = (abs(lead(test)) > 0).variable
        notes += ["Groups that share a letter do not differ significantly.", caption_of(test)]
    elif samples.records["unit"] == "individual":
        notes.append(POPULATIONS)
    labels = data[by].values
    styles = styles_of(["all"]) * len(labels) if by == "generation" else styles_of(labels, palette)
    # Many panels would repeat long names, so a legend takes them.
    keyed = by != "generation" and data["n"].size > 6 * len(labels) and label_size(labels)[0] > 0.3
    size = (max(2.9, 0.3 * len(labels)), 2.3) if keyed else box_size(labels)
    canvas = facets(data, (by, member, "a", "b"), ax, size)
    for panel, part in canvas:
        words = _letters(part, samples) if "significant" in part.data_vars else None
        tall = words is not None and max(map(len, words)) > 3
        room = 0.0 if words is None else 0.08
        if words is not None and tall:
            room = 0.025 * max(map(len, words)) + 0.04
        never = "never" if samples.role.is_runtime else "∞"
        errors = bool(part[ERRORS])
        to_axis = fit_axis(
            panel, part[_VALUES], scale, errors=errors, infinity=never, room=(0, room)
        )
        draw_boxes(panel, _with_whiskers(part, member), styles, to_axis)
        _draw_points(panel, _with_whiskers(part, member), styles, to_axis, points)
        for x, word in enumerate(words or []):
            looks: dict[str, Any] = {"ha": "center", "va": "top", "rotation": 90 if tall else 0}
            panel.text(x, 0.99, word, size="small", transform=panel.get_xaxis_transform(), **looks)
        label_columns(panel, [""] * len(labels) if keyed else labels)
        panel.set(
            xlabel="" if is_all_runs(by, labels) else by, ylabel=sample_label(samples, errors)
        )
    shown = f"Points: {samples.records['unit']}s. " if points else ""
    notched = "Notches: 95% interval of the median." if data["median_low"].notnull().any() else ""
    legend = group_keys(styles, by, lines=False) if keyed else None
    return canvas.finish(legend, " ".join([shown + notched, *notes]))


def box_size(labels: Any) -> Size:
    """Return the inches that a panel of boxes needs."""
    width, height = label_size(labels)
    return max(2.9, 1 + 0.3 * width + len(labels) * 1.2 * height), 2.3 + 0.7 * width


def _letters(part: xr.Dataset, samples: Samples) -> list[str] | None:
    sign = 1 if part[ERRORS] else samples.sign or 1
    order = np.lexsort([sign * part[name].values for name in ("iqm", "median")])
    present = order[part["n"].values[order] > 0]
    if not len(present):
        return None
    return letters_of(part["significant"].transpose("a", "b").values, present)


def _with_whiskers(part: xr.Dataset, member: Any) -> xr.Dataset:
    values, reach = part[_VALUES], 1.5 * part["iqr"].fillna(0)
    with np.errstate(invalid="ignore"):
        inside = ~((values < part["q1"] - reach) | (values > part["q3"] + reach)) & values.notnull()
    low = values.where(inside, np.inf).min(member)
    high = values.where(inside, -np.inf).max(member)
    return part.assign(
        {"min": np.fmin(low, part["q1"]), "max": np.fmax(high, part["q3"]), _INSIDE: inside}
    )


def draw_boxes(ax: "Axes", table: xr.Dataset, styles: list[Style], to_axis: Any) -> None:
    """Draw a summary's quartiles as boxes, with whiskers to its ``min`` and ``max``."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Polygon

    low, q1, median, q3, high = (to_axis(table[n]) for n in ("min", "q1", "median", "q3", "max"))
    notch = [to_axis(table.get(name, median * np.nan)) for name in ("median_low", "median_high")]
    for x in np.flatnonzero(table["n"].values > 0):
        notched = not np.isnan(notch[0][x])
        below, above = (notch[0][x], notch[1][x]) if notched else (q1[x], q3[x])
        half, waist = 0.32, 0.16 if notched else 0.32
        side = np.array([half, half, waist, half, half])
        heights = np.array([q1[x], below, median[x], above, q3[x]])
        outline = np.column_stack([[*(x + side), *(x - side[::-1])], [*heights, *heights[::-1]]])
        colour = styles[x].colour
        ax.add_artist(Polygon(outline, facecolor=to_rgba(colour, 0.2), edgecolor=colour))
        whiskers = [low[x], q1[x], np.nan, q3[x], high[x]]
        ax.plot([x] * 5, whiskers, color=colour, linewidth=1, gid="whiskers")
        ax.plot([x - waist, x + waist], [median[x]] * 2, color=INK, lw=1.6, zorder=3, gid="median")


def _draw_points(
    ax: "Axes", part: xr.Dataset, styles: list[Style], to_axis: Any, every: bool
) -> None:
    for x, (row, inside) in enumerate(zip(part[_VALUES].values, part[_INSIDE].values, strict=True)):
        row = np.sort(row[~np.isnan(row) & (every | ~inside)])
        if len(row) > _MOST_POINTS:
            row = row[np.linspace(0, len(row) - 1, _MOST_POINTS).round().astype(int)]
        # Steps of the golden ratio part tied values evenly, and need no seed.
        jitter = 0.4 * ((np.arange(len(row)) * 0.618034 + 0.5) % 1 - 0.5)
        looks = styles[x].points(markersize=2.8, alpha=0.65, markeredgewidth=0)
        ax.plot(x + jitter, to_axis(row), gid="points", **looks)
