"""MicroAnts, a colony that evolves with no fitness function: the survey's study case 2."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.kernels.threads import thread_map
from evostats.log.lineage import NO_PARENT
from evostats.log.padding import pad
from evostats.log.sense import with_sense
from evostats.parameters import require_count, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import CROSSOVER, FOUNDED, MUTATION, lineage
from evostats.simulators.streams import generators

BITS, NEWBORN_LEVEL = 10, 50
# Each gene of the survey's Table II, and the bits that it takes up.
_GENES = {
    "sight": slice(0, 4),
    "movement": slice(4, 6),
    "avoids_poison": slice(6, 7),
    "threshold": slice(7, 8),
    "sharing": slice(8, 10),
}
_ANT = np.dtype(
    [(name, np.int64) for name in ("id", "x", "y", "food_level", *_GENES)]
    + [("parents", np.int32, 2), ("genome", np.uint8, BITS), ("operator", np.uint8)],
    align=True,
)


@simulator
def microants(
    *,
    population: int = 30,
    food: int = 30,
    food_growth: int = 0,
    max_food: int = 150,
    poison: int = 50,
    crossover: float = 0.75,
    mutation: float = 0.05,
    width: int = 30,
    poison_cost: int = 50,
    founder_level: int = 500,
    founders: str | Sequence[str] | ArrayLike | None = None,
    target: str | ArrayLike = "1111111010",
    steps: int = 1000,
    generations: int = 5,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Let ants forage, share, mate and die on a grid, and sample the colony at intervals.

    An ant's ten bits give its sight (4), its movement (2), whether it avoids poison (1), the food
    level at which it mates (1) and with whom it shares food (2).

    Parameters
    ----------
    population : int
        Ants at the start. Births and deaths change it, and the colony may die out.
    food : int
        Squares with food at the start. Eaten food grows again on a random empty square.
    food_growth : int
        Squares of food added after each sample.
    max_food : int
        The most squares that food can take up.
    poison : int
        Squares with poison.
    crossover : float
        Probability that the parents' chromosomes are crossed at one point.
    mutation : float
        Probability that each bit of a newborn flips.
    width : int
        Side of the square world, whose edges wrap around.
    poison_cost : int
        Food lost for each step that ends on poison.
    founder_level : int
        Food level of the first ants.
    founders : str or sequence, optional
        Chromosomes that the first ants take in turn, such as "1111111010". Random by default.
    target : str or sequence
        The chromosome that ``distance`` is measured from. It does not affect the ants.
    steps : int
        Time steps between samples. Every ant acts once per step.
    generations : int
        Samples after the one at the start.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``genome``, ``distance``, ``food_level`` and lineage of every living ant, and ``births`` and
        ``deaths`` so far. ``generation`` counts samples, so a parent that lived and died between
        two of them is unknown.

    Examples
    --------
    >>> from evostats.simulators import microants
    >>> ants = microants(seed=1).distance.count("individual")
    >>> ants.sizes["generation"], ants.sel(generation=0).item()
    (6, 30)
    """
    from evostats.simulators.systems.microants import world

    require_count("population", population)
    require_count("width", width, 2, 4096)
    require_count("poison", poison, 0, width**2)
    require_count("max_food", max_food, 0)
    require_count("food", food, 0, max_food)
    require_count("food_growth", food_growth, 0)
    require_count("poison_cost", poison_cost, 0, 10**9)
    require_count("founder_level", founder_level, 1, 10**9)
    require_count("steps", steps)
    require_probability("crossover", crossover)
    require_probability("mutation", mutation)
    most_food = min(max_food, food + food_growth * generations)
    if most_food + poison > width**2:
        raise ValueError(
            f"{most_food} squares of food and {poison} of poison do not fit in a world of "
            f"width={width}. Widen it, or lower food or poison."
        )
    goal, *extra = _chromosomes("target", target)
    if extra:
        raise ValueError(f"target={target!r} must be a single chromosome.")
    founder_genomes = None if founders is None else _chromosomes("founders", founders)
    reserve(_ANT, run=runs, generation=generations + 1, individual=population)

    def colony(rng: np.random.Generator) -> tuple[list[NDArray[Any]], list[int]]:
        grid = np.full((width, width), world.EMPTY)
        grid.flat[rng.choice(grid.size, poison, replace=False)] = world.POISON
        shape = (population, BITS)
        genomes = (
            operators.random_bits(rng, shape)
            if founder_genomes is None
            else np.resize(founder_genomes, shape)
        )
        ants = hatch(rng, genomes, width, founder_level, 0)
        samples, born = [ants.copy()], [0]
        for sample in range(generations):
            supply = grow_food(rng, grid, min(max_food, food + food_growth * sample))
            steps_left, births = int(steps), born[-1]
            while steps_left and len(ants):
                elapsed, couples = world.advance(
                    rng, ants, grid, supply, steps_left, int(poison_cost)
                )
                mothers, fathers = ants["genome"][couples.T]
                children, _, crossed = operators.cross(rng, mothers, fathers, crossover)
                children, mutated = operators.mutate(rng, children, mutation)
                young = hatch(rng, children, width, NEWBORN_LEVEL, population + births)
                young["parents"] = ants["id"][couples]
                young["parents"][~crossed, 1] = NO_PARENT
                young["operator"] = CROSSOVER * crossed + MUTATION * mutated
                ants = np.concatenate([ants[ants["food_level"] > 0], young], dtype=_ANT)
                steps_left, births = steps_left - elapsed, births + len(young)
            samples.append(ants.copy())
            born.append(births)
        return samples, born

    samples, born = zip(*thread_map(colony, generators(seed, runs)), strict=True)
    ants, alive = pad(samples, 3)
    births = np.array(born)
    log = build_log(
        None,
        ants["genome"].copy(),
        sense=None,
        kind="binary",
        distance=np.where(alive, (ants["genome"] != goal).sum(-1), np.nan),
        food_level=np.where(alive, ants["food_level"], np.nan),
        alive=alive,
        births=births,
        deaths=population + births - alive.sum(-1),
        target_genome=("gene", goal),
        **lineage(ants["id"], ants["parents"], ants["operator"], alive),
    )
    return with_sense(log, {"distance": "min", "food_level": "max"})


def hatch(
    rng: np.random.Generator, genomes: NDArray[np.uint8], width: int, food_level: int, first_id: int
) -> NDArray[Any]:
    """Make an ant of each chromosome, on a random square."""
    ants = np.zeros(len(genomes), _ANT)
    ants["id"] = first_id + np.arange(len(ants))
    ants["parents"], ants["operator"] = NO_PARENT, FOUNDED
    ants["food_level"], ants["genome"] = food_level, genomes
    ants["x"], ants["y"] = operators.integers(rng, width, (2, len(ants)))
    for gene, bits in _GENES.items():
        ants[gene] = operators.decode(genomes[:, bits])
    ants["threshold"] = 500 + 500 * ants["threshold"]
    return ants


def grow_food(rng: np.random.Generator, grid: NDArray[np.int64], amount: int) -> NDArray[np.int64]:
    """Add food on empty squares until there is this much, and list where all of it lies."""
    from evostats.simulators.systems.microants.world import EMPTY

    missing = amount - np.count_nonzero(grid >= 0)
    grid.flat[rng.choice(np.flatnonzero(grid == EMPTY), missing, replace=False)] = 0
    grid[grid >= 0] = np.arange(amount)
    return np.ascontiguousarray(np.argwhere(grid >= 0))


def _chromosomes(name: str, value: Any) -> NDArray[np.uint8]:
    given = np.atleast_1d(np.array(value, object))
    texts = [list(item) if isinstance(item, str) else item for item in given]
    bits = np.atleast_2d(np.array(texts, object))
    if bits.shape[1:] != (BITS,) or any(bit not in (0, 1, "0", "1") for bit in bits.flat):
        raise ValueError(f'{name}={value!r} must be ten bits per ant, such as "1111111010".')
    return bits.astype(np.uint8)
