"""How often runs reach a target: rates with exact intervals, and Fisher's test of the pairs."""

import functools
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.inference.adjust import Adjustment
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.running import Columns, run_test
from evostats.inference.two_groups import noting_unused_strata
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset
from evostats.measures.runtimes import clopper_pearson
from evostats.measures.values import as_errors
from evostats.results.kinds import Kind, built_in
from evostats.samples.digits import with_ties_as_doubts
from evostats.samples.errors import one_target, require_known
from evostats.samples.estimates import require_runs, resolve_runs
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

SUCCESS = built_in(Kind("success", "Success rate", "rates"))


@takes_sample_options
def success(
    log: Log,
    target: Any = None,
    var: str | None = None,
    *,
    adjust: Adjustment | None = "holm",
    control: Any = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find the share of runs that reach a target, and test which groups do so more often.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it, with a sense.
    target : float or DataArray, optional
        A value of the variable, reached by equal or better ones. A DataArray may vary with a
        factor, as ``log.optimum + 1e-3`` does. By default an error of `precision`, else of 1e-8.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    adjust, control
        As for :func:`mannwhitney`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per group: ``n``, ``successes``, ``rate``, and Clopper and Pearson's ``low`` and ``high``,
        with confidence 1 - `alpha`. With several groups, over ``a`` and ``b``: ``difference`` of
        the rates, and ``pvalue``, ``pvalue_adjusted`` and ``significant`` of Fisher's two-sided
        exact test.

    Examples
    --------
    >>> import evostats
    >>> logs = {"GA": [0, 3, 4, 5], "DE": [0, 0, 1, 2]}
    >>> log = evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in logs.items()})
    >>> log.evo.success(1).rate.values
    array([0.25, 0.75])
    """
    dataset = as_dataset(log)
    samples = with_ties_as_doubts(resolve_runs(dataset, var, SUCCESS, options, paired=None))
    require_runs(samples)
    role = samples.role
    goal, words = one_target(dataset, role, target, options.get("precision"))
    if dataset[role.name].dtype.kind == "f":  # a float32 run that logged the target has reached it
        goal = goal.astype(dataset[role.name].dtype).astype(float)
    goals = samples.like_values(as_errors(role, goal) if "errors" in samples.records else goal)
    require_known(samples, goals, "success needs a target, or an 'optimum',")
    samples, pairs, records = with_pairs(samples, adjust, control, words)
    doubts = [replace(x, best=None if x.best is None else x.best - goals) for x in samples.doubts]
    samples = replace(samples, values=samples.values - goals, doubts=tuple(doubts))
    test = functools.partial(rates_of, samples.group, samples.require_sign(), samples.alpha, pairs)
    return run_test(samples, test, **records)


def with_pairs(
    samples: Samples, adjust: Adjustment | None, control: Any, goal: str
) -> tuple[Samples, Pairs | None, dict[str, Any]]:
    """Choose the pairs whose rates are tested, if there are any, and word the method."""
    definition = f"a success is {goal}; {100 * (1 - samples.alpha):g}% Clopper-Pearson intervals"
    if samples.values.shape[-2] < 2:
        return samples, None, {"definition": definition}
    pairs = pairs_of(samples, adjust, control)
    records = {"definition": f"{definition}; Fisher's exact test", **pairs.records()}
    return noting_unused_strata(samples), pairs, records


def rates_of(by: str, sign: float, alpha: float, pairs: Pairs | None, gaps: Array) -> Columns:
    """Count the runs whose gap to their target is closed, and test the pairs."""
    n, successes = (~np.isnan(gaps)).sum(axis=2), (sign * gaps <= 0).sum(axis=2)
    rate = successes / np.where(n > 0, n, np.nan)
    low, high = clopper_pearson(successes, n, alpha)
    per_group = {"n": n, "successes": successes, "rate": rate, "low": low, "high": high}
    columns: Columns = {name: ((by,), array) for name, array in per_group.items()}
    if pairs is None:
        return columns
    a, b = pairs.a, pairs.b
    pvalue = fisher_pvalues(successes[:, a], n[:, a], successes[:, b], n[:, b])
    smallest = fisher_pvalues(n[:, a], n[:, a], np.zeros_like(n[:, b]), n[:, b])
    gap = rate[:, a] - rate[:, b]
    columns["difference"] = (("a", "b"), pairs.square(gap, -gap, np.where(n > 0, 0.0, np.nan)))
    return columns | pairs.verdicts(pvalue, smallest, n)


def fisher_pvalues(hits_a: Array, n_a: Array, hits_b: Array, n_b: Array) -> Array:
    """Return two-sided p-values of Fisher's exact test; NaN where a group is empty."""
    tables = zip(*(x.ravel().tolist() for x in (hits_a, n_a, hits_b, n_b)), strict=True)
    return np.reshape([_fisher_pvalue(*table) for table in tables], hits_a.shape)


@functools.lru_cache(maxsize=2**14)
def _fisher_pvalue(hits_a: int, n_a: int, hits_b: int, n_b: int) -> float:
    """Add the chances of all tables with these margins that are no likelier than this one."""
    from scipy.special import gammaln

    if not (n_a and n_b):
        return np.nan
    hits = hits_a + hits_b
    of_a = np.arange(max(hits - n_b, 0), min(hits, n_a) + 1)
    cells = np.array([of_a, n_a - of_a, hits - of_a, n_b - hits + of_a])
    log_weights = -gammaln(cells + 1).sum(axis=0)
    weights = np.exp(log_weights - log_weights.max())
    no_likelier = log_weights <= log_weights[hits_a - of_a[0]] + 1e-9
    return float(weights[no_likelier].sum() / weights.sum())
