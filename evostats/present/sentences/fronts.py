"""Reference fronts, attainment surfaces and their differences in words."""

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.measures.fronts.points import unpadded
from evostats.present.slices import is_all_runs, tested_pairs, with_dims
from evostats.present.wording import count, format_number, level_name, p_equals, series
from evostats.results.records import record

_MOST_PAIRS = 15


def _point(values: Array) -> str:
    return f"({', '.join(format_number(x) for x in values[~np.isnan(values)])})"


def reference_front(part: xr.Dataset) -> str:
    """Word the size and the extent of one problem's pooled front."""
    runs, points = count(part["runs"], "run"), int(part["points"])
    if not points:
        return f"There is no feasible point in {runs}."
    ideal, nadir = (_point(part[name].values) for name in ("ideal", "nadir"))
    return (
        f"The front pooled from {runs} has {points:,} point{'s' if points > 1 else ''}, with the "
        f"ideal {ideal} and the nadir {nadir}."
    )


def surfaces(part: xr.Dataset) -> str:
    """Word the extent of each group's middle surface."""
    by = record(part, "by")
    part = with_dims(part, by)
    if "level" in part.dims:
        part = part.isel(level=int(abs(part["level"].values - 0.5).argmin()))
    sentences = []
    for group, label in enumerate(part[by].values.tolist()):
        own = part.isel({by: group})
        corners = unpadded(own["surface"].transpose("point", "objective").values)
        runs = f"{int(own['runs'])} of the {count(own['n'], 'run')}"
        runs += "" if is_all_runs(by, part[by]) else f" of {level_name(by, label)}"
        if len(corners):
            low, high = _point(corners.min(axis=0)), _point(corners.max(axis=0))
            sentences.append(f"The surface that at least {runs} attain spans {low} to {high}.")
        elif own["n"]:
            sentences.append(f"Fewer than {runs} have a feasible point.")
    return " ".join(sentences) or "No run has data."


def regions(part: xr.Dataset) -> str:
    """Word where each of a pair attains goals more often. That makes neither the better."""
    by, alpha = record(part, "by"), record(part, "significance_level")
    found, alike = [], []
    for row, column in tested_pairs(part):
        pair = part.isel(a=row, b=column)
        if pair["pvalue"].isnull():
            continue
        a, b = (level_name(by, pair[side].item()) for side in "ab")
        pvalue = p_equals(pair["pvalue_adjusted"], alpha)
        adjusted = "adjusted " if pair["pvalue_adjusted"] > pair["pvalue"] else ""
        evidence = f"D = {pair['statistic'].item():.2f}, {adjusted}{pvalue}"
        leads = [
            f"{first} attains {_point(pair[goal].values)} more often than {second}, by "
            f"{100 * pair[size].item():.0f}% of the runs"
            for first, second, mark, size, goal in (
                (a, b, "ahead", "difference", "goal"),
                (b, a, "behind", "deficit", "deficit_goal"),
            )
            if pair[mark]
        ]
        if len(leads) == 1:
            leads.append("the reverse was found nowhere")
        if leads:
            found.append(f"{'; '.join(leads)} ({evidence}).")
        else:
            alike.append(f"{a} against {b} ({evidence})")
    if len(found) > _MOST_PAIRS:
        found[_MOST_PAIRS:] = [f"{len(found) - _MOST_PAIRS} more pairs differ."]
    if alike:
        found.append(f"No difference in attainment was detected for {series(alike)}.")
    return " ".join(found) or "No pair could be tested."
