"""The self-adaptive evolution strategy of Schwefel's experiment on forgetting, as in SPOT."""

import math
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.log.lineage import NO_PARENT
from evostats.log.names import require_choice
from evostats.parameters import require_count, require_number, require_positive
from evostats.simulators import pedigree
from evostats.simulators.logs import require_room, reserve, simulator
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
    lineage: bool = True,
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
    lineage : bool
        Whether to log ids and parents. With recombination each survivor lists all mu parents,
        which takes much memory where they are hundreds.
    generations : int
        Generations bred after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        ``fitness``, ``genome``, ``step_size`` and lineage of the survivors, best first.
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
    require_choice("lineage", lineage, (False, True))

    sizes = {"run": runs, "generation": generations + 1, "individual": parents}
    points = reserve(float, **sizes, gene=dimensions)
    values, steps = reserve(float, **sizes), reserve(float, **sizes)
    rng, width = Streams(seed, runs), task.width
    point = task.sample(rng, runs, parents)
    value, step = task.evaluate(point), np.full((runs, parents), float(step_size))
    run = np.arange(runs)[:, None]
    # Each survivor's place among the candidates, and the place of its parent if it has only one.
    places, mothers = reserve(np.int32, **sizes), reserve(np.int32, **sizes)
    picks = None
    for generation in range(generations + 1):
        best = run, value.argsort(-1, kind="stable")[:, :parents]
        survivors = point[best], value[best], step[best]
        points[:, generation], values[:, generation], steps[:, generation] = survivors
        places[:, generation] = best[1]
        if picks is not None:
            mothers[:, generation] = picks[run, np.minimum(best[1], offspring - 1)]
        if generation == generations:
            break
        point, step, picks = _recombine(rng, survivors[0], survivors[2], offspring, recombination)
        noise = rng.standard_normal((runs, offspring, 1 + dimensions))
        step = np.minimum(step * np.exp(tau * noise[..., 0]), 1)
        point = task.clip(point + step[..., None] * width * noise[..., 1:])
        value = task.evaluate(point)
        if selection == "plus":  # children first, so that they win ties and cross plateaus
            pools = zip((point, value, step), survivors, strict=True)
            point, value, step = (np.concatenate(pool, axis=1) for pool in pools)

    evaluations = parents + offspring * np.arange(generations + 1)
    recombined = parents > 1 and recombination != "none"
    others = _lineage(places, None if recombined else mothers, offspring) if lineage else {}
    log = task.log(values, points, evaluations, step_size=steps, **others)
    return log.assign_attrs(tau=float(tau))


def _lineage(places: NDArray[Any], mothers: NDArray[Any] | None, offspring: int) -> dict[str, Any]:
    """Trace each survivor to its birth. Without `mothers`, all survivors before it are its parents.

    A place beyond the offspring is that of a survivor of the generation before.
    """
    runs, generations, size = places.shape
    cells = np.arange(places.size).reshape(places.shape)
    has_survived = (places >= offspring) & (np.arange(generations)[:, None] > 0)
    births: NDArray[Any] = np.where(
        has_survived, cells[..., :1] - size + places - offspring, cells
    ).ravel()
    while has_survived.flat[births].any():  # each round doubles the generations that are spanned
        births = births[births]
    births = births.reshape(places.shape)
    ids, is_founder = births % (generations * size), births // size % generations == 0
    populations, before = ids.reshape(-1, size).astype(np.int32), births // size - 1
    if mothers is None:
        require_room(4, run=runs, generation=generations, individual=size, parent=size)
        parents, code = populations[before], pedigree.CROSSOVER + pedigree.MUTATION
    else:
        parents, code = populations[before, mothers.flat[births]][..., None], pedigree.MUTATION
    parents[is_founder] = NO_PARENT
    codes = np.where(is_founder, pedigree.FOUNDED, code)
    return pedigree.lineage(ids.astype(np.int32), parents, codes)


def _recombine(
    rng: Streams, points: Reals, steps: Reals, offspring: int, recombination: Recombination
) -> tuple[Reals, Reals, NDArray[np.intp] | None]:
    """Return the points and step sizes that the offspring start from, and any picked parents."""
    runs, parents, genes = points.shape
    if parents == 1:
        return points, steps, None
    if recombination == "none":
        picks = integers(rng, parents, (runs, offspring))
        return gather(points, picks), np.take_along_axis(steps, picks, 1), picks
    step = steps.mean(1, keepdims=True)
    if recombination == "intermediate":
        return points.mean(1, keepdims=True), step, None
    donors = integers(rng, parents, (runs, offspring, genes))
    return np.take_along_axis(points, donors, 1), step, None
