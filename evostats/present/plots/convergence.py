"""The course of runs: convergence, drift, diversity, and any other measure over time."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xarray as xr

from evostats.inference.anytime import anytime as anytime_test
from evostats.kernels.blocks import Array
from evostats.log.alive import alive
from evostats.log.clock import clock_of
from evostats.log.labels import position_of
from evostats.log.names import Log, as_dataset, counts_records, require, require_choice
from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.budgets import limits_of
from evostats.measures.clocks import timed_by
from evostats.measures.distance import SHIFT, is_drift
from evostats.measures.distance import drift as drift_of
from evostats.measures.diversity import diversity as diversity_of
from evostats.measures.limits import capped
from evostats.present.captions import comparatives
from evostats.present.moments import cost_words, dropped_words, limit_words, short_words
from evostats.present.outcomes import described, labelled_samples, samples_of
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.inputs import (
    ERRORS,
    axis_name,
    infinities,
    measure_of,
    reading_notes,
    sample_label,
    sample_words,
    shown_values,
    variables_of,
)
from evostats.present.plots.lines import MIDDLE, banded, draw_curves
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import Scale
from evostats.present.plots.stretches import (
    draw_stretches,
    first_end_of_testing,
    gap_words,
    leads_all,
)
from evostats.present.plots.style import (
    GREY,
    Legend,
    Style,
    group_keys,
    key,
    thick,
)
from evostats.present.slices import (
    require_log,
)
from evostats.present.wording import format_label
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record
from evostats.samples.curves import budget_grid, in_step
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs

# Beyond so many pairs in all panels, the permutation tests take longer than the drawing.
_ANYTIME_TAKES = "anytime= takes True, False or the result of anytime()."
_QUICK_PAIRS = 120
_LEADS, _TESTED = "leads every rival", "moment of the test"
_LEAD_INCHES = 0.07
_MOST_POINTS = 2**21
X_LABELS = {"generation": "generation", "budget": "evaluations", "target": "target"}


@takes_figure_options
def convergence(
    log: Log,
    /,
    var: str | Sequence[str] | None = None,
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
    precision: float | None = None,
    budget: Any = None,
    clock: str | None = None,
    design: Design,
) -> Drawn:
    """Draw the median run of each group over time, in a band.

    A curve ends with its group's longest run. Long curves are thinned to each stretch's extremes.
    Under constraints, a run counts as worse than all feasible ones until it has a feasible point.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or a measure of it along generations, budgets or targets.
    var : str or list of str, optional
        The variable. Several get panels of their own.
    score, precision : optional
        The number that stands for a run, and the error below which runs tie, as for
        :func:`evostats.kruskal`.
    by : str, optional
        The factor that becomes colours. The others become panels.
    x : {"generation", "evaluations"}, optional
        By default evaluations where generations differ in cost or are single records, or where a
        few runs of a large log are far longer than the others.
    budget : float or DataArray, optional
        The evaluations at which all curves end. By default the ``max_evaluations``, if any run
        passes its own by over 10% and `x` is not generations. ``math.inf`` draws the whole runs.
    clock : str, optional
        A cumulative cost, such as ``"seconds"``, that takes the place of evaluations as the axis.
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
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    if isinstance(anytime, xr.Dataset):
        by, clock = by or record(anytime, "by"), clock or record(anytime, "clock")
        if "budget" in anytime.dims and clock not in (None, clock_of(anytime)):
            raise ValueError(f"This anytime result counts {clock_of(anytime)}, not {clock}.")
    x = x or ("evaluations" if clock and "generation" in log.dims else None)
    dataset, holds = timed_by(log, clock), isinstance(log, xr.DataArray) and is_drift(log)
    axis = _axis_of(anytime, x) if isinstance(anytime, xr.Dataset) else x
    limits = _limits(dataset, axis, budget)
    axis = axis if limits is None else "evaluations"
    options = {"by": by, "score": score, "precision": precision, "alpha": alpha}
    drawn = [
        _curves(dataset, name, axis, limits, band, error, holds, anytime, options)
        for name in variables_of(var)
    ]
    by = drawn[0].samples.group
    canvas = facets(
        [each.data for each in drawn], (by, _TESTED, *(x.along for x in drawn)), design, groups=by
    )
    for (panel, part), source in zip(canvas, canvas.sources, strict=True):
        own, errors = drawn[source], bool(part[ERRORS])
        leads = part[_LEADS].transpose(by, _TESTED).values if _LEADS in part else None
        rows = 0 if leads is None else int(leads.any(axis=1).sum())
        rows = rows if own.has_control else min(rows, 1)
        step = min(_LEAD_INCHES / canvas.rough_size[1], 0.5 / max(rows, 1))
        yaxis: dict[str, Any] = {"scale": scale, "errors": errors, "room": (step * rows, 0)}
        yaxis |= infinities(own.samples, errors)
        draw_curves(canvas, panel, part, own.along, xscale=xscale or own.xscale, **yaxis)
        if leads is not None:
            _draw_leads(panel, part[_TESTED].values, leads, canvas.styles, rows, step)
        panel.set(xlabel=axis_name(own.along, dataset), ylabel=sample_label(own.samples, errors))
    keys = {text: handle for each in drawn for handle, text in each.legend}
    return canvas.finish(
        group_keys(canvas.styles, by) + [(handle, text) for text, handle in keys.items()],
        caption=" ".join(dict.fromkeys(text for each in drawn for text in each.captions)),
        warning=" ".join(dict.fromkeys(text for each in drawn for text in each.warnings)),
    )


@dataclass
class _Curves:
    """One variable's curves, and the words that go with them."""

    samples: Samples
    data: xr.Dataset
    along: str
    xscale: str
    legend: Legend
    captions: list[str]
    warnings: list[str]
    has_control: bool = False


def _limits(log: xr.Dataset, x: str | None, budget: Any) -> xr.Variable | None:
    """Return the cost at which each curve ends, if that is not where its runs do."""
    if x != "generation" and "generation" in getattr(log.variables.get("evaluations"), "dims", ()):
        limits = limits_of(log, budget)
        return limits.max("run") if limits is not None and "run" in limits.dims else limits
    if budget is not None and not waives_costs(budget):
        raise ValueError(
            "budget= needs a log with the evaluations of each generation, and those as the axis. "
            "To shorten other curves, select a part with .sel."
        )
    return None


def _curves(
    dataset: xr.Dataset,
    var: str | None,
    x: str | None,
    limits: xr.Variable | None,
    band: str | None,
    error: bool | None,
    holds: bool,
    anytime: Any,
    options: dict[str, Any],
) -> _Curves:
    samples, along, when, end = _course(dataset, var, x, limits, options)
    values = shown_values(samples, labelled_samples(samples), error)
    captions, warnings = [limit_words(dataset, limits)], []
    if holds:  # as the sentences on drift do
        known, values = values.notnull(), _held(values, along)
        if (values.notnull() & ~known & ~(values[along] > end)).any():
            captions.append("A run that has ended counts with its last value.")
    table = described(values).assign_coords({ERRORS: values[ERRORS]})
    curves, legend, meaning = banded(table, band, "runs")
    if along != "target":
        # Until every run has begun, a median would be that of the early starters.
        begun = values.notnull().cumsum(along).astype(bool).sum("run")
        curves = curves.where((begun == begun.max(along)) & ~(curves[along] > end))
    if ((table["n"] < table["n"].max(along)) & curves[MIDDLE].notnull()).any():
        warnings.append("Where runs have ended or have gaps, the curve is that of the others.")
    if short := short_words(samples.records.get("short_runs")):
        warnings.append(short)
    captions += [dropped_words(samples.records.get("dropped_runs")), *reading_notes(samples)]
    sparse = along == "budget" and (counts_records(dataset) or "budget" in dataset.dims)
    spread_out = sparse and bool(curves[along].max() > 30 * curves[along].min())
    xscale = "auto" if along == "target" else "log" if spread_out else "linear"
    what = (
        f"The {sample_words(samples, values[ERRORS].all().item())} by {axis_name(along, dataset)}."
    )
    found = _Curves(samples, curves, along, xscale, legend, [what, meaning, *captions], warnings)
    _add_leads(found, dataset, var, anytime, options | when | {"by": samples.group})
    if limits is not None and _LEADS in found.data:
        beyond = found.data[_TESTED].variable > samples.regrouping(limits)
        found.data[_LEADS] = found.data[_LEADS] & ~beyond
    return found


def _held(values: xr.DataArray, along: str) -> xr.DataArray:
    """Carry each run's last value over its gaps, and past its end."""
    axis = values.get_axis_num(along)
    steps = xr.Variable(along, np.arange(values.sizes[along]))
    last = steps.where(values.notnull().variable, 0).transpose(*values.dims).values
    held = np.take_along_axis(values.values, np.maximum.accumulate(last, axis), axis)
    return values.copy(data=held)


def _axis_of(result: xr.Dataset, x: str | None) -> str:
    if family_of(result) != "curve":
        raise ValueError(_ANYTIME_TAKES)
    along = X_LABELS[record(result, "along")]
    if x not in (None, along):
        raise ValueError(f"This anytime result goes by {along}, so it cannot be drawn on x={x!r}.")
    return along


def _course(
    log: xr.Dataset,
    var: str | None,
    x: str | None,
    limits: xr.Variable | None,
    options: dict[str, Any],
) -> tuple[Samples, str, dict[str, Any], xr.Variable]:
    """Return the runs over time, its dimension, how they were read, and where each group ends."""
    read = functools.partial(samples_of, log, var, unit="run", **options)
    if "generation" not in log.dims:
        ends = read(budget=math.inf)
        along = next((dim for dim in ("budget", "target") if dim in ends.slices), None)
        if along is None:
            raise ValueError("The log has no generations, so there is no curve. Use plot.box().")
        return ends, along, {}, xr.Variable((), np.inf)
    clock = log.variables.get("evaluations")
    clock = clock.compute() if clock is not None and "generation" in clock.dims else None
    # Where each record is one evaluation, the optimiser may have no generations at all.
    if x is None and clock is not None:
        one_by_one = clock.max() <= log.sizes["generation"]
        if one_by_one or counts_records(log) or _is_mostly_padding(clock):
            x = "evaluations"
    when: dict[str, Any] = {} if x == "evaluations" else {"generation": "each"}
    samples = read(budget=math.inf, **when)
    if x is None and clock is not None and not in_step(log, clock, samples):
        x = "evaluations"
    moments = log["generation"].variable
    if x == "evaluations":
        moments = require(log, "evaluations", 'x="evaluations"').compute()
        moments = capped(moments, limits)
    exists = alive(log).compute()
    exists = exists.any(
        [dim for dim in exists.dims if dim not in (*samples.sizes, "generation", "run")]
    )
    last = samples.regrouping(moments.where(exists).fillna(-np.inf).max("generation"))
    last = last.fillna(-np.inf).max("run") if "run" in last.dims else last
    if x == "evaluations":
        stops = last.values[last.values > 0]
        when = {"budget": np.union1d(budget_grid(moments), stops)}
        samples = read(**when)
    return samples, next(iter(when)), when, last


def _is_mostly_padding(clock: xr.Variable) -> bool:
    """Tell whether a few long runs would make every run's curve cost as much as theirs."""
    return clock.size > _MOST_POINTS and 4 * int(clock.count()) < clock.size


def _add_leads(
    curves: _Curves, log: xr.Dataset, var: str | None, wanted: Any, options: dict[str, Any]
) -> None:
    """Mark in the curves where a group is significantly ahead, or say why that is not done."""
    samples = curves.samples
    groups = samples.sizes[samples.group]
    if wanted is None:
        panels = math.prod(samples.sizes[d] for d in samples.slices if d not in X_LABELS)
        testable = samples.sign is not None and "generation" in log.dims and samples.n.max() > 1
        wanted = testable and 0 < panels * math.comb(groups, 2) <= _QUICK_PAIRS
    if not isinstance(wanted, bool | np.bool_ | xr.Dataset):
        raise ValueError(_ANYTIME_TAKES)
    if wanted is False or wanted is np.False_:
        return
    try:
        result = wanted if isinstance(wanted, xr.Dataset) else anytime_test(log, var, **options)
    except UnsafeVerdictError as refusal:
        curves.warnings.append(f"No leads are marked. {refusal.finding}")
        return
    if record(result, "variable") != samples.records["variable"]:
        raise ValueError(f"This anytime result is about {record(result, 'variable')!r}. Pass var=.")
    if result["too_small"].all():
        curves.warnings.append("There are too few runs for the anytime test.")
        return
    leads, tested = leads_all(result), result["a"].values.tolist()
    shown = samples.labels(samples.group).tolist()
    leads = leads.isel(a=[tested.index(label) if label in tested else 0 for label in shown])
    leads = leads & xr.Variable("a", [label in tested for label in shown])
    data, along = curves.data, curves.along
    outer = [dim for dim in leads.dims if dim not in ("a", along)]
    leads = leads.isel(
        {d: [position_of(x, leads[d].values) for x in np.ravel(data[d].values)] for d in outer}
    ).squeeze([dim for dim in outer if dim not in data.dims])
    dims = [{"a": samples.group, along: _TESTED}.get(str(dim), dim) for dim in leads.dims]
    curves.data = data.assign({_LEADS: (dims, leads.values), _TESTED: leads[along].values})
    curves.has_control = has_record(result, "control")
    rivals = "its rival" if groups == 2 else "every rival"
    if curves.has_control and groups > 2:
        rivals = f"{format_label(record(result, 'control'))} (it: than all)"
    claim = f"{comparatives(result)[0]} than {rivals}"
    level = record(result, "significance_level")
    curves.legend.append(key(claim, color=GREY, linewidth=thick(3)))
    curves.captions.append(f"Bars: where a group is {claim} (anytime test, p ≤ {level:.3g}).")
    if (end := first_end_of_testing(result)) is not None:
        where = f"generation {end:g}" if along == "generation" else cost_words(result, end)
        curves.captions.append(f"Some pairs have no test beyond {where}, and so no bar.")
    curves.captions.append(gap_words(result, along))


def _draw_leads(
    ax: Any, x: Array, leads: Array, styles: list[Style], rows: int, step: float
) -> None:
    row = 0
    for style, marks in zip(styles, leads, strict=True):
        if marks.any():
            height = step * (0.6 + row) / (1.1 + step * rows)
            draw_stretches(ax, x, marks, height, style, ax.get_xaxis_transform())
            row += rows > 1


@takes_figure_options
def drift(log: Log, /, target: Any = None, metric: str | None = None, **options: Any) -> Drawn:
    """Draw the populations' mean distance to a target, or else their mean genome's shift.

    A run that has ended counts with its last value, as in the sentences on drift.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.drift`.
    target, metric
        As for :func:`evostats.drift`.
    **options
        As for :func:`convergence`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> ax = evostats.datasets.load("ants").evo.plot.drift(ax=matplotlib.figure.Figure())
    >>> print(ax.get_ylabel())
    mean distance to the target
    (lower is better)
    """
    values = measure_of(log, ["drift", SHIFT], drift_of, target, metric)
    # Its sentences give its pace in generations.
    if not counts_records(as_dataset(values)) and not {"anytime", "budget", "clock"} & {*options}:
        options.setdefault("x", "generation")
    return convergence(values, **options)


@takes_figure_options
def diversity(log: Log, /, measure: str | None = None, **options: Any) -> Drawn:
    """Draw the populations' diversity over time.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.diversity`.
    measure : str, optional
        As for :func:`evostats.diversity`.
    **options
        As for :func:`convergence`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("neutral_drift")
    >>> log.evo.plot.diversity("entropy", ax=matplotlib.figure.Figure()).get_ylabel()
    'diversity (entropy)'
    """
    chosen = {} if measure is None else {"measure": measure}
    return convergence(measure_of(log, ["diversity"], diversity_of, **chosen), **options)
