"""Particle swarm optimisation (Kennedy and Eberhart), one of Fister et al.'s two metaphors."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from evostats.parameters import require_count, require_number, require_positive
from evostats.simulators.logs import reserve, simulator
from evostats.simulators.operators import gather
from evostats.simulators.problems import Objective, ProblemName, resolve_problem
from evostats.simulators.streams import Streams


@simulator
def pso(
    *,
    problem: ProblemName | Objective = "griewank",
    dimensions: int = 10,
    bounds: ArrayLike | None = None,
    vectorized: bool = False,
    population: int = 50,
    inertia: float = 0.7298,
    cognitive: float = 1.49618,
    social: float = 1.49618,
    max_velocity: float = 1.0,
    generations: int = 200,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Run a swarm in which every particle is drawn to its own best point and to the swarm's.

    The default weights are Clerc and Kennedy's constriction. The original swarm is
    ``inertia=1, cognitive=2, social=2``. Particles start at rest, and stop at a wall.

    Parameters
    ----------
    problem : str or callable
        "griewank", "schwefel", "michalewicz", "quartic", "zakharov", "sphere", or a function of
        one point to minimise.
    dimensions : int
        Genes per point.
    bounds : array_like, optional
        One (lower, upper) pair, or a pair per gene. A named problem has its own.
    vectorized : bool
        Whether the function takes a (points, dimensions) array and returns a value per row.
    population : int
        Particles.
    inertia : float
        Share of its velocity that a particle keeps.
    cognitive, social : float
        Greatest pull towards the particle's best point, and towards the swarm's.
    max_velocity : float
        Longest step along a gene, as a share of the domain's width.
    generations : int
        Moves after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``genome`` and ``fitness`` of the particles' current positions.
        A named problem in its own box also has ``optimum`` and ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import pso
    >>> log = pso(problem=lambda x: abs(x - 1).sum(), bounds=(-5, 5), dimensions=2, seed=1)
    >>> bool(log.fitness.min() < 1e-6)
    True
    """
    task = resolve_problem(problem, dimensions, bounds, vectorized)
    require_count("population", population)
    require_number("inertia", inertia)
    require_number("cognitive", cognitive, 0)
    require_number("social", social, 0)
    require_positive("max_velocity", max_velocity)

    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    points, values = reserve(float, **sizes, gene=dimensions), reserve(float, **sizes)
    rng = Streams(seed, runs)
    points[:, 0] = position = task.sample(rng, runs, population)
    values[:, 0] = task.evaluate(position)
    best_points, best_values = position.copy(), values[:, 0].copy()
    velocity, limit = np.zeros_like(position), max_velocity * task.width
    for generation in range(1, generations + 1):
        leader = gather(best_points, best_values.argmin(-1, keepdims=True))
        chance = rng.random((runs, 2, population, dimensions))
        velocity *= inertia
        velocity += cognitive * chance[:, 0] * (best_points - position)
        velocity += social * chance[:, 1] * (leader - position)
        velocity = np.minimum(np.maximum(velocity, -limit), limit)
        unbounded = position + velocity
        points[:, generation] = position = task.clip(unbounded)
        velocity[position != unbounded] = 0
        values[:, generation] = value = task.evaluate(position)
        better = value < best_values
        best_points[better], best_values[better] = position[better], value[better]
    return task.log(values, points, population * np.arange(1, generations + 2))
