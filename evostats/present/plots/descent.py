"""Descent within single runs: the Muller plot, and the champion's ancestry."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset
from evostats.log.roles import fitness_name
from evostats.measures.lineage.ancestry import ancestry as ancestry_of
from evostats.measures.lineage.clades import Clades, clades_of
from evostats.measures.lineage.walk import study_of
from evostats.parameters import require_count
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.composition import categories
from evostats.present.plots.heredity import measured
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    FAINT,
    GREY,
    INK,
    Style,
    key,
    swatch,
    thick,
    with_direction,
)
from evostats.present.slices import require_log
from evostats.present.wording import format_label
from evostats.results.records import record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FOUNDER = {"color": INK, "markerfacecolor": "white"}
_MOST_RUNS, _MOST_COLUMNS, _MOST_ANCESTORS = 4, 1000, 5000


def _few_runs(data: xr.Dataset) -> tuple[xr.Dataset, str]:
    """Keep the first run where all would be too many, and say so."""
    if data.sizes.get("run", 1) <= _MOST_RUNS:
        return data, ""
    first = format_label(data["run"].values[0])
    return data.isel(run=[0]), f"Run {first} of {data.sizes['run']}; choose others with .sel."


@takes_figure_options
def muller(log: Log, /, *, clades: int = 24, design: Design) -> Drawn:
    """Draw each line's share of the population over time, with later clades inside earlier ones.

    A clade begins with a founder, or with a birth that beat its parents, and goes by first parents.
    Up to four runs get a panel each. Of more, the first is drawn.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    clades : int, default 24
        How many of the largest clades to draw, beside the founders that they come from.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(seed=1)
    >>> log.evo.plot.muller(ax=matplotlib.figure.Figure()).get_ylabel()
    'share of the population'
    """
    require_log(log)
    require_count("clades", clades, 1, 200)
    dataset, note = _few_runs(as_dataset(log))
    name = fitness_name(dataset) or "distance"
    is_judged = name in dataset and "sense" in dataset[name].attrs
    study = study_of(dataset, "plot.muller", trait=is_judged)
    runs = study.each_run(functools.partial(clades_of, study.sign() if is_judged else None, clades))
    found = list(runs.found.values())
    numbers = runs.numbers(lambda own: next(i for i, x in enumerate(found) if x is own))
    canvas = facets(study.single(runs, numbers, "number").to_dataset(), (), design)
    for panel, part in canvas:
        if part["number"].notnull():
            _draw_clades(panel, found[int(part["number"])])
        panel.set(xlabel="generation", ylabel="share of the population", ylim=(0, 1))
    is_whole = all(own.is_founder[own.inside < 0].all() for own in found)
    return canvas.finish(
        [swatch("other lines", FAINT)],
        caption=f"Muller plot. Each colour is a clade of first parents. {note}",
        warning=""
        if is_whole
        else "Some lines begin with an unknown parent, and may belong together.",
    )


def _draw_clades(ax: "Axes", clades: Clades) -> None:
    from matplotlib import colormaps

    shown = np.unique(np.linspace(0, len(clades.generations) - 1, _MOST_COLUMNS).round()).astype(
        int
    )
    x, own = clades.generations[shown], clades.shares[:, shown]
    whole = own.copy()
    for clade in range(len(own) - 1, -1, -1):
        if clades.inside[clade] >= 0:
            whole[clades.inside[clade]] += whole[clade]
    # Each clade's own members lie around its inner clades. The last row stands for all.
    outermost = whole[clades.inside < 0].sum(axis=0)
    margins = np.vstack([own, 1 - outermost])
    margins /= 1 + np.bincount(clades.inside % len(margins), minlength=len(margins))[:, None]
    free = margins.copy()
    ax.set_facecolor(FAINT)
    for clade, outer in enumerate(clades.inside):
        low = free[outer].copy()
        free[outer] += whole[clade] + margins[outer]
        free[clade] += low
        # Steps of the golden ratio keep neighbours apart in lightness, also in greyscale.
        colour = colormaps["viridis"](clade * 0.618 % 1)
        there = np.convolve(whole[clade] > 0, [1, 1, 1])[1:-1] > 0
        ax.fill_between(x, low, low + whole[clade], there, color=colour, ec="white", linewidth=0.3)
    ax.margins(x=0)
    ax.locator_params("x", integer=True)


@takes_figure_options
def ancestry(log: Log, /, var: str | None = None, *, design: Design) -> Drawn:
    """Draw the champion's ancestors by generation and value, and its main line by operator.

    Up to four runs get a panel each. Of more, the first is drawn.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents, or its :func:`evostats.ancestry`.
    var : str, optional
        As for :func:`evostats.ancestry`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(seed=1)
    >>> log.evo.plot.ancestry(ax=matplotlib.figure.Figure()).get_ylabel()
    'fitness (higher is better)'
    """
    dataset, note = _few_runs(log if isinstance(log, xr.Dataset) else as_dataset(log))
    result = measured(dataset, "ancestry", ancestry_of, var).as_numpy()
    if "ancestor" not in result.dims:
        raise ValueError("The figure needs the whole list of ancestors.")
    names = np.unique(result["operator"].values[result["main_line"].values == 1]).tolist()
    known = categories(as_dataset(log), "operator") or [name for name in names if name]
    styles = {x.label: x for x in design.styles(known) if x.label in names}
    if "" in names:
        styles[""] = Style("founder", design.name("founder"), design.plain().looks | _FOUNDER)
    canvas = facets(result, ("ancestor",), design)
    label = with_direction(record(result, "subject"), record(result, "trait_sense"))
    for panel, part in canvas:
        if part["value"].notnull().any():
            _draw_ancestors(panel, part, styles)
        panel.set(xlabel="generation", ylabel=label)
    if (result["born"].count("ancestor") > _MOST_ANCESTORS).any():
        note += (
            f" Of the other ancestors, the {_MOST_ANCESTORS:,} with the largest shares are drawn."
        )
    legend = [key(style.name, **style.points()) for style in styles.values()]
    lines = [
        key("main line", color=INK, linewidth=thick()),
        key("other ancestors", color=GREY, alpha=0.4, marker="."),
    ]
    return canvas.finish(legend + lines, caption=f"The champion's ancestors. {note}")


def _draw_ancestors(ax: "Axes", part: xr.Dataset, styles: dict[str, Any]) -> None:
    from matplotlib.collections import LineCollection

    on_line = part["main_line"].values == 1
    drawn = on_line.copy()
    drawn[np.argsort(-part["share"].values)[:_MOST_ANCESTORS]] = True
    values = np.where(drawn, part["value"].values, np.nan)
    points: Array = np.column_stack([part["born"].values, fit_axis(ax, values)(values)])
    places = part["parent_place"].transpose("ancestor", "parent").values
    position: Array = part.get_index("ancestor").get_indexer(pd.Index(places.ravel()))
    position = position.reshape(places.shape)
    children, slots = np.nonzero((position >= 0) & drawn[:, None])
    edges: Any = np.stack([points[position[children, slots]], points[children]], axis=1)
    faint = 0.35 if len(edges) < 500 else 0.12
    ax.add_collection(LineCollection(edges, colors=GREY, linewidths=0.5, alpha=faint))
    ax.plot(*points[drawn & ~on_line].T, ".", color=GREY, markersize=3, alpha=faint)
    ax.plot(*points[on_line].T, color=INK, linewidth=thick())
    for name, style in styles.items():
        ax.plot(*points[on_line & (part["operator"].values == name)].T, **style.points(1.3))
    ax.locator_params("x", integer=True)
