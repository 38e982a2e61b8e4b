"""How algorithms search: diversity against fitness, and the angle between their lines."""

from typing import Any

import numpy as np

from evostats.inference.spearman import spearman_angle
from evostats.log.names import Log
from evostats.present.plots.canvas import Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    GREY,
    group_keys,
    swatch,
)
from evostats.present.sentences.angles import scope
from evostats.present.slices import with_dims
from evostats.results.kinds import family_of
from evostats.results.records import record


@takes_figure_options
def spearman(log: Log, /, *, design: Design, **options: Any) -> Drawn:
    """Draw ranks of mean fitness against ranks of diversity, with each group's line.

    Fitness is taken as a loss, so the worst generations are on top.
    The points are generations of up to five runs, and the line has the mean angle of all runs.
    The title gives the angle between two groups; of more, the range of those from the first.
    One group gets its own rho and angle, and a band for that angle's interval.

    Parameters
    ----------
    log : Dataset
        A log, or its :func:`evostats.spearman_angle` result.
    **options
        As for :func:`evostats.spearman_angle`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("metaphors").sel(algorithm=["FA", "PSO"], problem="quartic")
    >>> log.evo.plot.spearman(ax=matplotlib.figure.Figure()).get_title()
    'angle ...°...'
    """
    from matplotlib.patches import Arc

    result = result_of(log, ["angle", "correlation"], spearman_angle, **options)
    by, alone = record(result, "by"), family_of(result) == "correlation"
    if alone:
        result = with_dims(result.reset_coords(["diversity_rank", "fitness_rank"]), by)
    groups = result[by].values
    if not alone and not (result["a"].dims and result["b"].dims):  # a selected pair
        pair = [*np.ravel(result["a"]).tolist(), *np.ravel(result["b"]).tolist()]
        chosen = np.array([label in pair for label in groups.tolist()])
        result = result.isel({by: chosen})
    data = result[["diversity_rank", "fitness_rank", "theta"]]
    data = data.assign(result[["rho", "theta_low", "theta_high"] if alone else ["saturated"]])
    canvas = facets(data, (by, "point", "a", "b"), design, Shape(1.5, 1, finding=True), groups=by)
    styles = canvas.styles
    for panel, part in canvas:
        theta = part["theta"].values
        for i, style in enumerate(styles):
            x, y = (part[name].isel({by: i}).values for name in ("diversity_rank", "fitness_rank"))
            panel.plot(x, y, **style.points(0.7, alpha=0.35, markeredgewidth=0))
            rise = np.tan(np.radians(theta[i])) / 2
            panel.plot([0, 1], [0.5 - rise, 0.5 + rise], zorder=3, **style.line())
        angles = np.abs(theta[1:] - theta[0])
        angles = angles[~np.isnan(angles)]
        if alone:
            low, high = (np.tan(np.radians(part[f"theta_{x}"].item())) for x in ("low", "high"))
            edges = (0.5 + slope * np.array([-0.5, 0, 0.5]) for slope in (low, high))
            panel.fill_between([0, 0.5, 1], *edges, color=styles[0].colour, alpha=0.2, linewidth=0)
            found = f"rho {part['rho'].item():.2f}, angle {theta[0]:.1f}°"
            canvas.subtitle(panel, "no rho" if np.isnan(theta[0]) else found)
        elif len(styles) == data.sizes[by] == 2 and len(angles):
            panel.add_patch(
                Arc((0.5, 0.5), 0.7, 0.7, theta1=min(theta), theta2=max(theta), color=GREY)
            )
            saturated = part["saturated"].where(part["a"] != part["b"], False).any()
            canvas.subtitle(panel, f"angle {angles[0]:.1f}°" + (", saturated" if saturated else ""))
        elif len(angles):
            ends = dict.fromkeys(f"{end:.1f}°" for end in (angles.min(), angles.max()))
            canvas.subtitle(panel, f"{' to '.join(ends)} from the first group")
        panel.set(aspect="equal", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        panel.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        panel.set(xlabel="rank of diversity", ylabel="rank of mean loss")
    legend = group_keys(styles, by)
    if alone and result["theta_low"].notnull().any():
        legend.append(swatch("95% interval of the mean angle", styles[0].colour, alpha=0.2))
    return canvas.finish(
        legend,
        caption=f"Ranks of mean loss against ranks of diversity. {scope(result)}",
        result=result,
    )
