"""What captions, refusals and printed cells say holds for every problem."""

import re

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import evostats


def study(ends, crash=None, value=lambda name, problem, t: 1 / t):
    """Ten runs of each name in ``ends`` on each problem, under a stated budget of 100."""
    recorder, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for name, own in ends.items():
        for problem, lengths in own.items():
            for seed, end in enumerate(np.broadcast_to(lengths, 10)):
                labels = {"algorithm": name, "problem": problem, "seed": seed}
                run = recorder.run(**labels, max_evaluations=100)
                crashes = (name, problem, seed) == crash
                for t in (1, 20) if crashes else sorted({1, 20, min(end, 100), end}):
                    run.record([value(name, problem, t) + rng.uniform(0, 1e-4)], evaluations=t)
                if crashes:
                    with pytest.raises(RuntimeError), run:
                        raise RuntimeError
                else:
                    run.finish()
    return recorder.to_dataset()


def test_a_common_budget_is_claimed_only_where_every_problem_was_read_at_one():
    even = study({"A": {"f": 100, "g": 100}, "B": {"f": 105, "g": 100}})
    assert "at 100 evaluations, a budget that all groups had" in even.evo.describe()
    text = study({"A": {"f": 100, "g": 100}, "B": {"f": 105, "g": 220}}).evo.describe()
    assert "all groups had" not in text
    assert "unequal budgets: 100 to 220" in text


def test_a_group_that_stopped_by_itself_had_its_stated_budget():
    ends = {"A": {"f": 100}, "B": {"f": 220}, "C": {"f": np.arange(25, 75, 5)}}
    log = study(ends, value=lambda name, problem, t: (name != "C") / t)
    with pytest.raises(evostats.UnequalCostError, match="'A': 100; 'B': 220; 'C': 100"):
        log.evo.compare()


def test_each_way_to_leave_out_a_crashed_run_works_and_the_caption_names_the_run():
    ends = {name: {"f": 100, "g": 100} for name in "AB"}
    log = study(ends, ("B", "g", 0), lambda name, problem, t: 1 / t + 6e-5 * (name == "B"))
    with pytest.raises(evostats.UnequalCostError) as refusal:
        log.evo.compare(budget=100, alpha=0.002)
    calls = re.findall(r"log\.(?:where|drop_sel)\(.*?\)", str(refusal.value))
    runs, problems = (eval(call, {"log": log}).evo.compare(budget=100) for call in calls)
    assert runs.n.sum() == 39
    assert "Stopped short, and left out: 1 run of B." in runs.evo.describe()
    assert problems.problem.values.tolist() == ["f"]


def test_robustness_states_the_costs_and_the_cut_runs_of_its_problems():
    ends = {"A": {"f": 100, "g": 100, "h": 100}, "B": {"f": 100, "g": 220, "h": 100}}
    note = study(ends, ("B", "f", 0)).evo.robustness(budget=np.inf).evo.table("markdown").note
    assert "unequal budgets: 100 to 220 evaluations" in note
    assert "1 run of B" in note
    assert "Cells: mean ranks" in note


def test_a_problem_that_was_left_out_is_not_counted():
    problems = [f"f{i}_D{d}" for i in (1, 2, 3) for d in (2, 5)]
    log = study({"A": dict.fromkeys(problems, 100), "B": dict.fromkeys(problems[1:], 100)})
    for result in (log.evo.friedman(), log.evo.wilcoxon()):
        assert "(5 problems in all)" in result.evo.describe()


@pytest.mark.parametrize("notation", ["auto", "fixed"])
def test_a_spread_prints_as_zero_only_if_it_is(notation):
    log = study({name: {"f": 100, "g": 100} for name in "ABC"}, value=lambda *run: 5)
    log = log.assign(fitness=log.fitness * xr.DataArray([1, 1e4, 1e4], dims="algorithm"))
    text = log.evo.with_sense("min").evo.table("markdown", cells="mean_std", notation=notation)
    printed = [float(x.replace(",", "")) for x in re.findall(r"± ([\d.,e+-]+)", text)]
    spreads = log.fitness.min(["generation", "individual"]).std("run", ddof=1)
    np.testing.assert_allclose(printed, spreads.transpose("problem", ...).values.ravel(), rtol=0.05)


def test_the_grid_of_verdicts_tells_means_apart():
    ends = {name: {"f": 100, "g": 100} for name in "ABC"}
    log = study(ends, value=lambda name, problem, t: 1000 + 1 / t + 0.1 * "ABC".index(name))
    result = log.evo.compare().drop_vars("a12")
    texts = [text.get_text() for text in result.evo.plot(ax=Figure()).texts]
    assert [re.sub(r".*\(|\)", "", x) for x in texts[:2]] == ["1000.1", "1000.2"]


def test_long_names_leave_room_for_the_ranks_against_a_control():
    names = [f"SciPy DE best/1/bin with polish {i}" for i in range(3)]
    log = study({name: dict.fromkeys("fgh", 100) for name in names})
    ax = log.evo.friedman(control=names[0]).evo.plot(width="column", ax=Figure())
    assert ax.get_position().width > 0.35
    assert "…" not in ax.get_xlabel()


def test_a_long_table_has_no_rule_among_the_rows_of_a_page():
    ends = {name: {f"f{i}": 100 for i in range(8)} for name in ("A" * 100, *"BCDEF")}
    text = study(ends).evo.success(0.1).evo.table("latex", width=7.16)
    assert text.count(r"\midrule") == text.count(r"\toprule")


def test_a_bar_goes_on_where_its_leader_has_solved_the_problem():
    rec, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for algorithm, seed in np.ndindex(2, 10):
        with rec.run(algorithm="AB"[algorithm], seed=seed, optimum=0, max_evaluations=100) as run:
            for step in range(1, 11 if algorithm else 3):
                run.record([algorithm * (1 + rng.random()) / step], evaluations=10 * step)
    figure = Figure()
    ax = rec.to_dataset().evo.plot.convergence(x="evaluations", budget=100, ax=figure)
    (bar,) = (line for line in ax.lines if line.get_gid() == "lead")
    assert np.nanmax(bar.get_xdata()) == 100


def test_the_first_end_of_a_run_is_that_of_any():
    rec, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for algorithm, seed in np.ndindex(2, 10):
        steps = {(0, 0): 1, (0, 1): 5}.get((algorithm, seed), 10)
        with rec.run(algorithm="AB"[algorithm], seed=seed, optimum=0, max_evaluations=100) as run:
            for step in range(1, steps + 1):
                run.record([(steps > 1) * (1 + rng.random()) / step], evaluations=10 * step)
    assert "runs ended from 10 on" in rec.to_dataset().evo.mannwhitney().evo.describe()


def test_the_letter_a_goes_to_the_best_where_medians_tie():
    groups = {"worse": [0.0] * 38 + [1.0] * 12, "better": [0.0] * 50}
    log = evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in groups.items()})
    assert [text.get_text() for text in log.evo.plot.box(ax=Figure()).texts] == ["b", "a"]


def test_a_cheap_generation_is_no_end_of_a_run():
    recorder, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for name, seed in np.ndindex(2, 6):
        with recorder.run(algorithm="AB"[name], seed=seed) as run:
            for generation in range(20):
                run.record(rng.random(5), evaluations=(15 + seed) * (generation + 1))
    text = recorder.to_dataset().evo.kruskal(generation=9).evo.describe()
    assert "budget: 200 evaluations; the cheapest run had 150" in text


@pytest.mark.parametrize("test", ["kruskal", "dunn"])
def test_generations_that_no_run_had_are_not_named(test):
    fitness = np.random.default_rng(0).random((8, 20, 5))
    fitness[:, 9:] = np.nan
    result = getattr(evostats.from_arrays(fitness, sense="min").evo, test)()
    assert "at generations 0 to 8" in result.evo.describe()
