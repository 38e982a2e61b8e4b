import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import optimize

from evostats.io.recording import Recorder

BOUNDS = [(-2, 2)] * 3


def rosen(x):
    return float(optimize.rosen(np.asarray(x)))


def local(method):
    return lambda f: optimize.minimize(f, [0.0] * 3, method=method, tol=0.1)


def annealing(f):
    optimize.dual_annealing(f, BOUNDS, maxfun=100, rng=1)


def cmaes(f):
    strategy = pytest.importorskip("cmaes").CMA(np.zeros(3), 1.0, seed=1)
    for _ in range(4):
        points = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell([(x, f(x)) for x in points])


def nevergrad(f):
    pytest.importorskip("nevergrad").optimizers.OnePlusOne(3, budget=30).minimize(f)


class PygmoProblem:
    def __init__(self, f):
        self.f = f

    def fitness(self, x):
        return [self.f(x)]

    def get_bounds(self):
        return np.transpose(BOUNDS)


def pygmo(f):
    pg = pytest.importorskip("pygmo")
    pg.algorithm(pg.de(gen=3, seed=1)).evolve(pg.population(PygmoProblem(f), 8, seed=1))


LOCAL = ["Nelder-Mead", "Powell", "BFGS", "L-BFGS-B", "TNC", "SLSQP", "COBYLA", "COBYQA"]


@pytest.mark.parametrize("optimise", [*map(local, LOCAL), annealing, cmaes, nevergrad, pygmo])
def test_every_evaluation_is_recorded_and_counted(optimise):
    rec, points = Recorder("min"), []

    def objective(x):
        points.append(np.array(x))
        return rosen(x)

    with rec.run() as run:
        optimise(run.wrap(objective))
    log = rec.to_dataset().squeeze("run")
    assert len(points) > 3
    assert_array_equal(log.genome, points)
    assert_array_equal(log.fitness, list(map(rosen, points)))
    assert_array_equal(log.evaluations, np.arange(len(points)) + 1)
    assert log.finished


def test_vectorised_evolution_with_its_polish(recorder):
    rec, batches = recorder(), []

    def objective(x):
        batches.append(x.T.copy())
        return optimize.rosen(x)

    wrapped = rec.run().wrap(objective, batch=True)
    options = {"vectorized": True, "updating": "deferred", "maxiter": 3, "rng": 1}
    optimize.differential_evolution(wrapped, BOUNDS, **options)
    log = rec.to_dataset().squeeze("run")
    assert_array_equal(log.evaluations, np.cumsum(list(map(len, batches))))
    assert_array_equal(log.genome.values[log.alive.values], np.concatenate(batches))


def test_a_square_batch_needs_its_layout():
    rec, points = Recorder("min"), np.array([[2.0, 3], [5, 7]])
    with pytest.warns(UserWarning, match='batch="rows"'):
        rec.run().wrap(sum, batch=True)(points)
    assert "genome" not in rec.to_dataset()
    rec.run().wrap(sum, batch="columns")(points)
    assert_array_equal(rec.to_dataset().genome[1, 0], points.T)
    with pytest.raises(ValueError, match="batch='many' is not known"):
        rec.run().wrap(sum, batch="many")


def test_a_flat_batch_with_two_objectives():
    rec = Recorder(["min", "max"])
    rec.run().wrap(lambda x: [1, 2, 3, 4], batch=True)(np.arange(6.0))
    log = rec.to_dataset().squeeze()
    assert log.fitness.values.tolist() == [[1, 2], [3, 4]]
    assert log.genome.values.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert log.evaluations == 2


def test_a_gradient_further_arguments_and_a_point_that_is_changed():
    def objective(x, shift):
        x -= shift
        return x @ x, 2 * x

    rec = Recorder("min")
    assert rec.run().wrap(objective)(np.array([4.0, 5.0]), 1)[0] == 25
    log = rec.to_dataset().squeeze()
    assert [log.fitness, *log.genome] == [25, 4, 5]


def test_named_parameters_and_objects():
    rec = Recorder("min")
    rec.run().wrap(lambda rate, shape: rate)(rate=0.5, shape="flat")
    rec.run().wrap(len)([[1], [1, [2]]])
    log = rec.to_dataset().squeeze("generation")
    assert_array_equal(log.genome.sel(gene="rate"), [0.5, np.nan])
    assert [log.params_shape[0], log.fitness[1]] == ["flat", 2]


def test_infeasible_points_are_never_the_best():
    rec = Recorder("min")
    wrapped = rec.run().wrap(lambda x: x * x, violation=lambda x: [1 - x, x - 5])
    assert [wrapped(0.0), wrapped(2.0)] == [0, 4]
    log = rec.to_dataset().squeeze()
    assert [*log.fitness.values, *log.violation.values] == [np.inf, 4, 1, 0]


def test_threads_share_one_count(recorder):
    rec = recorder()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(rec.run().wrap(abs), range(60)))
    log = rec.to_dataset().squeeze()
    assert_array_equal(log.evaluations, np.arange(1, 61))
    assert sorted(log.fitness.values) == list(range(60))


def test_copies_that_would_miscount_are_refused(tmp_path):
    in_memory = pickle.dumps(Recorder("min").run().wrap(abs))
    with pytest.raises(ValueError, match="cannot count"):
        pickle.loads(in_memory)(1)
    rec = Recorder("min", tmp_path)
    unused = pickle.dumps(rec.run().wrap(abs))
    worker = pickle.loads(unused)
    assert [worker(-1), worker(-2)] == [1, 2]
    with pytest.raises(ValueError, match="Another process"):
        pickle.loads(unused)(3)
    with pytest.raises(ValueError, match="cannot count"):
        pickle.loads(pickle.dumps(worker))(3)
    assert rec.to_dataset().fitness.values.tolist() == [[1, 2]]


def test_what_cannot_be_recorded_is_still_returned():
    rec = Recorder("min")
    wrapped = rec.run().wrap(lambda x: x)
    wrapped(1.0)
    with pytest.warns(UserWarning, match="no longer recorded"):
        assert wrapped("failed") == "failed"
    assert not rec.to_dataset().finished.item()
    with pytest.raises(ValueError, match="has 2 objective"):
        rec.run().wrap(lambda x: x)([1, 2])
