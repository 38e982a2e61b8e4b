"""The real-valued problems that firefly, pso and es minimise."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.log.names import require_choice
from evostats.parameters import require_count
from evostats.simulators.logs import build_log
from evostats.simulators.streams import Uniform

Reals = NDArray[np.float64]
Objective = Callable[[Reals], Any]
ProblemName = Literal["griewank", "schwefel", "michalewicz", "quartic", "zakharov", "sphere"]

# The root of 2 sin(sqrt x) + sqrt x cos(sqrt x) near 421.
_SCHWEFEL_BEST = 420.968746359982


def sphere(x: Reals) -> Any:
    """Return the sum of squares along the last axis."""
    return np.einsum("...i,...i->...", x, x)


def griewank(x: Reals) -> Any:
    """Return 1 + sum(x_i^2) / 4000 - prod(cos(x_i / sqrt(i)))."""
    return 1 - np.cos(x / np.sqrt(_index(x))).prod(-1) + sphere(x) / 4000


def schwefel(x: Reals) -> Any:
    """Return sum(418.98... - x_i sin(sqrt|x_i|)), which is least at x_i = 420.97."""
    return (418.9828872724338 - x * np.sin(np.sqrt(np.abs(x)))).sum(-1)


def michalewicz(x: Reals) -> Any:
    """Return -sum(sin(x_i) sin(i x_i^2 / pi)^20)."""
    return -_ridges(x, _index(x)).sum(-1)


def quartic(x: Reals) -> Any:
    """Return sum(i x_i^4), without the noise that some suites add."""
    return (_index(x) * np.square(x * x)).sum(-1)


def zakharov(x: Reals) -> Any:
    """Return sum(x_i^2) + s^2 + s^4, where s = sum(i x_i / 2)."""
    square = np.square((_index(x) / 2 * x).sum(-1))
    return sphere(x) + square + square * square


def _index(x: Reals) -> Reals:
    return np.arange(1.0, x.shape[-1] + 1)


def _ridges(x: Reals, index: Reals) -> Any:
    fourth = np.square(np.square(np.sin(index * x * x / np.pi)))
    return np.sin(x) * fourth * np.square(np.square(fourth))


@functools.cache
def _michalewicz_solution(dimensions: int) -> tuple[float, tuple[float, ...]]:
    """Maximise each term on its own, by narrowing in on the ridges nearest to pi / 2."""
    index = np.arange(1.0, dimensions + 1)[:, None]
    ridge = np.clip(index // 4 + [-1, 0, 1], 0, index - 1)
    low, high = np.pi * np.sqrt(ridge / index), np.pi * np.sqrt((ridge + 1) / index)
    for _ in range(60):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        rising = _ridges(left, index) < _ridges(right, index)
        low, high = np.where(rising, left, low), np.where(rising, high, right)
    heights = _ridges(low, index)
    return -float(heights.max(-1).sum()), tuple(low[np.arange(dimensions), heights.argmax(-1)])


def _solution(function: Objective, dimensions: int) -> tuple[float, Reals]:
    """Return a named problem's least value in its own box, and the point that has it."""
    if function is michalewicz:
        optimum, point = _michalewicz_solution(dimensions)
        return optimum, np.array(point)
    return 0.0, np.full(dimensions, _SCHWEFEL_BEST if function is schwefel else 0.0)


PROBLEMS: dict[ProblemName, tuple[Objective, tuple[float, float]]] = {
    "griewank": (griewank, (-600, 600)),
    "schwefel": (schwefel, (-500, 500)),
    "michalewicz": (michalewicz, (0, np.pi)),
    "quartic": (quartic, (-1.28, 1.28)),
    "zakharov": (zakharov, (-5, 10)),
    "sphere": (sphere, (-5.12, 5.12)),
}


@dataclass(frozen=True)
class Problem:
    """A function of (..., gene) arrays, its box, and its least value and where that lies."""

    evaluate: Callable[[Reals], Reals]
    lower: Reals
    upper: Reals
    optimum: float | None
    solution: Reals | None = None

    @property
    def width(self) -> Reals:
        """The box's extent along each gene."""
        return self.upper - self.lower

    def sample(self, rng: Uniform, runs: int, count: int) -> Reals:
        """Draw ``count`` points per run, uniformly from the box."""
        return self.lower + self.width * rng.random((runs, count, len(self.lower)))

    def clip(self, points: Reals) -> Reals:
        """Move points outside the box to its nearest face."""
        return np.minimum(np.maximum(points, self.lower), self.upper)

    def log(
        self, values: Reals, points: Reals, evaluations: ArrayLike, **others: Any
    ) -> xr.Dataset:
        """Build the log of a search of this problem."""
        others["optimum"] = self.optimum
        if self.solution is not None:
            others["target_genome"] = ("gene", self.solution)
        return build_log(
            values, points, sense="min", kind="real", evaluations=evaluations, **others
        )


def resolve_problem(
    problem: ProblemName | Objective, dimensions: int, bounds: ArrayLike | None, vectorized: bool
) -> Problem:
    """Check a simulator's four parameters that describe its problem."""
    require_count("dimensions", dimensions)
    require_choice("vectorized", vectorized, (False, True))
    if callable(problem):
        if bounds is None:
            raise ValueError("A function as problem needs its domain, as in bounds=(-5, 5).")
        evaluate = functools.partial(_evaluate, problem, vectorized)
        return Problem(evaluate, *_box(bounds, dimensions), optimum=None)
    require_choice("problem", problem, PROBLEMS)
    function, domain = PROBLEMS[problem]
    if bounds is not None:  # another box may hold another optimum
        return Problem(function, *_box(bounds, dimensions), optimum=None)
    return Problem(function, *_box(domain, dimensions), *_solution(function, dimensions))


def _box(bounds: ArrayLike, dimensions: int) -> tuple[Reals, Reals]:
    try:
        lower, upper = np.broadcast_to(np.asarray(bounds, float), (dimensions, 2)).T.copy()
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds={bounds!r} must be one (lower, upper) pair, or a pair for each of the "
            f"dimensions={dimensions}."
        ) from None
    if not (np.isfinite([lower, upper]).all() and (lower < upper).all()):
        raise ValueError(f"bounds={bounds!r} must be finite, with each lower below its upper.")
    return lower, upper


def _evaluate(function: Objective, vectorized: bool, points: Reals) -> Reals:
    # A copy, so that a function which changes its argument cannot move the population.
    rows = points.reshape(-1, points.shape[-1]).copy()
    values = np.array(function(rows) if vectorized else [function(row) for row in rows], float)
    if values.shape not in ((len(rows),), (len(rows), 1)):
        raise ValueError(
            f"problem must return one number per point, but {len(rows)} points gave the shape "
            f"{values.shape}. It gets one point at a time, or with vectorized=True one per row."
        )
    values = values.ravel()
    if np.isnan(values).any():
        raise ValueError(
            f"problem returned NaN at {rows[np.isnan(values)][0].tolist()}. "
            "Return math.inf for a point that is not feasible."
        )
    return values.reshape(points.shape[:-1])
