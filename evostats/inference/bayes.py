"""The Bayesian signed-rank test of Benavoli, Corani, Demsar and Zaffalon (2017)."""

import functools
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.problems import PerProblem, Suite, suite_of
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options

BAYES = built_in(
    Kind(
        "bayes",
        "Bayesian signed-rank test",
        "posterior",
        citation="Benavoli, A., Corani, G., Demšar, J. and Zaffalon, M. (2017). Time for a "
        "change: a tutorial for comparing multiple classifiers through Bayesian "
        "analysis. Journal of Machine Learning Research 18(77), 1-36.",
        procedures={"sign": ("Bayesian sign test", "")},
        over_problems=True,
    )
)

_PRIOR = 0.5


@takes_sample_options
def bayes(
    log: Log,
    rope: float,
    var: str | None = None,
    *,
    over: str | None = None,
    control: Any = None,
    per_problem: PerProblem | None = None,
    draws: int = 50_000,
    seed: int = 0,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find how probable it is that one algorithm beats another over problems, or matches it.

    The prior is a Dirichlet process with weight 0.5 on no difference. Values get the signed-rank
    test. A12 gets the sign test: it saturates, so a clear win and a clear loss would cancel.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    rope : float
        The region of practical equivalence: differences up to this size do not matter. Where
        there are runs it is in units of A12, so 0.06 means 0.44 to 0.56, a small effect. With
        `per_problem`, or one value per problem, it is in the variable's units.
    over, control, per_problem
        As for :func:`wilcoxon`.
    draws : int, default 50000
        Draws from the posterior.
    seed : int, default 0
        Seeds the draws.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``p_better``, ``p_equivalent`` and ``p_worse``, the probability that
        each is the likeliest outcome for a on a new problem; ``problems``, ``left_out`` and
        ``trimmed``; and ``gain``, by how much a beats b on each problem.

    References
    ----------
    Benavoli et al. (2017), Journal of Machine Learning Research 18(77), 1-36.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> errors = xr.DataArray([range(1, 7), range(2, 14, 2)], dims=["algorithm", "problem"])
    >>> bool(errors.evo.with_sense("min").evo.bayes(rope=0.1).p_better.sel(a=0, b=1) > 0.99)
    True
    """
    if not 0 <= rope < np.inf or draws < 1:
        raise ValueError(f"rope must be 0 or more and draws 1 or more, got {rope!r} and {draws!r}.")
    suite = suite_of(log, var, BAYES, over, per_problem, options)
    if suite.per_problem == "ranks" and rope >= 0.5:
        raise ValueError(
            f"With runs, rope is in units of A12 - 0.5, so {rope} would cover every difference. "
            'Pass a rope such as 0.06, or per_problem="median" for one in the units of the values.'
        )
    pairs = pairs_of(suite.samples, "none", control)
    weights = posterior_weights(suite.size, draws, seed)
    records = {"rope": rope, "seed": str(seed), **suite.records(), **pairs.records()}
    if suite.on_ranks:
        records["procedure"] = "sign"
    test = functools.partial(_bayes, suite, pairs, rope, weights)
    result = run_test(
        suite.samples, test, on_ranks=suite.on_ranks, consumed=1, effort=1000, **records
    )
    return result.drop_vars(["adjust", "significance_level"])


def posterior_weights(problems: int, draws: int, seed: int) -> Array:
    """Draw Dirichlet weights, not yet normalised, for the prior and then each problem."""
    rng = np.random.default_rng(seed)
    prior = rng.standard_gamma(_PRIOR, (1, draws), np.float32)
    return np.concatenate([prior, rng.standard_exponential((problems, draws), np.float32)])


def posterior(
    gains: Array, rope: float, weights: Array, by_signs: bool, error: Array | float = 0.0
) -> Array:
    """Return draws of the chances that a new problem goes better, equivalent and worse.

    The signed-rank test weighs the mean of each pair of problems, and the sign test each alone.
    """
    known = np.flatnonzero(np.append(True, ~np.isnan(gains)))
    points, slack = np.append(0.0, gains), np.append(0.0, np.broadcast_to(error, gains.shape))
    slack += 4 * np.finfo(float).eps * rope
    chances, total = [], sum(weights[i].astype(float) for i in known)
    for side in (points, -points):
        order = known[np.argsort(-side[known], kind="stable")]
        if by_signs:
            excess = side[order] - rope
            beyond = np.where(np.abs(excess) <= slack[order], 0.5, excess > 0)
            chances.append(
                sum(x * weights[i] for x, i in zip(beyond, order, strict=True) if x) / total
            )
        else:
            chances.append(
                _weight_of_pairs(side[order], slack[order], rope, weights, order) / total**2
            )
    better, worse = chances
    return np.stack([better, 1 - better - worse if rope else np.zeros_like(total), worse])


def _weight_of_pairs(
    points: Array, slack: Array, rope: float, weights: Array, rows: Array
) -> Array:
    """Add the weights of the pairs whose mean exceeds the rope, and half of those on its edge.

    The points descend, so the partners of each are the first few, and more than a lower one has.
    """
    total, partners = np.zeros(weights.shape[1]), np.zeros(weights.shape[1])
    counted = [0, 0]
    for i in reversed(range(len(points))):
        with np.errstate(invalid="ignore"):
            sums = points[i] + points
        excess, tolerance = np.where(np.isnan(sums), 0, sums) - 2 * rope, slack[i] + slack
        for edge, beyond in enumerate([excess > tolerance, excess >= -tolerance]):
            for partner in range(counted[edge], np.count_nonzero(beyond)):
                partners += weights[rows[partner]]
                counted[edge] += 1
        total += weights[rows[i]] * partners
    return total / 2


def _likeliest(chances: Array) -> Array:
    top = chances == chances.max(axis=0)
    shares: Array = (top / top.sum(axis=0, dtype=np.uint8)).mean(axis=1)
    return shares


def _bayes(suite: Suite, pairs: Pairs, rope: float, weights: Array, values: Array) -> Columns:
    found = suite.gains(values, pairs)
    gains, error = suite.block_gains(found)
    shares = np.full((*gains.shape[:2], 3), np.nan)
    for row, pair in np.argwhere((~np.isnan(gains)).any(axis=2)):
        chances = posterior(gains[row, pair], rope, weights, suite.on_ranks, error[row, pair])
        shares[row, pair] = _likeliest(chances)
    better, equivalent, worse = np.moveaxis(shares, 2, 0)
    return {
        "p_better": (("a", "b"), pairs.square(better, worse)),
        "p_equivalent": (("a", "b"), pairs.square(equivalent, equivalent)),
        "p_worse": (("a", "b"), pairs.square(worse, better)),
        "gain": (("a", "b", suite.over), pairs.square(found.value, -found.value)),
        **suite.coverage(pairs, found, suite.counts(values)),
    }
