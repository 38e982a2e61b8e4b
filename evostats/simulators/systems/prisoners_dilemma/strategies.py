"""Strategies of the iterated prisoner's dilemma as bit strings, and the well-known ones by name."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from evostats.log.names import require_choice
from evostats.log.sense import with_sense
from evostats.parameters import require_count

Moves = tuple[int, ...]
Strategy = str | ArrayLike


@dataclass(frozen=True)
class Rule:
    """A move from one's own and the other's past moves, oldest first; true cooperates."""

    move: Callable[[Moves, Moves], Any]
    history: int = 1
    sight: bool = True
    premise: tuple[int, int] = (1, 1)  # both players' moves in the games imagined before the first


STRATEGIES = {
    "always_cooperate": Rule(lambda own, other: True, history=0, sight=False),
    "always_defect": Rule(lambda own, other: False, history=0, sight=False),
    "alternator": Rule(lambda own, other: not own[-1], sight=False, premise=(0, 0)),
    "tit_for_tat": Rule(lambda own, other: other[-1]),
    "suspicious_tit_for_tat": Rule(lambda own, other: other[-1], premise=(0, 0)),
    "grudger": Rule(lambda own, other: own[-1] and other[-1]),
    "win_stay_lose_shift": Rule(lambda own, other: own[-1] == other[-1]),
    "tit_for_two_tats": Rule(lambda own, other: any(other[-2:]), history=2),
    "two_tits_for_tat": Rule(lambda own, other: all(other[-2:]), history=2),
    "hard_tit_for_tat": Rule(lambda own, other: all(other[-3:]), history=3),
}


@dataclass(frozen=True)
class Game:
    """How long a match is, and what its players remember."""

    games: int
    history: int
    sight: bool

    def __post_init__(self) -> None:
        require_count("games", self.games, 1, 10**9)
        require_choice("sight", self.sight, (False, True))
        require_count("history", self.history, 0, 8 if self.sight else 16)

    @property
    def memory(self) -> int:
        """Bits that a player recalls."""
        return int(self.history) * (2 if self.sight else 1)

    @property
    def genes(self) -> int:
        """Bits in a strategy: a move for all that can be recalled, then the premise."""
        return (1 << self.memory) + self.memory

    def play(self, genomes: NDArray[np.uint8], pairs: NDArray[np.intp]) -> NDArray[np.int64]:
        """Return (pair, side, [points, cooperations]) for each pair of rows."""
        from evostats.simulators.systems.prisoners_dilemma.matches import play

        genomes, pairs = np.ascontiguousarray(genomes), np.ascontiguousarray(pairs)
        return play(genomes, pairs, self.memory, bool(self.sight), int(self.games))

    def known(self) -> list[str]:
        """List the named strategies that these players could follow."""
        return [
            name
            for name, rule in STRATEGIES.items()
            if rule.history <= self.history and rule.sight <= self.sight
        ]

    def encode(self, name: str, strategies: Sequence[Strategy]) -> NDArray[np.uint8]:
        """Return a genome for each name or bit string in the parameter ``name``."""
        if isinstance(strategies, str) or not np.iterable(strategies) or not len(strategies):
            raise ValueError(f'{name}={strategies!r} must be a list, such as ["tit_for_tat"].')
        names = {strategy for strategy in strategies if isinstance(strategy, str)}
        tables = {strategy: self._tabulate(name, strategy) for strategy in names}
        genomes = [tables[s] if isinstance(s, str) else np.asarray(s) for s in strategies]
        if any(np.shape(g) != (self.genes,) for g in genomes) or not np.isin(genomes, (0, 1)).all():
            raise ValueError(
                f"With history={self.history} and sight={self.sight}, each entry of {name} must "
                f"be a strategy's name or {self.genes} zeros and ones."
            )
        return np.array(genomes, np.uint8)

    def _tabulate(self, name: str, strategy: str) -> NDArray[np.uint8]:
        require_choice(name, strategy, STRATEGIES)
        rule, width = STRATEGIES[strategy], 2 if self.sight else 1
        if strategy not in self.known():
            needs = f"history={rule.history}" + (" and sight=True" if rule.sight else "")
            raise ValueError(f"{strategy!r} in {name} needs at least {needs}.")
        recalls = itertools.product((0, 1), repeat=self.memory)
        table = [rule.move(bits[::width], bits[1::width]) for bits in recalls]
        return np.array([*table, *rule.premise[:width] * self.history], np.uint8)


def round_robin(
    strategies: Sequence[Strategy], *, games: int = 151, history: int = 3, sight: bool = True
) -> xr.Dataset:
    """Play every strategy against every other and against its own twin, without evolution.

    Parameters
    ----------
    strategies : sequence
        Names from ``STRATEGIES``, or genomes as `prisoners_dilemma` logs them.
    games, history, sight
        As in `prisoners_dilemma`.

    Returns
    -------
    Dataset
        ``score`` (points per game) and ``cooperation`` (share of games) of each ``player``
        against each ``opponent``. A genome is labelled by its position.

    Examples
    --------
    >>> from evostats.simulators.strategies import round_robin
    >>> round_robin(["tit_for_tat", "always_defect"], games=10).score.values.tolist()
    [[3.0, 0.9], [1.4, 1.0]]
    """
    game = Game(games, history, sight)
    genomes = game.encode("strategies", strategies)
    a, b = np.triu_indices(len(genomes))
    results = game.play(genomes, np.column_stack([a, b])) / games
    square = np.empty((len(genomes), len(genomes), 2))
    square[a, b], square[b, a] = results[:, 0], results[:, 1]
    labels = [s if isinstance(s, str) else str(i) for i, s in enumerate(strategies)]
    dims = ("player", "opponent")
    table = xr.Dataset(
        {"score": (dims, square[..., 0]), "cooperation": (dims, square[..., 1])},
        dict.fromkeys(dims, labels),
    )
    return with_sense(table, {"score": "max"})
