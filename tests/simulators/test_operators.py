import numpy as np
import pytest
from scipy import stats

from evostats.simulators import operators
from evostats.simulators.streams import Streams, generators
from tests.simulators.scripted import Scripted

LAST = np.nextafter(1, 0)


def test_roulette_follows_the_wheel_and_skips_zero_fitness():
    spins = Scripted(0, 0.24, 0.25, 0.74, 0.75, LAST)
    picks = operators.roulette(spins, np.array([0, 1.0, 0, 2, 1, 0]), 6)
    assert picks.tolist() == [1, 1, 3, 3, 4, 4]


def test_each_wheel_is_its_own_at_any_scale():
    fitness = np.array([[1e308, 1e308, 0], [0, 5e-324, 5e-324], [0, 0, 0]])
    picks = operators.roulette(Scripted(*[0.1, LAST] * 3), fitness, 2)
    assert picks.tolist() == [[0, 1], [1, 2], [0, 2]]


@pytest.mark.parametrize("size", [1, 2, 7, 64])
def test_a_wheel_picks_the_same_alone_and_among_others(size):
    rng = np.random.default_rng(size)
    fitness = rng.integers(0, 3, (20, size)).astype(float)
    spins = [0, 0.25, 0.5, LAST, *rng.random(30)]
    together = operators.roulette(Scripted(*spins * 20), fitness, len(spins))
    alone = [operators.roulette(Scripted(*spins), row, len(spins)) for row in fitness]
    np.testing.assert_array_equal(alone, together)


def test_roulette_frequencies_are_proportional_to_fitness():
    fitness = np.array([[1.0, 2, 3, 4], [8, 4, 2, 1]])
    picks = operators.roulette(np.random.default_rng(0), fitness, 50_000)
    for row, weights in zip(picks, fitness, strict=True):
        assert stats.chisquare(np.bincount(row), 50_000 * weights / weights.sum()).pvalue > 1e-3


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_roulette_refuses_what_is_no_share(bad):
    with pytest.raises(ValueError, match="tournament"):
        operators.roulette(Scripted(0.5), np.array([1, bad]), 1)


def test_tournament_takes_the_fittest_entrant():
    picks = operators.tournament(Scripted(0, 0.3, 0.9, 0.6), np.array([5, -1, 7, 2]), 2)
    assert picks.tolist() == [0, 2]


def test_tournament_frequencies_follow_the_order_statistic():
    picks = operators.tournament(np.random.default_rng(0), np.arange(5.0), 50_000, size=3)
    expected = np.diff((np.arange(6) / 5) ** 3)
    assert stats.chisquare(np.bincount(picks), 50_000 * expected).pvalue > 1e-3


def test_truncation_breaks_ties_by_the_generator():
    fitness = np.array([3, 9, 3, 0], np.uint8)
    assert operators.truncation(Scripted(0.1, 0.9, 0.2, 0), fitness, 2).tolist() == [1, 0]
    assert operators.truncation(Scripted(0.2, 0.9, 0.1, 0), fitness, 2).tolist() == [1, 2]


def test_crossover_cuts_between_genes_only():
    zeros, ones = np.zeros((3, 4), int), np.ones((3, 4), int)
    rng = Scripted(0.1, 0.74, 0.75, 0, LAST, 0.5)
    first, second = operators.one_point_crossover(rng, zeros, ones, 0.75)
    assert first.tolist() == [[0, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert (first + second == 1).all()


def test_bits_flip_where_the_draw_is_below_the_rate():
    bits = np.array([0, 1, 0, 1], np.uint8)
    flipped = operators.flip_bits(Scripted(0.04, 0, 0.05, 0.9), bits, 0.05)
    assert (flipped.tolist(), flipped.dtype, bits.tolist()) == ([1, 0, 0, 1], "u1", [0, 1, 0, 1])


def test_flip_counts_are_binomial():
    flips = operators.flip_bits(np.random.default_rng(0), np.zeros((40_000, 4), np.uint8), 0.3)
    expected = 40_000 * stats.binom.pmf(range(5), 4, 0.3)
    assert stats.chisquare(np.bincount(flips.sum(1).astype(int)), expected).pvalue > 1e-3


def test_streams_hand_out_each_generator_in_order():
    streams = Streams(3, 2)
    drawn = np.hstack([streams.random((2, count)) for count in (5, 2040, 7, 5000, 1)])
    np.testing.assert_array_equal(drawn, [g.random(7053) for g in generators(3, 2)])
