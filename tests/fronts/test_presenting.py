"""What the figures, tables and sentences of fronts show."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import evostats
from tests.fronts.studies import log_of, mixed_study, on_sphere, rivals

RUNS = [[[[1, 3], [3, 1], [4, 4]]], [[[2, 2], [5, 5], [6, 6]]], [[[0, 9], [9, 9], [9, 9]]]]


def drawn(line):
    return np.transpose(line.get_data()).tolist()


def test_several_runs_and_a_known_front():
    ax = log_of(RUNS).evo.plot.front(run=[0, 1], front=[[0, 1], [1, 0]], ax=Figure())
    assert [drawn(line) for line in ax.lines] == [[[1, 3], [3, 1], [2, 2]], [[0, 1], [1, 0]]]
    with pytest.raises(ValueError, match="labels of the log's runs"):
        log_of(RUNS).evo.plot.front(run=[7])


def test_parallel_coordinates_have_a_line_for_each_point():
    ax = log_of([[[[0, 10, 0, 5], [1, 0, 100, 0]]]]).evo.plot.front(ax=Figure())
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0, 1, 0, 1, np.nan, 1, 0, 1, 0, np.nan])


def test_fronts_of_unequal_cost_carry_a_warning():
    logs = {n: log_of(on_sphere(0, 2, 2, 9, 2), evaluations=[n // 2, n]) for n in (100, 10_000)}
    for name in ("front", "attainment"):
        ax = getattr(evostats.combine(logs).evo.plot, name)(ax=Figure())
        assert "Unequal budgets" in evostats.caption(ax)


@pytest.mark.parametrize(("sense", "sign"), [("min", 1), ("max", -1)])
def test_a_surface_steps_away_from_the_good_corner(sense, sign):
    ax = log_of(sign * np.array(RUNS), sense).evo.plot.attainment(0.5, ax=Figure())
    path = (sign * ax.lines[0].get_path().vertices).tolist()
    # Two of the three runs attain (1, 9), (2, 3) and (3, 2), and none (1, 2).
    assert all(corner in path for corner in ([1, 9], [2, 9], [2, 3], [3, 3], [3, 2]))


@pytest.mark.parametrize(("sense", "sign"), [("min", 1), ("max", -1)])
def test_a_difference_is_shown_for_the_group_that_is_ahead(sense, sign):
    points = on_sphere(0, 12, 1, 4, 2)
    result = rivals(
        sense, A=sign * points[:6], B=sign * (points[6:] + 2)
    ).evo.attainment_difference()
    shares = result.evo.plot(ax=Figure()).collections[0].get_array()
    assert (shares.min(), shares.max()) == (0, 1)
    assert result.evo.table()["ahead"].tolist() == ["a"]
    assert result.sel(a="B", b="A").evo.table()["ahead"].tolist() == ["b"]
    assert "more often than B, by 100% of the runs" in result.evo.describe()


def test_tables_and_sentences_of_sets_of_points():
    surfaces = log_of(RUNS).evo.attainment(0.5)
    assert surfaces.evo.table().iloc[0].tolist() == [2, 3, 3, 1, 2]
    assert "2 of the 3 runs attain spans (1, 2) to (3, 9)" in surfaces.evo.describe()
    pooled = log_of(RUNS).evo.reference_front()
    assert "4 points, with the ideal (0, 1) and the nadir (3, 9)" in pooled.evo.describe()
    assert len(mixed_study().evo.reference_front().evo.table()) == 2 + 3


def test_a_figure_of_fronts_says_which_runs_stopped_early():
    points = on_sphere(0, 2, 6, 4, 5, 2)
    points[0, 0, 2:] = np.nan
    finished = ("run", np.arange(6) > 0)
    logs = [log_of(own, evaluations=[5, 10, 15, 20]) for own in points]
    log = evostats.combine(
        {"A": logs[0].assign_coords(finished=finished), "B": logs[1].assign_coords(finished=True)}
    )
    every, first = (
        evostats.caption(log.evo.plot.front(run=run, ax=Figure())) for run in ("all", 0)
    )
    assert "Stopped short, and counted with the last value: 1 run of A." in every
    assert "At 10 evaluations." in first
    assert "the first to stop: A." in first


def test_a_group_that_attains_nothing_is_named():
    log = rivals(A=on_sphere(0, 4, 1, 5, 2), B=np.full((4, 1, 5, 2), np.inf))
    for draw in (log.evo.plot.attainment, log.evo.plot.front):
        assert "feasible point: B." in evostats.caption(draw(ax=Figure()))


def test_a_significant_difference_thinner_than_a_pixel_is_marked():
    x = np.linspace(0, 1, 7)
    front = np.stack([x, 1 - x], axis=-1) + 1e-9 * np.random.default_rng(0).random((16, 1, 7, 2))
    result = rivals(A=front[:8], B=front[8:] + 1e-7).evo.attainment_difference()
    (ring,) = result.evo.plot(ax=Figure()).lines
    assert ring.get_xydata().sum() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_subfigure_is_filled_with_the_panels(layout):
    figure = Figure((7, 5), layout=layout)
    part = figure.subfigures(2)[1]
    axes = mixed_study().evo.plot.front(ax=part)
    figure.draw_without_rendering()
    assert list(axes) == part.axes
    assert all(part.bbox.contains(*corner) for ax in axes for corner in ax.bbox.corners())
