"""The effects of a sweep's factors."""

from typing import Any

from evostats.inference.effects import effects as effects_test
from evostats.log.names import Log
from evostats.present.caveats import caption_of
from evostats.present.plots.canvas import Drawn, Target, facets, label_rows, label_size
from evostats.present.plots.inputs import result_of
from evostats.present.plots.style import BETTER, FAINT, swatch
from evostats.present.slices import with_dims
from evostats.present.wording import p_equals
from evostats.results.records import record

_MOST_TERMS = 25


def effects(log: Log, /, var: str | None = None, *, ax: Target = None, **options: Any) -> Drawn:
    """Draw each factor's and interaction's share of the variance, for the 25 largest.

    Parameters
    ----------
    log : Dataset or DataArray
        A sweep's log, or its :func:`evostats.effects` result.
    var, **options
        As for :func:`evostats.effects`.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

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
    terms = [term.replace(":", " \N{MULTIPLICATION SIGN} ") for term in data["term"].values]
    width, height = label_size(terms)
    canvas = facets(data, ["term"], ax, (3 + width, 0.9 + height * len(terms)), compact=True)
    for panel, part in canvas:
        shares = 100 * part["effect_size"].fillna(0).values
        colours = [BETTER if found else FAINT for found in part["significant"].values]
        bars = panel.barh(range(len(terms)), shares, 0.7, color=colours)
        alpha = record(result, "significance_level")
        texts = [p_equals(p, alpha) for p in part["pvalue_adjusted"].values]
        panel.bar_label(bars, texts, padding=3, fontsize="x-small")
        label_rows(panel, terms)
        panel.set(xlabel="share of the variance, %", xlim=(0, 130 * float(largest.max()) + 1))
    legend = [swatch("significant (adjusted p)", BETTER), swatch("no effect detected", FAINT)]
    return canvas.finish(legend, caption_of(result))
