"""The callable ``.evo.plot``."""

from typing import Any

from evostats.binding import bound
from evostats.log.names import Log
from evostats.present.lone_measures import as_measured
from evostats.present.plots import (
    archives,
    attainment,
    boxes,
    composition,
    convergence,
    descent,
    effects,
    fronts,
    heredity,
    matrix,
    normal,
    ranks,
    runtimes,
    simplex,
    spearman,
    stretches,
    trajectories,
    tuning,
)
from evostats.present.plots.canvas import Drawn
from evostats.present.plots.choice import fitting
from evostats.present.plots.options import with_design
from evostats.results.kinds import kind_of


class Plots:
    """The figures of a log, a measure or a test result.

    Every figure takes the keywords below, and returns its Axes, or a flat array of them where
    there are several panels. :func:`evostats.caption` gives the text that goes with it.

    Other Parameters
    ----------------
    ax : Axes, array of Axes, Figure or SubFigure, optional
        One Axes for each panel, or an empty Figure to fill. By default a new pyplot figure. A
        ``matplotlib.figure.Figure()`` stays out of pyplot, as threads and servers need.
    width : {"column", "page"} or float, optional
        3.5 inches, 7.16 inches, or so many. By default a column for one panel that fits into it.
    height : float, optional
        In inches. By default what the figure needs, and at most a page.
    columns : int, optional
        How many panels stand side by side.
    colors : dict, optional
        A colour for each of some groups or categories.
    labels : dict, optional
        Text, or :class:`evostats.Tex`, in place of a group's or panel's label, or of an axis label.
    order : list, optional
        Groups, panels and rows that come first, in this order. It changes no colour.
    palette : sequence of labels, optional
        Groups take colour, dash and marker from their place in this list. By default it is the
        log's own order, before any selection.
    page : int, default 1
        Which page to draw, where the groups, rows or panels are too many for one.
    notes : bool, default True
        Draw warnings above the legend. They are in the caption in any case.
    """

    def __init__(self, log: Log) -> None:
        self._log = as_measured(log)

    def __call__(self, *args: Any, **options: Any) -> Drawn:
        """Draw the figure that fits, passing on the arguments, such as ``ax=``.

        Examples
        --------
        >>> import evostats, matplotlib.figure
        >>> result = evostats.datasets.load("metaphors").evo.friedman()
        >>> result.evo.plot(ax=matplotlib.figure.Figure()).get_xlabel()
        'mean rank (lower is better)'
        """
        kind = kind_of(self._log)
        try:
            return fitting(self._log)(self._log, *args, **with_design(self._log, options))
        except KeyError as error:
            if kind is None:
                raise
            raise ValueError(f"The figure needs the whole {kind.name} result: {error}") from error

    alleles = bound(composition.alleles)
    ancestry = bound(descent.ancestry)
    anytime = bound(stretches.anytime)
    archive = bound(archives.archive)
    attainment = bound(attainment.attainment)
    bayes = bound(simplex.bayes)
    box = bound(boxes.box)
    census = bound(composition.census)
    compare = bound(matrix.compare)
    critical_difference = bound(ranks.critical_difference)
    diversity = bound(convergence.diversity)
    drift = bound(convergence.drift)
    convergence = bound(convergence.convergence)
    ecdf = bound(runtimes.ecdf)
    effects = bound(effects.effects)
    ert = bound(runtimes.ert)
    front = bound(fronts.front)
    kruskal = bound(ranks.kruskal)
    muller = bound(descent.muller)
    network = bound(trajectories.network)
    normal = bound(normal.normal)
    operators = bound(heredity.operators)
    pairwise = bound(matrix.pairwise)
    selection = bound(heredity.selection)
    spearman = bound(spearman.spearman)
    trajectories = bound(trajectories.trajectories)
    tuning_effect = bound(tuning.tuning_effect)
    tuning_progress = bound(tuning.tuning_progress)
