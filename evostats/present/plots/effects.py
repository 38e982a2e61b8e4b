"""The effects of a sweep's factors."""

from typing import Any

from evostats.inference.effects import effects as effects_test
from evostats.log.names import Log
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    BETTER,
    FAINT,
    swatch,
)
from evostats.present.slices import with_dims
from evostats.present.wording import p_equals
from evostats.results.records import record

_MOST_TERMS = 25


@takes_figure_options
def effects(log: Log, /, var: str | None = None, *, design: Design, **options: Any) -> Drawn:
    """Draw each factor's and interaction's share of the variance, for the 25 largest.

    Parameters
    ----------
    log : Dataset or DataArray
        A sweep's log, or its :func:`evostats.effects` result.
    var, **options
        As for :func:`evostats.effects`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("forgetting")
    >>> log.evo.plot.effects(ax=matplotlib.figure.Figure()).get_yticklabels()[0].get_text()
    'selection'
    """
    result = result_of(log, ["terms"], effects_test, var, **options)
    data = with_dims(result[["effect_size", "pvalue_adjusted", "significant"]], "term")
    sizes = data["effect_size"].fillna(0)
    largest = sizes.max([dim for dim in sizes.dims if dim != "term"])
    data = data.isel(term=(-largest.values).argsort(kind="stable")[:_MOST_TERMS])
    shown = f"the {_MOST_TERMS} largest terms" if len(largest) > _MOST_TERMS else "each term"
    terms = [
        " \N{MULTIPLICATION SIGN} ".join(map(design.name, term.split(":")))
        for term in data["term"].values
    ]
    canvas = facets(data.assign_coords(term=terms), ["term"], design, Shape(1.7, rows="term"))
    for panel, part in canvas:
        shares = 100 * part["effect_size"].fillna(0).values
        colours = [BETTER if found else FAINT for found in part["significant"].values]
        panel.barh(range(len(shares)), shares, 0.7, color=colours)
        alpha = record(result, "significance_level")
        texts = [p_equals(p, alpha) for p in part["pvalue_adjusted"].values]
        canvas.write_beside_rows(panel, texts)
        canvas.label_rows(panel, part["term"].values)
        panel.set(xlabel="share of the variance, %", xlim=(0, 105 * float(largest.max()) + 1))
    legend = [swatch("significant (adjusted p)", BETTER), swatch("no effect detected", FAINT)]
    return canvas.finish(legend, caption=f"The share of the variance of {shown}.", result=result)
