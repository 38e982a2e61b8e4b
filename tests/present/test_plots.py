import io
import itertools

import matplotlib
import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.text import Text

import evostats
from evostats.present.plots.letters import letters_of
from tests.logs import results, suite
from tests.test_contract import CALLS


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def line(ax, label, gid=None):
    return next(x for x in ax.lines if x.get_label() == label and x.get_gid() == gid)


@pytest.mark.parametrize("name", CALLS)
def test_every_result_draws_and_its_labels_stay_text(hostile, name):
    log = hostile.isel(algorithm=[1, 2], problem=[0, 1])
    whole = {"normality": evostats.normality, "spearman_angle": evostats.spearman_angle}
    before, figure = dict(matplotlib.rcParams), Figure()
    drawn = whole.get(name, CALLS[name])(log).evo.plot(ax=figure)
    assert all(ax.figure is figure for ax in np.ravel(drawn))
    for text in figure.findobj(Text):
        assert not (text.get_parse_math() and ("$x" in text.get_text() or "_f$" in text.get_text()))
    assert any("$x^2" in text or "_f$1$" in text for text in texts(figure))
    figure.savefig(io.BytesIO(), format="svg")
    assert dict(matplotlib.rcParams) == before


def test_convergence_draws_the_median_and_marks_the_lead(three):
    log = three.sel(problem="f0")
    ax = Figure().subplots()
    assert log.evo.plot.convergence(ax=ax) is ax
    np.testing.assert_allclose(
        line(ax, "B").get_ydata(), log.fitness.sel(algorithm="B").median("run")
    )
    assert line(ax, "A", "lead").get_xdata()[:2].tolist() == [0, 3]
    assert [x.get_label() for x in ax.lines if x.get_gid() == "lead"] == ["A"]
    assert any("middle 50%" in text for text in texts(ax.figure))


def test_generations_of_unequal_cost_are_drawn_by_evaluations(three):
    log = three.sel(problem="f0")
    log = log.assign_coords(
        evaluations=log.evaluations.where(log.algorithm != "A", 3 * log.evaluations)
    )
    ax = log.evo.plot.convergence(ax=Figure())
    assert ax.get_xlabel() == "evaluations"
    curves = (line(ax, name).get_data() for name in "AB")
    assert [x[~np.isnan(y)].max() for x, y in curves] == [120, 40]


def test_zeros_stay_on_a_log_scale_and_long_curves_keep_their_extremes():
    curve = np.append(np.geomspace(1e3, 1e-12, 9_000), np.zeros(1_000))
    curve[4321] = 1e5
    ax = evostats.from_arrays([curve], sense="min").evo.plot(score="best", ax=Figure())
    drawn = ax.lines[0].get_ydata()
    assert len(drawn) < 1500
    assert [drawn.min(), drawn.max()] == [0, 1e5]
    assert ax.get_yscale() == "symlog"
    assert ax.get_ylim()[0] < 0


def test_boxes_show_every_run_the_median_and_letters(three):
    log = three.sel(problem="f0")
    ax, ends = log.evo.plot.box(ax=Figure()), log.fitness.isel(generation=-1)
    assert [text.get_text() for text in ax.texts] == ["a", "b", "b"]
    np.testing.assert_allclose(line(ax, "C", "points").get_ydata(), np.sort(ends[2]))
    (medians,) = [x.get_ydata()[::3] for x in ax.lines if x.get_gid() == "median"]
    np.testing.assert_allclose(medians, ends.median("run"))


def test_misses_are_drawn_as_never():
    log = results([[1, 2, np.inf, np.inf], [3, 4, 5, 6]]).fitness.drop_attrs()
    log = log.rename("fixed_target").evo.with_sense("min")
    ax = log.evo.plot(ax=Figure())
    assert ax.get_yticklabels()[-1].get_text() == "never"
    assert (line(ax, "0", "points").get_ydata() < ax.get_ylim()[1]).all()


@pytest.mark.parametrize("seed", range(20))
def test_two_groups_share_a_letter_unless_they_differ(seed):
    differ = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.4, 1)
    words = letters_of(differ | differ.T, np.arange(7))
    for a, b in itertools.combinations(range(7), 2):
        assert bool({*words[a]} & {*words[b]}) != differ[a, b]


def test_the_diagrams_bar_joins_those_that_do_not_differ(three):
    result = three.evo.friedman()
    (bar,) = [x for x in result.evo.plot(ax=Figure()).lines if x.get_gid() == "alike"]
    assert sorted(bar.get_xdata()) == sorted(result.mean_rank.sel(algorithm=["B", "C"]).values)


def test_fifteen_groups_all_look_different():
    values = np.random.default_rng(0).random((15, 4, 5))
    ax = suite(values, dims=("algorithm", "run", "generation")).evo.plot(anytime=False, ax=Figure())
    assert len({x.get_marker() for x in ax.lines}) == len(ax.lines) == 15


def test_a_transform_is_tested_too():
    values = np.random.default_rng(0).lognormal(0, 2, 40)
    ax = evostats.from_arrays(values, sense="min").evo.plot.normal(transform="log", ax=Figure())
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.sort(np.log10(values)))
    expected = evostats.from_arrays(np.log(values), sense="min").evo.normality().statistic.item()
    assert f"W = {expected:.3f}" in ax.get_title()
    with pytest.raises(ValueError, match="not defined"):
        evostats.from_arrays(values - 1, sense="min").evo.plot.normal(transform="log", ax=Figure())


def test_the_census_stacks_up_to_the_population():
    ax = evostats.simulators.sga(seed=1).evo.plot.census(top=3, ax=Figure())
    assert len(ax.collections) == 4
    assert ax.get_ylim() == (0, 20)


def test_too_few_axes_are_refused(three):
    with pytest.raises(ValueError, match="7 panels"):
        three.evo.plot(ax=Figure().subplots())


def test_targets_that_vary_are_named_and_never_numbered(three):
    log = three.assign_coords(optimum=("problem", np.linspace(0, 0.6, 7)))
    result = log.evo.ert(log.optimum + xr.DataArray([20, 5], dims="target"))
    names = ["optimum + 20", "optimum + 5"]
    assert result.target.values.tolist() == names
    ticks = result.isel(problem=0).evo.plot(ax=Figure()).get_xticklabels()
    assert [t.get_text() for t in ticks] == names
    times = log.evo.fixed_target(log.optimum + 5)
    assert "target optimum + 5" in times.evo.compare().evo.describe()
    assert "target optimum + 5" in times.evo.table().attrs["caption"]
    assert log.evo.ert(2 * log.optimum).target == "0 to 1.2"


def test_a_selection_of_signed_rank_pairs_gets_a_matrix(three):
    ax = three.evo.wilcoxon().sel(a=["A"], b=["B", "C"]).evo.plot(ax=Figure())
    assert [t.get_text() for t in ax.get_xticklabels()] == ["B", "C"]


def test_tied_ranks_with_different_verdicts_share_no_dot():
    values = np.random.default_rng(0).normal(size=(4, 30, 1))
    result = suite(values).evo.friedman()
    verdicts = [[0, 1, 1, 1], [-1, 0, 0, 0], [-1, 0, 0, 1], [-1, 0, -1, 0]]
    result["mean_rank"].values[:], result["pair_verdict"].values[:] = [1.2, 2.6, 2.6, 3.6], verdicts
    lines = result.evo.plot(ax=Figure()).lines
    places = [line.get_xdata()[2] for line in lines if line.get_gid() != "alike"]
    bars = [list(line.get_xdata()) for line in lines if line.get_gid() == "alike"]
    assert places[2] - places[1] > 0.08
    assert sorted([places.index(x) for x in bar] for bar in bars) == [[1, 2], [1, 3]]


def test_long_genotypes_keep_keys_of_their_own():
    genome = np.zeros((1, 2, 2, 80), int)
    genome[:, :, 1, 40] = 1
    ax = evostats.from_arrays(np.ones((1, 2, 2)), genome, sense="max").evo.plot.census(ax=Figure())
    keys = [text for text in texts(ax.figure) if "000" in text]
    assert len(set(keys)) == len(keys) == 2


def test_generations_after_a_runs_end_are_neither_drawn_nor_counted():
    rng = np.random.default_rng(0)
    fitness = [rng.normal(size=(length, 20)) for length in (6, 41)]
    genome = [rng.integers(0, 2, (length, 20, 2)) for length in (6, 41)]
    log = evostats.from_arrays(fitness, genome, sense="max")
    bands = log.evo.plot.census(ax=Figure()).collections
    assert max(path.vertices[:, 0].max() for band in bands for path in band.get_paths()) == 5
    caption = evostats.caption(log.sel(run=0).evo.plot.box(ax=Figure()))
    assert "at generations 0 to 5;" in caption
    assert "41" not in caption
