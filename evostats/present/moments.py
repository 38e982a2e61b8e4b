"""Where in the runs a test read its values, and what they had cost, in words."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE, EVALUATIONS, clock_of
from evostats.log.names import Log, as_dataset
from evostats.present.slices import costs_differ, group_dims, total_runs
from evostats.present.wording import count, format_label, format_range
from evostats.results.kinds import family_of
from evostats.results.records import record, record_array


def cost_words(result: Log, costs: Any) -> str:
    """Write "500 evaluations", or "2.5 to 3 seconds" for a result that went by that clock."""
    clock = clock_of(result)
    return count(costs, "evaluation") if clock == EVALUATIONS else f"{format_range(costs)} {clock}"


def limit_words(result: Log, limits: xr.Variable | None = None) -> str:
    """Say at what budget the runs were stopped, if they were: by default, as a result records."""
    ends: Any = record_array(result, "within_budget") if limits is None else limits
    if ends is None or not (finite := np.isfinite(ends)).any():
        return ""
    where = "" if finite.all() else ", where one is stated"
    return f"Runs count up to a budget of {cost_words(result, ends.where(finite))}{where}."


def shortfall_words(result: Log, by: str | None) -> str:
    """Say of an ERT or an ECDF which runs had less than the others."""
    dropped = dropped_words(record_array(result, "dropped_runs"))
    return " ".join(filter(None, [_smaller_budgets(result, by), _unfinished(result), dropped]))


def short_words(counts: xr.Variable | None) -> str:
    """Say how many runs stopped short, if any."""
    return "" if counts is None else f"{count(total_runs(counts).values, 'run')} stopped short."


def dropped_words(counts: xr.DataArray | xr.Variable | None) -> str:
    """Say how many runs that did not finish a selection has hidden, if any."""
    if counts is None or not counts.any():
        return ""
    return f"Stopped short, and left out: {count(total_runs(counts).values, 'run')}."


def _unfinished(result: Log) -> str:
    counts = record_array(result, "unfinished_runs")
    if counts is None or not counts.any():
        return ""
    runs = count(total_runs(counts).values, "run")
    return f"{runs} did not finish; a target missed by then counts as missed on the whole budget."


def _smaller_budgets(result: Log, by: str | None) -> str:
    """Say that some groups missed a target on less than a rival had."""
    cost, data = record_array(result, "cost"), as_dataset(result)
    if cost is None or by not in cost.dims or "restarts" in record(result, "definition", ""):
        return ""
    short = cost * COST_TOLERANCE < cost.fillna(0).max(by)
    if (shares := data.get("ecdf", data.get("success_rate"))) is not None:
        short = short & (shares < 1)
    effect = "which can cost them successes"
    if "ecdf" in data and "budget" in data.coords:
        short = short & (cost * COST_TOLERANCE < data["budget"])
        effect = "after which their curves stay flat"
    if not short.any():
        return ""
    had = cost_words(result, cost.where(short))
    return f"Unequal budgets: some groups spent at most {had}, {effect}."


def when_words(result: xr.Dataset) -> str:
    """Say where in the runs a test read its values, and what they had cost."""
    when = record(result, "when")
    if when == "budget" or (when == "each" and "budget" in result.coords):
        return _at_budgets(result)
    if when not in ("end", "generation", "each"):
        return ""
    where, costs = _generations(result), _costs(result)
    common = record_array(result, "common_budget")
    if common is not None and common.notnull().any():
        if not _evens_all_costs(result, common):
            capped = f"at no more than {cost_words(result, common)}"
            words = f"{where}, but {capped} where that evens out costs within 10% of the highest"
            return f"{words} ({costs})".removesuffix(" ()")
        shared = f"{cost_words(result, common)}, a budget that all groups had"
        if common.notnull().all() and when == "end":
            return f"at {shared} ({costs})"
        return f"{where}, but where costs differed at {shared} ({costs})".removesuffix(" ()")
    if where and (costs or when == "end"):
        return f"{where} ({costs or 'budget not recorded'})"
    return where


def _evens_all_costs(result: xr.Dataset, common: xr.DataArray) -> bool:
    """Tell whether every slice was read at one cost: at its common budget, or else at its end."""
    cost = record_array(result, "cost")
    by = [dim for dim in group_dims(result) if cost is not None and dim in cost.dims]
    if cost is None or not by:
        return True
    return not (cost < common.fillna(cost.fillna(0).max(by))).any()


def _generations(result: xr.Dataset) -> str:
    when = record(result, "when")
    if when == "generation":
        return f"at generation {format_label(record(result, 'at_generation'))}"
    if "generation" not in result.coords:
        return "at the end of each run" if when == "end" else ""
    labels = np.ravel(result["generation"].values)
    tested = result.get("a12" if family_of(result) == "curve" else "mean_rank")
    if tested is not None and (known := tested.notnull()).any():
        labels = labels[np.ravel(known.any([dim for dim in known.dims if dim != "generation"]))]
    ends = (" and " if labels.size == 2 else " to ").join(
        dict.fromkeys(map(format_label, [*labels[:1], *labels[-1:]]))
    )
    return f"at {'generations' if labels.size > 1 else 'generation'} {ends}"


def _costs(result: xr.Dataset) -> str:
    cost = record_array(result, "cost")
    cost = record_array(result, "at_evaluations") if cost is None else cost
    unequal = costs_differ(result)
    if cost is None or cost.isnull().all() or (record(result, "when") == "each" and not unequal):
        return ""
    unit = record(result, "cost_unit")
    amount = f"{format_range(cost)} {unit}" if unit else cost_words(result, cost)
    if unit == "logged individuals":  # counted in a few generations only
        amount = f"about {amount}"
    words = f"{'unequal budgets' if unequal else 'budget'}: {amount}"
    unknown = record_array(result, "unknown_cost")
    if unknown is not None and unknown.any():
        words += " where it was recorded, and unknown for the others"
    longest = record_array(result, "longest_run")
    if longest is not None and longest.notnull().any():
        cases = " in some cases" if longest.isnull().any() else ""
        words += f", but{cases} no run passed {format_range(longest)}"
    elif (shortest := record_array(result, "shortest_run")) is not None and shortest.count():
        least = format_range(shortest.min())
        at_ends = record(result, "when") == "end" and "generation" not in result.coords
        words += f"; runs ended from {least} on" if at_ends else f"; the cheapest run had {least}"
    return words


def _at_budgets(result: xr.Dataset) -> str:
    asked = record_array(result, "at_evaluations")
    asked = result.coords.get("budget") if asked is None else asked
    if asked is None or asked.isnull().all():
        return "at a fixed budget"
    words = f"at {cost_words(result, asked)}"
    if "budget" in asked.dims and asked.size > 1:
        words = f"at {count(asked.size, 'budget')} of {cost_words(result, asked)}"
    cost = record_array(result, "cost")
    if cost is None or not (cost < asked).any():
        return words
    stopped = f"some groups stopped at {format_range(cost.where(cost < asked))}"
    return (
        f"{words} (unequal budgets: {stopped})" if costs_differ(result) else f"{words} ({stopped})"
    )
