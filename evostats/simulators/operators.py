"""Selection, crossover and mutation, shared by all simulators.

Each operator takes its generator first and asks it for uniform numbers only, so a scripted one
makes its result exact. Leading axes are independent populations. Higher fitness is better, and
selection returns positions along the last axis.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.simulators.streams import Uniform


def integers(rng: Uniform, below: Any, size: tuple[int, ...]) -> NDArray[np.intp]:
    """Draw whole numbers uniformly from 0 to ``below - 1``."""
    drawn: NDArray[np.intp] = (rng.random(size) * below).astype(np.intp)
    return drawn


def roulette(rng: Uniform, fitness: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Pick ``count`` times, in proportion to fitness; uniformly where all of it is zero.

    Examples
    --------
    >>> roulette(np.random.default_rng(0), np.array([0.0, 2.0, 0.0]), 3).tolist()
    [1, 1, 1]
    """
    *batch, size = fitness.shape
    top = fitness.max(-1, keepdims=True)
    if not (fitness.min() >= 0 and np.isfinite(top).all()):
        raise ValueError(
            f"Roulette selection needs finite fitness of at least 0, but it ranges from "
            f"{fitness.min()} to {fitness.max()}. Shift the fitness, or select by tournament."
        )
    shares = np.divide(fitness, top, out=np.ones(fitness.shape), where=top > 0)
    wheels = shares.reshape(-1, size).cumsum(-1)
    spins = rng.random((*batch, count)).reshape(len(wheels), count) * wheels[:, -1:]
    if len(wheels) == 1:
        return np.reshape(wheels[0, :-1].searchsorted(spins, side="right"), (*batch, count))
    # One bisection for all wheels at once, where np.searchsorted would need a call for each.
    first = size * np.arange(len(wheels))[:, None]
    picks, span = first.repeat(count, 1), size
    while span > 1:
        half = span // 2
        picks += half * (wheels.ravel()[half - 1 :].take(picks) <= spins)
        span -= half
    return np.reshape(picks - first, (*batch, count))


def tournament(rng: Uniform, fitness: NDArray[Any], count: int, size: int = 2) -> NDArray[np.intp]:
    """Pick ``count`` times the fittest of ``size`` entrants, drawn with replacement."""
    entrants = integers(rng, fitness.shape[-1], (*fitness.shape[:-1], count, size))
    winner = np.take_along_axis(fitness[..., None, :], entrants, -1).argmax(-1)
    return np.take_along_axis(entrants, winner[..., None], -1)[..., 0]


def truncation(rng: Uniform, fitness: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Pick the ``count`` fittest, best first. Ties fall at random, so no slot is favoured."""
    return np.lexsort((rng.random(fitness.shape), -fitness.astype(float)))[..., :count]


def gather(genomes: NDArray[Any], picks: NDArray[np.intp]) -> NDArray[Any]:
    """Return the picked rows of ``genomes``, which is laid out as (..., individual, gene)."""
    *batch, size, genes = genomes.shape
    first = size * np.arange(math.prod(batch)).reshape(*batch, 1)
    picked: NDArray[Any] = genomes.reshape(-1, genes).take(first + picks, 0)
    return picked


def one_point_crossover(
    rng: Uniform, mothers: NDArray[Any], fathers: NDArray[Any], probability: float = 1.0
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Swap the tails of each pair with this probability, at a cut between two genes.

    Draws whether each pair crosses, then where. Genes are bits or whole numbers, and the first
    child starts like its mother.
    """
    return cross(rng, mothers, fathers, probability)[:2]


def cross(
    rng: Uniform, mothers: NDArray[Any], fathers: NDArray[Any], probability: float
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
    """Do as `one_point_crossover`, and also tell which pairs were crossed."""
    *pairs, genes = mothers.shape
    crosses = rng.random(tuple(pairs)) < probability
    cut = np.where(crosses, 1 + integers(rng, genes - 1, tuple(pairs)), genes)
    swap = (mothers ^ fathers) * (np.arange(genes) >= cut[..., None])
    return mothers ^ swap, fathers ^ swap, crosses


def flip_bits(rng: Uniform, genomes: NDArray[Any], probability: float) -> NDArray[Any]:
    """Flip each bit on its own with this probability."""
    return mutate(rng, genomes, probability)[0]


def mutate(
    rng: Uniform, genomes: NDArray[Any], probability: float
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Do as `flip_bits`, and also tell which genomes changed."""
    flips = rng.random(genomes.shape) < probability
    # As bytes, a row without a flip is empty. This is several times faster than flips.any(-1).
    rows = np.ascontiguousarray(flips).view(f"S{genomes.shape[-1]}")[..., 0]
    return genomes ^ flips, np.strings.str_len(rows) > 0


def breed(
    rng: Uniform, parents: NDArray[Any], crossover: float, mutation: float
) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
    """Cross neighbours in an even number of parents, and flip bits: one child in each place.

    Also tells which children were crossed, and which mutated.
    """
    # Copied by take, since NumPy is slow on arrays whose short rows are not adjacent.
    mothers, fathers = (parents.take(np.arange(k, parents.shape[-2], 2), -2) for k in (0, 1))
    first, second, crossed = cross(rng, mothers, fathers, crossover)
    children = np.concatenate((first, second), -1).reshape(parents.shape)
    children, mutated = mutate(rng, children, mutation)
    return children, np.repeat(crossed, 2, -1), mutated


def random_bits(rng: Uniform, size: tuple[int, ...]) -> NDArray[np.uint8]:
    """Draw bits that are 0 or 1 with equal chance."""
    return (rng.random(size) < 0.5).astype(np.uint8)


def decode(bits: NDArray[Any]) -> NDArray[np.float64]:
    """Read the last axis as a binary number, most significant bit first; exact to 53 bits.

    Examples
    --------
    >>> decode(np.array([[1, 0, 1], [0, 1, 1]])).tolist()
    [5.0, 3.0]
    """
    # Not a matrix product, whose rounding past 53 bits would depend on the number of rows.
    value: NDArray[np.float64] = np.einsum(
        "...g,g->...", bits, 2.0 ** np.arange(bits.shape[-1])[::-1]
    )
    return value
