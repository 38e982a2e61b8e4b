"""Evolving players of the iterated prisoner's dilemma, with every mechanism of Feinman's system."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.names import require_choice
from evostats.log.sense import with_sense
from evostats.memory import require_memory
from evostats.parameters import require_count, require_positive, require_probability
from evostats.simulators import operators
from evostats.simulators.logs import build_log, reserve, simulator
from evostats.simulators.pedigree import Generations
from evostats.simulators.streams import generators
from evostats.simulators.systems.prisoners_dilemma.competitions import Competition, compete
from evostats.simulators.systems.prisoners_dilemma.strategies import Game, Strategy
from evostats.tracking import track

Mating = Literal["crossover", "budding"]


@simulator
def prisoners_dilemma(
    *,
    creation: Literal["hall_of_fame", "random"] = "hall_of_fame",
    hall_of_fame: Sequence[Strategy] | None = None,
    competition: Competition = "round_robin",
    neighbours: int = 4,
    dispersal: float = 0.05,
    selection: Literal["best_fraction", "lottery"] = "best_fraction",
    fraction: float = 0.5,
    refill: float = 0.0,
    mating: Mating = "crossover",
    self_mating: bool = False,
    mutation: float = 0.01,
    population: int = 80,
    games: int = 151,
    history: int = 3,
    sight: bool = True,
    generations: int = 1000,
    runs: int = 1,
    seed: int | None = None,
) -> xr.Dataset:
    """Evolve lookup-table strategies that play each other, by default as Feinman sets up Axelrod's.

    A game pays 3 each for cooperating, 1 each for defecting, and 5 to a lone defector against 0.

    Parameters
    ----------
    creation : {"hall_of_fame", "random"}
        New players are bred from a fixed set, or are random bits.
    hall_of_fame : sequence, optional
        That set, as names or genomes. By default every named strategy that fits ``history``.
    competition : {"round_robin", "random_pairs", "single_elimination", "proximity"}
        Who meets whom. Single elimination selects on the round reached, the others on score.
    neighbours : int
        Under proximity, how many of the nearest players each one meets.
    dispersal : float
        Under proximity, the standard deviation of a child's place around its first parent's, on
        a torus of width 1.
    selection : {"best_fraction", "lottery"}
        Parents come uniformly from the best, or from all in proportion to merit.
    fraction : float
        The share that counts as the best.
    refill : float
        Share of each generation that is newly created, not bred.
    mating : {"crossover", "budding"}
        A child is a one-point cross of two parents, or a copy of one.
    self_mating : bool
        Whether both parents may be the same player.
    mutation : float
        Probability that each bit of a child flips.
    population : int
        Players per generation.
    games : int
        Games per match.
    history : int
        Past games that a player remembers.
    sight : bool
        Whether it remembers the opponent's moves as well as its own.
    generations : int
        Epochs after generation 0.
    runs : int
        Independent runs.
    seed : int, optional
        By default a fresh one, which the log records.

    Returns
    -------
    Dataset
        Per player: ``genome`` (the strategy; 1 cooperates), ``fitness`` (points per game),
        ``cooperation`` (share of games), ``matches``, ``merit`` (what selection saw), and under
        proximity ``x`` and ``y``; and the lineage, in which newcomers are founders. Scores depend
        on the opponents, so tests judge a run by its mean.

    Examples
    --------
    >>> from evostats.simulators import prisoners_dilemma
    >>> log = prisoners_dilemma(hall_of_fame=["tit_for_tat"], mutation=0, generations=2, seed=1)
    >>> float(log.fitness.min()), float(log.cooperation.min()), log.sizes["gene"]
    (3.0, 1.0, 70)
    """
    game = Game(games, history, sight)
    require_count("population", population, 2)
    if creation == "random" and hall_of_fame is not None:
        raise ValueError('hall_of_fame has no effect unless creation="hall_of_fame".')
    _check_competition(competition, population, neighbours)
    require_positive("dispersal", dispersal)
    require_positive("fraction", fraction)
    require_probability("fraction", fraction)
    require_probability("refill", refill)
    breeding = _Breeding(mating, self_mating, mutation)
    famous_genomes = game.encode(
        "hall_of_fame", game.known() if hall_of_fame is None else hall_of_fame
    )

    sizes = {"run": runs, "generation": generations + 1, "individual": population}
    genomes, positions = (
        reserve(np.uint8, **sizes, gene=game.genes),
        reserve(float, **sizes, axis=2),
    )
    logged = {name: reserve(float, **sizes) for name in ("score", "cooperation", "merit")}
    logged["matches"] = reserve(np.int32, **sizes)
    newcomers = round(refill * population)
    pedigree = Generations(2 if mating == "crossover" else 1, **sizes)

    def create(count: int) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        if creation == "random":
            return operators.random_bits(rng, (count, game.genes)), rng.random((count, 2))
        bred = breeding.breed(rng, famous_genomes, np.ones(len(famous_genomes)), count)
        return bred[0], rng.random((count, 2))

    for run, rng in enumerate(track(generators(seed, runs), "Playing")):
        players, position = create(population)
        for generation in range(generations + 1):
            standings = compete(rng, game, players, position, competition, neighbours)
            genomes[run, generation], positions[run, generation] = players, position
            for name, values in logged.items():
                values[run, generation] = getattr(standings, name)
            chances = standings.merit
            if selection == "best_fraction":
                best = operators.truncation(rng, chances, max(1, round(fraction * population)))
                chances = np.bincount(best, minlength=population).astype(float)
            bred = breeding.breed(rng, players, chances, population - newcomers)
            players, mothers, fathers, mutated = bred
            if generation < generations:
                pedigree.note(generation + 1, mothers, fathers, fathers is not None, mutated, run)
            position = rng.normal(position[mothers], dispersal) % 1
            if newcomers:
                new_players, new_positions = create(newcomers)
                players, position = (
                    np.vstack([players, new_players]),
                    np.vstack([position, new_positions]),
                )

    if competition == "proximity":
        logged |= {"x": positions[..., 0], "y": positions[..., 1]}
    logged |= pedigree.variables()
    log = build_log(logged.pop("score"), genomes, sense=None, kind="binary", **logged)
    log["fitness"].attrs["score"] = "mean"
    return with_sense(log, "max")


def _check_competition(competition: Competition, population: int, neighbours: int) -> None:
    if competition == "random_pairs" and population % 2:
        raise ValueError(f"population={population} must be even for random pairs.")
    require_count("neighbours", neighbours)
    if competition == "proximity":
        require_count("neighbours", neighbours, 1, population - 1)
    if competition in ("round_robin", "proximity"):
        require_memory({"player": population, "opponent": population}, 48, "Lower population.")


@dataclass(frozen=True)
class _Breeding:
    mating: Mating
    self_mating: bool
    mutation: float

    def __post_init__(self) -> None:
        require_choice("self_mating", self.self_mating, (False, True))
        require_probability("mutation", self.mutation)

    def breed(
        self,
        rng: np.random.Generator,
        players: NDArray[np.uint8],
        chances: NDArray[np.float64],
        count: int,
    ) -> tuple[NDArray[np.uint8], NDArray[np.intp], NDArray[np.intp] | None, NDArray[np.bool_]]:
        """Return children, their parents drawn in proportion to ``chances``, and who mutated."""
        mothers, fathers = operators.roulette(rng, chances, count), None
        children = players[mothers]
        if self.mating == "crossover":
            fathers = operators.roulette(rng, chances, count)
            alone = fathers == mothers
            # Where only one player has any chance, it has no one else to mate with.
            if not self.self_mating and alone.any() and np.count_nonzero(chances) > 1:
                others = np.where(np.arange(len(chances)) == mothers[alone, None], 0.0, chances)
                fathers[alone] = operators.roulette(rng, others, 1)[:, 0]
            children, _ = operators.one_point_crossover(rng, children, players[fathers])
        children, mutated = operators.mutate(rng, children, self.mutation)
        return children, mothers, fathers, mutated
