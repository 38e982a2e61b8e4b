"""The points that runs with several objectives end with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.names import Log
from evostats.measures.clocks import timed_by
from evostats.measures.fronts.points import stacked
from evostats.measures.fronts.references import reference_fronts
from evostats.present.caveats import remarks
from evostats.present.moments import when_words
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.composition import one_run
from evostats.present.plots.grid import Shape
from evostats.present.plots.objective_space import known_front_key, rows_of, space_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import group_keys
from evostats.present.references import marked_cases, reference_words
from evostats.present.slices import costs_differ, require_log
from evostats.present.wording import count, sense_words, series
from evostats.results.kinds import Kind
from evostats.results.records import record, record_array
from evostats.samples.fronts import FrontSamples, front_samples

SHAPE = Shape(1.65, 0.85)
_FRONTS = Kind("plot.front", "Fronts", dims=("member", "point", "objective"))


@takes_figure_options
def front(
    log: Log,
    /,
    objectives: Sequence[int] | None = None,
    *,
    by: str | None = None,
    run: Any = None,
    front: Any = None,
    budget: float | None = None,
    clock: str | None = None,
    archive: bool | None = None,
    design: Design,
) -> Drawn:
    """Draw the feasible non-dominated points of runs' last populations, or of all their records.

    Two objectives are drawn in a plane, three in a cube, and more in parallel coordinates.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    objectives : sequence of int, optional
        The positions of those that are drawn; by default all that a problem has. Dominance is
        judged on all.
    by : str, optional
        The factor that becomes colours.
    run : label, list of labels, or "all", optional
        By default the first.
    front : array_like, mapping or Dataset, optional
        A known front to draw in grey, as :func:`~evostats.igd_plus` takes it.
    budget : float, optional
        Draw the fronts at this number of evaluations; by default at the most that all groups of a
        panel had. ``math.inf`` takes each run's end. The caption states the costs.
    clock : str, optional
        Count the budget in this variable, in place of evaluations.
    archive : bool, optional
        As for :func:`~evostats.hypervolume`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.from_arrays([[[[1, 3], [3, 1], [4, 4]]]], sense=["min", "min"])
    >>> log.evo.plot.front(ax=matplotlib.figure.Figure()).lines[0].get_xdata()
    array([1., 3.])
    """
    require_log(log)
    dataset, which = _chosen_runs(timed_by(log, clock), run)
    found = front_samples(dataset, _FRONTS, archive, "description", by=by, budget=budget)
    by, n = found.samples.group, found.samples.n
    variables = {"fronts": ((by, *_FRONTS.dims), found.laid_out()), "n": ((by,), n)}
    data = with_known_front(found.result(variables), found, front)
    _check_objectives(objectives, data)
    canvas = facets(data, (by, "known", *_FRONTS.dims), design, SHAPE, groups=by)
    for panel, part in canvas:
        known = rows_of(part, "known_front")
        points = np.concatenate([rows_of(part, "fronts"), known])
        if space := space_of(canvas, panel, part, points, objectives):
            for group, style in enumerate(canvas.styles):
                space.mark(rows_of(part.isel({by: group}), "fronts"), style, faint=n.max() > 1)
            if len(known):
                space.mark_known_front(known)
    legend = group_keys(canvas.styles, by, lines=False)
    when, empty = (
        when_words(data),
        np.vectorize(lambda x: x is not None and not len(x))(found.fronts),
    )
    warnings = remarks(data)
    if empty.any():
        marks = data["n"].copy(data=empty.any(axis=-1))
        warnings.append(
            f"{count(empty.sum(), 'run')} had no feasible point: {marked_cases(marks, data)}."
        )
    which = which or f"The non-dominated points of {count(n[n > 0], 'run')} each."
    return canvas.finish(
        legend + (known_front_key() if front is not None else []),
        caption=f"{which} {when[:1].upper()}{when[1:]}. {directions(data)} {reference_words(data)}",
        warning=" ".join([cost_warning(data), *warnings]),
    )


def _chosen_runs(log: xr.Dataset, run: Any) -> tuple[xr.Dataset, str]:
    if isinstance(run, str) and run == "all":
        return log, ""
    if not isinstance(run, list | range | np.ndarray):
        return one_run(log, run)
    if "run" not in log.dims or not len(run) or not set(run) <= set(log["run"].values.tolist()):
        raise ValueError(f'run={run!r} must list labels of the log\'s runs, or be "all".')
    return log.sel(run=list(run)), ""


def _check_objectives(objectives: Sequence[int] | None, data: xr.Dataset) -> None:
    if objectives is None:
        return
    if len({*objectives}) < 2 or not set(objectives) <= set(range(data.sizes["objective"])):
        raise ValueError(
            f"objectives={objectives!r} must be the positions of two objectives, or of more."
        )


def with_known_front(result: xr.Dataset, found: FrontSamples, front: Any) -> xr.Dataset:
    """Give each slice of a result its problem's known front, if there is one."""
    if front is None:
        return result
    points = found.points
    references = reference_fronts(points, front, "A figure")
    sets = [np.empty((0, len(points.signs)))] * found.problem.size
    for position, number in enumerate(found.problem.flat):
        if number >= 0 and len(own := references.points[number]):
            had = references.had[number]
            sets[position] = points.in_own_units(own * points.signs[had], had)
    dims = (*found.samples.slices, "known", "objective")
    return result.assign(known_front=(dims, stacked(sets, found.problem.shape)))


def cost_warning(result: xr.Dataset) -> str:
    """Warn where a figure sets fronts of unequal cost side by side, or stops early to avoid it."""
    if (first := record_array(result, "ended_first")) is not None and first.any():
        return f"Drawn at the cost of the first to stop: {marked_cases(first, result)}."
    return f"Unequal budgets: {when_words(result)}." if costs_differ(result) else ""


def directions(data: xr.Dataset) -> str:
    """Say which way is better, since only a plane has room for that on its axes."""
    senses = data["objective_sense"].values.tolist()
    if len(set(senses)) == 1:
        return f"In every objective, {sense_words(senses[0])}."
    high = data["objective"].values[np.array(senses) == "max"].tolist()
    return f"Higher is better in objective {series(high, 20)}, and lower in the others."


def pooled_front(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw each problem's reference front."""
    data = result[["front"]]
    canvas = facets(data, ("point", "objective"), design, SHAPE)
    for panel, part in canvas:
        if space := space_of(canvas, panel, part, rows_of(part, "front"), None):
            space.mark(rows_of(part, "front"), design.plain())
    caption = f"Reference front: {record(result, 'definition')}. {directions(result)}"
    return canvas.finish(caption=caption)
