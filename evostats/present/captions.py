"""A test's method and its caveats in words, for captions and sentences."""

import json
import math

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.present.moments import when_words
from evostats.present.references import reference_words
from evostats.present.slices import MOMENTS, group_dims, is_all_runs, slice_dims
from evostats.present.wording import (
    count,
    format_label,
    format_range,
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
    sense = record(result, "sense", "none")
    if sense != "none" and about_populations(result) and record(result, "by") == "generation":
        # Chance alone moves one population, so its change is no gain.
        return ("lower", "higher") if sense == "min" else ("higher", "lower")
    if sense != "none":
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
        if record(result, "sense") == "max":
            head += ", negated, so that rho is positive where diversity falls as the fitness rises"
    elif subject := record(result, "subject"):
        head += f" {'of' if family in ('medians', 'surfaces') else 'on'} {subject}"
    if family in ("estimates", "scores"):  # the result has a direction of its own
        head += (
            f" (a {'lower' if record(result, 'best_end') == 'min' else 'higher'} result is better)"
        )
    elif family != "angle" and (sense := sense_words(record(result, "sense"))):
        head += f" ({sense})"
    if scale := _SCALES.get(record(result, "scale")):
        head += f", with effects that add on {scale}"
        if scale == "normal scores":
            head += ", and interactions that no other scale explains"
            head += " (skewed noise or unequal spread can raise a 5% error rate to 7%)"
    if has_record(result, "control"):
        head += f", against {format_label(record(result, 'control'))}"
    parts = [head, _selection(result), _unit(result), when_words(result)]
    line = "; ".join(filter(None, [*parts, *_settings(result), _correction(result)]))
    return f"{line}. {reference_words(result)}".rstrip()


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
    if has_record(result, "block"):
        marked = "left_out" in result.data_vars and "problem" in result["left_out"].dims
        used = _used_problems(result) if marked else result["problem"].size
        words += f", averaged over its problems ({count(used, 'problem')} in all)"
    if "n" in result.data_vars:
        words += f", n = {format_range(tested_sizes(result))}"
        alone = any(is_all_runs(dim, result[dim]) for dim in dims if dim in result.coords)
        if dims and not (alone or has_record(result, "over")):
            words += " per cell" if ", " in record(result, "by") else f" per {dims[0]}"
        if family_of(result) in ("estimates", "profile", "scores") and "left_out" in result:
            words += f" on {count(_used_problems(result), 'problem')}"
    if within := _PER_PROBLEM.get(record(result, "per_problem")):
        words += f", each by the {within}"
    if about_populations(result):
        words += ", so the result is about these populations, not about algorithms"
    return words


def _used_problems(result: xr.Dataset) -> xr.DataArray:
    """Count the problems of each test in a result."""
    used, inside = result["left_out"] != 1, record_array(result, "in_split")
    counts = (used if inside is None else used & inside).sum("problem")
    return counts.where(counts["a"] != counts["b"]) if {"a", "b"} <= {*counts.coords} else counts


def tested_sizes(result: xr.Dataset) -> Array:
    """List the sizes of a result's samples. A pair over problems has those that both ran."""
    sizes = result.get("n", xr.DataArray(np.nan))
    if "problems" in result.data_vars and {"a", "b"} <= {*result.coords}:
        sizes = result["problems"].where(result["a"] != result["b"])
    elif "problems" in result.data_vars:
        sizes = result["problems"]
    return np.asarray(sizes.values[sizes.values > 0] if (sizes > 0).any() else sizes.values)


def _settings(result: xr.Dataset) -> list[str]:
    words = [record(result, "definition", ""), _pairing(result)]
    if {"verdict_pvalue", "textbook_verdict"} & {*result} or family_of(result) == "curve":
        words.append("a verdict also needs the C² test, which allows for unequal spread")
    if "welch_pvalue" in result.data_vars and len({*result["n"].values.flat} - {0}) > 1:
        words.append("with unequal n, a verdict also needs Student's test")
    if has_record(result, "thinned"):
        words.append(f"evenly spaced ones of {record(result, 'thinned'):,} generations")
    if "target" in result.coords and result["target"].size == 1:
        words.append(f"target {format_label(result['target'].item())}")
    if precision := record(result, "precision"):
        words.append(f"errors below {format_label(precision)} tie")
    if record(result, "constrained"):
        words.append(_constraints(result))
    if has_record(result, "rope"):
        units = " in A12" if record(result, "per_problem") == "ranks" else ""
        rope = format_label(record(result, "rope"))
        words.append(f"region of practical equivalence ±{rope}{units}")
    if has_record(result, "threshold"):
        words.append(f"similar up to {format_label(record(result, 'threshold'))}°")
    return words


def _constraints(result: xr.Dataset) -> str:
    points = "individuals" if about_populations(result) else "runs"
    by_order = family_of(result) not in ("estimates", "profile", "rates", "distribution", "medians")
    if by_order or record(result, "procedure") == "improvement":
        return f"infeasible {points} rank last, by their violation"
    return f"infeasible {points} count as infinitely bad"


def _pairing(result: xr.Dataset) -> str:
    """Say where runs were compared within their strata, or by the strata's medians."""
    outcome = "least_margin" if family_of(result) == "equivalence" else "pvalue_adjusted"
    if not {"paired", "by_medians", outcome} & {*result} > {outcome}:
        return ""
    strata, tested = record(result, "strata"), result[outcome].notnull()
    tested = tested & (result["a"] != result["b"]) if "a" in result.coords else tested
    ways = {
        "paired": f"paired by {strata} (signed ranks for one run each, else van Elteren's test)",
        "by_medians": f"on the median of each {strata}, since the groups share none",
    }
    words = []
    for name, way in ways.items():
        if name in result.data_vars and (marks := (result[name] == 1) & tested).any():
            where = "" if marks.sum() == tested.sum() else f", where {plural(strata)} matter"
            words.append(way + where)
    return "; ".join(words)


def _correction(result: xr.Dataset) -> str:
    alpha, adjust = record(result, "significance_level"), record(result, "adjust", "none")
    if alpha is None:
        return ""
    family, bound = family_of(result), f"\N{GREEK SMALL LETTER ALPHA} = {alpha:.3g}"
    if family == "rates" and not has_record(result, "adjust"):
        return ""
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
            return (
                f"the tested cells of {format_range(size)} rows at a time, where {rows} are shown"
            )
    apart = [dim for dim in moments if result.sizes[dim] > 1]
    return f"the cells of each {series(apart)}" if apart else "the whole table"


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
    if "df_error" in result.data_vars:  # its degrees of freedom do not count the groups
        return 0
    return max(int(result["df"].max()) + 1 - result.sizes.get(record(result, "by"), 1), 0)
