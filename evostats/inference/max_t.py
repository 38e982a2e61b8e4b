"""The largest standardized rank sum along two groups' curves, when whole runs change sides."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from evostats import kernels
from evostats.kernels.blocks import Array

# Splits are made in parts of so many cells, and kept for other pairs up to so many runs.
_CELLS, _MOST_RUNS_KEPT = 4_000_000, 1000
# From so many runs in each group, the rank sums are drawn from their normal limit.
_NORMAL_FROM = 1000


@dataclass(frozen=True)
class Permutations:
    """Draws the null distribution, which is the same for the same seed."""

    count: int
    seed: int
    _kept: dict[tuple[int, int], list[Array]] = field(default_factory=dict)

    def largest(self, scores: Array, scale: Array, first: int) -> Array:
        """Return the sorted maxima of ``|sum of the first group's scores| * scale`` over time.

        ``scores`` is ``(time, run)``, whole numbers that sum to 0 at each time.
        """
        # A generation in which no rank changed adds nothing to any maximum.
        fresh = np.append(True, (scores[1:] != scores[:-1]).any(axis=1))
        scores, scale, total = scores[fresh], scale[fresh], scores.shape[1]
        if min(first, total - first) >= _NORMAL_FROM:
            return np.sort(self._normal_limit(scores))
        # float32 adds whole numbers without error, up to this many runs.
        weights = scores.astype(np.float32 if total < 4000 else float)
        parts = [_maxima(weights, scale, marks) for marks in self._splits(first, total)]
        return np.sort(np.concatenate(parts))

    def _splits(self, first: int, total: int) -> Iterable[Array]:
        if total > _MOST_RUNS_KEPT:
            return self._new_splits(first, total)
        if (first, total) not in self._kept:
            self._kept[first, total] = list(self._new_splits(first, total))
        return self._kept[first, total]

    def _new_splits(self, first: int, total: int) -> Iterator[Array]:
        """Mark ``(run, permutation)`` the runs of the first group; the observed split leads."""
        every = math.comb(total, first) <= self.count + 1
        combinations, rng = (
            itertools.combinations(range(total), first),
            np.random.default_rng(self.seed),
        )
        count, step = math.comb(total, first) if every else self.count + 1, max(_CELLS // total, 1)
        for start in range(0, count, step):
            if every:
                chosen = np.array(list(itertools.islice(combinations, step)))
            else:
                keys = rng.random((min(step, count - start), total))
                if start == 0:
                    keys[0] = np.arange(total)
                chosen = np.argpartition(keys, first - 1, axis=1)[:, :first]
            marks = np.zeros((total, len(chosen)), np.float32)
            marks[chosen, np.arange(len(chosen))[:, None]] = 1
            yield marks

    def _normal_limit(self, scores: Array) -> Array:
        lengths = np.linalg.norm(scores, axis=1, keepdims=True)
        unit = scores / np.where(lengths > 0, lengths, np.inf)
        variances, directions = np.linalg.eigh(unit @ unit.T)
        root = directions * np.sqrt(np.maximum(variances, 0))
        draws = np.random.default_rng(self.seed).standard_normal((len(root), self.count))
        # The observed split counts as one more draw, which nothing exceeds.
        return np.append(_maxima(root, np.ones(len(root)), draws), np.inf)


def _maxima(weights: Array, scale: Array, marks: Array) -> Array:
    largest = np.zeros(marks.shape[1])
    for start in range(0, len(weights), 64):
        part = slice(start, start + 64)
        np.maximum(
            largest, kernels.exact.largest_scaled(weights[part] @ marks, scale[part]), out=largest
        )
    return largest
