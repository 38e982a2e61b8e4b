"""How alike two algorithms search: the Spearman angle of Fister et al. (2021)."""

import functools
import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.arithmetic import nan_where
from evostats.inference.common_course import carried_forward, common_records, paces_differ
from evostats.inference.factorial import cells_of
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array, map_blocks
from evostats.log.alive import alive
from evostats.log.names import COORDINATES, Log, as_dataset
from evostats.log.roles import default_by, fitness_name, role_of, words_for
from evostats.measures.copies import first_alike, later_copies
from evostats.measures.diversity import diversity
from evostats.measures.rows import floats, labelled, spanning
from evostats.measures.scores import mean_fitness
from evostats.measures.values import values_of
from evostats.memory import require_memory
from evostats.results.kinds import Kind, built_in
from evostats.results.records import without_records
from evostats.samples.copies import without_runs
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

# One group has no pairs, so its table and its sentences are of another family.
SPEARMAN_RHO = built_in(replace(SPEARMAN_ANGLE, name="spearman_rho", family="correlation"))

_SATURATED = 0.9
_ROUNDING = 1e-13
_DRAWN_RUNS, _DRAWN_GENERATIONS = 5, 50
# Two curves and the costs, their copies with gaps, and masks.
_BYTES_PER_GENERATION = 64


def spearman_angle(log: Log, threshold: float = 5, *, by: str | None = None) -> xr.Dataset:
    """Measure how diversity and mean fitness move together, and compare algorithms by it.

    For each run, rho is Spearman's correlation over the generations between diversity and mean
    fitness, taken as a loss. On ranks rho is the regression line's slope, so its angle is
    atan(rho). A run in which either curve is constant has no rho, and leaves ``n``.

    Rho changes with the length of a run and with how often it was logged. So several groups are
    compared over the stretch that nine in ten runs of each cover, at the records of the one that
    was logged least often; shorter runs leave ``n``. A run has ended once both curves repeat to
    the end, though it is still diverse. Where a generation of one group costs over 10% more
    evaluations than another's, and their population sizes do not explain that, records are
    matched by evaluations.

    A group's interval is Student's, widened to hold the one that a further run with rho = 0 would
    give. Most runs of a converging algorithm lie near 1 and a few far below, which a small sample
    often misses.

    Parameters
    ----------
    log : Dataset
        A log with a sense, and either populations of genomes or ``diversity`` and ``mean_fitness``.
        Without a fitness, a logged ``distance`` serves.
    threshold : float, default 5
        Up to this many degrees, the paper calls two algorithms similar.
    by : str, optional
        What is compared; by default as for :func:`kruskal`. Without a factor, all runs are one
        group.

    Returns
    -------
    Dataset
        Per group: ``n``, the mean ``rho`` and the mean angle ``theta`` in degrees, with 95%
        intervals ``rho_low``, ``rho_high``, ``theta_low`` and ``theta_high`` (NaN for one run); and
        for the figure, ``diversity_rank`` and ``fitness_rank`` of up to 250 points.

        With several groups, over ``a`` and ``b``: ``angle``, the absolute difference of mean
        angles; ``low`` and ``high``, Welch's 90% interval of a minus b; ``similar``, the paper's
        rule; ``saturated``, where both have ``|rho| > 0.9``, as any two converging algorithms do;
        and ``conclusive``, where the pair is not saturated and the interval lies wholly inside the
        threshold, or wholly outside it with Welch's p at most 0.05 over the number of pairs.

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
    name = fitness_name(dataset) or "distance"
    spread, loss = (curve.compute() for curve in _search_curves(dataset, name))
    sizes = {dim: n for dim, n in (spread.sizes | loss.sizes).items() if dim != "generation"}
    require_memory(
        spread.sizes | loss.sizes,
        _BYTES_PER_GENERATION,
        "spearman_angle holds each run at the length of the longest. Select fewer runs, or thin "
        "the generations, as with log.isel(generation=slice(None, None, 10)).",
    )
    # Runs are sorted into groups by their numbers, which then fetch their curves. How an
    # algorithm searches is no matter of performance, so its cost is not checked.
    costless = dataset.drop_vars([c for c in COORDINATES if c not in dataset.dims], errors="ignore")
    numbers = np.arange(math.prod(sizes.values()), dtype=float).reshape(tuple(sizes.values()))
    runs = labelled(costless, xr.Variable(tuple(sizes), numbers), "rho")
    by = by or default_by(costless, sizes)
    samples = resolve(runs, None, SPEARMAN_ANGLE, by=by, use="description")
    x, y = (_of_runs(curve, sizes, samples.values) for curve in (spread, loss))
    gaps = np.isnan(x) | np.isnan(y)
    ran = ~gaps.all(axis=-1)
    records: dict[str, Any] = {}
    if samples.values.shape[-2] > 1:
        ended = gaps | carried_forward(x, y, gaps)
        gaps, records = _outside_common_course(dataset, sizes, samples, ended)
    if gaps.any():
        x, y = np.where(gaps, np.nan, x), np.where(gaps, np.nan, y)
    (rho,) = map_blocks(_correlations, [x, y], [1, 1], effort=4)
    if np.isnan(rho).all():
        shared = ", and which all groups have reached" if samples.values.shape[-2] > 1 else ""
        raise ValueError(
            "No run has a rho: it takes 3 generations over which diversity and mean fitness vary"
            f"{shared}."
        )
    if (without := (ran & np.isnan(rho)).sum(axis=-1)).any():
        records["runs_without_rho"] = samples.per_group(without)
    if name != fitness_name(dataset):
        records["in_place_of_fitness"] = words_for(name)
    records["sense"] = role_of(dataset, name).sense
    samples = without_runs(replace(samples, values=rho), _copies(rho, x, y))
    return _result(samples.recording(**records), x, y, threshold)


def _copies(rho: Array, spreads: Array, losses: Array) -> Array:
    """Mark the runs that repeat an earlier one of their group, and so have its rho."""
    ordered, copies = np.sort(rho, axis=-1), np.zeros(rho.shape, bool)
    for group in map(tuple, np.argwhere((ordered[..., 1:] == ordered[..., :-1]).any(axis=-1))):
        copies[group] = later_copies(losses[group], first_alike(losses[group], spreads[group]))
    return copies


def _result(samples: Samples, x: Array, y: Array, threshold: float) -> xr.Dataset:
    """Sum up the runs' rho, and keep some points of their curves."""
    points = _scatter(samples, x, y)
    if samples.values.shape[-2] > 1:
        test = functools.partial(_angles, samples.group, threshold)
        result = run_test(samples, test, threshold=threshold).assign(points)
    else:
        samples = samples.recording(test=SPEARMAN_RHO.name, subject="diversity and mean fitness")
        # As coordinates, the points stay out of the table.
        result = run_test(samples, functools.partial(_of_groups, samples.group))
        result = result.assign_coords(points)
    return without_records(result, "significance_level", "when")


def _search_curves(log: xr.Dataset, name: str) -> tuple[xr.Variable, xr.Variable]:
    """Return each run's diversity, and the mean of the named variable as a loss."""
    members = log["genome"].sizes.get("individual", 0) if "genome" in log else 0
    needs = {
        "a 'fitness'": name in log,
        "several generations": log.sizes.get("generation", 0) > 1,
        "a 'diversity' or the 'genome' of two or more individuals": members > 1
        or ("diversity" in log and not members),
    }
    if lacking := [what for what, present in needs.items() if not present]:
        raise ValueError(
            "spearman_angle correlates diversity with mean fitness over a run, but this log lacks "
            f"{', and '.join(lacking)}."
        )
    fitness = values_of(log, name, "spearman_angle")
    sign, mean = fitness.sign("spearman_angle"), mean_fitness(log, fitness)
    return diversity(log, "inertia").variable, mean if sign > 0 else -mean


def _of_runs(curve: xr.Variable, sizes: Mapping[Hashable, int], numbers: Array) -> Array:
    """Lay curves out as the numbers of their runs are, with the generations last."""
    rows = floats(spanning(curve, sizes).transpose(*sizes, "generation").values)
    rows = rows.reshape(-1, rows.shape[-1])
    if np.array_equal(numbers.ravel(), np.arange(len(rows))):
        return rows.reshape(*numbers.shape, -1)
    taken = rows[np.nan_to_num(numbers).astype(int)]
    return nan_where(taken, numbers[..., None])


def _outside_common_course(
    log: xr.Dataset, sizes: Mapping[Hashable, int], samples: Samples, gaps: Array
) -> tuple[Array, dict[str, Any]]:
    """Add what not all groups of a slice have to the gaps, and record what is left."""
    labels = log["generation"].values
    generations = labels if labels.dtype.kind in "iuf" else np.arange(len(labels))
    order = np.argsort(generations, kind="stable")
    clock = log.variables.get("evaluations")
    costs = None
    if clock is not None and "generation" in clock.dims:
        costs = _of_runs(clock.compute(), sizes, samples.values)
    population_sizes = functools.cache(lambda: _population_sizes(log, sizes, samples.values))
    outside = gaps.copy()
    kept: dict[str, Array] = {}
    for at in np.ndindex(gaps.shape[:-3]):
        own = gaps[at]
        unit, times = "generation", generations
        timed = costs is not None and not (np.isnan(costs[at]) & ~own).any()
        if (
            costs is not None
            and timed
            and paces_differ(costs[at])
            and paces_differ(costs[at] / population_sizes()[at])
        ):
            unit, times = "evaluation", costs[at]
        elif not own[~own.all(axis=-1)].any():
            continue
        chosen, moments = common_records(np.where(own, np.nan, times)[..., order])
        outside[at][..., order] = ~chosen
        if len(moments) and (outside[at] != own).any():
            for end, value in (
                ("from", moments[0]),
                ("to", moments[-1]),
                ("records", len(moments)),
            ):
                blank = np.full(gaps.shape[:-3], np.nan)
                kept.setdefault(f"common_{unit}_{end}", blank)[at] = value
    return outside, {name: xr.Variable(samples.slices, values) for name, values in kept.items()}


def _population_sizes(log: xr.Dataset, sizes: Mapping[Hashable, int], numbers: Array) -> Array:
    """Count each run's largest population; 1 where the log has no individuals."""
    exists = spanning(alive(log), {"individual": 1, "generation": 1})
    members = exists.sum("individual").compute()
    members = members.max([dim for dim in members.dims if dim not in sizes])
    return np.maximum(_of_runs(spanning(members, {"generation": 1}), sizes, numbers), 1)


def _scatter(samples: Samples, x: Array, y: Array) -> Columns:
    """Keep some generations of each group's first runs for the figure, as ranks from 0 to 1."""
    first = np.argsort(np.isnan(samples.values), axis=-1, kind="stable")[..., :_DRAWN_RUNS]
    numbers = np.arange(samples.values.size).reshape(samples.values.shape)
    runs = np.take_along_axis(numbers, first, axis=-1).ravel()
    points = min(x.shape[-1], _DRAWN_GENERATIONS)
    columns: Columns = {}
    for name, curves in (("diversity_rank", x), ("fitness_rank", y)):
        rows, drawn = curves.reshape(numbers.size, -1), np.full((len(runs), points), np.nan)
        for run, shown in zip(runs, drawn, strict=True):
            if np.isnan(samples.values.flat[run]):
                continue
            known = rows[run][~np.isnan(rows[run])]
            spaced = np.linspace(0, len(known) - 1, min(len(known), points)).astype(int)
            shown[: len(spaced)] = known[spaced]
        counts = np.maximum((~np.isnan(drawn)).sum(axis=1, keepdims=True), 1)
        shares = (kernels.ranks.midranks(drawn)[0] - 0.5) / counts
        columns[name] = (*samples.slices, samples.group, "point"), shares.reshape(*x.shape[:-2], -1)
    return columns


def _correlations(x: Array, y: Array) -> Array:
    rho = kernels.moments.rank_correlations(*(kernels.ranks.midranks(z)[0] for z in (x, y)))
    return np.where(_is_constant(x) | _is_constant(y), np.nan, rho)


def _is_constant(curves: Array) -> Array:
    """Mark the curves that vary only as a sum does when its terms are reordered."""
    low, high = np.fmin.reduce(curves, axis=-1), np.fmax.reduce(curves, axis=-1)
    return np.asarray(np.isclose(low, high, rtol=_ROUNDING, atol=0))


def _of_groups(by: str, rho: Array) -> Columns:
    per_group = {"n": cells_of(rho).n.astype(int)}
    for name, values, most in (("rho", rho, 1), ("theta", np.degrees(np.arctan(rho)), 45)):
        mean, half = _mean_and_margin(values)
        shrunk, wider = _mean_and_margin(np.pad(values, ((0, 0), (0, 0), (0, 1))))
        per_group[name] = mean
        per_group[f"{name}_low"] = np.minimum(mean - half, shrunk - wider).clip(min=-most)
        per_group[f"{name}_high"] = np.maximum(mean + half, shrunk + wider).clip(max=most)
    return {name: ((by,), array) for name, array in per_group.items()}


def _mean_and_margin(values: Array) -> tuple[Array, Array]:
    """Return each group's mean, and half of Student's 95% interval."""
    from scipy.special import stdtrit

    cells = cells_of(values)
    error = np.sqrt(cells.variance / np.maximum(cells.n, 1))
    return cells.mean, stdtrit(np.maximum(cells.n - 1, 1), 0.975) * error


def _angles(by: str, threshold: float, rho: Array) -> Columns:
    from scipy.special import stdtrit

    per_group = _of_groups(by, rho)
    n, theta, mean_rho = (per_group[name][1] for name in ("n", "theta", "rho"))
    error = cells_of(np.degrees(np.arctan(rho))).variance / np.maximum(n, 1)
    part = error**2 / np.maximum(n - 1, 1)
    variance, parts = (x[:, :, None] + x[:, None, :] for x in (error, part))
    df = np.where(parts > 0, variance**2 / np.where(parts > 0, parts, 1), 1)
    difference, half = theta[:, :, None] - theta[:, None, :], stdtrit(df, 0.95) * np.sqrt(variance)
    angle, high = np.abs(difference), np.abs(mean_rho) > _SATURATED
    # Opposite signs are far apart, however strong both correlations are.
    saturated = high[:, :, None] & high[:, None, :] & (theta[:, :, None] * theta[:, None, :] > 0)
    # Among noisy runs the threshold is small beside the interval, and guards against nothing.
    beyond_chance = angle > stdtrit(df, 1 - 0.025 / math.comb(n.shape[1], 2)) * np.sqrt(variance)
    decided = (angle + half <= threshold) | ((angle - half > threshold) & beyond_chance)
    square = {
        "angle": angle,
        "low": difference - half,
        "high": difference + half,
        "similar": angle <= threshold,
        "conclusive": decided & ~saturated,
        "saturated": saturated,
    }
    columns: Columns = {name: (("a", "b"), array) for name, array in square.items()}
    return columns | per_group
