"""What every simulator in the registry promises."""

import inspect
import pickle
import random

import numpy as np
import pytest
import xarray as xr

from evostats import io, simulators
from evostats.log.alive import alive
from evostats.log.names import factors
from evostats.log.roles import default_variable
from evostats.simulators import SIMULATORS

pytestmark = pytest.mark.parametrize("name", SIMULATORS)


def run(name, **keywords):
    return SIMULATORS[name](**{"generations": 3, "runs": 2, "seed": 7} | keywords)


def defaults(name):
    return {key: p.default for key, p in inspect.signature(SIMULATORS[name]).parameters.items()}


def test_the_seed_decides_the_log(name):
    xr.testing.assert_identical(run(name), run(name))
    assert not run(name).equals(run(name, seed=8))


def test_a_run_does_not_depend_on_how_many_there_are(name):
    few, many = run(name, runs=3), run(name, runs=30).isel(run=slice(3))
    assert alive(few).sum() == alive(many).sum()
    xr.testing.assert_equal(few, many.sel(few.indexes)[list(few.variables)])


def test_runs_differ(name):
    log = run(name)
    assert not log.isel(run=0, drop=True).equals(log.isel(run=1, drop=True))


def test_a_drawn_seed_is_recorded(name):
    log = run(name, seed=None)
    xr.testing.assert_identical(log, run(name, seed=int(log.attrs["seed"])))
    assert log.attrs["seed"] != run(name, seed=None).attrs["seed"]


def test_global_random_state_is_left_alone(name):
    def state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = state()
    run(name, seed=None)
    assert state() == before


def test_the_log_is_in_standard_form(name):
    log = run(name)
    assert getattr(simulators, name) is SIMULATORS[name]
    assert (defaults(name)["runs"], defaults(name)["seed"]) == (1, None)
    assert log.generation.values.tolist() == [0, 1, 2, 3]
    assert run(name, generations=0).sizes["generation"] == 1
    assert not factors(log)
    assert {"simulator": name, "seed": "7", "runs": 2}.items() <= log.attrs.items()
    assert set(defaults(name)) <= set(log.attrs)
    assert all(type(value) in (str, int, float) for value in log.attrs.values())
    if name != "neutral_drift":  # where nothing is better
        assert log[default_variable(log)].attrs["sense"] in ("min", "max")
    if "evaluations" in log.coords:
        assert (log.evaluations.diff("generation") >= 0).all()


def test_every_run_is_finished(name):
    finished = run(name).coords["finished"]
    assert (finished.dims, finished.dtype) == (("run",), bool)
    assert finished.values.tolist() == [True, True]


def test_bad_parameters_are_refused_by_name(name):
    for key, default in defaults(name).items():
        bad = ["nonsense", np.nan]
        if type(default) is int:
            bad += [-1, 2.5, True]
        for value in bad:
            with pytest.raises(ValueError, match=rf"\b{key}\b"):
                run(name, **{key: value})
    with pytest.raises(ValueError, match="runs"):
        run(name, runs=0)
    with pytest.raises(TypeError, match="no_such_thing"):
        run(name, no_such_thing=1)


def test_the_log_survives_saving(name, tmp_path):
    log = run(name)
    io.save(log, tmp_path / "log.nc")
    xr.testing.assert_identical(io.read(tmp_path / "log.nc"), log)
