"""Goldberg's simple genetic algorithm: study cases 1 and 4 of Lahoz-Beltra and Perales-Gravan."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.parameters import require_count, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import Generations
from evostats.simulators.streams import Streams

Fitness = Callable[[NDArray[np.int64]], ArrayLike]


@simulator
def sga(
    *,
    population: int = 20,
    bits: int = 12,
    crossover: float = 0.75,
    mutation: float = 0.05,
    fitness: Fitness | None = None,
    selection: Literal["roulette", "tournament"] = "roulette",
    tournament_size: int = 2,
    generations: int = 20,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Run the simple genetic algorithm, which replaces the whole population each generation.

    Parameters
    ----------
    population : int
        Chromosomes per generation.
    bits : int
        Length of a chromosome.
    crossover : float
        Probability that a pair of parents is crossed at one point.
    mutation : float
        Probability that each bit of a child flips.
    fitness : callable, optional
        Takes an (individuals, bits) array of 0 and 1, and returns one value to maximise per row.
        By default (x / 1000) ** 2, where x is the chromosome read as a binary number.
    selection : {"roulette", "tournament"}
        How parents are picked. Roulette needs fitness of at least 0.
    tournament_size : int
        Entrants per tournament.
    generations : int
        Generations bred after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``fitness``, ``genome`` and lineage of every individual. With the default fitness, also
        ``optimum`` and ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import sga
    >>> dict(sga(runs=30, seed=1).genome.sizes)
    {'run': 30, 'generation': 21, 'individual': 20, 'gene': 12}
    >>> one_max = sga(fitness=lambda bits: bits.sum(axis=1), bits=40, seed=1)
    """
    require_count("population", population, 2)
    require_count("bits", bits, 1, np.inf if fitness else 500)  # beyond that, x ** 2 overflows
    require_probability("crossover", crossover)
    require_probability("mutation", mutation)
    require_count("tournament_size", tournament_size)
    if fitness is not None and not callable(fitness):
        raise ValueError(f"fitness={fitness!r} must be a function of an array of bits.")

    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    genomes, scores = reserve(np.uint8, **sizes, gene=bits), reserve(float, **sizes)
    pedigree, mates = Generations(2, **sizes), np.arange(population) ^ 1
    rng = Streams(seed, runs)
    parent_count = population + population % 2
    current: NDArray[Any] = operators.random_bits(rng, (runs, population, bits))
    for generation in range(generations + 1):
        genomes[:, generation] = current
        score = _evaluate(fitness, current) if fitness else _default_fitness(current)
        scores[:, generation] = score
        if generation == generations:
            break
        if selection == "roulette":
            picks = operators.roulette(rng, score, parent_count)
        else:
            picks = operators.tournament(rng, score, parent_count, tournament_size)
        parents = operators.gather(current, picks)
        bred = operators.breed(rng, parents, crossover, mutation)
        current, crossed, mutated = (each[:, :population] for each in bred)
        pedigree.note(generation + 1, picks[:, :population], picks[:, mates], crossed, mutated)
    del rng  # the names of the operators can take the memory of the numbers drawn ahead

    ones = np.ones(bits, np.uint8)
    solution = (
        {}
        if fitness
        else {"optimum": float(_default_fitness(ones)), "target_genome": ("gene", ones)}
    )
    evaluations = population * np.arange(1, generations + 2)
    others: dict[str, Any] = solution | pedigree.variables()
    return build_log(scores, genomes, sense="max", kind="binary", evaluations=evaluations, **others)


def _default_fitness(genomes: NDArray[np.uint8]) -> NDArray[np.float64]:
    return (operators.decode(genomes) / 1000) ** 2


def _evaluate(fitness: Fitness, genomes: NDArray[np.uint8]) -> NDArray[np.float64]:
    # Wide and signed, since arithmetic on uint8 wraps around in silence.
    rows = genomes.reshape(-1, genomes.shape[-1]).astype(np.int64)
    values = np.asarray(fitness(rows), float)
    if values.shape != (len(rows),):
        raise ValueError(
            f"fitness got bits of shape {rows.shape} and must return one value per row, but it "
            f"returned the shape {values.shape}. Reduce along axis=1, as in bits.sum(axis=1); "
            "evostats.simulators.operators.decode(bits) gives each row's number."
        )
    if np.isnan(values).any():
        raise ValueError(f"fitness returned NaN for the bits {rows[np.isnan(values)][0].tolist()}.")
    return values.reshape(genomes.shape[:-1])
