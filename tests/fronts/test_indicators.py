"""The indicators against moocore, pymoo and brute force."""

import moocore
import numpy as np
import pytest
from pymoo.indicators.igd import IGD
from pymoo.indicators.spacing import SpacingIndicator
from scipy.spatial.distance import cdist

import evostats
from tests.fronts.studies import brute_front, log_of, on_sphere


def spread_of(points, front):
    ends = front[front.argmax(axis=0)]
    if points.shape[1] == 2:
        points = points[points[:, 0].argsort()]
        gaps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        outer = np.linalg.norm(points[[-1, 0]] - ends, axis=1).sum()
    else:
        gaps, outer = np.sort(cdist(points, points))[:, 1], cdist(ends, points).min(axis=1).sum()
    return (outer + abs(gaps - gaps.mean()).sum()) / (outer + len(gaps) * gaps.mean())


def expected(points, front):
    own = brute_front(points)
    n = len(own)
    return {
        "hypervolume": moocore.hypervolume(points, ref=[1.05] * points.shape[1]),
        "igd": IGD(front)(own),
        "igd_plus": np.linalg.norm((points[:, None] - front).clip(0), axis=2).min(axis=0).mean(),
        "epsilon": moocore.epsilon_additive(points, ref=front),
        "spread": spread_of(own, front) if n > 1 else 1,
        "spacing": SpacingIndicator()(own) * np.sqrt(n / (n - 1)) if n > 1 else np.inf,
    }


def measured(log, front, signs=1, **options):
    given = {"hypervolume": [signs * np.full(front.shape[1], 1.05)], "spacing": []}
    names = ("hypervolume", "igd", "igd_plus", "epsilon", "spread", "spacing")
    return {n: getattr(log.evo, n)(*given.get(n, [signs * front]), **options) for n in names}


@pytest.mark.parametrize("archive", [False, True])
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("objectives", "size"), [(2, 25), (3, 25), (4, 25), (2, 450), (3, 450)])
def test_they_agree_with_others_in_any_senses(objectives, size, tied, archive):
    points = on_sphere(objectives, 6 if size < 100 else 1, 2, size, objectives)
    points = (points * 5).round() / 5 if tied else points
    front = on_sphere(9, 30, objectives, noise=0)
    senses = ["min", "max", "max", "min"][:objectives]
    signs = np.where(np.array(senses) == "min", 1, -1)
    found = measured(log_of(points * signs, senses), front, signs, archive=archive)
    for run, generation in np.ndindex(points.shape[:2]):
        own = points[run, 0 if archive else generation : generation + 1].reshape(-1, objectives)
        for name, value in expected(own, front).items():
            assert found[name][run, generation] == pytest.approx(value, rel=1e-10), name


@pytest.mark.parametrize("objectives", [2, 3])
def test_a_hypervolume_counts_the_cells_of_a_lattice(objectives):
    points = np.random.default_rng(0).integers(0, 8, (300, 1, 9, objectives))
    cells = np.indices([6] * objectives).reshape(objectives, -1).T
    covered = (points[..., None, :] <= cells).all(axis=-1).any(axis=2).sum(axis=-1)
    np.testing.assert_array_equal(log_of(points).evo.hypervolume(6), covered)


@pytest.mark.parametrize("archive", [False, True])
def test_infeasible_points_never_count_and_a_run_of_them_is_worst(archive):
    points, front = on_sphere(0, 3, 1, 10, 2), on_sphere(1, 20, 2, noise=0)
    violation = np.zeros((3, 1, 10))
    violation[0, :, :4] = violation[1] = 1
    cheating = np.where(violation[..., None] > 0, -1, points)
    log = log_of(cheating).assign(violation=(("run", "generation", "individual"), violation))
    found = measured(log, front, archive=archive)
    for name, value in expected(points[0, 0, 4:], front).items():
        assert found[name][0, 0] == pytest.approx(value)
        assert found[name][1, 0] == (0 if name == "hypervolume" else np.inf)
    assert log.evo.reference_front().front.min() >= 0


def test_a_last_population_without_a_feasible_point_has_no_front():
    log = log_of([[[[1, 1]], [[np.inf, np.inf]]]])
    assert log.evo.reference_front().points == 0
    assert log.evo.reference_front(archive=True).points == 1
    with pytest.raises(ValueError, match="front is empty"):
        log.evo.igd(log.evo.reference_front())


def test_an_indicator_at_a_budget_keeps_its_name_and_does_not_carry_its_best():
    log = log_of([[[[0.1, 0.1]], [[0.5, 0.5]]]], evaluations=[10, 20])
    at_end = log.evo.hypervolume([1, 1]).evo.fixed_budget(20)
    assert (at_end.name, at_end.item()) == ("hypervolume", 0.25)


def test_pymoo_keeps_the_objectives_of_infeasible_points_beside_other_problems(tmp_path):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    recorder, results = evostats.Recorder(["min", "min"], tmp_path), {}
    for name in ("tnk", "dtlz2"):
        callback = recorder.run(problem=name, seed=1).pymoo()
        results[name] = minimize(
            get_problem(name), NSGA2(20), ("n_gen", 2), seed=1, callback=callback
        )
    log, tnk = recorder.to_dataset(), results["tnk"]
    last = log.sel(problem="tnk").isel(run=0, generation=-1, objective=[0, 1])
    assert 0 < (last.violation > 0).sum() < 20
    np.testing.assert_array_equal(last.unconstrained_fitness, tnk.pop.get("F"))
    volumes = log.evo.hypervolume(4).isel(run=0, generation=-1)
    for name, result in results.items():
        own = moocore.hypervolume(result.F, ref=[4] * result.F.shape[1])
        assert volumes.sel(problem=name) == pytest.approx(own)


def test_a_front_that_pymoo_keeps_in_an_archive_is_recorded():
    from pymoo.algorithms.moo.mopso_cd import MOPSO_CD
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    recorder = evostats.Recorder(["min", "min"])
    callback = recorder.run().pymoo()
    result = minimize(get_problem("zdt1"), MOPSO_CD(10), ("n_gen", 5), seed=1, callback=callback)
    volume = recorder.to_dataset().evo.hypervolume(9)[0, -1]
    assert volume == pytest.approx(moocore.hypervolume(result.F, ref=[9, 9]))


def test_a_study_of_optuna_without_a_feasible_trial_is_worst(tmp_path):
    header = "number,values_0,values_1,params_x,system_attrs_constraints,state\n"
    volumes = []
    for second in ("-1.0", "0.5"):
        rows = f'0,0,0,1,"[2.0]",COMPLETE\n1,1,1,2,"[{second}]",COMPLETE\n'
        (tmp_path / "trials.csv").write_text(header + rows)
        log = evostats.read(tmp_path / "trials.csv", format="optuna", sense=["min", "min"])
        assert log.fitness.values.ravel().tolist() == [0, 0, 1, 1]
        volumes.append(log.evo.hypervolume(2).values.ravel().tolist())
    assert volumes == [[0, 1], [0, 0]]
