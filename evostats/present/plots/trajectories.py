"""Search trajectories, as a projection of the genomes and as a network."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.labels import as_index
from evostats.log.names import Log
from evostats.log.roles import ALL_RUNS
from evostats.measures.lineage.trajectories import Network, trajectories_of
from evostats.measures.rows import labelled
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    GREY,
    INK,
    Style,
    group_keys,
    key,
    thick,
)
from evostats.present.slices import require_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLACE = "place among the groups"
_MOST_NODES, _ROUNDS = 1500, 60
_MARKS: dict[str, dict[str, Any]] = {
    "start": {"marker": "s", "markersize": 3, "markerfacecolor": "white"},
    "end": {"marker": "v", "markersize": 4, "markerfacecolor": INK},
    "best": {"marker": "*", "markersize": 9, "markerfacecolor": "#f0e442"},
}


@takes_figure_options
def trajectories(log: Log, /, *, by: str | None = None, design: Design) -> Drawn:
    """Draw the path of each run's best genome, on the two axes along which the paths vary most.

    Parameters
    ----------
    log : Dataset
        A log with ``genome``, ``fitness`` and a sense.
    by : str, optional
        The factor that becomes colours. The others become panels.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.es(dimensions=2, generations=30, runs=3, seed=1)
    >>> log.evo.plot.trajectories(ax=matplotlib.figure.Figure()).get_xlabel()
    'gene 0'
    """
    return _figure(
        log, by, 1e-9, _projected, design, "Each line is the path of a run's best genome."
    )


@takes_figure_options
def network(
    log: Log,
    /,
    *,
    by: str | None = None,
    resolution: float = 0.01,
    design: Design,
) -> Drawn:
    """Draw the search trajectory network, with up to 1,500 nodes in a panel.

    Parameters
    ----------
    log : Dataset
        A log with ``genome``, ``fitness`` and a sense.
    by, resolution
        As for :func:`evostats.trajectories`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.simulators.sga(runs=5, seed=1)
    >>> log.evo.plot.network(ax=matplotlib.figure.Figure()).axison
    False
    """
    note = "A node is a place of a generation's best, and grows with its visits."
    return _figure(log, by, resolution, _laid_out, design, note)


def _figure(
    log: Log,
    by: str | None,
    resolution: float,
    place: "Callable[[Axes, Network], Array]",
    design: Design,
    note: str,
) -> Drawn:
    require_log(log)
    found = trajectories_of(log, by, resolution)
    shape = tuple(found.problems.values())
    numbers = xr.Variable(
        tuple(found.problems), np.arange(np.prod(shape, dtype=int)).reshape(shape)
    )
    data = labelled(found.log, numbers, "number").to_dataset()
    groups = found.log[found.by].values if found.by in found.log.dims else np.array([ALL_RUNS])
    data = data.drop_vars(found.by, errors="ignore").assign_coords({found.by: as_index(groups)})
    data = data.assign_coords({_PLACE: (found.by, np.arange(len(groups)))})
    canvas = facets(data, [found.by], design, Shape(1.6, 0.9), groups=found.by)
    styles = dict(zip(canvas.parts[0][_PLACE].values.tolist(), canvas.styles, strict=True))
    for panel, part in canvas:
        own = found.network(tuple(map(int, np.unravel_index(int(part["number"]), shape))))
        if own.paths:
            _draw(panel, own, place(panel, own), styles)
    marks = [key(name, color=INK, linestyle="", **looks) for name, looks in _MARKS.items()]
    shared = [key("shared", color=GREY, marker="o", linestyle="")]
    return canvas.finish(group_keys(canvas.styles, found.by) + marks + shared, caption=note)


def _draw(ax: "Axes", network: Network, points: Array, styles: dict[int, Style]) -> None:
    visits = np.bincount(np.concatenate(list(network.paths.values())))
    paths = {key: path for key, path in network.paths.items() if key[0] in styles}
    sizes, shared = 3 * np.minimum(visits, 30), network.is_shared()
    for (group, _), path in paths.items():
        style = styles[group]
        ax.plot(*points[path].T, **style.line(marker="", linewidth=thick(0.6), alpha=0.7))
        own = path[~shared[path]]
        ax.scatter(
            points[own, 0],
            points[own, 1],
            s=sizes[own],
            color=style.colour,
            label=style.label,
            marker=style.marker,
            linewidths=0,
        )
    ax.scatter(
        points[shared, 0], points[shared, 1], s=sizes[shared], c=GREY, linewidths=0, zorder=3
    )
    ends = {
        "start": [path[0] for path in paths.values()],
        "end": [path[-1] for path in paths.values()],
        "best": np.flatnonzero(network.is_best).tolist(),
    }
    for name, nodes in ends.items():
        ax.plot(*points[nodes].T, color=INK, linestyle="", mew=0.6, zorder=4, **_MARKS[name])


def _projected(ax: "Axes", network: Network) -> Array:
    """Place the nodes by their two principal components, or by their genes if there are two."""
    genomes = network.genomes
    if network.kind in ("symbol", "tour"):
        raise ValueError(f"A genome of kind {network.kind} has no axes. Use plot.network().")
    if genomes.shape[1] == 2:
        ax.set(xlabel="gene 0", ylabel="gene 1")
        return genomes
    centred = np.pad(genomes - genomes.mean(axis=0), ((0, 2), (0, 1)))
    _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    shares = lengths**2 / ((lengths**2).sum() or 1)
    first, second = (f"component {i + 1} ({shares[i]:.0%} of the variance)" for i in range(2))
    ax.set(xlabel=first, ylabel=second)
    points: Array = centred[:-2] @ axes[:2].T
    return points


def _laid_out(ax: "Axes", network: Network) -> Array:
    """Place nodes about as far apart as there are moves between them, by stress majorisation."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial.distance import cdist

    size = len(network.losses)
    if size > _MOST_NODES:
        raise ValueError(
            f"This network has {size:,} nodes, and the limit is {_MOST_NODES:,}. Choose some runs "
            "with .sel, or for real genes a coarser resolution=."
        )
    moves = [move for path in network.paths.values() for move in itertools.pairwise(path)]
    tails, heads = np.reshape(moves, (-1, 2)).astype(int).T
    graph = coo_array((np.ones(len(moves)), (tails, heads)), (size, size))
    apart = csgraph.shortest_path(graph.tocsr(), directed=False, unweighted=True)
    apart[np.isinf(apart)] = 0.7 * apart[np.isfinite(apart)].max() + 2
    squares = apart**2 - (apart**2).mean(axis=0)
    strengths, axes = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    points: Array = np.random.default_rng(0).normal(0, 0.1, (size, 2))
    points += axes[:, -2:] * np.sqrt(abs(strengths[-2:]) / 2)
    weights = 1 / np.maximum(apart, 1) ** 2
    for _ in range(_ROUNDS):
        pushes = weights * apart / np.maximum(cdist(points, points), 1e-9)
        moved = (weights - pushes) @ points + pushes.sum(axis=1, keepdims=True) * points
        points = moved / weights.sum(axis=1, keepdims=True)
    ax.set_axis_off()
    return points
