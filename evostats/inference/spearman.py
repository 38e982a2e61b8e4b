"""How alike two algorithms search: the Spearman angle of Fister et al. (2021)."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.arithmetic import nan_where
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array
from evostats.log.names import COORDINATES, Log, as_dataset, require_generations
from evostats.log.roles import role_of
from evostats.measures.diversity import diversity
from evostats.measures.rows import labelled, over_rows, spanning
from evostats.measures.scores import mean_fitness
from evostats.measures.values import values_of
from evostats.results.kinds import Kind, built_in
from evostats.results.records import without_records
from evostats.samples.layout import Samples
from evostats.samples.resolve import resolve

SPEARMAN_ANGLE = built_in(
    Kind(
        "spearman_angle",
        "Spearman angle",
        "angle",
        citation="Fister, I., Jr., Fister, I., Iglesias, A. and Galvez, A. (2021). On detecting "
        "the novelties in metaphor-based algorithms. GECCO '21 Companion. "
        "doi:10.1145/3449726.3459413.",
        dims=("point",),
    )
)

_SATURATED = 0.9
_DRAWN_RUNS, _DRAWN_GENERATIONS = 5, 50


def spearman_angle(log: Log, threshold: float = 5, *, by: str | None = None) -> xr.Dataset:
    """Compare how diversity and mean fitness move together in each pair of algorithms.

    For each run, rho is Spearman's correlation over the generations between diversity and mean
    fitness, taken as a loss. On ranks rho is the regression line's slope, so its angle is
    atan(rho). A run in which either curve is constant has no rho, and leaves ``n``.

    Parameters
    ----------
    log : Dataset
        A log with a sense, and either populations of genomes or ``diversity`` and ``mean_fitness``.
    threshold : float, default 5
        Up to this many degrees, the paper calls two algorithms similar.
    by : str, optional
        What is compared; by default as for :func:`kruskal`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``angle``, the absolute difference of mean angles in degrees; ``low``
        and ``high``, Welch's 90% interval of a minus b (NaN for single runs); ``similar``;
        ``saturated``, where both have ``|rho| > 0.9``, as any two converging algorithms do; and
        ``conclusive``, where the pair is not saturated and the interval lies wholly inside or
        outside the threshold. Per group, ``n``, mean ``rho`` and mean angle ``theta``; and for
        the figure, ``diversity_rank`` and ``fitness_rank`` of up to 250 points.

    References
    ----------
    Fister et al. (2021), doi:10.1145/3449726.3459413.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> dims = ("algorithm", "generation")
    >>> falls, rises = [3, 2, 1], [1, 2, 3]
    >>> log = xr.Dataset({"fitness": (dims, [falls, falls]), "diversity": (dims, [falls, rises])})
    >>> log = log.assign(mean_fitness=log.fitness + 1).evo.with_sense("min")
    >>> float(log.evo.spearman_angle().angle.sel(a=0, b=1))
    90.0
    """
    if not 0 <= threshold <= 90:
        raise ValueError(f"threshold is an angle from 0 to 90 degrees, got {threshold!r}.")
    dataset = as_dataset(log)
    curves = [curve.compute() for curve in _search_curves(dataset)]
    (rho,) = over_rows(_correlations, [(curve, ("generation",)) for curve in curves], effort=4)
    # How an algorithm searches is no matter of performance, so its cost is not checked.
    costless = dataset.drop_vars([c for c in COORDINATES if c not in dataset.dims], errors="ignore")
    runs = labelled(costless, rho, "rho")
    if runs.isnull().all():
        raise ValueError(
            "No run has a rho: it takes 3 generations over which diversity and mean fitness vary."
        )
    samples = resolve(runs, None, SPEARMAN_ANGLE, by=by, single_values=True)
    records: dict[str, Any] = {"threshold": threshold, "sense": role_of(dataset, "fitness").sense}
    result = run_test(samples, functools.partial(_angles, samples.group, threshold), **records)
    result = result.assign(_scatter(samples, rho, curves))
    return without_records(result, "significance_level", "when")


def _scatter(samples: Samples, rho: xr.Variable, curves: list[xr.Variable]) -> Columns:
    """Keep some generations of each group's first runs for the figure, as ranks from 0 to 1."""
    order = np.argsort(np.isnan(samples.values), axis=-1, kind="stable")[..., :_DRAWN_RUNS]
    numbers = samples.like_values(rho.copy(data=np.arange(rho.size).reshape(rho.shape)))
    numbers = np.take_along_axis(nan_where(numbers, samples.values), order, axis=-1)
    index = np.unravel_index(np.nan_to_num(numbers).astype(int).ravel(), rho.shape)
    drawn = np.linspace(0, curves[0].sizes["generation"] - 1, _DRAWN_GENERATIONS).astype(int)
    some = (spanning(curve.isel(generation=np.unique(drawn)), rho.sizes) for curve in curves)
    x, y = (curve.transpose(*rho.dims, ...).values[index] for curve in some)
    missing = np.isnan(x) | np.isnan(y) | np.isnan(numbers).reshape(-1, 1)
    columns: Columns = {}
    for name, values in (("diversity_rank", x), ("fitness_rank", y)):
        ranks = kernels.ranks.midranks(np.where(missing, np.nan, values))[0]
        shares = (ranks - 0.5) / np.maximum((~missing).sum(axis=1, keepdims=True), 1)
        dims = (*samples.slices, samples.group, "point")
        columns[name] = dims, shares.reshape(*numbers.shape[:-1], -1)
    return columns


def _search_curves(log: xr.Dataset) -> tuple[xr.Variable, xr.Variable]:
    """Return each run's diversity, and its mean fitness as a loss."""
    require_generations(log, "spearman_angle")
    fitness = values_of(log, "fitness", "spearman_angle")
    sign, mean = fitness.sign("spearman_angle"), mean_fitness(log, fitness)
    return diversity(log, "inertia").variable, mean if sign > 0 else -mean


def _correlations(x: Array, y: Array) -> Array:
    gaps = np.isnan(x) != np.isnan(y)
    if gaps.any():
        x, y = np.where(gaps, np.nan, x), np.where(gaps, np.nan, y)
    return kernels.moments.rank_correlations(*(kernels.ranks.midranks(z)[0] for z in (x, y)))


def _angles(by: str, threshold: float, rho: Array) -> Columns:
    from scipy.special import stdtrit

    runs = rho.reshape(-1, rho.shape[2])
    table = kernels.moments.describe(np.degrees(np.arctan(runs))).T.reshape(-1, *rho.shape[:2])
    statistics = dict(zip(kernels.moments.SUMMARY, table, strict=True))
    n, theta = statistics["n"], statistics["mean"]
    mean_rho = kernels.moments.means(runs).reshape(n.shape)
    error = statistics["variance"] / np.maximum(n, 1)
    part = error**2 / np.maximum(n - 1, 1)
    variance, parts = (x[:, :, None] + x[:, None, :] for x in (error, part))
    df = np.where(parts > 0, variance**2 / np.where(parts > 0, parts, 1), 1)
    difference, half = theta[:, :, None] - theta[:, None, :], stdtrit(df, 0.95) * np.sqrt(variance)
    angle, high = np.abs(difference), np.abs(mean_rho) > _SATURATED
    # Opposite signs are far apart, however strong both correlations are.
    saturated = high[:, :, None] & high[:, None, :] & (theta[:, :, None] * theta[:, None, :] > 0)
    decided = (angle + half <= threshold) | (angle - half > threshold)
    square = {
        "angle": angle,
        "low": difference - half,
        "high": difference + half,
        "similar": angle <= threshold,
        "conclusive": decided & ~saturated,
        "saturated": saturated,
    }
    per_group = {"rho": mean_rho, "theta": theta, "n": n.astype(int)}
    columns: Columns = {name: (("a", "b"), array) for name, array in square.items()}
    return columns | {name: ((by,), array) for name, array in per_group.items()}
