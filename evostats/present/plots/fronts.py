"""The points that a run with several objectives ends with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE
from evostats.log.names import Log, as_dataset, factors
from evostats.log.roles import fitness_name
from evostats.measures.fronts import final_fronts
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.composition import one_run
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import colour_dim
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    group_keys,
    with_direction,
)
from evostats.present.slices import with_dims
from evostats.present.wording import count, level_name


@takes_figure_options
def front(
    log: Log,
    /,
    objectives: Sequence[int] = (0, 1),
    *,
    by: str | None = None,
    run: Any = None,
    budget: float | None = None,
    design: Design,
) -> Drawn:
    """Draw the non-dominated points of one run's last population, or of all its records.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses.
    objectives : pair of int, default (0, 1)
        The positions of the two that are drawn. Dominance is judged on all.
    by : str, optional
        The factor that becomes colours.
    run : label, optional
        By default the first.
    budget : float, optional
        Draw the fronts at this number of evaluations; by default at the most that all groups of a
        panel had. ``math.inf`` takes each run's end. The figure states the costs.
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
    dataset, note = one_run(as_dataset(log), run)
    data = dataset[
        [name for name in (fitness_name(dataset), "alive", "violation") if name in dataset]
    ]
    by = colour_dim(data, by)
    data, cost = _at_equal_cost(with_dims(data, by), by, budget)
    final_fronts(data.isel(dict.fromkeys(factors(data), 0)), "plot.front")  # checks the log
    if len(objectives) != 2 or not set(objectives) <= set(range(data.sizes["objective"])):
        raise ValueError(f"objectives={objectives!r} must be the positions of two objectives.")
    senses = data["objective_sense"].values
    canvas = facets(
        data, (by, "generation", "individual", "objective"), design, Shape(1.5, 0.85), groups=by
    )
    styles = canvas.styles
    for panel, part in canvas:
        for style, points in zip(styles, final_fronts(part, "plot.front"), strict=True):
            looks = style.points(markerfacecolor="none", markeredgewidth=0.8)
            panel.plot(*points[:, list(objectives)].T, rasterized=len(points) > 500, **looks)
        x, y = (
            with_direction(level_name("objective", data["objective"].values[i]), senses[i])
            for i in objectives
        )
        panel.set(xlabel=x, ylabel=y)
    return canvas.finish(
        group_keys(styles, by, lines=False),
        caption=note if "Unequal" in cost else f"{note} {cost}",
        warning=cost if "Unequal" in cost else "",
    )


def _at_equal_cost(log: xr.Dataset, by: str, budget: float | None) -> tuple[xr.Dataset, str]:
    """Hide what the runs found after the budget, and say what the rest had cost."""
    if "evaluations" not in log.coords:
        return log, ""
    name = str(fitness_name(log))
    known = log[name].notnull().any([d for d in ("individual", "objective") if d in log.dims])
    clock = log["evaluations"].where(known)
    if "generation" in clock.dims:
        first = clock.fillna(np.inf).min("generation")
        last = clock.fillna(-np.inf).max("generation")
        shared = last.where(last > 0, np.inf).min(by) if budget is None else budget
        # A group whose first record lies beyond the budget keeps that, and the note shows it.
        within = (clock <= shared) | (clock == first)
        log = log.assign({name: log[name].where(within)})
        clock = clock.where(within).fillna(-np.inf).max("generation")
    spent = clock.where(clock > 0)
    unequal = spent.fillna(0).max(by) > COST_TOLERANCE * spent.fillna(np.inf).min(by)
    costs = count(spent, "evaluation")
    return log, f"Unequal budgets: {costs}." if unequal.any() else f"At {costs}."
