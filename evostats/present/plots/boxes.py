"""Notched box plots, with the sample as points and letters for what differs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.inference.mannwhitney import mannwhitney
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, require_generations
from evostats.log.refusals import UnsafeVerdictError
from evostats.present.captions import method_line
from evostats.present.caveats import remarks
from evostats.present.moments import cost_words, dropped_words, short_words
from evostats.present.outcomes import described, labelled_samples, samples_of
from evostats.present.plots.canvas import Canvas, Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import (
    ERRORS,
    POPULATIONS,
    infinities,
    reading_notes,
    sample_label,
    sample_words,
    shown_values,
    variables_of,
)
from evostats.present.plots.lettering import extent
from evostats.present.plots.lettering import points as text_points
from evostats.present.plots.letters import letters_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import Scale, fit_axis
from evostats.present.plots.style import (
    INK,
    Style,
    group_keys,
    thick,
)
from evostats.present.slices import is_all_runs
from evostats.present.wording import series
from evostats.results.findings import lead
from evostats.samples.generations import evenly_spaced
from evostats.samples.layout import Samples
from evostats.samples.published import MEANS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GENERATIONS, _MOST_POINTS = 25, 300
_VALUES, _PLACE = "values of the sample", "place among the groups"
# In inches: the room of a box with its letter, and of a panel's numbers.
_BOX, _NUMBERS = 0.118, 0.55


@takes_figure_options
def box(
    log: Log,
    /,
    var: str | Sequence[str] | None = None,
    *,
    by: str | None = None,
    letters: bool = True,
    points: bool = True,
    error: bool | None = None,
    scale: Scale = "auto",
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw each group's sample as a notched box, with its runs as points.

    The notch is the distribution-free 95% interval of the median, which takes 6 values and finite
    ends. Whiskers reach the last value within 1.5 interquartile ranges. Infinities lie on a line
    of their own.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or a measure of it.
    var, by, **options
        What the samples are, as for :func:`evostats.mannwhitney`. ``by="generation"`` draws a box
        for each generation, or for up to 25 evenly spaced ones. Several variables get panels of
        their own.
    letters : bool, default True
        Letter the groups, "a" for the best: two share a letter unless :func:`evostats.mannwhitney`
        finds one better. Where that test is refused, a note says why.
    points : bool, default True
        Draw the values, or 300 evenly ranked ones of a larger sample. Otherwise only outliers.
    error, scale
        As for :func:`convergence`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    drawn = [_boxes(log, name, by, letters, error, dict(options)) for name in variables_of(var)]
    by, member = drawn[0].by, drawn[0].data[_VALUES].dims[-1]
    labels = drawn[0].data[by].values
    # Names far below the first of many panels would say little, so a legend takes them.
    keyed = by != "generation" and drawn[0].data["n"].size > 6 * len(labels)
    canvas = facets(
        [each.data for each in drawn],
        (by, member, "a", "b"),
        design,
        box_shape(len(labels)),
        groups=None if by == "generation" else by,
        keyed=keyed,
    )
    styles = canvas.styles or [design.plain()] * len(labels)
    lettered = []
    for (panel, part), source in zip(canvas, canvas.sources, strict=True):
        samples, errors = drawn[source].samples, bool(part[ERRORS])
        room = 0.0
        if "significant" in part.data_vars:
            room = _draw_letters(canvas, panel, _letters(part, samples))
            lettered.append(room > 0 or not part["n"].any())
        values = part.variables[_VALUES].transpose(by, member).values
        ends: dict[str, Any] = infinities(samples, errors)
        to_axis = fit_axis(panel, values, scale, errors=errors, room=(0, room), **ends)
        table = {str(name): column.values for name, column in part.variables.items()}
        inside = _within_whiskers(values, table)
        table["min"] = np.fmin(np.where(inside, values, np.inf).min(axis=1), table["q1"])
        table["max"] = np.fmax(np.where(inside, values, -np.inf).max(axis=1), table["q3"])
        draw_boxes(panel, table, styles, to_axis)
        _draw_points(panel, to_axis(values if points else np.where(inside, np.nan, values)), styles)
        if keyed:
            panel.set(xlim=(-0.5, len(styles) - 0.5), xticks=[])
        else:
            canvas.label_columns(panel, part[by].values)
        unnamed = keyed or by == "algorithm" or is_all_runs(by, labels)
        panel.set(xlabel="" if unnamed else by, ylabel=sample_label(samples, errors))
    what = series(sample_words(each.samples, bool(each.data[ERRORS].all())) for each in drawn)
    captions = [f"Box plots of the {what.removeprefix('the ')}, with the median and the quartiles."]
    if points:
        records = drawn[0].samples.records
        unit = "mean" if records.get("score") == MEANS else records["unit"]
        captions.append(f"Points: {unit}s.")
    if any(each.data["median_low"].notnull().any() for each in drawn):
        captions.append("Notches: 95% interval of the median.")
    if any(lettered):
        captions.append("Groups that share a letter do not differ significantly.")
    if any(lettered) and len(styles) < len(labels):
        captions.append("The letters are of this page's groups alone.")
    warnings = [] if all(lettered) else ["Letters without room are left out; see plot.pairwise()."]
    captions += [text for each in drawn for text in each.captions]
    warnings += [text for each in drawn for text in each.warnings]
    return canvas.finish(
        group_keys(styles, by, lines=False) if keyed else None,
        caption=" ".join(dict.fromkeys(captions)),
        warning=" ".join(dict.fromkeys(warnings)),
    )


@dataclass(frozen=True)
class _Boxes:
    """One variable's samples with their summary and test, and the words that go with them."""

    samples: Samples
    by: str
    data: xr.Dataset
    captions: list[str]
    warnings: list[str]


def _boxes(
    log: Log,
    var: str | None,
    by: str | None,
    letters: bool,
    error: bool | None,
    options: dict[str, Any],
) -> _Boxes:
    dataset = as_dataset(log)
    paired = options.pop("paired", None)
    of_runs = by == "generation" and ("individual" not in dataset.dims or "score" in options)
    if of_runs:
        require_generations(dataset, 'by="generation"')
        samples = samples_of(dataset, var, None, generation="each", **options)
    else:
        samples = samples_of(dataset, var, by, **options)
    by, captions, warnings = by or samples.group, [], []
    values = shown_values(samples, labelled_samples(samples), error)
    if by == "generation":  # those of longer runs, which a selection has left behind
        logged = values.notnull().any([dim for dim in values.dims if dim != by]).values
        values, dataset = values.isel({by: logged}), dataset.isel({by: logged})
    if by == "generation" and values.sizes[by] > _MOST_GENERATIONS:
        chosen = {by: evenly_spaced(values.sizes[by], _MOST_GENERATIONS)}
        captions.append(f"{len(chosen[by])} of {values.sizes[by]:,} generations.")
        values, dataset = values.isel(chosen), dataset.isel(chosen)
    data = described(values)
    # An interval without an end cannot be drawn to scale.
    is_bounded = np.isfinite(data["median_low"]) & np.isfinite(data["median_high"])
    data = data.assign(data[["median_low", "median_high"]].where(is_bounded))
    data = data.assign({_VALUES: values, _PLACE: (by, np.arange(values.sizes[by]))})
    test = None
    if letters and not of_runs and samples.sizes[by] > 1 and samples.n.max() > 1:
        try:
            test = mannwhitney(dataset, var, by=by, paired=paired, **options)
        except UnsafeVerdictError as refusal:
            warnings.append(f"Not tested. {refusal.finding}")
    if test is not None:
        data["significant"] = (abs(lead(test)) > 0).variable
        captions.append(method_line(test))
        warnings += remarks(test)
    else:
        captions += reading_notes(samples)
        if samples.records["when"] == "budget":
            captions.append(f"At {cost_words(dataset, samples.records['at_evaluations'].values)}.")
        short, dropped = map(samples.records.get, ("short_runs", "dropped_runs"))
        warnings += filter(None, [short_words(short), dropped_words(dropped)])
        warnings += [POPULATIONS] if samples.records["unit"] == "individual" else []
    return _Boxes(samples, by, data, captions, warnings)


def box_shape(boxes: int) -> Shape:
    """Return what a panel of so many boxes needs."""
    return Shape(max(1.1, _NUMBERS + _BOX * min(boxes, _MOST_GENERATIONS)))


def _draw_letters(canvas: Canvas, ax: "Axes", words: list[str] | None) -> float:
    """Write the letters above the boxes, and return the share of the axis that they need."""
    if words is None:
        return 0
    width, height = canvas.rough_size
    slot, longest = width / len(words), max(extent(word, text_points())[0] for word in words)
    upright = longest > slot - 0.02
    needed = longest if upright else _BOX
    if (upright and slot < 0.95 * _BOX * text_points() / 7) or needed > 0.5 * height:
        return 0
    looks = {"ha": "center", "va": "top", "rotation": 90 if upright else 0}
    for x, word in enumerate(words):
        canvas.write(ax, x, 1, word, transform=ax.get_xaxis_transform(), **looks)
    return needed / (height - needed)


def _letters(part: xr.Dataset, samples: Samples) -> list[str] | None:
    sign = 1 if part[ERRORS] else samples.sign or 1
    values = sign * part.variables[_VALUES].transpose(samples.group, ...).values
    ranks = pd.Series(values.ravel()).rank().to_numpy().reshape(values.shape)
    order = np.argsort(np.nansum(ranks, axis=1) / np.maximum(part["n"].values, 1), kind="stable")
    present = order[part["n"].values[order] > 0]
    if not len(present):
        return None
    shown = np.ix_(part[_PLACE].values, part[_PLACE].values)
    return letters_of(part.variables["significant"].transpose("a", "b").values[shown], present)


def _within_whiskers(values: Array, table: Mapping[str, Array]) -> Array:
    reach = 1.5 * np.nan_to_num(table["iqr"], posinf=np.inf)
    with np.errstate(invalid="ignore"):
        low, high = (table["q1"] - reach)[:, None], (table["q3"] + reach)[:, None]
        inside: Array = ~((values < low) | (values > high) | np.isnan(values))
    return inside


def draw_boxes(ax: "Axes", table: Mapping[Any, Any], styles: list[Style], to_axis: Any) -> None:
    """Draw a summary's quartiles as boxes, with whiskers to its ``min`` and ``max``."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    low, q1, median, q3, high = (to_axis(table[n]) for n in ("min", "q1", "median", "q3", "max"))
    notch = [to_axis(table.get(name, median * np.nan)) for name in ("median_low", "median_high")]
    codes = [Path.MOVETO, *[Path.LINETO] * 10, *[Path.MOVETO, Path.LINETO] * 2]
    medians: list[tuple[Any, Any]] = []
    for x in np.flatnonzero(np.asarray(table["n"]) > 0):
        notched = not np.isnan(notch[0][x])
        below, above = (notch[0][x], notch[1][x]) if notched else (q1[x], q3[x])
        half, waist = 0.32, 0.16 if notched else 0.32
        side = np.array([half, half, waist, half, half])
        heights = np.array([q1[x], below, median[x], above, q3[x]])
        outline = np.column_stack([[*(x + side), *(x - side[::-1])], [*heights, *heights[::-1]]])
        whiskers = [(x, low[x]), (x, q1[x]), (x, q3[x]), (x, high[x])]
        style, path = styles[x], Path([*outline, outline[0], *whiskers], codes)
        looks = {"facecolor": to_rgba(style.colour, 0.2), "edgecolor": style.colour}
        ax.add_artist(PathPatch(path, linewidth=thick(0.7), label=style.label, **looks))
        medians += [(x - waist, median[x]), (x + waist, median[x]), (np.nan, np.nan)]
    ends = np.reshape(medians, (-1, 2)).T
    ax.plot(*ends, color=INK, linewidth=thick(1.2), solid_capstyle="butt", zorder=3, gid="median")


def _draw_points(ax: "Axes", values: Array, styles: list[Style]) -> None:
    for x, (row, style) in enumerate(zip(values, styles, strict=True)):
        row = np.sort(row[~np.isnan(row)])
        if len(row) > _MOST_POINTS:
            row = row[np.linspace(0, len(row) - 1, _MOST_POINTS).round().astype(int)]
        # Steps of the golden ratio part tied values evenly, and need no seed.
        jitter = 0.4 * ((np.arange(len(row)) * 0.618034 + 0.5) % 1 - 0.5)
        ax.plot(x + jitter, row, gid="points", **style.points(0.75, alpha=0.65, markeredgewidth=0))
