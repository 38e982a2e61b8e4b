"""Yang's firefly algorithm, one of Fister et al.'s two metaphors."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from evostats.kernels.threads import thread_map
from evostats.parameters import require_count, require_number
from evostats.simulators.logs import reserve, simulator
from evostats.simulators.problems import Objective, ProblemName, resolve_problem
from evostats.simulators.streams import generators


@simulator
def firefly(
    *,
    problem: ProblemName | Objective = "griewank",
    dimensions: int = 10,
    bounds: ArrayLike | None = None,
    vectorized: bool = False,
    population: int = 50,
    alpha: float = 0.5,
    cooling: float = 0.955,
    beta: float = 1.0,
    beta_min: float = 0.2,
    gamma: float = 1.0,
    generations: int = 200,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Run a swarm in which every firefly moves towards each brighter one in turn.

    At distance r, a move covers the share ``beta_min + (beta - beta_min) * exp(-gamma * r**2)``
    of the way and adds uniform noise. The swarm is evaluated once per generation, as in Yang's
    own program, so a generation costs what one of `pso` does.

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
        Fireflies.
    alpha : float
        Width of the noise at the start, as a share of the domain's width.
    cooling : float
        Factor by which alpha shrinks before each generation's moves.
    beta, beta_min : float
        Attraction at no distance, and from afar.
    gamma : float
        Absorption of light.
    generations : int
        Rounds of moves after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``genome`` and ``fitness`` of every firefly.
        A named problem in its own box also has ``optimum`` and ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import firefly
    >>> dict(firefly(problem="zakharov", runs=3, seed=1).genome.sizes)
    {'run': 3, 'generation': 201, 'individual': 50, 'gene': 10}
    """
    from evostats.simulators.systems.firefly.attraction import attract

    task = resolve_problem(problem, dimensions, bounds, vectorized)
    require_count("population", population, 2)
    require_number("alpha", alpha, 0)
    require_number("cooling", cooling, 0, 1)
    require_number("beta", beta, 0, 2)  # beyond 2, a move ends farther off than it began
    require_number("beta_min", beta_min, 0, beta)
    require_number("gamma", gamma, 0)

    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    points, values = reserve(float, **sizes, gene=dimensions), reserve(float, **sizes)
    streams = generators(seed, runs)
    attraction = float(beta), float(beta_min), float(gamma)

    def move(run: int) -> None:
        swarm, brightness = points[run, generation - 1], values[run, generation - 1]
        noise = alpha * cooling**generation * task.width
        attract(streams[run], swarm, brightness, noise, *attraction, points[run, generation])

    points[:, 0] = np.concatenate([task.sample(rng, 1, population) for rng in streams])
    for generation in range(generations + 1):
        if generation:
            thread_map(move, range(runs))
        points[:, generation] = position = task.clip(points[:, generation])
        values[:, generation] = task.evaluate(position)
    return task.log(values, points, population * np.arange(1, generations + 2))
