"""Travelling-salesman problems: their distances, and the length and normal form of a tour."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evostats.log.names import require_choice
from evostats.parameters import as_numbers

InstanceName = Literal["scattered", "ring", "clusters"]

# The survey does not print its three sets of ten cities. These are the project's own, as x and y.
INSTANCES = {
    "scattered": (
        (25, 310, 180, 395, 90, 240, 60, 350, 205, 140),
        (40, 75, 190, 260, 330, 385, 175, 150, 20, 255),
    ),
    "ring": (
        (205, 20, 150, 65, 185, 115, 30, 190, 75, 130),
        (110, 95, 195, 30, 50, 120, 160, 165, 200, 15),
    ),
    "clusters": (
        (20, 200, 110, 45, 225, 135, 15, 185, 95, 55),
        (30, 45, 190, 15, 70, 215, 65, 85, 225, 55),
    ),
}


def distance_matrix(cities: Any, distances: Any) -> NDArray[np.float64]:
    """Return the checked matrix, given as such, or as coordinates, or by an instance's name."""
    if distances is not None:
        if cities is not None:
            raise ValueError("Give cities or distances, not both.")
        matrix = as_numbers("distances", distances, finite=False)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"distances must be a square matrix, but has the shape {matrix.shape}."
            )
        np.fill_diagonal(matrix, 0)  # never travelled, and often stored as infinity
        if not ((matrix >= 0) & np.isfinite(matrix)).all():
            raise ValueError("distances must be finite and at least 0. Make a missing road long.")
    else:
        if isinstance(cities, str):
            require_choice("cities", cities, INSTANCES)
            cities = np.transpose(INSTANCES[cities])
        points = as_numbers("cities", cities)
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise ValueError(
                f"cities needs a row of 2 or 3 coordinates per city, but has the shape "
                f"{points.shape}. Pass a matrix of distances as distances=."
            )
        matrix = np.linalg.norm(points[:, None] - points, axis=-1)
    if len(matrix) < 3 or not matrix.any():
        name = "cities" if distances is None else "distances"
        raise ValueError(f"{name} must hold at least 3 cities, not all in one place.")
    return matrix


def tour_length(tours: NDArray[Any], matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Add up each closed tour, shortest edge first, so that equal tours tie to the last bit."""
    length: NDArray[np.float64] = np.sort(matrix[tours, np.roll(tours, -1, -1)]).cumsum(-1)[..., -1]
    return length


def normal_form(tours: NDArray[Any], symmetric: bool) -> NDArray[Any]:
    """Start each tour at city 0 and, where direction is free, leave for its lower neighbour."""
    count = tours.shape[-1]
    positions = (tours.argmin(-1)[..., None] + np.arange(count)) % count
    tours = np.take_along_axis(tours, positions, -1)
    backwards = symmetric & (tours[..., 1:2] > tours[..., -1:])
    return np.where(backwards, tours[..., -np.arange(count)], tours)


def shortest_tour(matrix: NDArray[np.float64]) -> NDArray[np.intp]:
    """Solve a small problem exactly, by Held and Karp's dynamic programme."""
    count = len(matrix)
    bit, sets = 1 << np.arange(count), np.arange(1 << count)
    # The shortest path from city 0 through each set of cities, by the city that it ends in.
    cost = np.full((len(sets), count), np.inf)
    cost[1, 0] = 0
    for size in range(2, count + 1):
        layer = sets[np.bitwise_count(sets) == size, None]
        # Where the last city is not in the set, the look-up meets a larger set, still infinite.
        cost[layer[:, 0], 1:] = (cost[layer ^ bit[1:]] + matrix.T[1:]).min(-1)
    tour, left = [0], sets[-1]
    while left > 1:
        tour.append(int((cost[left] + matrix[:, tour[-1]]).argmin()))
        left ^= bit[tour[-1]]
    return np.array(tour[::-1])
