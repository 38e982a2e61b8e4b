"""The self-adaptive evolution strategy of Schwefel's experiment on forgetting, as in SPOT."""

import math
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from evostats.parameters import require_count, require_number, require_positive
from evostats.simulators.logs import reserve, simulator
from evostats.simulators.operators import gather, integers
from evostats.simulators.problems import Objective, ProblemName, Reals, resolve_problem
from evostats.simulators.streams import Streams

Recombination = Literal["intermediate", "discrete", "none"]


@simulator
def es(
    *,
    parents: int = 1,
    offspring: int = 10,
    selection: Literal["comma", "plus"] = "comma",
    tau: float | None = None,
    recombination: Recombination = "intermediate",
    step_size: float = 0.1,
    problem: ProblemName | Objective = "sphere",
    dimensions: int = 30,
    bounds: ArrayLike | None = None,
    vectorized: bool = False,
    generations: int = 1000,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Run an evolution strategy in which each individual carries its own step size.

    A child multiplies the step size that it inherits by ``exp(tau * N(0, 1))``, then adds normal
    noise of that size to every gene.

    Parameters
    ----------
    parents, offspring : int
        Mu and lambda.
    selection : {"comma", "plus"}
        Whether parents are forgotten, or compete with their offspring.
    tau : float, optional
        Learning rate of the step size, by default 1 / sqrt(2 * dimensions). 0 keeps it fixed.
    recombination : {"intermediate", "discrete", "none"}
        A child starts from the parents' centroid, from a random parent for each gene, or from one
        random parent. The first two give it the parents' mean step size.
    step_size : float
        Standard deviation of the first mutations, as a share of the domain's width. It never
        grows beyond 1.
    problem : str or callable
        "griewank", "schwefel", "michalewicz", "quartic", "zakharov", "sphere", or a function of
        one point to minimise.
    dimensions : int
        Genes per point.
    bounds : array_like, optional
        One (lower, upper) pair, or a pair per gene. A named problem has its own.
    vectorized : bool
        Whether the function takes a (points, dimensions) array and returns a value per row.
    generations : int
        Generations bred after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``fitness``, ``genome`` and ``step_size`` of the survivors, best first.
        A named problem in its own box also has ``optimum`` and ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import es
    >>> log = es(parents=3, offspring=12, generations=500, seed=1)
    >>> bool(log.fitness.min() < 1e-9), int(log.evaluations.max())
    (True, 6003)
    """
    task = resolve_problem(problem, dimensions, bounds, vectorized)
    require_count("parents", parents)
    require_count("offspring", offspring)
    if selection == "comma" and offspring <= parents:
        raise ValueError(
            f"Comma selection needs more offspring than parents, but offspring={offspring} and "
            f'parents={parents}. Raise offspring, or use selection="plus".'
        )
    tau = 1 / math.sqrt(2 * dimensions) if tau is None else tau
    require_number("tau", tau, 0, 50)  # beyond that, the factor overflows
    require_positive("step_size", step_size)
    require_number("step_size", step_size, 0, 1)

    sizes = {"run": runs, "generation": generations + 1, "individual": parents}
    points = reserve(float, **sizes, gene=dimensions)
    values, steps = reserve(float, **sizes), reserve(float, **sizes)
    rng, width = Streams(seed, runs), task.width
    point = task.sample(rng, runs, parents)
    value, step = task.evaluate(point), np.full((runs, parents), float(step_size))
    run = np.arange(runs)[:, None]
    for generation in range(generations + 1):
        best = run, value.argsort(-1, kind="stable")[:, :parents]
        survivors = point[best], value[best], step[best]
        points[:, generation], values[:, generation], steps[:, generation] = survivors
        if generation == generations:
            break
        point, step = _recombine(rng, survivors[0], survivors[2], offspring, recombination)
        noise = rng.standard_normal((runs, offspring, 1 + dimensions))
        step = np.minimum(step * np.exp(tau * noise[..., 0]), 1)
        point = task.clip(point + step[..., None] * width * noise[..., 1:])
        value = task.evaluate(point)
        if selection == "plus":  # children first, so that they win ties and cross plateaus
            pools = zip((point, value, step), survivors, strict=True)
            point, value, step = (np.concatenate(pool, axis=1) for pool in pools)

    evaluations = parents + offspring * np.arange(generations + 1)
    return task.log(values, points, evaluations, step_size=steps).assign_attrs(tau=float(tau))


def _recombine(
    rng: Streams, points: Reals, steps: Reals, offspring: int, recombination: Recombination
) -> tuple[Reals, Reals]:
    """Return the points and step sizes that the offspring start from."""
    runs, parents, genes = points.shape
    if parents == 1:
        return points, steps
    if recombination == "none":
        picks = integers(rng, parents, (runs, offspring))
        return gather(points, picks), np.take_along_axis(steps, picks, 1)
    step = steps.mean(1, keepdims=True)
    if recombination == "intermediate":
        return points.mean(1, keepdims=True), step
    return np.take_along_axis(points, integers(rng, parents, (runs, offspring, genes)), 1), step
