"""The mean ranks of generations, and where they differ from the first."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.present.captions import comparatives, title_and_symbol
from evostats.present.course import course_of
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design
from evostats.present.plots.style import (
    BETTER,
    FAINT,
    GREY,
    WORSE,
    key,
    swatch,
    thick,
    with_direction,
)
from evostats.present.wording import format_label, p_equals
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record

_MARKS: dict[int, dict[str, Any]] = {
    1: {"color": BETTER, "marker": "^"},
    -1: {"color": WORSE, "marker": "v"},
}


def generations(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw a test whose groups are generations."""
    pairwise, alpha = family_of(result) == "pairwise", record(result, "significance_level")
    result = result.drop_vars("left_out", errors="ignore")
    canvas, legend = (
        facets(result, ("generation", "a", "b"), design, Shape(1.4, finding=not pairwise)),
        {},
    )
    sense = "min" if has_record(result, "over") else record(result, "sense")
    for panel, part in canvas:
        ranks = part["mean_rank"].dropna("generation")
        x, y = ranks["generation"].values, ranks.values
        panel.plot(
            x, y, color=GREY, linewidth=thick(0.8), marker="o" if len(x) <= 60 else "", markersize=2
        )
        panel.set(xlabel="generation", ylabel=with_direction("mean rank", sense))
        if x.dtype.kind in "iu":
            panel.locator_params("x", integer=True)
        if not pairwise:
            if part["pvalue"].notnull():
                statistic = f"{title_and_symbol(part)[1]} = {part['statistic'].item():.2f}"
                canvas.subtitle(panel, f"{statistic}, {p_equals(part['pvalue'].item(), alpha)}")
            continue
        if (course := course_of(part)) is None:
            continue
        size = 4 if len(x) <= 60 else 2
        for (code, looks), word in zip(_MARKS.items(), comparatives(part), strict=True):
            marked = np.isin(x, course.generations[course.lead == code])
            if marked.any():
                panel.plot(x[marked], y[marked], linestyle="", markersize=size, **looks)
                label = f"{word} than generation {format_label(x[0])}"
                legend[label] = key(label, linestyle="", **looks)
        if course.last_change is not None:
            panel.axvspan(*course.generations[list(course.last_change)], color=FAINT, zorder=0)
            legend["last"] = swatch("the last such change detected", FAINT)
    return canvas.finish(
        list(legend.values()), caption="The mean rank of each generation.", result=result
    )
