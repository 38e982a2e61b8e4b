"""All algorithms over many problems: the tests of Friedman, Quade, and Hodges and Lehmann."""

import functools
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment, adjusted
from evostats.inference.arithmetic import (
    differences,
    nan_where,
    ranks_within_rounding,
    ratio,
    two_sided_normal,
)
from evostats.inference.generations import (
    PROCEDURES,
    differences_of_generations,
    procedure_for,
)
from evostats.inference.normal_range import range_quantile
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.problems import (
    PerProblem,
    Suite,
    complete_ranks,
    suite_of,
)
from evostats.inference.running import Columns, in_blocks, run_test
from evostats.inference.small_samples import exact_friedman
from evostats.inference.wilcoxon import signed_ranks
from evostats.kernels.blocks import Array
from evostats.log.names import Log, listing, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

FRIEDMAN = built_in(
    Kind(
        "friedman",
        "Friedman test",
        "omnibus",
        symbol="\N{GREEK SMALL LETTER CHI}²",
        citation="Friedman, M. (1937). The use of ranks to avoid the assumption of normality "
        "implicit in the analysis of variance. Journal of the American Statistical "
        "Association 32, 675-701.",
        procedures={
            "quade": ("Quade test", "F"),
            **PROCEDURES,
            "aligned": ("Friedman aligned-ranks test", "\N{GREEK SMALL LETTER CHI}²"),
        },
        over_problems=True,
    )
)


@takes_sample_options
def friedman(
    log: Log,
    var: str | None = None,
    *,
    over: str | None = None,
    method: Literal["friedman", "quade", "aligned"] = "friedman",
    per_problem: PerProblem | None = None,
    control: Any = None,
    adjust: Adjustment | None = "holm",
    published: Log | None = None,
    split: str | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test whether any algorithms differ over problems, by their ranks on each.

    A problem that lacks an algorithm is left out whole. Where run counts differ and most runs
    tie, a small group would win by chance. There, each group gives a random subset of its runs, as
    many as the smallest has, and ``trimmed`` marks the problem.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    over : str, optional
        The blocks within which groups are ranked. By default the problems, of which those that are
        one function in several dimensions count once; ``"problem"`` counts each. With
        ``by="generation"`` and ``over="run"``, the ranks get the test for repeated measures that
        :func:`kruskal` describes.
    method : {"friedman", "quade", "aligned"}, default "friedman"
        Quade's test and aligned ranks weigh problems by their spread, so they depend on scale.
    per_problem : {"ranks", "median", "mean"}, optional
        Where there are runs, Friedman's test by default orders groups by the mean rank of their
        runs, and the other two by their median.
    control : label, optional
        Compare each group's mean rank with this one's, in place of the verdicts on all pairs.
    adjust : str, default "holm"
        The correction of the comparisons with `control`, as for :func:`mannwhitney`.
    published : Dataset, optional
        A summary table of further rivals. All groups are then compared by their means.
    split : str, optional
        A label of the problems, such as ``"dimension"``. Each of its levels gets its own result.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        ``statistic`` (ties corrected), ``df``, ``pvalue``, ``n`` (problems used), ``left_out`` and
        ``mean_rank`` (1 is best). Friedman's test adds ``iman_davenport``,
        ``iman_davenport_pvalue`` and Nemenyi's ``critical_difference``. Unless it runs along
        generations or budgets, the result also has ``wilcoxon_significant``, the Holm-adjusted
        verdicts of :func:`wilcoxon`, and ``pair_verdict``, which gives the critical-difference
        diagram its bars: 1 where a is better than b, and -1 where worse. These are Wilcoxon's
        verdicts, or Nemenyi's where ``by_nemenyi`` says that the problems are too few for those.
        A finding on few problems gets its exact p-value, where that is larger, and
        ``by_permutation`` marks it. With `control`, per group: ``z`` (positive where it ranks
        better), ``control_pvalue``, ``control_pvalue_adjusted``, and ``verdict``, as for
        :func:`compare`. A mark also needs the test of all groups to be significant.

    References
    ----------
    Demšar (2006), Journal of Machine Learning Research 7, 1-30.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> errors = xr.DataArray([[1, 5, 2], [2, 6, 3], [3, 7, 1]], dims=["algorithm", "problem"])
    >>> errors.evo.with_sense("min").evo.friedman().mean_rank.round(2).values
    array([1.33, 2.33, 2.33])
    """
    require_choice("method", method, _METHODS)
    if method != "friedman":
        require_choice(f"For {method}, control", control, [None])
        per_problem = per_problem or ("median" if published is None else "mean")
        require_choice(f"For {method}, per_problem", per_problem, ("median", "mean"))
    suite = suite_of(log, var, FRIEDMAN, over, per_problem, options, published, split)
    return friedman_of(suite, method, control, adjust)


def friedman_of(
    suite: Suite, method: str = "friedman", control: Any = None, adjust: Adjustment | None = "holm"
) -> xr.Dataset:
    """Test a suite's groups."""
    samples = suite.samples
    if samples.is_repeated:
        require_choice("Over generations, method", method, ["friedman"])
        require_choice("Over generations, control", control, [None])
        of_generations = functools.partial(_of_generations, suite.sign)
        records: dict[str, Any] = suite.records() | {
            "procedure": procedure_for(samples.sizes["generation"])
        }
        return run_test(samples, of_generations, consumed=1, **records)
    pairs = None if samples.records["when"] == "each" else pairs_of(samples, "holm")
    records = suite.records()
    if control is not None:
        pairs = pairs_of(samples, adjust, control)
        correction = "no" if pairs.adjust == "none" else pairs.adjust.title()
        records |= pairs.records()
        records["definition"] = f"z tests of the mean ranks, with {correction} correction"
    test = functools.partial(_test, suite, method, pairs)
    result = run_test(
        samples, test, on_ranks=suite.on_ranks, consumed=1, procedure=method, **records
    )
    if result["n"].max() < 2:
        raise _too_few_complete(samples)
    return result


def _too_few_complete(samples: Samples) -> ValueError:
    lacking = (samples.n == 0).any(axis=-2).reshape(-1, samples.n.shape[-1])
    anywhere, remedy = lacking.any(axis=0), "Use"
    if (~anywhere).sum() > 1:
        remedy = f"Leave out {listing(samples.labels(samples.group)[anywhere])}, or use"
    elif (~lacking).sum(axis=1).max() > 1:
        remedy = (
            f"Select one level of {listing(samples.slices[:-1])} and the {samples.group}s that it "
            "has, or use"
        )
    return ValueError(
        f"Fewer than two of the {samples.records['unit']}s have every {samples.group}. "
        f"{remedy} wilcoxon(), which goes pair by pair."
    )


def without_problems(suite: Suite, left_out: Array) -> tuple[Array, Array, Array]:
    """Test without each set of problems that ``(set, problem)`` marks.

    Returns ``n``, ``mean_rank`` and ``pair_verdict`` for each set and slice.
    """
    samples, pairs = suite.samples, pairs_of(suite.samples, "holm")

    def test(values: Array, marks: Array) -> Columns:
        columns = _test(suite, "friedman", pairs, np.where(marks[..., None, None], np.nan, values))
        return {name: columns[name] for name in ("n", "mean_rank", "pair_verdict")}

    values = samples.ranked() if suite.on_ranks else samples.values
    marks = np.expand_dims(left_out, tuple(range(1, len(samples.slices))))
    columns = in_blocks(values[None], test, 3, marks)
    return columns["n"][1], columns["mean_rank"][1], columns["pair_verdict"][1]


def _test(suite: Suite, method: str, pairs: Pairs | None, values: Array) -> Columns:
    from scipy.special import gammaln

    losses = suite.losses(values)
    left_out = np.asarray(np.isnan(losses).any(axis=2))
    losses = suite.block_losses(losses, as_ranks=method == "friedman")
    ranks, complete, mean_rank = complete_ranks(losses)
    losses = np.where(complete[:, :, None], losses, np.nan)
    count, groups = complete.sum(axis=1), losses.shape[2]
    n = np.where(count > 1, count, np.nan)
    # The chance that every problem ranks the groups alike, which is the rarest outcome.
    unanimous = np.exp((1 - n) * gammaln(groups + 1))
    columns = _METHODS[method](suite, losses, ranks, n, unanimous)
    columns.setdefault("mean_rank", mean_rank)
    by = suite.samples.group
    result: Columns = {name: ((by,) if x.ndim > 1 else (), x) for name, x in columns.items()}
    result |= {
        "df": ((), np.full(len(n), groups - 1)),
        "n": ((), count),
        "left_out": ((suite.over,), left_out),
        "trimmed": ((suite.over,), suite.trimmed(values) & ~left_out),
        "too_small": ((), unanimous > suite.samples.alpha),
    }
    if pairs is not None and pairs.controls:
        result |= {name: ((by,), x) for name, x in _against_control(pairs, n, columns).items()}
    elif pairs is not None:
        result |= _pair_verdicts(suite, pairs, values, columns)
    return result


def _against_control(pairs: Pairs, n: Array, omnibus: dict[str, Array]) -> dict[str, Array]:
    """Test each mean rank against the control's, as in Demšar (2006), section 3.2.2."""
    ranks, control = omnibus["mean_rank"], pairs.b[0]
    z = (ranks[:, [control]] - ranks) / np.sqrt(pairs.groups * (pairs.groups + 1) / (6 * n))[
        :, None
    ]
    z[:, control] = np.nan
    pvalue = two_sided_normal(z)
    corrected = adjusted(pvalue, pairs.adjust)
    # On few problems the normal curve is liberal, and the test of all groups is exact.
    found = (corrected <= pairs.alpha) & (omnibus["pvalue"] <= pairs.alpha)[:, None]
    verdict = np.select([np.isnan(z), ~found, z > 0], ["", "=", "+"], "-")
    return {
        "z": z,
        "control_pvalue": pvalue,
        "control_pvalue_adjusted": corrected,
        "verdict": verdict,
    }


def _pair_verdicts(suite: Suite, pairs: Pairs, values: Array, omnibus: dict[str, Array]) -> Columns:
    """Say which of each pair is better, by a test that can tell at this size."""
    tested = {name: array for name, (_, array) in signed_ranks(suite, pairs, values).items()}
    sums = np.nan_to_num(tested["rank_sum"])
    verdict = np.sign(sums - sums.swapaxes(1, 2)) * tested["significant"]
    by_nemenyi = np.zeros(len(values), bool)
    if "critical_difference" in omnibus:
        ranks, least = omnibus["mean_rank"], omnibus["critical_difference"]
        gain = np.nan_to_num(ranks[:, None, :] - ranks[:, :, None])
        # On few problems, Nemenyi's test holds its level only after a finding on all groups.
        found = omnibus["pvalue"] <= pairs.alpha
        apart = (np.abs(gain) > least[:, None, None]) & found[:, None, None]
        by_nemenyi = tested["too_small"] & (least < pairs.groups - 1) & (pairs.groups > 2)
        verdict[by_nemenyi] = (np.sign(gain) * apart)[by_nemenyi]
    return {
        "wilcoxon_significant": (("a", "b"), tested["significant"]),
        "pair_verdict": (("a", "b"), verdict.astype(int)),
        "by_nemenyi": ((), by_nemenyi),
    }


def _of_generations(sign: float, values: Array) -> Columns:
    """Test ``(row, run, generation, 1)``."""
    losses = sign * values[..., 0].swapaxes(1, 2)
    ran = (~np.isnan(losses)).sum(axis=1) > 0
    return differences_of_generations(losses) | {
        "n": ((), ran.sum(axis=1)),
        "left_out": (("run",), ~ran),
    }


def _variance_ratio(scores: Array, n: Array, unanimous: Array) -> tuple[Array, Array, Array]:
    """Return chi-squared, F and F's p-value for scores that sum to 0 within each problem."""
    from scipy.special import fdtrc

    groups = scores.shape[2]
    scores = np.nan_to_num(scores)
    between = (scores.sum(axis=1) ** 2).sum(axis=1) / n
    total = (scores**2).sum(axis=(1, 2))
    f = ratio((n - 1) * between, np.maximum(total - between, 0))
    pvalue = np.where(f == np.inf, unanimous, fdtrc(groups - 1, (groups - 1) * (n - 1), f))
    return ratio((groups - 1) * n * between, total), f, pvalue


def _friedman(
    suite: Suite, losses: Array, ranks: Array, n: Array, unanimous: Array
) -> dict[str, Array]:
    from scipy.special import chdtrc

    groups = ranks.shape[2]
    statistic, f, f_pvalue = _variance_ratio(ranks - (groups + 1) / 2, n, unanimous)
    quantile = range_quantile(groups, suite.samples.alpha)
    pvalue = chdtrc(groups - 1, statistic)
    found, counted = np.fmin(pvalue, f_pvalue) <= suite.samples.alpha, np.zeros(len(n), bool)
    for row in np.flatnonzero(found):
        exact = exact_friedman(ranks[row])
        alpha = suite.samples.alpha
        if f_pvalue[row] <= alpha < exact:
            f_pvalue[row] = exact
        if pvalue[row] <= alpha and pvalue[row] < exact:
            pvalue[row], counted[row] = exact, True
    return {
        "statistic": statistic,
        "pvalue": pvalue,
        "by_permutation": counted,
        "iman_davenport": f,
        "iman_davenport_pvalue": f_pvalue,
        "critical_difference": quantile * np.sqrt(groups * (groups + 1) / (12 * n)),
    }


def _quade(
    suite: Suite, losses: Array, ranks: Array, n: Array, unanimous: Array
) -> dict[str, Array]:
    ranges = differences(losses.max(axis=2), losses.min(axis=2), suite.samples.epsilon)
    weights = ranks_within_rounding(*ranges)[0][:, :, None]
    _, statistic, pvalue = _variance_ratio(
        weights * (ranks - (ranks.shape[2] + 1) / 2), n, unanimous
    )
    mean_rank = np.nansum(weights * ranks, axis=1) / (n * (n + 1) / 2)[:, None]
    return {"statistic": statistic, "pvalue": pvalue, "mean_rank": mean_rank}


def _aligned(
    suite: Suite, losses: Array, ranks: Array, n: Array, unanimous: Array
) -> dict[str, Array]:
    from scipy.special import chdtrc

    if np.isinf(losses).any():
        raise ValueError(
            'Aligned ranks subtract means, so they need finite values. Use "friedman".'
        )
    groups = losses.shape[2]
    gaps = losses - losses.mean(axis=2, keepdims=True)
    error = nan_where(4 * suite.samples.epsilon * np.abs(losses).max(axis=2, keepdims=True), gaps)
    sizes, zero = ranks_within_rounding(np.abs(gaps), np.nan_to_num(error))
    signed = np.where(zero, 0, sizes * np.sign(gaps).reshape(sizes.shape))
    aligned = kernels.ranks.midranks(signed)[0].reshape(losses.shape)
    centred = np.nan_to_num(aligned - aligned.mean(axis=2, keepdims=True))
    between, total = (centred.sum(axis=1) ** 2).sum(axis=1), (centred**2).sum(axis=(1, 2))
    statistic = nan_where(ratio((groups - 1) * between, total), n)
    mean_rank = np.nansum(aligned, axis=1) / n[:, None]
    return {"statistic": statistic, "pvalue": chdtrc(groups - 1, statistic), "mean_rank": mean_rank}


_METHODS = {"friedman": _friedman, "quade": _quade, "aligned": _aligned}
