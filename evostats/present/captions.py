"""A test's method and its caveats in words, for captions and sentences."""

import json
import math

import numpy as np
import xarray as xr

from evostats.present.moments import when_words
from evostats.present.slices import MOMENTS, group_dims, is_all_runs, slice_dims
from evostats.present.wording import (
    count,
    format_label,
    format_range,
    level_name,
    plural,
    sense_words,
    series,
    slice_name,
)
from evostats.results.kinds import Kind, family_of, kind_of
from evostats.results.records import has_record, record, record_array

_SCALES = {"normal scores": "normal scores", "log": "a log scale", "linear": "a linear scale"}
_PER_PROBLEM = {"ranks": "ranks of the runs", "median": "median run", "mean": "mean of the runs"}


def _kind(result: xr.Dataset) -> Kind:
    kind = kind_of(result)
    assert kind is not None
    return kind


def title_and_symbol(result: xr.Dataset) -> tuple[str, str]:
    """Name a result's test, with a capital, and its statistic."""
    kind = _kind(result)
    return kind.procedures.get(record(result, "procedure"), (kind.title, kind.symbol))


def about_populations(result: xr.Dataset) -> bool:
    """Tell whether a result's samples are individuals, so that it judges no algorithm."""
    return bool(record(result, "unit") == "individual")


def comparatives(result: xr.Dataset) -> tuple[str, str]:
    """Return the words for being ahead and behind. Without a sense, nobody is better."""
    if record(result, "sense", "none") != "none":
        return "better", "worse"
    return (
        ("more often true", "less often true") if record(result, "truth") else ("higher", "lower")
    )


def method_line(result: xr.Dataset) -> str:
    """State a test's method in one sentence: test, variable, sense, unit, n, when, correction.

    Examples
    --------
    >>> import evostats
    >>> print(method_line(evostats.datasets.load("aco").evo.dunn()))
    Dunn's test on fitness (lower is better); unit: the individual, n = 10 per experiment, ...
    """
    family, head = family_of(result), title_and_symbol(result)[0]
    if family == "tuning":
        return f"{head}; {count(result.sizes.get('trial', 1), 'trial')}."
    if family == "angle":
        head += " between diversity and mean fitness"
    elif subject := record(result, "subject"):
        head += f" {'of' if family == 'medians' else 'on'} {subject}"
    if sense := sense_words(record(result, "sense")):
        head += f" ({sense})"
    if scale := _SCALES.get(record(result, "scale")):
        head += f", with effects that add on {scale}"
    if has_record(result, "control"):
        head += f", against {format_label(record(result, 'control'))}"
    parts = [head, _selection(result), _unit(result), when_words(result)]
    return "; ".join(filter(None, [*parts, *_settings(result), _correction(result)])) + "."


def _selection(result: xr.Dataset) -> str:
    """Name the levels that a selection has left of the result's factors."""
    factors = json.loads(record(result, "slices", "[]"))
    alone = [dim for dim in factors if dim in result.coords and result[dim].size == 1]
    at = {dim: result[dim].item() for dim in alone if dim not in (*MOMENTS, record(result, "over"))}
    return f"for {slice_name(at)}" if at else ""


def _unit(result: xr.Dataset) -> str:
    unit, dims = record(result, "unit"), group_dims(result)
    if unit is None:
        return ""
    words = f"unit: the {unit}"
    if "n" in result.data_vars:
        n = result["n"].values
        words += f", n = {format_range(n if len(dims) == 1 else n[n > 0])}"
        alone = any(is_all_runs(dim, result[dim]) for dim in dims if dim in result.coords)
        if dims and not (alone or has_record(result, "over")):
            words += " per cell" if ", " in record(result, "by") else f" per {dims[0]}"
    if within := _PER_PROBLEM.get(record(result, "per_problem")):
        words += f", each by the {within}"
    if about_populations(result):
        words += ", so the result is about these populations, not about algorithms"
    return words


def _settings(result: xr.Dataset) -> list[str]:
    words = []
    if "target" in result.coords and result["target"].size == 1:
        words.append(f"target {format_label(result['target'].item())}")
    if precision := record(result, "precision"):
        words.append(f"errors below {format_label(precision)} tie")
    if record(result, "constrained"):
        words.append("infeasible runs rank last, by their violation")
    if has_record(result, "rope"):
        units = " in A12" if record(result, "per_problem") == "ranks" else ""
        rope = format_label(record(result, "rope"))
        words.append(f"region of practical equivalence ±{rope}{units}")
    if has_record(result, "threshold"):
        words.append(f"similar up to {format_label(record(result, 'threshold'))}°")
    return words


def _correction(result: xr.Dataset) -> str:
    alpha, adjust = record(result, "significance_level"), record(result, "adjust", "none")
    if alpha is None:
        return ""
    family, bound = family_of(result), f"\N{GREEK SMALL LETTER ALPHA} = {format_label(alpha)}"
    if family in ("omnibus", "plain") and all(result.sizes[d] == 1 for d in slice_dims(result)):
        return bound
    if adjust == "none":
        words = f"no correction for {'pairs' if family == 'curve' else 'multiple tests'}"
    elif adjust == "built in":
        words = "the test's own correction for all pairs"
    else:
        words = f"{adjust.title()} correction over {_family_words(result)}"
    if family == "curve":
        words = f"error rate held over the whole curve, {words}"
    return f"{words}, {bound}"


def _family_words(result: xr.Dataset) -> str:
    """Say which tests were corrected together."""
    if family_of(result) != "control":
        return "the terms" if family_of(result) == "terms" else "pairs"
    if record(result, "family") == "problem":
        return "each row"
    moments, size = slice_dims(result), record_array(result, "table_size")
    if size is not None and "verdict" in result.data_vars:
        sizes = result["verdict"].sizes
        rows = math.prod(n for d, n in sizes.items() if d not in (*moments, *group_dims(result)))
        if (size != rows).any():
            return f"{format_range(size)} rows at a time, where {rows} are shown"
    apart = [dim for dim in moments if result.sizes[dim] > 1]
    return f"the cells of each {series(apart)}" if apart else "the whole table"


def caption_of(result: xr.Dataset) -> str:
    """State a test's method, and then its caveats."""
    return " ".join([method_line(result), *remarks(result)])


def is_adjusted(result: xr.Dataset) -> bool:
    """Tell whether a result's p-values were corrected for a family of more than one test."""
    if "pvalue" in result.data_vars and "pvalue_adjusted" in result.data_vars:
        return bool((result["pvalue_adjusted"] > result["pvalue"]).any())
    return bool(record(result, "adjust", "none") != "none")


def opening(text: str, result: xr.Dataset) -> str:
    """Give a sentence its capital where it opens with a factor's name, not with a user's label."""
    return text[0].upper() + text[1:] if text.startswith(f"{record(result, 'by')} ") else text


def hidden_groups(result: xr.Dataset) -> int:
    """Count the groups of a test of them all that a selection has taken out of its result."""
    if family_of(result) != "omnibus" or not {"df", "mean_rank"} <= {*result}:
        return 0
    return max(int(result["df"].max()) + 1 - result.sizes.get(record(result, "by"), 1), 0)


def remarks(result: xr.Dataset) -> list[str]:
    """Say what a reader must know of a test: that it was too small, and what it left out."""
    notes = [_too_small(result), _short_runs(result), _absent_runs(result)]
    if record(result, "score") == "mean_of_runs":
        notes.append("The result rests on means, since the runs themselves are not in the log.")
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


def _too_small(result: xr.Dataset) -> str:
    if "too_small" not in result.data_vars or not (result["too_small"] == 1).any():
        return ""
    over, alpha = record(result, "over"), format_label(record(result, "significance_level"))
    n = result.get("problems", result.get("n", xr.DataArray(np.nan))).values
    size = count(n[n > 0], over) if over else f"{count(n[n > 0], record(result, 'unit'))} per group"
    pvalue = "an adjusted p" if is_adjusted(result) else "p"
    where = "" if result["too_small"].all() else " everywhere"
    return (
        f"The design is too small: with {size}, this test cannot reach {pvalue} < {alpha}{where}, "
        "whatever the values."
    )


def _short_runs(result: xr.Dataset) -> str:
    short = record_array(result, "short_runs")
    if short is None or not short.any():
        return ""
    counts = short.variable.max([dim for dim in short.dims if dim in MOMENTS])
    by = [dim for dim in group_dims(result) if dim in counts.dims]
    counts = counts.sum([dim for dim in counts.dims if dim not in by])
    words = [count(counts.values, "run")]
    if len(by) == 1 and not is_all_runs(by[0], result[by[0]]):
        groups = zip(result[by[0]].values.tolist(), counts.values, strict=True)
        words = [f"{count(n, 'run')} of {level_name(by[0], label)}" for label, n in groups if n]
    elif by:
        words = [count(counts.sum().values, "run")]
    return f"Stopped short, and counted with the last value: {series(words)}."


def _absent_runs(result: xr.Dataset) -> str:
    absent = record_array(result, "absent_runs")
    if absent is None or not absent.any():
        return ""
    over = record(result, "over")
    absent = absent.sum(over) if over in absent.dims else absent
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
