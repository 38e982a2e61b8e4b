import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evostats.io import read
from evostats.io.recording import Recorder
from tests.io.recording import test_adapters as adapters
from tests.io.recording.optimisers import Sphere, pygad_ga, pymoo_problem, pymoo_run
from tests.io.recording.test_store import start

NAN = np.nan


def crash(run, finish=False):
    with run:
        run.record([1.0])
        if finish:
            run.finish()
        raise KeyboardInterrupt


def test_each_way_to_end(recorder):
    rec = recorder()
    rec.run(seed=0).record([1.0])
    assert "finished" not in rec.to_dataset().coords
    with rec.run(seed=1) as run:
        run.record([1.0])
    for seed, finish in [(2, False), (3, True)]:
        with pytest.raises(KeyboardInterrupt):
            crash(rec.run(seed=seed), finish)
    run = rec.run(seed=4)
    run.record([1.0])
    run.finish()
    assert_array_equal(rec.to_dataset().finished, [NAN, 1, 0, 1, 1])


def test_finished_is_boolean_until_there_is_padding(recorder):
    rec = recorder()
    for algorithm, seed in [("a", 0), ("b", 0), ("b", 1)]:
        with rec.run(algorithm=algorithm, seed=seed) as run:
            run.record([1.0])
        assert rec.to_dataset().finished.dtype == (float if seed else bool)
    finished = rec.to_dataset().coords["finished"]
    assert finished.dims == ("algorithm", "run")
    assert_array_equal(finished, [[1, NAN], [1, 1]])


def test_values_at_the_end_are_variables_of_the_run(recorder):
    rec = recorder()
    with rec.run(seed=0) as run:
        run.record([1.0], sigma=0.5)
        run.finish(seconds=np.float32(2.5), sigma=0.25)
        run.finish(reason="tolx")
    rec.run(seed=1).record([1.0])
    log = rec.to_dataset()
    assert_array_equal(log.seconds, [2.5, NAN])
    assert log.reason.values.tolist() == ["tolx", ""]
    assert [log.sigma[0, 0], log.final_sigma[0]] == [0.5, 0.25]


def test_a_record_takes_the_end_back(recorder):
    rec = recorder()
    run = rec.run()
    run.record([2.0])
    run.finish(seconds=1)
    run.record([1.0])
    assert not {"finished", "seconds"} & set(rec.to_dataset().variables)
    with run:
        assert not rec.to_dataset().finished.item()
    assert rec.to_dataset().finished.item()
    assert rec.to_dataset().fitness.values.ravel().tolist() == [2, 1]


def test_a_new_attempt_does_not_inherit_the_end(recorder):
    rec = recorder()
    with rec.run(seed=1) as run:
        run.record([2.0])
    rec.run(seed=1, replace=True).record([1.0])
    assert "finished" not in rec.to_dataset().coords


def test_a_block_without_records_leaves_no_run(recorder):
    rec = recorder()
    with rec.run(seed=1) as run, pytest.raises(ValueError, match="has no record"):
        run.finish()
    rec.run(seed=1).record([1.0])
    assert "finished" not in rec.to_dataset().coords


def test_bad_values_at_the_end_are_refused():
    run = Recorder("min").run()
    run.record([1.0])
    with pytest.raises(ValueError, match="seconds must be one number or text, but"):
        run.finish(seconds=[1, 2])
    with pytest.raises(ValueError, match="'fitness' has a meaning"):
        run.finish(fitness=1)


def test_a_process_killed_inside_with_is_cut_short(tmp_path):
    code = """
rec = Recorder("min", sys.argv[1])
rec.run(seed=0).record([1.0])
with rec.run(seed=1) as run:
    run.record([1.0])
    print(flush=True), input()
"""
    with start(code, tmp_path) as process:
        process.stdout.readline()
        process.kill()
    assert_array_equal(read(tmp_path).finished, [NAN, 0])


def test_a_copy_records_and_finishes_the_run_of_a_block(tmp_path):
    with Recorder("min", tmp_path).run() as run:
        worker = pickle.loads(pickle.dumps(run))
        worker.record([1.0])
        worker.finish(seconds=3)
    log = read(tmp_path)
    assert [log.finished.item(), log.seconds.item(), log.fitness.item()] == [True, 3, 1]


def test_a_checkpoint_from_before_the_end_resumes(tmp_path):
    with Recorder("min", tmp_path).run() as run:
        run.record([3.0])
        checkpoint = pickle.dumps(run)
        run.record([2.0])
    resumed = pickle.loads(checkpoint)
    resumed.record([1.0])
    assert "finished" not in read(tmp_path).coords
    resumed.finish()
    assert read(tmp_path).finished.item()
    assert read(tmp_path).fitness.values.ravel().tolist() == [3, 1]


@pytest.mark.parametrize("library", ["pymoo", "cma", "pygad", "niapy", "deap", "optuna", "scipy"])
def test_an_adapter_finishes_only_a_run_whose_end_it_sees(library):
    rec = Recorder("min")
    getattr(adapters, f"run_{library}")(rec.run())
    finished = rec.to_dataset().coords.get("finished", False)
    assert bool(finished) == (library in ("pymoo", "cma", "pygad", "niapy"))


def test_an_optimiser_that_fails_is_not_finished():
    sphere, rec = Sphere(), Recorder("min")
    problem = pymoo_problem(lambda x: sphere(x) / (sphere.calls < 20))
    with pytest.raises(ZeroDivisionError):
        pymoo_run(problem, "soo.nonconvex.ga.GA", rec.run(), pop_size=8)
    assert "finished" not in rec.to_dataset().coords


def test_inside_with_the_block_decides_and_not_the_adapter():
    rec = Recorder("min")
    with rec.run() as run:
        adapters.run_pygad(run)
        assert not rec.to_dataset().finished.item()


def test_pygad_still_calls_the_users_on_stop():
    rec, stops = Recorder("max"), []
    ga = pygad_ga(Sphere(), rec.run().pygad(), on_stop=lambda ga, fitness: stops.append(1))
    ga.run()
    ga.run()
    assert stops == [1, 1]
    assert rec.to_dataset().finished.item()


def test_pycma_ends_when_an_own_loop_sees_it_stop():
    cma = pytest.importorskip("cma")
    rec = Recorder("min")
    callback = rec.run().cma()
    strategy = cma.CMAEvolutionStrategy([1] * 3, 0.5, {"maxiter": 3, "verbose": -9})
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, list(map(Sphere(), points)))
        callback(strategy)
        assert "finished" not in rec.to_dataset().coords
    assert rec.to_dataset().finished.item()
