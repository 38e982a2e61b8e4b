"""The posterior of the Bayesian signed-rank test, on a triangle."""

from typing import Any

import numpy as np

from evostats.inference.bayes import bayes as bayes_test
from evostats.inference.bayes import posterior, posterior_weights
from evostats.log.names import Log
from evostats.log.roles import unused_name
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.lettering import extent, fitted, points
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    BETTER,
    GREY,
    INK,
    thick,
)
from evostats.present.slices import (
    along_pairs,
    tested_pairs,
    with_dims,
)
from evostats.present.wording import format_chance
from evostats.results.kinds import family_of
from evostats.results.records import record, record_array
from evostats.samples.functions import block_means

# a better, equivalent, b better
_CORNERS = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
_DRAWS = 3000


@takes_figure_options
def bayes(log: Log, /, rope: float | None = None, *, design: Design, **options: Any) -> Drawn:
    """Draw each pair's posterior as points between its three outcomes, with their probabilities.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.bayes` result.
    rope, **options
        As for :func:`evostats.bayes`. A log needs `rope`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("metaphors")
    >>> len(log.evo.plot.bayes(0.06, ax=matplotlib.figure.Figure()))
    3
    """
    if rope is None and family_of(log) != "posterior":
        raise ValueError("plot.bayes needs a rope, as in plot.bayes(0.06).")
    result = with_dims(result_of(log, ["posterior"], bayes_test, rope, **options), "a", "b")
    result = design.ordered(result, "ab")
    over, by = record(result, "over"), record(result, "by")
    chances, pair = ["p_better", "p_equivalent", "p_worse"], unused_name("pair", result.variables)
    data = along_pairs(result[["gain", *chances]], tested_pairs(result), pair)
    block = record_array(result, "block")
    blocks = np.arange(data.sizes[over]) if block is None else block.values
    weights = posterior_weights(len(np.unique(blocks)), _DRAWS, int(record(result, "seed")))
    rope, by_signs = record(result, "rope"), record(result, "procedure") == "sign"
    canvas = facets(data, [over], design, Shape(1.65, 0.87), untitled=[pair])
    for panel, part in canvas:
        panel.plot(*_CORNERS[[0, 1, 2, 0]].T, color=INK, linewidth=thick(0.8))
        for side in (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2:
            panel.plot(*np.array([side, _CORNERS.mean(axis=0)]).T, color=GREY, linewidth=thick(0.6))
        if part["p_better"].notnull():
            gains = block_means(part["gain"].values, blocks, 0)
            draws = _CORNERS.T @ posterior(gains, rope, weights, by_signs)
            panel.plot(*draws, ".", color=BETTER, markersize=2, alpha=0.25, rasterized=True)
        panel.set(xlim=(-0.01, 1.01), ylim=(-0.01, 0.88))
        panel.set_axis_off()
        words = [f"equivalent\n{format_chance(part['p_equivalent'])}"]
        canvas.write(panel, 0.56, 0.87, words[0], ha="left", va="top")
        for side, chance, x, ha in (("a", "p_better", 0, "left"), ("b", "p_worse", 1, "right")):
            name = f"{design.level(by, part[side].item())} better"
            name = fitted(name, 0.45 * canvas.cell_width - 0.08, points(), 3)
            words.append(f"{name}\n{format_chance(part[chance])}")
            canvas.write(panel, x, -0.03, words[-1], ha=ha, va="top")
        canvas.panel(panel).reserved = 0, 0.05 + max(extent(x, points())[1] for x in words), 0, 0
    return canvas.finish(
        caption="The posterior of each pair, drawn as points between its three outcomes.",
        result=result,
    )
