"""What a verdict needs: equal cost, whole runs, and none lost. Ordinary studies need no keyword."""

import contextlib
import math
import re

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

import evostats
from evostats import UnequalCostError, UnsafeVerdictError


def descents(seed, generations, pace=0.05, runs=20):
    """Each generation gains a random share of a decade."""
    return 10 ** -np.random.default_rng(seed).exponential(pace, (runs, generations)).cumsum(axis=1)


def logged(runs, step=10):
    clock = step * np.arange(1, max(map(len, runs)) + 1)
    return evostats.from_arrays(list(runs), sense="min", evaluations=clock)


def pair(a, b, steps=(10, 10)):
    return evostats.combine({"A": logged(a, steps[0]), "B": logged(b, steps[1])})


def pvalue(log, **options):
    return log.evo.mannwhitney(**options).pvalue.sel(a="A", b="B").item()


def test_costs_within_a_tenth_are_read_at_the_common_budget():
    a, b = descents(0, 500), descents(1, 545)
    log = pair(a, b)
    assert pvalue(log) == pytest.approx(stats.mannwhitneyu(a[:, -1], b[:, 499]).pvalue)
    assert pvalue(log, budget=math.inf) == pytest.approx(stats.mannwhitneyu(a[:, -1], b[:, -1])[1])
    text = log.evo.compare().evo.describe()
    assert "at 5,000 evaluations, a budget that all groups had (budget: 5,000 to 5,450" in text
    assert log.evo.table()["median"]["B"] == np.median(b[:, 499])


def test_a_tenth_is_the_limit():
    with pytest.raises(UnequalCostError, match="'A': 5,000; 'B': 5,600"):
        pvalue(pair(descents(0, 500), descents(1, 560)))


def test_without_curves_the_text_gives_the_costs():
    ends = {"A": (descents(0, 50)[:, -1], 500), "B": (descents(1, 52)[:, -1], 520)}
    logs = {
        k: evostats.from_arrays(v, sense="min", evaluations=[n] * 20) for k, (v, n) in ends.items()
    }
    assert "budget: 500 to 520 evaluations" in evostats.combine(logs).evo.dunn().evo.describe()


def test_long_generations_are_not_given_up_for_a_small_gap():
    a, b = descents(0, 33), descents(1, 10)
    assert pvalue(pair(a, b, (30, 100))) == pytest.approx(stats.mannwhitneyu(a[:, -1], b[:, -1])[1])


@pytest.mark.parametrize(
    "call",
    [
        lambda log: log.evo.mannwhitney(generation=39),
        lambda log: log.evo.compare(generation="each"),
        lambda log: log.evo.anytime(generation="each"),
        lambda log: log.sel(generation=slice(39)).evo.kruskal(),
        lambda log: log.sel(generation=39).evo.dunn(),
        lambda log: log.where(log.generation < 40).evo.effects(),
        lambda log: log.evo.best_so_far().sel(generation=39).evo.mannwhitney(),
    ],
)
def test_generations_of_unequal_cost_are_refused_whatever_the_stated_budget(call):
    log = pair(descents(0, 400, 0.02), descents(1, 40, 0.05), (5, 50))
    log = log.assign_coords(max_evaluations=2000, finished=True)
    assert "A is better" in log.evo.mannwhitney().evo.describe()
    with pytest.raises(UnequalCostError, match="unequal budgets"):
        call(log)
    text = log.evo.mannwhitney(generation=39, budget=math.inf).evo.describe()
    assert "at generation 39 (unequal budgets: 200 to 2,000 evaluations)" in text


def test_a_cheaper_group_that_wins_anyway_is_not_refused():
    logs = {"A": descents(0, 20, 0.5), "B": descents(1, 20, 0.3), "C": descents(2, 100, 0.01)}
    log = evostats.combine({name: logged(runs) for name, runs in logs.items()})
    for result in (log.evo.mannwhitney(), log.evo.kruskal(), log.evo.compare(control="C")):
        assert "unequal budgets: 200 to 1,000" in result.evo.describe()


@pytest.fixture
def killed():
    """One algorithm twice. Most of B's runs were killed half way."""
    return pair(
        descents(0, 100), [run[: 50 if i > 3 else 100] for i, run in enumerate(descents(1, 100))]
    )


@pytest.mark.parametrize("options", [{}, {"budget": 1000}, {"generation": 80}])
def test_a_verdict_against_killed_runs_is_refused_with_remedies_that_work(killed, options):
    with pytest.raises(UnequalCostError, match=r"16 of the 20 runs of 'B'.*budget=500") as refusal:
        pvalue(killed, **options)
    assert refusal.value.budget == 500
    expected = stats.mannwhitneyu(descents(0, 100)[:, 49], descents(1, 100)[:, 49]).pvalue
    assert pvalue(killed, budget=500) == pytest.approx(expected)
    assert pvalue(killed.assign_coords(finished=True), **options) < 0.01


def test_killed_runs_give_no_lead_no_letters_and_no_headline(killed, tmp_path):
    assert not killed.evo.anytime().significant.any()
    assert killed.assign_coords(finished=True).evo.anytime().significant.any()
    ax = killed.evo.plot.box(ax=Figure())
    assert not ax.texts
    assert any("stopped short" in text.get_text() for text in ax.figure.findobj(Text))
    page = killed.evo.report(tmp_path / "report.html").read_text("utf-8")
    assert "stopped short" in page
    assert "A is better" not in page


def test_a_killed_run_that_changes_nothing_is_counted_and_marked():
    log = pair([descents(0, 100, 0.2)[0, :9], *descents(0, 100, 0.2)[1:]], descents(1, 100))
    result = log.evo.compare(control="B")
    assert "Stopped short, and counted with the last value: 1 run of A." in result.evo.describe()
    assert re.search(r"\+&dagger; \|.*[^;] \|\n", result.evo.table("markdown"))
    assert result.evo.table()["stopped_short"].tolist() == [1, 0]
    assert log.evo.mannwhitney().evo.table()["stopped_short"].tolist() == [1]


def test_runs_that_are_known_to_be_unfinished_count_without_a_shared_end():
    log = pair(descents(0, 100), descents(1, 50)).assign_coords(max_evaluations=1000)
    assert "A is better" in log.evo.mannwhitney().evo.describe()
    with pytest.raises(UnequalCostError, match="20 of the 20 runs of 'B' stopped short"):
        pvalue(log.assign_coords(finished=("algorithm", [True, False])))


def stopped(runs, rule):
    """Cut each run at the first generation at which a rule holds."""
    return [next((run[:g] for g in range(2, len(run)) if rule(run[:g])), run) for run in runs]


def jumps(seed, generations=200):
    rng = np.random.default_rng(seed)
    gains = rng.exponential(0.1, (20, generations)) * (rng.random((20, generations)) < 0.25)
    return 10 ** -gains.cumsum(axis=1)


def local_optima(seed):
    rng = np.random.default_rng(seed)
    return rng.uniform(1, 2, (20, 1)) + 10 ** -(rng.uniform(0.03, 0.3, (20, 1)) * np.arange(200))


ORDINARY = {
    "stagnation": lambda seed: stopped(jumps(seed), lambda x: len(x) > 12 and x[-13] == x[-1]),
    "tolerance": lambda seed: stopped(local_optima(seed), lambda x: x[-2] - x[-1] < 1e-9),
    "target": lambda seed: stopped(descents(seed, 200, 0.02), lambda x: x[-1] < 1e-4),
    "scattered": lambda seed: [run[: 20 + 7 * i] for i, run in enumerate(descents(seed, 200))],
    "deterministic": lambda seed: [descents(seed, 30)[0]] * 20,
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rule", ORDINARY)
def test_runs_that_stop_by_their_own_rule_need_no_keyword(rule, seed):
    log = pair(descents(99, 200, 0.3), ORDINARY[rule](seed))
    text = log.evo.mannwhitney().evo.describe()
    assert "A is better than B" in text
    assert "Stopped short" not in text
    assert "A is better than B" in log.evo.best_so_far().evo.compare(control="B").evo.describe()


@pytest.mark.parametrize("name", evostats.datasets.names())
def test_bundled_datasets_need_no_keyword(name):
    log = evostats.datasets.load(name)
    log = log if {"fitness", "distance"} & {*log} else log.evo.diversity()
    assert log.evo.kruskal().pvalue.notnull().all()


@pytest.mark.parametrize("folder", ["ioh", "ioh-split"])
def test_published_logs_need_no_keyword(published_logs, folder):
    result = evostats.read(published_logs / folder).evo.compare()
    assert result.pvalue.notnull().any()
    assert "Stopped short" not in result.evo.describe()


@pytest.fixture
def solving():
    """A solves most runs and stops, but is stuck badly otherwise. B is always stuck a little."""
    rng = np.random.default_rng(0)
    a = [np.linspace(9, 0, size) for size in rng.choice(range(30, 80), 14, replace=False)]
    a += [np.linspace(9, rng.uniform(2, 3), 100) for _ in range(6)]
    return pair(a, [np.linspace(9, rng.uniform(1, 1.5), 100) for _ in range(20)])


@pytest.mark.parametrize(
    "select",
    [
        lambda log: log.isel(generation=-1),
        lambda log: log.sel(generation=slice(90, None)),
        lambda log: log.where(log.generation > 90),
        lambda log: log.evo.fixed_budget(1000, score="best"),
    ],
)
def test_a_selection_that_loses_the_solved_runs_is_refused(solving, select):
    assert solving.evo.mannwhitney().a12.sel(a="A", b="B") == 0.7
    with pytest.raises(UnsafeVerdictError, match=r"14 of the 20 runs of 'A'.*whole log"):
        select(solving).evo.mannwhitney()


@pytest.mark.parametrize("options", [{"generation": 95}, {"budget": 950}, {"generation": "each"}])
def test_a_moment_that_loses_runs_is_refused_with_one_that_all_reached(solving, options):
    with pytest.raises(UnsafeVerdictError, match="which all runs reached") as refusal:
        pvalue(solving, score="best", **options)
    name, value = re.search(r"Pass (\w+)=(\d+)", str(refusal.value)).groups()
    assert solving.evo.dunn(score="best", **{name: int(value)}).n.values.tolist() == [20, 20]


def test_lost_runs_that_cannot_matter_are_counted():
    log = pair([descents(0, 100, 0.3)[0, :95], *descents(0, 100, 0.3)[1:]], descents(1, 100))
    text = log.isel(generation=-1).evo.mannwhitney().evo.describe()
    assert "A is better" in text
    assert "1 run had no value at that point" in text


def test_runs_that_were_left_out_or_never_run_are_not_lost():
    log = pair(descents(0, 50, 0.3, runs=8), descents(1, 50))
    text = log.where(log.run > 1).isel(generation=-1).evo.mannwhitney().evo.describe()
    assert "n = 6 to 18" in text
    assert "no value" not in text


def test_the_best_so_far_keeps_the_costs_of_runs_that_ended(solving):
    assert pvalue(solving.evo.best_so_far().isel(generation=-1)) == pvalue(solving)


def test_fronts_are_drawn_at_equal_cost():
    points = np.random.default_rng(0).random((1, 4, 9, 2)) / np.arange(1, 5)[:, None, None]
    logs = {
        name: evostats.from_arrays(points, sense=["min"] * 2, evaluations=step * np.arange(1, 5))
        for name, step in (("cheap", 10), ("dear", 20))
    }
    log = evostats.combine(logs)
    for budget, note, generation in ((None, "At 40 evaluations", 1), (math.inf, "Unequal", 3)):
        ax = log.evo.plot.front(budget=budget, ax=Figure())
        assert note in evostats.caption(ax)
        assert np.isin(ax.lines[1].get_xdata(), points[0, generation]).all()


def test_a_target_that_only_the_dearer_group_had_time_for_is_refused():
    log = pair(descents(0, 100), descents(1, 40))
    for measure in (log.evo.fixed_target(1e-4), log.evo.best_so_far() < 1e-4):
        with pytest.raises(UnequalCostError, match="'A': 1,000; 'B': 400"):
            measure.evo.mannwhitney()


def test_a_known_cost_is_not_set_against_an_unknown_one():
    values = np.random.default_rng(0).random((6, 3))
    counted = evostats.from_arrays(values, sense="min", evaluations=[10, 20, 30])
    log = evostats.combine({"A": counted, "B": evostats.from_arrays(values + 1, sense="min")})
    with pytest.raises(evostats.UnequalCostError, match=r"'B': unknown.*budget=math.inf"):
        log.evo.mannwhitney()
    assert log.evo.mannwhitney(budget=np.inf).a12.sel(a="A", b="B") == 1


@pytest.mark.parametrize("step", [lambda log: log, evostats.best_so_far])
@pytest.mark.parametrize("logged", [range(0, 1001, 100), [0, 1000]])
def test_generations_that_a_log_skips_are_part_of_its_cost(logged, step):
    rng = np.random.default_rng(1)
    logs = {}
    for name, generations in (("short", range(101)), ("long", logged)):
        values = rng.uniform(100, 110, (10, 1)) / (1 + np.array(generations))
        logs[name] = evostats.from_arrays(values, sense="min")
        logs[name] = logs[name].assign_coords(generation=list(generations))
        logs[name] = logs[name].drop_vars("last_generation", errors="ignore")
    with pytest.raises(evostats.UnequalCostError, match="'short': 101; 'long': 1,001"):
        step(evostats.combine(logs)).evo.mannwhitney()


def test_one_groups_budget_is_not_stated_as_that_of_all():
    values = np.random.default_rng(1).random((10, 5))
    counted = evostats.from_arrays(values, sense="min", evaluations=100 * np.arange(1, 6))
    log = evostats.combine({"A": counted, "B": evostats.from_arrays(values + 1, sense="min")})
    text = log.evo.mannwhitney(budget=np.inf).evo.describe()
    assert "500 evaluations where it was recorded, and unknown for the others" in text


def test_a_pair_counts_the_problems_that_both_ran():
    values = np.arange(19.0) * [[1], [2]] + [[0], [1]]
    values[1, 8:] = np.nan
    log = xr.DataArray(values, {"algorithm": ["A", "B"], "problem": range(19)}, name="error")
    assert "n = 8;" in log.evo.with_sense("min").evo.wilcoxon().evo.describe().replace(",", ";")


def with_costs(level, steps):
    """Fifteen runs of 21 generations, each with its own cost of a generation."""
    fitness = np.random.default_rng(level).random((15, 21)) + level / np.arange(1, 22)
    clock = 12 + np.resize(steps, 15)[:, None] * np.arange(21)
    return evostats.from_arrays(fitness, sense="min", evaluations=clock)


def test_costs_that_vary_alike_in_all_groups_are_equal():
    log = evostats.combine({"A": with_costs(1, [19, 24]), "B": with_costs(2, [19, 24])})
    expected = stats.kruskal(*log.fitness.min("generation").values).pvalue
    assert log.evo.kruskal().pvalue == pytest.approx(expected)


@pytest.mark.parametrize("steps", [[19, 24], [19, *[24] * 14], [*[19] * 14, 24]])
def test_some_cheaper_runs_of_one_group_are_named_by_their_cost(steps):
    log = evostats.combine({"A": with_costs(1, [24]), "B": with_costs(2, steps)})
    samples = evostats.samples.resolve(log, None, evostats.Kind("mine", "My test"))
    (doubt,) = samples.doubts
    assert "'A': 492; 'B': 392 to 492." in str(doubt.refusal(1))


@pytest.mark.parametrize("saving", [0, 0.04, 0.08])
def test_a_small_saving_among_varying_costs_gives_few_false_verdicts(saving):
    rng, false = np.random.default_rng(0), 0
    for _ in range(60):
        clocks = np.array([1, 1 - saving])[:, None, None] * rng.uniform(85, 115, (2, 20, 1))
        logs = {
            name: evostats.from_arrays(1 / clock, sense="min", evaluations=clock)
            for name, clock in zip("AB", np.round(clocks * np.arange(1, 21)), strict=True)
        }
        with contextlib.suppress(evostats.UnsafeVerdictError):
            false += evostats.combine(logs).evo.mannwhitney().verdict_pvalue[0, 1].item() <= 0.05
    assert false <= stats.binom.ppf(0.99, 60, 0.05)
