"""Results that were printed with few digits must not beat, or lose to, the same results."""

import numpy as np
import pytest
from scipy import stats

import evostats


def study(**groups):
    return evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in groups.items()})


@pytest.mark.parametrize("form", ["%.6g", "%.2f"])
def test_rounding_gives_no_verdict(form):
    rng = np.random.default_rng(0)
    full = 5885.3327 + np.append(rng.uniform(0, 1e-4, 24), rng.uniform(1, 9000, 6))
    printed = np.char.mod(form, full).astype(float)
    assert stats.mannwhitneyu(full, printed).pvalue < 0.001
    result = study(full=full, printed=printed).evo.mannwhitney()
    assert result.a12.sel(a="full", b="printed") == 0.5
    assert "The values of printed have few digits" in result.evo.describe()


@pytest.mark.parametrize("decimals", [0, 1, 4])
def test_differences_that_the_digits_show_are_kept(decimals):
    rng = np.random.default_rng(0)
    full, printed = rng.normal(20, 3, 30), rng.normal(23, 3, 30).round(decimals)
    result = study(full=full, printed=printed).evo.mannwhitney(method="asymptotic")
    assert result.pvalue.sel(a="full", b="printed") == pytest.approx(
        stats.mannwhitneyu(full, printed).pvalue
    )


@pytest.mark.parametrize("stuck", [229.2844, 229.28438, 229.28438213])
def test_one_more_digit_does_not_reverse_a_verdict(stuck):
    log = study(finer=[stuck] * 25 + [0.0] * 5, coarse=[229.284] * 30)
    assert log.evo.mannwhitney().a12.sel(a="finer", b="coarse") == pytest.approx(
        (5 * 30 + 25 * 30 / 2) / 900
    )
