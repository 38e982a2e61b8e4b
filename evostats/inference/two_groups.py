"""Choosing the rank test that fits each pair of groups: unpaired, or within strata."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from evostats.inference.pairwise import Pairs
from evostats.inference.rank_sums import RankSums, rank_sums
from evostats.inference.stratified import (
    are_clustered,
    by_pairs,
    in_strata,
    strata_matter,
    stratified,
    stratum_medians,
)
from evostats.inference.superiority import runs_for_level
from evostats.kernels.blocks import Array, map_blocks
from evostats.samples.layout import Samples


class Tested(NamedTuple):
    """The tests of ``(row, pair)``, and marks for those that did not take the runs as they are."""

    sums: RankSums
    marks: dict[str, Array]


@dataclass(frozen=True)
class TwoGroupTest:
    """How pairs are tested.

    Unless ``always_paired``, strata are used where they matter, and where the stratified test can
    reach ``level``, the strictest that the family's correction asks.
    """

    pairs: Pairs
    level: float
    epsilon: float
    always_paired: bool
    exact: bool = True

    def __call__(self, values: Array, strata: Array | None, copies: Array | None) -> Tested:
        """Test ``(row, group, member)``. Two groups of ``copies`` are left untested."""
        pairs = self.pairs
        sums, marks = rank_sums(values, pairs, self.exact), {}
        if strata is not None:
            marks = self._use_strata(sums, by_pairs(in_strata(values, strata), pairs))
        if copies is not None:
            for pvalue in (sums.pvalue, sums.verdict_pvalue, sums.relative_variance):
                pvalue[pairs.both(copies)] = np.nan
        return Tested(sums, marks)

    def _use_strata(self, sums: RankSums, runs: Array) -> dict[str, Array]:
        shape = sums.u.shape
        paired = np.full(len(runs), True) if self.always_paired else strata_matter(runs)
        if paired.any():
            within = stratified(runs[paired], self.epsilon)
            able = (within.smallest <= self.level) | self.always_paired
            paired[paired] = able
            _overwrite(sums, paired.reshape(shape), RankSums(*(x[able] for x in within)))
        marks = {"paired": paired.reshape(shape) & ~np.isnan(sums.pvalue)}
        if (
            not self.always_paired
            and runs.shape[3] > 1
            and (clustered := are_clustered(runs)).any()
        ):
            one_pair = replace(self.pairs, a=np.array([0]), b=np.array([1]))
            among = rank_sums(stratum_medians(runs[clustered]), one_pair, self.exact)
            _overwrite(sums, clustered.reshape(shape), RankSums(*(x[:, 0] for x in among)))
            return marks | {"by_medians": clustered.reshape(shape)}
        return marks | {"by_medians": np.zeros(shape, bool)}


def two_group_test(samples: Samples, pairs: Pairs, tests: int, exact: bool = True) -> TwoGroupTest:
    """Set up the test of pairs that belong to a family of so many."""
    level = samples.alpha / tests
    return TwoGroupTest(pairs, level, samples.epsilon, samples.always_paired, exact)


def noting_few_runs(samples: Samples, pairs: Pairs, tests: int) -> Samples:
    """Record where the runs are too few to hold the level if spreads differ."""
    if samples.records["unit"] != "run" or samples.always_paired:
        return samples
    n = samples.n
    n = n.max(axis=-2) if "along" in samples.records else n
    n = n[(0,) * (n.ndim - 1)] if n.min() == n.max() else n
    needed = runs_for_level(n[..., pairs.a], n[..., pairs.b], tests, samples.alpha).max(axis=-1)
    if not needed.any():
        return samples
    return samples.recording(runs_for_level=xr.Variable(samples.slices[: needed.ndim], needed))


def noting_unused_strata(samples: Samples) -> Samples:
    """For a test that pairs nothing, record where the strata clearly matter."""
    if samples.strata is None:
        return samples

    def matter(values: Array, strata: Array) -> Array:
        return strata_matter(in_strata(values, strata), 0.01)

    at_end = (..., -1, slice(None), slice(None)) if "along" in samples.records else ...
    marks = map_blocks(matter, [samples.values[at_end], samples.strata[at_end]], [2, 2])[0]
    if not marks.any():
        return samples
    return samples.recording(unused_strata=xr.Variable(samples.slices[: marks.ndim], marks))


def _overwrite(sums: RankSums, chosen: Array, others: RankSums) -> None:
    for array, other in zip(sums, others, strict=True):
        array[chosen] = other
