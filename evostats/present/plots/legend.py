"""The one legend of a figure, below its data, with the warnings as its title."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evostats.present.plots.lettering import extent, fitted, line_height, points, put
from evostats.present.plots.style import Legend

if TYPE_CHECKING:
    import matplotlib.legend

# In font sizes.
_HANDLE, _PAD, _BETWEEN, _SPACING = 2.2, 0.5, 1.1, 0.25
_MOST_WARNING_LINES = 4
_WARNING = "#8a3800"


def _arranged(texts: list[str], width: float) -> tuple[list[str], int]:
    """Break the entries into lines, and find the most columns that fit into so many inches."""
    size = points("legend.fontsize")
    handle, between = (_HANDLE + _PAD) * size / 72, _BETWEEN * size / 72
    texts = [fitted(text, width - handle, size, 2) for text in texts]
    widths = [extent(text, size)[0] + handle + between for text in texts]
    fitting = (
        count
        for count in range(len(texts), 1, -1)
        if sum(map(max, np.array_split(widths, count))) - between <= width
    )
    return texts, next(fitting, 1)


def legend_height(texts: list[str], width: float) -> float:
    """Estimate the inches that a legend of these entries is high."""
    if not texts:
        return 0
    texts, columns = _arranged(texts, width)
    lines = [text.count("\n") + 1 + _SPACING for text in texts]
    return float(max(map(sum, np.array_split(lines, columns)))) * line_height(
        points("legend.fontsize")
    )


def add_legend(
    parent: Any, entries: Legend, warning: str, width: float, **where: Any
) -> "matplotlib.legend.Legend":
    """Add a legend of at most so many inches to a figure or an Axes."""
    size = points("legend.fontsize")
    texts, columns = _arranged([text for _, text in entries], width)
    box: matplotlib.legend.Legend = parent.legend(
        [handle for handle, _ in entries],
        [""] * len(entries),
        ncols=columns,
        fontsize=size,
        frameon=False,
        handlelength=_HANDLE,
        handletextpad=_PAD,
        columnspacing=_BETWEEN,
        labelspacing=_SPACING,
        borderpad=0,
        borderaxespad=0.2,
        **where,
    )
    shown = zip(entries, texts, box.get_texts(), box.legend_handles, strict=True)
    for (handle, _), text, artist, copy in shown:
        put(artist, text, size)
        artist.set_label(handle.get_label())
        assert copy is not None
        copy.set_label(handle.get_label())
    if warning:
        lines = fitted(warning, width, points()).split("\n")
        if len(lines) > _MOST_WARNING_LINES:
            lines[_MOST_WARNING_LINES - 1 :] = ["… The caption has the rest."]
        box.set_title(" ")
        put(box.get_title(), "\n".join(lines), points())
        box.get_title().set_color(_WARNING)
    return box
