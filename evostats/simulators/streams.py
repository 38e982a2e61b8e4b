"""Random numbers for runs: run k's stream depends on the seed and on k alone."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# Never a function of the number of runs, which would shift what run k draws.
_BLOCK = 2048


class Uniform(Protocol):
    """All that an operator asks of a generator: NumPy's, `Streams`, or a scripted one."""

    def random(self, size: tuple[int, ...], /) -> NDArray[np.float64]:
        """Return an array of numbers from [0, 1)."""


def generators(seed: int | None, runs: int) -> list[np.random.Generator]:
    """Return one independent generator per run."""
    return [np.random.default_rng(child) for child in np.random.SeedSequence(seed).spawn(runs)]


class Streams:
    """The generators of all runs as one, for simulators that advance their runs together.

    Every ``size`` starts with the number of runs, and row k comes from run k's own generator.
    The rest of ``size`` must not depend on the state of any run.
    """

    def __init__(self, seed: int | None, runs: int) -> None:
        self._generators = generators(seed, runs)
        self._ahead = np.empty((runs, 0))

    def random(self, size: tuple[int, ...], /) -> NDArray[np.float64]:
        """Return uniform numbers from [0, 1)."""
        count, held = math.prod(size[1:]), self._ahead.shape[1]
        if count > held:  # drawing ahead spares a Python call per run and request
            # Letting go of the old block first lets the new one take its memory.
            self._ahead = self._ahead.copy()
            ahead = np.empty((len(self._generators), max(count, _BLOCK)))
            ahead[:, :held] = self._ahead
            for generator, row in zip(self._generators, ahead[:, held:], strict=True):
                generator.random(out=row)
            self._ahead = ahead
        drawn, self._ahead = self._ahead[:, :count], self._ahead[:, count:]
        return drawn.reshape(size)

    def standard_normal(self, size: tuple[int, ...], /) -> NDArray[np.float64]:
        """Return standard normal numbers."""
        drawn = np.empty((len(self._generators), math.prod(size[1:])))
        for generator, row in zip(self._generators, drawn, strict=True):
            generator.standard_normal(out=row)
        return drawn.reshape(size)
