"""The ant-cycle system for the travelling salesman: the survey's study case 5, eqs. 8 to 10."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.parameters import (
    require_count,
    require_number,
    require_positive,
    require_probability,
)
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.streams import Streams, Uniform
from evostats.simulators.systems.aco.tours import (
    InstanceName,
    distance_matrix,
    normal_form,
    shortest_tour,
    tour_length,
)

_SOLVED_UP_TO = 12
# Stands in for a trail or a distance of zero, whose logarithm would be infinite.
_TINY = 1e-300


@simulator
def aco(
    *,
    cities: InstanceName | ArrayLike | None = None,
    distances: ArrayLike | None = None,
    ants: int | None = None,
    alpha: float = 1.0,
    beta: float = 2.0,
    rho: float = 0.5,
    tau: float = 0.1,
    generations: int = 100,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Search for the shortest closed tour with ants that follow and lay pheromone.

    An ant goes from i to an unvisited j in proportion to ``trail ** alpha / distance ** beta``.
    After each cycle the share ``rho`` of every trail evaporates, and every ant adds one over its
    tour's length to the edges that it took.

    Parameters
    ----------
    cities : {"scattered", "ring", "clusters"} or array, optional
        A built-in set of ten cities ("scattered" by default), or a row of coordinates per city.
    distances : array, optional
        A square matrix in place of cities, from row to column. It need not be symmetric.
    ants : int, optional
        Tours per cycle. By default as many as there are cities.
    alpha : float
        Weight of the pheromone.
    beta : float
        Weight of nearness.
    rho : float
        Share of the pheromone that evaporates in a cycle.
    tau : float
        Pheromone on every edge at the start.
    generations : int
        Cycles after cycle 0, which no ant's pheromone guides.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        Every ant's tour as ``genome`` and its length as ``fitness``. Up to 12 cities, also the
        exact ``optimum``, and a shortest tour as ``target_genome``.

    Examples
    --------
    >>> from evostats.simulators import aco
    >>> log = aco(cities=[(0, 0), (3, 4), (3, 0), (0, 4)], generations=5, seed=1)
    >>> log.fitness.min().item(), log.optimum.item()
    (14.0, 14.0)
    """
    resolved_defaults: dict[str, Any] = {}
    if cities is None and distances is None:
        cities = resolved_defaults["cities"] = "scattered"
    matrix = distance_matrix(cities, distances)
    count, symmetric = len(matrix), np.allclose(matrix, matrix.T, rtol=1e-12, atol=0)
    if ants is None:
        ants = resolved_defaults["ants"] = count
    require_count("ants", ants)
    require_number("alpha", alpha, 0)
    require_number("beta", beta, 0)
    require_probability("rho", rho)
    require_positive("tau", tau)

    sizes = {"run": runs, "generation": generations + 1, "individual": ants}
    genomes, lengths = reserve(np.int32, **sizes, gene=count), reserve(float, **sizes)
    trails = reserve(float, run=runs, origin=count, destination=count) + tau
    nearness = -beta * np.log(np.maximum(matrix, _TINY))
    rng = Streams(seed, runs)
    for cycle in range(generations + 1):
        tours = walk(rng, alpha * np.log(np.maximum(trails, _TINY)) + nearness, ants)
        genomes[:, cycle] = tours = normal_form(tours, symmetric)
        lengths[:, cycle] = tour_length(tours, matrix)
        trails = (1 - rho) * trails + deposits(tours, lengths[:, cycle], symmetric)

    solution = {}
    if count <= _SOLVED_UP_TO:
        best = normal_form(shortest_tour(matrix), symmetric).astype(np.int32)
        solution = {"optimum": float(tour_length(best, matrix)), "target_genome": ("gene", best)}
    evaluations = ants * np.arange(1, generations + 2)
    log = build_log(lengths, genomes, sense="min", kind="tour", evaluations=evaluations, **solution)
    return log.assign_attrs(resolved_defaults)


def walk(rng: Uniform, log_appeal: NDArray[np.float64], ants: int) -> NDArray[np.intp]:
    """Build each run's tours from random cities, given the logarithm of every edge's weight."""
    runs, count, _ = log_appeal.shape
    tours = np.empty((runs, ants, count), np.intp)
    tours[..., 0] = operators.integers(rng, count, (runs, ants))
    barred = np.zeros(tours.shape)
    for k in range(1, count):
        np.put_along_axis(barred, tours[..., k - 1 : k], -np.inf, -1)
        appeal = operators.gather(log_appeal, tours[..., k - 1]) + barred
        weights = np.exp(appeal - appeal.max(-1, keepdims=True))
        tours[..., k] = operators.roulette(rng, weights, 1)[..., 0]
    return tours


def deposits(
    tours: NDArray[np.intp], lengths: NDArray[np.float64], symmetric: bool
) -> NDArray[np.float64]:
    """Return the pheromone that each run's ants lay on every edge in one cycle."""
    runs, _, count = tours.shape
    laid = np.zeros((runs, count, count))
    edges = (np.arange(runs)[:, None, None], tours, np.roll(tours, -1, -1))
    np.add.at(laid, edges, 1 / np.maximum(lengths, _TINY)[..., None])
    return laid + laid.swapaxes(1, 2) if symmetric else laid
