"""Axes that show every value: a log scale where it helps, zeros on it, and infinities."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array
from evostats.log.names import require_choice
from evostats.present.plots.style import GREY
from evostats.present.plots.ticks import MINUS, tick_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Scale: TypeAlias = Literal["auto", "linear", "log"]

_MARGIN, _RAIL, _TICKS = 0.05, 0.14, 6


def fit_axis(
    ax: "Axes",
    values: Any,
    scale: str = "auto",
    *,
    axis: str = "y",
    errors: bool = False,
    infinity: str = "∞",
    minus_infinity: str = f"{MINUS}∞",
    room: tuple[float, float] = (0, 0),
    span: tuple[float, ...] = (),
) -> Callable[[Any], Array]:
    """Set an axis's scale and limits, and return the function that says where values go.

    Infinities go on a labelled rail beyond all finite values. ``room`` is the share of the axis
    to keep free below and above. ``errors`` may fall a rounding error below 0. The axis covers
    ``span``, whatever the values.
    """
    from matplotlib.ticker import FixedLocator, NullLocator

    require_choice("scale", scale, ("auto", "linear", "log"))
    values = np.append(np.asarray(values, float), span)
    finite = values[np.isfinite(values)]
    line, set_scale = getattr(ax, f"{axis}axis"), getattr(ax, f"set_{axis}scale")
    logarithmic = finite.any() and (scale == "log" or (scale == "auto" and _helps(finite, errors)))
    ticks = _log_scale(set_scale, finite) if logarithmic else None
    transform = line.get_transform()
    low, high = transform.transform(
        np.array([finite.min(), finite.max()] if finite.size else [0, 1])
    )
    if high - low <= 1e-12 * abs(high):
        half = 0.5 if logarithmic else 0.1 * abs(high) or 0.5
        low, high = low - half, high + half

    def at(*shares: float) -> Array:
        with np.errstate(over="ignore"):
            back = transform.inverted().transform(low + (high - low) * np.array(shares))
        return np.asarray(np.nan_to_num(back))

    below, above = (bool((values == end).any()) for end in (-np.inf, np.inf))
    bottom, top = at(-_RAIL, 1 + _RAIL)
    set_limits = getattr(ax, f"set_{axis}lim")
    inner = at(-_MARGIN, 1 + _MARGIN)
    set_limits(*inner)
    if ticks is None and (below or above or logarithmic):
        ticks = _even_ticks(*inner) if finite.size else {}
    if ticks is not None:
        ticks = {tick: text for tick, text in ticks.items() if inner[0] <= tick <= inner[1]}
        for present, rail, text in ((below, bottom, minus_infinity), (above, top, infinity)):
            if present:
                ticks[rail] = text
                (ax.axhline if axis == "y" else ax.axvline)(rail, color=GREY, lw=0.5, ls=":")
        line.set_major_locator(FixedLocator(sorted(ticks)))
        line.set_major_formatter(functools.partial(_label_of, ticks))
        line.set_minor_locator(NullLocator())
    set_limits(*at(-_MARGIN - _RAIL * below - room[0], 1 + _MARGIN + _RAIL * above + room[1]))
    return lambda x: np.nan_to_num(np.asarray(x, float), nan=np.nan, posinf=top, neginf=bottom)


def _label_of(ticks: dict[float, str], value: float, position: Any) -> str:
    return ticks.get(value) or tick_text(value)


def _helps(finite: Array, errors: bool) -> bool:
    """Tell whether a linear scale would press much of the data against 0."""
    if finite.min() < 0 < finite.max() and not errors:
        return False
    sizes = np.abs(finite[finite != 0])
    return bool(sizes.min() < sizes.max() / 100 and np.quantile(sizes, 0.25) < sizes.max() / 25)


def _log_scale(set_scale: Callable[..., None], finite: Array) -> dict[float, str] | None:
    """Set a log scale, with a place for 0 and below where needed, and return its ticks."""
    sizes = np.log10(np.abs(finite[finite != 0]))
    first, last = math.floor(max(sizes.min(), sizes.max() - 280, -300)), math.floor(sizes.max())
    signs = [sign for sign in (-1, 1) if (sign * finite > 0).any()]
    stride = math.ceil((last - first + 1) * len(signs) / _TICKS)
    powers = [power for power in range(first, last + 2) if power % stride == 0 and power < 309]
    # Plain text keeps the exponent at a legible size, and draws far faster than mathtext.
    ticks = {s * 10.0**p: f"{tick_text(s)}e{tick_text(p)}" for s in signs for p in powers}
    if finite.min() <= 0:
        set_scale("symlog", linthresh=10.0**first, linscale=max((last - first) / 9, 0.5))
        return {0.0: "0", **ticks}
    set_scale("log")
    if sizes.max() - sizes.min() >= 2:
        return ticks
    steps = [step * 10.0**power for power in range(first, last + 2) for step in (1, 2, 5)]
    return (
        {step: tick_text(step, 10.0**last) for step in steps}
        if sizes.max() - sizes.min() > 0.8
        else None
    )


def _even_ticks(low: float, high: float) -> dict[float, str]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    return {tick: tick_text(tick, max(-low, high)) for tick in ticks}


def thinned(position: Array, curves: Array, buckets: int) -> Array:
    """Choose the points that keep the look of ``(curve, point)``: each stretch's extremes and gaps.

    ``position`` rises, and is where each point lies on the page.
    """
    count = len(position)
    if count <= 2 * buckets:
        return np.arange(count)
    edges = np.linspace(position[0], position[-1], buckets, endpoint=False)
    starts = np.unique(np.searchsorted(position, edges))
    bucket = np.searchsorted(starts, np.arange(count), side="right") - 1
    kept = [np.array([0, count - 1])]
    for curve in curves:
        for extreme in (np.fmin, np.fmax):
            hits = np.flatnonzero(curve == extreme.reduceat(curve, starts)[bucket])
            kept.append(hits[np.unique(bucket[hits], return_index=True)[1]])
        gaps = np.flatnonzero(np.diff(np.isnan(curve)))
        kept += [gaps, gaps + 1]
    return np.unique(np.concatenate(kept))
