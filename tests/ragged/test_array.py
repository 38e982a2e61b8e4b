"""A ragged array against NumPy on its rectangle."""

import pickle
import warnings

import numpy as np
import pytest

from evostats.ragged.array import RaggedArray, is_ragged
from evostats.ragged.building import placed, populations, scattered
from evostats.ragged.marked import last_true, marked_values
from evostats.ragged.packing import packed, unpacked
from evostats.ragged.parts import Padded, stacked

pytestmark = pytest.mark.usefixtures("ragged")
SHAPE = (2, 3, 9, 6)


def twins(rng):
    """Uneven runs as a ragged array, and as a rectangle that is filled by hand."""
    rectangle, runs = np.full(SHAPE, np.nan), []
    for place in np.ndindex(SHAPE[:2]):
        sizes = rng.integers(1, rng.integers(2, 8), rng.integers(1, 8))
        generations = rng.permutation(9)[: len(sizes)] if rng.random() < 0.4 else range(len(sizes))
        rows, starts = rng.integers(-3, 9, sizes.sum()).astype(float), np.append(0, sizes.cumsum())
        for generation, start, size in zip(generations, starts, sizes, strict=False):
            rectangle[place][generation, :size] = rows[start : start + size]
        run = placed(populations(rows, starts, np.nan, float), 0, np.array(generations), 9, np.nan)
        runs.append(Padded(run, SHAPE[2:], np.nan))
    if rng.random() < 0.3:
        places = np.nonzero(~np.isnan(rectangle))
        return RaggedArray(scattered(rectangle[places], places, SHAPE, np.nan)), rectangle
    return RaggedArray(stacked(runs, SHAPE[:2])), rectangle


def random_key(rng, shape):
    points = [(), (3,), (2, 1), (1, 3)]
    key = []
    for size in shape:
        ends = rng.integers(-size, size + 1, 2).tolist()
        choices = [
            slice(None),
            slice(*ends, int(rng.choice([1, 1, 2, -1]))),
            int(rng.integers(-size, size)),
            rng.integers(-size, size, points[rng.integers(4)]),
        ]
        key.append(choices[rng.choice(4, p=[0.4, 0.2, 0.1, 0.3])])
    return tuple(key)


def random_step(rng, shape):
    axis = int(rng.integers(len(shape)))
    axes = tuple(rng.permutation(len(shape))[: rng.integers(1, 3)].tolist())
    order, key, other = rng.permutation(len(shape)), random_key(rng, shape), rng.random(shape[-1])
    names = "sum min max mean median std nansum nanmin nanmax nanmean nanmedian nanvar any all"
    reduction = getattr(np, rng.choice(names.split()))
    divisor = next((n for n in (3, 2) if shape[axis] % n == 0), 1)
    steps = [
        lambda x: x[key],
        lambda x: x[key],
        lambda x: x[None, ..., key[-1]],
        lambda x: x.transpose(order),
        lambda x: np.moveaxis(x, axis, 0),
        lambda x: np.broadcast_to(x, (2, *shape)),
        lambda x: x.reshape(-1, *shape[axis + 1 :]),
        lambda x: x.reshape(*shape[:axis], divisor, -1, *shape[axis + 1 :]),
        lambda x: np.where(np.isnan(x), 2.0, x),
        lambda x: x * other + np.flip(x, axis),
        lambda x: np.concatenate([x, np.ones(shape), 2 * x], axis),
        lambda x: np.stack([x, -x], axis),
        lambda x: reduction(x, axis=axes).astype(float),
        lambda x: x - reduction(x, axis=axes, keepdims=True).astype(float),
        lambda x: np.fmax.reduce(x, axes),
        lambda x: np.fmin.accumulate(x, axis),
        lambda x: np.asarray(np.count_nonzero(x > 1, axis=axes), float),
        lambda x: np.argmax(x, axis=axis).astype(float),
        lambda x: np.nancumsum(x, axis=axis),
        lambda x: np.cumsum(x > 2, axis=axis).astype(float),
        lambda x: np.nanquantile(x, [0.25, 0.5], axis=axis),
        lambda x: x[x > 1],
        lambda x: np.unique(x),
        lambda x: np.pad(x, (2, 1), constant_values=7),
        lambda x: np.isin(x, [1, 2]).astype(float),
        lambda x: last_true(x > 1, axis).astype(float),
        lambda x: marked_values(np.any(x > 1, axis=-1), [x])[1][0] if x.ndim > 1 else x,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: repacked(x) if is_ragged(x) else x,
    ]
    return steps[rng.integers(len(steps))]


def repacked(array):
    bounds, values = zip(*packed(array.part), strict=True)
    return RaggedArray(unpacked(np.array(bounds), np.concatenate(values)))


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_operations_agree_with_numpy(seed):
    rng, stayed_ragged = np.random.default_rng(seed), 0
    for _ in range(60):
        array, rectangle = twins(rng)
        for _ in range(4):
            step = random_step(rng, rectangle.shape)
            with warnings.catch_warnings(action="ignore"):
                array, rectangle = step(array), step(rectangle)
            assert (array.shape, array.dtype) == (rectangle.shape, rectangle.dtype)
            np.testing.assert_allclose(np.asarray(array), rectangle, atol=1e-9)
            if not is_ragged(array):
                break
            stayed_ragged += 1
    assert stayed_ragged > 100


@pytest.mark.parametrize("shape", [(2, 3, 3, 3, 6), (2, 3, 9, 3, 2), (2, 3, 3, 3, 2, 3)])
def test_split_axes_agree_with_numpy(shape):
    rng = np.random.default_rng(0)
    for _ in range(8):
        array, rectangle = (x.reshape(shape) for x in twins(rng))
        for axis in range(2, len(shape)):
            key = (*[slice(None)] * axis, slice(1, None))
            np.testing.assert_array_equal(np.asarray(array[key]), rectangle[key])
            for own in range(2, len(shape)):
                found, expected = (np.fmin.reduce(x[key], own) for x in (array, rectangle))
                np.testing.assert_array_equal(np.asarray(found), expected)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, float])
def test_padding_that_was_filled_counts(dtype, monkeypatch):
    monkeypatch.setattr("evostats.ragged.walk.TILE_CELLS", 2)
    array, rectangle = (
        np.where(np.isnan(x), 100, abs(x)).astype(dtype) for x in twins(np.random.default_rng(0))
    )
    for function, axis in ((np.sum, (2, 3)), (np.sum, 2), (np.median, 3), (np.cumsum, 3)):
        found, expected = function(array, axis=axis), function(rectangle, axis=axis)
        np.testing.assert_array_equal(np.asarray(found), expected, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, float])
@pytest.mark.parametrize("method", ["linear", "lower", "median_unbiased"])
def test_quantiles_agree_with_numpy(method, dtype):
    array, rectangle = (x.astype(dtype) for x in twins(np.random.default_rng(0)))
    for axis in (3, (2, 3), None):
        found, expected = (
            np.nanquantile(x, np.array([0, 0.3, 1]), axis=axis, method=method)
            for x in (array, rectangle)
        )
        np.testing.assert_allclose(np.asarray(found), expected, 1e-6)


def test_an_edit_in_place_is_refused_and_never_lost():
    array, _ = twins(np.random.default_rng(0))
    with pytest.raises(TypeError, match="as_numpy"):
        array[0] = 1
    for copy in (np.asarray(array), array[0, 0, 0, :1]):
        with pytest.raises(ValueError, match="read-only"):
            copy[...] = 1


def test_an_index_beyond_the_end_is_refused():
    array, _ = twins(np.random.default_rng(0))
    for key in (2, (0, [0, 3]), (0, 0, 0, 0, 0)):
        with pytest.raises(IndexError):
            array[key]
