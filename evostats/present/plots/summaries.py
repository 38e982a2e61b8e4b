"""Figures of numbers that are summed up already: a summary's quartiles, and mean ranks."""

from typing import Any

import xarray as xr

from evostats.log.names import as_dataset
from evostats.present.plots.boxes import box_shape, draw_boxes
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.convergence import convergence
from evostats.present.plots.inputs import axis_name, colour_dim
from evostats.present.plots.lines import MIDDLE, banded, curve_figure
from evostats.present.plots.options import Design
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    with_direction,
)
from evostats.present.slices import (
    MOMENTS,
    is_all_runs,
    with_dims,
)
from evostats.present.wording import plural
from evostats.results.records import has_record, record, without_records

_MOST_BOXES = 25


def summary(table: xr.Dataset, /, *, by: str | None = None, design: Design) -> Drawn:
    """Draw a summary as boxes or as a band; of the populations of many runs, their medians."""
    if lacking := {"n", "median", "q1", "q3", "min", "max"} - {*table}:
        raise ValueError(
            f"The figure needs the whole summary, and this one lacks {min(lacking)!r}."
        )
    table, name, members = (
        as_dataset(table).compute(),
        record(table, "variable"),
        plural(record(table, "over")),
    )
    along = next((dim for dim in MOMENTS if table.sizes.get(dim, 1) > 1), None)
    if along and table.sizes.get("run", 1) > 1:
        medians = without_records(table)["median"].rename(f"median_{name}")
        return convergence(medians, by=by, design=design)
    what = with_direction(record(table, "subject"), table["median"].attrs.get("sense"))
    by = colour_dim(table, by)
    if along and (table.sizes.get(by, 1) > 1 or table.sizes[along] > _MOST_BOXES):
        curves, legend, caption = banded(table, "quartiles", members)
        labels = axis_name(along, table), what
        return curve_figure(
            curves, along, by, labels, design=design, legend=legend, caption=caption
        )
    by = along or ("run" if by not in table.dims and "run" in table.dims else by)
    table = with_dims(table, by)
    groups = table[by].values
    coloured = None if by in (along, "run") else by
    canvas = facets(table, [by], design, box_shape(len(groups)), groups=coloured, keyed=False)
    styles = canvas.styles or [design.plain()] * len(groups)
    for panel, part in canvas:
        draw_boxes(panel, part, styles, fit_axis(panel, [part["min"], part["max"]]))
        canvas.label_columns(panel, part[by].values)
        panel.set(xlabel="" if is_all_runs(by, groups) else axis_name(by, table), ylabel=what)
    return canvas.finish(caption=f"Boxes: quartiles of the {members}. Whiskers: their range.")


def ranks_over_time(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw the groups' mean ranks of a test that was made at each generation or budget."""
    by = record(result, "by")
    along = next(dim for dim in MOMENTS if dim in result.dims and dim != by)
    sense = "min" if has_record(result, "over") else record(result, "sense")
    curves = result["mean_rank"].to_dataset(name=MIDDLE)
    labels = axis_name(along, result), with_direction("mean rank", sense)
    looks: dict[str, Any] = {"scale": "linear", "result": result}
    return curve_figure(curves, along, by, labels, design=design, **looks)
