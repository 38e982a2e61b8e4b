"""Where two groups attain goals with different frequency, tested by permuting whole runs."""

import functools
import itertools
import math
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.attainment import corners_by_count
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.names import Log, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.doubts import judged
from evostats.samples.fronts import FrontSamples, front_samples
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

ATTAINMENT_DIFFERENCE = built_in(
    Kind(
        "attainment_difference",
        "Permutation test of the largest difference in attainment",
        "regions",
        symbol="D",
        citation="Fonseca, C. M., Grunert da Fonseca, V. and Paquete, L. (2005). Exploring the "
        "performance of stochastic multiobjective optimisers with the second-order attainment "
        "function. EMO 2005, 250-264.",
        dims=("member", "point", "objective"),
    )
)
_RAYS, _MOST_PERMUTATIONS = 1000, 10**6


@takes_sample_options
def attainment_difference(
    log: Log,
    *,
    archive: bool | None = None,
    adjust: Literal["bonferroni", "none"] = "bonferroni",
    control: Any = None,
    permutations: int = 1999,
    seed: int = 0,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test where in objective space the runs of one group attain goals more often than another's.

    The statistic is the largest difference between the shares of runs that attain any one goal.
    In two objectives that is exact. Beyond, the goals lie on 1,000 rays through the runs' points.
    Each of two groups can be ahead somewhere, so a finding is no "better". Each problem is tested
    alone.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses. A run without a feasible point counts, and
        attains nothing.
    archive : bool, optional
        As for :func:`hypervolume`.
    adjust : {"bonferroni", "none"}, default "bonferroni"
        By default the findings of all pairs hold together.
    control : label, optional
        Compare each group with this one only.
    permutations : int, default 1999
        How many splits of the runs are drawn, up to a million. Where there are no more, all count.
    seed : int, default 0
        Seeds those draws.
    **options
        `by`, `generation`, `budget`, `clock` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``difference``, the most by which a's share exceeds b's, at the
        ``goal``; ``deficit`` and ``deficit_goal``, the same for b; ``statistic``, the larger of the
        two, with ``pvalue``, ``pvalue_adjusted`` and ``significant``; ``critical``, above which a
        difference is significant wherever it lies; and whether a is ``ahead`` and ``behind``
        anywhere. Per group, ``n`` and the runs' ``fronts``.

    Examples
    --------
    >>> import evostats, numpy as np
    >>> points = np.random.default_rng(0).random((6, 1, 5, 2))
    >>> a, b = (evostats.from_arrays(x, sense=["min", "min"]) for x in (points, points + 1))
    >>> log = evostats.combine({"A": a, "B": b})
    >>> result = log.evo.attainment_difference().sel(a="A", b="B")
    >>> result.difference.item(), round(result.pvalue.item(), 4)
    (1.0, 0.0022)
    """
    require_choice("adjust", adjust, ("bonferroni", "none"))
    if permutations not in range(1, _MOST_PERMUTATIONS + 1):
        raise ValueError(
            f"permutations must be a whole number from 1 to 1e6, got {permutations!r}."
        )
    found = front_samples(log, ATTAINMENT_DIFFERENCE, archive, "verdict", **options)
    pairs = pairs_of(found.samples, adjust, control)
    test = functools.partial(_result, found, pairs, int(permutations), seed)
    return judged(found.samples, test, _claims)


def _claims(result: xr.Dataset) -> xr.Variable:
    """Count a group as behind if it is so anywhere, and as ahead only if it is behind nowhere."""
    claims: xr.Variable = result["ahead"].astype(int).where(~result["behind"], -1).variable
    return claims


class _Outcome(NamedTuple):
    """The test of one pair. ``differences`` and ``goals`` have a's lead, and then b's."""

    differences: Array
    goals: Array
    pvalue: float
    smallest: float
    critical: float


def _result(
    found: FrontSamples, pairs: Pairs, permutations: int, seed: int, samples: Samples
) -> xr.Dataset:
    shape, count = samples.values.shape[:-2], len(found.points.signs)
    fronts = _as_supposed(found, samples)
    copies = np.zeros(samples.n.shape, bool) if samples.copies is None else samples.copies
    cases = [
        (index, pair, a, b)
        for index in found.slices()
        for pair, (a, b) in enumerate(zip(pairs.a, pairs.b, strict=True))
        if samples.n[index][[a, b]].all() and not copies[index][[a, b]].all()
    ]

    def test(case: tuple[Any, ...]) -> _Outcome:
        index, _, *groups = case
        first, second = ([x for x in fronts[index][g] if x is not None] for g in groups)
        return _tested(first, second, pairs.alpha / pairs.family_size, permutations, seed)

    size = (*shape, len(pairs.a))
    differences, goals = np.full((2, *size), np.nan), np.full((2, *size, count), np.nan)
    pvalues, smallest, critical = np.full((3, *size), np.nan)
    for (index, pair, _, _), outcome in zip(cases, thread_map(test, cases), strict=True):
        at: Any = (*index, pair)
        both = (slice(None), *at)
        differences[both] = outcome.differences
        goals[both] = found.points.in_own_units(outcome.goals, found.had[index])
        pvalues[at], smallest[at], critical[at] = outcome[2:]

    def rows(array: Array) -> Array:
        return array.reshape(-1, *array.shape[len(shape) :])

    def square(forward: Array, backward: Array) -> Array:
        return pairs.square(rows(forward), rows(backward))

    largest = differences.max(axis=0)
    columns = {
        "difference": (("a", "b"), square(*differences)),
        "goal": (("a", "b", "objective"), square(*goals)),
        "deficit": (("a", "b"), square(*differences[::-1])),
        "deficit_goal": (("a", "b", "objective"), square(*goals[::-1])),
        "statistic": (("a", "b"), square(largest, largest)),
        **pairs.verdicts(rows(pvalues), rows(smallest), rows(samples.n)),
        "critical": (("a", "b"), square(critical, critical)),
        "ahead": (("a", "b"), square(*differences) > square(critical, critical)),
        "behind": (("a", "b"), square(*differences[::-1]) > square(critical, critical)),
    }
    variables = {
        name: (dims, x.reshape(shape + x.shape[1:])) for name, (dims, x) in columns.items()
    }
    variables["n"] = ((samples.group,), samples.n)
    variables["fronts"] = ((samples.group, *ATTAINMENT_DIFFERENCE.dims), found.laid_out())
    definition = f"up to {permutations:,} permutations of whole runs"
    if (found.had.sum(axis=-1) > 2).any():
        definition += f", beyond two objectives for goals on {_RAYS:,} rays"
    return found.result(variables, definition=definition, **pairs.records())


def _as_supposed(found: FrontSamples, samples: Samples) -> Array:
    """Let runs that a doubt supposes best attain all that any does, and the worst nothing."""
    fronts, supposed = found.fronts.copy(), found.supposed(samples)
    for index in map(tuple, np.argwhere(supposed)):
        others = np.concatenate([x for x in found.fronts[index[:-2]].flat if x is not None])
        ideal = others.min(axis=0, keepdims=True, initial=np.finfo(float).max)
        fronts[index] = np.nextafter(ideal, -np.inf) if supposed[index] > 0 else others[:0]
    return fronts


def _tested(
    first: list[Array], second: list[Array], alpha: float, permutations: int, seed: int
) -> _Outcome:
    """Test two lists of fronts. Neither their order nor that of the runs has any effect."""
    fronts = [front[np.lexsort(front.T)] for front in (*first, *second)]
    order = sorted(range(len(fronts)), key=lambda run: fronts[run].tolist())
    in_first, runs = np.array(order) < len(first), len(fronts)
    goals, attained = _goals([fronts[run] for run in order])
    words = _as_words(attained)
    distinct = np.lexsort(words.T)
    distinct = distinct[np.append(True, np.diff(words[distinct], axis=0).any(axis=1))]
    goals, attained, words = goals[distinct], attained[distinct], words[distinct]

    # Counted in steps of 1 / (n m), so that ties are exact.
    steps, attaining = len(first) * len(second), attained.sum(axis=1)
    leads = runs * attained[:, in_first].sum(axis=1) - len(first) * attaining
    size = min(len(first), len(second))
    splits, is_whole = _splits(runs, size, permutations, seed)
    columns, expected = np.ascontiguousarray(words.T), (size * attaining).astype(np.int32)
    gaps = np.sort(kernels.attainment.largest_gaps(splits, columns, expected, runs))

    def pvalue(gap: Any) -> Any:
        return (len(gaps) - np.searchsorted(gaps, gap) + (not is_whole)) / (
            len(gaps) + (not is_whole)
        )

    places = [leads.argmax(), leads.argmin()]
    differences = np.maximum(leads[places] * [1, -1], 0)
    # The largest gap that is not significant.
    critical = gaps[pvalue(gaps) > alpha].max(initial=0) if pvalue(steps + 1) <= alpha else steps
    located = np.where(differences[:, None] > 0, goals[places], np.nan)
    smallest = max(pvalue(steps + 1), (1 + (len(first) == len(second))) / math.comb(runs, size))
    return _Outcome(
        differences / steps, located, pvalue(differences.max()), smallest, critical / steps
    )


def _goals(fronts: list[Array]) -> tuple[Array, Array]:
    """Return the goals at which a difference can be largest, and which runs attain each."""
    pooled = np.concatenate(fronts)
    if not len(pooled):
        return np.full((1, pooled.shape[1]), np.nan), np.zeros((1, len(fronts)), bool)
    if not np.isfinite(pooled).all():
        raise ValueError("attainment_difference got a point that is infinitely good.")
    if pooled.shape[1] != 2:
        return _goals_on_rays(fronts, pooled)
    known = [front for front in fronts if len(front)]
    goals = np.concatenate([*corners_by_count(known, np.arange(1, len(known) + 1)).values()])
    attained = np.empty((len(fronts), len(goals)), bool)
    for marks, front in zip(attained, fronts, strict=True):
        xs, ys = front[np.argsort(front[:, 0])].T
        marks[:] = np.append(np.inf, ys)[np.searchsorted(xs, goals[:, 0], "right")] <= goals[:, 1]
    return goals, attained.T


def _goals_on_rays(fronts: list[Array], pooled: Array) -> tuple[Array, Array]:
    """Take the places where rays cross the runs' surfaces. No ray depends on the groups."""
    low, extent = pooled.min(axis=0), np.ptp(pooled, axis=0)
    origin = low - np.where(extent > 0, extent, np.maximum(abs(low), 1)) / 10
    through = np.unique(pooled, axis=0)
    directions = through[np.unique(np.linspace(0, len(through) - 1, _RAYS).astype(int))] - origin
    crossings = np.stack(
        [kernels.attainment.crossings(np.ascontiguousarray(x), origin, directions) for x in fronts],
        1,
    )
    rays, runs = np.nonzero(crossings < np.inf)
    places = crossings[rays, runs, None]
    beyond = places * (1 + 1e-12)  # so that rounding leaves no goal just short of its surface
    return origin + beyond * directions[rays], crossings[rays] <= places


def _as_words(marks: Array) -> Array:
    """Pack each row of marks into 64-bit words."""
    padded = np.zeros((len(marks), -(-marks.shape[1] // 64) * 64), bool)
    padded[:, : marks.shape[1]] = marks
    return np.packbits(padded, axis=1).view(np.uint64)


@functools.lru_cache(8)
def _splits(runs: int, size: int, permutations: int, seed: int) -> tuple[Array, bool]:
    """Return choices of so many runs as words, and whether they are all that there are."""
    is_whole = math.comb(runs, size) <= permutations
    if is_whole:
        chosen = np.array(list(itertools.combinations(range(runs), size)))
        marks = np.zeros((len(chosen), runs), bool)
        np.put_along_axis(marks, chosen, True, axis=1)
    else:
        marks = np.tile(np.arange(runs) < size, (permutations, 1))
        marks = np.random.default_rng(seed).permuted(marks, axis=1)
    return _as_words(marks), is_whole
