"""Rivals known only from a paper's table, and the tables that such papers print."""

import math

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evostats
from evostats import UnequalCostError
from tests.logs import suite

RUNS = np.random.default_rng(0).normal([[[10], [20], [30]], [[10], [23], [27]]], 2, (2, 3, 25))
MEANS, STDS = [10.2345, 15.4321, 36.5432], [1.5, 3.0, 4.0]


def table_of(means=MEANS, algorithm="SHADE", problem=("f1", "f2", "f3"), std=STDS, **columns):
    rows = {"algorithm": algorithm, "problem": problem, "mean": means, "std": std, "runs": 51}
    return evostats.from_dataframe(pd.DataFrame(rows | columns), sense="min")


@pytest.fixture
def log():
    labels = {"algorithm": ["mine", "DE"], "problem": ["f1", "f2", "f3"], "evaluations": 1000.0}
    return suite(RUNS).assign_coords(labels).to_dataset()


def test_errors_are_not_set_against_a_log_that_has_lost_its_optimum(log):
    log, table = log.assign_coords(optimum=1.0), table_of(optimum=0.0)
    logarithms = log.assign(fitness=np.log10(log.fitness - log.optimum))
    for call in (evostats.compare, evostats.friedman):
        with pytest.raises(ValueError, match=r"'optimum' of the log.*numbers have changed"):
            call(logarithms, published=table)
    negated = log.assign(fitness=-log.fitness).evo.with_sense("max")
    theirs = table.assign(fitness=-table.fitness).evo.with_sense("max").assign_coords(optimum=0.0)
    with pytest.raises(ValueError, match="state the log's too"):
        negated.evo.compare(published=theirs)
    found = negated.assign_coords(optimum=-1.0).evo.compare(published=theirs)
    np.testing.assert_allclose(found.pvalue, log.evo.compare(published=table).pvalue)


def test_a_table_of_values_less_their_optimum_is_one_of_errors(log):
    log, values = log.assign_coords(optimum=1.0), table_of(optimum=1.0)
    errors = values.assign(fitness=values.fitness - values.optimum)
    found = log.evo.compare(published=errors)["mean"].sel(algorithm="SHADE")
    np.testing.assert_allclose(found, MEANS)


def test_means_near_a_large_optimum_are_printed_apart(log):
    log = log.assign(fitness=log.fitness / 100 + 1000).evo.with_sense("min")
    text = log.evo.compare(published=table_of([1000.11, 1000.15, 1000.36])).evo.table("markdown")
    assert "1,000.110 " in text


def test_few_runs_that_lack_their_tail_do_not_beat_their_own_distribution():
    quantiles = stats.expon.ppf(np.linspace(0.05, 0.7, 10))
    runs = evostats.combine({"mine": evostats.from_arrays(quantiles, sense="min")})
    rows = {"algorithm": ["theirs"], "mean": 1.00001, "std": 1.0, "runs": 51}
    result = runs.evo.compare(published=evostats.from_dataframe(pd.DataFrame(rows), sense="min"))
    assert result.welch_pvalue.sel(algorithm="theirs") < 0.05
    assert result.verdict.sel(algorithm="theirs") == "="
    assert "also needs Student's test" in result.evo.describe()


def test_welch_equals_scipy_whatever_the_order_of_the_problems(log):
    result = log.evo.compare(published=table_of().isel(problem=[2, 0, 1]))
    own = RUNS[0].mean(axis=1), RUNS[0].std(axis=1, ddof=1), 25
    expected = stats.ttest_ind_from_stats(*own, MEANS, np.array(STDS), 51, equal_var=False).pvalue
    np.testing.assert_allclose(result.welch_pvalue.sel(algorithm="SHADE"), expected)
    expected = np.maximum(expected, stats.ttest_ind_from_stats(*own, MEANS, STDS, 51).pvalue)
    np.testing.assert_allclose(result.pvalue.sel(algorithm="SHADE"), expected, rtol=2e-3)
    expected = stats.ttest_ind(*RUNS, axis=1, equal_var=False).pvalue
    np.testing.assert_allclose(result.pvalue.sel(algorithm="DE"), expected)
    assert result.verdict.sel(algorithm="SHADE").values.tolist() == ["=", "+", "-"]
    for text in (result.evo.describe(), result.evo.table("markdown")):
        assert "Welch's t-test" in text
        assert "for SHADE are published" in text
    assert "**15.43** ± 3.00 +" in result.evo.table("markdown")
    assert result.evo.plot(ax=matplotlib.figure.Figure()).texts


def test_one_algorithm_on_one_problem_will_do(log):
    for runs in (log.sel(algorithm=["mine"]), log.sel(algorithm="mine", drop=True)):
        result = runs.sel(problem="f2").evo.compare(published=table_of())
        assert "SHADE is better than" in result.evo.describe()


def test_rounding_earns_no_mark_and_no_rank(log):
    runs = log.sel(algorithm=["mine"])
    runs = runs.assign(fitness=300.4 + runs.fitness / 1e4).evo.with_sense("min")
    table = table_of([3.00e2, 3.00e2, 3.05e2], std=1e-3)
    assert runs.evo.compare(published=table).verdict.values[:, 1].tolist() == ["=", "=", "-"]
    assert runs.evo.wilcoxon(published=table).wins.values.tolist() == [[0, 1], [0, 0]]


def test_published_errors_are_never_set_against_values(log):
    shifted = log.assign(fitness=log.fitness + 500).evo.with_sense("min").assign_coords(optimum=500)
    with pytest.raises(ValueError, match="errors or values"):
        shifted.evo.compare(published=table_of())
    result = shifted.evo.compare(published=table_of().assign_coords(optimum=0.0))
    np.testing.assert_allclose(result.pvalue, log.evo.compare(published=table_of()).pvalue)


def test_budgets_and_cut_runs_are_checked(log):
    for budget in (100, 10_000):
        table = table_of().assign_coords(max_evaluations=budget)
        with pytest.raises(UnequalCostError, match="published 'SHADE' had"):
            log.evo.compare(published=table)
        assert log.evo.compare(published=table, budget=math.inf).better.sum() == 2
    killed = log.sel(algorithm=["mine"]).assign_coords(finished=log.run > 19)
    with pytest.raises(UnequalCostError, match="stopped short"):
        killed.evo.compare(published=table_of())


def test_refusals_name_what_works(log):
    with pytest.raises(ValueError, match=r"compare\(published=table\)"):
        evostats.combine([log, table_of()])
    with pytest.raises(ValueError, match="n_runs=30"):
        log.evo.compare(published=table_of().drop_vars("n_runs"))
    assert log.evo.compare(published=table_of().assign(n_runs=30)).n.max() == 30
    with pytest.raises(ValueError, match="Name them alike"):
        log.evo.compare(published=table_of(problem=["F1", "F2", "F3"]))
    with pytest.raises(ValueError, match="both in the log and published"):
        log.evo.compare(published=table_of(algorithm="DE"))


def test_a_summary_table_alone_gets_verdicts(tmp_path):
    table = evostats.combine([table_of(), table_of([10.1234, 25.0, 30.0], "JADE")])
    result = table.evo.compare()
    assert result.verdict.sel(algorithm="JADE").values.tolist() == ["=", "-", "+"]
    expected = stats.ttest_ind_from_stats(MEANS[0], 1.5, 51, 10.1234, 1.5, 51, equal_var=False)
    assert result.welch_pvalue[0, 1] == pytest.approx(expected.pvalue)
    for part, words in [(table, "on 1 of 3 problems"), (table.sel(problem="f2"), "JADE is worse")]:
        path = tmp_path / f"{len(words)}.html"
        part.evo.report(path)
        assert words in path.read_text("utf-8")
        assert "(Welch, 1947)" in path.read_text("utf-8")


def test_over_problems_all_groups_enter_by_their_means(log):
    means = [*RUNS.mean(axis=2), MEANS]
    result = log.evo.friedman(published=table_of())
    assert result.statistic == pytest.approx(stats.friedmanchisquare(*means).statistic)
    np.testing.assert_allclose(result.mean_rank, stats.rankdata(means, axis=0).mean(axis=1))


def test_friedman_against_a_control():
    values = np.random.default_rng(1).normal([[1], [0], [1.2], [3]], 1, (4, 20))
    result = suite(values).evo.friedman(control=0)
    ranks = stats.rankdata(values, axis=0).mean(axis=1)
    z = (ranks[0] - ranks[1:]) / np.sqrt(4 * 5 / (6 * 20))
    pvalues = 2 * stats.norm.sf(abs(z))
    holm = pytest.importorskip("statsmodels.stats.multitest").multipletests(pvalues, method="holm")
    np.testing.assert_allclose(result.z[1:], z)
    np.testing.assert_allclose(result.control_pvalue_adjusted[1:], holm[1])
    assert (
        result.verdict[1:].values.tolist()
        == np.where(holm[0], np.where(z > 0, "+", "-"), "=").tolist()
    )
    assert "Worse than algorithm 0: algorithm 3" in result.evo.describe()
    assert "Holm correction" in result.evo.table("latex")
    assert result.evo.plot(ax=matplotlib.figure.Figure()).lines
    # Four wins of four have z = 2, but happen by chance once in eight.
    assert suite([[0] * 4, [1] * 4]).evo.friedman(control=0).verdict[1] == "="


def test_the_signed_rank_table_has_both_rank_sums():
    values = np.random.default_rng(2).normal(size=(2, 12))
    result = suite(values).evo.wilcoxon()
    plus = stats.wilcoxon(values[1], values[0], alternative="greater").statistic
    assert (result.rank_sum[0, 1], result.rank_sum_against[0, 1]) == (plus, 78 - plus)
    assert "R+ |" in result.evo.table("markdown")


def test_transformed_means_do_not_keep_their_deviations():
    table = evostats.combine([table_of(), table_of(algorithm="JADE")])
    with pytest.raises(ValueError, match="may no longer be theirs"):
        table.assign(fitness=np.log10(table.fitness)).evo.compare()


def test_published_errors_lie_below_a_maximum():
    runs = evostats.from_arrays(98.55 + np.arange(10) / 10, sense="max")
    runs = evostats.combine({"mine": runs}).assign_coords(optimum=100.0)
    rows = pd.DataFrame({"algorithm": ["theirs"], "mean": 5.01, "std": 0.3, "runs": 25})
    errors = evostats.from_dataframe(rows, sense="max").assign_coords(optimum=0.0)
    with pytest.raises(ValueError, match="beat their optimum of 0"):
        runs.evo.compare(published=errors)
    result = runs.evo.compare(published=errors.evo.with_sense("min")).sel(algorithm="theirs")
    assert (result["mean"].item(), result.verdict.item()) == (pytest.approx(94.99), "-")


def test_infinite_runs_have_no_mean_to_test(log):
    failed = log.assign(fitness=log.fitness.where(log.run > 0, np.inf)).evo.with_sense("min")
    with pytest.raises(ValueError, match="no mean to test"):
        failed.evo.compare(published=table_of())


def test_a_summary_table_shows_what_it_states_and_no_statistics_of_one_run(tmp_path):
    table = evostats.combine([table_of(), table_of(algorithm="DE")], "algorithm")
    frame = table.evo.table().xs("DE", level="algorithm")
    assert frame.to_dict("list") == {"n": [51] * 3, "mean": MEANS, "std": STDS}
    assert "± 1.5" in table.evo.table("markdown", cells="mean_std")
    with pytest.raises(ValueError, match="needs each group's median"):
        table.evo.table(cells="median_iqr")
    assert list(table.drop_vars(["n_runs", "std_fitness"]).evo.table()) == ["mean"]
    text = table.evo.describe()
    assert "The mean is 10.23 for SHADE" in text
    assert "1 run" not in text
    table.evo.report(tmp_path / "report.html", export=tmp_path / "parts")
    assert "1 run" not in (tmp_path / "report.html").read_text()
    assert pd.read_csv(tmp_path / "parts" / "data.csv")["runs"].tolist() == [153, 153]


@pytest.mark.parametrize("lacking", [[], ["n_runs"], ["std_fitness"], ["n_runs", "std_fitness"]])
@pytest.mark.parametrize("rivals", [["DE"], ["DE", "PSO"]])
def test_the_report_takes_any_summary_table(tmp_path, lacking, rivals):
    parts = [table_of(np.add(MEANS, i), algorithm=name) for i, name in enumerate(rivals)]
    table = evostats.combine(parts, "algorithm").drop_vars(lacking)
    table.evo.report(tmp_path / "report.html", export=tmp_path / "parts")
    summary = pd.read_csv(tmp_path / "parts" / "summary.csv")
    assert summary["mean"][:: len(rivals)].tolist() == MEANS
    assert "median" not in summary


def test_a_stated_median_is_shown_while_it_is_on_the_scale_of_the_means():
    table = table_of(median=[9.0, 14.0, 35.0], optimum=1.0)
    assert table.evo.table()["median"].tolist() == [9, 14, 35]
    assert "median" not in table.assign(fitness=table.fitness - table.optimum).evo.table()


def test_the_deviation_of_a_summary_table_is_that_of_the_runs():
    caption = table_of().evo.table("markdown", cells="mean_std").caption
    assert caption == "Mean ± standard deviation of the fitness of the runs."
