"""Genetic drift without selection: the model of De Jong (1975), section 3.3."""

import numpy as np
import xarray as xr

from evostats.parameters import require_count, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import Generations
from evostats.simulators.streams import Streams


@simulator
def neutral_drift(
    *,
    population: int = 50,
    genes: int = 30,
    mutation: float = 0.0,
    generations: int = 200,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Draw each generation from the last, uniformly and with replacement.

    Whole individuals are drawn, so the genes of a run share one family tree. Each follows the
    chain of `evostats.theory.dominance_time`, but only runs are independent of each other.

    Parameters
    ----------
    population : int
        Individuals per generation.
    genes : int
        Bits per individual.
    mutation : float
        Probability that each bit of a copy flips.
    generations : int
        Generations drawn after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``genome`` and lineage of every individual. Nothing is evaluated, so there is no fitness.

    Examples
    --------
    >>> from evostats.simulators import neutral_drift
    >>> last = neutral_drift(population=10, seed=1).genome.sel(run=0, generation=200)
    >>> bool((last == last[0]).all())
    True
    """
    require_count("population", population)
    require_count("genes", genes)
    require_probability("mutation", mutation)

    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    genomes = reserve(np.uint8, **sizes, gene=genes)
    rng, pedigree = Streams(seed, runs), Generations(1, **sizes)
    genomes[:, 0] = current = operators.random_bits(rng, (runs, population, genes))
    for generation in range(1, generations + 1):
        picks = operators.integers(rng, population, (runs, population))
        current, mutated = operators.gather(current, picks), np.zeros((), bool)
        if mutation:
            current, mutated = operators.mutate(rng, current, mutation)
        pedigree.note(generation, picks, mutated=mutated)
        genomes[:, generation] = current
    return build_log(None, genomes, sense=None, kind="binary", **pedigree.variables())
