"""The posterior of the Bayesian signed-rank test, on a triangle."""

from typing import Any

import numpy as np

from evostats.inference.bayes import bayes as bayes_test
from evostats.inference.bayes import posterior, posterior_weights
from evostats.log.names import Log
from evostats.log.roles import unused_name
from evostats.present.caveats import caption_of
from evostats.present.plots.canvas import Drawn, Target, facets
from evostats.present.plots.inputs import result_of
from evostats.present.plots.style import BETTER, GREY, INK, PLAIN, wrapped
from evostats.present.slices import (
    along_pairs,
    tested_pairs,
    with_dims,
)
from evostats.present.wording import format_chance, level_name
from evostats.results.kinds import family_of
from evostats.results.records import record, record_array
from evostats.samples.functions import block_means

# a better, equivalent, b better
_CORNERS = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
_DRAWS = 3000


def bayes(log: Log, /, rope: float | None = None, *, ax: Target = None, **options: Any) -> Drawn:
    """Draw each pair's posterior as points between its three outcomes, with their probabilities.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.bayes` result.
    rope, **options
        As for :func:`evostats.bayes`. A log needs `rope`.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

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
    over, by = record(result, "over"), record(result, "by")
    chances, pair = ["p_better", "p_equivalent", "p_worse"], unused_name("pair", result.variables)
    data = along_pairs(result[["gain", *chances]], tested_pairs(result), pair)
    block = record_array(result, "block")
    blocks = np.arange(data.sizes[over]) if block is None else block.values
    weights = posterior_weights(len(np.unique(blocks)), _DRAWS, int(record(result, "seed")))
    rope, by_signs = record(result, "rope"), record(result, "procedure") == "sign"
    canvas = facets(data, [over], ax, (3.3, 3.2), untitled=[pair])
    for panel, part in canvas:
        panel.plot(*_CORNERS[[0, 1, 2, 0]].T, color=INK, linewidth=1)
        for side in (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2:
            panel.plot(*np.array([side, _CORNERS.mean(axis=0)]).T, color=GREY, linewidth=0.7)
        if part["p_better"].notnull():
            gains = block_means(part["gain"].values, blocks, 0)
            points = _CORNERS.T @ posterior(gains, rope, weights, by_signs)
            panel.plot(*points, ".", color=BETTER, markersize=2, alpha=0.25, rasterized=True)
        names = [f"{level_name(by, part[side].item())} better" for side in "ab"]
        spots = [
            (0, -0.04, "left", "top"),
            (0.5, 0.89, "center", "bottom"),
            (1, -0.04, "right", "top"),
        ]
        for name, chance, (x, y, ha, va) in zip(
            (names[0], "equivalent", names[1]), chances, spots, strict=True
        ):
            text = f"{wrapped(name, 20)}\n{format_chance(part[chance])}"
            panel.text(x, y, text, ha=ha, va=va, fontsize="small", **PLAIN)
        panel.set(aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.2, 1.05))
        panel.set_axis_off()
    return canvas.finish(note=caption_of(result))
