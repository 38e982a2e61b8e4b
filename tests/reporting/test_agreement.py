"""The headline, the marks, the bold cells and the diagram tell one story."""

import numpy as np
import xarray as xr
from scipy import stats

import evostats
from evostats.reporting.comparison import comparison
from evostats.reporting.study import study_of
from tests.logs import suite


def compared(log):
    outcomes = study_of(log, None, None, None, None, None).outcomes
    return [comparison(outcome, None, None, "") for outcome in outcomes]


def test_several_metrics_share_the_significance_level(tmp_path):
    values = np.arange(30) + np.array([[0], [5.5]])
    assert 0.05 / 6 < stats.mannwhitneyu(*values).pvalue < 0.05
    metric = xr.DataArray(values, dims=("algorithm", "run"), attrs={"sense": "min"})
    assert "is better than" in compared(metric)[0].headline
    log = xr.Dataset({f"m{i}": metric for i in range(6)})
    assert {found.headline for found in compared(log)} == {
        "No pair of algorithms differs significantly."
    }
    assert "each of the 6 metrics" in log.evo.report(tmp_path / "r.html").read_text("utf-8")


def test_the_best_mean_rank_is_no_winner_if_it_loses_its_pair():
    means = np.array([[1, 0, 20, 30]] * 23 + [[0, 9, 8.8, 8.9]] * 12).T
    means[0, 23:] = 8.7
    log = suite(means)
    ranked = log.evo.friedman()
    assert ranked.mean_rank.argmin("algorithm") == 0
    assert ranked.pair_verdict.sel(a=1, b=0) == 1
    assert compared(log)[0].headline.startswith("There is no clear winner")
    assert "**" not in ranked.evo.table("markdown")
    notes = ranked.evo.plot().figure.legends[0].get_title().get_text()
    assert "algorithm 1 is better than algorithm 0" in notes.replace("\n", " ")


def test_nemenyi_parts_the_pairs_where_signed_ranks_cannot():
    values = np.arange(10)[:, None] + np.random.default_rng(0).normal(size=(10, 10))
    ranked = suite(values).evo.friedman()
    ranks = stats.rankdata(values, axis=0).mean(axis=1)
    least = stats.studentized_range.isf(0.05, 10, np.inf) * np.sqrt(10 * 11 / 120)
    gains = ranks - ranks[:, None]
    assert ranked.by_nemenyi
    assert not ranked.wilcoxon_significant.any()
    np.testing.assert_array_equal(ranked.pair_verdict, np.sign(gains) * (abs(gains) > least))
    assert "Nemenyi" in ranked.evo.plot().figure.legends[0].get_texts()[0].get_text()
    assert "too few" not in compared(suite(values))[0].headline


def test_the_generations_of_several_runs_get_one_answer(tmp_path):
    log = evostats.simulators.sga(runs=12, generations=8, seed=1)
    page = log.evo.report(tmp_path / "r.html", by="generation").read_text("utf-8")
    assert "These runs differ between their generations." in page
    assert "repeated measures" in page
