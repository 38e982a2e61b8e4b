"""Figures of numbers that are summed up already: a summary's quartiles, and mean ranks."""

from typing import Any

import xarray as xr

from evostats.log.names import as_dataset
from evostats.present.caveats import caption_of
from evostats.present.plots.boxes import box_size, draw_boxes
from evostats.present.plots.canvas import Drawn, Target, facets, label_columns
from evostats.present.plots.convergence import X_LABELS, convergence
from evostats.present.plots.inputs import colour_dim
from evostats.present.plots.lines import MIDDLE, banded, curve_figure
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import Palette, styles_of, with_direction
from evostats.present.slices import (
    MOMENTS,
    is_all_runs,
    with_dims,
)
from evostats.present.wording import plural
from evostats.results.records import has_record, record, without_records

_MOST_BOXES = 25


def summary(
    table: xr.Dataset, /, *, by: str | None = None, palette: Palette = None, ax: Target = None
) -> Drawn:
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
        return convergence(medians, by=by, palette=palette, ax=ax)
    what = with_direction(record(table, "subject"), table["median"].attrs.get("sense"))
    by = colour_dim(table, by)
    if along and (table.sizes.get(by, 1) > 1 or table.sizes[along] > _MOST_BOXES):
        curves, legend = banded(table, "quartiles", members)
        labels = X_LABELS[along], what
        return curve_figure(curves, along, by, labels, ax=ax, palette=palette, legend=legend)
    by = along or ("run" if by not in table.dims and "run" in table.dims else by)
    table = with_dims(table, by)
    groups = table[by].values
    styles = (
        styles_of(["all"]) * len(groups) if by in (along, "run") else styles_of(groups, palette)
    )
    canvas = facets(table, [by], ax, box_size(groups))
    for panel, part in canvas:
        draw_boxes(panel, part, styles, fit_axis(panel, [part["min"], part["max"]]))
        label_columns(panel, groups)
        panel.set(xlabel="" if is_all_runs(by, groups) else X_LABELS.get(by, by), ylabel=what)
    return canvas.finish(note=f"Boxes: quartiles of the {members}. Whiskers: their range.")


def ranks_over_time(result: xr.Dataset, /, *, palette: Palette = None, ax: Target = None) -> Drawn:
    """Draw the groups' mean ranks of a test that was made at each generation or budget."""
    by = record(result, "by")
    along = next(dim for dim in MOMENTS if dim in result.dims and dim != by)
    sense = "min" if has_record(result, "over") else record(result, "sense")
    curves = result["mean_rank"].to_dataset(name=MIDDLE)
    labels = X_LABELS[along], with_direction("mean rank", sense)
    looks: dict[str, Any] = {"palette": palette, "scale": "linear", "note": caption_of(result)}
    return curve_figure(curves, along, by, labels, ax=ax, **looks)
