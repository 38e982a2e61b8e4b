"""The figure of a result of which nothing is known but its numbers."""

import numpy as np
import xarray as xr

from evostats.present.captions import title_and_symbol
from evostats.present.plots.canvas import Drawn, panels
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    guide,
)
from evostats.present.slices import slices
from evostats.present.wording import format_number
from evostats.results.records import record

_MOST_VARIABLES, _MOST_ROWS = 4, 40
_ROW_INCHES = 0.17


def values(result: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw a panel for each of the first numeric variables, with a row for each of its values."""
    names = [name for name, values in result.items() if values.dtype.kind in "iuf"]
    parts = [result[[name]] for name in names if result[name].size <= _MOST_ROWS][:_MOST_VARIABLES]
    if not parts:
        raise ValueError(
            f"The figure lists up to {_MOST_ROWS} numbers of a variable. Choose some with .sel."
        )
    rows = [list(slices(part, list(part[str(*part)].dims))) for part in parts]
    labels = [[design.title(at) for at, _ in own] for own in rows]
    shape = Shape(3, height=len(max(labels, key=len)) * _ROW_INCHES + 0.1)
    canvas, style = panels(parts, [""] * len(parts), design, shape), design.plain()
    for (panel, part), own in zip(canvas, labels, strict=True):
        name = str(*part)
        numbers, alpha = part[name].values.ravel(), record(result, "significance_level")
        span = (alpha,) if "pvalue" in name and alpha else ()
        placed = fit_axis(panel, numbers, axis="x", span=span)(numbers)
        panel.plot(placed, np.arange(len(numbers)), **style.points(1.5))
        canvas.write_beside_rows(panel, [format_number(number, 3) for number in numbers])
        for level in span:
            panel.axvline(level, **guide())
        canvas.label_rows(panel, own)
        panel.set_xlabel(title_and_symbol(result)[1] if name == "statistic" else name)
    return canvas.finish(result=result)
