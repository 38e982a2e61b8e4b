"""Logs that hold the offspring which selection dropped, beside the population."""

import numpy as np
import pytest
from scipy import stats

import evostats

MEMBERS, OFFSPRING, GENERATIONS = 5, 10, 12


def evolved(runs, plus, choose):
    """Record runs whose mutation mostly harms, and return each step's members and offspring."""
    rec, rng, steps = evostats.Recorder("max"), np.random.default_rng(0), []
    for _ in range(runs):
        run, values, parents = rec.run(), list(rng.normal(size=MEMBERS)), [[]] * MEMBERS
        members = list(range(MEMBERS))
        run.record(values, ids=members, parents=parents, dropped=[False] * MEMBERS)
        for _ in range(GENERATIONS):
            born = list(range(len(values), len(values) + OFFSPRING))
            for parent in rng.choice(members, OFFSPRING):
                values.append(values[parent] + rng.normal(-2))
                parents.append([parent])
            before, pool = members, np.array(members * plus + born)
            members = pool[choose(np.take(values, pool), rng)[:MEMBERS]].tolist()
            rows = members + [child for child in born if child not in members]
            marks = np.arange(len(rows)) >= MEMBERS
            lineage = {"ids": rows, "parents": [parents[row] for row in rows]}
            run.record(np.take(values, rows), dropped=marks, **lineage)
            steps.append([np.take(values, some) for some in (before, members, born)])
            steps[-1].append(np.take(values, [parents[child][0] for child in born]))
    return rec.to_dataset(), steps


def at_random(values, rng):
    return rng.permutation(len(values))


def the_best(values, rng):
    return np.argsort(-values)


@pytest.mark.parametrize("plus", [True, False])
def test_blind_survival_shows_no_selection(plus):
    log, _ = evolved(100, plus, at_random)
    assert log.evo.neutrality().significant.sum() <= stats.binom.ppf(0.995, 100, 0.05)
    moved = log.evo.selection().price_selection.sum("generation")
    assert stats.ttest_1samp(moved, 0).pvalue > 0.005


@pytest.mark.parametrize("plus", [True, False])
def test_the_response_is_that_of_the_members(plus):
    log, steps = evolved(1, plus, the_best)
    response = log.evo.selection().response.values[0, 1:]
    assert response == pytest.approx([after.mean() - before.mean() for before, after, *_ in steps])
    assert log.evo.neutrality().significant.all()


def test_under_comma_selection_all_offspring_make_the_transmission():
    log, steps = evolved(1, False, the_best)
    found = log.evo.selection().isel(run=0, generation=slice(1, None))
    changes = [born.mean() - parents.mean() for *_, born, parents in steps]
    assert found.price_transmission.values == pytest.approx(changes)
    spreads = [born.std() for _, _, born, _ in steps]
    assert found.intensity.values == pytest.approx(found.differential.values / spreads)


@pytest.mark.parametrize("plus", [True, False])
def test_a_member_chosen_twice_coalesces_once(plus):
    log, _ = evolved(100, plus, lambda values, rng: rng.integers(len(values), size=MEMBERS))
    pool = MEMBERS * plus + OFFSPRING
    # Two draws take one place of the pool, or two that share a parent. Two survivors never do.
    of_survivors = plus * MEMBERS * (MEMBERS - 1) / pool**2
    exact = 1 / pool + (1 - 1 / pool - of_survivors) / MEMBERS
    assert (1 / log.evo.effective_size()).mean() == pytest.approx(exact, rel=0.06)


def test_a_census_counts_the_members():
    log, steps = evolved(1, True, the_best)
    counts = log.evo.census("fitness").isel(run=0, generation=-1).to_series()
    assert sorted(counts[counts > 0].index) == sorted(steps[-1][1])
