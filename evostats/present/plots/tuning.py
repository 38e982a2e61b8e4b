"""Figures of `evostats.simulators.tune`: its progress, and each parameter's effect."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from evostats.log.names import require_choice
from evostats.present.plots.canvas import Drawn, Target, panels
from evostats.present.plots.style import with_direction
from evostats.results.kinds import family_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRIAL, _MODEL, _BEST = "#7f7f7f", "#0072b2", "#d55e00"


def tuning(trials: xr.Dataset, /, *, ax: Target = None) -> Drawn:
    """Draw the progress, and then each parameter's effect."""
    names = tuned_parameters(trials)
    canvas = panels([trials] * (len(names) + 1), [""] * (len(names) + 1), ax, (3.6, 2.9))
    tuning_progress(trials, ax=canvas.axes[0])
    for name, panel in zip(names, canvas.axes[1:], strict=True):
        tuning_effect(trials, name, ax=panel)
    return canvas.finish()


def tuning_progress(trials: xr.Dataset, *, ax: "Axes | None" = None) -> "Axes":
    """Draw every trial's score, and the median score of the incumbent as it was known then.

    Parameters
    ----------
    trials : Dataset
        The result of `evostats.simulators.tune`.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from evostats.simulators import tune
    >>> trials = tune(lambda x: abs(x), {"x": (-1, 1)}, budget=8, seed=0, sense="min")
    >>> trials.evo.plot.tuning_progress().get_xlabel()
    'trial'
    """
    ax = _axes(trials, ax)
    trial, score, setting = (trials[name].values for name in ("trial", "score", "setting"))
    known = [
        score[(setting == incumbent) & (trial <= now) & np.isfinite(score)]
        for now, incumbent in zip(trial, trials["incumbent"].values, strict=True)
    ]
    initial = trials["initial"].values
    ax.plot(trial[initial], score[initial], "o", color=_TRIAL, mfc="none", label="Latin hypercube")
    ax.plot(trial[~initial], score[~initial], ".", color=_TRIAL, label="later trials")
    medians = [np.median(scores) if len(scores) else np.nan for scores in known]
    ax.step(trial, medians, where="post", color=_BEST, label="incumbent's median")
    ax.set_xlabel("trial")
    ax.legend(fontsize="small")
    return ax


def tuning_effect(trials: xr.Dataset, parameter: str, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the trials against one parameter, and the model's score with the others at their best.

    Parameters
    ----------
    trials : Dataset
        The result of `evostats.simulators.tune`.
    parameter : str
        One of the tuned parameters.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from evostats.simulators import tune
    >>> trials = tune(lambda x: abs(x), {"x": (-1, 1)}, budget=8, seed=0, sense="min")
    >>> trials.evo.plot.tuning_effect("x").get_xlabel()
    'x'
    """
    require_choice("parameter", parameter, tuned_parameters(trials))
    ax = _axes(trials, ax)
    values, levels = trials[parameter].values, trials[f"{parameter}_level"].values
    scale = trials[parameter].attrs["scale"]
    if scale == "choice":
        ax.set_xticks(range(len(levels)), [*map(str, levels)], parse_math=False)
        ax.set_xlim(-0.5, len(levels) - 0.5)
        values, levels = (values[:, None] == levels).argmax(1), np.arange(len(levels))
    elif scale == "log":
        ax.set_xscale("log")
    elif scale == "integer":
        ax.locator_params("x", integer=True)
    best, score = (trials["setting"] == trials["best"]).values, trials["score"].values
    ax.plot(values[~best], score[~best], ".", color=_TRIAL, label="trials")
    ax.plot(values[best], score[best], "x", color=_BEST, label="best setting")
    style = {"marker": "_", "markersize": 30, "linestyle": ""} if scale == "choice" else {}
    ax.plot(levels, trials[f"effect_{parameter}"], color=_MODEL, label="model")[0].set(**style)
    ax.set_xlabel(parameter, parse_math=False)
    ax.legend(fontsize="small", markerscale=0.7 if style else 1)
    return ax


def tuned_parameters(trials: xr.Dataset) -> list[str]:
    """List the parameters of a tuning result, and refuse anything else."""
    if family_of(trials) != "tuning":
        raise ValueError("This figure needs the result of evostats.simulators.tune.")
    return [str(name) for name, values in trials.items() if "scale" in values.attrs]


def _axes(trials: xr.Dataset, ax: "Axes | None") -> "Axes":
    tuned_parameters(trials)
    (ax,) = panels([trials], [""], ax).axes
    score = trials["score"]
    finite = score.values[np.isfinite(score.values)]
    if len(finite) and 0 < 100 * finite.min() < finite.max():
        ax.set_yscale("log", nonpositive="mask")
    ax.set_ylabel(with_direction("score", score.attrs["sense"]))
    return ax
