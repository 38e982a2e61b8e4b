"""Success rates, equivalence, and a suite's aggregates, profiles and scores, for one slice each."""

import numpy as np
import xarray as xr

from evostats.log.clock import clock_of
from evostats.present.captions import opening, title_and_symbol
from evostats.present.landmarks import at_landmarks
from evostats.present.sentences.groups import rows_of
from evostats.present.slices import is_all_runs, tested_pairs, with_dims
from evostats.present.wording import format_number, level_name, p_equals, series
from evostats.results.findings import lead
from evostats.results.records import has_record, record

_MOST_NAMED, _NO_DATA = 20, "No run has data."


def _for_group(part: xr.Dataset, label: object) -> str:
    by = record(part, "by")
    return "" if is_all_runs(by, part[by]) else f" for {level_name(by, label)}"


def _percent(share: float) -> str:
    return f"{format_number(100 * share, 3)}%"


def _pairs(part: xr.Dataset) -> list[tuple[str, str, xr.Dataset]]:
    by, part = record(part, "by"), with_dims(part, "a", "b")
    pairs = (part.isel(a=row, b=column) for row, column in tested_pairs(part))
    return [(level_name(by, x["a"].item()), level_name(by, x["b"].item()), x) for x in pairs]


def rates(part: xr.Dataset) -> str:
    """Word success rates, and the pairs that differ in them."""
    by, alpha = record(part, "by"), record(part, "significance_level")
    words = [
        f"{hits} of {n} ({_percent(rate)}, interval {_percent(low)} to {_percent(high)})"
        + _for_group(part, label)
        for label, n, hits, rate, low, high in rows_of(
            part, by, "n", "successes", "rate", "low", "high"
        )
        if n
    ]
    if not words:
        return _NO_DATA
    of_feasibility = "mean_violation" in part.data_vars
    are, does = ("end feasible", "ends feasible") if of_feasibility else ("succeed", "succeeds")
    text = f"The runs that {are} are {series(words, _MOST_NAMED)}."
    if of_feasibility:
        rows = rows_of(part, by, "mean_violation")
        means = [format_number(x) + _for_group(part, label) for label, x in rows if x >= 0]
        text += f" The mean violation is {series(means, _MOST_NAMED)}."
    if "significant" not in part.data_vars or part["pvalue"].isnull().all():
        return text
    found = [
        f"{a if lead(pair) > 0 else b} {does} more often than {b if lead(pair) > 0 else a} "
        f"(adjusted {p_equals(pair['pvalue_adjusted'].item(), alpha)})"
        for a, b, pair in _pairs(part)
        if pair["significant"]
    ]
    finding = opening(series(found, _MOST_NAMED), part) if found else "No difference was detected"
    return f"{text} {finding}."


def equivalence(part: xr.Dataset) -> str:
    """Word which pairs are shown to be alike. The others are not thereby different."""
    sentences = []
    for a, b, pair in _pairs(part):
        a12, low, high = (pair[name].item() for name in ("a12", "a12_low", "a12_high"))
        claim = "are equivalent" if pair["equivalent"] else "are not shown to be equivalent"
        evidence = f"{claim} (A12 = {a12:.2f}, interval {low:.3f} to {high:.3f})"
        text = f"{a} and {b} {'could not be tested' if np.isnan(low) else evidence}."
        sentences.append(opening(text, part))
    if len(sentences) <= _MOST_NAMED:
        return " ".join(sentences)
    alike = [f"{a} with {b}" for a, b, pair in _pairs(part) if pair["equivalent"]]
    return f"Of {len(sentences)} pairs, equivalence is shown for {series(alike) or 'none'}."


def estimates(part: xr.Dataset) -> str:
    """List the groups' aggregates, best first."""
    sign = 1 if record(part, "best_end") == "min" else -1
    rows = rows_of(part, record(part, "by"), "estimate", "low", "high")
    words = [
        format_number(estimate, 3)
        + ("" if np.isnan(low) else f" ({format_number(low, 3)} to {format_number(high, 3)})")
        + _for_group(part, label)
        for label, estimate, low, high in sorted(
            (row for row in rows if not np.isnan(row[1])), key=lambda row: sign * row[1]
        )
    ]
    if not words:
        return "This is the control." if has_record(part, "control") else _NO_DATA
    return f"The {title_and_symbol(part)[0].lower()} is {series(words, _MOST_NAMED)}."


def scores(part: xr.Dataset) -> str:
    """List the groups' scores in a competition, best first."""
    rows = [row for row in rows_of(part, record(part, "by"), "score", "rank") if row[2] > 0]
    words = [
        f"{format_number(score, 6 if score % 0.5 else 10)}{_for_group(part, label)} (rank {rank:g})"
        for label, score, rank in sorted(rows, key=lambda row: row[2])
    ]
    return f"The score is {series(words, _MOST_NAMED)}. This is no test." if words else _NO_DATA


def profile(part: xr.Dataset) -> str:
    """Word a profile's two ends, or for scores its middle."""
    along, procedure = record(part, "along"), record(part, "procedure")
    shown = at_landmarks(part)
    size, sentences = shown.sizes[along], []
    for i in dict.fromkeys(
        {"performance": [0, size - 1], "data": [size - 1]}.get(procedure, [size // 2])
    ):
        rows = rows_of(shown.isel({along: i}), record(part, "by"), "share")
        words = [_percent(x) + _for_group(part, label) for label, x in rows if not np.isnan(x)]
        point = format_number(shown[along].values[i])
        what = {
            "performance": f"problems solved within a ratio of {point} to the least cost",
            "data": f"runs that succeed within {point} (dimension + 1) {clock_of(part)}",
            "score": f"runs that end at a score of {point} or better",
        }[procedure]
        if words:
            sentences.append(f"The share of {what} is {series(words, _MOST_NAMED)}.")
    return " ".join(sentences) or _NO_DATA


def robustness(part: xr.Dataset) -> str:
    """Word where the winner, or its verdict, changes."""
    by = record(part, "by")
    table = with_dims(part[["mean_rank", "first", "beats_all"]], "variation", by)
    table = table.transpose("variation", by)
    names = np.array([level_name(by, label) for label in table[by].values.tolist()])
    findings: dict[str, list[str]] = {}
    for variation, ranks, first, beats in zip(
        *(table[name].values for name in ("variation", *table)), strict=True
    ):
        if np.isnan(ranks).all():
            finding = "No test was possible"
        elif not first.any():
            finding = "A group that is not shown ranks first"
        elif first.sum() > 1:
            finding = f"{series(names[first])} rank first alike"
        elif beats[first][0]:
            finding = f"{names[first][0]} ranks first, and is better than every rival"
        else:
            finding = f"{names[first][0]} ranks first, but is not shown to beat every rival"
        findings.setdefault(opening(finding, part), []).append(str(variation))
    return " ".join(f"{finding}: {series(cases, 12)}." for finding, cases in findings.items())
