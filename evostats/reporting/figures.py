"""Keeping the report's figures readable, however many groups and problems there are."""

import functools
import math
from collections.abc import Callable
from typing import Any

import xarray as xr

from evostats.present.wording import count
from evostats.reporting.parts import Figure, Part, Text
from evostats.reporting.study import MOST_GROUPS, Outcome

PANELS, _MOST_PAGES = 24, 5
_FEW_PROBLEMS = 12


def is_large_suite(outcome: Outcome) -> bool:
    """Tell whether there are so many problems that only the convergence gets a panel for each."""
    return outcome.slices == ["problem"] and outcome.samples.sizes["problem"] > _FEW_PROBLEMS


def figure_of(name: str, log: xr.Dataset, draw: Callable[..., Any], remark: str = "") -> Figure:
    """Plan a figure of a study's curves, which are in memory, or of the log's own fronts."""
    return Figure(name, functools.partial(draw, log), remark, "objective" not in log.dims)


def paged(name: str, outcome: Outcome, log: xr.Dataset, draw: Callable[..., Any]) -> list[Part]:
    """Plan up to five figures of 24 panels each, or say why there is none."""
    by, sizes = outcome.by, {dim: log.sizes[dim] for dim in outcome.slices if dim in log.dims}
    if by not in (None, "generation") and (groups := outcome.samples.n.shape[-1]) > MOST_GROUPS:
        reason = f"{count(groups, str(by))} are too many for one figure. Choose some with .sel."
        return [Text(f"Not drawn ({name}): {reason}", "caveat")]
    if math.prod(sizes.values()) <= PANELS:
        return [figure_of(name, log, draw)]
    dim = max(sizes, key=lambda dim: sizes[dim])
    step = max(PANELS * sizes[dim] // math.prod(sizes.values()), 1)
    starts = range(0, sizes[dim], step)
    parts: list[Part] = [
        figure_of(f"{name}-{i}", log.isel({dim: slice(at, at + step)}), draw)
        for i, at in enumerate(starts[:_MOST_PAGES], 1)
    ]
    if len(starts) > _MOST_PAGES:
        shown = f"{step * _MOST_PAGES} of {count(sizes[dim], dim)}"
        parts.append(Text(f"The figures show the first {shown}. The tests take all.", "caveat"))
    return parts
