"""The report's verdicts on several objectives."""

import contextlib
import itertools
import math
import re

import numpy as np
import pytest
import xarray as xr

import evostats
from evostats.inference.pairwise import Pairs
from evostats.reporting.agreement import with_agreement
from evostats.reporting.comparison import comparison
from evostats.reporting.methods import methods
from evostats.reporting.parts import Text
from evostats.reporting.sections import sections_of
from evostats.reporting.study import study_of
from tests.fronts.studies import mixed_study, on_sphere, rivals


def verdicts(log, reference=None):
    study = study_of(log, None, None, None, None, reference)
    (outcome,) = study.outcomes
    budget = next(iter(outcome.readings.values()))
    return with_agreement(comparison(outcome, budget, None, ""), study, outcome, budget, "")


def along_front(seed, start, end, gap):
    x = np.linspace(start, end, 20)
    noise = 0.003 * np.random.default_rng(seed).normal(size=(20, 1, 1, 2))
    return np.stack([x, 1 - np.sqrt(x)], axis=-1) + gap + noise


def test_a_third_algorithm_changes_no_verdict_between_two_others():
    # A covers the whole front loosely, and B its middle closely. C is far from it.
    pair = {"A": along_front(0, 0, 1, 0.06), "B": along_front(1, 0.05, 0.7, 0)}
    poor = along_front(2, 0, 1, 1) + 4 * np.random.default_rng(3).random((20, 1, 20, 2))
    alone, beside = verdicts(rivals(**pair)), verdicts(rivals(**pair, C=poor))
    assert alone.headline == "B is better than A."
    assert beside.headline == "B is better than A and C."
    two, three = (found.parts[0].result.sel(a="B", b="A") for found in (alone, beside))
    assert (two.a12, two.pvalue) == (three.a12, three.pvalue)
    assert "favours A over B only because other groups have moved" in beside.remarks[0]


def test_better_needs_both_indicators():
    log = rivals(A=along_front(0, 0, 1, 0.06), B=along_front(1, 0.05, 0.7, 0))
    assert log.evo.hypervolume(6).evo.mannwhitney().a12.sel(a="A", b="B") > 0.9
    found = verdicts(log, reference=6)
    assert found.headline == "The two indicators do not agree, so none is shown to be better."
    assert "Only the hypervolume favours A over B" in found.remarks[0]
    assert "Only IGD+ favours B over A" in found.remarks[0]


def test_a_verdict_that_only_the_correction_removes_is_named():
    points = on_sphere(0, 12, 1, 8, 2)
    pair = {"A": points[:4], "B": points[4:8] + 1}
    assert verdicts(rivals(**pair)).headline == "A is better than B."
    assert "Alone with B, A would be better" in verdicts(rivals(**pair, C=points[8:])).remarks[0]


@pytest.mark.parametrize("sense", ["min", "max"])
def test_problems_of_any_objectives_are_counted(sense):
    log = mixed_study()
    if sense == "max":
        log = log.assign(fitness=-log.fitness).evo.with_sense("max")
    assert verdicts(log).headline == "A is better than B on 2 of 2 problems, and never worse."


def test_a_group_without_a_feasible_point_is_worse():
    log = rivals(A=on_sphere(0, 8, 3, 5, 2), B=np.full((8, 3, 5, 2), np.inf))
    assert verdicts(log).headline == "A is better than B."


def test_unequal_budgets_are_read_at_equal_cost():
    points = on_sphere(0, 16, 2, 8, 2) * np.array([2, 1])[:, None, None]
    short = evostats.from_arrays(points[:8, :1], sense=["min"] * 2, evaluations=[10])
    long = evostats.from_arrays(points[8:], sense=["min"] * 2, evaluations=[10, 100])
    found = verdicts(evostats.combine({"short": short, "long": long}))
    assert not found.parts[0].result.significant.any()
    assert "at 10 evaluations" in found.parts[0].result.evo.describe()


def study_with(gaps, runs=12):
    """One problem for each row of gaps, which say how far A, B and C lie behind the front."""
    problems = {
        f"p{i}": rivals(
            **{
                name: on_sphere(3 * i + j, runs, 1, 8, 2) + gap
                for j, (name, gap) in enumerate(zip("ABC", row, strict=True))
            }
        )
        for i, row in enumerate(gaps)
    }
    return evostats.combine(problems, "problem")


@pytest.mark.parametrize(
    "gaps",
    [
        [[0, 1, 0], [0, 0, 1]],
        [[0, 1, 0], [0, 0, 1], [0, 1, 1]],
        *np.random.default_rng(0).choice([0, 1, 2], (4, 2, 3), p=[0.5, 0.3, 0.2]).tolist(),
    ],
)
def test_the_headline_counts_the_problems_on_which_the_table_has_every_rival_beaten(gaps):
    found = verdicts(study_with(gaps))
    table = found.parts[0].result
    better = table.significant & (table.a12 > 0.5)
    sweeps = (better.sum("b") == 2).sum("problem").where(~better.any(["problem", "a"]).values, 0)
    claims = re.findall(r"(\w) is better than every rival on (\d) of", found.headline)
    assert claims == [(x.a.item(), str(x.item())) for x in sweeps if x]


def test_the_finding_has_the_caveats_of_its_own_test_alone():
    enough = verdicts(study_with([[0, 1, 2]] * 2))
    assert enough.results[1].too_small  # Friedman's test, on two problems
    assert not enough.remarks
    # Of 5 v 5 runs, p is at least 2 / 252, and three pairs on three problems need 0.05 / 9.
    few = verdicts(study_with([[0, 1, 2]] * 3, runs=5))
    assert few.headline == "There are too few runs to detect any difference."
    assert sum("too small" in remark for remark in few.remarks) == 1


def test_the_methods_give_each_sense_and_each_correction():
    log = study_with([[0, 1, 9]] * 2)
    found = verdicts(log, reference=4)
    text = methods(study_of(log, None, None, None, None, 4), found.results, [])[0].text
    for words in (text, found.parts[0].result.evo.describe()):
        assert "IGD+ (lower is better)" in words
        assert "hypervolume (higher is better)" in words
        assert "(Bonferroni)" in words
    assert "is 0 in all runs, for lack of a feasible point" in " ".join(found.remarks)


def with_a_crash(log, **run):
    """Cut one run short, after a tenth of the evaluations."""
    finished = xr.ones_like(log.fitness.isel(generation=0, individual=0, objective=0), bool)
    finished = finished.reset_coords(drop=True).drop_attrs()
    finished.loc[run] = False
    return log.assign_coords(finished=finished, evaluations=xr.where(finished, 100, 10))


def at_the_ends(log):
    study = study_of(log, None, None, None, None, None)
    (outcome,) = study.outcomes
    return with_agreement(comparison(outcome, math.inf, None, ""), study, outcome, None, "")


def test_a_crash_takes_the_verdicts_of_its_pairs_on_its_problem_and_changes_no_other():
    log = study_with([[0, 1, 2], [2, 1, 0]], runs=7)
    whole = at_the_ends(log).parts[0].result
    found = at_the_ends(with_a_crash(log, problem="p1", algorithm="A", run=0))
    table = found.parts[0].result
    assert whole.significant.sum() == 12
    assert table.pvalue_adjusted.sel(problem="p1", a="A", b=["B", "C"]).isnull().all()
    for others in ({"problem": "p0"}, {"a": "B", "b": "C"}):
        np.testing.assert_allclose(*(x.pvalue_adjusted.sel(others) for x in (table, whole)))
    assert "leaves out 2 of the 6 comparisons, on 1 problem," in found.headline
    assert "other groups have moved" not in " ".join(found.remarks)


def test_the_headline_says_what_a_late_algorithm_was_not_run_on():
    log = study_with([[0, 1, 2], [0, 1, 2]])
    late = log.where((log.algorithm != "A") | (log.problem == "p0"))
    assert "leaves out 2 of the 6 comparisons, on 1 problem," in verdicts(late).headline


def test_pairs_that_are_not_tested_hold_no_number():
    alone = Pairs(3, np.array([0]), np.array([1]), "none", 0.05, ())
    square = alone.square(np.array([[0.25]]), np.array([[0.75]]))[0]
    assert (square[0, 1], square[1, 0]) == (0.25, 0.75)
    assert np.isnan(square).sum() == 7


def crashing():
    """B is behind A, and loses four runs at 20 evaluations on p1. A loses three on p2."""
    rec = evostats.Recorder(["min", "min"])
    crashed = {("B", "p1"): 4, ("A", "p2"): 3}
    for name, problem, seed in itertools.product("AB", ("p1", "p2"), range(10)):
        points = np.random.default_rng(seed).dirichlet([1, 1], 8) + (name == "B")
        with contextlib.suppress(RuntimeError), rec.run(algorithm=name, problem=problem) as run:
            for spent in (10, 20, 30, 40):
                run.record(points + 10 / spent, evaluations=spent)
                if spent == 20 and seed < crashed.get((name, problem), 0):
                    raise RuntimeError
    return rec.to_dataset()


def test_a_budget_that_crashes_set_is_in_the_headline_and_every_crash_is_counted():
    finding = sections_of(study_of(crashing(), None, None, None, None, None))[0]
    texts = [part for part in finding.parts if isinstance(part, Text)]
    assert texts[1].text.endswith("cut short set the budget, so the end may differ.")
    assert any("in all: 3 runs of A and 4 runs of B." in part.text for part in texts)


def test_the_fronts_are_drawn_at_the_budget_that_was_asked_for(tmp_path):
    crashing().sel(problem="p1").evo.report(tmp_path / "page.html", budget=10)
    assert "At the end of each run" not in (tmp_path / "page.html").read_text("utf-8")
