"""What a sample is, and the errors that guard it."""

import math

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import evostats
from evostats.simulators import sga
from tests.logs import results, study


@pytest.fixture(scope="module")
def log():
    return study(problems=1).isel(problem=0, drop=True)


def kruskal_of(scores):
    return stats.kruskal(*scores.transpose("algorithm", ...).values, nan_policy="omit").pvalue


def test_each_score_and_moment_gives_scipys_answer_on_the_runs(log):
    fitness = log.fitness
    last_mean = fitness.mean("individual").to_series().dropna().groupby(["algorithm", "run"]).last()
    cases = [
        ({}, fitness.min(["generation", "individual"])),
        ({"score": "mean"}, last_mean.to_xarray()),
        ({"generation": 2}, fitness.sel(generation=slice(2)).min(["generation", "individual"])),
        ({"generation": 2, "score": "best"}, fitness.sel(generation=2).min("individual")),
        ({"generation": 1, "score": "median"}, fitness.sel(generation=1).median("individual")),
        ({"budget": 29}, fitness.sel(generation=slice(1)).min(["generation", "individual"])),
    ]
    for options, scores in cases:
        result = log.evo.kruskal(**options)
        assert result.unit == "run"
        assert result.pvalue == pytest.approx(kruskal_of(scores)), options
    assert log.evo.kruskal(budget=29).at_evaluations == 29
    assert log.evo.kruskal(generation=2).at_generation == 2
    each = log.evo.kruskal(generation="each").pvalue
    assert each.sel(generation=2) == log.evo.kruskal(generation=2).pvalue


def test_single_runs_compare_populations_and_say_so(log):
    one = log.isel(run=0)
    result = one.evo.kruskal()
    assert result.unit == "individual"
    assert result.pvalue == pytest.approx(kruskal_of(one.fitness.isel(generation=-1)))
    for text in (
        result.evo.describe(),
        result.evo.table("latex"),
        result.evo.table().attrs["caption"],
    ):
        assert "these populations" in text


def test_generations_are_compared_within_each_run(log):
    own = log.sel(algorithm="DE", drop=True)
    result = own.evo.kruskal(unit="individual")
    expected = stats.kruskal(*own.fitness.sel(run=0).values, nan_policy="omit").pvalue
    assert result.pvalue.dims == ("run",)
    assert result.pvalue.sel(run=0) == pytest.approx(expected)


def test_a_label_along_run_serves_as_a_factor():
    values = np.random.default_rng(0).normal(size=12)
    log = evostats.from_arrays(values, sense="min").assign_coords(island=("run", [*"abc"] * 4))
    expected = stats.kruskal(*values.reshape(4, 3).T).pvalue
    assert log.evo.kruskal(by="island").pvalue == pytest.approx(expected)


def test_an_algorithm_is_not_found_to_differ_from_itself():
    trials = 400
    runs = sga(runs=trials * 20, generations=8, seed=1).fitness.values
    dims = ("problem", "algorithm", "run", "generation", "individual")
    log = evostats.from_arrays(runs.reshape(trials, 2, 10, 9, 20), sense="max", dims=dims)
    limit = stats.binom.ppf(0.999, trials, 0.05)
    for result in (log.evo.kruskal(), log.evo.kruskal(score="mean")):
        assert (result.pvalue <= 0.05).sum() <= limit
    for result in (log.evo.dunn(), log.evo.mannwhitney()):
        assert result.significant.sel(a=0, b=1).sum() <= limit
    assert (
        log.evo.anytime(permutations=499).significant.any(["a", "b", "generation"]).sum() <= limit
    )
    pooled = log.fitness.isel(generation=-1).values.reshape(trials, 2, -1)
    assert (stats.kruskal(pooled[:, 0], pooled[:, 1], axis=1).pvalue <= 0.05).sum() > 2 * limit


def costed(cheap, dear):
    rng = np.random.default_rng(0)
    logs = {
        name: evostats.from_arrays(
            1 + rng.random((6, 10)), sense="min", evaluations=step * np.arange(1, 11)
        )
        for name, step in (("ES", cheap), ("GA", dear))
    }
    return evostats.combine(logs)


def test_unequal_budgets_are_refused_with_both_remedies():
    log = costed(10, 200)
    with pytest.raises(
        evostats.UnequalCostError, match=r"'ES': 100; 'GA': 2,000.*budget=100.*math.inf"
    ):
        log.evo.mannwhitney()
    assert "unequal budgets" in log.evo.mannwhitney(budget=math.inf).evo.describe()
    assert costed(100, 109).evo.kruskal(budget=math.inf).at_evaluations == 1090
    with pytest.raises(evostats.UnequalCostError):
        log.evo.best_so_far().evo.kruskal()


def test_a_stated_budget_counts_and_a_group_that_finished_is_excused():
    log = costed(10, 200)
    assert log.assign_coords(max_evaluations=2000).evo.kruskal().at_evaluations == 2000
    solved = log.assign(
        fitness=log.fitness.where((log.algorithm == "GA") | (log.generation < 9), 0)
    )
    assert solved.evo.mannwhitney().a12.sel(a="ES", b="GA") == 1


def test_without_evaluations_longer_runs_are_dearer():
    rng = np.random.default_rng(0)
    with pytest.raises(evostats.UnequalCostError, match="in generations"):
        results([rng.random((5, 10)), rng.random((5, 50))]).evo.kruskal()
    curves = results([rng.random((5, 10)), rng.random((5, 50))]).evo.best_so_far()
    for carried in (curves, curves.isel(generation=-1)):
        with pytest.raises(evostats.UnequalCostError, match="0: 10; 1: 50"):
            carried.evo.kruskal()
    assert curves.sel(generation=9).evo.kruskal().pvalue == curves.evo.kruskal(generation=9).pvalue


def test_errors_below_the_precision_tie():
    log = results([np.arange(1, 10) * 1e-12, np.arange(1, 10) * 1e-10])
    assert log.evo.kruskal().pvalue < 0.001
    assert log.evo.kruskal(precision=1e-8).pvalue == 1
    log.fitness.attrs["precision"] = 1e-8
    assert log.evo.compare().verdict.sel(algorithm=1) == "="


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: log.evo.kruskal("score"), "needs 'score'.*'fitness'"),
        (lambda log: log.drop_vars("genome").evo.diversity(), "needs 'genome'.*genome="),
        (lambda log: log.drop_vars("evaluations").evo.ert(1), "needs 'evaluations'.*assign_coords"),
        (lambda log: log.drop_vars("target_genome").evo.distance(), r"target=.*alleles\(\)"),
        (lambda log: log.evo.dunn(control="CMA"), "'CMA' is no algorithm.*'DE', 'PSO'"),
        (lambda log: log.evo.kruskal(by="optimiser"), "'optimiser'.*Choose from 'algorithm'"),
        (lambda log: log.evo.kruskal(generation=99), "no generation 99.*0 to 5"),
        (lambda log: log.drop_attrs().evo.kruskal(), r'with_sense\("min"\)'),
        (lambda log: log.evo.kruskal(unit="individual"), "never pooled"),
        (lambda log: log.isel(run=[0]).evo.compare(), "several runs"),
        (lambda log: log.evo.best().isel(run=0).evo.kruskal(), "has one value"),
        (lambda log: log.evo.drift().evo.posthoc("conover", by="generation"), "repeated.*kruskal"),
        (lambda log: log.evo.dunn(adjust="sidak"), "'sidak'.*'holm'"),
        (lambda log: log.evo.friedman(), "no 'problem'.*mannwhitney"),
        (lambda log: log.evo.kruskal(budget=20, generation=1), "not both"),
        (lambda log: log.evo.kruskal(budget=5), "before the first record"),
        (
            lambda log: log.rename(algorithm="size").expand_dims(rate=[1, 2]).evo.kruskal(),
            "by=.*'rate', 'size'|by=.*'size', 'rate'",
        ),
    ],
)
def test_an_error_names_the_cause_and_the_fix(log, call, message):
    with pytest.raises(ValueError, match=message):
        call(log)


def test_duplicate_rows_are_refused():
    frame = pd.DataFrame(
        {"run": [0, 0], "generation": [1, 1], "individual": [0, 0], "fitness": [1, 2]}
    )
    with pytest.raises(ValueError, match=r"(?i)same|twice|duplicate"):
        evostats.from_dataframe(frame, sense="min")


def test_a_misspelt_keyword_is_refused(log):
    with pytest.raises(TypeError, match=r"kruskal.*'budgets'"):
        log.evo.kruskal(budgets=10)


def test_a_log_built_by_hand_works():
    values = np.random.default_rng(0).normal(size=(2, 9))
    log = xr.Dataset({"fitness": (("experiment", "run"), values)})
    assert log.evo.kruskal().pvalue == pytest.approx(stats.kruskal(*values).pvalue)


def test_a_budget_that_a_group_never_had_is_stated():
    log = costed(10, 200)
    text = log.evo.mannwhitney(budget=1000).evo.describe()
    assert "at 1,000 evaluations (unequal budgets: some groups stopped at 100)" in text
    assert (
        "stopped"
        not in log.assign_coords(max_evaluations=2000).evo.dunn(budget=1000).evo.describe()
    )
    assert (
        "unequal budgets: 100 to 2,000"
        in log.fitness.drop_attrs().rename("size").evo.dunn().evo.describe()
    )
    with pytest.raises(ValueError, match="differs between the levels"):
        log.evo.dunn(budget=log.evaluations.max(["run", "generation"]))


@pytest.mark.parametrize("when", [{"budget": 400}, {"generation": 3}])
def test_runs_that_had_ended_are_counted_in_the_text(when):
    early, late = [[9, 1, 0.1]] * 20 + [[9, 8, 7, 6]] * 6, [[9, 5, 3, 2]] * 26
    clock = {"sense": "min", "evaluations": [100, 200, 300, 400]}
    log = evostats.combine(
        {k: evostats.from_arrays(v, **clock) for k, v in enumerate([early, late])}
    )
    assert (
        "20 runs had no value at that point" in log.evo.progress().evo.dunn(**when).evo.describe()
    )
    assert "no value" not in log.evo.dunn(**when).evo.describe()


def test_a_label_that_follows_another_factor_cannot_be_compared(log):
    sizes = xr.DataArray([10, 20, 30], dims="algorithm") + 0 * log.run
    with pytest.raises(
        ValueError, match="Only one level of 'size' has values within each 'algorithm'"
    ):
        log.assign_coords(size=sizes).evo.compare(by="size")


def test_short_runs_are_stated_after_fixed_budget_and_under_a_stated_budget():
    log = costed(10, 200)
    for budgets in (1000, [200, 1000]):
        for result in (log.evo.fixed_budget(budgets).evo.dunn(), log.evo.dunn(budget=budgets)):
            assert "some groups stopped at 100" in result.evo.describe()
    text = costed(10, 10).assign_coords(max_evaluations=5000).evo.dunn().evo.describe()
    assert "budget: 5,000 evaluations, but no run passed 100" in text


def test_values_that_beat_the_optimum_do_not_tie_with_it():
    log = results([np.arange(9), 20 + np.arange(9)]).assign_coords(optimum=100)
    assert log.evo.kruskal(precision=1e-8).pvalue == log.evo.kruskal().pvalue
