"""What the report judges, and what it sets beside its headline."""

import gc
import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure as Canvas
from scipy import stats

import evostats
from evostats.cli import main
from evostats.reporting.parts import Figure, Table, Text
from evostats.reporting.sections import sections_of
from evostats.reporting.study import study_of
from tests.logs import results, suite, uneven_runs

NOISE = np.random.default_rng(0).random((10, 1))


def parts_of(log, var=None, **options):
    study = study_of(log, var, None, None, options.pop("budget", None), None, **options)
    return {section.title: section.parts for section in sections_of(study)}


def texts(parts, style):
    return [part.text for part in parts if isinstance(part, Text) and part.style == style]


def named(parts, kind, name):
    return next(part for part in parts if isinstance(part, kind) and part.name == name)


def curves(**groups):
    logs = {
        name: evostats.from_arrays(NOISE + own, sense="min", evaluations=[10, 50, 100])
        for name, own in groups.items()
    }
    return evostats.combine(logs)


def test_a_variable_with_a_sense_is_judged_beside_the_fitness():
    rec = evostats.Recorder(sense="max")
    for seed in range(8):
        rec.run(algorithm="A", seed=seed).record([200 + seed / 99], qd=9e3 + seed, size=seed)
        rec.run(algorithm="B", seed=seed).record([199 + seed / 99], qd=23e3 + seed, size=-seed)
    log = rec.to_dataset().evo.with_sense({"fitness": "max", "qd": "max"})
    parts = parts_of(log)
    assert texts(parts["Finding"], "heading") == ["By fitness", "By qd"]
    assert texts(parts["Finding"], "headline") == ["A is better than B.", "B is better than A."]
    assert "each of the 2 metrics" in parts["Methods"][0].text
    assert texts(parts_of(log, "qd")["Finding"], "headline") == ["B is better than A."]


def test_further_variables_share_the_level_with_the_fitness():
    values = np.arange(30) + np.array([[0], [5.5]])
    assert 0.05 / 4 < stats.mannwhitneyu(*values).pvalue < 0.05
    log = results(values)
    assert "is better than" in texts(parts_of(log)["Finding"], "headline")[0]
    others = {name: (log.fitness.dims, log.fitness.values, {"sense": "min"}) for name in "xyz"}
    headlines = texts(parts_of(log.assign(others))["Finding"], "headline")
    assert headlines == ["No pair of algorithms differs significantly."] * 4


def test_a_variable_that_cannot_be_judged_is_named():
    log = results({"A": range(9), "B": range(9, 18)})
    empty = log.fitness.dims, np.full(log.fitness.shape, np.nan), {"sense": "min"}
    finding = parts_of(log.assign(size=empty))["Finding"]
    assert texts(finding, "headline") == ["A is better than B."]
    assert texts(finding, "caveat")[0].startswith("Not judged by size")


def test_the_headline_says_where_it_would_change():
    steady = parts_of(curves(A=[5, 3, 1], B=[9, 8, 7]))["Finding"]
    kinds = "all 4 variations: smaller budgets and the last generation's best."
    assert kinds in texts(steady, "robustness")[0]
    late = parts_of(curves(A=[20, 3, 1], B=[9, 8, 7]))["Finding"]
    assert texts(late, "robustness") == [
        "Who leads, and whether it beats every rival, is the same in 2 of 4 variations. "
        "B is better than every rival: 25% of the budget and 10% of the budget."
    ]


def test_the_finding_has_one_figure_and_counts_the_marks():
    shifts = np.array([[0, 0, 0], [-5, -5, 0], [5, 0, -5]])
    finding = parts_of(suite(shifts[..., None] + NOISE.ravel()))["Finding"]
    assert [part.name for part in finding if isinstance(part, Figure)] == ["critical-difference"]
    counts = named(finding, Table, "tally").result.evo.table()
    assert counts.values.tolist() == [[2, 1, 0], [1, 1, 1]]
    assert not any("of 3 problems" in text for text in texts(finding, ""))


@pytest.mark.parametrize(("sense", "sign"), [("min", 1), ("max", -1)])
@pytest.mark.parametrize("optimum", [[70.0, -30.0], [70.0, np.nan]])
def test_tables_and_figures_show_the_same_quantity(sense, sign, optimum):
    errors = np.random.default_rng(1).random((2, 2, 9)) + [[[1]], [[3]]]
    values = sign * errors + [[70], [-30]]
    parts = parts_of(suite(values, sense).assign_coords(optimum=("problem", optimum)))["Comparison"]
    shown = values if np.isnan(optimum).any() else errors
    for name, share in (("min", 0), ("q1", 25), ("median", 50), ("q3", 75), ("max", 100)):
        column = named(parts, Table, "summary").result[name].transpose("algorithm", ...)
        np.testing.assert_allclose(column, np.percentile(shown, share, axis=2))
    compared = named(parts, Table, "comparison").result.transpose("algorithm", ...)
    np.testing.assert_allclose(compared["median"], np.median(shown, axis=2))
    assert compared.verdict[1].values.tolist() == ["-", "-"]
    assert ("error" in compared.evo.describe()) == (shown is errors)
    axes = named(parts, Figure, "boxes").draw(ax=Canvas())
    drawn = [x.get_ydata()[::3] for ax in axes for x in ax.lines if x.get_gid() == "median"]
    np.testing.assert_allclose(np.transpose(drawn), np.median(shown, axis=2))


def test_success_rates_are_shown_where_the_optimum_is_known():
    log = results({"A": [0, 0, 0, 1], "B": [0, 2, 3, 4]})
    assert "Success" not in parts_of(log)
    rates = named(parts_of(log.assign_coords(optimum=0.0))["Success"], Table, "success").result
    assert rates.rate.values.tolist() == [0.75, 0.25]
    assert "No run" in parts_of(log.assign_coords(optimum=-1.0))["Success"][0].text


def test_a_constrained_log_shows_its_feasible_rates():
    log = curves(A=[3, 2, 1], B=[9, 8, 7])
    violation = np.zeros((2, 10, 3))
    violation[0, 1:] = 2
    parts = parts_of(log.assign(violation=(log.fitness.dims, violation)))
    assert texts(parts["Finding"], "headline") == ["B is better than A."]
    rates = named(parts["Feasibility"], Table, "feasibility").result
    assert rates.rate.values.tolist() == [0.1, 1]
    assert "(Deb, 2000)" in parts["Methods"][0].text


@pytest.mark.usefixtures("without_figures")
def test_another_clock_can_change_the_winner(tmp_path):
    log = curves(A=[5, 3, 1], B=[9, 8, 0])
    seconds = xr.DataArray([[0.1, 0.2, 0.3], [0.3, 1.5, 3]], dims=("algorithm", "generation"))
    log["seconds"] = seconds.broadcast_like(log.fitness).assign_attrs(sense="min")
    assert texts(parts_of(log, "fitness")["Finding"], "headline") == ["B is better than A."]
    finding = parts_of(log, clock="seconds")["Finding"]
    assert texts(finding, "headline") == ["A is better than B.", "B is better than A."]
    log.evo.save(tmp_path / "log.nc")
    page = tmp_path / "r.html"
    assert main(["report", f"{tmp_path}/log.nc", "--clock", "seconds", "-o", str(page)]) == 0
    assert "0.3 seconds" in page.read_text("utf-8")
    assert "evaluation" not in page.read_text("utf-8")


def test_a_single_algorithm_is_compared_with_published_rivals():
    rows = {"algorithm": ["Rival"], "mean": [4.0], "std": [1.0], "runs": [25]}
    table = evostats.from_dataframe(pd.DataFrame(rows), sense="min")
    parts = parts_of(results({"Mine": NOISE.ravel()}), published=table)
    assert texts(parts["Finding"], "headline")[0].startswith("Rival is worse than Mine")
    expected = stats.ttest_ind_from_stats(NOISE.mean(), NOISE.std(ddof=1), 10, 4, 1, 25, False)
    compared = named(parts["Comparison"], Table, "comparison").result
    assert compared.welch_pvalue[1] == pytest.approx(expected.pvalue, abs=0)


@pytest.mark.usefixtures("without_figures")
def test_the_command_takes_published_errors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problems = [f"f{i}" for i in range(8)]
    log = suite(100 + np.tile(NOISE.ravel(), (1, 8, 1)))
    log.assign_coords(algorithm=["Mine"], problem=problems, optimum=100.0).evo.save("log.nc")
    rows = {"algorithm": "Rival", "problem": problems, "mean": 4.25, "std": 1.5, "runs": 25}
    pd.DataFrame(rows).to_csv("paper.csv", index=False)
    command = ["report", "log.nc", "--published", "paper.csv"]
    assert main(command) == 0
    assert "There is no verdict" in (tmp_path / "report.html").read_text("utf-8")
    assert main([*command, "--published-as", "errors"]) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Mine ranks first over 8 problems, and is significantly better" in page
    assert "4.25" in page
    assert "Not tested" not in page


@pytest.mark.usefixtures("without_figures")
def test_a_log_needs_no_labels(tmp_path):
    values = np.arange(3)[:, None, None, None] + np.random.default_rng(0).random((3, 2, 5, 2))
    log = xr.Dataset({"fitness": (("algorithm", "problem", "run", "generation"), values)})
    usual = gc.get_threshold()
    page = log.evo.with_sense("min").evo.report(tmp_path / "r.html").read_text("utf-8")
    assert "Algorithm 0 ranks first" in page
    assert "Not shown" not in page
    assert gc.get_threshold() == usual


def test_a_sweep_on_several_problems_counts_its_effects():
    strong = np.array([[0, 0, 0], [5, 5, 0]])[:, None, :, None]
    log = suite(np.tile(strong, (1, 2, 1, 1)) + NOISE.ravel(), dims=("F", "CR", "problem", "run"))
    counts = named(parts_of(log)["Finding"], Table, "tally-of-effects").result
    assert counts.effect_detected.sel(term=["F", "CR", "F:CR"]).values.tolist() == [2, 0, 0]
    assert (counts.tested == 3).all()


def test_a_variable_with_one_value_per_run_is_judged_and_has_no_curve():
    log = curves(A=[5, 3, 1], B=[9, 8, 7])
    memory = ("algorithm", "run"), NOISE.ravel() + [[5], [0]], {"sense": "min"}
    parts = parts_of(log.assign(memory=memory))
    assert texts(parts["Finding"], "headline") == ["A is better than B.", "B is better than A."]
    assert [part.name for part in parts["Convergence"]] == ["convergence-1"]


def test_a_large_suite_pools_its_diversity_and_tabulates_its_quartiles():
    rng, dims = np.random.default_rng(0), ("algorithm", "problem", "run", "generation")
    spread = rng.uniform(1, 2, (2, 13, 3, 4)) * 10.0 ** np.arange(13)[:, None, None]
    log = suite(rng.random(spread.shape), dims=dims).to_dataset().assign(diversity=(dims, spread))
    parts = parts_of(log)
    assert not any(isinstance(part, Figure) for part in parts["Comparison"])
    assert "q1" in named(parts["Comparison"], Table, "summary").result
    ax = named(parts["Population behaviour"], Figure, "diversity").draw(ax=Canvas())
    expected = np.median(spread / spread[..., :1], axis=(1, 2))
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected)
    assert named(parts_of(log.isel(problem=slice(12)))["Comparison"], Figure, "boxes")


def on_problems(curves, crash=False):
    """Record eight runs on four problems. A curve is its end, and its error over time."""
    rec, noise = evostats.Recorder("min"), np.random.default_rng(0)
    for (name, (end, error)), problem, seed in itertools.product(curves.items(), "abcd", range(8)):
        run = rec.run(algorithm=name, problem=problem, seed=seed, optimum=0, max_evaluations=100)
        crashes = crash and (name, problem, seed) == ("B", "a", 0)
        for spent in range(5, 31 if crashes else end(problem, seed) + 1, 5):
            run.record(error(spent) * noise.uniform(1, 1.2), evaluations=spent)
        if not crashes:
            run.finish()
    return rec.to_dataset()


def whole(problem, seed):
    return 100


def test_a_first_rank_that_needs_the_whole_budget_is_not_called_robust():
    log = on_problems(
        {"A": (whole, lambda t: 10 ** (-t / 20)), "B": (whole, lambda t: 1e-3 / t**0.5)}
    )
    [text] = texts(parts_of(log)["Finding"], "robustness")
    assert "B ranks first" in text
    assert "50% of the budget" in text


def test_no_variation_ranks_the_runs_that_happen_to_be_left():
    early = lambda problem, seed: 100 if problem in "ab" else 20 + 5 * seed  # noqa: E731
    log = on_problems({"A": (whole, lambda t: 1 / t), "B": (early, lambda t: 0.5 / t)})
    ranks = log.evo.robustness(budget=100).mean_rank
    assert ranks.sel(variation="the last generation's best").isnull().all()
    assert ranks.sel(variation="50% of the budget").notnull().all()


def test_a_problem_that_is_read_early_says_so():
    curves = {"A": (whole, lambda t: 10 ** (-t / 10)), "B": (whole, lambda t: 1 / t)}
    parts = parts_of(on_problems(curves | {"C": (lambda *_: 150, lambda t: 2 / t)}, crash=True))
    said = [part.text for section in parts.values() for part in section if isinstance(part, Text)]
    assert "No run has succeeded on a at 30 evaluations." in said
    assert any("The runs are compared at 30 to 100 evaluations" in text for text in said)


@pytest.mark.usefixtures("without_figures")
def test_the_report_takes_a_precision(tmp_path):
    log = on_problems({"A": (whole, lambda t: 1e-9 / t), "B": (whole, lambda t: 1e-10 / t)})
    page = log.evo.report(tmp_path / "r.html", precision=1e-8).read_text("utf-8")
    assert "A and B rank first alike" in page


def test_successes_are_shown_at_the_ends_too_and_costs_name_the_shortest_run():
    scattered = lambda problem, seed: 25 + 5 * seed  # noqa: E731
    log = on_problems({"A": (whole, lambda t: 10 ** (-t / 10)), "B": (whole, lambda t: 1 / t)})
    log = log.where((log.algorithm == "A") | (log.evaluations <= 50)).drop_vars("max_evaluations")
    assert named(parts_of(log)["Success"], Table, "success-at-ends")
    stopping = on_problems({"A": (whole, lambda t: 1 / t), "B": (scattered, lambda t: 2 / t)})
    assert "runs ended from 25 on" in stopping.evo.compare().evo.describe()


def test_bars_say_where_a_crash_ends_the_test():
    curves = {"A": (whole, lambda t: 1 / t), "B": (whole, lambda t: 2 / t)}
    log = on_problems(curves | {"C": (whole, lambda t: 3 / t)}, crash=True).sel(problem="a")
    caption = evostats.caption(log.isel(run=slice(6)).evo.plot.convergence())
    assert "Some pairs have no test beyond" in caption


def test_equal_cost_is_where_the_tests_themselves_read_the_runs():
    cells = {
        rate: evostats.combine(
            {size: uneven_runs([i, size], size / 9) for size in (1, 2, 3)}, "size"
        )
        for i, rate in enumerate((0.01, 0.05))
    }
    log = evostats.combine(cells, "rate")
    is_cheap = (log["size"] == 1) & (log.run == 0)
    log["evaluations"] = log.evaluations.where(~is_cheap, 0.7 * log.evaluations)
    study = study_of(log, None, "size", None, None, None)
    budgets = study.outcomes[0].readings["At equal cost"]
    assert (budgets == study.outcomes[0].samples.records["common_budget"]).all()
    finding, comparison, *_ = sections_of(study)
    cost = named(comparison.parts, Table, "effects-equal-cost").result.at_evaluations.item()
    said = " ".join(getattr(part, "text", "") for part in finding.parts)
    assert f"The effects of the factors are tested at {cost:.0f} evaluations" in said


def test_a_crash_is_named_as_the_cause_of_the_budget_also_beside_unequal_budgets():
    log = evostats.combine({"A": uneven_runs(0), "B": uneven_runs(1, 1).isel(generation=slice(20))})
    crashed = (log.algorithm == "A") & (log.run == 0)
    log = log.where(~crashed | (log.generation < 5)).drop_vars("last_generation")
    headline = texts(parts_of(log.assign_coords(finished=~crashed))["Finding"], "headline")[0]
    assert "cut short set the budget" in headline


def test_infeasible_runs_are_not_called_infinite():
    violation = (("algorithm", "run"), np.tile(np.arange(10) < 3, (2, 1)).astype(float))
    log = results({"A": NOISE[:, 0], "B": NOISE[:, 0] + 1}).assign(violation=violation)
    text = " ".join(getattr(part, "text", "") for part in parts_of(log)["Data"])
    assert "infeasible in 6 runs" in text
    assert "infinite" not in text


def test_the_table_of_angles_names_the_stretch_that_it_covers():
    logs = {"A": uneven_runs(0), "B": uneven_runs(1).isel(generation=slice(12))}
    angles = evostats.combine(logs).evo.spearman_angle()
    assert "records that they share" in angles.evo.table("markdown")


def test_the_report_of_one_run_tells_of_its_crash():
    log = uneven_runs(0).isel(run=0).assign_coords(finished=False)
    caveats = texts(parts_of(log.where(log.generation < 12))["Data"], "caveat")
    assert caveats == ["1 run did not finish, and ended at generation 11."]


def test_a_headline_at_the_whole_budget_is_not_said_to_be_at_that_of_a_crash():
    cells = {
        rate: evostats.combine({size: uneven_runs([rate, size], size) for size in (1, 2)}, "size")
        for rate in (0, 1)
    }
    log = evostats.combine(cells, "rate")
    is_cheap = (log["size"] == 1) & (log.run == 1)
    log["evaluations"] = log.evaluations.where(~is_cheap, 0.7 * log.evaluations)
    crashed = (log["size"] == 2) & (log.rate == 0) & (log.run == 0)
    log = log.where(~crashed | (log.generation < 3)).drop_vars("last_generation")
    study = study_of(log.assign_coords(finished=~crashed), None, "size", None, None, None)
    finding = sections_of(study)[0].parts
    assert texts(finding, "headline")[0] == "What matters: size."
    assert any("but not that of the effects" in getattr(part, "text", "") for part in finding)


def test_the_report_takes_a_precision_for_a_best_so_far(tmp_path):
    log = curves(A=[3, 2, 1], B=[4, 3, 2]).assign_coords(optimum=0.0).evo.best_so_far()
    log.evo.report(tmp_path / "report.html", precision=10)
    assert "No pair of algorithms differs" in (tmp_path / "report.html").read_text("utf-8")
