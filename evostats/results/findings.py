"""What a test's result claims: who is ahead of whom."""

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.labels import position_of
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record

# From this probability on, a posterior counts as a finding.
CREDIBLE = 0.95


def lead(result: xr.Dataset, *, textbook: bool = False) -> xr.DataArray:
    """Return 1 where a is significantly better than b, -1 where worse, 0 else; NaN if untested.

    Without a sense, better means higher. With ``textbook``, it need not pass C².
    """
    if "p_better" in result.data_vars:
        better, worse = result["p_better"], result["p_worse"]
        return ((better >= CREDIBLE).astype(int) - (worse >= CREDIBLE)).where(better.notnull())
    if "a12" in result.data_vars:
        gain = result["a12"] - 0.5
    elif "successes" in result.data_vars:  # more are better, whatever the variable's sense
        gain = result["difference"]
    elif "rank_sum" in result.data_vars:  # the statistic is the smaller of the two rank sums
        gain = (result["rank_sum"] > result["statistic"]) - 0.5
    else:
        gain = -_difference(result) if record(result, "sense") == "min" else _difference(result)
    sign = (gain > 0).astype(int) - (gain < 0)
    found = result["significant"]
    if "verdict_pvalue" in result.data_vars and not textbook:
        found = result["verdict_pvalue"].variable <= result["significance_level"]
    verdict: xr.DataArray = (sign * found).where(result["pvalue_adjusted"] >= 0)
    return verdict


def unconfirmed(result: xr.Dataset) -> xr.DataArray:
    """Return `lead` for the pairs that only the textbook test tells apart, and 0 for the others."""
    return (lead(result, textbook=True) - lead(result)).fillna(0)


def verdict_pvalue(result: xr.Dataset) -> xr.DataArray:
    """Return the adjusted p-value on which `lead` rests."""
    return result["verdict_pvalue" if "verdict_pvalue" in result.data_vars else "pvalue_adjusted"]


def _difference(result: xr.Dataset) -> xr.DataArray:
    """Return by how much the values of a exceed those of b."""
    for name in ("difference", "mean_rank_difference"):
        if name in result:
            return result[name]
    by, centre = (
        record(result, "by"),
        result["mean_rank" if "mean_rank" in result.data_vars else "mean"],
    )
    groups = result[by].values.ravel()
    sides = []
    for side in "ab":
        places = [position_of(label, groups) for label in result[side].values.ravel()]
        chosen = xr.Variable(result[side].dims, np.reshape(places, result[side].shape))
        sides.append(centre.variable.isel({by: chosen}))
    return xr.DataArray(sides[0] - sides[1])


def standings(result: xr.Dataset) -> xr.Variable:
    """Return a whole result's claims: -1 where ``a`` is found behind ``b``, 1 where ahead.

    A claim that sets no group against another is -1 too, without those dimensions.
    """
    family, by = family_of(result), record(result, "by")
    if family in ("pairwise", "curve", "posterior", "rates"):
        return lead(result).fillna(0).variable
    if family in ("estimates", "scores", "profile"):
        return _order(result, by)
    if family == "equivalence":
        return -result.variables["equivalent"].astype(int)
    if family == "control" or (family == "omnibus" and "verdict" in result.data_vars):
        verdict = result.variables["verdict"]
        is_control = np.zeros(result.sizes[by], int)
        is_control[position_of(record(result, "control"), result[by].values)] = 1
        ahead = (verdict == "+").astype(int) - (verdict == "-")
        against_control = _along(ahead, by, "a") * xr.Variable("b", is_control)
        claims: xr.Variable = against_control - _along(ahead, by, "b") * xr.Variable(
            "a", is_control
        )
        return claims
    found = _is_significant(result)
    if family != "omnibus" or "mean_rank" not in result.data_vars:
        return found.copy(data=-found.values.astype(int))
    # Such a test names only the best group, so nobody is behind any other.
    ranks = result.variables["mean_rank"]
    ranks = ranks if ranks_ascend_with_loss(result) else -ranks
    a, b = _along(ranks, by, "a"), _along(ranks, by, "b")
    behind = (a > b) & (b == ranks.fillna(np.inf).min(by))
    claims = ((a < b).astype(int) - behind) * found
    return claims


def _order(result: xr.Dataset, by: str) -> xr.Variable:
    """Return the standings that a reader takes from numbers side by side, and their intervals."""
    if "share" in result.data_vars:
        low = high = result.variables["share"].sum(record(result, "along"))
    elif "estimate" in result.data_vars:
        estimate = result["estimate"]
        if has_record(result, "control"):
            estimate = estimate.fillna(0.5)
        low, high = (result[end].fillna(estimate).variable for end in ("low", "high"))
        low, high = (-high, -low) if record(result, "best_end") == "min" else (low, high)
    else:
        low = high = result.variables["score"]
    ahead = _along(low, by, "a") > _along(high, by, "b")
    claims: xr.Variable = ahead.astype(int) - (_along(high, by, "a") < _along(low, by, "b"))
    return claims


def ranks_ascend_with_loss(result: xr.Dataset) -> bool:
    """Tell whether the lowest mean rank is the best. Over problems it always is."""
    return has_record(result, "over") or record(result, "sense") == "min"


def _is_significant(result: xr.Dataset) -> xr.Variable:
    if "significant" in result.data_vars:
        return result.variables["significant"]
    if "pvalue" in result.data_vars:
        found: xr.Variable = result.variables["pvalue"] <= record(result, "significance_level")
        return found
    return xr.Variable((), False)


def _along(values: xr.Variable, by: str, side: str) -> xr.Variable:
    return xr.Variable([side if dim == by else dim for dim in values.dims], values.data)


def stretches(moments: Array, marks: Array) -> Array:
    """Return the first and the last moment of each unbroken stretch of marks, as rows."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    spans: Array = moments[edges - np.array([0, 1])]
    return spans


def untested_between(is_tested: Array) -> Array:
    """Mark the moments, along the last axis, that have no test and lie between two that do."""
    before = np.logical_or.accumulate(is_tested, axis=-1)
    after = np.logical_or.accumulate(is_tested[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(before & after & ~is_tested)
