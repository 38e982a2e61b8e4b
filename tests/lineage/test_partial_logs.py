"""A log that lacks births, generations or parents gives a right value, NaN, or an error."""

import numpy as np
import pytest

import evostats
from evostats.log.refusals import UnequalCostError
from tests.lineage.pedigrees import evolved
from tests.reporting.test_lineage import lines


def by_ids(ids, parents):
    return evostats.from_arrays(ids, sense="max", ids=ids, parents=parents)


@pytest.fixture(scope="module")
def steady():
    """Each step's child replaces the second member, and every other one beats their parent."""
    ids = [[0, 1 + step] for step in range(9)]
    fitness = [[0, (-1) ** step] for step in range(9)]
    parents = [[-1, -1]] + [[-1, 0]] * 8
    return evostats.from_arrays([fitness], sense="max", ids=[ids], parents=[parents])


def test_masked_births_are_not_logged(steady):
    assert steady.evo.operators().success_rate == 0.5
    for log in (steady, steady.assign_coords(evaluations=steady.generation + 2)):
        kept = log.where(log.fitness >= 0)
        credit = kept.evo.operators()
        assert credit.logged_births == 0.5
        assert credit[["success_rate", "gain"]].to_dataarray().isnull().all()
    assert "counts as transmission" in kept.evo.selection().evo.describe()


def test_births_in_gaps_are_not_logged(steady):
    credit = steady.isel(generation=slice(None, None, 2)).evo.operators()
    assert credit.logged_births == 0.5
    assert credit.success_rate.isnull().all()


def test_times_of_birth_are_no_gaps(steady):
    timed = steady.assign_coords(generation=10 * steady.generation)
    assert timed.evo.operators().success_rate == 0.5
    assert timed.evo.coalescence().time == 10


@pytest.mark.parametrize(
    "name", ["takeover_time", "coalescence", "founders", "ancestry", "phylogeny"]
)
def test_thinned_lines_are_refused(steady, name):
    for log in (steady, evolved(0, 1, 8, 3, 2)):
        with pytest.raises(ValueError, match=r"only one in 2\. If you selected generations"):
            getattr(log.isel(generation=slice(None, None, 2)).evo, name)()


def test_a_takeover_within_a_gap_has_no_time(steady):
    result = steady.isel(generation=[0, 4, 5, 6]).evo.coalescence()
    assert result.time.isnull().all()


def test_an_earlier_generation_does_not_stand_for_the_last():
    ids = [[0, 1], [2, 3], [4, 5], [6, 7]]
    broken = [[-1, -1], [0, 0], [2, 99], [4, 5]]
    log = by_ids([ids], [broken])
    assert "The tree of generation 3 is not known" in log.evo.phylogeny().evo.describe()
    assert "common ancestor" not in log.evo.coalescence().evo.describe()
    earlier = log.evo.phylogeny().sel(generation=1).evo.describe()
    assert "The tree of generation 1 has a diversity of 2," in earlier
    both = by_ids([ids, ids[:3]], [broken, [[-1, -1], [0, 0], [2, 3]]])
    assert "a diversity of 4 in the 1 of 2 runs that tell" in both.evo.phylogeny().evo.describe()


def test_partial_sums_and_unknown_runs_are_named():
    ids = [[0, 1], [2, 3], [4, 5], [6, 7]]
    log = by_ids([ids, ids], [[[-1, -1], [1, 1], [2, 99], [5, 5]], [[-1, -1]] + [[98, 99]] * 3])
    text = log.evo.selection().evo.describe()
    assert "Over only 2 of the 3 steps, the population's mean changed by 4: 1 by selection" in text
    assert "over only 2 of the 3 steps" in log.evo.effective_size().evo.describe()
    for name in ("selection", "effective_size", "neutrality", "takeover_time", "coalescence"):
        assert "cannot tell for 1 of the 2 runs" in getattr(log.evo, name)().evo.describe()


def test_births_without_deaths_get_no_verdict():
    """Only the best ever breeds, but it is in no generation after its birth."""
    ids = [[2 * step, 2 * step + 1] for step in range(8)]
    fitness = [[0, 9]] + [[1, 2]] * 7
    parents = [[-1, -1]] + [[1, 1]] * 7
    log = evostats.from_arrays([fitness], sense="max", ids=[ids], parents=[parents])
    with pytest.raises(ValueError, match="parents to be in the generation before"):
        log.evo.neutrality()
    assert lines(log)[0].startswith("Too few parents are in the generation before")


@pytest.mark.parametrize("has_clock", [True, False])
def test_values_of_runs_keep_their_cost(has_clock):
    logs = {"short": evolved(1, 6, 2, 4, 2), "long": evolved(2, 6, 29, 4, 2)}
    if has_clock:
        logs = {k: x.assign_coords(evaluations=4 * x.generation + 4) for k, x in logs.items()}
    log = evostats.combine(logs)
    unit = "evaluations" if has_clock else "logged values"
    with pytest.raises(UnequalCostError, match=f"in {unit}: 'short': 12; 'long': 120"):
        log.evo.ancestry().steps.evo.with_sense("max").evo.compare()
    with pytest.raises(UnequalCostError):
        log.evo.ancestry().steps.evo.with_sense("min").evo.compare()
    assert log.evo.ancestry().evo.table()["born"].notna().all()
    for values in (log.evo.coalescence().time, log.evo.effective_size(over="generation")):
        assert f"12 to 120 {unit}" in values.evo.kruskal().evo.describe()


def test_sackins_index_of_a_living_ancestor():
    log = by_ids([[[0], [0, 1, 2]]], [[[-1], [-1, 0, 0]]])
    assert log.evo.phylogeny().sackin.values.tolist() == [[1, 3]]


def test_a_summary_of_effective_sizes_names_its_mean():
    summary = evolved(0, 3, 2, 4, 2).evo.effective_size(over="generation").evo.summary()
    assert "a mean over runs is arithmetic" in summary.evo.describe()


def test_a_later_start_does_not_date_a_split_that_came_before_it():
    ids, parents = [[[0, 1], [0, 2], [0, 3], [0, 4]]], [[[-1, -1], [-1, 0], [-1, 2], [-1, 3]]]
    log = by_ids(ids, parents)
    assert log.evo.coalescence().depth.values.tolist() == [[np.inf, 1, 2, 3]]
    with pytest.raises(ValueError, match="coalescence"):
        log.sel(generation=slice(1, None)).evo.coalescence()
