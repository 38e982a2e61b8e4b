import numpy as np
import pytest

from evostats.simulators import microants
from evostats.simulators.systems.microants import world as ant_world
from evostats.simulators.systems.microants.colony import hatch

STILL = "0000000"  # blind, never moves, does not avoid poison


class World:
    """Ants given as (chromosome, x, y, food level), on a grid that is 40 wide."""

    def __init__(self, *ants, food=(), poison=(), seed=0):
        self.rng = np.random.default_rng(seed)
        genomes, *columns = zip(*ants, strict=True)
        self.ants = hatch(self.rng, np.array([list(g) for g in genomes], np.uint8), 40, 1, 0)
        self.ants["x"], self.ants["y"], self.ants["food_level"] = columns
        self.food = np.array(food, np.int64).reshape(-1, 2)
        self.grid = np.full((40, 40), ant_world.EMPTY)
        self.grid[tuple(self.food.T)] = range(len(food))
        for square in poison:
            self.grid[square] = ant_world.POISON

    def after(self, steps):
        _, self.couples = ant_world.advance(self.rng, self.ants, self.grid, self.food, steps, 50)
        return self.ants["food_level"].tolist()


@pytest.mark.parametrize("sight", [1, 6, 15])
def test_an_ant_walks_straight_to_food_that_it_sees(sight):
    def meals(bits):
        ant, food = (f"{bits:04b}110000", 35, 0, 100), [((35 + sight) % 40, 0)]
        levels = [World(ant, food=food, seed=s).after(sight)[0] for s in range(20)]
        return levels.count(100 - (sight - 1) + 10)

    assert meals(sight) == 20
    assert meals(sight - 1) < 15


@pytest.mark.parametrize(
    ("gene", "squares"),
    [
        ("00", {(5, 5)}),
        ("01", {(5, 4), (5, 6)}),
        ("10", {(4, 5), (6, 5)}),
        ("11", {(5, 4), (5, 6), (4, 5), (6, 5)}),
    ],
)
def test_the_movement_gene_sets_the_directions(gene, squares):
    world = World(*[(f"0000{gene}0000", 5, 5, 100)] * 60)
    assert set(world.after(1)) == {99}
    assert set(zip(world.ants["x"], world.ants["y"], strict=True)) == squares


def test_an_ant_ignores_food_off_its_line():
    assert World(("1111010000", 5, 5, 100), food=[(6, 5), (5, 14)]).after(9) == [102]


@pytest.mark.parametrize(("gene", "level"), [("0", 49), ("1", 99)])
def test_the_poison_gene_keeps_an_ant_off_poison(gene, level):
    assert World((f"000001{gene}000", 5, 5, 100), poison=[(5, 4), (5, 6)]).after(1) == [level]


@pytest.mark.parametrize(
    ("genes", "level", "mates"),
    [("00", 500, False), ("00", 501, True), ("01", 1000, False), ("11", 1001, True)],
)
def test_both_mates_must_be_above_their_threshold(genes, level, mates):
    world = World(*[(f"{STILL}{gene}00", 5, 5, level + 1) for gene in genes])
    assert world.after(1) == [level - 500 * mates] * 2
    assert len(world.couples) == mates


@pytest.mark.parametrize("poor", ["00", "01", "10", "11"])
@pytest.mark.parametrize(
    ("rich", "gives_to"), [("00", ""), ("01", "00 01 10 11"), ("10", "10"), ("11", "01 11")]
)
def test_the_sharing_gene_follows_the_table(rich, gives_to, poor):
    ants = [(f"{STILL}0{rich}", 5, 5, 301), (f"{STILL}0{poor}", 5, 5, 101)]
    shared = poor in gives_to.split()
    assert World(*ants).after(1) == ([200, 200] if shared else [300, 100])


def test_ants_on_different_squares_do_not_meet():
    assert World((f"{STILL}001", 5, 5, 901), (f"{STILL}001", 5, 6, 701)).after(1) == [900, 700]


def test_eaten_food_grows_again():
    world = World(("1111111000", 5, 5, 100), food=[(5, 6), (20, 20), (30, 9)], poison=[(1, 1)])
    world.after(300)
    assert world.grid[tuple(world.food.T)].tolist() == [0, 1, 2]
    assert ((world.grid >= 0).sum(), world.grid[1, 1]) == (3, ant_world.POISON)


def test_without_food_the_colony_starves_on_time():
    log = microants(food=0, poison=0, founder_level=30, steps=10, generations=4, seed=1)
    assert log.alive.sum("individual").values.tolist() == [[30, 30, 30, 0, 0]]
    assert log.deaths.values.tolist() == [[0, 0, 0, 30, 30]]


def test_children_start_at_50_and_cross_their_parents():
    crowd = {"food": 0, "poison": 0, "width": 2, "steps": 1, "founder_level": 600}
    founders = ["0000000000", "1111111000"]
    log = microants(**crowd, founders=founders, population=200, mutation=0, generations=1, seed=1)
    last = log.isel(run=0, generation=1)
    young = last.isel(individual=last.individual_id.values >= 200)
    assert young.sizes["individual"] == last.births > 90
    assert (young.food_level == 50).all()
    changes = np.abs(np.diff(young.genome.values[:, :7].astype(int))).sum(1)
    assert set(changes) == {0, 1}


def test_the_log_accounts_for_every_ant():
    log = microants(runs=6, seed=1)
    bits = np.array(list("1111111010"), np.uint8)
    np.testing.assert_array_equal(log.distance, (log.genome != bits).sum("gene").where(log.alive))
    assert (log.food_level > 0).equals(log.alive)
    assert log.births.max() > 0
    assert not (log.individual_id >= 30 + log.births).any()


def test_growing_food_feeds_more_ants():
    def ants(growth):
        log = microants(food=5, food_growth=growth, founders="1111111000", generations=3, seed=1)
        return log.distance[0, -1].count()

    assert ants(20) > ants(0)


def test_a_rich_world_cannot_feed_ants_without_limit():
    log = microants(width=4, food=8, poison=0, founders="0000110000", steps=5000, seed=1)
    assert 30 < log.distance[0, -1].count() < 2 * 11 * 8


def test_a_world_that_is_too_small_is_refused():
    with pytest.raises(ValueError, match="width=8"):
        microants(width=8)
