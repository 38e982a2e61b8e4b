"""Attainment against its definition, counted on a lattice."""

import itertools
import math
import runpy
from pathlib import Path

import moocore
import numpy as np
import pytest

import evostats
from tests.fronts.studies import brute_front, log_of, mixed_study, on_sphere, rivals


def attains(runs, goals):
    return (runs[:, 0, :, None] <= goals).all(axis=-1).any(axis=1)


def lattice(objectives, size=11):
    return np.indices([size] * objectives).reshape(objectives, -1).T - 1


@pytest.mark.parametrize("objectives", [2, 3])
def test_surfaces_are_the_least_goals_that_enough_runs_attain(objectives):
    runs = np.random.default_rng(0).integers(0, 9, (10, 1, 4, objectives)).astype(float)
    runs[3] = np.inf  # no feasible point
    levels, goals = {0: 1, 0.3: 3, 0.55: 6, 0.7: 7, 0.9: 9, 1: 10}, lattice(objectives)
    result = log_of(-runs, "max").evo.attainment(list(levels)).isel(group=0)
    for level, needed in levels.items():
        corners = -result.surface.sel(level=level).dropna("point").values
        reached = goals[attains(runs, goals).sum(axis=0) >= needed]
        np.testing.assert_array_equal(corners, brute_front(reached))
        assert result.runs.sel(level=level) == needed


@pytest.mark.parametrize("seed", range(6))
def test_the_pvalue_is_that_of_all_splits_of_the_runs(seed):
    runs = np.random.default_rng(seed).integers(0, 7, (10, 1, 3, 2)).astype(float)
    runs[4:] += seed % 3
    runs[9] += np.inf if seed == 1 else 0
    marks = attains(runs, lattice(2))

    def gaps(first):
        return marks[list(first)].mean(axis=0) - np.delete(marks, first, 0).mean(axis=0)

    own = gaps(range(4))
    every = np.array([abs(gaps(x)).max() for x in itertools.combinations(range(10), 4)])
    result = rivals(A=runs[:4], B=runs[4:]).evo.attainment_difference()
    ab, ba = result.sel(a="A", b="B"), result.sel(a="B", b="A")
    assert [ab.difference, ba.difference] == pytest.approx([own.max(), -own.min()])
    assert ab.pvalue == pytest.approx((every >= abs(own).max() - 1e-9).mean())
    assert ab.ahead == ((every >= own.max() - 1e-9).mean() <= 0.05)
    assert (ab.ahead | ba.ahead) == ab.significant
    there = attains(runs, ab.goal.values[None])
    assert there[:4].mean() - there[4:].mean() == pytest.approx(own.max())


def test_the_differences_are_those_of_moocore_also_beyond_64_runs():
    a, b = on_sphere(0, 40, 1, 6, 2), on_sphere(1, 40, 1, 6, 2, noise=0.3)
    sets = [np.c_[x.reshape(-1, 2), np.repeat(np.arange(1, 41), 6)] for x in (a, b)]
    counts = moocore.eafdiff(*sets)[:, 2]
    result = rivals(A=a, B=b).evo.attainment_difference()
    assert result.difference.values[[0, 1], [1, 0]] * 40 == pytest.approx(
        [counts.max(), -counts.min()]
    )
    shuffled = rivals(C=a + 9, B=b[::-1], A=a[:, :, ::-1]).evo.attainment_difference()
    assert shuffled.pvalue.sel(a="A", b="B") == result.pvalue.sel(a="A", b="B")


def test_each_group_can_be_ahead_somewhere():
    points = on_sphere(0, 16, 1, 3, 2) / 10
    result = rivals(A=points[:8] + [0, 1], B=points[8:] + [1, 0]).evo.attainment_difference()
    assert result.ahead.values.tolist() == [[False, True], [True, False]]
    assert "better" not in result.evo.describe()


def test_beyond_two_objectives_the_goal_shows_the_difference():
    log = mixed_study((2, 3, 5))
    result = log.evo.attainment_difference().sel(a="A", b="B")
    assert result.ahead.all()
    for m in (3, 5):
        own, runs = result.sel(problem=f"m{m}"), log.fitness.sel(problem=f"m{m}").values
        goal = own.goal.values[None, :m] + 1e-9
        a, b = (attains(x[:, -1:, :, :m], goal).mean() for x in runs)
        assert a - b == own.difference
    with pytest.raises(ValueError, match="there are 5 at problem='m5'"):
        log.evo.attainment()


def improving(seed, evaluations, scale=1.0):
    gain = 1 + 50 / np.array(evaluations)[:, None, None]
    points = on_sphere(seed, 8, len(evaluations), 6, 2) * gain * scale
    return log_of(points, evaluations=evaluations)


def test_unequal_costs_are_refused_unless_the_cheaper_group_is_ahead_anyway():
    dear = improving(1, [50, 100, 1000])
    log = evostats.combine({"cheap": improving(0, [50, 100]), "dear": dear})
    with pytest.raises(evostats.UnequalCostError, match="budget=100"):
        log.evo.attainment_difference()
    assert not log.evo.attainment_difference(budget=100).significant.any()
    assert log.evo.attainment_difference(budget=math.inf).ahead.sel(a="dear", b="cheap")
    early = log.isel(generation=[0, 1]).evo.attainment()
    np.testing.assert_array_equal(log.evo.attainment().surface, early.surface)
    winning = evostats.combine({"cheap": improving(0, [50, 100], 0.1), "dear": dear})
    assert winning.evo.attainment_difference().ahead.sel(a="cheap", b="dear")


def test_costs_that_differ_a_little_are_made_equal():
    dear = improving(1, [50, 100, 105])
    dear["fitness"][:, -1] /= 10
    log = evostats.combine({"A": improving(0, [50, 100]), "B": dear})
    result = log.evo.attainment_difference()
    assert not result.significant.any()
    assert "at 100 evaluations" in result.evo.describe()


def test_runs_that_were_cut_short_or_copied_decide_nothing():
    runs = [improving(seed, [10, 100, 1000][: 1 if seed else 3]).isel(run=0) for seed in range(8)]
    cut = evostats.combine(runs, "run").assign_coords(finished=("run", np.arange(8) == 0))
    log = evostats.combine({"cut": cut, "whole": improving(1, [10, 100, 1000])})
    with pytest.raises(evostats.UnequalCostError, match="stopped short"):
        log.evo.attainment_difference()
    copies = [np.repeat(on_sphere(seed, 1, 4, 5, 2), 8, axis=0) for seed in (0, 1)]
    result = rivals(A=copies[0], B=copies[1] + 1).evo.attainment_difference()
    assert np.isnan(result.pvalue.sel(a="A", b="B"))


def test_runs_without_a_feasible_point_are_behind_and_no_copies():
    points = on_sphere(0, 8, 4, 5, 2)
    failing = np.where(np.arange(8)[:, None, None, None] > 0, np.inf, points + 0.01)
    result = rivals(A=points, B=failing).evo.attainment_difference()
    assert result.n.values.tolist() == [8, 8]
    assert result.ahead.sel(a="A", b="B")


def test_records_of_single_points_are_an_archive():
    points = on_sphere(0, 5, 1, 9, 2)
    records = log_of(points.swapaxes(1, 2)).isel(individual=0, drop=True)
    np.testing.assert_array_equal(
        records.evo.attainment().surface, log_of(points).evo.attainment().surface
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: x.evo.attainment([25, 50]), "shares of the runs from 0 to 1"),
        (lambda x: x.evo.attainment(score="mean"), "Leave out score="),
        (lambda x: x.evo.attainment_difference(permutations=0), "from 1 to 1e6"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(ValueError, match=words):
        call(mixed_study())


def test_the_calibration_script_runs(capsys):
    script = Path(__file__).parents[2] / "simulators/calibration_fronts.py"
    names = runpy.run_path(str(script))
    names["main"](trials=2)
    assert capsys.readouterr().out.count("%") == len(names["DESIGNS"])
