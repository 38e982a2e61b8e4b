"""Runs on shared instances are compared within them."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats
from tests.logs import suite


def on_instances(difficulty=10.0, instances=15, repeats=1, shift=1.0, seed=0, problems=1):
    rng = np.random.default_rng(seed)
    level = difficulty * rng.normal(size=(problems, instances)).repeat(repeats, axis=1)
    values = level + rng.normal(size=(2, *level.shape)) + [[[0]], [[shift]]]
    log = suite(values).assign_coords(instance=("run", np.arange(instances).repeat(repeats)))
    return (log, values) if problems > 1 else (log.isel(problem=0), values[:, 0])


def test_one_run_on_each_instance_gets_the_signed_rank_test():
    log, (x, y) = on_instances()
    result = log.evo.mannwhitney()
    cell = result.sel(a=0, b=1)
    assert cell.paired
    assert cell.pvalue == cell.verdict_pvalue == pytest.approx(stats.wilcoxon(x, y).pvalue)
    assert cell.a12 == pytest.approx((x < y).mean())
    assert "paired by instance" in result.evo.describe()
    unpaired = stats.mannwhitneyu(x, y).pvalue
    assert log.evo.mannwhitney(paired=False).pvalue.sel(a=0, b=1) == pytest.approx(unpaired)
    assert log.evo.compare(method="mannwhitney").pvalue[1] == pytest.approx(unpaired)


def test_several_runs_on_each_instance_get_van_elterens_test():
    log, values = on_instances(instances=5, repeats=4)
    values[0, :2] = np.nan
    log = log.where(xr.DataArray(~np.isnan(values), dims=log.dims))
    excess, variance, weights = 0, 0, []
    for x, y in values.reshape(2, 5, 4).swapaxes(0, 1):
        x = x[~np.isnan(x)]
        weights.append(1 / (len(x) + len(y) + 1))
        excess += weights[-1] * (stats.mannwhitneyu(x, y).statistic - len(x) * len(y) / 2)
        variance += weights[-1] * len(x) * len(y) / 12
    z = (abs(excess) - min(weights) / 2) / np.sqrt(variance)
    assert log.evo.mannwhitney().pvalue.sel(a=0, b=1) == pytest.approx(2 * stats.norm.sf(z))


def test_runs_are_paired_by_their_label_and_never_by_position():
    log, (x, y) = on_instances()
    shuffled = log.sel(algorithm=1).isel(run=np.arange(1, 15)[::-1]).drop_vars("run")
    both = evostats.combine(
        {"A": log.sel(algorithm=0, drop=True), "B": shuffled.drop_vars("algorithm")}
    )
    expected = pytest.approx(stats.wilcoxon(x[1:], y[1:]).pvalue)
    assert both.evo.mannwhitney().pvalue.sel(a="A", b="B") == expected
    by_seed = both.rename(instance="seed")
    assert by_seed.evo.compare(paired=True).pvalue.sel(algorithm="B") == expected
    assert "paired" not in by_seed.evo.compare()
    with pytest.raises(ValueError, match=r'seed differs.*over="seed"'):
        by_seed.evo.wilcoxon(over="run")
    assert by_seed.evo.wilcoxon(over="seed").pvalue.sel(a="A", b="B") == expected


def test_a_dimension_of_instances_becomes_their_label_by_stacking():
    log, values = on_instances(instances=5, repeats=3)
    apart = suite(values.reshape(2, 5, 3), dims=("algorithm", "instance", "run"))
    stacked = apart.rename(run="repeat").stack(run=["instance", "repeat"])
    assert stacked.evo.compare().pvalue[1] == log.evo.compare().pvalue[1]


def test_easier_instances_are_no_lead():
    instance = np.array([[0] * 24 + [1] * 6, [0] * 6 + [1] * 24])
    values = 10 * instance + np.random.default_rng(0).normal(size=instance.shape)
    log = suite(values, dims=("algorithm", "run")).assign_coords(
        instance=(("algorithm", "run"), instance)
    )
    assert log.evo.compare(paired=False).verdict[1] == "-"
    assert log.evo.compare().verdict[1] == "="
    assert "instances differ, which this test ignores" in log.evo.kruskal().evo.describe()


def test_labels_swapped_within_each_instance_find_nothing():
    rng = np.random.default_rng(0)
    good = rng.integers(0, 2, (2000, 15))
    values = 10 * np.stack([good, 1 - good]) + rng.normal(size=(2, 2000, 15))
    log = suite(values).assign_coords(instance=("run", np.arange(15)))
    default, unpaired = (log.evo.mannwhitney(paired=x).sel(a=0, b=1) for x in (None, False))
    assert default.significant.mean() < 0.065 < 0.08 < unpaired.significant.mean()


def test_instances_too_few_to_reach_the_level_are_not_paired():
    result = on_instances(instances=8, problems=24)[0].evo.compare()
    assert not result.paired.any()
    assert "too few for a paired test" in result.evo.describe()
    assert "; 10 would do" in result.evo.describe()


@pytest.mark.parametrize(("difficulty", "paired"), [(0, False), (3, True)])
def test_the_default_holds_its_level_and_has_the_power_of_the_fitting_test(difficulty, paired):
    def rate(shift, **options):
        log = on_instances(difficulty, shift=shift, problems=2000)[0]
        return (log.evo.mannwhitney(**options).verdict_pvalue.sel(a=0, b=1) <= 0.05).mean()

    assert rate(0) < 0.065
    assert rate(1) > rate(1, paired=paired) - 0.02 > 0.6


def test_groups_on_instances_of_their_own_count_each_instance_once():
    log, values = on_instances(instances=12, repeats=4)
    halves = [log.isel(algorithm=i, run=slice(24 * i, 24 * i + 24), drop=True) for i in (0, 1)]
    both = evostats.combine(dict(enumerate(half.drop_vars("run") for half in halves)))
    medians = np.median(values.reshape(2, 12, 4), axis=2)
    expected = stats.mannwhitneyu(medians[0, :6], medians[1, 6:]).pvalue
    assert both.evo.mannwhitney().pvalue.sel(a=0, b=1) == pytest.approx(expected)
    assert "on the median of each instance" in both.evo.mannwhitney().evo.describe()
    with pytest.raises(ValueError, match="same instance, and none did"):
        both.evo.mannwhitney(paired=True)


def test_pairing_needs_several_runs_with_labels():
    one_run = evostats.datasets.load("aco")
    with pytest.raises(ValueError, match="each group here has only one"):
        one_run.evo.mannwhitney(paired=True)
    flat = suite(np.arange(8), dims=("run",)).assign_coords(algorithm=("run", [0, 1] * 4))
    with pytest.raises(ValueError, match="needs an 'instance' or a 'seed'"):
        flat.evo.mannwhitney(paired=True)
