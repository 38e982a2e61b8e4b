import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from evostats import kernels
from evostats.kernels.blocks import map_blocks

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@quick
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_midranks_of_any_floats_equal_scipys(values):
    ranks, ties = kernels.ranks.midranks(values)
    for row, own, tied in zip(values, ranks, ties, strict=True):
        known = row[row == row]
        np.testing.assert_array_equal(own[row == row], stats.rankdata(known))
        assert np.isnan(own[row != row]).all()
        counts = np.unique(known, return_counts=True)[1]
        assert tied == (counts**3 - counts).sum()


@quick
@given(arrays(float, array_shapes(min_dims=3, max_dims=3, max_side=6)))
def test_placements_count_every_pair(values):
    x, y = values[:, :, None, :, None], values[:, None, :, None, :]
    expected = (x > y).sum(axis=(3, 4)) + (x == y).sum(axis=(3, 4)) / 2
    apart = ~np.eye(values.shape[1], dtype=bool)
    found = kernels.pairs.placements(values).total
    np.testing.assert_array_equal(found[:, apart], expected[:, apart])


def test_blocks_cover_a_transposed_array_once():
    values = np.random.default_rng(0).random((70, 33, 41, 9)).transpose(2, 3, 0, 1)
    calls = []

    def total(rows):
        calls.append(len(rows))
        return rows.sum(axis=1)

    np.testing.assert_allclose(map_blocks(total, [values], [1])[0], values.sum(axis=-1))
    assert len(calls) > 1
    assert sum(calls) == values[..., 0].size


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, bool])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_bytes_in_any_memory_order_reach_a_kernel_unchanged(dtype, order):
    stored = np.random.default_rng(0).integers(-2, 3, (13, 90, 101)).astype(dtype)
    for values in (stored.transpose(order), stored.transpose(order)[::-1, :, ::-1]):
        np.testing.assert_array_equal(kernels.transposing.contiguous_bytes(values), values)
        np.testing.assert_array_equal(map_blocks(np.copy, [values], [2])[0], values)
