"""Coverage and the QD score against pyribs and brute force."""

import matplotlib.figure
import numpy as np
import pytest

import evostats

STEPS = np.arange(600.0).reshape(3, 200)
FITNESS = 50 + 40 * np.sin(STEPS * 1.7)
DESCRIPTORS = np.stack([1.2 * np.sin(STEPS * 0.37), 2 + 3.3 * np.cos(STEPS * 0.91)], axis=-1)
GRID = (12, 20), [(-1, 1), (-1, 5)]
# pyribs 0.12.2: the stats of GridArchive(dims, ranges, qd_score_offset=5) after each batch.
COVERAGE = [0.40833333, 0.55416667, 0.70416667]
QD_SCORE = [5466.455100221304, 7784.368909368144, 10523.838111427436]


def recorded(fitness=FITNESS, descriptors=DESCRIPTORS, sense="max", **extras):
    recorder = evostats.Recorder(sense)
    run = recorder.run()
    for generation, (values, places) in enumerate(zip(fitness, descriptors, strict=True)):
        run.record(values, descriptor=places, evaluations=200 * (generation + 1), **extras)
    return recorder.to_dataset()


@pytest.mark.parametrize(("sense", "sign"), [("max", 1), ("min", -1)])
def test_they_agree_with_pyribs(sense, sign):
    log = recorded(sign * FITNESS, sense=sense)
    np.testing.assert_allclose(log.evo.coverage(*GRID)[0], COVERAGE)
    np.testing.assert_allclose(log.evo.qd_score(*GRID, sign * 5)[0], QD_SCORE)


def test_snapshots_named_descriptors_and_infeasible_points():
    cells = np.random.default_rng(0).integers(0, 10, (3, 200, 2))
    feasible = np.arange(200) % 3 > 0
    log = recorded(descriptors=cells / 10, violation=1.0 * ~feasible)  # on the cells' edges
    log = log.assign(x=log.descriptor[..., 0], y=log.descriptor[..., 1]).drop_vars("descriptor")
    found = log.evo.qd_score(10, (0, 1), descriptor=["x", "y"], archive=False)[0]
    for generation in range(3):
        elites = np.zeros((10, 10))
        np.maximum.at(elites, tuple(cells[generation, feasible].T), FITNESS[generation, feasible])
        assert found[generation] == pytest.approx(elites.sum())
    assert (recorded(violation=np.ones(200)).evo.coverage(*GRID) == 0).all()


def test_grids_go_per_problem_and_into_captions():
    log = evostats.combine({"p": recorded(), "q": recorded()}, "problem")
    scores = log.evo.qd_score({"p": GRID[0], "q": 1}, GRID[1], {"p": 5, "q": 0})
    np.testing.assert_allclose(scores[:, 0, -1], [QD_SCORE[-1], FITNESS.max()])
    assert "for p, 12 x 20 cells over [-1, 1] x [-1, 5], offset 5;" in scores.evo.describe()


def test_the_heat_map_holds_the_elites_at_equal_cost():
    log = evostats.combine({"short": recorded(FITNESS[:2], DESCRIPTORS[:2]), "long": recorded()})
    for panel in log.evo.plot.archive(*GRID, ax=matplotlib.figure.Figure()):
        assert (panel.collections[0].get_array() - 5).sum() == pytest.approx(QD_SCORE[1])
    assert "At 400 evaluations" in evostats.caption(panel)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: x.evo.qd_score(*GRID, 50), "worse than the offset 50"),
        (lambda x: x.evo.coverage((2, 2, 2), (0, 1)), "There are 2 descriptors"),
        (lambda x: x.evo.coverage(10**5, (0, 1)), "at most 1e8"),
        (lambda x: x.evo.coverage(2, (1, 0)), "each pair must rise"),
        (lambda x: x.drop_vars("descriptor").evo.coverage(*GRID), "needs 'descriptor'"),
        (lambda x: x.assign(descriptor=x.descriptor * np.nan).evo.coverage(*GRID), "no cell"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call(recorded())
