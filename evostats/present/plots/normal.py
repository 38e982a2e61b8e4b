"""Normal probability plots."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from evostats.inference.normality import normality
from evostats.kernels.blocks import Array
from evostats.log.labels import position_of
from evostats.log.names import Log, require_choice
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    GREY,
    key,
    thick,
)
from evostats.present.slices import with_dims
from evostats.present.wording import p_equals
from evostats.results.records import record

_TRANSFORMS = {"log": np.log10, "sqrt": np.sqrt, "reciprocal": np.reciprocal, "square": np.square}


@takes_figure_options
def normal(
    log: Log,
    /,
    var: str | None = None,
    *,
    transform: str | Callable[[Array], Array] | None = None,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw each group's sorted values against normal quantiles, with Shapiro and Wilk's test.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.normality` result.
    var, **options
        As for :func:`evostats.normality`.
    transform : {"log", "sqrt", "reciprocal", "square"} or callable, optional
        Draw and test the transformed values. The logarithm has base 10.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("symbolic_regression")
    >>> log.evo.plot.normal(transform="log", ax=matplotlib.figure.Figure())[0].get_ylabel()
    'log of fitness'
    """
    from scipy.special import ndtri

    result = result_of(log, ["distribution"], normality, var, **options)
    by, what = record(result, "by"), record(result, "subject")
    data = with_dims(result[["sample", "statistic", "pvalue"]], by)
    if transform is not None:
        data = _transformed(data, transform)
        what = f"{transform} of {what}" if isinstance(transform, str) else f"transformed {what}"
    canvas, styles = (
        facets(data, ["position"], design, Shape(1.5, finding=True)),
        design.styles(data[by].values),
    )
    for panel, part in canvas:
        style = styles[position_of(part[by].item(), data[by].values)]
        values = np.sort(part["sample"].dropna("position").values)
        quantiles = ndtri((np.arange(len(values)) + 0.625) / (len(values) + 0.25))
        panel.plot(quantiles, fit_axis(panel, values, "linear")(values), **style.points(0.8))
        if len(values) > 2 and np.isfinite(values).all():
            through = ndtri([0.25, 0.75]), np.quantile(values, [0.25, 0.75])
            ends = quantiles[[0, -1]]
            panel.plot(
                ends, np.polyval(np.polyfit(*through, 1), ends), color=GREY, linewidth=thick(0.8)
            )
        if part["pvalue"].notnull():
            canvas.subtitle(
                panel, f"W = {part['statistic'].item():.3f}, {p_equals(part['pvalue'])}"
            )
        panel.set(xlabel="normal quantile", ylabel=what)
    line = key("normal, through the quartiles", color=GREY, linewidth=thick(0.8))
    caption = f"Normal probability plots of the {what.removeprefix('the ')}."
    return canvas.finish([line], caption=caption, result=result)


def _transformed(data: xr.Dataset, transform: Any) -> xr.Dataset:
    if not callable(transform):
        require_choice("transform", transform, _TRANSFORMS)
    sample = data["sample"]
    with np.errstate(all="ignore"):
        changed = sample.copy(data=_TRANSFORMS.get(transform, transform)(sample.values))
    if (np.isfinite(sample) & ~np.isfinite(changed)).any():
        raise ValueError(
            "The transform is not defined for all values, which range from "
            f"{sample.min():g} to {sample.max():g}. Pass another, such as numpy.log1p."
        )
    rows = changed.transpose(..., "position")
    flat = xr.DataArray(rows.values.reshape(-1, rows.shape[-1]), dims=["group", "run"])
    tested = normality(flat, by="group")
    again = {
        n: (rows.dims[:-1], tested[n].values.reshape(rows.shape[:-1]))
        for n in data
        if n != "sample"
    }
    return data.assign({"sample": changed, **again})
