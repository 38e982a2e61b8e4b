"""The measures against theory, and against causes that were planted."""

import itertools

import numpy as np
import pytest
from scipy import stats

import evostats
from tests.lineage.pedigrees import evolved, generational


@pytest.mark.parametrize(("entrants", "intensity"), [(1, 0), (2, 0.5642), (4, 1.0294)])
def test_intensity_of_tournaments(entrants, intensity):
    log = evolved(1, runs=40, generations=1, size=2000, entrants=entrants)
    assert log.evo.selection().intensity.mean() == pytest.approx(intensity, abs=0.012)
    mirrored = log.assign(fitness=-log.fitness).evo.with_sense("min").evo.selection()
    assert mirrored.intensity.equals(log.evo.selection().intensity.assign_coords(mirrored.coords))


def test_coalescence_without_selection():
    """Against the chain of the number of lines, going back in a population of 8."""
    size = 8
    chain = np.zeros((size + 1, size + 1))
    for lines, fewer in itertools.product(range(1, size + 1), repeat=2):
        ways = sum(
            (-1) ** i * stats.binom.pmf(i, fewer, 0.5) * 2**fewer * (fewer - i) ** lines
            for i in range(fewer + 1)
        )
        chain[lines, fewer] = ways * stats.binom.pmf(fewer, size, 0.5) * 2**size / size**lines
    expected = np.linalg.solve(np.eye(size - 1) - chain[2:, 2:], np.ones(size - 1))[-1]
    result = evolved(2, runs=1000, generations=110, size=size, entrants=1).evo.coalescence()
    assert result.time.mean() == pytest.approx(expected, rel=0.06)
    assert result.depth.isel(generation=-1).mean() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("entrants", [2, 4])
def test_takeover_time_of_tournaments(entrants):
    """Goldberg and Deb's (ln n + ln ln n) / ln s, for the runs in which the best is not lost."""
    times = evolved(3, 100, 20, 200, entrants, noise=0).evo.takeover_time().values
    expected = (np.log(200) + np.log(np.log(200))) / np.log(entrants)
    assert np.median(times[np.isfinite(times)]) == pytest.approx(expected, abs=1)


def test_neutrality_equals_all_permutations():
    fitness = np.array([[[3.0, 1, 2, 2], [1, 5, 4, 0], [0, 0, 0, 0]]])
    picks = np.array([[[0, 0, 2, 1], [1, 1, 2, 3]]])
    ranks, left = (
        stats.rankdata(fitness[0, :2], axis=1),
        [np.bincount(p, None, 4) for p in picks[0]],
    )
    orders = itertools.product(*map(itertools.permutations, ranks))
    sums = np.array([np.vdot(order, left) for order in orders])
    observed, result = np.vdot(ranks, left), generational(fitness, picks).evo.neutrality()
    assert result.statistic == pytest.approx((observed - sums.mean()) / sums.std())
    assert result.pvalue == pytest.approx(np.mean(sums >= observed), abs=0.02)
    assert result.converged_from == 2


@pytest.mark.parametrize(("size", "generations"), [(4, 3), (30, 30)])
def test_neutrality_keeps_its_level(size, generations):
    pvalues = evolved(4, 1000, generations, size, 1).evo.neutrality().pvalue.values
    assert np.mean(pvalues <= 0.05) <= 0.06
    assert size == 4 or stats.kstest(pvalues, "uniform").pvalue > 0.001


def test_neutrality_finds_where_selection_ends():
    ended = evolved(5, 50, 60, 50, [2] * 20 + [1] * 40).evo.neutrality()
    assert ended.significant.all()
    assert np.median(ended.drift_from) == 20
    assert np.mean(abs(ended.drift_from - 20) <= 2) > 0.8
    assert np.isinf(evolved(6, 50, 60, 50, 2).evo.neutrality().drift_from).all()


def test_the_only_useful_operator_gets_the_credit():
    rng = np.random.default_rng(7)
    log = evolved(7, runs=10, generations=30, size=40, entrants=1)
    names = rng.choice(["idle", "harmful", "useful"], log.fitness.shape, p=[0.6, 0.3, 0.1])
    change = np.select([names == "useful", names == "harmful"], [1.0, -1.0])
    fitness = np.zeros(names.shape)
    for g in range(1, 31):
        fitness[:, g] = np.take_along_axis(
            fitness[:, g - 1], log.parent_id.values[:, g, :, 0] % 40, 1
        )
        fitness[:, g] += change[:, g]
    lineage = {"ids": log.individual_id.values, "parents": log.parent_id.values, "operator": names}
    credit = evostats.from_arrays(fitness, sense="max", **lineage).evo.operators()
    for name in ("success_rate", "gain", "champion_share"):
        assert (credit[name] == (credit.operator == "useful")).all()


def test_a_network_of_two_algorithms():
    def paths(*runs):
        genome = [[[place // 2 % 2, place % 2, place // 4] for place in run] for run in runs]
        return evostats.from_arrays(runs, genome, sense="max", dims=("run", "generation"))

    log = evostats.combine(
        {"A": paths([0, 1, 1, 7], [2, 1, 7]), "B": paths([3, 1, 4], [5, 4, 4, 6])}
    )
    whole = log.evo.trajectories(over="run")
    assert {name: values.values.tolist() for name, values in whole.items()} == {
        "nodes": [4, 5],
        "best_nodes": [1, 0],
        "end_nodes": [0, 2],
        "shared_nodes": [1, 1],
        "best_strength": [1, 0],
    }
    assert log.evo.trajectories().shared_nodes.values.tolist() == [[1, 1], [1, 0]]


def test_real_genes_fall_into_cells():
    genome = [[[0.0], [0.004], [0.5], [0.999], [1.0]]]
    log = evostats.from_arrays([[5, 4, 3, 2, 1]], genome, sense="min", dims=("run", "generation"))
    assert log.evo.trajectories().nodes == 3
    assert log.evo.trajectories(resolution=0.5).nodes == 2
