"""What the user can ask of every figure, and that figures tell the truth at any size."""

import inspect
import io
import re

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import evostats
from evostats import Tex
from evostats.present.plots import Plots
from tests.logs import suite
from tests.present.overlaps import drawn_texts, faults

DIMS = ("algorithm", "problem", "run", "generation")


def curves(ax):
    return {x.get_label(): x for x in ax.lines if not x.get_gid() and x.get_label()[0] != "_"}


def colours(drawn):
    lines = np.ravel(drawn)[0].lines
    return {x.get_label(): to_hex(x.get_color()) for x in lines if x.get_label()[0] != "_"}


def words(drawn):
    texts = drawn_texts(np.ravel(drawn)[0].figure)
    return " ".join(text.get_text().replace("\n", " ") for text in texts)


@pytest.fixture
def log(three):
    return three.isel(problem=0)


def test_every_figure_spells_out_the_common_options():
    for name in (name for name in vars(Plots) if not name.startswith("_")):
        parameters = inspect.signature(getattr(Plots, name)).parameters
        assert {"ax", "width", "columns", "colors", "labels", "order", "page"} <= {*parameters}
        assert "design" not in parameters


def test_a_group_keeps_its_colour_in_every_figure_selection_and_order(tmp_path):
    rng = np.random.default_rng(0)
    runs = {name: evostats.from_arrays(rng.random((8, 4)), sense="min") for name in "ABCD"}
    whole = evostats.combine(runs)
    expected = colours(whole.evo.plot(ax=Figure()))
    assert len(set(expected.values())) == 4
    assert [*colours(whole.sel(algorithm="C").evo.plot(ax=Figure())).values()] == [expected["C"]]
    whole.evo.save(tmp_path / "log.nc")
    some = whole.sel(algorithm=["D", "B"])
    for drawn in (
        some.evo.plot(ax=Figure()),
        some.evo.plot.box(ax=Figure()),
        some.evo.best_so_far().evo.plot(ax=Figure()),
        some.evo.kruskal().evo.plot(ax=Figure()),
        whole.sel(algorithm=["C"]).evo.plot(ax=Figure()),
        evostats.read(tmp_path / "log.nc").sel(algorithm=["C"]).evo.plot(ax=Figure()),
        whole.evo.plot.box(ax=Figure(), order=["C", "A"]),
    ):
        assert colours(drawn).items() <= expected.items()


def test_renamed_groups_keep_their_colours_in_a_selection(log):
    expected = colours(log.evo.plot(ax=Figure()))
    some = log.sel(algorithm=["C"])
    assert colours(some.evo.plot(ax=Figure(), palette=log.algorithm)) == {"C": expected["C"]}


def test_a_category_has_one_colour_in_every_panel():
    recorder = evostats.Recorder(sense="min")
    for name, peak in (("A", 0), ("B", 9)):
        run = recorder.run(algorithm=name, seed=0)
        for generation in range(10):
            crossed, copied = 35 + (generation == peak), 5 + 2 * (generation == 9 - peak)
            operators = ["cx"] * crossed + ["copy"] * copied + ["mut"] * (50 - crossed - copied)
            run.record([1.0] * 50, operator=operators)
    axes = recorder.to_dataset().evo.plot.census("operator", ax=Figure(), colors={"cx": "red"})
    first, second = (
        {x.get_label(): to_hex(x.get_facecolor()[0]) for x in ax.collections} for ax in axes
    )
    assert first == second
    assert first["cx"] == "#ff0000"
    keys = [text.get_text() for text in axes[0].figure.legends[0].get_texts()]
    assert keys == ["copy", "cx", "mut", "all others"]


def test_an_operator_has_one_colour_in_every_figure():
    log = evostats.simulators.sga(seed=1)
    expected = colours(log.evo.plot.operators(ax=Figure()))
    ancestors = colours(log.evo.plot.ancestry(ax=Figure()))
    assert len(ancestors.keys() & expected.keys()) > 1
    assert all(expected.get(name, colour) == colour for name, colour in ancestors.items())
    bands = log.evo.plot.census("operator", ax=Figure()).collections
    assert expected.items() <= {(x.get_label(), to_hex(x.get_facecolor()[0])) for x in bands}


def test_colours_labels_and_order_move_with_their_group(three):
    options = {"colors": {"C": "red"}, "labels": {"C": "Ours", "f3": "Third"}, "order": ["C", "f3"]}
    axes = three.isel(problem=[0, 3]).evo.plot.box(ax=Figure(), **options)
    assert [ax.get_title() for ax in axes] == ["Third", "f0"]
    assert [text.get_text() for text in axes[0].get_xticklabels()] == ["Ours", "A", "B"]
    assert [text.get_text() for text in axes[0].texts] == ["b", "a", "b"]
    points = next(x for x in axes[0].lines if x.get_gid() == "points")
    assert to_hex(points.get_color()) == "#ff0000"
    ends = three.fitness.sel(algorithm="C", problem="f3").isel(generation=-1)
    np.testing.assert_allclose(points.get_ydata(), np.sort(ends))


@pytest.mark.parametrize("name", ["pairwise", "anytime", "compare", "convergence"])
def test_a_verdict_stays_with_its_group_in_another_order(three, name):
    log = three.isel(problem=[0] if name == "compare" else 0)
    ax = getattr(log.evo.plot, name)(ax=Figure(), order=["C", "B"])
    rows = [text.get_text() for text in ax.get_yticklabels()]
    if name == "pairwise":
        assert {rows[round(x.get_position()[1])] for x in ax.texts if "▲" in x.get_text()} == {"A"}
    elif name == "compare":
        assert [text.get_text() for text in ax.get_xticklabels()] == ["C", "B"]
        assert [text.get_text()[0] for text in ax.texts] == [*"\N{MINUS SIGN}" * 2, *"000011"]
    else:
        assert {x.get_label() for x in ax.lines if x.get_gid() == "lead"} == {"A"}


def test_matplotlibs_settings_win(log):
    own = {"font.size": 9, "lines.linewidth": 0.6, "axes.linewidth": 2}
    with matplotlib.rc_context(own | {"axes.prop_cycle": plt.cycler(color=["r", "g", "b"])}):
        ax = log.evo.plot(ax=Figure())
        assert not faults(ax.figure)
    assert [(x.get_color(), x.get_linewidth()) for x in curves(ax).values()] == [
        (colour, 0.6) for colour in "rgb"
    ]
    assert ax.yaxis.label.get_fontsize() == 9
    assert ax.spines["left"].get_linewidth() == 2


@pytest.mark.parametrize("style", ["ggplot", "grayscale", "classic"])
def test_style_sheets_keep_the_layout(three, style):
    with matplotlib.style.context(style):
        assert not faults(three.isel(problem=[0, 1]).evo.plot(ax=Figure())[0].figure)


def test_only_tex_is_markup(log):
    labels = {"A": Tex(r"$\mu$-ADE"), "B": "costs $5 or $6_", "generation": Tex("$t$")}
    ax = log.evo.plot.anytime(ax=Figure(), labels=labels, width="page")
    row = ax.get_yticklabels()[0]
    assert (row.get_text(), row.get_parse_math()) == (r"$\mu$-ADE vs costs \$5 or \$6_", True)
    keys = [(x.get_text(), x.get_parse_math()) for x in ax.figure.legends[0].get_texts()]
    assert keys[:2] == [(r"$\mu$-ADE better", True), ("costs $5 or $6_ better", False)]
    assert not faults(ax.figure)


@pytest.mark.parametrize("name", ["box", "convergence", "critical_difference", "compare"])
def test_markup_is_never_broken_apart(three, name):
    source = r"$(\mu / \rho + \lambda)$ with $\sigma_0 = 1$"
    labels = dict.fromkeys(["B", "f0"], Tex(source))
    drawn = getattr(three.isel(problem=[0, 1]).evo.plot, name)(ax=Figure(), labels=labels)
    assert source in words(drawn)


def test_an_axis_label_is_replaced_and_keeps_its_sense(log):
    ax = log.evo.plot(ax=Figure(), labels={"best-so-far fitness": "cost", "generation": "step"})
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("step", "cost (lower is better)")


def test_the_method_is_in_the_caption_and_not_in_the_figure(three):
    ax = three.evo.plot.critical_difference(ax=Figure())
    assert "Friedman" in evostats.caption(ax)
    assert "Friedman" not in words(ax)
    ax = three.isel(problem=0).evo.plot.convergence(ax=Figure())
    assert "middle 50%" in evostats.caption(ax.figure)
    assert r"middle 50\%" in evostats.caption([ax], "latex")
    with pytest.raises(ValueError, match="no caption"):
        evostats.caption(Figure())


def test_a_warning_is_drawn_and_stays_in_the_caption(log):
    few = log.isel(run=[0, 1])
    for notes in (True, False):
        ax = few.evo.plot.box(ax=Figure(), notes=notes)
        assert "too small" in evostats.caption(ax)
        assert ("too small" in words(ax)) == notes


@pytest.mark.parametrize("name", ["convergence", "box"])
def test_several_variables_are_drawn_as_each_alone(three, name):
    log = three.isel(problem=[0, 1])
    log = log.assign(size=log.fitness.drop_attrs(deep=False) ** 2)
    axes = getattr(log.evo.plot, name)(["fitness", "size"], ax=Figure())
    alone = [getattr(log.evo.plot, name)(var, ax=Figure()) for var in ("fitness", "size")]
    for ax, expected in zip(axes, np.concatenate(alone), strict=True):
        assert ax.get_title() == expected.get_title()
        assert ax.get_ylabel().split() == expected.get_ylabel().split()
        for line, other in zip(ax.lines, expected.lines, strict=True):
            np.testing.assert_array_equal(line.get_ydata(), other.get_ydata())


def test_errors_below_the_precision_tie():
    ends = np.array([1e-14, 1e-10])[:, None] * np.linspace(1, 2, 12)
    values = np.stack([np.ones_like(ends), ends, ends], axis=-1)
    log = suite(values, dims=("algorithm", "run", "generation")).assign_coords(optimum=0.0)
    assert any(x.get_gid() == "lead" for x in log.evo.plot(ax=Figure()).lines)
    ax = log.evo.plot(ax=Figure(), precision=1e-8)
    assert not any(x.get_gid() == "lead" for x in ax.lines)
    assert len({x.get_ydata()[-1] for x in curves(ax).values()}) == 1
    assert "1e-08" in evostats.caption(ax)


def test_a_clock_becomes_the_axis(log):
    seconds = log.evaluations * log.algorithm.copy(data=[0.01, 0.02, 0.03]).drop_attrs()
    ax = log.assign_coords(seconds=seconds).evo.plot.convergence(clock="seconds", ax=Figure())
    assert ax.get_xlabel() == "seconds"
    ends = [x.get_xdata()[~np.isnan(x.get_ydata())].max() for x in curves(ax).values()]
    np.testing.assert_allclose(ends, [0.4, 0.8, 1.2])


@pytest.mark.parametrize("sense", ["min", "max"])
def test_infeasible_values_are_never_drawn_and_their_runs_still_count(sense):
    sign, recorder = 1 if sense == "min" else -1, evostats.Recorder(sense=sense)
    for seed, feasible_from in enumerate([0, 1, 2, 9, 9]):
        run = recorder.run(algorithm="A", seed=seed)
        for generation in range(4):
            feasible = generation >= feasible_from
            run.record([sign * (10.0 + seed if feasible else 1)], violation=[float(not feasible)])
    log = recorder.to_dataset()
    ax = log.evo.plot.convergence(ax=Figure())
    rail = dict(zip((x.get_text() for x in ax.get_yticklabels()), ax.get_yticks(), strict=True))
    np.testing.assert_allclose(
        curves(ax)["A"].get_ydata(), [rail["infeasible"]] * 2 + [sign * 12] * 2
    )
    ax = log.evo.plot.box(ax=Figure())
    rail = dict(zip((x.get_text() for x in ax.get_yticklabels()), ax.get_yticks(), strict=True))
    (points,) = (x.get_ydata() for x in ax.lines if x.get_gid() == "points")
    assert sorted(points) == sorted([sign * 10, sign * 11, sign * 12, *[rail["infeasible"]] * 2])


def test_the_drift_figure_holds_ended_runs_as_its_sentence_does():
    genomes = [[[[x]] for x in run] for run in ([9.0, 1], [9.0, 2], [9.0, 8, 7, 6])]
    fitness = [[[0.0] for _ in run] for run in genomes]
    drift = evostats.from_arrays(fitness, genomes, sense="min").evo.drift([0.0])
    assert "from 9 at generation 0 to 2 at generation 3" in drift.evo.describe()
    ax = drift.evo.plot(ax=Figure())
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [9, 2, 2, 2])
    assert "last value" in evostats.caption(ax)


def many(groups, problems):
    values = np.random.default_rng(0).random((groups, problems, 5, 2))
    return suite(values + np.arange(groups)[:, None, None, None] / 20, dims=DIMS).to_dataset()


@pytest.mark.parametrize(
    ("groups", "problems", "name"),
    [
        *((200, 1, name) for name in ("convergence", "box", "kruskal", "pairwise")),
        *((200, 3, name) for name in ("compare", "critical_difference")),
        *((2, 2000, name) for name in ("kruskal", "compare")),
        (2, 2000, "convergence"),
    ],
)
def test_no_default_figure_is_larger_than_a_page(groups, problems, name):
    figure = Figure()
    long = [f"Shifted and rotated Rastrigin {i}" for i in range(problems)]
    getattr(many(groups, problems).assign_coords(problem=long).evo.plot, name)(ax=figure)
    assert (figure.get_size_inches() <= (7.16, 9)).all()
    assert not faults(figure)
    if name != "pairwise":
        assert re.search(r"Page 1 of \d+", evostats.caption(figure))


def test_the_pages_hold_every_group_and_panel_once():
    log, seen = many(23, 3), []
    options = {"width": "column", "height": 3, "columns": 2, "band": None}
    for page in range(1, 5):
        for ax in np.ravel(log.evo.plot(ax=Figure(), page=page, **options)):
            problem = int(ax.get_title().split()[1])
            for group, line in curves(ax).items():
                seen.append((int(group), problem))
                runs = log.fitness[int(group), problem].min("generation")
                assert line.get_ydata()[-1] == runs.median()
    assert sorted(seen) == list(np.ndindex(23, 3))


def test_a_new_figure_is_saved_without_type_3_fonts(log):
    before, file = dict(matplotlib.rcParams), io.BytesIO()
    figure = log.evo.plot().figure
    plt.close(figure)
    figure.savefig(file, format="pdf")
    assert b"/Type3" not in file.getvalue()
    assert b"/CIDFontType2" in file.getvalue()
    with PdfPages(book := io.BytesIO()) as pages:
        pages.savefig(figure)
    assert b"/CIDFontType2" not in book.getvalue()
    assert {**matplotlib.rcParams, "backend": ""} == {**before, "backend": ""}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": "wide"}, "width"),
        ({"width": 252}, "in inches"),
        ({"columns": 0}, "whole number"),
        ({"colors": ["red"]}, "takes a dict"),
        ({"colors": {"A": "reddish"}}, "no colour"),
        ({"order": "A"}, "takes a list"),
        ({"ax": Figure().subplots(), "width": 3}, "does not go with Axes"),
    ],
)
def test_bad_options_are_refused(log, options, message):
    with pytest.raises(ValueError, match=message):
        log.evo.plot(**{"ax": Figure(), **options})
