"""spearman_angle of one group, and of groups that were run or logged differently."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats
from evostats import simulators


@pytest.fixture(scope="module")
def long():
    return simulators.sga(runs=20, generations=100, mutation=0.01, seed=1)


def rho_by_scipy(log):
    spread, loss = (
        log.genome.var("individual").sum("gene").round(12),
        -log.fitness.mean("individual"),
    )
    return np.array([stats.spearmanr(x, y)[0] for x, y in zip(spread, loss, strict=True)])


def curves(spread, loss):
    dims = ("problem", "algorithm", "run", "generation")[-spread.ndim :]
    variables = {"fitness": loss, "mean_fitness": loss, "diversity": spread}
    return xr.Dataset({name: (dims, x) for name, x in variables.items()}).evo.with_sense("min")


def test_one_group_has_its_rho_and_angle_with_an_interval(long):
    result, rho = long.evo.spearman_angle(), rho_by_scipy(long)
    for name, values in (("rho", rho), ("theta", np.degrees(np.arctan(rho)))):
        limits = [stats.ttest_1samp(x, 0).confidence_interval() for x in (values, [*values, 0])]
        assert result[name].item() == pytest.approx(values.mean())
        assert result[f"{name}_low"].item() == pytest.approx(np.min(limits))
        assert result[f"{name}_high"].item() == pytest.approx(np.max(limits))
    assert result.evo.table()["rho"].tolist() == [result.rho.item()]
    assert f"rho = {rho.mean():.2f} (95% interval" in result.evo.describe()
    assert result.squeeze().evo.describe() == result.evo.describe()


def test_one_run_has_no_interval(long):
    result = long.isel(run=0).evo.spearman_angle()
    assert result.rho.item() == pytest.approx(rho_by_scipy(long)[0])
    assert result.rho_low.isnull()
    assert "no interval" in result.evo.describe()


def test_the_interval_covers_where_rare_runs_lie_far_below_the_rest():
    rng = np.random.default_rng(0)
    loss = np.arange(8.0) + np.arange(10)[:, None] / 10 + np.zeros((1000, 1, 1, 1))
    stray = rng.random((1000, 1, 10, 1)) < 0.1
    result = curves(np.where(stray, rng.random(loss.shape), loss), loss).evo.spearman_angle()
    assert ((result.rho_low <= 0.9) & (result.rho_high >= 0.9)).mean() >= 0.95


@pytest.mark.parametrize(
    "kept",
    [slice(21), slice(0, None, 10), slice(30, None), [0, 1, 2, 4, 8, 16, 32, 64], slice(5, 60, 7)],
    ids=["shorter", "sparser", "later", "powers of two", "all three"],
)
def test_the_same_runs_logged_otherwise_have_no_angle(long, kept):
    part = long.isel(generation=kept)
    result = evostats.combine({"whole": long, "part": part}).evo.spearman_angle()
    np.testing.assert_allclose(result.rho, np.nanmean(rho_by_scipy(part)))
    assert f"the {part.sizes['generation']} records that they share" in result.evo.describe()


def test_records_that_are_only_counted_are_matched_by_evaluations(long):
    sparse = long.isel(generation=slice(0, None, 10)).assign_coords(generation=np.arange(11))
    result = evostats.combine({"whole": long, "sparse": sparse}).evo.spearman_angle()
    np.testing.assert_allclose(result.rho, np.nanmean(rho_by_scipy(sparse)))
    assert "evaluations 20 to 2,020" in result.evo.describe()


def test_runs_that_stop_early_set_the_stretch_but_one_in_ten_does_not(long):
    ends = xr.DataArray([3, *range(30, 49)], dims="run")
    stopped = evostats.combine(
        [long.isel(run=[i], generation=slice(int(end) + 1)) for i, end in enumerate(ends)], "run"
    )
    result = evostats.combine({"whole": long, "stopped": stopped}).evo.spearman_angle()
    rho = rho_by_scipy(long.isel(generation=slice(32)))
    np.testing.assert_allclose(result.rho, [rho.mean(), rho[2:].mean()])
    assert "2 runs are left out" in result.evo.describe()


def test_a_stopped_run_whose_last_record_is_repeated_has_ended():
    spread, loss = np.random.default_rng(0).random((2, 6, 60)).cumsum(axis=-1) % 5
    both = [np.stack([x, x[:, np.minimum(np.arange(60), 20)]]) for x in (spread, loss)]
    rho = [stats.spearmanr(x[:21], y[:21])[0] for x, y in zip(spread, loss, strict=True)]
    np.testing.assert_allclose(curves(*both).evo.spearman_angle().rho, np.mean(rho))


def test_groups_that_share_no_generations_are_refused(long):
    halves = {"early": long.isel(generation=slice(40)), "late": long.isel(generation=slice(60, 99))}
    with pytest.raises(ValueError, match="which all groups have reached"):
        evostats.combine(halves).evo.spearman_angle()


def test_few_noisy_runs_of_many_equal_groups_are_seldom_called_different():
    spread, loss = np.random.default_rng(0).normal(size=(2, 1000, 5, 4, 20)).cumsum(axis=-1)
    result = curves(spread, loss).evo.spearman_angle()
    assert (result.conclusive & ~result.similar).any(["a", "b"]).mean() <= 0.05


def test_a_larger_population_is_no_sparser_log(long):
    small = simulators.sga(runs=20, generations=100, population=8, seed=2)
    result = evostats.combine({"small": small, "large": long}).evo.spearman_angle()
    np.testing.assert_allclose(result.rho, [rho_by_scipy(x).mean() for x in (small, long)])


def test_a_reordered_population_has_no_rho():
    rng = np.random.default_rng(0)
    genome = np.array([[rng.permutation(run) for _ in range(30)] for run in rng.random((6, 20, 5))])
    log = evostats.from_arrays((genome**2).sum(axis=-1), genome, sense="min")
    with pytest.raises(ValueError, match="No run has a rho"):
        log.evo.spearman_angle()
