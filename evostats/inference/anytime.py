"""Where along the run two groups differ, by Westfall and Young's max-T permutation test."""

import functools
import itertools
import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import adjustment
from evostats.inference.arithmetic import nan_where
from evostats.inference.max_t import Permutations
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns
from evostats.inference.superiority import overlap_of, root_of_c_squared
from evostats.inference.two_groups import noting_few_runs, noting_unused_strata
from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.names import Log, as_dataset, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.curves import Curves, curves_of
from evostats.samples.doubts import overturned
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

ANYTIME = built_in(
    Kind(
        "anytime",
        "Max-T permutation test",
        "curve",
        symbol="z",
        citation="Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. "
        "Wiley.",
    )
)

# Under unequal spread, a curve of random walks errs as often as so many separate tests.
_TESTS_IN_A_CURVE = 12


@takes_sample_options
def anytime(
    log: Log,
    var: str | None = None,
    *,
    control: Any = None,
    adjust: Literal["bonferroni", "none"] | None = "bonferroni",
    permutations: int = 9999,
    seed: int = 0,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find where along the run two groups differ, with the error rate held over the whole curve.

    At each generation the statistic is the standardized rank sum. Whole runs are permuted, and
    each statistic is judged against the largest that a permutation gives anywhere. A lead also
    needs the root of C² to pass that bound, as in :func:`mannwhitney`. Where runs differ in the
    cost of their generations, the curves are read at up to 200 budgets instead, or at those passed
    as `budget`. There a lead must also hold against the next record of the group whose last one is
    the older, so that logging more often gains nothing. A pair is compared only as far as both
    groups ran, unless the one that stopped had ended by itself; and no further than
    ``max_evaluations``, if runs went over 10% past that. Where a lead could rest on runs that were
    cut short, or that have no value any more, that moment is left untested.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    control : label, optional
        Compare each group with this one only.
    adjust : {"bonferroni", "none"}, default "bonferroni"
        The adjustment for several pairs. Stepwise ones do not hold the error rate here, since a
        pair that differs somewhere may still be equal elsewhere.
    permutations : int, default 9999
        Random permutations. Where there are no more than that, all are used and p is exact. From
        1,000 runs in each group, they are drawn from their normal limit.
    seed : int, default 0
        Seeds the permutations.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a``, ``b`` and ``generation`` or ``budget``: ``statistic`` (z, positive where a has
        the larger values), ``a12``, ``pvalue_adjusted`` and ``significant``. Per pair,
        ``lead_from``, where a is first significantly better than b (infinity for never), and
        ``lasts_from``, from where it stays so to the end. Per group, ``n``.

    References
    ----------
    Westfall and Young (1993), Resampling-Based Multiple Testing.

    Examples
    --------
    >>> import evostats, numpy as np
    >>> slow = np.arange(8)[:, None] + [[30, 29, 28]]
    >>> logs = {"fast": slow - [0, 10, 20], "slow": slow}
    >>> log = evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in logs.items()})
    >>> float(log.evo.anytime().lead_from.sel(a="fast", b="slow"))
    1.0
    """
    require_choice("For anytime, adjust", adjustment(adjust), ("bonferroni", "none"))
    require_choice("For anytime, unit", options.pop("unit", None) or "run", ["run"])
    require_choice("For anytime, generation", options.get("generation"), (None, "each"))
    if permutations < 1:
        raise ValueError(f"permutations must be 1 or more, got {permutations!r}.")
    curves = curves_of(as_dataset(log), var, ANYTIME, options)
    samples = curves.samples
    pairs = pairs_of(samples, adjust, control)
    records = {"permutations": permutations, "seed": str(seed), "along": samples.slices[-1]}
    samples = samples.recording(moments=samples.values.shape[-3], **records, **pairs.records())
    samples = noting_few_runs(
        noting_unused_strata(samples), pairs, _TESTS_IN_A_CURVE * pairs.family_size
    )
    test = functools.partial(_anytime, pairs, Permutations(permutations, seed))
    while True:  # with fewer moments the bound falls, and further leads may be in doubt
        result, sure = test(curves, samples), curves.within.copy()
        for doubt, group, moments in overturned(samples, functools.partial(test, curves), result):
            # At other moments the doubtful runs move only the bound, which holds as it is.
            in_doubt = moments.transpose(*samples.slices).values & doubt.runs[..., group, :].any(-1)
            if doubt.cause == "cheaper" and in_doubt.any():
                raise doubt.refusal(group)
            sure[..., group] &= ~in_doubt
        if (sure == curves.within).all():
            return result
        curves = curves._replace(within=sure)


def _anytime(
    pairs: Pairs, permutations: Permutations, curves: Curves, samples: Samples
) -> xr.Dataset:
    values, following = _ranked(samples, curves.following)
    shape = values.shape[:3]
    within = curves.within.reshape(shape)
    lag = np.zeros(shape) if curves.lag is None else curves.lag.reshape(shape)
    copies = np.zeros(shape, bool) if samples.copies is None else samples.copies.reshape(shape)

    def test(job: tuple[int, int]) -> Array:
        row, both = job[0], [pairs.a[job[1]], pairs.b[job[1]]]
        tested = within[row][:, both].all(axis=1) & ~copies[row][:, both].all(axis=1)
        runs, behind = values[row][:, both][tested], lag[row][:, both][tested]
        older = (behind > behind[:, ::-1])[:, :, None]
        caught_up = np.where(older, following[row][:, both][tested], runs) if older.any() else None
        result = np.full((4, len(tested)), np.nan)
        result[:, tested] = _pair(runs, caught_up, permutations)
        return result

    jobs = list(itertools.product(range(len(values)), range(len(pairs.a))))
    tested = np.reshape(thread_map(test, jobs), (len(values), len(pairs.a), 4, -1))
    columns = _verdicts(samples, pairs, *np.moveaxis(tested, 2, 0))
    columns["n"] = ((samples.group,), (~np.isnan(values)).any(axis=1).sum(axis=2))
    lead = samples.values.shape[:-3]
    columns = {name: (dims, x.reshape(lead + x.shape[1:])) for name, (dims, x) in columns.items()}
    return samples.result(columns, consumed=1)


def _ranked(samples: Samples, following: Samples | None) -> tuple[Array, Array]:
    """Return both readings as ``(row, time, group, run)``, on one scale."""
    shape = (-1, *samples.values.shape[-3:])
    if following is None:
        values = samples.ranked().reshape(shape)
        return values, values
    lacking = np.isnan(following.values) | np.isnan(samples.values)

    def joined(own: Any, later: Any) -> Any:
        return None if own is None else np.concatenate([own, np.where(lacking, own, later)], -1)

    both = replace(
        samples,
        values=joined(samples.values, following.values),
        violations=joined(samples.violations, following.violations),
    )
    own, later = np.split(both.ranked(), 2, axis=-1)
    return own.reshape(shape), later.reshape(shape)


class _RankSums(NamedTuple):
    """Two groups over time. ``evidence`` is the smaller of ``|z|`` and the root of C²."""

    scores: Array
    scale: Array
    z: Array
    larger: Array
    evidence: Array


def _rank_sums(values: Array, ran: Array) -> _RankSums:
    first, total = int(ran[0].sum()), int(ran.sum())
    ranks = kernels.ranks.midranks(values[:, ran])[0]
    # Doubled and centred, ranks are whole numbers.
    scores = np.nan_to_num(2 * ranks - ((ranks > 0).sum(axis=1, keepdims=True) + 1))
    variance = first * (total - first) / (total * (total - 1)) * (scores**2).sum(axis=1)
    scale = 1 / np.sqrt(np.where(variance > 0, variance, np.inf))
    z, overlap = scores[:, :first].sum(axis=1) * scale, overlap_of(values, 0, 1)
    evidence = np.minimum(np.abs(z), root_of_c_squared(overlap.larger, overlap.variance))
    return _RankSums(scores, scale, z, overlap.larger, evidence)


def _pair(values: Array, caught_up: Array | None, permutations: Permutations) -> Array:
    """Return z, the chance that a's value is larger, p and the smallest possible p, over time."""
    ran: Array = np.asarray(~np.isnan(values).all(axis=0))
    first, total = int(ran[0].sum()), int(ran.sum())
    if not 0 < first < total:
        return np.full((4, len(values)), np.nan)
    sums = _rank_sums(values, ran)
    evidence = sums.evidence
    if caught_up is not None:
        other = _rank_sums(caught_up, ran)
        evidence = np.where(other.z * sums.z > 0, np.minimum(evidence, other.evidence), 0)
    largest = permutations.largest(sums.scores, sums.scale, first)
    pvalue = 1 - np.searchsorted(largest, evidence * (1 - 1e-12)) / len(largest)
    mirrored = 2 * first == total and len(largest) == math.comb(total, first)
    smallest = np.full(len(values), (2 if mirrored else 1) / len(largest))
    return nan_where(np.array([sums.z, sums.larger, pvalue, smallest]), sums.larger)


def _verdicts(
    samples: Samples, pairs: Pairs, z: Array, larger: Array, pvalue: Array, smallest: Array
) -> Columns:
    time = samples.slices[-1]
    if pairs.adjust == "bonferroni":
        tested = (~np.isnan(pvalue)).any(axis=2).sum(axis=1)
        pvalue = np.minimum(pvalue * tested[:, None, None], 1)
    a12 = 1 - larger if samples.sign == 1 else larger
    a12, pvalue = pairs.square(a12, 1 - a12), pairs.square(pvalue, pvalue)
    significant, known = pvalue <= samples.alpha, ~np.isnan(pvalue)
    leads, moments = significant & (a12 > 0.5), samples.labels(time).astype(float)
    lapses_later = np.logical_or.accumulate((known & ~leads)[..., ::-1], axis=3)[..., ::-1]

    def first(marks: Array) -> Array:
        when = np.where(marks.any(axis=3), moments[marks.argmax(axis=3)], np.inf)
        return np.where(known.any(axis=3), when, np.nan)

    return {
        "statistic": (("a", "b", time), pairs.square(z, -z)),
        "a12": (("a", "b", time), a12),
        "pvalue_adjusted": (("a", "b", time), pvalue),
        "significant": (("a", "b", time), significant),
        "lead_from": (("a", "b"), first(leads)),
        "lasts_from": (("a", "b"), first(leads & ~lapses_later)),
        "too_small": ((), pairs.too_small(np.fmin.reduce(smallest, axis=2))),
    }
