"""Plan R1 on the test function F1: De Jong (1975), section 3.2."""

from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.parameters import require_count, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import Generations
from evostats.simulators.problems import Reals, sphere
from evostats.simulators.streams import Streams

_VARIABLES, _BITS = 3, 10


@simulator
def reproductive_plan(
    *,
    population: int = 50,
    crossover: float = 1.0,
    mutation: float = 0.001,
    baseline: Literal["domain", "population"] = "domain",
    generations: int = 500,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Minimise the sum of three squares with a generational genetic algorithm on 30 bits.

    Ten bits k stand for (k - 512) / 100. Each child has two parents, picked by roulette. A child
    identical to either of them is no new trial, and costs no evaluation.

    Parameters
    ----------
    population : int
        Individuals per generation.
    crossover : float
        Probability that a child is a one-point cross of its parents, not a copy of the first.
    mutation : float
        Probability that each bit of a child flips.
    baseline : {"domain", "population"}
        An individual's share of the wheel is how far it lies below the worst value of the
        whole domain, or of its generation. The second selects much harder.
    generations : int
        Generations bred after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``fitness``, ``genome`` and lineage of every individual, and ``trial``: whether it was
        evaluated. Also ``optimum`` and ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import reproductive_plan
    >>> log = reproductive_plan(generations=100, seed=1)
    >>> int(log.evaluations.max()) == int(log.trial.sum()) < log.fitness.size
    True
    """
    require_count("population", population, 2)
    require_probability("crossover", crossover)
    require_probability("mutation", mutation)

    genes = _VARIABLES * _BITS
    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    genomes, values = reserve(np.uint8, **sizes, gene=genes), reserve(float, **sizes)
    trial, pedigree = reserve(bool, **sizes), Generations(2, **sizes)
    rng, ceiling = Streams(seed, runs), _f1(np.zeros(genes, np.uint8))
    genomes[:, 0] = current = operators.random_bits(rng, (runs, population, genes))
    values[:, 0], trial[:, 0] = _f1(current), True
    for generation in range(1, generations + 1):
        value = values[:, generation - 1]
        payoff = (ceiling if baseline == "domain" else value.max(-1, keepdims=True)) - value
        picks = operators.roulette(rng, payoff, 2 * population)
        pairs = operators.gather(current, picks)
        mothers, fathers = pairs[:, :population], pairs[:, population:]
        current, _, crossed = operators.cross(rng, mothers, fathers, crossover)
        current, mutated = operators.mutate(rng, current, mutation)
        pedigree.note(generation, picks[:, :population], picks[:, population:], crossed, mutated)
        genomes[:, generation], values[:, generation] = current, _f1(current)
        trial[:, generation] = (current != mothers).any(-1) & (current != fathers).any(-1)

    origin = np.tile(np.eye(1, _BITS, dtype=np.uint8)[0], _VARIABLES)  # 512, three times
    evaluations = trial.sum(-1).cumsum(-1)
    return build_log(
        values,
        genomes,
        sense="min",
        kind="binary",
        evaluations=evaluations,
        trial=trial,
        optimum=0.0,
        target_genome=("gene", origin),
        **pedigree.variables(),
    )


def _f1(genomes: NDArray[np.uint8]) -> Reals:
    steps = operators.decode(genomes.reshape(*genomes.shape[:-1], _VARIABLES, _BITS)) - 512
    values: Reals = sphere(steps) / 10_000
    return values
