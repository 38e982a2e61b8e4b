"""The world of MicroAnts, step by step. Importing this module loads Numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.kernels.compile import kernel

EMPTY, POISON = -1, -2  # any other square holds its food's row in the list of food
_EATEN = -1
MEAL, MATING_COST = 10, 500
# Up, down, left, right, as (dx, dy). Gene 2 allows the first two, the last two, or all four.
_MOVES = np.array([[0, 1], [0, -1], [-1, 0], [1, 0]])
_ALLOWED = np.array([[0, 0], [0, 2], [2, 4], [0, 4]])
# Whether an ant with the row's gene 5 gives food to one with the column's.
_SHARES = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 1, 0], [0, 1, 0, 1]], bool)


@kernel
def advance(
    rng: np.random.Generator,
    ants: NDArray[Any],
    grid: NDArray[np.int64],
    food: NDArray[np.int64],
    steps: int,
    poison_cost: int,
) -> tuple[int, NDArray[np.int64]]:
    """Let time pass until ants have mated, ``steps`` at most. Return the steps and the couples.

    An ant whose food level is 0 or less is dead, and stays in ``ants``.
    """
    order = np.arange(len(ants))
    couples = np.empty((len(ants) // 2, 2), np.int64)
    waiting = np.full(grid.shape, -1)
    elapsed = mated = 0
    while elapsed < steps and mated == 0:
        elapsed += 1
        for k in range(len(order)):  # a fresh order, so that no ant always eats first
            j = int(rng.random() * (k + 1))
            order[k], order[j] = order[j], order[k]
        for i in order:
            if ants[i].food_level > 0:
                _move(rng, ants[i], grid, food)
                _eat(ants[i], grid, food, poison_cost)
        _regrow(rng, grid, food)
        for i in order:  # ants on one square meet two by two
            ant = ants[i]
            if ant.food_level <= 0:
                continue
            other = waiting[ant.x, ant.y]
            waiting[ant.x, ant.y] = i if other < 0 else -1
            if other >= 0 and _meet(ant, ants[other]):
                couples[mated, 0], couples[mated, 1] = i, other
                mated += 1
        for i in order:
            waiting[ants[i].x, ants[i].y] = -1
    return elapsed, couples[:mated]


@kernel
def _move(
    rng: np.random.Generator, ant: Any, grid: NDArray[np.int64], food: NDArray[np.int64]
) -> None:
    """Step towards the nearest food in sight and within reach, or else at random."""
    width = len(grid)
    nearest, to_x, to_y = ant.sight + 1, 0, 0
    for k in range(len(food)):
        dx, dy = _wrap(food[k, 0] - ant.x, width), _wrap(food[k, 1] - ant.y, width)
        reachable = ant.movement == 3 or (dx == 0 if ant.movement == 1 else dy == 0)
        if abs(dx) + abs(dy) < nearest and reachable and food[k, 0] != _EATEN:
            nearest, to_x, to_y = abs(dx) + abs(dy), dx, dy
    best, x, y = -1.0, ant.x, ant.y
    for move in range(_ALLOWED[ant.movement, 0], _ALLOWED[ant.movement, 1]):
        dx, dy = _MOVES[move, 0], _MOVES[move, 1]
        next_x, next_y = (ant.x + dx) % width, (ant.y + dy) % width
        appeal = (dx * to_x + dy * to_y > 0) + rng.random()
        if appeal > best and not (ant.avoids_poison and grid[next_x, next_y] == POISON):
            best, x, y = appeal, next_x, next_y
    ant.x, ant.y = x, y


@kernel
def _wrap(offset: int, width: int) -> int:
    """Return the shorter way round the torus."""
    if 2 * offset > width:
        return offset - width
    return offset + width if 2 * offset < -width else offset


@kernel
def _eat(ant: Any, grid: NDArray[np.int64], food: NDArray[np.int64], poison_cost: int) -> None:
    square = grid[ant.x, ant.y]
    if square >= 0:
        ant.food_level += MEAL
        grid[ant.x, ant.y], food[square, 0] = EMPTY, _EATEN
    else:
        ant.food_level -= 1 + (poison_cost if square == POISON else 0)


@kernel
def _regrow(rng: np.random.Generator, grid: NDArray[np.int64], food: NDArray[np.int64]) -> None:
    """Replace what was eaten. Doing so once per step limits how many ants the world can feed."""
    for k in range(len(food)):
        while food[k, 0] == _EATEN:
            x, y = int(rng.random() * len(grid)), int(rng.random() * len(grid))
            if grid[x, y] == EMPTY:
                grid[x, y], food[k, 0], food[k, 1] = k, x, y


@kernel
def _meet(one: Any, other: Any) -> bool:
    """Mate if both can afford it. Otherwise the richer, if willing, evens out their food."""
    if one.food_level > one.threshold and other.food_level > other.threshold:
        one.food_level -= MATING_COST
        other.food_level -= MATING_COST
        return True
    rich, poor = (one, other) if one.food_level > other.food_level else (other, one)
    if _SHARES[rich.sharing, poor.sharing]:
        gift = (rich.food_level - poor.food_level) // 2
        rich.food_level -= gift
        poor.food_level += gift
    return False
