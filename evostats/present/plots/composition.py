"""What happens to genes and genotypes within a run."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.log.names import Log, as_dataset, listing
from evostats.measures.genotypes import census as census_of
from evostats.measures.genotypes import consensus
from evostats.present.plots.canvas import Drawn, Target, facets
from evostats.present.plots.inputs import colour_dim, measure_of
from evostats.present.plots.lines import MIDDLE, curve_figure
from evostats.present.plots.style import FAINT, PLAIN, Legend, Palette, styles_of, swatch
from evostats.present.slices import (
    require_log,
    with_dims,
)
from evostats.present.wording import format_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HATCHES = ("", "///", "", "...", "", "\\\\\\")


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


def alleles(log: Log, /, *, run: Any = None, ax: Target = None) -> Drawn:
    """Draw a heat map of each gene over one run: its share of ones, or its mean value.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with genomes of numbers, or its :func:`evostats.consensus` or
        :func:`evostats.champion`.
    run : label, optional
        By default the first. An average over runs would hide that each fixes other alleles.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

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
    canvas = facets(data, ("generation", "gene"), ax, (3.4, 2.6))
    x, y = data["generation"].values, np.arange(data.sizes["gene"])
    x = x if x.dtype.kind in "iuf" else np.arange(len(x))
    for panel, part in canvas:
        values = part["genome"].transpose("gene", "generation").values
        looks: dict[str, Any] = {"cmap": "cividis", "vmin": low, "vmax": high, "rasterized": True}
        mesh = panel.pcolormesh(x, y, values, shading="nearest", **looks)
        if data["gene"].dtype.kind not in "iuf" and len(y) <= 30:
            panel.set_yticks(y, list(map(str, data["gene"].values)), **PLAIN)
        else:
            panel.locator_params(integer=True)
        panel.set(xlabel="generation", ylabel="gene", ylim=(len(y) - 0.5, -0.5))
    average = "share of ones" if binary else "mean value"
    what = "value in the fittest genome" if fittest else average
    canvas.axes[0].figure.colorbar(mesh, ax=canvas.axes, label=what, aspect=30)
    return canvas.finish(note=note)


def census(
    log: Log, /, var: str = "genome", *, top: int = 8, run: Any = None, ax: Target = None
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
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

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
    canvas = facets(data, inner, ax, (3.4, 2.6))
    for panel, part in canvas:
        legend = _draw_surges(
            panel, part["census"] if counted else census_of(part, var, top=top), top
        )
        panel.set(xlabel="generation", ylabel="individuals")
    if len(canvas.axes) > 1:
        legend = legend[-1:]
        note += f" Each band is one of its panel's {top} commonest, in the order of their peaks."
    return canvas.finish(legend, note)


def _draw_surges(ax: "Axes", counts: xr.DataArray, top: int) -> Legend:
    counts = counts.transpose(..., "generation").fillna(0)
    labels = list(map(format_label, counts[counts.dims[0]].values))
    values, x = counts.values, counts["generation"].values
    totals = np.where(np.array(labels) == "other", 0, values.sum(axis=1))
    shown = np.argsort(-totals, kind="stable")[: min(top, np.count_nonzero(totals))]
    shown = shown[np.argsort(values[shown].argmax(axis=1), kind="stable")]
    bands = [*values[shown], values.sum(axis=0) - values[shown].sum(axis=0)]
    colours = [*(style.colour for style in styles_of(range(len(shown)))), FAINT]
    hatches = [*(_HATCHES[i % 6] for i in range(len(shown))), ""]
    looks: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.3, "rasterized": len(x) > 1000}
    ax.stackplot(x, bands, colors=colours, hatch=hatches, **looks)
    ax.margins(0)
    ax.locator_params(integer=True)
    names = [f"{labels[i][:14]}…{labels[i][-14:]}" if labels[i][30:] else labels[i] for i in shown]
    entries = zip([*names, "all others"], colours, hatches, strict=True)
    return [swatch(name, c, hatch=hatch, edgecolor="white") for name, c, hatch in entries]


def dominated(
    times: xr.DataArray, /, *, by: str | None = None, palette: Palette = None, ax: Target = None
) -> Drawn:
    """Draw from `evostats.dominance_time` the share of all runs' genes that it has reached."""
    times, pooled = times.compute(), [dim for dim in ("run", "gene") if dim in times.dims]
    moments = np.unique(np.append(times.values[np.isfinite(times.values)], 0))
    grid = xr.DataArray(moments, {"generation": moments})
    share = (times <= grid).sum(pooled) / times.notnull().sum(pooled).where(lambda n: n > 0)
    label = f"share of genes in which an allele has reached {times.attrs['level']:.0%}"
    curves, by = share.to_dataset(name=MIDDLE), colour_dim(share, by)
    options: dict[str, Any] = {"ax": ax, "palette": palette, "steps": True, "scale": "linear"}
    options["span"] = (0, 1)
    return curve_figure(curves, "generation", by, ("generation", label), **options)
