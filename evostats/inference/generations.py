"""Tests on generations of the same runs, which allow for neighbouring generations being alike."""

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import ratio
from evostats.inference.pairwise import Pairs
from evostats.inference.running import Columns
from evostats.kernels.blocks import Array

REPEATED = "repeated"
PROCEDURES = {
    REPEATED: ("Repeated-measures ANOVA-type rank test", "F"),
    "sign": ("Sign test", "F"),
}
REPEATED_CITATION = (
    "Brunner, E., Domhof, S. and Langer, F. (2002). Nonparametric Analysis of Longitudinal Data in "
    "Factorial Experiments. Wiley."
)


def procedure_for(generations: int) -> str:
    """Name the test that `differences_of_generations` is for so many generations."""
    return "sign" if generations == 2 else REPEATED


def _centred(ranks: Array) -> tuple[Array, Array, Array]:
    """Split ``(row, generation, run)`` into the generations' means, and the runs' deviations.

    Each run's own level is taken out first. Also returns the runs, NaN where there is only one.
    """
    known = ~np.isnan(ranks)
    runs, generations = known.any(axis=1).sum(axis=1), known.any(axis=2).sum(axis=1)
    levels = np.nansum(ranks, axis=1, keepdims=True) / np.maximum(generations, 1)[:, None, None]
    changes = np.where(known, ranks - levels, 0)
    means = changes.sum(axis=2) / np.maximum(runs, 1)[:, None]
    deviations = np.where(known, changes - means[:, :, None], 0)
    return means, deviations, np.where((runs > 1) & (generations > 1), runs, np.nan)


def differences_of_generations(values: Array) -> Columns:
    """Test ``(row, generation, run)``. Also gives the mean rank within runs, and Kendall's W."""
    runs = values.swapaxes(1, 2)
    ranks = kernels.ranks.midranks(runs.reshape(-1, values.shape[1]))[0]
    ranks = ranks.reshape(runs.shape).swapaxes(1, 2)
    n = (~np.isnan(ranks)).sum(axis=2)
    mean_rank = np.nansum(ranks, axis=2) / np.where(n > 0, n, np.nan)
    tested = _anova_type(ranks) | {"too_small": np.zeros(len(n), bool)}
    return {
        **{name: ((), x) for name, x in tested.items()},
        "mean_rank": (("generation",), mean_rank),
    }


def _anova_type(ranks: Array) -> dict[str, Array]:
    """Test whether the ranks within runs differ between generations.

    This is the F of repeated measures. Box's correction counts its degrees of freedom from the
    covariance of the generations. On joint ranks it would find too much where runs start alike and
    then spread out.
    """
    from scipy.special import bdtr, fdtrc

    means, deviations, n = _centred(ranks)
    swapped = deviations.swapaxes(1, 2)
    products = swapped @ deviations if ranks.shape[1] > ranks.shape[2] else deviations @ swapped
    scatter, between = np.trace(products, axis1=1, axis2=2), (means**2).sum(axis=1)
    varies = scatter > 1e-9
    statistic = ratio(n * (n - 1) * between, np.where(varies, scatter, 0))
    df = np.where(varies, ratio(scatter**2, (products**2).sum(axis=(1, 2))), 1)
    # Where all runs take the same course, the chance is that of so many walks doing so.
    pvalue = np.where(statistic == np.inf, 2 * 0.25**n, fdtrc(df, df * (n - 1), statistic))
    # Two generations leave only the sign test.
    generations = (~np.isnan(ranks)).any(axis=2).sum(axis=1)
    moved = (np.fmax.reduce(ranks, axis=1) == 2).sum(axis=1)
    majority = (ranks == 2).sum(axis=2, dtype=int).max(axis=1)
    two = (generations == 2) & ~np.isnan(n)
    pvalue[two] = np.minimum(2 * bdtr(moved[two] - majority[two], moved[two], 0.5), 1)
    return {
        "statistic": statistic,
        "pvalue": pvalue,
        "df": df,
        "df_error": df * (n - 1),
        "effect_size": ratio(n * between, n * between + scatter),
    }


def paired_mean_ranks(values: Array, pairs: Pairs) -> tuple[Array, Array]:
    """Return t and its p-value for the joint mean ranks of pairs in ``(row, generation, run)``.

    The variance is that of the runs' own differences in rank. A run also shifts the ranks of the
    others, which matters where spreads differ, so it is taken with and without that shift, and the
    larger counts. Ranks are coarse, so each adds 1, and the variance of a place among its ties.

    Where runs level off at different heights, the joint ranks of their late generations spread
    widely, however far all have come. So the t of the pair alone counts where it is larger.
    """
    from scipy.special import stdtr

    ranks = kernels.ranks.midranks(values)[0]
    wins, ties = kernels.pairs.crossed_placements(values)
    means, deviations, n = _centred(ranks)
    n = n[:, None]
    scatter = np.maximum(_scatter(deviations, pairs), _scatter(_centred(ranks - wins)[1], pairs))
    coarseness = 1 + (ties**2).sum(axis=2) / (12 * n)
    variance = scatter / (n - 1) + coarseness[:, pairs.a] + coarseness[:, pairs.b]
    t = np.round(means[:, pairs.a] - means[:, pairs.b], 9) / np.sqrt(variance / n)
    alone = _of_pairs_alone(values, pairs)
    t = np.where((alone * t > 0) & (np.abs(alone) > np.abs(t)), alone, t)
    t[~pairs.both(ties.sum(axis=2) > 0)] = np.nan
    return t, 2 * stdtr(n - 1, -np.abs(t))


def _of_pairs_alone(values: Array, pairs: Pairs) -> Array:
    """Return Munzel's (1999) paired t, which ranks two generations without the others.

    Its variance is 0 where they lie wholly apart. Adding 2 n makes t about n / 1.4 there, so that
    few runs prove little.
    """
    within = kernels.ranks.midranks(values.reshape(-1, values.shape[2]))[0].reshape(values.shape)
    t = np.empty((len(values), len(pairs.a)))
    for a in np.unique(pairs.a):  # all pairs at once would take too much memory
        chosen = pairs.a == a
        sides = np.stack([pairs.a[chosen], pairs.b[chosen]], axis=1)
        both = values[:, sides].reshape(-1, 2, values.shape[2])
        placements = kernels.ranks.midranks(both)[0] - within[:, sides].reshape(both.shape)
        gains = placements[:, 0] - placements[:, 1]
        n = np.maximum(np.count_nonzero(~np.isnan(gains), axis=1), 2)
        mean = np.nansum(gains, axis=1) / n
        variance = 4 * np.nansum((gains - mean[:, None]) ** 2, axis=1) / (n - 1) + 2 * n
        t[:, chosen] = (mean / np.sqrt(variance / n)).reshape(len(values), -1)
    return t


def _scatter(deviations: Array, pairs: Pairs) -> Array:
    """Return the sum of squares of each pair's differences over the runs."""
    if pairs.controls:
        return np.asarray(((deviations[:, pairs.a] - deviations[:, pairs.b]) ** 2).sum(axis=2))
    squares, products = (deviations**2).sum(axis=2), deviations @ deviations.swapaxes(1, 2)
    return np.asarray(squares[:, pairs.a] + squares[:, pairs.b] - 2 * products[:, pairs.a, pairs.b])
