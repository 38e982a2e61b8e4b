"""A quality-diversity archive as a heat map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import are_unequal
from evostats.log.names import Log
from evostats.log.roles import default_by, role_of
from evostats.measures.clocks import timed_by
from evostats.measures.fronts.archives import Archives, archives_of
from evostats.measures.rows import coordinates
from evostats.present.moments import cost_words
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.composition import one_run
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import with_direction
from evostats.present.slices import require_log

_CELL = "cell of the log"
_MOST_DRAWN = 10**6


@takes_figure_options
def archive(
    log: Log,
    /,
    cells: Any,
    bounds: Any,
    *,
    descriptor: str | Sequence[str] = "descriptor",
    run: Any = None,
    budget: float | None = None,
    clock: str | None = None,
    design: Design,
) -> Drawn:
    """Draw the best fitness that one run has found in each cell of a grid, up to 1e6 cells.

    Beyond two descriptors, each cell of the first two shows the best over all the others.

    Parameters
    ----------
    log, cells, bounds, descriptor
        As for :func:`~evostats.coverage`.
    run : label, optional
        By default the first.
    budget, clock
        As for :meth:`Plots.front`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> recorder = evostats.Recorder("max")
    >>> recorder.run().record([3, 4], descriptor=[[0.1, 0.1], [0.9, 0.1]])
    >>> ax = recorder.to_dataset().evo.plot.archive(2, (0, 1), ax=matplotlib.figure.Figure())
    >>> ax.collections[0].get_array().tolist()
    [[3.0, 4.0], [None, None]]
    """
    from matplotlib.colors import Normalize

    require_log(log)
    dataset, which = one_run(timed_by(log, clock), run)
    archives = archives_of(dataset, cells, bounds, descriptor, "plot.archive")
    if max(grid.counts.prod() for grid in archives.grids) > _MOST_DRAWN:
        raise ValueError(f"plot.archive draws up to {_MOST_DRAWN:,} cells, but got {cells!r}.")
    fitness, costs, warning = _at_equal_cost(archives, budget)
    sizes = {str(dim): fitness.sizes[dim] for dim in fitness.dims[:-2]}
    numbers = archives.problems.of_runs(sizes)
    elites = np.empty(numbers.shape, object)
    for cell in np.ndindex(numbers.shape):
        gains, descriptors = (
            -archives.sign * fitness[cell].values,
            archives.descriptors[cell].values,
        )
        elites[cell] = archives.grids[numbers[cell]].filled(gains, descriptors, True)[0]
    places = xr.Variable(tuple(sizes), np.arange(elites.size).reshape(elites.shape))
    canvas = facets(
        coordinates(dataset, list(sizes)).assign({_CELL: places}), (), design, Shape(1.3, 1)
    )
    every = -archives.sign * np.concatenate([own.ravel() for own in elites.flat])
    scale = Normalize(
        *np.sort(every[np.isfinite(every)])[[0, -1]] if np.isfinite(every).any() else ()
    )
    names = [f"{descriptor} {i}" for i in range(2)] if isinstance(descriptor, str) else descriptor
    for panel, part in canvas:
        own, grid = (
            elites.flat[part[_CELL].item()],
            archives.grids[numbers.flat[part[_CELL].item()]],
        )
        best = np.fmax.reduce(own.reshape(*[*own.shape, 1][:2], -1), axis=2)
        (left, right), (bottom, top) = [*grid.bounds, (0, 1)][:2]
        xs, ys = np.linspace(left, right, len(best) + 1), np.linspace(bottom, top, len(best.T) + 1)
        colours = "viridis_r" if archives.sign > 0 else "viridis"
        mesh = panel.pcolormesh(
            xs, ys, -archives.sign * best.T, norm=scale, cmap=colours, rasterized=True
        )
        panel.set(xlabel=names[0], ylabel=names[1] if own.ndim > 1 else "")
        if own.ndim == 1:
            panel.set_yticks([])
        filled = f"{np.isfinite(own).mean():.1%} filled"
        canvas.panel(panel).title = ", ".join(filter(None, [canvas.panel(panel).title, filled]))
    role = role_of(dataset, "fitness")
    canvas.colour_bar(mesh, with_direction(role.words(""), role.sense))
    grids = " or ".join(dict.fromkeys(grid.words for grid in archives.grids))
    caption = f"The best point so far in each of {grids}; empty cells are blank. {which} {costs}"
    return canvas.finish(caption=caption, warning=warning)


def _at_equal_cost(archives: Archives, budget: float | None) -> tuple[xr.Variable, str, str]:
    """Hide what the runs found after the budget. Return words for their costs, and a warning."""
    log, fitness = archives.log, archives.fitness.compute()
    if "evaluations" not in log.variables:
        if budget not in (None, np.inf):
            raise ValueError("budget= needs the log's 'evaluations'.")
        return fitness, "", ""
    clock = log.variables["evaluations"].to_base_variable().compute()
    clock = clock.where(fitness.notnull().any("individual"))
    by = default_by(log, fitness.sizes, must_be_clear=False)
    by = by if by in fitness.dims else None
    last = clock.reduce(np.fmax.reduce, "generation")
    least = last.reduce(np.fmin.reduce, by) if by else last
    # A group whose first record lies beyond the budget keeps that, and the warning shows it.
    first = clock.reduce(np.fmin.reduce, "generation")
    within = (clock <= (least if budget is None else budget)) | (clock == first)
    spent = clock.where(within).reduce(np.fmax.reduce, "generation")
    costs = cost_words(log, spent.values)
    unequal = by and are_unequal(spent.values, spent.get_axis_num(by)).any()
    warning = f"Unequal budgets: {costs}." if unequal else ""
    if (
        not unequal
        and budget is None
        and by
        and are_unequal(last.values, last.get_axis_num(by)).any()
    ):
        warning = "Drawn at the cost of the first run to stop; others went on."
    return fitness.where(within), f"At {costs}.", warning
