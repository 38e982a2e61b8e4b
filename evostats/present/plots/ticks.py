"""As many ticks as an axis has room for, and names along it that do not touch."""

import functools
import math
from typing import Any, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array
from evostats.present.plots.lettering import (
    extent,
    fitted,
    for_matplotlib,
    line_height,
    points,
    words,
)
from evostats.present.plots.settings import setting

# Matplotlib's stubs lack much of what an Axis has.
Axis: TypeAlias = Any

MINUS = "\N{MINUS SIGN}"
_GAP = 0.07
_MOST_TICKS = 6
# The most inches of a name that stands on end.
_UPRIGHT = 1.4


def tick_text(value: float, largest: float | None = None) -> str:
    """Write a tick in full, in the notation that suits the largest of its axis.

    An exponent shared by all ticks would need a corner of its own.
    """
    text = f"{value + 0:.12g}"
    is_round = len(text.partition("e")[0].strip("-0.")) < 7
    if value and is_round and not 1e-3 <= abs(value if largest is None else largest) < 1e5:
        digits, exponent = f"{value:.11e}".split("e")
        text = f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"
    return text.replace("-", MINUS) if setting("axes.unicode_minus") else text


def _on_axis(axis: Axis, value: float, position: Any) -> str:
    return tick_text(value, max(map(abs, axis.get_view_interval())))


def shown_ticks(axis: Axis) -> tuple[Array, list[str], Array]:
    """Return the ticks within the limits, their labels, and where they lie between 0 and 1."""
    ticks = np.asarray(axis.get_majorticklocs(), float)
    texts = axis.get_major_formatter().format_ticks(list(ticks))
    start, end, *placed = axis.get_transform().transform(np.append(axis.get_view_interval(), ticks))
    shares = (np.array(placed) - start) / (end - start)
    inside = np.flatnonzero((shares > -1e-9) & (shares < 1 + 1e-9))
    return ticks[inside], [texts[i] for i in inside], shares[inside]


def fit_numbers(axis: Axis, length: float) -> None:
    """Thin the ticks of an axis of so many inches until their labels stand apart."""
    from matplotlib.ticker import FixedLocator, MaxNLocator, ScalarFormatter

    if isinstance(axis.get_major_formatter(), ScalarFormatter):
        axis.set_major_formatter(functools.partial(_on_axis, axis))
    if isinstance(locator := axis.get_major_locator(), MaxNLocator):
        roomy = int(length / (0.4 if axis.axis_name == "x" else 0.22))
        for bins in range(min(max(roomy, 2), _MOST_TICKS), 0, -1):
            locator.set_params(nbins=bins, steps=[1, 2, 5, 10])
            if _are_apart(_spans(axis, length)):
                return
    ticks, texts, _ = shown_ticks(axis)
    spans = _spans(axis, length)
    if _are_apart(spans):
        return
    # Zero and the lines of infinities mean more than any other tick.
    vital = [i for i, text in enumerate(texts) if not any(map(str.isdigit, text.strip("0")))]
    others = [i for i in range(len(ticks)) if i not in vital]
    stride = next(k for k in range(1, len(others) + 2) if _are_apart(spans[others[::k]]))
    kept: list[int] = []
    for i in vital + others[::stride]:
        kept += [i] if _are_apart(spans[[*kept, i]]) else []
    axis.set_major_locator(FixedLocator(sorted(ticks[kept])))


def _spans(axis: Axis, length: float) -> Array:
    """Return where each tick's label begins and ends along the axis."""
    _, texts, shares = shown_ticks(axis)
    size = points(f"{axis.axis_name}tick.labelsize")
    if axis.axis_name == "x":
        halves = np.array([extent(text, size)[0] + _GAP for text in texts]) / 2
    else:
        halves = np.full(len(texts), 0.75 * line_height(size))
    return np.column_stack([shares * length - halves, shares * length + halves])


def _are_apart(spans: Array) -> bool:
    spans = spans[np.argsort(spans[:, 0])]
    return bool((spans[1:, 0] >= spans[:-1, 1]).all())


def fit_rows(axis: Axis, names: list[str], length: float, room: float) -> None:
    """Name the rows of an axis of so many inches, in at most ``room`` inches each."""
    size = points("ytick.labelsize")
    lines = length / len(names) / line_height(size)
    texts = [fitted(name, room, size, max(int(lines), 1)) for name in names]
    _name(axis, texts, math.ceil(0.95 / lines))


def fit_columns(axis: Axis, names: list[str], length: float, room: float) -> None:
    """Name the columns of an axis: level if the names fit, else on end in ``room`` inches."""
    size, slot = points(), length / len(names)
    parts = [word.strip() for name in names for word in words(name)]
    level = [fitted(name, slot - _GAP / 2, size) for name in names]
    is_whole = all(extent(word, size)[0] <= slot - _GAP / 2 for word in parts)
    halves = np.array([extent(name, size)[0] for name in names]) / 2
    if halves.max() < 0.6 * slot and (halves[1:] + halves[:-1] <= slot - _GAP / 2).all():
        _name(axis, names, 1, rotation=0)
    elif (is_whole or slot > _UPRIGHT) and max(text.count("\n") for text in level) < 3:
        _name(axis, level, 1, rotation=0)
    elif all(name.lstrip("-").replace(".", "").isdigit() for name in names):
        _name(axis, names, math.ceil((2 * halves.max() + _GAP) / slot), rotation=0)
    else:
        lines = slot / line_height(size)
        texts = [fitted(name, min(room, _UPRIGHT), size, max(int(lines), 1)) for name in names]
        _name(axis, texts, math.ceil(0.95 / lines), rotation=90, multialignment="right")


def _name(axis: Axis, texts: list[str], stride: int, **looks: Any) -> None:
    strings, reading = for_matplotlib(*texts[::stride])
    axis.set_ticks(range(0, len(texts), stride), strings, **reading, **looks)
