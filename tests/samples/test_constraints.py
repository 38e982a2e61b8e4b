"""Deb's rules in every test, against the same runs under a penalty that orders them alike."""

import itertools

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats

PENALTY = 1e6


@pytest.fixture(scope="module", params=["min", "max"])
def logs(request):
    """A log whose infeasible points have the best objectives, and its penalised twin."""
    rng = np.random.default_rng(5)
    dims = ("algorithm", "problem", "run", "generation", "individual")
    shape, sign = (3, 6, 10, 4, 5), 1 if request.param == "min" else -1
    hardness = np.add.outer([0.0, 0.6, 1.2], np.linspace(0, 5, 6))[..., None, None, None]
    violation = np.maximum(rng.normal(hardness, 1, shape), 0)
    objective = np.where(violation > 0, rng.random(shape), 5 + rng.random(shape))
    coords = {"algorithm": ["A", "B", "C"], "problem": list("uvwxyz")}
    coords |= {"generation": range(4), "evaluations": ("generation", [5.0, 10, 15, 20])}
    penalised = np.where(violation > 0, PENALTY + violation, objective)
    log = xr.Dataset({"fitness": (dims, sign * objective), "violation": (dims, violation)}, coords)
    twin = xr.Dataset({"fitness": (dims, sign * penalised)}, coords)
    return log.evo.with_sense(request.param), twin.evo.with_sense(request.param)


CALLS = {
    "kruskal": lambda log: log.evo.kruskal().pvalue,
    "median": lambda log: log.evo.kruskal(score="median").pvalue,
    "budget": lambda log: log.evo.kruskal(budget=12).pvalue,
    "measure": lambda log: log.evo.fixed_budget(12, score="median").evo.kruskal().pvalue,
    "individuals": lambda log: log.isel(run=0).evo.kruskal().pvalue,
    "generations": lambda log: log.isel(run=0, algorithm=2).evo.kruskal().pvalue,
    "dunn": lambda log: log.evo.dunn().pvalue,
    "mannwhitney": lambda log: log.evo.mannwhitney().a12,
    "posthoc": lambda log: log.evo.posthoc("conover").pvalue_adjusted,
    "equivalence": lambda log: log.evo.equivalence(0.2).least_margin,
    "compare": lambda log: log.evo.compare().pvalue,
    "anytime": lambda log: log.evo.anytime(permutations=99).pvalue_adjusted,
    "friedman": lambda log: log.evo.friedman().mean_rank,
    "one run each": lambda log: log.isel(run=[0]).evo.friedman().mean_rank,
    "wilcoxon": lambda log: log.evo.wilcoxon().rank_sum,
    "bayes": lambda log: log.evo.bayes(0.05).p_better,
    "improvement": lambda log: log.evo.aggregate(statistic="improvement").estimate,
    "champion": lambda log: log.evo.best_so_far().evo.mannwhitney().a12,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_verdict_is_that_of_the_penalised_twin(logs, name):
    found, expected = (CALLS[name](log) for log in logs)
    np.testing.assert_allclose(found, expected)


def test_feasibility_equals_a_count(logs):
    log = logs[0]
    least = log.violation.values[:, :, :, :2].min(axis=(3, 4))
    result = log.evo.feasibility(budget=12).transpose("algorithm", "problem", ...)
    feasible = (least == 0).sum(axis=2)
    np.testing.assert_allclose(result.rate, feasible / 10)
    np.testing.assert_allclose(result.mean_violation, least.mean(axis=2))
    a, c = feasible[0, 1], feasible[2, 1]
    expected = stats.fisher_exact([[a, 10 - a], [c, 10 - c]]).pvalue
    assert result.pvalue.sel(problem="v", a="A", b="C").item() == pytest.approx(expected)


def test_feasibility_takes_several_objectives(logs):
    log = logs[0]
    both = log.assign(fitness=xr.concat([log.fitness, -log.fitness], "objective"))
    both = both.evo.with_sense(["min", "max"])
    np.testing.assert_array_equal(both.evo.feasibility().rate, log.evo.feasibility().rate)


def test_a_result_records_the_infeasible_runs(logs):
    least = logs[0].violation.min(["generation", "individual"])
    result = logs[0].evo.compare().transpose("algorithm", "problem", ...)
    np.testing.assert_array_equal(result["infeasible"], (least > 0).sum("run"))
    np.testing.assert_allclose(result["median_violation"], least.median("run"))


def test_a_group_without_violations_does_not_pass_for_feasible(logs):
    log = logs[0]
    parts = {"A": log.sel(algorithm="A"), "cheat": log.sel(algorithm="C").drop_vars("violation")}
    parts["cheat"]["fitness"].attrs.pop("constrained", None)
    with pytest.raises(evostats.UnsafeVerdictError, match="'cheat' has runs without a 'violation'"):
        evostats.combine(parts).evo.compare()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: log.evo.friedman(per_problem="median"), "no feasible median"),
        (lambda log: log.evo.wilcoxon(per_problem="mean"), "no feasible mean"),
        (
            lambda log: log.assign_coords(
                optimum=5.0 * log.fitness.pipe(np.sign).mean()
            ).evo.cec_score(2017),
            "infeasible runs have none",
        ),
        (lambda log: log.evo.offline(), "feasible best from the start"),
        (lambda log: log.evo.progress(), "feasible best from the start"),
        (lambda log: log.evo.feasibility(precision=0.1), "no precision"),
        (lambda log: log.evo.feasibility(score="mean"), "score="),
    ],
)
def test_what_would_lose_the_violations_is_refused(logs, call, message):
    with pytest.raises(ValueError, match=message):
        call(logs[0])


def test_feasibility_needs_violations(logs):
    with pytest.raises(ValueError, match="needs the fitness's 'violation'"):
        logs[1].evo.feasibility()


def recorded(point, runs=12):
    """Record three generations of the (fitness, violation) that a function gives."""
    rec = evostats.Recorder("min")
    for name, seed in itertools.product("AB", range(runs)):
        with rec.run(algorithm=name, seed=seed) as run:
            for generation in range(3):
                fitness, violation = point(name, seed, generation)
                run.record([fitness], violation=[violation], evaluations=10 * (generation + 1))
    return rec.to_dataset()


def test_an_infeasible_point_whose_objective_was_skipped_ranks_last():
    def point(name, seed, generation):
        if name == "B" and seed >= 6:
            return np.nan, 3.0 + seed - generation / 7
        return (10 if name == "A" else 5) + seed / 9 - generation / 7, 0.0

    log = recorded(point, 30)
    assert log.evo.mannwhitney().a12.sel(a="B", b="A") == pytest.approx(0.2)
    np.testing.assert_allclose(log.evo.success(20).rate, [1, 0.2])
    np.testing.assert_allclose(log.evo.ert(20).ert, [10, (6 * 10 + 24 * 30) / 6])


def test_a_blank_violation_is_feasible_only_in_a_run_that_has_others():
    log = recorded(
        lambda name, seed, g: (9.0 + seed - g, np.nan if name == "A" and g else 3.0 + seed)
    )
    np.testing.assert_array_equal(log.evo.feasibility().rate, [1, 0])
    log = recorded(lambda name, seed, g: (9.0 + seed - g, np.nan if name == "B" and seed else seed))
    for call in (log.evo.compare, log.evo.feasibility):
        with pytest.raises(evostats.UnsafeVerdictError, match="runs without a 'violation'"):
            call()


def test_a_tolerance_brings_back_the_objectives_that_an_adapter_hid():
    rec = evostats.Recorder("min")
    for value in (3.0, 4.0):
        rec.run(seed=value).wrap(lambda x: x[0], violation=lambda x: 1e-6)(np.array([value]))
    log = rec.to_dataset()
    assert np.isinf(log.evo.best()).all()
    lenient = log.assign(violation=(log.violation - 1e-4).clip(min=0))
    assert lenient.evo.best().values.ravel().tolist() == [3, 4]
