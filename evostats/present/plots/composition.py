"""What happens to genes and genotypes within a run."""

import collections
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing
from evostats.measures.census import census as census_of
from evostats.measures.genotypes import consensus
from evostats.measures.intervals import require_one_interval
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import colour_dim, measure_of
from evostats.present.plots.lettering import fitted, points
from evostats.present.plots.lines import MIDDLE, curve_figure
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    FAINT,
    swatch,
)
from evostats.present.slices import (
    require_log,
    with_dims,
)
from evostats.present.wording import format_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
_MOST_KEYS, _MOST_SEARCHED = 16, 2**22


def one_run(log: Any, run: Any) -> tuple[Any, str]:
    """Select a run, by default the first, and say which it is."""
    if "run" not in log.dims:
        return log, ""
    labels = log.get_index("run")
    if run is not None and run not in labels:
        raise ValueError(f"run={run!r} is not in the log. Choose from {listing(labels)}.")
    position = 0 if run is None else labels.tolist().index(run)
    note = f"Run {format_label(labels[position])}, one of {len(labels):,}."
    return log.isel(run=position), note if len(labels) > 1 else ""


@takes_figure_options
def alleles(log: Log, /, *, run: Any = None, design: Design) -> Drawn:
    """Draw a heat map of each gene over one run: its share of ones, or its mean value.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with genomes of numbers, or its :func:`evostats.consensus` or
        :func:`evostats.champion`.
    run : label, optional
        By default the first. An average over runs would hide that each fixes other alleles.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("neutral_drift")
    >>> log.evo.plot.alleles(ax=matplotlib.figure.Figure())[0].get_ylabel()
    'gene'
    """
    chosen, note = one_run(log, run)
    genes = measure_of(chosen, ["consensus", "champion"], consensus).compute()
    if genes.dtype.kind != "f":
        raise ValueError("A heat map needs genes that are numbers. For symbols, use plot.census().")
    data = with_dims(genes.to_dataset(name="genome"), "generation")
    binary, fittest = genes.attrs.get("kind") == "binary", genes.name == "champion"
    finite = genes.values[np.isfinite(genes.values)]
    low, high = (0, 1) if binary or not finite.size else (finite.min(), finite.max())
    canvas = facets(data, ("generation", "gene"), design, Shape(1.4))
    x, y = data["generation"].values, np.arange(data.sizes["gene"])
    x = x if x.dtype.kind in "iuf" else np.arange(len(x))
    for panel, part in canvas:
        values = part["genome"].transpose("gene", "generation").values
        looks: dict[str, Any] = {"cmap": "cividis", "vmin": low, "vmax": high, "rasterized": True}
        mesh = panel.pcolormesh(x, y, values, shading="nearest", **looks)
        if data["gene"].dtype.kind not in "iuf" and len(y) <= 30:
            canvas.label_rows(panel, data["gene"].values)
        else:
            panel.locator_params(integer=True)
        panel.set(xlabel="generation", ylabel="gene", ylim=(len(y) - 0.5, -0.5))
    average = "share of ones" if binary else "mean value"
    what = "value in the fittest genome" if fittest else average
    canvas.colour_bar(mesh, what)
    return canvas.finish(caption=f"Colour: the {what} of each gene. {note}")


@takes_figure_options
def census(
    log: Log, /, var: str = "genome", *, top: int = 8, run: Any = None, design: Design
) -> Drawn:
    """Stack the commonest genotypes or phenotypes of one run, in the order of their surges.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.census`.
    var : str, default "genome"
        What to count.
    top : int, default 8
        How many get a band of their own in each panel.
    run : label, optional
        By default the first.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(seed=1)
    >>> log.evo.plot.census(ax=matplotlib.figure.Figure()).get_ylabel()
    'individuals'
    """
    if top < 1:
        raise ValueError(f"top must be 1 or more, got {top!r}.")
    require_log(log)
    chosen, note = one_run(log, run)
    data, counted = (
        with_dims(as_dataset(chosen), "generation"),
        getattr(log, "name", None) == "census",
    )
    inner = ("generation", "individual", "gene", "objective", "genotype", "phenotype")
    canvas = facets(data, inner, design, Shape(1.4))
    surges = [
        _surges(part["census"] if counted else census_of(part, var, top=top), top)
        for part in canvas.parts
    ]
    totals: collections.Counter[str] = collections.Counter()
    for bands, _ in surges:
        totals.update({label: band.sum() for label, band in bands.items()})
    # A genotype has no order of its own, so it takes that of its surge.
    known = list(dict.fromkeys([*categories(as_dataset(log), var), *totals]))
    looks = {
        style.label: {"facecolor": style.colour, "hatch": _HATCHES[i % len(_HATCHES)]}
        for i, style in enumerate(design.styles(known))
    }
    for (panel, part), (bands, others) in zip(canvas, surges, strict=True):
        _draw_surges(panel, part["generation"].values, bands, others, looks)
        panel.set(xlabel="generation", ylabel="individuals")
    named = {label for label, _ in totals.most_common(_MOST_KEYS)}
    keyed = [label for label in known if label in named]
    legend = [
        swatch(name, looks[x]["facecolor"], hatch=looks[x]["hatch"], ec="white")
        for x, name in zip(keyed, _short_names(list(map(design.name, keyed))), strict=True)
    ]
    caption = f"A census of the {var}. "
    caption += f"Bands: each panel's {top} commonest, in the order of their peaks. {note}"
    if len(named) < len(totals):
        caption += f" The legend names {len(named)} of the {len(totals)}, and looks can repeat."
    return canvas.finish([*legend, swatch("all others", FAINT)], caption=caption)


def categories(log: xr.Dataset, var: str) -> list[str]:
    """List the values of a variable of text, in the order that gives each its colour."""
    if var not in log or log[var].dtype.kind not in "UO" or "gene" in log[var].dims:
        return []
    if log[var].size > _MOST_SEARCHED:  # it may be ragged, or on disk
        return []
    found = {format_label(x) for x in pd.unique(log[var].values.ravel()) if x and not pd.isna(x)}
    return sorted(found) if len(found) <= _MOST_KEYS else []


def _short_names(names: list[str]) -> list[str]:
    """Shorten the names, and number them all if some would then look the same."""
    short = list(map(_short, names))
    if len(set(short)) == len(set(names)):
        return short
    return [f"{number}: {name}" for number, name in enumerate(short, 1)]


def _short(name: str) -> str:
    return fitted(name, 1.3, points("legend.fontsize"), 1)


def _surges(counts: xr.DataArray, top: int) -> tuple[dict[str, Array], Array]:
    """Return the counts of the commonest, in the order of their peaks, and of all others."""
    counts = counts.transpose(..., "generation").fillna(0)
    labels, values = list(map(format_label, counts[counts.dims[0]].values)), counts.values
    totals = np.where(np.array(labels) == "other", 0, values.sum(axis=1))
    shown = np.argsort(-totals, kind="stable")[: min(top, np.count_nonzero(totals))]
    shown = shown[np.argsort(values[shown].argmax(axis=1), kind="stable")]
    return {labels[i]: values[i] for i in shown}, values.sum(axis=0) - values[shown].sum(axis=0)


def _draw_surges(
    ax: "Axes", x: Array, bands: dict[str, Array], others: Array, looks: dict[str, Any]
) -> None:
    # A generation without a record, as after the run's end, had no population of 0.
    counts = np.array([*bands.values(), others])
    logged = counts.any(axis=0)
    ax.stackplot(
        x[logged],
        counts[:, logged],
        labels=[*bands, "all others"],
        colors=[*(looks[label]["facecolor"] for label in bands), FAINT],
        hatch=[*(looks[label]["hatch"] for label in bands), ""],
        edgecolor="white",
        linewidth=0.3,
        rasterized=len(x) > 1000,
    )
    ax.margins(0)
    ax.locator_params(integer=True)


def dominated(times: xr.DataArray, /, *, by: str | None = None, design: Design) -> Drawn:
    """Draw from `evostats.dominance_time` the share of all runs' genes that it has reached."""
    times, pooled = times.compute(), [dim for dim in ("run", "gene") if dim in times.dims]
    moments = np.unique(np.append(times.values[np.isfinite(times.values)], 0))
    grid = xr.DataArray(moments, {"generation": moments})
    share = (times <= grid).sum(pooled) / times.notnull().sum(pooled).where(lambda n: n > 0)
    label = f"share of genes in which an allele has reached {times.attrs['level']:.0%}"
    curves, by = share.to_dataset(name=MIDDLE), colour_dim(share, by)
    require_one_interval(as_dataset(times), groups=[by])
    options: dict[str, Any] = {"design": design, "steps": True, "scale": "linear"}
    options |= {"span": (0, 1), "caption": f"The {label}, over all runs."}
    return curve_figure(curves, "generation", by, ("generation", label), **options)
