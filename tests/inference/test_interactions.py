"""effects claims only the interactions that no change of scale removes."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from evostats.inference import ordinal

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "simulators" / "calibration_dynamics.py"))
STEPS = STUDY["STEPS"]


def sweep(means, runs=30, seed=0):
    noise = np.random.default_rng(seed).normal(size=(*means.shape, runs))
    return xr.DataArray(means[..., None] + noise, dims=[*"fgh"[: means.ndim], "run"])


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [
        (ordinal.normal, stats.norm),
        (ordinal.left_skewed, stats.gumbel_l),
        (ordinal.right_skewed, stats.gumbel_r),
    ],
)
def test_ordinal_regression_equals_statsmodels(noise, distribution):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(5, 2))
    values = (design[:, :1] / 2 + rng.normal(size=(5, 20))).round().clip(-1, 2)
    counts = ordinal.class_counts(stats.rankdata(values).reshape(values.shape))
    model = OrderedModel(values.ravel(), design.repeat(20, axis=0), distr=distribution)
    expected = model.fit(method="bfgs", disp=False).llf
    assert ordinal.log_likelihoods(counts[None], design[None], noise)[0] == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("scale", ["raw", "log", "cube root"])
def test_additive_effects_hold_the_level_and_a_crossing_is_found(scale):
    false, power = STUDY["interaction"](scale=scale, trials=80)
    assert false <= 0.1  # two standard errors above 5%
    assert power >= 0.75


@pytest.mark.parametrize("design", ["5 runs against 30; 95% tie", "5 wide runs against 30"])
def test_an_idle_factor_holds_the_level(design):
    assert STUDY["main_effect"](**STUDY["MAIN_EFFECTS"][design], trials=2000)[0] <= 0.065


def test_an_interaction_of_scale_is_called_so_unless_a_scale_is_named():
    log = np.exp(sweep(STEPS, runs=100) / 2)
    result = log.evo.effects()
    assert result.significant.values.tolist() == [True, True, False]
    assert result.scale_dependent.values.tolist() == [False, False, True]
    assert "The scale alone may explain the interaction of f and g." in result.evo.describe()
    assert log.evo.effects(scale="linear").significant.all()


def test_three_factors_interact_only_where_they_do():
    additive = STEPS[..., None] + np.array([0, 3])
    crossed = additive + STUDY["CROSSING"][..., None] * [-1, 1]
    for means, found in ((additive, ["f", "g", "h"]), (crossed, ["f", "g", "h", "f:g:h"])):
        result = sweep(means).evo.effects()
        assert result.term[result.significant].values.tolist() == found


@pytest.mark.parametrize("worst", [1.0, 1e300, np.inf])
def test_a_reversal_without_any_noise_is_found(worst):
    values = np.array([[0, worst], [worst, 0]])[..., None].repeat(10, axis=2)
    result = xr.DataArray(values, dims=["f", "g", "run"]).evo.effects()
    assert result.significant.values.tolist() == [False, False, True]
