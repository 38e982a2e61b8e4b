"""A flipped bit in a Zarr or a ragged log is an error that names it, never another value."""

import re

import numpy as np
import pytest
import xarray as xr

import evostats
from tests.ragged.forcing import always_ragged

READS = [{}, {"select": {"algorithm": ["long name"]}}, {"chunks": "auto"}]


def study():
    rng = np.random.default_rng(0)
    logs = {
        name: evostats.from_arrays(rng.random(shape), sense="min")
        for name, shape in {"ES": (2, 9, 1), "long name": (2, 3, 4)}.items()
    }
    return evostats.combine(logs).assign(single=0.123456789)


def flip(file, position):
    content = bytearray(file.read_bytes())
    content[position] ^= 1
    file.write_bytes(content)


def assert_refused(path, **options):
    with pytest.raises(ValueError, match=re.escape(str(path)) + " is (damaged|incomplete)"):
        evostats.read(path, **options).as_numpy()


@pytest.mark.parametrize(
    ("name", "is_ragged"), [("log.nc", True), ("log.zarr", True), ("log.zarr", False)]
)
def test_a_flipped_value(tmp_path, name, is_ragged):
    log, path = study(), tmp_path / name
    if is_ragged:
        with always_ragged():
            study().evo.save(path)
    else:
        log.evo.save(path)
        plain = xr.load_dataset(path, consolidated=False)
        np.testing.assert_array_equal(plain.fitness, log.fitness)
    value = log.fitness.values[1, 0, 1, 2].tobytes()
    if path.is_dir():
        (chunk,) = (
            x for x in path.glob("*fitness/c/**/0") if x.is_file() and "_tiles" not in str(x)
        )
        flip(chunk, chunk.stat().st_size // 2)
    else:
        flip(path, path.read_bytes().index(value))
    for options in READS:
        assert_refused(path, **options)


def test_a_flipped_header_in_zarr(tmp_path):
    study().evo.save(tmp_path / "log.zarr")
    header = tmp_path / "log.zarr" / "fitness" / "zarr.json"
    flip(header, header.read_bytes().index(b"9"))  # the number of generations
    assert_refused(tmp_path / "log.zarr")
