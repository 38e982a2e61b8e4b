"""Results that were printed with few digits must not beat, or lose to, the same results."""

import numpy as np
import pytest
from scipy import stats

import evostats
from tests.logs import results, suite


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


@pytest.mark.parametrize("copies", [1, 2000])
def test_digits_that_vary_by_problem_tie_as_on_each_alone(copies):
    rng = np.random.default_rng(0)
    full = np.array([[-1.0316284], [9971.0623]]) + rng.uniform(0, [[1e-7], [900]], (2, 30))
    printed = [[float(f"{value:.4f}") for value in full[0]], [float(f"{v:.5f}") for v in full[1]]]
    result = suite(np.tile([full, printed], (1, copies, 1))).evo.mannwhitney().isel(a=0, b=1)
    assert result.a12.isel(problem=0) == 0.5


@pytest.mark.parametrize(("form", "a12"), [("%.6f", 0.5), ("%.6g", 1.0), ("%r", 1.0)])
def test_a_zero_ties_only_where_its_decimals_are_fixed(form, a12):
    curves = np.random.default_rng(0).uniform(1, 2, (30, 1)) * np.logspace(4, -20, 25)
    printed = np.array([[float(form % value) for value in run] for run in curves.tolist()])
    printed[:, -1] = 0
    result = study(printed=printed, full=curves).evo.mannwhitney()
    assert result.a12.sel(a="printed", b="full") == a12


def test_a_summary_keeps_its_values_and_calls_no_rounded_one_best():
    log = study(full=[5885.3327736] * 9 + [6000.0], short=[5885.33] * 9 + [6000.0])
    assert log.evo.table()["median"].tolist() == [5885.3327736, 5885.33]
    text = log.evo.table("markdown")
    assert "**" not in text
    assert "The values of short have few digits" in text


def near_an_optimum(optimum, curves):
    """One group that hits the optimum exactly, and one that only comes near it."""
    rng = np.random.default_rng(0)
    errors = rng.uniform(1, 2, (2, 12, 1)) * np.logspace(1, -4, 20)
    errors[0, :, -3:] = 0
    values = optimum + (errors if curves else errors[..., -1])
    return study(exact=values[0], near=values[1])


@pytest.mark.parametrize("precision", [None, 1e-8])
@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("optimum", [79.48, -462.09, 5885.33])
def test_a_stated_optimum_is_no_rounded_value(optimum, curves, precision):
    log = near_an_optimum(optimum, curves).assign_coords(optimum=optimum)
    assert log.evo.mannwhitney(precision=precision).a12.sel(a="exact", b="near") == 1
    assert log.evo.success().successes.values.tolist() == [12, 0]


@pytest.mark.parametrize(("optimum", "curves"), [(79.48, False), (-462.09, False), (5885.33, True)])
def test_an_unstated_optimum_is_no_rounded_value(optimum, curves):
    assert near_an_optimum(optimum, curves).evo.mannwhitney().a12.sel(a="exact", b="near") == 1


def test_an_optimum_is_no_rounded_value_in_late_generations():
    result = near_an_optimum(5885.33, True).evo.mannwhitney(generation="each")
    assert result.a12.sel(a="exact", b="near")[-1] == 1


@pytest.mark.parametrize("solved", [1, 4])
def test_the_optima_of_a_suite_are_no_rounded_values(solved):
    errors = np.random.default_rng(0).uniform(1e-5, 1e-4, (2, 4, 12))
    errors[0, :solved] = 0
    log = suite(np.array([[79.48], [-209.88], [-462.09], [35.91]]) + errors)
    assert (log.evo.mannwhitney().a12.isel(a=0, b=1)[:solved] == 1).all()


def test_successes_do_not_depend_on_a_rivals_digits():
    full = 79.48 + np.append(np.linspace(1e-4, 1e-3, 20), [1.111, 2.222, 3.333])
    log = study(full=full, short=full.round(2)).assign_coords(optimum=79.48)
    with pytest.raises(evostats.UnsafeVerdictError, match="too few digits"):
        log.evo.success()
    assert log.evo.success(79.49).successes.values.tolist() == [20, 20]
    few = log.isel(run=slice(-5, None)).evo.success()
    assert few.successes.values.tolist() == [0, 2]
    assert "may hide that a run missed the target" in few.evo.describe()


def test_a_mark_that_rests_on_the_last_bits_says_so():
    ends = np.array([26887.422210752055, 26887.42221075205, 26887.5])[:, None] * np.ones(25)
    assert "For 1 of the marks" in results(list(ends)).evo.compare().evo.describe()


def test_a_whole_number_is_rounded_if_the_curve_that_leads_to_it_is():
    rng = np.random.default_rng(0)
    ends = 100 + 2e-6 * rng.random((2, 30, 1))
    curves = np.concatenate([ends + np.sort(500 * rng.random((2, 30, 8)))[..., ::-1], ends], axis=2)
    printed = np.vectorize(lambda x: float(f"{x:.6g}"))(curves[0])
    assert not study(printed=printed, full=curves[1]).evo.mannwhitney().significant.any()
    curves[0, :, -1] = 100
    assert study(exact=curves[0], full=curves[1]).evo.mannwhitney().significant.any()
