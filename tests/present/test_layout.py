"""Every figure, at the sizes of a paper: legible, with nothing on top of anything else."""

import functools

import numpy as np
import pytest
from matplotlib.figure import Figure

import evostats
from evostats.present.plots import Plots
from evostats.simulators import sga, tune
from tests.present.overlaps import faults

pytestmark = pytest.mark.slow

DIMS = ("algorithm", "problem", "run", "generation")


def names(groups):
    return [f"Self-adaptive differential evolution, variant {i}" for i in range(groups)]


@functools.cache
def suite(groups):
    """Errors that fall over decades, on six problems with long names."""
    rng = np.random.default_rng(0)
    pace = rng.normal(np.linspace(1, 0.3, groups)[:, None, None], 0.08, (groups, 6, 8))
    values = 1e3 * 10 ** (-pace[..., None] * np.arange(12))
    log = evostats.from_arrays(values, sense="min", dims=DIMS, evaluations=np.arange(1, 13) * 25000)
    problems = [f"Shifted and rotated Rastrigin {i}" for i in range(6)]
    return log.assign_coords(algorithm=names(groups), problem=problems, optimum=0.0)


def one(groups):
    return suite(groups).isel(problem=0)


def two(groups):
    return suite(groups).isel(problem=[0, 1])


@functools.cache
def bred(groups):
    """Populations with genomes and lineage."""
    logs = [sga(population=8, generations=8, runs=2, seed=i) for i in range(groups)]
    return evostats.combine(dict(zip(names(groups), logs, strict=True)), "algorithm")


def some(groups):
    return bred(groups).isel(algorithm=slice(4), run=[0])


@functools.cache
def fronts(groups, objectives=2):
    values = np.random.default_rng(0).random((groups, 4, 1, 12, objectives))
    values *= np.resize([1e6, 1e-6, 1], objectives)
    dims = ("algorithm", "run", "generation", "individual")
    log = evostats.from_arrays(values, sense=["min"] * objectives, dims=dims)
    return log.assign_coords(algorithm=names(groups))


def many_objectives(groups):
    return evostats.combine({"three": fronts(groups, 3), "six": fronts(groups, 6)}, "problem")


def elites(groups):
    log = fronts(groups, 3).isel(algorithm=slice(4))
    descriptor = log.fitness.isel(objective=[0, 2]).rename(objective="descriptor_axis").variable
    return log.isel(objective=1).assign(descriptor=(descriptor.dims, descriptor.values))


@functools.cache
def trials(groups):
    space = {"the rate of mutation per gene": (-1, 1), "variant": names(groups)}
    return tune(
        lambda **x: abs(x["the rate of mutation per gene"]), space, budget=8, seed=0, sense="min"
    )


def named(name, data, *args, **options):
    return lambda n: functools.partial(getattr(data(n).evo.plot, name), *args, **options)


def of(name, data, *args, **options):
    return lambda n: getattr(data(n).evo, name)(*args, **options).evo.plot


# For a number of groups, each gives the call that takes the options of a figure.
FIGURES = {
    "alleles": named("alleles", some),
    "ancestry": named("ancestry", some),
    "anytime": of("anytime", one),
    "bayes": lambda n: suite(n).isel(algorithm=slice(3)).evo.bayes(0.06).evo.plot,
    "box": named("box", one),
    "box grid": named("box", two),
    "census": named("census", some),
    "compare": of("compare", suite),
    "convergence": named("convergence", one),
    "convergence grid": named("convergence", suite),
    "critical_difference": of("friedman", suite),
    "diversity": named("diversity", bred),
    "drift": named("drift", bred),
    "ecdf": named("ecdf", suite, pooled=True),
    "effects": of("effects", suite, by=["algorithm", "problem"]),
    "ert": named("ert", one, [1, 1e-2, 1e-4, 1e-9]),
    "front": named("front", fronts),
    "front of many objectives": named("front", many_objectives, run="all"),
    "attainment": named("attainment", fronts, front=[[0, 1e-6], [1e6, 0]]),
    "attainment_difference": of("attainment_difference", lambda n: fronts(min(n, 3))),
    "archive": named("archive", elites, 5, [(0, 1e6), (0, 1)]),
    "kruskal": of("kruskal", one),
    "muller": named("muller", some),
    "network": named("network", bred),
    "normal": lambda n: one(n).isel(algorithm=slice(4)).evo.normality().evo.plot,
    "operators": named("operators", some),
    "pairwise": of("mannwhitney", one),
    "selection": named("selection", some),
    "spearman": of("spearman_angle", bred),
    "trajectories": named("trajectories", bred),
    "tuning_effect": named("tuning_effect", trials, "variant"),
    "tuning_progress": named("tuning_progress", trials),
    "tuning": lambda n: trials(n).evo.plot,
    "aggregate": of("aggregate", suite),
    "equivalence": of("equivalence", one, 0.2),
    "generations": lambda n: sga(runs=8, generations=9, seed=1).evo.dunn().evo.plot,
    "neutrality": of("neutrality", bred),
    "profile": of("profile", suite),
    "robustness": of("robustness", suite),
    "success": of("success", one, 1e-3),
    "summary": lambda n: one(n).isel(generation=-1).evo.summary().evo.plot,
}


@functools.cache
def drawing(name, groups):
    return FIGURES[name](groups)


def test_every_named_figure_is_listed():
    assert {name for name in vars(Plots) if not name.startswith("_")} <= set(FIGURES)


@pytest.mark.parametrize(("width", "inches"), [("column", 3.5), ("page", 7.16)])
@pytest.mark.parametrize("groups", [2, 15])
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_fits_a_paper(name, groups, width, inches):
    figure = Figure()
    drawing(name, groups)(ax=figure, width=width)
    assert not faults(figure)
    assert figure.get_figwidth() == inches
    assert figure.get_figheight() < 9
    assert evostats.caption(figure)


def own_axes(count, groups, layout):
    """Axes as a user would make them: a column for one panel, and else a page."""
    columns = min(count, 3)
    rows = -(-count // columns)
    size = (3.5 if count == 1 else 7.16, 1.8 * rows + 0.9 + 0.25 * groups)
    figure = Figure(size, layout=layout)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


@functools.cache
def panels_of(name, groups):
    return np.size(drawing(name, groups)(ax=Figure(), height=50))


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_fits_the_users_own_axes(name):
    # All six cases of each figure would take minutes, so the figures take turns.
    turn = list(FIGURES).index(name)
    groups, layout = (15, 2)[turn % 2], (None, "constrained", "tight")[turn % 3]
    figure, axes = own_axes(panels_of(name, groups), groups, layout)
    size = tuple(figure.get_size_inches())
    drawing(name, groups)(ax=axes)
    assert not faults(figure)
    assert tuple(figure.get_size_inches()) == size


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_different_figures_share_the_users_figure(layout):
    figure = Figure((7.16, 5), layout=layout)
    axes = figure.subplots(2, 2).ravel()
    for name, ax in zip(("convergence", "box", "critical_difference", "ecdf"), axes, strict=True):
        drawing(name, 2)(ax=ax)
    assert not faults(figure)
    assert "Friedman" in evostats.caption(axes[2])
    assert "Friedman" not in evostats.caption(axes[0])


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_a_row_of_small_axes_has_one_legend(layout):
    figure = Figure((7.16, 1.8), layout=layout)
    suite(2).isel(problem=range(4)).evo.plot.convergence(ax=figure.subplots(1, 4), notes=False)
    assert not faults(figure)
    assert [bool(ax.get_ylabel()) for ax in figure.axes] == [True, False, False, False]


def test_later_edits_find_room():
    ax = one(2).evo.plot.convergence(ax=Figure())
    ax.set(title="A title\nof two lines", ylabel="three\nlines\nhere")
    ax.figure.suptitle("And one above it")
    ax.figure.set_size_inches(4, 4)
    assert not faults(ax.figure)


@pytest.mark.parametrize("own", [False, True])
def test_a_second_figure_on_the_same_axes_keeps_both_legends(own):
    ax = Figure().subplots() if own else Figure()
    ax = one(15).isel(algorithm=[0]).evo.plot.convergence(ax=ax)
    one(15).isel(algorithm=[1]).evo.plot.convergence(ax=ax)
    assert not faults(ax.figure)
    assert ax.figure.legends
    assert ax.get_legend()


def test_low_rows_share_one_label():
    figure = Figure()
    suite(2).evo.plot.ecdf(ax=figure, width="column")
    assert figure.get_supylabel() == "share of targets reached (higher is better)"
    assert not any(ax.get_ylabel() for ax in figure.axes)


@pytest.mark.parametrize("names", [["convergence"], ["convergence", "box"], ["box grid"]])
def test_the_user_can_call_tight_layout_afterwards(names):
    figure = Figure((7.16, 3))
    axes = figure.subplots(1, 1 if names == ["convergence"] else 2, squeeze=False)[0]
    for name, own in zip(names, np.array_split(axes, len(names)), strict=True):
        drawing(name, 2)(ax=own)
    figure.tight_layout()
    assert not faults(figure)


def test_spare_axes_stay_clear_of_the_panels():
    figure = Figure((7.16, 4))
    suite(2).isel(problem=range(5)).evo.plot(ax=figure.subplots(2, 3))
    assert not faults(figure)
