"""The figure of a result of which nothing is known but its numbers."""

import numpy as np
import xarray as xr

from evostats.present.captions import title_and_symbol
from evostats.present.caveats import caption_of
from evostats.present.plots.canvas import Drawn, Target, label_rows, label_size, panels
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import GREY, PLAIN, styles_of
from evostats.present.slices import slices
from evostats.present.wording import format_number, slice_name
from evostats.results.records import record

_MOST_VARIABLES, _MOST_ROWS = 4, 40


def values(result: xr.Dataset, /, *, ax: Target = None) -> Drawn:
    """Draw a panel for each of the first numeric variables, with a row for each of its values."""
    names = [name for name, values in result.items() if values.dtype.kind in "iuf"]
    parts = [result[[name]] for name in names if result[name].size <= _MOST_ROWS][:_MOST_VARIABLES]
    if not parts:
        raise ValueError(
            f"The figure lists up to {_MOST_ROWS} numbers of a variable. Choose some with .sel."
        )
    rows = [list(slices(part, list(part[str(*part)].dims))) for part in parts]
    labels = [[slice_name(at) for at, _ in own] for own in rows]
    width, height = label_size(label for own in labels for label in own)
    size = (2.6 + width, 1 + height * max(map(len, rows)))
    canvas, (style,) = panels(parts, [""] * len(parts), ax, size, compact=True), styles_of(["all"])
    for (panel, part), own in zip(canvas, labels, strict=True):
        name = str(*part)
        numbers, alpha = part[name].values.ravel(), record(result, "significance_level")
        span = (alpha,) if "pvalue" in name and alpha else ()
        placed = fit_axis(panel, numbers, axis="x", span=span, room=(0, 0.2))(numbers)
        panel.plot(placed, np.arange(len(numbers)), **style.points(markersize=6))
        for row, (x, number) in enumerate(zip(placed, numbers, strict=True)):
            looks = {"textcoords": "offset points", "va": "center", "size": "x-small", **PLAIN}
            panel.annotate(format_number(number, 3), (x, row), (6, 0), **looks)
        for level in span:
            panel.axvline(level, color=GREY, linewidth=0.8, linestyle="--")
        label_rows(panel, own)
        panel.set_xlabel(title_and_symbol(result)[1] if name == "statistic" else name)
    return canvas.finish(note=caption_of(result))
