"""drift without a target, against brute force and theory, and drift in words."""

from collections import Counter

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats
from evostats import simulators
from evostats.simulators import problems

DIMS = ("run", "generation", "individual", "gene")


def genomes(values, kind=None, **others):
    return xr.Dataset({"genome": (DIMS, values, {"kind": kind} if kind else {}), **others})


def alleles(genome, kind):
    if kind == "tour":
        return [frozenset(edge) for edge in zip(genome, np.roll(genome, 1), strict=True)]
    return list(enumerate(genome))


def brute_force(start, now, kind):
    if kind in ("real", "integer"):
        return np.linalg.norm(now.mean(axis=0) - start.mean(axis=0))
    a, b = (Counter(x for genome in own for x in alleles(genome, kind)) for own in (start, now))
    return sum(abs(a[x] / len(start) - b[x] / len(now)) for x in {*a, *b}) / 2


def random_genomes(kind, shape, seed):
    rng = np.random.default_rng(seed)
    return {
        "binary": rng.integers(2, size=shape),
        "integer": rng.integers(-5, 5, size=shape),
        "real": rng.normal(size=shape),
        "symbol": rng.choice([*"acgt"], size=shape),
        "tour": rng.random(shape).argsort(),
    }[kind]


KINDS = ["binary", "integer", "real", "symbol", "tour"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_shift_of_a_ragged_log_equals_brute_force(kind):
    values = random_genomes(kind, (3, 5, 6, 7), 0)
    alive = np.random.default_rng(1).random((3, 5, 6)) < 0.7
    alive[..., 0] = True
    alive[1, 0] = alive[2, 3:] = False
    log = genomes(values, kind, alive=(DIMS[:3], alive))
    shift = log.evo.drift()
    assert shift.name == "mean_genome_shift"
    assert "sense" not in shift.attrs
    for run, generation in np.ndindex(3, 5):
        start, now = (values[run, g, alive[run, g]] for g in (int(run == 1), generation))
        expected = brute_force(start, now, kind) if len(now) else np.nan
        assert shift[run, generation].item() == pytest.approx(expected, nan_ok=True)
    xr.testing.assert_allclose(log.transpose(*DIMS[::-1]).evo.drift().T, shift)


@pytest.mark.parametrize("kind", KINDS)
def test_clones_shift_by_their_distance(kind):
    values = random_genomes(kind, (1, 4, 1, 9), 2).repeat(3, axis=2)
    log = genomes(values, kind)
    np.testing.assert_allclose(log.evo.drift(), log.evo.drift(values[0, 0, 0]))


def test_a_tour_that_is_turned_or_reversed_has_not_moved():
    tours = np.array([[[[0, 1, 2, 3, 4]], [[2, 3, 4, 0, 1]], [[4, 3, 2, 1, 0]]]])
    assert (genomes(tours, "tour").evo.drift() == 0).all()
    with pytest.raises(ValueError, match=r'permutations.*"tour"'):
        genomes(tours).evo.drift()


@pytest.mark.parametrize("blank", [np.nan, ""])
def test_trees_have_no_mean(blank):
    trees = np.array([[[[2, 3, 4], [3, 2, blank]], [[2, 4, 4], [3, blank, blank]]]])
    with pytest.raises(ValueError, match="varying length"):
        genomes(trees).evo.drift()


def test_neutral_drift_follows_the_wright_fisher_model():
    size, genes = 10, 8
    log = simulators.neutral_drift(population=size, genes=genes, generations=30, runs=1500, seed=1)
    counts = np.arange(size + 1)
    step = stats.binom.pmf(counts, size, counts[:, None] / size)
    gaps, start = abs(counts - counts[:, None]) / size, stats.binom.pmf(counts, size, 0.5)
    hamming, squared = log.evo.drift(), log.evo.drift(metric="euclidean") ** 2
    for t in (1, 5, 30):
        by_chain = genes * start @ (np.linalg.matrix_power(step, t) * gaps).sum(axis=1)
        variance = genes * (1 - 1 / size) / 4 * (1 - (1 - 1 / size) ** t)
        for measured, expected in ((hamming[:, t], by_chain), (squared[:, t], variance)):
            assert abs(measured.mean() - expected) < 4 * stats.sem(measured.values)


@pytest.mark.parametrize("problem", problems.PROBLEMS)
def test_a_named_problem_has_its_optimum_at_the_target(problem):
    log = simulators.pso(problem=problem, generations=0, seed=1)
    at_target = problems.PROBLEMS[problem][0](log.target_genome.values)
    assert at_target == pytest.approx(log.optimum.item(), abs=1e-9)
    assert "target_genome" not in simulators.es(problem=problem, bounds=(1, 2), generations=0)


def test_the_target_of_plan_r1_codes_the_origin():
    bits = simulators.reproductive_plan(generations=0).target_genome.values.reshape(3, 10)
    assert [int("".join(map(str, x)), 2) for x in bits] == [512] * 3


def described(curves, *factors):
    dims = (*factors, "run", "generation")
    log = xr.Dataset({"distance": (dims, np.asarray(curves, float))})
    log = log.assign_coords(generation=10 * np.arange(log.sizes["generation"]))
    return log.evo.with_sense({"distance": "min"}).evo.drift().evo.describe()


def test_the_sentences_say_how_far_and_how_fast():
    text = described([[10, 8, 4, 2, 0], [11, 9, 5, 1, np.nan], [9, 7, 3, 2, 0]])
    assert "fell from 10 at generation 0 to 0 at generation 40" in text
    assert "in 3 of 3 runs" in text
    assert "by generation 20 (0.3 per generation), and nine tenths by generation 40" in text
    assert "the 1 that ended early" in text


@pytest.mark.parametrize("curves", [[[5, 4], [5, 6], [5, 3]], [[5, 2, 7, 3, 6]]])
def test_wandering_has_no_pace(curves):
    text = described(curves)
    assert "no trend" in text
    assert "Half" not in text


def test_many_groups_get_one_answer():
    curves = 20 - np.arange(24).reshape(8, 3, 1, 1) * np.linspace(0, 0.5, 5)
    text = described(curves, "problem", "algorithm")
    assert "fell in 23 of 24 cases" in text
    assert "to 8.5 for (problem 7, algorithm 2)" in text
    assert text.count(". ") < 5


def test_a_changed_drift_is_not_called_a_distance():
    drift = evostats.datasets.load("ants").evo.drift()
    assert "fell" in drift.evo.describe()
    assert "Half" not in (-drift).evo.describe() + drift.isel(generation=0).evo.describe()


def test_the_spread_of_shifts_is_not_called_a_shift():
    shift = simulators.neutral_drift(runs=3, generations=9, seed=1).evo.drift()
    assert "mean genome from where it began" in shift.isel(run=0).evo.describe()
    assert "where it began" not in shift.std("run").evo.describe()


def test_a_group_without_values_is_named():
    text = described([[[3, 2, 1]], [[np.nan] * 3]], "algorithm")
    assert "1 run for algorithm 0; there are none for algorithm 1" in text
