import numpy as np
import pytest
from scipy import optimize

from evostats.io.recording import Recorder
from tests.io.recording.optimisers import Sphere

BOUNDS = [(-2, 2)] * 3
AT_LEAST_3 = optimize.LinearConstraint([[1, 1, 1]], 3, np.inf)


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS", "COBYLA", "trust-constr", "COBYQA"])
def test_a_local_search_has_its_true_costs_or_none(method):
    sphere, rec, costs = Sphere(), Recorder("min"), []
    callback = rec.run().scipy()

    def watched(intermediate_result):
        costs.append(sphere.calls)
        callback(intermediate_result)

    result = optimize.minimize(sphere, [1.0, 2.0], method=method, callback=watched)
    callback.finish(result)
    log = rec.to_dataset().squeeze()
    assert [log.fitness.min(), log.finished] == [result.fun, True]
    if method in ("COBYLA", "trust-constr"):
        assert log.evaluations.values.tolist() == [*costs, sphere.calls]
    else:
        assert "evaluations" not in log.coords
        assert log.nfev[-1] == sphere.calls


@pytest.mark.filterwarnings("ignore::UserWarning:scipy")
@pytest.mark.parametrize("method", ["trust-constr", "COBYQA", "COBYLA", "SLSQP"])
def test_an_infeasible_iterate_is_never_the_best(recorder, method):
    rec = recorder("max")
    run = rec.run()
    run.record([-99.0], [[9, 9, 9]], evaluations=1)
    callback = run.scipy(negated=True)
    result = optimize.minimize(
        lambda x: x @ x, [0.1] * 3, method=method, callback=callback, constraints=AT_LEAST_3
    )
    callback.finish(result)
    log = rec.to_dataset().squeeze()
    assert log.fitness.max() == -result.fun == pytest.approx(-3, abs=1e-3)
    assert log.fitness[0] == -99


@pytest.mark.parametrize("polish", [False, True])
def test_vectorised_evolution_counts_points_and_not_calls(polish):
    rec, sizes = Recorder("min"), []

    def objective(x):
        sizes.append(x.shape[1])
        return optimize.rosen(x)

    callback = rec.run().scipy()
    options = {"vectorized": True, "updating": "deferred", "maxiter": 4, "rng": 1, "polish": polish}
    for _ in range(2):
        callback.finish(
            optimize.differential_evolution(objective, BOUNDS, callback=callback, **options)
        )
    costs = rec.to_dataset().evaluations.values.ravel()
    assert [costs[0], costs[-1]] == [90, sum(sizes)]


def test_vectorised_evolution_under_constraints_has_no_known_cost():
    rec = Recorder("min")
    options = {"vectorized": True, "updating": "deferred", "maxiter": 4, "rng": 1, "polish": False}
    callback = rec.run().scipy()
    result = optimize.differential_evolution(
        optimize.rosen, BOUNDS, constraints=AT_LEAST_3, callback=callback, **options
    )
    callback.finish(result)
    assert "evaluations" not in rec.to_dataset().coords
    assert rec.to_dataset().fitness.min() == result.fun


def test_a_method_that_shows_no_values_runs_on_and_gives_its_result():
    sphere, rec = Sphere(), Recorder("min")
    callback = rec.run().scipy()
    with pytest.warns(UserWarning, match=r"run\.wrap"):
        result = optimize.minimize(sphere, [1.0, 2.0], method="TNC", callback=callback)
    callback.finish(result)
    log = rec.to_dataset()
    assert [log.fitness.item(), log.evaluations.item()] == [result.fun, sphere.calls]


def test_a_callback_of_another_shape_does_not_end_the_run():
    callback = Recorder("min").run().scipy()
    with pytest.warns(UserWarning, match="no longer recorded"):
        result = optimize.dual_annealing(Sphere(), BOUNDS, maxiter=3, rng=1, callback=callback)
    assert result.nit == 3
