"""Suites with changed numbers, killed runs, lost runs and copies."""

import matplotlib.figure
import numpy as np
import pytest
import xarray as xr

import evostats
from evostats import UnequalCostError
from tests.inference.test_benchmarking import curves, falling
from tests.logs import NAN, suite


@pytest.mark.parametrize("name", ["success", "ert", "fixed_target", "ecdf", "profile"])
def test_a_target_from_an_optimum_that_no_longer_holds_is_refused(name):
    def call(log, target):
        found = getattr(evostats, name)
        found = found(log, target=target) if name == "profile" else found(log, target)
        return found if isinstance(found, xr.DataArray) else found[list(found)[name == "success"]]

    plain = falling(0)
    log = plain.assign(fitness=plain.fitness + 1000).evo.with_sense("min")
    log = log.assign_coords(optimum=1000.0)
    errors = log.assign(fitness=log.fitness - log.optimum)
    for changed in (errors, log.assign(fitness=np.log10(log.fitness))):
        for target in (changed.optimum + 0.1, changed.optimum + xr.DataArray([0.1], dims="target")):
            with pytest.raises(ValueError, match="built from the log's 'optimum'"):
                call(changed, target)
    restated = errors.evo.with_sense("min")
    np.testing.assert_allclose(call(restated, restated.optimum + 0.1), call(plain, 0.1))
    np.testing.assert_allclose(call(errors, 0.1), call(plain, 0.1))
    own = errors.fitness.median()
    np.testing.assert_allclose(call(errors, own), call(plain, float(own)))


def killed(log, runs, generation):
    lost = (log.algorithm == 0) & (log.run < runs)
    return log.where(~lost | (log.generation < generation)).assign_coords(finished=~lost)


@pytest.mark.parametrize("statistic", ["iqm", "mean"])
def test_killed_runs_do_not_reverse_estimates_whose_intervals_overlap(statistic):
    ends = np.random.default_rng(0).uniform(0, 8, (5, 6)) + np.array([0.1, 0])[:, None, None]
    log = curves(10 ** (-ends[..., None] * np.linspace(0, 1, 5)), 10.0 * np.arange(1, 6))
    whole = log.evo.aggregate(statistic=statistic)
    assert whole.low[0] < whole.estimate[1] < whole.estimate[0]
    with pytest.raises(UnequalCostError, match="stopped short"):
        killed(log, 1, 2).evo.aggregate(statistic=statistic)


def test_killed_failures_do_not_make_a_group_the_cheapest():
    errors = np.tile(np.linspace(9, 5, 10), (2, 2, 4, 1))
    errors[0, :, 2:, 4:] = errors[1, :, :, 8:] = 0
    log = curves(errors, 10.0 * np.arange(1, 11))
    # The ERTs are 150 and 90. With the failures cut at 10, the first would be 60.
    assert log.evo.profile(target=1).share.sel(ratio=1).values.tolist() == [0, 1]
    with pytest.raises(UnequalCostError, match="stopped short"):
        killed(log, 2, 1).evo.profile(target=1)


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda log: log.evo.aocc().evo.mannwhitney(), ["n", "pvalue"]),
        (lambda log: log.evo.aocc().isel(run=slice(1, None)).evo.success(0.5), None),
        (lambda log: log.evo.ert(1e-6, interval=True), ["n", "ert", "ert_low", "ert_high"]),
        (lambda log: log.evo.ecdf(interval=True), ["ecdf", "ecdf_low", "ecdf_high"]),
        (lambda log: log.evo.profile(target=1e-6), ["n", "share"]),
        (lambda log: log.evo.profile(kind="data", target=1e-6), ["n", "share"]),
    ],
)
def test_copies_count_once(call, names):
    log = falling(1, (2, 2, 11, 12)).assign_coords(
        dimension=2 + xr.DataArray([0, 1], dims="problem")
    )
    copied = log.isel(run=[*range(11), 0, 0, 0]).assign_coords(run=np.arange(14))
    found = call(copied)
    assert "Left out as copies" in found.evo.table("markdown")
    if names is None:  # the original is gone, so one of its copies counts
        assert (found.n == 11).all()
    for name in names or []:
        np.testing.assert_allclose(found[name], call(log)[name])


def test_two_groups_of_copies_get_no_verdict_from_their_areas():
    log = falling(2, (2, 1, 1, 12)).isel(run=[0] * 12).assign_coords(run=np.arange(12))
    assert log.evo.aocc().evo.mannwhitney().pvalue.sel(a=0, b=1).isnull().all()
    assert log.evo.ert(1, interval=True).ert_low.isnull().all()


def test_the_iqm_with_a_lost_run_is_the_middle_half():
    scores = np.random.default_rng(0).random((1, 2, 4))
    scores[0, 1, 3] = NAN
    of_equal_weight = np.sort([*scores[0, 0].repeat(3), *scores[0, 1, :3].repeat(4)])
    found = suite(scores, "max").evo.aggregate(scale="raw").estimate
    assert found.item() == pytest.approx(of_equal_weight[6:18].mean())


def test_an_interval_of_scores_ends_at_their_bounds():
    errors = np.tile([1e-9, 1e-9, 1e-9, 1e-9, 1.0], (1, 5, 1))
    assert suite(errors).assign_coords(optimum=0.0).evo.aggregate().high.item() == 1


def test_the_interval_of_one_target_is_drawn():
    result = falling(3, (2, 1, 12, 12)).evo.ert(1e-3, interval=True)
    (ax,) = np.ravel(result.evo.plot(ax=matplotlib.figure.Figure()))
    bars = [line.get_ydata() for line in ax.lines if len(line.get_ydata()) == 2]
    np.testing.assert_allclose(bars, np.column_stack([result.ert_low, result.ert_high]))


def test_a_cec_score_keeps_its_half():
    result = suite(np.ones((2, 1, 51))).assign_coords(optimum=0.0).evo.cec_score(2022)
    assert "1,300.5" in result.evo.table("markdown")


def test_cec_2017_refuses_a_dimension_without_a_weight():
    with pytest.raises(ValueError, match="has weights for"):
        falling(0).assign_coords(problem=[f"F{i}_D2" for i in range(4)]).evo.cec_score(2017)


def test_fixed_budget_gives_masked_runs_their_own_cost():
    log = falling(4, (2, 3, 20, 12))
    found = log.where((log.algorithm == 0) | (log.generation < 6)).evo.fixed_budget(120)
    assert found.evaluations.max(["problem", "run"]).values.tolist() == [120, 60]
    assert found.evo.mannwhitney().cost.max("problem").values.tolist() == [120, 60]


@pytest.mark.parametrize("lazy", [False, True])
def test_the_best_so_far_of_masked_runs_keeps_their_cost(lazy):
    log = falling(4, (2, 3, 20, 12))
    log = log.where((log.algorithm == 0) | (log.generation < 6))
    with pytest.raises(UnequalCostError, match="0: 120; 1: 60"):
        (log.chunk(problem=1) if lazy else log).evo.best_so_far().evo.mannwhitney()


@pytest.mark.parametrize("stated", [False, True])
def test_what_lies_past_the_budget_sets_no_target_of_a_data_profile(stated):
    curves = {"A": [9.0, 1.0, 1.0, 1.0], "B": [9.0, 5.0, 5.0, -50.0]}
    runs = {
        name: evostats.from_arrays([curve] * 3, sense="min", evaluations=[10, 20, 30, 40])
        for name, curve in curves.items()
    }
    log = evostats.combine(runs).expand_dims(problem=["f", "g"]).assign_coords(dimension=1)
    if stated:
        result = log.assign_coords(max_evaluations=30).evo.profile(kind="data")
    else:
        result = log.evo.profile(kind="data", budget=30)
    # The best within 30 evaluations is A's 1, which it has after 20 = 10 x (1 + 1).
    assert result.share.sel(ratio=10).values.tolist() == [1, 0]
