"""What targets cost: the ECDF and the expected running time."""

from typing import Any

import xarray as xr

from evostats.log.clock import clock_of
from evostats.log.names import Log, as_dataset, require_choice
from evostats.measures.budgets import ert as ert_of
from evostats.measures.ecdf import ecdf as ecdf_of
from evostats.present.moments import limit_words, shortfall_words
from evostats.present.plots.canvas import Drawn
from evostats.present.plots.inputs import colour_dim, measure_of, result_of
from evostats.present.plots.lines import MIDDLE, curve_figure, mean_curves, with_interval
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.slices import with_dims
from evostats.present.wording import count
from evostats.results.kinds import family_of
from evostats.results.records import record


@takes_figure_options
def ecdf(
    log: Log,
    /,
    targets: Any = None,
    *,
    by: str | None = None,
    pooled: bool = False,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw the share of targets that the runs have reached, against evaluations.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.ecdf`.
    targets, **options
        As for :func:`evostats.ecdf`.
    by : str, optional
        The factor that becomes colours.
    pooled : bool, default False
        Average over the problems that every group has, in place of a panel for each.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("metaphors")
    >>> log.evo.plot.ecdf(pooled=True, ax=matplotlib.figure.Figure()).get_xscale()
    'log'
    """
    require_choice("pooled", pooled, (True, False))
    find = measure_of if isinstance(log, xr.DataArray) else result_of
    result = find(log, ["ecdf"], ecdf_of, targets, **options)
    curves, legend = with_interval(as_dataset(result).compute(), "ecdf")
    by, note = (
        colour_dim(curves[MIDDLE], by),
        "Empirical distribution of the runtimes to the targets.",
    )
    if pooled and "problem" in curves.dims:
        curves = curves.dropna("problem", subset=[MIDDLE])
        if not curves.sizes["problem"]:
            raise ValueError("No problem has runs of every group. Leave out pooled=True.")
        note += f" Mean over {count(curves.sizes['problem'], 'problem')}."
        curves = mean_curves(curves, "problem")
    if "restarts" in record(result, "definition", ""):
        note += " With simulated restarts."
    note += f" {limit_words(result)}"
    labels = clock_of(result), "share of targets reached (higher is better)"
    looks: dict[str, Any] = {"xscale": "log", "scale": "linear", "steps": True, "caption": note}
    looks |= {"span": (0, 1), "legend": legend, "warning": shortfall_words(result, by)}
    return curve_figure(curves, "budget", by, labels, design=design, **looks)


@takes_figure_options
def ert(
    log: Log,
    /,
    targets: Any = None,
    *,
    by: str | None = None,
    design: Design,
    **options: Any,
) -> Drawn:
    """Draw the expected running time against the target, the hardest on the right.

    Targets that vary with a factor have names, and keep their order.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.ert`.
    targets, **options
        As for :func:`evostats.ert`. A log needs `targets`.
    by : str, optional
        The factor that becomes colours.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("forgetting")
    >>> log.evo.plot.ert([1, 1e-3, 1e-6], ax=matplotlib.figure.Figure()).get_xlabel()
    'target'
    """
    is_array = isinstance(log, xr.DataArray) and log.name == "ert"
    if targets is None and not is_array and family_of(log) != "running time":
        raise ValueError("plot.ert needs targets, as in plot.ert([1, 1e-2, 1e-4]).")
    result = log if is_array else result_of(log, ["running time"], ert_of, targets, **options)
    times = as_dataset(result)["ert"].compute()
    falling = times["target"].attrs.get("sense") != "max" and times["target"].dtype.kind in "iuf"
    curves, legend = with_interval(as_dataset(result).compute(), "ert")
    curves = with_dims(curves, "target")
    labels = "target", f"ERT, in {clock_of(result)} (lower is better)"
    looks: dict[str, Any] = {"xscale": "auto", "infinity": "never"}
    looks["legend"] = legend
    looks["caption"] = (
        "Expected running time (ERT): the cost of all runs over the number of successes. "
        f"{limit_words(result)}"
    )
    by = colour_dim(times, by)
    looks["warning"] = shortfall_words(result, by)
    return curve_figure(curves, "target", by, labels, design=design, falling=falling, **looks)
