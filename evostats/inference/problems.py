"""What tests over problems compare: one scale-free or textbook value per problem and group."""

import itertools
import zlib
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.arithmetic import HEAVY_TIES, differences
from evostats.inference.kruskal import joint_ranks
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns
from evostats.inference.signed_ranks import signed_rank_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing, require_choice
from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.rows import spanning
from evostats.measures.scores import medians
from evostats.results.kinds import Kind
from evostats.samples.constraints import require_ordered_centres
from evostats.samples.estimates import resolve_runs
from evostats.samples.functions import block_means, blocks_of, labels_problems
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions
from evostats.samples.published import tied_within_rounding, with_published
from evostats.samples.resolve import resolve
from evostats.samples.splitting import split_by

PerProblem: TypeAlias = Literal["ranks", "median", "mean"]


class Gains(NamedTuple):
    """Differences as ``(row, pair, problem)``, their rounding errors, and where runs were cut."""

    value: Array
    error: Array
    trimmed: Array


@dataclass(frozen=True)
class Suite:
    """Samples with a last slice of problems, and how the runs on one problem are summed up.

    Where several problems count as one, ``blocks`` numbers each problem's block.
    """

    samples: Samples
    sign: float
    per_problem: str
    blocks: Array | None = None

    @property
    def over(self) -> str:
        """The dimension of the problems."""
        return self.samples.slices[-1]

    @property
    def on_ranks(self) -> bool:
        """Whether only the order of the runs on each problem counts."""
        return self.per_problem == "ranks"

    @property
    def size(self) -> int:
        """The number of blocks."""
        return self.samples.sizes[self.over] if self.blocks is None else self.blocks.max() + 1

    def by_block(self, array: Array, axis: int) -> Array:
        """Average an array over the problems of each block."""
        return array if self.blocks is None else block_means(array, self.blocks, axis)

    def block_losses(self, losses: Array, *, as_ranks: bool) -> Array:
        """Average `losses` over those problems of each block that have every group."""
        if self.blocks is None:
            return losses
        ranks, complete, _ = complete_ranks(losses)
        if as_ranks and not self.on_ranks:
            losses = ranks
        means = self.by_block(np.where(complete[:, :, None], losses, np.nan), 1)
        return np.round(means, 12) if as_ranks else means

    def block_gains(self, gains: Gains) -> tuple[Array, Array]:
        """Return each block's mean gain, and a bound on its rounding error."""
        if self.blocks is None:
            return gains.value, gains.error
        error = gains.error + 8 * np.finfo(float).eps * np.nan_to_num(np.abs(gains.value), posinf=0)
        return self.by_block(gains.value, 2), self.by_block(error, 2)

    def counts(self, values: Array) -> Array:
        """Count the blocks that each ``(row, group)`` has."""
        has_runs = (~np.isnan(values)).any(axis=3)
        return np.asarray((self.by_block(has_runs.astype(float), 1) > 0).sum(axis=1))

    def losses(self, values: Array) -> Array:
        """Reduce ``(row, problem, group, run)`` to one number per group; lower is better."""
        if self.per_problem == "ranks":
            n, mean_rank, _ = joint_ranks(_balanced(values)[0])
            losses = mean_rank / (n.sum(axis=1, keepdims=True) + 1)
        else:
            reduce = medians if self.per_problem == "median" else kernels.moments.means
            losses = reduce(values.reshape(-1, values.shape[3]))
        losses = self.sign * losses.reshape(values.shape[:3])
        if self.per_problem == "mean":  # equal means can differ by the order of their sums
            for later, earlier in itertools.combinations(reversed(range(values.shape[2])), 2):
                gap, error = differences(
                    losses[..., later], losses[..., earlier], self.samples.epsilon
                )
                losses[..., later] = np.where(
                    abs(gap) <= error, losses[..., earlier], losses[..., later]
                )
        return np.asarray(losses)

    def trimmed(self, values: Array) -> Array:
        """Mark the ``(row, problem)`` on which `losses` takes as many runs of each group."""
        if self.per_problem != "ranks":
            return np.zeros(values.shape[:2], bool)
        return _balanced(values)[1].reshape(values.shape[:2])

    def gains(self, values: Array, pairs: Pairs) -> Gains:
        """Find by how much a beats b on each problem."""
        if self.per_problem != "ranks":
            losses = self.losses(values).swapaxes(1, 2)
            gaps = differences(losses[:, pairs.b], losses[:, pairs.a], self.samples.epsilon)
            return Gains(*gaps, self.trimmed(values))
        runs = values.reshape(-1, *values.shape[2:])
        gains, n = _shortfall(runs, pairs.a, pairs.b)
        trimmed = np.zeros(len(runs), bool)
        # Pair by pair, so that no verdict depends on a third group.
        for pair in np.flatnonzero((n[:, pairs.a] != n[:, pairs.b]).any(axis=0)):
            both, cut = _balanced(values[:, :, [pairs.a[pair], pairs.b[pair]]])
            if cut.any():
                gains[cut, pair] = _shortfall(both[cut], 0, 1)[0]
                trimmed |= cut
        gains = self.sign * gains.reshape(*values.shape[:2], -1).swapaxes(1, 2)
        return Gains(gains, np.zeros_like(gains), trimmed.reshape(values.shape[:2]))

    def coverage(self, pairs: Pairs, gains: Gains, n: Array) -> Columns:
        """Return the variables that say which problems each pair had."""
        lacking = np.isnan(gains.value).astype(float)
        shared = (self.by_block(lacking, 2) < 1).sum(axis=2)
        return {
            "problems": (("a", "b"), pairs.square(shared, shared, n)),
            "left_out": (("a", "b", self.over), pairs.square(lacking, lacking) == 1),
            "trimmed": ((self.over,), gains.trimmed),
            "n": ((self.samples.group,), n),
        }

    def records(self) -> dict[str, Any]:
        """Return the records that say how problems entered."""
        records = {"over": self.over, "per_problem": self.per_problem}
        return records | (
            {} if self.blocks is None else {"block": xr.Variable(self.over, self.blocks)}
        )


def _shortfall(runs: Array, a: Array | int, b: Array | int) -> tuple[Array, Array]:
    """Return the chance that a run of a is the lower, less a half; and the groups' sizes."""
    placed = kernels.pairs.placements(runs)
    product = placed.n[:, a] * placed.n[:, b]
    return (product / 2 - placed.total[:, a, b]) / np.where(product > 0, product, np.nan), placed.n


def _balanced(values: Array) -> tuple[Array, Array]:
    """Where most of ``(row, problem, group, run)`` tie, cut each group to the size of the smallest.

    If nearly every run succeeds, a small group is the likeliest to have no failure, and would win
    on most problems by chance alone. Returns the runs with rows and problems as one axis, and
    which of those were cut.
    """
    runs = values.reshape(-1, *values.shape[2:])
    known = ~np.isnan(runs)
    if known.all():
        return runs, np.zeros(len(runs), bool)
    n = known.sum(axis=2)
    least, total = np.where(n > 0, n, runs.shape[2]).min(axis=1), n.sum(axis=1, dtype=float)
    cut = least < n.max(axis=1)
    if cut.any():
        ties, size = kernels.ranks.midranks(runs[cut])[1], total[cut]
        cut[cut] = (HEAVY_TIES * (size**3 - size) < ties) & (ties < size**3 - size)
    if not cut.any():
        return runs, cut
    runs = np.concatenate([_shuffled(row) for row in values])
    surplus = cut[:, None, None] & (np.arange(runs.shape[2]) >= least[:, None, None])
    return np.where(surplus, np.nan, runs), cut


def _shuffled(runs: Array) -> Array:
    """Put ``(problem, group, run)`` in a random order that owes nothing to the given one.

    Files often list runs best first. The seed comes from the ranks, since a fixed one would keep
    the same places in every study, and so favour the same groups. Missing runs go last.
    """
    ordered = np.sort(runs, axis=2)
    ordered = ordered[:, :, : (~np.isnan(ordered)).sum(axis=2).max()]
    ranks = np.nan_to_num(kernels.ranks.midranks(ordered)[0]).astype("<f8")
    keys = np.random.default_rng(zlib.crc32(ranks.tobytes())).random(ordered.shape)
    order = np.argsort(np.where(np.isnan(ordered), np.inf, keys), axis=2)
    shuffled = np.full(runs.shape, np.nan)
    shuffled[:, :, : order.shape[2]] = np.take_along_axis(ordered, order, axis=2)
    return shuffled


def complete_ranks(losses: Array) -> tuple[Array, Array, Array]:
    """Rank the groups on each problem that has them all; also return those, and the mean ranks."""
    complete: Array = np.asarray(~np.isnan(losses).any(axis=2))
    ranks = kernels.ranks.midranks(losses.reshape(-1, losses.shape[2]))[0].reshape(losses.shape)
    ranks[~complete] = 0
    count = complete.sum(axis=1, keepdims=True)
    mean_rank = ranks.sum(axis=1) / np.where(count > 0, count, np.nan)
    ranks[~complete] = np.nan
    return ranks, complete, mean_rank


def suite_of(
    log: Log,
    var: str | None,
    kind: Kind,
    over: str | None,
    per_problem: str | None,
    options: SampleOptions,
    published: Log | None = None,
    split: str | None = None,
) -> Suite:
    """Resolve the samples of a test over problems."""
    require_choice("per_problem", per_problem, (None, *get_args(PerProblem)))
    dataset = as_dataset(log)
    along = "problem" if over is None or labels_problems(dataset, over) else over
    if published is None:
        samples = resolve(dataset, var, kind, over=along, **options)
    else:
        require_choice("Beside published means, per_problem", per_problem, (None, "mean"))
        samples, per_problem = resolve_runs(dataset, var, kind, options, over=along), "mean"
        samples, known = with_published(
            samples, published, options.get("budget"), with_spread=False
        )
        samples = tied_within_rounding(samples, known)
    if samples.sizes[along] < 2:
        raise ValueError(
            f"{kind.name} needs more than one {along}. On a single one, use mannwhitney()."
        )
    blocks = None
    if along == "problem" and (joined := blocks_of(dataset, samples.labels(along), over)):
        unit, blocks = joined
        samples = samples.recording(unit=unit)
        if blocks.max() == 0:
            raise ValueError(
                f"All problems are one {unit}, and {kind.name} needs several. Use compare(), or "
                "pass "
                'over="problem" to count each as evidence of its own.'
            )
    if samples.values.shape[-1] == 1 or samples.n.max() == 1:
        per_problem = "ranks" if "constrained" in samples.records else "value"
    if per_problem in ("median", "mean"):
        require_ordered_centres(samples, per_problem)
    suite = Suite(samples, samples.require_sign(), per_problem or "ranks", blocks)
    suite = replace(suite, samples=split_by(samples, dataset, split))
    if per_problem is None and "single_values" in samples.records:
        _require_like_against_like(suite)
    return suite


def _require_like_against_like(suite: Suite) -> None:
    """Refuse a lead over or under single values that would fall if they were means of runs.

    Most runs of a skewed sample beat their own mean.
    """
    samples = suite.samples
    values, pairs = (
        samples.values.reshape(-1, *samples.values.shape[-3:]),
        pairs_of(samples, "none"),
    )
    sizes = {dim: samples.sizes[dim] for dim in (*samples.slices[:-1], samples.group)}
    single = spanning(samples.records["single_values"], sizes).transpose(*sizes).values
    single = single.reshape(len(values), -1)
    leads = []
    for reading in (suite, replace(suite, per_problem="mean")):
        gains, error = reading.block_gains(reading.gains(values, pairs))
        tested = signed_rank_test(gains.reshape(-1, suite.size), error.reshape(-1, suite.size))
        leads.append(np.sign(tested.plus - tested.minus) * (tested.pvalue <= samples.alpha))
    mixed = (single[:, pairs.a] != single[:, pairs.b]).ravel()
    if (mixed & (leads[0] != 0) & (leads[0] != leads[1])).any():
        names = listing(samples.labels(samples.group)[single.any(axis=0)])
        raise UnsafeVerdictError(
            f"{names} has one value per {suite.over} beside groups of runs, and the verdict "
            "depends on what that value is.",
            'Pass per_problem="mean" if it is a mean of runs, "median" if it is their median, or '
            '"ranks" if it is a single run.',
        )
