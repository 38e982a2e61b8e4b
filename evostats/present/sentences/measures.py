"""Logs and measures in words. Nothing here is a test, so nothing is called better."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import clock_of
from evostats.log.names import AXES, counts_records, factors
from evostats.log.roles import default_by, words_for
from evostats.present.caveats import remarks
from evostats.present.moments import limit_words, shortfall_words
from evostats.present.outcomes import outcomes
from evostats.present.sentences.fronts import reference_front
from evostats.present.sentences.groups import rows_of
from evostats.present.slices import (
    is_all_runs,
    outer_dims,
)
from evostats.present.wording import (
    INFINITE_MEAN,
    count,
    format_label,
    format_number,
    level_name,
    series,
)
from evostats.results.records import record, record_array, without_records
from evostats.samples.published import MEANS

_NO_DATA = "No run has data."
Lines = Callable[[xr.Dataset, Sequence[Hashable], Callable[[xr.Dataset], str]], str]


def contents(log: xr.Dataset) -> str:
    """Say what a log holds."""
    dims = [dim for dim in (*factors(log), *AXES, "gene", "objective") if dim in log.dims]
    if any(values.attrs.get("score") == MEANS for values in log.data_vars.values()):
        dims = [dim for dim in dims if dim != "run"] or dims
    text = f"The log spans {series(count(log.sizes[dim], dim) for dim in dims)}"
    text = text.replace(" generation", " record") if counts_records(log) else text
    return f"{text}, with {series((name for name in log.data_vars if name != 'alive'), 12)}."


def medians(part: xr.Dataset) -> str:
    """Word each group's median and quartiles, or the mean where no more is known."""
    by = record(part, "by")
    if "q1" not in part:
        means = [format_number(x) + _for(part, label) for label, x in rows_of(part, by, "mean")]
        return f"The mean is {series(means, 20)}."
    words = []
    rows = rows_of(part, by, "n", "median", "q1", "q3")
    for (label, n, median, q1, q3), (infeasible, violation) in zip(
        rows, _infeasible_runs(part), strict=True
    ):
        text = format_number(median)
        detail = f"quartiles {format_number(q1)} to {format_number(q3)}" if n > 1 else ""
        if infeasible > 0:
            detail = f"{n - infeasible:.0f} of {n} feasible"
            detail += f", median violation {format_number(violation)}" if violation > 0 else ""
            text = "infeasible" if np.isinf(median) else text
        words.append(text + (f" ({detail})" if detail else "") + _for(part, label))
    return f"The {'median' if part['n'].max() > 1 else 'value'} is {series(words, 20)}."


def _for(part: xr.Dataset, label: Any) -> str:
    by = record(part, "by")
    return "" if is_all_runs(by, part[by]) else f" for {level_name(by, label)}"


def _infeasible_runs(part: xr.Dataset) -> Any:
    """List for each group its infeasible runs and its median violation."""
    found = (record_array(part, name) for name in ("infeasible", "median_violation"))
    columns = [np.broadcast_to(0 if x is None else x.values, part["n"].shape) for x in found]
    return np.stack(columns, axis=-1).reshape(-1, 2)


def tuned(trials: xr.Dataset) -> str:
    """Word the outcome of a parameter search."""
    best = trials.sel(trial=trials["best"])
    names = [name for name, values in trials.items() if "scale" in values.attrs]
    values = [best[name].item() for name in names]
    spelled = [f"{x:.4g}" if isinstance(x, float) else format_label(x) for x in values]
    scores = trials["score"].values[trials["setting"] == trials["best"]]
    return (
        f"The best setting is {series(map('{} = {}'.format, names, spelled))}, with a median score "
        f"of {format_number(np.median(scores))} in {count(len(scores), 'trial')}. It was chosen "
        "for those trials, so judge it on fresh seeds."
    )


def measure(result: xr.Dataset, family: str, lines: Lines) -> str:
    """Word a measure that has several variables. Of a course, the last moment is taken."""
    if family == "alleles":
        ends = [outcomes(without_records(result)[name]) for name in ("lost", "converged")]
        when = "the end of each run"
        if "generation" in result.coords and result["generation"].size == 1:
            when = level_name("generation", result["generation"].item())
        texts = [
            f"{words_for(name).capitalize()} at {when}. "
            + lines(end, outer_dims(end, [record(end, "by")]), medians)
            for name, end in zip(("lost", "converged"), ends, strict=True)
        ]
        return "\n".join([*texts, *remarks(ends[0])])
    if family == "front":
        return lines(result, result["points"].dims, reference_front)
    word = {"summary": _summary, "running time": _ert, "ecdf": _area}[family]
    data = result[["area"]] if family == "ecdf" else result
    if family == "summary" and 12 < data.sizes.get("generation", 0) >= data["n"].size / 15:
        data = data.isel(generation=[0, -1])
    text = lines(data, outer_dims(data, ()), word)
    if family != "summary":
        by = default_by(result, result.sizes, must_be_clear=False)
        text = "\n".join(filter(None, [text, limit_words(result), shortfall_words(result, by)]))
    return text


def _numbers(part: xr.Dataset, *names: str) -> list[Any]:
    return [format_number(part[name].item()) for name in names]


def _summary(part: xr.Dataset) -> str:
    median, q1, q3, mean, low, high = _numbers(part, "median", "q1", "q3", "mean", "min", "max")
    what = record(part, "subject")
    return (
        f"Over {count(part['n'], record(part, 'over'))}, {what} has the median {median} (quartiles "
        f"{q1} to {q3}), the mean {mean} and the range {low} to {high}."
    ) + (f" {INFINITE_MEAN}" if np.isinf(part["mean"]) else "")


def _ert(part: xr.Dataset) -> str:
    runs, rate = part["n"].item(), part["success_rate"].item()
    target = level_name("target", part["target"].item())
    if not runs:
        return _NO_DATA
    if not rate > 0:
        return f"The {target} was reached in none of {count(runs, 'run')}, so there is no ERT."
    interval = ""
    if {"ert_low", "ert_high"} <= {*part} and part["ert_low"].notnull():
        interval = f" (95% interval {' to '.join(_numbers(part, 'ert_low', 'ert_high'))})"
    copies = record(part, "copied_runs")
    left_out = f", without {count(copies, 'run')} copied from others" if copies else ""
    return (
        f"The expected running time is {_numbers(part, 'ert')[0]} {clock_of(part)}{interval}; "
        f"the {target} was "
        f"reached in {round(rate * runs)} of {count(runs, 'run')}{left_out}."
    )


def _area(part: xr.Dataset) -> str:
    if part["area"].isnull():
        return "There is no area: the runs are missing, or their budget is not known."
    area, horizon = _numbers(part, "area", "at_evaluations")
    restarts = " with simulated restarts" if "restarts" in record(part, "definition", "") else ""
    scale = f"on a log scale up to {horizon} {clock_of(part)}"
    return f"The area under the ECDF{restarts}, {scale}, is {area}."
