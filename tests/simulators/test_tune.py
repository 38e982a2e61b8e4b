import math
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import evostats.io
from evostats.present.plots.tuning import tuning_effect, tuning_progress
from evostats.simulators import es, prisoners_dilemma, sweep, tune

SPACE = {"x": (0, 1), "rate": (1e-3, 10, "log"), "k": range(1, 21), "kind": ["a", "$b^$", "c"]}


def truth(x, rate, k, kind):
    return 8 * (x - 0.3) ** 2 + (np.log10(rate) + 1) ** 2 + (k - 7) ** 2 / 30 + (kind != "$b^$")


def noisy(seed, **setting):
    return truth(**setting) + 0.1 * np.random.default_rng(seed).normal()


def setting_of(trials, trial, space=SPACE):
    return {name: trials[name].sel(trial=trial).item() for name in space}


@pytest.fixture(scope="module")
def trials():
    return tune(noisy, SPACE, budget=60, seed=0, sense="min")


def test_beats_random_search_even_when_that_sees_no_noise(trials):
    rng, shape = np.random.default_rng(0), (1000, 60)
    kinds = rng.choice(SPACE["kind"], shape)
    rivals = truth(
        rng.random(shape), 10 ** rng.uniform(-3, 1, shape), rng.integers(1, 21, shape), kinds
    )
    assert truth(**setting_of(trials, trials.best)) < np.median(rivals.min(1))


def test_every_trial_can_be_repeated_from_its_row(trials):
    assert len(set(trials.seed.values)) == 60
    for trial in range(60):
        setting = setting_of(trials, trial)
        assert noisy(trials.seed[trial].item(), **setting) == trials.score[trial]
        assert setting == setting_of(trials, trials.setting[trial])


def test_the_design_is_a_latin_hypercube(trials):
    design = trials.sel(trial=trials.initial)
    assert sorted(design.x.values * 15 // 1) == [*range(15)]
    assert sorted((np.log10(design.rate.values) + 3) / 4 * 15 // 1) == [*range(15)]
    assert np.unique(design.kind, return_counts=True)[1].tolist() == [5, 5, 5]


def test_the_incumbent_has_the_most_trials(trials):
    counts = np.bincount(trials.setting)
    assert counts[trials.best] == counts.max() >= 7


def test_effects_dip_where_the_truth_does(trials):
    assert trials.effect_x.idxmin() == pytest.approx(0.3, abs=0.15)
    assert trials.effect_kind.idxmin() == "$b^$"
    assert trials.effect_k.sel(k_level=20) > trials.effect_k.sel(k_level=7) + 1


def test_survives_netcdf(trials, tmp_path):
    evostats.io.save(trials, tmp_path / "trials.nc")
    assert evostats.io.read(tmp_path / "trials.nc").identical(trials)


def test_maximising_mirrors_minimising():
    low = tune(noisy, SPACE, budget=10, seed=1, sense="min")
    high = tune(lambda **k: -noisy(**k), SPACE, budget=10, seed=1, sense="max")
    assert high.x.equals(low.x)
    assert high.effect_x.equals(-low.effect_x)


def test_a_small_space_is_exhausted_and_choices_arrive_as_given():
    costs = {None: 2, abs: 0, (1, 2): 1}
    found = tune(lambda f: costs[f], {"f": [*costs]}, budget=5, seed=0, sense="min", repeats=1)
    assert set(found.f.values[:3]) == {"None", "abs", "(1, 2)"}
    assert found.f[found.best] == "abs"


@pytest.mark.parametrize("failure", [math.nan, -math.inf])
def test_failures_count_as_worst(failure):
    settings = {"budget": 16, "seed": 0, "sense": "max", "repeats": 1}
    found = tune(lambda x: failure if x > 0.6 else x, {"x": (0, 1)}, **settings)
    assert 0.45 < found.x[found.best] <= 0.6


def test_logs_score_their_best_so_far_at_equal_cost():
    space, fixed = {"offspring": range(2, 40)}, {"generations": 20, "runs": 3}
    with pytest.raises(ValueError, match="evaluations=N"):
        tune(es, space, budget=8, seed=0, **fixed)
    for limit in (41, math.inf):
        found = tune(es, space, budget=4, seed=0, evaluations=limit, **fixed)
        log = es(**setting_of(found, 1, space), seed=found.seed[1].item(), **fixed)
        within = log.fitness.where(log.evaluations <= limit)
        assert found.score[1] == within.min(["generation", "individual"]).median()


def costing(cost):
    """A log without a sense, whose first value is its highest and whose last is its lowest."""
    coords = {"evaluations": ("generation", [1, cost])}
    return xr.Dataset({"fitness": ("generation", [cost, -cost])}, coords)


@pytest.mark.parametrize(("sense", "best"), [("max", 109), ("min", -109)])
def test_costs_may_differ_by_a_tenth_and_a_log_takes_the_given_sense(sense, best):
    found = tune(costing, {"cost": [100, 109]}, budget=8, seed=0, sense=sense)
    assert found.score[found.best] == best
    with pytest.raises(ValueError, match="Trials cost from 100 to 111 evaluations"):
        tune(costing, {"cost": [100, 111]}, budget=8, seed=0, sense=sense)


def test_relative_fitness_scores_its_last_mean():
    fixed = {"generations": 2, "population": 6}
    found = tune(prisoners_dilemma, {"mutation": (0, 1)}, budget=4, seed=0, **fixed)
    log = prisoners_dilemma(mutation=found.mutation[0].item(), seed=found.seed[0].item(), **fixed)
    assert found.score[0].item() == pytest.approx(log.fitness[0, -1].mean().item())
    assert found.score.sense == "max"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": {}}, "must name"),
        ({"space": {"x": (1, 0)}}, "low end first"),
        ({"space": {"x": (0, 1, "log")}}, "above 0"),
        ({"space": {"x": ("comma", "plus")}}, "list of choices"),
        ({"space": {"x": range(1)}}, "two values"),
        ({"space": {"x": [1, 1]}}, "same name"),
        ({"space": {"score": (0, 1)}}, "cannot be tuned"),
        ({"x": 1}, "cannot be tuned"),
        ({"budget": 10**6}, "budget"),
        ({"sense": None}, "pass sense"),
        ({"evaluations": 10}, "returns a log"),
        ({"algorithm": "es"}, "must be a function"),
        ({"algorithm": lambda x: [x, x]}, "one number"),
        ({"algorithm": lambda x: math.nan}, "No trial"),
        ({"algorithm": lambda x: es(generations=1), "sense": "max"}, "contradicts"),
        ({"algorithm": lambda x: sweep(es, {"tau": [0, x]}, generations=1)}, "factor 'tau'"),
    ],
)
def test_bad_input(changes, message):
    plain = {"algorithm": lambda x: x, "space": {"x": (0, 1)}, "budget": 4, "sense": "min"}
    with pytest.raises(ValueError, match=message):
        tune(**plain | changes, seed=0)


def test_says_how_to_install_its_extra():
    code = "import sys; sys.modules['sklearn'] = None; import evostats.simulators as s;"
    code += "s.tune(s.es, {'tau': (0, 1)}, budget=4)"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'pip install "evostats[tune]"' in error.splitlines()[-1]


def test_figures_show_the_trials(trials):
    figure = Figure()
    first, *others = figure.subplots(5)
    design, later, incumbent = tuning_progress(trials, ax=first).lines
    assert [*design.get_ydata(), *later.get_ydata()] == trials.score.values.tolist()
    assert incumbent.get_ydata()[-1] == trials.score[trials.setting == trials.best].median()
    for name, ax in zip(SPACE, others, strict=True):
        model = tuning_effect(trials, name, ax=ax).lines[-1]
        points_per_level = 3 if trials[name].attrs["scale"] == "choice" else 1  # two ends, a gap
        drawn = model.get_ydata()[::points_per_level]
        np.testing.assert_array_equal(drawn, trials[f"effect_{name}"])
    figure.draw_without_rendering()  # "$b^$" is no valid formula
    with pytest.raises(ValueError, match="'rate'"):
        tuning_effect(trials, "score", ax=first)
    with pytest.raises(ValueError, match="result of"):
        tuning_progress(es(generations=1), ax=first)
