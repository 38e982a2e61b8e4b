"""The callable ``.evo.plot``."""

from typing import Any

from evostats.binding import bound
from evostats.log.names import Log
from evostats.present.plots import (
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
from evostats.results.kinds import kind_of


class Plots:
    """The figures of a log, a measure or a test result.

    Each takes ``ax``: one Axes for each panel, or an empty Figure to fill. By default it makes a
    new pyplot figure. A ``matplotlib.figure.Figure()`` stays out of pyplot, as threads and servers
    need. Groups take colour, dash and marker from their order in the log, or in ``palette``. Pass
    the whole log's labels there to keep them in a figure of some groups.
    """

    def __init__(self, log: Log) -> None:
        self._log = log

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
            return fitting(self._log)(self._log, *args, **options)
        except KeyError as error:
            if kind is None:
                raise
            raise ValueError(f"The figure needs the whole {kind.name} result: {error}") from error

    alleles = bound(composition.alleles)
    ancestry = bound(descent.ancestry)
    anytime = bound(stretches.anytime)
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
