"""Measures of populations, against loops over the nested lists that a log was built from."""

import collections
import itertools

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from scipy.spatial.distance import pdist

import evostats
from tests.logs import INF, NAN, ragged_lists

TARGET = np.array([1, 0, 1, 1])


def assert_each(measure, lists, expected):
    """Check every population, and that there is nothing outside the runs."""
    values = measure.transpose("run", "generation", ...).values
    for r, (fitness, genomes) in enumerate(zip(*lists, strict=True)):
        for g, population in enumerate(zip(fitness, genomes, strict=True)):
            np.testing.assert_allclose(values[r, g], expected(*population), rtol=1e-10, atol=1e-12)
        assert np.isnan(values[r, len(fitness) :]).all()


@pytest.fixture(params=range(4))
def bits(request):
    lists = ragged_lists(request.param, size=8)
    return evostats.from_arrays(*lists, sense="min"), lists


@pytest.fixture(params=range(4))
def reals(request):
    lists = ragged_lists(request.param, size=8, real=True)
    return evostats.from_arrays(*lists, sense="max"), lists


def test_summary_follows_the_surveys_conventions(bits):
    log, lists = bits
    quartiles = {"method": "averaged_inverted_cdf"}
    statistics = {
        "mean": np.mean,
        "median": np.median,
        "variance": lambda x: x.var(ddof=1),
        "min": np.min,
        "max": np.max,
        "q1": lambda x: np.quantile(x, 0.25, **quartiles),
        "q3": lambda x: np.quantile(x, 0.75, **quartiles),
        "iqr": lambda x: np.ptp(np.quantile(x, [0.25, 0.75], **quartiles)),
        "std_skewness": lambda x: stats.skew(x, bias=False) / np.sqrt(6 / len(x)),
        "std_kurtosis": lambda x: stats.kurtosis(x, bias=False) / np.sqrt(24 / len(x)),
    }
    table = log.evo.summary()
    for name, statistic in statistics.items():
        assert_each(table[name], lists, lambda f, _, statistic=statistic: statistic(f))
    assert table.n.sum() == sum(len(f) for run in lists[0] for f in run)


@pytest.mark.parametrize("n", [5, 6, 12, 31])
def test_a_summary_of_runs_has_the_iqm_and_the_medians_interval(n):
    values = np.random.default_rng(n).lognormal(size=n)
    table = evostats.from_arrays(values, sense="min").evo.summary()
    assert table.iqm == pytest.approx(stats.trim_mean(values, 0.25))
    interval = stats.quantile_test(values).confidence_interval(0.95)
    np.testing.assert_array_equal([table.median_low, table.median_high], interval)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_moments_survive_extreme_scales(scale):
    values = np.array([1.0, 2, 4, 9, 20])
    plain, scaled = (
        evostats.from_arrays(x, sense="min").evo.summary() for x in (values, values * scale)
    )
    assert scaled.std_kurtosis == pytest.approx(plain.std_kurtosis.item())


def test_distances_of_bits(bits):
    log, lists = bits
    assert_each(log.evo.drift("1011"), lists, lambda _, g: (g != TARGET).sum(axis=1).mean())
    near = log.evo.hamming_ball(1, TARGET)
    assert_each(near, lists, lambda _, g: ((g != TARGET).sum(axis=1) <= 1).sum())
    first = lists[1][0][0]
    assert log.evo.distance(TARGET)[0, 0, : len(first)].values.tolist() == [
        *(first != TARGET).sum(1)
    ]


def test_distances_of_reals(reals):
    log, lists = reals
    assert_each(
        log.evo.drift(TARGET), lists, lambda _, g: np.linalg.norm(g - TARGET, axis=1).mean()
    )


def test_long_genomes_do_not_overflow_a_byte():
    log = evostats.from_arrays([[[1]]], np.ones((1, 1, 1, 1000), np.uint8), sense="min")
    assert log.evo.drift(0) == 1000


def test_tours_are_sets_of_edges():
    tours = [[0, 1, 2, 3, 4], [2, 1, 0, 4, 3], [0, 2, 1, 3, 4], [0, 2, 4, 1, 3]]
    log = evostats.from_arrays([[[1, 1, 2, 3]]], [[tours]], sense="min", kind="tour")
    assert log.evo.distance(tours[0]).values.ravel().tolist() == [0, 0, 2, 5]
    assert log.evo.diversity("unique") == 3
    edges = [{frozenset(e) for e in itertools.pairwise([*t, t[0]])} for t in tours]
    expected = np.mean([len(a - b) for a, b in itertools.combinations(edges, 2)])
    assert log.evo.diversity("hamming").item() == pytest.approx(expected)


def test_symbols():
    log = evostats.from_arrays([[[1, 2, 3]]], [[[[*"ACG"], [*"ACT"], [*"GCT"]]]], sense="min")
    assert log.evo.distance("ACX").values.ravel().tolist() == [1, 1, 2]
    assert "".join(log.evo.consensus().values.ravel()) == "ACT"
    assert "".join(log.evo.champion().values.ravel()) == "ACG"
    assert log.evo.alleles().lost == 1


def test_diversity(bits, reals):
    for log, lists in (bits, reals):
        assert_each(log.evo.diversity(), lists, lambda _, g: g.var(axis=0, ddof=1).sum())
        assert_each(
            log.evo.diversity("inertia"), lists, lambda _, g: ((g - g.mean(axis=0)) ** 2).sum()
        )
        assert_each(
            log.evo.diversity("hamming"), lists, lambda _, g: 4 * pdist(g, "hamming").mean()
        )
        assert_each(log.evo.diversity("unique"), lists, lambda _, g: len(np.unique(g, axis=0)))
    log, lists = bits

    def entropy(_, g):
        return stats.entropy([g.mean(axis=0), 1 - g.mean(axis=0)], base=2).mean()

    assert_each(log.evo.diversity("entropy"), lists, entropy)


def test_a_converged_population_far_from_zero_keeps_its_tiny_diversity():
    genome = 1e9 + np.array([[[[0.0], [2**-20]]]])
    assert evostats.from_arrays([[[1, 1]]], genome, sense="min").evo.diversity() == 2**-41


def test_alleles_and_their_dominance(bits):
    log, lists = bits

    def share(g):
        return np.maximum(g.sum(axis=0), len(g) - g.sum(axis=0)) / len(g)

    counts = log.evo.alleles(0.75)
    assert_each(counts.lost, lists, lambda _, g: (share(g) == 1).sum())
    assert_each(counts.converged, lists, lambda _, g: (share(g) > 0.75).sum())
    for run, times in zip(lists[1], log.evo.dominance_time(0.75).values, strict=True):
        reached = np.array([share(g) >= 0.75 for g in run])
        assert times.tolist() == np.where(reached.any(0), reached.argmax(0), INF).tolist()


def test_champion_and_consensus(bits, reals):
    for (log, lists), fittest in ((bits, np.argmin), (reals, np.argmax)):
        assert_each(log.evo.champion(), lists, lambda f, g, fittest=fittest: g[fittest(f)])
        assert_each(log.evo.consensus(), lists, lambda _, g: g.mean(axis=0))
    log, lists = reals
    assert_each(log.evo.consensus(weighted=True), lists, lambda f, g: np.average(g, 0, f))
    log, lists = bits
    assert_each(log.evo.consensus(weighted=True), lists, lambda f, g: np.average(g, 0, f.max() - f))


def test_census(bits):
    log, lists = bits
    counts = log.evo.census()

    def counted(_, g):
        found = collections.Counter("".join(map(str, genes)) for genes in g)
        return [found[genotype] for genotype in counts.genotype.values]

    assert_each(counts, lists, counted)
    few = log.evo.census(top=3)
    assert few.genotype.values.tolist() == [*counts.genotype.values[:3], "other"]
    assert few.sum() == counts.sum()


def test_a_missing_fitness_leaves_the_genome_in_its_population():
    log = evostats.from_arrays([[[1, NAN]]], [[[[0, 0], [1, 1]]]], sense="min")
    assert log.evo.summary().n == 1
    assert log.evo.diversity("hamming") == 2


@pytest.mark.parametrize(
    ("dtype", "genes", "alleles"), [("u1", 3, 2), ("u1", 6, 9), ("f8", 4, 20), ("f2", 2, 3)]
)
def test_a_census_of_several_batches_equals_counting(dtype, genes, alleles):
    rng = np.random.default_rng(0)
    genome = rng.integers(0, alleles, (2, 700, 100, genes))
    genome[1, 500:, :40] = alleles - 1
    fitness = np.where(rng.random(genome.shape[:3]) < 0.1, np.nan, 1.0)
    fitness[0, 3] = np.nan
    dims = ("run", "generation", "individual")
    log = xr.Dataset(
        {"fitness": (dims, fitness), "genome": ((*dims, "gene"), genome.astype(dtype))}
    )
    codes = np.where(np.isnan(fitness), -1, genome @ alleles ** np.arange(genes))
    commonest = [code for code, _ in collections.Counter(codes[codes >= 0].tolist()).most_common(5)]
    expected = (codes[..., None] == commonest).sum(axis=2).astype(float)
    expected = np.dstack([expected, (codes >= 0).sum(axis=2) - expected.sum(axis=2)])
    expected[0, 3] = np.nan
    np.testing.assert_array_equal(log.evo.census(top=5), expected)


@pytest.mark.parametrize("var", ["genome", "fitness"])
def test_a_census_of_nobody_has_no_types(var):
    log = evostats.from_arrays([[[1.0, 2.0]]], [[[[0, 1], [1, 1]]]], sense="max")
    assert log.where(log.fitness > 2).evo.census(var).shape == (1, 1, 0)
