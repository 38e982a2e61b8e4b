"""The lineage measures over all runs: selection against transmission, and operator credit."""

import statistics
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.names import Log
from evostats.log.roles import words_for
from evostats.measures.lineage.effective_size import harmonic_mean
from evostats.measures.lineage.operators import operators as operators_of
from evostats.measures.lineage.selection import selection as selection_of
from evostats.present.outcomes import described
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import colour_dim, result_of
from evostats.present.plots.lines import MIDDLE, banded, curve_figure
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    INK,
    guide,
    key,
    thick,
    with_direction,
)
from evostats.present.run_groups import grouped
from evostats.present.sentences.lineage import lacks_births, unlogged_births
from evostats.present.sentences.lineage_extent import traced_part, with_extents
from evostats.present.slices import with_dims
from evostats.present.wording import count, format_label, format_number, level_name, series
from evostats.results.kinds import kind_of
from evostats.results.records import record, without_records

_WINDOWS = 20
# Stands for a result's variables where they become panels. Its labels speak for themselves.
_VARIABLES = "variable, of the result"
_AXES = {
    "statistic": "z of selection against drift",
    "depth": "generations since the common ancestor",
    "champion_share": "share of the champion's gains",
}
_QUANTITIES = {
    "contributing": "number of founders with a share of the genes",
    "effective_founders": "effective number of founders",
    "depth": "number of generations since the common ancestor",
}


def measured(data: Log, name: str, compute: Any, *args: Any, **options: Any) -> xr.Dataset:
    """Pass the result of this lineage call through, and compute it from a log."""
    kind = kind_of(data)
    families: Any = ["lineage"] if kind and kind.name == name else []
    result: xr.Dataset = result_of(data, families, compute, *args, **options)
    return result


def _with_runs(values: xr.DataArray) -> xr.DataArray:
    groups = grouped(values.as_numpy().to_dataset(name="the values"))
    values = groups["the values"].reset_coords(drop=True)
    return (values if "run" in values.dims else values.expand_dims("run")).transpose(..., "run")


def _runs_of(curves: xr.DataArray) -> str:
    """Count the runs of each group that have a curve."""
    runs = curves.notnull().any("generation").sum("run").values
    return count(runs[runs > 0] if runs.any() else 0, "run")


def _first_end(result: xr.Dataset) -> str:
    """Name the first generation after which a group goes on without one of its runs."""
    present = _with_runs(with_extents(result)["population_number"]).notnull()
    ends = present["generation"].where(present, -np.inf).max("generation")
    early = ends.where(present.any("generation") & (ends < ends.max("run"))).values
    return "" if np.isnan(early).all() else f"generation {format_number(np.nanmin(early))}"


def _of_the_others(result: xr.Dataset) -> str:
    end = _first_end(result)
    return f"After {end} some runs have ended, and the curves are of the others." if end else ""


def _quantities(names: list[str]) -> str:
    """Open a caption with what the panels show."""
    words = (_QUANTITIES.get(name, _AXES.get(name, words_for(name))) for name in names)
    return f"The {series(words)}."


def _require_course(result: Log) -> None:
    if "generation" not in result.dims:
        raise ValueError("This figure runs over the generations. Draw it before you select one.")


@takes_figure_options
def selection(log: Log, /, var: str | None = None, *, design: Design) -> Drawn:
    """Draw how far selection and transmission have each moved the population's mean.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents, or its :func:`evostats.selection`.
    var : str, optional
        As for :func:`evostats.selection`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(runs=5, seed=1)
    >>> log.evo.plot.selection(ax=matplotlib.figure.Figure()).get_xlabel()
    'generation'
    """
    result = measured(log, "selection", selection_of, var)
    _require_course(result)
    labels = {
        "price_selection": "by selection",
        "price_transmission": "in transmission",
        "response": "both: the response",
    }
    terms = _with_runs(without_records(result)[list(labels)].to_dataarray(""))
    moved = terms.cumsum("generation").where(terms.notnull().any("generation"))
    running = terms.notnull().any("run").isel(generation=slice(None, None, -1))
    curves = moved.mean("run").where(running.cumsum("generation").sortby("generation") > 0)
    what = f"change of the mean {record(result, 'subject')}"
    note = unlogged_births(result)
    if result["immigration"].fillna(0).any():
        note = f"What immigrants bring counts as transmission. {note}".strip()
    if steps := traced_part(with_extents(result), "response"):
        note = f"The sums are over {steps}. {note}".strip()
    return curve_figure(
        xr.Dataset({MIDDLE: curves.assign_coords({"": list(labels.values())})}),
        "generation",
        "",
        ("generation", with_direction(what, record(result, "trait_sense"))),
        design=design,
        caption=f"The {what}, by Price's equation. "
        f"Lines: the mean of {_runs_of(terms)}."
        + (" A run that has ended keeps its last value." if _first_end(result) else ""),
        warning=note,
        scale="linear",
    )


@takes_figure_options
def operators(log: Log, /, var: str | None = None, *, design: Design) -> Drawn:
    """Draw each operator's success rate over time, pooled over the runs.

    Where failures were not logged, it draws each operator's share of the champion's gains so far.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents, or its :func:`evostats.operators`. A result for whole runs shows
        each run's credit.
    var : str, optional
        As for :func:`evostats.operators`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(runs=5, seed=1)
    >>> log.evo.plot.operators(ax=matplotlib.figure.Figure()).get_ylabel()
    'success rate (%)'
    """
    options = {} if kind_of(log) else {"generation": "each"}
    result = with_dims(measured(log, "operators", operators_of, var, **options), "operator")
    note = unlogged_births(result)
    if "generation" not in result.dims:
        names, caption = ["success_rate", "champion_share"], "The credit of each operator."
        caption += " A success is a birth that beats its better parent."
        return each_run(result, names, "operator", design=design, caption=caption, warning=note)
    uses, rates = (_with_runs(result[name]) for name in ("uses", "success_rate"))
    if lacks_births(result):
        shares = _with_runs(result["champion_share"])
        credit = shares.cumsum("generation").where(shares.notnull().any("generation")).mean("run")
        credit = credit.where(uses.notnull().any("run"))
        label, meaning = "share of the champion's gains so far (%)", f"mean of {_runs_of(shares)}"
        meaning += ", where one that has ended keeps its last value" if _first_end(result) else ""
    else:
        note = f"{_of_the_others(result)} {note}".strip()
        width = -(-uses.sizes["generation"] // _WINDOWS)
        tallies = xr.Dataset({"won": (uses * rates), "judged": uses.where(rates.notnull())})
        sums = tallies.sum("run").coarsen(generation=width, boundary="pad").sum()
        credit = sums["won"] / sums["judged"].where(sums["judged"] > 0)
        label = "success rate (%)"
        meaning = f"births that beat the better parent, of all in {count(width, 'generation')}"
    return curve_figure(
        xr.Dataset({MIDDLE: 100 * credit.rename(operator="")}),
        "generation",
        "",
        ("generation", label),
        design=design,
        caption=f"The credit of each operator. Points: {meaning}.",
        warning=note,
        scale="linear",
    )


def each_run(
    result: xr.Dataset,
    names: list[str],
    rows: str | None = None,
    *,
    design: Design,
    caption: str = "",
    warning: str = "",
    line: tuple[float, str] | None = None,
) -> Drawn:
    """Draw a point for each run, with a panel for each variable and a row for each group."""
    values = _with_runs(without_records(result)[names].to_dataarray(_VARIABLES))
    rows = rows or colour_dim(values.isel({_VARIABLES: 0}, drop=True), None)
    data = with_dims(values.to_dataset(name="values"), rows)
    data = data.transpose(..., _VARIABLES, rows, "run")
    shape = Shape(rows=rows, pitch=2)
    canvas = facets(data, (rows, "run"), design, shape, groups=rows, untitled=[_VARIABLES])
    styles, spread = canvas.styles, np.linspace(-0.25, 0.25, data.sizes["run"] + 2)
    for panel, part in canvas:
        numbers = part["values"].values
        if np.isnan(numbers).all():
            canvas.no_data(panel)
        else:
            place = fit_axis(panel, numbers, "linear", axis="x", span=line[:1] if line else ())
            for row, (style, own) in enumerate(zip(styles, numbers, strict=True)):
                panel.plot(place(own), row + spread[1:-1], **style.points(alpha=0.6))
                if not np.isnan(own).all():
                    middle = place(np.array([np.nanmedian(own)]))
                    panel.vlines(middle, row - 0.35, row + 0.35, color=INK, linewidth=thick())
        if line:
            panel.axvline(line[0], **guide())
        # A number says little without its factor's name, unless the user has relabelled it.
        levels = part[rows].values
        named = (level_name(rows, x) if design.name(x) == format_label(x) else x for x in levels)
        canvas.label_rows(panel, named)
        name = part[_VARIABLES].item()
        panel.set_xlabel(_AXES.get(name, words_for(name)))
    legend = [key("median", color=INK, marker="|", markersize=10, linestyle="")]
    legend += [key(line[1], **guide())] if line else []
    caption = caption or _quantities(names)
    return canvas.finish(legend, caption=f"{caption} A point is a run.", warning=warning)


def neutrality(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each run's statistic against what chance allows."""
    alpha, sides = record(result, "significance_level"), 1 if record(result, "trait_sense") else 2
    limit = statistics.NormalDist().inv_cdf(1 - min(max(alpha, 1e-15), 0.999) / sides)
    note = f"Does the number of offspring go with {record(result, 'subject')}?"
    return each_run(
        result,
        ["statistic"],
        design=design,
        caption=note,
        warning=unlogged_births(result),
        line=(limit, f"about p = {alpha:g}"),
    )


def courses(result: xr.Dataset, names: list[str], *, design: Design) -> Drawn:
    """Draw the median run of each group, with a panel for each variable."""
    if "generation" not in result[names[0]].dims:
        return each_run(result, names, design=design)
    values = _with_runs(without_records(result)[names].to_dataarray(_VARIABLES))
    values = values.assign_coords({_VARIABLES: list(map(words_for, names))})
    curves, legend, caption = banded(described(values), "quartiles", "runs")
    by = colour_dim(values.isel({_VARIABLES: 0}, drop=True), None)
    labels = (
        "generation",
        _AXES.get(names[0], words_for(names[0])) if len(names) == 1 else "value",
    )
    options: dict[str, Any] = {
        "design": design,
        "legend": legend,
        "caption": f"{_quantities(names)} {caption}",
        "warning": _of_the_others(result),
        "scale": "linear",
    }
    return curve_figure(curves, "generation", by, labels, **options)


def effective_size(sizes: xr.DataArray, /, *, design: Design) -> Drawn:
    """Draw the harmonic mean of each group's runs."""
    if "generation" not in sizes.dims:
        return each_run(sizes.to_dataset(), [str(sizes.name)], design=design)
    values = _with_runs(sizes)
    curves = xr.Dataset({MIDDLE: values.reduce(harmonic_mean, "run")})
    caption = f"The effective population size. Lines: the harmonic mean of {_runs_of(values)}."
    warning = _of_the_others(sizes.to_dataset())
    options: dict[str, Any] = {"design": design, "caption": caption, "warning": warning}
    labels = ("generation", "effective size")
    return curve_figure(curves, "generation", colour_dim(values, None), labels, **options)


def founders(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw the founders' shares from the largest down, or over time how many still have one."""
    if "generation" in result.dims:
        return courses(result, ["contributing", "effective_founders"], design=design)
    shares = _with_runs(with_dims(result, "founder")["share"])
    ranked = shares.copy(data=-100 * np.sort(-shares.values, axis=shares.get_axis_num("founder")))
    ranked = ranked.assign_coords(founder=np.arange(1, ranked.sizes["founder"] + 1))
    curves, legend, caption = banded(described(ranked), "quartiles", "runs")
    by = colour_dim(ranked.isel(founder=0, drop=True), None)
    labels = ("founder, by share", "share of the last population's genes (%)")
    options: dict[str, Any] = {
        "design": design,
        "legend": legend,
        "caption": f"Each founder's share of the last population's genes, largest first. {caption}",
        "scale": "linear",
    }
    return curve_figure(curves, "founder", by, labels, **options)
