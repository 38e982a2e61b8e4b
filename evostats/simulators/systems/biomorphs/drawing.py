"""What a biomorph's genes look like."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.log.names import factors, require, require_choice
from evostats.parameters import require_count
from evostats.simulators.systems.biomorphs.breeding import chromosome

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = 6


def branches(genome: ArrayLike) -> NDArray[np.complex128]:
    """Return the two ends of every line, as x + iy, with the trunk rising from the origin."""
    _, iterations, one, other, parity, first, second, trunk = chromosome("genome", genome)
    length = one * other if parity % 2 else one + other
    turns = np.exp(1j * np.radians([first, first + second]))
    tips, headings = np.array([1j * trunk]), np.array([1j])
    lines = [np.array([[0, tips[0]]])]
    for _ in range(iterations):
        headings = np.outer(headings, turns).ravel()
        roots = tips.repeat(2)
        tips = roots + length * headings
        lines.append(np.stack([roots, tips], 1))
    return np.concatenate(lines)


def draw_biomorph(genome: ArrayLike, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the tree that eight genes encode.

    Parameters
    ----------
    genome : sequence of 8 int
        The genes, such as ``log.target_genome``.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from evostats.simulators import draw_biomorph
    >>> ax = draw_biomorph([3, 7, 2, 3, 1, 25, 310, 12])
    """
    return _draw(branches(genome), ax, (4, 4))


def draw_lineage(
    log: xr.Dataset, *, run: int | None = None, most: int = 18, ax: "Axes | None" = None
) -> "Axes":
    """Draw the progenitors of one run of `biomorphs`, from first to last and to one scale.

    Parameters
    ----------
    log : Dataset
        What `biomorphs` returned.
    run : int, optional
        The run to draw. The first by default.
    most : int, default 18
        A longer lineage is thinned evenly to this many.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from evostats.simulators import biomorphs, draw_lineage
    >>> ax = draw_lineage(biomorphs(seed=1))
    """
    require_count("most", most, 2)
    require(log, "chosen", "draw_lineage")
    if unchosen := factors(log):
        raise ValueError(f"draw_lineage draws one run. Choose it with log.sel({unchosen[0]}=...).")
    if "run" in log.dims:
        run = log["run"].values[0] if run is None else run
        require_choice("run", run, log["run"].values)
        log = log.sel(run=run)
    log = log.dropna("generation", subset=["chosen"])
    count = min(most, log.sizes["generation"])
    log = log.isel(
        generation=np.linspace(0, log.sizes["generation"] - 1, count).round().astype(int)
    )
    genomes = (
        log["genome"].sel(individual=log["chosen"].astype(int)).transpose("generation", "gene")
    )
    shapes = [branches(genome) for genome in genomes.values]
    boxes = np.array(
        [[s.real.min() + 1j * s.imag.min(), s.real.max() + 1j * s.imag.max()] for s in shapes]
    )
    cell = 1.1 * max(np.diff(boxes).real.max(), np.diff(boxes).imag.max(), 1)
    rows, columns = np.divmod(np.arange(count), _COLUMNS)
    centres = cell * (columns - 1.25j * rows)
    moves = centres - boxes.mean(1)
    lines = np.concatenate([shape + move for shape, move in zip(shapes, moves, strict=True)])
    ax = _draw(lines, ax, (1.4 * (columns.max() + 1), 1.75 * (rows.max() + 1)))
    for generation, foot in zip(log["generation"].values, centres - 0.5j * cell, strict=True):
        ax.text(foot.real, foot.imag, f"generation {generation}", ha="center", va="top", size=8)
    ax.set(
        xlim=(-cell / 2, centres.real.max() + cell / 2),
        ylim=(centres.imag.min() - 0.7 * cell, cell / 2),
    )
    return ax


def _draw(lines: NDArray[np.complex128], ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    from matplotlib.collections import LineCollection

    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    points = list(np.stack([lines.real, lines.imag], -1))
    ax.add_collection(LineCollection(points, color="black", linewidth=0.9, capstyle="round"))
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax
