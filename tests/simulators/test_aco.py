import functools
import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from evostats.simulators import aco
from evostats.simulators.systems.aco.tours import INSTANCES


@functools.cache
def all_tours(count):
    return np.array([(0, *rest) for rest in itertools.permutations(range(1, count))], np.int8)


def lengths(tours, matrix):
    return matrix[tours, np.roll(tours, -1, -1)].sum(-1)


@pytest.mark.parametrize("name", INSTANCES)
def test_the_ants_find_the_exhaustive_optimum(name):
    points = np.transpose(INSTANCES[name])
    matrix = cdist(points, points)
    log = aco(cities=name, runs=10, seed=1)
    assert log.optimum == pytest.approx(lengths(all_tours(10), matrix).min())
    assert (log.fitness.min(["generation", "individual"]) == log.optimum).sum() >= 8
    assert (np.sort(log.genome) == np.arange(10)).all()
    np.testing.assert_allclose(log.fitness, lengths(log.genome.values, matrix))
    assert (log.genome == log.target_genome).all("gene").equals(log.fitness == log.optimum)


@pytest.mark.parametrize("count", [3, 5, 7])
def test_one_way_distances_keep_their_direction(count):
    matrix = np.random.default_rng(count).random((count, count))
    np.fill_diagonal(matrix, np.inf)
    log = aco(distances=matrix, generations=3, seed=1)
    assert log.optimum == pytest.approx(lengths(all_tours(count), matrix).min())
    np.testing.assert_allclose(log.fitness, lengths(log.genome.values, matrix))
    assert np.isinf(matrix[0, 0])


@pytest.mark.parametrize("symmetric", [True, False])
def test_tour_frequencies_follow_the_equations(symmetric):
    matrix = np.random.default_rng(0).uniform(1, 2, (4, 4))
    matrix = matrix + matrix.T if symmetric else matrix
    alpha, beta, rho, ants = 1.5, 2.0, 0.3, 20_000
    trail = np.full((4, 4), 500.0)
    log = aco(distances=matrix, ants=ants, alpha=alpha, rho=rho, tau=500, generations=2, seed=1)

    def edges(tour):
        pairs = set(zip(tour, [*tour[1:], tour[0]], strict=True))
        return frozenset(pairs | {(j, i) for i, j in pairs if symmetric})

    for cycle in log.genome.values[0]:
        weight, expected = trail**alpha / matrix**beta, {}
        for t in itertools.permutations(range(4)):
            steps = [weight[t[k], t[k + 1]] / weight[t[k], t[k + 1 :]].sum() for k in range(3)]
            expected[edges(t)] = expected.get(edges(t), 0) + ants * np.prod(steps) / 4
        tours, counts = np.unique(cycle, axis=0, return_counts=True)
        assert stats.chisquare(counts, [expected[edges(t)] for t in tours]).pvalue > 1e-3
        trail *= 1 - rho
        for tour, count in zip(tours, counts, strict=True):
            for edge in edges(tour):
                trail[edge] += count / lengths(tour, matrix)


@pytest.mark.parametrize("extreme", [{"rho": 1, "alpha": 50}, {"beta": 400}, {"tau": 1e300}])
def test_extreme_weights_and_twin_cities_still_give_tours(extreme):
    log = aco(cities=[(0, 0), (0, 0), (1e6, 0), (5, 9), (7, 1)], generations=5, seed=1, **extreme)
    assert (np.sort(log.genome) == np.arange(5)).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cities": np.ones((5, 5))}, "distances="),
        ({"cities": [(0, 0), (1, 1)]}, "at least 3"),
        ({"distances": np.ones((3, 4))}, "square"),
        ({"distances": -np.ones((3, 3))}, "at least 0"),
        ({"cities": "ring", "distances": np.ones((3, 3))}, "not both"),
    ],
)
def test_bad_maps_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        aco(**keywords)
