"""IOHprofiler's files as its own logger writes them, against the problem's own state."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import evostats

ioh = pytest.importorskip("ioh")
TRIGGERS = {
    "improvement": [ioh.logger.trigger.ON_IMPROVEMENT],
    "always": [ioh.logger.trigger.ALWAYS],
    "each": [ioh.logger.trigger.Each(2)],
}


@pytest.fixture
def logged(tmp_path):
    def log(runs, trigger="improvement", properties=(), watch=None):
        """Evaluate each problem at its points, and return the raw value of each best point."""
        logger = ioh.logger.Analyzer(TRIGGERS[trigger], list(properties), root=str(tmp_path))
        if watch:
            logger.watch(*watch)
        bests = []
        for problem, points in runs:
            problem.attach_logger(logger)
            for point in points:
                problem(point)
            bests.append(problem.state.current_best_internal.y)
            problem.reset()
            problem.detach_logger()
        logger.close()
        return bests

    return log


def own(function, soft=False):
    problem = ioh.wrap_problem(lambda x: function(x[0]), "own", dimension=1, lb=-9, ub=9)
    if soft:
        enforced = ioh.ConstraintEnforcement.SOFT
        problem.add_constraint(ioh.RealConstraint(lambda x: max(0, 3 - x[0]), 1e3, 1, enforced))
    return problem


def line(*values):
    return [[float(value)] for value in values]


def finals(log):
    return log.evo.best_so_far().isel(generation=-1).values.ravel()


@pytest.mark.parametrize(("function", "inverted"), [(1104, False), (1, False), (1, True)])
def test_an_error_is_minimised_whatever_the_index_says(logged, tmp_path, function, inverted):
    problem = ioh.get_problem(function, 1, 2)
    if inverted:
        problem.invert()
    bests = logged([(problem, np.random.default_rng(0).uniform(-5, 5, (30, 2)))])
    log = evostats.read(tmp_path)
    assert [log.fitness.sense, log.optimum.item()] == ["min", 0]
    assert log.fitness.attrs.get("precision") == (1e-8 if function == 1 else None)
    assert_allclose(finals(log), bests)


def test_an_inverted_problem_of_ones_own_needs_its_sense(logged, tmp_path):
    problem = own(abs)
    problem.invert()
    logged([(problem, line(5, 3, 1, 4))])
    with pytest.raises(ValueError, match=r'inverted.*sense="min"'):
        evostats.read(tmp_path)
    assert finals(evostats.read(tmp_path, sense="min")) == 1


@pytest.mark.parametrize("trigger", ["improvement", "always"])
@pytest.mark.parametrize("points", [(0, 5, 4, 3), (5, 4, 3, 0)])
def test_a_point_that_wins_only_without_its_penalty_does_not(logged, tmp_path, points, trigger):
    logged([(own(np.square, soft=True), line(*points))], trigger)
    with pytest.warns(UserWarning, match="soft constraint"):
        log = evostats.read(tmp_path)
    assert finals(log) == 9
    assert log.raw_y.min() == 0


def test_a_logged_violation_rules_out_every_infeasible_point(logged, tmp_path):
    runs = [(own(np.square, soft=True), line(*points)) for points in [(0, 5, 3), (1, 2)]]
    logged(runs, properties=[ioh.logger.property.VIOLATION])
    with pytest.warns(UserWarning, match="soft constraint"):
        log = evostats.read(tmp_path)
    assert_array_equal(finals(log), [9, np.inf])
    assert "violation" not in log


def test_a_row_may_beat_the_index_where_improvements_go_unlogged(logged, tmp_path):
    logged([(own(abs), line(9, 8, 1, 3, 9, 9))], "each")
    assert finals(evostats.read(tmp_path)) == 3


def test_a_run_that_the_index_lacks_shifts_no_instance(logged, tmp_path):
    runs = []
    for instance, errors in enumerate([(9, 4, 5, 5), (1, 6, 7, 8), (9, 2, 3, 3), (1, 7, 8, 8)], 1):
        problem = ioh.get_problem(1, instance, 2)
        runs.append((problem, [problem.optimum.x + [error**0.5, 0] for error in errors]))
    logged(runs, "each")
    with pytest.warns(UserWarning, match="Run 2, 4 of 4"):
        log = evostats.read(tmp_path)
    assert_array_equal(log.instance, [1, np.nan, 3, np.nan])
    assert_array_equal(log.finished.squeeze(), [True, False, True, False])
    assert_allclose(finals(log), [4, 6, 2, 7])


def test_none_is_an_infinite_value_or_an_attribute_not_yet_set(logged, tmp_path):
    class Algorithm:
        sigma = None

    problem = own(lambda x: x if x > 0 else np.inf)
    logged([(problem, line(-1, 3, 2, -1))], "always", watch=(Algorithm(), "sigma"))
    log = evostats.read(tmp_path).squeeze()
    assert_array_equal(log.fitness, [np.inf, 3, 2, 2])
    assert log.sigma.isnull().all()
