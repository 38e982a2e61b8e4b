"""Running a row-wise function over large arrays: in blocks, on all cores."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evostats import kernels
from evostats.kernels import threads

Array: TypeAlias = NDArray[Any]

# Each block takes the GIL several times, so blocks are large. One that has to be copied is smaller,
# so that the copy stays in the cache.
_BLOCKS_PER_CORE, _SMALLEST, _LARGEST, _LARGEST_COPY = 8, 2**19, 2**24, 2**22
# The effort of a function that holds the GIL, so that threads would only slow it.
ONE_BLOCK = 1e-9


def map_blocks(
    function: Callable[..., Any],
    arrays: Sequence[Array],
    core_ndims: Sequence[int],
    *,
    effort: float = 1,
) -> tuple[Array, ...]:
    """Call a function on blocks of rows, and gather what it returns.

    The arrays' leading axes are broadcast and flattened into rows, so the function gets
    C-contiguous, read-only arrays of shape ``(rows, *core)``, and returns one or several arrays
    with the same rows. Scratch memory is thus a few blocks, whatever the layout of the input.
    ``effort`` shrinks the blocks of a function that needs many times its input in time or memory.
    """
    splits = [array.ndim - ndim for array, ndim in zip(arrays, core_ndims, strict=True)]
    cores = [array.shape[split:] for array, split in zip(arrays, splits, strict=True)]
    lead = np.broadcast_shapes(*(a.shape[:split] for a, split in zip(arrays, splits, strict=True)))
    views = [np.broadcast_to(a, lead + core) for a, core in zip(arrays, cores, strict=True)]
    row_bytes = max(a.itemsize * math.prod(core) for a, core in zip(arrays, cores, strict=True))
    share = row_bytes * math.prod(lead) / (_BLOCKS_PER_CORE * threads.cores())
    largest = _LARGEST if views[0].flags.c_contiguous else _LARGEST_COPY
    block_bytes = min(max(share, _SMALLEST), largest)
    indices = _partition(lead, views[0].strides, int(block_bytes / effort / max(row_bytes, 1)))

    def compute(index: tuple[Any, ...]) -> list[Array]:
        shape = tuple(len(range(size)[part]) for size, part in zip(lead, index, strict=True))
        blocks = [
            _frozen(view[(*index, ...)], (math.prod(shape), *core))
            for view, core in zip(views, cores, strict=True)
        ]
        results = function(*blocks)
        results = results if isinstance(results, tuple) else (results,)
        return [result.reshape(shape + result.shape[1:]) for result in results]

    if len(indices) == 1:
        return tuple(compute(indices[0]))
    outputs: dict[int, Array] = {}

    def store(index: tuple[slice, ...]) -> None:
        for i, result in enumerate(compute(index)):
            if i not in outputs:  # setdefault is atomic, so racing threads share one array
                outputs.setdefault(i, np.empty(lead + result.shape[len(lead) :], result.dtype))
            outputs[i][index] = result

    threads.thread_map(store, indices)
    return tuple(outputs[i] for i in sorted(outputs))


def _frozen(block: Array, shape: tuple[int, ...]) -> Array:
    # Always read-only, so that Numba compiles each kernel for one array type.
    if block.ndim > 1 and block.strides[-1] > 4096:  # transposing is faster within the cache
        many_bytes = block.itemsize == 1 and block.shape[-1] >= 8 and block.size >= 2**16
        block = kernels.transposing.contiguous_bytes(block) if many_bytes else block.copy(order="K")
    rows = np.ascontiguousarray(block).reshape(shape)
    rows.flags.writeable = False
    return rows


def _partition(
    shape: tuple[int, ...], strides: Sequence[int], rows: int
) -> list[tuple[slice, ...]]:
    """Cut the axes into blocks of about so many rows, keeping neighbours in memory together."""
    cuts = [[slice(None)] for _ in shape]
    if math.prod(shape) > rows:
        for axis in sorted(range(len(shape)), key=lambda axis: abs(strides[axis])):
            step = min(max(rows, 1), shape[axis])
            cuts[axis] = [slice(start, start + step) for start in range(0, shape[axis], step)]
            rows //= shape[axis]
    return list(itertools.product(*cuts))
