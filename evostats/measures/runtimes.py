"""How sure running times are, and what restarts would make of them. All on plain arrays."""

import numpy as np

from evostats.kernels.blocks import Array

# From so many runs, the intervals cover; see docs/calibration.md.
LEAST_RUNS = 10
RESTARTED_RUNS = 1000


def clopper_pearson(successes: Array, n: Array, alpha: float) -> tuple[Array, Array]:
    """Return the exact interval of a binomial rate; NaN without trials."""
    from scipy.special import betaincinv

    failures = n - successes
    low = np.where(successes > 0, betaincinv(successes, failures + 1, alpha / 2), 0.0)
    high = np.where(failures > 0, betaincinv(successes + 1, failures, 1 - alpha / 2), 1.0)
    return np.where(n > 0, low, np.nan), np.where(n > 0, high, np.nan)


def _mean_and_margin(values: Array) -> tuple[Array, Array]:
    """Return each row's mean and half the width of Student's 95% interval; NaN for too few."""
    from scipy.special import stdtrit

    n = (~np.isnan(values)).sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(values, axis=-1) / n
        variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / (n - 1)
        return mean, stdtrit(n - 1, 0.975) * np.sqrt(variance / n)


def ert_interval(times: Array, spent: Array, allowed: Array) -> tuple[Array, Array]:
    """Bound the ERT of ``(row, run)``, which is a success's cost plus that of the failures before.

    The intervals of the two parts are added in squares. Where no run failed, a failure would have
    cost what was ``allowed``, else as much as the slowest success.
    """
    hit, missed = times < np.inf, times == np.inf
    hits, n = hit.sum(axis=1), (hit | missed).sum(axis=1)
    success, margin = _mean_and_margin(np.where(hit, times, np.nan))
    failure, failure_margin = _mean_and_margin(np.where(missed, spent, np.nan))
    most = np.fmax.reduce(np.fmax(np.where(hit, times, np.nan), allowed), axis=1)
    failure = np.where(missed.any(axis=1), failure, most)
    # Of a single success nothing is known but that it costs no more than a run.
    margin = np.where(hits > 1, margin, np.fmax(failure, most))
    with np.errstate(divide="ignore", invalid="ignore"):
        odds, most_odds, least_odds = (
            1 / p - 1 for p in (hits / n, *clopper_pearson(hits, n, 0.05))
        )
        margin = np.hypot(margin, odds * np.nan_to_num(failure_margin))
        ert = success + odds * failure
        low = np.fmax(ert - np.hypot(margin, (odds - least_odds) * failure), 0)
        low = np.where(hits > 0, low, least_odds * failure)
        high = np.where(hits > 0, ert + np.hypot(margin, (most_odds - odds) * failure), np.inf)
    return np.where(n >= LEAST_RUNS, low, np.nan), np.where(n >= LEAST_RUNS, high, np.nan)


def ecdf_band(grid: Array, times: Array) -> tuple[Array, Array]:
    """Bound the ECDF of ``(row, run, target)`` at each budget. Runs are the unit, never targets.

    Each end is Student's with one more run, which reaches no target or all: a few runs that agree
    do not show that all would.
    """
    low, high = np.full((2, len(times), len(grid)), np.nan)
    for row, runs in enumerate(times):
        known = [np.sort(own[~np.isnan(own)]) for own in runs if not np.isnan(own).all()]
        if len(known) >= LEAST_RUNS:
            shares = np.transpose([np.searchsorted(x, grid, side="right") / len(x) for x in known])
            low[row] = np.subtract(*_mean_and_margin(np.insert(shares, 0, 0, axis=1)))
            high[row] = np.add(*_mean_and_margin(np.insert(shares, 0, 1, axis=1)))
    return low.clip(0, 1), high.clip(0, 1)


def with_restarts(seed: int, times: Array, spent: Array) -> Array:
    """Turn ``(row, run, target)`` into runs that go on with a random run after each failure."""
    restarted = np.full((len(times), RESTARTED_RUNS, times.shape[2]), np.nan)
    for row, target in np.ndindex(len(times), times.shape[2]):
        ran = ~np.isnan(times[row, :, target])
        own = times[row, ran, target]
        hit = own < np.inf
        if not hit.any():
            restarted[row, :, target] = np.inf if ran.any() else np.nan
            continue
        rng, costs = np.random.default_rng([seed, target]), np.where(hit, own, spent[row, ran])
        # Each run is the first equally often, so that a target that all reach stays as it is.
        runs = np.arange(RESTARTED_RUNS // len(own) * len(own)) % len(own)
        if not len(runs):
            runs = rng.choice(len(own), RESTARTED_RUNS, replace=False)
        totals, going = costs[runs], np.flatnonzero(~hit[runs])
        while len(going):
            runs = rng.integers(len(own), size=len(going))
            totals[going] += costs[runs]
            going = going[~hit[runs]]
        restarted[row, : len(totals), target] = totals
    return restarted
