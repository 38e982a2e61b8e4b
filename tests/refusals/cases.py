"""Tables of refusals, and the small logs that they share. A is better than B in each."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import evostats


@dataclass(frozen=True)
class Refusal:
    """A call, the words of its error with ``...`` for a gap, and a check of its remedy."""

    call: Callable
    words: str
    mended: Callable | None = None
    error: type[Exception] = ValueError

    def check(self):
        pattern = "(?s)" + ".*".join(map(re.escape, self.words.split(" ... ")))
        with pytest.raises(self.error, match=pattern) as caught:
            self.call()
        assert caught.type is self.error
        if self.mended:
            assert self.mended(), "the remedy does not work"


def each(*refusals):
    return pytest.mark.parametrize("refusal", refusals, ids=lambda refusal: refusal.words[:50])


def a_wins(log, *args, **options):
    """Tell whether every run of A beats every run of B."""
    return (log.evo.mannwhitney(*args, **options).a12.sel(a="A", b="B") == 1).all()


def _populations(shift):
    """Five runs whose best so far is 4 - generation + run / 10 + shift, at 10 evaluations each."""
    run, generation, individual = np.indices((5, 4, 3))
    fitness = 4 - generation + run / 10 + individual / 100 + shift
    genome = np.random.default_rng(shift).integers(0, 2, (5, 4, 3, 4))
    return evostats.from_arrays(fitness, genome, sense="min", evaluations=[10, 20, 30, 40])


A, B = _populations(0), _populations(1)
LOG = evostats.combine({"A": A, "B": B})
CURVES = LOG.evo.best().to_dataset(name="fitness")
FINALS = CURVES.isel(generation=-1)
SUITE = evostats.combine(dict.fromkeys(["f1", "f2", "f3"], FINALS), "problem")
# Under both senses the front is (1, 2) and (2, 1), which covers 3 below the point (3, 3).
FRONT = evostats.from_arrays([[[[1, 2], [2, 1]]]] * 2, sense=["min", "min"])
