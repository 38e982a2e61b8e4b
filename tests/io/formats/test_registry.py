import numpy as np
import pytest
import xarray as xr

import evostats
from evostats.io.formats import FORMATS


@pytest.fixture(autouse=True)
def restored_formats():
    before = dict(FORMATS)
    yield
    FORMATS.clear()
    FORMATS.update(before)


def register(read, suffix=".stat"):
    evostats.register_format("own", recognises=lambda path: path.suffix == suffix, read=read)


def test_a_users_format_comes_first_and_takes_the_sense(tmp_path):
    register(print, ".other")
    register(lambda path: xr.Dataset({"fitness": ("run", np.loadtxt(path))}))
    (tmp_path / "out.stat").write_text("0 1.0 3.0 3.0\n")  # ECJ's reader would take it too
    log = evostats.read(tmp_path / "out.stat", sense="min")
    assert log.fitness.values.tolist() == [0, 1, 3, 3]
    assert log.fitness.attrs["sense"] == "min"


def test_a_format_must_give_a_log(read):
    register(np.loadtxt)
    with pytest.raises(TypeError, match=r"'own' read .* as a ndarray"):
        read({"out.stat": "1 2"})


@pytest.mark.parametrize("name", ["coco", "csv", "zarr"])
def test_built_in_names_are_kept(name):
    with pytest.raises(ValueError, match="format of evostats itself"):
        evostats.register_format(name, recognises=bool, read=print)
