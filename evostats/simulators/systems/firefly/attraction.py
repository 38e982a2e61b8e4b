"""The fireflies' moves, compiled. Importing this module loads Numba."""

import math

import numpy as np
from numpy.typing import NDArray

from evostats.kernels.compile import kernel


@kernel
def attract(
    rng: np.random.Generator,
    points: NDArray[np.float64],
    values: NDArray[np.float64],
    noise: NDArray[np.float64],
    beta: float,
    beta_min: float,
    gamma: float,
    moved: NDArray[np.float64],
) -> None:
    """Write to ``moved`` where each point ends after a step to every better one, best first."""
    count, genes = points.shape
    for i in range(count):
        for k in range(genes):
            moved[i, k] = points[i, k]
    # The attractor is the outer loop: steps of different fireflies can overlap in the processor.
    for j in np.argsort(values, kind="mergesort"):
        for i in range(count):
            if values[j] < values[i]:
                distance = 0.0
                for k in range(genes):
                    distance += (points[j, k] - moved[i, k]) ** 2
                pull = beta_min + (beta - beta_min) * math.exp(-min(gamma * distance, 700.0))
                for k in range(genes):
                    step = pull * (points[j, k] - moved[i, k])
                    moved[i, k] += step + noise[k] * (rng.random() - 0.5)
