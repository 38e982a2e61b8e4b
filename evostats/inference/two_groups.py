"""Choosing the rank test that fits each pair of groups: unpaired, or within strata."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from evostats.inference.pairwise import Pairs
from evostats.inference.rank_sums import RankSums, rank_sums
from evostats.inference.stratified import (
    STRATA_MATTER,
    are_clustered,
    blind_pvalue,
    by_pairs,
    in_strata,
    opposed_pvalue,
    stratified,
    stratum_medians,
)
from evostats.inference.superiority import runs_for_level
from evostats.kernels.blocks import Array, map_blocks
from evostats.samples.layout import Samples

# The bound on a cell's own check, where the checks of its table together have shown something.
_LIKE_ITS_TABLE = 0.7
# Where strata set the groups against each other the unpaired test finds too much, so it is not used
# even if the paired one cannot reach the level.
_OPPOSED = 0.05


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

    def __call__(
        self, values: Array, strata: Array | None, copies: Array | None, matter: Array | None = None
    ) -> Tested:
        """Test ``(row, group, member)``. Two groups of ``copies`` are left untested.

        ``matter`` marks the pairs whose strata matter, where a whole table has decided that.
        """
        pairs = self.pairs
        sums, marks = rank_sums(values, pairs, self.exact), {}
        if strata is not None:
            runs = by_pairs(in_strata(values, strata), pairs)
            if self.always_paired:
                matter = np.full(len(runs), True)
            elif matter is None:
                matter = blind_pvalue(runs) <= STRATA_MATTER
            marks = self._use_strata(sums, runs, matter.ravel())
        if copies is not None:
            for pvalue in (sums.pvalue, sums.verdict_pvalue, sums.relative_variance):
                pvalue[pairs.both(copies)] = np.nan
        return Tested(sums, marks)

    def _use_strata(self, sums: RankSums, runs: Array, matter: Array) -> dict[str, Array]:
        opposed = np.zeros(len(runs)) if self.always_paired else opposed_pvalue(runs)
        shape, paired = sums.u.shape, matter | (opposed <= _OPPOSED)
        if paired.any():
            within = stratified(runs[paired], self.epsilon)
            able = (within.smallest <= self.level) | (opposed[paired] <= _OPPOSED)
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


def strata_matter_in_table(samples: Samples, pairs: Pairs, axes: list[int]) -> Array | None:
    """Mark the ``(*slices, pair)`` whose strata matter, where these axes make up a table.

    A large lead hides the strata from a check that is blind to it. So where the table's checks
    together show them, a cell is paired unless its own speaks against that.
    """
    from scipy.special import ndtri

    if samples.strata is None or samples.always_paired:
        return None

    def checks(values: Array, strata: Array) -> tuple[Array, ...]:
        runs = by_pairs(in_strata(values, strata), pairs)
        return tuple(
            check(runs).reshape(len(values), -1) for check in (blind_pvalue, opposed_pvalue)
        )

    def like_table(pvalues: Array) -> Array:
        # Stouffer's sum, in which no single cell counts for more than three standard deviations.
        z, table = np.clip(-ndtri(pvalues), -3, 3), tuple(axes)
        cells = (~np.isnan(z)).sum(axis=table, keepdims=True)
        together = np.nansum(z, axis=table, keepdims=True) > -ndtri(0.05) * np.sqrt(cells)
        return np.asarray(together & (pvalues <= _LIKE_ITS_TABLE))

    blind, opposed = map_blocks(checks, [samples.ranked(), samples.strata], [2, 2])
    return np.asarray((blind <= STRATA_MATTER) | like_table(blind) | like_table(opposed))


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
        return blind_pvalue(in_strata(values, strata)) <= 0.01

    at_end = (..., -1, slice(None), slice(None)) if "along" in samples.records else ...
    marks = map_blocks(matter, [samples.values[at_end], samples.strata[at_end]], [2, 2])[0]
    if not marks.any():
        return samples
    return samples.recording(unused_strata=xr.Variable(samples.slices[: marks.ndim], marks))


def noting_too_few_strata(samples: Samples, test: TwoGroupTest) -> Samples:
    """Record where instances matter, but are too few for signed ranks to reach the level."""
    if samples.strata is None or samples.always_paired:
        return samples
    needed = math.ceil(math.log2(2 / test.level))
    if samples.n.max() >= needed:
        return samples
    noted = noting_unused_strata(samples)
    if "unused_strata" not in noted.records:
        return samples
    marks = noted.records["unused_strata"]
    return samples.recording(strata_for_level=marks * needed)


def _overwrite(sums: RankSums, chosen: Array, others: RankSums) -> None:
    for array, other in zip(sums, others, strict=True):
        array[chosen] = other
