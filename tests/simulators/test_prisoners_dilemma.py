import numpy as np
import pytest

from evostats.simulators import prisoners_dilemma
from evostats.simulators.strategies import round_robin
from evostats.simulators.systems.prisoners_dilemma.competitions import COMPETITIONS


def simulate(**settings):
    plain = {"creation": "random", "population": 16, "mutation": 0, "generations": 1, "seed": 0}
    return prisoners_dilemma(**plain | settings)


def parents_of(log, run=0):
    """Return each child's slot in generation 0, or -1 where it is a copy of no one."""
    before, after = log.genome.values[run]
    same = (after[:, None] == before).all(-1)
    return np.where(same.any(1), same.argmax(1), -1)


def test_round_robin_averages_over_all_others():
    log = simulate().isel(run=0, generation=1)
    table = round_robin(log.genome.values).where(~np.eye(16, dtype=bool)).mean("opponent")
    np.testing.assert_allclose(log.fitness, table.score)
    np.testing.assert_allclose(log.cooperation, table.cooperation)
    assert log.fitness.attrs.items() >= {"sense": "max", "score": "mean"}.items()


def test_random_pairs_meet_exactly_one_other():
    log = simulate(competition="random_pairs").isel(run=0, generation=0)
    table, score = round_robin(log.genome.values).score.values, log.fitness.values[:, None]
    assert ((table == score) & (table == score).T & ~np.eye(16, dtype=bool)).any(1).all()
    assert (log.matches == 1).all()


@pytest.mark.parametrize(("population", "stages"), [(16, [8, 4, 2, 1, 1]), (11, [3, 4, 2, 1, 1])])
def test_elimination_takes_one_match_fewer_than_players(population, stages):
    log = simulate(competition="single_elimination", population=population).isel(
        run=0, generation=0
    )
    assert log.matches.sum() == 2 * (population - 1)
    assert log.matches.min() >= 1
    assert np.bincount(log.merit.astype(int))[1:].tolist() == stages


def test_a_defector_wins_every_elimination():
    log = simulate(
        competition="single_elimination",
        creation="hall_of_fame",
        hall_of_fame=["tit_for_tat", "always_defect"],
        mating="budding",
        runs=20,
    ).isel(generation=0)
    assert (log.cooperation.isel(individual=log.merit.argmax("individual")) == 0).all()


def test_proximity_meets_the_nearest_and_children_stay_near():
    log = simulate(competition="proximity", neighbours=3, dispersal=1e-9, mating="budding")
    first = log.isel(run=0, generation=0)
    places = first.x.values + 1j * first.y.values
    shifts = np.array([dx + 1j * dy for dx in (-1, 0, 1) for dy in (-1, 0, 1)])
    distance = abs(places[:, None, None] - places[:, None] + shifts).min(-1)
    near = np.isin(distance.argsort().argsort(), (1, 2, 3))
    table = round_robin(first.genome.values).score.values
    np.testing.assert_allclose(first.fitness, table.mean(1, where=near | near.T))
    np.testing.assert_allclose(log.x[0, 1], first.x[parents_of(log)], atol=1e-7)


def test_only_the_best_fraction_breeds_and_the_rest_is_refilled():
    log = simulate(mating="budding", population=200, fraction=0.02, refill=0.25)
    best = np.argsort(log.fitness.values[0, 0])[-4:]
    assert set(parents_of(log)[:150]) == set(best)
    assert (parents_of(log)[150:] == -1).all()


def test_the_lottery_is_proportional():
    log = simulate(mating="budding", selection="lottery", competition="random_pairs", runs=200)
    scores = log.fitness.values[:, 0]
    error = [s[parents_of(log, run)].mean() - s @ s / s.sum() for run, s in enumerate(scores)]
    assert abs(np.mean(error)) < 3 * np.std(error) / np.sqrt(200)


@pytest.mark.parametrize(("self_mating", "pure"), [(False, 0), (True, 0.5)])
def test_self_mating(self_mating, pure):
    log = simulate(
        creation="hall_of_fame",
        hall_of_fame=[[0] * 70, [1] * 70],
        competition="random_pairs",
        population=2000,
        self_mating=self_mating,
    )
    cuts = (np.diff(log.genome.values[0, 0]) != 0).sum(1)
    assert cuts.max() == 1
    assert (cuts == 0).mean() == pytest.approx(pure, rel=0.08)


def test_a_lone_survivor_still_breeds_and_mutates():
    log = simulate(fraction=0.001, population=100, mutation=0.1)
    best = log.genome.values[0, 0, log.fitness.values[0, 0].argmax()]
    assert (log.genome.values[0, 1] != best).mean() == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize("competition", COMPETITIONS)
def test_a_run_depends_on_neither_the_others_nor_its_length(competition):
    log = simulate(competition=competition, refill=0.2, runs=3, generations=5)
    short = simulate(competition=competition, refill=0.2, runs=2, generations=3)
    start = log.isel(run=slice(2), generation=slice(4))
    assert short.drop_vars("last_generation").equals(start.drop_vars("last_generation"))


@pytest.mark.parametrize(
    "bad",
    [
        {"creation": "none"},
        {"hall_of_fame": ["grudger"]},
        {"competition": "tournament"},
        {"population": 7, "competition": "random_pairs"},
        {"neighbours": 16, "competition": "proximity"},
        {"selection": "best"},
        {"fraction": 0},
        {"refill": 2},
        {"mating": "cloning"},
        {"self_mating": "no"},
        {"games": 0},
    ],
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        simulate(**bad)
