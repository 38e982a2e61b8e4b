"""Spearman angles in words: one answer for a whole result, however many pairs and slices."""

import numpy as np
import xarray as xr

from evostats.present.captions import opening
from evostats.present.slices import is_all_runs, slice_dims, slices, tested_pairs, with_dims
from evostats.present.wording import format_range, level_name, series, slice_name
from evostats.results.kinds import family_of
from evostats.results.records import record, record_array

_MOST_NAMED = 3


def angles(result: xr.Dataset) -> str:
    """Word the angles of one group, or between several, in at most four sentences."""
    if family_of(result) == "correlation":
        sentences = _of_one_group(with_dims(result, record(result, "by")))
    else:
        sentences = _of_pairs(with_dims(result, "a", "b"))
    return " ".join(filter(None, [*sentences, scope(result)]))


def _of_one_group(result: xr.Dataset) -> list[str]:
    by = record(result, "by")
    parts = [(at, x.isel({by: 0})) for at, x in slices(result, slice_dims(result))]
    parts = [(at, part) for at, part in parts if part["rho"].notnull()]
    if not parts:
        return ["No run has a rho."]
    whose = "" if is_all_runs(by, result[by]) else f" for {level_name(by, result[by].item())}"
    if len(parts) == 1:
        at, part = parts[0]
        whose += f" on {slice_name(at)}" if at else ""
        return [f"Diversity and mean fitness have {_estimate(part)}{whose}.", _meaning(part)]
    words = [f"{_estimate(part)} on {slice_name(at)}" for at, part in parts]
    if len(words) <= 2 * _MOST_NAMED:
        return [f"Diversity and mean fitness{whose} have {'; '.join(words)}."]
    order = np.argsort([part["rho"].item() for _, part in parts])
    return [
        f"Over {len(words)} cases, diversity and mean fitness{whose} have from {words[order[0]]} "
        f"to {words[order[-1]]}."
    ]


def _estimate(part: xr.Dataset) -> str:
    digits = 3 if abs(part["rho"].item()) > 0.95 else 2
    rho, theta = f"rho = {part['rho']:.{digits}f}", f"an angle of {part['theta']:.1f}°"
    if part["rho_low"].isnull():
        return f"{rho} and {theta}"
    return (
        f"{rho} (95% interval {part['rho_low']:.{digits}f} to {part['rho_high']:.{digits}f}) and "
        f"{theta} ({part['theta_low']:.1f}° to {part['theta_high']:.1f}°)"
    )


def _meaning(part: xr.Dataset) -> str:
    if part["rho_low"].isnull():
        return "One run gives no interval, since its generations depend on each other."
    if part["rho_low"] > 0:
        return "The less diverse the population, the better its mean fitness."
    if part["rho_high"] < 0:
        return "The more diverse the population, the better its mean fitness."
    return "No link between the two was detected."


def _of_pairs(result: xr.Dataset) -> list[str]:
    by, pairs = record(result, "by"), tested_pairs(result)
    names = {side: [level_name(by, x) for x in result[side].values.tolist()] for side in "ab"}
    square = result[["angle", "low", "high", "similar", "conclusive", "saturated"]]
    cases: dict[str, list[tuple[str, str, dict[str, float]]]] = {}
    for at, part in slices(square.transpose(..., "a", "b"), slice_dims(result)):
        arrays = {str(name): values.values for name, values in part.items()}
        for row, column in pairs:
            cell = {name: values[row, column] for name, values in arrays.items()}
            pair, where = f"{names['a'][row]} and {names['b'][column]}", slice_name(at)
            cases.setdefault(_verdict(cell), []).append((pair, where, cell))
    total = sum(map(len, cases.values()))
    if total == 1:
        ((verdict, ((pair, _, cell),)),) = cases.items()
        return [opening(_CLAIMS[verdict][0].format(pair) + f"{_evidence(cell)}.", result)]
    claims = {}
    for verdict, found in cases.items():
        found.sort(key=lambda case: -np.nan_to_num(case[2]["angle"]))
        words = [
            pair + (f" on {where}" if where else "") + _evidence(cell, briefly=True)
            for pair, where, cell in found[:_MOST_NAMED]
        ]
        words += [f"{len(found) - _MOST_NAMED:,} more"] if found[_MOST_NAMED:] else []
        share = f"{len(found):,} of {total:,} comparisons"
        claims[verdict] = f"{_CLAIMS[verdict][1].format(share)} ({'; '.join(words)})"
    undecided = [claims[verdict] for verdict in ("saturated", "open", "none") if verdict in claims]
    sentences = [claims.get("different"), claims.get("similar"), series(undecided)]
    return [f"{text[0].upper()}{text[1:]}." for text in sentences if text]


# What is said of one pair, and of a count of pairs.
_CLAIMS = {
    "different": ("{} are different in how they search", "the search is different in {}"),
    "similar": ("{} are similar in how they search", "the search is similar in {}"),
    "saturated": (
        "This measure cannot tell {} apart, since both have |rho| > 0.9",
        "the measure cannot tell the two apart, since both have |rho| > 0.9, in {}",
    ),
    "open": (
        "The runs do not settle whether {} search alike",
        "the runs do not settle the question in {}",
    ),
    "none": ("{} have no angle, since one has no run with a rho", "there is no angle in {}"),
}


def _verdict(cell: dict[str, float]) -> str:
    if np.isnan(cell["angle"]):
        return "none"
    if cell["saturated"]:
        return "saturated"
    if not cell["conclusive"]:
        return "open"
    return "similar" if cell["similar"] else "different"


def _evidence(cell: dict[str, float], *, briefly: bool = False) -> str:
    if np.isnan(cell["angle"]):
        return ""
    if briefly:
        return f", {cell['angle']:.1f}°"
    low, high = cell["low"], cell["high"]
    low, high = (-high, -low) if low + high < 0 else (low, high)  # as the angle, which has no sign
    interval = f"; 90% interval of the difference {low:.1f}° to {high:.1f}°"
    return f" ({cell['angle']:.1f}°{'' if np.isnan(cell['low']) else interval})"


def scope(result: xr.Dataset) -> str:
    """Say in one sentence which records were correlated, where that is not simply all."""
    clauses = []
    for clock in ("generation", "evaluation"):
        ends = [record_array(result, f"common_{clock}_{end}") for end in ("from", "to", "records")]
        start, end, records = (np.nan if x is None else x.values for x in ends)
        if not np.isnan(records).all():
            stretch = format_range([np.nanmin(start), np.nanmax(end)])
            cases = " where their logs differ," if np.size(records) > 1 else ""
            clauses.append(
                f"groups are compared{cases} on the {format_range(records)} records that they "
                f"share, within {clock}s {stretch}"
            )
    if (without := record_array(result, "runs_without_rho")) is not None and without.any():
        runs = int(without.sum())
        clauses.append(
            f"{runs:,} {'run is' if runs == 1 else 'runs are'} left out as too short or constant"
        )
    if stand_in := record(result, "in_place_of_fitness"):
        clauses.append(f"the {stand_in} stands for fitness")
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}." if text else ""
