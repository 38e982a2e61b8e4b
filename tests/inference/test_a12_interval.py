"""The interval of A12 against simulated studies, whatever formula it comes from."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

STUDIES = 4000


def simulated(a12, runs, spread, alpha):
    """Test normal samples for which P(a < b) is `a12`, each study along its own dimension."""
    values = np.random.default_rng(0).normal(size=(2, STUDIES, max(runs)))
    values[1] = values[1] * spread + stats.norm.ppf(a12) * np.hypot(1, spread)
    for group, count in zip(values, runs, strict=True):
        group[:, count:] = np.nan
    log = xr.DataArray(values, dims=["algorithm", "study", "run"]).evo.with_sense("min")
    return log.evo.mannwhitney(alpha=alpha).sel(a=0, b=1)


@pytest.mark.parametrize("alpha", [0.05, 0.2])
@pytest.mark.parametrize(
    ("a12", "runs", "spread"),
    [(0.5, (30, 30), 1), (0.7, (15, 15), 1), (0.85, (50, 50), 1), (0.3, (40, 20), 3)],
)
def test_it_covers_the_true_a12_and_is_about_as_wide_as_the_estimate_scatters(
    a12, runs, spread, alpha
):
    result = simulated(a12, runs, spread, alpha)
    missed = ((result.a12_low > a12) | (result.a12_high < a12)).mean()
    assert alpha / 3 < missed < alpha + 3 * np.sqrt(alpha * (1 - alpha) / STUDIES)
    low, high = np.quantile(result.a12, [alpha / 2, 1 - alpha / 2])
    assert 0.85 < (result.a12_high - result.a12_low).mean() / (high - low) < 1.25


def test_it_covers_an_a12_at_which_few_runs_are_often_wholly_apart():
    result = simulated(0.95, (6, 6), 1, 0.05)
    assert (result.a12 == 1).mean() > 0.3
    assert ((result.a12_low <= 0.95) & (result.a12_high >= 0.95)).mean() > 0.94
