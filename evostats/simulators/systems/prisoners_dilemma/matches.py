"""The iterated prisoner's dilemma between lookup tables. Importing this module loads Numba."""

import numpy as np
from numpy.typing import NDArray

from evostats.kernels.compile import kernel

# Punishment, temptation, sucker and reward, by 2 * own move + other's move; 1 cooperates.
PAYOFFS = (1, 5, 0, 3)


@kernel
def play(
    genomes: NDArray[np.uint8], pairs: NDArray[np.intp], memory: int, sight: bool, games: int
) -> NDArray[np.int64]:
    """Play each pair of rows. Returns (pair, side, [points, cooperations]).

    A genome is a table of ``2 ** memory`` moves, then the ``memory`` bits recalled at the start.
    """
    table, width = 1 << memory, 2 if sight else 1
    premise = np.zeros(len(genomes), np.int64)
    for player in range(len(genomes)):
        for bit in range(memory):
            premise[player] = 2 * premise[player] + genomes[player, table + bit]
    results = np.empty((len(pairs), 2, 2), np.int64)
    for match in range(len(pairs)):
        a, b = pairs[match, 0], pairs[match, 1]
        recall_a, recall_b = premise[a], premise[b]
        both = by_a = by_b = played = 0  # games in which both, a, and b cooperated
        mark = (recall_a, recall_b, 0, 0, 0, 0)
        while played < games:
            move_a, move_b = int(genomes[a, recall_a] > 0), int(genomes[b, recall_b] > 0)
            seen_a = 2 * move_a + move_b if sight else move_a
            seen_b = 2 * move_b + move_a if sight else move_b
            recall_a = (recall_a << width | seen_a) & (table - 1)
            recall_b = (recall_b << width | seen_b) & (table - 1)
            both, by_a, by_b = both + (move_a & move_b), by_a + move_a, by_b + move_b
            played += 1
            # Play is deterministic, so once both recall what they did at the mark, the games
            # since then repeat, and whole laps can be added at once (Brent's cycle search).
            if recall_a == mark[0] and recall_b == mark[1]:
                laps = (games - played) // (played - mark[2])
                played += laps * (played - mark[2])
                both += laps * (both - mark[3])
                by_a += laps * (by_a - mark[4])
                by_b += laps * (by_b - mark[5])
            elif played & (played - 1) == 0:
                mark = (recall_a, recall_b, played, both, by_a, by_b)
        neither = games - by_a - by_b + both
        for side, (own, other) in enumerate(((by_a, by_b), (by_b, by_a))):
            mutual = PAYOFFS[0] * neither + PAYOFFS[3] * both
            results[match, side, 0] = (
                mutual + PAYOFFS[1] * (other - both) + PAYOFFS[2] * (own - both)
            )
            results[match, side, 1] = own
    return results
