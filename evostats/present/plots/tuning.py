"""Figures of `evostats.simulators.tune`: its progress, and each parameter's effect."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import require_choice
from evostats.present.plots.canvas import Canvas, Drawn, panels
from evostats.present.plots.grid import Shape
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.scales import fit_axis
from evostats.present.plots.style import (
    Legend,
    thick,
    with_direction,
)
from evostats.results.kinds import family_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRIAL, _MODEL, _BEST = "#7f7f7f", "#0072b2", "#d55e00"
_PROGRESS = "Each trial's score, and the median score of the incumbent as it was known then."
_EFFECT = "The model's score against a parameter is with the others at their best."


def tuning(trials: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw the progress, and then each parameter's effect."""
    names = tuned_parameters(trials)
    canvas = panels([trials] * (len(names) + 1), [""] * (len(names) + 1), design, Shape(1.5))
    legend = _draw_progress(canvas.axes[0], trials)
    effects = [
        _draw_effect(canvas, *each, trials) for each in zip(canvas.axes[1:], names, strict=True)
    ]
    return canvas.finish(legend + effects[0][1:], caption=f"{_PROGRESS} {_EFFECT}")


@takes_figure_options
def tuning_progress(trials: xr.Dataset, /, *, design: Design) -> Drawn:
    """Draw every trial's score, and the median score of the incumbent as it was known then.

    Parameters
    ----------
    trials : Dataset
        The result of `evostats.simulators.tune`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    tuned_parameters(trials)
    canvas = panels([trials], [""], design)
    return canvas.finish(_draw_progress(canvas.axes[0], trials), caption=_PROGRESS)


def _draw_progress(ax: "Axes", trials: xr.Dataset) -> Legend:
    to_axis = _score_axis(ax, trials)
    trial, score, setting = (trials[name].values for name in ("trial", "score", "setting"))
    known = [
        score[(setting == incumbent) & (trial <= now) & np.isfinite(score)]
        for now, incumbent in zip(trial, trials["incumbent"].values, strict=True)
    ]
    initial = trials["initial"].values
    medians = [np.median(scores) if len(scores) else np.nan for scores in known]
    score = to_axis(score)
    looks: dict[str, Any] = {"color": _TRIAL, "markersize": 3.5}
    lines = ax.plot(
        trial[initial], score[initial], "o", mfc="none", label="Latin hypercube", **looks
    )
    lines += ax.plot(trial[~initial], score[~initial], ".", label="later trials", **looks)
    looks = {"color": _BEST, "linewidth": thick(), "label": "incumbent's median"}
    lines += ax.step(trial, to_axis(medians), where="post", **looks)
    ax.set_xlabel("trial")
    return [(line, str(line.get_label())) for line in lines]


@takes_figure_options
def tuning_effect(trials: xr.Dataset, /, parameter: str, *, design: Design) -> Drawn:
    """Draw the trials against one parameter, and the model's score with the others at their best.

    Parameters
    ----------
    trials : Dataset
        The result of `evostats.simulators.tune`.
    parameter : str
        One of the tuned parameters.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    canvas = panels([trials], [""], design)
    return canvas.finish(_draw_effect(canvas, canvas.axes[0], parameter, trials), caption=_EFFECT)


def _draw_effect(canvas: Canvas, ax: "Axes", parameter: str, trials: xr.Dataset) -> Legend:
    to_axis = _score_axis(ax, trials)
    values, levels = trials[parameter].values, trials[f"{parameter}_level"].values
    scale = trials[parameter].attrs["scale"]
    if scale == "choice":
        canvas.label_columns(ax, levels)
        values, levels = (values[:, None] == levels).argmax(1), np.arange(len(levels))
    elif scale == "log":
        fit_axis(ax, [*values, *levels], "log", axis="x")
    elif scale == "integer":
        ax.locator_params("x", integer=True)
    best, score = (trials["setting"] == trials["best"]).values, to_axis(trials["score"].values)
    lines = ax.plot(values[~best], score[~best], ".", color=_TRIAL, markersize=3.5, label="trials")
    lines += ax.plot(
        values[best], score[best], "x", color=_BEST, markersize=4, label="best setting"
    )
    model = to_axis(trials[f"effect_{parameter}"].values)
    if scale == "choice":  # a level stroke over each choice
        levels, model = (levels[:, None] + [-0.3, 0.3, np.nan]).ravel(), model.repeat(3)
    lines += ax.plot(levels, model, color=_MODEL, linewidth=thick(), label="model")
    ax.set_xlabel(parameter)
    return [(line, str(line.get_label())) for line in lines]


def tuned_parameters(trials: xr.Dataset) -> list[str]:
    """List the parameters of a tuning result, and refuse anything else."""
    if family_of(trials) != "tuning":
        raise ValueError("This figure needs the result of evostats.simulators.tune.")
    return [str(name) for name, values in trials.items() if "scale" in values.attrs]


def _score_axis(ax: "Axes", trials: xr.Dataset) -> Callable[[Any], Array]:
    score = trials["score"]
    finite = score.values[np.isfinite(score.values)]
    logarithmic = len(finite) and 0 < 100 * finite.min() < finite.max()
    models = [trials[f"effect_{name}"].values for name in tuned_parameters(trials)]
    values = np.concatenate([score.values, *(x[x > 0] if logarithmic else x for x in models)])
    ax.set_ylabel(with_direction("score", score.attrs["sense"]))
    return fit_axis(ax, values, "log" if logarithmic else "linear")
