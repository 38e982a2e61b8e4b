"""Small logs that are ragged all the same, and are cut into many tiles."""

import contextlib

import numpy as np
import pytest
import xarray as xr

from evostats.ragged import array, building, walk


@contextlib.contextmanager
def always_ragged(tile=200):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "FREE_PADDING", -np.inf)
        patch.setattr(building, "FREE_CELLS", 4)
        patch.setattr(array, "SMALL_CELLS", 0)
        patch.setattr(walk, "TILE_CELLS", tile)
        # On such small tiles threads only wait for each other. The tests of large logs use them.
        patch.setattr(walk, "thread_map", lambda function, tiles: list(map(function, tiles)))
        yield


def assert_same(found, expected):
    """Equal labels, attributes and dtypes, and values up to the order of a sum."""
    if not isinstance(expected, xr.Dataset):
        found, expected = (x.to_dataset(name=x.name or "value") for x in (found, expected))
    found = found.as_numpy()
    assert set(found.coords) == set(expected.coords)
    assert list(found.data_vars) == list(expected.data_vars)
    assert found.attrs == expected.attrs
    for name, variable in expected.variables.items():
        own = found.variables[name]
        assert (own.dims, own.dtype, own.attrs) == (variable.dims, variable.dtype, variable.attrs)
        if variable.dtype.kind == "f":
            np.testing.assert_allclose(own.values, variable.values, 1e-9, 1e-12, err_msg=name)
        else:
            assert own.equals(variable), name
