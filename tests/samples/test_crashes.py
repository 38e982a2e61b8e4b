"""A run that crashed favours nobody, and is told of where it happened."""

import contextlib
import itertools

import matplotlib.figure
import numpy as np
import pytest

import evostats
from tests.logs import suite, uneven_runs


def with_crashes(crashed, record, steps=10, **labels):
    """Record ten equal runs of A and B, of which B's `crashed` ones stop after a step."""
    rec = evostats.Recorder("min")
    for algorithm, seed in np.ndindex(2, 10):
        run = rec.run(algorithm="AB"[algorithm], seed=seed, **labels)
        crashes = algorithm == 1 and seed in crashed
        for step in range(1 if crashes else steps):
            record(run, seed, step)
        if not crashes:
            run.finish()
    return rec.to_dataset().pipe(lambda log: log.assign_coords(finished=log.finished == 1))


@pytest.mark.parametrize("labels", [{}, {"max_evaluations": 100}])
def test_a_crash_is_no_cheap_restart(labels):
    def record(run, seed, step):
        run.record([0.0 if seed < 5 and step >= 2 else 1.0 + seed], evaluations=10 * step + 10)

    log = with_crashes(range(5, 10), record, optimum=0, **labels)
    result = log.evo.ert(0.1)
    assert result.ert.values.tolist() == [(5 * 30 + 5 * 100) / 5] * 2
    assert "5 runs did not finish" in result.evo.describe()
    areas = log.evo.ecdf(0.1, restarts=True, budget=1000).area.values
    assert areas[0] == areas[1]


def test_a_crash_is_no_takeover_that_never_came():
    def record(run, seed, step):
        parents = [[2 * step - 2]] * 2 if step else [[], []]
        genome = [[0], [int(step == 0)]]
        run.record([1.0, 2.0], genome, ids=[2 * step, 2 * step + 1], parents=parents)

    log = with_crashes(range(4), record, steps=3)
    expected = [[1.0] * 10, [np.nan] * 4 + [1.0] * 6]
    for each in (log, log.where(log.finished)):
        np.testing.assert_array_equal(each.evo.coalescence().time, expected)
        np.testing.assert_array_equal(each.evo.takeover_time(), expected)
    np.testing.assert_array_equal(log.evo.dominance_time(1).squeeze("gene"), expected)
    assert "4 runs did not finish" in log.evo.founders().evo.describe()


def test_one_crash_in_ten_does_not_shorten_the_others_rho():
    rng = np.random.default_rng(0)

    def record(run, seed, step):
        for _ in range(4):
            run.record(rng.random(3), rng.random((3, 2)))

    log = with_crashes([0], record, steps=4)
    alone = log.sel(algorithm="A").evo.spearman_angle().rho.item()
    assert log.evo.spearman_angle().rho.values[0] == pytest.approx(alone)


def test_a_split_tells_of_a_crash_in_its_own_dimension():
    rec, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for algorithm, function, dimension, seed in np.ndindex(2, 6, 2, 10):
        problem = f"f{function}_D{(2, 5)[dimension]}"
        run = rec.run(algorithm="AB"[algorithm], problem=problem, seed=seed)
        crashes = (algorithm, problem, seed) == (0, "f0_D5", 0)
        for step in range(1, 2 if crashes else 4):
            run.record([10**algorithm * (1 + rng.random()) / step], evaluations=10 * step)
        if not crashes:
            run.finish()
    log = rec.to_dataset()
    result = log.evo.friedman(split="dimension")
    assert "Stopped short" not in result.sel(dimension=2).evo.describe()
    assert "Stopped short" in result.sel(dimension=5).evo.describe()
    assert "unit: the function" in log.evo.robustness().evo.describe()


def test_moments_that_a_crash_leaves_untested_are_named():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2, 10, 12))
    values[1, :, 4:8] -= 100
    values[1, :2, 2:] = np.nan
    log = evostats.combine(
        {name: evostats.from_arrays(x, sense="min") for name, x in zip("AB", values, strict=True)}
    )
    result = log.evo.anytime(score="best")
    assert result.pvalue_adjusted.sel(a="A", b="B", generation=slice(4, 7)).isnull().all()
    text = result.evo.describe()
    assert "between A and B in generations 0 to 3 and 8 to 11" in text
    assert "A could not be tested against B in generations 4 to 7" in text
    assert "last value" not in text
    assert "could not be tested" in evostats.caption(result.evo.plot())


def test_a_last_improvement_is_no_crash(tmp_path):
    rng, rows = np.random.default_rng(0), ["algorithm,run,evaluations,best"]
    for algorithm, run in np.ndindex(2, 12):
        stuck = algorithm == 1 and run > 8
        clock = [1, 2, 4] if stuck else [1, 3, 9, *sorted(rng.choice(900, 9, False) + 10), 1000]
        values = (1 + algorithm + rng.random()) / np.arange(1, len(clock) + 1)
        rows += [f"{'AB'[algorithm]},{run},{t},{x}" for t, x in zip(clock, values, strict=True)]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    text = evostats.read(tmp_path / "log.csv", sense="min").evo.mannwhitney().evo.describe()
    assert "A is better than B" in text
    assert "Stopped short" not in text


def suite_with_crashes(value, crashes):
    """Record ten runs of A and B on three problems, up to 1,000 evaluations or their crash."""
    rec = evostats.Recorder("min")
    for problem, name, seed in itertools.product(("p1", "p2", "p3"), "AB", range(10)):
        run = rec.run(algorithm=name, problem=problem, seed=seed, optimum=0, max_evaluations=1000)
        end = crashes.get((name, problem, seed), 1000)
        for spent in range(50, end + 1, 50):
            run.record(value(name, problem, seed, spent), evaluations=spent)
        if end == 1000:
            run.finish()
    return rec.to_dataset().pipe(lambda log: log.assign_coords(finished=log.finished == 1))


def test_a_crash_is_no_cheap_restart_in_a_profile():
    def value(name, problem, seed, spent):
        return 0.0 if spent >= {"A": 100, "B": 200}[name] else 5 + seed + 1 / spent

    log = suite_with_crashes(value, {("A", "p1", 0): 50, ("A", "p1", 1): 50})
    for result in (log.evo.profile(target=0.1), log.evo.fixed_target(0.1).evo.profile()):
        assert result.share.sel(ratio=1).values == pytest.approx([2 / 3, 1 / 3])
        assert (8 * 100 + 2 * 1000) / 8 / 200 in result.ratio


def test_each_unsolved_problem_is_named_with_its_own_budget(tmp_path):
    def value(name, problem, seed, spent):
        solved = name == "A" and seed < 7 and spent >= 500 and problem != "p3"
        return 0.0 if solved else 1 + seed + 3 * (name == "B") + 1 / spent

    log = suite_with_crashes(value, {("B", "p1", seed): 200 for seed in range(3)})
    log.evo.report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "No run has succeeded on p1 at 200 evaluations, nor on p3 at 1,000 evaluations." in text


def test_a_crash_after_the_budget_stops_no_run_short():
    def record(run, seed, step):
        run.record([1.0 + seed - step / 20], evaluations=10 * step + 10)

    log = with_crashes([0], record, optimum=0)
    for budget, is_short in ((10, False), (20, True)):
        for measure in (log.evo.aocc(budget=budget), log.evo.fixed_target(5, budget=budget)):
            assert ("Stopped short" in measure.evo.describe()) == is_short


def test_an_area_remembers_when_a_solved_run_ended():
    rec = evostats.Recorder("min")
    for algorithm, seed in np.ndindex(2, 6):
        with rec.run(algorithm=algorithm, seed=seed, optimum=0, max_evaluations=1000) as run:
            for step in range(3 + seed if algorithm else 1):
                run.record([algorithm * (1.0 + seed)], evaluations=100 * step + 100)
    assert "runs ended from 100 on" in rec.to_dataset().evo.aocc().evo.describe()


@pytest.mark.parametrize("x", ["generation", "evaluations"])
def test_a_curve_counts_every_crash_whenever_it_came(x):
    rec, rng = evostats.Recorder("min"), np.random.default_rng(0)
    for algorithm, seed in np.ndindex(2, 10):
        with contextlib.suppress(RuntimeError), rec.run(algorithm=algorithm, seed=seed) as run:
            for step in range(12):
                genome = rng.normal(size=(5, 2)) / (1 + step)
                run.record((genome**2).sum(axis=1), genome, evaluations=5 * step + 5)
                if seed < 3 and step == 2 + 3 * seed:
                    raise RuntimeError
    log = rec.to_dataset()
    for draw in (log.evo.plot.convergence, log.evo.plot.diversity, log.evo.plot.drift):
        ax = draw(x=x, anytime=False, ax=matplotlib.figure.Figure())
        assert "6 runs stopped short" in evostats.caption(ax)


def test_runs_that_were_hidden_or_cut_are_told_of_wherever_the_others_are_summed_up():
    def record(run, seed, step):
        run.record([1.0 + seed - step / 20] * 2, [[0, 1], [1, 1]], evaluations=10 * step + 10)

    log = with_crashes([0, 1], record, optimum=0)
    assert "2 runs of B" in log.evo.alleles().evo.describe()
    assert "did not finish" not in log.evo.ert(5, budget=10).evo.describe()
    kept = log.where(log.finished != 0)
    figures = [
        draw(ax=matplotlib.figure.Figure())
        for draw in (kept.evo.plot.convergence, kept.evo.plot.ecdf)
    ]
    for text in (kept.evo.ert(5).evo.describe(), *map(evostats.caption, figures)):
        assert "Stopped short, and left out: 2 runs." in text


def test_boxes_without_letters_tell_of_crashes():
    log = with_crashes([0, 1], lambda run, seed, step: run.record([1.0 + seed - step / 20]))
    ax = log.evo.plot.box(letters=False, ax=matplotlib.figure.Figure())
    assert "2 runs stopped short" in evostats.caption(ax)


def test_a_crash_leaves_open_only_what_could_still_have_come():
    def study(parents):
        rec = evostats.Recorder("max")
        for seed in range(2):
            with contextlib.suppress(RuntimeError), rec.run(seed=seed) as run:
                run.record([1.0, 2.0], ids=[0, 1], evaluations=2)
                for step in (1, 2, 3):
                    ids = [2 * step, 2 * step + 1]
                    run.record([1.0, 2.0], ids=ids, parents=parents(step), evaluations=2 * step + 2)
                if seed:
                    raise RuntimeError
        return rec.to_dataset()

    died_out = study(lambda step: [[2 * step - 2]] * 2)
    assert died_out.evo.takeover_time().values.tolist() == [np.inf, np.inf]
    both_live = study(lambda step: [[2 * step - 2], [2 * step - 1]])
    np.testing.assert_array_equal(both_live.evo.takeover_time(), [np.inf, np.nan])
    for part in (both_live.sel(generation=slice(2)), both_live.where(both_live.evaluations <= 6)):
        assert part.evo.takeover_time().values.tolist() == [np.inf, np.inf]
        assert part.evo.coalescence().time.values.tolist() == [np.inf, np.inf]


@pytest.mark.parametrize("seed", range(4))
def test_runs_that_end_early_leave_no_earlier_moment_untested(seed):
    log = evostats.combine({name: uneven_runs([seed, i], i / 3) for i, name in enumerate("ABC")})
    result = log.evo.diversity().evo.anytime(permutations=999)
    all_running = result.sel(budget=slice(20, log.evaluations.max("generation").min()))
    assert all_running.pvalue_adjusted.sel(a="A", b=["B", "C"]).notnull().all()


def test_runs_do_not_end_at_a_generation_that_was_selected():
    text = uneven_runs(0).evo.diversity().sel(generation=5).evo.describe()
    assert "the cheapest run had" in text


def test_the_alleles_of_one_generation_are_not_those_at_the_end():
    log = evostats.from_arrays(np.ones((3, 5, 2)), np.zeros((3, 5, 2, 4), int), sense="min")
    assert "Lost alleles at generation 2. " in log.evo.alleles().sel(generation=2).evo.describe()


def test_copies_on_one_problem_are_not_said_of_all():
    values = np.sort(np.random.default_rng(0).random((2, 3, 10, 14)))[..., ::-1].copy()
    values[1, 0] = values[1, 0, 0]
    log = suite(values, dims=("algorithm", "problem", "run", "generation"))
    assert "In some cases, all runs of" in log.evo.compare().evo.describe()
    assert "All runs of" in log.sel(problem=0).evo.compare().evo.describe()
