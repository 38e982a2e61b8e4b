"""What a reader must know of a test's result, beside its finding and its method."""

import numpy as np
import xarray as xr

from evostats.log.names import factors
from evostats.present.captions import hidden_groups, is_adjusted, tested_sizes
from evostats.present.references import all_zero_words
from evostats.present.slices import group_dims, is_all_runs, slice_dims, total_runs
from evostats.present.wording import count, level_name, plural, series, slice_name
from evostats.results.records import has_record, record, record_array

_ROUNDING_NOISE = 1e-12


def remarks(result: xr.Dataset) -> list[str]:
    """Say what a reader must know of a test: that it was too small, and what it left out."""
    notes = [_too_small(result) or _few_runs(result), *_short_runs(result), _absent_runs(result)]
    if names := _marked_groups(result, "copies"):
        notes.append(
            f"{'All' if _is_everywhere(result, 'copies') else 'In some cases, all'} runs of "
            f"{series(names)} are copies of one curve, as from a deterministic algorithm or a "
            "single seed. On one problem, two such groups get no verdict."
        )
    if (copied := record_array(result, "copied_runs")) is not None and copied.any():
        runs = count(total_runs(copied).values, "run")
        names = _marked_groups(result, "copied_runs")
        runs += f" of {series(names)}" if names else ""
        notes.append(f"Left out as copies of others, as from a repeated seed: {runs}.")
    along, moments = record(result, "along"), record(result, "moments")
    if along in result.dims and moments not in (None, result.sizes[along]):
        notes.append(f"This is a selection of the {count(moments, along)} that were tested.")
    if has_record(result, "partial_generations"):
        notes.append("Only the generations that all runs have are compared; for more, select runs.")
    if names := _marked_groups(result, "single_values"):
        notes.append(f"Beside groups of runs, there is one value per problem of {series(names)}.")
    if names := _marked_groups(result, "few_digits"):
        effect = "so others that round to them tie"
        if "a" in result.dims or "verdict" in result.data_vars:
            several = result.sizes.get(record(result, "by"), 2) > 2
            effect += ", also with one another; compare those without them" if several else ""
        if record(result, "test") == "success":
            effect = "which may hide that a run missed the target"
        notes.append(f"The values of {series(names)} have few digits, {effect}.")
    if (unused := record_array(result, "unused_strata")) is not None and unused.any():
        notes.append("The instances differ, which this test ignores; mannwhitney() pairs by them.")
    if (needed := record_array(result, "strata_for_level")) is not None and needed.any():
        notes.append(
            "The instances differ, but are too few for a paired test to reach the corrected level, "
            f"so differences can be missed; {int(needed.max())} would do."
        )
    if has_record(result, "never_worse"):
        notes.append(
            "No run ever gets worse, as for a best so far, so blind search would gain too."
        )
    if record(result, "score") == "mean_of_runs":
        notes.append("The result rests on means, since the runs themselves are not in the log.")
    if names := _marked_groups(result, "published"):
        budget = ", whose budget was not checked" if has_record(result, "unknown_budget") else ""
        notes.append(f"The result rests on means, which for {series(names)} are published{budget}.")
    if "welch_pvalue" in result.data_vars:
        notes.append(
            "A difference counts only beyond the rounding of the printed means. Welch's test is "
            "approximate where runs are skewed."
        )
    notes += [_last_digits(result), *_of_aggregates(result), all_zero_words(result)]
    if hidden := hidden_groups(result):
        by = plural(record(result, "by"))
        notes.append(f"The test includes {hidden} more of the {by} than are shown.")
    of_pairs = (
        " of some pairs"
        if "left_out" in result.data_vars and "a" in result["left_out"].dims
        else ""
    )
    notes += [
        _on_problems(result, "left_out", f"Left out{of_pairs}, since a group has no value there"),
        _on_problems(result, "trimmed", "Groups were cut to equal run counts where most runs tie"),
    ]
    return [note for note in notes if note]


def _last_digits(result: xr.Dataset) -> str:
    """Count the marks of a results table whose medians agree but for a float's last digits."""
    by, control = record(result, "by"), record(result, "control")
    if not {"median", "verdict"} <= {*result} or by not in result["median"].dims:
        return ""
    is_control = [label == control for label in result[by].values.tolist()]
    if not any(is_control):
        return ""
    medians = result.variables["median"]
    gaps = abs(medians - medians.isel({by: is_control.index(True)}))
    marked = result["verdict"].isin(["+", "-"]).variable
    cells = int((marked & (gaps > 0) & (gaps < _ROUNDING_NOISE * abs(medians))).sum())
    if not cells:
        return ""
    return (
        f"For {cells:,} of the marks, the median agrees with the control's to 12 digits, so they "
        "may rest on rounding noise. Round the values, or state their precision."
    )


def _of_aggregates(result: xr.Dataset) -> list[str]:
    notes = []
    if "beyond_bounds" in result.data_vars and (most := float(result["beyond_bounds"].max())):
        notes.append(
            f"Up to {100 * most:.3g}% of a group's runs lie beyond the bounds, and all score 0."
        )
    if {"estimate", "low"} <= {*result} and (
        result["estimate"].notnull() > result["low"].notnull()
    ).any():
        notes.append("Where there is no interval, the runs are too few for one, or copies.")
    return notes


def _too_small(result: xr.Dataset) -> str:
    if "too_small" not in result.data_vars or not (result["too_small"] == 1).any():
        return ""
    over, unit = record(result, "over"), record(result, "unit")
    alpha = f"{record(result, 'significance_level'):.3g}"
    size = count(tested_sizes(result), unit) + ("" if over else " per group")
    pvalue = "an adjusted p" if is_adjusted(result) else "p"
    where = "" if result["too_small"].all() else " everywhere"
    return (
        f"The design is too small: with {size}, this test cannot reach {pvalue} < {alpha}{where}, "
        "whatever the values."
    )


def _few_runs(result: xr.Dataset) -> str:
    needed = record_array(result, "runs_for_level")
    if needed is None or not needed.any():
        return ""
    if record(result, "by") == "generation":
        return f"So few runs can show a false change too often; {int(needed.max())} runs would do."
    return (
        "With so few runs, false verdicts exceed the significance level where one group's spread "
        f"is much the wider; {int(needed.max())} runs in each group would do."
    )


def _marked_groups(result: xr.Dataset, name: str) -> list[str]:
    """Name the groups that a record marks anywhere."""
    marks, dims = record_array(result, name), group_dims(result)
    if marks is None or not set(dims) <= set(result.coords) or dims == ["generation"]:
        return []
    if any(is_all_runs(dim, result[dim]) for dim in dims):
        return []
    marks = (marks > 0).any([dim for dim in marks.dims if dim not in dims])
    marks = marks.expand_dims([dim for dim in dims if dim not in marks.dims]).transpose(*dims)
    return [
        slice_name({dim: marks[dim].values.tolist()[i] for dim, i in zip(dims, index, strict=True)})
        for index in np.argwhere(marks.values)
    ]


def _is_everywhere(result: xr.Dataset, name: str) -> bool:
    """Tell whether the groups that a record marks anywhere are marked in every slice."""
    marks = record_array(result, name)
    assert marks is not None
    others = [dim for dim in marks.dims if dim not in group_dims(result)]
    return bool(((marks > 0).any(others) == (marks > 0).all(others)).all())


def _short_runs(result: xr.Dataset) -> list[str]:
    fates = {"short_runs": "counted with the last value", "dropped_runs": "left out"}
    lacking = (record_array(result, name) for name in ("absent_runs", "dropped_runs"))
    if any(counts is not None and counts.any() for counts in lacking):
        fates["short_runs"] = "counted where it has a value"
    runs = {fate: runs_by_group(result, name) for name, fate in fates.items()}
    return [f"Stopped short, and {fate}: {words}." for fate, words in runs.items() if words]


def runs_by_group(result: xr.Dataset, name: str) -> str:
    """Word a record that counts runs, as in "4 runs of B"."""
    short = record_array(result, name)
    if short is None or not short.any():
        return ""
    by = [dim for dim in group_dims(result) if dim in factors(short)]
    words = [count(total_runs(short).values, "run")]
    if len(by) == 1 and not is_all_runs(by[0], result[by[0]]):
        groups = zip(result[by[0]].values.tolist(), total_runs(short, by).values, strict=True)
        words = [f"{count(n, 'run')} of {level_name(by[0], label)}" for label, n in groups if n]
    return series(words)


def _absent_runs(result: xr.Dataset) -> str:
    absent = record_array(result, "absent_runs")
    if absent is None or not absent.any():
        return ""
    over = record(result, "over")
    absent = absent.sum(over) if over in factors(absent) else absent
    runs = count(int(absent.max()), "run")
    return (
        f"{f'Up to {runs}' if absent.size > 1 else runs} had no value at that point, having ended "
        "or not begun, and left the test."
    )


def _on_problems(result: xr.Dataset, name: str, reason: str) -> str:
    over = record(result, "over")
    if name not in result.data_vars or over not in result.coords:
        return ""
    result = result.assign({name: result[name] == 1})  # where() leaves NaN among booleans
    if not result[name].any():
        return ""
    marks = result[name].any([dim for dim in result[name].dims if dim != over]).values
    names = [level_name(over, x) for x in np.ravel(result[over].values)[np.ravel(marks)].tolist()]
    apart = [dim for dim in slice_dims(result) if dim in result[name].dims]
    if (result[name].any(apart) != result[name].all(apart)).any():
        reason += f", for some levels of {series(apart)}"
    return f"{reason}: {series(names)}."
