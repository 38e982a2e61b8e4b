"""One number per group for a whole suite, with an interval from the runs within each problem."""

import functools
from collections.abc import Callable
from statistics import NormalDist
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.superiority import overlap_of
from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.names import Log, as_dataset, require_choice
from evostats.measures.aocc import ERROR_BOUNDS, checked_bounds
from evostats.results.kinds import Kind, built_in
from evostats.results.records import without_records
from evostats.samples.doubts import judged
from evostats.samples.errors import origin_of
from evostats.samples.estimates import orders, require_runs, resolve_runs, shared_problems
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.splitting import split_by

AGGREGATE = built_in(
    Kind(
        "aggregate",
        "Aggregate over problems",
        "estimates",
        procedures={
            "iqm": ("Interquartile mean", "IQM"),
            "median": ("Median of the problems' means", "median"),
            "mean": ("Mean of the problems' means", "mean"),
            "improvement": ("Probability of improvement", "mean A12"),
        },
        over_problems=True,
    )
)

# From so many runs on each of so many problems, an interval covers; see docs/calibration.md.
_ENOUGH = {
    "iqm": [(3, 3), (20, 1)],
    "median": [(20, 1)],
    "mean": [(5, 5), (10, 3), (20, 1)],
    "improvement": [(3, 5), (5, 3), (20, 1)],
}
# On fewer, a quartile can lie between two problems, where resampling does not see it move. The
# interquartile mean's interval is then at least as wide as the mean's. On very few it is up to
# twice that, since a problem's tail may lie in the middle half, where a run weighs double.
_FEW_PROBLEMS, _VERY_FEW_PROBLEMS = 12, 5


@takes_sample_options
def aggregate(
    log: Log,
    var: str | None = None,
    *,
    statistic: Literal["iqm", "median", "mean", "improvement"] = "iqm",
    scale: Literal["log", "raw"] = "log",
    bounds: tuple[float, float] = ERROR_BOUNDS,
    control: Any = None,
    resamples: int = 10_000,
    seed: int = 0,
    split: str | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Sum up each group's runs on all problems in one number, with an interval.

    Every problem weighs the same, and one that lacks a group is left out. The interval says what
    further runs on these problems would give; for a claim beyond them, use :func:`friedman`.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it, with a sense and a dimension ``problem``.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    statistic : {"iqm", "median", "mean", "improvement"}, default "iqm"
        The mean of the middle half of all runs' scores; the median or the mean of the problems'
        mean scores; or the mean A12 against `control`, which needs no scale.
    scale : {"log", "raw"}, default "log"
        ``"log"`` scores each run's error from 1 at the lower of `bounds` to 0 at the upper, and
        needs the ``optimum``. ``"raw"`` takes the values as they are, such as those of `aocc`.
    bounds : (float, float), default (1e-8, 1e2)
        They never come from the data, so no rival moves a group's score.
    control : label, optional
        For ``"improvement"``; by default the first group.
    resamples : int, default 10000
        The size of the bootstrap, which draws n - 1 of each problem's n runs.
    seed : int, default 0
        The seed of the bootstrap.
    split : str, optional
        A label of the problems, such as ``"dimension"``. Each of its levels gets its own result.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per group: ``estimate``, ``low`` and ``high`` (with confidence 1 - `alpha`, and NaN with too
        few runs), and ``n``, its runs in all. On the log scale also ``beyond_bounds``, the share of
        its runs above the upper bound. Per problem, ``left_out``.

    References
    ----------
    Agarwal, Schwarzer, Castro, Courville and Bellemare (2021), NeurIPS 34.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("metaphors").evo.aggregate()
    >>> bool((result.low < result.estimate).all())
    True
    """
    require_choice("statistic", statistic, _ENOUGH)
    if not isinstance(resamples, int | np.integer) or not 100 <= resamples <= 10**6:
        raise ValueError(f"resamples must be a whole number from 100 to 10**6, got {resamples!r}.")
    if control is not None and statistic != "improvement":
        raise ValueError('control= is for statistic="improvement".')
    dataset = as_dataset(log)
    samples = resolve_runs(dataset, var, AGGREGATE, options, over="problem")
    require_runs(samples)
    samples = split_by(samples, dataset, split)
    sign, shared = samples.require_sign(), shared_problems(samples)
    confidence = f"{100 * (1 - samples.alpha):g}% intervals"
    records: dict[str, Any] = {"procedure": statistic, "over": "problem", "unit": "run"}
    if statistic == "improvement":
        if samples.values.shape[-2] < 2:
            raise ValueError('statistic="improvement" needs a second group.')
        rival = 0 if control is None else samples.position(control)
        estimate = functools.partial(_improvement, sign, rival, samples.alpha)
        scores_of: Callable[[Samples], Array] = Samples.ranked
        records |= {"control": samples.labels(samples.group).tolist()[rival], "best_end": "max"}
        records["definition"] = f"the mean A12 over the problems, with {confidence}"
    else:
        state = np.random.default_rng(seed).integers(2**63, dtype=np.uint64)
        estimate = functools.partial(_locations, statistic, samples.alpha, resamples, state)
        scores_of, words = scoring(samples, dataset, scale, bounds)
        records["best_end"] = "max" if scale == "log" else samples.records["sense"]
        records["definition"] = f"{words}; {confidence} by resampling the runs of each problem"

    def result_of(samples: Samples) -> xr.Dataset:
        scores = np.where(shared[..., None, None], scores_of(samples), np.nan)
        found = np.full((3, *shared.shape[:-1], scores.shape[-2]), np.nan)
        for at in np.ndindex(shared.shape[:-1]):
            if shared[at].any():
                found[:, *at] = estimate(scores[at][shared[at]])
        if samples.copies is not None:  # where one seed served all runs, they show no spread
            found[1:, samples.copies.any(axis=-2)] = np.nan
        n = (~np.isnan(scores)).sum(axis=(-3, -1))
        columns = {"estimate": found[0], "low": found[1], "high": found[2], "n": n}
        if statistic != "improvement" and scale == "log":
            columns["low"], columns["high"] = found[1:].clip(0, 1)
            columns["beyond_bounds"] = (scores == 0).sum(axis=(-3, -1)) / np.maximum(n, 1)
        variables = {name: ((samples.group,), array) for name, array in columns.items()}
        return samples.result(
            variables | {"left_out": (("problem",), ~shared)}, consumed=1, **records
        )

    return without_records(judged(samples, result_of, orders), "significance_level")


def scoring(
    samples: Samples, log: xr.Dataset, scale: str, bounds: tuple[float, float]
) -> tuple[Callable[[Samples], Array], str]:
    """Return what turns samples into scores that can be pooled over problems, and its words."""
    require_choice("scale", scale, ("log", "raw"))
    if scale == "raw":
        if np.isinf(samples.values).any():
            raise ValueError(
                'scale="raw" needs finite values, and some runs failed or are infeasible. '
                'Use scale="log", or aggregate(statistic="improvement").'
            )
        return lambda each: each.values.astype(float), "the values as they are"
    low, high = checked_bounds(bounds)
    origin = origin_of(samples, log, 'Unless you pass scale="raw", a score')

    def scores(each: Samples) -> Array:
        errors = np.clip(each.require_sign() * (each.values - origin), low, high)
        return np.asarray(np.log(high / errors) / np.log(high / low))

    return scores, f"log errors scored from 0 at {high:g} to 1 at {low:g}"


def _locations(
    statistic: str, alpha: float, resamples: int, state: np.uint64, scores: Array
) -> Array:
    """Return the estimates and the two ends for the groups of ``(problem, group, run)``."""
    of_group = functools.partial(_location, statistic, alpha, resamples, state)
    return np.transpose(thread_map(of_group, list(np.sort(scores, axis=2).swapaxes(0, 1))))


def _location(
    statistic: str, alpha: float, resamples: int, state: np.uint64, runs: Array
) -> tuple[float, float, float]:
    known = ~np.isnan(runs)
    n, runs = known.sum(axis=1), np.ascontiguousarray(runs)
    if not n.all():
        return np.nan, np.nan, np.nan
    if statistic == "iqm":
        order = np.argsort(runs[known], kind="stable")
        ordered, weights = runs[known][order], np.repeat(1 / (len(n) * n), n)[order]
        # Runs of one weight are cut whole, as in SciPy's trim_mean.
        cut = (len(ordered) // 4) / len(ordered) if n.min() == n.max() else 0.25
        estimate = kernels.benchmarks.trimmed_mean(ordered, weights, cut)
    else:
        centre = np.median if statistic == "median" else np.mean
        estimate = float(centre(np.nanmean(runs, axis=1)))
    if not _has_enough_runs(statistic, n):
        return estimate, np.nan, np.nan
    variances = np.nanvar(runs, axis=1, ddof=1) / n
    least = 0.0
    if statistic == "iqm":
        if len(n) < _FEW_PROBLEMS:
            least = _student(_freedom(variances, n), alpha) * np.sqrt(variances.sum()) / len(n)
            least *= np.clip(_VERY_FEW_PROBLEMS / len(n), 1, 2)
        places = np.zeros(runs.shape, np.uint32)
        places[known] = np.argsort(order)
        draws = kernels.benchmarks.resampled_trimmed_means(
            ordered, places, n, cut, resamples, state
        )
        # Only the spread within the middle half moves the estimate.
        quartiles = ordered[np.searchsorted(weights.cumsum(), [0.25 + 1e-9, 0.75])]
        variances = np.nanvar(np.clip(runs, *quartiles), axis=1, ddof=1) / n
    else:
        draws = centre(kernels.benchmarks.resampled_means(runs, n, resamples, state), axis=1)
    # One or two problems decide a median.
    freedom = n.min() - 1 if statistic == "median" else _freedom(variances, n)
    widening = _student(freedom, alpha) / NormalDist().inv_cdf(1 - alpha / 2)
    half = widening * np.abs(np.quantile(draws, [alpha / 2, 1 - alpha / 2]) - estimate).max()
    return estimate, estimate - max(half, least), estimate + max(half, least)


def _improvement(sign: float, control: int, alpha: float, values: Array) -> Array:
    """Average A12 over the problems. Its variance is known, so nothing is resampled."""
    found = np.full((3, values.shape[1]), np.nan)
    for group in np.delete(np.arange(values.shape[1]), control):
        overlap = overlap_of(np.ascontiguousarray(values), int(group), control)
        a12 = overlap.larger if sign < 0 else 1 - overlap.larger
        n = np.minimum(overlap.n_a, overlap.n_b)
        found[0, group] = a12.mean()
        if _has_enough_runs("improvement", n):
            # Groups that lie apart show no variance, but one further run might cross over.
            variances = np.maximum(overlap.variance, 1 / (4 * n * n * len(n)))
            half = _student(_freedom(variances, n), alpha) * np.sqrt(variances.sum()) / len(n)
            found[1:, group] = np.clip([a12.mean() - half, a12.mean() + half], 0, 1)
    return found


def _has_enough_runs(statistic: str, n: Array) -> bool:
    return any(n.min() >= runs and len(n) >= problems for runs, problems in _ENOUGH[statistic])


def _freedom(variances: Array, n: Array) -> float:
    """Return Satterthwaite's degrees of freedom for a sum of the problems' variances."""
    if not variances.max() > 0:
        return float(n.min() - 1)
    shares = variances / variances.sum()
    return float(1 / (shares**2 / (n - 1)).sum())


def _student(freedom: float, alpha: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))
