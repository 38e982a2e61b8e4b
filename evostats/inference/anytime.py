"""Where along the run two groups differ, by Westfall and Young's max-T permutation test."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import adjustment
from evostats.inference.arithmetic import nan_where, ratio
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns
from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.names import Log, as_dataset, counts_records, require_choice, require_generations
from evostats.results.kinds import Kind, built_in
from evostats.samples.doubts import overturned
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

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

_BUDGETS = 200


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
    each statistic is judged against the largest that a permutation gives anywhere. Where runs
    differ in the cost of their generations, the curves are read at up to 200 budgets instead, or
    at those passed as `budget`. A pair is compared only as far as both groups ran, unless the one
    that stopped had ended by itself. Where a lead could rest on runs that were cut short, or that
    have no value any more, that moment is left untested.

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
        Random permutations. Where there are no more than that, all are used and p is exact.
    seed : int, default 0
        Seeds the permutations.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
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
    samples, within = _curves(as_dataset(log), var, options)
    pairs = pairs_of(samples, adjust, control)
    splits = functools.cache(functools.partial(_splits, permutations, seed))
    records = {"permutations": permutations, "seed": str(seed), "along": samples.slices[-1]}
    samples = samples.recording(**records, **pairs.records())
    test = functools.partial(_anytime, pairs, splits, within)
    result, sure = test(samples), within.copy()
    for doubt, group, moments in overturned(samples, test, result):
        if doubt.cause == "cheaper":
            raise doubt.refusal(group)
        sure[..., group] &= ~moments.transpose(*samples.slices).values
    return result if (sure == within).all() else _anytime(pairs, splits, sure, samples)


def _anytime(
    pairs: Pairs, splits: Callable[[int, int], Array], within: Array, samples: Samples
) -> xr.Dataset:
    values = samples.ranked().reshape(-1, *samples.values.shape[-3:])
    within = within.reshape(values.shape[:3])

    def test(job: tuple[int, int]) -> Array:
        row, both = job[0], [pairs.a[job[1]], pairs.b[job[1]]]
        return _pair(values[row][:, both], within[row][:, both].all(axis=1), splits)

    jobs = list(itertools.product(range(len(values)), range(len(pairs.a))))
    tested = np.reshape(thread_map(test, jobs), (len(values), len(pairs.a), 4, -1))
    columns = _verdicts(samples, pairs, *np.moveaxis(tested, 2, 0))
    columns["n"] = ((samples.group,), (~np.isnan(values)).any(axis=1).sum(axis=2))
    lead = samples.values.shape[:-3]
    columns = {name: (dims, x.reshape(lead + x.shape[1:])) for name, (dims, x) in columns.items()}
    return samples.result(columns, consumed=1)


def _curves(log: xr.Dataset, var: str | None, options: SampleOptions) -> tuple[Samples, Array]:
    """Resolve the samples with time as their last slice, and mark how far each group counts."""
    if "generation" not in log.dims:
        require_generations(log, "anytime")
    shared: Any = {**options, "unit": "run", "generation": None}
    ends = resolve(log, var, ANYTIME, **shared | {"budget": math.inf})
    clock = log.variables["evaluations"].compute() if "evaluations" in log.variables else None
    when: dict[str, Any] = {"generation": "each"}
    if options.get("budget") is not None and not waives_costs(options["budget"]):
        when = {"budget": np.atleast_1d(options["budget"])}
    elif options.get("generation") is None and clock is not None and not in_step(log, clock, ends):
        when = {"budget": budget_grid(clock)}
    time = next(iter(when))
    samples = resolve(log, var, ANYTIME, **shared | when).with_last_slice(time)
    # The comparison ends where a group stopped, so no group falls short of a budget.
    unsaid = ("cost", "common_budget") if options.get("generation") is None else ()
    samples = replace(
        samples, records={k: v for k, v in samples.records.items() if k not in unsaid}
    )
    if ends.reach is None:
        return samples, np.ones(samples.values.shape[:-1], bool)
    reach = ends.reach[..., None, :]
    if time == "budget":
        reached = samples.like_values(xr.Variable(time, samples.labels(time)))
    elif clock is not None:  # a generation counts once any of a group's runs has got there
        reached = samples.like_values(clock)
    else:  # what a group has spent stops growing at its end
        assert samples.spent is not None
        growing = np.diff(samples.spent, axis=-2, prepend=0) > 0
        return samples, growing | np.isinf(reach)
    return samples, (np.fmin.reduce(reached, axis=-1) <= reach) | np.isinf(reach)


def in_step(log: xr.Dataset, clock: xr.Variable, ends: Samples) -> bool:
    """Tell whether a generation has cost the same in all runs that are compared."""
    compared = [dim for dim in clock.dims if dim not in ("generation", *ends.slices)]
    axes = tuple(clock.get_axis_num(dim) for dim in compared)
    differs = np.fmin.reduce(clock.values, axes) < np.fmax.reduce(clock.values, axes)
    return not (counts_records(log) or differs.any())


def budget_grid(clock: xr.Variable) -> Array:
    """Choose up to 200 budgets at which to read runs."""
    spent = np.unique(clock.values[clock.values > 0])
    if len(spent) <= _BUDGETS:
        return spent
    # Half on a log scale, where early leads show, and half evenly.
    spacings = [space(spent[0], spent[-1], _BUDGETS // 2) for space in (np.geomspace, np.linspace)]
    return np.unique(np.round(spacings))


def _splits(permutations: int, seed: int, first: int, total: int) -> Array:
    """Mark ``(run, permutation)`` the runs that go to the first group; the observed split leads."""
    if math.comb(total, first) <= permutations + 1:
        chosen = np.array(list(itertools.combinations(range(total), first)))
    else:
        keys = np.random.default_rng(seed).random((permutations + 1, total))
        keys[0] = np.arange(total)
        chosen = np.argpartition(keys, first - 1, axis=1)[:, :first]
    splits = np.zeros((total, len(chosen)), np.float32)
    splits[chosen, np.arange(len(chosen))[:, None]] = 1
    return splits


def _pair(values: Array, within: Array, splits: Callable[[int, int], Array]) -> Array:
    """Return z, the chance that a's value is larger, p and the smallest possible p, over time."""
    result = np.full((4, len(values)), np.nan)
    values = values[within]
    ran: Array = np.asarray(~np.isnan(values).all(axis=0))
    first, total = int(ran[0].sum()), int(ran.sum())
    if not 0 < first < total:
        return result
    ranks = kernels.ranks.midranks(values[:, ran])[0]
    n_a, n = (ranks[:, :first] > 0).sum(axis=1), (ranks > 0).sum(axis=1)
    # Doubled and centred, ranks are whole numbers, which float32 adds without error.
    scores = np.nan_to_num(2 * ranks - (n[:, None] + 1))
    variance = first * (total - first) / (total * (total - 1)) * (scores**2).sum(axis=1)
    scale = 1 / np.sqrt(np.where(variance > 0, variance, np.inf))
    observed = scores[:, :first].sum(axis=1)
    # A generation in which no rank changed adds nothing to any maximum.
    fresh = np.append(True, (scores[1:] != scores[:-1]).any(axis=1))
    weights, factors = scores[fresh].astype(np.float32 if total < 4000 else float), scale[fresh]
    marks = splits(first, total)
    largest = np.zeros(marks.shape[1])
    for start in range(0, len(weights), 64):
        part = slice(start, start + 64)
        np.maximum(
            largest, kernels.exact.largest_scaled(weights[part] @ marks, factors[part]), out=largest
        )
    largest.sort()
    below = np.searchsorted(largest, np.abs(observed) * scale * (1 - 1e-12))
    pairs = np.where(n_a * (n - n_a) > 0, n_a * (n - n_a), np.nan)
    exact = len(largest) == math.comb(total, first)
    smallest = np.full(len(n), (2 if exact and 2 * first == total else 1) / len(largest))
    rows = [observed * scale, 0.5 + ratio(observed, 2 * pairs), 1 - below / len(largest), smallest]
    result[:, within] = nan_where(np.array(rows), pairs)
    return result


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
