"""Making bytes contiguous along an axis that is slow in memory, such as genes stored first."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel


def contiguous_bytes(block: Array) -> Array:
    """Return a C-contiguous copy. NumPy would move each byte alone; this moves eight at once."""
    length, last = block.shape[-1], block.ndim - 1
    axes = [last, *sorted(range(last), key=lambda axis: -abs(block.strides[axis]))]
    stored = block.view(np.uint8).transpose(axes)
    words = np.empty((-(-length // 8), *stored.shape[1:]), np.uint64)
    planes = np.empty((8 * len(words), *stored.shape[1:]), np.uint8)
    planes[:length] = stored
    _join(planes.reshape(len(words), 8, -1), words.reshape(len(words), -1))
    padded = np.ascontiguousarray(words.transpose(np.argsort(axes)), "<u8").view(block.dtype)
    return np.ascontiguousarray(padded[..., :length])


@kernel
def _join(planes: Array, words: Array) -> None:
    """Join each eight planes of bytes to one of words, the first plane in the lowest byte."""
    for i in range(words.shape[0]):
        for j in range(words.shape[1]):
            word = np.uint64(0)
            for k in range(8):
                word |= np.uint64(planes[i, k, j]) << np.uint64(8 * k)
            words[i, j] = word
