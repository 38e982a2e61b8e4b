"""Dawkins's biomorphs, bred towards a target: the survey's study case 3."""

from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.log.lineage import NO_PARENT
from evostats.log.padding import pad
from evostats.parameters import require_count
from evostats.simulators import operators
from evostats.simulators.logs import build_log, simulator
from evostats.simulators.pedigree import FOUNDED, MUTATION, lineage
from evostats.simulators.streams import Uniform, generators

# The survey's Table III: offspring, iterations, three genes for branch length, two angles, trunk.
LOWEST = np.array([1, 1, 0, 0, 0, 0, 0, 0])
HIGHEST = np.array([100, 12, 100, 100, 100, 360, 360, 100])


@simulator
def biomorphs(
    *,
    start: ArrayLike = (6, 4, 4, 4, 6, 125, 86, 5),
    target: ArrayLike = (3, 1, 7, 1, 3, 128, 89, 8),
    selection: Literal["plus", "comma"] = "plus",
    step: int = 1,
    generations: int = 200,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Breed biomorphs asexually, always from the one that is nearest to the target.

    The progenitor's first gene is the size of its brood, and each child differs from it in exactly
    one gene. A run ends when a child is the target.

    Parameters
    ----------
    start : sequence of 8 int
        The first progenitor.
    target : sequence of 8 int
        The biomorph that selection aims at.
    selection : {"plus", "comma"}
        With "plus" a progenitor that is nearer than all its children breeds again. With "comma"
        its nearest child always replaces it.
    step : int
        The most by which a mutation moves a gene.
    generations : int
        The most broods of a run. Generation 0 is the first progenitor alone.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``genome`` and ``fitness``, the Euclidean distance to the target, of every child, its
        lineage, and ``chosen``, the individual that became the progenitor (NaN where none did).

    Examples
    --------
    >>> from evostats.simulators import biomorphs
    >>> biomorphs(seed=1).fitness.min().item()
    0.0
    """
    founder, goal = chromosome("start", start), chromosome("target", target)
    require_count("step", step, 1, 360)

    def squared_distance(genomes: NDArray[np.int64]) -> Any:
        return ((genomes - goal) ** 2).sum(-1)

    def descend(rng: np.random.Generator) -> tuple[list[NDArray[np.int64]], list[int]]:
        parent, gap = founder, squared_distance(founder)
        broods, chosen = [founder[None]], [0]
        while gap > 0 and len(broods) <= generations:
            brood = offspring(rng, parent, step)
            gaps = squared_distance(brood)
            nearest = int(operators.truncation(rng, -gaps, 1)[0])
            replaces = selection == "comma" or gaps[nearest] <= gap
            if replaces:
                parent, gap = brood[nearest], gaps[nearest]
            broods.append(brood)
            chosen.append(nearest if replaces else -1)
        return broods, chosen

    broods, picks = zip(*map(descend, generators(seed, runs)), strict=True)
    genomes, alive = pad(broods, 3)
    chosen, running = pad(picks, 2)
    return build_log(
        np.where(alive, np.sqrt(squared_distance(genomes)), np.nan),
        genomes,
        sense="min",
        kind="integer",
        evaluations=np.where(running, alive.sum(-1).cumsum(-1), np.nan),
        alive=alive,
        chosen=np.where(running & (chosen >= 0), chosen, np.nan),
        target_genome=("gene", goal),
        optimum=0.0,
        **_lineage(alive, chosen),
    )


def _lineage(alive: NDArray[np.bool_], chosen: NDArray[np.int64]) -> dict[str, Any]:
    """Number the children in turn. Each brood's parent is the latest that was chosen."""
    ids = alive.reshape(len(alive), -1).cumsum(-1).reshape(alive.shape) - 1
    progenitors = np.maximum.accumulate(np.where(chosen >= 0, ids[..., 0] + chosen, 0), axis=1)
    parents = np.insert(progenitors[:, :-1], 0, NO_PARENT, axis=1)[..., None]
    return lineage(ids, parents[..., None], np.where(parents >= 0, MUTATION, FOUNDED), alive)


def offspring(rng: Uniform, parent: NDArray[np.int64], step: int) -> NDArray[np.int64]:
    """Return the brood. Draws each child's gene, then its new value from those within ``step``."""
    count = int(parent[0])
    gene = operators.integers(rng, len(parent), (count,))
    old = parent[gene]
    low, high = np.maximum(old - step, LOWEST[gene]), np.minimum(old + step, HIGHEST[gene])
    new = low + operators.integers(rng, high - low, (count,))
    brood = np.tile(parent, (count, 1))
    brood[np.arange(count), gene] = new + (new >= old)
    return brood


def chromosome(name: str, value: Any) -> NDArray[np.int64]:
    """Return eight genes, or refuse by name what is no biomorph."""
    genes = np.asarray(value)
    if genes.shape != (8,) or genes.dtype.kind not in "iuf" or (genes != genes.round()).any():
        raise ValueError(f"{name}={genes.tolist()!r} must be eight whole numbers.")
    outside = (genes < LOWEST) | (genes > HIGHEST)
    if outside.any():
        k = outside.argmax()
        raise ValueError(
            f"Gene {k + 1} of {name} is {genes[k]}, but must be from {LOWEST[k]} to {HIGHEST[k]}."
        )
    return genes.astype(np.int64)
