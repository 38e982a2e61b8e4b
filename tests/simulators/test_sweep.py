import hashlib
import json
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

from evostats import io
from evostats.simulators import biomorphs, firefly, pso, sga, sweep, workers

GRID = {"mutation": [0, 0.05], "population": [4, 7], "generations": [2, 5]}


def ones(executor=None):
    return sweep(sga, GRID, runs=3, seed=1, executor=executor, fitness=lambda bits: bits.sum(1))


def test_each_cell_is_the_simulator_on_its_recorded_seed():
    log = sweep(sga, GRID, runs=3, seed=1, bits=5)
    assert log.fitness.dims[:4] == (*GRID, "run")
    assert len(np.unique(log.cell_seed)) == 8
    assert (log.attrs["seed"], log.attrs["bits"], log.optimum.dims) == ("1", 5, ())
    for place in np.ndindex(2, 2, 2):
        labels = {name: GRID[name][i] for name, i in zip(GRID, place, strict=True)}
        cell = log.sel(labels)
        alone = sga(**labels, bits=5, runs=3, seed=int(cell.cell_seed))
        assert cell.alive.sum() == cell.fitness.count() == alone.fitness.size
        for name in ("fitness", "genome", "evaluations"):
            np.testing.assert_array_equal(cell.sel(alone.indexes)[name], alone[name])


def test_every_run_of_every_cell_is_finished():
    finished = sweep(sga, GRID, runs=3, seed=1).coords["finished"]
    assert (finished.dims, finished.dtype) == ((*GRID, "run"), bool)
    assert finished.all()


def test_more_levels_and_runs_leave_the_others_unchanged():
    small = sweep(sga, {"mutation": [0], "bits": [4]}, runs=2, seed=1)
    large = sweep(sga, {"bits": [4], "mutation": [0.5, 0.0]}, runs=5, seed=1)
    xr.testing.assert_equal(
        small.fitness, large.fitness.sel(small.fitness.indexes).transpose(*small.fitness.dims)
    )


def test_experiments_override_fixed_keywords_and_have_their_own_streams():
    experiments = {"same": {}, "again": {}, "short": {"generations": 1}}
    log = sweep(sga, experiments=experiments, generations=3)
    assert log.fitness.count(["run", "generation", "individual"]).values.tolist() == [80, 80, 40]
    assert (log.fitness[0] != log.fitness[1]).any()
    assert json.loads(log.attrs["experiments"]) == experiments
    again = sweep(sga, experiments=experiments, generations=3, seed=int(log.attrs["seed"]))
    xr.testing.assert_identical(log, again)


def test_algorithms_on_problems_keep_an_optimum_per_problem():
    grid = {"problem": ["sphere", "michalewicz"]}
    log = sweep({"PSO": pso, "FA": firefly}, grid, population=4, generations=1, runs=2, seed=1)
    assert log.fitness.dims[:2] == ("algorithm", "problem")
    assert log.optimum.dims == ("problem",)
    assert log.optimum.values.tolist() == pytest.approx([0, -9.66], abs=1e-3)


@pytest.mark.parametrize(
    ("simulator", "grid", "factor", "labels"),
    [
        (
            sga,
            {"fitness": {"x": None, "ones": lambda b: b.sum(1)}},
            "fitness_setting",
            ["x", "ones"],
        ),
        (sga, {"mutation": np.array([0.5, 0.25])}, "mutation", [0.5, 0.25]),
        (biomorphs, {"target": [[1] * 8]}, "target_setting", [str([1] * 8)]),
    ],
)
def test_any_value_gets_a_label_that_survives_saving(simulator, grid, factor, labels, tmp_path):
    log = sweep(simulator, grid, generations=2, runs=2, seed=1)
    assert log[factor].values.tolist() == labels
    io.save(log, tmp_path / "log.nc")
    xr.testing.assert_identical(io.read(tmp_path / "log.nc"), log)


def any_option(option, runs, seed):
    return sga(runs=runs, seed=seed, generations=1)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [None, "ring"],
        [None, 1, 2.5],
        [True, 2, "auto"],
        [(1, 2), (3, 4)],
        [(8,), ("a", (None, True)), None],
    ],
    ids=str,
)
def test_labels_keep_their_type_and_select_their_cell(labels, named):
    log = sweep(any_option, {"option": {x: x for x in labels} if named else labels}, seed=1)
    assert repr(log.option.values.tolist()) == repr(labels)
    for position, label in enumerate(labels):
        assert log.sel(option=label).cell_seed == log.cell_seed[position]


def test_a_tuple_of_what_is_no_label_becomes_text():
    log = sweep(any_option, {"option": [([1], 2), (np.int64(1), 2)]}, seed=1)
    assert repr(log.option.values.tolist()) == repr(["[[1], 2]", (1, 2)])


@pytest.mark.parametrize(
    ("values", "hashed"),
    [
        ([True], "1.0"),
        ([None], '"None"'),
        ([(1, 2)], '"[1, 2]"'),
        ({(1, 2): 0}, '"(1, 2)"'),
        ([len], '"len"'),
    ],
)
def test_a_cell_keeps_the_seed_that_earlier_releases_gave_it(values, hashed):
    digest = hashlib.sha256(f'[3, {{"option": {hashed}}}]'.encode()).hexdigest()
    log = sweep(any_option, {"option": values}, seed=3)
    assert int(log.cell_seed.item()) == int(digest[:16], 16) // 2


@pytest.mark.parametrize("count", [1, 3])
def test_threads_give_the_same_log(count):
    with ThreadPoolExecutor(count) as executor:
        xr.testing.assert_identical(ones(executor), ones())


def test_a_process_pool_gives_the_same_log():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        xr.testing.assert_identical(ones(executor), ones())


def test_a_dask_cluster_gives_the_same_log():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, processes=False, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        xr.testing.assert_identical(ones(client.get_executor()), ones())
        xr.testing.assert_identical(ones(client), ones())


SCRIPT = """
import os, pathlib, sys, time
from evostats.simulators import sga, sweep, workers
assert not {"numba", "matplotlib"} & set(sys.modules)
print("started")
workers.PATIENCE, workers.cores = 0, lambda: 2

def simulator(**keywords):
    pathlib.Path(f"{os.getpid()}.seen").touch()
    for _ in range(6000):  # hold the caller back until another process has joined
        if len(list(pathlib.Path().glob("*.seen"))) < 2:
            time.sleep(0.01)
    return sga(**keywords)

keywords = {"grid": {"mutation": [0, 0.1, 0.2]}, "seed": 1, "fitness": lambda bits: bits.sum(1)}
print(sweep(simulator, **keywords).identical(sweep(sga, **keywords)))
"""


def test_a_script_without_a_main_guard_uses_several_processes(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["started", "True"], done.stderr
    assert len(list(tmp_path.glob("*.seen"))) == 2


def test_the_caller_does_what_cannot_be_sent_to_a_process(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "_start_up", int)
    tried = threading.Event()

    class Stuck:
        def __reduce__(self):
            tried.set()
            raise TypeError("cannot pickle")

        def __call__(self):
            return tried.wait(60) and os.getpid()

    assert workers.run_all([Stuck(), Stuck()], None, "test") == [os.getpid()] * 2


def test_a_bad_level_fails_before_any_cell_runs():
    with ThreadPoolExecutor(1) as closed:
        pass
    with pytest.raises(ValueError, match="mutation=5"):
        sweep(sga, {"bits": [4, 5], "mutation": [0.1, 5]}, executor=closed)


def test_an_error_names_its_cell():
    with pytest.raises(ZeroDivisionError) as caught:
        sweep(lambda n, runs, seed: sga(mutation=1 / n), {"n": [1, 0]})
    assert "{'n': 0}" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "needs a grid"),
        ({"grid": {"mutation": [0]}, "executor": 4}, "executor=4"),
        ({"grid": {"mutation": 0.1}}, "needs a list"),
        ({"grid": {"selection": "roulette"}}, "needs a list"),
        ({"grid": {"mutation": []}}, "no values"),
        ({"grid": {"mutation": [0, 0.0]}}, "distinct"),
        ({"grid": {"fitness": [None, "None"]}}, "distinct"),
        ({"grid": ["mutation"]}, "must map parameters to values"),
        ({"grid": {"fitness": [lambda b: 1, lambda b: 2]}}, "name each"),
        ({"grid": {"mutation": [0]}, "mutation": 1}, "cannot be in the grid"),
        ({"grid": {"seed": [1, 2]}}, "cannot be in the grid"),
        ({"experiments": {"one": {"seed": 1}}}, "cannot set 'seed'"),
        ({"experiments": {"mutation": [0, 1]}}, "names to keywords"),
    ],
)
def test_bad_designs_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        sweep(sga, **keywords)
