"""Who meets whom in the prisoner's dilemma: the four competitions of Feinman's Table 1."""

import functools
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from evostats.simulators.systems.prisoners_dilemma.strategies import Game

Competition = Literal["random_pairs", "round_robin", "single_elimination", "proximity"]
COMPETITIONS = get_args(Competition)


@dataclass(frozen=True)
class Standings:
    """What each player did in one generation."""

    score: NDArray[np.float64]
    cooperation: NDArray[np.float64]
    matches: NDArray[np.intp]
    merit: NDArray[np.float64]


def compete(
    rng: np.random.Generator,
    game: Game,
    genomes: NDArray[np.uint8],
    positions: NDArray[np.float64],
    competition: Competition,
    neighbours: int,
) -> Standings:
    """Hold one generation's matches."""
    count, rounds_reached = len(genomes), None
    if competition == "single_elimination":
        pairs, results, rounds_reached = _knock_out(rng, game, genomes)
    else:
        if competition == "round_robin":
            pairs = _all_pairs(count)
        elif competition == "random_pairs":
            pairs = rng.permutation(count).reshape(-1, 2)
        else:
            pairs = _near_pairs(positions, neighbours)
        results = game.play(genomes, pairs)
    players = pairs.ravel()
    matches = np.bincount(players, minlength=count)
    score, cooperation = (
        np.bincount(players, totals, count) / (matches * game.games)
        for totals in results.reshape(-1, 2).T
    )
    return Standings(
        score, cooperation, matches, score if rounds_reached is None else rounds_reached
    )


@functools.lru_cache(maxsize=1)
def _all_pairs(count: int) -> NDArray[np.intp]:
    return np.column_stack(np.triu_indices(count, 1))


def _near_pairs(positions: NDArray[np.float64], neighbours: int) -> NDArray[np.intp]:
    """Pair players of whom either is among the other's nearest on the unit torus."""
    gaps = (np.abs(axis[:, None] - axis) for axis in positions.T)
    distance = np.add(*(np.minimum(gap, 1 - gap) ** 2 for gap in gaps))
    np.fill_diagonal(distance, np.inf)
    near = np.zeros(distance.shape, bool)
    np.put_along_axis(near, distance.argpartition(neighbours - 1)[:, :neighbours], True, 1)
    return np.argwhere(np.triu(near | near.T))


def _knock_out(
    rng: np.random.Generator, game: Game, genomes: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """Return the pairs, their results, and the round that each player reached, from 1."""
    remaining, rounds_reached = rng.permutation(len(genomes)), np.ones(len(genomes))
    bracket, results = [], []
    while len(remaining) > 1:
        # Byes fill the first round up to a power of two, so that no later round needs one.
        byes = (1 << (len(remaining) - 1).bit_length()) - len(remaining)
        pairs = remaining[byes:].reshape(-1, 2)
        result = game.play(genomes, pairs)
        lead = result[:, 0, 0] - result[:, 1, 0]
        first_wins = np.where(lead == 0, rng.random(len(pairs)) < 0.5, lead > 0)
        remaining = np.concatenate(
            [remaining[:byes], np.where(first_wins, pairs[:, 0], pairs[:, 1])]
        )
        rounds_reached[remaining] += 1
        bracket.append(pairs)
        results.append(result)
    return np.concatenate(bracket), np.concatenate(results), rounds_reached
