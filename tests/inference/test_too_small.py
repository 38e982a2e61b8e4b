"""``too_small`` on both sides of its edge: the rarest outcome's chance, counted by enumeration."""

import functools
import itertools
import math

import numpy as np
import pytest
from scipy import stats

import evostats
from tests.logs import results, suite

SAID = "the design is too small"


def apart(sizes):
    return results([100.0 * group + np.arange(size) for group, size in enumerate(sizes)])


def deals(ranks, sizes):
    """Yield every way to deal the ranks to groups of these sizes."""
    if not sizes:
        yield ()
        return
    for first in itertools.combinations(ranks, sizes[0]):
        for rest in deals([rank for rank in ranks if rank not in first], sizes[1:]):
            yield (first, *rest)


def chance_of_the_largest(statistics):
    statistics = np.fromiter(statistics, float)
    return np.isclose(statistics, statistics.max()).mean()


@functools.cache
def rarest_gap(sizes):
    """The chance of the widest gap between the mean ranks of the first two groups."""
    every = deals(range(sum(sizes)), sizes)
    return chance_of_the_largest(abs(np.mean(a) - np.mean(b)) for a, b, *_ in every)


def assert_edge(test, rarest):
    """The flag turns where alpha passes the smallest p-value, and the sentence follows it."""
    below, above = test(alpha=rarest * 0.99), test(alpha=rarest * 1.01)
    assert below.too_small
    assert not above.too_small
    assert SAID in below.evo.describe().lower()
    assert SAID not in above.evo.describe().lower()


@pytest.mark.parametrize("sizes", [(3, 3), (4, 4), (2, 7)])
@pytest.mark.parametrize(
    "test",
    [
        evostats.mannwhitney,
        evostats.compare,
        functools.partial(evostats.posthoc, method="conover"),
        functools.partial(evostats.posthoc, method="dscf"),
    ],
    ids=["mannwhitney", "compare", "conover", "dscf"],
)
def test_two_groups(test, sizes):
    assert_edge(functools.partial(test, apart(sizes)), rarest_gap(sizes))


@pytest.mark.parametrize(
    ("options", "family"), [({}, 3), ({"control": 0}, 2), ({"adjust": "none"}, 1)]
)
def test_the_family_of_pairs_counts(options, family):
    test = functools.partial(evostats.mannwhitney, apart((4, 4, 4)), **options)
    assert_edge(test, family * rarest_gap((4, 4)))


@pytest.mark.parametrize(("family", "size"), [("table", 3), ("problem", 1)])
def test_the_family_of_a_table_counts(family, size):
    log = evostats.combine(dict.fromkeys("fgh", apart((4, 4))), "problem")
    assert_edge(functools.partial(evostats.compare, log, family=family), size * rarest_gap((4, 4)))


@pytest.mark.parametrize("sizes", [(3, 3), (2, 2, 2), (2, 2, 3)])
def test_kruskal(sizes):
    # Without ties, H rises with this sum.
    every = deals(range(sum(sizes)), sizes)
    rarest = chance_of_the_largest(sum(sum(g) ** 2 / len(g) for g in deal) for deal in every)
    assert_edge(functools.partial(evostats.kruskal, apart(sizes)), rarest)


def test_dunn_where_the_outcomes_are_too_few():
    assert_edge(functools.partial(evostats.dunn, apart((3, 3))), rarest_gap((3, 3)))


def test_dunn_where_the_normal_approximation_cannot_get_there():
    # The outer groups have the mean ranks 2 and 8, and the ranks 1 to 9 have the variance 7.5.
    smallest = 3 * 2 * stats.norm.sf(6 / math.sqrt(7.5 * 2 / 3))
    assert smallest > 3 * rarest_gap((3, 3, 3))
    assert_edge(functools.partial(evostats.dunn, apart((3, 3, 3))), smallest)


@pytest.mark.parametrize("sizes", [(3, 3), (4, 4)])
def test_anytime(sizes):
    curves = [100.0 * k + np.arange(n)[:, None] - np.arange(3) for k, n in enumerate(sizes)]
    assert_edge(functools.partial(evostats.anytime, results(curves)), rarest_gap(sizes))


@pytest.mark.parametrize("problems", [3, 5, 6])
def test_wilcoxon(problems):
    signs = np.array(list(itertools.product([-1, 1], repeat=problems)))
    rarest = chance_of_the_largest(abs(signs @ np.arange(1, problems + 1)))
    log = suite([np.zeros(problems), np.arange(1, problems + 1)])
    assert_edge(functools.partial(evostats.wilcoxon, log), rarest)


@pytest.mark.parametrize(("groups", "problems"), [(2, 5), (3, 2), (3, 3)])
def test_friedman(groups, problems):
    tables = itertools.product(itertools.permutations(range(groups)), repeat=problems)
    rarest = chance_of_the_largest((np.sum(table, axis=0) ** 2).sum() for table in tables)
    log = suite(np.arange(groups)[:, None] * np.arange(1, problems + 1))
    assert_edge(functools.partial(evostats.friedman, log), rarest)
