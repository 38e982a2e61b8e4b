"""Koza's genetic programming for symbolic regression: the survey's study case 6."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.kernels.threads import thread_map
from evostats.log.names import require_choice
from evostats.parameters import as_numbers, require_count, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import Generations
from evostats.simulators.streams import generators
from evostats.simulators.systems.symbolic_regression.expressions import (
    FUNCTIONS,
    as_columns,
    to_text,
    variable_names,
)

# Trees times points that are worth handing to another thread.
_WORK_PER_TASK = 100_000


@simulator
def symbolic_regression(
    *,
    x: ArrayLike | None = None,
    y: ArrayLike | Callable[[NDArray[np.float64]], ArrayLike] | None = None,
    population: int = 500,
    crossover: float = 0.8,
    mutation: float = 0.2,
    selection: Literal["proportionate", "tournament"] = "proportionate",
    tournament_size: int = 7,
    functions: Sequence[str] = ("add", "sub", "mul", "div", "sin", "cos", "exp"),
    constants: tuple[float, float] | None = (-5.0, 5.0),
    max_depth: int = 8,
    error: Literal["mse", "mae"] = "mse",
    generations: int = 50,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Evolve expression trees that fit data, by default 3x^4 - 3x + 1.

    Parameters
    ----------
    x : array, optional
        One value, or one row of values, per point. By default 21 points from -1 to 1.
    y : array or callable, optional
        The value to fit at each point, or a function of x that gives them.
    population : int
        Trees per generation.
    crossover : float
        Probability that a child takes a subtree of its second parent.
    mutation : float
        Probability that a subtree of the child is then replaced by a random one.
    selection : {"proportionate", "tournament"}
        How parents are picked: in proportion to 1 / (1 + error), or as the best of a few.
    tournament_size : int
        Entrants per tournament.
    functions : sequence of str
        Any of add, sub, mul, div, sin, cos, exp, log and sqrt. The last three and div are
        protected, so that they are defined everywhere.
    constants : (float, float) or None
        The range of random constants, or None for trees without them.
    max_depth : int
        The most edges from root to leaf, up to 17. A change that would pass it is undone.
    error : {"mse", "mae"}
        Mean squared or mean absolute error.
    generations : int
        Generations bred after the random generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        Every tree's error as ``fitness``, its number of nodes as ``size``, its lineage, and each
        generation's best ``expression`` as text, which `predict` applies to new points.

    Examples
    --------
    >>> from evostats.simulators import symbolic_regression
    >>> log = symbolic_regression(y=lambda x: x * x + x, selection="tournament", seed=1)
    >>> bool(log.fitness.min() < 1e-20)
    True
    """
    require_count("population", population, 2)
    require_probability("crossover", crossover)
    require_probability("mutation", mutation)
    require_count("tournament_size", tournament_size)
    require_count("max_depth", max_depth, 1, 17)
    columns, targets = _data(x, y)
    codes, pool = _function_codes(functions), _constant_pool(constants)
    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    errors, node_counts = reserve(float, **sizes), reserve(np.int32, **sizes)
    pedigree = Generations(2, **sizes)

    from evostats.simulators.systems.symbolic_regression import trees

    primitives = trees.Primitives(codes, len(columns), len(pool))
    terminals = variable_names(len(columns)) + list(map(repr, pool.tolist()))
    rates, limit = (float(crossover), float(mutation)), int(max_depth)
    batch = max(1, _WORK_PER_TASK // len(targets))
    streams = generators(seed, runs)

    def score(forest: trees.Forest) -> NDArray[np.float64]:
        return trees.mean_errors(forest, columns, targets, pool, error == "mse", limit)

    def evolve(run: int) -> list[str]:
        rng, champions = streams[run], []
        nodes, starts = trees.plant(rng, primitives, int(population), limit)
        for generation in range(generations + 1):
            batches = [(nodes, starts[i : i + batch + 1]) for i in range(0, population, batch)]
            errors[run, generation] = loss = np.concatenate(thread_map(score, batches))
            node_counts[run, generation] = size = np.diff(starts)
            best = np.where(loss == loss.min(), size, np.inf).argmin()
            champions.append(to_text(nodes[starts[best] : starts[best + 1]], terminals))
            if generation == generations:
                break
            if selection == "proportionate":
                picks = operators.roulette(rng, 1 / (1 + loss), 2 * population)
            else:
                picks = operators.tournament(rng, -loss, 2 * population, tournament_size)
            couples = picks.reshape(-1, 2)
            bred = trees.breed(rng, (nodes, starts), couples, primitives, *rates, limit)
            (nodes, starts), crossed, mutated = bred
            pedigree.note(generation + 1, couples[:, 0], couples[:, 1], crossed, mutated, run)
        return champions

    expressions = np.array(thread_map(evolve, range(runs)))
    evaluations = population * np.arange(1, generations + 2)
    return build_log(
        errors,
        sense="min",
        evaluations=evaluations,
        size=node_counts,
        expression=expressions,
        optimum=0.0 if y is None else None,
        **pedigree.variables(),
    )


def _data(x: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    if x is None and not (y is None or callable(y)):
        raise ValueError("y holds values, so x must hold the points that they belong to.")
    columns = as_columns(np.linspace(-1, 1, 21) if x is None else x)
    if y is None:
        if len(columns) > 1:
            raise ValueError("x has several variables, so y must give the values to fit.")
        y = 3 * columns[0] ** 4 - 3 * columns[0] + 1
    elif callable(y):
        y = y(columns[0].copy() if x is None else as_numbers("x", x))
    targets, count = as_numbers("y", y), columns.shape[1]
    if targets.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"y has the shape {targets.shape}, but needs a value for each of x's {count} points."
        )
    return columns, targets.ravel()


def _function_codes(functions: Any) -> NDArray[np.int32]:
    names = np.atleast_1d(functions).tolist() if not isinstance(functions, set) else [*functions]
    for name in names or [functions]:
        require_choice("functions", name, FUNCTIONS)
    return np.array(sorted(map(FUNCTIONS.index, names)), np.int32)


def _constant_pool(constants: Any) -> NDArray[np.float64]:
    """List the 1001 evenly spaced constants, rounded so that they are short and exact as text."""
    if constants is None:
        return np.empty(0)
    ends = as_numbers("constants", constants)
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise ValueError(f"constants={constants!r} must be (lowest, highest), or None.")
    digits = 9 - int(np.log10(abs(ends).max() or 1))
    # Adding zero turns -0.0 into 0.0, which would otherwise show in an expression.
    pool: NDArray[np.float64] = np.linspace(ends[0], ends[1], 1001).round(digits) + 0.0
    return pool
