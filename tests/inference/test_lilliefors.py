"""Many groups at once get the p-values that statsmodels gives each, from few of its calls."""

import numpy as np
import pytest
import xarray as xr
from statsmodels.stats import diagnostic

import evostats

SAMPLES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(sigma=0.4, size=shape),
    "tied": lambda rng, shape: rng.integers(4, size=shape) * 0.1 + (np.arange(shape[1]) == 0),
    "two clusters": lambda rng, shape: (
        np.resize(rng.normal(size=(2, shape[1])), shape) * rng.uniform(1, 2, (shape[0], 1))
    ),
}


def pvalues(values):
    log = xr.Dataset({"fitness": (("algorithm", "run"), values)})
    return evostats.normality(log).lilliefors_pvalue.values


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("shape", [(2, 10), (3, 5), (400, 4), (400, 33), (100, 2000)], ids=str)
def test_pvalues_equal_statsmodels(kind, shape):
    values = SAMPLES[kind](np.random.default_rng(0), shape)
    expected = [diagnostic.lilliefors(row)[1] for row in values]
    np.testing.assert_allclose(pvalues(values), expected, rtol=1e-10)


def test_most_groups_need_no_call_of_their_own(monkeypatch):
    calls, original = [], diagnostic.lilliefors
    monkeypatch.setattr(diagnostic, "lilliefors", lambda row: calls.append(row) or original(row))
    pvalues(np.random.default_rng(0).normal(size=(1000, 30)))
    assert 0 < len(calls) < 250
