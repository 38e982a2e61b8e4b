"""The course of runs: convergence, drift, diversity, and any other measure over time."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr

from evostats.inference.anytime import anytime as anytime_test
from evostats.log.alive import alive
from evostats.log.labels import position_of
from evostats.log.names import Log, as_dataset, counts_records, require, require_choice
from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.distance import SHIFT
from evostats.measures.distance import drift as drift_of
from evostats.measures.diversity import diversity as diversity_of
from evostats.present.captions import comparatives
from evostats.present.outcomes import described, labelled_samples, samples_of
from evostats.present.plots.canvas import Drawn, Target, facets
from evostats.present.plots.inputs import ERRORS, measure_of, sample_label, shown_values
from evostats.present.plots.lines import MIDDLE, banded, detail, draw_curves
from evostats.present.plots.scales import Scale
from evostats.present.plots.stretches import draw_stretches, leads_all
from evostats.present.plots.style import GREY, Palette, group_keys, key, styles_of
from evostats.present.slices import (
    require_log,
)
from evostats.present.wording import count, format_label
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record
from evostats.samples.curves import budget_grid, in_step
from evostats.samples.layout import Samples

if TYPE_CHECKING:
    from evostats.present.plots.style import Legend

# Beyond so many pairs in all panels, the permutation tests take longer than the drawing.
_ANYTIME_TAKES = "anytime= takes True, False or the result of anytime()."
_QUICK_PAIRS = 120
_MOST_POINTS = 2**21
X_LABELS = {"generation": "generation", "budget": "evaluations", "target": "target"}


def convergence(
    log: Log,
    /,
    var: str | None = None,
    *,
    by: str | None = None,
    x: Literal["generation", "evaluations"] | None = None,
    score: str | None = None,
    band: Literal["quartiles", "ci", "range"] | None = "quartiles",
    error: bool | None = None,
    scale: Scale = "auto",
    xscale: Scale | None = None,
    anytime: bool | xr.Dataset | None = None,
    alpha: float = 0.05,
    palette: Palette = None,
    ax: Target = None,
) -> Drawn:
    """Draw the median run of each group over time, in a band.

    A curve ends with its group's longest run. Long curves are thinned to each stretch's extremes.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or a measure of it along generations, budgets or targets.
    var, score : str, optional
        The variable and the number that stands for a run, as for :func:`evostats.kruskal`.
    by : str, optional
        The factor that becomes colours. The others become panels.
    x : {"generation", "evaluations"}, optional
        By default evaluations where generations differ in cost or count records, or where a few
        runs of a large log are far longer than the others.
    band : {"quartiles", "ci", "range", None}, default "quartiles"
        The middle half of the runs, a 95% interval of their median, or all of them.
    error : bool, optional
        Show the distance from the ``optimum``; by default wherever the log states one.
    scale, xscale : {"auto", "linear", "log"}, optional
        ``"auto"`` is logarithmic where values span decades. A log scale keeps a place for 0.
    anytime : bool or Dataset, optional
        Mark where a group is significantly better than each rival, by :func:`evostats.anytime` or
        by this result of it. By default done for a variable with a sense, up to 120 pairs in all.
    alpha : float, default 0.05
        The significance level of that test, in each panel.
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
    >>> log = evostats.datasets.load("forgetting")
    >>> log.evo.plot.convergence(ax=matplotlib.figure.Figure()).get_ylabel()
    'best-so-far error (lower is better)'
    """
    require_log(log)
    require_choice("x", x, (None, "generation", "evaluations"))
    dataset = as_dataset(log)
    if isinstance(anytime, xr.Dataset):
        by = by or record(anytime, "by")
    axis = _axis_of(anytime, x) if isinstance(anytime, xr.Dataset) else x
    samples, along, when, end = _course(dataset, var, by, score, axis)
    by = samples.group
    values = shown_values(samples, labelled_samples(samples), error)
    table = described(values).assign_coords({ERRORS: values[ERRORS]})
    curves, meaning = banded(table, band, "runs")
    if along != "target":
        # Until every run has begun, a median would be that of the early starters.
        begun = values.notnull().cumsum(along).astype(bool).sum("run")
        curves = curves.where((begun == begun.max(along)) & ~(curves[along] > end))
    fewer = ((table["n"] < table["n"].max(along)) & curves[MIDDLE].notnull()).any()
    options = {"by": by, "score": score, "alpha": alpha, **when}
    leads, marked = _leads(dataset, var, samples, anytime, options)
    canvas, styles = facets(curves, (by, along), ax), styles_of(curves[by].values, palette)
    sparse = along == "budget" and (counts_records(dataset) or "budget" in dataset.dims)
    spread_out = sparse and bool(curves[along].max() > 30 * curves[along].min())
    default_xscale = "log" if spread_out else "linear"
    default_xscale = "auto" if along == "target" else default_xscale
    for panel, part in canvas:
        strip, rows = None, 0
        if leads is not None:
            panel_dims = [d for d in leads.dims if d not in ("a", *part.dims)]
            strip = leads.isel(
                {d: position_of(part[d].item(), leads[d].values) for d in panel_dims}
            )
            rows = int(strip.any(along).sum()) if has_record(strip, "control") else 1
        draw_curves(
            panel,
            part,
            along,
            styles,
            buckets=detail(canvas),
            xscale=xscale or default_xscale,
            scale=scale,
            errors=bool(part[ERRORS]),
            infinity="never" if samples.role.is_runtime else "∞",
            room=(0.06 * rows, 0),
        )
        if strip is not None:
            _draw_leads(panel, strip, along, styles, rows)
        panel.set(xlabel=X_LABELS[along], ylabel=sample_label(samples, part[ERRORS].item()))
    note = "Where runs have ended or have gaps, the curve is that of the others." if fewer else ""
    short = samples.records.get("short_runs")
    if short is not None:
        cut = short.max([dim for dim in short.dims if dim in X_LABELS]).sum()
        note += f" {count(cut, 'run')} stopped short."
    return canvas.finish(group_keys(styles, by) + meaning + marked, note)


def _axis_of(result: xr.Dataset, x: str | None) -> str:
    if family_of(result) != "curve":
        raise ValueError(_ANYTIME_TAKES)
    along = X_LABELS[record(result, "along")]
    if x not in (None, along):
        raise ValueError(f"This anytime result goes by {along}, so it cannot be drawn on x={x!r}.")
    return along


def _course(
    log: xr.Dataset, var: str | None, by: str | None, score: str | None, x: str | None
) -> tuple[Samples, str, dict[str, Any], xr.Variable]:
    """Return the runs over time, its dimension, how they were read, and where each group ends."""
    ends = samples_of(log, var, by, unit="run", score=score, budget=math.inf)
    if "generation" not in log.dims:
        along = next((dim for dim in ("budget", "target") if dim in ends.slices), None)
        if along is None:
            raise ValueError("The log has no generations, so there is no curve. Use plot.box().")
        return ends, along, {}, xr.Variable((), np.inf)
    clock = log.variables.get("evaluations")
    clock = clock.compute() if clock is not None and "generation" in clock.dims else None
    if x is None and clock is not None:
        by_generation = in_step(log, clock, ends) and not _is_mostly_padding(clock)
        x = "generation" if by_generation else "evaluations"
    when: dict[str, Any] = {"generation": "each"}
    moments = log["generation"].variable
    if x == "evaluations":
        moments = require(log, "evaluations", 'x="evaluations"').compute()
    exists = alive(log).compute()
    exists = exists.any(
        [dim for dim in exists.dims if dim not in (*ends.sizes, "generation", "run")]
    )
    last = ends.regrouping(moments.where(exists).fillna(-np.inf).max("generation"))
    last = last.fillna(-np.inf).max("run") if "run" in last.dims else last
    if x == "evaluations":
        stops = last.values[last.values > 0]
        when = {"budget": np.union1d(budget_grid(moments), stops)}
    whatever_the_cost: dict[str, Any] = {"budget": math.inf} | when
    samples = samples_of(log, var, by, unit="run", score=score, **whatever_the_cost)
    return samples, next(iter(when)), when, last


def _is_mostly_padding(clock: xr.Variable) -> bool:
    """Tell whether a few long runs would make every run's curve cost as much as theirs."""
    return clock.size > _MOST_POINTS and 4 * int(clock.count()) < clock.size


def _leads(
    log: xr.Dataset, var: str | None, samples: Samples, wanted: Any, options: dict[str, Any]
) -> "tuple[xr.DataArray | None, Legend]":
    groups = samples.sizes[samples.group]
    if wanted is None:
        panels = math.prod(samples.sizes[d] for d in samples.slices if d not in X_LABELS)
        testable = samples.sign is not None and "generation" in log.dims and samples.n.max() > 1
        wanted = testable and 0 < panels * math.comb(groups, 2) <= _QUICK_PAIRS
    if not isinstance(wanted, bool | np.bool_ | xr.Dataset):
        raise ValueError(_ANYTIME_TAKES)
    if wanted is False or wanted is np.False_:
        return None, []
    try:
        result = wanted if isinstance(wanted, xr.Dataset) else anytime_test(log, var, **options)
    except UnsafeVerdictError as refusal:
        return None, [key(f"No leads are marked. {refusal.finding}", linestyle="")]
    if record(result, "variable") != samples.records["variable"]:
        raise ValueError(f"This anytime result is about {record(result, 'variable')!r}. Pass var=.")
    leads, tested = leads_all(result), result["a"].values.tolist()
    shown = samples.labels(samples.group).tolist()
    leads = leads.isel(a=[tested.index(label) if label in tested else 0 for label in shown])
    leads = leads & xr.Variable("a", [label in tested for label in shown])
    rivals = "its rival" if groups == 2 else "every rival"
    if has_record(result, "control") and groups > 2:
        rivals = f"{format_label(record(result, 'control'))} (it: than all)"
    claim = f"bar: {comparatives(result)[0]} than {rivals}"
    test = f"anytime test, p ≤ {record(result, 'significance_level'):.3g}"
    if result["too_small"].all():
        return None, [key("too few runs for the anytime test", linestyle="")]
    return leads, [key(f"{claim}\n({test})", color=GREY, linewidth=4)]


def _draw_leads(ax: Any, leads: xr.DataArray, along: str, styles: list[Any], rows: int) -> None:
    row = 0
    for style, marks in zip(styles, leads.transpose("a", along).values, strict=True):
        if marks.any():
            height = (0.035 + 0.055 * row) / (1 + 0.055 * rows)
            draw_stretches(ax, leads[along].values, marks, height, style, ax.get_xaxis_transform())
            row += rows > 1


def drift(log: Log, /, target: Any = None, metric: str | None = None, **options: Any) -> Drawn:
    """Draw the populations' mean distance to a target, or else their mean genome's shift.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.drift`.
    target, metric
        As for :func:`evostats.drift`.
    **options
        As for :func:`convergence`, with `ax`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> evostats.datasets.load("ants").evo.plot.drift(ax=matplotlib.figure.Figure()).get_ylabel()
    'mean distance to the target (lower is better)'
    """
    return convergence(measure_of(log, ["drift", SHIFT], drift_of, target, metric), **options)


def diversity(log: Log, /, measure: str | None = None, **options: Any) -> Drawn:
    """Draw the populations' diversity over time.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.diversity`.
    measure : str, optional
        As for :func:`evostats.diversity`.
    **options
        As for :func:`convergence`, with `ax`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("neutral_drift")
    >>> log.evo.plot.diversity("entropy", ax=matplotlib.figure.Figure()).get_ylabel()
    'diversity (entropy)'
    """
    chosen = {} if measure is None else {"measure": measure}
    return convergence(measure_of(log, ["diversity"], diversity_of, **chosen), **options)
