"""Whether the fitter leave more offspring than chance would give them."""

import functools
import math
import operator

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.selection import POPULATIONS
from evostats.measures.lineage.walk import study_of
from evostats.parameters import require_probability
from evostats.results.kinds import Kind, built_in

NEUTRALITY = built_in(Kind("neutrality", "Test of neutrality", "lineage", symbol="z"))

_NAMES = ("statistic", "pvalue", "drift_from", "converged_from", "traced")
# Where about 1 / this many members carry the sum, it is too coarse for a smooth curve.
_COARSE, _DRAWS = 0.03, 1999
# By so many standard errors selection must have fallen, at the best of all possible moments.
_CLEAR_FALL = 3.0
# Where less of a run comes from the generation before, the log holds births and no populations.
_LEAST_TRACED = 0.5


def neutrality(log: Log, var: str | None = None, *, alpha: float = 0.05) -> xr.Dataset:
    """Test, in each run alone, whether the fitter leave more offspring than chance.

    The statistic sums, over the generations, the covariance of a member's rank and its share of the
    next generation. Without selection the ranks could be shuffled within each generation, whatever
    crossover and mutation do. Each generation is a new draw, so the test is valid for a single run.
    Where the log marks ``dropped`` offspring, newborns and survivors are ranked apart.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    var : str, optional
        The trait; by default ``fitness``, else ``distance``. Without a sense the test is two-sided.
    alpha : float, default 0.05
        The significance level.

    Returns
    -------
    Dataset
        Per run:

        - ``statistic``: z, positive where the better left more. It is NaN, and ``pvalue`` is 1,
          where all members were always equal, or all left the same.
        - ``pvalue`` and ``significant``. Where few members carry the sum, the p-value is from 1,999
          permutations, and is never below 0.0005, or 0.001 if two-sided. Read that as "at most".
        - ``drift_from``: the generation from which a significant selection has clearly fallen and
          no longer shows; infinite if it never does, and NaN where no selection showed. This is an
          estimate, and no test.
        - ``converged_from``: the first generation in which the members have all become equal, and
          after which at least half always share one value; else infinite. So neither a stray
          mutant nor its spread undoes it. Offspring that were ``dropped`` are no members.
        - ``traced``: the share of the members that come from the generation before. The test
          sees only those. Below one half it gives no verdict, and the other numbers are NaN.

    Examples
    --------
    >>> import evostats
    >>> ids = [[range(4 * g, 4 * g + 4) for g in range(4)]]
    >>> parents = [[[-1] * 4, [3] * 4, [7] * 4, [11] * 4]]
    >>> log = evostats.from_arrays([[[1, 2, 3, 4]] * 4], sense="max", ids=ids, parents=parents)
    >>> bool(log.evo.neutrality().significant)
    True
    """
    require_probability("alpha", alpha)
    study = study_of(log, "neutrality", trait=True, var=var)
    assert study.role is not None
    runs = study.each_run(functools.partial(_test, study.role.sense, alpha))
    variables = {name: runs.numbers(operator.itemgetter(name)) for name in _NAMES}
    study.require_known(variables["pvalue"], f"two generations of two or more, and {POPULATIONS}")
    variables["significant"] = variables["pvalue"] <= alpha
    order = ("statistic", "pvalue", "significant", *_NAMES[2:])
    return study.result(
        NEUTRALITY,
        runs,
        {name: variables[name] for name in order},
        {"significance_level": alpha},
        logged_births=runs.numbers(operator.itemgetter("logged_births")),
    )


def _test(sense: str | None, alpha: float, pedigree: Pedigree) -> dict[str, float]:
    found = dict.fromkeys(_NAMES, np.nan) | {"logged_births": pedigree.logged_births()}
    members = pedigree.members
    left, immigrants, untraced = kernels.heredity.offspring(
        pedigree.sources, pedigree.starts, members
    )
    descendants = pedigree.totals(members)[1:].sum() - immigrants.sum()
    if descendants <= 0:
        return found
    found["traced"] = max(1 - untraced.sum() / descendants, 0.0)
    if found["traced"] < _LEAST_TRACED:
        return found
    ranked, sizes = _rivals(pedigree)
    if not ((sizes > 1) & (pedigree.totals(left)[:, None] > 0)).any():
        return found
    starts, left = np.append(0, np.cumsum(sizes)), left[ranked]
    merits = pedigree.values[ranked] * (-1 if sense == "min" else 1)
    ranks = _centred_ranks(merits, starts)
    found["converged_from"] = _convergence(pedigree)
    found["pvalue"] = 1.0
    sums, variances, third, fourth = kernels.heredity.permutation_moments(ranks, left, starts)
    variance = variances.sum()
    if variance == 0:
        return found
    z = found["statistic"] = sums.sum() / math.sqrt(variance)
    if fourth.sum() / variance**2 > _COARSE:
        chosen, rng = np.flatnonzero(variances), np.random.default_rng(0)
        draws = kernels.heredity.permuted_sums(ranks, left, starts, chosen, _DRAWS, rng)
        tails = [_share_reaching(side * draws / math.sqrt(variance), side * z) for side in (1, -1)]
    else:
        tails = [_upper_tail(side * z, side * third.sum() / variance**1.5) for side in (1, -1)]
    found["pvalue"] = tails[0] if sense else min(2 * min(tails), 1.0)
    if found["pvalue"] <= alpha:
        sums, variances = (x.reshape(sizes.shape).sum(axis=1) for x in (sums, variances))
        end = _end_of_selection(sums * np.sign(z), variances, alpha)
        found["drift_from"] = np.inf if end is None else pedigree.generations[end]
    return found


def _rivals(pedigree: Pedigree) -> tuple[Array, Array]:
    """Order the rows into sets that chance would treat alike, and count each generation's sets.

    Beside dropped offspring, the survivors are a set apart: none of them was dropped.
    """
    valued = ~np.isnan(pedigree.values)
    if not pedigree.is_dropped.any():
        return valued, pedigree.totals(valued).astype(int)[:, None]
    rows = np.flatnonzero(valued)
    sets = 2 * pedigree.generation_of(rows) + pedigree.is_new[rows]
    sizes = np.bincount(sets, minlength=2 * len(pedigree.positions))
    return rows[np.argsort(sets, kind="stable")], sizes.reshape(-1, 2)


def _convergence(pedigree: Pedigree) -> float:
    """Find the first uniform generation after the first varied one and the last diverse one."""
    kept = ~np.isnan(pedigree.values) & ~pedigree.is_dropped
    sizes, values = pedigree.totals(kept).astype(int), pedigree.values[kept]
    starts = np.cumsum(sizes) - sizes
    varied, diverse = np.zeros((2, len(sizes)), bool)
    for size in np.unique(sizes[sizes > 1]):
        chosen, half = sizes == size, max((size + 1) // 2, 2)
        ordered = np.sort(values[starts[chosen, None] + np.arange(size)])
        varied[chosen] = ordered[:, 0] != ordered[:, -1]
        diverse[chosen] = (ordered[:, : size - half + 1] != ordered[:, half - 1 :]).all(axis=1)
    start = np.flatnonzero(diverse).max(initial=varied.argmax())
    uniform = pedigree.generations[start:][(~varied & (sizes > 1))[start:]]
    return float(uniform[0]) if len(uniform) else np.inf


def _centred_ranks(values: Array, starts: Array) -> Array:
    """Return each value's midrank within its generation, from -1/2 to 1/2."""
    ranks, sizes = np.zeros(len(values)), np.diff(starts)
    for size in np.unique(sizes[sizes > 1]):
        rows = starts[:-1][sizes == size, None] + np.arange(size)
        ranks[rows] = (kernels.ranks.midranks(values[rows])[0] - (size + 1) / 2) / size
    return ranks


def _share_reaching(draws: Array, observed: float) -> float:
    return float(1 + np.count_nonzero(draws >= observed - 1e-9)) / (1 + len(draws))


def _upper_tail(z: float, skewness: float) -> float:
    """Return the tail of the gamma curve with this skewness, or the normal tail if heavier."""
    from scipy.special import gammaincc, ndtr

    if skewness < 1e-4:
        return float(ndtr(-z))
    shape = 4 / skewness**2
    return float(gammaincc(shape, max(shape + z * math.sqrt(shape), 0)))


def _end_of_selection(sums: Array, variances: Array, alpha: float) -> int | None:
    """Find the first generation of the stretch at the end in which selection no longer shows."""
    from scipy.special import ndtri

    steps = np.flatnonzero(variances)
    sums, variances = sums[steps], variances[steps]
    early, early_variance = np.cumsum(sums)[:-1], np.cumsum(variances)[:-1]
    if not len(early):
        return None
    cut = int(np.argmax(early / np.sqrt(early_variance)))
    late, late_variance = sums[cut + 1 :].sum(), variances[cut + 1 :].sum()
    # A sum over its variance estimates the strength of selection, with the variance 1 / variance.
    fall = early[cut] / early_variance[cut] - late / late_variance
    is_clear = fall > _CLEAR_FALL * math.sqrt(1 / early_variance[cut] + 1 / late_variance)
    still_shows = late / math.sqrt(late_variance) > -ndtri(alpha)
    return int(steps[cut]) + 1 if is_clear and not still_shows else None
